//! A stuck pull request, and what must hold once it has been replaced.

use std::fmt::Debug;
use std::ops::Deref;
use std::sync::Mutex;

use serde_json::Value;

use crate::support::github::state::{Item, Post};
use crate::support::github::{AUTHOR, GitHub, REPOSITORY, REVIEWER, When};
use crate::support::replan::{SETTINGS, agent_runs, entries, set_agent, user_state};
use crate::support::{Ran, Scratch};

pub const ISSUE: u64 = 1;
pub const SOURCE: u64 = 2;
/// Unless a test opens something else first.
pub const REPLACEMENT: u64 = 3;
pub const TASK: &str = "issue-1";
pub const REPLAN: [&str; 4] = ["replan", "2", "--yes", "--json"];
pub const CONTINUE: [&str; 4] = ["replan", "--continue", "--yes", "--json"];

/// The writes of the API that every replan makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Write {
    Open,
    Comment,
    Close,
}

impl Write {
    pub const ALL: [Self; 3] = [Self::Open, Self::Comment, Self::Close];

    fn route(self) -> (&'static str, &'static str) {
        match self {
            Self::Open => ("POST", "/pulls"),
            Self::Comment => ("POST", "/issues/2/comments"),
            Self::Close => ("PATCH", "/pulls/2"),
        }
    }

    pub fn when(self) -> When {
        let (method, path_end) = self.route();
        When::request(method, path_end)
    }

    fn is(self, request: &str) -> bool {
        let (method, path_end) = self.route();
        request.starts_with(method) && request.ends_with(path_end)
    }
}

/// The issue, its pull request after one round of review, and the user's clone `work`, which
/// has changes of its own.
pub struct Stuck {
    pub hub: GitHub,
    pub scratch: Scratch,
    things: String,
}

impl Deref for Stuck {
    type Target = Scratch;

    fn deref(&self) -> &Scratch {
        &self.scratch
    }
}

impl Stuck {
    pub fn new() -> Self {
        Self::from_branch("old")
    }

    /// For tests that depend on how gh reports a failure, which a new release may change.
    pub fn with_installed_gh() -> Self {
        let stuck = Self::new();
        stuck.provide("gh");
        stuck
    }

    /// `head` is `branch`, or `owner:branch` for a pull request from that owner's fork.
    pub fn from_branch(head: &str) -> Self {
        let mut scratch = Scratch::new();
        let hub = GitHub::start(&mut scratch);
        hub.commit("main", "Add a cart", &[(".autoforge.toml", SETTINGS), ("cart.txt", "empty\n")]);
        hub.clone_to("work");
        if let Some((owner, _)) = head.split_once(':') {
            hub.fork(owner);
        }
        hub.open_issue("Total the cart", "To the cent.");
        hub.commit(head, "Total the cart", &[("cart.txt", "floats, added up as they come\n")]);
        hub.open_pull(AUTHOR, head, "Total the cart", "Fixes #1");
        hub.round(SOURCE, AUTHOR, &["Floats lose cents"]);
        set_agent(&scratch, "work; result");
        scratch.write("work/cart.txt", "the user's own idea\n");
        scratch.write("work/notes.txt", "not yet added\n");
        Self { things: user_state(&scratch, "work"), hub, scratch }
    }

    /// Runs git in the clone as the user, so that the change is not blamed on a replan.
    pub fn user_runs(&mut self, args: &[&str]) {
        self.git("work", args);
        self.things = user_state(&self.scratch, "work");
    }

    pub fn configure(&self, key: &str, value: &str) {
        self.git("", &["config", "--global", &format!("autoforge.{key}"), value]);
    }

    /// Gives the old pull request all that is carried over to a replacement.
    pub fn decorate_source(&self) {
        self.configure("publish.labels", "area/*");
        self.hub.review(SOURCE, REVIEWER, "CHANGES_REQUESTED", "Use integers");
        let mut state = self.hub.state();
        let source = state.item(SOURCE);
        source.labels = vec!["area/cart".into(), "automerge".into()];
        source.assignees = vec![AUTHOR.into()];
        source.milestone = Some(4);
    }

    pub fn replan(&self) -> Ran {
        self.autoforge("work", &REPLAN)
    }

    pub fn resume(&self) -> Ran {
        self.autoforge("work", &CONTINUE)
    }

    /// Types the command that a pause named, which must hold `flag`.
    #[track_caller]
    pub fn follow_hint(&self, pause: &Ran, flag: &str) -> Ran {
        let report = pause.json();
        let next = report["next"].as_str().or(report["error"]["next"].as_str());
        let words = shlex::split(next.expect("a pause names a command")).unwrap();
        let mut args: Vec<_> = words.iter().map(String::as_str).collect();
        assert!(args.starts_with(&["git", "autoforge"]) && args.contains(&flag), "{report:#}");
        if !args.contains(&"--json") {
            args.push("--json");
        }
        self.autoforge("work", &args[2..])
    }

    pub fn entries(&self) -> Vec<Value> {
        entries(self, "work", TASK)
    }

