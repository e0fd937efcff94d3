//! Bubblewrap around a command: the whole machine read-only, except for the paths given a rule.

mod frozen;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

pub use frozen::Freeze;

use crate::model::{IoContext, Result};
use crate::process::Cmd;

/// Each entry of an overlay costs a mount, and bubblewrap takes only so many arguments.
const MAX_OVERLAY_ENTRIES: usize = 500;

/// What a sandboxed command can do with a path and all below it. A rule for a deeper path
/// overrides it, and of two rules for one path the later variant wins.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    /// What is in the folder is read-only; what is added to it is thrown away.
    Overlay,
    Write,
    /// Read-only, unless a rule further up hides it.
    Protected,
    /// Read-only, even inside something hidden.
    Read,
    /// A file that has this text instead of its own.
    Replaced(String),
    /// A folder that starts empty, and whose content is thrown away.
    Private,
    Hidden,
    /// A read-only folder that keeps the entries it had at the start. See [`Mounts::guard`].
    Frozen,
}

#[derive(Clone, Debug, Default)]
pub struct Mounts {
    rules: BTreeMap<PathBuf, Access>,
    guarded: BTreeMap<PathBuf, Freeze>,
    temporary: Option<PathBuf>,
}

/// The bubblewrap program if it works on this machine, else why it does not.
pub fn find() -> std::result::Result<&'static Path, &'static str> {
    static PROBED: LazyLock<std::result::Result<PathBuf, String>> = LazyLock::new(probe);
    PROBED.as_deref().map_err(String::as_str)
}

fn probe() -> std::result::Result<PathBuf, String> {
    if !cfg!(target_os = "linux") {
        return Err("bubblewrap needs Linux".into());
    }
    let program = which::which("bwrap").map_err(|_| "bubblewrap (bwrap) is not on PATH")?;
    let trial = Cmd::new(&program).args(isolation()).args(["/bin/sh", "-c", ":"]);
    match trial.timeout(Duration::from_secs(30)).run().map_err(|error| error.message)? {
        output if output.succeeded() => Ok(program),
        output => Err(format!("bubblewrap does not work here ({})", output.error_text())),
    }
}

fn isolation() -> Vec<&'static str> {
    let mut args = vec!["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"];
    // Our own environment, credentials and all, can be read by whoever sees us in /proc.
    args.extend(["--unshare-pid", "--unshare-ipc", "--die-with-parent"]);
    if rustix::process::geteuid().is_root() {
        // Root could simply undo the mounts. It keeps what unpacking an archive needs.
        args.extend(["--cap-drop", "ALL"]);
        for capability in ["CAP_CHOWN", "CAP_DAC_OVERRIDE", "CAP_FOWNER"] {
            args.extend(["--cap-add", capability]);
        }
    }
    args
}

impl Mounts {
    /// Adds a rule for whatever `path` leads to. A path that leads nowhere needs none.
    pub fn set(&mut self, path: impl AsRef<Path>, access: Access) {
        let path = path.as_ref();
        let real = path.canonicalize().ok().filter(|real| path.is_absolute() && mountable(real));
        if let Some(real) = real {
            let rule = self.rules.entry(real).or_insert(Access::Overlay);
            *rule = access.max(rule.clone());
        }
    }

    /// The folders that can be written, for a program that has a sandbox of its own.
    pub fn writable(&self) -> impl Iterator<Item = &Path> {
        let rules = self.rules.iter().filter(|(_, access)| **access == Access::Write);
        rules.map(|(path, _)| path.as_path()).filter(|path| path.is_dir())
    }

    /// The arguments that make bubblewrap run `argv` with these mounts. The
    /// files for overlays and for replaced and private paths are made in the empty `placeholders`.
    pub fn arguments(
        &self,
        argv: &[OsString],
        cwd: &Path,
        placeholders: &Path,
    ) -> Result<Vec<OsString>> {
        let mut args: Vec<OsString> = isolation().into_iter().map(Into::into).collect();
        let mut to_seal = Vec::new();
        // A map of paths is ordered with each folder before what is in it, as mounts must be.
        for (number, (path, access)) in self.mounts(argv).into_iter().enumerate() {
            let placeholder = placeholders.join(number.to_string());
            let (option, source) = match &access {
                Access::Write => ("--bind-try", Ok(&path)),
                Access::Protected | Access::Read => ("--ro-bind-try", Ok(&path)),
                Access::Overlay => {
                    ("--bind", copy_links(&path, &placeholder).map(|()| &placeholder))
                }
                Access::Frozen => {
                    to_seal.extend(["--remount-ro".into(), path.clone().into()]);
                    ("--bind", copy_links(&path, &placeholder).map(|()| &placeholder))
                }
                Access::Private => ("--bind", fs::create_dir(&placeholder).map(|()| &placeholder)),
                Access::Replaced(text) => {
                    ("--ro-bind", fs::write(&placeholder, text).map(|()| &placeholder))
                }
                Access::Hidden if path.is_dir() => {
                    args.extend(["--tmpfs".into(), path.clone().into()]);
                    to_seal.extend(["--remount-ro".into(), path.into()]);
                    continue;
                }
                Access::Hidden => ("--ro-bind", fs::write(&placeholder, "").map(|()| &placeholder)),
            };
            args.extend([option.into(), source.while_trying("create", &placeholder)?.into()]);
            args.push(path.into());
        }
        // Only now, as the mounts inside a hidden folder had to make their places in it.
        args.extend(to_seal);
        args.extend(["--chdir".into(), cwd.into(), "--".into()]);
        args.extend_from_slice(argv);
        Ok(args)
    }

