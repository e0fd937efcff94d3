//! The REST API's rules: who may do what, what is refused, and paging.

use serde_json::{Value, json};

use super::http::{Request, Response, decode};
use super::render::{self, API};
use super::state::{Check, Item, Pull, State, Token};
use super::{DELETED, Hub, OPERATOR, actions, people, reviews};

const LONGEST_BODY: usize = 65_536;
const LONGEST_TITLE: usize = 256;
/// The project by its id, as links and redirects name it.
const BY_ID: &str = "/repositories/1";

/// An `Err` is a refusal.
type Answer = Result<Response, Response>;

struct Call<'a> {
    hub: &'a Hub,
    state: &'a mut State,
    request: &'a Request,
    /// The path below the project's own.
    rest: &'a str,
}

impl Hub {
    pub(super) fn answer(&self, request: &Request) -> Response {
        let state = &mut *self.state();
        let segments: Vec<_> = request.path.split('/').skip(1).collect();
        let (name, rest) = match segments[..] {
            _ if state.token == Token::Expired => return Response::error(401, "Bad credentials"),
            ["graphql"] => return Response::new(200, reviews::answer(self, state, &request.body)),
            ["stored-logs", id] => return actions::answer(state, id, "text").unwrap(),
            ["user"] if state.token == Token::Workflow => return not_for_this_token(),
            ["user"] => return Response::new(200, render::viewer(OPERATOR)),
            ["repositories", "1", ref rest @ ..] => (state.name.clone(), rest),
            ["repos", owner, name, ref rest @ ..] => (format!("{owner}/{name}"), rest),
            _ => panic!("the stand-in does not know {request}"),
        };
        let rest = &rest.iter().map(|segment| format!("/{segment}")).collect::<String>();
        if name.eq_ignore_ascii_case(&state.name) {
            Call { hub: self, state, request, rest }.route().unwrap_or_else(|refusal| refusal)
        } else if state.former_name.as_ref() == Some(&name) {
            let location = format!("{API}{BY_ID}{rest}?{}", request.query);
            Response::error(301, "Moved Permanently").with_header("Location", location)
        } else if rest.is_empty() && self.bare(&name).exists() {
            Response::new(200, render::full_repository(state, &name))
        } else if !request.is_write() && self.bare(&name).exists() {
            let items = state.fork_pulls.get(&name).cloned().unwrap_or_default();
            let mut fork = state.clone();
            (fork.name, fork.items) = (name, items);
            let mut call = Call { hub: self, state: &mut fork, request, rest };
            call.route().unwrap_or_else(|refusal| refusal)
        } else {
            not_found()
        }
    }
}

