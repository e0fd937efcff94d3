//! The phase `SPLIT`: cut the old change into parts, with one commit for each.

mod parts;

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

pub use self::parts::{commit_parts, share_findings};
use super::checks::{ResultCheck, commit_violations, some_of, title_and_body};
use super::{Checkout, ContextFile, JobView, OldAttempt, PhaseSpec};
use crate::agent::Role;
use crate::agent::result::{Fields, Object};
use crate::engine::CheckOutcome;
use crate::git::credit::Credits;
use crate::git::merges::Merge;
use crate::journal::{Candidate, OldChange, Part, Place, SplitPlan};
use crate::model::limits::MAX_PARTS;
use crate::model::text::counted;
use crate::model::{CommitId, Error, PartName, Result};

pub(super) static SPEC: PhaseSpec = PhaseSpec {
    role: Role::Agent,
    checkout: Checkout::Kept,
    old_attempt: OldAttempt::Shown,
    context: &[
        ContextFile::Issue,
        ContextFile::Epic,
        ContextFile::PullRequest,
        ContextFile::Findings,
        ContextFile::Observations,
        ContextFile::Proposal,
    ],
    prompt: include_str!("prompt.md"),
    by_hand: "change the proposed commits in the worktree if you wish, and describe the parts in the result file",
    template,
    check,
};

fn plan(view: JobView<'_>) -> Result<(&SplitPlan, &OldChange)> {
    let plan = &view.transaction.plan;
    let both = plan.split.as_ref().zip(plan.old.as_ref());
    both.ok_or_else(|| Error::unavailable("the journal's plan does not say what to split"))
}

/// `proposal.json`, if this job is a split.
pub fn proposal(view: JobView<'_>) -> Option<Value> {
    let (split, _) = plan(view).ok()?;
    let part = |part: &Part| {
        let findings = Vec::from_iter(part.findings.iter().map(|finding| &finding.id));
        json!({ "name": part.name, "why": part.body.lines().next(), "paths": part.paths, "findings": findings })
    };
    let parts = Vec::from_iter(split.proposal.iter().map(part));
    Some(
        json!({ "parts": parts, "doubts": split.doubts, "dropped": split.dropped, "closes": split.closes }),
    )
}

/// The result that accepts the proposal as it is.
fn template(view: JobView<'_>) -> Value {
    let row = |split: &SplitPlan, part: &Part| {
        let findings = part.findings.iter().filter(|it| view.job.spec.finding_ids.contains(&it.id));
        let placeless =
            findings.filter(|it| Place::of(it, &split.proposal, &split.dropped).is_none());
        let ids = Vec::from_iter(placeless.map(|finding| &finding.id));
        json!({ "name": part.name, "pr_title": part.title, "pr_body": part.body, "findings": ids })
    };
    let split = view.transaction.plan.split.iter();
    let parts = Vec::from_iter(split.flat_map(|it| it.proposal.iter().map(|part| row(it, part))));
    json!({ "phase": view.job.spec.phase, "status": "success", "head_sha": "", "parts": parts, "closes": null })
}

/// The proposal and its result, for a split whose parts the user gave.
pub fn as_given(view: JobView<'_>) -> Result<(CommitId, Object)> {
    let head = plan(view)?.0.head.clone();
    let mut result = template(view).as_object().cloned().unwrap_or_default();
    result.insert("head_sha".into(), head.as_str().into());
    Ok((head, result))
}

/// How the tree of `top` differs from the old change's, less what is dropped.
pub fn lost_or_added(view: JobView<'_>, top: &CommitId) -> Result<Option<String>> {
    let (repo, Ok((split, _))) = (&view.workspace.repo, plan(view)) else { return Ok(None) };
    let Merge::Clean(whole) =
        repo.rebase(&view.transaction.plan.base, &split.head, &view.job.spec.start)?
    else {
        return Ok(Some(
            "the base has changed, and the old change conflicts with the new one".into(),
        ));
    };
    if repo.tree_of(&whole)? == repo.tree_of(top)? {
        return Ok(None);
    }
    let paths = Vec::from_iter(repo.changed_files(&whole, top)?.into_iter().map(|file| file.path));
    Ok(Some(format!(
        "the last part must end in exactly the old change, but it differs in {}; see `git diff {} HEAD`",
        some_of(&paths),
        whole.short()
    )))
}

/// One of the result's `parts`, with the ids of the findings that it is given.
type Row = (PartName, (String, String), Vec<String>);

