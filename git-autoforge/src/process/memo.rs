//! Remembers what commands printed, where asking again would give the same answer.

use std::collections::HashMap;
use std::ffi::OsString;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// A larger input or output is not worth its memory.
const MOST_BYTES: usize = 1 << 20;

/// A command's arguments and its input.
type Question = (Vec<OsString>, Vec<u8>);

/// The stdout of commands that succeeded. Clones share it.
#[derive(Clone, Default)]
pub struct Memo(Arc<Mutex<HashMap<Question, Vec<u8>>>>);

impl Memo {
    pub(super) fn recall(&self, args: &[OsString], input: &[u8]) -> Option<Vec<u8>> {
        self.answers().get(&(args.to_vec(), input.to_vec())).cloned()
    }

    pub(super) fn remember(&self, args: &[OsString], input: &[u8], stdout: &[u8]) {
        if input.len() + stdout.len() <= MOST_BYTES {
            self.answers().insert((args.to_vec(), input.to_vec()), stdout.to_vec());
        }
    }

    fn answers(&self) -> MutexGuard<'_, HashMap<Question, Vec<u8>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl std::fmt::Debug for Memo {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Memo")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::process::Cmd;

    #[test]
    fn only_the_same_question_with_a_successful_answer_is_not_asked_again() {
        let memo = Memo::default();
        let process_id = |status: &str, input: &str| {
            let command = Cmd::new("sh").args(["-c", "echo $$; exit $0", status]);
            command.stdin(input).once(&memo).run().unwrap().text()
        };
        assert_eq!(process_id("0", "a"), process_id("0", "a"));
        assert_ne!(process_id("0", "a"), process_id("0", "b"));
        assert_ne!(process_id("1", "a"), process_id("1", "a"));
    }
}
