//! Check runs and commit statuses.

use std::collections::HashMap;
use std::thread;

use serde::Deserialize;
use serde_json::json;

use super::joined;
use super::nodes::Connection;
use crate::forge::github::GitHub;
use crate::forge::{Check, CheckState, ForgeError};
use crate::model::text::clip;
use crate::model::{CommitId, UnreadChecks, VerificationFailure};

/// Some checks put their whole log into their output.
const LONGEST_OUTPUT: usize = 16 << 10;
const COMMITS_IN_A_QUERY: usize = 25;

const CONTEXTS: &str = "
fragment Checks on Commit { statusCheckRollup { contexts(first: 100) {
  pageInfo { hasNextPage endCursor }
  nodes {
    ... on CheckRun { name conclusion title summary detailsUrl }
    ... on StatusContext { context state description targetUrl }
  }
} } }";

#[derive(Default)]
pub struct Checks {
    pub failures: Vec<VerificationFailure>,
    pub unread: Option<UnreadChecks>,
    pub warnings: Vec<String>,
}

/// A check run or a status, in REST's words or in GraphQL's.
#[derive(Deserialize)]
struct WireCheck {
    #[serde(alias = "context")]
    name: String,
    #[serde(alias = "state")]
    conclusion: Option<String>,
    #[serde(alias = "detailsUrl", alias = "target_url", alias = "targetUrl")]
    details_url: Option<String>,
    output: Option<Output>,
    #[serde(flatten)]
    words: Output,
}

#[derive(Deserialize)]
struct Output {
    title: Option<String>,
    #[serde(alias = "description")]
    summary: Option<String>,
    text: Option<String>,
}

impl WireCheck {
    /// A cancelled run has none, and is no failure: a newer push cancels them all the time.
    fn state(&self) -> Option<CheckState> {
        match self.conclusion.as_deref().map(str::to_lowercase).as_deref() {
            // One that needs an action has not finished, and blocks a merge.
            None | Some("pending" | "expected" | "action_required") => Some(CheckState::Running),
            Some("failure" | "error" | "timed_out" | "startup_failure") => Some(CheckState::Failed),
            Some("success" | "neutral" | "skipped") => Some(CheckState::Passed),
            Some(_) => None,
        }
    }

    fn summary(&self) -> String {
        let Output { title, summary, text } = self.output.as_ref().unwrap_or(&self.words);
        let parts = [title, summary, text].into_iter().filter_map(Option::as_deref);
        let parts: Vec<_> = parts.filter(|part| !part.is_empty()).collect();
        clip(&parts.join("\n\n"), LONGEST_OUTPUT).into()
    }

    fn into_check(self) -> Option<Check> {
        let (state, summary) = (self.state()?, self.summary());
        Some(Check { name: self.name, url: self.details_url, state, summary })
    }

    fn failure(self, commit: &str) -> Option<VerificationFailure> {
        self.state().filter(|state| *state == CheckState::Failed)?;
        let summary = self.summary();
        let text = if summary.is_empty() { self.conclusion?.to_lowercase() } else { summary };
        let commit = Some(commit.to_owned());
        Some(VerificationFailure { name: self.name, commit, text, url: self.details_url })
    }
}

impl GitHub {
    pub fn checks(&self, commit: &CommitId) -> Result<Vec<Check>, ForgeError> {
        let [runs, statuses] = self.runs_and_statuses(commit);
        Ok(runs?.into_iter().chain(statuses?).filter_map(WireCheck::into_check).collect())
    }

    fn runs_and_statuses(&self, commit: &CommitId) -> [Result<Vec<WireCheck>, ForgeError>; 2] {
        #[derive(Deserialize)]
        struct Page {
            #[serde(alias = "statuses")]
            check_runs: Vec<WireCheck>,
        }

        let read = |list| {
            let pages = self.get_pages::<Page>(&format!("commits/{commit}/{list}"))?;
            Ok(pages.into_iter().flat_map(|page| page.check_runs).collect())
        };
        thread::scope(|scope| {
            let runs = scope.spawn(|| read("check-runs"));
            let statuses = read("status");
            [joined(runs), statuses]
        })
    }

    pub(super) fn failures_of(&self, head: &CommitId) -> Checks {
        let [runs, statuses] = self.runs_and_statuses(head);
        let mut checks = Checks::default();
        for (what, read) in [("checks", runs), ("statuses", statuses)] {
            match read {
                Ok(all) => {
                    checks
                        .failures
                        .extend(all.into_iter().filter_map(|it| it.failure(head.as_str())));
                }
                Err(cause) => {
                    let why = format!("could not read the {what} of {}: {cause}", head.short());
                    checks.warnings.push(why.clone());
                    checks.unread = checks.unread.max(Some(match cause {
                        ForgeError::NotFound { .. } | ForgeError::Refused { .. } => {
                            UnreadChecks::Refused(why)
                        }
                        _ => UnreadChecks::ForNow(why),
                    }));
                }
            }
        }
        checks
    }

    pub(super) fn failures_of_older(&self, commits: &[String]) -> Checks {
        #[derive(Deserialize)]
        struct Data {
            repository: HashMap<String, Option<Commit>>,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Commit {
            status_check_rollup: Option<Rollup>,
        }
        #[derive(Deserialize)]
        struct Rollup {
            contexts: Connection<WireCheck>,
        }

        let mut checks = Checks::default();
        let mut gaps = Vec::new();
        for commits in commits.chunks(COMMITS_IN_A_QUERY) {
            let fields = commits.iter().enumerate().map(|(index, commit)| {
                format!("c{index}: object(oid: {}) {{ ...Checks }}\n", json!(commit))
            });
            let mut read =
                match self.query_repository::<Data>(&fields.collect::<String>(), CONTEXTS) {
                    Ok(read) => read,
                    Err(cause) => {
                        gaps.push(cause.to_string());
                        break;
                    }
                };
            gaps.append(&mut read.errors);
            for (index, commit) in commits.iter().enumerate() {
                let found = read.data.repository.remove(&format!("c{index}")).flatten();
                let Some(Rollup { contexts }) = found.and_then(|it| it.status_check_rollup) else {
                    continue;
                };
                gaps.extend(contexts.next_page().map(|_| format!("{commit} has more than 100")));
                checks.failures.extend(contexts.into_iter().filter_map(|it| it.failure(commit)));
            }
        }
        let warning = |gap| format!("could not read all the checks of older heads: {gap}");
        checks.warnings.extend(gaps.first().map(warning));
        checks
    }
}
