//! The user's branches, remembered so that one deleted meanwhile can be brought back.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::git::Repo;
use crate::model::Result;
use crate::model::text::shell_word;

/// Each local branch's commit, by name.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Branches(BTreeMap<String, String>);

impl Branches {
    pub fn take(repo: &Repo) -> Result<Self> {
        let branches = repo.refs_under("refs/heads/")?.into_iter();
        let short = |name: String| name["refs/heads/".len()..].to_owned();
        Ok(Self(branches.map(|(name, commit)| (short(name), commit.to_string())).collect()))
    }

    /// A sentence for each branch that `after` no longer has.
    pub fn deleted(&self, after: &Self) -> Vec<String> {
        let gone = self.0.iter().filter(|(name, _)| !after.0.contains_key(*name));
        gone.map(|(name, commit)| {
            let restore = format!("git branch {} {commit}", shell_word(name));
            format!("your branch {name} was deleted while the agent ran; `{restore}` restores it")
        })
        .collect()
    }
}
