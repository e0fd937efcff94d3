//! The one reader of a change's reviews.

use super::Target;
use crate::forge::discussion::Discussion;
use crate::forge::{Checks, ForgeError, Host, PullRequest};
use crate::git::Repo;
use crate::journal::{self, Task};
use crate::model::{ChangeRef, CommitId, Result, ReviewHistory, TaskId};
use crate::reviews::Rulings;
use crate::workspace::Workspace;
use crate::{config, reviews};

/// Everything that was said about a change.
#[derive(Default)]
pub struct Reviews {
    pub history: ReviewHistory,
    pub transcript: String,
    pub reviewers: Vec<String>,
    /// The ids of the approvals that stand.
    pub approvals: Vec<String>,
    /// The checks of its head.
    pub checks: Checks,
}

/// Whose comments to read, besides those of people with write access.
#[derive(Clone, Copy, Default)]
pub struct Trust<'a> {
    pub outsiders: bool,
    /// The logins that autoforge posts as. From a fork they have no write access, but their
    /// reviews still count.
    pub own_logins: &'a [Option<String>],
}

impl Trust<'_> {
    pub fn outsiders(outsiders: bool) -> Self {
        Self { outsiders, ..Self::default() }
    }
}

/// The user's login, and those that have held the task.
pub fn own_logins(task: &Task, user: Option<String>) -> Vec<Option<String>> {
    let earlier = task.transactions.iter().flat_map(|it| it.logins.iter().cloned());
    earlier.chain([user]).collect()
}

/// From all the journals in this clone.
pub fn rulings_on(repo: &Repo, task: &TaskId, change: &ChangeRef) -> Result<Rulings> {
    let histories = journal::read_all(repo)?;
    Ok(Rulings::among(histories.iter().map(|history| &history.task), task, change))
}

impl Reviews {
    pub fn read(
        host: &dyn Host,
        pull: &PullRequest,
        settings: &config::ReviewSettings,
        trust: Trust<'_>,
    ) -> Result<Self, ForgeError> {
        let mut discussion = host.discussion(pull, &reviews::authors(settings))?;
        let roles = reviews::Roles::of(pull, &discussion);
        let mut history = Self::history_in(&mut discussion, settings, trust);
        roles.mark_author(&mut history);
        Ok(Self {
            history,
            transcript: reviews::transcript(pull, &discussion, &roles, trust.outsiders),
            reviewers: discussion.human_reviewers(),
            approvals: discussion.approvals().into_iter().map(|it| it.id).collect(),
            checks: discussion.checks,
        })
    }

    /// For a discussion that was fetched together with many others.
    pub fn history_in(
        discussion: &mut Discussion,
        settings: &config::ReviewSettings,
        trust: Trust<'_>,
    ) -> ReviewHistory {
        for comment in &mut discussion.comments {
            let is_author = |login: &String| comment.post.login() == Some(login);
            comment.post.by_insider |= trust.own_logins.iter().flatten().any(is_author);
        }
        reviews::remove_own_replies(discussion);
        reviews::from_discussion(discussion, settings, trust.outsiders)
    }
}

impl Target {
    pub fn rulings(&self, repo: &Repo, task: &TaskId) -> Result<Rulings> {
        let description = self.pull.as_ref().map_or("", |pull| &pull.body);
        Ok(rulings_on(repo, task, &self.change)?.with_description(description))
    }

    /// A branch without a pull request has no reviews here, only a description.
    pub fn reviews(
        &self,
        workspace: &Workspace,
        base: &CommitId,
        trust: Trust<'_>,
    ) -> Result<Reviews> {
        let (Some(pull), Some(host)) = (&self.pull, workspace.connection.host()) else {
            let transcript = self.description(&workspace.repo, base)?;
            return Ok(Reviews { transcript, ..Reviews::default() });
        };
        // The forge's head can lag behind the one that git reported.
        let pull = PullRequest { head: self.head.clone(), ..pull.clone() };
        let reviews = Reviews::read(host, &pull, &workspace.config.review, trust)?;
        reviews.history.check_limits().map(|()| reviews)
    }
}
