//! What the user should know about an issue before a run implements it.

use crate::forge::marker::{self, Marker};
use crate::forge::{Host, PullRequest};
use crate::model::text::{clip, counted};
use crate::model::{Error, Result, TaskId};
use crate::target::{GoalText, closing_issue};
use crate::ui::one_line;
use crate::ui::program_name;

const MOST_LISTED: usize = 10;

/// Returns warnings. An open pull request of an earlier run is an error, unless `force` is set.
pub(super) fn check(host: &dyn Host, goal_text: &GoalText, force: bool) -> Result<Vec<String>> {
    let issue = goal_text.goal.bound.first().copied();
    let open = match issue {
        Some(issue) => host.open_pull_requests_about(issue)?,
        None if force => Vec::new(),
        // Nothing on the forge refers to an issue in a file.
        None => host.open_pull_requests()?,
    };
    if !force {
        check_none_is_ours(&open, &goal_text.task)?;
    }
    let Some(issue) = issue else { return Ok(Vec::new()) };
    let closing = closing_issue(host, &open, issue).into_iter().take(MOST_LISTED).map(|pull| {
        format!(
            "{} is open and already closes #{issue}; this run opens another. To work on that one \
             instead, cancel this run with --abort and use `{program} run --pr {}`",
            pull.url,
            pull.number.0,
            program = program_name()
        )
    });
    Ok(closing.chain(sub_issue_warning(host, issue)).collect())
}

fn check_none_is_ours(open: &[PullRequest], task: &TaskId) -> Result<()> {
    let is_for_task =
        |body: &str| marker::Implementation::find(body).is_some_and(|marker| marker.task == *task);
    match open.iter().find(|pull| marker::genuine(pull).is_some() && is_for_task(&pull.body)) {
        Some(pull) => Err(Error::paused(format!(
            "{} is already open for {task}; adopt it, or start another with --force",
            pull.url
        ))
        .with_next(format!("git autoforge run --pr {}", pull.number.0))),
        None => Ok(()),
    }
}

fn sub_issue_warning(host: &dyn Host, issue: u64) -> Option<String> {
    let open = match host.open_sub_issues(issue) {
        Ok(open) if open.is_empty() => return None,
        Ok(open) => open,
        Err(error) => return Some(format!("could not look for sub-issues of #{issue}: {error}")),
    };
    // By URL, because a sub-issue may be in another repository.
    let listed = open.iter().take(MOST_LISTED);
    let listed = listed.map(|it| format!("\n  {} {}", it.url, clip(&one_line(&it.title), 80)));
    let more = open.len().checked_sub(MOST_LISTED).filter(|more| *more > 0);
    Some(format!(
        "#{issue} has {}. The agent does not see them, and this run's pull request will close \
         #{issue}. You may want to run each by itself:{}{}",
        counted(open.len(), "open sub-issue"),
        String::from_iter(listed),
        more.map(|more| format!("\n  and {more} more")).unwrap_or_default()
    ))
}
