//! What a change is for: its issues and their epic, from the forge or from files.

use std::path::{Path, PathBuf};

use crate::config::user_file;
use crate::forge::{ForgeError, Hint, Host, Issue, PullRequest, Subject};
use crate::journal::Goal;
use crate::model::{Error, Result, TaskId};
use crate::phase::IssueReader;
use crate::reviews::issue_page;
use crate::ui::Progress;

/// An `N|FILE` argument. A file is read at once, so that a bad one fails before anything else is done.
#[derive(Clone, Debug)]
pub enum IssueArgument {
    Number(u64),
    File { path: PathBuf, name: String, text: String },
}

impl IssueArgument {
    pub fn subject(&self) -> Subject {
        match self {
            Self::Number(number) => Subject::Issue(*number),
            Self::File { .. } => Subject::File,
        }
    }

    /// `what` is "issue" or "epic".
    pub fn read(argument: &str, what: &str) -> Result<Self> {
        if let Ok(number) = argument.trim_start_matches('#').parse() {
            return Ok(Self::Number(number));
        }
        if argument.starts_with("https://") {
            return Err(Error::usage(format!("the {what} cannot be given as a URL"))
                .with_next("give its number in this repository, or a file that holds its text"));
        }
        let path = Path::new(argument);
        let text = user_file::read(path, &format!("{what} file"))?;
        Ok(Self::File {
            path: path.into(),
            name: path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned(),
            text,
        })
    }
}

/// A goal with its texts.
#[derive(Clone, Debug)]
pub struct GoalText {
    pub task: TaskId,
    pub goal: Goal,
    pub issue: String,
    pub epic: String,
}

impl GoalText {
    pub fn of_argument(
        argument: &IssueArgument,
        host: Option<&dyn Host>,
        reader: IssueReader<'_>,
    ) -> Result<Self> {
        match argument {
            IssueArgument::Number(number) => {
                let host = host_for(*number, host)?;
                Self::of_issues(&fetch(*number, host)?, &[], host, reader)
            }
            IssueArgument::File { name, text, .. } => {
                let stem = Path::new(name).file_stem().unwrap_or_default().to_string_lossy();
                Ok(Self::of_text(
                    TaskId::for_name(&stem),
                    Goal { issue_url: name.clone(), ..Goal::default() },
                    text.clone(),
                ))
            }
        }
    }

    pub fn of_text(task: TaskId, goal: Goal, issue: String) -> Self {
        Self { task, goal, issue, epic: String::new() }
    }

    fn of_issues(
        first: &Issue,
        others: &[Issue],
        host: &dyn Host,
        reader: IssueReader<'_>,
    ) -> Result<Self> {
        let all = || [first].into_iter().chain(others);
        let goal = Goal {
            issue_url: first.url.clone(),
            bound: all().map(|issue| issue.number).collect(),
            ..Goal::default()
        };
        Ok(Self::of_text(TaskId::for_issue(first.number), goal, reader.read(host, all())?))
    }

    /// The issues of this repository that a pull request closes, if any.
    pub fn closed_by(
        pull: &PullRequest,
        host: &dyn Host,
        reader: IssueReader<'_>,
    ) -> Result<Option<Self>> {
        let mut issues: Vec<Issue> = Vec::new();
        let syntax = host.provider().syntax();
        for number in syntax.issues_closed_by(&pull.title, &pull.body, Some(&host.name())) {
            match host.issue(number) {
                Ok(issue) if !issue.is_pull_request => issues.push(issue),
                Ok(_) | Err(ForgeError::NotFound { .. }) => {
                    reader.progress.warn(&format!(
                        "the description closes #{number}, which is not an issue here"
                    ));
                }
                Err(error) => return Err(error.into()),
            }
        }
        issues
            .split_first()
            .map(|(first, others)| Self::of_issues(first, others, host, reader))
            .transpose()
    }

    /// Adds the epic that was named, or else the issue's parent.
    pub fn with_epic(
        mut self,
        argument: Option<&IssueArgument>,
        host: Option<&dyn Host>,
        progress: &Progress,
    ) -> Result<Self> {
        let of_issue = |issue: Issue| (issue_page(&issue, &[], |_| false).text, issue.url);
        let epic = match (argument, host.zip(self.goal.bound.first())) {
            (Some(IssueArgument::File { name, text, .. }), _) => Some((text.clone(), name.clone())),
            (Some(IssueArgument::Number(number)), _) => {
                Some(of_issue(fetch(*number, host_for(*number, host)?)?))
            }
            (None, Some((host, number))) => {
                let warn = |error: &ForgeError| {
                    progress.warn(&format!("could not look for the issue's parent: {error}"))
                };
                host.parent_issue(*number).inspect_err(warn).unwrap_or_default().map(of_issue)
            }
            (None, None) => None,
        };
        if let Some((text, url)) = epic {
            (self.epic, self.goal.epic_url) = (text, Some(url));
        }
        Ok(self)
    }
}

fn host_for(number: u64, host: Option<&dyn Host>) -> Result<&dyn Host> {
    host.ok_or_else(|| {
        Error::usage(format!(
            "issue {number} cannot be read, as this repository's remote is not on a known forge"
        ))
        .with_next("save the issue's text in a file, and name that instead")
    })
}

fn fetch(number: u64, host: &dyn Host) -> Result<Issue> {
    let wrong = |why: &str| {
        Error::usage(format!("#{number} {why} {}", host.name()))
            .with_next(host.provider().hint(Hint::ListIssues))
    };
    match host.issue(number) {
        Ok(issue) if issue.is_pull_request => Err(wrong("is a pull request, not an issue, of")),
        Err(ForgeError::NotFound { .. }) => Err(wrong("is not an issue of")),
        other => Ok(other?),
    }
}
