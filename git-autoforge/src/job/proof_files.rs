//! The context files that come from the old change's tests and from the proof.

use serde_json::json;

use crate::engine::ProofSummary;
use crate::git::objects::Objects;
use crate::model::Result;
use crate::phase::{ContextFile, JobView};

/// Anything larger is data, which an agent would not read.
const LARGEST_FILE: usize = 1 << 20;

/// The files under `old-tests/`, redacted.
pub(super) fn old_tests(view: JobView<'_>) -> Result<Vec<(String, Vec<u8>)>> {
    let (mut files, old) = (Vec::new(), view.old_test_files()?);
    if old.is_empty() {
        return Ok(files);
    }
    let objects = Objects::open(&view.workspace.repo)?;
    for (path, entry) in old {
        let (_, content) = objects.read(entry.id)?;
        if content.len() <= LARGEST_FILE {
            let text = String::from_utf8_lossy(&content);
            let redacted = view.workspace.gate.redact(&text);
            let content = if redacted == text { content } else { redacted.as_bytes().to_vec() };
            files.push((format!("{}/{path}", ContextFile::OldTests.name()), content));
        }
    }
    Ok(files)
}

/// The text of `proof.json`: the agent's claims beside the results of testing them.
pub(super) fn proof(view: JobView<'_>) -> Option<String> {
    let may_see = view.phase().context.contains(&ContextFile::Proof);
    let proof = ProofSummary::of(view.transaction).filter(|_| may_see)?.proof;
    let rows =
        view.transaction.candidate()?.ledger.iter().zip(&proof.ledger).map(|(row, checked)| {
            let mut row = json!(row);
            row["check"] = json!(checked.check);
            row
        });
    // Even the names of an outsider's files are that outsider's text.
    let may_see_old = view.transaction.plan.proof.may_run_old_code;
    let document = json!({
        "ledger": rows.collect::<Vec<_>>(),
        "old_tests": if may_see_old { &proof.old_tests[..] } else { &[] },
        "fails_every_old_test_that_the_base_fails": proof.fails_like_the_base,
        "copied": proof.likeness.copied,
        "new_lines": proof.likeness.new_lines,
    });
    Some(format!("{document:#}\n"))
}
