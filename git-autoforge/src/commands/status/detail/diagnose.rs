//! The diagnosis in the detail view. It is the only part of `status` that fetches commits.

use super::Detail;
use crate::commands::status::row::PullRow;
use crate::commands::status::scope::Scope;
use crate::config::Config;
use crate::forge::{PrState, Provider, PullRequest};
use crate::journal::Task;
use crate::model::{Error, Result, ReviewHistory};
use crate::run::own_history;
use crate::target::{Reviewed, fetch_reviewed, remedy_command};
use crate::triage::{Diagnosis, FIRST_ROUND, Remedy, Verdict};

impl Detail {
    pub(super) fn diagnose_pull(
        &mut self,
        provider: &dyn Provider,
        pull: &PullRequest,
        row: &PullRow,
        history: &ReviewHistory,
        scope: &Scope,
        config: &Config,
    ) {
        let fetched = match scope.repo.as_ref().zip(scope.remote.as_ref()) {
            _ if history.rounds.is_empty() => Err(Error::unavailable("nothing has been reviewed")),
            None => Err(Error::usage("the reviewed commits can be read only in a clone")),
            Some((repo, remote)) => match fetch_reviewed(repo, remote, provider, pull, history) {
                Ok(base) => Ok((repo, base)),
                Err(error) => {
                    self.report.warnings.push(error.message);
                    Err(Error::unavailable("the reviewed commits could not be fetched"))
                }
            },
        };
        let stored = scope.histories.iter().find(|stored| stored.task.id == row.task);
        let transactions = stored.map_or(&[][..], |stored| &stored.task.transactions);
        let reviewed = Reviewed { history, branch: &pull.branch, head: &pull.head, transactions };
        let commits = fetched.as_ref().map(|(repo, base)| (*repo, base)).map_err(Error::clone);
        let diagnosis = reviewed.diagnose(commits, config);
        let next = match (diagnosis.remedy, row.verdict) {
            _ if pull.state != PrState::Open => None,
            _ if row.is_next_from_journal => row.next.clone(),
            (Remedy::Replan, _) if row.escalation_count >= config.replan.limit => {
                Some(format!("git autoforge replan {} --force", scope.name_of(pull.number)))
            }
            (Remedy::Continue, Verdict::AwaitingReview | Verdict::Unreviewed | Verdict::Clean) => {
                row.next.clone()
            }
            // Too early to diagnose, so only the verdict has anything to say.
            (Remedy::Continue, Verdict::Stuck | Verdict::NeedsPerson)
                if history.rounds.len() < FIRST_ROUND =>
            {
                row.next.clone()
            }
            (remedy, _) => {
                Some(remedy_command(remedy, Some(provider), &scope.name_of(pull.number)))
            }
        };
        self.diagnosis = Some(Diagnosis { next, ..diagnosis });
    }

    /// A run on a branch without a pull request has its reviews and their commits in this clone.
    pub(super) fn diagnose_branch(&mut self, task: &Task, scope: &Scope) -> Result<()> {
        if let (Some(repo), Some(run)) = (&scope.repo, task.latest())
            && let Some(change) = run.change.as_ref().filter(|change| change.number.is_none())
            && let (Some(review), Some(job)) = (run.reviews().last(), run.job())
        {
            let head = run.published_head.as_ref().unwrap_or(&review.head);
            let mut history = own_history(run, head);
            scope.rulings(&task.id, change).apply(&mut history);
            let (history, transactions) = (&history, &task.transactions);
            let config = scope.config(Some(&run.plan.settings), &mut self.report.warnings)?;
            let reviewed = Reviewed { history, branch: &change.branch, head, transactions };
            let next = self.report.tasks.first().and_then(|task| task.next.clone());
            self.diagnosis =
                Some(Diagnosis { next, ..reviewed.diagnose(Ok((repo, &job.spec.base)), &config) });
        }
        Ok(())
    }
}
