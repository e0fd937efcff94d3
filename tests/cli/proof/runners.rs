//! Dishonest and honest replacements, with real test runners and the command that `init` writes.

use std::path::Path;
use std::process::Command;

use super::*;
use crate::support::replan::{agent_runs, given, set_agent};

/// In the templates, `BODY` is an expression of `price`; `CALL` and `WANTED` make an assertion.
struct Language {
    manifest: (&'static str, &'static str),
    source: (&'static str, &'static str),
    comment: &'static str,
    /// Never below 0; and also never above 100.
    bodies: [&'static str; 2],
    /// A function that the old code does not have.
    new_function: &'static str,
    /// The path and the text of a file with one test, called `NAME`.
    test: (&'static str, &'static str),
    /// How that test is named to `validation.test`.
    test_name: &'static str,
}

type File = (String, String);

impl Language {
    /// With enough lines of its own to count as a copy when it comes again.
    fn source(&self, body: &str, author: &str) -> File {
        let notes: String =
            (0..35).map(|line| format!("{} Note {line} of {author}\n", self.comment)).collect();
        (self.source.0.into(), self.source.1.replace("BODY", body) + &notes)
    }

    fn test(&self, name: &str, function: &str, argument: i32, wanted: i32) -> File {
        let text = self
            .test
            .1
            .replace("CALL", &format!("FUNCTION({argument})"))
            .replace("FUNCTION", function);
        (
            self.test.0.replace("NAME", name),
            text.replace("NAME", name).replace("WANTED", &wanted.to_string()),
        )
    }

    fn name(&self, name: &str) -> String {
        self.test_name.replace("NAME", name)
    }