    /// The branches that autoforge made in a repository.
    pub fn branches_in(&self, repository: &str) -> Vec<String> {
        let list = ["for-each-ref", "--format=%(refname:short)", "refs/heads/autoforge"];
        self.git(self.hub.bare(repository), &list).lines().map(String::from).collect()
    }

    /// The pull requests from branches that autoforge made, oldest first.
    pub fn replacements(&self) -> Vec<Item> {
        let mut pulls = self.hub.pulls();
        pulls.retain(|item| item.pull().branch.starts_with("autoforge/"));
        pulls
    }

    pub fn supersession_comments(&self) -> Vec<Post> {
        let mut comments = self.hub.item(SOURCE).comments;
        let viewer = self.hub.state().viewer();
        comments.retain(|it| it.author == viewer && it.body.contains("<!-- autoforge-superseded "));
        comments
    }

    /// How often a write arrived, whatever became of it.
    pub fn sent(&self, write: Write) -> usize {
        self.hub.writes().iter().filter(|request| write.is(request)).count()
    }

    #[track_caller]
    pub fn assert_nothing_published(&self) {
        assert_eq!(self.hub.writes(), [""; 0]);
        assert_eq!(self.branches_in(REPOSITORY), [""; 0]);
        assert_eq!(user_state(self, "work"), self.things);
    }

    /// One branch, one pull request and one comment, from one run of the agent, and no other trace.
    #[track_caller]
    pub fn assert_linked(&self, done: &Ran) -> Item {
        let report = done.json();
        assert_eq!((done.code, &report["stage"]), (Some(0), &"done".into()), "{done:#?}");
        let [replacement] = &self.replacements()[..] else { panic!("{:#?}", self.replacements()) };
        let pull = replacement.pull();
        let home = self.hub.state().repository_of(&pull.owner);
        assert_eq!(self.branches_in(&home), [pull.branch.as_str()]);
        assert_eq!(report["branch"], pull.branch);
        let url = report["pull_request"].as_str().unwrap();
        assert!(url.ends_with(&format!("/pull/{}", replacement.number)), "{url}");
        let [comment] = &self.supersession_comments()[..] else {
            panic!("{:#?}", self.hub.item(SOURCE).comments)
        };
        assert!(comment.body.contains(url), "{}", comment.body);

        let source = self.hub.item(SOURCE).pull().clone();
        assert_eq!(self.hub.tip(&format!("{}:{}", source.owner, source.branch)), Some(source.head));
        assert!(self.hub.item(ISSUE).open);
        assert_eq!(agent_runs(self), 1);
        assert_eq!(user_state(self, "work"), self.things);
        replacement.clone()
    }

    /// As [`Self::assert_linked`], with the validated commit published and the old pull request closed.
    #[track_caller]
    pub fn assert_replaced(&self, done: &Ran) -> Item {
        let replacement = self.assert_linked(done);
        let (source, pull) = (self.hub.item(SOURCE), replacement.pull());
        assert!(replacement.open && !source.open && !source.pull().merged, "{done:#?}");
        assert_eq!(done.json()["head"], pull.head);
        let bare = self.hub.bare(REPOSITORY);
        let parent = self.git(&bare, &["rev-parse", &format!("{}^", pull.head)]);
        assert_eq!(Some(parent), self.hub.tip(&pull.base));
        let cart = self.git(&bare, &["show", &format!("{}:cart.txt", pull.head)]);
        assert!(cart.starts_with("correct"), "{cart}");
        self.assert_each_close_followed_a_look_at(replacement.number);
        replacement
    }

    #[track_caller]
    fn assert_each_close_followed_a_look_at(&self, replacement: u64) {
        let log = self.hub.log();
        for since_a_write in log.split_inclusive(|exchange| exchange.request.is_write()) {
            if Write::Close.is(&since_a_write.last().unwrap().request.to_string()) {
                for number in [SOURCE, replacement] {
                    let saw_it_open = since_a_write.iter().any(|it| {
                        it.request.method == "GET"
                            && it.request.path.ends_with(&format!("/pulls/{number}"))
                            && it.response.as_ref().is_some_and(|it| it.body["state"] == "open")
                    });
                    assert!(saw_it_open, "a close was sent without a look at #{number}");
                }
            }
        }
    }
}

/// Runs every case, a few at a time as they mostly wait, and names those that fail.
#[track_caller]
pub fn for_each<T: Debug + Send>(cases: impl IntoIterator<Item = T>, test: impl Fn(T) + Sync) {
    let waiting = Mutex::new(Vec::from_iter(cases).into_iter());
    assert_ne!(waiting.lock().unwrap().len(), 0);
    let (next, failed) = (|| waiting.lock().unwrap().next(), Mutex::new(Vec::new()));
    let work = || {
        while let Some(case) = next() {
            let name = format!("{case:?}");
            if std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| test(case))).is_err() {
                eprintln!("That was the case {name}.");
                failed.lock().unwrap().push(name);
            }
        }
    };
    std::thread::scope(|scope| (0..3).for_each(|_| drop(scope.spawn(work))));
    assert_eq!(failed.into_inner().unwrap(), [""; 0], "these cases failed");
}
