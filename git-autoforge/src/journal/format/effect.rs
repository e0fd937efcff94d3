//! Effects (agent runs, commands and writes to a forge) and their answers.

use serde::{Deserialize, Serialize};

use super::{TestReport, TestSet};
use crate::model::{BranchName, CommitId, Metadata, Phase, PrNumber, Usage};

/// An invocation's input: journaled once, and sent unchanged every time.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Effect {
    Agent {
        phase: Phase,
        agent: String,
    },
    /// `digest` finds the command in the settings again; the text is only for readers.
    Command {
        commit: CommitId,
        command: String,
        digest: String,
    },
    /// One start of the test runners. `digest` is of the tests and of the commands that run them.
    Test {
        commit: CommitId,
        tests: Box<TestSet>,
        digest: String,
    },
    /// `expected` is the remote head to replace; `None` means that the branch must be absent.
    Push {
        commit: CommitId,
        branch: BranchName,
        expected: Option<CommitId>,
    },
    Open {
        title: String,
        body: String,
        draft: bool,
        branch: BranchName,
        base: BranchName,
    },
    /// Lists findings that were deferred on the pull request `about`. `list` is a hash of them.
    OpenIssue {
        about: PrNumber,
        list: u32,
        title: String,
        body: String,
    },
    /// `body` ends in a marker, by which the comment is recognised.
    Comment {
        number: PrNumber,
        topic: Topic,
        body: String,
    },
    /// In the thread whose first comment has the id `thread`. `body` ends in a marker too.
    Reply {
        number: PrNumber,
        thread: String,
        body: String,
    },
    Close {
        number: PrNumber,
    },
    Reopen {
        number: PrNumber,
    },
    ChangeBase {
        number: PrNumber,
        base: BranchName,
    },
    CarryOver {
        number: PrNumber,
        #[serde(rename = "carried")]
        metadata: Metadata,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Topic {
    Superseded,
    /// Something changed while the old pull request was being closed.
    Raced,
    /// On a replacement whose replan was undone.
    Undone,
    Review,
    /// Says what a reviewer should look at in a fix.
    Fix,
    /// The pull request is stacked on one that was replaced.
    Stacked,
    /// Lists what `review.floor` deferred. The number is how many rulings the task had by then.
    Deferred(usize),
    /// Adds deferred findings to their issue. The number is a hash of them.
    FollowUp(u32),
    /// Names the issue that lists a pull request's deferred findings.
    FollowUpLink(PrNumber),
}

impl Effect {
    /// Whether both do the same thing to the same target. Texts play no part, as the journal's copy
    /// of one may have been redacted.
    pub fn same_target(&self, other: &Self) -> bool {
        use Effect::*;
        match (self, other) {
            (Agent { phase: a, .. }, Agent { phase: b, .. }) => a == b,
            (Command { commit: a, digest: x, .. }, Command { commit: b, digest: y, .. })
            | (Test { commit: a, digest: x, .. }, Test { commit: b, digest: y, .. }) => {
                (a, x) == (b, y)
            }
            (Push { commit: a, branch: x, .. }, Push { commit: b, branch: y, .. }) => {
                (a, x) == (b, y)
            }
            (Open { branch: a, base: x, .. }, Open { branch: b, base: y, .. }) => (a, x) == (b, y),
            (OpenIssue { about: a, list: x, .. }, OpenIssue { about: b, list: y, .. }) => {
                (a, x) == (b, y)
            }
            (Comment { number: a, topic: x, .. }, Comment { number: b, topic: y, .. }) => {
                (a, x) == (b, y)
            }
            (Reply { number: a, thread: x, .. }, Reply { number: b, thread: y, .. }) => {
                (a, x) == (b, y)
            }
            (Close { number: a }, Close { number: b })
            | (Reopen { number: a }, Reopen { number: b }) => a == b,
            (ChangeBase { number: a, base: x }, ChangeBase { number: b, base: y }) => {
                (a, x) == (b, y)
            }
            (CarryOver { number: a, metadata: x }, CarryOver { number: b, metadata: y }) => {
                (a, x.noun()) == (b, y.noun())
            }
            _ => false,
        }
    }

    /// Whether other people can see it.
    pub fn is_outside_write(&self) -> bool {
        !matches!(self, Self::Agent { .. } | Self::Command { .. } | Self::Test { .. })
    }

    /// To whom it is handed.
    pub fn recipient(&self) -> &str {
        match self {
            Self::Agent { agent, .. } => agent,
            Self::Command { command, .. } => command,
            Self::Test { .. } => "the tests",
            Self::Push { .. } => "git push",
            _ => "GitHub",
        }
    }

    /// Completes "could not …".
    pub fn describe(&self) -> String {
        match self {
            Self::Agent { phase, agent } => {
                format!("run the agent {agent:?} for {}", phase.as_str())
            }
            Self::Command { commit, command, .. } => {
                format!("run `{command}` on {}", commit.short())
            }
            Self::Test { commit, .. } => format!("run tests on {}", commit.short()),
            Self::Push { commit, branch, .. } => format!("push {} to {branch}", commit.short()),
            Self::Open { .. } => "open the pull request".into(),
            Self::OpenIssue { about, .. } => format!("open the follow-up issue of {about}"),
            Self::Comment { number, .. } => format!("comment on {number}"),
            Self::Reply { number, thread, .. } => format!("reply to thread {thread} on {number}"),
            Self::Close { number } => format!("close {number}"),
            Self::Reopen { number } => format!("reopen {number}"),
            Self::ChangeBase { number, base } => format!("change the base of {number} to {base}"),
            Self::CarryOver { number, metadata } => {
                format!("carry the {} over to {number}", metadata.noun())
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Succeeded,
    /// The recipient said no: a failing command, a 4xx, a refused push.
    Failed,
    /// A branch was not where the push expected it.
    Conflict,
    /// It could not be done for now: no login, a rate limit, an agent that broke down.
    Unavailable,
    /// We stopped it ourselves, on a signal.
    Interrupted,
    /// No hand-off got an answer, so it is not known whether it took effect.
    InDoubt,
}

/// The short form of a capture. A command's whole output stays in local files.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    pub outcome: Outcome,
    pub exit_code: i32,
    /// What a forge write made, as a URL.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub stdout: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub stderr: String,
    /// Whether it was learnt by reading the forge, as no reply came.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub observed: bool,
    /// The number of the pull request, or the issue, that it opened.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pull_request: Option<PrNumber>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    /// How long an agent ran.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub milliseconds: Option<u64>,
    /// Resumes the agent's conversation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub report: Option<Box<TestReport>>,
}

impl Answer {
    pub fn succeeded(stdout: impl Into<String>) -> Self {
        Self { exit_code: 0, stdout: stdout.into(), ..Self::unsuccessful(Outcome::Succeeded, "") }
    }

    pub fn unsuccessful(outcome: Outcome, stderr: impl Into<String>) -> Self {
        Self {
            outcome,
            exit_code: 1,
            stdout: String::new(),
            stderr: stderr.into(),
            observed: false,
            pull_request: None,
            usage: None,
            milliseconds: None,
            session: None,
            report: None,
        }
    }
}
