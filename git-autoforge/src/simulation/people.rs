//! What other people do on the forge while a process works.

use super::forge::Write;
use super::machine::Quality;
use super::plans::{self, OLD};
use super::world::World;
use crate::forge::marker::{self, Marker};
use crate::forge::{Account, PrState, PullRequest};
use crate::journal::TransactionKind;
use crate::model::{BranchName, PrNumber, TransactionId};

fn stranger() -> Account {
    plans::account(Some("stranger"))
}

impl World {
    pub fn let_a_person_act(&mut self) {
        // Most actions are possible only at some stages.
        if let Some(action) = (0..6).find_map(|_| self.try_an_action()) {
            self.record.people_acted = true;
            self.reach(action);
        }
    }

    fn try_an_action(&mut self) -> Option<&'static str> {
        let adopted = (self.setup.kind == TransactionKind::Run && self.setup.adopts).then_some(OLD);
        let mut opened: Vec<_> = self.record.opened().map(|(number, _)| number).collect();
        let mut branches = self.record.plans.last()?.branches.clone();
        if self.setup.kind == TransactionKind::Split {
            self.faults.rng.shuffle(&mut opened);
            self.faults.rng.shuffle(&mut branches);
        }
        let ours = opened.pop().or(adopted);
        if let Some(action) = ours.and_then(|number| self.meddle_with_a_thread(number)) {
            return Some(action);
        }
        let plan = self.record.plans.last()?;
        let (id, branch, old) = (plan.id.clone(), branches.pop()?, plan.old);
        let actions = if self.setup.kind == TransactionKind::Run { 36 } else { 24 };
        Some(match self.faults.rng.u32(..actions) {
            0..3 => self.push_to(old?).map(|()| "the old pull request gains a commit")?,
            3 => {
                self.set_state(old?, PrState::Merged).map(|()| "the old pull request is merged")?
            }
            4..6 => {
                self.set_state(old?, PrState::Closed).map(|()| "the old pull request is closed")?
            }
            6..11 => {
                self.set_state(old?, PrState::Open).map(|()| "the old pull request is reopened")?
            }
            11 | 24..32 => self.push_to(ours?).map(|()| "our pull request is pushed to")?,
            12..15 => {
                self.set_state(ours?, PrState::Closed).map(|()| "our pull request is closed")?
            }
            15 => self.set_state(ours?, PrState::Open).map(|()| "our pull request is reopened")?,
            16 => self.set_state(ours?, PrState::Merged).map(|()| "our pull request is merged")?,
            17 => self.edit(ours?),
            18 => self.make_our_branch(branch)?,
            19 => self.open_from_our_branch(branch)?,
            20 => {
                self.open_with_marker(&id, plans::branch("copy"), old?, "our marker is copied")?
            }
            21 => {
                let id = TransactionId::from(u128::from(self.step));
                let branch = plans::branch(&format!("autoforge/7-replan-{id}"));
                self.record.rivals.push((self.forge.next_number(), old?));
                self.open_with_marker(&id, branch, old?, "a rival replacement is opened")?
            }
            22..24 => self.copy_our_comment()?,
            _ => {
                self.record.failing_checks.push(self.forge.pull(ours?).truth.head.clone());
                "a check fails"
            }
        })
    }

    pub fn push_to(&mut self, number: PrNumber) -> Option<()> {
        let pull = Some(self.forge.pull(number)).filter(|pull| pull.is_open())?;
        let (branch, head) = (pull.truth.branch.clone(), pull.truth.head.clone());
        let (commit, lag) = (self.new_commit(&head), self.lag());
        if self.faults.percent(20) {
            self.record.works.insert(commit.clone(), Quality::FailsValidation);
        }
        self.forge.move_branch(&branch, commit, lag);
        Some(())
    }

    pub fn set_state(&mut self, number: PrNumber, state: PrState) -> Option<()> {
        let pull = &self.forge.pull(number).truth;
        let is_possible = match state {
            PrState::Open => {
                pull.state == PrState::Closed && !self.forge.has_open_pull_from(&pull.branch)
            }
            _ => pull.state == PrState::Open,
        };
        is_possible.then(|| self.forge.pull_mut(number).set_state(state))
    }

    fn edit(&mut self, number: PrNumber) -> &'static str {
        let pull = self.forge.pull_mut(number);
        match self.faults.rng.u32(..3) {
            0 => pull.truth.base = plans::branch("release"),
            1 => pull.truth.body = "Rewritten.".into(),
            _ => {
                pull.truth.body.insert_str(0, "A note.\r\n");
                return "our pull request is edited harmlessly";
            }
        }
        pull.is_defaced = true;
        "our pull request is defaced"
    }

    fn make_our_branch(&mut self, branch: BranchName) -> Option<&'static str> {
        if self.forge.branches.contains_key(&branch) {
            return None;
        }
        let ours = self.record.works.keys().next_back().cloned().filter(|_| self.faults.rng.bool());
        let commit = ours.unwrap_or_else(|| self.new_commit(&plans::commit(plans::BASE)));
        self.forge.move_branch(&branch, commit, 0);
        Some("someone else makes our branch")
    }

    /// With the same description that we would give it, if we have sent that.
    pub fn open_from_our_branch(&mut self, branch: BranchName) -> Option<&'static str> {
        let head = self.forge.branches.get(&branch)?.clone();
        if self.forge.has_open_pull_from(&branch) {
            return None;
        }
        let body = self.record.sent.iter().rev().find_map(|sent| match &sent.write {
            Write::Open(request) => Some(request.body.clone()),
            _ => None,
        });
        let pull = plans::pull_request(self.forge.next_number(), stranger(), branch, head);
        self.forge.add(PullRequest { body: body.unwrap_or_default(), ..pull });
        Some("someone else opens a pull request from our branch")
    }

    pub fn open_with_marker(
        &mut self,
        id: &TransactionId,
        branch: BranchName,
        old: PrNumber,
        action: &'static str,
    ) -> Option<&'static str> {
        let marker = marker::Transaction {
            id: id.clone(),
            execution_attempt: 2,
            historical_findings_considered: 0,
            unique_failure_constraints: 0,
            tests_passed: true,
            old: Some(plans::url(old)),
            old_head: None,
            old_rounds: 1,
            superseded: Vec::new(),
            stack: Vec::new(),
        };
        let head = self.forge.pull(OLD).truth.head.clone();
        let pull = plans::pull_request(self.forge.next_number(), stranger(), branch, head);
        self.forge.add(PullRequest { body: marker.render(), ..pull });
        Some(action)
    }

    pub fn copy_our_comment(&mut self) -> Option<&'static str> {
        let (number, body) = self.record.sent.iter().rev().find_map(|sent| match &sent.write {
            Write::Comment(number, body) => Some((*number, body)),
            _ => None,
        })?;
        self.forge.post(number, stranger(), body);
        Some("our comment is copied")
    }
}
