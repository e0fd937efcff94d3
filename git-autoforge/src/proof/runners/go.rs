//! `go test -json`: which tests to ask for, and its stream of events.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

use super::failure::{Failure, Frame};
use super::{Attempt, Project, Reading};
use crate::journal::{Omission, TestOutcome, TestResult};
use crate::proof::syntax::{Definition, definitions};
use crate::proof::tree::{Files, folder_of, inside, join};

static COMPILE_ERROR: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(?:vet: )?(\S[^:]*_test\.go):(\d+):(\d+): ").unwrap());

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Event {
    action: String,
    package: String,
    test: String,
    output: String,
}

#[derive(Default)]
struct Test {
    /// `pass`, `fail` or `skip`. It is empty until the test has ended.
    action: String,
    output: String,
}

/// The tests of a file, and its methods that a suite runs as subtests.
fn tests_in(path: &str, files: &dyn Files) -> Vec<Definition> {
    let mut all = definitions(path, &files.text(path).unwrap_or_default());
    all.retain(|it| {
        it.name != "TestMain"
            && ["Test", "Example", "Fuzz"].iter().any(|start| it.name.starts_with(start))
    });
    all
}

/// The arguments that select these files' tests.
pub fn selection(folder: &str, tests: &[String], files: &dyn Files) -> Vec<String> {
    let defined: Vec<_> = tests.iter().flat_map(|path| tests_in(path, files)).collect();
    let names: BTreeSet<_> = defined.iter().map(|it| it.name.as_str()).collect();
    // The function that runs a suite's methods may be in any file of the package.
    let filter = (!defined.iter().any(|it| it.is_marked))
        .then(|| format!("-run=^({})$", Vec::from_iter(names).join("|")));
    let packages = tests
        .iter()
        .filter_map(|path| inside(folder, path))
        .map(|path| format!("./{}", folder_of(path)));
    // Without `-e` the compiler stops at ten errors.
    ["-gcflags=-e".into()].into_iter().chain(filter).chain(BTreeSet::from_iter(packages)).collect()
}

pub fn read(attempt: &Attempt, project: &Project<'_>) -> Reading {
    let (folder, wanted) = (&attempt.header.folder, &attempt.header.files);
    let package_folder = |package: &str| {
        let relative = wanted.iter().filter_map(|path| inside(folder, path)).map(folder_of);
        let named =
            relative.filter(|it| package.strip_suffix(it).is_some_and(|rest| rest.ends_with('/')));
        join(folder, named.max_by_key(|it| it.len()).unwrap_or_default())
    };
    let (mut reading, mut tests) = (Reading::default(), BTreeMap::<(String, String), Test>::new());
    for line in &attempt.lines {
        // Before Go 1.24, the compiler's errors are plain lines.
        let plain = || Event { output: format!("{line}\n"), ..Event::default() };
        let event: Event = serde_json::from_str(line).unwrap_or_else(|_| plain());
        if event.test.is_empty() {
            if let Some(error) =
                COMPILE_ERROR.captures(&event.output).filter(|_| event.package.is_empty())
            {
                reading.omit_error(
                    project,
                    &project.locate(&error[1], folder),
                    &error,
                    &event.output,
                    tests_in,
                );
            }
            reading.output += &event.output;
            continue;
        }
        let test = tests.entry((package_folder(&event.package), event.test)).or_default();
        test.output += &event.output;
        if matches!(event.action.as_str(), "pass" | "fail" | "skip") {
            test.action = event.action;
        }
    }

    let defined: Vec<_> = wanted.iter().map(|path| (path, tests_in(path, project.files))).collect();
    for ((package, name), test) in &tests {
        let in_package = || defined.iter().filter(|(path, _)| folder_of(path) == package);
        reading.started.extend(in_package().map(|(path, _)| (*path).clone()));
        let find = |name: Option<&str>, is_method| {
            in_package().find_map(|(path, all)| {
                Some((
                    *path,
                    all.iter().find(|it| Some(&*it.name) == name && it.is_marked == is_method)?,
                ))
            })
        };
        let mut parts = name.split('/');
        let (function, method) = (find(parts.next(), false), find(parts.next(), true));
        let Some((path, definition)) = method.or(function) else { continue };
        let is_subtest = |other: &String| {
            other.strip_prefix(name.as_str()).is_some_and(|it| it.starts_with('/'))
        };
        let subtests: Vec<_> =
            tests.iter().filter(|((of, other), _)| of == package && is_subtest(other)).collect();
        // A test stands for its subtests only where it failed by itself.
        let fails_alone = test.action != "pass"
            && subtests.iter().all(|(_, it)| matches!(&*it.action, "pass" | "skip"));
        if !subtests.is_empty() && !fails_alone {
            continue;
        }
        // The trace of a panic in a subtest is printed as its outermost test's.
        let outermost =
            tests.get(&(package.clone(), name.split('/').next().unwrap_or(name).into()));
        let has_own_message = test.output.contains("_test.go:");
        let mut outputs =
            [test].into_iter().chain(outermost.filter(|_| !has_own_message)).map(|it| &it.output);
        let trace =
            outputs.find_map(|output| output.find("\npanic: ").map(|start| &output[start..]));
        let outcome = match (test.action.as_str(), trace) {
            ("pass", _) => TestOutcome::Passed,
            ("skip", _) => TestOutcome::Skipped,
            (_, Some(trace)) if trace.starts_with("\npanic: test timed out") => {
                TestOutcome::TimedOut
            }
            ("", None) => attempt.unfinished(),
            (_, trace) => {
                let frames = Frame::all_in(trace.unwrap_or_default(), project, folder);
                Failure { is_assertion: trace.is_none(), message: test.output.clone(), frames }
                    .outcome(project)
            }
        };
        // A test that ends the process takes the package's other tests with it.
        let has_panicked = outermost.is_some_and(|it| it.output.contains("\npanic: "));
        if test.action.is_empty() || (test.action == "fail" && (trace.is_some() || has_panicked)) {
            let bytes = Some((definition.bytes.start, definition.bytes.end));
            reading.omit.insert(Omission { path: path.clone(), bytes });
        }
        let output = format!(
            "{}{}",
            test.output,
            trace.filter(|_| !test.output.contains("\npanic: ")).unwrap_or_default()
        );
        reading.results.push(TestResult::new(path, name, outcome).with_output(output));
    }
    reading
}
