use crate::model::{Error, Exit, Result};
use crate::ui::Ui;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args, _: &Ui) -> Result<Exit> {
    Err(Error::usage("status is not built yet"))
}
