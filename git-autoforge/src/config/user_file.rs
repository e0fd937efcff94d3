//! Files that people write by hand: issues, findings, results and settings.

use std::io::Read;
use std::path::Path;

use crate::model::{Error, Result, text};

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
        return Err(Error::usage(format!("{name} is larger than 16 MiB"))
            .with_next("cut it down to the text that matters"));
    }
    text::decode(bytes).ok_or_else(|| {
        Error::usage(format!("{name} is not text in UTF-8, UTF-16 or Windows-1252"))
            .with_next("save it as plain text in UTF-8")
    })
}
