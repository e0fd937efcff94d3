//! Seeded properties of the four formats together, against a model that is only a list of lines.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use super::Format;
use super::trial::Trial;

#[derive(Clone, Debug)]
struct Line {
    text: String,
    ending: &'static str,
}

/// A stretch of the file: a line that stays, then lines that go, and what comes in their place.
#[derive(Clone, Debug)]
struct Piece {
    anchor: Line,
    removed: Vec<Line>,
    added: Vec<String>,
    /// Lines that no payload names.
    rest: Vec<Line>,
}

#[derive(Clone, Debug)]
struct Case {
    bom: bool,
    final_newline: bool,
    pieces: Vec<Piece>,
}

fn words() -> impl Strategy<Value = String> {
    let words = &[
        " ", "\t", "x", "é", "\u{201c}", "\u{2014}", "\u{a0}", "\u{2028}", "\u{feff}", "\u{c}",
        "\r;", "🦀", "\\", "\"", "+", "-", "@@", "***", "[", "#", "$1", ".*",
    ];
    vec(select(words), 0..4).prop_map(|words| words.concat())
}

fn line() -> impl Strategy<Value = Line> {
    (words(), select(&["\n", "\r\n"])).prop_map(|(text, ending)| Line { text, ending })
}

fn case() -> impl Strategy<Value = Case> {
    let piece = (line(), vec(line(), 0..3), vec(words(), 0..4), vec(line(), 0..4))
        .prop_map(|(anchor, removed, added, rest)| Piece { anchor, removed, added, rest })
        .prop_filter("an edit", |piece| piece.removed.len() + piece.added.len() > 0);
    (any::<bool>(), any::<bool>(), vec(piece, 1..4)).prop_map(|(bom, final_newline, mut pieces)| {
        // Anchors are unique, so that every format can say where it means.
        for (index, piece) in pieces.iter_mut().enumerate() {
            piece.anchor.text.insert_str(0, &format!("anchor {index}:"));
            piece.added.iter_mut().for_each(|text| text.push_str("new"));
        }
        let mut case = Case { bom, final_newline, pieces };
        case.final_newline |= case.before().last().is_some_and(|line| line.text.is_empty());
        case
    })
}

impl Case {
    fn before(&self) -> Vec<Line> {
        let lines = self.pieces.iter().flat_map(|piece| {
            [std::slice::from_ref(&piece.anchor), &piece.removed, &piece.rest].concat()
        });
        lines.collect()
    }

    fn after(&self) -> Vec<Line> {
        let mut old = self.before();
        if !self.final_newline {
            let previous = old.len().checked_sub(2).map_or("\n", |index| old[index].ending);
            old.last_mut().unwrap().ending = previous;
        }
        let (mut old, mut lines) = (old.into_iter(), Vec::new());
        for piece in &self.pieces {
            lines.extend(old.next());
            let removed: Vec<_> = old.by_ref().take(piece.removed.len()).collect();
            for (index, text) in piece.added.iter().enumerate() {
                let ending = removed.get(index).or(lines.last()).unwrap().ending;
                lines.push(Line { text: text.clone(), ending });
            }
            lines.extend(old.by_ref().take(piece.rest.len()));
        }
        lines
    }

    fn content(&self, lines: &[Line]) -> String {
        let mut content = String::from(if self.bom { "\u{feff}" } else { "" });
        content.extend(lines.iter().flat_map(|line| [&line.text, line.ending]));
        if !self.final_newline {
            content.truncate(content.len() - lines.last().unwrap().ending.len());
        }
        content
    }

    fn trial(&self) -> Trial {
        let content = self.content(&self.before());
        Trial::new(&[("f", content.as_bytes()), ("other", b"other\n")])
    }

