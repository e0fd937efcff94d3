//! Installing, setting a project up, the manual, and the workflow for GitHub Actions.

mod actions;
mod cargo_install;
mod dist;
mod doctor;
mod init;
mod install;
mod launcher;
mod manual;
mod skill;

use crate::support::SOURCE;
