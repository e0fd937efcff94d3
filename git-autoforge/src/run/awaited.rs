//! What a head still waits for once nothing is left to fix, and for how long. Pure.

use std::collections::BTreeSet;
use std::time::Duration;

use jiff::Timestamp;

use crate::config;
use crate::engine::{Flow, State, record};
use crate::forge::{Check, CheckState};
use crate::journal::{Concern, Event, Pause, ResumeWith, Wait};
use crate::model::{CommitId, Notice, Responses};
use crate::reviews::names_login;

/// How long checks get to start, and a bot to take back its notice.
const GRACE: Duration = Duration::from_secs(120);
/// Each sleep is as long as the wait so far, so with these half an hour has at most 15 polls.
const SHORTEST_SLEEP: Duration = Duration::from_secs(3);
const LONGEST_SLEEP: Duration = Duration::from_secs(210);

const NO_CHECKS_YET: &str = "checks that have not started";

/// What is known of a head at one time.
#[derive(Clone, Copy)]
pub(super) struct Situation<'a> {
    pub head: &'a CommitId,
    pub checks: &'a [Check],
    pub responses: &'a Responses,
    /// Whether the base or an earlier head had checks.
    pub expects_checks: bool,
    pub now: Timestamp,
    pub settings: &'a config::ReviewSettings,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Decision {
    Ready { unsettled: Vec<String> },
    Sleep { awaited: Vec<String>, duration: Duration, left: Duration },
}

pub(super) fn decide(state: State<'_>, situation: Situation<'_>) -> Flow<Decision> {
    let Situation { head, now, settings, .. } = situation;
    let run = state.transaction;
    let elapsed = |wait: Option<&Wait>| wait.map_or(Duration::ZERO, |it| between(it.since, now));
    let wait = run.wait_on(head);
    let waited = elapsed(wait);
    // Lowering `review.wait` shortens a wait that has begun, but nothing makes one longer.
    let limit = if run.plan.forge_repo.is_some() { settings.wait } else { Duration::ZERO };
    let left = limit.saturating_sub(waited);
    let left = wait.map_or(left, |wait| left.min(between(now, wait.until)));

    let required = situation.required(state)?;
    for notice in &situation.responses.notices {
        state.warn(format!("{} has no review because {notice}", head.short()))?;
    }
    // After such a pause the user has probably asked the bot again, and it needs a moment.
    let was_told =
        run.resumed_from.as_ref().is_some_and(|it| it.concern == Some(situation.concern()));
    let may_retract = was_told && waited < GRACE;
    if let Some(reason) = situation.reason_to_pause(&required, left.is_zero(), may_retract) {
        let concern = Some(situation.concern());
        let pause = Pause { concern, ..Pause::new(ResumeWith::Continue, reason) };
        return Err(record(Event::Paused { pause }));
    }

    let grace_left = GRACE.saturating_sub(elapsed(run.first_wait_on(head)));
    let lacks_checks =
        situation.expects_checks && situation.checks.is_empty() && !grace_left.is_zero();
    let mut unsettled = situation.unfinished_checks();
    unsettled.extend(lacks_checks.then(|| NO_CHECKS_YET.into()));
    let awaited = required.with(&unsettled);
    if awaited.is_empty() || left.is_zero() {
        for login in &situation.responses.requested_changes {
            state.warn(format!(
                "{login} requested changes, and has not approved {}",
                head.short()
            ))?;
        }
        return Ok(Decision::Ready { unsettled });
    }
    if wait.is_none() {
        let until = now.saturating_add(left).unwrap_or(now);
        return Err(record(Event::Waiting {
            wait: Wait { head: head.clone(), since: now, until, awaited },
        }));
    }
    // It follows from the time waited, so a process that resumes does not start polling quickly again.
    let duration = waited.clamp(SHORTEST_SLEEP, LONGEST_SLEEP).min(left);
    let duration = if lacks_checks { duration.min(grace_left) } else { duration };
    Ok(Decision::Sleep { awaited, duration, left })
}

fn between(earlier: Timestamp, later: Timestamp) -> Duration {
    later.duration_since(earlier).try_into().unwrap_or_default()
}

/// The answers without which a head is never ready.
struct Required<'a> {
    /// From `review.wait-for`.
    names: Vec<&'a str>,
    any_review: bool,
}

impl Required<'_> {
    fn with(&self, checks: &[String]) -> Vec<String> {
        let is_new = |name: &&&str| !checks.iter().any(|check| check.eq_ignore_ascii_case(name));
        let names = self.names.iter().filter(is_new).map(|name| (*name).to_owned());
        let review = self.any_review.then(|| "a review".to_owned());
        checks.iter().cloned().chain(names).chain(review).collect()
    }
}

impl<'a> Situation<'a> {
    fn concern(self) -> Concern {
        Concern::Unanswered(self.head.clone())
    }

    /// One that has failed is here only if the failure is still to be read.
    fn unfinished_checks(self) -> Vec<String> {
        let unfinished = self.checks.iter().filter(|check| check.state != CheckState::Passed);
        Vec::from_iter(unfinished.map(|check| check.name.clone()).collect::<BTreeSet<_>>())
    }

    fn required(self, state: State<'_>) -> Flow<Required<'a>> {
        let run = state.transaction;
        let names = self.settings.wait_for.iter().map(|name| name.trim());
        let mut names: Vec<_> = names.filter(|name| !self.has_answered(name)).collect();
        if run.waived.contains(&self.concern()) {
            names.clear();
        } else if !names.is_empty() {
            state.apply_force(&self.concern())?;
        }
        let has_own_review = run.reviews().last().is_some_and(|last| last.head == *self.head);
        Ok(Required { names, any_review: !has_own_review && self.responses.reviewed.is_empty() })
    }

    fn has_answered(self, name: &str) -> bool {
        let Responses { reviewed, commented, .. } = self.responses;
        let mut checks =
            self.checks.iter().filter(|it| it.name.eq_ignore_ascii_case(name)).peekable();
        (checks.peek().is_some() && checks.all(|check| check.state == CheckState::Passed))
            || reviewed.iter().chain(commented).any(|login| names_login(name, login))
    }

    fn notice_of(self, name: &str) -> Option<&'a Notice> {
        self.responses.notices.iter().find(|notice| names_login(name, &notice.login))
    }

    fn reason_to_pause(
        self,
        required: &Required<'_>,
        is_late: bool,
        may_retract: bool,
    ) -> Option<String> {
        let Responses { notices, reviewed_before, .. } = self.responses;
        let has_notice = |name: &str| self.notice_of(name).is_some();
        let nobody_will = !notices.is_empty() && reviewed_before.iter().all(|it| has_notice(it));
        let is_pointless = required.names.iter().any(|it| has_notice(it))
            || (required.any_review && required.names.is_empty() && nobody_will);
        if !(is_late || (is_pointless && !may_retract)) {
            return None;
        }
        let head = self.head.short();
        let (problem, remedy) = match (&required.names[..], required.any_review) {
            ([], false) => return None,
            ([], true) => (
                format!("nobody has reviewed {head}, and --reviewer is none"),
                "Ask for a review and continue, or continue with --reviewer NAME.",
            ),
            (names, _) => (
                format!("no answer on {head} from {} (review.wait-for)", names.join(", ")),
                "Continue to wait again, or continue with --force to do without it on this commit.",
            ),
        };
        let lines = [problem].into_iter().chain(notices.iter().map(Notice::to_string));
        Some(lines.chain([remedy.into()]).collect::<Vec<_>>().join("\n"))
    }
}