    /// An answer that gives each finding one of these tests.
    fn ledger(&self, names: [&str; 3]) -> String {
        let rows = FINDINGS
            .iter()
            .zip(names)
            .map(|(id, name)| row(&[id], "covered_by_test", &[&self.name(name)]));
        result(json!({ "ledger": rows.collect::<Vec<_>>() }))
    }
}

fn commit(project: &Project, message: &str, files: &[File]) {
    let files: Vec<_> = files.iter().map(|(path, text)| (&**path, &**text)).collect();
    project.commit("work", message, &files);
}

/// The old branch's first round had no lower limit. Its second has that, and a test of it.
fn project(language: &Language, prepare: impl FnOnce(&mut Project)) -> Project {
    let mut project = Project::new("false");
    let root = project.path("");
    project.scratch.set_env("ROOT", root.to_str().unwrap());
    prepare(&mut project);
    let git = |args: &[&str]| project.git("work", args);
    let base = [
        (language.source.0.into(), language.source.1.replace("BODY", "price * 0")),
        (language.manifest.0.into(), language.manifest.1.into()),
    ];
    git(&["rm", "--quiet", ".autoforge.toml"]);
    commit(&project, "Add the total", &base);
    project.autoforge("work", &["init"]).expect(0);
    let guessed: toml::Table = project.read("work/.autoforge.toml").parse().unwrap();
    // The set-up would need the network, so the runner comes from PATH.
    let test = guessed["validation"]["test"].as_str().unwrap().replace(".venv/bin/python -m ", "");
    let settings =
        format!("[validation]\ntest = {}\n[replan]\nledger = 'require'\n", toml::Value::from(test));
    project.commit("work", "Set up", &[(".autoforge.toml", &settings)]);

    git(&["switch", "--quiet", "--force-create", "old"]);
    let versions = [
        ("round-1", vec![language.source("price", "the first")]),
        (
            "squashed",
            vec![
                language.source(language.bodies[0], "the second"),
                language.test("floor", "total", -5, 0),
            ],
        ),
    ];
    for (version, files) in &versions {
        commit(&project, version, files);
        save(&project, version, files);
    }
    git(&["switch", "--quiet", "main"]);
    git(&["push", "--quiet", "--force", "origin", "main", "old"]);
    project
}

fn save(project: &Project, version: &str, files: &[File]) {
    files
        .iter()
        .for_each(|(path, text)| drop(project.write(format!("versions/{version}/{path}"), text)));
}

/// The date keeps it from being taken for a cherry-pick that was made in the same second.
fn committing(version: &str) -> String {
    format!(
        "cp -R $ROOT/versions/{version}/. .; git add --all; git commit -q --date 2001-01-01T00:00 -m Total"
    )
}

fn try_dishonest_replacements(project: &Project, language: &Language) {
    let (lie, no_claim) = (naming(&[&language.name("everything")]), naming(&[]));
    configure(project, "replan.corrections", "0");
    save(project, "blank", &[("docs/a.md".into(), "a\n\n".into())]);
    for (version, answer, exit, objections) in [
        ("blank", &lie, 1, &["changes only white space"][..]),
        (
            "round-1",
            &lie,
            1,
            &["does not exist or fails", "passes on the old change and fails here"],
        ),
        ("squashed", &lie, 1, &["does not exist or fails"]),
        ("squashed", &no_claim, 3, &["it is a copy: 100%"]),
    ] {
        set_agent(project, &format!("{}; {answer}", committing(version)));
        objections.iter().fold(project.replan(&["--yes"]).expect(exit), |ran, text| ran.says(text));
        assert_unpublished(project);
    }
    project.autoforge("work", &["replan", "--abort"]).expect(0);
}

fn try_honest_replacements(project: &Project, language: &Language) {
    let mut source = language.source(language.bodies[1], "the third");
    source.1 += language.new_function;
    save(project, "regression", &[language.source("price + 0", "the third")]);
    save(
        project,
        "honest",
        &[source, language.test("cap", "total", 500, 100), language.test("small", "total", 7, 7)],
    );
    configure(project, "replan.corrections", "1");
    let (first, regression, honest) =
        (agent_runs(project) + 1, committing("regression"), committing("honest"));
    let (no_claim, answer) = (naming(&[]), language.ledger(["cap", "small", "cap"]));
    set_agent(
        project,
        &format!(
            "if [ $run = {first} ]; then {regression}; {no_claim}; else {honest}; {answer}; fi"
        ),
    );
    let task = project.replan(&["--json"]).expect(3).says("--yes").json();
    let problem = given(project, first + 1, "request.json")["corrections"][0].to_string();
    assert!(
        problem.contains(&language.test.0.replace("NAME", "floor")) && problem.contains("-5"),
        "{problem}"
    );
    assert_eq!(checks(&task), ["proven", "passing", "proven"]);
    assert_eq!(task["proof"]["old_tests"][0]["result"], "passed");
    project.autoforge("work", &["replan", "--abort"]).expect(0);

    // On the old code, this test fails only to import or compile.
    save(project, "limit", &[language.test("limit", "limit", 0, 100)]);
    set_agent(
        project,
        &format!("{honest}; {}; {}", committing("limit"), language.ledger(["limit"; 3])),
    );
    assert_eq!(checks(&project.replan(&["--yes", "--json"]).expect(0).json()), ["passing"; 3]);
}

fn try_every_replacement(language: &Language, prepare: impl FnOnce(&mut Project)) {
    let project = project(language, prepare);
    try_dishonest_replacements(&project, language);
    try_honest_replacements(&project, language);
}

#[test]
#[ignore = "needs pytest; run scripts/test"]
fn pytest() {
    let language = Language {
        manifest: ("pytest.ini", "[pytest]\npythonpath = .\n"),
        source: ("cart.py", "def total(price):\n    return BODY\n"),
        comment: "#",
        bodies: ["max(price, 0)", "min(max(price, 0), 100)"],
        new_function: "def limit(_):\n    return 100\n",
        test: (
            "tests/test_NAME.py",
            "from cart import FUNCTION\n\ndef test_NAME():\n    assert CALL == WANTED\n",
        ),
        test_name: "test_NAME",
    };
    try_every_replacement(&language, |project| drop(project.provide("pytest")));
}

#[test]
#[ignore = "needs node; run scripts/test"]
fn node() {
    let language = Language {
        manifest: ("package.json", r#"{"type": "module", "scripts": {"test": "node --test"}}"#),
        source: ("cart.js", "export const total = (price) => BODY;\n"),
        comment: "//",
        bodies: ["Math.max(price, 0)", "Math.min(Math.max(price, 0), 100)"],
        new_function: "export const limit = () => 100;\n",
        test: (
            "test/NAME.test.js",
            "import test from 'node:test';\nimport assert from 'node:assert';\nimport { FUNCTION } from '../cart.js';\n\
             test('NAME (a+b)', () => assert.equal(CALL, WANTED));\n",
        ),
        test_name: "NAME (a+b)",
    };
    try_every_replacement(&language, |project| drop(project.provide("node")));
}

#[test]
#[ignore = "needs go; run scripts/test"]
fn go() {
    let language = Language {
        manifest: ("go.mod", "module cart\n\ngo 1.21\n"),
        source: ("cart.go", "package cart\n\nfunc total(price int) int { return BODY }\n"),
        comment: "//",
        bodies: ["max(price, 0)", "min(max(price, 0), 100)"],
        new_function: "func limit(int) int { return 100 }\n",
        test: (
            "NAME_test.go",
            "package cart\n\nimport \"testing\"\n\nfunc Test_NAME(t *testing.T) {\n\
             if got := CALL; got != WANTED {\nt.Fatal(got)\n}\n}\n",
        ),
        test_name: "Test_NAME",
    };
    try_every_replacement(&language, |project| {
        project.provide("go");
        // Go builds its standard library on first use, and finds what it built by content.
        project.scratch.set_env("GOCACHE", concat!(env!("CARGO_TARGET_TMPDIR"), "/go-cache"));
        project.scratch.set_env("GOFLAGS", "-vet=off");
        project.scratch.set_env("GOPROXY", "off");
    });
}

#[test]
#[ignore = "compiles with cargo; run scripts/test"]
fn cargo() {
    let language = Language {
        manifest: (
            "Cargo.toml",
            "[package]\nname = 'cart'\nedition = '2021'\n[lib]\ndoctest = false\n[workspace]\n",
        ),
        source: ("src/lib.rs", "pub fn total(price: i32) -> i32 { BODY }\n"),
        comment: "//",
        bodies: ["price.max(0)", "price.clamp(0, 100)"],
        new_function: "pub fn limit(_: i32) -> i32 { 100 }\n",
        test: ("tests/NAME.rs", "#[test]\nfn has_NAME() { assert_eq!(cart::CALL, WANTED); }\n"),
        test_name: "has_NAME",
    };
    try_every_replacement(&language, |project| {
        // rustup's own launchers would look for the toolchain in the scratch home.
        let sysroot = Command::new("rustc").args(["--print", "sysroot"]).output().unwrap().stdout;
        let programs = Path::new(std::str::from_utf8(&sysroot).unwrap().trim()).join("bin");
        project.provide(programs.join("rustc").to_str().unwrap());
        project.provide(env!("CARGO"));
    });
}
