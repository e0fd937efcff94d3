//! Notices when any task's journal loses entries. Other processes may add to theirs meanwhile.

use std::collections::BTreeMap;

use super::notes::REF_PREFIX;
use crate::git::Repo;
use crate::git::objects::Objects;
use crate::model::{CommitId, Error, Result};

/// Returns the id of a blob that lists every journal's tip, as the list can be too long to journal.
pub fn note_tips(repo: &Repo) -> Result<String> {
    let tips = serde_json::to_vec(&repo.refs_under(REF_PREFIX)?).map_err(Error::unavailable)?;
    repo.write_blob(&tips)
}

/// A sentence for each journal that no longer continues the noted one.
pub fn lost_since(repo: &Repo, noted: &str) -> Result<Vec<String>> {
    // Nothing pins the list, so `git gc --prune=now` may have taken it.
    let list = Objects::open(repo)?.offline().read(noted.parse()?).ok();
    let before = list.and_then(|(_, list)| serde_json::from_slice(&list).ok());
    let before: BTreeMap<String, CommitId> = before.unwrap_or_default();
    let state = repo.refs_under(REF_PREFIX)?;
    let mut lost = Vec::new();
    for (name, old) in before {
        let how = match state.get(&name) {
            Some(new)
                if *new == old || repo.has_commit(&old)? && repo.is_ancestor(&old, new)? =>
            {
                continue;
            }
            Some(_) => "rewritten",
            None => "deleted",
        };
        lost.push(format!("the journal {name} was {how}; it was at {old}"));
    }
    Ok(lost)
}
