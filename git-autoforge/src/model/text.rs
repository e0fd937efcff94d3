//! Small operations on text that came from outside.

use std::borrow::Cow;

use sha2::{Digest, Sha256};

/// Names a text in the journal, where redaction could change the text itself.
pub fn digest(text: &str) -> String {
    hex::encode(&Sha256::digest(text)[..8])
}

/// At most `limit` bytes of the start, ending in an ellipsis where something was cut.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit {
        return text.into();
    }
    let end = text.floor_char_boundary(limit.saturating_sub('…'.len_utf8()));
    format!("{}…", &text[..end]).into()
}

/// At most `limit` bytes of the end.
pub fn tail(text: &str, limit: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(limit))..]
}

/// "1 finding", "2 findings".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A list for a message, cut short if it is long.
pub fn some_of(items: &[impl AsRef<str>]) -> String {
    const MOST_SHOWN: usize = 25;
    let shown: Vec<_> = items.iter().take(MOST_SHOWN).map(AsRef::as_ref).collect();
    match items.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// A word that is safe to paste into a shell.
pub fn shell_word(word: &str) -> Cow<'_, str> {
    shlex::try_quote(word).unwrap_or_else(|_| "''".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cuts_fall_between_characters() {
        assert_eq!(clip("ééééé", 8), "éé…");
        assert_eq!(tail("ééé", 3), "é");
    }
}
