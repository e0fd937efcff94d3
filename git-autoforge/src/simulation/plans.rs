//! What preparing would have found.

use std::sync::LazyLock;

use super::base::PARENT;
use super::proof;
use super::world::Setup;
use crate::config::ProofMode;
use crate::engine::{Command, EngineConfig};
use crate::forge::{Account, PrState, PullRequest};
use crate::journal::{Goal, Holder, JobSpec, OldChange, Plan, TransactionKind};
use crate::model::{
    BranchName, Budget, ChangeRef, CommitId, Phase, PlannedRepo, PrNumber, TaskId, TransactionId,
};

pub const BASE: u64 = 1;
const CONTEXT: u64 = 2;
const OLD_HEAD: u64 = 3;
pub const FIRST_ROUND: u64 = 4;
pub const FIXED_COMMITS: u64 = 4;
pub const OLD: PrNumber = PrNumber(10);

pub static CONFIG: LazyLock<EngineConfig> = LazyLock::new(|| EngineConfig {
    commands: vec![Command::new("lint"), Command::new("test")],
    test: Some(Command::new("one test")),
    proof: ProofMode::Check,
    corrections: 2,
    budget: Budget::default(),
    labels: globset::GlobSet::empty(),
    replies: true,
});

pub static WITHOUT_PROOF: LazyLock<EngineConfig> =
    LazyLock::new(|| EngineConfig { proof: ProofMode::Off, ..CONFIG.clone() });

pub fn task() -> TaskId {
    TaskId::for_issue(7)
}

pub fn commit(number: u64) -> CommitId {
    format!("{number:010}{:030}", 0).try_into().unwrap()
}

pub fn branch(name: &str) -> BranchName {
    name.parse().unwrap()
}

pub fn url(number: PrNumber) -> String {
    format!("https://forge.example/o/r/pull/{}", number.0)
}

pub fn account(login: Option<&str>) -> Account {
    Account { login: login.unwrap_or("app[bot]").into(), is_bot: login.is_none() }
}

pub fn pull_request(
    number: PrNumber,
    author: Account,
    branch: BranchName,
    head: CommitId,
) -> PullRequest {
    PullRequest {
        number,
        url: url(number),
        state: PrState::Open,
        draft: false,
        title: String::new(),
        body: String::new(),
        author: Some(author),
        base: self::branch("main"),
        branch,
        head,
        head_repository: None,
        labels: Vec::new(),
        assignees: Vec::new(),
        requested_reviewers: Vec::new(),
        milestone: None,
    }
}

pub fn old(setup: &Setup) -> PullRequest {
    let pull = pull_request(OLD, account(Some("author")), branch("old"), commit(OLD_HEAD));
    let head_repository = if setup.from_fork { "author/r" } else { "o/r" }.parse().ok();
    let base = branch(if setup.is_stacked { PARENT } else { "main" });
    PullRequest { base, milestone: setup.has_terminal.then_some(1), head_repository, ..pull }
}

pub fn holder(setup: &Setup, clone: usize) -> Holder {
    let login = setup.logins[clone].map(String::from);
    Holder { id: clone.to_string(), name: format!("clone {clone}"), login }
}

pub fn spec(phase: Phase, start: CommitId, round: u32) -> JobSpec {
    let finding_ids =
        Vec::from_iter((phase == Phase::ReplanReexecute).then(|| proof::FINDING.into()));
    let fingerprints = Vec::new();
    JobSpec {
        phase,
        start,
        base: commit(BASE),
        context: commit(CONTEXT),
        finding_ids,
        ruled_out: Vec::new(),
        fingerprints,
        threads: Default::default(),
        round,
    }
}

/// The plan of the first command.
pub fn first(setup: &Setup, id: &TransactionId) -> Plan {
    let plan = replan(setup, id, &old(setup), 0);
    match setup.kind {
        TransactionKind::Replan | TransactionKind::Undo => plan,
        TransactionKind::Split => super::split::plan(id, plan),
        TransactionKind::Run if setup.adopts => Plan {
            kind: TransactionKind::Run,
            branch: branch("old"),
            spec: None,
            proof: Default::default(),
            ..plan
        },
        TransactionKind::Run => Plan {
            kind: TransactionKind::Run,
            old: None,
            proof: Default::default(),
            branch: branch(&format!("autoforge/7-run-{id}")),
            spec: Some(spec(Phase::Implement, commit(BASE), 1)),
            ..plan
        },
    }
}

pub fn replan(setup: &Setup, id: &TransactionId, old: &PullRequest, state_changes: usize) -> Plan {
    let number = setup.on_github.then_some(old.number);
    let repository = || "o/r".parse().unwrap();
    Plan {
        kind: TransactionKind::Replan,
        proof: proof::plan(setup),
        undo: None,
        split: None,
        parent: None,
        holder: holder(setup, 0),
        forge_repo: setup.on_github.then(|| PlannedRepo {
            forge: "github".into(),
            host: "forge.example".into(),
            repository: repository(),
            publish_to: repository(),
        }),
        goal: Goal { bound: vec![7], ..Goal::default() },
        old: Some(OldChange {
            diagnosis: None,
            kept: None,
            change: ChangeRef { number, url: old.url.clone(), branch: old.branch.clone() },
            head: old.head.clone(),
            author: None,
            findings_per_round: Vec::new(),
            state_changes,
            base: Some(old.base.clone()),
            approvals: Vec::new(),
            reviewers: Vec::new(),
        }),
        default_branch: branch("main"),
        base_branch: old.base.clone(),
        base: commit(BASE),
        branch: branch(&format!("autoforge/7-replan-{id}")),
        reason: String::new(),
        execution_attempt: 2,
        earlier_escalations: 0,
        earlier_superseded: Vec::new(),
        context: commit(CONTEXT),
        spec: Some(spec(Phase::ReplanReexecute, commit(BASE), 1)),
        settings: String::new(),
        options: setup.options.clone(),
    }
}
