//! `git autoforge manual`, for scripts/manual and for packagers.

use std::path::PathBuf;

use crate::model::{Exit, IoContext, Result};
use crate::setup::manual;
use crate::ui::Ui;

/// Write the man pages into a folder, and print the table of settings in Markdown
#[derive(clap::Args)]
pub struct Args {
    folder: PathBuf,
}

pub fn run(args: Args, ui: &Ui) -> Result<Exit> {
    std::fs::create_dir_all(&args.folder).while_trying("create", &args.folder)?;
    for page in super::man_pages() {
        let path = args.folder.join(page.file_name());
        std::fs::write(&path, page.text).while_trying("write", &path)?;
    }
    ui.out(manual::settings_table().trim_end());
    Ok(Exit::Done)
}
