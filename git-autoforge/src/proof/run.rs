//! Runs one set of tests on one commit, as a validation command is run.
//!
//! The script lays the tests itself, so that nothing is written through a link that the commit or
//! its set-up has made.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use super::TestPaths;
use super::export::Export;
use super::runners::{Output, Project, REPORTERS, script};
use super::test_files::is_safe;
use crate::journal::{TestReport, TestSet};
use crate::model::text::{self, shell_word};
use crate::model::{CommitId, IoContext, Result};
use crate::supervisor;
use crate::validate::{CommandOutcome, OWN_FOLDER, Validator};

const LONGEST_LINE: usize = 8 << 20;
/// Of one failure's output, and of how many failures, as a report is journaled.
const MOST_OUTPUT_BYTES: usize = 4000;
const MOST_WITH_OUTPUT: usize = 40;

pub struct Tester<'a> {
    pub validator: Validator<'a>,
    pub paths: &'a TestPaths,
}

pub enum Collected {
    Report(TestReport),
    /// With the end of its output.
    SetUpFailed(String),
    Interrupted,
    Lost {
        reason: String,
    },
}

impl Tester<'_> {
    /// Starts the tests as the job in `dir`.
    pub fn start(&self, dir: &Path, commit: &CommitId, set: &TestSet) -> Result<()> {
        let export = Export::new(self.validator.repo, self.paths, commit, set)?;
        self.validator.start_with(dir, commit, &format!("sh {OWN_FOLDER}/run"), |folder| {
            let write = |name: &str, content: &[u8], mode| {
                let file = folder.join(name);
                std::fs::create_dir_all(file.parent().unwrap_or(folder))
                    .and_then(|()| std::fs::write(&file, content))
                    .and_then(|()| std::fs::set_permissions(&file, Permissions::from_mode(mode)))
                    .while_trying("write", &file)
            };
            let are_carried = set.source.commit != *commit || set.source.edits.is_some();
            let mut laying =
                format!("export AUTOFORGE_TESTS_ARE_CARRIED={}\n", u8::from(are_carried));
            // Removals come first, as a file may take the place of a folder.
            let mut overlay: Vec<_> =
                export.overlay.iter().filter(|(path, _)| is_safe(path)).collect();
            overlay.sort_by_key(|(_, file)| file.is_some());
            for (number, (path, file)) in overlay.into_iter().enumerate() {
                let Some(file) = file else {
                    laying += &format!("remove {}\n", shell_word(path));
                    continue;
                };
                write(
                    &format!("laid/{number}"),
                    &file.content,
                    if file.is_executable { 0o755 } else { 0o644 },
                )?;
                laying += &format!("lay laid/{number} {}\n", shell_word(path));
            }
            REPORTERS.iter().try_for_each(|(name, text)| write(name, text.as_bytes(), 0o644))?;
            write(
                "run",
                script(&self.validator.config.validation, set, &export, &laying).as_bytes(),
                0o644,
            )
        })
    }

    /// Waits for the job in `dir`, whoever started it.
    pub fn collect(&self, dir: &Path, commit: &CommitId, set: &TestSet) -> Result<Collected> {
        let (timed_out, tail) = match self.validator.finish(dir)? {
            CommandOutcome::Lost { reason } => return Ok(Collected::Lost { reason }),
            CommandOutcome::Interrupted => return Ok(Collected::Interrupted),
            CommandOutcome::TimedOut { tail } => (true, tail),
            CommandOutcome::Failed { tail, .. } => (false, tail),
            CommandOutcome::Passed => (false, String::new()),
        };
        if set.files.is_empty() && set.names.is_empty() {
            return Ok(Collected::Report(TestReport::default()));
        }
        let mut output = Output::default();
        supervisor::output(dir).0.last_run_lines(LONGEST_LINE, |line| output.push(line))?;
        if output.top.is_empty() {
            return Ok(Collected::SetUpFailed(tail));
        }
        let export = Export::new(self.validator.repo, self.paths, commit, set)?;
        let project = Project {
            files: &export,
            paths: self.paths,
            missing_names: &export.missing_names,
            top: output.top.clone(),
        };
        let mut report = output.report(set, &project, timed_out);
        let with_output = report.results.iter_mut().filter(|result| !result.output.is_empty());
        for (index, result) in with_output.enumerate() {
            // Redacted before it is cut, since half a credential is no longer recognised.
            let redacted = if index < MOST_WITH_OUTPUT {
                self.validator.redact(&result.output)
            } else {
                String::new()
            };
            result.output = text::tail(redacted.trim(), MOST_OUTPUT_BYTES).to_owned();
        }
        Ok(Collected::Report(report))
    }
}