fn check(check: &mut ResultCheck<'_>, result: Option<&Object>) -> Result<Option<CheckOutcome>> {
    let view = check.view;
    let ((split, old), workspace, start) = (plan(view)?, view.workspace, &view.job.spec.start);
    let Some(commits) = read_commits(check)? else { return Ok(None) };
    let Some(result) = result else { return Ok(None) };
    check.check_head(result);
    let mut fields = Fields::of(result, &mut check.corrections);
    let Some(rows) = fields.rows("parts", |row| read_row(row, view)) else { return Ok(None) };
    let closing = closing_part(&mut fields, split, &rows);
    if let Some(problem) = wrong_count(split, &rows, commits.len()) {
        check.corrections.push(problem);
        return Ok(None);
    }

    let (mut parts, mut chosen, mut below) = (Vec::new(), HashMap::new(), start);
    for (index, ((name, (title, body), ids), head)) in rows.into_iter().zip(&commits).enumerate() {
        for id in ids {
            if chosen.insert(id.clone(), index).is_some_and(|other| other != index) {
                check.corrections.push(format!("the finding {id} is given to more than one part"));
            }
        }
        let paths =
            workspace.repo.changed_files(below, head)?.into_iter().map(|it| it.path).collect();
        let (findings, ruled_out, closes) = (Vec::new(), Vec::new(), closing == Some(index));
        parts.push(Part {
            name,
            head: head.clone(),
            title,
            body,
            paths,
            findings,
            ruled_out,
            closes,
        });
        below = head;
    }
    check.corrections.extend(path_problems(split, &parts));
    let (open, ruled_out) = (view.load_context()?.findings, &view.job.spec.ruled_out);
    let shares = share_findings(&mut parts, &split.dropped, &open, ruled_out, &chosen);
    if !shares.placeless.is_empty() && !view.transaction.options.as_given {
        check.corrections.push(format!(
            "these findings are on no file, or on one that several parts change, so give each to one part: {}",
            some_of(&shares.placeless)
        ));
    }
    let candidate = Candidate { parts, ..Candidate::at(check.head.clone()) };
    check.check_description(&candidate);
    if !check.corrections.is_empty() {
        return Ok(None);
    }

    let trees = commits.iter().map(|commit| workspace.repo.tree_of(commit));
    let trees = trees.collect::<Result<Vec<_>>>()?;
    let (plan, credits) = (
        &view.transaction.plan,
        Credits::read(&workspace.repo, &view.transaction.plan.base, &old.head)?,
    );
    let heads = commit_parts(&workspace.repo, &credits, plan, start, &candidate.parts, &trees)?;
    let candidate = candidate.moved_to(&heads);
    let published = std::slice::from_ref(start);
    check.corrections.extend(commit_violations(workspace, plan, published, &candidate.head)?);
    Ok(Some(CheckOutcome::Pass(candidate)))
}

/// The worktree's commits, oldest first. `None` if they are no plain line from the base.
fn read_commits(check: &mut ResultCheck<'_>) -> Result<Option<Vec<CommitId>>> {
    let (repo, start) = (&check.view.workspace.repo, &check.view.job.spec.start);
    let is_a_line = repo.is_ancestor(start, check.head)?
        && !repo.adds_a_merge(std::slice::from_ref(start), check.head)?;
    if !is_a_line {
        let problem = "HEAD must be one commit for each part, with no merge, on top of the base";
        check.corrections.push(format!("{problem} {}", start.short()));
        return Ok(None);
    }
    check.corrections.extend(lost_or_added(check.view, check.head)?);
    Ok(Some(
        repo.commits_between(start, check.head)?.iter().map(|it| it.id.to_commit_id()).collect(),
    ))
}

fn read_row(row: &mut Fields<'_>, view: JobView<'_>) -> Option<Row> {
    let name = row.text("name")?.trim().parse::<PartName>();
    let name = name.map_err(|error| row.report("name", format!("is wrong: {}", error.message)));
    let texts = title_and_body(row, view);
    let ids = if row.has("findings") { row.texts("findings")? } else { Vec::new() };
    // One that was ruled out since the prompt was written is no mistake.
    let spec = &view.job.spec;
    let known = || spec.finding_ids.iter().chain(spec.ruled_out.iter().map(|it| &it.finding.id));
    for id in ids.iter().filter(|id| known().all(|known| known != *id)) {
        row.report(
            "findings",
            format!("has {id:?}, which is not the id of a finding in findings.json"),
        );
    }
    Some((name.ok()?, texts, ids))
}

/// The index of the part that closes the issues. The user's word counts before the agent's.
fn closing_part(fields: &mut Fields<'_>, split: &SplitPlan, rows: &[Row]) -> Option<usize> {
    let own = fields.has("closes").then(|| fields.text("closes")).flatten();
    let named = split.closes.as_ref().map(ToString::to_string).or(own.filter(|it| !it.is_empty()));
    let Some(named) = named else {
        return rows.len().checked_sub(1).filter(|_| split.dropped.is_empty());
    };
    let index = rows.iter().position(|(name, ..)| name.as_str() == named);
    if index.is_none() {
        fields
            .report("parts", format!("has no part called {named:?}, which is to close the issue"));
    }
    index
}

fn wrong_count(split: &SplitPlan, rows: &[Row], commits: usize) -> Option<String> {
    let least = if split.dropped.is_empty() { 2 } else { 1 };
    // Branches whose names differ only in case cannot both be fetched on every system.
    let names: HashSet<_> = rows.iter().map(|(name, ..)| name.as_str().to_lowercase()).collect();
    let parts = counted(rows.len(), "part");
    Some(match rows.len() {
        count if !(least..=MAX_PARTS).contains(&count) => {
            format!("the result has {parts}, and must have {least} to {MAX_PARTS}")
        }
        count if count != names.len() => "two of the result's parts have the same name".into(),
        count if count != commits => format!(
            "the result has {parts}, and HEAD has {} on the base; each part must be exactly one commit",
            counted(commits, "commit")
        ),
        _ => return None,
    })
}

/// A part is merged by itself, so a file that a later part takes out again would reach the base.
fn path_problems(split: &SplitPlan, parts: &[Part]) -> Vec<String> {
    let allowed: HashSet<_> = split.proposal.iter().flat_map(|part| &part.paths).collect();
    let problem = |Part { name, paths, .. }: &Part| match Vec::from_iter(
        paths.iter().filter(|path| !allowed.contains(path)),
    ) {
        _ if paths.is_empty() => Some(format!("the part {name} changes nothing")),
        others if others.is_empty() => None,
        others => Some(format!(
            "the part {name} changes {}, which the old change leaves alone or is dropped",
            some_of(&others)
        )),
    };
    parts.iter().filter_map(problem).collect()
}
