//! Why a review is looping, and what would end it.
//!
//! `commits` reads each reviewed version of the change. The rest is pure: `trace` follows lines from
//! version to version, `facts` counts, and `rules` picks the cause.

mod commits;
mod escalate;
mod facts;
mod recurring;
mod repeats;
mod reversals;
mod rules;
mod trace;
mod verdict;
mod version;

use std::fmt;

use serde::{Serialize, Serializer};

pub use self::commits::read_history;
pub use self::escalate::{Escalation, escalation};
use self::facts::{Growth, HotFile, Origins};
pub use self::recurring::{Recurring, in_each_of_the_last_three, recurring, title};
pub use self::rules::{FIRST_ROUND, ReviewState, diagnose};
pub use self::verdict::{Judgement, Verdict, findings_per_round, is_level, judge};
use crate::model::text::counted;
pub use repeats::chains;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Nits,
    Contradiction,
    Recurring,
    FixChurn,
    Growth,
    Checks,
    None,
    /// The commits that would decide it could not be read.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Remedy {
    Defer,
    Decide,
    Replan,
    FixChecks,
    Continue,
}

#[derive(Clone, Debug, Serialize)]
pub struct Diagnosis {
    pub cause: Cause,
    pub remedy: Remedy,
    /// One sentence about the cause. It quotes no reviewer, but may name a file.
    pub reason: String,
    /// One sentence about the remedy.
    pub advice: String,
    /// The command for the remedy. The caller sets it, as it knows what the change is called.
    pub next: Option<String>,
    /// These two are `None` if the reviewed commits could not be read.
    pub origins: Option<Origins>,
    pub growth: Option<Growth>,
    pub hot_files: Vec<HotFile>,
}

impl Cause {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Nits => "nits",
            Self::Contradiction => "contradiction",
            Self::Recurring => "recurring",
            Self::FixChurn => "fix-churn",
            Self::Growth => "growth",
            Self::Checks => "checks",
            Self::None => "none",
            Self::Unknown => "unknown",
        }
    }

    pub fn remedy(self) -> Remedy {
        match self {
            Self::Nits => Remedy::Defer,
            Self::Contradiction => Remedy::Decide,
            Self::Recurring | Self::FixChurn | Self::Growth => Remedy::Replan,
            Self::Checks => Remedy::FixChecks,
            Self::None | Self::Unknown => Remedy::Continue,
        }
    }
}

impl Remedy {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Defer => "defer",
            Self::Decide => "decide",
            Self::Replan => "replan",
            Self::FixChecks => "fix-checks",
            Self::Continue => "continue",
        }
    }
}

impl Serialize for Cause {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl Serialize for Remedy {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl Diagnosis {
    /// The facts, as labels and texts for people.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        const FILES_SHOWN: usize = 3;
        let origins = self.origins.iter().filter(|it| !it.findings.is_empty());
        let mut lines: Vec<_> = origins.map(|it| ("origins", it.to_string())).collect();
        lines.extend(self.growth.iter().map(|it| ("growth", it.to_string())));
        lines
            .extend(self.hot_files.iter().take(FILES_SHOWN).map(|it| ("hot file", it.to_string())));
        lines
    }

    /// The cause and the remedy, in the same form.
    pub fn conclusion(&self) -> [(&'static str, String); 2] {
        [
            ("cause", format!("{}: {}", self.cause.as_str(), self.reason)),
            ("remedy", format!("{}: {}", self.remedy.as_str(), self.advice)),
        ]
    }
}

impl fmt::Display for Origins {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [
            (self.first, "on the first version"),
            (self.fix, "on later fixes"),
            (self.base, "on the base"),
            (self.unknown, "with no known line"),
        ];
        let parts = parts.iter().filter(|(count, _)| *count > 0);
        let parts: Vec<_> = parts.map(|(count, place)| format!("{count} {place}")).collect();
        write!(f, "{}: {}", counted(self.findings.len(), "finding"), parts.join(", "))
    }
}

impl fmt::Display for Growth {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.ratio {
            _ if self.first == self.latest => write!(f, "none, at {}", counted(self.first, "line")),
            Some(ratio) => write!(f, "{} to {} lines ({ratio:.1} times)", self.first, self.latest),
            None => write!(f, "{} to {} lines", self.first, self.latest),
        }?;
        f.write_str(", not counting tests")
    }
}

impl fmt::Display for HotFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.path, counted(self.findings, "finding"))?;
        match self.fixes {
            Some(1) => f.write_str(", changed by 1 fix"),
            Some(fixes @ 2..) => write!(f, ", changed by {fixes} fixes"),
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests;
