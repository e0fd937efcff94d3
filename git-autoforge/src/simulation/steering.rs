//! Designs and the user's guidance, and what must hold of them.

use super::invariants::rule;
use super::world::World;
use crate::journal::{Effect, Entry, Event, Guidance, ResumeWith, Transaction};
use crate::model::Phase;

pub fn guidance(redesign: bool) -> Guidance {
    Guidance { texts: vec!["do it differently".into()], context: None, redesign }
}

impl World {
    pub fn wants_to_guide(&mut self, current: &Transaction) -> bool {
        self.setup.guides && current.can_rework() && self.faults.percent(30)
    }

    /// What the user adds to the command that a pause or an ending names.
    pub fn guidance_flags(&mut self, current: &Transaction, named: ResumeWith) -> &'static str {
        let has_stopped = current.can_retry() && named == ResumeWith::Retry;
        let is_asked = has_stopped || matches!(named, ResumeWith::Yes | ResumeWith::Design);
        match is_asked && self.wants_to_guide(current) {
            true if named == ResumeWith::Design && self.faults.rng.bool() => {
                " --guidance --review-design"
            }
            true => " --guidance",
            false => "",
        }
    }

    pub fn check_steering_entry(&mut self, clone: usize, entry: &Entry) {
        let machine = &mut self.machines[clone];
        let earlier = machine.journal.list.iter().rev();
        let mut earlier =
            earlier.filter(|it| it.transaction == entry.transaction).map(|it| &it.event);
        let is_guidance =
            |event: &Event| matches!(event, Event::Resumed(it) if it.guidance.is_some());
        match &entry.event {
            Event::Invoked { effect: Effect::Agent { phase: Phase::Design, .. }, .. } => {
                let is_work = |event: &Event| matches!(event, Event::Invoked { effect: Effect::Agent { phase, .. }, .. } if *phase != Phase::Design);
                rule(!earlier.any(is_work), "no design is written once the work has begun");
            }
            Event::Invoked {
                effect: Effect::Agent { phase: Phase::ReplanReexecute, .. }, ..
            } => {
                let mut earlier = earlier.filter(|event| match event {
                    Event::Paused { pause } => pause.resume_with == ResumeWith::Design,
                    other => matches!(other, Event::Designed { design: Some(_) }),
                });
                let latest = earlier.next();
                if self.setup.options.review_design {
                    rule(
                        !matches!(latest, Some(Event::Designed { .. })),
                        "a design that is to be reviewed is shown before it is built",
                    );
                }
            }
            Event::Invoked { effect: Effect::Push { .. }, .. } => {
                let latest =
                    earlier.find(|it| is_guidance(it) || matches!(it, Event::Checked { .. }));
                rule(!latest.is_some_and(is_guidance), "work from before guidance is not pushed");
            }
            Event::Designed { .. } => {
                machine.work_is_done = false;
                self.reach("a design is written");
            }
            event if is_guidance(event) => {
                machine.work_is_done = false;
                machine.answered.clear();
                self.reach("guidance is given");
            }
            _ => {}
        }
    }
}
