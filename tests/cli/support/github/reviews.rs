//! GraphQL: a query gets the fields that it names, a page at a time, and nothing else.

mod query;

use query::Field;
use serde_json::{Value, json};

use super::state::{Check, Item, Post, State, Thread, Token};
use super::{DELETED, Hub, READER, render};
use crate::support::{Ran, run};

const NODE_LIMIT: u64 = 500_000;

impl Hub {
    /// How many nodes the largest query so far could return, as GitHub counts them.
    pub fn most_nodes(&self) -> Option<u64> {
        let queries = self.log().into_iter().filter(|it| it.request.path == "/graphql");
        queries.map(|exchange| nodes(&exchange.request.body)).max()
    }

    /// What the queries so far cost, those that failed included.
    pub fn points(&self) -> u64 {
        let queries = self.log().into_iter().filter(|it| it.request.path == "/graphql");
        queries.map(|exchange| query::points(&fields(&exchange.request.body))).sum()
    }
}

fn fields(request: &Value) -> Vec<Field> {
    query::parse(request["query"].as_str().unwrap(), &request["variables"])
}

fn nodes(request: &Value) -> u64 {
    query::nodes(&fields(request))
}

/// Answers a request's `{"query": ..., "variables": ...}`.
pub fn answer(hub: &Hub, state: &State, request: &Value) -> Value {
    let fields = fields(request);
    let nodes = nodes(request);
    assert!(nodes <= NODE_LIMIT, "GitHub refuses a query for {nodes} nodes");
    let mut run = Run { hub, state, errors: Vec::new() };
    let data = run.select(&Value::Object(Default::default()), &fields);
    if run.errors.is_empty() {
        json!({"data": data})
    } else {
        json!({"data": data, "errors": run.errors})
    }
}

struct Run<'a> {
    hub: &'a Hub,
    state: &'a State,
    errors: Vec<Value>,
}

impl Run<'_> {
    fn select(&mut self, value: &Value, fields: &[Field]) -> Value {
        match value {
            Value::Array(all) => all.iter().map(|one| self.select(one, fields)).collect(),
            Value::Object(_) => {
                let applies =
                    |field: &&Field| field.on.as_ref().is_none_or(|on| value["__typename"] == **on);
                let answer = |field: &Field| {
                    let found = self.resolve(value, field);
                    (
                        field.key.clone(),
                        self.select(&self.page(found, &field.arguments), &field.fields),
                    )
                };
                fields.iter().filter(applies).map(answer).collect()
            }
            scalar => scalar.clone(),
        }
    }

    fn resolve(&mut self, parent: &Value, Field { name, arguments, .. }: &Field) -> Value {
        let state = self.state;
        let pulls = || state.items.iter().filter(|item| item.pull.is_some());
        match name.as_str() {
            "repository" => {
                let [owner, name] = ["owner", "name"].map(|part| arguments[part].as_str().unwrap());
                let name = format!("{owner}/{name}");
                if name.eq_ignore_ascii_case(&state.name)
                    || Some(&name) == state.former_name.as_ref()
                {
                    return json!({});
                }
                self.fail(&format!("Could not resolve to a Repository with the name '{name}'."))
            }
            "pullRequest" => match pulls().find(|item| arguments["number"] == item.number) {
                Some(item) => pull_request(state, item),
                None => self.fail("Could not resolve to a PullRequest."),
            },
            "issueOrPullRequest" => match state.find(arguments["number"].as_u64().unwrap()) {
                Some(item) => mentions(state, item),
                None => self.fail("Could not resolve to an issue or pull request."),
            },
            "pullRequests" => pulls().rev().filter(|item| item.open).map(listed).collect(),
            "commits" => self.commits(state.find(parent["number"].as_u64().unwrap()).unwrap()),
            "object" if arguments["expression"].is_string() => {
                let file =
                    self.git(&["cat-file", "blob", arguments["expression"].as_str().unwrap()]);
                let blob = json!({"__typename": "Blob", "text": file.stdout});
                if file.code == Some(0) { blob } else { Value::Null }
            }
            "object" => json!({"__typename": "Commit", "oid": arguments["oid"]}),
            "statusCheckRollup" if state.token == Token::FineGrained => {
                self.fail("Resource not accessible by personal access token")
            }
            "statusCheckRollup" => rollup(state, parent["oid"].as_str().unwrap()),
            "collaborators" if !state.viewer_can_push() => {
                self.fail("You do not have permission to view repository collaborators.")
            }
            "collaborators" => match arguments["login"].as_str().unwrap() {
                login if state.members.contains_key(login) => json!([{"permission": "WRITE"}]),
                READER => json!([{"permission": "READ"}]),
                _ => json!([]),
            },
            "nodes" if !arguments.is_null() => {
                let comments = || pulls().flat_map(|item| &item.comments);
                let find = |id: &Value| {
                    comments().find(|post| *id == node_id(post.id)).map(|post| details(state, post))
                };
                arguments["ids"].as_array().unwrap().iter().map(find).collect()
            }
            _ => parent
                .get(name)
                .unwrap_or_else(|| panic!("the stand-in does not know {name}"))
                .clone(),
        }
    }

    fn fail(&mut self, message: &str) -> Value {
        self.errors.push(json!({"message": message}));
        Value::Null
    }

    /// A list that was asked for by `first` or `last` is a connection.
    fn page(&self, found: Value, arguments: &Value) -> Value {
        let size = arguments["first"].as_u64().or(arguments["last"].as_u64());
        let (Value::Array(all), Some(size)) = (&found, size) else { return found };
        let size = (size as usize).min(self.state.page_size);
        let start = match arguments["after"].as_str() {
            Some(cursor) => cursor.parse().unwrap(),
            None if arguments["last"].is_u64() => all.len().saturating_sub(size),
            None => 0,
        };
        let end = all.len().min(start + size);
        let info = json!({"hasNextPage": end < all.len(), "endCursor": end.to_string()});
        json!({"nodes": all[start..end], "edges": all[start..end], "pageInfo": info})
    }

    fn git(&self, args: &[&str]) -> Ran {
        let mut git = std::process::Command::new(which::which("git").unwrap());
        run(git.env_clear().arg("--git-dir").arg(self.hub.bare(&self.state.name)).args(args), "")
    }

    fn commits(&self, item: &Item) -> Value {
        // The base may have been deleted.
        let (head, base) = (&item.pull().head, format!("^{}", item.pull().base));
        let log =
            self.git(&["log", "--ignore-missing", "--reverse", "--format=%H %cI", head, &base]);
        let commit = |(oid, date)| json!({"commit": {"oid": oid, "committedDate": date}});
        log.expect(0).stdout.lines().filter_map(|line| line.split_once(' ')).map(commit).collect()
    }
}

