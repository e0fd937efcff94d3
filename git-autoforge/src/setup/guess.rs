//! Validation commands, guessed from the files at the top of a project.

use std::path::Path;

use serde::Serialize;

use crate::config::user_file;
use crate::git::Repo;

#[derive(Debug, Default, Serialize)]
pub struct Guess {
    /// The tools that were recognised.
    pub tools: Vec<&'static str>,
    pub setup: Vec<String>,
    pub commands: Vec<String>,
    /// `validation.test`, for the first of the tools whose test runner is known.
    pub test: Option<String>,
}

/// A project in several languages gets the commands of each.
pub fn validation(repo: &Repo, top: &Path) -> Guess {
    let (project, mut guess) = (Project { repo, top }, Guess::default());
    for recognise in [cargo, node, python, go] {
        recognise(&project, &mut guess);
    }
    // Beside another tool, a Makefile usually only calls that tool.
    if guess.commands.is_empty() {
        make(&project, &mut guess);
    }
    guess
}

impl Guess {
    /// `script` is one of `test_commands/`, in which `RUNNER` stands for the program.
    fn add_test(&mut self, script: &str, runner: &str) {
        let (_shellcheck_directive, script) = script.split_once('\n').unwrap_or_default();
        self.test.get_or_insert_with(|| script.replace("RUNNER", runner));
    }

    fn add(&mut self, tool: &'static str, setup: &[&str], commands: &[impl ToString]) {
        if !commands.is_empty() {
            self.tools.push(tool);
            self.setup.extend(setup.iter().map(ToString::to_string));
            self.commands.extend(commands.iter().map(ToString::to_string));
        }
    }
}

struct Project<'a> {
    repo: &'a Repo,
    top: &'a Path,
}

impl Project<'_> {
    /// An export has no file that git ignores, as libraries often do their lock file.
    fn has(&self, name: &str) -> bool {
        self.top.join(name).is_file() && self.has_any(name)
    }

    fn has_any(&self, pathspec: &str) -> bool {
        self.repo.has_unignored(self.top, pathspec).unwrap_or(true)
    }

    /// A file that cannot be read only makes the guess poorer.
    fn text(&self, name: &str) -> String {
        let read = || user_file::read_even_if_empty(&self.top.join(name), "file").ok();
        self.has(name).then(read).flatten().unwrap_or_default()
    }
}

