//! The largest inputs that are accepted. Each is far above real use, and turns a mistake, such as a
//! log given as a findings file, into a quick error.

use super::{Error, Result, ReviewHistory};

pub const MAX_FINDINGS: usize = 50_000;
pub const MAX_ROUNDS: usize = 10_000;
/// In one candidate.
pub const MAX_COMMITS: usize = 50_000;
/// In one split.
pub const MAX_PARTS: usize = 20;
/// All of a task's guidance together, which goes into every prompt and every plan.
pub const MAX_GUIDANCE_BYTES: usize = 32 << 10;

impl ReviewHistory {
    pub fn check_limits(&self) -> Result<()> {
        let counts = [
            ("findings", self.findings().count(), MAX_FINDINGS),
            ("review rounds", self.rounds.len(), MAX_ROUNDS),
        ];
        match counts.into_iter().find(|(_, count, limit)| count > limit) {
            None => Ok(()),
            Some((what, count, limit)) => {
                Err(Error::refused(format!("there are {count} {what}, and the limit is {limit}"))
                    .with_next(
                        "check that review.authors and any --findings file give only reviews",
                    ))
            }
        }
    }
}
