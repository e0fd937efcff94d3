//! What a scenario has arranged to happen. In a seeded schedule it is empty.

use std::collections::VecDeque;

use super::faults::{Disturbance, WriteFault};
use super::forge::Write;
use super::machine::Quality;
use super::world::World;

/// A kind of write.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Request {
    Push,
    Open,
    OpenIssue,
    Comment,
    Reply,
    Close,
    Reopen,
    ChangeBase,
    CarryOver,
}

impl Write {
    pub fn request(&self) -> Request {
        match self {
            Self::Push { .. } => Request::Push,
            Self::Open(_) => Request::Open,
            Self::OpenIssue(_) => Request::OpenIssue,
            Self::Comment(..) => Request::Comment,
            Self::Reply(..) => Request::Reply,
            Self::Close(_) => Request::Close,
            Self::Reopen(_) => Request::Reopen,
            Self::ChangeBase(..) => Request::ChangeBase,
            Self::CarryOver(..) => Request::CarryOver,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Moment {
    /// While an agent is at work.
    Working,
    /// The write has reached the forge, which has not yet applied it.
    Before(Request),
    /// The forge has dealt with the write, and the process has not yet heard.
    After(Request),
}

pub type Action = Box<dyn FnOnce(&mut World)>;

/// Each list is used up in order.
#[derive(Default)]
pub struct Script {
    pub actions: Vec<(Moment, Action)>,
    pub fates: Vec<(Request, WriteFault)>,
    /// Whether each of a run's own reviews finds something, and then none does.
    pub reviews: VecDeque<bool>,
    /// How good each try at a fix is, and then all are good.
    pub fixes: VecDeque<Quality>,
    /// It comes at the first step from this one on.
    pub disturbance: Option<(u64, Disturbance)>,
    pub reads_fail: bool,
}

/// Removes the first entry with this key.
fn take<K: PartialEq, V>(list: &mut Vec<(K, V)>, key: K) -> Option<V> {
    let index = list.iter().position(|(it, _)| *it == key)?;
    Some(list.remove(index).1)
}

impl World {
    pub fn act_at(&mut self, moment: Moment) {
        if let Some(action) = take(&mut self.script.actions, moment) {
            self.note(format_args!("the scenario acts: {moment:?}"));
            self.record.people_acted = true;
            action(self);
        }
    }

    pub fn fate_of(&mut self, write: &Write) -> WriteFault {
        take(&mut self.script.fates, write.request()).unwrap_or_else(|| self.faults.fate())
    }

    pub fn disturbance(&mut self) -> Option<Disturbance> {
        let due = self.script.disturbance.take_if(|(step, _)| *step <= self.step);
        due.map(|(_, disturbance)| disturbance).or_else(|| self.faults.disturbance())
    }

    /// Kills or signals the process at its next step.
    pub fn disturb(&mut self, disturbance: Disturbance) {
        self.script.disturbance = Some((self.step, disturbance));
    }
}
