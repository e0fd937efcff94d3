//! The state of a head: what a merge requires, and each check's and reviewer's latest word. Pure.
//!
//! `run` decides from it whether to wait, pause or finish, and `status` shows it.

#[cfg(test)]
mod tests;

use std::fmt;

use serde::Serialize;

use crate::forge::{Check, CheckState, Checks, Requirements, Unread};
use crate::model::Responses;
use crate::model::text::clip;
use crate::reviews::names_login;
use crate::ui::one_line;

/// Everything that the state of a head follows from.
#[derive(Clone, Copy)]
pub struct HeadFacts<'a> {
    pub checks: &'a Checks,
    pub requirements: &'a Requirements,
    pub responses: &'a Responses,
    /// The logins and names of checks in `review.wait-for`.
    pub wait_for: &'a [String],
    /// Whether someone has to review it, because the run has no reviewer of its own.
    pub needs_a_review: bool,
    /// Whether a first check may still start.
    pub expects_checks: bool,
}

/// A check, a reviewer, or something else that stands between a head and its merge.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Signal {
    pub name: String,
    pub state: SignalState,
    /// Whether the head is ready only once this has passed.
    pub required: bool,
    /// Why it has no result. It is empty if it has passed or failed.
    pub detail: String,
    pub url: Option<String>,
    #[serde(skip)]
    pub(super) cause: Cause,
    /// Whether `review.wait-for` names it.
    #[serde(skip)]
    pub(super) is_named: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum SignalState {
    Passed,
    Failed,
    Pending,
    NeedsAPerson,
    Unknown,
}

/// Why a signal has its state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cause {
    Passed,
    Failed,
    Running,
    /// A check that is required or expected has not appeared.
    NotStarted,
    NoAnswer,
    /// Nobody has reviewed it.
    NoReview,
    Cancelled,
    AwaitsApproval,
    /// A bot says that it will not review.
    Declined,
    /// A review asks for changes, or the forge asks for an approval.
    NotApproved,
    /// It may be readable later.
    Outage,
    Unreadable,
}

impl Signal {
    fn new(name: &str, cause: Cause, detail: impl Into<String>) -> Self {
        let state = match cause {
            Cause::Passed => SignalState::Passed,
            Cause::Failed => SignalState::Failed,
            Cause::Running | Cause::NotStarted | Cause::NoAnswer | Cause::NoReview => {
                SignalState::Pending
            }
            Cause::Cancelled | Cause::AwaitsApproval | Cause::Declined | Cause::NotApproved => {
                SignalState::NeedsAPerson
            }
            Cause::Outage | Cause::Unreadable => SignalState::Unknown,
        };
        let (name, detail) = (name.into(), detail.into());
        Self { name, state, required: true, detail, url: None, cause, is_named: false }
    }

    fn optional(self) -> Self {
        Self { required: false, ..self }
    }

    fn unread(name: &str, unread: &Unread) -> Self {
        let cause = if unread.is_temporary { Cause::Outage } else { Cause::Unreadable };
        Self::new(name, cause, &unread.why)
    }

    pub fn has_passed(&self) -> bool {
        self.state == SignalState::Passed
    }
}

impl fmt::Display for SignalState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Pending => "pending",
            Self::NeedsAPerson => "needs a person",
            Self::Unknown => "unknown",
        })
    }
}

impl fmt::Display for Signal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", one_line(&self.name), self.state)?;
        if self.detail.is_empty() { Ok(()) } else { write!(f, " ({})", one_line(&self.detail)) }
    }
}

impl<'a> HeadFacts<'a> {
    /// Returns the checks, then the reviewers, then what could not be read.
    pub fn signals(self) -> Vec<Signal> {
        let Self { checks, requirements, responses, .. } = self;
        let mut signals: Vec<_> = checks.all.iter().map(|check| self.of_check(check)).collect();
        if checks.unread.is_none() {
            signals.extend(self.missing_checks());
        }
        signals.extend(self.reviewers());
        if self.needs_a_review && responses.reviewed.is_empty() {
            signals.push(self.missing_review());
        }
        if requirements.lacks_approval {
            let detail = "the base branch's rules ask for an approving review";
            signals.push(Signal::new("an approval", Cause::NotApproved, detail));
        }
        signals.extend(checks.unread.iter().map(|it| Signal::unread("the checks", it)));
        signals.extend(requirements.unread.iter().map(|it| Signal::unread("the branch rules", it)));
        signals
    }

