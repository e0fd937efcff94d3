//! The change that a command is pointed at: a pull request, or a branch that has none.

use super::connection::plain_default_branch;
use super::{Brief, Connection, Context, Ground, IssueArgument};
use crate::config::Config;
use crate::evidence;
use crate::forge::github::GitHub;
use crate::forge::locate::{Located, github_address, locate};
use crate::forge::marker::{self, Marker};
use crate::forge::{ForgeError, PrState, PullRequest};
use crate::git::Repo;
use crate::journal::{self, Goal, Place, Source};
use crate::model::{BranchName, CommitId, Error, Evidence, PrNumber, RepoName, Result, TaskId};
use crate::ui::Progress;

pub struct Subject {
    pub place: Place,
    pub head: CommitId,
    pub state: PrState,
    pub pull: Option<PullRequest>,
}

/// Where a new transaction starts from.
pub struct Footing {
    pub ground: Ground,
    pub login: Option<String>,
    pub default_branch: BranchName,
    pub base_branch: BranchName,
    pub base: CommitId,
}

/// Everything that was said about a subject.
#[derive(Default)]
pub struct Reading {
    pub evidence: Evidence,
    pub transcript: String,
    pub reviewers: Vec<String>,
}

impl Footing {
    /// On GitHub if `api` is given, else on the plain forge.
    pub fn new(
        repo: Repo,
        located: &Located,
        api: Option<GitHub>,
        base_branch: Option<BranchName>,
    ) -> Result<Self> {
        let (login, default_branch) = match &api {
            Some(api) => (api.viewer()?, Some(api.repository()?.default_branch.clone())),
            None => (None, plain_default_branch(&repo, located)?),
        };
        let base_branch = base_branch.or_else(|| default_branch.clone()).ok_or_else(|| {
            Error::usage("it is not clear which branch is the default")
                .with_next("name the base with --base BRANCH")
        })?;
        let connection = match api {
            Some(api) => Connection::hosted(located, api, login.as_deref())?,
            None => Connection::plain(&repo, located, base_branch.clone()),
        };
        let base = connection.fetch_base(&repo, &base_branch)?;
        let ground = Ground::new(repo, connection, &base, None)?;
        Ok(Self {
            ground,
            login,
            default_branch: default_branch.unwrap_or_else(|| base_branch.clone()),
            base_branch,
            base,
        })
    }
}

/// The remote and, where it is on GitHub, a client. Only git config bears on these.
pub fn reach(repo: &Repo, progress: &Progress) -> Result<(Located, Option<GitHub>)> {
    let config = Config::with_file(repo, "")?;
    let located = locate(repo, &config)?;
    let api = Connection::client(&located, &config, progress);
    // gh would act on that repository, so the operator may well think that we do.
    if let (Some(api), Ok(named)) = (&api, std::env::var("GH_REPO")) {
        let is_ours = |api: &GitHub| {
            named
                .to_lowercase()
                .trim_end_matches(".git")
                .ends_with(&api.name().as_str().to_lowercase())
        };
        // Reading the repository learns its present name, if it has been renamed.
        if !(named.is_empty() || is_ours(api) || (api.repository().is_ok() && is_ours(api))) {
            return Err(Error::usage(format!(
                "GH_REPO names {named}, but this is a clone of {}",
                api.name()
            ))
            .with_next("unset GH_REPO, or run this in a clone of that repository"));
        }
    }
    Ok((located, api))
}

impl Subject {
    /// `target` is a number, a URL or a branch; with none, the branch that is checked out.
    pub fn find(
        repo: Repo,
        target: Option<&str>,
        base: Option<BranchName>,
        progress: &Progress,
    ) -> Result<(Self, Footing)> {
        let (located, api) = reach(&repo, progress)?;
        let (branch, pull) = match (
            target.and_then(|target| number_in(target, api.as_ref()).transpose()).transpose()?,
            &api,
        ) {
            (Some(number), Some(api)) => {
                pull_request(api, number).map(|pull| (pull.branch.clone(), Some(pull)))?
            }
            _ => {
                let branch = branch_named(&repo, &located, target)?;
                let pull = api
                    .as_ref()
                    .map(|api| pull_request_from(&repo, api, &located, &branch, progress))
                    .transpose()?;
                (branch, pull.flatten())
            }
        };
        let base = base.or_else(|| pull.as_ref().map(|pull| pull.base.clone()));
        let footing = Footing::new(repo, &located, api.filter(|_| pull.is_some()), base)?;
        let subject = match (pull, footing.ground.connection.github()) {
            (Some(pull), Some(hosted)) => {
                let head = hosted.fetch_head(&hosted.standing_of(pull.clone())?, &pull)?;
                Self {
                    place: Place { number: Some(pull.number), url: pull.url.clone(), branch },
                    head,
                    state: pull.state,
                    pull: Some(pull),
                }
            }
            _ => Self::of_branch(&footing, branch)?,
        };
        Ok((subject, footing))
    }

