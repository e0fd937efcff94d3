//! Who has responded to a change's present head.

use std::fmt;

/// Autoforge's own reviews are no part of it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Responses {
    /// The logins that have reviewed the present head.
    pub reviewed: Vec<String>,
    /// Those that have answered it in a comment that is no review, such as a coverage report.
    pub commented: Vec<String>,
    /// The bots that say they are reviewing the present head now.
    pub reviewing: Vec<String>,
    /// Those that have reviewed other heads.
    pub reviewed_before: Vec<String>,
    /// Those whose last verdict, on any head, is a request for changes.
    pub requested_changes: Vec<String>,
    /// Bots whose last post says that they will not review the present head.
    pub notices: Vec<Notice>,
    /// How many reviews have been submitted, of any head.
    pub submitted: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Notice {
    pub login: String,
    pub kind: NoticeKind,
    pub url: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoticeKind {
    Paused,
    OutOfQuota,
    Failed,
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let state = match self.kind {
            NoticeKind::Paused => "paused",
            NoticeKind::OutOfQuota => "out of quota",
            NoticeKind::Failed => "unable to finish its review",
        };
        write!(f, "{} says that it is {state}: {}", self.login, self.url)
    }
}
