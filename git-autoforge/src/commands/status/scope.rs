//! Which repository is meant, and what this machine knows of it.

use super::Args;
use crate::config::{self, Config};
use crate::forge::{
    self, ForgeError, Fork, Hint, Host, RemoteChoice, RepoAddress, Servers, Subject, UnknownForge,
};
use crate::git::remote::Remote;
use crate::git::{self, Repo};
use crate::journal::{self, History, Task};
use crate::model::{ChangeRef, Error, PrNumber, RepoName, Result, TaskId};
use crate::reviews::Rulings;
use crate::state_dirs::StateDirs;
use crate::target::subject_of;
use crate::ui::Progress;

pub struct Scope {
    /// The clone that we are in, if it is one of that repository.
    pub repo: Option<Repo>,
    pub state_dirs: Option<StateDirs>,
    pub histories: Vec<History>,
    /// The tasks on the fork, if its parent was chosen, and the reverse. Their numbers mean others.
    pub other_histories: Vec<History>,
    /// Set if the clone's own repository is a fork, and its parent was chosen.
    pub fork: Option<Fork>,
    /// Whether a repository was named of which this is no clone.
    pub is_elsewhere: bool,
    /// `None` offline, and for a repository that is not on a known forge.
    pub address: Option<RepoAddress>,
    /// The clone's remote for that address.
    pub remote: Option<Remote>,
    pub unknown_forge: Option<UnknownForge>,
    overrides: Vec<(String, String)>,
}

impl Scope {
    pub fn find(args: &Args, progress: &Progress) -> Result<Self> {
        let repo = Repo::discover();
        let own = |repo: &Repo| {
            let local = Config::from_parts("", &repo.overrides())?;
            RemoteChoice::with(repo, &local.forge)
        };
        let named = named_repository(args, || own(repo.as_ref().ok()?).ok())?;
        match (repo, named) {
            (Ok(repo), None) if args.offline => Self::in_clone(repo, None),
            (Ok(repo), None) => {
                let subject = |choice: &_| subject(&repo, choice, args.task.as_deref());
                let choice = own(&repo)?.follow(subject, progress);
                Self::in_clone(repo, Some(choice))
            }
            (Err(error), None) => {
                Err(error.with_next("run it in a clone, or name one: -R OWNER/REPO"))
            }
            (Ok(repo), Some(named))
                if let Ok(choice) = own(&repo)
                    && let subject = (!args.offline).then(|| Subject::In(named.name.clone()))
                    && let choice = choice.follow(|_| subject, progress)
                    && choice
                        .address
                        .as_ref()
                        .is_some_and(|it| it.is(&named.host, &named.name)) =>
            {
                let address = Some(named).filter(|_| !args.offline);
                Ok(Self { address, ..Self::in_clone(repo, Some(choice))? })
            }
            (_, Some(named)) if args.offline => Err(Error::usage(format!(
                "--offline reads a clone's journal, and this is no clone of {}",
                named.name
            ))
            .with_next("leave --offline out, or run it in such a clone")),
            (_, address) => Ok(Self {
                repo: None,
                state_dirs: None,
                histories: Vec::new(),
                other_histories: Vec::new(),
                fork: None,
                is_elsewhere: true,
                address,
                remote: None,
                unknown_forge: None,
                overrides: git::config_entries_outside_a_repo(r"^autoforge\.")?,
            }),
        }
    }

    fn in_clone(repo: Repo, choice: Option<RemoteChoice>) -> Result<Self> {
        let mut histories = journal::read_all(&repo)?;
        let state_dirs = (!histories.is_empty()).then(|| StateDirs::of(&repo)).transpose()?;
        let choice = choice.as_ref();
        let is_other = |history: &mut History| {
            choice.and_then(|choice| choice.not_chosen.as_ref()).is_some_and(|other| {
                let name = repository_of(&history.task);
                name.is_some_and(|name| name.as_str().eq_ignore_ascii_case(other.as_str()))
            })
        };
        Ok(Self {
            state_dirs,
            other_histories: histories.extract_if(.., is_other).collect(),
            histories,
            is_elsewhere: false,
            fork: choice.and_then(|choice| choice.fork.clone()),
            address: choice.and_then(|choice| choice.address.clone()),
            remote: choice.and_then(|choice| choice.remote.clone()),
            unknown_forge: choice.and_then(RemoteChoice::unknown_forge),
            overrides: repo.overrides(),
            repo: Some(repo),
        })
    }

