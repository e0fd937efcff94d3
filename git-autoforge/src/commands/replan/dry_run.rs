//! What `replan --dry-run` prints.

use serde_json::json;

use crate::commands::report::Reporter;
use crate::commands::task_json::Summary;
use crate::gate::Gate;
use crate::journal::{TransactionKind, redact_json};
use crate::model::text::{clip, counted, some_of};
use crate::model::{Error, Exit};
use crate::replan::{PreparedReplan, findings_in_rounds};
use crate::triage::{Cause, Judgement, findings_per_round};
use crate::ui::one_line;
use crate::ui::table::{terminal_width, wrapped};

/// `reason` is the user's. Any other reason in the plan only repeats the diagnosis.
pub fn show(
    prepared: &PreparedReplan,
    reason: Option<&str>,
    gate: &Gate,
    reporter: &Reporter<'_>,
    obstacle: Option<Error>,
) -> Exit {
    let PreparedReplan { plan, history, judgement, .. } = prepared;
    let ui = reporter.ui;
    if let Some(obstacle) = &obstacle {
        ui.progress().warn(&format!("a real run would stop: {}", obstacle.message));
    }
    let old = plan.old.as_ref();
    if reporter.json {
        let mut document = json!(Summary {
            task: reporter.task.clone(),
            kind: Some(TransactionKind::Replan),
            execution_attempt: Some(plan.execution_attempt),
            escalation_count: Some(plan.earlier_escalations),
            review_round: Some(history.rounds.len()),
            superseded: plan.earlier_superseded.iter().map(|it| it.url.clone()).collect(),
            reason: Some(obstacle.as_ref().map_or(&plan.reason, |it| &it.message).clone()),
            next: obstacle.and_then(|it| it.next),
            ..Summary::default()
        });
        for (name, value) in [
            ("source", json!(old.map(|old| &old.change.url))),
            ("issue_url", json!(plan.goal.issue_url)),
            ("base_branch", json!(plan.base_branch)),
            ("base", json!(plan.base)),
            ("kept_paths", json!(plan.kept_paths())),
            ("guidance", json!(plan.options.guidance)),
            ("verdict", json!(judgement.verdict)),
            ("diagnosis", json!(judgement)),
            ("findings_per_round", json!(findings_per_round(&history.rounds))),
            ("findings", json!(history.findings().collect::<Vec<_>>())),
            ("observations", json!(history.observations)),
            ("verification_failures", json!(history.failures)),
            ("withheld", json!(history.withheld)),
        ] {
            document[name] = value;
        }
        redact_json(gate, &mut document);
        ui.json(&document);
        return Exit::Done;
    }
    let gist = |text: &str| clip(&one_line(&gate.redact(text)), 100).into_owned();
    let mut lines = Vec::new();
    lines.extend(
        reporter
            .task
            .iter()
            .map(|task| format!("task:     {task}, attempt {}", plan.execution_attempt)),
    );
    lines.extend(old.map(|old| format!("replaces: {} at {}", old.change.url, old.head.short())));
    if !plan.goal.from_old_change {
        lines.push(format!("issue:    {}", plan.goal.issue_url));
    }
    lines.extend(plan.goal.epic_url.iter().map(|epic| format!("epic:     {epic}")));
    lines.push(format!("base:     {} at {}", plan.base_branch, plan.base.short()));
    lines.extend(plan.kept().map(|kept| format!("keep:     {}", one_line(&some_of(&kept.paths)))));
    lines.push(format!("branch:   {}", plan.branch.as_str().replace(prepared.id.as_str(), "<id>")));
    lines.extend(reason.map(|text| format!("reason:   {}", gist(text))));
    lines.extend(plan.options.guidance.iter().map(|text| format!("guidance: {}", gist(text))));
    let findings = history.findings().map(|finding| {
        let file = finding.path.as_ref().map(|path| format!("{}: ", gist(path)));
        format!("{:<10} {}{}", finding.id, file.unwrap_or_default(), gist(&finding.text))
    });
    let observations = history.observations.iter().map(|it| gist(&it.text));
    let failures = history.failures.iter().map(|it| gist(&it.name));
    let lists: [(String, Vec<String>); 3] = [
        (findings_in_rounds(history), findings.collect()),
        (counted(observations.len(), "observation"), observations.collect()),
        (counted(failures.len(), "verification failure"), failures.collect()),
    ];
    for (heading, rows) in lists.into_iter().filter(|(_, rows)| !rows.is_empty()) {
        lines.push(format!("\n{heading}"));
        lines.extend(rows.iter().map(|row| format!("  {row}")));
    }
    // The diagnosis comes last, so that a long list of findings does not push it off the screen.
    lines.push(format!("\n{}", diagnosis(judgement, !history.rounds.is_empty(), gate)));
    ui.out(&lines.join("\n"));
    Exit::Done
}

fn diagnosis(judgement: &Judgement, is_reviewed: bool, gate: &Gate) -> String {
    const INDENT: usize = 10;
    let Judgement { verdict, summary, reason, .. } = judgement;
    let [cause, remedy] = judgement.conclusion();
    let cause = Some(cause).filter(|_| judgement.cause != Cause::None);
    // The summary of a loop is the evidence for its cause, which the next line has.
    let verdict = match cause.is_some() && summary.contains(reason) {
        true => verdict.to_string(),
        false => format!("{verdict}: {summary}"),
    };
    let width = terminal_width().unwrap_or(usize::MAX);
    let line = |(label, text): (&str, String)| {
        let text = wrapped(&one_line(&gate.redact(&text)), anstyle::Style::new(), INDENT, width);
        format!("{:INDENT$}{}", format!("{label}:"), text.trim())
    };
    if !is_reviewed {
        return line(("verdict", verdict));
    }
    let lines = judgement.facts().into_iter().chain([("verdict", verdict)]).chain(cause);
    let next = judgement.next.iter().map(|next| format!("{:INDENT$}{next}", "next:"));
    lines.chain([remedy]).map(line).chain(next).collect::<Vec<_>>().join("\n")
}
