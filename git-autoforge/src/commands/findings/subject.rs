//! The change whose findings are listed, and the task that keeps its rulings.

use super::Args;
use crate::git::Repo;
use crate::journal::{self, History, Task, Transaction, TransactionKind};
use crate::model::text::{counted, shell_word};
use crate::model::{
    ChangeRef, CommitId, Exit, FindingKey, PrNumber, Result, ReviewHistory, TaskId,
};
use crate::phase::{Context, IssueReader};
use crate::replan::EarlierAttempts;
use crate::run::own_history;
use crate::target::{Connected, Target, Trust, closing_issue, own_logins};
use crate::ui::Progress;
use crate::workspace::Workspace;
use crate::{forge, reviews};

pub struct Subject {
    pub target: Target,
    pub task: TaskId,
    pub login: Option<String>,
    base: CommitId,
    from_files: ReviewHistory,
    include_outsiders: bool,
}

impl Subject {
    pub fn find(repo: Repo, args: &Args, progress: &Progress) -> Result<(Self, Workspace)> {
        let from_files = reviews::from_files(&args.findings)?;
        let histories = journal::read_all(&repo)?;
        let named = args.target.as_deref().and_then(|name| task_named(&histories, name));
        let argument =
            named.and_then(Task::change).map(ChangeRef::name).or_else(|| args.target.clone());
        let latest = named.and_then(Task::latest).filter(|it| it.plan.forge_repo.is_none());
        let base = latest.map(|latest| latest.plan.base_branch.clone());
        let find = |name: Option<&str>| {
            Target::find(repo.clone(), "findings", name, base.clone(), progress)
        };
        let (target, connected) = match find(argument.as_deref()) {
            Err(error)
                if error.exit == Exit::Usage
                    && let Some(name) = &argument =>
            {
                let number = pull_request_of_task(&repo, name, progress)?.ok_or(error)?;
                find(Some(&number.0.to_string()))?
            }
            found => found?,
        };

        let tasks = histories.iter().map(|stored| &stored.task);
        let concerned = tasks.filter_map(|task| last_on(task, &target.change));
        let concerned = concerned.max_by_key(|it| it.updated);
        let task = match named.map(|task| &task.id).or(concerned.map(|it| &it.task)) {
            Some(task) => task.clone(),
            None => {
                let silent = Progress::silent();
                target.goal_text(&connected, None, None, IssueReader::of_insiders(&silent))?.task
            }
        };
        // The ids must be those that the agent was given.
        let include_outsiders =
            args.include_outsiders || concerned.is_some_and(|it| it.options.include_outsiders);
        let Connected { workspace, login, base } = connected;
        Ok((
            Self { target, task, login, base: base.commit, from_files, include_outsiders },
            workspace,
        ))
    }

    /// The command that lists its findings.
    pub fn command(&self) -> String {
        format!("git autoforge findings {}", shell_word(&self.target.change.name()))
    }