    pub fn host(&self, progress: &Progress) -> Result<Option<Box<dyn Host>>, ForgeError> {
        let Some(address) = &self.address else { return Ok(None) };
        let local = Config::from_parts("", &self.overrides).map_err(ForgeError::Unavailable)?;
        Ok(Some(address.client(local.forge.timeout, progress)))
    }

    /// How a command names a pull request: by URL where its number could mean another repository's.
    pub fn name_of(&self, number: PrNumber) -> String {
        let is_shared = self.fork.as_ref().is_some_and(|fork| fork.may_share_numbers);
        match &self.address {
            Some(address) if self.is_elsewhere || is_shared => address.change_url(number),
            _ => number.0.to_string(),
        }
    }

    pub fn rulings(&self, task: &TaskId, change: &ChangeRef) -> Rulings {
        Rulings::among(self.histories.iter().map(|history| &history.task), task, change)
    }

    pub fn hint(&self, hint: Hint<'_>) -> String {
        self.address.as_ref().map_or(forge::DEFAULT_PROVIDER, |it| it.provider).hint(hint)
    }

    /// The settings as a replan would take them: from the forge's file, else the user's.
    pub fn config(
        &self,
        file: Option<&str>,
        warnings: &mut Vec<String>,
    ) -> Result<Config, ForgeError> {
        let parse = |file: &str| Config::from_parts(file, &self.overrides);
        let decode = |file: &str| config::user_file::decode(file.as_bytes(), config::FILE_NAME);
        match file.map(|file| parse(&decode(file)?)) {
            Some(Ok(config)) => return Ok(config),
            Some(Err(error)) => {
                warnings.push(format!("ignoring the default branch's settings: {error}"))
            }
            None => {}
        }
        let own = self.repo.as_ref().map_or(Ok(None), config::working_tree_file);
        own.and_then(|file| parse(&file.unwrap_or_default())).map_err(ForgeError::Unavailable)
    }
}

/// A task in the journal comes before anything on the forge.
fn subject(repo: &Repo, choice: &RemoteChoice, wanted: Option<&str>) -> Option<Subject> {
    let Some(wanted) = wanted else { return Some(Subject::Everything) };
    match journal::read_all(repo).ok()?.iter().find(|history| history.task.answers_to(wanted)) {
        Some(history) => repository_of(&history.task).map(Subject::In),
        None => subject_of(repo, choice, Some(wanted)),
    }
}

fn repository_of(task: &Task) -> Option<RepoName> {
    match task.latest() {
        Some(latest) => Some(latest.plan.forge_repo.as_ref()?.repository.clone()),
        None => Some(forge::parse_change_url(&task.change()?.url)?.0.name),
    }
}

/// The repository in `--repo`, in a pull request's URL or in the environment.
fn named_repository(
    args: &Args,
    clone: impl FnOnce() -> Option<RemoteChoice>,
) -> Result<Option<RepoAddress>> {
    let in_url = args.task.as_deref().and_then(forge::parse_change_url);
    if args.repo.is_none() && in_url.is_none() {
        return forge::repository_from_environment();
    }
    let clone = clone();
    let servers = match &clone {
        Some(clone) => clone.servers(),
        None => {
            let entries = git::config_entries_outside_a_repo(r"^autoforge\.")?;
            &Servers::read(&Config::from_parts("", &entries)?.forge)?
        }
    };
    let home = clone.as_ref().and_then(|clone| clone.address.as_ref());
    match &args.repo {
        Some(text) => servers.parse_repository(text, home).map(Some),
        None => Ok(in_url.map(|(address, _)| servers.locate(address))),
    }
}
