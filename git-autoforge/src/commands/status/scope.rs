//! Which repository is meant, and what this machine knows of it.

use super::Args;
use crate::config::{self, Config, StateDirs};
use crate::forge::ForgeError;
use crate::forge::github::{Address, GitHub, known_hosts};
use crate::forge::locate::locate;
use crate::git::objects::DiscoveredRepo;
use crate::git::{self, Repo};
use crate::journal::{self, History};
use crate::model::{Error, Result};
use crate::ui::Progress;

pub struct Scope {
    /// The clone that we are in, if it is one of that repository.
    pub repo: Option<Repo>,
    pub state_dirs: Option<StateDirs>,
    pub histories: Vec<History>,
    /// Whether a repository was named of which this is no clone.
    pub is_elsewhere: bool,
    /// `None` offline, and for a repository that is not on GitHub.
    pub address: Option<Address>,
    overrides: Vec<(String, String)>,
}

impl Scope {
    pub fn find(args: &Args) -> Result<Self> {
        let from_environment = std::env::var("GH_REPO").ok().filter(|name| !name.is_empty());
        let named = match (&args.repo, &args.task) {
            (None, Some(task)) if let Some((address, _)) = pull_request_url(task) => Some(address),
            _ => args.repo.clone().or(from_environment).as_deref().map(address).transpose()?,
        };
        let setup = DiscoveredRepo::discover();
        let own = |setup: &DiscoveredRepo| {
            Ok::<_, Error>(
                locate(&setup.repo, &Config::from_parts("", &setup.overrides())?)?.address,
            )
        };
        match (setup, named) {
            (Ok(setup), None) if args.offline => Self::in_clone(setup, None),
            (Ok(setup), None) => own(&setup).and_then(|address| Self::in_clone(setup, address)),
            (Err(error), None) => {
                Err(error.with_next("run it in a clone, or name one: -R OWNER/REPO"))
            }
            (Ok(setup), Some(named))
                if own(&setup).ok().flatten().is_some_and(|it| same(&it, &named)) =>
            {
                Self::in_clone(setup, Some(named).filter(|_| !args.offline))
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
                overrides: git::config_entries_outside_a_repo(r"^autoforge\.")?,
            }),
        }
    }

    fn in_clone(setup: DiscoveredRepo, address: Option<Address>) -> Result<Self> {
        let histories = journal::read_all(&setup.repo)?;
        Ok(Self {
            state_dirs: (!histories.is_empty()).then(|| StateDirs::of(&setup.repo)).transpose()?,
            histories,
            is_elsewhere: false,
            address,
            overrides: setup.overrides(),
            repo: Some(setup.repo),
        })
    }

    pub fn github(&self, progress: &Progress) -> Result<Option<GitHub>, ForgeError> {
        let Some(Address { host, name }) = &self.address else { return Ok(None) };
        let local = Config::from_parts("", &self.overrides).map_err(ForgeError::Unavailable)?;
        Ok(Some(GitHub::new(host, name.clone(), local.forge.timeout, progress.clone())))
    }

    /// The settings as a replan would take them: from the forge's file, else the operator's.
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

fn same(a: &Address, b: &Address) -> bool {
    a.host == b.host && a.name.as_str().eq_ignore_ascii_case(b.name.as_str())
}

/// Reads what gh's own `--repo` takes.
fn address(text: &str) -> Result<Address> {
    let url = match text.matches('/').count() {
        _ if text.contains(':') => text.to_owned(),
        1 => format!("https://{}/{text}", default_host()),
        _ => format!("https://{text}"),
    };
    Address::parse(&url).ok_or_else(|| {
        Error::usage(format!("{text:?} does not name a repository"))
            .with_next("write it, in --repo or GH_REPO, as OWNER/REPO or HOST/OWNER/REPO")
    })
}

/// As for gh: `GH_HOST`, else the only host that it is logged in to, else github.com.
fn default_host() -> String {
    let stated = std::env::var("GH_HOST").ok().filter(|host| !host.is_empty());
    let mut known = known_hosts();
    known.retain(|host| host.contains('.'));
    stated
        .or_else(|| known.pop().filter(|_| known.is_empty()))
        .unwrap_or_else(|| "github.com".into())
}

/// The repository and the number in the URL of a pull request or of one of its tabs.
pub fn pull_request_url(text: &str) -> Option<(Address, u64)> {
    let (repository, rest) = text.strip_prefix("https://")?.split_once("/pull/")?;
    let number = rest.split(['/', '#', '?']).next()?.parse().ok()?;
    Some((Address::parse(&format!("https://{repository}"))?, number))
}
