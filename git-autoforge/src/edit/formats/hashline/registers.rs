//! Registers, which hold cut lines for pasting.

use std::collections::HashMap;

use super::parse::{Operation, Section, Source};
use crate::edit::plan::Plan;
use crate::edit::refusal::{Located, Position, refuse};
use crate::model::Result;
use crate::model::text::clip;

/// What a payload has done with one register so far.
#[derive(Default)]
struct Uses {
    was_cut: bool,
    unpasted_cut: Option<Position>,
    /// The last paste, if no CUT had filled the register since the paste before it.
    reuse: Option<Position>,
}

/// Refuses a payload in which a paste may be meant for another CUT than the last one above it.
/// Operations may otherwise come in any order, so a model that moves lines up pastes first.
pub fn expect_clear_order(sections: &[Section]) -> Result<()> {
    let refuse_at = |position: Position, cause: String, remedy: &str| {
        let section = sections.iter().rfind(|section| section.position < position);
        Err(position.refuse(cause, remedy)).at(section.map_or("", |section| section.path))
    };
    let above = |paste: Position, cut: Position| {
        refuse_at(
            paste,
            format!("this paste comes before the CUT at {cut}, so it would not get those lines"),
            "put the CUT earlier in the payload than its paste, or give it another @name",
        )
    };
    let mut registers: HashMap<_, Uses> = HashMap::new();
    for &(position, ref operation) in sections.iter().flat_map(|section| &section.operations) {
        match *operation {
            Operation::Put(_, Source::Register(name)) => {
                let uses = registers.entry(name).or_default();
                uses.reuse = uses.unpasted_cut.take().is_none().then_some(position);
            }
            Operation::Cut(_, name) => {
                let uses = registers.entry(name).or_default();
                if let (Some(paste), false) = (uses.reuse, uses.was_cut) {
                    return above(paste, position);
                }
                if let (Some(first), Some(name)) = (uses.unpasted_cut.replace(position), name) {
                    return refuse_at(
                        position,
                        format!("this CUT would overwrite @{name}, which {first} has just filled"),
                        "give each CUT its own @name, or none if it only deletes",
                    );
                }
                uses.was_cut = true;
            }
            _ => {}
        }
    }
    let unclear = registers.values().filter_map(|uses| uses.reuse.zip(uses.unpasted_cut)).min();
    unclear.map_or(Ok(()), |(paste, cut)| above(paste, cut))
}

/// The anonymous register of one call. Named registers last between calls, so the plan holds those.
#[derive(Default)]
pub struct Clipboard {
    text: Option<String>,
    unpasted_cuts: usize,
}

impl Clipboard {
    pub fn cut(&mut self, plan: &mut Plan, register: Option<&str>, text: &str) -> Result<()> {
        if let Some(name) = register {
            plan.registers()?.insert(name.into(), text.into());
        } else {
            self.text = Some(text.into());
            self.unpasted_cuts += 1;
        }
        Ok(())
    }

    pub fn paste(&mut self, plan: &mut Plan, register: Option<&str>) -> Result<String> {
        let text = match register {
            Some(name) => plan.registers()?.get(name).cloned(),
            None if self.unpasted_cuts > 1 => {
                return Err(refuse(
                    format!("{} anonymous cuts come before this paste", self.unpasted_cuts),
                    "name the cuts, as in `CUT 3.=5 @a`, and paste by name",
                ));
            }
            None => {
                self.unpasted_cuts = 0;
                self.text.clone()
            }
        };
        if let Some(text) = text {
            return Ok(text);
        }
        let names: Vec<_> = plan.registers()?.keys().map(|name| format!("@{name}")).collect();
        let known = if names.is_empty() { "none".into() } else { names.join(", ") };
        let register =
            register.map_or("the anonymous register".into(), |name| format!("register @{name}"));
        Err(refuse(
            format!("{register} is empty; known names: {}", clip(&known, 400)),
            "put a CUT earlier in the payload, or add `:` and a body to write new lines",
        ))
    }
}
