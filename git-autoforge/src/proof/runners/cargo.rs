//! `cargo test`: which targets to ask for, and the text that its test harness prints.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::failure::lacks_a_file;
use super::{Attempt, Project, Reading};
use crate::journal::{Omission, TestOutcome, TestResult};
use crate::proof::syntax::{Definition, definitions};
use crate::proof::tree::{Files, folder_of, inside, join, stem};

static TARGET: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^\s+Running (?:unittests )?(.+\.rs) \(").unwrap());
static RESULT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^test (.+?)(?: - should panic)? \.\.\. (.*)$").unwrap());
static OVERFLOW: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^thread '(.+)'.* has overflowed its stack").unwrap());
static COMPILE_ERROR: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(\S[^:]*\.rs):(\d+):(\d+): error").unwrap());

/// The folder of the nearest `Cargo.toml`.
pub fn package_of<'a>(path: &'a str, files: &dyn Files) -> &'a str {
    let mut folders =
        std::iter::successors(Some(folder_of(path)), |it| (!it.is_empty()).then(|| folder_of(it)));
    folders.find(|folder| files.has(&join(folder, "Cargo.toml"))).unwrap_or_default()
}

/// Each target of a package that may have tests: the flag that selects it, and its root file.
fn targets(package: &str, files: &dyn Files) -> Vec<(String, String)> {
    let manifest: toml::Table =
        files.text(&join(package, "Cargo.toml")).and_then(|it| it.parse().ok()).unwrap_or_default();
    let text = |table: &toml::Value, key: &str| table.get(key)?.as_str().map(String::from);
    let library =
        manifest.get("lib").and_then(|table| text(table, "path")).unwrap_or("src/lib.rs".into());
    let mut all = vec![("--lib".to_owned(), library), ("--bins".into(), "src/main.rs".into())];
    for kind in ["bin", "test"] {
        for table in manifest.get(kind).and_then(toml::Value::as_array).into_iter().flatten() {
            let name = text(table, "name").unwrap_or_default();
            let root = text(table, "path").unwrap_or(format!("tests/{name}.rs"));
            all.push((format!("--{kind}={name}"), root));
        }
    }
    let finds_tests =
        manifest.get("package").and_then(|it| it.get("autotests")?.as_bool()) != Some(false);
    for path in files.paths().into_iter().filter_map(|path| inside(package, path)) {
        let flag = match path.split('/').collect::<Vec<_>>()[..] {
            _ if all.iter().any(|(_, root)| root == path) || !path.ends_with(".rs") => continue,
            ["tests", file] if finds_tests => format!("--test={}", stem(file)),
            ["tests", name, "main.rs"] if finds_tests => format!("--test={name}"),
            ["src", "bin", _] | ["src", "bin", _, "main.rs"] => "--bins".into(),
            _ => continue,
        };
        all.push((flag, path.into()));
    }
    let all = all.into_iter().map(|(flag, root)| (flag, join(package, &root)));
    all.filter(|(_, root)| files.has(root)).collect()
}

/// A file is the root of a target, or a module of those whose roots are nearest above it.
fn targets_with<'a>(
    path: &'a str,
    all: &'a [(String, String)],
) -> impl Iterator<Item = &'a (String, String)> {
    let nearness = move |root: &str| match root == path {
        true => Some(usize::MAX),
        false => inside(folder_of(root), path).map(|_| folder_of(root).len()),
    };
    let nearest = all.iter().filter_map(|(_, root)| nearness(root)).max();
    all.iter().filter(move |(_, root)| nearest.is_some() && nearness(root) == nearest)
}

/// The arguments for cargo that select the targets with these files, and the filters for the harness.
pub fn selection(folder: &str, tests: &[String], files: &dyn Files) -> (Vec<String>, Vec<String>) {
    let package = tests.first().map_or(folder, |path| package_of(path, files));
    let all = targets(package, files);
    let (mut flags, mut modules) = (BTreeSet::new(), BTreeSet::new());
    for path in tests {
        for (flag, root) in targets_with(path, &all) {
            modules.insert(module_of(path, root));
            flags.insert(flag.clone());
        }
    }
    if flags.is_empty() {
        flags.insert("--tests".into());
    }
    let manifest = join(package, "Cargo.toml");
    flags.extend(inside(folder, &manifest).map(|manifest| format!("--manifest-path=./{manifest}")));
    if modules.contains("") {
        modules.clear();
    }
    (flags.into_iter().collect(), modules.into_iter().collect())
}

/// What the names of a file's tests begin with, as in `cart::`.
fn module_of(path: &str, root: &str) -> String {
    let relative = inside(folder_of(root), path).filter(|_| root != path);
    let module =
        relative.map(|it| it.trim_end_matches(".rs").trim_end_matches("/mod").replace('/', "::"));
    module.map(|module| module + "::").unwrap_or_default()
}

