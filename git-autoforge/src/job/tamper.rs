//! Detects changes to what must stay the same while an agent or its code runs.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::config;
use crate::engine::TamperCheck;
use crate::git::{Repo, watch};
use crate::journal;
use crate::model::{Error, Result};
use crate::workspace::Workspace;

/// The `snapshot` of a `watched` entry.
#[derive(Serialize, Deserialize)]
struct Snapshot {
    /// Hooks and git config.
    repository: watch::Snapshot,
    /// A digest of the text of `.autoforge.toml`.
    settings: Option<String>,
    /// A blob that lists the tips of all journals.
    journals: Option<String>,
}

impl TamperCheck for Workspace {
    fn snapshot(&self) -> Result<Value> {
        let snapshot = Snapshot {
            repository: watch::Snapshot::take(&self.repo)?,
            settings: Some(settings_digest(self)),
            journals: Some(journal::note_tips(&self.repo)?),
        };
        serde_json::to_value(snapshot).map_err(Error::unavailable)
    }

    fn changes_since(&self, snapshot: &Value) -> Result<Vec<String>> {
        let mut changes = repository_changes_since(&self.repo, snapshot)?;
        // Settings that the base lacks come from a file, which a later process reads again.
        if Snapshot::deserialize(snapshot)
            .is_ok_and(|it| it.settings != Some(settings_digest(self)))
        {
            let folder = self.state_dirs.root().display();
            changes.push(format!(
                "this run's copy of {} (settings.toml, under {folder}) was changed",
                config::FILE_NAME
            ));
        }
        Ok(changes)
    }
}

/// How the user's hooks, git config and journals differ from a journaled snapshot.
pub fn repository_changes_since(repo: &Repo, snapshot: &Value) -> Result<Vec<String>> {
    let Ok(before) = Snapshot::deserialize(snapshot) else {
        return Ok(vec![
            "the record of your hooks and config cannot be read, so they cannot be compared".into(),
        ]);
    };
    let lost = before.journals.map(|tips| journal::lost_since(repo, &tips)).transpose()?;
    let changes = before.repository.changes(&watch::Snapshot::take(repo)?);
    Ok([changes, lost.unwrap_or_default()].concat())
}

fn settings_digest(workspace: &Workspace) -> String {
    hex::encode(&Sha256::digest(&workspace.settings)[..16])
}
