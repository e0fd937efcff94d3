//! Shares work on objects between the cores.

use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::Objects;

/// Each thread has a cache of its own, so their number bounds memory.
const MAX_THREADS: usize = 8;

/// `work` on each item, in order. A thread takes `batch` neighbours at a time, as they tend to be
/// deltas of one another. A single batch starts no thread, which a thread pool would.
pub fn map<T: Sync, R: Send>(
    objects: &Objects,
    items: &[T],
    batch: usize,
    work: impl Fn(&Objects, &T) -> R + Sync,
) -> Vec<R> {
    let batches: Vec<_> = items.chunks(batch).collect();
    let threads = match batches.len() {
        0 | 1 => 1,
        count => std::thread::available_parallelism().map_or(1, NonZero::get).min(count),
    };
    let next = AtomicUsize::new(0);
    let drain = |objects: &Objects| {
        let taken = std::iter::from_fn(|| {
            let at = next.fetch_add(1, Ordering::Relaxed);
            let results = batches.get(at)?.iter().map(|item| work(objects, item));
            Some((at, results.collect::<Vec<_>>()))
        });
        taken.collect::<Vec<_>>()
    };
    let mut done = std::thread::scope(|scope| {
        let workers: Vec<_> = (1..threads.min(MAX_THREADS))
            .filter_map(|_| {
                let objects = objects.clone();
                // If no thread can be started, this one does all the work.
                std::thread::Builder::new().spawn_scoped(scope, move || drain(&objects)).ok()
            })
            .collect();
        let mut done = drain(objects);
        for worker in workers {
            done.extend(worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        done
    });
    done.sort_unstable_by_key(|(at, _)| *at);
    done.into_iter().flat_map(|(_, results)| results).collect()
}
