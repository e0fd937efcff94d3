//! Reads what Autoforge's own reporters write for pytest, unittest, `node --test`, Jest and Vitest.

use serde::Deserialize;

use super::failure::{Failure, Frame};
use super::{Attempt, Project, Reading};
use crate::journal::{TestOutcome, TestResult};
use crate::proof::tree::stem;

/// Begins each line that a reporter writes. The rest is one [`Record`] as JSON.
pub const MARK: &str = "autoforge: test record ";

#[derive(Default, Deserialize)]
#[serde(default)]
struct Record {
    file: String,
    /// Empty for the file itself.
    name: String,
    status: Status,
    assertion: bool,
    message: String,
    /// JavaScript's stack, as text.
    stack: String,
    /// Python's stack, innermost first.
    frames: Vec<Frame>,
    output: String,
}

#[derive(Clone, Copy, Default, Deserialize, PartialEq)]
#[serde(rename_all = "kebab-case")]
enum Status {
    #[default]
    Started,
    Passed,
    Flaky,
    Skipped,
    Failed,
    /// A fixture or a hook failed.
    Errored,
    NotLoaded,
}

pub fn read(attempt: &Attempt, project: &Project<'_>) -> Reading {
    let mut reading = Reading::default();
    let folder = &attempt.header.folder;
    let lines = attempt.lines.iter().filter_map(|line| line.strip_prefix(MARK));
    let mut running = None;
    for record in lines.filter_map(|json| serde_json::from_str::<Record>(json).ok()) {
        let mut path = project.locate(&record.file, folder);
        // A compiled test stands for its source.
        if !project.files.has(&path) {
            let source = attempt.header.files.iter().find(|source| stem(source) == stem(&path));
            path = source.cloned().unwrap_or(path);
        }
        reading.started.insert(path.clone());
        let outcome = match record.status {
            Status::Started => {
                running = Some((path, record.name));
                continue;
            }
            Status::Passed => TestOutcome::Passed,
            Status::Flaky => TestOutcome::Flaky,
            Status::Skipped => TestOutcome::Skipped,
            Status::Errored => TestOutcome::Errored,
            Status::NotLoaded => TestOutcome::NotLoaded,
            Status::Failed => {
                let located =
                    |frame: Frame| Frame { path: project.locate(&frame.path, folder), ..frame };
                let mut frames: Vec<_> = record.frames.into_iter().map(located).collect();
                let stack =
                    record.stack.lines().filter(|line| line.trim_start().starts_with("at "));
                frames.extend(stack.flat_map(|line| Frame::all_in(line, project, folder).pop()));
                Failure { is_assertion: record.assertion, message: record.message, frames }
                    .outcome(project)
            }
        };
        running.take_if(|(file, name)| *file == path && (*name == record.name || name.is_empty()));
        reading
            .results
            .push(TestResult::new(&path, &record.name, outcome).with_output(record.output));
    }
    // A Python process that ends inside a test, even with status 0, reports no more.
    if let Some((path, name)) = running.filter(|(_, name)| !name.is_empty()) {
        reading.results.push(TestResult::new(&path, &name, attempt.unfinished()));
        reading.was_cut_short = true;
    }
    reading
}
