//! The files that `init` adds to a project.

use std::io::{ErrorKind, Write};
use std::path::Path;

use serde::Serialize;

use super::guess::{self, Guess};
use crate::config;
use crate::git::Repo;
use crate::model::{IoContext, Result};

pub const WORKFLOW_PATH: &str = ".github/workflows/autoforge.yml";
const WORKFLOW: &str = include_str!("workflow.yml");

#[derive(Serialize)]
pub struct Written {
    pub files: Vec<File>,
    pub guessed: Guess,
}

#[derive(Serialize)]
pub struct File {
    pub path: &'static str,
    /// False where something was there already.
    pub written: bool,
}

pub fn write(repo: &Repo, top: &Path, with_workflow: bool) -> Result<Written> {
    let guessed = guess::validation(repo, top)?;
    let mut files = vec![create(top, config::FILE_NAME, &settings(&guessed))?];
    if with_workflow {
        files.push(create(top, WORKFLOW_PATH, WORKFLOW)?);
    }
    Ok(Written { files, guessed })
}

fn create(top: &Path, name: &'static str, text: &str) -> Result<File> {
    let path = top.join(name);
    let folder = path.parent().unwrap_or(top);
    std::fs::create_dir_all(folder).while_trying("create", folder)?;
    let mut file = match std::fs::File::create_new(&path) {
        Err(cause) if cause.kind() == ErrorKind::AlreadyExists => {
            return Ok(File { path: name, written: false });
        }
        opened => opened.while_trying("create", &path)?,
    };
    // Half a file would be taken for the user's own, and kept, by the next try.
    file.write_all(text.as_bytes())
        .inspect_err(|_| drop(std::fs::remove_file(&path)))
        .while_trying("write", &path)?;
    Ok(File { path: name, written: true })
}

fn settings(guess: &Guess) -> String {
    let origin = match &guess.tools[..] {
        [] => {
            "No build tool was recognised, so add the project's own, such as \"./test.sh\".".into()
        }
        tools => format!("These are guesses, for {}.", tools.join(", ")),
    };
    format!(
        "\
# Settings for `git autoforge`; `man 5 autoforge.toml` lists them all.
# Splits, replans and runs read this file from the base branch, so commit it.

[validation]
# Run first in every fresh checkout, which holds only committed files.
setup = {}
# What a replacement must pass; `git autoforge validate` tries them.
# {origin}
commands = {}
# Autoforge finds pytest, unittest, node --test, Jest, Vitest, go test and cargo test in those commands.
# For another runner, give a command that runs the files in \"$@\" and writes JUnit XML.
# test = './test.sh --junit \"$AUTOFORGE_TEST_REPORT\" \"$@\"'

[replan]
# How often one issue is replanned before autoforge asks you.
# limit = 2
",
        list(&guess.setup),
        list(&guess.commands)
    )
}

fn list(commands: &[String]) -> String {
    let quoted: Vec<_> =
        commands.iter().map(|command| toml::Value::from(command.as_str()).to_string()).collect();
    match &quoted[..] {
        [] | [_] => format!("[{}]", quoted.concat()),
        several => format!("[\n    {},\n]", several.join(",\n    ")),
    }
}
