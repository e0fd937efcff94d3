//! Has an accepted candidate's tests run, and journals what they show. Pure.
//!
//! A replacement is measured against the base and the old change. A fix is measured against the head
//! that it started from, which takes the place of both.

mod findings;
mod old_tests;
mod test_runs;

use self::findings::NamedTests;
use self::old_tests::OldTests;
use super::{Flow, State, Step, record};
use crate::journal::{
    Candidate, Comparison, Effect, Event, Gap, Job, Proof, ProofPlan, TestOutcome, TestResult,
};
use crate::model::CommitId;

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
    /// The findings that get a check.
    ids: &'a [String],
    plan: &'a ProofPlan,
    old_head: &'a CommitId,
    on_objection: OnObjection,
}

impl State<'_> {
    /// Ends by journaling the proof of the findings `ids`, or by sending the work back.
    pub fn measure(
        self,
        job: &Job,
        ids: &[String],
        (plan, old_head): (&ProofPlan, &CommitId),
        on_objection: OnObjection,
    ) -> Flow {
        let Some(candidate) = job.candidate() else { return Ok(()) };
        // Tests that are running are waited for, even if other ones are wanted by now.
        let mut running = job.current_attempt().iter().filter(|it| it.is_outstanding());
        if let Some(tests) = running.find(|it| matches!(it.effect, Effect::Test { .. })) {
            self.deliver_watched(tests.effect.clone())?;
        }
        let comparison = job.comparison.as_ref().ok_or(Step::Compare)?;
        Inputs { state: self, job, candidate, comparison, ids, plan, old_head, on_objection }.test()
    }
}

impl Inputs<'_> {
    /// What the commit that the reference's tests come from is called.
    fn base_name(self) -> &'static str {
        if self.job.is_fix() { "the code before the fix" } else { "the base" }
    }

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
        // A person may publish a replacement in spite of a regression. A fix has to explain it.
        let refuses_regressions = job.is_fix() || state.can_send_back(job);
        if !false_claims.is_empty() || (!regressions.is_empty() && refuses_regressions) {
            return Err(state.send_back(job, [regressions, false_claims].concat()));
        }
        named.run_on_reviewed_commits()?;

        let results = || named.here.all().iter().chain(old.here.all());
        let gaps = [
            (!self.plan.may_run_old_code, Gap::OutsidersCode),
            (!job.is_fix() && self.comparison.likeness.old_size.is_none(), Gap::NoCommonHistory),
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
