//! A pull request's description: the agent's text, then what autoforge has checked. Pure.

mod inherited;
mod proof;
mod rulings;
mod stack;

use std::collections::BTreeMap;

pub use self::proof::{excused, explanation_line, section as proof_section};
pub use self::rulings::deferred_line;
use crate::forge::marker::{self, Marker};
use crate::forge::{self, Limits};
use crate::gate::Syntax;
use crate::journal::{
    Candidate, Kept, LedgerRow, OldChange, OldDiagnosis, Publication, Transaction, TransactionKind,
};
use crate::model::text::{clip, counted, some_of};
use crate::ui::one_line;

/// For the agent's part, which leaves room for what autoforge appends.
pub const MAX_BODY_CHARS: usize = 60_000;

pub fn limits(transaction: &Transaction) -> Limits {
    forge::provider_of(transaction.plan.forge_repo.as_ref()).limits()
}

fn syntax(transaction: &Transaction) -> &'static Syntax {
    forge::provider_of(transaction.plan.forge_repo.as_ref()).syntax()
}

/// More than the proof's summary can take, with all that was set aside.
const ROOM_FOR_PROOF: usize = 4500;

/// Only the lists of findings and those of the proof are cut to fit.
pub fn compose(
    transaction: &Transaction,
    candidate: &Candidate,
    publication: &Publication<'_>,
) -> String {
    let most = limits(transaction).description_bytes;
    let room = most.saturating_sub(least_size(transaction, candidate, publication));
    let findings = transaction.open_findings(candidate, publication.index);
    let start = opening(transaction, candidate, publication)
        + &inherited::section(&findings, publication, syntax(transaction), room);
    let footer = footer(transaction, candidate, publication);
    let room = most.saturating_sub(start.len() + footer.len());
    format!("{start}{}{footer}", proof_section(transaction, candidate, room))
}

/// The title and the description of each pull request, for a terminal.
pub fn all(transaction: &Transaction, candidate: &Candidate) -> Vec<String> {
    let text =
        |it: &Publication<'_>| format!("{}\n\n{}", it.title, compose(transaction, candidate, it));
    transaction.publications(candidate).iter().filter(|it| !it.title.is_empty()).map(text).collect()
}

/// The bytes that cannot be cut, reckoned before there is a proof.
pub fn least_size(
    transaction: &Transaction,
    candidate: &Candidate,
    publication: &Publication<'_>,
) -> usize {
    let explanations =
        candidate.old_tests.iter().map(|it| explanation_line(&it.path, &it.reason).len());
    let is_replan = transaction.plan.kind == TransactionKind::Replan;
    let summary = if is_replan { ROOM_FOR_PROOF + explanations.sum::<usize>() } else { 0 };
    let footer = footer(transaction, candidate, publication);
    opening(transaction, candidate, publication).len() + summary + footer.len()
}

fn opening(
    transaction: &Transaction,
    candidate: &Candidate,
    publication: &Publication<'_>,
) -> String {
    let body = publication.part.map_or(&candidate.body, |part| &part.body);
    let stack = stack::section(transaction, candidate, publication).unwrap_or_default();
    format!("{}\n\n---\n\n{stack}", body.trim_end())
}

fn footer(
    transaction: &Transaction,
    candidate: &Candidate,
    publication: &Publication<'_>,
) -> String {
    let (plan, part) = (&transaction.plan, publication.part);
    let mut blocks: Vec<String> = plan.old.iter().filter(|_| part.is_none()).map(credit).collect();
    blocks.extend(plan.kept().map(|it| syntax(transaction).without_actions(&kept(it))));
    let diagnoses = plan.old.iter().flat_map(|old| &old.diagnosis);
    blocks.extend(diagnoses.map(|it| diagnosis(it, syntax(transaction))));
    let of_job = transaction.main_job().map(|job| &job.spec.ruled_out);
    let ruled_out = part.map(|part| &part.ruled_out).or(of_job);
    blocks.extend(ruled_out.and_then(|all| rulings::section(all, syntax(transaction))));
    let keyword = if part.is_none_or(|part| part.closes) { "Closes" } else { "Refs" };
    let issues: Vec<_> = plan.goal.bound.iter().map(|it| format!("{keyword} #{it}")).collect();
    blocks.extend((!issues.is_empty()).then(|| issues.join("\n")));
    // A part that does not close the issue is a task of its own.
    let task = part.is_none_or(|part| part.closes).then(|| transaction.task.clone());
    let task = task.map(|task| marker::Implementation { task }.render() + "\n").unwrap_or_default();
    blocks.push(format!("{task}{}\n", transaction_marker(transaction, candidate).render()));
    blocks.join("\n\n")
}

