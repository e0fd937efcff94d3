//! Files that people write by hand: issues, findings, results and settings.

use std::io::Read;
use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};

use crate::model::{Error, Result};
use crate::ui;

const SIZE_LIMIT: u64 = 16 << 20;

/// The file's text. `what` names its role, such as "findings file". Every failure is exit 2.
pub fn read(path: &Path, what: &str) -> Result<String> {
    let text = read_even_if_empty(path, what)?;
    if text.trim().is_empty() {
        return Err(Error::usage(format!("the {what} {} is empty", path.display()))
            .with_next("write its text into it, or name another file"));
    }
    Ok(text)
}

pub fn read_even_if_empty(path: &Path, what: &str) -> Result<String> {
    let name = format!("the {what} {}", path.display());
    let mut bytes = Vec::new();
    // Read up to the limit rather than ask for the size, which a pipe does not have.
    std::fs::File::open(path)
        .and_then(|file| file.take(SIZE_LIMIT + 1).read_to_end(&mut bytes))
        .map_err(|cause| {
            Error::usage(format!("could not read {name}: {cause}"))
                .with_next("check that the path names a readable file")
        })?;
    decode(&bytes, &name)
}

/// The text of a file that was read some other way, such as out of a commit.
pub fn decode(bytes: &[u8], name: &str) -> Result<String> {
    if bytes.len() as u64 > SIZE_LIMIT {
        return Err(Error::usage(format!("{name} is larger than 16 MiB")).with_next("shorten it"));
    }
    let (text, encoding, is_malformed) = detect(bytes).decode(bytes);
    if is_malformed || text.contains('\0') {
        let cause = match is_malformed {
            true => format!("it starts as {} but has invalid bytes", encoding.name()),
            false => {
                "it has NUL bytes, like a binary file or UTF-16 with no byte order mark".into()
            }
        };
        return Err(Error::usage(format!("{name} is not text: {cause}"))
            .with_next("save it as plain text in UTF-8"));
    }
    if encoding != UTF_8 {
        let encoding = encoding.name();
        ui::warn_once(&format!(
            "{name} is not valid UTF-8, and was read as {encoding}; if its text looks wrong, save it as UTF-8"
        ));
    }
    // DOS tools end a file with Ctrl-Z, and joining or saving files again leaves more than one BOM.
    let text = text.trim_end_matches('\x1a').replace('\u{feff}', "");
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// The encoding of a file that has no byte order mark.
fn detect(bytes: &[u8]) -> &'static Encoding {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    // The hint is a country's domain. A western one prefers Windows-1252 where the text is unclear.
    detector.guess(Some(b"uk"), Utf8Detection::Allow)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_documented_encoding_gives_the_same_text() {
        let text = "\u{feff}- café\r\n- two\r\n";
        for bytes in [
            text.as_bytes().to_vec(),
            text.as_bytes()[3..].to_vec(),
            text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            b"- caf\xe9\r- two\r".to_vec(),
        ] {
            assert_eq!(decode(&bytes, "it").unwrap(), "- café\n- two\n", "{bytes:?}");
        }
    }

    #[test]
    fn short_western_texts_are_read_as_windows_1252() {
        let texts = "It’s wrong|naïve|£5 or €6|Größe|año|São João|blåbær|“a” – b…|très|± 5 µs at 20°|\
            a\u{a0}b|Zoë|½|così è|© Møller|Þórður|œuvre|a × b|§ 3|¿Qué?|crème brûlée|m²";
        let is_misread = |text: &&str| {
            let line = format!("- The total: {text}\n");
            decode(&encoding_rs::WINDOWS_1252.encode(&line).0, "it").unwrap() != line
        };
        assert_eq!(texts.split('|').filter(is_misread).collect::<Vec<_>>(), [""; 0]);
    }

    #[test]
    fn what_is_not_text_is_refused_with_the_cause() {
        for (bytes, cause) in [
            (&b"PK\x03\x04\0\0\0\x01binary"[..], "NUL bytes"),
            (b"a\0b\0", "UTF-16 with no byte order mark"),
            (b"\xef\xbb\xbfit\x92s", "starts as UTF-8"),
            (b"\xff\xfea\0b", "starts as UTF-16LE"),
        ] {
            assert!(decode(bytes, "it").unwrap_err().message.contains(cause), "{bytes:?}");
        }
    }
}
