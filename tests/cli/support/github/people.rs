//! What people and bots do on GitHub. For anything else, change [`Hub::state`] directly.

use super::state::{Check, Item, Pull, Review, State, Thread};
use super::{AUTHOR, Hub};

impl Hub {
    pub fn open_issue(&self, title: &str, body: &str) -> u64 {
        self.state().add_item(AUTHOR, title, body, None)
    }

    /// Opens a pull request from `branch` or `owner:branch` onto `main`.
    pub fn open_pull(&self, author: &str, head: &str, title: &str, body: &str) -> u64 {
        self.open_pull_onto(author, head, "main", title, body)
    }

    pub fn open_pull_onto(
        &self,
        author: &str,
        head: &str,
        base: &str,
        title: &str,
        body: &str,
    ) -> u64 {
        assert!(self.tip(head).is_some(), "{head} has no commit yet");
        let mut state = self.state();
        let (owner, branch) = state.owner_and_branch(head);
        let pull = Pull { base: base.into(), owner, branch, ..Pull::default() };
        let number = state.add_item(author, title, body, Some(pull));
        self.follow_branches(&mut state);
        number
    }

    /// Opens many at once, all from the branch `shared`, which is far quicker than one by one.
    pub fn open_many_pulls(&self, count: usize) -> Vec<u64> {
        let head = self.commit("shared", "Make the change", &[("change.txt", "1")]);
        let mut state = self.state();
        let (owner, branch) = state.owner_and_branch("shared");
        let pull = Pull { base: "main".into(), owner, branch, head, ..Pull::default() };
        (0..count).map(|_| state.add_item(AUTHOR, "A change", "", Some(pull.clone()))).collect()
    }

    /// Pushes one more patch to a pull request's branch, and returns the new head.
    pub fn push_to(&self, number: u64) -> String {
        let Pull { owner, branch, head, .. } = self.item(number).pull().clone();
        let patch = format!("A patch on {head}\n");
        self.commit(&format!("{owner}:{branch}"), "Address the review", &[("patch.txt", &patch)])
    }

    /// One round: a new patch, and a review of it with a thread for each finding.
    pub fn round(&self, number: u64, reviewer: &str, findings: &[impl AsRef<str>]) -> Vec<u64> {
        self.push_to(number);
        let mut state = self.state();
        let review = add_review(&mut state, number, reviewer, "COMMENTED", "");
        let threads = findings.iter().zip(1..).map(|(finding, line)| {
            add_thread(&mut state, number, review, ("patch.txt", line), finding.as_ref())
        });
        threads.collect()
    }

    /// Reviews the present head.
    pub fn review(&self, number: u64, author: &str, verdict: &'static str, body: &str) -> u64 {
        add_review(&mut self.state(), number, author, verdict, body)
    }

    /// Begins a thread at a path and line of the present head, in a review of its own.
    pub fn thread(&self, number: u64, author: &str, place: (&str, u64), body: &str) -> u64 {
        let mut state = self.state();
        let review = add_review(&mut state, number, author, "COMMENTED", "");
        add_thread(&mut state, number, review, place, body)
    }

    pub fn reply(&self, number: u64, thread: u64, author: &str, body: &str) {
        add_reply(&mut self.state(), number, thread, author, body);
    }

    pub fn edit_thread(&self, number: u64, thread: u64, edit: impl FnOnce(&mut Thread)) {
        edit(find_thread(&mut self.state(), number, thread));
    }

    pub fn comment(&self, number: u64, author: &str, body: &str) -> u64 {
        self.state().add_comment(number, author, body).id
    }

    pub fn edit_comment(&self, number: u64, id: u64, body: &str) {
        let mut state = self.state();
        let at = state.post("", "").at;
        let comment = state.item(number).comments.iter_mut().find(|post| post.id == id).unwrap();
        comment.earlier_bodies.push(std::mem::replace(&mut comment.body, body.into()));
        comment.edited_at.push(at);
    }

    /// Reacts to the description, with `+1`, `eyes` and so on.
    pub fn react(&self, number: u64, author: &str, content: &str) {
        let mut state = self.state();
        let reaction = state.post(author, content);
        state.item(number).reactions.push(reaction);
    }

    pub fn react_to_comment(&self, id: u64, author: &str, content: &str) {
        let mut state = self.state();
        let reaction = state.post(author, content);
        state.comment_reactions.entry(id).or_default().push(reaction);
    }

