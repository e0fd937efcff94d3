//! Shares work on objects between the cores.

use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use super::Objects;

/// `work` on each item, in order. A thread takes at least `batch` neighbours at a time, as they
/// tend to be deltas of one another. A single batch, as in a usual push, starts no thread.
pub fn map<T: Sync, R: Send>(
    objects: &Objects,
    items: &[T],
    batch: usize,
    work: impl Fn(&Objects, &T) -> R + Sync,
) -> Vec<R> {
    if items.len() <= batch {
        return items.iter().map(|item| work(objects, item)).collect();
    }
    let original = Mutex::new(objects.clone());
    let own_copy = || original.lock().unwrap_or_else(PoisonError::into_inner).clone();
    items
        .par_iter()
        .with_min_len(batch)
        .map_init(own_copy, |objects, item| work(objects, item))
        .collect()
}
