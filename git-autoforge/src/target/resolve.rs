//! Which pull request or branch the user's argument names.

use crate::forge::{self, ForgeError, Hint, Host, PrState, PullRequest, RemoteChoice, Subject};
use crate::git::Repo;
use crate::model::{BranchName, Error, Exit, PrNumber, RepoName, Result};
use crate::ui::Progress;

/// What the argument of [`super::Target::find`] is about.
pub fn subject_of(repo: &Repo, choice: &RemoteChoice, target: Option<&str>) -> Option<Subject> {
    if let Some((address, _)) = target.and_then(forge::parse_change_url) {
        return Some(Subject::In(address.name));
    }
    if let Some(number) = target.and_then(|target| number_in(target, None).ok()?) {
        return Some(Subject::PullRequest(number));
    }
    let branch = branch_named(repo, choice, target).ok()?;
    let tracked = tracked_pull_request(repo, choice.address.as_ref()?.provider, &branch).ok()?;
    Some(tracked.map_or(Subject::Branch(branch), Subject::PullRequest))
}

/// A branch that was checked out from someone else's fork tracks the pull request's ref.
fn tracked_pull_request(
    repo: &Repo,
    provider: &dyn forge::Provider,
    branch: &BranchName,
) -> Result<Option<PrNumber>> {
    let tracked = repo.config_value(&format!("branch.{branch}.merge"))?;
    Ok(tracked.and_then(|name| provider.parse_head_ref(&name)))
}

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

/// The pull request that the user named by number. `command` is what they typed before it.
pub fn named_pull_request(host: &dyn Host, number: PrNumber, command: &str) -> Result<PullRequest> {
    pull_request(host, number).map_err(|error| {
        // In a fork's clone, the number is more likely to be one of the parent's pull requests.
        let is_fork = || host.repository().is_ok_and(|it| it.parent.is_some());
        let is_issue = || host.issue(number.0).is_ok_and(|issue| !issue.is_pull_request);
        let pulls = (error.exit == Exit::Usage && is_issue())
            .then(|| host.open_pull_requests_about(number.0).ok())
            .flatten();
        match pulls.as_deref().map(|pulls| closing_issue(host, pulls, number.0)) {
            Some(pulls) if !(pulls.is_empty() && is_fork()) => is_an_issue(number, &pulls, command),
            _ => error,
        }
    })
}

fn is_an_issue(issue: PrNumber, pulls: &[&PullRequest], command: &str) -> Error {
    let problem = format!("{issue} is an issue, not a pull request");
    let Some(newest) = pulls.first() else {
        return Error::usage(format!("{problem}, and no open pull request closes it"))
            .with_next(format!("git autoforge run {}", issue.0));
    };
    let numbers: Vec<_> = pulls.iter().map(|pull| pull.number.to_string()).collect();
    let which = if pulls.len() == 1 { "request is" } else { "requests are" };
    Error::usage(format!("{problem}; its open pull {which} {}", numbers.join(", ")))
        .with_next(format!("git autoforge {command} {}", newest.number.0))
}

/// Those of `pulls` that say they close the issue.
pub fn closing_issue<'a>(
    host: &dyn Host,
    pulls: &'a [PullRequest],
    issue: u64,
) -> Vec<&'a PullRequest> {
    let (syntax, home) = (host.provider().syntax(), host.name());
    let closes = |pull: &&PullRequest| {
        syntax.issues_closed_by(&pull.title, &pull.body, Some(&home)).contains(&issue)
    };
    pulls.iter().filter(closes).collect()
}

fn pull_request(host: &dyn Host, number: PrNumber) -> Result<PullRequest> {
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
    Error::usage(format!("{problem}; this clone works against a fork of {parent}")).with_next(
        format!(
            "git remote add upstream {}/{parent}.git; git config autoforge.forge.remote upstream",
            host.address().server_url()
        ),
    )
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
    let fork = choice.fork.iter().map(|fork| &fork.remote);
    let mut remotes = choice.remote.iter().map(|remote| &remote.name).chain(fork);
    match remotes.find_map(|remote| target.strip_prefix(remote)?.strip_prefix('/')) {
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
    if let Some(program) = provider.missing_program() {
        progress.warn(&format!(
            "{program} is not installed, so the branch is assumed to have no pull request"
        ));
        return Ok(None);
    }
    if let Some(number) = tracked_pull_request(repo, provider, branch)? {
        return pull_request(host, number).map(Some);
    }
    let mut owners = vec![host.repository()?.name.owner().to_lowercase()];
    let forks = choice.remotes_on(host.address().host);
    owners.extend(forks.map(|(_, address)| address.name.owner().to_lowercase()));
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
