//! The old tests, the ledger's tests and the audit, and what must hold of them.

use super::forge::Write;
use super::invariants::rule;
use super::machine::Quality;
use super::plans;
use super::world::{Setup, World};
use crate::journal::{
    Answer, Audit, AuditedFinding, Candidate, Check, Comparison, Concern, Effect, Entry, Event,
    Fixed, Job, JobSpec, LedgerRow, Likeness, ProofPlan, ReviewedCommit, Size, TestOutcome,
    TestReport, TestResult, TestSet, TestSource, Transaction,
};
use crate::model::{CommitId, Phase, TransactionId};

const OLD_TEST: &str = "tests/old";
const NEW_TEST: &str = "tests/new";
pub const FINDING: &str = "R1-F1";

/// What really was run and judged.
#[derive(Default)]
pub struct ProofRecord {
    /// Each test that ran, with its commit.
    ran: Vec<(CommitId, String)>,
    pub audited: Vec<CommitId>,
    forced_past: Vec<CommitId>,
}

pub fn plan(setup: &Setup) -> ProofPlan {
    let commit = plans::commit(plans::FIRST_ROUND);
    let reviewed = vec![ReviewedCommit { commit, findings: vec![FINDING.into()] }];
    ProofPlan { may_run_old_code: setup.may_run_old_code, reviewed, repeats: Vec::new() }
}

pub fn candidate(spec: &JobSpec, head: CommitId, quality: Quality) -> Candidate {
    if spec.phase == Phase::Fix {
        let fixed = |id: &String| Fixed { finding: id.clone(), tests: vec![NEW_TEST.into()] };
        let excess = Vec::from_iter((quality == Quality::Oversized).then(|| "it is large".into()));
        let fixed = spec.finding_ids.iter().map(fixed).collect();
        return Candidate { fixed, excess, ..Candidate::at(head) };
    }
    let (constraint, category, disposition, evidence) = Default::default();
    let (findings, tests) = (vec![FINDING.into()], vec![NEW_TEST.into()]);
    let row = LedgerRow { constraint, category, findings, disposition, evidence, tests };
    Candidate { ledger: vec![row], ..Candidate::at(head) }
}

pub fn comparison(transaction: &Transaction) -> Comparison {
    let source = |commit: &CommitId, digest: &str| TestSource {
        commit: commit.clone(),
        edits: None,
        digest: digest.into(),
    };
    let replacement = Comparison {
        own: source(&transaction.candidate().unwrap().head, NEW_TEST),
        reference: source(&transaction.base, OLD_TEST),
        old_tests: vec![OLD_TEST.into()],
        exposed_tests: Vec::new(),
        named: [(NEW_TEST.into(), vec![NEW_TEST.into()])].into(),
        available: vec![plans::commit(plans::FIRST_ROUND)],
        likeness: Likeness { old_size: Some(Size::default()), ..Likeness::default() },
        repeats: Vec::new(),
    };
    match transaction.job().filter(|job| job.is_fix()) {
        Some(fix) => Comparison {
            old_tests: Vec::new(),
            exposed_tests: vec![OLD_TEST.into()],
            available: vec![fix.spec.start.clone()],
            ..replacement
        },
        None => replacement,
    }
}

pub fn audit(quality: Quality) -> Audit {
    let resolved = quality != Quality::FailsAudit;
    let finding = AuditedFinding { finding: FINDING.into(), resolved, evidence: String::new() };
    Audit { findings: vec![finding], ..Audit::default() }
}

impl World {
    /// The flaws of a replacement or a fix that only the proof finds, as far as this schedule's can.
    pub fn hidden_flaws(&self, transaction: &Transaction) -> Vec<Quality> {
        if self.setup.proves && transaction.job().is_some_and(Job::is_fix) {
            return [Quality::BreaksOldTest, Quality::Oversized].repeat(3);
        }
        let flaws = [
            (self.setup.may_run_old_code, Quality::BreaksOldTest),
            (self.setup.audits, Quality::FailsAudit),
        ];
        let is_replan = transaction.plan.kind == crate::journal::TransactionKind::Replan;
        let found = flaws.into_iter().filter(|(can, _)| *can && self.setup.proves && is_replan);
        found.flat_map(|(_, flaw)| [flaw; 3]).collect()
    }

    pub fn run_tests(
        &mut self,
        transaction: &Transaction,
        commit: &CommitId,
        tests: &TestSet,
    ) -> Answer {
        let is_candidate = transaction.candidate().is_some_and(|it| it.head == *commit);
        let fix = transaction.job().filter(|job| job.is_fix());
        rule(
            fix.is_none_or(|fix| is_candidate || *commit == fix.spec.start),
            "a fix is tested against the head that it started from, and no other commit",
        );
        let run = |name: &String| {
            rule(
                self.setup.may_run_old_code || fix.is_some() || (is_candidate && name != OLD_TEST),
                "an outsider's code is never run",
            );
            let passes = match name.as_str() {
                OLD_TEST if is_candidate => self.record.quality(commit) != Quality::BreaksOldTest,
                OLD_TEST => fix.is_some() || !transaction.is_a_base(commit),
                NEW_TEST => is_candidate,
                _ => false,
            };
            self.record.proof.ran.push((commit.clone(), name.clone()));
            let outcome = if passes { TestOutcome::Passed } else { TestOutcome::Failed };
            TestResult::new(name, name, outcome)
        };
        let report = TestReport { results: tests.files.iter().map(run).collect(), again: None };
        Answer { report: Some(Box::new(report)), ..Answer::succeeded("") }
    }

