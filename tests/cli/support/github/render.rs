//! The state in the shapes of GitHub's replies. Fields that the schema requires and that mean
//! nothing here are named in lists, and get a filler.

use serde_json::{Value, json};

use super::state::{Check, Item, Post, Review, State, Thread, Token};
use super::{DELETED, READER};

pub const API: &str = "https://api.github.com";
const LONG_AGO: &str = "2020-01-01T00:00:00Z";

trait Fill {
    /// Gives each of the space-separated fields this value.
    fn fill(self, fields: &str, value: impl Into<Value>) -> Value;
    /// Gives each name a `NAME_url`.
    fn urls(self, names: &str) -> Value;
    fn merge(self, more: Value) -> Value;
}

impl Fill for Value {
    fn fill(mut self, fields: &str, value: impl Into<Value>) -> Value {
        let value = value.into();
        fields.split_whitespace().for_each(|field| self[field] = value.clone());
        self
    }

    fn urls(mut self, names: &str) -> Value {
        names.split_whitespace().for_each(|name| self[format!("{name}_url")] = API.into());
        self
    }

    fn merge(mut self, more: Value) -> Value {
        let Value::Object(more) = more else { panic!("only objects merge") };
        self.as_object_mut().unwrap().extend(more);
        self
    }
}

fn entity(id: u64) -> Value {
    json!({"id": id, "node_id": format!("N{id}"), "url": API})
}

fn links(names: &str) -> Value {
    json!({}).fill(names, json!({"href": API}))
}

/// GitHub gives an empty description as null.
fn description(item: &Item) -> Option<&str> {
    Some(item.body.as_str()).filter(|body| !body.is_empty())
}

fn open_or_closed(item: &Item) -> &'static str {
    if item.open { "open" } else { "closed" }
}

pub fn association(state: &State, login: &str) -> &'static str {
    let other = if login == READER { "COLLABORATOR" } else { "NONE" };
    state.members.get(login).copied().unwrap_or(other)
}

pub fn web_url(state: &State, item: &Item) -> String {
    let kind = if item.pull.is_some() { "pull" } else { "issues" };
    format!("https://github.com/{}/{kind}/{}", state.name, item.number)
}

fn user(login: &str) -> Value {
    let kind = if login.ends_with("[bot]") { "Bot" } else { "User" };
    entity(crc32fast::hash(login.as_bytes()).into())
        .merge(json!({"login": login, "type": kind, "site_admin": false, "gravatar_id": ""}))
        .urls("avatar events followers following gists html organizations received_events")
        .urls("repos starred subscriptions")
}

fn user_or_null(login: &str) -> Value {
    if login == DELETED { Value::Null } else { user(login) }
}

fn users(logins: &[String]) -> Value {
    logins.iter().map(|login| user(login)).collect()
}

pub fn viewer(login: &str) -> Value {
    user(login)
        .fill("bio blog company email hireable location name", Value::Null)
        .fill("followers following public_gists public_repos", 0)
        .fill("created_at updated_at", LONG_AGO)
}

fn minimal_repository(state: &State, full_name: &str) -> Value {
    let (owner, name) = full_name.split_once('/').unwrap();
    let is_fork = full_name != state.name;
    entity(if is_fork { 2 } else { 1 })
        .merge(json!({
            "full_name": full_name, "name": name, "owner": user(owner), "fork": is_fork,
            "html_url": format!("https://github.com/{full_name}"),
            "private": false, "description": null,
        }))
        .urls("archive assignees blobs branches collaborators comments commits compare contents")
        .urls("contributors deployments downloads events forks git_commits git_refs git_tags hooks")
        .urls("issue_comment issue_events issues keys labels languages merges milestones")
        .urls("notifications pulls releases stargazers statuses subscribers subscription tags")
        .urls("teams trees")
}

fn repository(state: &State, full_name: &str) -> Value {
    minimal_repository(state, full_name)
        .fill("default_branch", state.renamed_branches.get("main").map_or("main", String::as_str))
        .fill("clone_url", format!("https://github.com/{full_name}.git"))
        .fill("ssh_url", format!("git@github.com:{full_name}.git"))
        .urls("git svn")
        .fill("forks forks_count open_issues open_issues_count size stargazers_count", 0)
        .fill("watchers watchers_count", 0)
        .fill("has_downloads has_issues has_projects has_wiki has_pages has_discussions", true)
        .fill("archived disabled", false)
        .fill("homepage language license mirror_url", Value::Null)
        .fill("created_at updated_at pushed_at", LONG_AGO)
}

pub fn full_repository(state: &State, full_name: &str) -> Value {
    let is_fork = full_name != state.name;
    let is_own = full_name == state.repository_of(state.viewer());
    let is_user = state.token != Token::Workflow;
    let push = is_user && if is_fork { is_own } else { state.viewer_can_push() };
    let shown = repository(state, full_name)
        .fill("network_count subscribers_count", 0)
        .fill("permissions", json!({"admin": false, "push": push, "pull": is_user}));
    if is_fork { shown.fill("parent source", repository(state, &state.name)) } else { shown }
}

