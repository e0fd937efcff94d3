//! What `split --dry-run` prints.

use serde_json::json;

use crate::commands::report::Reporter;
use crate::commands::task_json::{PartJson, Summary};
use crate::gate::Gate;
use crate::job::preview;
use crate::journal::{OldChange, Plan, SplitPlan, redact_json};
use crate::model::paths::in_folders;
use crate::model::text::shell_word;
use crate::model::{Error, Exit};
use crate::ui::one_line;

/// A longer command would not be read.
const LONGEST_COMMAND: usize = 400;

pub fn show(plan: &Plan, gate: &Gate, refusal: Option<Error>, reporter: &Reporter<'_>) -> Exit {
    let (ui, Some(split), Some(old)) = (reporter.ui, &plan.split, &plan.old) else {
        return Exit::Done;
    };
    if let Some(refusal) = &refusal {
        ui.progress().warn(&format!("a real run would stop: {}", refusal.message));
    }
    if reporter.json {
        let (reason, next) = refusal.map(|it| (it.message, it.next)).unzip();
        let mut document = json!(Summary {
            task: reporter.task.clone(),
            kind: Some(plan.kind),
            review_round: Some(old.findings_per_round.len()),
            parts: split.proposal.iter().map(PartJson::of).collect(),
            dropped: split.dropped.clone(),
            reason,
            next: next.flatten(),
            ..Summary::default()
        });
        let more = [
            ("source", json!(old.change.url)),
            ("base_branch", json!(plan.base_branch)),
            ("base", json!(plan.base)),
            ("doubts", json!(split.doubts)),
        ];
        more.into_iter().for_each(|(name, value)| document[name] = value);
        redact_json(gate, &mut document);
        ui.json(&document);
        return Exit::Done;
    }
    let mut lines = Vec::new();
    for (part, number) in split.proposal.iter().zip(1..) {
        lines.push(format!(
            "{number}. {}: {}",
            part.name,
            part.body.lines().next().unwrap_or_default()
        ));
        lines.extend(preview::contents(plan, &split.proposal, part));
    }
    lines.extend(preview::dropped(split));
    lines.extend(split.doubts.iter().map(|doubt| format!("Note: {}", one_line(doubt))));
    ui.out(&gate.redact(&lines.join("\n")));
    if let Some(command) =
        without_an_agent(split, old).filter(|_| !plan.options.as_given && refusal.is_none())
    {
        ui.hint(&format!("to make just these parts, with no agent, run `{command}`"));
    }
    Exit::Done
}

/// The command that gives the proposal with `--part`, if it is short and needs no escapes.
fn without_an_agent(split: &SplitPlan, old: &OldChange) -> Option<String> {
    let mut command = format!("git autoforge split {}", shell_word(&old.change.name()));
    let is_plain =
        |path: &&str| path.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c));
    let all = || split.proposal.iter();
    for part in all() {
        let others = all().filter(|it| it.name != part.name).flat_map(|it| &it.paths);
        let paths = Some(in_folders(&part.paths, others)).filter(|it| it.iter().all(is_plain))?;
        command += &format!(" --part {}={}", part.name, paths.join(","));
    }
    for path in in_folders(&split.dropped, all().flat_map(|part| &part.paths)) {
        command += &format!(" --drop={}", Some(path).filter(is_plain)?);
    }
    command.extend(split.closes.iter().map(|name| format!(" --closes {name}")));
    let is_a_split = split.proposal.len() > 1 || !split.dropped.is_empty();
    (is_a_split && command.len() <= LONGEST_COMMAND).then_some(command)
}
