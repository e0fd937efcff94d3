//! `init`

use serde_json::json;

use crate::support::Scratch;
use crate::support::replan::Project;

const CARGO: &str = r#"CARGO_TARGET_DIR="$AUTOFORGE_CACHE/target" cargo test --workspace"#;
const VENV: &str = "python3 -m venv .venv && echo '*' > .venv/.gitignore";
const PIP: &str = ".venv/bin/pip install --quiet pytest";
const PYTEST: &str = r#"PATH="$PWD/.venv/bin:$PATH" .venv/bin/python -m pytest"#;
const TESTED: &str = r#"{"scripts": {"test": "jest"}}"#;

/// A repository with these files, in which `init` has run.
fn initialised(files: &[(&str, &str)]) -> (Scratch, toml::Value) {
    let scratch = Scratch::new();
    scratch.init("work");
    scratch.git("work", &["config", "autoforge.agent.sandbox", "off"]);
    scratch.commit("work", "Start", files);
    scratch.autoforge("work", &["init"]).expect(0).says("wrote .autoforge.toml");
    let file: toml::Table = scratch.read("work/.autoforge.toml").parse().unwrap();
    (scratch, file["validation"].clone())
}

#[track_caller]
fn check(files: &[(&str, &str)], setup: &[&str], commands: &[&str]) {
    let (scratch, validation) = initialised(files);
    // The product itself must accept what it wrote.
    scratch.autoforge("work", &["check", "--all"]).expect(0);
    let guessed = json!([validation["setup"], validation["commands"]]);
    assert_eq!(guessed, json!([setup, commands]), "{files:?}");
}