    /// `quote` turns a line of the file into what the payload says for it.
    fn payload(&self, format: Format, quote: fn(&str) -> String) -> String {
        let rows = |prefix: &str, lines: &[String]| -> String {
            lines.iter().map(|line| format!("{prefix}{line}\n")).collect()
        };
        let (mut parts, mut number) = (Vec::new(), 1);
        for Piece { anchor, removed, added, rest } in &self.pieces {
            let anchor = quote(&anchor.text);
            let gone: Vec<_> = removed.iter().map(|line| quote(&line.text)).collect();
            let (old, new) = (rows("", &gone), rows("", added));
            let range = format!("{}.={}", number + 1, number + gone.len());
            parts.push(match format {
                Format::Hashline if gone.is_empty() => {
                    format!("PUT >{number}:\n{}", rows("+", added))
                }
                Format::Hashline if added.is_empty() => format!("CUT {range}\n"),
                Format::Hashline => format!("PUT {range}:\n{}", rows("+", added)),
                Format::Replace => {
                    let (old, new) = (format!("{anchor}\n{old}"), format!("{anchor}\n{new}"));
                    json!({ "old_string": old, "new_string": new }).to_string()
                }
                Format::Sloppy if gone.is_empty() => {
                    format!("*** Find\n{anchor}\n*** Insert After\n{new}")
                }
                Format::Sloppy => {
                    format!("*** Find\n{anchor}\n{old}\n*** Replace\n{anchor}\n{new}\n")
                }
                Format::ApplyPatch => {
                    format!("@@\n {anchor}\n{}{}", rows("-", &gone), rows("+", added))
                }
            });
            number += 1 + removed.len() + rest.len();
        }
        match format {
            Format::Hashline => format!("[f]\n{}", parts.concat()),
            Format::Replace => format!(r#"{{"path": "f", "edits": [{}]}}"#, parts.join(",")),
            Format::Sloppy => format!("*** Edit File: f\n{}", parts.concat()),
            Format::ApplyPatch => {
                format!("*** Begin Patch\n*** Update File: f\n{}*** End Patch\n", parts.concat())
            }
        }
    }

    fn check(&self, quote: fn(&str) -> String) -> Result<(), TestCaseError> {
        for format in Format::ALL {
            let (trial, payload) = (self.trial(), self.payload(format, quote));
            let outcome = trial.edit(format, &payload);
            prop_assert!(outcome.is_ok(), "{payload}\n{outcome:?}");
            let edited = String::from_utf8(trial.content("f").unwrap()).unwrap();
            prop_assert_eq!(edited, self.content(&self.after()), "{}", payload);
        }
        Ok(())
    }
}

/// The payload with a last part that cannot apply, after parts that can.
fn with_bad_ending(format: Format, payload: &str) -> String {
    match format {
        Format::Hashline => format!("{payload}CUT 1.=1 @kept\nMV moved/f\n[other]\nCUT 2.=2\n"),
        Format::Replace => {
            let edits = payload.strip_suffix("]}").unwrap();
            format!(r#"{edits}, {{"old_string": "absent", "new_string": ""}}]}}"#)
        }
        Format::Sloppy => format!("{payload}*** Edit File: other\n*** Find\nabsent\n*** Replace\n"),
        Format::ApplyPatch => payload.replace(
            "*** End Patch",
            "*** Add File: new/file\n*** Delete File: f\n*** Update File: other\n-absent\n*** End Patch",
        ),
    }
}

proptest! {
    #![proptest_config(Config {
        cases: 100,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn an_edit_gives_the_same_bytes_in_each_format_and_changes_no_other_line(case in case()) {
        case.check(str::to_owned)?;
    }

    #[test]
    fn so_does_one_that_retypes_look_alikes_and_drops_trailing_space(case in case()) {
        case.check(|line| {
            let plain = line.replace('\u{201c}', "\"").replace('\u{2014}', "-").replace('\u{a0}', " ");
            plain.trim_ascii_end().to_owned()
        })?;
    }

    #[test]
    fn a_refused_payload_leaves_every_file_as_it_was(case in case()) {
        let trial = case.trial();
        for format in Format::ALL {
            let payload = with_bad_ending(format, &case.payload(format, str::to_owned));
            let error = trial.edit(format, &payload).unwrap_err();
            prop_assert!(error.message.contains("not found") || error.message.contains("outside the file"), "{error}");
        }
    }

    #[test]
    fn a_damaged_payload_is_applied_or_refused_whole(
        case in case(),
        damage in vec((any::<Index>(), 0..4_usize, select(&["", "\n", "…", "*", "9", " ", "\n\n"])), 1..4),
    ) {
        for format in Format::ALL {
            let mut payload: Vec<_> = case.payload(format, str::to_owned).chars().collect();
            for (place, length, filler) in &damage {
                let start = place.index(payload.len());
                payload.splice(start..(start + length).min(payload.len()), filler.chars());
            }
            let trial = case.trial();
            let _ = trial.edit(format, &String::from_iter(payload));
            prop_assert_eq!(trial.content("other").unwrap(), b"other\n");
        }
    }
}
