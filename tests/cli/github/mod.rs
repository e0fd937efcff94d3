//! Replans on GitHub: the real binary and git, against the stand-in.

mod access;
mod crashes;
mod evidence;
mod failed_reads;
mod failed_writes;
mod forks;
mod history;
mod job_logs;
mod many;
mod meddling;
mod processes;
mod replacing;
mod rulings;
mod stacked;
mod stand_in;
mod stuck;
mod undo;
