//! Commit statuses, which are also how Gitea Actions reports its jobs.

use serde::Deserialize;

use super::Gitea;
use super::wire::List;
use crate::forge::checks::latest;
use crate::forge::discussion::Discussion;
use crate::forge::parallel::in_parallel;
use crate::forge::{Check, CheckState, Checks, ForgeError, Unread};
use crate::model::CommitId;

/// Each costs a call.
const OLDER_HEADS_READ: usize = 30;

#[derive(Deserialize)]
struct Status {
    id: u64,
    context: String,
    status: String,
    description: String,
    target_url: String,
}

impl Status {
    /// `server` completes the URL of a workflow's job, which is only a path.
    fn into_check(self, server: &str) -> Check {
        let state = match self.status.as_str() {
            "failure" if says_cancelled(&self.description) => CheckState::Cancelled,
            "failure" | "error" => CheckState::Failed,
            "pending" => CheckState::Running,
            "success" | "warning" => CheckState::Passed,
            "skipped" => CheckState::Skipped,
            _ => CheckState::Unknown,
        };
        let origin = server.splitn(4, '/').take(3).collect::<Vec<_>>().join("/");
        let url = match self.target_url {
            path if path.starts_with('/') => Some(origin + &path),
            url => Some(url).filter(|url| !url.is_empty()),
        };
        Check { name: self.context, url, state, summary: self.description }
    }
}

/// Actions reports a cancelled job as a failure, in words that changed in Gitea 1.27.
fn says_cancelled(description: &str) -> bool {
    let after = description.strip_prefix("Canceled after ");
    matches!(description, "Has been cancelled" | "Canceled")
        || after.is_some_and(|time| time.starts_with(|c: char| c.is_ascii_digit()))
}

impl Gitea {
    pub(super) fn checks_of(&self, commit: &CommitId, reviewers: &[String]) -> Checks {
        match self.statuses(commit, reviewers) {
            Ok(all) => Checks { all, unread: None },
            Err(cause) => {
                let unread = Unread::new(&format!("checks of {}", commit.short()), &cause);
                Checks { all: Vec::new(), unread: Some(unread) }
            }
        }
    }

    fn statuses(&self, commit: &CommitId, reviewers: &[String]) -> Result<Vec<Check>, ForgeError> {
        #[derive(Deserialize)]
        struct Page {
            statuses: List<Status>,
        }
        let mut statuses = Vec::new();
        self.each_page(&format!("commits/{commit}/status"), |page: Page| {
            let count = page.statuses.len();
            statuses.extend(page.statuses.items());
            Some(count)
        })?;
        // That list has only the newest of each name, which may hide a failure.
        if statuses.iter().any(|it| it.status == "skipped" || says_cancelled(&it.description)) {
            let earlier = self.get_all::<Status>(&format!("commits/{commit}/statuses"))?;
            statuses.extend(earlier.into_iter().filter(|it| it.status != "pending"));
        }
        statuses.sort_by_key(|status| status.id);
        let server = self.address.server_url();
        let checks = latest(statuses.into_iter().map(|status| ((), status.into_check(&server))));
        Ok(checks.into_iter().map(|((), check)| check.read_as_a_review(reviewers)).collect())
    }

    /// Adds the failed checks of the latest heads before the present one.
    pub(super) fn add_older_failures(&self, discussion: &mut Discussion, reviewers: &[String]) {
        let reviewed = discussion.reviews.iter().filter_map(|review| review.commit.as_ref());
        let older = reviewed.chain(discussion.pushes.iter().map(|push| &push.commit)).rev();
        let mut heads: Vec<CommitId> = Vec::new();
        for commit in older.flat_map(|commit| commit.parse()) {
            if heads.len() < OLDER_HEADS_READ
                && commit != discussion.head
                && !heads.contains(&commit)
            {
                heads.insert(0, commit);
            }
        }
        let reads = in_parallel(&heads, |commit| self.statuses(commit, reviewers));
        for (commit, read) in heads.iter().zip(reads) {
            match read {
                Ok(checks) => {
                    let failures = checks.iter().filter_map(|it| it.failure(commit.as_str()));
                    discussion.failed_checks.extend(failures);
                }
                // The server has pruned it since a force-push.
                Err(ForgeError::NotFound { .. }) => {}
                Err(cause) => discussion
                    .warnings
                    .push(format!("could not read the checks of {}: {cause}", commit.short())),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(status: &str, description: &str, url: &str) -> Check {
        let [status, description, target_url] = [status, description, url].map(String::from);
        Status { id: 1, context: "ci".into(), status, description, target_url }
            .into_check("https://example.com:3000/git")
    }

    #[test]
    fn a_cancelled_job_is_no_failure_in_any_version() {
        for (status, description, expected) in [
            ("failure", "Has been cancelled", CheckState::Cancelled),
            ("failure", "Canceled after 5s", CheckState::Cancelled),
            ("failure", "Canceled after the tests failed", CheckState::Failed),
            ("failure", "Failing after 5s", CheckState::Failed),
            ("warning", "", CheckState::Passed),
            ("newly-invented", "", CheckState::Unknown),
        ] {
            assert_eq!(check(status, description, "").state, expected, "{description}");
        }
    }

    #[test]
    fn a_path_becomes_a_url_on_the_server() {
        let url = |url| check("failure", "", url).url;
        assert_eq!(
            url("/git/o/r/actions/1").unwrap(),
            "https://example.com:3000/git/o/r/actions/1"
        );
        assert_eq!(url("https://ci.example.com/1").unwrap(), "https://ci.example.com/1");
        assert_eq!(url(""), None);
    }
}
