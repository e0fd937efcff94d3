//! Several reads at once.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, ScopedJoinHandle};

pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn joined<T>(thread: ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Does the work on each, a few at a time: servers limit concurrent requests.
pub fn in_parallel<I: Sync, O: Send>(inputs: &[I], work: impl Fn(&I) -> O + Sync) -> Vec<O> {
    const AT_ONCE: usize = 4;
    let batch = |inputs: &[I]| {
        thread::scope(|scope| {
            let threads: Vec<_> = inputs.iter().map(|input| scope.spawn(|| work(input))).collect();
            threads.into_iter().map(joined).collect::<Vec<_>>()
        })
    };
    inputs.chunks(AT_ONCE).flat_map(batch).collect()
}
