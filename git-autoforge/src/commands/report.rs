//! How `replan`, `split` and `run` report a task's status.

use super::task_json::Summary;
use crate::engine::description;
use crate::git::Repo;
use crate::journal::{self, Ending, ResumeWith, Task, Transaction};
use crate::model::{ChangeRef, Error, Exit, Result, Stage, TaskId};
use crate::state_dirs::StateDirs;
use crate::ui::Ui;

/// What to try after a failure that names nothing better.
const DOCTOR: &str = "git autoforge doctor";

pub struct Reporter<'a> {
    pub ui: &'a Ui,
    pub repo: Repo,
    pub json: bool,
    /// Set as soon as it is known, so that a failure can report the task's status.
    pub task: Option<TaskId>,
}

impl Reporter<'_> {
    /// Prints the one document of a command that failed.
    pub fn settle(&self, outcome: Result<Exit>) -> Exit {
        outcome.unwrap_or_else(|error| self.fail(error, |summary| summary))
    }

    /// `complete` adds to the document what the journal does not know.
    pub fn fail(&self, mut error: Error, complete: impl FnOnce(Summary) -> Summary) -> Exit {
        let task = self
            .task
            .as_ref()
            .and_then(|task| journal::read(&self.repo, task).ok())
            .map(|history| history.task);
        let mut summary =
            task.as_ref().and_then(|task| self.summary(task).ok()).unwrap_or_default();
        let resume =
            task.as_ref().and_then(Task::open).map(|open| open.command_for(ResumeWith::Continue));
        error.next = error.next.or_else(|| resume.clone()).or_else(|| Some(DOCTOR.into()));
        self.ui.error(&error);
        let resume = resume.filter(|_| error.exit == Exit::Unavailable);
        if let Some(resume) = resume.as_ref().filter(|resume| error.next.as_ref() != Some(resume)) {
            self.ui.hint(&format!("then: {resume}"));
        }
        if matches!(error.exit, Exit::Paused | Exit::Unavailable) {
            (summary.reason, summary.next) =
                (Some(error.message.clone()), resume.or_else(|| error.next.clone()));
        }
        let exit = error.exit;
        if self.json {
            self.ui.json(&Summary { error: Some(error), ..complete(summary) });
        }
        exit
    }

    pub fn summary(&self, task: &Task) -> Result<Summary> {
        Ok(Summary::of(task, &StateDirs::of(&self.repo)?))
    }

    /// An abort that finds nothing open has nothing to do, whatever the task ended in.
    pub fn report_abort(&self, task: &Task) -> Result<Exit> {
        let Some(ended) = task.latest().filter(|it| it.stage != Stage::Aborted) else {
            return self.report(task).map(|_| Exit::Done);
        };
        self.report_no_change(task, &format!("nothing to abort; it is already {}", ended.stage))
    }

    /// For a command that found its work done, which is a success whatever the task's stage is.
    pub fn report_no_change(&self, task: &Task, why: &str) -> Result<Exit> {
        let line = format!("{}: {why}", task.id);
        match task.current().filter(|_| self.json) {
            Some(current) => {
                self.ui.progress().note(&line);
                self.ui.json(&Document::new(&self.summary(task)?, current));
            }
            None => self.ui.out(&line),
        }
        Ok(Exit::Done)
    }

    /// Prints the task's status, and returns the matching exit status.
    pub fn report(&self, task: &Task) -> Result<Exit> {
        let mut summary = self.summary(task)?;
        let Some(current) = task.current() else { return Ok(Exit::Done) };
        let (exit, reason) = (current.exit(), summary.reason.clone().unwrap_or_default());
        if matches!(exit, Exit::Refused | Exit::Unavailable) {
            summary.error =
                Some(Error { exit, message: reason.clone(), next: summary.next.clone() });
        }
        if let Some(warning) = unsettled_warning(current) {
            self.ui.progress().warn(&warning);
        }
        let lines = status_lines(current, &summary);
        if self.json {
            lines.iter().for_each(|line| self.ui.progress().note(line));
            self.ui.json(&Document::new(&summary, current));
        } else {
            lines.iter().for_each(|line| self.ui.out(line));
        }
        match &summary.error {
            Some(error) if exit == Exit::Unavailable => self.ui.error(error),
            _ => summary.next.iter().for_each(|next| self.ui.hint(next)),
        }
        guidance_hint(current).inspect(|hint| self.ui.hint(hint));
        Ok(exit)
    }
}

/// The summary, and the fields that only `replan` and `run` print.
#[derive(serde::Serialize)]
struct Document<'a> {
    #[serde(flatten)]
    summary: &'a Summary,
    title: Option<&'a str>,
    description: Option<String>,
    warnings: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    published: Option<&'a [String]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    in_doubt: Option<&'a [String]>,
}

impl<'a> Document<'a> {
    fn new(summary: &'a Summary, transaction: &'a Transaction) -> Self {
        let candidate = transaction.candidate().filter(|candidate| !candidate.title.is_empty());
        let (published, in_doubt) = match &transaction.ending {
            Some(Ending::Aborted { published, in_doubt }) => {
                (Some(&published[..]), Some(&in_doubt[..]))
            }
            _ => (None, None),
        };
        Self {
            summary,
            title: candidate.map(|candidate| candidate.title.as_str()),
            description: candidate
                .map(|it| description::compose(transaction, it, &transaction.publications(it)[0])),
            warnings: transaction
                .warnings
                .iter()
                .cloned()
                .chain(unsettled_warning(transaction))
                .collect(),
            published,
            in_doubt,
        }
    }
}

