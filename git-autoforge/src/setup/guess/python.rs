//! uv, Poetry and pip, each with pytest.

use std::collections::BTreeSet;

use toml::Value;

use super::folder::Folder;
use super::{Project, tox};

/// What the extra or the dependency group with the tests' packages is called, best first.
const TEST_NAMES: [&str; 4] = ["test", "tests", "testing", "dev"];

const TEST_REQUIREMENTS: [&str; 8] = [
    "requirements-test.txt",
    "requirements-tests.txt",
    "requirements_test.txt",
    "test-requirements.txt",
    "requirements/test.txt",
    "requirements/tests.txt",
    "requirements/testing.txt",
    "tests/requirements.txt",
];

const DEV_REQUIREMENTS: [&str; 4] = [
    "requirements-dev.txt",
    "requirements_dev.txt",
    "dev-requirements.txt",
    "requirements/dev.txt",
];

struct Manifest(Value);

impl Manifest {
    fn get(&self, path: &str) -> Option<&Value> {
        path.split('.').try_fold(&self.0, |value, name| value.get(name))
    }

    /// Which key of this table lists the tests' packages.
    fn test_key_in(&self, table: &str) -> Option<&'static str> {
        let table = self.get(table)?;
        TEST_NAMES.into_iter().find(|name| table.get(name).is_some())
    }
}

/// The tool, its set-up, and the command that starts pytest.
type Commands = (&'static str, Vec<String>, String);

pub fn recognise<'a>(folder: Folder<'a>, above: &[Folder<'a>]) -> Option<Project<'a>> {
    // The pytest of a folder above collects these tests too.
    let is_locked = folder.has("uv.lock") || folder.has("poetry.lock");
    if !above.is_empty() && !is_locked || !folder.is_top() && count_tests(folder) == 0 {
        return None;
    }
    let manifest = Manifest(folder.toml("pyproject.toml"));
    let poetry_has_packages = ["group", "dev-dependencies"].map(|it| format!("tool.poetry.{it}"));
    let (tool, setup, pytest) = if folder.has("uv.lock") {
        uv(&manifest)
    } else if is_locked || poetry_has_packages.iter().any(|table| manifest.get(table).is_some()) {
        poetry(&manifest)
    } else {
        pip(folder, &manifest)?
    };
    if manifest.get("tool.uv.workspace").is_none() && has_only_tests_of_others(folder) {
        return None;
    }
    Some(Project { folder, tool, setup, commands: vec![pytest] })
}

/// pytest fails where it finds none.
fn count_tests(folder: Folder<'_>) -> usize {
    let modules = folder.files().filter_map(|file| file.rsplit('/').next()?.strip_suffix(".py"));
    modules.filter(|module| module.starts_with("test_") || module.ends_with("_test")).count()
}

/// As the top of a monorepo has, whose own manifest only lists linters.
fn has_only_tests_of_others(folder: Folder<'_>) -> bool {
    let is_project = |it: &Folder<'_>| {
        it.has("requirements.txt") || is_package(*it, &Manifest(it.toml("pyproject.toml")))
    };
    let mut inner: Vec<_> = folder.inner_folders().filter(is_project).collect();
    inner.dedup_by(|later, earlier| earlier.contains(*later));
    let theirs: usize = inner.into_iter().map(count_tests).sum();
    theirs > 0 && theirs == count_tests(folder)
}

fn is_package(folder: Folder<'_>, manifest: &Manifest) -> bool {
    folder.has("setup.py") || manifest.get("project").or(manifest.get("build-system")).is_some()
}

fn uv(manifest: &Manifest) -> Commands {
    let mut flags = String::from("--locked");
    if manifest.get("tool.uv.workspace").is_some() {
        flags += " --all-packages";
    }
    // uv installs `dev` by itself.
    if let Some(group) = manifest.test_key_in("dependency-groups").filter(|it| *it != "dev") {
        flags += &format!(" --group {group}");
    }
    if let Some(extra) = manifest.test_key_in("project.optional-dependencies") {
        flags += &format!(" --extra {extra}");
    }
    ("uv", vec![format!("uv sync {flags}")], format!("uv run {flags} --with pytest pytest"))
}

fn poetry(manifest: &Manifest) -> Commands {
    // Poetry would otherwise leave an environment in the user's cache for every export.
    let in_project = "POETRY_VIRTUALENVS_IN_PROJECT=true";
    let mut install = format!("{in_project} poetry install");
    let is_optional = |group: &&str| {
        let optional = manifest.get(&format!("tool.poetry.group.{group}.optional"));
        optional.and_then(Value::as_bool) == Some(true)
    };
    if let Some(group) = manifest.test_key_in("tool.poetry.group").filter(is_optional) {
        install += &format!(" --with {group}");
    }
    let extras = ["project.optional-dependencies", "tool.poetry.extras"];
    if let Some(extra) = extras.into_iter().find_map(|table| manifest.test_key_in(table)) {
        install += &format!(" --extras {extra}");
    }
    ("Poetry", vec![install], format!("{in_project} poetry run pytest"))
}

/// Arguments for `pip install`, without the project itself.
fn requirements(folder: Folder<'_>) -> Vec<String> {
    let files = |names: &[&str]| -> Vec<_> {
        names.iter().filter(|name| folder.has(name)).map(|name| format!("-r {name}")).collect()
    };
    // A list for development is the last choice: it also has linters and pytest's plugins for them,
    // which the project's CI may never install beside pytest.
    let for_tests = [tox::deps(&folder.text("tox.ini")), files(&TEST_REQUIREMENTS)].concat();
    let for_tests = if for_tests.is_empty() { files(&DEV_REQUIREMENTS) } else { for_tests };
    let mut seen = BTreeSet::from(["pytest".to_owned()]);
    let all = files(&["requirements.txt"]).into_iter().chain(for_tests);
    all.filter(|it| seen.insert(it.clone())).collect()
}

fn pip(folder: Folder<'_>, manifest: &Manifest) -> Option<Commands> {
    let mut wanted: String = requirements(folder).iter().map(|it| format!(" {it}")).collect();
    if is_package(folder, manifest) {
        wanted += &match manifest.test_key_in("project.optional-dependencies") {
            Some(extra) => format!(" -e '.[{extra}]'"),
            None => " -e .".into(),
        };
    }
    // Projects in any language keep a requirements.txt for their tools or their docs.
    let is_python = || folder.has("pyproject.toml") || folder.files().any(|it| it.ends_with(".py"));
    if (wanted.is_empty() || !is_python()) && !folder.has("pytest.ini") {
        return None;
    }
    // Before 3.13 a virtual environment does not hide itself from git, and the tree must stay clean.
    let mut setup = vec!["python3 -m venv .venv && echo '*' > .venv/.gitignore".to_owned()];
    if let Some(group) = manifest.test_key_in("dependency-groups") {
        setup.push(".venv/bin/pip install --quiet 'pip>=25.1'".into());
        wanted += &format!(" --group {group}");
    }
    setup.push(format!(".venv/bin/pip install --quiet pytest{wanted}"));
    // Tests start the project's own programs by name.
    Some(("pip", setup, r#"PATH="$PWD/.venv/bin:$PATH" .venv/bin/python -m pytest"#.into()))
}
