//! The terminal: results on stdout, everything else on stderr, control characters removed.

mod escape;
mod program_name;
mod progress;
pub mod table;

use std::io::{ErrorKind, IsTerminal, Write};
use std::sync::OnceLock;

use anstyle::{AnsiColor, Style};
use serde::Serialize;

pub use escape::{harmless, one_line};
pub use program_name::{as_typed, examples_as_typed, program_name};
pub use progress::{Progress, warn_once};

use crate::model::{Error, Exit};

/// Every method but [`Ui::out_styled`] and [`Ui::out_raw`] strips control characters itself.
pub struct Ui {
    progress: Progress,
    lost_output: OnceLock<String>,
}

impl Ui {
    pub fn on_standard_streams() -> Self {
        Self { progress: Progress::on_stderr(), lost_output: OnceLock::new() }
    }

    /// The handle that long-running work reports its progress to.
    pub fn progress(&self) -> &Progress {
        &self.progress
    }

    /// A line of the result.
    pub fn out(&self, text: &str) {
        self.out_raw(format!("{}\n", harmless(text)).as_bytes());
    }

    /// A line of the result with our own colours in it, dropped where they are not wanted. The
    /// caller has made the untrusted text in it [`harmless`].
    pub fn out_styled(&self, text: &str) {
        self.progress.clear();
        self.note_failure(writeln!(anstream::stdout(), "{text}"));
    }

    /// Bytes for a program to read.
    pub fn out_raw(&self, bytes: &[u8]) {
        self.progress.clear();
        let mut stdout = std::io::stdout().lock();
        self.note_failure(stdout.write_all(bytes).and_then(|()| stdout.flush()));
    }

    /// A reader that has gone away, as `head` does, is no error.
    fn note_failure(&self, written: std::io::Result<()>) {
        if let Some(cause) = written.err().filter(|cause| cause.kind() != ErrorKind::BrokenPipe) {
            self.lost_output.get_or_init(|| cause.to_string());
        }
    }

    /// How a command that returned `exit` ends, given whether its output could be written.
    pub fn finish(&self, exit: Exit) -> Exit {
        let Some(cause) = self.lost_output.get() else { return exit };
        self.error(
            &Error::unavailable(format!("could not write to stdout: {cause}"))
                .with_next("the command itself has run; only its output is incomplete"),
        );
        if exit == Exit::Done { Exit::Unavailable } else { exit }
    }

    /// The one JSON document of a `--json` run.
    pub fn json(&self, document: &impl Serialize) {
        let text = serde_json::to_string_pretty(document).unwrap_or_else(|_| "null".into());
        self.out_raw(format!("{}\n", escape::json_for_terminals(&text)).as_bytes());
    }

    pub fn error(&self, error: &Error) {
        self.progress.clear();
        self.progress.labelled(AnsiColor::Red.on_default().bold(), "error", &error.message);
        if let Some(next) = &error.next {
            self.hint(next);
        }
    }

    pub fn hint(&self, text: &str) {
        self.progress.labelled(Style::new().bold(), "hint", &as_typed(text));
    }

    /// Gives the answer in lower case. `None` means that there is nobody to ask.
    pub fn ask(&self, question: &str) -> Option<String> {
        self.ask_for_text(question).map(|answer| answer.to_lowercase())
    }

    /// Gives one line as it was typed.
    pub fn ask_for_text(&self, question: &str) -> Option<String> {
        if !(std::io::stdin().is_terminal() && std::io::stderr().is_terminal()) {
            return None;
        }
        self.progress.clear();
        let _ = write!(std::io::stderr(), "{} ", harmless(question));
        // One read, not `read_line`, which would keep waiting after Ctrl-C.
        let mut answer = [0; 4096];
        let stdin = std::io::stdin();
        let mut ready = [rustix::event::PollFd::new(&stdin, rustix::event::PollFlags::IN)];
        let length = rustix::event::poll(&mut ready, None)
            .and_then(|_| rustix::io::read(&stdin, &mut answer))
            .unwrap_or(0);
        Some(String::from_utf8_lossy(&answer[..length]).trim().to_owned())
    }
}