pub fn label(name: &str) -> Value {
    entity(1)
        .merge(json!({"name": name, "description": "", "color": "ffffff", "default": false}))
        .fill("archived_at archived_by", Value::Null)
}

fn milestone(number: u64) -> Value {
    entity(number)
        .merge(json!({"number": number, "title": "Next", "state": "open"}))
        .fill("creator description due_on closed_at", Value::Null)
        .fill("open_issues closed_issues", 0)
        .fill("created_at updated_at", LONG_AGO)
        .urls("html labels")
}

/// What an issue and a pull request have in common.
fn item(state: &State, item: &Item) -> Value {
    entity(item.number).fill("created_at updated_at", item.at.to_string()).urls("comments").merge(
        json!({
            "number": item.number, "html_url": web_url(state, item), "state": open_or_closed(item),
            "title": item.title, "body": description(item), "locked": false,
            "user": user(&item.author), "author_association": association(state, &item.author),
            "assignee": item.assignees.first().map(|login| user(login)),
            "assignees": users(&item.assignees),
            "milestone": item.milestone.map(milestone),
            "closed_at": item.events.last().filter(|_| !item.open).map(|event| event.at),
        }),
    )
}

pub fn issue(state: &State, issue: &Item) -> Value {
    let labels: Value = issue.labels.iter().map(|name| entity(1).fill("name", &**name)).collect();
    let shown = item(state, issue)
        .merge(json!({"comments": issue.comments.len(), "labels": labels}))
        .urls("events labels repository");
    match issue.pull {
        Some(_) => shown.fill("pull_request", json!({"url": API}).urls("diff html patch")),
        None => shown,
    }
}

pub fn pull(state: &State, issue: &Item, base_commit: &str) -> Value {
    let pull = issue.pull();
    let end = |owner: &str, branch: &str, commit: &str| {
        json!({
            "label": format!("{owner}:{branch}"), "ref": branch, "sha": commit,
            "user": user(owner), "repo": repository(state, &state.repository_of(owner)),
        })
    };
    item(state, issue)
        .merge(json!({
            "base": end(state.owner(), &pull.base, base_commit),
            "head": end(&pull.owner, &pull.branch, &pull.head),
            "labels": issue.labels.iter().map(|name| label(name)).collect::<Value>(),
            "draft": pull.draft, "requested_reviewers": users(&pull.requested_reviewers),
            "merged_at": issue.events.last().filter(|_| pull.merged).map(|event| event.at),
            "_links": links("comments commits statuses html issue review_comments review_comment self"),
        }))
        .fill("merge_commit_sha auto_merge", Value::Null)
        .urls("commits diff issue patch review_comment review_comments statuses")
}

pub fn full_pull(state: &State, issue: &Item, base_commit: &str) -> Value {
    let inline: usize = issue.pull().threads.iter().map(|thread| thread.comments.len()).sum();
    pull(state, issue, base_commit)
        .merge(json!({
            "merged": issue.pull().merged, "comments": issue.comments.len(),
            "review_comments": inline, "mergeable_state": "unknown", "maintainer_can_modify": false,
        }))
        .fill("additions deletions changed_files commits", 1)
        .fill("mergeable merged_by", Value::Null)
}

fn authored(state: &State, item: &Item, post: &Post, anchor: &str) -> Value {
    json!({
        "id": post.id, "node_id": format!("N{}", post.id), "body": post.body,
        "html_url": format!("{}#{anchor}{}", web_url(state, item), post.id),
        "user": user_or_null(&post.author), "author_association": association(state, &post.author),
    })
}

pub fn comment(state: &State, item: &Item, post: &Post) -> Value {
    let updated = post.edited_at.last().unwrap_or(&post.at);
    authored(state, item, post, "issuecomment-")
        .merge(json!({"created_at": post.at, "updated_at": updated}))
        .fill("url issue_url", API)
}

pub fn review(state: &State, item: &Item, review: &Review) -> Value {
    let shown = authored(state, item, &review.post, "pullrequestreview-")
        .merge(json!({"state": review.verdict, "commit_id": review.commit}))
        .fill("_links", links("html pull_request"))
        .urls("pull_request");
    match review.verdict {
        "PENDING" => shown,
        _ => shown.fill("submitted_at", review.post.at.to_string()),
    }
}

