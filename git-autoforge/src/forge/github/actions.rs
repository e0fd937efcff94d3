//! Why an Actions job failed. Its check run says only that it did.

use serde::Deserialize;

use super::GitHub;
use super::job_log::{ActionsStep, failing_steps};
use crate::forge::ForgeError;
use crate::forge::parallel::in_parallel;
use crate::gate::Gate;
use crate::model::VerificationFailure;
use crate::model::text::{clip, tail};

/// A matrix can fail in dozens of jobs, nearly always for one reason.
const MOST_JOBS: usize = 8;
const MOST_STEPS: usize = 3;
/// Together they fit what a prompt shows of one failure.
const ANNOTATION_BYTES: usize = 1_500;
const LOG_BYTES: usize = 4_000;
/// Far more than is kept, so that the cut cannot leave an unrecognised half of a credential.
const REDACTED_BYTES: usize = 256 << 10;

#[derive(Deserialize)]
struct Annotation {
    path: String,
    start_line: Option<u64>,
    annotation_level: Option<String>,
    title: Option<String>,
    message: Option<String>,
}

impl Annotation {
    fn is(&self, level: &str) -> bool {
        self.annotation_level.as_deref() == Some(level)
    }

    fn line(&self) -> String {
        let place = match (self.path.as_str(), self.start_line) {
            // The runner files its own under this path, with a line of the log.
            (".github", _) => None,
            (path, Some(line @ 1..)) => Some(format!("{path}:{line}")),
            (path, _) => Some(path.to_owned()),
        };
        let parts = [&place, &self.annotation_level, &self.title, &self.message];
        let parts = parts.into_iter().filter_map(Option::as_deref).filter(|it| !it.is_empty());
        parts.collect::<Vec<_>>().join(": ")
    }
}

impl GitHub {
    /// Two calls for each job. `failures` has the newest last.
    pub fn add_failure_details(&self, failures: &mut [VerificationFailure], gate: &Gate) {
        let newest_first = failures.iter_mut().rev();
        let jobs = newest_first.filter_map(|it| Some((self.job_at(it.url.as_deref()?)?, it)));
        let (ids, failures): (Vec<u64>, Vec<_>) = jobs.take(MOST_JOBS).unzip();
        let read = in_parallel(&ids, |id| [self.annotations(*id, gate), self.log_end(*id, gate)]);
        let mut warning = None;
        for (failure, parts) in failures.into_iter().zip(read) {
            for (what, part) in ["annotations", "log"].into_iter().zip(parts) {
                let text = part.unwrap_or_else(|cause| {
                    // Logs expire, so a missing one is normal.
                    if !matches!(cause, ForgeError::NotFound { .. }) {
                        warning.get_or_insert_with(|| could_not_read(what, &failure.name, &cause));
                    }
                    format!("The {what} could not be read.")
                });
                if !text.is_empty() {
                    failure.text = format!("{}\n\n{text}", failure.text);
                }
            }
        }
        warning.inspect(|warning| self.progress.warn(&gate.redact(warning)));
    }

    /// A job and its check run have one id, which ends the URL of either one's page.
    fn job_at(&self, url: &str) -> Option<u64> {
        let page = url.split(['?', '#']).next()?.strip_prefix("https://")?;
        match page.split('/').collect::<Vec<_>>()[..] {
            [host, _, _, "actions", "runs", _, "job", id] | [host, _, _, "runs", id]
                if host.eq_ignore_ascii_case(&self.address.host) =>
            {
                id.parse().ok()
            }
            _ => None,
        }
    }

    fn annotations(&self, job: u64, gate: &Gate) -> Result<String, ForgeError> {
        let path = format!("check-runs/{job}/annotations");
        let (mut all, _) = self.get_first::<Annotation>(&path)?;
        all.retain(|it| !it.is("notice"));
        if all.is_empty() {
            return Ok(String::new());
        }
        all.sort_by_key(|it| !it.is("failure"));
        let text = all.iter().map(Annotation::line).collect::<Vec<_>>().join("\n");
        let text = anstream::adapter::strip_str(&text).to_string();
        Ok(format!("Annotations:\n{}", clip(&gate.redact(&text), ANNOTATION_BYTES)))
    }

    fn log_end(&self, job: u64, gate: &Gate) -> Result<String, ForgeError> {
        let log = self.rest.get_text(&self.path(&format!("actions/jobs/{job}/logs")))?;
        let mut steps = failing_steps(&String::from_utf8_lossy(&log));
        steps.retain(|step| !step.output.trim().is_empty());
        let steps = &steps[steps.len().saturating_sub(MOST_STEPS)..];
        let shown = steps.iter().map(|ActionsStep { command, output }| {
            let of = command.as_ref().map(|it| format!(" of `{}`", clip(&gate.redact(it), 100)));
            let output = gate.redact(last_lines(output, REDACTED_BYTES));
            let end = last_lines(&output, LOG_BYTES / steps.len()).trim_end();
            format!("The end of the log{}:\n{end}", of.unwrap_or_default())
        });
        Ok(shown.collect::<Vec<_>>().join("\n\n"))
    }
}

/// At most `limit` bytes of the end, from the start of a line unless that drops most of them.
fn last_lines(text: &str, limit: usize) -> &str {
    let end = tail(text, limit);
    match end.split_once('\n') {
        Some((cut, rest)) if end.len() < text.len() && cut.len() < rest.len() => rest,
        _ => end,
    }
}

fn could_not_read(what: &str, check: &str, cause: &ForgeError) -> String {
    let advice = match cause {
        ForgeError::Refused { .. } => "; the token needs read access to Actions and to checks",
        _ => "",
    };
    format!("could not read the {what} of the failed check {check:?}: {cause}{advice}")
}
