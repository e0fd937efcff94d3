use std::path::PathBuf;

use crate::edit::mcp;
use crate::edit::{Format, Tools};
use crate::model::{Exit, Result};

/// Serve read, grep, write and edit to an agent over MCP
///
/// Speaks the Model Context Protocol on stdin and stdout until stdin ends. The server itself keeps
/// every path inside one worktree and out of .git, so it may run outside the agent's sandbox.
#[derive(clap::Args)]
#[command(after_long_help = "\
Examples:
  git autoforge mcp
  git autoforge mcp --format apply_patch --root ~/src/shop")]
pub struct Args {
    /// The format that the edit tool takes
    #[arg(long, default_value = "hashline", value_parser = super::format_parser())]
    format: Format,
    /// The top of the worktree to serve, instead of the one around the current directory
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<Exit> {
    let tools = args.root.as_deref().map_or_else(super::tools_here, Tools::rooted_at)?;
    mcp::serve(tools, args.format)?;
    Ok(Exit::Done)
}
