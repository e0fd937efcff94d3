//! Finds submodule entries whose commit nobody else could fetch. A push sends only the entry.

use std::collections::HashSet;
use std::path::Path;

use super::ParentRepo;
use super::files::{git_dir_at, read_text};
use super::submodules::{Declarations, Submodule};
use crate::git::Repo;
use crate::git::objects::Objects;
use crate::model::{CommitId, IoContext, Result};
use crate::process::Cmd;

const GITLINK: &str = "160000";
/// Each one may cost a fetch.
const MOST_REPORTED: usize = 10;

/// The path and commit of each gitlink in a tree, as listed by this `git ls-tree`.
pub(super) fn in_tree(ls_tree: Cmd, tree: &str) -> Result<Vec<(String, CommitId)>> {
    let listing =
        ls_tree.args(["-r", "-z", "--full-tree", tree]).read("list the submodules")?.text();
    let links = listing.split('\0').filter_map(|entry| {
        let (id, path) = entry.strip_prefix(GITLINK)?.strip_prefix(" commit ")?.split_once('\t')?;
        Some((path.to_owned(), id.parse().ok()?))
    });
    Ok(links.collect())
}

/// A sentence for each such entry in the commits that `head` has and `published` lack. They were
/// made in the checkout at `top`.
pub fn unfetchable_links(
    repo: &Repo,
    top: &Path,
    published: &[&CommitId],
    head: &CommitId,
) -> Result<Vec<String>> {
    let (added, mut problems) = (added_links(repo, published, head)?, Vec::new());
    if added.is_empty() {
        return Ok(problems);
    }
    let (parent_repo, mut seen) = (ParentRepo::open(repo)?, HashSet::new());
    for commit in published {
        seen.extend(in_tree(repo.git(["ls-tree"]), commit.as_str())?.into_iter().map(|it| it.1));
    }
    for Link { added_in, path, commit } in added {
        if problems.len() == MOST_REPORTED || !seen.insert(commit.clone()) {
            continue;
        }
        let what =
            format!("commit {} points {path} at the commit {}", added_in.short(), commit.short());
        let declared = Declarations::read(repo.git(["config"]), head.as_str())?;
        let earlier = Declarations::read(repo.git(["config"]), added_in.as_str())?;
        let declared = if earlier.name_of(&path).is_some() { earlier } else { declared };
        match declared.name_of(&path).map(|name| Submodule { name, path: &path, commit }) {
            None => problems.push(format!(
                "{what} of a nested git repository, which will not be published. Remove {path}/.git, \
                 run `git rm --cached` on {path}, add its files, and amend or rebase"
            )),
            Some(submodule) => {
                let why = why_unfetchable(&parent_repo, &submodule, &declared, top)?;
                problems.extend(why.map(|why| format!(
                    "{what}, which will not be published: {why}. Point the submodule at a commit \
                     that its remote has, keep your change outside it, and amend or rebase"
                )));
            }
        }
    }
    Ok(problems)
}

struct Link {
    added_in: CommitId,
    path: String,
    commit: CommitId,
}

fn added_links(repo: &Repo, published: &[&CommitId], head: &CommitId) -> Result<Vec<Link>> {
    let published: Vec<_> = published.iter().map(|&commit| commit.into()).collect();
    let (objects, mut links) = (Objects::open(repo)?, Vec::new());
    for commit in objects.commits(&[head.into()], &published)? {
        let first_parent = commit.parents.first().map(|id| objects.commit(*id)).transpose()?;
        for file in objects.diff(first_parent.map(|it| it.tree), commit.tree)? {
            links.extend(file.after.filter(|entry| entry.is_submodule()).map(|entry| Link {
                added_in: commit.id.to_commit_id(),
                path: file.path,
                commit: entry.id.to_commit_id(),
            }));
        }
    }
    Ok(links)
}

fn why_unfetchable(
    parent_repo: &ParentRepo,
    submodule: &Submodule<'_>,
    declared: &Declarations,
    top: &Path,
) -> Result<Option<String>> {
    let commit = submodule.commit.as_str();
    if let Some(copy) = submodule.users_copy(parent_repo.repo()) {
        let branches =
            copy.git(["for-each-ref", "--count=1", "--contains", commit, "refs/remotes"]);
        if !branches.run()?.stdout.is_empty() {
            return Ok(None);
        }
    }
    let Some(source) = submodule.source(parent_repo, declared)? else {
        return Ok(Some(".gitmodules gives the submodule no URL".into()));
    };
    let folder = tempfile::tempdir().while_trying("create a folder in", &std::env::temp_dir())?;
    match submodule.download(&source, folder.path()) {
        Ok(fetched) => {
            let has_it = fetched.git(["cat-file", "-e", commit]).run()?.succeeded();
            Ok((!has_it).then(|| "the submodule's remote does not have it".into()))
        }
        Err(_) if was_committed_in(&top.join(submodule.path), commit) => {
            Ok(Some("it was made inside the submodule".into()))
        }
        // The user's own remote is down, which says nothing about the commit.
        Err(error) if source.is_known => Err(error),
        Err(_) => {
            Ok(Some("the submodule's URL cannot be fetched over https without a login".into()))
        }
    }
}

fn was_committed_in(top: &Path, commit: &str) -> bool {
    let reflog = git_dir_at(top).and_then(|git_dir| read_text(&git_dir.join("logs/HEAD")));
    let made_it = |line: &str| line.split(' ').nth(1) == Some(commit) && line.contains("\tcommit");
    reflog.is_some_and(|reflog| reflog.lines().any(made_it))
}
