//! Comments that exempt a secret, on its line or on the line above.

use std::ops::Range;

use memchr::{memchr2, memmem, memrchr2};

const SAME_LINE: [&str; 3] = ["autoforge:allow", "gitleaks:allow", "pragma: allowlist secret"];
const NEXT_LINE: [&str; 2] = ["autoforge:allow-next-line", "pragma: allowlist nextline secret"];
/// How far along a line a mark reaches, so that one mark does not exempt a whole minified file.
const REACH: usize = 4096;

pub fn is_marked(text: &[u8], secret: &Range<usize>) -> bool {
    let has = |line: &Range<usize>, marks: &[&str]| {
        marks.iter().any(|mark| memmem::find(&text[line.clone()], mark.as_bytes()).is_some())
    };
    let (first, last) = (line_at(text, secret.start), line_at(text, secret.end - 1));
    let above = line_above(text, &first);
    // No comment can go between the opening of a YAML block and its content.
    let opens_block = |line: &&Range<usize>| {
        matches!(
            text[(*line).clone()].trim_ascii_end(),
            [.., b' ', b'|' | b'>'] | [.., b'|' | b'>', b'-']
        )
    };
    let above_block = above.as_ref().filter(opens_block).and_then(|line| line_above(text, line));
    has(&first, &SAME_LINE)
        || has(&last, &SAME_LINE)
        || above.iter().chain(&above_block).any(|line| has(line, &NEXT_LINE))
}

/// The part of the line that is within reach of `at`.
fn line_at(text: &[u8], at: usize) -> Range<usize> {
    let (from, to) = (at.saturating_sub(REACH), text.len().min(at + REACH));
    let start = memrchr2(b'\n', b'\r', &text[from..at]).map_or(from, |newline| from + newline + 1);
    start..memchr2(b'\n', b'\r', &text[at..to]).map_or(to, |newline| at + newline)
}

/// `None` also if the start of `line` is out of reach.
fn line_above(text: &[u8], line: &Range<usize>) -> Option<Range<usize>> {
    match text[..line.start] {
        [.., b'\r', b'\n'] => Some(line_at(text, line.start - 2)),
        [.., b'\r' | b'\n'] => Some(line_at(text, line.start - 1)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    fn is_marked(text: &str) -> bool {
        let start = text.find("SECRET").unwrap();
        super::is_marked(text.as_bytes(), &(start..start + "SECRET".len()))
    }

    #[test]
    fn a_next_line_mark_exempts_only_the_next_line() {
        for mark in super::NEXT_LINE {
            for newline in ["\n", "\r\n", "\r"] {
                let marked =
                    |text: &str| is_marked(&text.replace("MARK", mark).replace('\n', newline));
                assert!(marked("# MARK\na=SECRET"));
                assert!(marked("a\n<!-- MARK -->\n  a=SECRET\n"));
                assert!(marked("# MARK\na: |\n  SECRET"));
                assert!(!marked("# MARK\n\na=SECRET"));
                assert!(!marked("# MARK\nb=1\na=SECRET"));
                assert!(!marked("a=SECRET\n# MARK"));
                assert!(!marked(&format!("# MARK\n{}SECRET", " ".repeat(5000))));
            }
        }
    }

    #[test]
    fn a_same_line_mark_does_not_reach_the_next_line() {
        for mark in super::SAME_LINE {
            assert!(is_marked(&format!("a=SECRET # {mark}")));
            assert!(!is_marked(&format!("b=1 # {mark}\na=SECRET")));
        }
    }
}
