//! Compares a replacement's files with those of the change that it replaces. It runs nothing.

mod generated;
mod likeness;
pub mod test_files;
pub mod test_names;

use std::collections::BTreeMap;

pub use generated::Generated;
pub use likeness::changes_only_white_space;
use sha2::{Digest, Sha256};

pub use self::test_files::{FileRole, TestPaths};
use crate::git::Repo;
use crate::git::diff::{ChangedFile, Entry};
use crate::git::objects::Objects;
use crate::journal::{Candidate, Comparison, Overlay};
use crate::model::{CommitId, Result};

/// The files that one change touches.
pub struct Change {
    /// Where it left the base.
    pub start: CommitId,
    pub head: CommitId,
    pub files: Vec<ChangedFile>,
}

impl Change {
    /// `None` where this clone does not have the commit at which it left the base.
    pub fn read(repo: &Repo, base: &CommitId, head: &CommitId) -> Result<Option<Self>> {
        let Some(start) = repo.fork_point(base, head.as_str())? else { return Ok(None) };
        Ok(Some(Self { files: repo.changed_files(&start, head)?, start, head: head.clone() }))
    }

    /// The test and support files that it adds or changes.
    pub fn test_files(&self, paths: &TestPaths) -> BTreeMap<&str, Entry> {
        let files = self.files.iter().filter(|file| paths.role(&file.path) != FileRole::Other);
        let regular = files.filter_map(|file| Some((&*file.path, file.after?)));
        regular.filter(|(path, entry)| entry.is_regular() && test_files::is_safe(path)).collect()
    }

    fn new_tests(&self, paths: &TestPaths) -> impl Iterator<Item = &str> {
        let new = self.files.iter().filter(|file| file.before.is_none());
        new.map(|file| &*file.path).filter(|path| paths.role(path) == FileRole::Test)
    }
}

/// `reviewed` are the old change's reviewed commits that are in this clone.
pub fn compare(
    repo: &Repo,
    paths: &TestPaths,
    (own, old): (&Change, Option<&Change>),
    candidate: &Candidate,
    reviewed: Vec<CommitId>,
) -> Result<Comparison> {
    let objects = Objects::open(repo)?;
    let old_files = old.map(|old| old.test_files(paths)).unwrap_or_default();
    let is_test = |path: &&&str| paths.role(path) == FileRole::Test;
    let only_support = !old_files.keys().any(|path| is_test(&path));
    let old_tests = old_files.keys().filter(|path| only_support || is_test(path));

    let mut in_candidate = repo.entries(&own.head)?;
    in_candidate.retain(|(path, entry)| entry.is_regular() && paths.role(path) != FileRole::Other);
    let mut own_files = own.test_files(paths);
    // The old change may have weakened a test that the candidate has left as it was.
    let restored = in_candidate.iter().filter(|(path, _)| old_files.contains_key(&**path));
    own_files.extend(restored.map(|(path, entry)| (&**path, *entry)));

    let names = candidate.ledger.iter().flat_map(|row| &row.tests);
    Ok(Comparison {
        old_tests: old_tests.map(|path| (*path).to_owned()).collect(),
        only_support,
        old_files: overlay(
            old.map_or(&own.start, |old| &old.head),
            &old_files,
            own.new_tests(paths),
        ),
        own_files: overlay(
            &own.head,
            &own_files,
            old.into_iter().flat_map(|it| it.new_tests(paths)),
        ),
        portable_names: test_names::found_in(&objects, &in_candidate, names)?,
        likeness: likeness::measure(repo, &objects, paths, (own, old), &reviewed)?,
        available: reviewed,
    })
}

fn overlay<'a>(
    commit: &CommitId,
    files: &BTreeMap<&str, Entry>,
    others: impl Iterator<Item = &'a str>,
) -> Overlay {
    let remove = others.filter(|path| !files.contains_key(path) && test_files::is_safe(path));
    let remove: Vec<_> = remove.map(String::from).collect();
    let listed: Vec<_> =
        files.iter().map(|(path, it)| (path, it.id.to_string(), it.mode)).collect();
    Overlay {
        commit: commit.clone(),
        files: files.keys().map(|path| (*path).to_owned()).collect(),
        digest: hex::encode(&Sha256::digest(serde_json::json!([listed, remove]).to_string())[..8]),
        remove,
    }
}
