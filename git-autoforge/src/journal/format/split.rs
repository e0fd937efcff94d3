//! The parts of a split.

use serde::{Deserialize, Serialize};

use crate::model::{CommitId, Finding, PartName, RuledOut};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SplitPlan {
    /// The parts that Autoforge proposed or the user gave, in order.
    pub proposal: Vec<Part>,
    /// What speaks against it, such as a file that seems to use one of a later part.
    pub doubts: Vec<String>,
    /// The proposal's last commit. Every cut has to end in its tree.
    pub head: CommitId,
    /// The paths that stay as the base has them.
    pub dropped: Vec<String>,
    /// The open findings on those paths.
    pub dropped_findings: Vec<Finding>,
    /// The part that the user named to close the issues.
    pub closes: Option<PartName>,
}

/// One commit on top of the part before it, which becomes one pull request.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Part {
    pub name: PartName,
    pub head: CommitId,
    pub title: String,
    pub body: String,
    pub paths: Vec<String>,
    /// The old pull request's open findings that belong to it, under their ids there.
    pub findings: Vec<Finding>,
    pub ruled_out: Vec<RuledOut>,
    /// Whether it closes the bound issues.
    pub closes: bool,
}

/// Where a finding's file is after a split.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Part(usize),
    Dropped,
}

impl Place {
    /// `None` if the finding names no file of the change, or one that several parts change.
    pub fn of(finding: &Finding, parts: &[Part], dropped: &[String]) -> Option<Self> {
        let named = finding.path.as_deref()?;
        let of_parts = parts.iter().enumerate().map(|(index, it)| (Self::Part(index), &*it.paths));
        let places = of_parts.chain([(Self::Dropped, dropped)]);
        let having = |fits: &dyn Fn(&String) -> bool| -> Vec<Self> {
            places.clone().filter(|(_, paths)| paths.iter().any(fits)).map(|it| it.0).collect()
        };
        let mut found = having(&|path| path == named);
        if found.is_empty() {
            // In prose, reviewers often give only the end of a path.
            let end = format!("/{named}");
            found = having(&|path| path.ends_with(&end));
        }
        if let [only] = found[..] { Some(only) } else { None }
    }
}
