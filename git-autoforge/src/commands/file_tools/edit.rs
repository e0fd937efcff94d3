use crate::edit::{Format, read_payload};
use crate::model::Result;

/// Apply an agent's edit from stdin, completely or not at all
///
/// Prints each file's new `[PATH#TAG]` header and its changed rows, with two more on each side.
/// Line endings, a byte order mark and permissions are kept. If a file no longer parses, a
/// warning gives the line. A refused payload changes nothing and exits 1, saying what to do instead.
#[derive(clap::Args)]
#[command(after_long_help = r#"Examples:
  git autoforge edit --format hashline --describe
  git autoforge edit --format apply_patch < change.patch
  printf '[notes.txt#7C1E]\nCUT 4.=6\n' | git autoforge edit --format hashline"#)]
pub struct Args {
    /// How the payload is written
    #[arg(long, value_parser = super::format_parser())]
    pub format: Format,
    /// Print the format's description for a model, and edit nothing
    #[arg(long)]
    pub describe: bool,
}

pub fn run(args: &Args) -> Result<String> {
    if args.describe {
        return Ok(args.format.description().into());
    }
    super::tools_here()?.edit(args.format, &read_payload(std::io::stdin())?)
}
