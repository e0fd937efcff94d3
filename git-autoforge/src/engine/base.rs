//! Takes a new change to the branch that its base was merged into, or renamed to. Pure.

use super::{Flow, State, Step, record};
use crate::git::merges::Merge;
use crate::journal::{Candidate, Concern, Effect, Event, Job, Outcome, TransactionKind};
use crate::model::CommitId;
use crate::model::text::some_of;
use crate::ui::program_name;

impl State<'_> {
    /// Comes before the other steps of the job that opens a pull request, and so is passed again
    /// before each of its hand-offs.
    pub fn follow_base(self) -> Flow {
        let (transaction, plan) = (self.transaction, &self.transaction.plan);
        let job = transaction.job().filter(|job| job.opens_a_change());
        let Some((job, candidate)) = job.zip(transaction.candidate()) else { return Ok(()) };
        let is_closing = transaction.left_open().is_some()
            || job
                .invocations
                .iter()
                .any(|it| matches!(it.effect, Effect::Close { .. }) && it.handoffs > 0);
        if is_closing {
            return Ok(());
        }
        if !transaction.is_running_something()
            && self.base_may_be_gone(job)?
            && let Some(tip) = self.new_base()?.cloned()
        {
            return Err(record(Event::Retargeted { branch: tip.branch, base: tip.commit }));
        }
        match &job.left_on {
            None => self.validate_rebased(job),
            Some(_) if !transaction.is_frozen() => Err(self.rebase(job)?),
            // The loop checks this before it ends, and has a fixer to merge the base.
            Some(_) if plan.kind == TransactionKind::Run => Ok(()),
            Some(_) => self.validate_pushed(candidate),
        }
    }

    /// The default branch is never deleted and rarely renamed, so it is looked for only once the
    /// forge has refused it as a base, or shows another.
    fn base_may_be_gone(self, job: &Job) -> Flow<bool> {
        let plan = &self.transaction.plan;
        if plan.base_branch != plan.default_branch {
            return Ok(true);
        }
        Ok(match self.transaction.opened.first().filter(|change| change.number.is_some()) {
            Some(change) => {
                let pull = self.status(change)?.pull_request.as_ref();
                pull.is_some_and(|pull| pull.base != plan.base_branch)
            }
            None => job.invocations.iter().any(|it| {
                matches!(it.effect, Effect::Open { .. }) && it.outcome() == Some(Outcome::Failed)
            }),
        })
    }

    fn rebase(self, job: &Job) -> Flow<Step> {
        let why = match self.on_new_base()? {
            Merge::Clean(moved) => return Ok(record(Event::Checked { candidate: moved.clone() })),
            Merge::Conflicts(paths) => conflicts_in(paths),
            Merge::Unknown(why) => why.clone(),
        };
        let branch = &self.transaction.plan.base_branch;
        // Resolving the conflict would change the tree that a split has to keep.
        if self.transaction.plan.split.is_some() {
            return Ok(record(Event::Rejected {
                problems: vec![format!(
                    "the base was merged or renamed, and is now {branch}, where {why}. \
                     Merge it into the old branch, then split again."
                )],
            }));
        }
        let from = job.left_on.as_ref().unwrap_or(&job.spec.start);
        Ok(self.send_back(job, vec![rebase_request(branch.as_str(), job, from, &why)]))
    }

    /// The agent never saw the new base, so a failure on it is for the agent to fix, not a rejection.
    fn validate_rebased(self, job: &Job) -> Flow {
        if job.earlier_starts.is_empty() {
            return Ok(());
        }
        self.accept(job, |problems| self.send_back(job, problems))
    }

    /// What is pushed is never rewritten, so it is validated as the forge would merge it.
    fn validate_pushed(self, candidate: &Candidate) -> Flow {
        let concern = Concern::Unmerged(candidate.head.clone());
        if self.transaction.waived.contains(&concern) {
            return Ok(());
        }
        let problem = match self.on_new_base()? {
            Merge::Clean(merged) => match self.validate_each(merged, &self.transaction.base)? {
                Some((_, failure)) => failure,
                None => return Ok(()),
            },
            Merge::Conflicts(paths) => conflicts_in(paths),
            Merge::Unknown(why) => format!("the merge could not be tried: {why}"),
        };
        let plan = &self.transaction.plan;
        let reason = format!(
            "the base was merged or renamed, and became {} after {} was pushed, and there {problem}\n\
             With --force it is published as it is, and `{program} run --pr` can then merge the base.",
            plan.base_branch,
            self.transaction.branches()[0],
            program = program_name()
        );
        self.pause_unless_waived(concern, reason)
    }
}

/// Completes a sentence about a merge or a rebase.
pub fn conflicts_in(paths: &[String]) -> String {
    match paths {
        [] => "it has conflicts".into(),
        paths => format!("it has conflicts in {}", some_of(paths)),
    }
}

/// Asks whoever does the work to move it from the commit `from` to the job's new start.
pub fn rebase_request(branch: &str, job: &Job, from: &CommitId, why: &str) -> String {
    format!(
        "the base was merged or renamed, and is now {branch}. The work could not be moved there ({why}); \
         run `git rebase --onto {} {from}`, and resolve what conflicts",
        job.spec.start
    )
}
