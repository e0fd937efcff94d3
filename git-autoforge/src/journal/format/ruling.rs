//! What the user has decided about a finding.

use serde::{Deserialize, Serialize};

use super::Holder;
use crate::model::{ChangeRef, CommitId, Disposition, Finding, PlannedRepo, PrNumber};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ruling {
    pub action: RulingAction,
    /// The finding as it was read then. Only its key identifies it, since ids can change.
    pub finding: Finding,
    pub reason: Option<String>,
    /// A run made it, because of `review.floor`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub by_floor: bool,
    /// The change whose findings were listed, and its head then.
    #[serde(rename = "place")]
    pub change: ChangeRef,
    pub head: CommitId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum RulingAction {
    Dismiss,
    Defer,
    Restore,
    Add,
}

impl From<Disposition> for RulingAction {
    fn from(disposition: Disposition) -> Self {
        match disposition {
            Disposition::Dismissed => Self::Dismiss,
            Disposition::Deferred => Self::Defer,
        }
    }
}

impl RulingAction {
    /// `None` if the finding counts afterwards.
    pub fn disposition(self) -> Option<Disposition> {
        match self {
            Self::Dismiss => Some(Disposition::Dismissed),
            Self::Defer => Some(Disposition::Deferred),
            Self::Restore | Self::Add => None,
        }
    }

    pub fn past_tense(self) -> &'static str {
        match self {
            Self::Dismiss => "dismissed",
            Self::Defer => "deferred",
            Self::Restore => "restored",
            Self::Add => "added",
        }
    }
}

/// Who lists which pull request's deferred findings in an issue.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FollowUpPlan {
    pub holder: Holder,
    #[serde(rename = "site")]
    pub forge_repo: PlannedRepo,
    #[serde(rename = "place")]
    pub change: ChangeRef,
    pub head: CommitId,
}

/// Says that an issue lists all that is deferred on a pull request, which links to it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FollowedUp {
    pub number: PrNumber,
    /// Its URL.
    pub issue: String,
    /// How many rulings the task had by then.
    pub rulings: usize,
}

impl FollowedUp {
    pub fn covers(&self, number: PrNumber, rulings: usize) -> bool {
        self.number == number && self.rulings >= rulings
    }
}
