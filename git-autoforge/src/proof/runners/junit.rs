//! Reads JUnit XML, which any other runner can write to `AUTOFORGE_TEST_REPORT`.

use std::sync::LazyLock;

use regex::Regex;
use roxmltree::{Document, Node};

use super::failure::{Failure, Frame};
use super::{Attempt, Project, Reading};
use crate::journal::{TestOutcome, TestResult};
use crate::proof::test_names::own_name;
use crate::proof::tree::{extension, stem};

/// A line of its own before each file of the report.
pub const MARK: &str = "autoforge: test report file";

static ERROR_TYPE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^[\w.:\\]*(Error|Exception)\b").unwrap());
static ASSERTION_TYPE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)assert|expectation|comparison").unwrap());

pub fn read(attempt: &Attempt, project: &Project<'_>) -> Reading {
    let mut reading = Reading::default();
    for lines in attempt.lines.split(|line| line == MARK).skip(1) {
        let text = lines.join("\n");
        let document = match Document::parse(text.trim_start_matches('\u{feff}').trim()) {
            Ok(document) => document,
            Err(cause) => {
                reading.output +=
                    &format!("the report in AUTOFORGE_TEST_REPORT is not XML: {cause}\n");
                continue;
            }
        };
        for case in document.descendants().filter(|node| node.has_tag_name("testcase")) {
            let name = case.attribute("name").unwrap_or_default();
            let path = file_of(case, &attempt.header.files, project);
            let class =
                case.attribute("classname").filter(|it| !it.is_empty() && !name.contains(it));
            let name = class.map_or(name.to_owned(), |class| format!("{class}::{name}"));
            let (outcome, output) = outcome_of(case, &path, project);
            reading.started.insert(path.clone());
            reading.results.push(TestResult::new(&path, &name, outcome).with_output(output));
        }
    }
    reading
}

/// Few runners name the file, so it is told from the class, or else from the test's name.
fn file_of(case: Node<'_, '_>, wanted: &[String], project: &Project<'_>) -> String {
    let named =
        case.ancestors().find_map(|node| node.attribute("file")).map(|it| project.locate(it, ""));
    let class = case.attribute("classname").unwrap_or_default();
    let is_its_class = |path: &&String| {
        class.contains(path.as_str())
            || class.split(['.', '\\', ':', '$', '+']).any(|it| it == stem(path))
    };
    let name = own_name(case.attribute("name").unwrap_or_default()).trim_end_matches("()");
    let has_its_name =
        |path: &&String| project.files.text(path).is_some_and(|text| text.contains(name));
    let guessed = || {
        wanted
            .iter()
            .find(is_its_class)
            .or_else(|| wanted.iter().find(has_its_name))
            .or(wanted.first())
    };
    named.filter(|path| project.files.has(path)).or_else(|| guessed().cloned()).unwrap_or_default()
}

fn outcome_of(case: Node<'_, '_>, path: &str, project: &Project<'_>) -> (TestOutcome, String) {
    let child =
        |names: &[&str]| case.children().find(|node| names.contains(&node.tag_name().name()));
    let Some(problem) = child(&["failure", "error"]) else {
        let was_not_run =
            matches!(case.attribute("status"), Some("notrun" | "disabled" | "skipped"));
        let outcome = match child(&["skipped", "flakyFailure", "flakyError"]) {
            Some(node) if node.has_tag_name("skipped") => TestOutcome::Skipped,
            Some(_) => TestOutcome::Flaky,
            None if was_not_run => TestOutcome::Skipped,
            None => TestOutcome::Passed,
        };
        return (outcome, String::new());
    };
    let trace = problem.text().unwrap_or_default().trim();
    let said = [problem.attribute("type"), problem.attribute("message"), trace.lines().next()];
    let error_type =
        said.into_iter().flatten().find_map(|text| ERROR_TYPE.find(text)).map(|it| it.as_str());
    let is_assertion =
        error_type.map_or(problem.has_tag_name("failure"), |it| ASSERTION_TYPE.is_match(it));
    let mut frames = Frame::all_in(trace, project, "");
    frames.retain(|frame| project.files.has(&frame.path));
    // Python prints the innermost frame last, and pytest reports a fixture's failure as an error.
    if extension(path) == "py" {
        frames.reverse();
        frames.retain(|_| problem.has_tag_name("failure"));
    }
    let message = problem.attribute("message").unwrap_or(trace);
    let output = format!("{message}\n{trace}");
    let message = error_type
        .filter(|it| !message.starts_with(it))
        .map_or(message.into(), |it| format!("{it}: {message}"));
    (Failure { is_assertion, message, frames }.outcome(project), output)
}
