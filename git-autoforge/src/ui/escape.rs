//! Removes terminal control sequences from untrusted text.

use std::borrow::Cow;

/// Control characters, and the marks that reorder what a reader sees.
fn is_dangerous(c: char) -> bool {
    (c.is_control() && c != '\n' && c != '\t')
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The text without escape sequences or control characters, except newlines and tabs.
pub fn harmless(text: &str) -> Cow<'_, str> {
    if !text.contains(is_dangerous) {
        return text.into();
    }
    // Line by line, so that a sequence left open cannot hide what follows it.
    let lines = text.split('\n').map(|line| anstream::adapter::strip_str(line).to_string());
    lines.collect::<Vec<_>>().join("\n").replace(is_dangerous, "").into()
}

/// [`harmless`] text on a single line, fit for a cell or a status line.
pub fn one_line(text: &str) -> String {
    harmless(text).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The same JSON value, with the dangerous characters that JSON allows bare written as escapes.
pub(super) fn json_for_terminals(json: &str) -> String {
    let mut escaped = String::with_capacity(json.len());
    for c in json.chars() {
        if is_dangerous(c) {
            escaped.push_str(&format!("\\u{:04x}", u32::from(c)));
        } else {
            escaped.push(c);
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_controls_are_removed() {
        assert_eq!(harmless("a\x1b[31mb\x07\r\u{9b}\u{202e}c\n\td"), "abc\n\td");
        assert_eq!(harmless("\x1b]0;never closed\nstill shown"), "\nstill shown");
    }

    #[test]
    fn json_keeps_its_value() {
        assert_eq!(json_for_terminals("\"\u{9b}\u{7f}é\""), r#""\u009b\u007fé""#);
    }
}