/// The file of the innermost module in a test's name.
fn file_of(name: &str, root: &str, files: &dyn Files) -> String {
    let modules =
        name.rmatch_indices("::").map(|(end, _)| name[..end].replace("::", "/").replace("r#", ""));
    let mut paths = modules
        .flat_map(|it| [format!("{it}.rs"), format!("{it}/mod.rs")])
        .map(|it| join(folder_of(root), &it));
    paths.find(|path| files.has(path)).unwrap_or(root.into())
}

fn tests_in(path: &str, files: &dyn Files) -> Vec<Definition> {
    let mut all = definitions(path, &files.text(path).unwrap_or_default());
    all.retain(|definition| definition.is_marked);
    let targets = targets(package_of(path, files), files);
    let module = targets_with(path, &targets)
        .next()
        .map(|(_, root)| module_of(path, root))
        .unwrap_or_default();
    all.iter_mut().for_each(|it| it.name = format!("{module}{}{}", it.modules, it.name));
    all
}

pub fn read(attempt: &Attempt, project: &Project<'_>) -> Reading {
    let (files, wanted) = (project.files, &attempt.header.files);
    let package = wanted.first().map_or("", |path| package_of(path, files));
    let (mut reading, mut root) = (Reading::default(), None::<String>);
    // The test whose outcome is on a later line, and the one whose output is being printed.
    let (mut pending, mut printing) = (None::<String>, None::<usize>);
    let (all, mut unfinished) = (targets(package, files), BTreeSet::new());
    for line in &attempt.lines {
        reading.output.extend([line, "\n"]);
        if let Some(target) = TARGET.captures(line) {
            let path = join(package, &target[1]);
            let is_in_it = |file: &&String| targets_with(file, &all).any(|(_, root)| *root == path);
            unfinished = wanted.iter().filter(is_in_it).cloned().collect();
            reading.started.extend(unfinished.iter().cloned());
            reading.results.extend(
                unfinished.iter().map(|file| TestResult::new(file, "", attempt.unfinished())),
            );
            (root, pending, printing) = (Some(path), None, None);
            continue;
        }
        let Some(root) = &root else {
            if let Some(error) = COMPILE_ERROR.captures(line) {
                // Paths start at the top of the workspace, which is at or above the package.
                let mut tops = std::iter::successors(Some(package), |it| {
                    (!it.is_empty()).then(|| folder_of(it))
                });
                let path =
                    tops.find_map(|top| Some(join(top, &error[1])).filter(|path| files.has(path)));
                reading.omit_error(project, &path.unwrap_or_default(), &error, line, tests_in);
            }
            continue;
        };
        let heading = line.strip_prefix("---- ").and_then(|it| it.strip_suffix(" stdout ----"));
        if line.starts_with("test result: ") {
            reading.results.retain(|it| !it.name.is_empty() || !unfinished.contains(&it.path));
            printing = None;
        } else if let Some(overflow) = OVERFLOW.captures(line).filter(|_| printing.is_none()) {
            // It ends the process, so the other tests are run again without it.
            let (name, path) = (&overflow[1], file_of(&overflow[1], root, files));
            if let Some(test) = tests_in(&path, files).iter().find(|test| test.name == name) {
                let result = TestResult::new(&path, name, TestOutcome::Failed);
                reading.results.push(result.with_output(line));
                let bytes = Some((test.bytes.start, test.bytes.end));
                reading.omit.insert(Omission { path, bytes });
            }
        } else if let Some(name) = heading {
            printing = reading.results.iter().rposition(|result| result.name == name);
        } else if line == "failures:" {
            printing = None;
        } else if let Some(index) = printing {
            let result = &mut reading.results[index];
            result.output.extend([line, "\n"]);
            if result.outcome == TestOutcome::Failed && lacks_a_file(line) {
                result.outcome = TestOutcome::Errored;
            }
        } else {
            // A program that a test starts can print between the test's name and its outcome.
            let result = RESULT.captures(line);
            pending = result.as_ref().map(|it| it[1].to_owned()).or(pending);
            let outcome = match result.as_ref().map_or(line.as_str(), |it| &it[2]) {
                "ok" => TestOutcome::Passed,
                "FAILED" => TestOutcome::Failed,
                word if word == "ignored" || word.starts_with("ignored, ") => TestOutcome::Skipped,
                _ => continue,
            };
            let result =
                |name: String| TestResult::new(&file_of(&name, root, files), &name, outcome);
            reading.results.extend(pending.take().map(result));
        }
    }
    // A target that did not finish never printed why its tests failed.
    let cut_short = reading.results.iter().filter(|result| result.name.is_empty());
    let cut_short: Vec<_> = cut_short.map(|result| result.path.clone()).collect();
    reading.results.retain(|it| {
        it.outcome != TestOutcome::Failed || !it.output.is_empty() || !cut_short.contains(&it.path)
    });
    reading
}
