//! Small operations on text that came from outside.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// Reads bytes as people's editors save them (UTF-8, UTF-16, Windows-1252, any line ending) into
/// text with LF endings. `None` means that they are not text.
pub fn decode(bytes: &[u8]) -> Option<String> {
    let (encoding, bom) = Encoding::for_bom(bytes).unwrap_or_else(|| (guess_encoding(bytes), 0));
    let text = encoding.decode_without_bom_handling_and_without_replacement(&bytes[bom..])?;
    // DOS tools end a file with Ctrl-Z, and joining or re-saving files leaves more than one BOM.
    let text = text.trim_end_matches('\x1a').replace('\u{feff}', "");
    (!text.contains('\0')).then(|| text.replace("\r\n", "\n").replace('\r', "\n"))
}

fn guess_encoding(bytes: &[u8]) -> &'static Encoding {
    let zeros = |offset| bytes.iter().skip(offset).step_by(2).filter(|&&b| b == 0).count();
    let (even, odd) = (zeros(0), zeros(1));
    if odd * 4 > bytes.len() && odd > even * 8 {
        UTF_16LE
    } else if even * 4 > bytes.len() && even > odd * 8 {
        UTF_16BE
    } else if std::str::from_utf8(bytes).is_ok() {
        encoding_rs::UTF_8
    } else {
        WINDOWS_1252
    }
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

/// A word that is safe to paste into a shell.
pub fn shell_word(word: &str) -> Cow<'_, str> {
    shlex::try_quote(word).unwrap_or_else(|_| "''".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_common_encoding_gives_the_same_text() {
        let text = "- caf\u{e9}\r\n- two\r\n";
        let little: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
        for bytes in [
            text.as_bytes().to_vec(),
            [b"\xef\xbb\xbf", text.as_bytes()].concat(),
            [b"\xff\xfe", &little[..]].concat(),
            [b"\xfe\xff", &big[..]].concat(),
            little,
            big,
            b"- caf\xe9\r- two\r".to_vec(),
        ] {
            assert_eq!(decode(&bytes).as_deref(), Some("- caf\u{e9}\n- two\n"), "{bytes:?}");
        }
        assert_eq!(decode(b"PK\x03\x04\0\0\0\x01binary"), None);
    }

    #[test]
    fn cuts_fall_between_characters() {
        assert_eq!(clip("ééééé", 8), "éé…");
        assert_eq!(tail("ééé", 3), "é");
    }
}
