//! Progress on stderr: a live line on a terminal, plain lines elsewhere.

use std::collections::BTreeSet;
use std::io::{IsTerminal, Write};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressStyle};

use super::{harmless, one_line};
use crate::model::text::clip;

/// The least time between two lines of an agent's actions, when stderr is not a terminal.
const PLAIN_ACTIVITY_GAP: Duration = Duration::from_secs(2);

/// A cheap handle, passed to anything that reports progress.
#[derive(Clone, Default)]
pub struct Progress(Option<Arc<Mutex<Display>>>);

#[derive(Default)]
struct Display {
    stage: Option<(String, Instant)>,
    spinner: Option<ProgressBar>,
    last_plain_activity: Option<Instant>,
}

impl Progress {
    pub(super) fn on_stderr() -> Self {
        static STDERR: LazyLock<Arc<Mutex<Display>>> = LazyLock::new(Arc::default);
        Self(Some(Arc::clone(&STDERR)))
    }

    /// A handle that shows nothing.
    pub fn silent() -> Self {
        Self(None)
    }

    /// Announces a new piece of work and restarts the clock.
    pub fn stage(&self, name: &str) {
        self.clear();
        self.note(name);
        let Some(mut display) = self.display() else { return };
        display.stage = Some((one_line(name), Instant::now()));
        display.last_plain_activity = None;
    }

    /// Shows the latest action within the stage, with the time spent so far.
    pub fn activity(&self, action: &str) {
        let Some(mut display) = self.display() else { return };
        let Some((stage, since)) = display.stage.clone() else { return };
        let action = one_line(&clip(action, 200));
        if std::io::stderr().is_terminal() {
            let spinner = display.spinner.get_or_insert_with(|| spinner(&stage, since));
            spinner.set_message(action);
        } else if !action.is_empty()
            && display.last_plain_activity.is_none_or(|at| at.elapsed() >= PLAIN_ACTIVITY_GAP)
        {
            display.last_plain_activity = Some(Instant::now());
            let seconds = since.elapsed().as_secs();
            display.print(&format!("  [{}:{:02}] {action}", seconds / 60, seconds % 60));
        }
    }

    pub fn note(&self, text: &str) {
        if let Some(display) = self.display() {
            display.print(&harmless(text));
        }
    }

    pub fn warn(&self, text: &str) {
        self.labelled(AnsiColor::Yellow.on_default().bold(), "warning", text);
    }

    /// Removes the live line from the screen.
    pub fn clear(&self) {
        if let Some(spinner) = self.display().and_then(|mut display| display.spinner.take()) {
            spinner.finish_and_clear();
        }
    }

    pub(super) fn labelled(&self, style: Style, label: &str, text: &str) {
        if let Some(display) = self.display() {
            display.print(&format!("{style}{label}:{style:#} {}", harmless(text)));
        }
    }

    fn display(&self) -> Option<MutexGuard<'_, Display>> {
        self.0.as_ref().map(|display| display.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

/// Warns about an input that one command may read several times.
pub fn warn_once(text: &str) {
    static SHOWN: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    if SHOWN.lock().unwrap_or_else(PoisonError::into_inner).insert(text.to_owned()) {
        Progress::on_stderr().warn(text);
    }
}

impl Display {
    fn print(&self, line: &str) {
        let write = || drop(writeln!(anstream::stderr(), "{line}"));
        match &self.spinner {
            Some(spinner) => spinner.suspend(write),
            None => write(),
        }
    }
}

fn spinner(stage: &str, since: Instant) -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} {prefix} [{elapsed_precise}] {wide_msg}")
        .unwrap_or_else(|_| ProgressStyle::default_spinner());
    let spinner = ProgressBar::new_spinner()
        .with_style(style)
        .with_prefix(clip(stage, 40).into_owned())
        .with_elapsed(since.elapsed());
    spinner.enable_steady_tick(Duration::from_millis(120));
    spinner
}
