//! `--keep`: the commit with the old change's sound paths, on which the rest is built again.

use crate::engine::conflicts_in;
use crate::git::credit::Credits;
use crate::git::merges::Merge;
use crate::journal::{Kept, Plan};
use crate::model::paths::{PathGlob, check_each_matches, in_folders};
use crate::model::text::{clip, some_of};
use crate::model::{CommitId, Error, Result, ReviewHistory};
use crate::phase::checks::commit_violations;
use crate::proof::Change;
use crate::ui::one_line;
use crate::workspace::Workspace;

/// Makes the plan's job start at a commit with the paths that `globs` match.
pub(super) fn keep(
    workspace: &Workspace,
    plan: &mut Plan,
    globs: &[PathGlob],
    history: &ReviewHistory,
) -> Result<()> {
    let Some(old) = plan.old.as_ref().filter(|_| !globs.is_empty()) else { return Ok(()) };
    if !plan.proof.may_run_old_code {
        return Err(Error::refused(format!(
            "the author of {} has no write access, and --keep would run their code and publish it as yours",
            old.change.url
        ))
        .with_next("read the change, then add --include-outsiders"));
    }
    let change = Change::read(&workspace.repo, &plan.base, &old.head)?.ok_or_else(|| {
        Error::refused(
            "--keep needs the commit at which the change left its base, and this clone lacks it",
        )
        .with_next("git fetch --unshallow")
    })?;
    let all: Vec<_> = change.paths().map(String::from).collect();
    check_each_matches(globs, &all, "--keep")?;
    let (paths, rest): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|path| globs.iter().any(|glob| glob.is_match(path)));
    if rest.is_empty() {
        return Err(Error::usage(
            "--keep matches every file of the change, so nothing is left to build",
        )
        .with_next("leave out the files that the findings are in"));
    }
    let commit = commit(workspace, plan, &change, &paths, &rest)?;
    let findings = history.rounds.iter().flat_map(|round| &round.findings);
    let open = findings
        .filter(|it| !it.is_resolved && it.path.as_ref().is_some_and(|it| paths.contains(it)));
    let findings = open.map(|finding| finding.id.clone()).collect();
    plan.spec.iter_mut().for_each(|spec| spec.start = commit.clone());
    if let Some(old) = &mut plan.old {
        old.kept = Some(Kept { commit, paths, findings });
    }
    Ok(())
}

/// The agent cannot change this commit, so it is signed and passes the gate now.
fn commit(
    workspace: &Workspace,
    plan: &Plan,
    Change { start, head, .. }: &Change,
    paths: &[String],
    rest: &[String],
) -> Result<CommitId> {
    let (repo, base) = (&workspace.repo, std::slice::from_ref(&plan.base));
    let tree =
        repo.tree_with_some_changes(start, head, |path| paths.iter().any(|it| it == path))?;
    // It names no branch or pull request, because a design must not learn where the rest is.
    let names = one_line(&some_of(&in_folders(paths, rest)));
    let message = format!("Keep {} from the earlier attempt", clip(&names, 200));
    let commit = Credits::read(repo, start, head)?.commit(repo, (&tree, start), &message, paths)?;
    // Copying the files would undo what the base has changed in them since.
    let refuse = |why: String| {
        Error::refused(format!("what --keep takes cannot be put on {}: {why}", plan.base_branch))
    };
    let commit = match repo.rebase(start, &commit, &plan.base)? {
        Merge::Clean(commit) => workspace.signed(base, &commit)?,
        Merge::Conflicts(paths) => {
            return Err(refuse(conflicts_in(&paths)).with_next(
                "do not keep those files, or merge the base into the old branch first",
            ));
        }
        Merge::Unknown(why) => return Err(refuse(why)),
    };
    match &commit_violations(workspace, plan, base, &commit)?[..] {
        [] => Ok(commit),
        problems => Err(Error::refused(format!(
            "what --keep takes does not pass the gate:\n  {}",
            problems.join("\n  ")
        ))
        .with_next("do not keep that file, or exempt it with gate.allow-paths")),
    }
}
