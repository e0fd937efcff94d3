//! Merging a change with its base, without a working tree.

use super::Repo;
use crate::model::{CommitId, Error, Result};
use crate::process::Ended;

/// How a merge or a rebase ends.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Merge<T> {
    Clean(T),
    /// With the paths, of which a conflict between folders may have none.
    Conflicts(Vec<String>),
    /// It could not be tried. Holds the cause and its remedy.
    Unknown(String),
}

/// A tree's id and, if the merge was not clean, the paths in conflict.
type MergedTree = (String, Option<Vec<String>>);

impl<T> Merge<T> {
    pub fn and_then<U>(self, next: impl FnOnce(T) -> Result<Merge<U>>) -> Result<Merge<U>> {
        match self {
            Self::Clean(value) => next(value),
            Self::Conflicts(paths) => Ok(Merge::Conflicts(paths)),
            Self::Unknown(why) => Ok(Merge::Unknown(why)),
        }
    }
}

impl Repo {
    /// Whether merging the two is known to conflict.
    pub fn would_conflict(&self, base: &CommitId, head: &CommitId) -> Result<bool> {
        Ok(matches!(self.merged_tree(base, head)?, Merge::Conflicts(_)))
    }

    /// A commit with the work of both: `head` itself if it has `base` in its history. The same two
    /// always give the same id, so that a validation of it can be found again.
    pub fn trial_merge(&self, base: &CommitId, head: &CommitId) -> Result<Merge<CommitId>> {
        if self.is_ancestor(base, head)? {
            return Ok(Merge::Clean(head.clone()));
        }
        let commit = |tree: String| self.trial_commit(&tree, &[base, head]).map(Merge::Clean);
        self.merged_tree(base, head)?.and_then(commit)
    }

    /// Whether `base` has all the changes of `head`, as it does after a squash or a rebase too.
    pub fn has_changes_of(&self, base: &CommitId, head: &CommitId) -> Result<bool> {
        Ok(self.is_ancestor(head, base)?
            || self.merged_tree(base, head)? == Merge::Clean(self.tree_of(base)?))
    }

    /// Copies the commits that `head` adds to `from` onto another commit, and gives the new head.
    pub fn rebase(
        &self,
        from: &CommitId,
        head: &CommitId,
        onto: &CommitId,
    ) -> Result<Merge<CommitId>> {
        if from == onto {
            return Ok(Merge::Clean(head.clone()));
        }
        let (sign, mut rebased) = (self.signs_commits()?, Merge::Clean(onto.clone()));
        for commit in self.commits_between(from, head)? {
            let id = commit.id.to_commit_id();
            let [parent] = commit.parents[..] else {
                return Ok(Merge::Unknown(format!("{} is a merge commit", id.short())));
            };
            rebased = rebased.and_then(|tip| {
                self.merged_since(&parent.to_commit_id(), &tip, &id)?.and_then(|tree| {
                    self.copy_commit(&id, &tree, &[&tip], sign, None).map(Merge::Clean)
                })
            })?;
        }
        Ok(rebased)
    }

    /// Merges `base` into `head`, where `base` has the work up to `squashed` in other commits. git's
    /// own merge would see that work on both sides, and conflict wherever either has changed it.
    pub fn merge_after_squash(
        &self,
        (base, head): (&CommitId, &CommitId),
        squashed: &CommitId,
        message: &str,
    ) -> Result<Merge<CommitId>> {
        self.merged_since(squashed, base, head)?.and_then(|tree| {
            self.write_commit(&tree, &[head, base], message, None, false, None).map(Merge::Clean)
        })
    }

    /// The tree of `onto`, with what `head` has changed since its ancestor `since`.
    fn merged_since(
        &self,
        since: &CommitId,
        onto: &CommitId,
        head: &CommitId,
    ) -> Result<Merge<String>> {
        // This makes `since` the merge base, as `--merge-base` does from git 2.40.
        self.merged_tree(&self.trial_commit(&format!("{onto}^{{tree}}"), &[since])?, head)
    }

    /// A commit with git's own merge of the two, conflict markers and all, and the paths in
    /// conflict. The inner error says why it could not be tried.
    pub fn unresolved_merge(
        &self,
        ours: &CommitId,
        theirs: &CommitId,
    ) -> Result<Result<(CommitId, Vec<String>), String>> {
        Ok(match self.merge_tree(ours, theirs)? {
            Ok((tree, conflicts)) => {
                Ok((self.trial_commit(&tree, &[])?, conflicts.unwrap_or_default()))
            }
            Err(why) => Err(why),
        })
    }

    fn merged_tree(&self, base: &CommitId, head: &CommitId) -> Result<Merge<String>> {
        Ok(match self.merge_tree(base, head)? {
            Ok((tree, None)) => Merge::Clean(tree),
            Ok((_, Some(paths))) => Merge::Conflicts(paths),
            Err(why) => Merge::Unknown(why),
        })
    }

    fn merge_tree(&self, base: &CommitId, head: &CommitId) -> Result<Result<MergedTree, String>> {
        // A forge has none of the merge drivers that the user's attributes name. git reads them from
        // the working tree, so it is given a folder that has none.
        let no_attributes = ["-c", "core.attributesFile=/dev/null", "--work-tree", "."];
        let merge = self.durable_git(no_attributes).dir(self.git_dir());
        let merge = merge.args(["merge-tree", "--write-tree", "--no-messages"]);
        let output = merge.args(["--name-only", "-z", base.as_str(), head.as_str()]).run()?;
        let text = output.text();
        let mut fields = text.split('\0').filter(|field| !field.is_empty()).map(String::from);
        Ok(match (output.ended, fields.next()) {
            (Ended::Code(0), Some(tree)) => Ok((tree, None)),
            // A commit that is missing gives the same status, but no tree.
            (Ended::Code(1), Some(tree)) => Ok((tree, Some(fields.collect()))),
            (Ended::Code(129), _) => Err("that needs git 2.38 or later".into()),
            _ if output.error_text().contains("unrelated histories") => Err(
                "this clone has no commit that is in both; if it is shallow, run `git fetch --unshallow`"
                    .into(),
            ),
            _ => {
                let (head, base, said) = (head.short(), base.short(), output.error_text());
                return Err(Error::unavailable(format!("could not merge {head} with {base}: {said}")));
            }
        })
    }

    /// A commit that is never published, whose id depends only on its tree and its parents.
    fn trial_commit(&self, tree: &str, parents: &[&CommitId]) -> Result<CommitId> {
        let mut command = self.durable_git(["commit-tree", "--no-gpg-sign", "-m", "Trial merge"]);
        for role in ["AUTHOR", "COMMITTER"] {
            let fields = [
                ("NAME", "autoforge"),
                ("EMAIL", "autoforge@invalid"),
                ("DATE", "2000-01-01T00:00:00Z"),
            ];
            for (field, value) in fields {
                command = command.env(format!("GIT_{role}_{field}"), value);
            }
        }
        let parents = parents.iter().flat_map(|parent| ["-p", parent.as_str()]);
        command.args(parents).arg(tree).read("write a trial merge")?.text().parse()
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
