//! The process that a long command runs under. Only Autoforge itself starts it.

use std::path::PathBuf;

use crate::model::{Exit, Result};
use crate::supervisor;
use crate::ui::Ui;

/// Run the job in a folder, and keep its output there
#[derive(clap::Args)]
pub struct Args {
    /// The job's folder
    dir: PathBuf,
}

pub fn run(args: Args, _: &Ui) -> Result<Exit> {
    supervisor::serve(&args.dir).map(|()| Exit::Done)
}
