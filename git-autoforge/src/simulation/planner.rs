//! What a run reads of its pull request, and the jobs and replans that it prepares.

use super::invariants::{Planned, Read};
use super::plans;
use super::world::Instance;
use crate::config;
use crate::forge::{BaseTip, CheckState, Requirements};
use crate::git::merges::Merge;
use crate::journal::{Event, JobSpec, Journal, Plan, Transaction};
use crate::model::{
    CommitId, Error, Phase, Result, ReviewHistory, TransactionId, VerificationFailure,
};
use crate::run::{JobRequest, Planner, Poll, PullSnapshot, own_rounds};
use crate::triage::{Case, judge};

/// Low, so that a short schedule has replans and reaches their limit.
pub static REVIEW: config::ReviewSettings = config::ReviewSettings {
    soft_rounds: 2,
    hard_rounds: 2,
    escalate: config::Escalate::Stuck,
    authors: None,
    wait: super::waiting::WAIT,
    wait_for: Vec::new(),
    floor: crate::model::Severity::Minor,
};
pub const REPLAN_LIMIT: u32 = 1;

impl Planner for Instance<'_> {
    fn snapshot(&self, run: &Transaction) -> Result<PullSnapshot> {
        self.world().require_forge_is_up()?;
        self.read(|world| {
            let pull = &world.forge.pull(run.change().unwrap().number.unwrap()).truth;
            let (state, head) = (pull.state, pull.head.clone());
            let base = world.base_status(run, &pull.base.clone(), &head);
            let Poll { checks, responses } = world.responses_to(&head);
            let fails = world.record.failing_checks.contains(&head)
                || checks.all.iter().any(|check| check.state == CheckState::Failed);
            let failure =
                VerificationFailure { commit: Some(head.to_string()), ..Default::default() };
            let rounds = world.with_rounds_of_bot(own_rounds(run), &head);
            let history = ReviewHistory {
                head_is_newer: rounds.last().is_some_and(|it| it.head != Some(head.to_string())),
                rounds,
                failures: Vec::from_iter(fails.then_some(failure)),
                responses,
                ..ReviewHistory::default()
            };
            let (rounds, head_is_newer) = (&history.rounds, history.head_is_newer);
            let case = Case { rounds, head_is_newer, ..Case::default() };
            let judgement = judge(case, Err(Error::unavailable("it has no commits")), &REVIEW);
            let has_candidate = run.candidate().is_some_and(|it| world.record.has(&head, &it.head));
            let fails = fails || matches!(base.merge, Merge::Conflicts(_));
            let seconds = world.forge.seconds;
            let read_made = Read::PullSnapshot { state, head: head.clone(), fails, seconds };
            (
                read_made,
                PullSnapshot {
                    state,
                    head,
                    base,
                    history,
                    transcript: String::new(),
                    checks,
                    has_candidate,
                    judgement,
                },
            )
        })
    }

    fn poll(&self, run: &Transaction, head: &CommitId) -> Result<Option<Poll>> {
        self.world().require_forge_is_up()?;
        self.read(|world| {
            world.count_poll(self.clone, run, head);
            let pull = world.forge.pull(run.change().unwrap().number.unwrap());
            let is_same = pull.is_open() && pull.truth.head == *head;
            (Read::Checks, is_same.then(|| world.responses_to(head)))
        })
    }

    fn requirements(&self, _: &Transaction) -> Requirements {
        self.world().responders.requirements()
    }

    fn had_checks(&self, _: &Transaction, _: &PullSnapshot) -> Result<bool> {
        Ok(self.world().responders.has_check())
    }

    fn assign(
        &self,
        _: &Journal<'_>,
        run: &Transaction,
        snapshot: &PullSnapshot,
        request: JobRequest,
    ) -> Result<JobSpec> {
        let (phase, round) = (request.phase(), request.round());
        self.read(|world| {
            let mut spec = plans::spec(phase, snapshot.head.clone(), round);
            spec.base = snapshot.base.tip.commit.clone();
            if let JobRequest::Fix { findings, keys, .. } = request {
                spec.finding_ids = findings.into_iter().map(|finding| finding.id).collect();
                spec.fingerprints = keys;
                spec.threads = world.threads_for_fix(run);
            }
            (Read::Branch, spec)
        })
    }

    fn escalate(
        &self,
        journal: &mut Journal<'_>,
        run: &TransactionId,
        _reason: String,
        _force: bool,
    ) -> Result<Option<String>> {
        let number = journal.transaction(run)?.change().unwrap().number.unwrap();
        let (id, plan) = self.read(|world| {
            let (id, old) = (world.faults.rng.u128(..).into(), world.forge.pull(number));
            let BaseTip { branch: base_branch, commit: base } = world.base.tip(&old.truth.base);
            let spec = plans::spec(Phase::ReplanReexecute, base.clone(), 1);
            let plan = Plan {
                spec: Some(JobSpec { base: base.clone(), ..spec }),
                base_branch,
                base,
                parent: Some(run.clone()),
                holder: plans::holder(&world.setup, self.clone),
                earlier_escalations: journal.task().escalation_count(),
                ..plans::replan(&world.setup, &id, &old.truth, old.state_changes)
            };
            // What people did to it before the plan is part of the plan.
            world.forge.pull_mut(number).was_reopened = false;
            world.record.plans.push(Planned::of(&id, &plan));
            world.reach("a run escalates");
            (Read::Branch, (id, plan))
        })?;
        journal.record(&id, Event::Prepared { plan: Box::new(plan) })?;
        journal.share().map(|()| None)
    }
}
