//! A run as a person would read it, redacted, and cut in the middle if it is long.

use std::collections::VecDeque;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::events::Event;
use crate::gate::Redactor;
use crate::model::{IoContext, Result};
use crate::supervisor::{self, OutputFile};

/// How much of a stream's start is kept, and how much of its end.
const END_LIMIT: usize = 2 << 20;
const EARLIER_RUNS: &str = "transcript-earlier.txt";

pub fn transcript_path(dir: &Path) -> PathBuf {
    dir.join("transcript.txt")
}

/// The two ends of a text of any length.
#[derive(Default)]
pub struct Excerpt {
    start: Vec<u8>,
    end: VecDeque<u8>,
    left_out: u64,
    is_mid_message: bool,
}

impl Excerpt {
    pub fn of(stream: &OutputFile) -> Result<Self> {
        let size = stream.size();
        let start =
            stream.head(if size > 2 * END_LIMIT as u64 { END_LIMIT } else { 2 * END_LIMIT });
        let left_out = size.saturating_sub(2 * END_LIMIT as u64);
        let end = if left_out > 0 { stream.tail(END_LIMIT)? } else { String::new() };
        let (start, end) = (start?.into_bytes(), end.into_bytes().into());
        Ok(Self { start, end, left_out, is_mid_message: false })
    }

    pub fn add(&mut self, event: &Event) {
        let (label, text) = match event {
            // Joined directly, or a credential split between two pieces would go unseen.
            Event::Saying(text) if self.is_mid_message => return self.push(text),
            Event::Said(text) | Event::Saying(text) => ("\n\n[agent] ", text),
            Event::Action(text) => ("\n\n[tool] ", text),
            Event::Output(text) => ("\n[output]\n", text),
            Event::Refused(text) | Event::Failed(text) => ("\n\n[error] ", text),
            Event::Session(_) | Event::Answer(_) | Event::Spent(_) | Event::SpentInAll(_) => return,
        };
        self.is_mid_message = matches!(event, Event::Saying(_));
        self.push(label);
        self.push(text);
    }

    pub fn push(&mut self, text: &str) {
        let room = END_LIMIT.saturating_sub(self.start.len());
        let (start, end) = text.as_bytes().split_at(room.min(text.len()));
        self.start.extend(start);
        self.end.extend(end);
        let excess = self.end.len().saturating_sub(END_LIMIT);
        self.end.drain(..excess);
        self.left_out += excess as u64;
    }

    fn text(mut self) -> String {
        let end = &*self.end.make_contiguous();
        if self.left_out == 0 {
            return String::from_utf8_lossy(&[&self.start, end].concat()).trim().to_owned();
        }
        // Half a credential has no shape to be known by, so the words at the cut go too.
        let start = self.start.iter().rposition(u8::is_ascii_whitespace).unwrap_or(0);
        let resume = end.iter().position(u8::is_ascii_whitespace).unwrap_or(end.len());
        format!(
            "{}\n[{} bytes left out]\n{}",
            String::from_utf8_lossy(&self.start[..start]).trim(),
            self.left_out + (self.start.len() - start + resume) as u64,
            String::from_utf8_lossy(&end[resume..]).trim()
        )
    }
}

pub fn write(dir: &Path, stdout: Excerpt, stderr: Excerpt, redactor: &Redactor) -> Result<()> {
    let mut text = std::fs::read_to_string(dir.join(EARLIER_RUNS)).unwrap_or_default();
    for (heading, stream) in [("", stdout.text()), ("\n[stderr]\n", stderr.text())] {
        if !stream.is_empty() {
            text.extend([heading, &redactor.redact(&stream), "\n"]);
        }
    }
    let path = transcript_path(dir);
    std::fs::write(&path, text).while_trying("write", &path)
}

/// Puts a lost run's transcript in the place of its raw output, so that it comes before the next
/// run's.
pub fn carry_over(dir: &Path) -> Result<()> {
    let (path, earlier) = (transcript_path(dir), dir.join(EARLIER_RUNS));
    match std::fs::read_to_string(&path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(()),
        text => {
            let text =
                text.while_trying("read", &path)? + "\n[the run was lost, and started again]\n";
            std::fs::write(&earlier, text).while_trying("write", &earlier)?;
            supervisor::discard_output(dir)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_text_keeps_its_ends_and_no_half_words() {
        let mut excerpt = Excerpt::default();
        excerpt.push("first ");
        for _ in 0..600_000 {
            excerpt.push("wholeword ");
        }
        excerpt.push("last");
        let text = excerpt.text();
        assert!(text.len() < 2 * END_LIMIT + 100);
        let others: Vec<_> = text.split_whitespace().filter(|word| *word != "wholeword").collect();
        assert!(matches!(others[..], ["first", _, "bytes", "left", "out]", "last"]), "{others:?}");
    }

    #[test]
    fn pieces_of_a_message_are_joined() {
        let mut excerpt = Excerpt::default();
        for event in [Event::Saying("to".into()), Event::Saying("ken".into())] {
            excerpt.add(&event);
        }
        assert_eq!(excerpt.text(), "[agent] token");
    }
}
