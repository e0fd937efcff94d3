//! How runners are found and started, and how their real output, in `samples/`, is read.

use super::suite::suites;
use super::*;
use crate::config::Config;
use crate::journal::{TestReport, TestSet};
use crate::proof::measure::set_of;
use crate::proof::select::reference;

fn settings(toml: &str) -> Validation {
    Config::from_parts(&format!("[validation]\n{toml}"), &[]).unwrap().validation
}

/// The folder, the steps before and the command of the first suite, up to what Autoforge adds.
fn started(toml: &str, files: &dyn Files) -> String {
    let Some(suite) = suites(&settings(toml), files).into_iter().next() else {
        return "none".into();
    };
    let command = arguments::command(&suite, &[], files);
    let added = ["PYTEST_PLUGINS", "CI=", "INSTA_", "RUST_BACKTRACE"];
    let words = command.split(' ').filter(|word| !added.iter().any(|it| word.starts_with(it)));
    let own = words
        .take_while(|word| !word.contains("$own") && !["-json", "--no-fail-fast"].contains(word));
    let before: String = suite.before.iter().map(|(_, command)| format!("{command}; ")).collect();
    format!("{}: {before}{}", suite.folder, own.collect::<Vec<_>>().join(" "))
}

#[test]
fn a_runner_is_started_as_the_project_starts_it() {
    let scripts = r#"{"scripts": {"pretest": "tsc", "test": "npm run lint && npm run test:unit",
        "test:unit": "TZ=UTC jest --coverage -c unit.json src", "lint": "eslint ."}}"#;
    let files = [("web/package.json", scripts), ("web/src/a.js", ""), ("tests/unit/test_a.py", "")];
    for (toml, expected) in [
        (r#"test = 'pytest "$@"'"#, ": pytest"),
        (
            "commands = ['uv run --with pytest pytest -x -n 4 tests/unit --cov=a']",
            ": uv run --with pytest pytest -n 4",
        ),
        (
            "commands = ['cd web && npm run build && A=1 npm test']",
            "web: npm run build; export A=1; tsc; TZ=UTC jest -c unit.json",
        ),
        (
            "commands = ['npm run test --workspaces --if-present']",
            "web: tsc; TZ=UTC jest -c unit.json",
        ),
        (
            "commands = ['node --import tsx --test \"test/*.ts\" > log']",
            ": node --import tsx --test",
        ),
        (
            "commands = ['cd api && go vet ./... && go test -race -run A ./...']",
            "api: go test -race",
        ),
        ("commands = ['cargo test --workspace --features a']", ": cargo test --features a"),
        ("commands = ['docker run app pytest', 'pip install pytest', 'make test']", "none"),
        ("commands = ['pytest']\ntest = './check \"$@\"'", "none"),
    ] {
        assert_eq!(started(toml, &files), expected, "{toml}");
    }
}

