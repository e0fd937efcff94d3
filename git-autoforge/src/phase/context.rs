//! The read context: kept as a commit, and written as a read-only folder for each run.

use std::collections::BTreeMap;
use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::gate::Gate;
use crate::git::{Repo, checkout};
use crate::journal::{Declined, redact_json};
use crate::model::{CommitId, Error, Finding, IoContext, Observation, Result, VerificationFailure};
use crate::state_dirs::StateDirs;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ContextFile {
    Issue,
    Epic,
    PullRequest,
    Findings,
    Observations,
    Failures,
    Declined,
    Claimed,
    /// These are made for each run, from the old head and from the journal.
    OldTests,
    OldDiff,
    Design,
    Proof,
    Proposal,
}

impl ContextFile {
    /// The goal, and the whole review history.
    pub const GOAL_AND_HISTORY: &[Self] = &[
        Self::Issue,
        Self::Epic,
        Self::PullRequest,
        Self::Findings,
        Self::Observations,
        Self::Failures,
        Self::Declined,
        Self::Claimed,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Issue => "issue.md",
            Self::Epic => "epic.md",
            Self::PullRequest => "pull-request.md",
            Self::Findings => "findings.json",
            Self::Observations => "observations.json",
            Self::Failures => "verification-failures.json",
            Self::Declined => "declined.json",
            Self::Claimed => "claimed.json",
            Self::OldTests => "old-tests",
            Self::OldDiff => "old.diff",
            Self::Design => "design.md",
            Self::Proof => "proof.json",
            Self::Proposal => "proposal.json",
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Context {
    pub issue: String,
    pub epic: String,
    pub pull_request: String,
    pub findings: Vec<Finding>,
    pub observations: Vec<Observation>,
    pub failures: Vec<VerificationFailure>,
    pub declined: Vec<Declined>,
    /// For the first review of a replacement: the old findings that no test or audit has checked.
    pub claimed: Vec<Finding>,
}

impl Context {
    /// Redacts it and writes it as a commit, which the caller pins.
    pub fn store(&self, repo: &Repo, gate: &Gate) -> Result<CommitId> {
        let mut blobs = BTreeMap::new();
        for (name, text) in self.files(ContextFile::GOAL_AND_HISTORY, Some(gate))? {
            blobs.insert(name.to_owned(), repo.write_blob(text.as_bytes())?);
        }
        repo.write_record(&blobs, None, "autoforge: what an agent was given to read")
    }

    pub fn load(repo: &Repo, commit: &CommitId) -> Result<Self> {
        Self::load_only(repo, commit, ContextFile::GOAL_AND_HISTORY)
    }

    /// The other parts are left empty.
    pub(super) fn load_only(
        repo: &Repo,
        commit: &CommitId,
        wanted: &[ContextFile],
    ) -> Result<Self> {
        let files: BTreeMap<_, _> = repo.top_files(commit)?.into_iter().collect();
        let text = |file: ContextFile| {
            let bytes = files.get(file.name()).filter(|_| wanted.contains(&file));
            bytes.map(|bytes| String::from_utf8_lossy(bytes).into_owned()).unwrap_or_default()
        };
        fn list<T: DeserializeOwned>(
            file: ContextFile,
            text: impl Fn(ContextFile) -> String,
        ) -> Result<Vec<T>> {
            let (name, text) = (file.name(), text(file));
            serde_json::from_str(if text.is_empty() { "[]" } else { &text }).map_err(|cause| {
                Error::unavailable(format!("{name} in the saved context is damaged: {cause}"))
            })
        }
        let mut findings = list(ContextFile::Findings, text)?;
        crate::journal::upgrade::findings(&mut findings);
        Ok(Self {
            issue: text(ContextFile::Issue),
            epic: text(ContextFile::Epic),
            pull_request: text(ContextFile::PullRequest),
            findings,
            observations: list(ContextFile::Observations, text)?,
            failures: list(ContextFile::Failures, text)?,
            declined: list(ContextFile::Declined, text)?,
            claimed: list(ContextFile::Claimed, text)?,
        })
    }

    /// Writes the folder afresh, whatever an earlier run did to it. `more` are further files, whose
    /// paths the caller has checked.
    pub fn write_folder(
        &self,
        dir: &Path,
        files: &[ContextFile],
        more: Vec<(String, Vec<u8>)>,
    ) -> Result<()> {
        checkout::remove(dir)?;
        let own = self
            .files(files, None)?
            .into_iter()
            .map(|(name, text)| (name.to_owned(), text.into_bytes()));
        for (name, content) in own.chain(more) {
            let path = dir.join(name);
            StateDirs::create(path.parent().unwrap_or(dir))?;
            std::fs::write(&path, content).while_trying("write", &path)?;
            std::fs::set_permissions(&path, Permissions::from_mode(0o444))
                .while_trying("protect", &path)?;
        }
        std::fs::set_permissions(dir, Permissions::from_mode(0o555)).while_trying("protect", dir)
    }

    fn files(
        &self,
        wanted: &[ContextFile],
        gate: Option<&Gate>,
    ) -> Result<Vec<(&'static str, String)>> {
        let text = |text: &String| gate.map_or(text.clone(), |gate| gate.redact(text).into_owned());
        fn list(rows: impl Serialize, gate: Option<&Gate>) -> Result<String> {
            let mut value = serde_json::to_value(rows).map_err(Error::unavailable)?;
            gate.inspect(|gate| redact_json(gate, &mut value));
            Ok(format!("{value:#}\n"))
        }
        let mut files = Vec::new();
        for file in wanted {
            let content = match file {
                ContextFile::Issue => text(&self.issue),
                ContextFile::Epic => text(&self.epic),
                ContextFile::PullRequest => text(&self.pull_request),
                ContextFile::Findings => list(&self.findings, gate)?,
                ContextFile::Observations => list(&self.observations, gate)?,
                ContextFile::Failures => list(&self.failures, gate)?,
                ContextFile::OldTests
                | ContextFile::OldDiff
                | ContextFile::Design
                | ContextFile::Proof
                | ContextFile::Proposal => continue,
                ContextFile::Declined if self.declined.is_empty() => continue,
                ContextFile::Declined => list(&self.declined, gate)?,
                ContextFile::Claimed if self.claimed.is_empty() => continue,
                ContextFile::Claimed => list(&self.claimed, gate)?,
            };
            files.push((file.name(), content));
        }
        Ok(files)
    }
}
