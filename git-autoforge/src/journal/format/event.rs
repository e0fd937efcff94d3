//! The lines of a journal. docs/reference/journal.md describes them for other readers.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Audit, Comparison, Explanation, FollowUpPlan, FollowedUp, Part, Proof, Ruling};
use crate::journal::{Answer, Effect, Holder, JobSpec, Plan};
use crate::model::{BranchName, Budget, ChangeRef, CommitId, Finding, InvocationId, TransactionId};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub v: u32,
    /// Counted from 1 per task, across all its notes.
    pub seq: u64,
    pub at: Timestamp,
    pub transaction: TransactionId,
    #[serde(flatten)]
    pub event: Event,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
pub enum Event {
    Prepared {
        plan: Box<Plan>,
    },
    /// Another clone took over. It starts the work again if the candidate did not reach it.
    Claimed {
        holder: Holder,
        restart: bool,
    },
    Assigned {
        #[serde(rename = "assignment")]
        spec: JobSpec,
    },
    /// The main job has other findings, because of rulings that were made since it was assigned.
    Reassigned {
        #[serde(rename = "assignment")]
        spec: JobSpec,
    },

    Invoked {
        invocation: InvocationId,
        effect: Effect,
    },
    HandedOff {
        invocation: InvocationId,
        count: u32,
    },
    Answered {
        invocation: InvocationId,
        answer: Answer,
    },
    /// The user's hooks and config before untrusted code ran; null once found unchanged.
    Watched {
        snapshot: Option<Value>,
    },

    /// Ends a design's job. `None` means that it is no longer wanted.
    Designed {
        design: Option<String>,
    },
    Implemented {
        head: CommitId,
        result: Option<Value>,
    },
    Corrected {
        problems: Vec<String>,
    },
    /// Everything but validation has passed.
    Checked {
        candidate: Candidate,
    },
    Accepted {
        head: CommitId,
    },
    /// With `None`, the comparison is still to be made.
    Compared {
        comparison: Option<Box<Comparison>>,
    },
    /// The old tests and the ledger's tests have been run.
    Tested {
        proof: Proof,
    },
    /// Ends an audit's job, and makes the audited one current again.
    Audited {
        audit: Audit,
    },
    /// The base is now this branch, at this commit.
    Retargeted {
        branch: BranchName,
        base: CommitId,
    },
    /// The branch of a run's pull request now has this name.
    Renamed {
        branch: BranchName,
    },
    /// The user agreed to publish.
    Approved,
    Pushed {
        head: CommitId,
    },
    Opened {
        #[serde(rename = "place")]
        change: ChangeRef,
    },

    /// Findings that reached the old pull request too late for the agent. They are open on the
    /// replacement.
    Inherited {
        findings: Vec<Finding>,
    },
    /// The old pull request stays as it is, apart from the comment.
    #[serde(rename = "spared")]
    LeftOpen {
        reason: String,
    },
    /// Both pull requests were read after the close; `race` says what had changed, if anything.
    Rechecked {
        race: Option<String>,
    },
    /// Something the user should know, which stops nothing.
    Warned {
        message: String,
        /// Names the warning, so that it is given only once.
        digest: String,
    },

    Reviewed {
        review: RunReview,
    },
    /// A run starts to wait for checks and reviewers.
    Waiting {
        wait: Wait,
    },
    /// A run continues with the replacement that this replan made.
    Replaced {
        replan: TransactionId,
    },

    /// It belongs to the task, so it may come before, between or after transactions.
    Ruled {
        ruling: Box<Ruling>,
    },
    /// Starts the writes of `findings --follow-up`, which may come while another transaction is open.
    FollowingUp {
        plan: Box<FollowUpPlan>,
    },
    FollowedUp(FollowedUp),

    Paused {
        pause: Pause,
    },
    Resumed(Resumption),
    Waived {
        concern: Concern,
    },

    Ready {
        head: CommitId,
        /// The checks and reviewers that the user chose to do without.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        unsettled: Vec<String>,
    },
    /// A run that was ready has more to do.
    Reopened,
    Done,
    /// Ends an undo. Its replan no longer counts towards `replan.limit`.
    Undone,
    Rejected {
        problems: Vec<String>,
    },
    Blocked {
        report: BlockedReport,
    },
    Aborted {
        published: Vec<String>,
        in_doubt: Vec<String>,
    },
}

impl Event {
    pub fn warning(message: String) -> Self {
        Self::Warned { digest: crate::model::text::digest(&message), message }
    }
}

/// A result that may be published, once it is validated.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Candidate {
    /// Differs from the agent's head where the commits were remade to sign them.
    pub head: CommitId,
    #[serde(default)]
    pub title: String,
    #[serde(default)]
    pub body: String,
    #[serde(default)]
    pub ledger: Vec<LedgerRow>,
    #[serde(default)]
    pub findings_considered: u64,
    #[serde(default)]
    pub constraints: u64,
    #[serde(default)]
    pub declined: Vec<Declined>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fixed: Vec<Fixed>,
    /// How a fix goes beyond its findings.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub excess: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub old_tests: Vec<Explanation>,
    /// The comment that each of the ledger's findings came from, by its id.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub finding_urls: BTreeMap<String, String>,
    /// A split's parts, in order. The last is at `head`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<Part>,
}

impl Candidate {
    pub fn declines(&self, finding: &str) -> bool {
        self.declined.iter().any(|it| it.finding == finding)
    }

    /// Lists of findings, each with the tests that are said to show that they are dealt with.
    pub fn claims(&self) -> impl Iterator<Item = (&[String], &[String])> {
        let fixed = self.fixed.iter().map(|it| (std::slice::from_ref(&it.finding), &it.tests[..]));
        self.ledger.iter().map(|row| (&row.findings[..], &row.tests[..])).chain(fixed)
    }

