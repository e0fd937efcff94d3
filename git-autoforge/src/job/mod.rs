//! Runs one job on this machine.

mod agent_run;
mod base;
mod command_run;
mod design;
mod design_worktree;
mod dirs;
mod executor;
mod guidance;
mod late_reviews;
mod manual;
pub mod preview;
mod prompt;
mod proof_files;
mod rulings;
mod tamper;
mod test_run;
mod time_limit;
mod worktree;

pub use agent_run::release_captures;
pub use base::{base_of, new_base};
pub use command_run::shared_folder;
pub use design::edited_design;
pub use dirs::JobDirs;
pub use executor::LocalExecutor;
pub use guidance::{fresh_issue, remember_issue_file};
pub use manual::{result_was_edited, submit_result};
pub use tamper::repository_changes_since;
pub use test_run::repeats_in;
pub use worktree::make_worktree;
