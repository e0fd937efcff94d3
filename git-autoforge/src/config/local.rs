//! The settings that are needed before the base, and so its `.autoforge.toml`, can be fetched.
//! Only git config sets them.

use std::time::Duration;

use super::sources::Values;
use crate::git::Repo;
use crate::model::Result;

pub struct LocalConfig {
    pub forge: Forge,
}

#[derive(Clone, Debug)]
pub struct Forge {
    pub kind: Option<String>,
    pub url: Option<String>,
    pub remote: Option<String>,
    pub timeout: Duration,
}

impl LocalConfig {
    pub fn read(repo: &Repo) -> Result<Self> {
        Self::from_entries(&repo.config_entries(r"^autoforge\.")?)
    }

    /// `entries` are from git config, with their `autoforge.` prefix.
    pub fn from_entries(entries: &[(String, String)]) -> Result<Self> {
        Ok(Self { forge: Forge::read(&Values::read("", entries)?) })
    }
}

impl Forge {
    pub(super) fn read(values: &Values) -> Self {
        Self {
            kind: values.text("forge.kind"),
            url: values.text("forge.url"),
            remote: values.text("forge.remote"),
            timeout: values.duration("forge.timeout"),
        }
    }
}
