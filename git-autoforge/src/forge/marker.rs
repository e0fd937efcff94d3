//! The hidden comments by which autoforge recognises its own pull requests and comments.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::model::{BranchName, CommitId, PrNumber, Superseded, TaskId, TransactionId};

pub trait Marker: Serialize + DeserializeOwned {
    const NAME: &str;

    /// One line of ASCII, in which nothing can end the comment early.
    fn render(&self) -> String {
        let mut json = String::new();
        for unit in serde_json::to_string(self).unwrap_or_default().encode_utf16() {
            match u8::try_from(unit) {
                Ok(byte @ b' '..=b'~') if !b"<>".contains(&byte) => json.push(byte.into()),
                _ => json.push_str(&format!("\\u{unit:04x}")),
            }
        }
        format!("<!-- autoforge-{} {json} -->", Self::NAME)
    }

    /// The last one in the text: ours comes after anything that the text quotes.
    fn find(text: &str) -> Option<Self> {
        let (_, rest) = text.rsplit_once(&format!("<!-- autoforge-{} ", Self::NAME))?;
        serde_json::from_str(rest.split_once("-->")?.0).ok()
    }
}

/// On each pull request that a replan or a run opens.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Implementation {
    pub task: TaskId,
}

/// On each pull request that autoforge opens. It lets a clone with no journal learn the task's history.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Transaction {
    pub id: TransactionId,
    pub execution_attempt: u32,
    pub historical_findings_considered: u64,
    pub unique_failure_constraints: u64,
    pub tests_passed: bool,
    /// The URL of the pull request that it replaces; null on a first attempt.
    #[serde(rename = "source")]
    pub old: Option<String>,
    #[serde(rename = "source_head")]
    pub old_head: Option<CommitId>,
    #[serde(rename = "source_rounds")]
    pub old_rounds: usize,
    /// Those replaced before `old`.
    pub superseded: Vec<Superseded>,
    /// For a part of a split, the branches of all the parts, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stack: Vec<BranchName>,
}

/// Before the list of the findings that a pull request takes over from the one that it replaces.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Inherited {
    /// The head at which they were open.
    pub head: CommitId,
}

impl Marker for Inherited {
    const NAME: &str = "inherited";
}

/// On the comment that points from the old pull request to its replacement.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Supersession {
    pub transaction: TransactionId,
    pub replacement: String,
}

/// On the comment that says that something changed while the old pull request was being closed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Race {
    pub transaction: TransactionId,
}

/// On the comment that tells a replacement that its replan was undone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Undone {
    pub transaction: TransactionId,
}

/// On each review that a run posts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReviewMarker {
    pub transaction: TransactionId,
    pub round: u32,
    pub head: CommitId,
}

/// On the comment that says what a reviewer should look at in a fix.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fix {
    pub transaction: TransactionId,
    pub job: usize,
}

impl Marker for Fix {
    const NAME: &str = "fix";
}

/// On a reply in a thread that a fix answered.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reply {
    pub transaction: TransactionId,
    pub job: usize,
    pub thread: String,
    /// Null if the finding was declined.
    pub commit: Option<CommitId>,
}

/// On the comment that tells a stacked pull request how to move.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stacked {
    pub transaction: TransactionId,
}

impl Marker for Reply {
    const NAME: &str = "reply";
}

impl Marker for Stacked {
    const NAME: &str = "stacked";
}

/// On a list of the findings that `review.floor` deferred.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Deferred {
    pub transaction: TransactionId,
    /// How many rulings the task had then, which tells one list from the next.
    pub rulings: usize,
}

impl Marker for Deferred {
    const NAME: &str = "deferred";
}

/// On an issue that lists deferred findings, and on each comment that adds some to it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FollowUp {
    pub pull_request: PrNumber,
    /// A digest of each finding's key.
    pub findings: Vec<String>,
}

impl Marker for FollowUp {
    const NAME: &str = "follow-up";
}

/// On the comment that points from a pull request to such an issue.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FollowUpLink {
    pub issue: PrNumber,
}

impl Marker for FollowUpLink {
    const NAME: &str = "follow-up-link";
}

impl Marker for Implementation {
    const NAME: &str = "implementation";
}

impl Marker for Transaction {
    const NAME: &str = "transaction";
}

impl Marker for Supersession {
    const NAME: &str = "superseded";
}

impl Marker for Race {
    const NAME: &str = "race";
}

impl Marker for Undone {
    const NAME: &str = "undone";
}

impl Marker for ReviewMarker {
    const NAME: &str = "review";
}

impl Transaction {
    /// How many replans it took to get here.
    pub fn escalation_count(&self) -> u32 {
        self.execution_attempt.saturating_sub(1)
    }

    /// The earlier attempts, oldest first. A pull request that was split is none, since each part
    /// takes over only its own findings.
    pub fn earlier_attempts(self) -> Vec<Superseded> {
        let old = self.old.filter(|_| self.stack.is_empty());
        let old = old.map(|url| Superseded { url, rounds: self.old_rounds });
        self.superseded.into_iter().chain(old).collect()
    }
}

/// A pull request's transaction marker, if it is on the branch that the transaction made. Anywhere
/// else it is a copy.
pub fn genuine(pull: &super::PullRequest) -> Option<Transaction> {
    Transaction::find(&pull.body)
        .filter(|marker| pull.branch.as_str().ends_with(marker.id.as_str()))
}

/// The number in the URL of a pull request that a marker names.
pub fn number_in(url: &str) -> Option<PrNumber> {
    super::parse_change_url(url).map(|(_, number)| number)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_comes_back_from_a_marker_that_it_cannot_end() {
        let marker = Supersession {
            transaction: 7.into(),
            replacement: "--> é😀\n<!-- autoforge-superseded {} -->".into(),
        };
        let rendered = marker.render();
        assert!(rendered.is_ascii() && rendered.matches('>').count() == 1, "{rendered}");
        assert_eq!(Supersession::find(&format!("text\r\n{rendered}\r\n")), Some(marker));
    }
}
