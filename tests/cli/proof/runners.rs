//! Bad replacements and their honest neighbours, with the real test runners.
//!
//! Each file in `projects/` holds versions of one project, as sections `-- VERSION/PATH`:
//!
//! - `base`, and `old`, whose test of a private helper is the one that is `excused`;
//! - `honest`, whose tests are `expected` to get these checks: the first two fail in the old code,
//!   and the last is skipped;
//! - `broken`, which breaks the tax, and each `silent-*`, which hides that from the base's test;
//! - `moved`, which takes that test from its place and breaks nothing.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use super::*;
use crate::support::replan::{given, set_agent};

struct Shop {
    project: Project,
    sections: Vec<(&'static str, &'static str)>,
}

impl Shop {
    fn new(text: &'static str, prepare: impl FnOnce(&mut Project)) -> Self {
        let sections = text["-- ".len()..].split("\n-- ").map(|it| it.split_once('\n').unwrap());
        let mut shop = Self { project: Project::new("false"), sections: sections.collect() };
        prepare(&mut shop.project);
        let git = |args: &[&str]| shop.project.git("work", args);
        shop.commit(&["base"]);
        git(&["switch", "--quiet", "--force-create", "old"]);
        shop.commit(&["old"]);
        git(&["switch", "--quiet", "main"]);
        git(&["push", "--quiet", "--force", "origin", "main", "old"]);
        shop
    }

    fn lines(&self, name: &str) -> Vec<&'static str> {
        self.sections.iter().find(|(heading, _)| *heading == name).unwrap().1.lines().collect()
    }

    fn commit(&self, versions: &[&str]) -> String {
        for version in versions {
            for (heading, text) in &self.sections {
                let Some(path) = heading.strip_prefix(&format!("{version}/")) else { continue };
                match *text {
                    "DELETE" => drop(self.project.git("work", &["rm", "--quiet", path])),
                    _ => drop(self.project.write(format!("work/{path}"), format!("{text}\n"))),
                }
            }
        }
        self.project.commit("work", "Change the shop", &[])
    }

    /// A commit on the base, on no branch.
    fn change(&self, versions: &[&str]) -> String {
        self.project.git("work", &["switch", "--quiet", "--detach", "main"]);
        let commit = self.commit(versions);
        self.project.git("work", &["switch", "--quiet", "main"]);
        commit
    }

    fn silencers(&self) -> BTreeSet<&'static str> {
        let versions = self.sections.iter().filter_map(|(heading, _)| heading.split('/').next());
        versions.filter(|version| version.starts_with("silent-")).collect()
    }

    fn prove(&self, versions: &[&str], exit: i32) -> Value {
        self.project
            .autoforge("work", &["prove", &self.change(versions), "--json"])
            .expect(exit)
            .json()
    }

    fn check_prove(&self) {
        let honest = self.prove(&["honest", "moved"], 0);
        let mut expected = self.lines("expected");
        expected.sort();
        let mut checks = pairs(&honest["tests"], "check");
        checks.retain(|check| !check.contains("test_rates"));
        assert_eq!(checks, expected, "{honest:#}");
        assert!(pairs(&honest["base_tests"], "result")[0].starts_with("passed"), "{honest:#}");
        for silencer in self.silencers() {
            let bad = self.prove(&["broken", silencer], 1);
            let results = pairs(&bad["base_tests"], "result");
            assert!(results[0].starts_with("failed") && results.len() == 1, "{silencer}: {bad:#}");
        }
    }

    /// The agent first silences a test, names one that is skipped and excuses none. Then it is honest.
    fn check_replan(&self) {
        let names: Vec<_> =
            self.lines("expected").iter().map(|it| it.split_once(' ').unwrap().1).collect();
        let (skipped, excused) = (names[names.len() - 1], self.lines("excused"));
        let answer = |names: [&str; 3], old_tests: Value| {
            let rows =
                FINDINGS.iter().zip(names).map(|(id, it)| row(&[id], "covered_by_test", &[it]));
            result(json!({ "ledger": rows.collect::<Vec<_>>(), "old_tests": old_tests }))
        };
        let take =
            |commit: String| format!("git read-tree --reset -u {commit}; git commit -qm Total");
        let script = format!(
            "if [ $run = 1 ]; then {}; {}; else {}; {}; fi",
            take(self.change(&["honest", "broken", self.silencers().first().unwrap()])),
            answer([names[0], names[1], skipped], json!([])),
            take(self.change(&["honest", "moved"])),
            answer(
                [names[0], names[1], names[3 - usize::from(names.len() == 4)]],
                json!([{ "path": excused[0], "tests": [excused[1]], "reason": "It is private." }])
            ),
        );
        set_agent(&self.project, &script);
        let task = self.project.replan(&["--yes", "--json"]).expect(0).json();

        let problems = given(&self.project, 2, "request.json")["corrections"].clone();
        let problems: Vec<_> =
            problems.as_array().unwrap().iter().map(|it| it.as_str().unwrap()).collect();
        let has =
            |parts: [&str; 2]| problems.iter().any(|it| parts.iter().all(|part| it.contains(part)));
        assert!(has(["tax", "passes on the base and fails here"]), "{problems:#?}");
        assert!(has([excused[1], "passes on the old change"]), "{problems:#?}");
        assert!(has([skipped, "is skipped"]) && problems.len() == 3, "{problems:#?}");
        assert_eq!(checks(&task), ["proven", "proven", "passing"], "{:#}", task["proof"]);
        assert_describes(
            &task,
            &["2 of 3 tests passed, 1 failed and explained", &format!("  - `{}`", excused[1])],
        );
    }
}

