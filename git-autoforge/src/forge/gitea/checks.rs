//! Commit statuses, which are also how Gitea Actions reports its jobs.

use serde::Deserialize;

use super::Gitea;
use super::wire::List;
use crate::forge::discussion::Discussion;
use crate::forge::parallel::in_parallel;
use crate::forge::{Check, CheckState, ForgeError};
use crate::model::{CommitId, UnreadChecks, VerificationFailure};

/// Each costs a call.
const OLDER_HEADS_READ: usize = 30;

#[derive(Deserialize)]
struct Status {
    context: String,
    status: String,
    description: String,
    target_url: String,
}

impl Status {
    /// `server` completes the URL of a workflow's job, which is only a path.
    fn into_check(self, server: &str) -> Option<Check> {
        let state = match self.status.as_str() {
            // Actions reports a job that a newer push cancelled as a failure.
            "failure" if self.description == "Has been cancelled" => return None,
            "failure" | "error" => CheckState::Failed,
            "pending" => CheckState::Running,
            _ => CheckState::Passed,
        };
        let origin = server.splitn(4, '/').take(3).collect::<Vec<_>>().join("/");
        let url = match self.target_url {
            path if path.starts_with('/') => Some(origin + &path),
            url => Some(url).filter(|url| !url.is_empty()),
        };
        Some(Check { name: self.context, url, state, summary: self.description })
    }
}

impl Gitea {
    /// The latest status of each name.
    pub(super) fn statuses(&self, commit: &CommitId) -> Result<Vec<Check>, ForgeError> {
        #[derive(Deserialize)]
        struct Page {
            statuses: List<Status>,
        }
        let (mut checks, server) = (Vec::new(), self.address.server_url());
        self.each_page(&format!("commits/{commit}/status"), |page: Page| {
            let items = page.statuses.len();
            checks.extend(page.statuses.items().filter_map(|status| status.into_check(&server)));
            Some(items)
        })?;
        Ok(checks)
    }

    /// Those of the head, and of the latest heads before it.
    pub(super) fn add_failed_checks(&self, discussion: &mut Discussion) {
        let reviewed = discussion.reviews.iter().filter_map(|review| review.commit.as_ref());
        let older = reviewed.chain(discussion.pushes.iter().map(|push| &push.commit)).rev();
        let mut heads = vec![discussion.head.clone()];
        for commit in older.flat_map(|commit| commit.parse()) {
            if heads.len() <= OLDER_HEADS_READ && !heads.contains(&commit) {
                heads.insert(0, commit);
            }
        }
        for (commit, read) in heads.iter().zip(in_parallel(&heads, |it| self.statuses(it))) {
            let is_head = *commit == discussion.head;
            match read {
                Ok(checks) => {
                    let failed = checks.into_iter().filter(|it| it.state == CheckState::Failed);
                    discussion.failed_checks.extend(failed.map(|check| failure(check, commit)));
                }
                // The server has pruned it since a force-push.
                Err(ForgeError::NotFound { .. }) if !is_head => {}
                Err(cause) => {
                    let why = format!("could not read the checks of {}: {cause}", commit.short());
                    discussion.warnings.push(why.clone());
                    discussion.unread_checks = is_head.then_some(match cause {
                        ForgeError::NotFound { .. } | ForgeError::Refused { .. } => {
                            UnreadChecks::Refused(why)
                        }
                        _ => UnreadChecks::ForNow(why),
                    });
                }
            }
        }
    }
}

fn failure(check: Check, commit: &CommitId) -> VerificationFailure {
    let text = if check.summary.is_empty() { "failure".into() } else { check.summary };
    VerificationFailure { name: check.name, commit: Some(commit.to_string()), text, url: check.url }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(status: &str, description: &str, url: &str) -> Option<Check> {
        let [status, description, target_url] = [status, description, url].map(String::from);
        Status { context: "ci".into(), status, description, target_url }
            .into_check("https://example.com:3000/git")
    }

    #[test]
    fn a_warning_passes_and_a_cancelled_job_is_left_out() {
        let state = |status, description| check(status, description, "").map(|it| it.state);
        assert_eq!(state("warning", ""), Some(CheckState::Passed));
        assert_eq!(state("skipped", ""), Some(CheckState::Passed));
        assert_eq!(state("pending", ""), Some(CheckState::Running));
        assert_eq!(state("error", ""), Some(CheckState::Failed));
        assert_eq!(state("failure", "Has been cancelled"), None);
    }

    #[test]
    fn a_path_becomes_a_url_on_the_server() {
        let url = |url| check("failure", "", url).unwrap().url;
        assert_eq!(
            url("/git/o/r/actions/1").unwrap(),
            "https://example.com:3000/git/o/r/actions/1"
        );
        assert_eq!(url("https://ci.example.com/1").unwrap(), "https://ci.example.com/1");
        assert_eq!(url(""), None);
    }
}
