//! Findings that the user has ruled out.

use serde::{Deserialize, Serialize};

use super::Finding;

/// A finding that no longer counts. A row of `rulings.json`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RuledOut {
    #[serde(flatten)]
    pub finding: Finding,
    pub ruling: Disposition,
    pub reason: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Disposition {
    /// It is wrong, or not wanted.
    Dismissed,
    /// It is left for another change.
    Deferred,
}

impl Disposition {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Dismissed => "dismissed",
            Self::Deferred => "deferred",
        }
    }
}
