//! The open pull requests that mention an issue or a pull request.

use serde::Deserialize;
use serde_json::Value;

use super::nodes::{Actor, Connection};
use crate::forge::github::GitHub;
use crate::forge::{Account, ForgeError, PrState, PullRequest};
use crate::model::{BranchName, CommitId, PrNumber, RepoName};

const MENTIONS: &str = "locked timelineItems(first: 100, itemTypes: [CROSS_REFERENCED_EVENT]) {
  pageInfo { hasNextPage endCursor }
  nodes { ... on CrossReferencedEvent { isCrossRepository source { ... on PullRequest {
    number url state isDraft title body author { __typename login }
    baseRefName headRefName headRefOid headRepository { nameWithOwner }
  } } } }
}";

#[derive(Deserialize)]
struct Data {
    repository: Repository,
}

#[derive(Deserialize)]
struct Repository {
    item: Item,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Item {
    locked: bool,
    timeline_items: Connection<Mention>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Mention {
    is_cross_repository: bool,
    /// Empty if an issue made the mention.
    source: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct OpenPull {
    number: PrNumber,
    url: String,
    is_draft: bool,
    title: String,
    body: String,
    author: Option<Actor>,
    base_ref_name: BranchName,
    head_ref_name: BranchName,
    head_ref_oid: CommitId,
    head_repository: Option<HeadRepository>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct HeadRepository {
    name_with_owner: RepoName,
}

impl From<OpenPull> for PullRequest {
    fn from(pull: OpenPull) -> Self {
        Self {
            number: pull.number,
            url: pull.url,
            state: PrState::Open,
            draft: pull.is_draft,
            title: pull.title,
            body: pull.body,
            author: pull.author.map(Account::from),
            base: pull.base_ref_name,
            branch: pull.head_ref_name,
            head: pull.head_ref_oid,
            head_repository: pull.head_repository.map(|it| it.name_with_owner),
            labels: Vec::new(),
            assignees: Vec::new(),
            requested_reviewers: Vec::new(),
            milestone: None,
        }
    }
}

impl GitHub {
    /// One call. `None` if its answer may be incomplete.
    pub(in crate::forge::github) fn open_pull_requests_mentioning(
        &self,
        number: u64,
    ) -> Result<Option<Vec<PullRequest>>, ForgeError> {
        let fields = format!(
            "item: issueOrPullRequest(number: {number}) \
             {{ ... on Issue {{ {MENTIONS} }} ... on PullRequest {{ {MENTIONS} }} }}"
        );
        let read = self.query_repository::<Data>(&fields, "")?;
        let Item { locked, timeline_items: mentions } = read.data.repository.item;
        // A locked conversation may not record mentions.
        if locked || mentions.next_page().is_some() || !read.errors.is_empty() {
            return Ok(None);
        }
        let is_open_here = |it: &Mention| !it.is_cross_repository && it.source["state"] == "OPEN";
        let open = mentions.into_iter().filter(is_open_here);
        Ok(open.map(|it| OpenPull::deserialize(it.source).ok().map(Into::into)).collect())
    }
}