pub fn transaction_marker(transaction: &Transaction, candidate: &Candidate) -> marker::Transaction {
    let plan = &transaction.plan;
    marker::Transaction {
        id: transaction.id.clone(),
        execution_attempt: plan.execution_attempt,
        historical_findings_considered: candidate.findings_considered,
        unique_failure_constraints: candidate.constraints,
        tests_passed: true,
        old: plan.old.as_ref().map(|old| old.change.url.clone()),
        old_head: plan.old.as_ref().map(|old| old.head.clone()),
        old_rounds: plan.old.as_ref().map_or(0, |old| old.findings_per_round.len()),
        superseded: if plan.split.is_some() { Vec::new() } else { plan.earlier_superseded.clone() },
        stack: candidate.parts.iter().map(|part| transaction.branch_of(part)).collect(),
    }
}

/// Such as "URL by @author".
fn name_and_author(old: &OldChange) -> String {
    let name = match old.change.number {
        Some(_) => old.change.url.clone(),
        None => format!("the branch {}", inert(&old.change.url)),
    };
    name + &old.author.as_ref().map(|login| format!(" by @{login}")).unwrap_or_default()
}

fn credit(old: &OldChange) -> String {
    let name = name_and_author(old);
    match old.findings_per_round.len() {
        0 => format!("Supersedes {name}."),
        rounds => format!(
            "Supersedes {name}, and builds on what was learnt in its {}.",
            counted(rounds, "review round")
        ),
    }
}

fn kept(Kept { paths, .. }: &Kept) -> String {
    let names: Vec<_> = paths.iter().map(|path| code(&clip(path, 200))).collect();
    format!(
        "**Kept from the old change**, and not built again: {}. They are in the first commit, and \
         the later ones show any edit to them.",
        some_of(&names)
    )
}

fn diagnosis(diagnosis: &OldDiagnosis, syntax: &Syntax) -> String {
    let line = |(label, text): &(String, String)| {
        // Most begin with a name of their own, as in "fix-churn: ...".
        let (name, text) = text.split_once(": ").unwrap_or(("", text));
        format!("\n- **{}:** {}", inert(&with_note(&as_label(label), name)), inert(text))
    };
    let lines = String::from_iter(diagnosis.lines.iter().map(line));
    let lines = syntax.without_actions(&lines);
    format!("<details>\n<summary>Diagnosis of that review</summary>\n{lines}\n\n</details>")
}

/// One row as it is published, which is therefore what the gate has to see. A page has room for
/// few columns of prose, so the short fields share theirs.
pub fn ledger_line(row: &LedgerRow, urls: &BTreeMap<String, String>) -> String {
    let link = |id: &String| urls.get(id).map_or(id.clone(), |url| format!("[{id}]({url})"));
    let findings = row.findings.iter().map(link).collect::<Vec<_>>().join(", ");
    let tests =
        row.tests.iter().map(|name| format!("<br>Test: {}", code(name).replace('|', "\\|")));
    let [constraint, category, findings, disposition, evidence] =
        [&row.constraint, &row.category, &findings, &as_label(&row.disposition), &row.evidence]
            .map(|it| cell(it));
    let tests = String::from_iter(tests);
    let constraint = with_note(&constraint, &category);
    format!("| {constraint} | {findings} | **{disposition}:** {evidence}{tests} |\n")
}

fn with_note(text: &str, note: &str) -> String {
    if note.is_empty() { text.into() } else { format!("{text} ({note})") }
}

/// `covered_by_test` as "Covered by test".
fn as_label(name: &str) -> String {
    let mut label = name.replace('_', " ");
    if let Some(initial) = label.get_mut(..1) {
        initial.make_ascii_uppercase();
    }
    label
}

/// An agent's Markdown on one line, with no HTML.
fn cell(text: &str) -> String {
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    text.replace('<', "&lt;").replace('\\', "\\\\").replace('|', "\\|")
}

/// The name of a test or a file, so that it can be copied. One that could be markup is made inert.
pub fn code(name: &str) -> String {
    let name = one_line(name);
    if name.contains(['`', '<', '|', '\\', '@']) { inert(&name) } else { format!("`{name}`") }
}

/// Outside text that can be no link, mention, markup or closing keyword.
pub fn inert(text: &str) -> String {
    let mut inert = String::new();
    for c in text.chars() {
        match c {
            // A forge looks for these after decoding entities, so they are split by a word joiner.
            '@' | '#' => inert.extend([c, '\u{2060}']),
            '0'..='9' if inert.ends_with('!') => inert.extend(['\u{2060}', c]),
            '<' | '>' | '&' | '`' | '[' | '*' | '\\' => {
                inert.push_str(&format!("&#{};", u32::from(c)))
            }
            // Between letters it is only a letter, and elsewhere it starts emphasis.
            '_' if !inert.ends_with(char::is_alphanumeric) => inert.push_str("&#95;"),
            _ => inert.push(c),
        }
    }
    inert
}
