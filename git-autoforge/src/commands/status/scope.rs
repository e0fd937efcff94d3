//! Which repository is meant, and what this machine knows of it.

use super::Args;
use crate::config::{self, Config, LocalConfig, StateDirs};
use crate::evidence::Rulings;
use crate::forge::{self, Address, ForgeError, Hint, Host, RemoteChoice, Servers, UnknownForge};
use crate::git::objects::DiscoveredRepo;
use crate::git::remote::Remote;
use crate::git::{self, Repo};
use crate::journal::{self, History};
use crate::model::{ChangeRef, Error, PrNumber, Result, TaskId};
use crate::ui::Progress;

pub struct Scope {
    /// The clone that we are in, if it is one of that repository.
    pub repo: Option<Repo>,
    pub state_dirs: Option<StateDirs>,
    pub histories: Vec<History>,
    /// Whether a repository was named of which this is no clone.
    pub is_elsewhere: bool,
    /// `None` offline, and for a repository that is not on a known forge.
    pub address: Option<Address>,
    /// The clone's remote for that address.
    pub remote: Option<Remote>,
    pub unknown_forge: Option<UnknownForge>,
    overrides: Vec<(String, String)>,
}

impl Scope {
    pub fn find(args: &Args) -> Result<Self> {
        let setup = DiscoveredRepo::discover();
        let own = |setup: &DiscoveredRepo| {
            let local = LocalConfig::from_entries(&setup.overrides())?;
            RemoteChoice::with(&setup.repo, &local.forge)
        };
        let named = named_repository(args, || own(setup.as_ref().ok()?).ok())?;
        match (setup, named) {
            (Ok(setup), None) if args.offline => Self::in_clone(setup, None, None),
            (Ok(setup), None) => {
                let choice = own(&setup)?;
                let unknown_forge = choice.unknown_forge();
                Ok(Self { unknown_forge, ..Self::in_clone(setup, choice.address, choice.remote)? })
            }
            (Err(error), None) => {
                Err(error.with_next("run it in a clone, or name one: -R OWNER/REPO"))
            }
            (Ok(setup), Some(named))
                if let Ok(choice) = own(&setup)
                    && choice
                        .address
                        .as_ref()
                        .is_some_and(|it| it.is(&named.host, &named.name)) =>
            {
                Self::in_clone(setup, Some(named).filter(|_| !args.offline), choice.remote)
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
                is_elsewhere: true,
                address,
                remote: None,
                unknown_forge: None,
                overrides: git::config_entries_outside_a_repo(r"^autoforge\.")?,
            }),
        }
    }

    fn in_clone(
        setup: DiscoveredRepo,
        address: Option<Address>,
        remote: Option<Remote>,
    ) -> Result<Self> {
        let histories = journal::read_all(&setup.repo)?;
        Ok(Self {
            state_dirs: (!histories.is_empty()).then(|| StateDirs::of(&setup.repo)).transpose()?,
            histories,
            is_elsewhere: false,
            address,
            remote,
            unknown_forge: None,
            overrides: setup.overrides(),
            repo: Some(setup.repo),
        })
    }

    pub fn host(&self, progress: &Progress) -> Result<Option<Box<dyn Host>>, ForgeError> {
        let Some(address) = &self.address else { return Ok(None) };
        let local = LocalConfig::from_entries(&self.overrides).map_err(ForgeError::Unavailable)?;
        Ok(Some(address.client(local.forge.timeout, progress)))
    }

    /// How a command names a pull request. Outside its clone, a number would mean another repository's.
    pub fn name_of(&self, number: PrNumber) -> String {
        match &self.address {
            Some(address) if self.is_elsewhere => address.change_url(number),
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

/// The repository in `--repo`, in a pull request's URL or in the environment.
fn named_repository(
    args: &Args,
    clone: impl FnOnce() -> Option<RemoteChoice>,
) -> Result<Option<Address>> {
    let in_url = args.task.as_deref().and_then(forge::parse_change_url);
    if args.repo.is_none() && in_url.is_none() {
        return forge::repository_from_environment();
    }
    let clone = clone();
    let servers = match &clone {
        Some(clone) => clone.servers(),
        None => {
            let entries = git::config_entries_outside_a_repo(r"^autoforge\.")?;
            &Servers::read(&LocalConfig::from_entries(&entries)?.forge)?
        }
    };
    let home = clone.as_ref().and_then(|clone| clone.address.as_ref());
    match &args.repo {
        Some(text) => servers.parse_repository(text, home).map(Some),
        None => Ok(in_url.map(|(address, _)| servers.locate(address))),
    }
}
