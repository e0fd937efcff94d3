//! Something handed to the outside, and what came back.

use serde::{Deserialize, Serialize};

use crate::model::{BranchName, CommitId, InvocationId, Phase, PrNumber, Usage};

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
    },
    /// `body` ends in a marker, by which the comment is recognised.
    Comment {
        number: PrNumber,
        topic: Topic,
        body: String,
    },
    Close {
        number: PrNumber,
    },
    CarryOver {
        number: PrNumber,
        carried: Carried,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Topic {
    Superseded,
    /// Something changed while the source was being closed.
    Raced,
    Review,
}

/// What a replacement inherits from its source. Each only adds, so repeating it is harmless.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Carried {
    Labels(Vec<String>),
    Assignees(Vec<String>),
    Milestone(u64),
    Reviewers(Vec<String>),
}

impl Carried {
    pub fn noun(&self) -> &'static str {
        match self {
            Self::Labels(_) => "labels",
            Self::Assignees(_) => "assignees",
            Self::Milestone(_) => "milestone",
            Self::Reviewers(_) => "reviewers",
        }
    }
}

impl Effect {
    /// Whether both are tries at the same thing. Texts play no part, as the journal's copy of one
    /// may have been redacted.
    pub fn same_purpose(&self, other: &Self) -> bool {
        match (self, other) {
            (
                Self::Command { commit: a, digest: x, .. },
                Self::Command { commit: b, digest: y, .. },
            ) => (a, x) == (b, y),
            (Self::Comment { topic: a, .. }, Self::Comment { topic: b, .. }) => a == b,
            (Self::CarryOver { carried: a, .. }, Self::CarryOver { carried: b, .. }) => {
                a.noun() == b.noun()
            }
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }

    /// Whether other people can see it.
    pub fn is_outside_write(&self) -> bool {
        !matches!(self, Self::Agent { .. } | Self::Command { .. })
    }

    /// To whom it is handed.
    pub fn recipient(&self) -> &str {
        match self {
            Self::Agent { agent, .. } => agent,
            Self::Command { command, .. } => command,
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
            Self::Push { commit, branch, .. } => format!("push {} to {branch}", commit.short()),
            Self::Open { .. } => "open the pull request".into(),
            Self::Comment { number, .. } => format!("comment on {number}"),
            Self::Close { number } => format!("close {number}"),
            Self::CarryOver { number, carried } => {
                format!("carry the {} over to {number}", carried.noun())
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
    /// Never answered; the controller answered in its place.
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
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pull_request: Option<PrNumber>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    /// Resumes the agent's conversation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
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
            session: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Invocation {
    pub id: InvocationId,
    pub effect: Effect,
    pub handoffs: u32,
    pub answer: Option<Answer>,
    /// Whether the operator has continued since it went wrong, which allows a new try.
    pub excused: bool,
}

impl Invocation {
    pub fn outcome(&self) -> Option<Outcome> {
        self.answer.as_ref().map(|answer| answer.outcome)
    }

    pub fn succeeded(&self) -> bool {
        self.outcome() == Some(Outcome::Succeeded)
    }

    /// Whether there is nothing more to try. A command that fails has given its answer.
    pub fn is_settled(&self) -> bool {
        let is_command = matches!(self.effect, Effect::Command { .. });
        self.succeeded() || (is_command && self.outcome() == Some(Outcome::Failed))
    }

    /// Handed over, and nothing has come back.
    pub fn is_outstanding(&self) -> bool {
        self.handoffs > 0 && self.answer.is_none()
    }

    /// Whether it may have taken effect without our knowing. A refusal speaks only for the last
    /// hand-off: an earlier one may be the very reason for it.
    pub fn may_have_happened(&self) -> bool {
        match self.outcome() {
            Some(Outcome::Succeeded) => false,
            None => self.handoffs > 0,
            Some(_) => self.handoffs > 1 && self.effect.is_outside_write(),
        }
    }
}
