use crate::model::{Exit, Result};
use crate::ui::Ui;

#[derive(clap::Subcommand)]
pub enum Command {}

pub fn run(command: Command, _: &Ui) -> Result<Exit> {
    match command {}
}
