//! One clone's machine: its supervisors, its worktree, its hooks and its terminal.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::Value;

use super::faults::Ending;
use super::invariants::rule;
use super::script::Moment;
use super::storage::Entries;
use super::world::{Instance, World};
use super::{proof, steering};
use crate::engine::{
    CheckOutcome, CheckedResult, Decision, Executor, Process, Prompter, TamperCheck,
};
use crate::forge::{BaseTip, PullRequest};
use crate::git::merges::Merge;
use crate::journal::{
    Answer, BlockedReport, Candidate, Comparison, Effect, Invocation, JobSpec, Outcome, RunReview,
    Transaction,
};
use crate::model::{CommitId, Finding, InvocationId, Phase, PrNumber, Result};
use crate::session::decide::JobFiles;

#[derive(Default)]
pub struct Machine {
    pub journal: Entries,
    /// Whether a process is running here.
    pub is_busy: bool,
    /// What supervisors hold, whether or not their process lived to see it.
    pub captures: BTreeMap<InvocationId, Answer>,
    /// The worktree's HEAD.
    pub head: Option<CommitId>,
    /// Whether the work there is finished, and nobody has asked for it to be done again.
    pub work_is_done: bool,
    /// The validation commands that have given their answer on it.
    pub answered: Vec<Effect>,
    pub finds_something: bool,
    pub awaits_a_person: bool,
    /// Counts changes to the hooks; the user has accepted those up to `trusted_hooks`.
    pub hooks: u64,
    pub trusted_hooks: u64,
    pub saw_reopened: Vec<PrNumber>,
}

/// How good a piece of work is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Quality {
    Good,
    FailsValidation,
    BreaksOldTest,
    /// A fix that goes beyond its findings, which may be pushed all the same.
    Oversized,
    FailsAudit,
    /// The top of a stack in which a lower part fails validation.
    BadCut,
    Correctable,
    Untrustworthy,
    Blocked,
}

impl World {
    /// An agent or a person does the present job.
    pub fn do_work(&mut self, clone: usize, transaction: &Transaction) {
        use Quality::*;
        let JobSpec { phase, start, .. } = &transaction.job().unwrap().spec;
        let machine = &mut self.machines[clone];
        (machine.head, machine.work_is_done) = (Some(start.clone()), true);
        machine.answered.clear();
        if *phase == Phase::Audit {
            return self.record.proof.audited.push(start.clone());
        }
        if *phase == Phase::Review {
            let scripted = self.script.reviews.pop_front();
            machine.finds_something = scripted.unwrap_or_else(|| self.faults.percent(60));
            self.record.reviewed_clean.extend((!machine.finds_something).then(|| start.clone()));
            return;
        }
        if *phase == Phase::Fix && self.record.is_validated(start) && self.faults.percent(10) {
            return self.reach("a fixer declines everything");
        }
        let poor = [Correctable, Correctable, Correctable, FailsValidation, Untrustworthy, Blocked];
        let poor = match phase {
            Phase::Design => vec![Correctable, Blocked],
            Phase::Split if transaction.options.as_given => vec![FailsValidation, BadCut],
            Phase::Split => [poor, [BadCut; 6]].concat(),
            _ => [poor.to_vec(), self.hidden_flaws(transaction)].concat(),
        };
        let is_poor = self.faults.percent(self.setup.percent_poor_work);
        let quality = self.faults.rng.choice(poor).filter(|_| is_poor).unwrap_or(Good);
        let scripted = (*phase == Phase::Fix).then(|| self.script.fixes.pop_front()).flatten();
        let quality = scripted.unwrap_or(quality);
        let parent = if *phase == Phase::Split { self.cut(start, quality) } else { start.clone() };
        let (commit, machine) = (self.new_commit(&parent), &mut self.machines[clone]);
        machine.journal.pins.push(commit.clone());
        machine.head = Some(commit.clone());
        self.merge_if_asked(&transaction.job().unwrap().spec, &commit);
        self.note(format_args!("{} is {quality:?} work", commit.short()));
        self.record.works.insert(commit, quality);
    }

