//! A transaction's stage, and what an agent is asked to do.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stage {
    Prepared,
    Implemented,
    Accepted,
    Pushed,
    Opened,
    Reviewing,
    Fixing,
    Ready,
    Done,
    Rejected,
    Blocked,
    Aborted,
    Undoing,
    /// The end of an undo, and from then on the stage of the replan that it undid.
    Undone,
}

impl Stage {
    pub fn is_final(self) -> bool {
        matches!(
            self,
            Self::Ready
                | Self::Done
                | Self::Rejected
                | Self::Blocked
                | Self::Aborted
                | Self::Undone
        )
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// The value of `AUTOFORGE_PHASE`, and of `phase` in a result block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Phase {
    Design,
    ReplanReexecute,
    Implement,
    Review,
    Fix,
    Audit,
    Split,
}

impl Phase {
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Design => "DESIGN",
            Self::ReplanReexecute => "REPLAN_REEXECUTE",
            Self::Implement => "IMPLEMENT",
            Self::Review => "REVIEW",
            Self::Fix => "FIX",
            Self::Audit => "AUDIT",
            Self::Split => "SPLIT",
        }
    }

    /// Whether its job serves the current job, which is current again after it.
    pub const fn is_nested(self) -> bool {
        matches!(self, Self::Design | Self::Audit)
    }

    /// The stage of a transaction whose agent is at work on this phase.
    pub const fn stage(self) -> Stage {
        match self {
            Self::Design | Self::ReplanReexecute | Self::Implement | Self::Split => Stage::Prepared,
            Self::Review => Stage::Reviewing,
            Self::Fix => Stage::Fixing,
            Self::Audit => Stage::Accepted,
        }
    }
}

/// What an agent's run consumed, as far as the agent said.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub cost_usd: Option<f64>,
}

impl std::ops::Add for Usage {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        fn known<T>(a: Option<T>, b: Option<T>, add: fn(T, T) -> T) -> Option<T> {
            a.into_iter().chain(b).reduce(add)
        }
        Self {
            input_tokens: known(self.input_tokens, other.input_tokens, u64::saturating_add),
            output_tokens: known(self.output_tokens, other.output_tokens, u64::saturating_add),
            cost_usd: known(self.cost_usd, other.cost_usd, |a, b| a + b),
        }
    }
}

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let known = [
            self.input_tokens.map(|tokens| format!("{tokens} tokens in")),
            self.output_tokens.map(|tokens| format!("{tokens} tokens out")),
            self.cost_usd.map(|cost| format!("${cost:.2}")),
        ];
        let known = known.into_iter().flatten().collect::<Vec<_>>().join(", ");
        f.pad(if known.is_empty() { "cost not reported" } else { &known })
    }
}