    /// Opens a pull request inside `owner`'s fork, from one of its branches onto its own `main`.
    /// Such a pull request can only be read, and only through REST.
    pub fn open_pull_in_fork(&self, owner: &str, branch: &str, open: bool) -> u64 {
        let head = self.commit(&format!("{owner}:{branch}"), "Try it", &[("try.txt", branch)]);
        let (fork, author) = (self.state().repository_of(owner), owner.to_owned());
        let pull = Pull {
            base: "main".into(),
            owner: author.clone(),
            branch: branch.into(),
            head,
            ..Pull::default()
        };
        let mut state = self.state();
        let items = state.fork_pulls.entry(fork).or_default();
        let (number, title) = (items.len() as u64 + 1, "In the fork".into());
        items.push(Item { number, author, title, open, pull: Some(pull), ..Item::default() });
        number
    }

    pub fn check_run(&self, commit: &str, name: &str, outcome: &'static str, summary: &str) {
        let mut state = self.state();
        let post = state.post("github-actions[bot]", summary);
        state.checks.push(Check {
            post,
            commit: commit.into(),
            name: name.into(),
            outcome,
            suite: None,
        });
    }

    pub fn commit_status(&self, commit: &str, name: &str, outcome: &'static str, summary: &str) {
        let mut state = self.state();
        let post = state.post("ci[bot]", summary);
        state.statuses.push(Check {
            post,
            commit: commit.into(),
            name: name.into(),
            outcome,
            suite: None,
        });
    }

    /// Adds a run of a workflow, with the name and the outcome of each job that it has begun.
    pub fn workflow_run(
        &self,
        commit: &str,
        name: &str,
        outcome: &'static str,
        jobs: &[(&str, &'static str)],
    ) {
        let mut state = self.state();
        let post = state.post("github-actions[bot]", "");
        let run =
            Check { suite: Some(post.id), post, commit: commit.into(), name: name.into(), outcome };
        for &(name, outcome) in jobs {
            let post = state.post("github-actions[bot]", "");
            state.checks.push(Check { post, name: name.into(), outcome, ..run.clone() });
        }
        state.workflow_runs.push(run);
    }

    /// Ends a check run or a status that was `pending`.
    pub fn finish_check(&self, commit: &str, name: &str, outcome: &'static str, summary: &str) {
        let State { checks, statuses, .. } = &mut *self.state();
        let mut all = checks.iter_mut().chain(statuses);
        let check = all.rfind(|it| it.commit == commit && it.name == name).expect("it has begun");
        (check.outcome, check.post.body) = (outcome, summary.into());
    }

    pub fn close(&self, number: u64, actor: &str) {
        self.state().set_open(number, actor, false);
    }

    pub fn reopen(&self, number: u64, actor: &str) {
        self.state().set_open(number, actor, true);
    }

    /// Marks it merged. Its base branch stays where it is.
    pub fn merge(&self, number: u64, actor: &str) {
        let mut state = self.state();
        assert!(state.item(number).open, "only an open pull request can be merged");
        state.pull(number).merged = true;
        state.add_event(number, actor, "merged");
        state.set_open(number, actor, false);
    }
}

fn add_review(
    state: &mut State,
    number: u64,
    author: &str,
    verdict: &'static str,
    body: &str,
) -> u64 {
    let post = state.post(author, body);
    let (id, pull) = (post.id, state.pull(number));
    pull.reviews.push(Review { post, verdict, commit: pull.head.clone() });
    id
}

fn add_thread(state: &mut State, number: u64, review: u64, place: (&str, u64), body: &str) -> u64 {
    let reviews = &state.pull(number).reviews;
    let Review { post, commit, .. } = reviews.iter().find(|r| r.post.id == review).unwrap().clone();
    let comment = state.post(&post.author, body);
    let id = comment.id;
    state.pull(number).threads.push(Thread {
        path: place.0.into(),
        line: place.1,
        commit,
        resolved: false,
        outdated: false,
        comments: vec![(comment, review)],
    });
    id
}

/// As on GitHub, a reply makes an empty review of the present head.
pub(super) fn add_reply(
    state: &mut State,
    number: u64,
    thread: u64,
    author: &str,
    body: &str,
) -> Thread {
    let review = add_review(state, number, author, "COMMENTED", "");
    let comment = state.post(author, body);
    let thread = find_thread(state, number, thread);
    thread.comments.push((comment, review));
    thread.clone()
}

fn find_thread(state: &mut State, number: u64, id: u64) -> &mut Thread {
    state.pull(number).threads.iter_mut().find(|thread| thread.comments[0].0.id == id).unwrap()
}