    fn finish(&mut self, clone: usize, transaction: &Transaction, effect: &Effect) -> Answer {
        if let Effect::Test { commit, tests, .. } = effect {
            self.machines[clone].answered.push(effect.clone());
            return self.run_tests(transaction, commit, tests);
        }
        let Effect::Command { commit, command, .. } = effect else {
            self.act_at(Moment::Working);
            self.do_work(clone, transaction);
            return super::budget::answer();
        };
        self.machines[clone].answered.push(effect.clone());
        if command == "test" && self.record.quality(commit) == Quality::FailsValidation {
            return Answer::unsuccessful(Outcome::Failed, "1 test failed");
        }
        self.record.passed.push(effect.clone());
        Answer::succeeded("")
    }
}

impl Executor for Instance<'_> {
    fn agent_name(&self, transaction: &Transaction) -> Result<Option<String>> {
        Ok((!transaction.options.manual).then(|| "agent".into()))
    }

    fn run(&self, transaction: &Transaction, invocation: &Invocation) -> Result<Option<Answer>> {
        Ok(self.act(|world| {
            let ending = world.faults.ending();
            world.note(format_args!("{} runs {}: {ending:?}", self.clone, invocation.id));
            self.check_run(world, invocation);
            self.forget(world);
            let answer = match ending {
                _ if self.signalled.get() => Answer::unsuccessful(Outcome::Interrupted, "stopped"),
                Ending::SupervisorDies => {
                    world.reach("a supervisor dies");
                    return None;
                }
                Ending::BreaksDown => Answer::unsuccessful(Outcome::Unavailable, "it broke down"),
                Ending::Tampers => {
                    world.reach("the user's hooks are changed");
                    world.machines[self.clone].hooks += 1;
                    world.finish(self.clone, transaction, &invocation.effect)
                }
                Ending::Finishes => world.finish(self.clone, transaction, &invocation.effect),
            };
            world.machines[self.clone].captures.insert(invocation.id.clone(), answer.clone());
            Some(answer)
        }))
    }

    fn collect(&self, _: &Transaction, invocation: &Invocation) -> Result<Option<Answer>> {
        Ok(self.act(|world| {
            self.forget(world);
            let held = world.machines[self.clone].captures.get(&invocation.id).cloned();
            held.inspect(|_| world.reach("a held capture is collected"))
        }))
    }

    fn stop(&self, _: &Transaction, _: &Invocation) -> Result<()> {
        Ok(())
    }

    fn hand_to_person(&self, _: &Transaction) -> Result<String> {
        self.act(|world| world.machines[self.clone].awaits_a_person = true);
        Ok(format!("it is your turn, at step {}", self.world().step))
    }

    fn check_result(&self, transaction: &Transaction) -> Result<CheckedResult> {
        Ok(self.act(|world| {
            let is_given = transaction.options.as_given && !transaction.job().unwrap().by_hand;
            if is_given && !world.machines[self.clone].work_is_done {
                world.do_work(self.clone, transaction);
            }
            let head = world.machines[self.clone].head.clone();
            rule(head.is_some(), "only work that was done here is inspected");
            let (head, problems) = (head.unwrap(), vec!["a problem".to_owned()]);
            let spec = &transaction.job().unwrap().spec;
            let outcome = match world.record.quality(&head) {
                _ if spec.phase == Phase::Review => {
                    let finds = world.machines[self.clone].finds_something;
                    let finding =
                        Finding { id: format!("R{}-F1", spec.round), ..Finding::default() };
                    CheckOutcome::Reviewed(RunReview {
                        round: spec.round,
                        head: head.clone(),
                        findings: Vec::from_iter(finds.then_some(finding)),
                        observations: Vec::new(),
                    })
                }
                quality if spec.phase == Phase::Audit => {
                    CheckOutcome::Audited(proof::audit(quality))
                }
                Quality::Good if spec.phase == Phase::Design => {
                    CheckOutcome::Designed("a design".into())
                }
                Quality::Good | Quality::FailsValidation | Quality::BadCut
                    if spec.phase == Phase::Split =>
                {
                    CheckOutcome::Pass(world.stack_at(&head))
                }
                quality @ (Quality::Good
                | Quality::BadCut
                | Quality::FailsValidation
                | Quality::BreaksOldTest
                | Quality::Oversized
                | Quality::FailsAudit) => CheckOutcome::Pass(Candidate {
                    declined: super::replies::declined(spec, &head),
                    ..proof::candidate(spec, head.clone(), quality)
                }),
                Quality::Correctable => CheckOutcome::Correct(problems),
                Quality::Untrustworthy => CheckOutcome::Reject(problems),
                Quality::Blocked => CheckOutcome::Blocked(BlockedReport {
                    message: "blocked".into(),
                    issue_url: String::new(),
                    previous_pr_url: String::new(),
                    blocking_reason: String::new(),
                    root_cause_assessment: String::new(),
                    recommended_human_decision: String::new(),
                }),
            };
            CheckedResult { head, result: Some("a result".into()), outcome }
        }))
    }

    fn compare(&self, transaction: &Transaction) -> Result<Comparison> {
        Ok(self.act(|_| proof::comparison(transaction)))
    }

    fn new_base(&self, transaction: &Transaction) -> Result<Option<BaseTip>> {
        self.find_new_base(transaction)
    }

    fn on_new_base(&self, transaction: &Transaction) -> Result<Merge<Candidate>> {
        Ok(self.act(|world| world.put_on_new_base(self.clone, transaction)))
    }

    fn wants_design(&self, _: &Transaction) -> bool {
        self.world().setup.designs
    }

    fn wants_audit(&self, _: &Transaction) -> bool {
        self.world().setup.audits
    }

    fn late_reviews(&self, _: &Transaction) -> Result<crate::engine::LateReviews> {
        Ok(self.world().record.late_reviews.clone())
    }

    fn violations(&self, _: &Transaction) -> Result<Vec<String>> {
        Ok(Vec::new())
    }
}