    fn mounts(&self, argv: &[OsString]) -> BTreeMap<PathBuf, Access> {
        let (frozen, mut rules) = (self.frozen_folders(), self.rules.clone());
        for &folder in &frozen {
            let is_writable = matches!(self.rule_for(folder), Some((_, Access::Write)));
            let inherited = if is_writable { Access::Write } else { Access::Protected };
            rules.entry(folder.to_owned()).or_insert(inherited);
        }
        let mut mounts = BTreeMap::new();
        for (path, access) in &rules {
            let is_frozen = frozen.contains(path.as_path());
            let outer = path.ancestors().skip(1).find_map(|above| mounts.get_key_value(above));
            match outer {
                Some((_, Access::Hidden | Access::Private))
                    if !matches!(access, Access::Read | Access::Write) =>
                {
                    continue;
                }
                // Renaming a folder on the way would free the path for a forgery, but a mount
                // point cannot be renamed.
                Some((outer, Access::Write)) if *access != Access::Write || is_frozen => {
                    let outer = PathBuf::clone(outer);
                    let between = path.ancestors().skip(1).take_while(|above| *above != outer);
                    mounts.extend(between.map(|above| (above.to_owned(), Access::Write)));
                }
                _ => {}
            }
            let (own, of_entries) = match access {
                Access::Overlay => (Access::Overlay, Access::Read),
                Access::Write if is_frozen => (Access::Overlay, Access::Write),
                Access::Protected | Access::Read if is_frozen => (Access::Frozen, Access::Read),
                _ => {
                    mounts.insert(path.clone(), access.clone());
                    continue;
                }
            };
            let entries = mountable_entries(path).and_then(|entries| match is_frozen {
                true => Some(self.frozen_entries(entries, argv)),
                false => (entries.len() <= MAX_OVERLAY_ENTRIES).then_some(entries),
            });
            mounts.insert(path.clone(), if entries.is_some() { own } else { of_entries.clone() });
            mounts.extend(entries.into_iter().flatten().map(|entry| (entry, of_entries.clone())));
        }
        mounts
    }
}

/// Config may name `/dev/null` as a file, and a service's home may be `/`.
fn mountable(path: &Path) -> bool {
    path.parent().is_some() && !path.starts_with("/proc") && path != Path::new("/dev/null")
}

fn mountable_entries(folder: &Path) -> Option<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).ok()?.flatten().map(|entry| entry.path());
    Some(entries.filter(|path| path.symlink_metadata().is_ok_and(|it| !it.is_symlink())).collect())
}

/// A symbolic link cannot be mounted; mounting its target in its place would dodge that target's rule.
fn copy_links(folder: &Path, copy: &Path) -> std::io::Result<()> {
    fs::create_dir(copy)?;
    fs::set_permissions(copy, PermissionsExt::from_mode(folder.metadata()?.mode() | 0o700))?;
    for entry in fs::read_dir(folder)?.flatten() {
        if let Ok(target) = fs::read_link(entry.path()) {
            symlink(target, copy.join(entry.file_name()))?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mounts_of(rules: &[(&str, Access)]) -> Vec<(String, Access)> {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let mut mounts = Mounts::default();
        for (path, access) in rules {
            fs::create_dir_all(root.join(path)).unwrap();
            mounts.set(root.join(path), access.clone());
        }
        let name = |path: PathBuf| path.strip_prefix(&root).unwrap().display().to_string();
        mounts.mounts(&[]).into_iter().map(|(path, access)| (name(path), access)).collect()
    }

    #[test]
    fn the_stricter_of_two_rules_wins_in_either_order() {
        for rules in [[Access::Write, Access::Hidden], [Access::Hidden, Access::Write]] {
            assert_eq!(mounts_of(&rules.map(|rule| ("a", rule))), [("a".into(), Access::Hidden)]);
        }
    }

    #[test]
    fn protecting_a_path_does_not_uncover_it() {
        let rules = [("a", Access::Hidden), ("a/b", Access::Protected), ("a/c", Access::Read)];
        assert_eq!(mounts_of(&rules), [("a".into(), Access::Hidden), ("a/c".into(), Access::Read)]);
    }

    #[test]
    fn the_way_to_a_protected_path_is_pinned() {
        let mounts = mounts_of(&[("a", Access::Write), ("a/b/c", Access::Protected)]);
        assert_eq!(mounts[1], ("a/b".into(), Access::Write));
    }
}
