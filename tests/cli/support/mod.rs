//! What the tests share.

pub mod gitea;
pub mod github;
pub mod replan;
mod scratch;

pub use scratch::{AUTOFORGE, Ran, Scratch, run};

/// The top of this repository.
pub const SOURCE: &str = env!("CARGO_MANIFEST_DIR");

/// The commands that a bare `git autoforge` lists.
pub fn commands(scratch: &Scratch) -> Vec<String> {
    let help = scratch.try_git("", &["autoforge"]).expect(0).says("Usage: git autoforge").stdout;
    let (listed, _) = help.split_once("\nOptions:").expect(&help);
    let names = listed.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let names: Vec<_> = names.filter(|name| !["", "help"].contains(name)).collect();
    assert!(names.contains(&"replan"), "{help}");
    names.into_iter().map(String::from).collect()
}