impl TamperCheck for Instance<'_> {
    fn snapshot(&self) -> Result<Value> {
        Ok(self.world().machines[self.clone].hooks.into())
    }

    fn changes_since(&self, snapshot: &Value) -> Result<Vec<String>> {
        let hooks = self.world().machines[self.clone].hooks;
        Ok(Vec::from_iter((*snapshot != hooks).then(|| format!("hooks, version {hooks}"))))
    }
}

impl Prompter for Instance<'_> {
    fn preview(&self, _: &Transaction, _: &[PullRequest]) -> Result<()> {
        Ok(())
    }

    fn confirm(&self, transaction: &Transaction) -> Result<Option<Decision>> {
        Ok(self.act(|world| {
            self.forget(world);
            if !world.setup.has_terminal {
                return None;
            }
            if world.wants_to_guide(transaction) {
                return Some(Decision::Guide(steering::guidance(false)));
            }
            let agrees = world.faults.percent(80);
            world.record.agreed |= agrees;
            Some(if agrees { Decision::Publish } else { Decision::NotYet })
        }))
    }

    fn show_design(&self, _: &Transaction) -> Result<String> {
        Ok(format!("read the design, at step {}", self.world().step))
    }
}

impl Process for Instance<'_> {
    fn now(&self) -> jiff::Timestamp {
        jiff::Timestamp::UNIX_EPOCH + Duration::from_secs(self.world().forge.seconds)
    }

    fn wait(&self, duration: Duration) {
        self.act(|world| {
            world.forge.seconds += duration.as_secs();
            self.forget(world);
        });
    }

    fn interrupted(&self) -> bool {
        self.signalled.get()
    }

    fn random(&self) -> Result<u64> {
        Ok(self.world().faults.rng.u64(..))
    }
}

impl JobFiles for Machine {
    fn has_worktree(&self) -> bool {
        self.head.is_some()
    }

    fn has_result_file(&self) -> bool {
        self.awaits_a_person
    }

    fn has_new_result(&self) -> bool {
        false
    }

    fn has_new_head(&self) -> bool {
        false
    }
}
