//! `git autoforge doctor`

use anstyle::{AnsiColor, Style};
use serde_json::json;

use crate::model::{Exit, Result};
use crate::setup::doctor::{self, Check, Health};
use crate::ui::table::{terminal_width, wrapped};
use crate::ui::{Ui, as_typed, one_line};

const EXAMPLES: &str = r#"Examples:
  git autoforge doctor
  git autoforge doctor --validate
  git autoforge doctor --json | jq '.checks[] | select(.status == "failed") | .fix'"#;

/// Find what would stop a split, a replan or a run, and how to fix it
///
/// Checks git and your identity, the forge and your login, push access, the rules for new
/// branches, whether it can tell who has write access, the agent, the sandbox, the settings, the hook and the journal. It changes nothing, and
/// never runs the agent. It runs the validation commands only with --validate.
#[derive(clap::Args)]
#[command(after_long_help = EXAMPLES)]
pub struct Args {
    /// Also run the validation commands on the default branch, as it was last fetched
    #[arg(long)]
    validate: bool,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, ui: &Ui) -> Result<Exit> {
    let checks = doctor::examine(args.validate, ui.progress())?;
    if args.json {
        ui.json(&json!({ "checks": checks }));
    } else {
        checks.iter().for_each(|check| show(check, ui));
    }
    let any_failed = checks.iter().any(|check| check.finding.status == Health::Failed);
    Ok(if any_failed { Exit::Refused } else { Exit::Done })
}

fn show(Check { name, finding }: &Check, ui: &Ui) {
    let (word, style) = match finding.status {
        Health::Ok => ("ok", AnsiColor::Green.on_default()),
        Health::Warning => ("warning", AnsiColor::Yellow.on_default()),
        Health::Failed => ("failed", AnsiColor::Red.on_default().bold()),
        Health::Skipped => ("skipped", Style::new().dimmed()),
    };
    let indent = 7 + 2 + 12 + 2;
    let width = terminal_width().unwrap_or(usize::MAX);
    let detail = wrapped(&one_line(&finding.detail), Style::new(), indent, width);
    ui.out_styled(&format!("{style}{word:7}{style:#}  {name:12}  {}", detail.trim()));
    // A fix is often a command, which must not be broken.
    if let Some(fix) = &finding.fix {
        ui.out(&format!("{:indent$}fix: {}", "", one_line(&as_typed(fix))));
    }
}
