//! What a supervisor does for a sandboxed job, which bubblewrap cannot do.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_json::Value;

const LARGEST_LOGIN: u64 = 1 << 20;
/// A renewal makes the old token invalid, so the other side must soon get the new one.
const BETWEEN_SYNCHRONISATIONS: Duration = Duration::from_secs(1);

#[derive(Default, Serialize, Deserialize)]
pub struct Duties {
    pub logins: Vec<Login>,
    pub hides_abstract_sockets: bool,
}

/// A JSON file of the user's, and the place of the job's copy of it.
#[derive(Serialize, Deserialize)]
pub struct Login {
    pub original: PathBuf,
    pub copy: PathBuf,
}

/// A login while the job has it.
pub(super) struct Loan {
    login: Login,
    /// The content of the original when the two were last in step.
    shared: Option<Vec<u8>>,
    synchronised: Instant,
}

impl Loan {
    pub fn new(login: Login) -> Self {
        Self { login, shared: None, synchronised: Instant::now() }
    }

    pub fn synchronise_if_due(&mut self) {
        if self.synchronised.elapsed() >= BETWEEN_SYNCHRONISATIONS {
            self.synchronise();
        }
    }

    /// A step that fails, as on a half-written file, is tried again the next time.
    pub fn synchronise(&mut self) {
        self.synchronised = Instant::now();
        let Some(original) = read(&self.login.original) else { return };
        let (content, destination) = if self.shared.as_ref() != Some(&original) {
            (Some(original), &self.login.copy)
        } else {
            let copy = read(&self.login.copy).unwrap_or_default();
            (renewed(&original, &copy), &self.login.original)
        };
        if let Some(content) = content.filter(|content| replace(destination, content).is_ok()) {
            self.shared = Some(content);
        }
    }

    pub fn end(mut self) {
        self.synchronise();
        let _ = fs::remove_file(&self.login.copy);
    }
}

/// The job can put a link or a pipe in the place of its copy.
fn read(path: &Path) -> Option<Vec<u8>> {
    let flags = libc::O_NOFOLLOW | libc::O_NONBLOCK;
    let file = File::options().read(true).custom_flags(flags).open(path).ok()?;
    let mut content = Vec::new();
    file.take(LARGEST_LOGIN).read_to_end(&mut content).ok().map(|_| content)
}

fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    let mut draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    draft.write_all(content)?;
    draft.as_file().sync_data()?;
    Ok(draft.persist(path).map(drop)?)
}

/// The original with the copy's tokens and their dates, if any of them differs.
fn renewed(original: &[u8], copy: &[u8]) -> Option<Vec<u8>> {
    let (original, copy): (Value, Value) =
        (serde_json::from_slice(original).ok()?, serde_json::from_slice(copy).ok()?);
    let mut renewed = original.clone();
    take_tokens(&mut renewed, &copy);
    (renewed != original).then(|| format!("{renewed:#}").into_bytes())
}

/// No field is added, and no other field changes: some name a server or a program.
fn take_tokens(ours: &mut Value, theirs: &Value) {
    for (key, value) in ours.as_object_mut().into_iter().flatten() {
        let name = key.to_lowercase();
        let is_renewed = name.contains("expir")
            || ["token", "access", "refresh"].iter().any(|ending| name.ends_with(ending));
        match (&*value, &theirs[key]) {
            (Value::Object(_), new) => take_tokens(value, new),
            (_, Value::String(text)) if text.is_empty() => {}
            (_, new @ (Value::String(_) | Value::Number(_))) if is_renewed => *value = new.clone(),
            _ => {}
        }
    }
}

/// Cuts this process and its children off from others' abstract sockets, such as the X server's.
/// They have no path that a mount could hide. Linux has been able to do this since 6.12.
pub(super) fn hide_abstract_sockets() {
    // The fields of `landlock_ruleset_attr`: no rule for files, none for the network, and
    // `LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET`.
    #[cfg(target_os = "linux")]
    // SAFETY: the kernel reads only the given size of `rules`, and the new descriptor is ours.
    unsafe {
        let rules: [u64; 3] = [0, 0, 1];
        let size = size_of_val(&rules);
        let ruleset = libc::syscall(libc::SYS_landlock_create_ruleset, rules.as_ptr(), size, 0);
        if ruleset >= 0 {
            libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1_u64, 0_u64, 0_u64, 0_u64);
            libc::syscall(libc::SYS_landlock_restrict_self, ruleset, 0);
            libc::close(ruleset as i32);
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn lend(folder: &Path, login: &Value) -> (Loan, PathBuf, PathBuf) {
        let (original, copy) = (folder.join("original"), folder.join("copy"));
        fs::write(&original, login.to_string()).unwrap();
        let mut loan = Loan::new(Login { original: original.clone(), copy: copy.clone() });
        loan.synchronise();
        (loan, original, copy)
    }

    fn content(path: &Path) -> Value {
        serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
    }

    #[test]
    fn only_renewed_tokens_come_back_and_the_users_own_renewal_goes_in() {
        let folder = tempfile::tempdir().unwrap();
        let login =
            |token, url| json!({"a": {"accessToken": token, "expiresAt": token, "url": url}});
        let (mut loan, original, copy) = lend(folder.path(), &login("1", "ours"));
        assert_eq!(content(&copy), login("1", "ours"));

        let mut changed = login("2", "theirs");
        changed["b"] = json!({"type": "wellknown", "token": "x"});
        fs::write(&copy, changed.to_string()).unwrap();
        loan.synchronise();
        assert_eq!(content(&original), login("2", "ours"));

        fs::write(&original, login("3", "ours").to_string()).unwrap();
        loan.synchronise();
        assert_eq!(content(&copy), login("3", "ours"));
        loan.end();
        assert!(!copy.exists());
    }

    #[test]
    fn a_broken_copy_does_not_log_the_user_out() {
        let folder = tempfile::tempdir().unwrap();
        let (mut loan, original, copy) = lend(folder.path(), &json!({"token": "1"}));
        for broken in ["", "{", "[]", "{}", r#"{"token": null}"#, r#"{"token": ""}"#] {
            fs::write(&copy, broken).unwrap();
            loan.synchronise();
        }
        fs::write(folder.path().join("other"), r#"{"token": "2"}"#).unwrap();
        fs::remove_file(&copy).unwrap();
        std::os::unix::fs::symlink("other", &copy).unwrap();
        loan.end();
        assert_eq!(content(&original), json!({"token": "1"}));
    }
}
