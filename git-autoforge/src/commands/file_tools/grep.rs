use crate::model::Result;
use crate::ui::Ui;

/// Search files, printing rows that an agent can edit
///
/// Prints up to 200 matching `LINE:TEXT` rows under `[PATH#TAG]` headers, as `read` does. Files
/// that git ignores and binary files are skipped. Finding nothing is not an error.
#[derive(clap::Args)]
#[command(after_long_help = r"Examples:
  git autoforge grep 'fn total\('
  git autoforge grep '(?i)retry' src tests")]
pub struct Args {
    /// A regular expression in Rust's syntax, matched against each line
    pattern: String,
    /// Files and directories to search, instead of the current directory
    #[arg(value_name = "PATH")]
    paths: Vec<String>,
}

pub fn run(args: &Args, ui: &Ui) -> Result<String> {
    let hits = super::tools_here()?.grep(&args.pattern, &args.paths)?;
    for reason in &hits.skipped {
        ui.progress().note(&format!("skipped: {reason}"));
    }
    Ok(hits.rows)
}
