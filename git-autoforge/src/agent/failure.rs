//! Why a run failed, and what the user can do about it.

use std::sync::LazyLock;

use humantime::format_duration;
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::record::Run;
use super::{CUSTOM, presets};
use crate::model::text::clip;
use crate::supervisor::Ending;
use crate::ui::one_line;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FailureKind {
    Login,
    Quota,
    IdleTimeout,
    TotalTimeout,
    Crashed,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    pub kind: FailureKind,
    /// What happened and its remedy, redacted.
    pub message: String,
}

fn pattern(alternatives: &str) -> Regex {
    Regex::new(&format!("(?ix){alternatives}")).expect("the pattern is valid")
}

static BAD_LOGIN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(status|http|error|code)\W{0,3}401\b | \b(unauthori[sz]ed|unauthenticated)\b | \s/login\b
        | authentication.(failed|error|required) | auth\ ?error | not\ (logged|signed)\ in
        | (invalid|incorrect|missing).(x-)?api.key | api.key.(is.)?(not.valid|invalid|missing|expired)
        | (log|sign)\ in\ again | (token|(oauth|login)\ session)\ (has\ |was\ )?(expired|revoked)
        | IneligibleTierError",
    )
});
static NO_QUOTA: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(status|http|error|code)\W{0,3}402\b | billing\ (details|account|error) | credit\ balance
        | out\ of\ ((usage\ )?credits|extra\ usage)
        | (^|\s|insufficient_)quota(\s|[.,:]\s|\.?$) | usage.limit | hit\ your\ .{0,20}limit | insufficient.(funds|balance|credit)",
    )
});
static RATE_LIMIT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(status|http|error|code)\W{0,3}429\b | rate.?limit | too\ many\ requests | resource.exhausted",
    )
});

fn kind_of(reason: &str) -> FailureKind {
    if BAD_LOGIN.is_match(reason) {
        FailureKind::Login
    } else if reason.to_lowercase().contains("disk quota") {
        FailureKind::Crashed
    } else if NO_QUOTA.is_match(reason) || RATE_LIMIT.is_match(reason) {
        FailureKind::Quota
    } else {
        FailureKind::Crashed
    }
}

/// Whether to stop an agent that keeps asking. Some would do so for minutes, and some for ever.
pub fn should_give_up(refusal: &str, times_in_a_row: u32) -> bool {
    // A renewed token can fix the first refused login, and a rate limit ends by itself.
    let lasts = BAD_LOGIN.is_match(refusal)
        || (NO_QUOTA.is_match(refusal) && !RATE_LIMIT.is_match(refusal));
    times_in_a_row >= if lasts { 3 } else { 15 }
}

impl Failure {
    /// `reason` is the agent's own explanation, redacted, and may be empty.
    pub(super) fn of(run: &Run, ending: Ending, reason: &str) -> Self {
        let kind = match ending {
            Ending::Idle => FailureKind::IdleTimeout,
            Ending::TimedOut => FailureKind::TotalTimeout,
            Ending::Exited(_) | Ending::Interrupted => kind_of(reason),
        };
        let who = if run.agent == CUSTOM { "the agent's command" } else { &run.agent };
        let said = match one_line(&clip(reason.trim(), 500)) {
            reason if reason.is_empty() => reason,
            reason => format!(" ({reason})"),
        };
        let section = run.section.as_deref().unwrap_or("agent");
        let message = match (kind, ending) {
            (FailureKind::Login, _) => {
                let remedy = presets::named(&run.agent).map_or(
                    format!(
                        "if it needs a variable, name that in `git config autoforge.{section}.env`"
                    ),
                    |preset| preset.how_to_log_in().into(),
                );
                format!("{who} could not log in{said}; {remedy}")
            }
            (FailureKind::Quota, _) => {
                format!("{who} has run out of quota{said}; wait for more, or use another --agent")
            }
            (FailureKind::IdleTimeout, _) => format!(
                "{who} printed nothing for {} and was stopped{said}; \
                 autoforge.{section}.idle-timeout sets that limit",
                format_duration(run.idle_timeout)
            ),
            (FailureKind::TotalTimeout, _) => format!(
                "{who} was still working after {} and was stopped{said}; \
                 autoforge.{section}.timeout sets that limit",
                format_duration(run.timeout)
            ),
            (FailureKind::Crashed, Ending::Exited(code)) if code != 0 => {
                format!("{who} failed with exit status {code}{said}")
            }
            (FailureKind::Crashed, _) => format!("{who} failed{said}"),
        };
        Self { kind, message }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reasons_are_told_apart() {
        for (reason, kind) in [
            ("Not logged in · Please run /login", FailureKind::Login),
            ("unexpected status 401 Unauthorized", FailureKind::Login),
            ("API key not valid. Please pass a valid API key.", FailureKind::Login),
            ("Quota exceeded. Check your plan and billing details.", FailureKind::Quota),
            ("You've hit your weekly limit", FailureKind::Quota),
            ("status 429 rate_limit", FailureKind::Quota),
            ("You're out of usage credits", FailureKind::Quota),
            ("You’re out of extra usage · resets 3pm", FailureKind::Quota),
            ("OAuth session expired and could not be refreshed", FailureKind::Login),
            ("Error authenticating: IneligibleTierError: This client", FailureKind::Login),
            ("FAILED test_cart: the session expired", FailureKind::Crashed),
            ("FAILED tests/billing/quota.py::test_unauthorized in app/login", FailureKind::Crashed),
            ("write: Disk quota exceeded", FailureKind::Crashed),
            ("panicked at src/main.rs:401:9", FailureKind::Crashed),
        ] {
            assert_eq!(kind_of(reason), kind, "{reason}");
        }
    }

    #[test]
    fn a_rate_limit_is_retried_longer_than_a_bad_login() {
        assert!(!should_give_up("status 401", 2) && should_give_up("status 401", 3));
        assert!(!should_give_up("status 429", 14) && should_give_up("status 429", 15));
    }
}
