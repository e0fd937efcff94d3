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
        let format = "--format=%(refname:lstrip=2) %(objectname)";
        let listing =
            repo.git(["for-each-ref", format, "refs/heads"]).read("list branches")?.text();
        let branches = listing.lines().filter_map(|line| line.split_once(' '));
        Ok(Self(branches.map(|(name, commit)| (name.into(), commit.into())).collect()))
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
