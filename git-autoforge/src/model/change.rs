//! Changes and repositories on a forge. The journal stores these, so their field names are fixed.

use serde::{Deserialize, Serialize};

use super::{BranchName, PrNumber, RepoName};

/// The repository that a transaction was planned on, as its plan stores it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PlannedRepo {
    /// The kind of forge, as in `forge.kind`. The server's URL is not stored: each clone takes that
    /// from its own git config.
    pub forge: String,
    pub host: String,
    pub repository: RepoName,
    /// Where branches are pushed: the repository itself, or the user's fork of it.
    pub publish_to: RepoName,
}

/// A change under review: a pull request, or in the plain forge a branch alone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ChangeRef {
    pub number: Option<PrNumber>,
    /// The branch's name where there is no pull request.
    pub url: String,
    pub branch: BranchName,
}

impl ChangeRef {
    /// Whether both are the same change, even if the repository was renamed in between.
    pub fn is(&self, other: &Self) -> bool {
        self.number == other.number && (self.number.is_some() || self.branch == other.branch)
    }

    /// What a user types for it: its number, or else its branch.
    pub fn name(&self) -> String {
        self.number.map_or_else(|| self.branch.to_string(), |number| number.0.to_string())
    }

    /// A list for a message.
    pub fn urls<'a>(changes: impl IntoIterator<Item = &'a Self>) -> String {
        changes.into_iter().map(|change| &*change.url).collect::<Vec<_>>().join(", ")
    }

    /// Whether this is its number, its URL or its branch.
    pub fn is_called(&self, name: &str) -> bool {
        let number = name.trim_start_matches('#').parse().ok().map(PrNumber);
        self.url == name
            || self.branch.as_str() == name
            || (number.is_some() && self.number == number)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Superseded {
    pub url: String,
    pub rounds: usize,
}

/// What a replacement inherits from the old pull request. Each only adds, so repeating it is
/// harmless.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Metadata {
    Labels(Vec<String>),
    Assignees(Vec<String>),
    Milestone(u64),
    Reviewers(Vec<String>),
}

impl Metadata {
    pub fn noun(&self) -> &'static str {
        match self {
            Self::Labels(_) => "labels",
            Self::Assignees(_) => "assignees",
            Self::Milestone(_) => "milestone",
            Self::Reviewers(_) => "reviewers",
        }
    }
}
