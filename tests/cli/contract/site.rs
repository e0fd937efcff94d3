//! What people do on a forge and what they see there, for each forge.

use serde_json::{Value, json};

use crate::support::Scratch;
use crate::support::gitea::{Gitea, OWNER};
use crate::support::github::{AUTHOR, GitHub, OPERATOR, REPOSITORY};

pub const LABEL: &str = "area/cart";

#[derive(Debug)]
pub struct Pull {
    pub number: u64,
    pub is_open: bool,
    pub is_draft: bool,
    /// Whose repository holds `branch`.
    pub owner: String,
    pub branch: String,
    pub base: String,
    pub head: String,
    pub body: String,
    pub labels: Vec<String>,
    pub assignees: Vec<String>,
    pub reviewers: Vec<String>,
}

/// One repository. A `head` is `branch`, or `owner:branch` in that owner's fork.
pub trait Site: Sync {
    fn start(scratch: &mut Scratch) -> Self;
    fn url(&self) -> String;
    /// Returns the fork's URL.
    fn fork(&self, owner: &str) -> String;
    fn revoke_push_access(&self);
    fn commit(&self, head: &str, message: &str, files: &[(&str, &str)]) -> String;
    fn open_issue(&self, title: &str, body: &str) -> u64;
    fn open_pull(&self, author: &str, head: &str, title: &str, body: &str) -> u64;
    fn change_base(&self, number: u64, base: &str);
    /// Makes it a draft, with [`LABEL`] and the author as assignee.
    fn decorate(&self, number: u64);
    /// Opens a thread on a line of `cart.txt`, at the present head.
    fn object(&self, number: u64, author: &str, line: u64, text: &str) {
        self.object_at(number, author, ("cart.txt", line), text);
    }
    fn object_at(&self, number: u64, author: &str, place: (&str, u64), text: &str);
    fn comment(&self, number: u64, author: &str, text: &str);
    fn approve(&self, number: u64, author: &str);
    /// `state` is `pending`, `success` or `failure`.
    fn report(&self, commit: &str, check: &str, state: &'static str);
    /// Oldest first.
    fn pulls(&self) -> Vec<Pull>;
    fn conversation(&self, number: u64) -> Vec<String>;
    /// The text of an issue.
    fn issue(&self, number: u64) -> String;
    /// The line and text of each inline comment that the user wrote.
    fn replies(&self, number: u64) -> Vec<(u64, String)>;
}

impl Site for GitHub {
    fn start(scratch: &mut Scratch) -> Self {
        Self::start(scratch)
    }

    fn url(&self) -> String {
        format!("https://github.com/{REPOSITORY}.git")
    }

    fn fork(&self, owner: &str) -> String {
        (**self).fork(owner)
    }

    fn revoke_push_access(&self) {
        (**self).revoke_push_access();
    }

    fn commit(&self, head: &str, message: &str, files: &[(&str, &str)]) -> String {
        (**self).commit(head, message, files)
    }

    fn open_issue(&self, title: &str, body: &str) -> u64 {
        (**self).open_issue(title, body)
    }

    fn open_pull(&self, author: &str, head: &str, title: &str, body: &str) -> u64 {
        (**self).open_pull(author, head, title, body)
    }

    fn change_base(&self, number: u64, base: &str) {
        self.state().pull(number).base = base.into();
    }

    fn decorate(&self, number: u64) {
        let mut state = self.state();
        state.pull(number).draft = true;
        state.item(number).labels.push(LABEL.into());
        state.item(number).assignees.push(AUTHOR.into());
    }

    fn object_at(&self, number: u64, author: &str, place: (&str, u64), text: &str) {
        self.thread(number, author, place, text);
    }

    fn comment(&self, number: u64, author: &str, text: &str) {
        (**self).comment(number, author, text);
    }

    fn approve(&self, number: u64, author: &str) {
        self.review(number, author, "APPROVED", "");
    }

    fn issue(&self, number: u64) -> String {
        self.item(number).body
    }

    fn report(&self, commit: &str, check: &str, state: &'static str) {
        self.state()
            .statuses
            .retain(|it| (it.commit.as_str(), it.name.as_str()) != (commit, check));
        self.commit_status(commit, check, state, "");
    }

    fn pulls(&self) -> Vec<Pull> {
        let pulls = (**self).pulls().into_iter().map(|item| {
            let pull = item.pull.unwrap();
            Pull {
                number: item.number,
                is_open: item.open,
                is_draft: pull.draft,
                owner: pull.owner,
                branch: pull.branch,
                base: pull.base,
                head: pull.head,
                body: item.body,
                labels: item.labels,
                assignees: item.assignees,
                reviewers: pull.requested_reviewers,
            }
        });
        pulls.collect()
    }

    fn conversation(&self, number: u64) -> Vec<String> {
        self.item(number).comments.into_iter().map(|comment| comment.body).collect()
    }

