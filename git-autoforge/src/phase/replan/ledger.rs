//! The failure ledger in a replan's result.

use std::collections::HashSet;

use crate::agent::result::Fields;
use crate::config::LedgerMode;
use crate::journal::LedgerRow;
use crate::model::CommitId;
use crate::model::Result;
use crate::phase::JobView;
use crate::phase::checks::some_of;
use crate::phase::claims::read_tests;
use crate::proof::test_names;

const DISPOSITIONS: [&str; 7] = [
    "prevented_by_design",
    "covered_by_test",
    "done_without_test",
    "not_applicable_to_new_design",
    "resolved_by_repository_change",
    "overruled",
    "unresolved",
];

pub(super) fn read_ledger(
    fields: &mut Fields<'_>,
    view: JobView<'_>,
    constraints: Option<u64>,
) -> Vec<LedgerRow> {
    if !fields.has("ledger") && view.workspace.config.replan.ledger == LedgerMode::Ask {
        return Vec::new();
    }
    let Some(ledger) = fields.rows("ledger", read_row) else { return Vec::new() };
    let ids = &view.job.spec.finding_ids;
    let known: HashSet<_> = ids.iter().collect();
    let listed: HashSet<_> = ledger.iter().flat_map(|row| &row.findings).collect();
    let missing: Vec<_> = ids.iter().filter(|id| !listed.contains(id)).collect();
    let unknown: Vec<_> =
        ledger.iter().flat_map(|row| &row.findings).filter(|id| !known.contains(id)).collect();
    if !missing.is_empty() {
        fields.report("ledger", format!("is incomplete: it does not cover {}", some_of(&missing)));
    }
    if !unknown.is_empty() {
        let unknown = some_of(&unknown);
        fields.report("ledger", format!("names findings that are not in findings.json: {unknown}"));
    }
    if let Some(constraints) = constraints.filter(|count| *count != ledger.len() as u64) {
        let rows = crate::model::text::counted(ledger.len(), "row");
        fields.report(
            "ledger",
            format!("has {rows}, but unique_failure_constraints is {constraints}"),
        );
    }
    ledger
}

fn read_row(row: &mut Fields<'_>) -> Option<LedgerRow> {
    let (constraint, category, evidence) =
        (row.words("constraint"), row.text("category"), row.text("evidence"));
    let (findings, disposition) = (row.texts("findings"), row.one_of("disposition", &DISPOSITIONS));
    let tests = read_tests(row);
    if disposition.as_deref() == Some("overruled")
        && evidence.as_ref().is_some_and(|it| it.trim().is_empty())
    {
        row.report("evidence", "must cite where the finding was refuted");
    }
    Some(LedgerRow {
        constraint: constraint?,
        category: category?,
        findings: findings?,
        disposition: disposition?,
        evidence: evidence?,
        tests: tests?,
    })
}

/// The rows that are said to be covered by test files of which none exists.
pub(super) fn invented_tests(
    view: JobView<'_>,
    head: &CommitId,
    ledger: &[LedgerRow],
) -> Result<Vec<String>> {
    let mut rows = ledger
        .iter()
        .enumerate()
        .filter(|(_, row)| row.disposition == "covered_by_test")
        .peekable();
    if rows.peek().is_none() {
        return Ok(Vec::new());
    }
    let (paths, entries) = (view.workspace.test_paths()?, view.workspace.repo.entries(head)?);
    let existing: Vec<_> = entries.iter().map(|(path, _)| path.as_str()).collect();
    let problems = rows.filter_map(|(index, row)| {
        let missing = test_names::only_missing_files(&row.evidence, &paths, &existing);
        (!missing.is_empty()).then(|| {
            format!(
                "the result's ledger[{index}].evidence names {}, which your commit does not have",
                some_of(&missing)
            )
        })
    });
    Ok(problems.take(25).collect())
}

/// The rows that credit the base, although it is where the old change started.
pub(super) fn unmoved_base(view: JobView<'_>, ledger: &[LedgerRow]) -> Result<Vec<String>> {
    let (repo, plan, base) = (&view.workspace.repo, &view.transaction.plan, &view.job.spec.base);
    let mut problems = Vec::new();
    let rows = ledger.iter().enumerate();
    for (index, row) in rows.filter(|(_, row)| row.disposition == "resolved_by_repository_change") {
        // The findings of an earlier attempt were made on commits that are not known here.
        let made_on = |id| plan.proof.reviewed.iter().find(|round| round.findings.contains(id));
        for round in row.findings.iter().filter_map(made_on) {
            if repo.has_commit(&round.commit)? && repo.is_ancestor(base, &round.commit)? {
                problems.push(format!(
                    "the result's ledger[{index}].disposition is resolved_by_repository_change, but \
                     the base has not moved since that finding was made"
                ));
                break;
            }
        }
    }
    Ok(problems)
}

/// The open findings in kept files that are still as they were, and that the ledger does not answer.
pub(super) fn unanswered_in_kept_paths(
    view: JobView<'_>,
    head: &CommitId,
    ledger: &[LedgerRow],
) -> Result<Vec<String>> {
    let Some(kept) = view.transaction.plan.kept() else { return Ok(Vec::new()) };
    let changed = view.workspace.repo.changed_files(&kept.commit, head)?;
    let is_answered = |id: &String| {
        ledger.iter().any(|row| {
            row.findings.contains(id) && row.disposition != "not_applicable_to_new_design"
        })
    };
    let findings = view.load_context()?.findings.into_iter();
    let open = findings.filter(|it| kept.findings.contains(&it.id) && !is_answered(&it.id));
    let problems = open.filter_map(|finding| {
        let path = finding.path.filter(|path| changed.iter().all(|file| file.path != *path))?;
        Some(format!(
            "{} is in {path}, which was kept and is unchanged, so it still applies; fix it, or \
             say in the ledger why it needs no fix",
            finding.id
        ))
    });
    Ok(problems.take(25).collect())
}
