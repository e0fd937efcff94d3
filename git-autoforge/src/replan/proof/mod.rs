//! What a replan has measured between validation and publishing, and what follows from it. Pure.

mod findings;
mod old_tests;
mod test_runs;

use self::findings::NamedTests;
use self::old_tests::OldTests;
use crate::config::ProofMode;
use crate::engine::{Flow, ProofSummary, State, Step, pause_for, record};
use crate::journal::{
    Audit, Candidate, Comparison, Concern, Effect, Event, Gap, Job, JobSpec, OldChange, Proof,
    ProofPlan, TestOutcome, TestResult, digest,
};
use crate::model::{CommitId, Phase};
use crate::ui::program_name;

/// The output of more tests than this in one correction would bury the rest of the prompt.
const MOST_WITH_OUTPUT: usize = 8;

/// What becomes of a candidate that there is an objection to.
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
    on_objection: OnObjection,
}

/// Tests the accepted candidate, has it audited, and stops if there is an objection to it.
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
        // Tests that are running are waited for, even if other ones are wanted by now.
        let mut running = job.current_attempt().iter().filter(|it| it.is_outstanding());
        if let Some(tests) = running.find(|it| matches!(it.effect, Effect::Test { .. })) {
            state.deliver_watched(tests.effect.clone())?;
        }
        let comparison = job.comparison.as_ref().ok_or(Step::Compare)?;
        let (plan, old_head) = (&transaction.plan.proof, &old.head);
        return Inputs { state, job, candidate, comparison, plan, old_head, on_objection }.test();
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

impl Inputs<'_> {
    /// Ends by journaling the proof, or by sending the work back.
    ///
    /// Only the latest set-up is kept, so all that is run on one commit is run together: first on
    /// the candidate, then on the old head, on the base and on the other reviewed commits.
    fn test(self) -> Flow {
        let Self { state, job, .. } = self;
        let mut named = NamedTests::on_candidate(self)?;
        let mut old = OldTests::on_candidate(self)?;
        let false_claims = named.problems();
        old.run_on_old_head()?;
        if false_claims.is_empty() {
            named.run_on(self.old_head)?;
        }
        old.run_on_base()?;

        let regressions = old.problems();
        if !false_claims.is_empty() || (!regressions.is_empty() && state.can_send_back(job)) {
            return Err(state.send_back(job, [regressions, false_claims].concat()));
        }
        named.run_on_reviewed_commits()?;

        let results = || named.here.all().iter().chain(old.here.all());
        let gaps = [
            (!self.plan.may_run_old_code, Gap::OutsidersCode),
            (self.comparison.likeness.old_size.is_none(), Gap::NoCommonHistory),
            (results().any(|it| it.outcome == TestOutcome::NoRunner), Gap::NoTestCommand),
            (results().any(|it| !it.basis.is_report()), Gap::OnlyExitStatus),
            (named.leaves_commits_out(), Gap::TooManyOldCommits),
            (old.lacks_a_set_up(), Gap::NotSetUp),
        ];
        let findings = named.findings();
        let proof = Proof {
            fails_like_the_base: old.fails_like_the_base(),
            old_tests: old.results(),
            ledger: named.rows(&findings),
            findings,
            likeness: self.comparison.likeness.clone(),
            gaps: gaps.into_iter().filter_map(|(is_so, gap)| is_so.then_some(gap)).collect(),
            from_ci: false,
        };
        Err(record(Event::Tested { proof }))
    }
}

/// Each line is marked, so that a test cannot print what looks like our own words.
fn quoted_output(result: Option<&TestResult>) -> String {
    let lines = result.into_iter().flat_map(|result| result.output.trim().lines());
    lines.map(|line| format!("\n  | {line}")).collect()
}

/// An auditor that gives no judgement ends its own job. That is then an objection, not a rejection.
fn run_audit(state: State<'_>, job: &Job, is_wanted: bool) -> Step {
    let unfinished = |why: String, turned_off| {
        let audit = Audit { unfinished: Some(why), turned_off, ..Audit::default() };
        record(Event::Audited { audit })
    };
    let may_stop = !state.transaction.is_running_something();
    match state.wants_audit() {
        Ok(is_on) if may_stop && !(is_on && is_wanted) => {
            return unfinished("it was turned off".into(), true);
        }
        Ok(_) => {}
        Err(step) => return step,
    }
    match state.implement(job) {
        Err(Step::Record(event)) => match *event {
            Event::Rejected { problems } => unfinished(problems.join("\n"), false),
            Event::Blocked { report } => unfinished(report.to_string(), false),
            other => record(other),
        },
        Err(step) => step,
        Ok(()) => unfinished("the journal has no result of it".into(), false),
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
    let output = output.map(|it| {
        format!(
            "\nThe tests' output: {program} log --invocation {}",
            it.id,
            program = program_name()
        )
    });
    let reason = format!(
        "the evidence does not support the replacement (replan.proof is {}), so nothing was published:\n  - {}{}\n\
         Fix it in the worktree and continue with --retry, or publish it as it is with --force; its description then says so.",
        if required { "require" } else { "check" },
        objections.join("\n  - "),
        output.unwrap_or_default(),
    );
    Err(pause_for(concern, reason))
}
