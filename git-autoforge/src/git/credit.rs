//! Commits that take over some of a change's work, and credit the people who did it.

use std::collections::HashSet;

use super::Repo;
use super::objects::{Commit, Objects};
use crate::model::{CommitId, Result};

/// The trailers by which a commit names someone besides its author.
const KEPT_TRAILERS: [&str; 2] = ["co-authored-by:", "signed-off-by:"];

/// The commits of a change, oldest first and without merges, each with the paths that it touches.
pub struct Credits(Vec<(Commit, HashSet<String>)>);

impl Credits {
    pub fn read(repo: &Repo, base: &CommitId, head: &CommitId) -> Result<Self> {
        let (objects, mut work) = (Objects::open(repo)?, Vec::new());
        for commit in repo.commits_between(base, head)? {
            let before = match commit.parents[..] {
                [] => None,
                [parent] => Some(objects.commit(parent)?.tree),
                _ => continue,
            };
            let paths = objects.diff(before, commit.tree)?.into_iter().map(|file| file.path);
            work.push((commit, paths.collect()));
        }
        Ok(Self(work))
    }

    /// The position of the first commit that touches a path.
    pub fn first_to_touch(&self, path: &str) -> Option<usize> {
        self.0.iter().position(|(_, paths)| paths.contains(path))
    }

    pub fn first_commit(&self) -> Option<CommitId> {
        self.0.first().map(|(commit, _)| commit.id.to_commit_id())
    }

    /// Commits `tree`. Its author is whoever first touched one of `paths`, and all who touched one
    /// later are co-authors.
    pub fn commit(
        &self,
        repo: &Repo,
        (tree, parent): (&str, &CommitId),
        message: &str,
        paths: &[String],
    ) -> Result<CommitId> {
        let touching = self.0.iter().filter(|(_, own)| paths.iter().any(|path| own.contains(path)));
        let commits: Vec<_> = touching.map(|(commit, _)| commit).collect();
        let first = commits.first().copied().or(self.0.first().map(|(commit, _)| commit));
        let co_author = |commit: &Commit| format!("Co-authored-by: {}", commit.author());
        let mut seen: HashSet<_> = first.iter().map(|it| co_author(it).to_lowercase()).collect();
        let mut trailers = String::new();
        for commit in commits {
            let message = commit.message();
            let is_kept =
                |line: &&str| KEPT_TRAILERS.iter().any(|it| line.to_lowercase().starts_with(it));
            let kept = message.lines().filter(is_kept).map(|line| line.trim_end().to_owned());
            let lines = [co_author(commit)].into_iter().chain(kept);
            trailers.extend(lines.filter(|it| seen.insert(it.to_lowercase())).map(|it| it + "\n"));
        }
        repo.write_commit(tree, &[parent], &format!("{message}\n\n{trailers}"), first, false, None)
    }
}
