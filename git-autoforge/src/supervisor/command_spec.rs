//! A long command as plain data, which another process can run.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// It has no environment: that may hold an agent's login, and a job is written to disk.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CommandSpec {
    #[serde(with = "words")]
    pub argv: Vec<OsString>,
    pub cwd: PathBuf,
    /// A file to give it as its input. Without one it reads nothing.
    pub stdin: Option<PathBuf>,
    pub timeout: Duration,
    /// How long it may print nothing.
    pub idle_timeout: Option<Duration>,
}

/// Arguments as readable strings wherever they are text.
mod words {
    use std::ffi::OsString;
    use std::os::unix::ffi::{OsStrExt, OsStringExt};

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    #[derive(Serialize, Deserialize)]
    #[serde(untagged)]
    enum Word {
        Text(String),
        Bytes(Vec<u8>),
    }

    pub fn serialize<S: Serializer>(words: &[OsString], to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(words.iter().map(|word| match word.to_str() {
            Some(text) => Word::Text(text.into()),
            None => Word::Bytes(word.as_bytes().into()),
        }))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<OsString>, D::Error> {
        let words = Vec::<Word>::deserialize(from)?.into_iter().map(|word| match word {
            Word::Text(text) => text.into(),
            Word::Bytes(bytes) => OsString::from_vec(bytes),
        });
        Ok(words.collect())
    }
}
