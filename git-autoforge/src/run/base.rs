//! Keeps a run's pull request mergeable. git finds the conflicts, so every forge behaves the same.

use crate::engine::{Flow, State, conflicts_in, record};
use crate::forge::{BaseTip, PrState};
use crate::git::merges::Merge;
use crate::job::base_of;
use crate::journal::{self, Concern, Event, Transaction};
use crate::model::{CommitId, Result, VerificationFailure};
use crate::target::Target;
use crate::workspace::Workspace;

/// The fixer's prompt names it.
const FAILURE: &str = "merge with the base";

/// How a pull request's head relates to its base.
#[derive(Clone, Debug)]
pub struct BaseStatus {
    pub tip: BaseTip,
    pub merge: Merge<CommitId>,
    /// The head merged with [`Transaction::base`], unless it has that in its history. It is not
    /// the tip that is used: a busy base would move again during each validation.
    pub to_validate: Option<CommitId>,
    /// Whether the forge still shows a base that was deleted.
    pub shows_deleted_base: bool,
}

impl BaseStatus {
    pub(super) fn read(workspace: &Workspace, run: &Transaction, target: &Target) -> Result<Self> {
        let (Workspace { repo, connection, .. }, head) = (workspace, &target.head);
        let known = base_of(run);
        if target.state != PrState::Open {
            let merge = Merge::Clean(head.clone());
            return Ok(Self { tip: known, merge, to_validate: None, shows_deleted_base: false });
        }
        let branch = target.pull.as_ref().map_or(&known.branch, |pull| &pull.base);
        let tip = match connection.refresh_base(repo, branch)? {
            Some(tip) => tip,
            None => {
                let deleted = BaseTip { branch: branch.clone(), commit: run.base.clone() };
                connection.successor_of(repo, &deleted, &run.plan.default_branch)?
            }
        };
        let merge = repo.trial_merge(&tip.commit, head)?;
        let with_known =
            if tip == known { merge.clone() } else { repo.trial_merge(&known.commit, head)? };
        let to_validate = match with_known {
            Merge::Clean(commit) if commit != *head => Some(commit),
            _ => None,
        };
        let retargeted = Some(&tip.commit).filter(|_| tip.branch != known.branch);
        for commit in to_validate.iter().chain(retargeted) {
            journal::pin(repo, &run.task, commit)?;
        }
        let shows_deleted_base = target.pull.is_some() && tip.branch != *branch;
        Ok(Self { tip, merge, to_validate, shows_deleted_base })
    }

    /// Journals a change of the pull request's base.
    pub(super) fn follow(&self, state: State<'_>) -> Flow {
        let BaseTip { branch, commit: base } = self.tip.clone();
        if branch != state.transaction.plan.base_branch {
            return Err(record(Event::Retargeted { branch, base }));
        }
        Ok(())
    }

    pub(super) fn conflict(&self, head: &CommitId) -> Option<VerificationFailure> {
        let Merge::Conflicts(paths) = &self.merge else { return None };
        Some(self.failure(head, &conflicts_in(paths)))
    }

    /// Validates the head together with its base. To be called once nothing else is left to fix.
    pub(super) fn validate(
        &self,
        state: State<'_>,
        head: &CommitId,
        is_validated: impl Fn(&CommitId) -> bool,
    ) -> Flow<Option<VerificationFailure>> {
        let branch = &self.tip.branch;
        if let Merge::Unknown(why) = &self.merge {
            let reason = format!(
                "could not find out whether {} conflicts with {branch}: {why}. \
                 Fix that and continue, or check it yourself and continue with --force.",
                head.short()
            );
            state.pause_unless_waived(Concern::Unmerged(head.clone()), reason)?;
        }
        if self.shows_deleted_base {
            state.warn(format!(
                "the pull request's base was deleted; change its base to {branch}"
            ))?;
        }
        let Some(merge) = self.to_validate.as_ref().filter(|merge| !is_validated(merge)) else {
            return Ok(None);
        };
        let mut failure = state.validate_on(merge, &state.transaction.base)?;
        // What was wrong with the base may have been fixed since.
        if let (Some(_), Merge::Clean(latest)) = (&failure, &self.merge) {
            failure = state.validate_on(latest, &self.tip.commit)?;
        }
        let Some(failure) = failure else { return Ok(None) };
        let described = self.failure(head, &failure.text);
        if !failure.fails_on_base {
            return Ok(Some(described));
        }
        let reason = format!(
            "{}\nFix {branch} and continue, or continue with --force to leave this unchecked.",
            described.text.trim_end()
        );
        state.pause_unless_waived(Concern::Unmerged(head.clone()), reason).map(|()| None)
    }

    fn failure(&self, head: &CommitId, problem: &str) -> VerificationFailure {
        let BaseTip { branch, commit } = &self.tip;
        VerificationFailure {
            name: FAILURE.into(),
            commit: Some(head.to_string()),
            text: format!("when this change is merged with {branch} at {commit}, {problem}"),
            url: None,
        }
    }
}

/// Whether the base is gone or conflicts. A forge may start no check on a conflict, so a wait for
/// one has to end. It makes no call to the forge's API.
pub(super) fn ends_a_wait(
    workspace: &Workspace,
    run: &Transaction,
    head: &CommitId,
) -> Result<bool> {
    let Workspace { repo, connection, .. } = workspace;
    let tip = connection.refresh_base(repo, &run.plan.base_branch)?;
    tip.map_or(Ok(true), |tip| repo.would_conflict(&tip.commit, head))
}
