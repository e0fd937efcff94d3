//! Questions about merging a change into its base.

use super::Repo;
use crate::model::{CommitId, Result};
use crate::process::Ended;

impl Repo {
    /// Whether merging the two would conflict. Always false before git 2.38, which cannot tell
    /// without a working tree.
    pub fn would_conflict(&self, base: &CommitId, head: &CommitId) -> Result<bool> {
        let merge = self.git(["merge-tree", "--write-tree", "--no-messages"]);
        let output = merge.args([base.as_str(), head.as_str()]).run()?;
        // A commit that is missing gives the same status, but no tree.
        Ok(output.ended == Ended::Code(1) && !output.stdout.is_empty())
    }

    /// What `base` was just before a merge commit brought `head` into it, if one did.
    pub fn before_merge_of(&self, base: &CommitId, head: &CommitId) -> Result<Option<CommitId>> {
        let list = self.git(["rev-list", "--first-parent", "--merges", "--parents"]);
        let list = list.args([&format!("{head}..{base}"), "--"]).read("list merges")?.text();
        Ok(list.lines().find_map(|line| match line.split(' ').collect::<Vec<_>>()[..] {
            [_, before, merged] if merged == head.as_str() => before.parse().ok(),
            _ => None,
        }))
    }
}
