use crate::edit::LineRange;
use crate::model::Result;

/// Print a file as numbered rows, for an agent to edit
///
/// The first line is the header `[PATH#TAG]`, whose tag names this version of the file. Then come
/// up to 2,000 `LINE:TEXT` rows, counted from 1 and cut at 2,000 characters. A hashline edit may
/// touch only the lines that were printed whole.
#[derive(clap::Args)]
#[command(after_long_help = "\
Examples:
  git autoforge read src/cart.rs
  git autoforge read src/cart.rs --lines 120-180")]
pub struct Args {
    /// A text file in this worktree
    path: String,
    /// Print only these lines, and do not cut long ones
    #[arg(long, value_name = "A-B")]
    lines: Option<LineRange>,
}

pub fn run(args: &Args) -> Result<String> {
    super::tools_here()?.read(&args.path, args.lines)
}
