//! The change that a command is pointed at: a pull request, or a branch that has none.

mod base;
mod goal;
mod judge;
mod resolve;
mod reviews;
mod stack;

pub use base::{Base, Connected, WantedBase};
pub use goal::{GoalText, IssueArgument};
pub use judge::{Reviewed, fetch_reviewed};
pub use resolve::{closing_issue, subject_of};
pub use reviews::{Reviews, Trust, own_logins, rulings_on};
pub use stack::MergedPart;

use self::resolve::{branch_named, named_pull_request, number_in, pull_request_from};
use crate::forge::marker::{self, Marker};
use crate::forge::{self, PrState, PullRequest, UnknownForge};
use crate::git::Repo;
use crate::journal::{self, Goal, OldChange, Transaction};
use crate::model::text::some_of;
use crate::model::{BranchName, ChangeRef, CommitId, Error, Result, TaskId};
use crate::phase::{Context, IssueReader};
use crate::ui::Progress;
use crate::workspace::Workspace;

pub struct Target {
    pub change: ChangeRef,
    pub head: CommitId,
    pub state: PrState,
    pub pull: Option<PullRequest>,
}

impl Target {
    /// `argument` is a number, a URL or a branch; with none, the branch that is checked out.
    /// `command` is the subcommand that it was given to, for hints.
    pub fn find(
        repo: Repo,
        command: &str,
        argument: Option<&str>,
        base: Option<BranchName>,
        progress: &Progress,
    ) -> Result<(Self, Connected)> {
        let subject = |choice: &_| subject_of(&repo, choice, argument);
        let (choice, host) = forge::connect(&repo, subject, progress)?;
        let unknown_forge = choice.unknown_forge();
        if let Some((named, _)) = argument.and_then(forge::parse_change_url)
            && let Some(unknown) = unknown_forge.clone().filter(|it| it.host == named.host)
        {
            return Err(unknown.into());
        }
        let (branch, pull) = match (
            argument
                .and_then(|argument| number_in(argument, host.as_deref()).transpose())
                .transpose()?,
            host.as_deref(),
        ) {
            (Some(number), Some(host)) => named_pull_request(host, number, command)
                .map(|pull| (pull.branch.clone(), Some(pull)))?,
            _ => {
                let branch = branch_named(&repo, &choice, argument)?;
                let pull = host
                    .as_deref()
                    .map(|host| pull_request_from(&repo, host, &choice, &branch, progress))
                    .transpose()?;
                (branch, pull.flatten())
            }
        };
        let base = match &pull {
            Some(pull) if base.is_none() => WantedBase::Of(pull),
            None if base.is_none() => {
                WantedBase::Named(stack::unmerged_below(&repo, &choice, &branch)?)
            }
            _ => WantedBase::Named(base),
        };
        let connected = Connected::new(repo, &choice, host.filter(|_| pull.is_some()), base)?;
        let target = match (pull, connected.workspace.connection.hosted()) {
            (Some(pull), Some(hosted)) => {
                let head = hosted.fetch_head(&hosted.status_of(pull.clone())?, &pull)?;
                Self {
                    change: ChangeRef { number: Some(pull.number), url: pull.url.clone(), branch },
                    head,
                    state: pull.state,
                    pull: Some(pull),
                }
            }
            _ => Self::of_branch(&connected, branch, unknown_forge)?,
        };
        Ok((target, connected))
    }

    fn of_branch(
        connected: &Connected,
        branch: BranchName,
        unknown_forge: Option<UnknownForge>,
    ) -> Result<Self> {
        if branch == connected.base.branch {
            return Err(Error::usage(format!("{branch} is the base, not a change to it"))
                .with_next("name a pull request or a branch"));
        }
        let change = ChangeRef { number: None, url: branch.to_string(), branch };
        let status = connected.workspace.connection.forge().status(&change)?;
        let head = status.head.ok_or_else(|| {
            let is_number = change.url.trim_start_matches('#').parse::<u64>().is_ok();
            let hint = match unknown_forge.filter(|_| is_number) {
                Some(unknown) => return unknown.into(),
                None if is_number => ", and no remote on a forge to have such a pull request",
                None => "",
            };
            Error::usage(format!("there is no branch {}{hint}", change.branch))
                .with_next("git branch --all")
        })?;
        Ok(Self { change, head, state: status.state, pull: None })
    }

    /// The current state of a change that a transaction already knows.
    pub fn at(workspace: &Workspace, change: &ChangeRef) -> Result<Self> {
        let status = workspace.connection.forge().status(change)?;
        let head = match (
            status.newest_head(),
            workspace.connection.hosted().zip(status.pull_request.as_ref()),
        ) {
            (Some(head), _) if workspace.repo.has_commit(head)? => head.clone(),
            (_, Some((hosted, pull))) => hosted.fetch_head(&status, pull)?,
            _ => workspace.connection.forge().fetch(change)?,
        };
        Ok(Self { change: change.clone(), head, state: status.state, pull: status.pull_request })
    }

