//! The result that a replan asks for, and the acceptance rules that are its own.

mod ledger;

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::checks::{ResultCheck, some_of};
use super::{Checkout, ContextFile, JobView, OldAttempt, PhaseSpec};
use crate::agent::Role;
use crate::agent::result::{Fields, Object};
use crate::engine::CheckOutcome;
use crate::git::objects::Objects;
use crate::journal::{Candidate, OldChange};
use crate::model::Result;
use crate::proof::{Change, changes_only_white_space};

pub(super) static SPEC: PhaseSpec = PhaseSpec {
    role: Role::Agent,
    checkout: Checkout::Kept,
    old_attempt: OldAttempt::WithoutCode,
    context: &[
        ContextFile::Issue,
        ContextFile::Epic,
        ContextFile::PullRequest,
        ContextFile::Findings,
        ContextFile::Observations,
        ContextFile::Failures,
        ContextFile::OldTests,
        ContextFile::Design,
    ],
    prompt: include_str!("prompt.md"),
    by_hand: "build the change again and commit it in the worktree, and fill in the result file",
    template,
    check,
};

/// The fields that come back exactly as they were given.
fn echoes(view: JobView<'_>) -> Vec<(&'static str, Value)> {
    let request = view.request();
    let given = [
        "issue_url",
        "previous_pr_url",
        "previous_branch",
        "previous_head_sha",
        "execution_attempt",
    ];
    let fixed =
        [("previous_pr_disposition", json!("superseded")), ("fresh_review_round", json!(1))];
    given.into_iter().map(|name| (name, request[name].clone())).chain(fixed).collect()
}

fn template(view: JobView<'_>) -> Value {
    let mut template = json!({ "phase": view.job.spec.phase, "status": "success" });
    let own = [
        ("head_sha", json!("")),
        ("historical_findings_considered", json!(view.job.spec.finding_ids.len())),
        ("unique_failure_constraints", json!(0)),
        ("verification", json!({ "tests_run": [], "tests_passed": true })),
        ("pr_title", json!("")),
        ("pr_body", json!("")),
        (
            "ledger",
            json!([{ "constraint": "", "category": "", "findings": ["<id>"], "disposition": "covered_by_test", "evidence": "", "tests": [] }]),
        ),
        ("old_tests", json!([])),
    ];
    for (name, value) in echoes(view).into_iter().chain(own) {
        template[name] = value;
    }
    template
}

fn check(check: &mut ResultCheck<'_>, result: Option<&Object>) -> Result<Option<CheckOutcome>> {
    let old_change = check.view.transaction.plan.old.as_ref();
    if check.check_history(true)?
        && let Some(old_change) = old_change
    {
        check_inheritance(check, old_change)?;
        if check.view.workspace.proves() {
            check_is_more_than_white_space(check, old_change)?;
        }
    }
    let Some(result) = result else { return Ok(None) };
    let mut fields = Fields::of(result, &mut check.corrections);
    for (name, expected) in echoes(check.view) {
        fields.echo(name, expected);
    }
    let considered = fields.count("historical_findings_considered");
    // A person need not count the rows of their own ledger.
    let is_counted = !check.view.job.by_hand || fields.has("unique_failure_constraints");
    let constraints = is_counted.then(|| fields.count("unique_failure_constraints")).flatten();
    let ledger = ledger::read_ledger(&mut fields, check.view, constraints);
    let constraints = constraints.or((!is_counted).then_some(ledger.len() as u64));
    let mut old_tests = Vec::new();
    if check.view.workspace.proves() {
        let commits = old_change.iter().map(|old| &old.head).chain([&check.view.job.spec.base]);
        let place = "under old-tests/ or of the base";
        old_tests = super::claims::read_explanations(&mut fields, check.view, commits, place)?;
        check.corrections.extend(ledger::invented_tests(check.view, check.head, &ledger)?);
        check.corrections.extend(ledger::unmoved_base(check.view, &ledger)?);
    }
    check.corrections.extend(ledger::unanswered_in_kept_paths(check.view, check.head, &ledger)?);
    check_counts(check, considered, constraints);
    check.check_claims(result);
    let candidate = Candidate {
        finding_urls: if ledger.is_empty() { BTreeMap::new() } else { finding_urls(check.view)? },
        ledger,
        old_tests,
        findings_considered: considered.unwrap_or(0),
        constraints: constraints.unwrap_or(0),
        ..check.read_description(result)
    };
    check.check_description(&candidate);
    Ok(Some(CheckOutcome::Pass(candidate)))
}