/// Where the work has stopped, and its agent could be told something.
fn guidance_hint(transaction: &Transaction) -> Option<String> {
    let purpose = match (transaction.stage, transaction.resume_with()?) {
        _ if transaction.options.manual || !transaction.can_rework() => return None,
        (Stage::Blocked, _) => "to answer the agent",
        (Stage::Rejected, _) => "to have the agent fix it",
        (_, ResumeWith::Yes) => "to have the agent change it first",
        _ => return None,
    };
    let command = transaction.command_for(ResumeWith::Continue);
    Some(format!("or, {purpose}, run `{command} --guidance TEXT`"))
}

/// It is not journaled as a warning, because it no longer holds once the run is continued.
fn unsettled_warning(run: &Transaction) -> Option<String> {
    (!run.unsettled().is_empty()).then(|| {
        format!(
            "it is ready without waiting for {}; to look again, run `{}`",
            crate::ui::one_line(&run.unsettled().join(", ")),
            run.command_for(ResumeWith::Continue)
        )
    })
}

fn status_lines(transaction: &Transaction, summary: &Summary) -> Vec<String> {
    let task = &transaction.task;
    let kept = summary
        .worktree
        .iter()
        .map(|worktree| format!("The work is kept in {}", worktree.display()));
    let listed = |heading: &str, items: &[String]| {
        let items =
            items.iter().map(|item| format!("  - {}", item.trim_end().replace('\n', "\n    ")));
        [heading.to_owned()].into_iter().chain(items).collect::<Vec<_>>()
    };
    match (&transaction.ending, &transaction.pause) {
        (Some(Ending::Rejected(problems)), _) => {
            let mut lines = listed(
                &format!("{task}: rejected, and none of this work was published:"),
                problems,
            );
            lines.extend(transaction.options.as_given.then(|| {
                "Split it again with other parts, or retry with --agent NAME to have an agent cut inside the files.".into()
            }));
            lines.extend(kept.map(|line| {
                line + "; fix it there and retry, or add --agent NAME to have an agent try again."
            }));
            lines
        }
        (Some(Ending::Blocked(report)), _) => {
            let mut lines = vec![format!(
                "{task}: the agent is blocked: {}",
                summary.reason.clone().unwrap_or_default()
            )];
            lines.push(format!("issue: {}", report.issue_url));
            lines.extend(
                (!report.previous_pr_url.is_empty())
                    .then(|| format!("old pull request: {}", report.previous_pr_url)),
            );
            lines.extend(kept);
            lines
        }
        (Some(Ending::Aborted { published, in_doubt }), _) => {
            let mut lines = match published.len() + in_doubt.len() {
                0 => vec![format!("{task}: aborted; nothing was published")],
                _ => vec![format!("{task}: aborted; what was published is unchanged")],
            };
            for (heading, items) in
                [("Published:", published), ("In doubt (these may still take effect):", in_doubt)]
            {
                if !items.is_empty() {
                    lines.extend(listed(heading, items));
                }
            }
            lines.extend(kept);
            lines
        }
        (None, Some(pause)) if pause.resume_with == ResumeWith::Later => Vec::new(),
        (None, Some(pause)) => {
            vec![format!("{task} is paused: {}", pause.reason)]
        }
        (None, None) => success(transaction),
    }
}

fn success(transaction: &Transaction) -> Vec<String> {
    let (task, [change, ..]) = (&transaction.task, &transaction.opened[..]) else {
        return Vec::new();
    };
    if let Some(undo) =
        transaction.plan.undo.as_ref().filter(|_| transaction.stage == Stage::Undone)
    {
        let closed = ChangeRef::urls(undo.replacements.iter().map(|it| &it.change));
        let replace = if undo.replacements.len() == 1 { "replaces" } else { "replace" };
        return vec![format!("{task}: undone; {closed} no longer {replace} {}", change.url)];
    }
    let Some(old) = transaction.plan.old.as_ref().filter(|_| transaction.stage == Stage::Done)
    else {
        return vec![format!("{task}: {} is {}", change.url, transaction.stage)];
    };
    let closed = transaction
        .current_attempt()
        .iter()
        .any(|it| it.succeeded() && matches!(it.effect, journal::Effect::Close { .. }));
    let status = match transaction.left_open() {
        Some(reason) => format!("was not closed: {reason}"),
        None if closed => "is closed".into(),
        None => "was left as it is".into(),
    };
    // With no pull request to hold them, the titles and descriptions are the result too.
    let unpublished = transaction.candidate().filter(|_| change.number.is_none());
    let mut lines = unpublished.map(|it| description::all(transaction, it)).unwrap_or_default();
    if let [_] = transaction.opened[..] {
        lines.push(format!("{task}: {} replaces {}, which {status}", change.url, old.change.url));
        return lines;
    }
    lines.push(format!(
        "{task}: these replace {}, which {status}. Merge them in this order:",
        old.change.url
    ));
    let parts = transaction.opened.iter().zip(transaction.parts()).zip(1..);
    lines.extend(
        parts.map(|((it, part), number)| format!("  {number}. {}  {}", it.url, part.title)),
    );
    lines
}