    /// Its title and description. A branch has only its commits' subjects.
    fn description(&self, repo: &Repo, base: &CommitId) -> Result<String> {
        Ok(match &self.pull {
            Some(pull) => format!("# {}\n\n{}\n\n{}\n", pull.title, pull.url, pull.body.trim_end()),
            None => {
                let subjects: String = repo
                    .commits_between(base, &self.head)?
                    .iter()
                    .map(|it| format!("- {}\n", it.subject()))
                    .collect();
                format!(
                    "# Branch {}\n\nIts commits, oldest first:\n\n{subjects}",
                    self.change.branch
                )
            }
        })
    }

    pub fn as_old_change(&self, workspace: &Workspace, reviews: &Reviews) -> Result<OldChange> {
        let author = self
            .pull
            .as_ref()
            .and_then(|pull| pull.author.as_ref())
            .map(|author| author.login.clone());
        let state_changes = self
            .change
            .number
            .map(|number| workspace.connection.forge().state_changes(number))
            .transpose()?;
        Ok(OldChange {
            change: self.change.clone(),
            head: self.head.clone(),
            findings_per_round: crate::triage::findings_per_round(&reviews.history.rounds),
            state_changes: state_changes.unwrap_or(0),
            base: self.pull.as_ref().map(|pull| pull.base.clone()),
            approvals: reviews.approvals.clone(),
            reviewers: reviews
                .reviewers
                .iter()
                .filter(|login| Some(*login) != author.as_ref())
                .cloned()
                .collect(),
            author,
            diagnosis: None,
            kept: None,
        })
    }

    /// What it is for: the issue that was named, else what its task was about, else what it says.
    pub fn goal_text(
        &self,
        connected: &Connected,
        issue: Option<&IssueArgument>,
        epic: Option<&IssueArgument>,
        reader: IssueReader<'_>,
    ) -> Result<GoalText> {
        let (workspace, progress) = (&connected.workspace, reader.progress);
        // A branch with no pull request can still be for an issue on the forge.
        let issues_only = match workspace.connection.host() {
            Some(_) => None,
            None => {
                forge::connect(&workspace.repo, |_| issue.map(IssueArgument::subject), progress)?.1
            }
        };
        let host = workspace.connection.host().or(issues_only.as_deref());
        let goal_text = match issue {
            Some(argument) => GoalText::of_argument(argument, host, reader)?,
            None => {
                let closed = self
                    .pull
                    .as_ref()
                    .zip(host)
                    .map(|(pull, host)| GoalText::closed_by(pull, host, reader))
                    .transpose()?;
                let goal_text = match (closed.flatten(), self.earlier_goal(&workspace.repo)?) {
                    (Some(closed), earlier) => GoalText {
                        task: earlier.map_or(closed.task.clone(), |it| it.task),
                        ..closed
                    },
                    (None, Some(earlier)) => earlier,
                    (None, None) => self.own_goal(connected, progress)?,
                };
                let marked = self
                    .pull
                    .as_ref()
                    .filter(|pull| marker::genuine(pull).is_some())
                    .and_then(|pull| marker::Implementation::find(&pull.body));
                GoalText {
                    task: marked.map_or(goal_text.task.clone(), |marker| marker.task),
                    ..goal_text
                }
            }
        };
        goal_text.with_epic(epic, host, progress)
    }

    /// The goal of the transaction that made this change, if this clone has its journal.
    fn earlier_goal(&self, repo: &Repo) -> Result<Option<GoalText>> {
        let histories = journal::read_all(repo)?;
        let mut transactions = histories.iter().flat_map(|history| &history.task.transactions);
        let has_made_it = |it: &&Transaction| {
            it.opened.contains(&self.change) && it.branches().contains(&self.change.branch)
        };
        let Some(maker) = transactions.find(has_made_it) else { return Ok(None) };
        let Context { issue, epic, .. } = Context::load(repo, maker.goal_context())?;
        let mut parts = maker.parts().iter().filter(|part| !part.closes);
        let Some(part) = parts.find(|part| maker.branch_of(part) == self.change.branch) else {
            let (task, goal) = (maker.task.clone(), maker.plan.goal.clone());
            return Ok(Some(GoalText { task, goal, issue, epic }));
        };
        // A part is to do only its own share, so the whole issue is its larger plan.
        let goal =
            Goal { epic_url: Some(maker.plan.goal.issue_url.clone()), ..self.goal_of_its_own() };
        let text =
            format!("# {}\n\n{}\n\nIts files: {}\n", part.title, part.body, some_of(&part.paths));
        Ok(Some(GoalText { task: self.task_of_its_own(), goal, issue: text, epic: issue }))
    }

    fn task_of_its_own(&self) -> TaskId {
        let branch = || TaskId::for_name(self.change.branch.as_str());
        self.change.number.map_or_else(branch, TaskId::for_pull_request)
    }

    fn goal_of_its_own(&self) -> Goal {
        Goal { issue_url: self.change.url.clone(), from_old_change: true, ..Goal::default() }
    }

    fn own_goal(&self, connected: &Connected, progress: &Progress) -> Result<GoalText> {
        progress.warn(&format!("{} names no issue, so its own description is the goal; an issue (--issue) gives a better one", self.change.url));
        let text = self.description(&connected.workspace.repo, &connected.base.commit)?;
        Ok(GoalText::of_text(self.task_of_its_own(), self.goal_of_its_own(), text))
    }
}