    fn replies(&self, number: u64) -> Vec<(u64, String)> {
        let threads = self.item(number).pull.unwrap().threads.into_iter();
        let posts =
            threads.flat_map(|it| it.comments.into_iter().map(move |(post, _)| (it.line, post)));
        posts
            .filter(|(_, post)| post.author == OPERATOR)
            .map(|(line, it)| (line, it.body))
            .collect()
    }
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("{value} is no text")).to_owned()
}

fn texts(list: &Value, field: &str) -> Vec<String> {
    list.as_array().into_iter().flatten().map(|item| text(&item[field])).collect()
}

impl Site for Gitea {
    fn start(scratch: &mut Scratch) -> Self {
        Self::start(scratch)
    }

    fn url(&self) -> String {
        self.clone_url(OWNER)
    }

    fn fork(&self, owner: &str) -> String {
        self.call(owner, "POST", "forks", json!({}));
        self.clone_url(owner)
    }

    fn revoke_push_access(&self) {
        self.call("root", "DELETE", &format!("collaborators/{OPERATOR}"), Value::Null);
    }

    fn commit(&self, head: &str, message: &str, files: &[(&str, &str)]) -> String {
        self.commit(head, message, files)
    }

    fn open_issue(&self, title: &str, body: &str) -> u64 {
        let issue = self.call(AUTHOR, "POST", "issues", json!({ "title": title, "body": body }));
        issue["number"].as_u64().unwrap()
    }

    fn open_pull(&self, author: &str, head: &str, title: &str, body: &str) -> u64 {
        let pull = json!({ "base": "main", "head": head, "title": title, "body": body });
        self.call(author, "POST", "pulls", pull)["number"].as_u64().unwrap()
    }

    fn change_base(&self, number: u64, base: &str) {
        self.call(AUTHOR, "PATCH", &format!("pulls/{number}"), json!({ "base": base }));
    }

    fn decorate(&self, number: u64) {
        let label =
            self.call(AUTHOR, "POST", "labels", json!({ "name": LABEL, "color": "#00aabb" }));
        let path = format!("pulls/{number}");
        let title = text(&self.call(AUTHOR, "GET", &path, Value::Null)["title"]);
        let edit = json!({
            "title": format!("WIP: {title}"), "labels": [label["id"]], "assignees": [AUTHOR],
        });
        self.call(AUTHOR, "PATCH", &path, edit);
    }

    fn object_at(&self, number: u64, author: &str, (path, line): (&str, u64), text: &str) {
        let comment = json!({ "path": path, "new_position": line, "body": text });
        let review = json!({ "event": "COMMENT", "comments": [comment] });
        self.call(author, "POST", &format!("pulls/{number}/reviews"), review);
    }

    fn comment(&self, number: u64, author: &str, text: &str) {
        self.call(author, "POST", &format!("issues/{number}/comments"), json!({ "body": text }));
    }

    fn approve(&self, number: u64, author: &str) {
        let review = json!({ "event": "APPROVED" });
        self.call(author, "POST", &format!("pulls/{number}/reviews"), review);
    }

    fn issue(&self, number: u64) -> String {
        text(&self.call(AUTHOR, "GET", &format!("issues/{number}"), Value::Null)["body"])
    }

    fn report(&self, commit: &str, check: &str, state: &'static str) {
        let status = json!({ "context": check, "state": state });
        self.call(AUTHOR, "POST", &format!("statuses/{commit}"), status);
    }

    fn pulls(&self) -> Vec<Pull> {
        let pulls = self.list("pulls?state=all&sort=oldest").into_iter().map(|pull| Pull {
            number: pull["number"].as_u64().unwrap(),
            is_open: pull["state"] == "open",
            is_draft: pull["draft"] == true,
            owner: text(&pull["head"]["repo"]["owner"]["login"]),
            branch: text(&pull["head"]["label"]),
            base: text(&pull["base"]["ref"]),
            head: text(&pull["head"]["sha"]),
            body: text(&pull["body"]),
            labels: texts(&pull["labels"], "name"),
            assignees: texts(&pull["assignees"], "login"),
            reviewers: texts(&pull["requested_reviewers"], "login"),
        });
        let mut pulls = Vec::from_iter(pulls);
        // The server orders by the second of creation.
        pulls.sort_by_key(|pull| pull.number);
        pulls
    }

    fn conversation(&self, number: u64) -> Vec<String> {
        texts(&self.list(&format!("issues/{number}/comments")).into(), "body")
    }

    fn replies(&self, number: u64) -> Vec<(u64, String)> {
        let reviews = format!("pulls/{number}/reviews");
        let comments_of =
            |review: Value| self.list(&format!("{reviews}/{}/comments", review["id"]));
        let comments = self.list(&reviews).into_iter().flat_map(comments_of);
        let ours = comments.filter(|comment| comment["user"]["login"] == OPERATOR);
        ours.map(|it| (it["position"].as_u64().unwrap(), text(&it["body"]))).collect()
    }
}
