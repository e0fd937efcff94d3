//! The failed checks of a pull request's earlier heads.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::json;

use super::nodes::Connection;
use crate::forge::Check;
use crate::forge::discussion::Discussion;
use crate::forge::github::GitHub;
use crate::forge::github::checks::WireCheck;

const COMMITS_IN_A_QUERY: usize = 25;

const CONTEXTS: &str = "
fragment Checks on Commit { statusCheckRollup { contexts(first: 100) {
  pageInfo { hasNextPage endCursor }
  nodes {
    ... on CheckRun { name conclusion title summary detailsUrl }
    ... on StatusContext { context state description targetUrl }
  }
} } }";

impl GitHub {
    pub(super) fn add_older_failures(
        &self,
        discussion: &mut Discussion,
        commits: &[String],
        reviewers: &[String],
    ) {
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
                let checks =
                    contexts.into_iter().map(|it| Check::from(it).read_as_a_review(reviewers));
                discussion.failed_checks.extend(checks.filter_map(|check| check.failure(commit)));
            }
        }
        let warning = |gap| format!("could not read all the checks of older heads: {gap}");
        discussion.warnings.extend(gaps.first().map(warning));
    }
}