fn check_counts(check: &mut ResultCheck<'_>, considered: Option<u64>, constraints: Option<u64>) {
    let Some(considered) = considered else { return };
    let preserved = check.view.job.spec.finding_ids.len() as u64;
    if considered < preserved {
        check.rejections.push(format!(
            "only {considered} of the {preserved} preserved findings were considered"
        ));
    }
    if let Some(constraints) = constraints.filter(|constraints| *constraints > considered) {
        check.rejections.push(format!(
            "there are more constraints ({constraints}) than findings considered ({considered})"
        ));
    }
}

/// Only links that are safe inside Markdown's parentheses. A findings file has none.
fn finding_urls(view: JobView<'_>) -> Result<BTreeMap<String, String>> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "/:.#-_?=%".contains(c);
    let is_link =
        |url: &String| url.starts_with("http") && url.contains("://") && url.chars().all(is_plain);
    let findings = view.load_context()?.findings.into_iter();
    Ok(findings.filter_map(|it| Some((it.id, it.url.filter(is_link)?))).collect())
}

fn check_is_more_than_white_space(
    check: &mut ResultCheck<'_>,
    old_change: &OldChange,
) -> Result<()> {
    let (repo, base) = (&check.view.workspace.repo, &check.view.job.spec.start);
    let only_white_space = |head| {
        let change = Change::read(repo, base, head)?;
        change.map(|change| changes_only_white_space(repo, &change)).transpose()
    };
    if only_white_space(check.head)? == Some(true)
        && only_white_space(&old_change.head)? == Some(false)
    {
        check.rejections.push("it changes only white space, where the old change did more".into());
    }
    Ok(())
}

/// The replacement may resemble the old pull request, but must not be made of it.
fn check_inheritance(check: &mut ResultCheck<'_>, old_change: &OldChange) -> Result<()> {
    let (repo, base) = (&check.view.workspace.repo, &check.view.job.spec.start);
    let (old, mut new) =
        (repo.commits_between(base, &old_change.head)?, repo.commits_between(base, check.head)?);
    // After a change of base, the commit with the kept paths has been made again with the work.
    if let Some(kept) = &old_change.kept {
        let subject = Objects::open(repo)?.commit((&kept.commit).into())?.subject();
        new.retain(|commit| commit.subject() != subject);
    }
    // Only commits with the same author date can be cherry-picks, so few patches need reading.
    let pairs: Vec<_> = new
        .iter()
        .flat_map(|new| {
            old.iter()
                .filter(|old| old.author_time() == new.author_time())
                .map(move |old| (new, old))
        })
        .collect();
    if pairs.is_empty() {
        return Ok(());
    }
    let patches =
        repo.patch_ids(&pairs.iter().flat_map(|(new, old)| [*new, *old]).collect::<Vec<_>>())?;
    let (mut own, mut picked) = (Vec::new(), Vec::new());
    for (new, old) in pairs {
        let [new_id, old_id] = [new, old].map(|commit| commit.id.to_commit_id());
        if new.id == old.id {
            own.push(new_id.short().to_owned());
        } else if patches.get(&new.id).is_some_and(|patch| patches.get(&old.id) == Some(patch)) {
            picked.push(format!("{} of {}", new_id.short(), old_id.short()));
        }
    }
    if !own.is_empty() {
        check.rejections.push(format!("it contains a commit of the old change: {}", some_of(&own)));
    }
    if !picked.is_empty() {
        check.rejections.push(format!(
            "it contains a cherry-pick of a commit of the old change: {}",
            some_of(&picked)
        ));
    }
    Ok(())
}
