//! Validation commands, guessed from the files of a repository's projects.

mod folder;
mod node;
mod python;
mod tox;

use std::path::Path;

use serde::Serialize;

use self::folder::{Files, Folder};
use crate::git::Repo;
use crate::model::Result;

#[derive(Debug, Default, Serialize)]
pub struct Guess {
    /// The tools that were recognised.
    pub tools: Vec<&'static str>,
    pub setup: Vec<String>,
    pub commands: Vec<String>,
    /// Always null: the test runners are found in `commands`.
    pub test: Option<String>,
}

/// How one tool checks one folder. The commands are written to run in that folder.
struct Project<'a> {
    folder: Folder<'a>,
    tool: &'static str,
    setup: Vec<String>,
    commands: Vec<String>,
}

/// Is given the folders above this one in which it has already found a project.
type Recogniser = for<'a> fn(Folder<'a>, &[Folder<'a>]) -> Option<Project<'a>>;

/// A repository with several languages or projects gets the commands of each.
pub fn validation(repo: &Repo, top: &Path) -> Result<Guess> {
    let files = Files::list(repo, top)?;
    let folders = files.project_folders();
    let mut projects = Vec::new();
    for recognise in [cargo as Recogniser, node::recognise, python::recognise, go] {
        let mut found: Vec<Folder<'_>> = Vec::new();
        for &folder in &folders {
            let above: Vec<_> = found.iter().copied().filter(|it| it.contains(folder)).collect();
            if let Some(project) = recognise(folder, &above) {
                found.push(folder);
                projects.push(project);
            }
        }
    }
    // Beside another tool a Makefile usually only calls that tool, unless it has C to compile.
    let top = files.top();
    let has_c =
        || top.files().any(|file| [".c", ".cc", ".cpp"].iter().any(|it| file.ends_with(it)));
    if projects.is_empty() || projects.iter().all(|it| !it.folder.is_top()) && has_c() {
        projects.extend(make(top));
    }
    projects.sort_by_key(|project| project.folder.path());
    Ok(Guess::of(&projects))
}

impl Guess {
    fn of(projects: &[Project<'_>]) -> Self {
        let mut guess = Self::default();
        for Project { folder, tool, setup, commands, .. } in projects {
            if !guess.tools.contains(tool) {
                guess.tools.push(tool);
            }
            guess.setup.extend(setup.iter().map(|command| folder.run(command)));
            if folder.is_top() {
                guess.commands.extend_from_slice(commands);
            } else {
                // Each command starts from a fresh copy of all projects, so there is one for a project.
                guess.commands.push(folder.run(&commands.join(" && ")));
            }
        }
        guess
    }
}

fn cargo<'a>(folder: Folder<'a>, above: &[Folder<'a>]) -> Option<Project<'a>> {
    // A crate below a workspace is one of its members, or was excluded on purpose.
    let is_workspace = |it: &Folder<'_>| it.toml("Cargo.toml").get("workspace").is_some();
    if !folder.has("Cargo.toml") || above.iter().any(is_workspace) {
        return None;
    }
    let locked = if folder.has("Cargo.lock") { " --locked" } else { "" };
    let test =
        format!(r#"CARGO_TARGET_DIR="$AUTOFORGE_CACHE/target" cargo test --workspace{locked}"#);
    Some(Project {
        folder,
        tool: "Cargo",
        // Without a lock file, fetching would leave a new one in the agent's worktree.
        setup: Vec::from_iter((!locked.is_empty()).then(|| "cargo fetch --locked".into())),
        commands: vec![test],
    })
}

/// `./...` stops at another module, so each has its own commands.
fn go<'a>(folder: Folder<'a>, _above: &[Folder<'a>]) -> Option<Project<'a>> {
    // A module that only pins tools has no package, and `go vet` fails on it.
    let has_code = || folder.files().any(|file| file.ends_with(".go") && file != "tools.go");
    (folder.has("go.mod") && (folder.is_top() || has_code())).then(|| Project {
        folder,
        tool: "Go",
        setup: vec!["go mod download".into()],
        commands: vec!["go vet ./...".into(), "go test ./...".into()],
    })
}

fn make(folder: Folder<'_>) -> Option<Project<'_>> {
    let name = ["GNUmakefile", "makefile", "Makefile"].into_iter().find(|it| folder.has(it))?;
    let text = folder.text(name);
    let rules = text.lines().filter(|line| !line.starts_with(['\t', '#']));
    let targets: Vec<_> = rules
        .filter_map(|line| line.split_once(':'))
        .filter(|(names, rest)| {
            !names.contains('=') && !rest.trim_start_matches(':').starts_with('=')
        })
        .flat_map(|(names, _)| names.split_whitespace())
        .collect();
    let target = ["check", "test"].into_iter().find(|target| targets.contains(target));
    let command = target.map_or("make".into(), |target| format!("make {target}"));
    Some(Project { folder, tool: "make", setup: vec![], commands: vec![command] })
}
