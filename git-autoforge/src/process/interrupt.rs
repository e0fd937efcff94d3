//! Ctrl-C, SIGTERM and SIGHUP as a flag, so that long work can stop its children and say how to
//! continue.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

static REQUESTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// From now on these signals set the flag instead of ending the process.
pub fn catch() {
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        // Under `nohup` or a shell's `&`, the caller asked for the signal to be ignored.
        if !is_ignored(signal) {
            // If this fails the signal kills us outright, which the journal also survives.
            let _ = signal_hook::flag::register(signal, Arc::clone(&REQUESTED));
        }
    }
}

fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only reads.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &raw mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

pub fn requested() -> bool {
    REQUESTED.load(Ordering::Relaxed)
}

/// Sleeps, but no longer than until an interruption.
pub fn sleep(duration: Duration) {
    let start = Instant::now();
    while !requested() && start.elapsed() < duration {
        std::thread::sleep(duration.saturating_sub(start.elapsed()).min(Duration::from_millis(50)));
    }
}
