//! Which pull request or branch the operator's words name.

use crate::forge::github::GitHub;
use crate::forge::locate::{RemoteChoice, github_address};
use crate::forge::{ForgeError, PrState, PullRequest};
use crate::git::Repo;
use crate::model::{BranchName, Error, PrNumber, RepoName, Result};
use crate::ui::Progress;

/// The number in `12`, `#12` or a pull request's URL.
pub fn number_in(target: &str, api: Option<&GitHub>) -> Result<Option<PrNumber>> {
    let Some((repository, rest)) =
        target.strip_prefix("https://").and_then(|url| url.split_once("/pull/"))
    else {
        return Ok(target.strip_prefix('#').unwrap_or(target).parse().ok().map(PrNumber));
    };
    let is_here =
        |api: &GitHub| repository.eq_ignore_ascii_case(&format!("{}/{}", api.host(), api.name()));
    if !api.is_some_and(|api| is_here(api) || (api.repository().is_ok() && is_here(api))) {
        return Err(Error::usage(format!("{target} is not in this clone's repository"))
            .with_next("run it in a clone of that repository (`gh repo clone`), or choose the remote with `git config autoforge.forge.remote NAME`"));
    }
    Ok(rest.split(['/', '#', '?']).next().and_then(|number| number.parse().ok()).map(PrNumber))
}

pub fn pull_request(api: &GitHub, number: PrNumber) -> Result<PullRequest> {
    let parent = &api.repository()?.parent;
    match api.pull_request(number) {
        Err(ForgeError::Refused { status: 404, .. }) => {
            let missing = format!("{} has no pull request {number}", api.name());
            Err(match parent {
                Some(parent) => look_upstream(&missing, api, parent),
                None => Error::usage(missing).with_next("gh autoforge status"),
            })
        }
        other => Ok(other?),
    }
}

fn look_upstream(problem: &str, api: &GitHub, parent: &RepoName) -> Error {
    Error::usage(format!("{problem}; this clone works against a fork of {parent}")).with_next(format!(
        "git remote add upstream https://{}/{parent}.git; git config autoforge.forge.remote upstream",
        api.host()
    ))
}

pub fn branch_named(
    repo: &Repo,
    choice: &RemoteChoice,
    target: Option<&str>,
) -> Result<BranchName> {
    let Some(target) = target else {
        return repo.current_branch()?.ok_or_else(|| {
            Error::usage("HEAD is not on a branch").with_next("name a pull request or a branch")
        });
    };
    let branch: BranchName = target.strip_prefix("refs/heads/").unwrap_or(target).parse()?;
    match choice
        .remote
        .as_ref()
        .and_then(|remote| target.strip_prefix(&remote.name)?.strip_prefix('/'))
    {
        Some(on_remote) if repo.resolve(&branch.to_ref())?.is_none() => on_remote.parse(),
        _ => Ok(branch),
    }
}

/// The branch's open pull request, else its latest, in the repository or any fork that is a remote here.
pub fn pull_request_from(
    repo: &Repo,
    api: &GitHub,
    choice: &RemoteChoice,
    branch: &BranchName,
    progress: &Progress,
) -> Result<Option<PullRequest>> {
    if !crate::forge::github::is_installed() {
        progress.warn("gh is not installed, so the branch is taken to have no pull request");
        return Ok(None);
    }
    // `gh pr checkout` leaves this on the branch of someone else's fork.
    let upstream = repo.config_value(&format!("branch.{branch}.merge"))?.unwrap_or_default();
    if let Some(number) = upstream
        .strip_prefix("refs/pull/")
        .and_then(|rest| rest.strip_suffix("/head")?.parse().ok())
    {
        return pull_request(api, PrNumber(number)).map(Some);
    }
    let mut owners = vec![api.repository()?.name.owner().to_lowercase()];
    let forks =
        choice.all.iter().filter_map(github_address).filter(|address| address.host == api.host());
    owners.extend(forks.map(|address| address.name.owner().to_lowercase()));
    owners.sort();
    owners.dedup();
    let mut pulls = Vec::new();
    for owner in owners {
        pulls.extend(api.pull_requests_from(&owner, branch)?);
    }
    // Taken for a plain branch, it would be replanned without any of its reviews.
    if let Some(parent) = api.repository()?.parent.as_ref().filter(|_| pulls.is_empty()) {
        let upstream = api.for_repository(parent.clone());
        let there = upstream.pull_requests_from(api.name().owner(), branch)?;
        if let Some(pull) = there.iter().find(|pull| pull.state == PrState::Open) {
            return Err(look_upstream(
                &format!("{branch} is the branch of {}", pull.url),
                api,
                parent,
            ));
        }
    }
    Ok(pulls.into_iter().max_by_key(|pull| (pull.state == PrState::Open, pull.number)))
}
