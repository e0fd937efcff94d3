//! One assignment's place on disk, and what its agent or person is told.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::agent::result::Object;
use crate::agent::{Agent, prompt};
use crate::config::StateDirs;
use crate::edit::Format;
use crate::engine::CheckOutcome;
use crate::git::checkout;
use crate::journal::{Job, Transaction};
use crate::model::text::counted;
use crate::model::{Error, IoContext, Result};
use crate::phase::checks::ResultCheck;
use crate::phase::context::{self, Context};
use crate::workspace::Workspace;

/// What differs between the phases: the result that is asked for, and the rules that it must meet.
pub trait PhaseSpec {
    /// A successful result, with the fields that are only echoed filled in.
    fn result_template(&self, dirs: &JobDirs<'_>) -> Value;

    /// Notes every problem of a result that claims success, and gives the verdict if there were none.
    fn judge(
        &self,
        check: &mut ResultCheck<'_>,
        result: Option<&Object>,
    ) -> Result<Option<CheckOutcome>>;
}

pub struct JobDirs<'a> {
    pub workspace: &'a Workspace,
    pub transaction: &'a Transaction,
    pub job: &'a Job,
    dir: PathBuf,
}

impl<'a> JobDirs<'a> {
    /// The transaction's present assignment.
    pub fn of(workspace: &'a Workspace, transaction: &'a Transaction) -> Result<Self> {
        let job = transaction
            .job
            .as_ref()
            .ok_or_else(|| Error::usage(format!("{} has no work in hand", transaction.task)))?;
        Ok(Self::new(workspace, transaction, job))
    }

    pub fn new(workspace: &'a Workspace, transaction: &'a Transaction, job: &'a Job) -> Self {
        Self {
            workspace,
            transaction,
            job,
            dir: workspace.state_dirs.job(&transaction.task, &transaction.id, job.number),
        }
    }

    pub fn worktree(&self) -> PathBuf {
        self.dir.join(StateDirs::WORKTREE)
    }

    pub fn context(&self) -> PathBuf {
        self.dir.join(StateDirs::CONTEXT)
    }

    pub fn prompt_file(&self) -> PathBuf {
        self.dir.join("prompt.md")
    }

    /// Where a person writes their result.
    pub fn result_file(&self) -> PathBuf {
        self.dir.join("result.json")
    }

    /// What the agent's program keeps in order to resume its conversation.
    pub fn agent_state(&self) -> PathBuf {
        self.dir.join("agent")
    }

    pub fn request(&self) -> Value {
        context::request(&self.workspace.repo, self.transaction, self.job)
    }

    /// Lays out the context, and writes and returns the prompt. The worktree must be there.
    pub fn goal_text(
        &self,
        phase_spec: &dyn PhaseSpec,
        agent: Option<&Agent>,
        redelivery: Option<String>,
    ) -> Result<String> {
        let Workspace { repo, config, .. } = self.workspace;
        let (context, request) = (Context::load(repo, &self.job.spec.context)?, self.request());
        context.lay_out(&self.context(), &request)?;
        let format = agent
            .filter(|agent| agent.is_custom())
            .and_then(Agent::edit_format)
            .map(str::parse::<Format>)
            .transpose()?;
        let blocked = json!({
            "phase": request["phase"], "status": "blocked", "message": "",
            "issue_url": request["issue_url"], "previous_pr_url": request["previous_pr_url"].as_str().unwrap_or(""),
            "blocking_reason": "", "root_cause_assessment": "", "recommended_human_decision": "",
        });
        let goal = &self.transaction.plan.goal;
        let declined =
            context.declined.iter().map(|it| format!("--- {}\n{}\n", it.finding, it.reason));
        let dirs = json!({
            "worktree": self.worktree().to_string_lossy(),
            "context": self.context().to_string_lossy(),
            "start": self.job.spec.start,
            "state": self.state_of_worktree()?,
            "redelivery": redelivery,
            "corrections": self.job.corrections.last().map(|problems| format!("- {}", problems.join("\n- "))),
            "commands": config.validation.commands.join("\n"),
            "bound": goal.bound.iter().map(|number| format!("#{number}")).collect::<Vec<_>>(),
            "goal_from_source": goal.from_source,
            "require_ledger": config.replan.require_ledger,
            "file_tools": format.map(|format| json!({ "format": format.name(), "description": format.description() })),
            "success": as_prompt_json(&phase_spec.result_template(self)),
            "blocked": as_prompt_json(&blocked),
            "history": prompt::history(&context.findings, &context.observations, &context.failures),
            "declined": declined.collect::<String>(),
            "request": request,
        });
        let prompt = prompt::render(self.job.spec.phase, &json!({ "job": dirs }))?;
        std::fs::write(self.prompt_file(), &prompt).while_trying("write", &self.prompt_file())?;
        Ok(prompt)
    }

    fn state_of_worktree(&self) -> Result<String> {
        let found = checkout::inspect(&self.workspace.repo, &self.worktree())?;
        let head = match &found.head {
            Some(head) if *head == self.job.spec.start => "HEAD is there now".into(),
            Some(head) => format!("An earlier run has moved HEAD to {head}"),
            None => "HEAD names no commit now".into(),
        };
        let branch = if found.branch.is_some() { " (on a branch, so detach it)" } else { "" };
        Ok(match found.dirty.len() {
            0 => format!("{head}{branch}, and the tree is clean."),
            changed => format!(
                "{head}{branch}, and the tree has {} not committed.",
                counted(changed, "change")
            ),
        })
    }
}

/// A branch may be named like a result marker, so `<` is written as JSON's escape.
fn as_prompt_json(value: &Value) -> String {
    format!("{value:#}").replace("<<<", r"\u003c<<")
}
