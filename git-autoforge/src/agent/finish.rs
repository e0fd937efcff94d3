//! Follows a run to its end, whoever started it, and reads its result.

use std::path::Path;
use std::time::{Duration, Instant};

use super::conversation::Conversation;
use super::events::{Event, MESSAGE_LIMIT, Summary};
use super::failure::{self, Failure};
use super::presets::{self, Preset};
use super::record::{self, Run};
use super::result;
use super::transcript::{self, Excerpt};
use crate::gate::{Gate, Redactor};
use crate::git::watch::Branches;
use crate::git::{Repo, checkout};
use crate::model::text::{clip, tail};
use crate::model::{Result, Usage};
use crate::sandbox;
use crate::supervisor::{self, Capture, Ending, OutputFile, Stream};
use crate::ui::Progress;

/// An event must be whole to be read, and JSON can spell one character with six.
const EVENT_LIMIT: usize = 8 * MESSAGE_LIMIT;
const STDERR_LIMIT: usize = 4 << 10;
/// Text is redacted before it is cut, with this margin for a credential across the cut.
const REDACTION_MARGIN: usize = 8 << 10;
/// What `timeout` exits with.
const STOPPED: i32 = 124;

#[derive(Debug)]
pub enum Outcome {
    /// No answer: its supervisor died, or was never started.
    Lost,
    /// With what it had reported by then.
    Interrupted(Usage),
    Finished(Finished),
}

#[derive(Debug)]
pub struct Finished {
    pub exit_code: i32,
    /// Not redacted, as a credential in it must be found and refused.
    pub message: String,
    pub usage: Usage,
    pub elapsed: Option<Duration>,
    /// Names the conversation, for [`super::Assignment::resume`].
    pub session: Option<String>,
    pub failure: Option<Failure>,
}

/// Waits for the run in `dir` and writes its transcript. Gives the same answer until [`release`].
pub fn finish(dir: &Path, progress: &Progress, gate: &Gate) -> Result<Outcome> {
    let Some(run) = record::read::<Run>(&dir.join(record::RUN))? else {
        return supervisor::stop(dir).map(|()| Outcome::Lost);
    };
    let (preset, redactor) = (presets::named(&run.agent), Redactor::for_output(gate, &[]));
    let capture = follow(dir, preset, progress, &redactor);
    progress.clear();
    let capture = capture?;
    if let Some(worktree) = &run.sandboxed_in {
        // This file would send git to other config and hooks than those that were kept read-only.
        let _ = std::fs::remove_file(worktree.join(".git/commondir"));
    }

    let (stdout, stderr) = supervisor::output(dir);
    let (summary, excerpt) = read(preset, &stdout)?;
    if stdout.size() + stderr.size() > 0 || !transcript::transcript_path(dir).exists() {
        transcript::write(dir, excerpt, Excerpt::of(&stderr)?, &redactor)?;
    }
    let conversation = preset.zip(summary.session.as_deref());
    let conversation = conversation.and_then(|(preset, id)| Conversation::new(preset, id));
    if let Some(conversation) = &conversation {
        // One that ended badly may be half written, or be what makes its agent fail.
        let ended_cleanly = capture.as_ref().is_some_and(|it| it.ending == Ending::Exited(0));
        conversation.remember(
            &run.state,
            ended_cleanly.then(|| summary.spent_in_all.unwrap_or_default()),
        )?;
    }

    let Some(Capture { ending, elapsed, .. }) = capture else { return Ok(Outcome::Lost) };
    let given_up = record::read::<String>(&dir.join(record::GIVEN_UP))?;
    let exit_code = match ending {
        Ending::Exited(code) => code,
        Ending::Interrupted if given_up.is_none() => {
            return Ok(Outcome::Interrupted(summary.usage(run.spent_before)));
        }
        Ending::Interrupted | Ending::Idle | Ending::TimedOut => STOPPED,
    };
    let stderr = stderr.last_run_tail(STDERR_LIMIT + REDACTION_MARGIN)?;
    let stderr = tail(&redactor.redact(&stderr), STDERR_LIMIT).to_owned();
    let failure = (exit_code != 0 || summary.failure.is_some()).then(|| {
        let reason = given_up.unwrap_or_else(|| reason(preset, ending, &summary, &stderr));
        let reason = redactor.redact(&reason);
        let section = run.section.as_deref().unwrap_or("agent");
        sandbox::warn_of_hidden_paths(dir, &format!("{stderr}\n{reason}"), section);
        let failure = Failure::of(&run, ending, &reason);
        match ending {
            Ending::TimedOut if run.stops_at_cap => {
                Failure { message: "it was stopped at --max-time".into(), ..failure }
            }
            _ => failure,
        }
    });
    Ok(Outcome::Finished(Finished {
        exit_code,
        message: summary.message().to_owned(),
        usage: summary.usage(run.spent_before),
        elapsed,
        session: conversation.map(|conversation| conversation.token()),
        failure,
    }))
}

