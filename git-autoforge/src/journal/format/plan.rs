//! What a transaction settles before any work starts.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{ProofPlan, Resumption, SplitPlan};
use crate::model::{
    BranchName, Budget, ChangeRef, CommitId, Phase, PlannedRepo, RuledOut, Superseded,
    TransactionId,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TransactionKind {
    Replan,
    Run,
    Split,
    Undo,
}

impl TransactionKind {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Replan => "replan",
            Self::Run => "run",
            Self::Split => "split",
            Self::Undo => "undo",
        }
    }

    /// Whether it opens pull requests in place of an old one, and then closes that.
    pub fn replaces(self) -> bool {
        matches!(self, Self::Replan | Self::Split)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub kind: TransactionKind,
    /// The run that opened this replan.
    pub parent: Option<TransactionId>,
    pub holder: Holder,
    /// `None` for the plain forge.
    #[serde(rename = "site")]
    pub forge_repo: Option<PlannedRepo>,
    pub goal: Goal,
    /// The change that a replan or a split replaces, or that a run adopts.
    #[serde(rename = "source")]
    pub old: Option<OldChange>,
    pub default_branch: BranchName,
    /// The fold keeps this current when the change is retargeted.
    pub base_branch: BranchName,
    /// The base at the start. The settings are always read from it.
    pub base: CommitId,
    /// The branch that is published to. Those of a split's parts are named after it.
    pub branch: BranchName,
    pub reason: String,
    pub execution_attempt: u32,
    /// How many replans of the task were done before this transaction.
    pub earlier_escalations: u32,
    pub earlier_superseded: Vec<Superseded>,
    /// A commit whose tree is the read context as it was prepared.
    pub context: CommitId,
    /// The agent's first job; a run that adopts a pull request has none yet.
    #[serde(rename = "assignment")]
    pub spec: Option<JobSpec>,
    /// The text of `.autoforge.toml`, for the record. Commands are never taken from it.
    pub settings: String,
    pub options: Options,
    /// Empty for all but a replan.
    pub proof: ProofPlan,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub undo: Option<UndoPlan>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub split: Option<SplitPlan>,
}

impl Plan {
    /// The kind whose subcommand drives it.
    pub fn command(&self) -> TransactionKind {
        self.undo.as_ref().map_or(self.kind, |undo| undo.kind)
    }
}

/// What an undo closes. The plan's `old` is what it reopens.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct UndoPlan {
    /// The replan or the split.
    #[serde(rename = "replan")]
    pub transaction: TransactionId,
    pub kind: TransactionKind,
    pub replacements: Vec<Replacement>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Replacement {
    #[serde(rename = "place")]
    pub change: ChangeRef,
    /// The head that the user agreed to give up. A branch that was deleted has none.
    pub head: Option<CommitId>,
    /// How often it had been closed or reopened when the undo began.
    pub state_changes: usize,
}

/// The clone that may drive a transaction.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Holder {
    pub id: String,
    pub name: String,
    /// Its account on the forge, where there is one and it can be asked for.
    pub login: Option<String>,
}

/// What the change is for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Goal {
    /// A file's name in the plain forge; the old pull request's own URL where it has no issue.
    pub issue_url: String,
    /// The issues that the change may close. The first names the task.
    pub bound: Vec<u64>,
    pub epic_url: Option<String>,
    /// Whether only the old pull request's description says what is wanted.
    #[serde(rename = "from_source")]
    pub from_old_change: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OldChange {
    #[serde(rename = "place")]
    pub change: ChangeRef,
    pub head: CommitId,
    pub author: Option<String>,
    pub findings_per_round: Vec<usize>,
    /// How often it had been closed or reopened. Any more means that a person has acted on it.
    pub state_changes: usize,
    /// The branch that its pull request is into.
    #[serde(default)]
    pub base: Option<BranchName>,
    /// The people who reviewed it.
    pub reviewers: Vec<String>,
    /// The ids of the approvals that it had. Any other is news to the user.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub approvals: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub diagnosis: Option<OldDiagnosis>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kept: Option<Kept>,
}

/// What `replan --keep` takes over from the old change.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Kept {
    /// It adds those paths to the base, and the replan's job starts there.
    pub commit: CommitId,
    pub paths: Vec<String>,
    /// The ids of the open findings in them.
    pub findings: Vec<String>,
}

impl Plan {
    pub fn kept(&self) -> Option<&Kept> {
        self.old.as_ref()?.kept.as_ref()
    }

    pub fn kept_paths(&self) -> &[String] {
        self.kept().map_or(&[], |kept| &kept.paths)
    }
}

/// Why the old pull request's review looped, as text for the prompt and the description.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OldDiagnosis {
    pub cause: String,
    /// Labels and texts, which may name files.
    pub lines: Vec<(String, String)>,
}

/// One job for an agent.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct JobSpec {
    pub phase: Phase,
    /// The commit that its worktree starts at.
    pub start: CommitId,
    /// The head of the base branch when it was assigned.
    pub base: CommitId,
    /// A commit whose tree is its read context.
    pub context: CommitId,
    /// The findings that its result must account for.
    pub finding_ids: Vec<String>,
    /// The findings that it is told not to act on or raise again.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ruled_out: Vec<RuledOut>,
    /// Fingerprints of a fix's findings, whose ids do not last from round to round, and failures.
    #[serde(default, rename = "finding_keys", skip_serializing_if = "Vec::is_empty")]
    pub fingerprints: Vec<String>,
    /// For each of those findings that is a thread, by its id, the id of the thread's first comment.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub threads: BTreeMap<String, String>,
    /// The review round that it produces or answers.
    pub round: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    pub agent: Option<String>,
    pub reviewer: Option<String>,
    pub manual: bool,
    /// The user gave a split's parts, and they are checked as they are, with no agent.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub as_given: bool,
    pub draft: bool,
    pub keep_old: bool,
    pub include_outsiders: bool,
    pub max_rounds: Option<u32>,
    /// The caps that flags gave. Those of the settings are read anew by each process.
    #[serde(skip_serializing_if = "Budget::is_empty")]
    pub budget: Budget,
    /// A run publishes many times, so its `--yes` lasts. A replan's is for one command.
    pub yes: bool,
    /// Other replacements of the old pull request that `--force` set aside at the start.
    pub ignored_rivals: Vec<String>,
    /// The replan may begin with a design. Whether it does is up to the clone that runs the agent.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub design: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub review_design: bool,
    /// The user's guidance, oldest first, including that of earlier attempts.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub guidance: Vec<String>,
    /// A run lists the deferred findings in an issue.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub follow_up: bool,
}

/// As the reviewer's name, it leaves reviewing to people and bots.
pub const NO_REVIEWER: &str = "none";

impl Options {
    pub fn has_no_reviewer(&self) -> bool {
        self.reviewer.as_deref() == Some(NO_REVIEWER)
    }
}

impl Options {
    /// Returns these options, changed by the flags of a `--continue`.
    #[must_use]
    pub fn resumed_with(&self, flags: &Resumption) -> Self {
        Self {
            agent: flags.agent.clone().or(self.agent.clone()),
            manual: self.manual && flags.agent.is_none(),
            as_given: self.as_given && flags.agent.is_none() && flags.guidance.is_none(),
            reviewer: flags.reviewer.clone().or(self.reviewer.clone()),
            max_rounds: flags.max_rounds.or(self.max_rounds),
            budget: self.budget.overridden_by(&flags.budget),
            yes: self.yes || flags.yes,
            follow_up: self.follow_up || flags.follow_up,
            ..self.clone()
        }
    }
}
