use crate::model::{Error, Exit, Result};
use crate::ui::Ui;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args, _: &Ui) -> Result<Exit> {
    Err(Error::usage("hook is not built yet"))
}

/// Runs `hook pre-push` without building the whole command line parser, which every push would pay for.
pub fn run_without_parser(_: &[std::ffi::OsString], _: &Ui) -> Option<Result<Exit>> {
    None
}