    fn of_branch(footing: &Footing, branch: BranchName) -> Result<Self> {
        if branch == footing.base_branch {
            return Err(Error::usage(format!("{branch} is the base, not a change to it"))
                .with_next("name a pull request or a branch"));
        }
        let place = Place { number: None, url: branch.to_string(), branch };
        let standing = footing.ground.connection.forge().standing(&place)?;
        let head = standing.head.ok_or_else(|| {
            let hint = if place.url.parse::<u64>().is_ok() {
                ", and no GitHub remote to have such a pull request"
            } else {
                ""
            };
            Error::usage(format!("there is no branch {}{hint}", place.branch))
                .with_next("git branch --all")
        })?;
        Ok(Self { place, head, state: standing.state, pull: None })
    }

    /// The subject as it is now, for a place that a transaction already knows.
    pub fn at(ground: &Ground, place: &Place) -> Result<Self> {
        let standing = ground.connection.forge().standing(place)?;
        let head = match (
            standing.newest_head(),
            ground.connection.github().zip(standing.pull_request.as_ref()),
        ) {
            (Some(head), _) if ground.repo.has_commit(head)? => head.clone(),
            (_, Some((hosted, pull))) => hosted.fetch_head(&standing, pull)?,
            _ => ground.connection.forge().fetch(place)?,
        };
        Ok(Self { place: place.clone(), head, state: standing.state, pull: standing.pull_request })
    }

    /// Its reviews. A plain branch has none but those that are given as files.
    pub fn read(
        &self,
        ground: &Ground,
        base: &CommitId,
        include_outsiders: bool,
    ) -> Result<Reading> {
        let (Some(pull), Some(hosted)) = (&self.pull, ground.connection.github()) else {
            return Ok(Reading {
                transcript: self.description(&ground.repo, base)?,
                ..Reading::default()
            });
        };
        let pull = PullRequest { head: self.head.clone(), ..pull.clone() };
        let discussion = hosted.api.discussion(&pull, &ground.config.review)?;
        Ok(Reading {
            evidence: evidence::from_discussion(
                &discussion,
                &ground.config.review,
                include_outsiders,
            ),
            transcript: evidence::transcript(&pull, &discussion, include_outsiders),
            reviewers: discussion.human_reviewers(),
        })
    }

    /// Its own account of itself. A branch has only its commits' subjects.
    fn description(&self, repo: &Repo, base: &CommitId) -> Result<String> {
        Ok(match &self.pull {
            Some(pull) => format!("# {}\n\n{}\n\n{}\n", pull.title, pull.url, pull.body.trim_end()),
            None => {
                let subjects: String = repo
                    .commits_between(base, &self.head)?
                    .iter()
                    .map(|it| format!("- {}\n", it.subject))
                    .collect();
                format!(
                    "# Branch {}\n\nIts commits, oldest first:\n\n{subjects}",
                    self.place.branch
                )
            }
        })
    }

    pub fn as_source(&self, ground: &Ground, reading: &Reading) -> Result<Source> {
        let author = self
            .pull
            .as_ref()
            .and_then(|pull| pull.author.as_ref())
            .map(|author| author.login.clone());
        let state_changes = self
            .place
            .number
            .map(|number| ground.connection.forge().state_changes(number))
            .transpose()?;
        Ok(Source {
            place: self.place.clone(),
            head: self.head.clone(),
            findings_per_round: crate::policy::findings_per_round(&reading.evidence.rounds),
            state_changes: state_changes.unwrap_or(0),
            base: self.pull.as_ref().map(|pull| pull.base.clone()),
            reviewers: reading
                .reviewers
                .iter()
                .filter(|login| Some(*login) != author.as_ref())
                .cloned()
                .collect(),
            author,
        })
    }

