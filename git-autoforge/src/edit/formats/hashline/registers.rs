//! Registers, which hold cut lines for pasting.

use crate::edit::plan::Plan;
use crate::edit::refusal::refuse;
use crate::model::Result;
use crate::model::text::clip;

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
