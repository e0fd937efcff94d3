//! Stops validation and tests when `--max-time` is used up.

use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use crate::journal::{Answer, Outcome};
use crate::model::{Resource, Result};
use crate::phase::JobView;
use crate::supervisor;

/// Waits, with `collect`, for the job in `dir`. One that has to be stopped has neither passed nor
/// failed, so it is run again when the user continues.
pub(super) fn collect_in_time(
    view: JobView<'_>,
    dir: &Path,
    collect: impl FnOnce() -> Result<Option<Answer>>,
) -> Result<Option<Answer>> {
    let budget = view.transaction.budget(&view.workspace.config.budget);
    let Some(left) = view.transaction.spending.left_of(&budget, Resource::Time) else {
        return collect();
    };
    thread::scope(|scope| {
        let (finished, timer) = mpsc::channel::<()>();
        let stopper = scope.spawn(move || {
            timer.recv_timeout(Duration::from_millis(left)) == Err(RecvTimeoutError::Timeout)
                && supervisor::stop(dir).is_ok()
        });
        let answer = collect();
        drop(finished);
        let was_stopped = stopper.join().unwrap_or(false);
        Ok(match answer? {
            None | Some(Answer { outcome: Outcome::Interrupted, .. }) if was_stopped => {
                let stopped = Answer::unsuccessful(Outcome::Unavailable, "--max-time was used up");
                Some(Answer { milliseconds: Some(left), ..stopped })
            }
            answer => answer,
        })
    })
}