    /// The findings as a replan would read them, before any ruling.
    pub fn read(&self, workspace: &Workspace, progress: &Progress) -> Result<ReviewHistory> {
        let Self { target, include_outsiders, .. } = self;
        progress.stage(&format!("reading the reviews of {}", target.change.url));
        let stored = journal::read(&workspace.repo, &self.task)?;
        if let Err(damage) = stored.check_whole() {
            progress.warn(&damage.message);
        }
        let task = &stored.task;
        let own_logins = &own_logins(task, self.login.clone());
        let trust = Trust { own_logins, ..Trust::outsiders(*include_outsiders) };
        let is_on_it = |it: &&Transaction| {
            it.plan.kind == TransactionKind::Run && it.change() == Some(&target.change)
        };
        let reviewed = match task.transactions.iter().rfind(is_on_it) {
            Some(run) if target.pull.is_none() => own_history(run, &target.head),
            _ => target.reviews(workspace, &self.base, trust)?.history,
        };
        let replanned = self
            .last_replan(task)
            .map(|it| {
                Context::load(&workspace.repo, &it.plan.context)
                    .map(|context| (it, context.findings))
            })
            .transpose()?;
        let stored = replanned.into_iter().flat_map(|(replan, findings)| {
            let ruled_out = replan.plan.spec.iter().flat_map(|spec| &spec.ruled_out);
            findings.into_iter().chain(ruled_out.map(|it| it.finding.clone()))
        });
        // A run that has moved on to a replacement keeps no reviews of the old branch.
        let has_no_reviews = target.pull.is_none() && reviewed.rounds.is_empty();
        let from_files = match self.from_files.rounds[..] {
            [] => ReviewHistory::from_stored(stored.filter(|it| {
                let is_added = it.key.as_ref().is_some_and(FindingKey::is_added);
                let is_in_file = it.key.as_ref().is_some_and(FindingKey::is_in_file);
                it.attempt.is_none() && !is_added && (is_in_file || has_no_reviews)
            })),
            _ => self.from_files.clone(),
        };
        let mut history = reviews::merge(reviewed, from_files);
        let earlier = EarlierAttempts::of(task, target);
        earlier.add_to(
            &mut history,
            workspace,
            task,
            Some(&target.change.url),
            *include_outsiders,
        )?;
        history.warnings.iter().for_each(|warning| progress.warn(warning));
        if history.withheld > 0 {
            let comments = counted(history.withheld, "comment");
            progress.warn(&format!(
                "withheld {comments} from people without write access; --include-outsiders reads them"
            ));
        }
        Ok(history)
    }

    pub fn with_rulings(
        &self,
        workspace: &Workspace,
        mut history: ReviewHistory,
    ) -> Result<ReviewHistory> {
        let rulings = self.target.rulings(&workspace.repo, &self.task)?;
        rulings.apply(&mut history);
        rulings.apply_to_earlier_attempts(&mut history);
        Ok(history)
    }

    /// It has the findings that were read from files.
    fn last_replan<'a>(&self, task: &'a Task) -> Option<&'a Transaction> {
        task.transactions.iter().rfind(|it| {
            let old = it.plan.old.as_ref().filter(|_| it.plan.kind == TransactionKind::Replan);
            old.is_some_and(|old| old.change.is(&self.target.change))
        })
    }
}

/// By its own name or its issue's number. The number of a pull request means that pull request.
fn task_named<'a>(histories: &'a [History], name: &str) -> Option<&'a Task> {
    let issue = name.trim_start_matches('#').parse().ok().map(TaskId::for_issue);
    let mut tasks = histories.iter().map(|stored| &stored.task);
    tasks.find(|task| task.id.as_str() == name || Some(&task.id) == issue.as_ref())
}

/// For a task that has no journal yet, and so only the name that `status` shows.
fn pull_request_of_task(repo: &Repo, name: &str, progress: &Progress) -> Result<Option<PrNumber>> {
    if let Some(number) = name.strip_prefix("pr-").and_then(|number| number.parse().ok()) {
        return Ok(Some(PrNumber(number)));
    }
    let issue = name.parse().ok().as_ref().and_then(TaskId::issue_number);
    let Some(issue) = issue else { return Ok(None) };
    let subject = |_: &_| Some(forge::Subject::Issue(issue));
    let Some(host) = forge::connect(repo, subject, progress)?.1 else { return Ok(None) };
    let open = host.open_pull_requests_about(issue)?;
    Ok(Some(match closing_issue(host.as_ref(), &open, issue)[..] {
        [only] => only.number,
        // Its refusal names the pull requests that there are.
        _ => PrNumber(issue),
    }))
}

fn last_on<'a>(task: &'a Task, change: &ChangeRef) -> Option<&'a Transaction> {
    task.transactions.iter().rfind(|it| it.changes().any(|known| known.is(change)))
}
