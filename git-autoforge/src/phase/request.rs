//! `request.json`: the facts of one job, for the agent.

use serde_json::{Value, json};

use super::{JobView, OldAttempt};
use crate::engine::description::{self, MAX_BODY_CHARS};

/// The fields that tell of the old attempt.
const OF_THE_OLD_ATTEMPT: [&str; 7] = [
    "previous_pr_url",
    "previous_branch",
    "previous_head_sha",
    "review_round",
    "escalation_reason",
    "execution_attempt",
    "historical_finding_count",
];

impl JobView<'_> {
    pub fn request(self) -> Value {
        let (repo, transaction, job) = (&self.workspace.repo, self.transaction, self.job);
        let plan = &transaction.plan;
        let folder = repo
            .work_tree()
            .unwrap_or(repo.common_dir())
            .file_name()
            .unwrap_or_default()
            .to_string_lossy();
        let old = plan.old.as_ref().filter(|_| plan.kind.replaces());
        let mut request = json!({
            "phase": job.spec.phase,
            "repository": plan.forge_repo.as_ref().map_or(folder.as_ref(), |forge_repo| forge_repo.repository.as_str()),
            "epic_url": plan.goal.epic_url,
            "issue_url": plan.goal.issue_url,
            "issue_number": plan.goal.bound.first(),
            "previous_pr_url": old.map(|old| &old.change.url),
            "previous_branch": old.map(|old| &old.change.branch),
            "previous_head_sha": old.map(|old| &old.head),
            "pr_url": transaction.change().map(|change| &change.url),
            "review_round": job.spec.round,
            "default_branch": plan.default_branch,
            "base_branch": plan.base_branch,
            "base_sha": job.spec.base,
            "start_sha": transaction.worktree_start(job),
            "kept_paths": plan.kept_paths(),
            "replacement_branch": transaction.change().map_or(&plan.branch, |change| &change.branch),
            "escalation_reason": plan.reason,
            "replan_transaction_id": transaction.id,
            "execution_attempt": plan.execution_attempt.saturating_add(u32::try_from(transaction.finished_replans().len()).unwrap_or(0)),
            "historical_finding_count": job.spec.finding_ids.len(),
            "max_pr_title_chars": description::limits(transaction).title_chars,
            "max_pr_body_chars": MAX_BODY_CHARS,
            "guidance": transaction.options.guidance,
            "corrections": job.corrections.last().cloned().unwrap_or_default(),
        });
        if self.phase().old_attempt == OldAttempt::Hidden {
            OF_THE_OLD_ATTEMPT.iter().for_each(|field| request[field] = Value::Null);
        }
        request
    }
}
