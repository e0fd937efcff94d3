//! Turns the output of the script into one report.

use std::collections::{BTreeSet, HashMap};

use super::failure::lacks_a_file;
use super::script::is_shell_script;
use super::{Attempt, Method, Project, Reading, Runner, cargo, go, junit, records};
use crate::journal::{Basis, TestOutcome, TestReport, TestResult, TestSet};

/// Begins the lines by which the script says what it is doing.
pub const MARK: &str = "autoforge: tests ";

/// The exit status by which a script says that it skipped its test, as under Automake.
const SKIPPED: i32 = 77;

#[derive(Default)]
pub struct Output {
    /// Where the export was. It is empty if the script never started.
    pub top: String,
    attempts: Vec<Attempt>,
}

impl Output {
    pub fn push(&mut self, line: &str) {
        let running = self.attempts.last_mut().filter(|attempt| attempt.status.is_none());
        match (line.strip_prefix(MARK).and_then(|rest| rest.split_once(' ')), running) {
            (Some(("top", top)), _) if self.top.is_empty() => self.top = top.into(),
            (Some(("begins", json)), running) if let Ok(header) = serde_json::from_str(json) => {
                // A runner is announced before the build that it needs, in case that hangs.
                if running.is_none_or(|attempt| attempt.header != header) {
                    self.attempts.push(Attempt { header, lines: Vec::new(), status: None });
                }
            }
            (Some(("exited", status)), Some(attempt)) => attempt.status = status.parse().ok(),
            (_, Some(attempt)) => attempt.lines.push(line.into()),
            (_, None) => {}
        }
    }

    pub fn report(mut self, set: &TestSet, project: &Project<'_>, timed_out: bool) -> TestReport {
        // Only the last command can have been stopped by the time limit.
        let ended = self.attempts.len().saturating_sub(usize::from(timed_out));
        self.attempts[..ended]
            .iter_mut()
            .for_each(|attempt| attempt.status = attempt.status.or(Some(1)));

        let (mut results, mut omit) = (Vec::new(), BTreeSet::from_iter(set.omit.iter().cloned()));
        let mut to_repeat = BTreeSet::new();
        for tries in self.attempts.chunk_by(|first, second| first.header == second.header) {
            let Some(mut reading) = read(&tries[0], project) else { continue };
            if let Some(second) = tries.get(1).and_then(|attempt| read(attempt, project)) {
                add_second_try(&mut reading.results, second.results);
            }
            let files = &tries[0].header.files;
            // After a time-out, only the files that were never reached are run again.
            if tries[0].status.is_some() && !reading.omit.is_subset(&omit) {
                omit.extend(reading.omit);
                to_repeat.extend(files);
            } else if (tries[0].status.is_none() || reading.was_cut_short)
                && !reading.started.is_empty()
            {
                to_repeat.extend(files.iter().filter(|path| !reading.started.contains(*path)));
            }
            results.extend(
                reading
                    .results
                    .into_iter()
                    .filter(|it| files.is_empty() || files.contains(&it.path)),
            );
        }
        let unreached = set.files.iter().filter(|path| results.iter().all(|it| it.path != **path));
        let (unreached, has_progressed) = (Vec::from_iter(unreached), !results.is_empty());
        let outcome = if timed_out { TestOutcome::TimedOut } else { TestOutcome::Missing };
        results.extend(unreached.iter().map(|path| TestResult::new(path, "", outcome)));
        to_repeat.extend(unreached.into_iter().filter(|_| timed_out && has_progressed));

        let again = (!to_repeat.is_empty()).then(|| TestSet {
            files: to_repeat.into_iter().cloned().collect(),
            names: set
                .names
                .iter()
                .filter(|name| results.iter().all(|it| it.name != **name))
                .cloned()
                .collect(),
            omit: omit.into_iter().collect(),
            source: set.source.clone(),
        });
        TestReport { results, again }
    }
}