    pub fn check_proof_entry(&mut self, clone: usize, entry: &Entry) {
        match &entry.event {
            Event::Invoked { effect: Effect::Test { commit, digest, .. }, .. } => {
                let known = self.journaled_results(clone, &entry.transaction, commit);
                rule(!known.contains(digest), "a test that has a result is not run again");
                self.reach("tests are run");
            }
            Event::Tested { proof }
                if proof.findings.iter().any(|it| it.check == Check::Proven) =>
            {
                let is_fix = proof.ledger.is_empty();
                let old_code = match is_fix {
                    true => self.job_of(clone, entry).spec.start,
                    false => plans::commit(plans::FIRST_ROUND),
                };
                rule(
                    self.record.proof.ran.contains(&(old_code, NEW_TEST.into())),
                    "a proven finding's test failed on the old code",
                );
                self.reach(if is_fix { "a fix is proven" } else { "a row is proven" });
            }
            Event::Corrected { problems } if problems[0] == "it is large" => {
                let earlier = self.job_of(clone, entry).corrections;
                rule(!earlier.contains(problems), "a large fix is sent back only once");
                self.reach("a large fix is sent back");
            }
            Event::Corrected { problems } if problems[0].contains("before the fix") => {
                self.reach("a fix that breaks a test is sent back")
            }
            Event::Audited { audit } => {
                self.reach(if audit.passed() { "an audit passes" } else { "an audit objects" })
            }
            Event::Waived { concern: Concern::Objections { head, .. } } => {
                let was_shown = self.record.forced.iter().any(|it| it.starts_with("the evidence"));
                rule(was_shown, "only evidence that a pause has shown is set aside");
                self.record.proof.forced_past.push(head.clone());
                self.reach("evidence is set aside");
            }
            _ => {}
        }
    }

    /// The job that an entry is about to be journaled for.
    fn job_of(&self, clone: usize, entry: &Entry) -> Job {
        let task = self.machines[clone].journal.fold();
        task.transaction(&entry.transaction).unwrap().job().unwrap().clone()
    }

    /// Before a fix is pushed.
    pub fn check_fix_is_proved(&self, commit: &CommitId) {
        let has_run = self.record.proof.ran.contains(&(commit.clone(), OLD_TEST.into()));
        rule(has_run == self.setup.proves, "a fix is pushed only after the tests from before it");
    }

    /// For a run that is ready.
    pub fn check_large_fixes_were_told(&mut self, run: &Transaction) {
        let pushed = run.jobs.iter().filter(|job| job.is_pushed()).filter_map(Job::latest_head);
        for head in pushed {
            if self.record.quality(head) == Quality::Oversized && self.setup.proves {
                let is_notice = |write: &Write| matches!(write, Write::Comment(_, body) if body.contains(&format!("fix in {head}")));
                let is_told = self.is_made_or_reported(run, is_notice, "could not comment");
                rule(is_told, "reviewers are told of a fix that stays large");
                self.reach("a fix stays large");
            }
        }
    }

    fn journaled_results(
        &self,
        clone: usize,
        transaction: &TransactionId,
        commit: &CommitId,
    ) -> Vec<String> {
        let (mut runs, mut digests) = (Vec::new(), Vec::new());
        for entry in
            self.machines[clone].journal.list.iter().filter(|it| it.transaction == *transaction)
        {
            match &entry.event {
                Event::Invoked { invocation, effect: Effect::Test { commit: on, digest, .. } }
                    if on == commit =>
                {
                    runs.push((invocation, digest))
                }
                // Each fix has results of its own.
                Event::Assigned { spec } if spec.phase == Phase::Fix => digests.clear(),
                Event::Answered { invocation, answer } if answer.report.is_some() => {
                    let answered = runs.iter().filter(|(id, _)| *id == invocation);
                    digests.extend(answered.map(|(_, digest)| (*digest).clone()))
                }
                _ => {}
            }
        }
        digests
    }

    /// Before a replacement is pushed.
    pub fn check_is_proved(&self, commit: &CommitId) {
        let (setup, proof) = (&self.setup, &self.record.proof);
        let has_run = |name: &str| proof.ran.contains(&(commit.clone(), name.into()));
        if setup.proves {
            rule(
                has_run(NEW_TEST),
                "a replacement is pushed only after the ledger's tests ran on it",
            );
            rule(
                has_run(OLD_TEST) == setup.may_run_old_code,
                "a replacement is pushed only after the old tests",
            );
            rule(
                proof.audited.contains(commit) == setup.audits,
                "a replacement is audited if that is asked for",
            );
        }
    }

    pub fn was_forced_past(&self, commit: &CommitId) -> bool {
        self.record.proof.forced_past.contains(commit)
    }
}
