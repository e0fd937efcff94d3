//! The change that a command is pointed at: a pull request, or a branch that has none.

use super::target::{branch_named, number_in, pull_request, pull_request_from};
use super::{Brief, Context, Footing, Ground, IssueArgument, reach};
use crate::evidence;
use crate::forge::marker::{self, Marker};
use crate::forge::{PrState, PullRequest};
use crate::git::Repo;
use crate::journal::{self, Goal, Place, Source};
use crate::model::{BranchName, CommitId, Error, Evidence, Result, TaskId};
use crate::ui::Progress;

pub struct Subject {
    pub place: Place,
    pub head: CommitId,
    pub state: PrState,
    pub pull: Option<PullRequest>,
}

/// Everything that was said about a subject.
#[derive(Default)]
pub struct Reading {
    pub evidence: Evidence,
    pub transcript: String,
    pub reviewers: Vec<String>,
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
