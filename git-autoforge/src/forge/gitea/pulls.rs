//! Pull requests: reading, opening and closing them.

use std::cmp::Reverse;
use std::time::Duration;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::Gitea;
use super::wire::{List, NamedRepository, User, account, logins};
use crate::forge::api::{Method, encode};
use crate::forge::{ForgeError, NewPullRequest, PrState, PullRequest};
use crate::model::{BranchName, CommitId, PrNumber, RepoName};
use crate::process::interrupt;

/// Gitea has no draft flag. A pull request is a draft if its title starts with this.
pub const DRAFT_PREFIX: &str = "WIP: ";
/// Gitea cannot list by branch, and a list of every closed one can take minutes.
const CLOSED_SEARCHED: usize = 200;
/// Gitea looks for a duplicate, compares the branches, and only then stores a new pull request.
/// Until it has, it would accept a second one.
const TIME_TO_CREATE: Duration = Duration::from_secs(5);

#[derive(Deserialize)]
struct WirePull {
    number: PrNumber,
    html_url: String,
    state: String,
    merged: bool,
    #[serde(default)]
    draft: bool,
    title: String,
    body: String,
    user: Option<User>,
    base: End,
    head: End,
    labels: List<Label>,
    assignees: List<User>,
    #[serde(default)]
    requested_reviewers: List<User>,
    milestone: Option<Milestone>,
}

#[derive(Deserialize)]
struct End {
    /// The branch's name, even once it is deleted. Empty for a push to `refs/for/`.
    label: String,
    /// The branch, or `refs/pull/N/head` once that is deleted.
    #[serde(default, rename = "ref")]
    name: String,
    sha: String,
    repo: Option<NamedRepository>,
}

#[derive(Deserialize)]
struct Label {
    name: String,
}

#[derive(Deserialize)]
struct Milestone {
    id: u64,
}

impl TryFrom<WirePull> for PullRequest {
    type Error = ForgeError;

    fn try_from(wire: WirePull) -> Result<Self, ForgeError> {
        let number = wire.number;
        let damaged = |what: &str| ForgeError::Refused {
            status: 200,
            message: format!("Gitea no longer knows the {what} of {number}"),
        };
        let ends = wire.head.repo.as_ref().zip(wire.base.repo.as_ref());
        let is_from_fork = ends.is_some_and(|(head, base)| head.full_name != base.full_name);
        let (branch, head_repository) = match wire.head.label.as_str() {
            "" => (format!("pull/{}/head", number.0), None),
            // We may have no remote through which to see that a fork has lost the branch.
            _ if is_from_fork && wire.head.name.starts_with("refs/pull/") => {
                (wire.head.label, None)
            }
            _ => (wire.head.label, wire.head.repo.map(|repository| repository.full_name)),
        };
        Ok(Self {
            number,
            url: wire.html_url,
            state: match (wire.merged, wire.state.as_str()) {
                (true, _) => PrState::Merged,
                (false, "open") => PrState::Open,
                (false, _) => PrState::Closed,
            },
            draft: wire.draft,
            title: without_draft_prefix(&wire.title).to_owned(),
            body: wire.body,
            author: account(wire.user),
            base: wire.base.label.parse().map_err(|_| damaged("base"))?,
            branch: branch.parse().map_err(|_| damaged("branch"))?,
            head: wire.head.sha.parse::<CommitId>().map_err(|_| damaged("head"))?,
            head_repository,
            labels: wire.labels.items().map(|label| label.name).collect(),
            assignees: logins(wire.assignees),
            requested_reviewers: logins(wire.requested_reviewers),
            milestone: wire.milestone.map(|milestone| milestone.id),
        })
    }
}

/// An agent that copied the prefix from the old title would make its replacement a draft.
fn without_draft_prefix(title: &str) -> &str {
    let rest = ["WIP:", "[WIP]"].iter().find_map(|prefix| {
        let (start, rest) = title.split_at_checked(prefix.len())?;
        start.eq_ignore_ascii_case(prefix).then(|| rest.trim_start())
    });
    rest.filter(|rest| !rest.is_empty()).unwrap_or(title)
}

impl Gitea {
    pub(super) fn pull(&self, number: PrNumber) -> Result<PullRequest, ForgeError> {
        self.get::<WirePull>(&format!("pulls/{}", number.0))?.try_into()
    }

    /// Those that `keep` accepts, in the server's order, read until there are at least `enough`.
    pub(super) fn pulls(
        &self,
        query: &str,
        enough: usize,
        keep: impl Fn(&PullRequest) -> bool,
    ) -> Result<Vec<PullRequest>, ForgeError> {
        let mut found: Vec<PullRequest> = Vec::new();
        if !self.details()?.can_have_pulls {
            return Ok(found);
        }
        self.each_page(&format!("pulls?{query}"), |page: List<WirePull>| {
            let items = page.len();
            // One without a head can be neither judged nor replaced, and must not hide the rest.
            for pull in page.items().flat_map(PullRequest::try_from).filter(&keep) {
                // One that is opened between two pages pushes another onto both.
                if found.iter().all(|known| known.number != pull.number) {
                    found.push(pull);
                }
            }
            (found.len() < enough).then_some(items)
        })?;
        Ok(found)
    }

    /// Newest first.
    pub(super) fn open_pulls(&self, filter: &str) -> Result<Vec<PullRequest>, ForgeError> {
        let mut pulls = self.pulls(&format!("state=open{filter}"), usize::MAX, |_| true)?;
        pulls.sort_by_key(|pull| Reverse(pull.number));
        Ok(pulls)
    }

