//! The forge's token, which may have no shape that a rule could recognise.
//!
//! It is kept for the whole process, so that every gate, redactor and environment knows it,
//! whichever was made first.

use std::sync::{PoisonError, RwLock};

/// A shorter value is as likely to be a word of the text as a credential.
const SHORTEST: usize = 16;

static VALUES: RwLock<Vec<String>> = RwLock::new(Vec::new());

pub fn add(value: &str) {
    let mut values = VALUES.write().unwrap_or_else(PoisonError::into_inner);
    let value = value.trim().to_owned();
    if value.len() >= SHORTEST && !values.contains(&value) {
        values.push(value);
    }
}

/// Adds the value of this environment variable, if it is set.
pub fn add_variable(name: &str) {
    add(&std::env::var(name).unwrap_or_default());
}

/// Where they are in the text.
pub fn find(text: &[u8]) -> Vec<std::ops::Range<usize>> {
    let values = VALUES.read().unwrap_or_else(PoisonError::into_inner);
    let spans = values.iter().flat_map(|value| {
        memchr::memmem::find_iter(text, value).map(|start| start..start + value.len())
    });
    spans.collect()
}
