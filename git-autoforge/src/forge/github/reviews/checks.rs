//! Checks and statuses that failed.

use std::collections::HashMap;
use std::thread;

use serde::Deserialize;
use serde_json::json;

use super::joined;
use super::nodes::Connection;
use crate::forge::ForgeError;
use crate::forge::github::GitHub;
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
struct Check {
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

impl Check {
    /// A cancelled run is not one: a newer push cancels them all the time.
    fn failure(self, commit: &str) -> Option<VerificationFailure> {
        let conclusion = self.conclusion?.to_lowercase();
        if !["failure", "error", "timed_out", "startup_failure"].contains(&conclusion.as_str()) {
            return None;
        }
        let Output { title, summary, text } = self.output.unwrap_or(self.words);
        let said = [title, summary, text].into_iter().flatten().filter(|part| !part.is_empty());
        let said = said.collect::<Vec<_>>().join("\n\n");
        let text = if said.is_empty() { conclusion } else { clip(&said, LONGEST_OUTPUT).into() };
        let commit = Some(commit.to_owned());
        Some(VerificationFailure { name: self.name, commit, text, url: self.details_url })
    }
}

impl GitHub {
    pub(super) fn failures_of(&self, head: &CommitId) -> Checks {
        #[derive(Deserialize)]
        struct Page {
            #[serde(alias = "statuses")]
            check_runs: Vec<Check>,
        }

        let read = |list| self.get_pages::<Page>(&self.path(&format!("commits/{head}/{list}")));
        let (runs, statuses) = thread::scope(|scope| {
            let runs = scope.spawn(|| read("check-runs"));
            let statuses = read("status");
            (joined(runs), statuses)
        });
        let mut checks = Checks::default();
        for (what, pages) in [("checks", runs), ("statuses", statuses)] {
            match pages {
                Ok(pages) => {
                    let all = pages.into_iter().flat_map(|page| page.check_runs);
                    checks.failures.extend(all.filter_map(|check| check.failure(head.as_str())));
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
            contexts: Connection<Check>,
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