    fn named(self) -> impl Iterator<Item = &'a str> {
        self.wait_for.iter().map(|name| name.trim())
    }

    fn of_check(self, check: &Check) -> Signal {
        let said = || clip(check.summary.lines().next().unwrap_or_default(), 200).into_owned();
        let notice = self.responses.notices.iter().find(|it| check.is_named_after(&it.login));
        let (cause, detail) = match check.state {
            CheckState::Passed | CheckState::Skipped => match notice {
                Some(notice) => (Cause::Declined, notice.to_string()),
                None => (Cause::Passed, String::new()),
            },
            CheckState::Failed => (Cause::Failed, String::new()),
            CheckState::Running => (Cause::Running, "it has not finished".into()),
            CheckState::Cancelled => (Cause::Cancelled, "it was cancelled; run it again".into()),
            CheckState::AwaitsApproval => (Cause::AwaitsApproval, "it awaits approval".into()),
            CheckState::NotReviewed => (Cause::Declined, format!("it did not review: {}", said())),
            CheckState::Unknown => (Cause::Unreadable, "its result was not understood".into()),
        };
        let is_named = self.named().any(|name| name.eq_ignore_ascii_case(&check.name));
        let rules = self.requirements;
        // The forge would merge without a check that gave no result, unless its rules name it.
        let required = is_named
            || !matches!(cause, Cause::Cancelled | Cause::Declined)
            || rules.checks.iter().any(|required| rules.is_meant(required, check));
        let url = check.url.clone();
        Signal { required, is_named, url, ..Signal::new(&check.name, cause, detail) }
    }

    fn missing_checks(self) -> Vec<Signal> {
        let Self { checks, requirements: rules, .. } = self;
        let has_started = |name: &&String| checks.all.iter().any(|it| rules.is_meant(name, it));
        let mut missing: Vec<_> = (rules.checks.iter().filter(|name| !has_started(name)))
            .map(|name| Signal::new(name, Cause::NotStarted, "it is required, and has not started"))
            .collect();
        if self.expects_checks && checks.all.is_empty() && missing.is_empty() {
            let detail = "earlier commits had some";
            missing.push(Signal::new("checks that have not started", Cause::NotStarted, detail));
        }
        missing
    }

    /// Returns one signal for each login that is named in `review.wait-for` or has said anything.
    fn reviewers(self) -> Vec<Signal> {
        let Responses { reviewed, reviewing, requested_changes, notices, .. } = self.responses;
        let is_a_check =
            |name: &str| self.checks.all.iter().any(|it| it.name.eq_ignore_ascii_case(name));
        let named = self.named().filter(|name| !is_a_check(name)).map(|name| (name, true));
        let others = [reviewing, requested_changes, reviewed].into_iter().flatten();
        let others = others.chain(notices.iter().map(|notice| &notice.login));
        let mut signals: Vec<Signal> = Vec::new();
        for (name, is_named) in named.chain(others.map(|login| (login.as_str(), false))) {
            if !signals.iter().any(|known| names_login(&known.name, name)) {
                signals.push(Signal { is_named, ..self.of_reviewer(name, is_named) });
            }
        }
        signals
    }

    fn of_reviewer(self, name: &str, is_named: bool) -> Signal {
        let Responses { reviewed, commented, reviewing, requested_changes, .. } = self.responses;
        let is_in = |logins: &[String]| logins.iter().any(|login| names_login(name, login));
        let has_answered = is_in(reviewed) || is_in(commented);
        if is_in(reviewing) {
            Signal::new(name, Cause::Running, "it is still reviewing")
        } else if is_in(requested_changes) && (has_answered || !is_named) {
            // Its findings have been answered. Only the forge's rules make an approval necessary.
            Signal::new(name, Cause::NotApproved, "requested changes, and has not approved")
                .optional()
        } else if has_answered {
            Signal { required: is_named, ..Signal::new(name, Cause::Passed, "") }
        } else if let Some(refusal) = self.refusal_of(name) {
            Signal { required: is_named, ..Signal::new(name, Cause::Declined, refusal) }
        } else {
            Signal::new(name, Cause::NoAnswer, "no answer on this commit; review.wait-for names it")
        }
    }

    /// Returns what a bot said, in a comment or in its check, if that is that it will not review.
    fn refusal_of(self, name: &str) -> Option<String> {
        let notice = self.responses.notices.iter().find(|it| names_login(name, &it.login));
        notice.map(ToString::to_string).or_else(|| {
            let mut own = self.checks.all.iter().filter(|check| check.is_named_after(name));
            Some(self.of_check(own.find(|it| it.state == CheckState::NotReviewed)?).detail)
        })
    }

    fn missing_review(self) -> Signal {
        let Responses { reviewed_before, reviewing, notices, .. } = self.responses;
        let has_refusal = !notices.is_empty()
            || self.checks.all.iter().any(|check| check.state == CheckState::NotReviewed);
        let nobody_will = has_refusal
            && reviewing.is_empty()
            && reviewed_before.iter().all(|login| self.refusal_of(login).is_some());
        let detail = "nobody has reviewed this commit, and --reviewer is none";
        let signal = Signal::new("a review", Cause::NoReview, detail);
        if nobody_will { Signal { state: SignalState::NeedsAPerson, ..signal } } else { signal }
    }
}

/// Whether any of these signals, which have not passed, can pass with no help from a person.
pub(super) fn can_change(signals: &[Signal]) -> bool {
    // The missing checks may be the jobs of the workflow that awaits approval.
    let is_held = signals.iter().any(|signal| signal.cause == Cause::AwaitsApproval);
    signals.iter().any(|signal| match signal.cause {
        Cause::NotStarted => !is_held,
        Cause::Outage => true,
        _ => signal.state == SignalState::Pending,
    })
}