pub fn review_comment(state: &State, item: &Item, thread: &Thread, place: usize) -> Value {
    let (post, review) = &thread.comments[place];
    let mut shown = authored(state, item, post, "discussion_r")
        .merge(json!({
            "pull_request_review_id": review, "path": thread.path, "original_line": thread.line,
            "diff_hunk": "@@ -0,0 +1 @@\n+a line of the old diff",
            "original_commit_id": thread.commit,
            "commit_id": if thread.outdated { &thread.commit } else { &item.pull().head },
            "line": (!thread.outdated).then_some(thread.line),
            "_links": links("self html pull_request"),
        }))
        .fill("created_at updated_at", post.at.to_string())
        .fill("url pull_request_url", API);
    if place > 0 {
        shown["in_reply_to_id"] = thread.comments[0].0.id.into();
    }
    shown
}

pub fn event(post: &Post) -> Value {
    entity(post.id)
        .merge(json!({"event": post.body, "actor": user(&post.author), "created_at": post.at}))
        .fill("commit_id commit_url performed_via_github_app", Value::Null)
}

pub fn reaction(post: &Post) -> Value {
    json!({
        "id": post.id, "node_id": format!("N{}", post.id), "content": post.body,
        "user": user_or_null(&post.author), "created_at": post.at,
    })
}

pub fn details_url(state: &State, run: &Check) -> String {
    match state.jobs.contains_key(&run.post.id) {
        true => format!("https://github.com/{}/actions/runs/7/job/{}", state.name, run.post.id),
        false => format!("https://ci.example/builds/{}", run.post.id),
    }
}

pub fn check_run(state: &State, run: &Check) -> Value {
    let ended = run.outcome != "pending";
    let summary = Some(&run.post.body).filter(|_| !state.jobs.contains_key(&run.post.id));
    let output = json!({"title": null, "summary": summary, "text": null});
    entity(run.post.id)
        .merge(json!({
            "head_sha": run.commit, "name": run.name, "pull_requests": [],
            "status": if ended { "completed" } else { "in_progress" },
            "conclusion": ended.then_some(run.outcome),
            "started_at": run.post.at, "completed_at": ended.then_some(run.post.at),
            "output": output.fill("annotations_count", 0).urls("annotations"),
        }))
        .fill("html_url", format!("https://github.com/{}/runs/{}", state.name, run.post.id))
        .fill("details_url", details_url(state, run))
        .fill("check_suite", run.suite.map(|id| json!({"id": id})))
        .fill("external_id app", Value::Null)
}

pub fn workflow_run(state: &State, run: &Check) -> Value {
    let ended = run.outcome != "pending";
    entity(run.post.id)
        .merge(json!({
            "name": run.name, "display_title": run.name, "head_sha": run.commit, "run_number": 1,
            "path": format!(".github/workflows/{}.yml", run.name), "event": "pull_request",
            "workflow_id": state.workflow_runs.iter().position(|it| it.name == run.name),
            "check_suite_id": run.suite, "pull_requests": [],
            "status": if ended { "completed" } else { "queued" },
            "conclusion": ended.then_some(run.outcome),
        }))
        .fill("head_branch head_commit", Value::Null)
        .fill("repository head_repository", minimal_repository(state, &state.name))
        .fill("created_at updated_at", run.post.at.to_string())
        .urls("html jobs logs check_suite cancel rerun artifacts workflow")
}

pub fn branch(state: &State, name: &str, tip: &str) -> Value {
    let details =
        json!({"message": "", "comment_count": 0, "url": API, "tree": {"sha": tip, "url": API}});
    let commit = json!({"sha": tip, "node_id": "C", "url": API, "parents": []})
        .fill("commit", details.fill("author committer", Value::Null))
        .fill("author committer", Value::Null)
        .urls("html comments");
    let contexts = state.protection.clone().unwrap_or_default();
    let required = json!({
        "enforcement_level": if contexts.is_empty() { "off" } else { "non_admins" },
        "checks": Value::from_iter(contexts.iter().map(|it| json!({"context": it, "app_id": null}))),
        "contexts": contexts,
    });
    let protected = state.protection.is_some();
    json!({
        "name": name, "commit": commit, "_links": {"html": API, "self": API}, "protected": protected,
        "protection": {"enabled": protected, "required_status_checks": required},
    })
    .urls("protection")
}

pub fn status(status: &Check) -> Value {
    entity(status.post.id)
        .merge(json!({
            "context": status.name, "state": status.outcome, "description": status.post.body,
        }))
        .fill("target_url avatar_url", Value::Null)
        .fill("created_at updated_at", status.post.at.to_string())
}

pub fn full_status(check: &Check) -> Value {
    status(check).fill("creator", user(&check.post.author))
}

pub fn combined_status(state: &State, commit: &str, all: &[Check], page: &Value) -> Value {
    let any = |outcome| all.iter().any(|status| status.outcome == outcome);
    let overall = match () {
        () if any("failure") || any("error") => "failure",
        () if any("pending") || all.is_empty() => "pending",
        () => "success",
    };
    json!({
        "state": overall, "sha": commit, "total_count": all.len(), "statuses": page,
        "repository": minimal_repository(state, &state.name), "url": API, "commit_url": API,
    })
}
