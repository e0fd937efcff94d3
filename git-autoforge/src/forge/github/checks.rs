//! Check runs, commit statuses and workflow runs.

use std::collections::HashMap;
use std::thread;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::GitHub;
use crate::forge::checks::latest;
use crate::forge::parallel::joined;
use crate::forge::{Check, CheckState, Checks, ForgeError, Unread};
use crate::model::CommitId;
use crate::model::text::clip;

/// Some checks put their whole log into their output.
const LONGEST_OUTPUT: usize = 16 << 10;

/// A check run or a status, in REST's words or in GraphQL's.
#[derive(Deserialize)]
pub struct WireCheck {
    #[serde(default)]
    id: u64,
    #[serde(alias = "context")]
    name: String,
    status: Option<String>,
    #[serde(alias = "state")]
    conclusion: Option<String>,
    #[serde(alias = "detailsUrl", alias = "target_url", alias = "targetUrl")]
    details_url: Option<String>,
    check_suite: Option<Suite>,
    output: Option<Output>,
    #[serde(flatten)]
    words: Output,
}

#[derive(Deserialize)]
struct Suite {
    id: u64,
}

#[derive(Deserialize)]
struct Output {
    title: Option<String>,
    #[serde(alias = "description")]
    summary: Option<String>,
    text: Option<String>,
}

/// Each event that starts a workflow makes a run, whose jobs are the check runs of one suite.
#[derive(Deserialize)]
struct WorkflowRun {
    id: u64,
    name: Option<String>,
    path: String,
    workflow_id: u64,
    event: String,
    check_suite_id: Option<u64>,
    status: Option<String>,
    conclusion: Option<String>,
    html_url: String,
}

/// Where a check comes from. A run replaces an earlier one only if both have the same source.
#[derive(Clone, PartialEq)]
enum Source<'a> {
    Workflow(u64, &'a str),
    Suite(Option<u64>),
}

fn state_of(status: Option<&str>, conclusion: Option<&str>) -> CheckState {
    match conclusion.or(status).unwrap_or("pending").to_lowercase().as_str() {
        "success" | "neutral" => CheckState::Passed,
        "skipped" => CheckState::Skipped,
        "failure" | "error" | "timed_out" | "startup_failure" => CheckState::Failed,
        "queued" | "requested" | "pending" | "expected" | "in_progress" => CheckState::Running,
        "cancelled" | "stale" => CheckState::Cancelled,
        "action_required" | "waiting" => CheckState::AwaitsApproval,
        _ => CheckState::Unknown,
    }
}

impl From<WireCheck> for Check {
    fn from(wire: WireCheck) -> Self {
        let state = state_of(wire.status.as_deref(), wire.conclusion.as_deref());
        let Output { title, summary, text } = wire.output.unwrap_or(wire.words);
        let mut parts: Vec<_> = [title, summary, text].into_iter().flatten().collect();
        parts.retain(|part| !part.is_empty());
        if parts.is_empty() && matches!(state, CheckState::Failed | CheckState::Unknown) {
            parts.extend(wire.conclusion.map(|word| word.to_lowercase()));
        }
        let summary = clip(&parts.join("\n\n"), LONGEST_OUTPUT).into();
        Self { name: wire.name, url: wire.details_url, state, summary }
    }
}

impl WorkflowRun {
    fn source(&self) -> Source<'_> {
        Source::Workflow(self.workflow_id, &self.event)
    }

    fn state(&self) -> CheckState {
        state_of(self.status.as_deref(), self.conclusion.as_deref())
    }

    fn is_unfinished(&self) -> bool {
        matches!(self.state(), CheckState::Running | CheckState::AwaitsApproval)
    }

    fn to_check(&self) -> Check {
        let summary = match self.state() {
            CheckState::Failed => {
                format!(
                    "The workflow {} failed, and no job of it did. Its file may be invalid.",
                    self.path
                )
            }
            _ => String::new(),
        };
        let name = self.name.clone().filter(|name| !name.is_empty());
        let name = name.unwrap_or_else(|| self.path.clone());
        Check { name, url: Some(self.html_url.clone()), state: self.state(), summary }
    }
}

/// Returns the latest result of each check run, and of each workflow that its jobs do not explain.
fn combine(mut runs: Vec<WireCheck>, mut workflows: Vec<WorkflowRun>) -> Vec<Check> {
    runs.sort_by_key(|run| run.id);
    workflows.sort_by_key(|workflow| workflow.id);
    let by_suite: HashMap<_, _> =
        workflows.iter().filter_map(|it| Some((it.check_suite_id?, it))).collect();
    let newest = |source: &Source| {
        workflows.iter().rfind(|it| it.source() == *source && it.state() != CheckState::Skipped)
    };
    let (mut jobs, mut current) = (Vec::new(), Vec::new());
    for run in runs {
        let suite = run.check_suite.as_ref().map(|suite| suite.id);
        let workflow = suite.and_then(|suite| by_suite.get(&suite));
        let source = workflow.map_or(Source::Suite(suite), |workflow| workflow.source());
        let mut check = Check::from(run);
        jobs.push((suite, check.state));
        // A newer run that is under way has yet to reach this job.
        if matches!(check.state, CheckState::Failed | CheckState::Cancelled)
            && newest(&source).is_some_and(|it| it.is_unfinished() && it.check_suite_id != suite)
        {
            check.state = CheckState::Running;
        }
        current.push((source, check));
    }
    let unexplained = workflows.iter().filter(|workflow| {
        let mut own = jobs.iter().filter(|(suite, _)| *suite == workflow.check_suite_id);
        let is_explained = match workflow.state() {
            // A job that needs others has no check run until they have ended.
            state if workflow.is_unfinished() => own.any(|(_, job)| *job == state),
            // A later job can fail to start, and then it has no check run either.
            CheckState::Failed => {
                own.any(|(_, job)| !matches!(job, CheckState::Passed | CheckState::Skipped))
            }
            state => state == CheckState::Passed || own.next().is_some(),
        };
        !is_explained && newest(&workflow.source()).is_some_and(|it| it.id == workflow.id)
    });
    let checks = latest(current).into_iter().map(|(_, check)| check);
    checks.chain(unexplained.map(WorkflowRun::to_check)).collect()
}

