//! The parts of a split, and which to merge next.

use serde::Serialize;

use super::row::{PullRow, own_marker};
use crate::forge::{ForgeError, Host, PrState, PullSummary, marker};
use crate::model::{BranchName, PrNumber};
use crate::ui::table::{Cell, Fit, Table};

/// Where a pull request is in its stack, as its marker says.
#[derive(Serialize)]
pub struct Position {
    /// Counted from 1.
    pub part: usize,
    pub of: usize,
    /// The URL of the pull request that was split.
    pub source: Option<String>,
    /// Whether it is no longer based on a part below.
    pub is_next: bool,
    #[serde(skip)]
    pub branches: Vec<BranchName>,
}

impl Position {
    pub fn of(pull: &PullSummary) -> Option<Self> {
        let marker::Transaction { stack, old, .. } = own_marker(pull)?;
        let index = stack.iter().position(|branch| branch.as_str() == pull.branch)?;
        let is_next = stack.iter().all(|branch| branch.as_str() != pull.base);
        Some(Self { part: index + 1, of: stack.len(), source: old, is_next, branches: stack })
    }

    /// One line for the list. `listed` may lack the part below, if the list was narrowed.
    pub fn note(&self, listed: &[PullRow]) -> String {
        let is_below = |row: &&PullRow| {
            row.stack
                .as_ref()
                .is_some_and(|it| it.branches == self.branches && it.part + 1 == self.part)
        };
        let when = match listed.iter().find(is_below) {
            Some(below) => format!("merge it after {}", below.number),
            None if self.is_next => "the next to merge".into(),
            None => format!("still based on part {}", self.part - 1),
        };
        let source = self.source.as_deref().and_then(marker::number_in);
        let source = source.map(|number| format!(" of {number}")).unwrap_or_default();
        format!("part {} of {}{source}: {when}", self.part, self.of)
    }
}

#[derive(Serialize)]
pub struct StackedPart {
    branch: BranchName,
    /// These are `None` for a part that has no pull request.
    number: Option<PrNumber>,
    title: Option<String>,
    state: Option<&'static str>,
    #[serde(skip)]
    base: Option<BranchName>,
}

/// The parts in the order of merging.
#[derive(Default, Serialize)]
#[serde(transparent)]
pub struct Stack(Vec<StackedPart>);

impl Stack {
    /// Without a `host`, only the branches are known.
    pub fn read(host: Option<&dyn Host>, branches: &[BranchName]) -> Result<Self, ForgeError> {
        let part = |branch: &BranchName| {
            let pulls = host
                .map(|host| host.pull_requests_from(host.name().owner(), branch))
                .transpose()?;
            // A closed one may be a duplicate of the one that counts.
            let pull = pulls.into_iter().flatten().min_by_key(|pull| pull.state == PrState::Closed);
            let state = pull.as_ref().map(|pull| match pull.state {
                PrState::Open => "open",
                PrState::Closed => "closed",
                PrState::Merged => "merged",
            });
            let (number, base) = pull.as_ref().map(|pull| (pull.number, pull.base.clone())).unzip();
            Ok(StackedPart {
                branch: branch.clone(),
                number,
                title: pull.map(|it| it.title),
                state,
                base,
            })
        };
        branches.iter().map(part).collect::<Result<_, _>>().map(Self)
    }

    /// The lowest part that is not merged, if it is open.
    pub fn merge_next(&self) -> Option<PrNumber> {
        self.lowest_unmerged().filter(|part| part.state == Some("open"))?.number
    }

    fn lowest_unmerged(&self) -> Option<&StackedPart> {
        self.0.iter().find(|part| part.state != Some("merged"))
    }

    /// What to merge next, in words.
    pub fn advice(&self) -> Option<String> {
        let number = self.merge_next()?;
        let base = self.lowest_unmerged()?.base.as_ref();
        Some(match self.0.iter().any(|part| Some(&part.branch) == base) {
            true => format!(
                "merge {number} next, once `git autoforge run --pr {}` has moved it off the merged part",
                number.0
            ),
            false => format!("merge {number} next"),
        })
    }

    pub fn table(&self) -> Table {
        let mut table = Table::new(&[
            ("PART", Fit::Fixed),
            ("PR", Fit::Fixed),
            ("STATE", Fit::Fixed),
            ("TITLE", Fit::Cut),
        ]);
        for (part, position) in self.0.iter().zip(1..) {
            let number = part.number.map(|number| number.to_string()).unwrap_or_default();
            let title = part.title.as_deref().unwrap_or(part.branch.as_str());
            table.row(
                [&*position.to_string(), &number, part.state.unwrap_or_default(), title]
                    .map(Cell::plain)
                    .into(),
                "",
            );
        }
        table
    }
}
