//! The checks between validation and publishing, and what follows from them. Pure.

mod ledger;
mod old_tests;

use self::ledger::LedgerTests;
use self::old_tests::OldTests;
use crate::config::ProofMode;
use crate::engine::ProofSummary;
use crate::engine::{Flow, State, Step, TestResults, digest, pause_for, record};
use crate::journal::{
    Audit, Candidate, Comparison, Concern, Effect, Event, Gap, Job, JobSpec, OldChange, Proof,
    ProofPlan, TestCase, TestStage,
};
use crate::model::{CommitId, Phase};

/// The output of more tests than this in one correction would bury the rest of the prompt.
const MOST_WITH_OUTPUT: usize = 8;

/// What becomes of a candidate that has evidence against it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnObjection {
    Pause,
    /// In CI, where nobody can be asked.
    Reject,
}

/// All that the tests of one candidate are planned from.
#[derive(Clone, Copy)]
struct Inputs<'a> {
    state: State<'a>,
    job: &'a Job,
    candidate: &'a Candidate,
    comparison: &'a Comparison,
    plan: &'a ProofPlan,
    old_head: &'a CommitId,
}

/// Tests the accepted candidate, has it audited, and stops unless the evidence lets it be published.
pub fn prove<'a>(
    state: State<'a>,
    job: &'a Job,
    old: &'a OldChange,
    on_objection: OnObjection,
) -> Flow {
    let transaction = state.transaction;
    let is_wanted = state.config.proof != ProofMode::Off && !transaction.approved;
    if let Some(audit) = transaction.job().filter(|current| current.nested_in.is_some()) {
        return Err(run_audit(state, audit, is_wanted));
    }
    let (true, Some(candidate)) = (is_wanted, job.candidate()) else { return Ok(()) };
    let Some(proof) = &job.proof else {
        let comparison = job.comparison.as_ref().ok_or(Step::Compare)?;
        let (plan, old_head) = (&transaction.plan.proof, &old.head);
        return Inputs { state, job, candidate, comparison, plan, old_head }.test();
    };
    match &job.audit {
        None if state.wants_audit()? => {
            let spec =
                JobSpec { phase: Phase::Audit, start: candidate.head.clone(), ..job.spec.clone() };
            return Err(record(Event::Assigned { spec }));
        }
        Some(audit) if state.can_send_back(job) => {
            let problems = audit_problems(proof, audit);
            if !problems.is_empty() {
                return Err(record(Event::Corrected { problems }));
            }
        }
        _ => {}
    }
    check_objections(state, job, &candidate.head, on_objection)
}

impl<'a> Inputs<'a> {
    /// Never complete: it ends by journaling the proof, or by sending the work back.
    fn test(self) -> Flow {
        let Self { state, job, candidate, .. } = self;
        let ledger = LedgerTests::new(self);
        let (old_tests, old_head_ignores_names) =
            OldTests::on_old_head(self, ledger.on_old_head())?;
        let stages = ledger.on_candidate().into_iter().chain(old_tests.stages()).collect();
        let on_candidate = self.run(&candidate.head, stages)?;

        let ignores_names = old_head_ignores_names || on_candidate.passed(&self.made_up_name());
        let false_claims = if ignores_names { Vec::new() } else { ledger.problems(&on_candidate) };
        let regressions = old_tests.problems(&on_candidate);
        if !false_claims.is_empty() || (!regressions.is_empty() && state.can_send_back(job)) {
            return Err(state.send_back(job, [regressions, false_claims].concat()));
        }
        let gaps = [
            (!self.plan.may_run_old_code, Gap::OutsidersCode),
            (self.comparison.likeness.old_size.is_none(), Gap::NoCommonHistory),
            (state.config.test.is_none(), Gap::NoTestCommand),
            (ignores_names, Gap::TestCommandPassesAnyName),
            (!ignores_names && ledger.leaves_commits_out(), Gap::TooManyOldCommits),
        ];
        let proof = Proof {
            fails_like_the_base: old_tests.fails_like_the_base(&on_candidate)?,
            old_tests: old_tests.results(&on_candidate),
            ledger: ledger.check_rows(!ignores_names)?,
            likeness: self.comparison.likeness,
            gaps: gaps.into_iter().filter_map(|(is_so, gap)| is_so.then_some(gap)).collect(),
            from_ci: false,
        };
        Err(record(Event::Tested { proof }))
    }

    fn run(self, commit: &CommitId, stages: Vec<TestStage>) -> Flow<TestResults<'a>> {
        self.state.run_tests(self.job, commit, stages)
    }

    /// If `validation.test` passes this, its passing anything else means nothing.
    fn made_up_name(self) -> TestCase {
        TestCase { retry: false, ..self.state.test_case(None, Some("autoforge_no_such_test")) }
    }
}

/// An auditor that gives no judgement is a lack of evidence, and no reason to reject the work.
fn run_audit(state: State<'_>, job: &Job, is_wanted: bool) -> Step {
    let unfinished = |why: String| {
        record(Event::Audited { audit: Audit { unfinished: Some(why), ..Audit::default() } })
    };
    let may_stop = !state.transaction.is_running_something();
    match state.wants_audit() {
        Ok(is_on) if may_stop && !(is_on && is_wanted) => {
            return unfinished("it was turned off".into());
        }
        Ok(_) => {}
        Err(step) => return step,
    }
    match state.implement(job) {
        Err(Step::Record(event)) => match *event {
            Event::Rejected { problems } => unfinished(problems.join("\n")),
            Event::Blocked { report } => unfinished(report.to_string()),
            other => record(other),
        },
        Err(step) => step,
        Ok(()) => unfinished("the journal has no result of it".into()),
    }
}

/// What the agent has itself called unresolved is for a person to decide, not for it to retry.
fn audit_problems(proof: &Proof, audit: &Audit) -> Vec<String> {
    let open = audit
        .findings
        .iter()
        .filter(|it| !it.resolved && proof.unresolved().all(|id| *id != it.finding));
    let open =
        open.map(|it| format!("the audit finds {} not resolved: {}", it.finding, it.evidence));
    open.chain(audit.missing.iter().map(|text| format!("the audit objects: {text}"))).collect()
}

fn check_objections(
    state: State<'_>,
    job: &Job,
    head: &CommitId,
    on_objection: OnObjection,
) -> Flow {
    let required = state.config.proof == ProofMode::Require;
    let objections =
        ProofSummary::of(state.transaction).map(|it| it.objections(required)).unwrap_or_default();
    if objections.is_empty() {
        return Ok(());
    }
    if on_objection == OnObjection::Reject {
        return Err(record(Event::Rejected { problems: objections }));
    }
    // `--force` sets aside exactly what a pause has shown, and never works in advance.
    let concern =
        Concern::Objections { head: head.clone(), digest: digest(&objections.concat()), required };
    if state.transaction.waived.contains(&concern) {
        return Ok(());
    }
    state.apply_force(&concern)?;
    let is_test_of_head =
        |effect: &Effect| matches!(effect, Effect::Test { commit, .. } if commit == head);
    let output = job.invocations.iter().rfind(|it| is_test_of_head(&it.effect));
    let output =
        output.map(|it| format!("\nThe tests' output: git autoforge log --invocation {}", it.id));
    let reason = format!(
        "the evidence does not support the replacement (replan.proof is {}), so nothing was published:\n  - {}{}\n\
         Fix it in the worktree and continue with --retry, or publish it as it is with --force; its description then says so.",
        if required { "require" } else { "check" },
        objections.join("\n  - "),
        output.unwrap_or_default(),
    );
    Err(pause_for(concern, reason))
}