impl Call<'_> {
    fn route(&mut self) -> Answer {
        let segments: Vec<_> = self.rest.split('/').skip(1).map(decode).collect();
        let segments: Vec<_> = segments.iter().map(String::as_str).collect();
        match (self.request.method.as_str(), &segments[..]) {
            ("GET", []) => ok(render::full_repository(self.state, &self.state.name)),
            ("GET", ["pulls"]) => self.list_pulls(),
            ("POST", ["pulls"]) => self.create_pull(),
            (method, ["pulls", number, rest @ ..]) => {
                let item = self.item(number).ok().filter(|item| item.pull.is_some());
                self.route_pull(method, &item.ok_or_else(not_found)?, rest)
            }
            ("GET", ["issues"]) => {
                assert_eq!(self.request.parameter("state").as_deref(), Some("all"));
                let creator = self.request.parameter("creator");
                let all = self.state.items.iter().rev();
                let shown = all.filter(|it| creator.as_ref().is_none_or(|by| *by == it.author));
                Ok(self.page(shown, |item| render::issue(self.state, item)))
            }
            ("POST", ["issues"]) => {
                let title = self.text("title", 1..=LONGEST_TITLE)?;
                let body = self.text("body", 0..=LONGEST_BODY)?;
                let number = self.state.add_item(self.state.viewer(), &title, &body, None);
                created(self.show_issue(number))
            }
            (method, ["issues", number, rest @ ..]) => {
                self.route_issue(method, &self.item(number)?, rest)
            }
            ("GET", ["commits", commit, what]) => self.route_commit(commit, what),
            (
                "GET",
                ["check-runs", id, what @ "annotations"] | ["actions", "jobs", id, what @ "logs"],
            ) => actions::answer(self.state, id, what).ok_or_else(not_found),
            ("GET", ["actions", "runs"]) => {
                let head = self.request.parameter("head_sha");
                let all = self.state.workflow_runs.iter().rev();
                let runs = Vec::from_iter(all.filter(|run| Some(&run.commit) == head.as_ref()));
                let page = self.page(&runs, |run| render::workflow_run(self.state, run));
                let body = json!({"total_count": runs.len(), "workflow_runs": page.body});
                Ok(Response { body, ..page })
            }
            ("GET", ["branches", name]) => match self.state.renamed_branches.get(*name) {
                Some(new) => Err(Response::error(301, "Moved Permanently").with_header(
                    "Location",
                    format!("{API}/repos/{}/branches/{new}", self.state.name),
                )),
                None => {
                    let tip = self.hub.tip_of(self.state, self.state.owner(), name);
                    ok(render::branch(self.state, name, &tip.ok_or_else(not_found)?))
                }
            },
            ("GET", ["rules", ..]) if !self.state.has_rulesets => Err(Response::error(
                403,
                "Upgrade to GitHub Pro or make this repository public to enable this feature.",
            )),
            ("GET", ["rules", "branches", _]) => {
                Ok(self.page(&self.state.branch_rules, Value::clone))
            }
            ("GET", ["collaborators", login, "permission"]) => self.permission(login),
            _ => self.unknown(),
        }
    }

    fn route_pull(&mut self, method: &str, item: &Item, rest: &[&str]) -> Answer {
        let number = item.number;
        match (method, rest) {
            ("GET", []) => ok(self.show_pull(number, render::full_pull)),
            ("PATCH", []) => {
                if item.author != self.state.viewer() {
                    self.need_push_access()?;
                }
                if let Some(base) = self.request.body["base"].as_str() {
                    self.state.pull(number).base = base.into();
                    return ok(self.show_pull(number, render::full_pull));
                }
                let open = self.request.body == json!({"state": "open"});
                assert!(
                    open || self.request.body == json!({"state": "closed"}),
                    "only these are known"
                );
                if open && !item.open {
                    self.may_reopen(item.pull())?;
                }
                self.state.set_open(number, self.state.viewer(), open);
                ok(self.show_pull(number, render::full_pull))
            }
            ("GET", ["reviews"]) => {
                let all = item.pull().reviews.iter();
                let shown = all.filter(|r| r.verdict != "PENDING" || r.post.author == OPERATOR);
                Ok(self.page(shown, |review| render::review(self.state, item, review)))
            }
            ("GET", ["comments"]) => {
                let threads = item.pull().threads.iter();
                let mut all: Vec<_> =
                    threads.flat_map(|t| (0..t.comments.len()).map(move |i| (t, i))).collect();
                all.sort_by_key(|&(thread, place)| thread.comments[place].0.id);
                Ok(self.page(all, |(t, place)| render::review_comment(self.state, item, t, place)))
            }
            ("POST", ["comments", id, "replies"]) => {
                let mut openings = item.pull().threads.iter().map(|it| it.comments[0].0.id);
                let id = openings.find(|it| it.to_string() == *id).ok_or_else(not_found)?;
                let (viewer, body) = (self.state.viewer(), self.text("body", 1..=LONGEST_BODY)?);
                let thread = people::add_reply(self.state, number, id, viewer, &body);
                created(render::review_comment(
                    self.state,
                    item,
                    &thread,
                    thread.comments.len() - 1,
                ))
            }
            ("POST", ["requested_reviewers"]) => self.request_reviewers(item),
            _ => self.unknown(),
        }
    }

    fn route_issue(&mut self, method: &str, item: &Item, rest: &[&str]) -> Answer {
        let (number, viewer) = (item.number, self.state.viewer());
        match (method, rest) {
            ("GET", []) => ok(self.show_issue(number)),
            ("GET", ["parent"]) => ok(self.show_issue(item.parent.ok_or_else(not_found)?)),
            ("GET", ["comments"]) => {
                Ok(self.page(&item.comments, |post| render::comment(self.state, item, post)))
            }
            ("GET", ["sub_issues"]) => {
                let children = self.state.items.iter().filter(|it| it.parent == Some(number));
                Ok(self.page(children, |child| render::issue(self.state, child)))
            }
            ("GET", ["events"]) => Ok(self.page(&item.events, render::event)),
            ("GET", ["reactions"]) => {
                let wanted = self.request.parameter("content");
                let all = item.reactions.iter();
                let shown = all.filter(|post| wanted.as_ref().is_none_or(|w| *w == post.body));
                Ok(self.page(shown, render::reaction))
            }
            ("POST", ["comments"]) => {
                let body = self.text("body", 1..=LONGEST_BODY)?;
                let comment = self.state.add_comment(number, viewer, &body);
                created(render::comment(self.state, item, &comment))
            }
            ("POST", ["labels"]) => {
                self.need_push_access()?;
                let new = self.list("labels");
                let labels = &mut self.state.item(number).labels;
                add_missing(labels, new);
                ok(labels.iter().map(|label| render::label(label)).collect())
            }
            // These two are dropped without a word where they are not allowed.
            ("POST", ["assignees"]) => {
                let mut new = self.list("assignees");
                new.retain(|who| {
                    self.state.viewer_can_push() && self.state.members.contains_key(who)
                });
                add_missing(&mut self.state.item(number).assignees, new);
                created(self.show_issue(number))
            }
            ("PATCH", []) => {
                if self.state.viewer_can_push() {
                    self.state.item(number).milestone = self.request.body["milestone"].as_u64();
                }
                ok(self.show_issue(number))
            }
            _ => self.unknown(),
        }
    }

    fn route_commit(&self, commit: &str, what: &str) -> Answer {
        let newest_first = |all: &[Check]| -> Vec<Check> {
            all.iter().rev().filter(|check| check.commit == commit).cloned().collect()
        };
        let latest = |all| {
            let (mut checks, mut names) = (newest_first(all), std::collections::HashSet::new());
            checks.retain(|check| names.insert((check.name.clone(), check.suite)));
            checks
        };
        match what {
            "check-runs" if self.state.token == Token::FineGrained => Err(not_for_this_token()),
            "check-runs" => {
                let runs = match self.request.parameter("filter").as_deref() {
                    Some("all") => newest_first(&self.state.checks),
                    _ => latest(&self.state.checks),
                };
                let page = self.page(&runs, |run| render::check_run(self.state, run));
                let body = json!({"total_count": runs.len(), "check_runs": page.body});
                Ok(Response { body, ..page })
            }
            "status" => {
                let statuses = latest(&self.state.statuses);
                let page = self.page(&statuses, render::status);
                let body = render::combined_status(self.state, commit, &statuses, &page.body);
                Ok(Response { body, ..page })
            }
            "statuses" => Ok(self.page(&newest_first(&self.state.statuses), render::full_status)),
            _ => self.unknown(),
        }
    }

    fn list_pulls(&mut self) -> Answer {
        let wanted = self.request.parameter("state").unwrap_or("open".into());
        // A head without its owner filters nothing.
        let head = self.request.parameter("head").filter(|head| head.contains(':'));
        let base = self.request.parameter("base");
        let is_wanted = |item: &&Item| {
            let Some(pull) = &item.pull else { return false };
            (wanted == "all" || item.open == (wanted == "open"))
                && base.as_ref().is_none_or(|base| *base == pull.base)
                && head.as_ref().is_none_or(|h| *h == format!("{}:{}", pull.owner, pull.branch))
        };
        let numbers = self.state.items.iter().rev().filter(is_wanted).map(|item| item.number);
        let mut page = self.page(numbers, Value::from);
        for entry in page.body.as_array_mut().unwrap() {
            *entry = self.show_pull(entry.as_u64().unwrap(), render::pull);
        }
        Ok(page)
    }

    fn create_pull(&mut self) -> Answer {
        let title = self.text("title", 1..=LONGEST_TITLE)?;
        let body = self.text("body", 0..=LONGEST_BODY)?;
        let base = self.text("base", 1..=255)?;
        let (owner, branch) = self.state.owner_and_branch(&self.text("head", 1..=300)?);
        let tip = |owner, branch, field| {
            self.hub.tip_of(self.state, owner, branch).ok_or_else(|| invalid(field, "is invalid"))
        };
        if tip(&owner, &branch, "head")? == tip(self.state.owner(), &base, "base")? {
            return Err(invalid("head", &format!("No commits between {base} and {branch}")));
        }
        let draft = self.request.body["draft"] == true;
        let pull = Pull { base, owner, branch, draft, ..Pull::default() };
        self.refuse_duplicate(&pull)?;
        let number = self.state.add_item(self.state.viewer(), &title, &body, Some(pull));
        self.hub.follow_branches(self.state);
        created(self.show_pull(number, render::full_pull))
    }

    fn refuse_duplicate(&self, Pull { owner, branch, base, .. }: &Pull) -> Result<(), Response> {
        let open = self.state.items.iter().filter(|item| item.open);
        let mut others = open.filter_map(|item| item.pull.as_ref());
        if others.any(|it| (&it.owner, &it.branch, &it.base) == (owner, branch, base)) {
            let message = format!("A pull request already exists for {owner}:{branch}.");
            return Err(invalid("head", &message));
        }
        Ok(())
    }

    fn may_reopen(&self, pull: &Pull) -> Result<(), Response> {
        let refusal = |why: &str| Err(invalid("state", &format!("state cannot be changed. {why}")));
        if pull.merged {
            return refusal("The pull request has been merged.");
        }
        for (owner, branch) in [(&*pull.owner, &pull.branch), (self.state.owner(), &pull.base)] {
            if self.hub.tip_of(self.state, owner, branch).is_none() {
                return refusal(&format!("The {branch} branch has been deleted."));
            }
        }
        self.refuse_duplicate(pull)
    }

    fn request_reviewers(&mut self, item: &Item) -> Answer {
        self.need_push_access()?;
        let logins = self.list("reviewers");
        if logins.contains(&item.author) {
            return Err(Response::error(
                422,
                "Review cannot be requested from pull request author.",
            ));
        }
        if !logins.iter().all(|login| self.state.members.contains_key(login)) {
            return Err(Response::error(422, "Reviews may only be requested from collaborators."));
        }
        add_missing(&mut self.state.pull(item.number).requested_reviewers, logins);
        created(self.show_pull(item.number, render::pull))
    }

    fn permission(&self, login: &str) -> Answer {
        self.need_push_access()?;
        if login.ends_with("[bot]") || login == DELETED {
            return Err(not_found());
        }
        let level = if self.state.members.contains_key(login) { "write" } else { "read" };
        ok(json!({"permission": level, "role_name": level, "user": null}))
    }

    fn item(&self, number: &str) -> Result<Item, Response> {
        number.parse().ok().and_then(|n| self.state.find(n)).cloned().ok_or_else(not_found)
    }

    fn show_issue(&self, number: u64) -> Value {
        render::issue(self.state, self.state.find(number).unwrap())
    }

    fn show_pull(&mut self, number: u64, render: fn(&State, &Item, &str) -> Value) -> Value {
        let stale = self.state.pull(number).stale_heads.pop();
        let item = self.state.find(number).unwrap();
        let base = self.hub.tip_of(self.state, self.state.owner(), &item.pull().base);
        let mut shown = render(self.state, item, base.as_ref().unwrap_or(&item.pull().head));
        if let Some(stale) = stale {
            shown["head"]["sha"] = stale.into();
        }
        if !self.hub.bare(&self.state.repository_of(&item.pull().owner)).exists() {
            shown["head"]["repo"] = Value::Null;
        }
        shown
    }

    fn page<T>(&self, all: impl IntoIterator<Item = T>, render: impl Fn(T) -> Value) -> Response {
        let number = |name, default| {
            self.request.parameter(name).map_or(default, |text| text.parse::<usize>().unwrap())
        };
        let (page, size) = (number("page", 1), number("per_page", 30).min(self.state.page_size));
        let mut left = all.into_iter().skip((page - 1) * size);
        let response = Response::new(200, left.by_ref().take(size).map(render).collect());
        if left.next().is_none() {
            return response;
        }
        let kept = self.request.query.split('&').filter(|pair| !pair.starts_with("page="));
        let query: String = kept.map(|pair| format!("{pair}&")).collect();
        let link =
            |page, rel| format!("<{API}{BY_ID}{}?{query}page={page}>; rel=\"{rel}\"", self.rest);
        response.with_header("Link", [link(1, "first"), link(page + 1, "next")].join(", "))
    }

    fn text(
        &self,
        field: &str,
        length: std::ops::RangeInclusive<usize>,
    ) -> Result<String, Response> {
        let text = self.request.body[field].as_str().unwrap_or_default();
        if !length.contains(&text.chars().count()) {
            return Err(invalid(field, &format!("{field} must have {length:?} characters")));
        }
        Ok(text.into())
    }

    fn list(&self, field: &str) -> Vec<String> {
        serde_json::from_value(self.request.body[field].clone()).unwrap()
    }

    fn need_push_access(&self) -> Result<(), Response> {
        let refusal = || Response::error(403, "Must have push access to repository");
        self.state.viewer_can_push().then_some(()).ok_or_else(refusal)
    }

    fn unknown(&self) -> ! {
        panic!("the stand-in does not know {}", self.request)
    }
}

fn add_missing(list: &mut Vec<String>, mut new: Vec<String>) {
    new.retain(|entry| !list.contains(entry));
    list.extend(new);
}

fn ok(body: Value) -> Answer {
    Ok(Response::new(200, body))
}

fn created(body: Value) -> Answer {
    Ok(Response::new(201, body))
}

fn not_found() -> Response {
    Response::error(404, "Not Found")
}

fn not_for_this_token() -> Response {
    Response::error(403, "Resource not accessible by integration")
}

fn invalid(field: &str, message: &str) -> Response {
    let body = json!({
        "message": "Validation Failed",
        "documentation_url": "https://docs.github.com/rest",
        "errors": [{"field": field, "code": "custom", "message": message}],
    });
    Response::new(422, body)
}
