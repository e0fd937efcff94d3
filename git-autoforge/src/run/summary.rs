//! What a person is told when a run stops. Pure.

use std::time::Duration;

use crate::engine::{FixSummary, counts_of};
use crate::journal::{Ruling, Task};
use crate::model::text::counted;
use crate::model::{Round, Usage};
use crate::phase::review::comment::declined_line;
use crate::triage;
use crate::ui::one_line;

const MOST_RECURRING: usize = 5;

/// The rounds, what keeps coming back, the time and the cost of the task's latest run.
pub fn summary(task: &Task, rounds: &[Round]) -> String {
    let Some(run) = task.latest() else { return String::new() };
    let counts: Vec<_> = triage::findings_per_round(rounds).iter().map(usize::to_string).collect();
    let mut lines = vec![match counts.len() {
        0 if run.options.has_no_reviewer() => "reviews: left to people and bots".to_owned(),
        0 => "rounds: none yet".to_owned(),
        number => format!("rounds: {number}; findings in each: {}", counts.join(", ")),
    }];
    let fixed = run.standing_fixes().filter_map(FixSummary::of).flat_map(|fix| &fix.proof.findings);
    let checks: Vec<_> = fixed.map(|finding| finding.check).collect();
    lines.extend((!checks.is_empty()).then(|| format!("fixed: {}", counts_of(&checks))));
    lines.extend(run.declined().map(|it| format!("declined: {}", declined_line(it))));
    lines.extend(task.deferrals().map(|(_, Ruling { finding, .. })| {
        format!("deferred: {}: {}", finding.id, one_line(&triage::title(&finding.text)))
    }));
    let followed_up = task.change().and_then(|change| task.followed_up(change.number?));
    lines.extend(followed_up.map(|it| format!("follow-up: {}", it.issue)));
    lines.extend(
        task.superseded()
            .iter()
            .map(|it| format!("replaced: {} after {}", it.url, counted(it.rounds, "round"))),
    );
    let recurring = triage::recurring(rounds);
    lines.extend(recurring.findings.iter().take(MOST_RECURRING).map(|finding| {
        format!(
            "keeps coming back, in {}: {}",
            counted(finding.rounds.len(), "round"),
            one_line(&finding.title)
        )
    }));
    lines.extend(recurring.files.iter().take(MOST_RECURRING).map(|file| {
        format!(
            "keeps drawing findings, in {}: {}",
            counted(file.rounds.len(), "round"),
            one_line(&file.path)
        )
    }));
    let related = || {
        task.transactions
            .iter()
            .filter(|it| it.id == run.id || it.plan.parent.as_ref() == Some(&run.id))
    };
    let end = related().map(|it| it.updated).max().unwrap_or(run.updated);
    let elapsed = Duration::from_secs(end.duration_since(run.started).as_secs().unsigned_abs());
    let usage = related().fold(Usage::default(), |sum, it| sum + it.usage());
    lines.push(format!("time: {} since it started; {usage}", humantime::format_duration(elapsed)));
    lines.join("\n")
}
