//! Writes objects and refs so that they survive a power cut, and notes so that writers side by
//! side lose nothing, which `git notes` does not promise.

use std::collections::BTreeMap;

use super::Repo;
use super::objects::{Kind, ObjectId, Objects};
use crate::model::{CommitId, Error, Result};
use crate::process::Cmd;

impl Repo {
    /// git flushes neither loose objects nor refs unless it is asked to.
    pub(super) fn durable_git<'a>(&self, args: impl IntoIterator<Item = &'a str>) -> Cmd {
        let flush = ["-c", "core.fsync=committed,reference", "-c", "core.fsyncMethod=fsync"];
        self.git(flush).args(["-c", "core.logAllRefUpdates=false"]).args(args)
    }

    /// Stores the bytes as they are, and returns the blob's id.
    pub fn write_blob(&self, content: &[u8]) -> Result<String> {
        Ok(Objects::open(self)?.write(Kind::Blob, content)?.to_string())
    }

    /// A commit of a flat tree (file name to blob id), made by autoforge rather than a person, so
    /// that it needs no identity and is never signed.
    pub fn write_record(
        &self,
        files: &BTreeMap<String, String>,
        parent: Option<&CommitId>,
        message: &str,
    ) -> Result<CommitId> {
        let objects = Objects::open(self)?;
        let blobs = files.values().map(|blob| blob.parse()).collect::<Result<Vec<ObjectId>>>()?;
        if let Some(lost) = blobs.iter().find(|blob| !objects.has(**blob)) {
            return Err(Error::unavailable(format!("the repository has lost the object {lost}")));
        }
        let tree = objects.write_tree(files.keys().map(String::as_str).zip(blobs))?;
        let parent = parent.map(|parent| format!("parent {parent}\n")).unwrap_or_default();
        let who =
            format!("autoforge <autoforge@invalid> {} +0000", jiff::Timestamp::now().as_second());
        let commit = format!("tree {tree}\n{parent}author {who}\ncommitter {who}\n\n{message}\n");
        Ok(objects.write(Kind::Commit, commit.as_bytes())?.to_commit_id())
    }

    /// Moves a ref if it is still at `expected`. False means that someone else moved it.
    pub fn swap_ref(
        &self,
        name: &str,
        expected: Option<&CommitId>,
        new: &CommitId,
    ) -> Result<bool> {
        let old = expected.map_or("", CommitId::as_str);
        // Another writer holds the ref's lock only for a moment.
        let wait_for_lock =
            ["-c", "core.filesRefLockTimeout=2000", "-c", "reftable.lockTimeout=2000"];
        let update = ["update-ref", "--no-deref", name, new.as_str(), old];
        let output = self.durable_git(wait_for_lock.into_iter().chain(update)).run()?;
        if output.succeeded() {
            return Ok(true);
        }
        // git can be killed after the ref has moved, by the Ctrl-C that was meant for us.
        match self.resolve(name)? {
            now if now.as_ref() == Some(new) => Ok(true),
            now if now.as_ref() != expected => Ok(false),
            _ => {
                Err(Error::unavailable(format!("could not update {name}: {}", output.error_text())))
            }
        }
    }

    pub fn set_ref(&self, name: &str, commit: &CommitId) -> Result<()> {
        self.set_refs(&[(name.to_owned(), commit)].into())
    }

    /// Sets them all, or none.
    pub fn set_refs(&self, refs: &BTreeMap<String, &CommitId>) -> Result<()> {
        let updates = refs.iter().map(|(name, commit)| format!("update {name} {commit}\n"));
        let command = self.durable_git(["update-ref", "--no-deref", "--stdin"]);
        let names = Vec::from_iter(refs.keys().map(String::as_str)).join(", ");
        command.stdin(String::from_iter(updates)).read(&format!("update {names}")).map(drop)
    }

    pub fn delete_ref(&self, name: &str) -> Result<()> {
        self.git(["update-ref", "--no-deref", "-d", name]).read(&format!("delete {name}")).map(drop)
    }

    /// The refs below `prefix`, which ends in a slash, with what they point at.
    pub fn refs_under(&self, prefix: &str) -> Result<BTreeMap<String, CommitId>> {
        let refs = self.refs(prefix)?;
        Ok(refs.into_iter().map(|found| (found.name, found.id.to_commit_id())).collect())
    }

    /// Removes the lock files that a killed git left on a ref, or on the refs below that name.
    /// Only someone who knows that nobody is writing them may call it.
    pub fn clear_stale_locks(&self, name: &str) {
        let path = self.common_dir().join(name);
        let below =
            std::fs::read_dir(&path).into_iter().flatten().flatten().map(|entry| entry.path());
        for lock in below.chain([path.with_added_extension("lock")]) {
            if lock.extension().is_some_and(|extension| extension == "lock") {
                // If it stays, git's own error will name it.
                let _ = std::fs::remove_file(lock);
            }
        }
    }
}

/// Lines of an id and a ref name, as `for-each-ref` and `ls-remote` print them.
pub fn parse_refs(listing: &str) -> BTreeMap<String, CommitId> {
    let pairs = listing.lines().filter_map(|line| line.split_once([' ', '\t']));
    pairs.filter_map(|(id, name)| Some((name.to_owned(), id.parse().ok()?))).collect()
}