    /// A commit with nothing said about it.
    pub fn at(head: CommitId) -> Self {
        let (title, body, ledger, declined, old_tests, finding_urls) = Default::default();
        Self {
            head,
            title,
            body,
            ledger,
            findings_considered: 0,
            constraints: 0,
            declined,
            fixed: Vec::new(),
            excess: Vec::new(),
            old_tests,
            finding_urls,
            parts: Vec::new(),
        }
    }

    /// The head of each pull request that it would be published as.
    pub fn heads(&self) -> Vec<&CommitId> {
        let below = self.parts.split_last().map_or(&[][..], |(_, below)| below);
        below.iter().map(|part| &part.head).chain([&self.head]).collect()
    }

    /// The same work at other commits, which take the places of its [heads](Self::heads).
    #[must_use]
    pub fn moved_to(&self, heads: &[CommitId]) -> Self {
        let mut moved = self.clone();
        moved.parts.iter_mut().zip(heads).for_each(|(part, head)| part.head = head.clone());
        Self { head: heads.last().unwrap_or(&self.head).clone(), ..moved }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LedgerRow {
    pub constraint: String,
    pub category: String,
    pub findings: Vec<String>,
    pub disposition: String,
    pub evidence: String,
    /// Names of tests, as their runner prints them, or test files.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tests: Vec<String>,
}

/// A finding that a fix has dealt with, and the tests that show it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fixed {
    pub finding: String,
    pub tests: Vec<String>,
}

/// A finding that the fixer chose not to act on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Declined {
    pub finding: String,
    pub reason: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunReview {
    pub round: u32,
    pub head: CommitId,
    pub findings: Vec<Finding>,
    pub observations: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Wait {
    pub head: CommitId,
    pub since: Timestamp,
    pub until: Timestamp,
    /// What was awaited at first, for readers.
    pub awaited: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BlockedReport {
    pub message: String,
    pub issue_url: String,
    pub previous_pr_url: String,
    pub blocking_reason: String,
    pub root_cause_assessment: String,
    pub recommended_human_decision: String,
}

impl std::fmt::Display for BlockedReport {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        writeln!(f, "{}\nblocking reason: {}", self.message, self.blocking_reason)?;
        write!(
            f,
            "root cause: {}\nrecommended decision: {}",
            self.root_cause_assessment, self.recommended_human_decision
        )
    }
}

/// Why a transaction waits. Only the flags are kept, so that the command shown to the user is
/// always one that this program spelled.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pause {
    pub reason: String,
    #[serde(rename = "way_out")]
    pub resume_with: ResumeWith,
    /// What `--force` would set aside.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub concern: Option<Concern>,
    /// The higher caps to suggest.
    #[serde(default, skip_serializing_if = "Budget::is_empty")]
    pub budget: Budget,
}

impl Pause {
    pub fn new(resume_with: ResumeWith, reason: String) -> Self {
        Self { reason, resume_with, concern: None, budget: Budget::default() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ResumeWith {
    Continue,
    /// Continue, after a failure that needs time rather than a decision: exit 4.
    Later,
    Yes,
    Force,
    /// Continue, once a change to the user's repository is undone. `--force` leaves it too, but
    /// would run what was planted, and so is not the command that a script is told to type.
    #[serde(rename = "undo")]
    Revert,
    Retry,
    TakeOver,
    MoreRounds,
    MoreBudget,
    /// Continue, once the design has been read.
    Design,
    Abort,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Resumption {
    pub retry: bool,
    /// The worktree and the result are taken as a person left them.
    pub by_hand: bool,
    pub agent: Option<String>,
    pub reviewer: Option<String>,
    pub max_rounds: Option<u32>,
    #[serde(skip_serializing_if = "Budget::is_empty")]
    pub budget: Budget,
    pub yes: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub follow_up: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub guidance: Option<Guidance>,
    /// The design, if the user edited it during its review.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub design: Option<String>,
}

/// What the user tells the agents after the start.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Guidance {
    pub texts: Vec<String>,
    /// A context with the issue as it was then, if that could be read again.
    pub context: Option<CommitId>,
    /// The design is to be revised, and reviewed again.
    pub redesign: bool,
}

/// Something that stops a transaction until `--force`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Concern {
    #[serde(rename = "source-moved")]
    OldMoved(CommitId),
    Rival(String),
    /// A maintainer approved the old pull request, in the review with this id, during the replan.
    Approved(String),
    /// The replacement that an undo is to close has this new head.
    ReplacementMoved(CommitId),
    Race,
    /// The old pull request could not be told of its replacement.
    Comment,
    /// A run's new pull request did not read back as it was sent.
    Altered,
    /// This head is not known to merge with its base and pass validation there.
    Unmerged(CommitId),
    /// A run is stuck again after this many replans.
    ReplanLimit(u32),
    /// A run's review is looping for a cause that a replan would not cure. Continuing sets it aside.
    /// A contradiction has the round in which it last showed, so that a new one pauses again.
    Looping {
        cause: String,
        round: Option<u32>,
    },
    /// A check or a reviewer of this head is pending or unknown, or needs a person.
    Unanswered(CommitId),
    /// The old head or the base, on which the old tests could not be run.
    NotSetUp(CommitId),
    /// The objections to a replacement, by their digest. `required` is `replan.proof = "require"`.
    #[serde(rename = "evidence")]
    Objections {
        head: CommitId,
        digest: String,
        required: bool,
    },
}
