//! Whether removing a checkout would lose anything.

use std::collections::HashSet;
use std::path::Path;

use super::changes::uncommitted_at_any_depth;
use super::files::{all_refs, git_dir_at, git_dirs_in, reflog_commits};
use super::view::View;
use crate::git::Repo;
use crate::git::objects::{ObjectId, Objects};
use crate::model::{CommitId, Result};

/// Whether a checkout at `head` holds unignored files or commits that exist nowhere else: on a
/// branch, in the stash, in a reflog, in a submodule or in a repository of their own.
pub fn holds_only_copy(repo: &Repo, top: &Path, head: &CommitId) -> Result<bool> {
    let view = View::of(repo, top, head)?;
    if !uncommitted_at_any_depth(&view)?.is_empty() {
        return Ok(true);
    }
    let (objects, linked) = (Objects::open(repo)?, submodule_commits(&view)?);
    for git_dir in git_dirs_in(&view.top) {
        let is_ours = git_dir == view.theirs;
        let (mut elsewhere, mut tips) = (HashSet::new(), Vec::new());
        for (name, id) in all_refs(&git_dir) {
            let was_fetched = name.starts_with("refs/remotes/")
                || name.starts_with("refs/fetched/")
                || (!is_ours && name.starts_with("refs/tags/"));
            if was_fetched || linked.contains(&id) {
                elsewhere.insert(id);
            } else if !objects.has(ObjectId::from(&id)) {
                tips.push(id);
            }
        }
        let mut logged = reflog_commits(&git_dir);
        logged.retain(|id| !objects.has(ObjectId::from(id)));
        if is_ours && !logged.is_empty() {
            logged = unless_only_reworded(&view.inner(&view.top, &git_dir, head)?, logged, head)?;
        }
        tips.extend(logged);
        tips.retain(|tip| !elsewhere.contains(tip));
        let Some(first) = tips.first() else { continue };
        let excluded = elsewhere.iter().chain(&linked).map(|id| format!("^{id}\n"));
        let range: String = tips.iter().map(|id| format!("{id}\n")).chain(excluded).collect();
        let inner = view.inner(&view.top, &git_dir, first)?;
        let list = inner.git(["rev-list", "--max-count=1", "--ignore-missing", "--stdin"]);
        if !list.stdin(range).read("list commits")?.stdout.is_empty() {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Leaves out the commits that have the same files as one of `head`'s latest.
fn unless_only_reworded(
    view: &View,
    commits: Vec<CommitId>,
    head: &CommitId,
) -> Result<Vec<CommitId>> {
    let trees = |limit: &str, commits: &[CommitId]| -> Result<Vec<(CommitId, String)>> {
        let list = view.git(["rev-list", limit, "--ignore-missing", "--format=%H %T", "--stdin"]);
        let commits: String = commits.iter().map(|id| format!("{id}\n")).collect();
        let text = list.stdin(commits).read("list commits")?.text();
        let rows = text.lines().filter_map(|line| line.split_once(' '));
        Ok(rows.filter_map(|(id, tree)| Some((id.parse().ok()?, tree.to_owned()))).collect())
    };
    let kept = trees("--max-count=100", std::slice::from_ref(head))?;
    let mut commits = trees("--no-walk", &commits)?;
    commits.retain(|(_, tree)| kept.iter().all(|(_, kept)| kept != tree));
    Ok(commits.into_iter().map(|(id, _)| id).collect())
}

fn submodule_commits(view: &View) -> Result<HashSet<CommitId>> {
    let mut commits = HashSet::new();
    for (path, commit) in view.submodules()? {
        let top = view.top.join(path);
        if let Some(git_dir) = git_dir_at(&top) {
            commits.extend(submodule_commits(&view.inner(&top, &git_dir, &commit)?)?);
        }
        commits.insert(commit);
    }
    Ok(commits)
}
