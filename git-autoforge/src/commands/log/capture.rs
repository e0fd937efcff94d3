//! `log --invocation`: one invocation's output.

use serde_json::json;

use crate::config::Config;
use crate::gate::{Gate, Redactor};
use crate::git::Repo;
use crate::handoff::sentences;
use crate::journal::{Effect, History, Outcome};
use crate::model::text::clip;
use crate::model::{Error, Exit, Result};
use crate::state_dirs::StateDirs;
use crate::supervisor;
use crate::ui::Ui;

/// The most bytes shown of each stream; the files have the rest.
const MOST_SHOWN: usize = 1 << 20;

pub fn show(repo: &Repo, histories: &[History], id: &str, json: bool, ui: &Ui) -> Result<Exit> {
    let unknown = || Error::refused(sentences::unknown(id)).with_next("git autoforge log");
    let mut transactions = histories.iter().flat_map(|history| &history.task.transactions);
    let found = transactions.find_map(|it| {
        Some((it, it.invocations().find(|invocation| invocation.id.as_str() == id)?))
    });
    let (transaction, invocation) = found.ok_or_else(unknown)?;
    let dir = StateDirs::of(repo)?.invocation(&transaction.task, &transaction.id, &invocation.id);
    let transcript = crate::agent::transcript_path(&dir);

    let (stdout, stderr) = match (&invocation.answer, &invocation.effect) {
        // These have no more than the journal holds, which starts with the hand-off notice if one is needed.
        (Some(answer), effect)
            if effect.is_outside_write() || answer.outcome == Outcome::InDoubt =>
        {
            (answer.stdout.clone(), answer.stderr.clone())
        }
        (Some(_), _) if !dir.exists() => return Err(unknown()),
        (Some(_), Effect::Agent { .. }) if let Ok(transcript) = std::fs::read(&transcript) => (
            String::from_utf8_lossy(&transcript).into_owned(),
            sentences::with_mark(invocation, ""),
        ),
        _ => {
            let config = Config::with_file(repo, &transaction.plan.settings)
                .or_else(|_| Config::from_parts("", &[]))?;
            crate::forge::learn_credentials(repo, &config.forge, ui.progress());
            let redactor = Redactor::for_output(&Gate::new(&config.gate)?, &config.validation.env);
            let (stdout, stderr) = supervisor::output(&dir);
            // Redacted before it is cut, since half a credential is no longer recognised.
            let [stdout, stderr] = [stdout, stderr].map(|held| {
                let text = held.head(2 * MOST_SHOWN)?;
                Ok::<_, Error>(clip(&redactor.redact(&text), MOST_SHOWN).into_owned())
            });
            (stdout?, sentences::with_mark(invocation, &stderr?))
        }
    };
    let exit_code = invocation.answer.as_ref().map(|answer| answer.exit_code);
    if json {
        ui.json(&json!({
            "invocation": id, "task": transaction.task, "effect": invocation.effect, "handoffs": invocation.handoffs,
            "outcome": invocation.outcome(), "exit_code": exit_code, "stdout": stdout, "stderr": stderr,
            "transcript": transcript.exists().then_some(&transcript),
        }));
        return Ok(Exit::Done);
    }
    // Stderr first, so that the hand-off notice is at the top of whatever a pager or `head` keeps.
    let ending = exit_code.map_or("not answered yet".into(), |code| format!("exit code {code}"));
    for (heading, text) in [("stderr", &stderr), ("stdout", &stdout)] {
        if !text.is_empty() {
            ui.out(&format!("--- {heading}\n{}", text.trim_end()));
        }
    }
    ui.out(&format!("--- {}: {ending}", invocation.effect.describe()));
    Ok(Exit::Done)
}
