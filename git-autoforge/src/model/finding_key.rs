//! A finding's lasting identity.

use serde::{Deserialize, Serialize};

use super::text::digest;
use super::{ChangeRef, CommitId, Finding, TransactionId};

/// Stays with a finding when other comments are added or deleted, which can change its id.
///
/// Journals store it, so a change to how one is made loses the rulings on its findings.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct FindingKey(String);

impl FindingKey {
    /// An inline thread, by its first comment. Replies and edits do not change it.
    pub fn thread(opening_post: &str) -> Self {
        Self(format!("thread:{opening_post}"))
    }

    /// One of the findings in a review's body or in a comment. It goes by the text, because a
    /// reviewer that overwrites its comment puts another finding in the same position.
    pub fn in_post(post: &str, finding: &Finding) -> Self {
        Self(format!("post:{post}:{}", content_digest(finding)))
    }

    /// From a findings file, which may have another path the next time.
    pub fn in_file(finding: &Finding) -> Self {
        Self(format!("file:{}", content_digest(finding)))
    }

    /// From a run's own reviewer: the same in the journal and in the posted review.
    pub fn in_run(run: &TransactionId, head: &CommitId, id: &str) -> Self {
        Self(format!("run:{}", digest(&format!("{run} {head} {id}"))))
    }

    /// From `findings --add`.
    pub fn added(change: &ChangeRef, finding: &Finding) -> Self {
        Self(format!("added:{}", digest(&format!("{} {}", change.url, content_digest(finding)))))
    }

    /// One that `change` takes over from the pull request that it replaces. Its own key names a
    /// thread there, where no reply would be read. This one can be made from a description too.
    pub fn inherited(change: &ChangeRef, finding: &Finding) -> Self {
        let (name, link) = (change.name(), finding.link().unwrap_or_default());
        Self(format!("added:{}", digest(&format!("{name} {} {link}", finding.id))))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_added(&self) -> bool {
        self.0.starts_with("added:")
    }

    pub fn is_in_file(&self) -> bool {
        self.0.starts_with("file:")
    }

    /// The id of the comment that opened its thread, if it is one.
    pub fn opening_post(&self) -> Option<&str> {
        self.0.strip_prefix("thread:")
    }
}

/// Line endings and wrapping play no part: a forge's editor changes them.
fn content_digest(finding: &Finding) -> String {
    let words: Vec<&str> = finding.text.split_whitespace().collect();
    let (path, line) = (finding.path.as_deref().unwrap_or_default(), finding.line.unwrap_or(0));
    digest(&format!("{path}\n{line}\n{}", words.join(" ")))
}