fn node_id(id: u64) -> String {
    format!("N{id}")
}

/// Unlike REST, GraphQL leaves the `[bot]` off an app's login.
fn actor(login: &str) -> Value {
    match login.strip_suffix("[bot]") {
        Some(app) => json!({"__typename": "Bot", "login": app}),
        None if login == DELETED => Value::Null,
        None => json!({"__typename": "User", "login": login}),
    }
}

fn with(mut object: Value, more: Value) -> Value {
    object.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    object
}

fn listed(item: &Item) -> Value {
    let labels: Value = item.labels.iter().map(|name| json!({"name": name})).collect();
    json!({"__typename": "PullRequest", "number": item.number, "author": actor(&item.author), "labels": labels})
}

fn pull_request(state: &State, item: &Item) -> Value {
    let (pull, url) = (item.pull(), render::web_url(state, item));
    let said = |post: &Post, anchor: &str, more: Value| {
        let common = json!({
            "id": node_id(post.id), "author": actor(&post.author), "body": post.body,
            "authorAssociation": render::association(state, &post.author),
            "url": format!("{url}#{anchor}{}", post.id), "createdAt": post.at,
        });
        with(common, more)
    };
    let comments = item
        .comments
        .iter()
        .map(|post| said(post, "issuecomment-", json!({"lastEditedAt": post.edited_at.last()})));
    let reviews = pull.reviews.iter().map(|review| {
        let submitted = (review.verdict != "PENDING").then_some(review.post.at);
        let more = json!({
            "state": review.verdict, "submittedAt": submitted, "commit": {"oid": review.commit},
            "authorCanPushToRepository": state.members.contains_key(&review.post.author),
        });
        said(&review.post, "pullrequestreview-", more)
    });
    let thread = |thread: &Thread| {
        let comments = thread.comments.iter().map(|(post, review)| {
            let pending = pull.reviews.iter().any(|it| it.post.id == *review && it.verdict == "PENDING");
            let more = json!({
                "state": if pending { "PENDING" } else { "SUBMITTED" },
                "path": thread.path, "originalLine": thread.line,
                "originalCommit": {"oid": thread.commit}, "pullRequestReview": {"id": node_id(*review)},
            });
            said(post, "discussion_r", more)
        });
        json!({"isResolved": thread.resolved, "diffSide": "RIGHT", "startDiffSide": null,
               "originalStartLine": null, "comments": comments.collect::<Value>()})
    };
    let force_pushes = item.events.iter().filter_map(|event| {
        let oid = event.body.strip_prefix("head_ref_force_pushed ")?;
        Some(json!({"__typename": "HeadRefForcePushedEvent", "createdAt": event.at, "afterCommit": {"oid": oid}}))
    });
    let whole = json!({
        "url": url, "title": item.title, "body": item.body,
        "state": if pull.merged { "MERGED" } else if item.open { "OPEN" } else { "CLOSED" },
        "reviewDecision": state.requires_approval.then_some(match pull.reviews.iter().any(|it| it.verdict == "APPROVED") {
            true => "APPROVED",
            false => "REVIEW_REQUIRED",
        }),
        "isDraft": pull.draft, "baseRefName": pull.base,
        "headRepository": {"nameWithOwner": state.repository_of(&pull.owner)},
        "headRefName": pull.branch, "headRefOid": pull.head,
        "comments": comments.collect::<Value>(), "reviews": reviews.collect::<Value>(),
        "reviewThreads": pull.threads.iter().map(thread).collect::<Value>(),
        "reactions": thumbs_up(&item.reactions), "timelineItems": force_pushes.collect::<Value>(),
    });
    with(listed(item), whole)
}