#[test]
fn each_kind_of_project_gets_its_setup_and_commands() {
    let scripts =
        "\u{feff}{\"scripts\": {\"test\": \"jest\", \"lint\": \"eslint .\", \"start\": \"x\"}}";
    check(&[("Cargo.toml", ""), ("Makefile", "test:\n")], &[], &[CARGO]);
    check(
        &[("Cargo.toml", ""), ("Cargo.lock", "")],
        &["cargo fetch --locked"],
        &[&format!("{CARGO} --locked")],
    );
    check(
        &[("package.json", scripts), ("package-lock.json", "")],
        &["npm ci"],
        &["npm run lint", "npm run test"],
    );
    check(
        &[("package.json", scripts), ("pnpm-lock.yaml", ""), ("go.mod", "")],
        &["pnpm install --frozen-lockfile", "go mod download"],
        &["pnpm run lint", "pnpm run test", "go vet ./...", "go test ./..."],
    );
    check(
        &[("pyproject.toml", ""), ("uv.lock", "")],
        &["uv sync --locked"],
        &["uv run --locked --with pytest pytest"],
    );
    check(
        &[
            ("pyproject.toml", "[project.optional-dependencies]\ndev = []\n"),
            ("requirements.txt", ""),
        ],
        &[VENV, &format!("{PIP} -r requirements.txt -e '.[dev]'")],
        &[PYTEST],
    );
    check(
        &[("pyproject.toml", "[project]\n[dependency-groups]\ntests = []\n")],
        &[VENV, ".venv/bin/pip install --quiet 'pip>=25.1'", &format!("{PIP} -e . --group tests")],
        &[PYTEST],
    );
    check(
        &[("pyproject.toml", "[tool.poetry.group.test]\noptional = true\n")],
        &["POETRY_VIRTUALENVS_IN_PROJECT=true poetry install --with test"],
        &["POETRY_VIRTUALENVS_IN_PROJECT=true poetry run pytest"],
    );
    check(
        &[("package.json", r#"{"scripts": {"test": "t", "build": "b", "typecheck": "c"}}"#)],
        &["npm install --no-package-lock"],
        &["npm run typecheck", "npm run build && npm run test"],
    );
    check(&[("Makefile", "check := 1\r\nall test: a\r\n\techo check: b\r\n")], &[], &["make test"]);
    check(&[("Makefile", "all:\n")], &[], &["make"]);
    check(&[("Makefile", "test:\n"), ("requirements.txt", "mkdocs\n")], &[], &["make test"]);
    check(
        &[
            ("package.json", r#"{"scripts": {"test": "jest"}}"#),
            ("package-lock.json", ""),
            (".gitignore", "package-lock.json\n"),
        ],
        &["npm install --no-package-lock"],
        &["npm run test"],
    );
    check(&[("package.json", r#"{"scripts": {"test": "echo no test specified"}}"#)], &[], &[]);
    check(&[("package.json", "{"), ("pyproject.toml", "[[")], &[], &[]);
}

#[test]
fn pip_installs_the_list_for_development_only_if_there_is_none_for_tests() {
    let always = [("setup.py", ""), ("requirements.txt", ""), ("requirements-dev.txt", "")];
    for (file, for_tests) in [
        (("tox.ini", "[testenv]\ndeps =\n  pytest\n  -r requirements.txt\n  mock\n"), "mock"),
        (("requirements/test.txt", ""), "-r requirements/test.txt"),
        (("tox.ini", "[flake8]\n"), "-r requirements-dev.txt"),
    ] {
        let install = format!("{PIP} -r requirements.txt {for_tests} -e .");
        check(&[&always[..], &[file]].concat(), &[VENV, &install], &[PYTEST]);
    }
}

#[test]
fn what_is_guessed_runs_in_a_fresh_export() {
    let scratch = Scratch::new();
    scratch.init("work");
    scratch.script("bin/npm", "case $1 in ci) touch installed ;; run) test -f installed ;; esac");
    let manifest = r#"{"scripts": {"test": "jest"}}"#;
    scratch.commit(
        "work",
        "Start",
        &[("package.json", manifest), ("package-lock.json", ""), ("src/a", "")],
    );
    scratch.git("work", &["config", "autoforge.agent.sandbox", "off"]);
    scratch.autoforge("work/src", &["init"]).expect(0);
    let validated = scratch.autoforge("work", &["validate", "--json"]).expect(0).json();
    assert_eq!(validated["commands"][0]["command"], "npm run test");
}

#[test]
fn projects_are_found_up_to_two_folders_down() {
    check(
        &[
            ("requirements.txt", "ruff\n"),
            ("Makefile", "test:\n"),
            ("services/api/requirements.txt", ""),
            ("services/api/test_api.py", ""),
            ("services/untested/setup.py", ""),
            ("rust/Cargo.toml", "[workspace]\n"),
            ("rust/member/Cargo.toml", ""),
            ("web/package.json", r#"{"scripts": {"lint": "l", "test": "t"}}"#),
            ("web/package-lock.json", ""),
            ("tools/go.mod", ""),
            ("examples/app/package.json", TESTED),
            (".hidden/package.json", TESTED),
            ("ignored/package.json", TESTED),
            (".gitignore", "ignored/\n"),
            ("too/deep/down/package.json", TESTED),
        ],
        &[
            &format!("cd services/api && {VENV}"),
            &format!("cd services/api && {PIP} -r requirements.txt"),
            "cd web && npm ci",
        ],
        &[
            &format!("cd rust && {CARGO}"),
            &format!("cd services/api && {PYTEST}"),
            "cd web && npm run lint && npm run test",
        ],
    );
    check(
        &[("Makefile", "test:\n"), ("lib.c", ""), ("go/go.mod", ""), ("go/lib.go", "")],
        &["cd go && go mod download"],
        &["make test", "cd go && go vet ./... && go test ./..."],
    );
}

#[test]
fn a_workspace_is_installed_once_and_its_members_are_tested() {
    let members = [("packages/a/package.json", TESTED), ("packages/b/package.json", "{}")];
    let with = |top: &[(&'static str, &'static str)]| [top, &members].concat();
    let root = ("package.json", r#"{"workspaces": ["./packages/*"]}"#);
    check(
        &with(&[root, ("package-lock.json", ""), ("site/package.json", TESTED)]),
        &["npm ci", "cd site && npm install --no-package-lock"],
        &["npm run test --workspaces --if-present", "cd site && npm run test"],
    );
    check(
        &with(&[root, ("yarn.lock", "")]),
        &["yarn install --frozen-lockfile"],
        &["(cd packages/a && yarn run test)"],
    );
    let pnpm = [("pnpm-workspace.yaml", "packages:\n- packages/**\n"), ("pnpm-lock.yaml", "")];
    for (manifest, command) in [("{}", "pnpm --recursive run test"), (TESTED, "pnpm run test")] {
        let files = with(&[("package.json", manifest), pnpm[0], pnpm[1]]);
        check(&files, &["pnpm install --frozen-lockfile"], &[command]);
    }
    check(
        &[
            ("pyproject.toml", "[tool.uv.workspace]\n"),
            ("uv.lock", ""),
            ("libs/a/pyproject.toml", "[project]\n"),
            ("libs/a/test_a.py", ""),
        ],
        &["uv sync --locked --all-packages"],
        &["uv run --locked --all-packages --with pytest pytest"],
    );
}

#[test]
fn each_projects_tests_run_in_its_own_folder() {
    let folders = ["", "it's $a b'/", "-web/", "-web/ui/"];
    let paths = folders.map(|folder| [format!("{folder}package.json"), format!("{folder}a.js")]);
    let files: Vec<_> = paths.iter().flatten().map(|path| (path.as_str(), TESTED)).collect();
    let (scratch, validation) = initialised(&files);
    scratch.script("bin/npm", r#"[ "$1" = install ] || echo "${PWD##*/}" >> "$HOME/tested""#);
    scratch.autoforge("work", &["validate"]).expect(0).says("passed 4 commands");
    assert!(scratch.read("home/tested").ends_with("\n-web\nui\nit's $a b'\n"));
    assert!(validation.get("test").is_none());
}

#[test]
fn a_python_projects_own_programs_are_on_path() {
    let (scratch, _) = initialised(&[("setup.py", "")]);
    scratch.script(
        "bin/python3",
        "mkdir -p .venv/bin; cd .venv/bin; echo true > pip; echo true > shop; echo shop > python; chmod +x *",
    );
    scratch.autoforge("work", &["validate"]).expect(0);
}

#[test]
fn a_settings_file_below_the_top_gets_a_warning() {
    let project = Project::new("work; result");
    let warning = "docs/.autoforge.toml is ignored";
    assert!(!project.autoforge("work/docs", &["validate"]).stderr.contains("is ignored"));
    project.write("work/docs/.autoforge.toml", "[validation]\ncommands = ['true']\n");
    for (dir, args, exit) in [
        ("work", &["init"][..], 0),
        ("work", &["validate"], 1),
        ("work/docs", &["validate"], 1),
        ("work/docs", &["check", "--all"], 0),
        ("work", &Project::replan_arguments(&["--manual"]), 3),
    ] {
        let ran = project.autoforge(dir, args).expect(exit);
        assert_eq!(ran.stderr.matches(warning).count(), 1, "{args:?}: {}", ran.stderr);
    }
    assert!(project.autoforge("work", &["doctor"]).stdout.contains(warning));
}

#[test]
fn nothing_is_overwritten_or_written_through() {
    let scratch = Scratch::new();
    scratch.init("work");
    scratch.write("work/.github/workflows/autoforge.yml", "mine");
    std::os::unix::fs::symlink("../elsewhere", scratch.path("work/.autoforge.toml")).unwrap();
    let report = scratch.autoforge("work", &["init", "--actions", "--json"]).expect(0).json();
    assert_eq!([&report["files"][0]["written"], &report["files"][1]["written"]], [false, false]);
    assert_eq!(scratch.read("work/.github/workflows/autoforge.yml"), "mine");
    assert!(!scratch.path("elsewhere").exists());
}

#[test]
fn it_needs_a_working_tree() {
    let scratch = Scratch::new();
    scratch.git("", &["init", "--quiet", "--bare", "bare.git"]);
    scratch.autoforge("bare.git", &["init"]).expect(2).says("no working tree");
    scratch.autoforge("tmp", &["init"]).expect(2).says("needs a git repository");
}
