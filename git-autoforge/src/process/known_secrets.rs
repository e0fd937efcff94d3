//! The forge's token, which may have no shape that a rule could recognise.
//!
//! It is kept for the whole process, so that every gate, redactor and environment knows it,
//! whichever was made first.

use std::sync::{LazyLock, PoisonError, RwLock};

/// A shorter value is as likely to be a word of the text as a credential.
const SHORTEST: usize = 16;

/// The variable counts even for a command that makes no call to the forge.
static VALUES: LazyLock<RwLock<Vec<String>>> = LazyLock::new(|| {
    RwLock::new(std::env::var("GITEA_TOKEN").iter().flat_map(|it| usable(it)).collect())
});

fn usable(value: &str) -> Option<String> {
    Some(value.trim().to_owned()).filter(|value| value.len() >= SHORTEST)
}

pub fn add(value: &str) {
    let mut values = VALUES.write().unwrap_or_else(PoisonError::into_inner);
    let new = usable(value).filter(|value| !values.contains(value));
    values.extend(new);
}

/// Where they are in the text.
pub fn find(text: &[u8]) -> Vec<std::ops::Range<usize>> {
    let values = VALUES.read().unwrap_or_else(PoisonError::into_inner);
    let spans = values.iter().flat_map(|value| {
        memchr::memmem::find_iter(text, value).map(|start| start..start + value.len())
    });
    spans.collect()
}
