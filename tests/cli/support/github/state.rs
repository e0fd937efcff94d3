//! What the stand-in holds, as plain data.

use std::collections::BTreeMap;

use jiff::{Timestamp, ToSpan};

use super::{AUTHOR, OPERATOR, PRIVATE_MEMBER, REPOSITORY, REVIEWER};

#[derive(Clone)]
pub struct State {
    pub name: String,
    /// Requests under this name are redirected.
    pub former_name: Option<String>,
    pub token: Token,
    /// Those with push access, and the `author_association` that each one shows.
    pub members: BTreeMap<String, &'static str>,
    /// Issues and pull requests share their numbers, which start at 1.
    pub items: Vec<Item>,
    pub checks: Vec<Check>,
    /// The check runs that are Actions jobs, by id.
    pub jobs: BTreeMap<u64, super::actions::Job>,
    pub statuses: Vec<Check>,
    /// What the rulesets say of every branch.
    pub branch_rules: Vec<serde_json::Value>,
    /// The checks that classic branch protection requires on every branch, if it is on.
    pub protection: Option<Vec<&'static str>>,
    /// Whether a pull request needs an approval.
    pub requires_approval: bool,
    /// Oldest first. The post's id is also that of the suite.
    pub workflow_runs: Vec<Check>,
    /// The present name of each branch that was renamed.
    pub renamed_branches: BTreeMap<String, String>,
    /// False for a private repository on the free plan.
    pub has_rulesets: bool,
    /// The pull requests of forks, by the fork's name.
    pub fork_pulls: BTreeMap<String, Vec<Item>>,
    /// The reactions to comments, by the comment's id.
    pub comment_reactions: BTreeMap<u64, Vec<Post>>,
    /// The most that a page holds, whatever was asked for.
    pub page_size: usize,
    last_id: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token {
    Classic,
    /// Cannot read checks.
    FineGrained,
    /// Acts as an app, and cannot ask who it is.
    Workflow,
    Expired,
}

/// What everything that somebody made has in common.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Post {
    pub id: u64,
    pub author: String,
    pub at: Timestamp,
    /// For an event or a reaction, its kind.
    pub body: String,
    /// What the body said before each edit, oldest first.
    pub earlier_bodies: Vec<String>,
    /// When each of those was replaced.
    pub edited_at: Vec<Timestamp>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Item {
    pub number: u64,
    pub author: String,
    pub at: Timestamp,
    pub title: String,
    pub body: String,
    pub open: bool,
    pub parent: Option<u64>,
    pub labels: Vec<String>,
    pub assignees: Vec<String>,
    pub milestone: Option<u64>,
    pub comments: Vec<Post>,
    pub events: Vec<Post>,
    pub reactions: Vec<Post>,
    pub pull: Option<Pull>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pull {
    pub base: String,
    /// Whose repository holds `branch`.
    pub owner: String,
    pub branch: String,
    /// Follows the branch while the pull request is open.
    pub head: String,
    /// What the next replies show in place of `head`, one each.
    pub stale_heads: Vec<String>,
    pub draft: bool,
    pub merged: bool,
    pub requested_reviewers: Vec<String>,
    pub reviews: Vec<Review>,
    pub threads: Vec<Thread>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Review {
    pub post: Post,
    /// `APPROVED`, `CHANGES_REQUESTED`, `COMMENTED`, `DISMISSED` or `PENDING`.
    pub verdict: &'static str,
    pub commit: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Thread {
    pub path: String,
    pub line: u64,
    /// The head that it was begun on.
    pub commit: String,
    pub resolved: bool,
    pub outdated: bool,
    /// Each comment with the id of its review. The first one's id is the thread's.
    pub comments: Vec<(Post, u64)>,
}

/// A check run, a commit status or a workflow run; the post's body is its summary.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Check {
    pub post: Post,
    pub commit: String,
    pub name: String,
    /// `success`, `failure`, `pending` and so on.
    pub outcome: &'static str,
    /// Set for the job of a workflow run.
    pub suite: Option<u64>,
}

impl Default for State {
    fn default() -> Self {
        let members = [
            (OPERATOR, "MEMBER"),
            (AUTHOR, "MEMBER"),
            (REVIEWER, "COLLABORATOR"),
            (PRIVATE_MEMBER, "CONTRIBUTOR"),
        ];
        Self {
            name: REPOSITORY.into(),
            former_name: None,
            token: Token::Classic,
            members: members.map(|(login, shown)| (login.to_owned(), shown)).into(),
            items: Vec::new(),
            checks: Vec::new(),
            jobs: BTreeMap::new(),
            statuses: Vec::new(),
            branch_rules: Vec::new(),
            protection: None,
            requires_approval: false,
            workflow_runs: Vec::new(),
            renamed_branches: BTreeMap::new(),
            has_rulesets: true,
            fork_pulls: BTreeMap::new(),
            comment_reactions: BTreeMap::new(),
            page_size: 100,
            last_id: 1000,
        }
    }
}

impl State {
    pub fn owner(&self) -> &str {
        self.name.split_once('/').unwrap().0
    }

    /// The full name of this owner's copy of the project.
    pub fn repository_of(&self, owner: &str) -> String {
        format!("{owner}/{}", self.name.split_once('/').unwrap().1)
    }

    /// Splits `branch` or `owner:branch`.
    pub fn owner_and_branch(&self, head: &str) -> (String, String) {
        let (owner, branch) = head.split_once(':').unwrap_or((self.owner(), head));
        (owner.into(), branch.into())
    }

    /// Who makes gh's requests.
    pub fn viewer(&self) -> &'static str {
        if self.token == Token::Workflow { "github-actions[bot]" } else { OPERATOR }
    }

    pub fn viewer_can_push(&self) -> bool {
        self.token == Token::Workflow || self.members.contains_key(OPERATOR)
    }

    pub fn find(&self, number: u64) -> Option<&Item> {
        self.items.iter().find(|item| item.number == number)
    }

    pub fn item(&mut self, number: u64) -> &mut Item {
        &mut self.items[number as usize - 1]
    }

    pub fn pull(&mut self, number: u64) -> &mut Pull {
        self.item(number).pull.as_mut().expect("it is a pull request")
    }

    /// Each one is a minute later than the last, from a fixed start.
    pub fn post(&mut self, author: &str, body: &str) -> Post {
        self.last_id += 1;
        let start: Timestamp = "2025-01-01T00:00:00Z".parse().unwrap();
        let at = start + (self.last_id as i64).minutes();
        Post { id: self.last_id, author: author.into(), at, body: body.into(), ..Post::default() }
    }

    pub fn add_item(&mut self, author: &str, title: &str, body: &str, pull: Option<Pull>) -> u64 {
        let Post { author, at, body, .. } = self.post(author, body);
        let (number, title) = (self.items.len() as u64 + 1, title.into());
        self.items.push(Item {
            number,
            author,
            at,
            title,
            body,
            open: true,
            pull,
            ..Item::default()
        });
        number
    }

    pub fn add_comment(&mut self, number: u64, author: &str, body: &str) -> Post {
        let comment = self.post(author, body);
        self.item(number).comments.push(comment.clone());
        comment
    }

    pub fn add_event(&mut self, number: u64, actor: &str, kind: &str) {
        // The real time, as these may be compared with the journal's.
        let at = Timestamp::from_second(Timestamp::now().as_second()).unwrap();
        let event = Post { at, ..self.post(actor, kind) };
        self.item(number).events.push(event);
    }

    /// Closing what is closed, or reopening what is open, leaves no trace.
    pub fn set_open(&mut self, number: u64, actor: &str, open: bool) {
        if std::mem::replace(&mut self.item(number).open, open) != open {
            self.add_event(number, actor, if open { "reopened" } else { "closed" });
        }
    }
}

impl Item {
    #[track_caller]
    pub fn pull(&self) -> &Pull {
        self.pull.as_ref().expect("it is a pull request")
    }
}
