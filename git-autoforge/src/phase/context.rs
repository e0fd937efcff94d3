//! The read context: kept as a commit, and laid out as a read-only folder for each run.

use std::collections::BTreeMap;
use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::config::StateDirs;
use crate::engine::description::{MAX_BODY_CHARS, MAX_TITLE_CHARS};
use crate::gate::Gate;
use crate::git::{Repo, checkout};
use crate::journal::{Declined, Job, Kind, Transaction, redact_json};
use crate::model::{CommitId, Error, Finding, IoContext, Observation, Result, VerificationFailure};

const ISSUE: &str = "issue.md";
const EPIC: &str = "epic.md";
const PULL_REQUEST: &str = "pull-request.md";
const FINDINGS: &str = "findings.json";
const OBSERVATIONS: &str = "observations.json";
const FAILURES: &str = "verification-failures.json";
const DECLINED: &str = "declined.json";

#[derive(Clone, Debug, Default)]
pub struct Context {
    pub issue: String,
    pub epic: String,
    pub pull_request: String,
    pub findings: Vec<Finding>,
    pub observations: Vec<Observation>,
    pub failures: Vec<VerificationFailure>,
    pub declined: Vec<Declined>,
}

impl Context {
    /// Redacts it and writes it as a commit, which the caller pins.
    pub fn store(&self, repo: &Repo, gate: &Gate) -> Result<CommitId> {
        let mut blobs = BTreeMap::new();
        for (name, text) in self.files(Some(gate))? {
            blobs.insert(name.to_owned(), repo.write_blob(text.as_bytes())?);
        }
        repo.write_record(&blobs, None, "autoforge: what an agent was given to read")
    }

    pub fn load(repo: &Repo, commit: &CommitId) -> Result<Self> {
        let files: BTreeMap<_, _> = repo.top_files(commit)?.into_iter().collect();
        let text = |name: &str| {
            files
                .get(name)
                .map(|bytes| String::from_utf8_lossy(bytes).into_owned())
                .unwrap_or_default()
        };
        fn list<T: DeserializeOwned>(name: &str, text: &str) -> Result<Vec<T>> {
            serde_json::from_str(if text.is_empty() { "[]" } else { text }).map_err(|cause| {
                Error::unavailable(format!("{name} in the saved context is damaged: {cause}"))
            })
        }
        Ok(Self {
            issue: text(ISSUE),
            epic: text(EPIC),
            pull_request: text(PULL_REQUEST),
            findings: list(FINDINGS, &text(FINDINGS))?,
            observations: list(OBSERVATIONS, &text(OBSERVATIONS))?,
            failures: list(FAILURES, &text(FAILURES))?,
            declined: list(DECLINED, &text(DECLINED))?,
        })
    }

    /// Writes the folder afresh, whatever an earlier run did to it.
    pub fn lay_out(&self, dir: &Path, request: &Value) -> Result<()> {
        checkout::remove(dir)?;
        StateDirs::create(dir)?;
        for (name, text) in
            self.files(None)?.into_iter().chain([("request.json", format!("{request:#}\n"))])
        {
            let path = dir.join(name);
            std::fs::write(&path, text).while_trying("write", &path)?;
            std::fs::set_permissions(&path, Permissions::from_mode(0o444))
                .while_trying("protect", &path)?;
        }
        std::fs::set_permissions(dir, Permissions::from_mode(0o555)).while_trying("protect", dir)
    }

    fn files(&self, gate: Option<&Gate>) -> Result<Vec<(&'static str, String)>> {
        let text = |text: &String| gate.map_or(text.clone(), |gate| gate.redact(text).into_owned());
        fn list(rows: impl Serialize, gate: Option<&Gate>) -> Result<String> {
            let mut value = serde_json::to_value(rows).map_err(Error::unavailable)?;
            gate.inspect(|gate| redact_json(gate, &mut value));
            Ok(format!("{value:#}\n"))
        }
        let mut files = vec![
            (ISSUE, text(&self.issue)),
            (EPIC, text(&self.epic)),
            (PULL_REQUEST, text(&self.pull_request)),
            (FINDINGS, list(&self.findings, gate)?),
            (OBSERVATIONS, list(&self.observations, gate)?),
            (FAILURES, list(&self.failures, gate)?),
        ];
        if !self.declined.is_empty() {
            files.push((DECLINED, list(&self.declined, gate)?));
        }
        Ok(files)
    }
}

/// The content of `request.json`.
pub fn request(repo: &Repo, transaction: &Transaction, job: &Job) -> Value {
    let plan = &transaction.plan;
    let folder = repo
        .work_tree()
        .unwrap_or(repo.common_dir())
        .file_name()
        .unwrap_or_default()
        .to_string_lossy();
    let previous = plan.source.as_ref().filter(|_| plan.kind == Kind::Replan);
    json!({
        "phase": job.spec.phase,
        "repository": plan.forge_repo.as_ref().map_or(folder.as_ref(), |forge_repo| forge_repo.repository.as_str()),
        "epic_url": plan.goal.epic_url,
        "issue_url": plan.goal.issue_url,
        "issue_number": plan.goal.bound.first(),
        "previous_pr_url": previous.map(|source| &source.change.url),
        "previous_branch": previous.map(|source| &source.change.branch),
        "previous_head_sha": previous.map(|source| &source.head),
        "pr_url": transaction.change.as_ref().map(|change| &change.url),
        "review_round": job.spec.round,
        "default_branch": plan.default_branch,
        "base_branch": plan.base_branch,
        "base_sha": job.spec.base,
        "start_sha": job.spec.start,
        "replacement_branch": transaction.change.as_ref().map_or(&plan.branch, |change| &change.branch),
        "escalation_reason": plan.reason,
        "replan_transaction_id": transaction.id,
        "execution_attempt": plan.execution_attempt.saturating_add(u32::try_from(transaction.finished_replans.len()).unwrap_or(0)),
        "historical_finding_count": job.spec.finding_ids.len(),
        "max_pr_title_chars": MAX_TITLE_CHARS,
        "max_pr_body_chars": MAX_BODY_CHARS,
        "corrections": job.corrections.last().cloned().unwrap_or_default(),
    })
}
