//! Large files. git-lfs finds the user's copies by itself, beside the borrowed objects.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use sha2::{Digest, Sha256};

use super::{ParentRepo, TIMEOUT};
use crate::git::Repo;
use crate::model::{CommitId, IoContext, Result};

/// A commit's own `.lfsconfig` must neither send us to a server nor leave files out.
pub const OFFLINE: [&str; 8] = [
    "-c",
    "lfs.url=file:///dev/null",
    "-c",
    "lfs.fetchinclude=",
    "-c",
    "lfs.fetchexclude=",
    "-c",
    "lfs.skipdownloaderrors=false",
];

/// Downloads a commit's large files into the user's store, from the user's remote.
pub fn fetch(parent_repo: &ParentRepo, commit: &CommitId) -> Result<()> {
    let fetch = parent_repo.repo().git(["lfs", "fetch", "--include=", "--exclude=", "--"]);
    let fetch = fetch.args([parent_repo.repo().own_remote_name(), commit.as_str()]);
    fetch.timeout(TIMEOUT).read(&format!("fetch the LFS files of {}", commit.short())).map(drop)
}

/// The id of the content that a blob stands for, if it is a pointer.
fn pointed_to(blob: &[u8]) -> Option<&str> {
    let pointer = Some(blob).filter(|blob| blob.starts_with(b"version https://git-lfs"))?;
    let id =
        str::from_utf8(pointer).ok()?.lines().find_map(|line| line.strip_prefix("oid sha256:"));
    id.filter(|id| id.len() == 64 && id.bytes().all(|digit| digit.is_ascii_hexdigit()))
}

/// The large file that a blob points to, if this clone has it, and so a push could upload it.
pub fn open_large_file(repo: &Repo, blob: &[u8]) -> io::Result<Option<File>> {
    let Some(id) = pointed_to(blob) else { return Ok(None) };
    let store = repo.common_dir().join(repo.config_values("lfs.storage").pop().unwrap_or("lfs"));
    match File::open(store.join("objects").join(&id[..2]).join(&id[2..4]).join(id)) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        opened => opened.map(Some),
    }
}

/// Whether `pointer` points to exactly the content of this file.
pub fn points_to(pointer: &str, file: &Path) -> bool {
    pointed_to(pointer.as_bytes()).is_some_and(|id| digest(file).is_ok_and(|digest| digest == id))
}

/// Copies the large files that were committed in a checkout into the user's store.
pub fn collect(repo: &Repo, checkout_git_dir: &Path) -> Result<()> {
    let entries = |dir: &Path| dir.read_dir().into_iter().flatten().flatten().map(|e| e.path());
    let files = entries(&checkout_git_dir.join("lfs/objects"))
        .flat_map(|first| entries(&first))
        .flat_map(|second| entries(&second));
    for file in files {
        let name = file.file_name().and_then(|name| name.to_str()).unwrap_or_default();
        let (Some(first), Some(second)) = (name.get(..2), name.get(2..4)) else { continue };
        let folder = repo.common_dir().join(format!("lfs/objects/{first}/{second}"));
        if !folder.join(name).exists() && digest(&file).is_ok_and(|digest| digest == name) {
            let copy = || {
                std::fs::create_dir_all(&folder)?;
                let draft = tempfile::NamedTempFile::new_in(&folder)?;
                std::fs::copy(&file, &draft)?;
                draft.persist(folder.join(name))?.sync_data()
            };
            copy().while_trying("copy a large file to", &folder)?;
        }
    }
    Ok(())
}

pub fn digest(path: &Path) -> io::Result<String> {
    if !path.symlink_metadata()?.is_file() {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    let (mut file, mut hasher, mut buffer) = (File::open(path)?, Sha256::new(), vec![0; 64 << 10]);
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(hex::encode(hasher.finalize())),
            length => hasher.update(&buffer[..length]),
        }
    }
}