    /// What it is for: the issue that was named, else what its task was about, else what it says.
    pub fn brief(
        &self,
        footing: &Footing,
        issue: Option<&IssueArgument>,
        epic: Option<&IssueArgument>,
        progress: &Progress,
    ) -> Result<Brief> {
        let ground = &footing.ground;
        // A branch with no pull request can still be for an issue on GitHub.
        let spare = ground
            .connection
            .github()
            .is_none()
            .then(|| reach(&ground.repo, progress))
            .transpose()?
            .and_then(|(_, api)| api);
        let api = ground.connection.github().map(|hosted| &hosted.api).or(spare.as_ref());
        let brief = match issue {
            Some(argument) => Brief::of_argument(argument, api)?,
            None => {
                let closed = self
                    .pull
                    .as_ref()
                    .zip(api)
                    .map(|(pull, api)| Brief::closed_by(&pull.body, api, progress))
                    .transpose()?;
                let brief = match (closed.flatten(), self.earlier_brief(&ground.repo)?) {
                    (Some(closed), earlier) => {
                        Brief { task: earlier.map_or(closed.task.clone(), |it| it.task), ..closed }
                    }
                    (None, Some(earlier)) => earlier,
                    (None, None) => self.own_brief(footing, progress)?,
                };
                let marked = self
                    .pull
                    .as_ref()
                    .filter(|pull| marker::genuine(pull).is_some())
                    .and_then(|pull| marker::Implementation::find(&pull.body));
                Brief { task: marked.map_or(brief.task.clone(), |marker| marker.task), ..brief }
            }
        };
        brief.with_epic(epic, api, progress)
    }

    /// The goal of the transaction that made this change, if this clone has its journal.
    fn earlier_brief(&self, repo: &Repo) -> Result<Option<Brief>> {
        let histories = journal::read_all(repo)?;
        let mut transactions = histories.iter().flat_map(|history| &history.task.transactions);
        let Some(maker) = transactions.find(|it| {
            it.place.as_ref() == Some(&self.place) && it.plan.branch == self.place.branch
        }) else {
            return Ok(None);
        };
        let Context { issue, epic, .. } = Context::load(repo, &maker.plan.context)?;
        Ok(Some(Brief { task: maker.task.clone(), goal: maker.plan.goal.clone(), issue, epic }))
    }

    fn own_brief(&self, footing: &Footing, progress: &Progress) -> Result<Brief> {
        progress.warn(&format!("{} names no issue, so its own description has to serve as the goal; naming an issue gives a better one", self.place.url));
        let task = self
            .place
            .number
            .map_or_else(|| TaskId::for_name(self.place.branch.as_str()), TaskId::for_pull_request);
        let goal = Goal { issue_url: self.place.url.clone(), from_source: true, ..Goal::default() };
        Ok(Brief::of_text(task, goal, self.description(&footing.ground.repo, &footing.base)?))
    }
}

/// The number in `12`, `#12` or a pull request's URL.
fn number_in(target: &str, api: Option<&GitHub>) -> Result<Option<PrNumber>> {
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

fn pull_request(api: &GitHub, number: PrNumber) -> Result<PullRequest> {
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

fn branch_named(repo: &Repo, located: &Located, target: Option<&str>) -> Result<BranchName> {
    let Some(target) = target else {
        return repo.current_branch()?.ok_or_else(|| {
            Error::usage("HEAD is not on a branch").with_next("name a pull request or a branch")
        });
    };
    let branch: BranchName = target.strip_prefix("refs/heads/").unwrap_or(target).parse()?;
    match located
        .remote
        .as_ref()
        .and_then(|remote| target.strip_prefix(&remote.name)?.strip_prefix('/'))
    {
        Some(on_remote) if repo.resolve(&branch.to_ref())?.is_none() => on_remote.parse(),
        _ => Ok(branch),
    }
}

/// The branch's open pull request, else its latest, in the repository or any fork that is a remote here.
fn pull_request_from(
    repo: &Repo,
    api: &GitHub,
    located: &Located,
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
        located.all.iter().filter_map(github_address).filter(|address| address.host == api.host());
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
