//! Whether a head on which nothing is left to fix is ready, is awaited or needs a person. Pure.

use std::time::Duration;

use jiff::Timestamp;

use super::head::{Cause, HeadFacts, Signal, SignalState, can_change};
use crate::engine::{Flow, State, record};
use crate::journal::{Concern, Event, Pause, ResumeWith, Wait};
use crate::model::CommitId;
use crate::ui::one_line;

/// How long checks get to start, and a bot to take back its notice.
const GRACE: Duration = Duration::from_secs(120);
/// Each sleep is as long as the wait so far, so with these half an hour has at most 15 polls.
const SHORTEST_SLEEP: Duration = Duration::from_secs(3);
const LONGEST_SLEEP: Duration = Duration::from_secs(210);

/// What is known of a head at one time.
#[derive(Clone, Copy)]
pub(super) struct Situation<'a> {
    pub head: &'a CommitId,
    pub facts: HeadFacts<'a>,
    pub now: Timestamp,
    /// The value of `review.wait`.
    pub most: Duration,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Decision {
    /// `unsettled` has what the user chose to do without.
    Ready {
        unsettled: Vec<String>,
    },
    Sleep(Sleep),
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Sleep {
    pub awaited: Vec<String>,
    pub duration: Duration,
    /// The time until the deadline, or until `--max-time` is used up.
    pub left: Duration,
}

/// How far a wait has come, and what the user has said about it.
#[derive(Clone, Copy, Default)]
pub(super) struct WaitState {
    pub has_begun: bool,
    pub has_time_left: bool,
    /// Whether `review.wait` is 0.
    pub does_not_wait: bool,
    /// Whether the user has given `--force` for this head.
    pub is_forced: bool,
    /// Whether the user has just continued, and so has probably asked a bot to review again.
    pub has_just_continued: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Verdict {
    /// With the signals that have not passed, and that the user chose to do without.
    Ready(Vec<Signal>),
    Wait(Vec<Signal>),
    Pause(ResumeWith, Vec<Signal>),
}

pub(super) fn verdict(signals: &[Signal], waiting: WaitState) -> Verdict {
    let is_excused = |signal: &Signal| match signal.cause {
        _ if !can_be_forced(signal) => false,
        _ if waiting.is_forced => true,
        Cause::Outage => false,
        _ => waiting.does_not_wait && !signal.is_named,
    };
    let unpassed = signals.iter().filter(|signal| signal.required && !signal.has_passed());
    let (excused, open): (Vec<_>, Vec<_>) = unpassed.cloned().partition(is_excused);
    if open.is_empty() {
        return Verdict::Ready(excused);
    }
    // Outside a wait, a read that fails ends the command, as it does at any other step.
    if open.iter().any(|it| it.cause == Cause::Outage)
        && !(waiting.has_begun && waiting.has_time_left)
    {
        return Verdict::Pause(ResumeWith::Later, open);
    }
    let may_retract = waiting.has_just_continued
        && open.iter().any(|signal| matches!(signal.cause, Cause::Declined | Cause::NoReview));
    match waiting.has_time_left && (can_change(&open) || may_retract) {
        true => Verdict::Wait(open),
        false => Verdict::Pause(ResumeWith::Continue, open),
    }
}

pub(super) fn decide(state: State<'_>, situation: Situation<'_>) -> Flow<Decision> {
    let Situation { head, facts, now, most } = situation;
    let (run, concern) = (state.transaction, Concern::Unanswered(head.clone()));
    let elapsed = |wait: Option<&Wait>| wait.map_or(Duration::ZERO, |it| between(it.since, now));
    let wait = run.wait_on(head);
    let waited = elapsed(wait);
    // Lowering `review.wait` shortens a wait that has begun, but nothing makes one longer.
    let most = if run.plan.forge_repo.is_some() { most } else { Duration::ZERO };
    let left = most.saturating_sub(waited);
    let left = wait.map_or(left, |wait| left.min(between(now, wait.until)));
    let grace_left = GRACE.min(most).saturating_sub(elapsed(run.first_wait_on(head)));

    let signals =
        HeadFacts { expects_checks: facts.expects_checks && !grace_left.is_zero(), ..facts }
            .signals();
    let paused_here =
        run.resumed_from.as_ref().and_then(|it| it.concern.as_ref()) == Some(&concern);
    let waiting = WaitState {
        has_begun: wait.is_some(),
        has_time_left: !left.is_zero(),
        does_not_wait: most.is_zero(),
        is_forced: run.waived.contains(&concern),
        has_just_continued: paused_here && waited < GRACE,
    };
    let verdict = verdict(&signals, waiting);
    if let Verdict::Wait(open) | Verdict::Pause(_, open) = &verdict
        && !waiting.is_forced
        && open.iter().any(can_be_forced)
    {
        state.apply_force(&concern)?;
    }
    let awaited = match verdict {
        Verdict::Ready(excused) => {
            for signal in signals.iter().filter(|it| !it.required && !it.has_passed()) {
                let (name, head) = (one_line(&signal.name), head.short());
                match signal.cause {
                    Cause::NotApproved => {
                        state.warn(format!("{name} requested changes, and has not approved {head}"))
                    }
                    _ => state.warn_with_detail(
                        &format!("{name} has no result on {head}"),
                        Some(&one_line(&signal.detail)),
                    ),
                }?;
            }
            return Ok(Decision::Ready { unsettled: names(&excused) });
        }
        Verdict::Pause(resume_with, open) => {
            let pause = Pause::new(resume_with, reason(head, &open, &signals));
            return Err(record(Event::Paused { pause: Pause { concern: Some(concern), ..pause } }));
        }
        Verdict::Wait(open) => names(&open),
    };
    let budget_left = state.time_left_at(now)?;
    if wait.is_none() {
        let until = now.saturating_add(left).unwrap_or(now);
        let wait = Wait { head: head.clone(), since: now, until, awaited };
        return Err(record(Event::Waiting { wait }));
    }
    let left = budget_left.map_or(left, |budget_left| left.min(budget_left));
    // It follows from the time waited, so a process that resumes does not start polling quickly again.
    let mut duration = waited.clamp(SHORTEST_SLEEP, LONGEST_SLEEP).min(left);
    if facts.expects_checks && facts.checks.all.is_empty() && !grace_left.is_zero() {
        duration = duration.min(grace_left);
    }
    Ok(Decision::Sleep(Sleep { awaited, duration, left }))
}

fn can_be_forced(signal: &Signal) -> bool {
    !matches!(signal.cause, Cause::Failed | Cause::NoReview)
}

/// Says why a head is not ready, and what the user can do.
pub(super) fn reason(head: &CommitId, open: &[Signal], all: &[Signal]) -> String {
    let lacks_review = open.iter().any(|signal| signal.cause == Cause::NoReview);
    let explains = |it: &&Signal| lacks_review && !it.required && it.cause == Cause::Declined;
    let mut lines = vec![format!("{} is not ready:", head.short())];
    lines.extend(open.iter().chain(all.iter().filter(explains)).map(|it| format!("  {it}")));
    if lacks_review {
        lines.push("Ask for a review and continue, or continue with --reviewer NAME.".into());
    }
    if open.iter().any(can_be_forced) {
        let first = match open.iter().all(|signal| signal.state == SignalState::Pending) {
            true => "Continue to wait again",
            false => "Continue once that has changed",
        };
        lines.push(format!("{first}, or continue with --force to do without it on this commit."));
    }
    lines.join("\n")
}

fn names(signals: &[Signal]) -> Vec<String> {
    let mut names: Vec<_> = signals.iter().map(|signal| signal.name.clone()).collect();
    names.sort();
    names.dedup();
    names
}

fn between(earlier: Timestamp, later: Timestamp) -> Duration {
    later.duration_since(earlier).try_into().unwrap_or_default()
}
