//! What `replan --dry-run` prints.

use serde_json::json;

use crate::commands::report::Reporter;
use crate::commands::task_json::Summary;
use crate::gate::Gate;
use crate::journal::{TransactionKind, redact_json};
use crate::model::text::{clip, counted, some_of};
use crate::model::{Error, Exit};
use crate::replan::PreparedReplan;
use crate::triage::{Judgement, findings_per_round};
use crate::ui::one_line;
use crate::ui::table::{terminal_width, wrapped};

pub fn show(
    prepared: &PreparedReplan,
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
    lines.push(format!("issue:    {}", plan.goal.issue_url));
    lines.extend(plan.goal.epic_url.iter().map(|epic| format!("epic:     {epic}")));
    lines.push(format!("base:     {} at {}", plan.base_branch, plan.base.short()));
    lines.extend(plan.kept().map(|kept| format!("keep:     {}", one_line(&some_of(&kept.paths)))));
    lines.push(format!("branch:   {}", plan.branch.as_str().replace(prepared.id.as_str(), "<id>")));
    lines.push(format!("verdict:  {}: {}", judgement.verdict, judgement.summary));
    lines.push(format!("reason:   {}", gist(&plan.reason)));
    lines.extend(plan.options.guidance.iter().map(|text| format!("guidance: {}", gist(text))));
    lines.push(format!(
        "\n{} in {}",
        counted(history.findings().count(), "finding"),
        counted(history.rounds.len(), "round")
    ));
    for finding in history.findings() {
        let change =
            finding.path.as_ref().map(|path| format!("{}: ", gist(path))).unwrap_or_default();
        lines.push(format!("  {:<10} {change}{}", finding.id, gist(&finding.text)));
    }
    lines.push(counted(history.observations.len(), "observation"));
    lines.extend(history.observations.iter().map(|it| format!("  {}", gist(&it.text))));
    lines.push(counted(history.failures.len(), "verification failure"));
    lines.extend(history.failures.iter().map(|it| format!("  {}", gist(&it.name))));
    ui.out(&lines.join("\n"));
    if !history.rounds.is_empty() {
        ui.out(&format!("\n{}", render(judgement, gate)));
    }
    Exit::Done
}

/// It comes last, so that a long list of findings does not push it off the screen.
fn render(judgement: &Judgement, gate: &Gate) -> String {
    const INDENT: usize = 10;
    let width = terminal_width().unwrap_or(usize::MAX);
    let line = |(label, text): (&str, String)| {
        let text = wrapped(&one_line(&gate.redact(&text)), anstyle::Style::new(), INDENT, width);
        format!("{:INDENT$}{}", format!("{label}:"), text.trim())
    };
    let lines = judgement.facts().into_iter().chain(judgement.conclusion()).map(line);
    let next = judgement.next.iter().map(|next| format!("{:INDENT$}{next}", "next:"));
    lines.chain(next).collect::<Vec<_>>().join("\n")
}