#[test]
fn a_loop_that_an_earlier_init_wrote_names_its_runner() {
    let files = [("web/package.json", r#"{"scripts": {"test": "TZ=UTC vitest --globals"}}"#)];
    let found =
        suites(&settings(&format!("test = '''\n{}'''", include_str!("samples/loops.txt"))), &files);
    let found: BTreeSet<_> =
        found.iter().map(|it| format!("{}: {}", it.folder, it.program.join(" "))).collect();
    let expected = [
        r#": CARGO_TARGET_DIR="$AUTOFORGE_CACHE/target" cargo test"#,
        "api: go test",
        "app: node",
        r#"lib: PATH="$PWD/.venv/bin:$PATH" .venv/bin/python -m pytest"#,
        "ui: npx --no -- jest",
        "web: TZ=UTC vitest",
    ];
    assert_eq!(Vec::from_iter(found), expected);
}

/// The base's code of a project of the end-to-end tests, with the tests of its honest change.
fn project_file(project: &'static str, path: &str) -> &'static str {
    let section = |version| project.split_once(&format!("-- {version}/{path}\n")).map(|it| it.1);
    let text = section("honest").filter(|_| path.contains("test")).or(section("base")).unwrap();
    text.split("\n-- ").next().unwrap()
}

/// Reads the output of one attempt after another, each with its exit status.
fn read(
    method: Method,
    files: &dyn Files,
    tests: &[&str],
    attempts: &[(&str, Option<i32>)],
) -> TestReport {
    let commit = "1".repeat(40).parse().unwrap();
    let set: TestSet =
        set_of(&reference(&commit, None), tests.iter().map(|it| (*it).into()).collect());
    let header =
        serde_json::json!(Header { method, folder: String::new(), files: set.files.clone() });
    let mut output = Output::default();
    for (text, status) in attempts {
        output.push(&format!("{}begins {header}", report::MARK));
        text.lines().for_each(|line| output.push(line));
        status.iter().for_each(|status| output.push(&format!("{}exited {status}", report::MARK)));
    }
    let paths = TestPaths::new(&settings("").test_paths).unwrap();
    let project = Project {
        files,
        paths: &paths,
        missing_names: &["LIMIT".into()].into(),
        top: "/shop".into(),
    };
    output.report(&set, &project, attempts.iter().any(|(_, status)| status.is_none()))
}

/// The outcome of each named test, and how many parts are left out of the next run.
fn outcomes(report: &TestReport) -> String {
    let tests = report.results.iter().filter(|result| !result.name.is_empty());
    let tests = tests.map(|it| {
        format!("{} {:?}", it.name.rsplit([':', '>']).next().unwrap().trim(), it.outcome)
    });
    let again = report.again.iter().map(|set| format!("again without {}", set.omit.len()));
    BTreeSet::from_iter(tests).into_iter().chain(again).collect::<Vec<_>>().join(", ")
}

#[test]
fn pytest_fails_in_the_code_only_by_an_assertion_or_an_error_there() {
    let (files, sample) =
        ([("tests/test_cart.py", ""), ("cart.py", "")], include_str!("samples/pytest.txt"));
    let read = |attempts: &[_]| {
        read(Method::Runner(Runner::Pytest), &files, &[files[0].0, "test_b.py"], attempts)
    };
    assert_eq!(
        outcomes(&read(&[(sample, Some(1))])),
        "test_data Errored, test_floor[-5] Failed, test_later Skipped, test_mock Errored, \
         test_name Errored, test_nobody Failed, test_parameter Errored, test_small Passed"
    );

    let start = sample.lines().take(2).collect::<Vec<_>>().join("\n");
    assert_eq!(outcomes(&read(&[(&start, Some(0))])), "test_floor[-5] Killed, again without 0");
    let hung = read(&[(&start, None)]);
    assert_eq!(outcomes(&hung), "test_floor[-5] TimedOut, again without 0");
    assert_eq!(hung.again.unwrap().files, ["test_b.py"]);

    let passes = sample.replace("\"failed\"", "\"passed\"");
    let flaky = outcomes(&read(&[(sample, Some(1)), (&passes, Some(0))]));
    assert!(flaky.contains("test_nobody Flaky") && flaky.contains("test_small Passed"), "{flaky}");
}

#[test]
fn an_assertion_on_a_missing_export_proves_nothing() {
    let (project, test) =
        (include_str!("../../../../tests/cli/proof/projects/vitest.txt"), "test/cart.test.js");
    let files = [test, "cart.js"].map(|path| (path, project_file(project, path)));
    let report = read(
        Method::Runner(Runner::Vitest),
        &files,
        &[test],
        &[(include_str!("samples/vitest.txt"), Some(1))],
    );
    assert_eq!(
        outcomes(&report),
        "data Errored, later Skipped, name Errored, nobody Failed, refund (#7) Failed, small Passed"
    );
}

#[test]
fn go_leaves_out_what_does_not_compile_or_ends_the_process() {
    let project = include_str!("../../../../tests/cli/proof/projects/go.txt");
    let files = ["cart_test.go", "cart.go"].map(|path| (path, project_file(project, path)));
    let read = |sample| {
        outcomes(&read(Method::Runner(Runner::Go), &files, &["cart_test.go"], &[(sample, Some(1))]))
    };
    assert_eq!(read(include_str!("samples/go-build.txt")), "TestName NotLoaded, again without 1");
    assert_eq!(read(include_str!("samples/go-panic.txt")), "TestNobody Failed, again without 1");
    assert_eq!(
        read(include_str!("samples/go.txt")),
        "TestData Errored, TestLater Skipped, TestTotal/refund_(full) Failed, TestTotal/small Passed"
    );
}

#[test]
fn cargo_finds_each_tests_file_and_leaves_out_what_does_not_compile() {
    let project = include_str!("../../../../tests/cli/proof/projects/cargo.txt");
    let paths = ["tests/it/cart.rs", "src/tax.rs", "tests/it/main.rs", "src/lib.rs", "Cargo.toml"];
    let files = paths.map(|path| (path, project_file(project, path)));
    let read = |sample: &str| {
        read(Method::Runner(Runner::Cargo), &files, &paths[..2], &[(sample, Some(101))])
    };
    assert_eq!(
        outcomes(&read(include_str!("samples/cargo-build.txt"))),
        "name NotLoaded, again without 1"
    );
    let (start, _) = include_str!("samples/cargo.txt").split_once("test cart::nobody").unwrap();
    let overflow = format!("{start}\nthread 'cart::nobody' (21493) has overflowed its stack\n");
    assert_eq!(
        outcomes(&read(&overflow)),
        "later Skipped, nobody Failed, taxes Passed, again without 1"
    );
    let report = read(include_str!("samples/cargo.txt"));
    assert_eq!(
        outcomes(&report),
        "data Errored, later Skipped, nobody Failed, small Passed, taxes Passed"
    );
    assert_eq!((report.results[0].path.as_str(), report.results.len()), ("src/tax.rs", 5));
}

#[test]
fn a_junit_report_has_its_cases_at_any_depth() {
    let xml = r#"<?xml version="1.0"?><testsuite><testsuite>
        <testcase classname="shop.CartTest" name="adds"/>
        <testcase classname="shop.CartTest" name="later"><skipped/></testcase>
        <testcase classname="shop.CartTest" name="floor"><failure type="org.opentest4j.AssertionFailedError"/></testcase>
        <testcase classname="shop.CartTest" name="nobody"><error type="java.lang.ArithmeticException">
            at shop.Cart.share(Cart.java:3)
            at shop.CartTest.nobody(CartTest.java:9)</error></testcase>
        <testcase classname="shop.CartTest" name="name"><error type="java.lang.NullPointerException">
            at shop.CartTest.name(CartTest.java:9)</error></testcase>
        </testsuite></testsuite>"#;
    let files = [("src/test/CartTest.java", ""), ("src/main/Cart.java", "")];
    let report = read(
        Method::Junit,
        &files,
        &[files[0].0],
        &[(&format!("{}\n{xml}", junit::MARK), Some(1))],
    );
    assert_eq!(
        outcomes(&report),
        "adds Passed, floor Failed, later Skipped, name Errored, nobody Failed"
    );
}
