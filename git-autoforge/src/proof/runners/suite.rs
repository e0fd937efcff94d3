//! Finds out how a project starts its test runners, from its commands and its package scripts.

use serde_json::Value;

use super::Runner;
use super::shell::{Token, is_assignment, tokens, unquoted};
use crate::config::Validation;
use crate::model::text::shell_word;
use crate::proof::tree::{Files, file_name, folder_of, inside, join};

/// Programs that start another one on this machine, and pass on its arguments and variables.
const LAUNCHERS: &str = "env cross-env time timeout nice xvfb-run dotenv npx npm pnpm yarn bun bunx \
    node c8 nyc uv uvx poetry pipenv pdm hatch rye pixi conda coverage rustup";

/// Steps before the tests that build nothing for them.
const CHECKS: &str =
    "vet lint eslint prettier standard xo biome typecheck ruff mypy flake8 clippy fmt";

/// Scripts may call each other.
const DEEPEST: usize = 5;

/// One runner, as the project starts it.
#[derive(Clone, Debug, PartialEq)]
pub struct Suite {
    pub runner: Runner,
    /// Where it starts, from the top of the repository.
    pub folder: String,
    /// The commands that come first, such as a build, each with its folder.
    pub before: Vec<(String, String)>,
    /// The words that start it, up to its own arguments.
    pub program: Vec<String>,
    pub arguments: Vec<String>,
}

/// Those of `validation.test`, then those of `validation.commands`. If `validation.test` starts no
/// known runner there are none, since the user has said how tests are to be run.
pub fn suites(settings: &Validation, files: &dyn Files) -> Vec<Suite> {
    let find = |text: &str, folder: &str| Search::new(files, folder).in_text(text, 0);
    let of_commands: Vec<_> = settings.commands.iter().flat_map(|text| find(text, "")).collect();
    let Some(test) = &settings.test else { return of_commands };
    let mut of_test = Vec::new();
    if !test.contains("for name") {
        of_test = find(test, "");
    }
    // A loop over names has the bare runner, so the project's own way to start it is better.
    for (folder, body) in loops_in(test) {
        let Some(bare) = find(body, &folder).into_iter().next() else { continue };
        let own = of_commands.iter().cloned().chain(find("npm test", &folder));
        let mut same = own.filter(|it| (it.runner, &it.folder) == (bare.runner, &bare.folder));
        let is_javascript = matches!(bare.runner, Runner::Node | Runner::Jest | Runner::Vitest);
        let own = same.next().filter(|_| is_javascript);
        of_test.push(own.unwrap_or(Suite { before: Vec::new(), ..bare }));
    }
    if of_test.is_empty() { of_test } else { [of_test, of_commands].concat() }
}

/// The loops of a `validation.test` that `init` once wrote, each with its folder. For several
/// projects, each loop is in a function `runner_N` whose first argument is the folder.
fn loops_in(test: &str) -> Vec<(String, &str)> {
    let body_of = |function: &str| {
        let (_, body) = test.split_once(&format!("{function}() (\n"))?;
        body.find("for name").map(|start| &body[start..])
    };
    let calls = tokens(test).into_iter().filter_map(|token| match token {
        Token::Command(words) => Some((join("", &unquoted(words.get(1)?)), body_of(&words[0])?)),
        _ => None,
    });
    let calls: Vec<_> = calls.collect();
    if calls.is_empty() && test.contains("for name") { vec![(String::new(), test)] } else { calls }
}

#[derive(Clone)]
struct Search<'a> {
    files: &'a dyn Files,
    folder: String,
    before: Vec<(String, String)>,
}

impl<'a> Search<'a> {
    fn new(files: &'a dyn Files, folder: &str) -> Self {
        Self { files, folder: folder.into(), before: Vec::new() }
    }

    fn in_text(mut self, text: &str, depth: usize) -> Vec<Suite> {
        let (mut found, mut outer) = (Vec::new(), Vec::new());
        for token in tokens(text) {
            match token {
                Token::Open => outer.push(self.folder.clone()),
                Token::Close => self.folder = outer.pop().unwrap_or(self.folder),
                Token::Command(words) => found.extend(self.in_command(&words, depth)),
            }
        }
        found
    }

    fn in_command(&mut self, words: &[String], depth: usize) -> Vec<Suite> {
        let plain: Vec<_> = words.iter().map(|word| unquoted(word)).collect();
        let plain: Vec<_> = plain.iter().map(String::as_str).collect();
        if let ["cd", folder] = plain[..] {
            self.folder = join(&self.folder, folder);
            return Vec::new();
        }
        let is_variable =
            |word: &&&str| is_assignment(word) || matches!(**word, "env" | "cross-env");
        let start = plain.iter().take_while(is_variable).count();
        let mut found = Vec::new();
        if depth < DEEPEST {
            found = self.in_scripts(words, &plain, start, depth);
        }
        if let Some((runner, end)) = runner_in(&plain, start).filter(|_| found.is_empty()) {
            let (folder, before) = (self.folder.clone(), self.before.clone());
            let (program, arguments) = (words[..end].to_vec(), words[end..].to_vec());
            found.push(Suite { runner, folder, before, program, arguments });
        }
        let is_check =
            |word: &&str| CHECKS.split(' ').any(|it| word.split(':').any(|part| part == it));
        let is_control = ["exit", "set", "for", "while", "case", "[", "fi", "done", "esac"];
        if found.is_empty() && !plain.iter().any(is_check) && !is_control.contains(&plain[0]) {
            self.before.push((self.folder.clone(), words.join(" ")));
        }
        found
    }

