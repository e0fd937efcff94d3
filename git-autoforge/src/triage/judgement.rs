//! The judge's answer, and how it is shown.

use std::fmt;

use serde::Serialize;

use super::facts::{Growth, HotFile, Origins, Part};
use crate::model::text::counted;

/// How many files or folders a sentence names.
const PATHS_NAMED: usize = 5;

/// Worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    NeedsPerson,
    Stuck,
    Circling,
    Converging,
    AwaitingReview,
    Unreviewed,
    Clean,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    Scope,
    Nits,
    Contradiction,
    Recurring,
    FixChurn,
    Growth,
    /// A round limit is reached, and no other cause was found.
    Rounds,
    /// The review is clean, but a check fails or the base conflicts.
    Checks,
    None,
    /// No cause was found, but the rules that need the commits could not be tried.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Remedy {
    Split,
    Defer,
    Decide,
    Replan,
    FixChecks,
    Continue,
}

/// One side of a contradiction.
#[derive(Clone, Debug, Serialize)]
pub struct Side {
    /// The id of the finding that speaks for it.
    pub finding: String,
    pub author: Option<String>,
    /// In the reviewer's own words, so it must be redacted before it is shown.
    pub text: String,
    pub url: Option<String>,
    pub standing: Standing,
    /// Dismisses this side, and so rules for the other.
    pub command: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Standing {
    /// The latest fix was made for it.
    Followed,
    /// The fixer declined it.
    Declined,
    /// It is in the latest round.
    Open,
}

macro_rules! display_as_in_json {
    ($($name:ty),+) => {$(
        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.serialize(f)
            }
        }
    )+};
}
display_as_in_json!(Verdict, Cause, Remedy, Standing);

/// What `replan --if-stuck`, a run and the workflow do in place of another fix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Escalation {
    Replan,
    /// Stop, and give a person the remedy's command.
    Pause,
}

/// Its sentences have no full stop. They may name a file, but quote no reviewer, because they reach
/// a prompt.
#[derive(Clone, Debug, Serialize)]
pub struct Judgement {
    pub verdict: Verdict,
    /// Why it has that verdict. For one that is looping, this includes `reason`.
    #[serde(skip)]
    pub summary: String,
    pub cause: Cause,
    /// The evidence for the cause.
    pub reason: String,
    pub remedy: Remedy,
    pub advice: String,
    /// The command that carries out the remedy. `None` once the pull request is closed.
    pub next: Option<String>,
    /// For the remedy `decide`, the older side and the newer.
    pub sides: Vec<Side>,
    /// For the remedy `replan`, globs of the paths that need not be built again.
    pub keep: Vec<String>,
    /// Whether it is circling or worse, or was until its latest push.
    #[serde(skip)]
    pub is_looping: bool,
    #[serde(skip)]
    pub escalation: Option<Escalation>,
    /// For a contradiction, the round in which it last showed.
    #[serde(skip)]
    pub disputed_in: Option<u32>,
    /// These two are `None` if no reviewed commit could be read.
    pub origins: Option<Origins>,
    pub growth: Option<Growth>,
    pub hot_files: Vec<HotFile>,
    /// Logs and dumps, which do not count towards the size. The largest come first.
    pub stray_files: Vec<Part>,
    /// The rounds whose commits were left out, although others were read.
    pub unread_rounds: Vec<u32>,
}

impl Judgement {
    /// The measurements, as labels and texts for people.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        const HOT_FILES_SHOWN: usize = 3;
        let origins = self.origins.iter().filter(|origins| !origins.findings.is_empty());
        let mut lines: Vec<_> = origins.map(|origins| ("origins", origins.to_string())).collect();
        lines.extend(self.growth.iter().map(|growth| ("growth", growth.to_string())));
        if !self.stray_files.is_empty() {
            let files = named(&self.stray_files);
            lines.push(("stray", format!("probably logs or dumps, and not counted: {files}")));
        }
        if !self.unread_rounds.is_empty() {
            let rounds: Vec<_> = self.unread_rounds.iter().map(u32::to_string).collect();
            let rounds = rounds.join(", ");
            lines.push(("unread", format!("judged without the commits of these rounds: {rounds}")));
        }
        let hot_files = self.hot_files.iter().take(HOT_FILES_SHOWN);
        lines.extend(hot_files.map(|file| ("hot file", file.to_string())));
        lines
    }

    /// The cause and the remedy, in the same form.
    pub fn conclusion(&self) -> [(&'static str, String); 2] {
        [
            ("cause", format!("{}: {}", self.cause, self.reason)),
            ("remedy", format!("{}: {}", self.remedy, self.advice)),
        ]
    }

    /// Why Autoforge stops at a change that is looping, but that a replan would not help.
    pub fn why_paused(&self, change: &str) -> String {
        let Self { verdict, reason, remedy, advice, .. } = self;
        format!("{change} is {verdict}: {reason}. The remedy is {remedy}, not replan: {advice}")
    }
}

/// Such as "a, b, c, d, e and 2 more".
pub(super) fn named(parts: &[Part]) -> String {
    let paths: Vec<_> = parts.iter().take(PATHS_NAMED).map(|part| part.path.as_str()).collect();
    match parts.len() - paths.len() {
        0 => paths.join(", "),
        more => format!("{} and {more} more", paths.join(", ")),
    }
}

impl fmt::Display for Origins {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [
            (self.first, "on the first version"),
            (self.fix, "on later fixes"),
            (self.added, "on work added later"),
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
