//! Which state folder is a clone's. A clone that is moved keeps its folder, and a copy gets
//! another.
//!
//! The clone records the folder's name and a random token. The folder records, under that token,
//! where the clone was last seen. A clone with the same record elsewhere is a copy if the first is
//! still in that place, and has moved if it is not.

use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::StateDirs;

const RECORD: &str = "autoforge/state-folder";
const OWNERS: &str = "owners";

#[derive(PartialEq)]
struct Record {
    name: String,
    token: String,
}

impl Record {
    fn of(clone: &Path) -> Option<Self> {
        let text = std::fs::read_to_string(clone.join(RECORD)).ok()?;
        let (name, token) = text.trim().split_once(' ')?;
        // Both become parts of a path.
        let is_hex = |word: &str| !word.is_empty() && hex::decode(word).is_ok();
        (is_hex(name) && is_hex(token)).then(|| Self { name: name.into(), token: token.into() })
    }

    fn owner_file(&self, home: &Path) -> PathBuf {
        home.join(&self.name).join(OWNERS).join(&self.token)
    }

    fn last_seen(&self, home: &Path) -> Option<PathBuf> {
        Some(OsString::from_vec(std::fs::read(self.owner_file(home)).ok()?).into())
    }

    fn is_held_by_another(&self, home: &Path, clone: &Path) -> bool {
        // The old path may now be a link to the new one.
        let other = self.last_seen(home).and_then(|path| path.canonicalize().ok());
        other.is_some_and(|other| other != clone && Self::of(&other).as_ref() == Some(self))
    }

    /// The clone's record, unless it was copied from another clone or another machine.
    fn own(home: &Path, clone: &Path) -> Option<Self> {
        Self::of(clone)
            .filter(|it| it.last_seen(home).is_some() && !it.is_held_by_another(home, clone))
    }
}

/// The name of the folder in `home` for the clone whose git folder is `clone`. Writes nothing.
pub fn folder_name(home: &Path, clone: &Path) -> String {
    if let Some(record) = Record::own(home, clone) {
        return record.name;
    }
    // Named after the path, unless a clone that used to be at this path has kept that folder.
    let mut digest = Sha256::digest(clone.as_os_str().as_bytes());
    loop {
        let name = hex::encode(&digest[..6]);
        let owners = home.join(&name).join(OWNERS).read_dir().into_iter().flatten().flatten();
        let mut records = owners.map(|entry| Record {
            name: name.clone(),
            token: entry.file_name().display().to_string(),
        });
        if !records.any(|record| record.is_held_by_another(home, clone)) {
            return name;
        }
        digest = Sha256::digest(digest);
    }
}

pub fn has_record(clone: &Path) -> bool {
    Record::of(clone).is_some()
}

/// Records that the folder `name` is this clone's, and where the clone is now.
pub fn claim(home: &Path, name: &str, clone: &Path) -> io::Result<()> {
    let known = Record::own(home, clone).filter(|record| record.name == name);
    if known.as_ref().is_some_and(|record| record.last_seen(home).as_deref() == Some(clone)) {
        return Ok(());
    }
    let token = format!("{:016x}", getrandom::u64().map_err(io::Error::other)?);
    let record = known.unwrap_or(Record { name: name.into(), token });
    StateDirs::create(&home.join(name).join(OWNERS)).map_err(io::Error::other)?;
    replace(&record.owner_file(home), clone.as_os_str().as_bytes())?;
    replace(&clone.join(RECORD), format!("{name} {}\n", record.token).as_bytes())
}

fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    std::fs::create_dir_all(folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(content)?;
    draft.persist(path)?.sync_data()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_follows_a_move_and_is_never_shared() {
        let scratch = tempfile::tempdir().unwrap();
        let [home, a, b, copy] =
            ["home", "a", "b", "copy"].map(|it| scratch.path().canonicalize().unwrap().join(it));
        let use_clone = |clone: &Path| {
            std::fs::create_dir_all(clone).unwrap();
            let name = folder_name(&home, clone);
            claim(&home, &name, clone).unwrap();
            name
        };
        let name = use_clone(&a);
        assert_eq!(name, hex::encode(&Sha256::digest(a.as_os_str().as_bytes())[..6]));

        std::fs::rename(&a, &b).unwrap();
        std::os::unix::fs::symlink(&b, &a).unwrap();
        assert_eq!(use_clone(&b), name);
        std::fs::remove_file(&a).unwrap();

        replace(&copy.join(RECORD), &std::fs::read(b.join(RECORD)).unwrap()).unwrap();
        let (of_copy, of_newcomer) = (use_clone(&copy), use_clone(&a));
        assert!(of_copy != name && of_newcomer != name && of_copy != of_newcomer);
        assert_eq!([&b, &copy, &a].map(|it| use_clone(it)), [name, of_copy, of_newcomer]);
    }
}