    /// Follows `npm test` and the like into the scripts of `package.json`.
    fn in_scripts(
        &self,
        words: &[String],
        plain: &[&str],
        start: usize,
        depth: usize,
    ) -> Vec<Suite> {
        let Some((tool, rest)) = plain[start..].split_first() else { return Vec::new() };
        let own = rest.split(|word| *word == "--").next().unwrap_or_default();
        let mut names: Vec<_> = own.iter().copied().filter(|word| !word.starts_with('-')).collect();
        names.retain(|name| !matches!(*name, "run" | "run-script" | "workspaces" | "foreach"));
        let has = |flags: &[&str]| own.iter().any(|word| flags.contains(word));
        let in_members = matches!(*tool, "turbo" | "lerna")
            || has(&["--workspaces", "-ws", "--recursive", "-r", "workspaces"]);
        match *tool {
            "npm" | "pnpm" | "yarn" | "bun" | "turbo" | "lerna" => names.truncate(1),
            "run-s" | "run-p" | "npm-run-all" => {}
            _ => return Vec::new(),
        }
        let manifests =
            self.files.paths().into_iter().filter(|path| file_name(path) == "package.json");
        let is_wanted = |folder: &&str| match in_members {
            true => *folder != self.folder && inside(&self.folder, folder).is_some(),
            false => *folder == self.folder,
        };
        let passed_on = &words[(start + own.len() + 2).min(words.len())..];
        let mut found = Vec::new();
        for folder in manifests.map(folder_of).filter(is_wanted) {
            let text = self.files.text(&join(folder, "package.json")).unwrap_or_default();
            let manifest: Value =
                serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default();
            let script = |name: &str| manifest["scripts"][name].as_str();
            let steps = names.iter().filter_map(|name| {
                let body = format!("{} {}", script(name)?, passed_on.join(" "));
                Some(format!("({})\n({body})\n", script(&format!("pre{name}")).unwrap_or_default()))
            });
            let mut inner = Self { folder: folder.into(), ..self.clone() };
            let variables = words[..start].iter().filter(|word| is_assignment(word));
            inner
                .before
                .extend(variables.map(|word| (self.folder.clone(), format!("export {word}"))));
            found.extend(inner.in_text(&steps.collect::<String>(), depth + 1));
        }
        found
    }
}

/// The runner that a command starts, and the index of its first argument.
fn runner_in(words: &[&str], start: usize) -> Option<(Runner, usize)> {
    let first = file_name(words.get(start)?);
    let is_launcher =
        LAUNCHERS.split_whitespace().any(|it| it == first) || first.starts_with("python");
    let end = if is_launcher { words.len() } else { start + 1 };
    let at = |index: usize| {
        let (previous, after) = (words[..index].last().copied(), &words[index + 1..]);
        // These are packages to install, as in `uv run --with pytest pytest`.
        let installs = words[..index].iter().any(|word| matches!(*word, "install" | "add"));
        if installs || matches!(previous, Some("--with" | "--package" | "--from")) {
            return None;
        }
        Some(match (file_name(words[index]), after) {
            ("pytest" | "py.test", _) => (Runner::Pytest, index + 1),
            ("unittest", _) if previous == Some("-m") => (Runner::Unittest, index + 1),
            ("jest" | "jest.js", _) => (Runner::Jest, index + 1),
            ("vitest" | "vitest.mjs", _) => (Runner::Vitest, index + 1),
            ("node" | "tsx", _) if after.contains(&"--test") => (Runner::Node, index + 1),
            ("go", ["test", ..]) => (Runner::Go, index + 2),
            ("cargo", ["test", ..]) => (Runner::Cargo, index + 2),
            ("cargo", [toolchain, "test", ..]) if toolchain.starts_with('+') => {
                (Runner::Cargo, index + 3)
            }
            _ => return None,
        })
    };
    (start..end).find_map(at)
}

impl Suite {
    /// The shell commands that lead up to the runner, and end in its folder.
    pub fn preparation(&self) -> String {
        let enter = |folder: &str| format!("enter {}\n", shell_word(&format!("./{folder}")));
        let steps =
            self.before.iter().map(|(folder, command)| format!("{}{command}\n", enter(folder)));
        steps.collect::<String>() + &enter(&self.folder)
    }
}