/// Deletes all that a collected run left unredacted in `dir`.
pub fn release(dir: &Path) -> Result<()> {
    supervisor::discard_output(dir)?;
    checkout::remove(&dir.join(super::start::SETTINGS))?;
    sandbox::clean_up(dir)
}

/// A sentence for each of the user's branches that went away after the run in `dir` began.
pub fn deleted_branches(dir: &Path, repo: &Repo) -> Result<Vec<String>> {
    let before = record::read::<Branches>(&dir.join(record::BRANCHES))?.unwrap_or_default();
    Ok(before.deleted(&Branches::take(repo)?))
}

fn follow(
    dir: &Path,
    preset: Option<&dyn Preset>,
    progress: &Progress,
    redactor: &Redactor,
) -> Result<Option<Capture>> {
    let (start, mut shown, mut is_in_result) = (Instant::now(), 0, false);
    let mut show = |text: &str| {
        // The result block is for us, and says nothing of what the agent is doing.
        let is_result = is_in_result || text.contains(result::OPENING);
        is_in_result = is_result && !text.contains(result::CLOSING);
        // A flood of lines is not redacted one by one only to be overwritten on the screen.
        if !is_result && !text.trim().is_empty() && shown < 100 + start.elapsed().as_millis() / 10 {
            shown += 1;
            progress.activity(&redactor.redact(&clip(text.trim(), REDACTION_MARGIN)));
        }
    };
    progress.activity("");
    let mut so_far = Summary::default();
    let mut stopped = None;
    let capture = supervisor::wait(dir, |stream, line| {
        let Some(preset) = preset else { return show(line) };
        let events = match stream {
            Stream::Stdout => presets::events_in(preset, line).unwrap_or_default(),
            Stream::Stderr => preset.error_in(line).into_iter().collect(),
        };
        for event in events {
            if let Event::Action(text) | Event::Said(text) | Event::Refused(text) = &event {
                show(text);
            }
            so_far.add(event);
        }
        if let (Some(refusal), None) = (&so_far.refusal, &stopped)
            && failure::should_give_up(refusal, so_far.refusals_in_a_row)
            && matches!(supervisor::state(dir), Ok(supervisor::State::Running))
        {
            let noted = record::write(&dir.join(record::GIVEN_UP), &redactor.redact(refusal));
            stopped = Some(noted.and_then(|()| supervisor::stop(dir)));
        }
    })?;
    stopped.unwrap_or(Ok(())).map(|()| capture)
}

fn read(preset: Option<&dyn Preset>, stdout: &OutputFile) -> Result<(Summary, Excerpt)> {
    let mut summary = Summary::default();
    let Some(preset) = preset else {
        summary.add(Event::Answer(stdout.last_run_tail(MESSAGE_LIMIT)?));
        return Ok((summary, Excerpt::of(stdout)?));
    };
    let mut excerpt = Excerpt::default();
    stdout.last_run_lines(EVENT_LIMIT, |line| match presets::events_in(preset, line) {
        Some(events) => events.into_iter().for_each(|event| {
            excerpt.add(&event);
            summary.add(event);
        }),
        // In a torn event, JSON's escapes would keep a credential from being recognised.
        None if line.starts_with('{') => excerpt.push("\n[an event that could not be read]"),
        None => excerpt.push(&format!("\n{line}")),
    })?;
    Ok((summary, excerpt))
}

/// The agent's own explanation of a failure: an event, else its last lines.
fn reason(preset: Option<&dyn Preset>, ending: Ending, summary: &Summary, stderr: &str) -> String {
    let stated = summary.failure.clone().or_else(|| summary.refusal.clone());
    let Ending::Exited(code) = ending else { return stated.unwrap_or_default() };
    let stated = stated.unwrap_or_else(|| {
        let words = if stderr.trim().is_empty() { summary.message() } else { stderr };
        let mut last: Vec<_> =
            words.lines().rev().filter(|it| !it.trim().is_empty()).take(3).collect();
        last.reverse();
        last.join(" ")
    });
    match preset.and_then(|preset| preset.explain(code, stderr)) {
        Some(explanation) => format!("{}: {stated}", clip(&explanation, 300)),
        None => stated,
    }
}
