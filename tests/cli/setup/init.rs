//! `init`

use serde_json::{Value, json};

use crate::support::Scratch;

/// The `[validation]` table that is written for a project with these files.
fn guessed(files: &[(&str, &str)]) -> Value {
    let scratch = Scratch::new();
    scratch.init("work");
    scratch.commit("work", "Start", files);
    scratch.autoforge("work", &["init"]).expect(0).says("wrote .autoforge.toml");
    // The product itself must accept what it wrote.
    scratch.autoforge("work", &["check", "--all"]).expect(0);
    let file: toml::Table = scratch.read("work/.autoforge.toml").parse().unwrap();
    let mut validation = json!(file["validation"]);
    // tests/cli/proof/runners.rs runs these.
    validation.as_object_mut().unwrap().remove("test");
    validation
}

#[test]
fn each_kind_of_project_gets_its_setup_and_commands() {
    let scripts =
        "\u{feff}{\"scripts\": {\"test\": \"jest\", \"lint\": \"eslint .\", \"start\": \"x\"}}";
    let cargo = r#"CARGO_TARGET_DIR="$AUTOFORGE_CACHE/target" cargo test --workspace"#;
    let check = |files: &[(&str, &str)], setup: &[&str], commands: &[&str]| {
        assert_eq!(guessed(files), json!({ "setup": setup, "commands": commands }), "{files:?}");
    };
    check(&[("Cargo.toml", ""), ("Makefile", "test:\n")], &[], &[cargo]);
    check(
        &[("Cargo.toml", ""), ("Cargo.lock", "")],
        &["cargo fetch --locked"],
        &[&format!("{cargo} --locked")],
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
        &[
            "python3 -m venv .venv && echo '*' > .venv/.gitignore",
            ".venv/bin/pip install --quiet pytest -r requirements.txt -e '.[dev]'",
        ],
        &[".venv/bin/python -m pytest"],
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
