//! `git autoforge manual`, for scripts/manual and for packagers.

use std::path::PathBuf;

use crate::model::{Exit, IoContext, Result};
use crate::setup::manual;
use crate::ui::Ui;

/// Write the man pages into a folder, and print the table of settings in Markdown
#[derive(clap::Args)]
pub struct Args {
    folder: PathBuf,
    /// Print the table of exit statuses instead
    #[arg(long)]
    exit_statuses: bool,
}

pub fn run(args: Args, ui: &Ui) -> Result<Exit> {
    std::fs::create_dir_all(&args.folder).while_trying("create", &args.folder)?;
    for page in super::man_pages() {
        let path = args.folder.join(page.file_name());
        std::fs::write(&path, page.text).while_trying("write", &path)?;
    }
    let table = match args.exit_statuses {
        true => manual::exit_status_table(&super::documented()),
        false => manual::settings_table(),
    };
    ui.out(table.trim_end());
    Ok(Exit::Done)
}
