//! Many tests in one export: the script that runs them, and their results in its output.
//!
//! The script lays the overlays itself, so that it works in the sandbox and on a runner alike, and
//! so that Autoforge never writes in an export after untrusted code has run there.

use std::collections::HashMap;
use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::outcome::last_lines;
use super::{CommandOutcome, Validator};
use crate::git::objects::Objects;
use crate::journal::{Overlay, TestCase, TestOutcome, TestResult, TestStage};
use crate::model::text::{self, shell_word};
use crate::model::{CommitId, Error, IoContext, Result};
use crate::proof::test_files::is_safe;
use crate::proof::test_names;
use crate::supervisor;

const FUNCTIONS: &str = include_str!("test_run.sh");
/// In the export, where no test runner looks.
const FOLDER: &str = ".git/autoforge-tests";
/// Begins the lines by which the script reports.
pub(super) const MARK: &str = "autoforge: test ";

const KEPT_BYTES: usize = 64 << 10;
const JOURNALED_BYTES: usize = 4000;

/// How runners say that a test was not found, or did not import or compile. Such a failure on the
/// old code says nothing about a finding.
static NOT_LOADED: LazyLock<Regex> = LazyLock::new(|| {
    let signs = [
        r"no test matched|no tests ran|No tests? (files )?found|ERROR: not found|Could not find '",
        r"ImportError|ModuleNotFoundError|ERROR collecting|errors? during collection|fixture '.*' not found",
        r"module '.*' has no attribute|NameError|SyntaxError|unexpected keyword argument",
        r"ERR_MODULE_NOT_FOUND|Cannot find (module|package)|does not provide an export|error TS\d",
        r"is not a (function|constructor)|Failed to (load|resolve)|Test suite failed to run",
        r"\[(build|setup) failed\]|could not compile|no test target named",
        r"COMPILATION ERROR|[Cc]ompilation failed|No tests (were executed|matching)|LoadError",
    ];
    Regex::new(&signs.join("|")).unwrap()
});

impl Validator<'_> {
    /// Starts the stages in one fresh export under `dir`, after one `validation.setup`.
    pub fn start_tests(&self, dir: &Path, commit: &CommitId, stages: &[TestStage]) -> Result<()> {
        self.start_prepared(dir, commit, &format!("sh {FOLDER}/run"), |export| {
            let folder = export.join(FOLDER);
            std::fs::create_dir_all(&folder).while_trying("create", &folder)?;
            let mut script = format!("{FUNCTIONS}mark={}\n", shell_word(MARK));
            for (number, stage) in stages.iter().enumerate() {
                if let Some(overlay) = &stage.overlay {
                    // Python takes a file of the same size and second for the one that it has cached.
                    script += if number > 0 { "sleep 1\n" } else { "" };
                    script += &self.stage_files(overlay, export, number)?;
                }
                for case in &stage.cases {
                    script += &self.call(case)?;
                }
            }
            std::fs::write(folder.join("run"), script).while_trying("write in", &folder)
        })
    }

    /// Copies an overlay's files into the export's git folder, and gives the lines that lay them.
    fn stage_files(&self, overlay: &Overlay, export: &Path, stage: usize) -> Result<String> {
        let entries: HashMap<_, _> = self.repo.entries(&overlay.commit)?.into_iter().collect();
        let objects = Objects::open(self.repo)?;
        let removed = overlay.remove.iter().filter(|path| is_safe(path));
        let mut lines: String =
            removed.map(|path| format!("remove {}\n", shell_word(path))).collect();
        for (number, path) in overlay.files.iter().filter(|path| is_safe(path)).enumerate() {
            let Some(entry) = entries.get(path).filter(|entry| entry.is_regular()) else {
                continue;
            };
            let name = format!("{FOLDER}/{stage}-{number}");
            let (file, mode) =
                (export.join(&name), if entry.is_executable() { 0o755 } else { 0o644 });
            std::fs::write(&file, objects.read(entry.id)?.1)
                .and_then(|()| std::fs::set_permissions(&file, Permissions::from_mode(mode)))
                .while_trying("write", &file)?;
            lines += &format!("lay {name} {}\n", shell_word(path));
        }
        Ok(lines)
    }

    /// The commands come from the settings. The journal gives only an argument.
    fn call(&self, case: &TestCase) -> Result<String> {
        let settings = &self.config.validation;
        let words = match (&case.argument, &settings.test) {
            (None, _) => {
                ["each"].into_iter().chain(settings.commands.iter().map(String::as_str)).collect()
            }
            (Some(name), _) if let Some(problem) = test_names::problem_with(name) => {
                return Err(Error::usage(format!("the test name {name:?} {problem}")));
            }
            (Some(name), Some(command)) => vec!["sh", "-c", "--", command, "sh", name],
            (Some(_), None) => return Err(Error::usage("validation.test is no longer set")),
        };
        let tries = if case.retry { "2" } else { "1" };
        let words = ["try", &case.digest, tries].into_iter().chain(words).map(shell_word);
        Ok(words.collect::<Vec<_>>().join(" ") + "\n")
    }

    /// The results of a run that has ended as `outcome`. A test that it did not reach has none.
    pub fn test_results(&self, dir: &Path, outcome: &CommandOutcome) -> Result<Vec<TestResult>> {
        let mut reader = ResultReader::default();
        supervisor::output(dir).0.last_run_lines(KEPT_BYTES, |line| reader.read(line))?;
        // A later test may only have been unlucky. It runs again, first and with all the time.
        if matches!(outcome, CommandOutcome::TimedOut { .. }) && reader.ended.is_empty() {
            reader.end(TestOutcome::TimedOut);
        }
        // Redacted before it is cut, since half a credential is no longer recognised.
        let shorten = |output| {
            text::tail(&last_lines(&self.redactor.redact(output)), JOURNALED_BYTES).to_owned()
        };
        let results =
            reader.ended.iter().map(|it| TestResult { output: shorten(&it.output), ..it.clone() });
        Ok(results.collect())
    }
}

#[derive(Default)]
struct ResultReader {
    ended: Vec<TestResult>,
    running: Option<String>,
    output: String,
    is_not_loaded: bool,
}

impl ResultReader {
    fn read(&mut self, line: &str) {
        let report = line.strip_prefix(MARK).and_then(|rest| rest.trim_end().split_once(' '));
        match report {
            Some((digest, "starts")) => {
                (self.running, self.is_not_loaded) = (Some(digest.to_owned()), false);
                self.output.clear();
            }
            Some((digest, status)) if self.running.as_deref() == Some(digest) => {
                self.end(match status {
                    "exited 0" => TestOutcome::Passed,
                    "exited 126" | "exited 127" => TestOutcome::NotLoaded,
                    _ if self.is_not_loaded => TestOutcome::NotLoaded,
                    _ => TestOutcome::Failed,
                })
            }
            _ => {
                self.is_not_loaded |= NOT_LOADED.is_match(line);
                self.output.extend([line, "\n"]);
                if self.output.len() > 2 * KEPT_BYTES {
                    self.output = text::tail(&self.output, KEPT_BYTES).to_owned();
                }
            }
        }
    }

    fn end(&mut self, outcome: TestOutcome) {
        let output = std::mem::take(&mut self.output);
        let output = if outcome == TestOutcome::Passed { String::new() } else { output };
        self.ended.extend(self.running.take().map(|digest| TestResult { digest, outcome, output }));
    }
}
