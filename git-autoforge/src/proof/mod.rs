//! Measures one commit against another, test by test. What follows from a measurement is decided
//! by its callers.
//!
//! 1. `select` finds the test files that a change adds, and those that it could have silenced.
//! 2. `export` lays one commit's tests over another commit's code.
//! 3. `runners` starts the project's own test runner there, and reads its report.
//! 4. `results` and `measure` compare the reports. They are pure, and get their reports from a
//!    function: a replan journals each one, and `prove` runs the tests at once.
//!
//! `likeness` compares a replacement's code with the old change's, and runs nothing.

mod change;
mod export;
mod generated;
mod imports;
mod likeness;
pub mod measure;
mod merge;
mod results;
mod run;
mod runners;
pub mod select;
mod syntax;
mod test_files;
pub mod test_names;
mod test_part;
mod tree;

pub use change::Change;
pub use generated::Generated;
pub use likeness::{changes_only_white_space, likeness, lines_of_code, paths_only_in};
pub use results::Results;
pub use run::{Collected, Tester};
pub use runners::known_runners;
pub use test_files::{FileRole, TestPaths};
