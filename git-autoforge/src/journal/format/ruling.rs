//! What the user has decided about a finding.

use serde::{Deserialize, Serialize};

use crate::model::{ChangeRef, CommitId, Disposition, Finding};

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
