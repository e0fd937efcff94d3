//! A pull request's description: the agent's text, then what autoforge has checked. Pure.

use crate::forge::marker::{self, Marker};
use crate::forge::{self, Limits};
use crate::journal::{Candidate, LedgerRow, Source, Transaction};
use crate::model::text::counted;

/// For the agent's part, which leaves room for what autoforge appends.
pub const MAX_BODY_CHARS: usize = 60_000;

pub fn limits(transaction: &Transaction) -> Limits {
    forge::provider_of(transaction.plan.forge_repo.as_ref()).limits()
}

/// Only the ledger is cut to fit. If the rest is too long, so is the result.
pub fn compose(transaction: &Transaction, candidate: &Candidate) -> String {
    let plan = &transaction.plan;
    let mut parts: Vec<String> = plan.source.iter().map(credit).collect();
    if !plan.goal.bound.is_empty() {
        parts.push(
            plan.goal
                .bound
                .iter()
                .map(|number| format!("Closes #{number}"))
                .collect::<Vec<_>>()
                .join("\n"),
        );
    }
    let implementation = marker::Implementation { task: transaction.task.clone() };
    parts.push(format!(
        "{}\n{}\n",
        implementation.render(),
        transaction_marker(transaction, candidate).render()
    ));
    let (body, footer) = (format!("{}\n\n---\n\n", candidate.body.trim_end()), parts.join("\n\n"));
    let room = limits(transaction).description_bytes.saturating_sub(body.len() + footer.len());
    format!("{body}{}{footer}", ledger_table(&candidate.ledger, room))
}

pub fn transaction_marker(transaction: &Transaction, candidate: &Candidate) -> marker::Transaction {
    let plan = &transaction.plan;
    marker::Transaction {
        id: transaction.id.clone(),
        execution_attempt: plan.execution_attempt,
        historical_findings_considered: candidate.findings_considered,
        unique_failure_constraints: candidate.constraints,
        tests_passed: true,
        source: plan.source.as_ref().map(|source| source.change.url.clone()),
        source_head: plan.source.as_ref().map(|source| source.head.clone()),
        source_rounds: plan.source.as_ref().map_or(0, |source| source.findings_per_round.len()),
        superseded: plan.earlier_superseded.clone(),
    }
}

fn credit(source: &Source) -> String {
    let name = match source.change.number {
        Some(_) => source.change.url.clone(),
        None => format!("the branch {}", inert(&source.change.url)),
    };
    let author = source.author.as_ref().map(|login| format!(" by @{login}")).unwrap_or_default();
    match source.findings_per_round.len() {
        0 => format!("Supersedes {name}{author}."),
        rounds => format!(
            "Supersedes {name}{author}, and builds on what was learnt in its {}.",
            counted(rounds, "review round")
        ),
    }
}

fn ledger_table(ledger: &[LedgerRow], room: usize) -> String {
    const ROOM_FOR_THE_END: usize = 100;
    let mut table = format!(
        "<details>\n<summary>Failure ledger: {}</summary>\n\n\
         | Constraint | Category | Findings | Disposition | Evidence |\n|---|---|---|---|---|\n",
        counted(ledger.len(), "constraint")
    );
    if ledger.is_empty() || table.len() + ROOM_FOR_THE_END > room {
        return String::new();
    }
    for (shown, row) in ledger.iter().map(ledger_line).enumerate() {
        if table.len() + row.len() + ROOM_FOR_THE_END > room {
            table.push_str(&format!("\nThe other {} are in the journal.\n", ledger.len() - shown));
            break;
        }
        table.push_str(&row);
    }
    table + "\n</details>\n\n"
}

/// One row as it is published, which is therefore what the gate has to see.
pub fn ledger_line(row: &LedgerRow) -> String {
    let cells =
        [&row.constraint, &row.category, &row.findings.join(", "), &row.disposition, &row.evidence];
    let cell = |text: &String| {
        text.split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
            .replace('<', "&lt;")
            .replace('\\', "\\\\")
            .replace('|', "\\|")
    };
    format!("| {} |\n", cells.map(cell).join(" | "))
}

/// Outside text that can be no link, mention, markup or closing keyword.
pub fn inert(text: &str) -> String {
    let mut inert = String::new();
    for c in text.chars() {
        match c {
            // A forge looks for these after decoding entities, so they are split by a word joiner.
            '@' | '#' => inert.extend([c, '\u{2060}']),
            '<' | '>' | '&' | '`' | '[' | '*' | '\\' => {
                inert.push_str(&format!("&#{};", u32::from(c)))
            }
            _ => inert.push(c),
        }
    }
    inert
}
