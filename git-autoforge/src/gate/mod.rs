//! What must not be published: credentials, unintended closing keywords, and text that would act on
//! the forge.

mod base_branch;
pub mod baseline;
pub mod binding;
mod closing;
mod commits;
mod content;
mod description;
#[cfg(any(test, fuzzing))]
pub mod fuzzing;
pub mod gitleaks;
pub mod hook;
mod marks;
mod redact;
pub mod remotes;
pub mod sarif;
mod secrets;
mod syntax;
mod text;
mod violation;

use std::collections::HashSet;
use std::sync::Arc;

pub use closing::{Action, Reference};
pub use commits::{Report, Rules};
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
pub use redact::Redactor;
pub use syntax::Syntax;
pub use violation::{Violation, ViolationKind};

use self::secrets::Scanner;
use crate::config;
use crate::model::{Error, Result};

pub struct Gate {
    scanner: Arc<Scanner>,
    allowed: HashSet<String>,
    allowed_paths: GlobSet,
}

impl Gate {
    pub fn new(settings: &config::Gate) -> Result<Self> {
        Ok(Self {
            scanner: Arc::new(Scanner::new(&settings.rules)?),
            allowed: settings.allow.iter().map(|entry| entry.trim().to_lowercase()).collect(),
            allowed_paths: path_globs(&settings.allow_paths)?,
        })
    }

    fn allows(&self, finding: &Violation) -> bool {
        self.allowed.contains(&finding.fingerprint)
    }
}

/// Globs as in `.gitignore`: one with no slash matches at any depth, and a folder includes its files.
fn path_globs(patterns: &[String]) -> Result<GlobSet> {
    let invalid = |cause: globset::Error| {
        Error::usage(format!("gate.allow-paths: {cause}"))
            .with_next("fix the glob; valid examples are `tests/fixtures/**` and `*.snap`")
    };
    let mut globs = GlobSetBuilder::new();
    for pattern in patterns {
        let pattern = pattern.trim().trim_end_matches('/');
        if pattern.starts_with('!') {
            return Err(Error::usage(format!(
                "gate.allow-paths: {pattern:?} starts with `!`, which is not supported"
            ))
            .with_next("remove it, and narrow the glob that covers that path"));
        }
        let depth = if pattern.contains('/') { "" } else { "**/" };
        let pattern = pattern.trim_start_matches("./").trim_start_matches('/');
        for inside in ["", "/**"] {
            let glob = format!("{depth}{pattern}{inside}");
            globs.add(GlobBuilder::new(&glob).literal_separator(true).build().map_err(invalid)?);
        }
    }
    globs.build().map_err(invalid)
}
