//! Tells an agent of the findings that were dismissed or deferred.

use crate::model::RuledOut;
use crate::phase::{ContextFile, JobView};
use crate::reviews::gist_of;

const FILE: &str = "rulings.json";
/// In the prompt. The file has all of them, in full.
const MOST_SHOWN: usize = 100;
const MOST_BYTES: usize = 600;

/// A phase that may not see the findings may not see these either.
fn ruled_out(view: JobView<'_>) -> &[RuledOut] {
    let sees_findings = view.phase().context.contains(&ContextFile::Findings);
    if sees_findings { &view.job.spec.ruled_out } else { &[] }
}

pub(super) fn file(view: JobView<'_>) -> Option<(String, Vec<u8>)> {
    let rows = Some(ruled_out(view)).filter(|rows| !rows.is_empty())?;
    Some((FILE.into(), format!("{:#}\n", serde_json::json!(rows)).into_bytes()))
}

pub(super) fn for_prompt(view: JobView<'_>) -> String {
    let entry = |it: &RuledOut| {
        let (id, ruling, (gist, reason)) =
            (&it.finding.id, it.ruling.as_str(), gist_of(it, MOST_BYTES));
        let path = it.finding.path.as_ref().map(|path| format!(", in {path}")).unwrap_or_default();
        let reason = reason.map(|reason| format!("Reason: {reason}\n")).unwrap_or_default();
        format!("--- {id} {ruling}{path}\n{gist}\n{reason}")
    };
    let all = ruled_out(view);
    all[all.len().saturating_sub(MOST_SHOWN)..].iter().map(entry).collect()
}
