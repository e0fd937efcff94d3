//! Repairs a checkout after the clone whose objects it borrows has moved.

use std::ffi::OsStr;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::ALTERNATES;
use super::files::{git_dirs_in, is_folder, read_bytes};
use crate::git::Repo;
use crate::model::{IoContext, Result};

/// The git folder that a checkout borrows from, which may no longer be there.
pub fn borrows_from(top: &Path) -> Option<PathBuf> {
    store_of(&top.join(".git"))?.parent().map(Path::to_owned)
}

fn store_of(git_dir: &Path) -> Option<PathBuf> {
    let alternates = read_bytes(&git_dir.join(ALTERNATES))?;
    let store = Path::new(OsStr::from_bytes(alternates.strip_suffix(b"\n")?));
    (store.ends_with("objects") && !store.as_os_str().as_bytes().contains(&b'\n'))
        .then(|| store.into())
}

/// Makes the checkout and its submodules borrow from where `repo` is now.
pub fn relink(repo: &Repo, top: &Path) -> Result<()> {
    let new = repo.common_dir();
    let Some(old) = borrows_from(top).filter(|old| old != new) else { return Ok(()) };
    // A submodule's git folder may be in the working tree, which has moved too.
    let moves = [(Some(old.as_path()), Some(new)), (old.parent(), new.parent())];
    // The outermost is last, so that an interrupted repair is done again.
    for git_dir in git_dirs_in(top).iter().rev() {
        let (store, info) = (store_of(git_dir), git_dir.join("objects/info"));
        let moved = moves.iter().find_map(|&(old, new)| {
            Some(new?.join(store.as_ref()?.strip_prefix(old?).ok()?)).filter(|store| store.is_dir())
        });
        // Written by rename and never through a link, which an agent could aim at another file.
        let Some(moved) = moved.filter(|_| is_folder(&info)) else { continue };
        let write = || {
            let mut draft = tempfile::NamedTempFile::new_in(&info)?;
            draft.write_all(&[moved.as_os_str().as_bytes(), b"\n"].concat())?;
            draft.persist(git_dir.join(ALTERNATES)).map(drop).map_err(|failed| failed.error)
        };
        write().while_trying("write in", &info)?;
    }
    Ok(())
}