fn cargo(project: &Project<'_>, guess: &mut Guess) {
    if project.has("Cargo.toml") {
        let locked = if project.has("Cargo.lock") { " --locked" } else { "" };
        let test =
            format!(r#"CARGO_TARGET_DIR="$AUTOFORGE_CACHE/target" cargo test --workspace{locked}"#);
        // Without a lock file, fetching would leave a new one in the agent's worktree.
        let setup: &[_] = if locked.is_empty() { &[] } else { &["cargo fetch --locked"] };
        guess.add_test(include_str!("test_commands/cargo.sh"), &test);
        guess.add("Cargo", setup, &[test]);
    }
}

fn node(project: &Project<'_>, guess: &mut Guess) {
    let manifest: serde_json::Value =
        serde_json::from_str(&project.text("package.json")).unwrap_or_default();
    let installs = [
        ("pnpm-lock.yaml", "pnpm", "pnpm install --frozen-lockfile"),
        (".yarnrc.yml", "yarn", "yarn install --immutable"),
        ("yarn.lock", "yarn", "yarn install --frozen-lockfile"),
        ("bun.lock", "bun", "bun install --frozen-lockfile"),
        ("bun.lockb", "bun", "bun install --frozen-lockfile"),
        ("package-lock.json", "npm", "npm ci"),
        ("npm-shrinkwrap.json", "npm", "npm ci"),
    ];
    let (_, tool, install) = installs.into_iter().find(|(file, ..)| project.has(file)).unwrap_or((
        "",
        "npm",
        "npm install --no-package-lock",
    ));
    // `npm init` writes a test script that only fails.
    let is_real = |script: &&str| {
        manifest["scripts"][*script].as_str().is_some_and(|it| !it.contains("no test specified"))
    };
    let scripts = ["lint", "typecheck", "build", "test"].into_iter().filter(is_real);
    let commands: Vec<_> = scripts.map(|script| format!("{tool} run {script}")).collect();
    guess.add(tool, &[install], &commands);
    let test = manifest["scripts"]["test"].as_str().unwrap_or_default();
    let run =
        |program| format!("{} {program}", if tool == "yarn" { "yarn run" } else { "npx --no --" });
    if test.contains("vitest") {
        guess.add_test(include_str!("test_commands/vitest.sh"), &run("vitest"));
    } else if test.contains("jest") {
        guess.add_test(include_str!("test_commands/jest.sh"), &run("jest"));
    } else if test.contains("node") && test.contains("--test") {
        guess.add_test(include_str!("test_commands/node.sh"), "");
    }
}

fn python(project: &Project<'_>, guess: &mut Guess) {
    let manifest: toml::Table = project.text("pyproject.toml").parse().unwrap_or_default();
    let value = |path: &[&str]| {
        path[1..].iter().try_fold(manifest.get(path[0])?, |value, name| value.get(name))
    };
    let mut add = |tool, setup: &[&str], pytest| {
        guess.add_test(include_str!("test_commands/pytest.sh"), pytest);
        guess.add(tool, setup, &[pytest]);
    };
    if project.has("uv.lock") {
        return add("uv", &["uv sync --locked"], "uv run --locked --with pytest pytest");
    }
    if project.has("poetry.lock") {
        return add("Poetry", &["poetry install"], "poetry run pytest");
    }
    let mut wanted: Vec<_> = ["requirements.txt", "requirements-dev.txt", "requirements-test.txt"]
        .into_iter()
        .filter(|file| project.has(file))
        .map(|file| format!(" -r {file}"))
        .collect();
    if project.has("setup.py") || value(&["project"]).or(value(&["build-system"])).is_some() {
        let extra = ["test", "tests", "dev"]
            .into_iter()
            .find(|extra| value(&["project", "optional-dependencies", extra]).is_some());
        wanted.push(extra.map_or(" -e .".into(), |extra| format!(" -e '.[{extra}]'")));
    }
    // Projects in any language keep a requirements.txt for their tools or their docs.
    let is_python = || project.has("pyproject.toml") || project.has_any("*.py");
    if !wanted.is_empty() && is_python() || project.has("pytest.ini") {
        // Before 3.13 a virtual environment does not hide itself from git, and the tree must stay clean.
        let create = "python3 -m venv .venv && echo '*' > .venv/.gitignore";
        let install = format!(".venv/bin/pip install --quiet pytest{}", wanted.concat());
        add("pip", &[create, &install], ".venv/bin/python -m pytest");
    }
}

fn go(project: &Project<'_>, guess: &mut Guess) {
    if project.has("go.mod") {
        guess.add_test(include_str!("test_commands/go.sh"), "");
        guess.add("Go", &["go mod download"], &["go vet ./...", "go test ./..."]);
    }
}

fn make(project: &Project<'_>, guess: &mut Guess) {
    let Some(name) = ["GNUmakefile", "makefile", "Makefile"].into_iter().find(|it| project.has(it))
    else {
        return;
    };
    let text = project.text(name);
    let rules = text.lines().filter(|line| !line.starts_with(['\t', '#']));
    let targets: Vec<_> = rules
        .filter_map(|line| line.split_once(':'))
        .filter(|(names, rest)| {
            !names.contains('=') && !rest.trim_start_matches(':').starts_with('=')
        })
        .flat_map(|(names, _)| names.split_whitespace())
        .collect();
    let target = ["check", "test"].into_iter().find(|target| targets.contains(target));
    guess.add("make", &[], &[target.map_or("make".into(), |target| format!("make {target}"))]);
}