/// `None` for a command that was hoped to write a report and ended without one.
fn read(attempt: &Attempt, project: &Project<'_>) -> Option<Reading> {
    let has_report = attempt.lines.iter().any(|line| line == junit::MARK);
    let mut reading = match &attempt.header.method {
        Method::Runner(Runner::Go) => go::read(attempt, project),
        Method::Runner(Runner::Cargo) => cargo::read(attempt, project),
        Method::Runner(_) => records::read(attempt, project),
        Method::Junit | Method::Alone(_) if has_report => junit::read(attempt, project),
        Method::Junit if attempt.status.is_some() => return None,
        Method::Junit => Reading::default(),
        Method::Alone(_) | Method::Commands | Method::None(_) | Method::NoName(_) => {
            return Some(read_status(attempt));
        }
    };
    reading.results = worst_of_each(reading.results);
    let output =
        if reading.output.is_empty() { output_of(attempt) } else { reading.output.clone() };
    for path in &attempt.header.files {
        let own = || reading.results.iter().filter(|result| result.path == *path);
        let outcome = match attempt.status {
            _ if own().any(|result| result.name.is_empty()) => continue,
            None => TestOutcome::TimedOut,
            Some(_) if reading.was_cut_short => TestOutcome::Killed,
            Some(_) if own().next().is_some() => continue,
            Some(0) => TestOutcome::Missing,
            // pytest's status for having found no test.
            Some(5) if attempt.header.method == Method::Runner(Runner::Pytest) => {
                TestOutcome::Missing
            }
            Some(_) if reading.started.contains(path) => TestOutcome::Missing,
            Some(_) => TestOutcome::NotLoaded,
        };
        reading.results.push(TestResult::new(path, "", outcome).with_output(&output));
    }
    Some(reading)
}

fn read_status(attempt: &Attempt) -> Reading {
    let (header, output) = (&attempt.header, output_of(attempt));
    let outcome = match attempt.status {
        None => TestOutcome::TimedOut,
        Some(0) => TestOutcome::Passed,
        Some(SKIPPED) => TestOutcome::Skipped,
        Some(126 | 127) => TestOutcome::NotLoaded,
        Some(129..) => TestOutcome::Killed,
        Some(_) if lacks_a_file(&output) => TestOutcome::Errored,
        Some(_) => TestOutcome::Failed,
    };
    let result = |path: &str, name: &str, basis| TestResult {
        basis,
        ..TestResult::new(path, name, outcome).with_output(&output)
    };
    let of_file = |path: &String| match header.method {
        Method::None(why) => TestResult::new(path, "", why),
        Method::Commands => result(path, path, Basis::SharedStatus),
        _ => result(path, path, if is_shell_script(path) { Basis::Report } else { Basis::Status }),
    };
    let results = match &header.method {
        Method::Alone(Some(name)) => vec![result("", name, Basis::Status)],
        Method::NoName(name) => vec![TestResult::new("", name, TestOutcome::NoRunner)],
        _ => header.files.iter().map(of_file).collect(),
    };
    Reading { results, started: header.files.iter().cloned().collect(), ..Reading::default() }
}

fn output_of(attempt: &Attempt) -> String {
    let lines = attempt.lines.iter().take_while(|line| *line != junit::MARK);
    lines.filter(|line| !line.starts_with(records::MARK)).flat_map(|line| [line, "\n"]).collect()
}

fn worst_of_each(results: Vec<TestResult>) -> Vec<TestResult> {
    let (mut unique, mut places) = (Vec::<TestResult>::new(), HashMap::new());
    for result in results {
        let place =
            *places.entry((result.path.clone(), result.name.clone())).or_insert(unique.len());
        match unique.get_mut(place) {
            Some(known) if result.outcome < known.outcome => *known = result,
            Some(_) => {}
            None => unique.push(result),
        }
    }
    unique
}

/// A test that passes only the second time is flaky. Otherwise the first try counts.
fn add_second_try(first: &mut Vec<TestResult>, second: Vec<TestResult>) {
    for passed in second.into_iter().filter(|result| result.outcome.is_pass()) {
        let flaky = TestResult { outcome: TestOutcome::Flaky, ..passed };
        match first
            .iter_mut()
            .find(|known| (&known.name, &known.path) == (&flaky.name, &flaky.path))
        {
            Some(known) if known.outcome.is_pass() => {}
            Some(known) => *known = flaky,
            None => first.push(flaky),
        }
    }
}