impl GitHub {
    /// Makes three calls, for up to a hundred of each kind.
    pub fn checks(&self, commit: &CommitId, reviewers: &[String]) -> Checks {
        let (runs, statuses, workflows) = thread::scope(|scope| {
            let runs = scope.spawn(|| self.list(&format!("commits/{commit}/check-runs")));
            let statuses = scope.spawn(|| self.list(&format!("commits/{commit}/status")));
            let workflows = match self.list(&format!("actions/runs?head_sha={commit}")) {
                // An Enterprise Server may have no Actions.
                Err(ForgeError::NotFound { .. }) => Ok(Vec::new()),
                read => read,
            };
            (joined(runs), joined(statuses), workflows)
        });
        let causes = [
            ("checks", runs.as_ref().err()),
            ("statuses", statuses.as_ref().err()),
            ("workflow runs", workflows.as_ref().err()),
        ];
        let unread = causes.into_iter().filter_map(|(what, cause)| {
            Some(Unread::new(&format!("{what} of {}", commit.short()), cause?))
        });
        let unread = unread.min_by_key(|unread| !unread.is_temporary);
        let mut all = match (runs, workflows) {
            (Ok(runs), Ok(workflows)) => combine(runs, workflows),
            (Ok(runs), Err(_)) => combine(runs, Vec::new()),
            // Without its jobs, a workflow that failed would be taken for one that did not start.
            (Err(_), _) => Vec::new(),
        };
        all.extend(statuses.into_iter().flatten().map(|status: WireCheck| Check::from(status)));
        Checks { all: all.into_iter().map(|it| it.read_as_a_review(reviewers)).collect(), unread }
    }

    fn list<T: DeserializeOwned>(&self, rest: &str) -> Result<Vec<T>, ForgeError> {
        #[derive(Deserialize)]
        struct Page<T> {
            #[serde(alias = "check_runs", alias = "statuses", alias = "workflow_runs")]
            items: Vec<T>,
        }
        Ok(self.get_pages::<Page<T>>(rest)?.into_iter().flat_map(|page| page.items).collect())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    /// Each run is a workflow's name, its event, its result, and its jobs as `name=result`.
    fn combined(runs: &[(&str, &str, &str, &[&str])]) -> String {
        let (mut jobs, mut workflows) = (Vec::new(), Vec::new());
        for (suite, (name, event, result, own)) in runs.iter().enumerate() {
            workflows.push(json!({
                "id": suite, "name": name, "path": "ci.yml", "workflow_id": name.len(),
                "event": event, "check_suite_id": suite, "status": result, "html_url": "",
            }));
            for (name, result) in own.iter().filter_map(|job| job.split_once('=')) {
                let (id, suite) = (jobs.len(), json!({"id": suite}));
                jobs.push(json!({"id": id, "name": name, "status": result, "check_suite": suite}));
            }
        }
        // GitHub lists the newest first.
        jobs.reverse();
        let checks =
            combine(from_value(jobs.into()).unwrap(), from_value(workflows.into()).unwrap());
        Vec::from_iter(checks.iter().map(|it| format!("{} {:?}", it.name, it.state))).join(", ")
    }

    #[test]
    fn jobs_and_workflows_give_one_result_for_each_check() {
        let failed = ("CI", "pull_request", "failure", &["test=failure"][..]);
        let then = |result, jobs| combined(&[failed, ("CI", "pull_request", result, jobs)]);
        assert_eq!(then("success", &["test=success"]), "test Passed");
        assert_eq!(then("skipped", &["test=skipped"]), "test Failed");
        assert_eq!(then("cancelled", &["test=cancelled"]), "test Failed");
        assert_eq!(then("queued", &[]), "test Running, CI Running");

        let beside = |name, event| combined(&[failed, (name, event, "success", &["test=success"])]);
        assert_eq!(beside("CI", "push"), "test Failed, test Passed");
        assert_eq!(beside("Docs", "pull_request"), "test Failed, test Passed");

        let alone = |result, jobs| combined(&[("CI", "push", result, jobs)]);
        assert_eq!(alone("action_required", &[]), "CI AwaitsApproval");
        assert_eq!(alone("startup_failure", &[]), "CI Failed");
        assert_eq!(alone("failure", &[]), "CI Failed");
        assert_eq!(alone("failure", &["build=success"]), "build Passed, CI Failed");
        assert_eq!(alone("in_progress", &["build=success"]), "build Passed, CI Running");
        assert_eq!(alone("in_progress", &["build=queued"]), "build Running");
        assert_eq!(alone("waiting", &["deploy=waiting"]), "deploy AwaitsApproval");
        assert_eq!(alone("success", &["build=newly_invented"]), "build Unknown");
        assert_eq!(combined(&[("CI", "push", "failure", &[]), ("CI", "push", "success", &[])]), "");
    }
}
