//! Gets tests run through the journal, each set at most once on a commit. Pure.

use super::{Inputs, OnObjection};
use crate::engine::{Flow, pause_for, record};
use crate::journal::{
    Concern, Effect, Event, Outcome, TestOutcome, TestReport, TestResult, TestSet,
};
use crate::model::CommitId;
use crate::model::text::digest;
use crate::proof::Results;

impl Inputs<'_> {
    pub(super) fn run(self, commit: &CommitId, set: TestSet) -> Flow<Results> {
        Results::gather(set, |set| self.report(commit, set))
    }

    fn effect(self, commit: &CommitId, set: &TestSet, attempt: u8) -> Effect {
        let config = self.state.config;
        let commands = config.test.iter().chain(&config.commands).map(|command| &command.digest);
        let identity = serde_json::json!([
            commands.collect::<Vec<_>>(),
            set.source.digest,
            set.files,
            set.names,
            set.omit,
            attempt
        ]);
        let (tests, digest) = (Box::new(set.clone()), digest(&identity.to_string()));
        Effect::Test { commit: commit.clone(), tests, digest }
    }

    /// A set-up that fails is tried a second time, as it often needs the network.
    fn report(self, commit: &CommitId, set: &TestSet) -> Flow<TestReport> {
        let (state, effects) =
            (self.state, [1, 2].map(|attempt| self.effect(commit, set, attempt)));
        // A correction changes nothing about other commits, so all of the job's attempts count.
        let earlier = self.job.invocations.iter();
        let earlier =
            earlier.filter(|it| effects.iter().any(|effect| effect.same_target(&it.effect)));
        if let Some(report) = earlier.filter_map(|it| it.answer.as_ref()?.report.as_deref()).next()
        {
            return Ok(report.clone());
        }
        let not_set_up = || {
            let results =
                set.files.iter().map(|path| TestResult::new(path, "", TestOutcome::NotSetUp));
            TestReport { results: results.collect(), again: None }
        };
        let concern = Concern::NotSetUp(commit.clone());
        if state.transaction.waived.contains(&concern) {
            return Ok(not_set_up());
        }
        state.apply_force(&concern)?;
        let mut said = "";
        for effect in effects {
            let invocation = state.deliver_watched(effect)?;
            match &invocation.answer {
                Some(answer) if answer.outcome == Outcome::Failed => said = &answer.stderr,
                _ => return Ok(*state.require(invocation)?.report.clone().unwrap_or_default()),
            }
        }
        // The other runs could only have added proofs, and the reason is shown.
        let whose = match commit {
            _ if self.job.is_fix() && set.source != self.comparison.reference => {
                return Ok(not_set_up());
            }
            _ if commit == self.job.builds_on() => self.base_name(),
            _ if commit == self.old_head => "the old head",
            _ => return Ok(not_set_up()),
        };
        let problem = format!(
            "the tests could not be run on {whose}, {}, in two tries: {said}",
            commit.short()
        );
        Err(match self.on_objection {
            OnObjection::Reject => record(Event::Rejected { problems: vec![problem] }),
            OnObjection::Pause => pause_for(
                concern,
                format!(
                    "{problem}\nNothing was published. Fix it and continue, or go on without those \
                     results with --force; the pull request then says so."
                ),
            ),
        })
    }
}