/// An item with the pull requests whose descriptions name it, by number or by URL.
fn mentions(state: &State, item: &Item) -> Value {
    let name = regex::Regex::new(&format!(r"(#|/pull/|/issues/){}\b", item.number)).unwrap();
    let sources = state.items.iter().filter(|it| it.pull.is_some() && name.is_match(&it.body));
    let events = sources.map(|source| {
        let source = pull_request(state, source);
        json!({"__typename": "CrossReferencedEvent", "isCrossRepository": false, "source": source})
    });
    let kind = if item.pull.is_some() { "PullRequest" } else { "Issue" };
    json!({"__typename": kind, "locked": false, "timelineItems": events.collect::<Value>()})
}

fn thumbs_up(reactions: &[Post]) -> Value {
    let thumbs_up = reactions.iter().filter(|post| post.body == "+1");
    thumbs_up.map(|post| json!({"createdAt": post.at, "user": {"login": post.author}})).collect()
}

/// A comment's reactions, and its versions: newest first, the present one included.
fn details(state: &State, post: &Post) -> Value {
    let bodies = post.earlier_bodies.iter().chain([&post.body]);
    let versions = bodies.zip([&post.at].into_iter().chain(&post.edited_at));
    let mut edits: Vec<Value> = versions
        .map(|(body, at)| json!({"editedAt": at, "deletedAt": null, "diff": body}))
        .collect();
    edits.reverse();
    let reactions = thumbs_up(state.comment_reactions.get(&post.id).map_or(&[], Vec::as_slice));
    json!({"__typename": "IssueComment", "userContentEdits": edits, "reactions": reactions})
}

fn rollup(state: &State, commit: &str) -> Value {
    let of_commit = |check: &&Check| check.commit == commit;
    let runs = state.checks.iter().filter(of_commit).map(|run| {
        json!({
            "__typename": "CheckRun", "name": run.name, "title": null, "summary": run.post.body,
            "conclusion": (run.outcome != "pending").then(|| run.outcome.to_uppercase()),
            "detailsUrl": render::details_url(state, run),
        })
    });
    let statuses = state.statuses.iter().filter(of_commit).map(|status| {
        json!({
            "__typename": "StatusContext", "context": status.name, "description": status.post.body,
            "state": status.outcome.to_uppercase(), "targetUrl": null,
        })
    });
    let mut all = state.checks.iter().chain(&state.statuses).filter(of_commit);
    let failed = all.any(|check| matches!(check.outcome, "failure" | "error" | "timed_out"));
    let contexts: Vec<Value> = runs.chain(statuses).collect();
    let overall = if failed { "FAILURE" } else { "SUCCESS" };
    if contexts.is_empty() { Value::Null } else { json!({"state": overall, "contexts": contexts}) }
}
