//! Keeps a run's pull request mergeable. git finds the conflicts, so every forge behaves the same.

use super::steps::still_open;
use crate::engine::{Flow, State, conflicts_in, pause, record};
use crate::forge::{BaseTip, PrState};
use crate::git::merges::Merge;
use crate::job::base_of;
use crate::journal::{self, Concern, Effect, Event, ResumeWith, Transaction};
use crate::model::{ChangeRef, CommitId, Result, VerificationFailure};
use crate::target::{MergedPart, Target};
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
    /// Whether the forge still shows a base that was merged or deleted.
    pub shows_old_base: bool,
    /// The head merged with the tip, if the part below was squashed into that and the head has not
    /// been brought up to date.
    pub update: Option<CommitId>,
}

impl BaseStatus {
    pub(super) fn read(workspace: &Workspace, run: &Transaction, target: &Target) -> Result<Self> {
        let (Workspace { repo, connection, .. }, head) = (workspace, &target.head);
        let known = base_of(run);
        if target.state != PrState::Open {
            let merge = Merge::Clean(head.clone());
            return Ok(Self {
                tip: known,
                merge,
                to_validate: None,
                shows_old_base: false,
                update: None,
            });
        }
        let shown = target.pull.as_ref().map_or(&known.branch, |pull| &pull.base);
        let below = target.merged_below(workspace, shown)?;
        // A forge moves a part by itself only if the branch below is deleted.
        let branch = below.as_ref().filter(|it| it.branch == *shown).map_or(shown, |it| &it.into);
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
        let below = below.filter(|below| below.into == tip.branch);
        let update =
            below.map(|it| after_squash(workspace, &it, &tip, head)).transpose()?.flatten();
        for commit in to_validate.iter().chain(retargeted).chain(&update) {
            journal::pin(repo, &run.task, commit)?;
        }
        let shows_old_base = target.pull.is_some() && tip.branch != *shown;
        Ok(Self { tip, merge, to_validate, shows_old_base, update })
    }

    /// Journals a change of the pull request's base, and makes it on the forge if that has not.
    pub(super) fn follow(&self, state: State<'_>, change: &ChangeRef) -> Flow {
        let BaseTip { branch, commit: base } = self.tip.clone();
        if branch != state.transaction.plan.base_branch {
            return Err(record(Event::Retargeted { branch, base }));
        }
        // Every write belongs to a job, so this waits for the run's first.
        let has_job = state.transaction.job().is_some();
        let Some(number) = change.number.filter(|_| self.shows_old_base && has_job) else {
            return Ok(());
        };
        let effect = Effect::ChangeBase { number, base: branch.clone() };
        let guard = || state.get_approval().and_then(|()| still_open(state, change));
        let invocation = state.deliver(effect, guard)?;
        if state.status(change)?.pull_request.as_ref().is_some_and(|pull| pull.base == branch) {
            return Ok(());
        }
        state.require(invocation)?;
        let reason = format!(
            "the base of {} was merged or deleted; change it to {branch}, then continue",
            change.url
        );
        Err(pause(ResumeWith::Continue, reason))
    }

    /// The merge that brings the head up to date, with the reason to give a fixer if it fails.
    pub(super) fn pending_update(
        &self,
        head: &CommitId,
    ) -> Option<(&CommitId, VerificationFailure)> {
        let problem = "it fails validation. The part below was squashed into that base, so keep the base's version of its work";
        Some((self.update.as_ref()?, self.failure(head, problem)))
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

/// `None` if the head needs no update, or if the base conflicts with the head's own work too.
fn after_squash(
    workspace: &Workspace,
    below: &MergedPart,
    tip: &BaseTip,
    head: &CommitId,
) -> Result<Option<CommitId>> {
    let repo = &workspace.repo;
    let forks =
        (repo.fork_point(head, below.head.as_str())?, repo.fork_point(head, tip.commit.as_str())?);
    let (Some(squashed), Some(on_base)) = forks else { return Ok(None) };
    // A true merge has put that commit on the base, and an update has brought a newer one from there.
    if on_base == squashed || !repo.is_ancestor(&on_base, &squashed)? {
        return Ok(None);
    }
    let message = format!("Merge {}, which now has the part below", tip.branch);
    match repo.merge_after_squash((&tip.commit, head), &squashed, &message)? {
        Merge::Clean(merge) => {
            workspace.signed(&[head.clone(), tip.commit.clone()], &merge).map(Some)
        }
        Merge::Conflicts(_) | Merge::Unknown(_) => Ok(None),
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
