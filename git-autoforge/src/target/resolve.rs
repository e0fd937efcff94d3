//! Which pull request or branch the user's argument names.

use crate::forge::{self, ForgeError, Hint, Host, PrState, PullRequest, RemoteChoice};
use crate::git::Repo;
use crate::model::{BranchName, Error, PrNumber, RepoName, Result};
use crate::ui::Progress;

/// The number in `12`, `#12` or a pull request's URL.
pub fn number_in(target: &str, host: Option<&dyn Host>) -> Result<Option<PrNumber>> {
    let Some((named, number)) = forge::parse_change_url(target) else {
        return Ok(target.strip_prefix('#').unwrap_or(target).parse().ok().map(PrNumber));
    };
    if !host.is_some_and(|host| host.is_at(|ours| ours.is(&named.host, &named.name))) {
        return Err(Error::usage(format!("{target} is not in this clone's repository")).with_next(
            format!(
                "run it in a clone of that repository (`{}`), or choose the remote with \
             `git config autoforge.forge.remote NAME`",
                named.provider.hint(Hint::Clone)
            ),
        ));
    }
    Ok(Some(number))
}

pub fn pull_request(host: &dyn Host, number: PrNumber) -> Result<PullRequest> {
    let parent = &host.repository()?.parent;
    match host.pull_request(number) {
        Err(ForgeError::NotFound { .. }) => {
            let missing = format!("{} has no pull request {number}", host.name());
            Err(match parent {
                Some(parent) => look_upstream(&missing, host, parent),
                None => Error::usage(missing).with_next("gh autoforge status"),
            })
        }
        other => Ok(other?),
    }
}

fn look_upstream(problem: &str, host: &dyn Host, parent: &RepoName) -> Error {
    Error::usage(format!("{problem}; this clone works against a fork of {parent}")).with_next(format!(
        "git remote add upstream https://{}/{parent}.git; git config autoforge.forge.remote upstream",
        host.address().host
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
    host: &dyn Host,
    choice: &RemoteChoice,
    branch: &BranchName,
    progress: &Progress,
) -> Result<Option<PullRequest>> {
    let provider = host.provider();
    if !provider.is_installed() {
        let program = provider.program();
        progress.warn(&format!(
            "{program} is not installed, so the branch is assumed to have no pull request"
        ));
        return Ok(None);
    }
    // A branch that was checked out from someone else's fork tracks the pull request's ref.
    let upstream = repo.config_value(&format!("branch.{branch}.merge"))?.unwrap_or_default();
    if let Some(number) = provider.parse_head_ref(&upstream) {
        return pull_request(host, number).map(Some);
    }
    let mut owners = vec![host.repository()?.name.owner().to_lowercase()];
    let forks = choice
        .all
        .iter()
        .filter_map(forge::address_of)
        .filter(|address| address.host == host.address().host);
    owners.extend(forks.map(|address| address.name.owner().to_lowercase()));
    owners.sort();
    owners.dedup();
    let mut pulls = Vec::new();
    for owner in owners {
        pulls.extend(host.pull_requests_from(&owner, branch)?);
    }
    // Treated as a plain branch, it would be replanned without any of its reviews.
    if let Some(parent) = host.repository()?.parent.as_ref().filter(|_| pulls.is_empty()) {
        let upstream = host.for_repository(parent.clone());
        let there = upstream.pull_requests_from(host.name().owner(), branch)?;
        if let Some(pull) = there.iter().find(|pull| pull.state == PrState::Open) {
            return Err(look_upstream(
                &format!("{branch} is the branch of {}", pull.url),
                host,
                parent,
            ));
        }
    }
    Ok(pulls.into_iter().max_by_key(|pull| (pull.state == PrState::Open, pull.number)))
}
