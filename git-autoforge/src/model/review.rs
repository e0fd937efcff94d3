//! What the reviews of a change said.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{FindingKey, RuledOut};

/// Something a review asked to have changed. A row of `findings.json`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Finding {
    /// Unique within a context, such as `R3-F1`.
    pub id: String,
    pub round: u32,
    pub text: String,
    pub author: Option<String>,
    /// `None` if it is not known, as for a finding from a file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<AuthorRole>,
    pub severity: Option<String>,
    pub path: Option<String>,
    pub line: Option<u64>,
    #[serde(skip)]
    pub anchor: Anchor,
    pub url: Option<String>,
    /// Identifies it across readings, for rulings.
    #[serde(rename = "origin", skip_serializing_if = "Option::is_none")]
    pub key: Option<FindingKey>,
    /// Set on findings carried over from an earlier attempt of the task.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attempt: Option<u32>,
    /// The id of an earlier finding that this one raises again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repeats: Option<String>,
    /// The review lists it among those raised before, without saying which.
    #[serde(skip)]
    pub raised_before: bool,
    /// Its thread is resolved, or a later verdict of its author has replaced it.
    #[serde(skip)]
    pub is_resolved: bool,
}

/// What precedes each reply in a finding's text.
pub const REPLY: &str = "\n\nReply from ";

/// The reviewer's own part of a finding's text.
pub fn without_replies(text: &str) -> &str {
    text.split(REPLY).next().unwrap_or(text)
}

/// In what capacity someone wrote a comment, which decides how much their word counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum AuthorRole {
    /// A person with write access.
    Maintainer,
    /// The person who opened the pull request.
    Author,
    /// An app, or an agent's review.
    Bot,
    /// Anyone else. Their comments are read only with `--include-outsiders`.
    Outsider,
}

impl AuthorRole {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Maintainer => "maintainer",
            Self::Author => "author",
            Self::Bot => "bot",
            Self::Outsider => "outsider",
        }
    }
}

/// More about where an inline comment is than its `line` says. It is not stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Anchor {
    /// Set if it is on a range, which ends at `line`.
    pub first_line: Option<u64>,
    /// It is on lines that the change removes, so they are numbered as in the base.
    pub is_on_old_side: bool,
}

/// How bad a finding is, on one scale for all reviewers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    Minor,
    Major,
    Blocker,
}

impl Finding {
    /// Sorts earlier attempts first, and F9 before F10.
    pub fn position(&self) -> impl Ord + use<> {
        (self.attempt.unwrap_or(u32::MAX), self.round, self.id.len(), self.id.clone())
    }

    /// The address of its comment, if that is safe in a Markdown link. A finding from a file has
    /// the file's path as its `url`.
    pub fn link(&self) -> Option<&str> {
        let is_unsafe = |c: char| !c.is_ascii_graphic() || "()<>&\\".contains(c);
        self.url.as_deref().filter(|url| url.starts_with("http") && !url.contains(is_unsafe))
    }

    /// The class of the reviewer's own word. `None` if there is no word, or an unknown one.
    pub fn severity_class(&self) -> Option<Severity> {
        match self.severity.as_deref()?.to_lowercase().as_str() {
            "nit" | "nitpick" | "trivial" | "low" | "minor" | "p3" | "p4" | "suggestion"
            | "optional" | "non-blocking" => Some(Severity::Minor),
            "medium" | "moderate" | "high" | "major" | "important" | "warning" | "p1" | "p2" => {
                Some(Severity::Major)
            }
            "critical" | "blocker" | "blocking" | "p0" => Some(Severity::Blocker),
            _ => None,
        }
    }
}

/// Something said in a review that is not a finding. A row of `observations.json`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Observation {
    pub text: String,
    pub author: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<AuthorRole>,
    pub url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<Timestamp>,
    /// Set on observations carried over from an earlier attempt of the task.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attempt: Option<u32>,
}

impl Observation {
    /// Whether what it asks for, if anything, is a requirement.
    pub fn is_from_maintainer(&self) -> bool {
        self.role == Some(AuthorRole::Maintainer)
    }
}

/// A failed check, status or validation command. A row of `verification-failures.json`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct VerificationFailure {
    pub name: String,
    pub commit: Option<String>,
    pub text: String,
    pub url: Option<String>,
}

/// One review of one head.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Round {
    /// Counted from 1.
    pub number: u32,
    /// The commit that was reviewed, where the review says.
    pub head: Option<String>,
    pub findings: Vec<Finding>,
}

/// The review history of one change.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ReviewHistory {
    /// Oldest first.
    pub rounds: Vec<Round>,
    /// Whether the change has moved on since the latest round.
    pub head_is_newer: bool,
    /// Findings of the task's earlier attempts.
    pub earlier_findings: Vec<Finding>,
    /// Findings that the user has dismissed or deferred. They are in neither of the above.
    pub ruled_out: Vec<RuledOut>,
    pub observations: Vec<Observation>,
    /// What autoforge's own posted reviews say besides their findings. No agent is given it back.
    pub own_remarks: Vec<String>,
    pub failures: Vec<VerificationFailure>,
    pub responses: super::Responses,
    /// How many comments were left out because their authors lack write access.
    pub withheld: usize,
    /// What could not be read or did not add up, for the user.
    pub warnings: Vec<String>,
}

impl ReviewHistory {
    /// From findings that were stored in a list. Rounds that had none are missing.
    pub fn from_stored(findings: impl IntoIterator<Item = Finding>) -> Self {
        let mut findings = Vec::from_iter(findings);
        findings.sort_by_cached_key(Finding::position);
        let (earlier_findings, own): (_, Vec<_>) =
            findings.into_iter().partition(|it| it.attempt.is_some());
        let mut rounds = BTreeMap::<u32, Vec<Finding>>::new();
        own.into_iter().for_each(|finding| rounds.entry(finding.round).or_default().push(finding));
        let rounds =
            rounds.into_iter().map(|(number, findings)| Round { number, head: None, findings });
        Self { rounds: rounds.collect(), earlier_findings, ..Self::default() }
    }

    /// Every finding, oldest first.
    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.earlier_findings.iter().chain(self.rounds.iter().flat_map(|round| &round.findings))
    }

    /// With those that were ruled out.
    pub fn all_findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings().chain(self.ruled_out.iter().map(|it| &it.finding))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_reviewers_word_has_a_class() {
        for (words, class) in [
            ("nit low P3 trivial", Some(Severity::Minor)),
            ("medium High p1 p2", Some(Severity::Major)),
            ("critical p0 blocker", Some(Severity::Blocker)),
            ("unrated", None),
        ] {
            for word in words.split(' ') {
                let finding = Finding { severity: Some(word.into()), ..Finding::default() };
                assert_eq!(finding.severity_class(), class, "{word}");
            }
        }
        assert_eq!(Finding::default().severity_class(), None);
    }
}
