//! Pull requests: reading, opening and closing them.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::GitHub;
use super::wire::{NamedRepository, User, account};
use crate::forge::api::{Method, encode};
use crate::forge::{ForgeError, NewPullRequest, PrState, PullRequest, Which};
use crate::model::{BranchName, CommitId, PrNumber, RepoName};

#[derive(Deserialize)]
struct WirePull {
    number: PrNumber,
    html_url: String,
    state: String,
    merged_at: Option<String>,
    draft: Option<bool>,
    title: String,
    body: Option<String>,
    user: Option<User>,
    base: End,
    head: End,
    labels: Vec<Label>,
    assignees: Option<Vec<User>>,
    requested_reviewers: Option<Vec<User>>,
    milestone: Option<Milestone>,
}

#[derive(Deserialize)]
struct End {
    #[serde(rename = "ref")]
    branch: BranchName,
    sha: CommitId,
    repo: Option<NamedRepository>,
}

#[derive(Deserialize)]
struct Label {
    name: String,
}

#[derive(Deserialize)]
struct Milestone {
    number: u64,
}

impl From<WirePull> for PullRequest {
    fn from(wire: WirePull) -> Self {
        let logins =
            |users: Option<Vec<User>>| users.into_iter().flatten().map(|user| user.login).collect();
        Self {
            number: wire.number,
            url: wire.html_url,
            state: match (wire.merged_at, wire.state.as_str()) {
                (Some(_), _) => PrState::Merged,
                (None, "open") => PrState::Open,
                (None, _) => PrState::Closed,
            },
            draft: wire.draft.unwrap_or_default(),
            title: wire.title,
            body: wire.body.unwrap_or_default(),
            author: account(wire.user),
            base: wire.base.branch,
            branch: wire.head.branch,
            head: wire.head.sha,
            head_repository: wire.head.repo.map(|repository| repository.full_name),
            labels: wire.labels.into_iter().map(|label| label.name).collect(),
            assignees: logins(wire.assignees),
            requested_reviewers: logins(wire.requested_reviewers),
            milestone: wire.milestone.map(|milestone| milestone.number),
        }
    }
}

impl GitHub {
    pub fn pull_request(&self, number: PrNumber) -> Result<PullRequest, ForgeError> {
        self.get::<WirePull>(&format!("pulls/{}", number.0)).map(Into::into)
    }

    /// The pull requests from one branch, in any state, newest first.
    pub fn pull_requests_from(
        &self,
        owner: &str,
        branch: &BranchName,
    ) -> Result<Vec<PullRequest>, ForgeError> {
        let head = encode(&format!("{owner}:{branch}"));
        let mut found = self.pull_requests(&format!("state=all&head={head}"))?;
        // GitHub ignores a filter that it cannot make sense of, and lists everything.
        found.retain(|pull| &pull.branch == branch);
        Ok(found)
    }

    /// Newest first.
    pub fn open_pull_requests(&self) -> Result<Vec<PullRequest>, ForgeError> {
        self.pull_requests("state=open")
    }

    pub fn has_pull_requests(&self, which: Which) -> Result<bool, ForgeError> {
        let state = if which == Which::Open { "open" } else { "all" };
        let path = format!("pulls?state={state}&per_page=1");
        Ok(!self.get::<Vec<IgnoredAny>>(&path)?.is_empty())
    }

    pub fn pull_requests_onto(&self, branch: &BranchName) -> Result<Vec<PullRequest>, ForgeError> {
        let mut found =
            self.pull_requests(&format!("state=open&base={}", encode(branch.as_str())))?;
        found.retain(|pull| &pull.base == branch);
        Ok(found)
    }

    /// One call, and a second if more than a hundred are open. GitHub records a mention some time
    /// after it is made, so the newest hundred are always included.
    pub fn open_pull_requests_about(&self, number: u64) -> Result<Vec<PullRequest>, ForgeError> {
        let (newest, has_more) = self.get_first::<WirePull>("pulls?state=open")?;
        let mut pulls: Vec<PullRequest> = newest.into_iter().map(Into::into).collect();
        if has_more {
            match self.open_pull_requests_mentioning(number) {
                Ok(Some(older)) => pulls.extend(older),
                Ok(None) | Err(_) => return self.open_pull_requests(),
            }
        }
        Ok(newest_first(pulls))
    }

    fn pull_requests(&self, query: &str) -> Result<Vec<PullRequest>, ForgeError> {
        let pulls = self.get_all::<WirePull>(&format!("pulls?{query}"))?;
        // One that is opened between two pages pushes another onto both.
        Ok(newest_first(pulls.into_iter().map(Into::into).collect()))
    }

    pub fn open(&self, new: &NewPullRequest, from: &RepoName) -> Result<PullRequest, ForgeError> {
        let mut body = json!({
            "title": new.title,
            "body": new.body,
            "base": new.base,
            "head": format!("{}:{}", from.owner(), new.branch),
            "draft": new.draft,
        });
        let is_from_a_fork = from != self.name();
        if is_from_a_fork {
            // The owner alone does not identify a fork that is in the same organisation.
            body["head_repo"] = json!(from);
        }
        let created = match self.create::<WirePull>("pulls", &body) {
            // By default maintainers may push to the branch, which not every token can grant.
            Err(ForgeError::Refused { status: 422, .. }) if is_from_a_fork => {
                body["maintainer_can_modify"] = false.into();
                self.create("pulls", &body)
            }
            first => first,
        };
        created.map(Into::into)
    }

    /// Closes it unmerged, or reopens it.
    pub fn set_state(&self, number: PrNumber, state: PrState) -> Result<(), ForgeError> {
        let open = state == PrState::Open;
        let (wanted, action, other) =
            if open { ("open", "reopening", "closed") } else { ("closed", "close", "open") };
        let (rest, body) = (&format!("pulls/{}", number.0), json!({"state": wanted}));
        let pull = PullRequest::from(self.write::<WirePull>(Method::PATCH, rest, &body, 200)?);
        if (pull.state == PrState::Open) != open {
            let message =
                format!("GitHub accepted the {action} of {number}, but shows it as {other}");
            return Err(self.unconfirmed(message));
        }
        Ok(())
    }

    pub fn set_base(&self, number: PrNumber, base: &BranchName) -> Result<(), ForgeError> {
        let rest = &format!("pulls/{}", number.0);
        self.write::<IgnoredAny>(Method::PATCH, rest, &json!({"base": base}), 200).map(drop)
    }

    /// GitHub refuses them all if one is the author or is not a collaborator.
    pub fn request_reviewers(&self, number: PrNumber, logins: &[String]) -> Result<(), ForgeError> {
        let rest = &format!("pulls/{}/requested_reviewers", number.0);
        let body = json!({"reviewers": logins});
        self.create::<IgnoredAny>(rest, &body).map(drop)
    }
}

/// Keeps the first of any that are listed twice.
fn newest_first(mut pulls: Vec<PullRequest>) -> Vec<PullRequest> {
    pulls.sort_by_key(|pull| std::cmp::Reverse(pull.number));
    pulls.dedup_by_key(|pull| pull.number);
    pulls
}