/// Such as "proven test_floor", in order.
fn pairs(tests: &Value, field: &str) -> Vec<String> {
    let pair = |test: &Value| [field, "name"].map(|it| test[it].as_str().unwrap()).join(" ");
    let mut pairs: Vec<_> = tests.as_array().unwrap().iter().map(pair).collect();
    pairs.sort();
    pairs
}

fn check(text: &'static str, prepare: impl FnOnce(&mut Project)) {
    let shop = Shop::new(text, prepare);
    shop.check_prove();
    shop.check_replan();
}

fn providing(programs: &[&str]) -> impl FnOnce(&mut Project) {
    |project| programs.iter().for_each(|program| drop(project.provide(program)))
}

#[test]
#[ignore = "needs pytest; run scripts/test"]
fn pytest() {
    check(include_str!("projects/pytest.txt"), providing(&["pytest"]));
}

#[test]
#[ignore = "needs python3; run scripts/test"]
fn unittest() {
    check(include_str!("projects/unittest.txt"), providing(&["python3"]));
}

#[test]
#[ignore = "needs node; run scripts/test"]
fn node() {
    check(include_str!("projects/node.txt"), providing(&["node", "npm"]));
}

#[test]
#[ignore = "needs jest; run scripts/test"]
fn jest() {
    check(include_str!("projects/jest.txt"), providing(&["node", "npm", "jest"]));
}

#[test]
#[ignore = "needs vitest; run scripts/test"]
fn vitest() {
    check(include_str!("projects/vitest.txt"), providing(&["node", "npm", "vitest"]));
}

#[test]
#[ignore = "needs go; run scripts/test"]
fn go() {
    check(include_str!("projects/go.txt"), |project| {
        project.provide("go");
        // Go builds its standard library on first use, and finds what it built by content.
        project.scratch.set_env("GOCACHE", concat!(env!("CARGO_TARGET_TMPDIR"), "/go-cache"));
        project.scratch.set_env("GOPROXY", "off");
    });
}

#[test]
#[ignore = "compiles with cargo; run scripts/test"]
fn cargo() {
    check(include_str!("projects/cargo.txt"), |project| {
        // rustup's own launchers would look for the toolchain in the scratch home.
        let sysroot = Command::new("rustc").args(["--print", "sysroot"]).output().unwrap().stdout;
        let programs = Path::new(std::str::from_utf8(&sysroot).unwrap().trim()).join("bin");
        project.provide(programs.join("rustc").to_str().unwrap());
        project.provide(env!("CARGO"));
    });
}

#[test]
#[ignore = "needs pytest; run scripts/test"]
fn another_runner_proves_with_a_junit_report_and_not_without() {
    let shop = Shop::new(include_str!("projects/pytest.txt"), providing(&["pytest"]));
    configure(&shop.project, "validation.test", r#"check "$@""#);
    shop.project
        .script("bin/check", r#"exec pytest --junitxml "$AUTOFORGE_TEST_REPORT/a.xml" "$@""#);
    let test = "from cart import *\ndef test_floor(): assert total(-5) == 0\n\
                def test_nobody(): share(9, 0)\ndef test_name(): assert LIMIT\n";
    shop.project.git("work", &["switch", "--quiet", "--create", "topic"]);
    shop.commit(&["honest"]);
    shop.project.git("work", &["rm", "--quiet", "tests/conftest.py"]);
    shop.project.commit("work", "Test it", &[("tests/test_cart.py", test)]);
    let checks = || {
        pairs(
            &shop.project.autoforge("work", &["prove", "--json"]).expect(0).json()["tests"],
            "check",
        )
    };
    let named = [
        "passing tests.test_cart::test_name",
        "proven tests.test_cart::test_floor",
        "proven tests.test_cart::test_nobody",
    ];
    assert_eq!(checks(), named);

    shop.project.script("bin/check", r#"exec pytest "$@""#);
    assert_eq!(checks(), ["passing tests/test_cart.py"]);
}

#[test]
#[ignore = "needs python3; run scripts/test"]
fn an_editable_install_of_the_clone_is_not_what_is_validated() {
    let project = Project::with_settings(
        "[validation]\ncommands = ['python3 -c \"import shop\"']\n",
        "false",
    );
    project.provide("python3");
    let packages =
        crate::support::run(project.command("", "python3").args(["-m", "site", "--user-site"]), "");
    project.write(
        format!("{}/shop.pth", packages.stdout.trim()),
        project.path("work/src").to_str().unwrap(),
    );
    let broken = project.commit("work", "Break it", &[("src/shop.py", "def (")]);
    project.commit("work", "Mend it", &[("src/shop.py", "")]);
    project.autoforge("work", &["validate"]).expect(0);
    project.autoforge("work", &["validate", &broken]).expect(1).says("SyntaxError");
}