    pub(super) fn pulls_from(
        &self,
        owner: &str,
        branch: &BranchName,
    ) -> Result<Vec<PullRequest>, ForgeError> {
        // In this order, one that is closed meanwhile is found twice and not missed.
        let open = self.open_pulls("")?;
        let mut pulls = self.pulls("state=closed&sort=recentupdate", CLOSED_SEARCHED, |_| true)?;
        if pulls.len() >= CLOSED_SEARCHED {
            pulls.extend(self.one_into_default_branch(owner, branch)?);
        }
        pulls.extend(open);
        pulls.retain(|pull| {
            let home = pull.head_repository.as_ref();
            pull.branch == *branch && home.is_some_and(|it| it.owner().eq_ignore_ascii_case(owner))
        });
        pulls.sort_by_key(|pull| Reverse(pull.number));
        pulls.dedup_by_key(|pull| pull.number);
        Ok(pulls)
    }

    /// Returns a pull request from the branch into the default branch, of any age and state. If
    /// there are several, the server chooses one.
    fn one_into_default_branch(
        &self,
        owner: &str,
        branch: &BranchName,
    ) -> Result<Option<PullRequest>, ForgeError> {
        let base = encode(self.details()?.repository.default_branch.as_str());
        let head = match owner.eq_ignore_ascii_case(self.name().owner()) {
            true => encode(branch.as_str()),
            false => encode(&format!("{owner}:{branch}")),
        };
        match self.get::<WirePull>(&format!("pulls/{base}/{head}")) {
            Ok(pull) => Ok(pull.try_into().ok()),
            Err(ForgeError::NotFound { .. }) => Ok(None),
            Err(error) => Err(error),
        }
    }

    pub(super) fn create(
        &self,
        new: &NewPullRequest,
        from: &RepoName,
    ) -> Result<PullRequest, ForgeError> {
        if new.is_repeat {
            interrupt::sleep(TIME_TO_CREATE);
        }
        let title = match new.draft {
            true => format!("{DRAFT_PREFIX}{}", without_draft_prefix(&new.title)),
            false => new.title.clone(),
        };
        let head = format!("{}:{}", from.owner(), new.branch);
        let body = json!({"title": title, "body": new.body, "base": new.base, "head": head});
        let created = self.write::<WirePull>(Method::POST, "pulls", &body)?;
        // It exists by now, so this must not count as a refusal.
        created.try_into().map_err(|error: ForgeError| ForgeError::Unanswered(error.to_string()))
    }

    /// `state` is `open` or `closed`.
    pub(super) fn set_state(&self, number: PrNumber, state: &str) -> Result<(), ForgeError> {
        #[derive(Deserialize)]
        struct Changed {
            state: String,
        }
        let rest = format!("pulls/{}", number.0);
        let now = self.write::<Changed>(Method::PATCH, &rest, &json!({"state": state}))?.state;
        if now != state {
            let message = format!("Gitea accepted the change to {number}, but shows it as {now}");
            return Err(ForgeError::Unanswered(message));
        }
        Ok(())
    }

    pub(super) fn set_base(&self, number: PrNumber, base: &BranchName) -> Result<(), ForgeError> {
        let rest = format!("pulls/{}", number.0);
        self.write::<IgnoredAny>(Method::PATCH, &rest, &json!({"base": base})).map(drop)
    }

    /// One at a time, because a request stops at the first person who cannot be asked.
    pub(super) fn request_reviewers(
        &self,
        number: PrNumber,
        logins: &[String],
    ) -> Result<(), ForgeError> {
        let rest = format!("pulls/{}/requested_reviewers", number.0);
        let mut outcome = Ok(());
        for login in logins {
            match self.write::<IgnoredAny>(Method::POST, &rest, &json!({"reviewers": [login]})) {
                Ok(_) => {}
                Err(refusal @ (ForgeError::Refused { .. } | ForgeError::NotFound { .. })) => {
                    outcome = Err(refusal);
                }
                Err(error) => return Err(error),
            }
        }
        outcome
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    fn pull(title: &str, head: Value) -> Result<PullRequest, ForgeError> {
        let wire = json!({
            "number": 4, "html_url": "", "state": "open", "merged": false, "title": title, "body": "",
            "base": {"label": "main", "sha": ""}, "head": head, "labels": null, "assignees": null,
        });
        serde_json::from_value::<WirePull>(wire).unwrap().try_into()
    }

    fn head(label: &str) -> Value {
        json!({"label": label, "ref": "refs/pull/4/head", "sha": "a".repeat(40), "repo": {"full_name": "o/r"}})
    }

    #[test]
    fn a_deleted_branch_keeps_its_name_and_a_push_for_review_has_no_home() {
        let deleted = pull("t", head("fix/it")).unwrap();
        assert_eq!(deleted.branch.as_str(), "fix/it");
        assert!(deleted.head_repository.is_some());
        let pushed = pull("t", head("")).unwrap();
        assert_eq!((pushed.branch.as_str(), pushed.head_repository), ("pull/4/head", None));
    }

    #[test]
    fn a_missing_head_is_an_error_that_names_the_pull_request() {
        let error = pull("t", json!({"label": "b", "sha": ""})).unwrap_err();
        assert_eq!(error.to_string(), "Gitea no longer knows the head of #4");
    }

    #[test]
    fn a_title_is_read_without_its_draft_prefix() {
        for (stored, read) in
            [("WIP: a", "a"), ("[wip]a", "a"), ("WIP:", "WIP:"), ("Wipe", "Wipe"), ("修复", "修复")]
        {
            assert_eq!(pull(stored, head("b")).unwrap().title, read);
        }
    }
}
