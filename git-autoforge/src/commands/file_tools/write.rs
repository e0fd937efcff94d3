use crate::edit::read_payload;
use crate::model::Result;

/// Store stdin as a file, for an agent
///
/// Creates or replaces the file with exactly those bytes, making folders as needed, and prints its
/// `[PATH#TAG]` header. A file that is replaced keeps its permissions.
#[derive(clap::Args)]
#[command(after_long_help = "\
Examples:
  echo 'pub mod cart;' | git autoforge write src/lib.rs")]
pub struct Args {
    /// A file in this worktree
    path: String,
}

pub fn run(args: &Args) -> Result<String> {
    super::tools_here()?.write(&args.path, &read_payload(std::io::stdin())?)
}
