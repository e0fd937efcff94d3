//! The part of a description that says what was checked. What a reviewer must look at comes first,
//! and what was proven is folded.

use super::{cell, code, inert, ledger_line, syntax};
use crate::engine::ProofSummary;
use crate::journal::{
    Candidate, Check, LedgerRow, OldTestResult, Proof, Transaction, TransactionKind,
};
use crate::model::text::{clip, counted};
use crate::ui::one_line;

const MOST_PATHS: usize = 50;
/// For the line that says how much was cut, and for the end of a fold.
const ROOM_FOR_THE_END: usize = 100;

/// A list or a table, which is cut short if there is no room for it.
struct Section {
    start: String,
    lines: Vec<String>,
    end: &'static str,
}

impl Section {
    fn list(heading: &str, lines: Vec<String>) -> Self {
        Self { start: format!("{heading}\n\n"), lines, end: "\n" }
    }

    fn folded(summary: &str, table: &str, lines: Vec<String>) -> Self {
        let start = format!("<details>\n<summary>{summary}</summary>\n\n{table}");
        Self { start, lines, end: "\n</details>\n\n" }
    }

    fn add_to(self, text: &mut String, room: usize) {
        let fits = |text: &str, more: &str| text.len() + more.len() + ROOM_FOR_THE_END <= room;
        if self.lines.is_empty() || !fits(text, &self.start) {
            return;
        }
        *text += &self.start;
        for (shown, line) in self.lines.iter().enumerate() {
            if !fits(text, line) {
                *text += &format!("\nThe other {} are in the journal.\n", self.lines.len() - shown);
                break;
            }
            *text += line;
        }
        *text += self.end;
    }
}

/// At most `room` bytes, unless the summary alone is longer.
pub fn section(transaction: &Transaction, candidate: &Candidate, room: usize) -> String {
    let line = |row| ledger_line(row, &candidate.finding_urls);
    let Some(summary) = ProofSummary::of(transaction) else {
        let title = format!("Failure ledger: {}", counted(candidate.ledger.len(), "constraint"));
        let table = "| Constraint | Findings | Evidence |\n|---|---|---|\n";
        let about = format!("This text is about commit {}.\n\n", candidate.head);
        let is_whole =
            matches!(transaction.plan.kind, TransactionKind::Replan | TransactionKind::Run);
        let mut text = if is_whole && about.len() <= room { about } else { String::new() };
        Section::folded(&title, table, candidate.ledger.iter().map(line).collect())
            .add_to(&mut text, room);
        return text;
    };
    let proof = summary.proof;
    let set_aside =
        summary.set_aside().into_iter().map(|text| ("Set aside to publish it", inert(&text)));
    let mut text = format!("Checked by Autoforge on commit {}:\n\n", candidate.head);
    text.extend(
        set_aside.chain(summary.summary()).map(|(label, text)| format!("- **{label}:** {text}\n")),
    );
    text += "\nA finding is *proven* if a test of its own passes here and fails in the code that was reviewed, and \
        *passing* if its test only passes here. The summary at the top and the ledger's text are the agent's own account. \
        All of it is about that commit, not about later ones.\n\n";

    let (mut proven, mut open) = (Vec::new(), Vec::new());
    for (index, row) in candidate.ledger.iter().enumerate() {
        let check = proof.ledger.get(index).map_or(Check::Claimed, |checked| checked.check);
        let is_settled = check == Check::Proven
            && !matches!(row.disposition.as_str(), "overruled" | "unresolved");
        let rows = if is_settled { &mut proven } else { &mut open };
        rows.push((check, format!("| {} {}", check_cell(proof, row, check), line(row))));
    }
    open.sort_by_key(|(check, _)| *check);
    let [proven, mut open] =
        [proven, open].map(|rows| Vec::from_iter(rows.into_iter().map(|(_, line)| line)));
    let unlisted = proof
        .findings
        .iter()
        .filter(|it| candidate.ledger.iter().all(|row| !row.findings.contains(&it.id)));
    let unlisted: Vec<_> = unlisted.map(|finding| inert(&finding.id)).collect();
    if !unlisted.is_empty() {
        open.push(format!(
            "| claimed | | {} | The agent wrote no ledger. |\n",
            clip(&unlisted.join(", "), 2000)
        ));
    }
    let table = "| Check | Constraint | Findings | Evidence |\n|---|---|---|---|\n";
    let proven_title = format!("Proven: {}", counted(proven.len(), "constraint"));
    for section in [
        Section::list("Old tests that do not pass here, and the agent's reasons:", excused(proof)),
        Section::list("Paths that only the old change touches:", paths(&proof.likeness.dropped)),
        Section {
            start: format!("Findings that are not proven:\n\n{table}"),
            lines: open,
            end: "\n",
        },
        Section::list("Old tests that fail here, are flaky, or do not count:", doubtful(proof)),
        Section::list("Paths that only this change touches:", paths(&proof.likeness.added)),
        Section::folded(&proven_title, table, proven),
    ] {
        section.add_to(&mut text, room);
    }
    syntax(transaction).without_actions(&text)
}

/// The row's check or, where its findings have reasons, the check of each with its reason.
fn check_cell(proof: &Proof, row: &LedgerRow, check: Check) -> String {
    let mut findings: Vec<_> =
        proof.findings.iter().filter(|it| row.findings.contains(&it.id)).collect();
    if row.tests.is_empty() || findings.iter().all(|finding| finding.reason.is_none()) {
        return check.to_string();
    }
    findings.sort_by_key(|finding| &finding.reason);
    let groups =
        findings.chunk_by(|a, b| (a.check, &a.reason) == (b.check, &b.reason)).map(|group| {
            let ids = Vec::from_iter(group.iter().map(|finding| finding.id.as_str())).join(", ");
            let reason = group[0].reason.as_deref().map(|it| format!(" ({})", cell(&inert(it))));
            format!("**{}:** {}{}", group[0].check, cell(&ids), reason.unwrap_or_default())
        });
    Vec::from_iter(groups).join("<br>")
}

/// The lines of a list of the tests that the agent has explained.
pub fn excused(proof: &Proof) -> Vec<String> {
    let mut lines = Vec::new();
    for file in &proof.old_tests {
        let mut tests = file.entries();
        tests.retain(|test| test.result == OldTestResult::Explained);
        for group in tests.chunk_by(|a, b| a.reason == b.reason) {
            lines
                .push(explanation_line(&file.path, group[0].reason.as_deref().unwrap_or_default()));
            let named = group.iter().filter(|test| test.name != file.path);
            lines.extend(named.map(|test| format!("  - {}\n", code(&test.name))));
        }
    }
    lines
}

/// One explanation as it is published, which is therefore what the gate has to see.
pub fn explanation_line(path: &str, reason: &str) -> String {
    format!("- {}: {}\n", inert(&one_line(path)), cell(reason))
}

fn doubtful(proof: &Proof) -> Vec<String> {
    let results = [OldTestResult::Failed, OldTestResult::Flaky, OldTestResult::Skipped];
    let tests = results.into_iter().flat_map(|result| proof.old_tests_that(result));
    tests
        .map(|(label, reason)| format!("- {}: {}\n", code(&label), inert(&one_line(&reason))))
        .collect()
}

fn paths(paths: &[String]) -> Vec<String> {
    let more = paths.len().saturating_sub(MOST_PATHS);
    let shown = paths.iter().take(MOST_PATHS).map(|path| format!("- {}\n", code(path)));
    shown.chain((more > 0).then(|| format!("- and {more} more\n"))).collect()
}
