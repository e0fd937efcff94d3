//! A split into three parts, and what must hold of its stack.

use super::forge::Write;
use super::invariants::{Planned, rule};
use super::machine::Quality;
use super::plans::{self, BASE};
use super::world::World;
use crate::journal::{Candidate, Part, Plan, SplitPlan, Transaction, TransactionKind};
use crate::model::{BranchName, CommitId, Phase, TransactionId};

const NAMES: [&str; 3] = ["a", "b", "c"];

pub fn branches(id: &TransactionId) -> Vec<BranchName> {
    NAMES.map(|name| plans::branch(&format!("autoforge/7-split-{name}-{id}"))).into()
}

fn parts(heads: [CommitId; 3]) -> Vec<Part> {
    let part = |(name, head): (&str, CommitId)| Part {
        name: name.parse().unwrap(),
        head,
        title: name.into(),
        body: String::new(),
        paths: vec![name.into()],
        findings: Vec::new(),
        ruled_out: Vec::new(),
        closes: name == "c",
    };
    NAMES.into_iter().zip(heads).map(part).collect()
}

pub fn plan(id: &TransactionId, replan: Plan) -> Plan {
    let head = replan.old.as_ref().unwrap().head.clone();
    let proposal = parts([(); 3].map(|()| head.clone()));
    let (doubts, dropped, dropped_findings) = Default::default();
    Plan {
        kind: TransactionKind::Split,
        branch: plans::branch(&format!("autoforge/7-split-{id}")),
        spec: Some(plans::spec(Phase::Split, plans::commit(BASE), 1)),
        proof: Default::default(),
        split: Some(SplitPlan { proposal, doubts, head, dropped, dropped_findings, closes: None }),
        ..replan
    }
}

impl World {
    /// Commits the parts below the top, and returns the later one.
    pub fn cut(&mut self, start: &CommitId, of_top: Quality) -> CommitId {
        let first = self.new_commit(start);
        let second = self.new_commit(&first);
        let quality =
            if of_top == Quality::BadCut { Quality::FailsValidation } else { Quality::Good };
        self.record.works.extend([(first, Quality::Good), (second.clone(), quality)]);
        second
    }

    pub fn stack_at(&self, top: &CommitId) -> Candidate {
        let second = &self.record.parents[top];
        let heads = [&self.record.parents[second], second, top].map(Clone::clone);
        Candidate { parts: parts(heads), ..Candidate::at(top.clone()) }
    }

    /// Before each write of a split.
    pub fn check_write_of_stack(&self, plan: &Planned, write: &Write) {
        match write {
            Write::Push { commit, .. } => {
                let mut stack = self.record.works.keys().filter(|it| self.record.has(it, commit));
                let is_whole = |top: &CommitId| {
                    let mut down =
                        std::iter::successors(Some(top), |it| self.record.parents.get(it));
                    down.by_ref().take(3).filter(|it| self.record.is_validated(it)).count() == 3
                };
                rule(stack.any(is_whole), "no part is pushed until all are validated");
            }
            Write::Open(request) => {
                let index = plan.branches.iter().position(|it| *it == request.branch).unwrap();
                let is_on_below = |below: usize| {
                    let below = &plan.branches[below];
                    request.base == *below && self.record.opened().any(|(_, it)| it == below)
                };
                rule(
                    index.checked_sub(1).is_none_or(is_on_below),
                    "each part is opened on the one before",
                );
                rule(
                    request.body.contains("Closes #7") == (index == 2),
                    "only the top closes the issue",
                );
            }
            _ => {}
        }
    }

    /// For a split that is done.
    pub fn check_stack(&self, split: &Transaction) {
        let opened = split.opened.iter().map(|change| &change.branch);
        rule(opened.eq(&branches(&split.id)), "a split that is done has one of each part");
    }
}
