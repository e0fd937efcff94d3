//! What the forge holds, and what each write does to it.

use std::collections::BTreeMap;

use super::plans;
use crate::forge::discussion::Thread;
use crate::forge::{Account, Comment, Issue, NewPullRequest, PrState, PullRequest};
use crate::git::remote::Pushed;
use crate::model::{BranchName, CommitId, PrNumber};

pub struct ForgeModel {
    pub branches: BTreeMap<BranchName, CommitId>,
    pub pulls: Vec<Pull>,
    /// Each with its comments.
    pub issues: Vec<(Issue, Vec<Comment>)>,
    pub deleted_base: Option<BranchName>,
    /// Only waiting makes it pass.
    pub seconds: u64,
}

pub struct Pull {
    pub truth: PullRequest,
    /// The head that is shown instead, and until when.
    pub lag: Option<(CommitId, u64)>,
    pub comments: Vec<Comment>,
    pub threads: Vec<Thread>,
    pub state_changes: usize,
    pub was_reopened: bool,
    /// Whether a person has changed its base or taken its marker out.
    pub is_defaced: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Write {
    Push {
        commit: CommitId,
        branch: BranchName,
        expected: Option<CommitId>,
    },
    Open(NewPullRequest),
    /// With the body.
    OpenIssue(String),
    Comment(PrNumber, String),
    /// The thread's id, and the body.
    Reply(PrNumber, String, String),
    Close(PrNumber),
    Reopen(PrNumber),
    ChangeBase(PrNumber, BranchName),
    CarryOver(PrNumber, &'static str),
}

pub enum Reply {
    Pushed(Pushed),
    Opened(Box<PullRequest>),
    Issue(Issue),
    Comment(Comment),
    Done,
    /// It was so already.
    Unchanged,
    Unprocessable(&'static str),
}

impl Reply {
    pub fn changed_something(&self) -> bool {
        matches!(
            self,
            Self::Pushed(Pushed::Moved)
                | Self::Opened(_)
                | Self::Issue(_)
                | Self::Comment(_)
                | Self::Done
        )
    }

    /// The pull request or comment that it made.
    pub fn url(&self) -> Option<String> {
        match self {
            Self::Opened(pull) => Some(pull.url.clone()),
            Self::Issue(issue) => Some(issue.url.clone()),
            Self::Comment(posted) => Some(posted.url.clone()),
            _ => None,
        }
    }
}

impl Pull {
    pub fn set_state(&mut self, state: PrState) {
        self.truth.state = state;
        self.state_changes += 1;
        self.was_reopened |= state == PrState::Open;
    }

    pub fn is_open(&self) -> bool {
        self.truth.state == PrState::Open
    }
}

impl ForgeModel {
    pub fn new(old: PullRequest) -> Self {
        let branches = [(old.branch.clone(), old.head.clone())].into();
        let mut forge = Self {
            branches,
            pulls: Vec::new(),
            issues: Vec::new(),
            deleted_base: None,
            seconds: 0,
        };
        forge.add(old);
        forge
    }

    pub fn next_number(&self) -> PrNumber {
        PrNumber(plans::OLD.0 + (self.pulls.len() + self.issues.len()) as u64)
    }

    pub fn add(&mut self, truth: PullRequest) -> &mut Pull {
        self.pulls.push_mut(Pull {
            truth,
            lag: None,
            comments: Vec::new(),
            threads: Vec::new(),
            state_changes: 0,
            was_reopened: false,
            is_defaced: false,
        })
    }

    pub fn pull(&self, number: PrNumber) -> &Pull {
        self.pulls.iter().find(|pull| pull.truth.number == number).unwrap()
    }

    pub fn pull_mut(&mut self, number: PrNumber) -> &mut Pull {
        self.pulls.iter_mut().find(|pull| pull.truth.number == number).unwrap()
    }

    pub fn has_open_pull_from(&self, branch: &BranchName) -> bool {
        self.pulls.iter().any(|pull| pull.is_open() && pull.truth.branch == *branch)
    }

    /// A pull request as the API reports it.
    pub fn shown(&self, pull: &Pull) -> PullRequest {
        match &pull.lag {
            Some((head, until)) if self.seconds < *until => {
                PullRequest { head: head.clone(), ..pull.truth.clone() }
            }
            _ => pull.truth.clone(),
        }
    }

    pub fn move_branch(&mut self, branch: &BranchName, commit: CommitId, lag: u64) {
        for pull in self.pulls.iter_mut().filter(|pull| pull.truth.branch == *branch) {
            let before = std::mem::replace(&mut pull.truth.head, commit.clone());
            pull.lag = Some((before, self.seconds + lag));
        }
        self.branches.insert(branch.clone(), commit);
    }

    pub fn post(&mut self, number: PrNumber, author: Account, body: &str) -> Comment {
        let comments = self.comments_on(number);
        let url = format!("{}#comment-{:03}", plans::url(number), comments.len());
        comments.push_mut(Comment { url, author: Some(author), body: body.into() }).clone()
    }

    fn change_state(&mut self, number: PrNumber, wanted: PrState) -> Reply {
        match self.pull(number).truth.state {
            PrState::Merged => Reply::Unprocessable("it is merged"),
            state if state == wanted => Reply::Unchanged,
            _ => {
                self.pull_mut(number).set_state(wanted);
                Reply::Done
            }
        }
    }

    /// `lag` is how many seconds a pull request takes to show the head that this write gives it.
    pub fn apply(&mut self, write: &Write, author: Account, lag: u64) -> Reply {
        match write {
            Write::Push { commit, branch, expected } => {
                Reply::Pushed(match self.branches.get(branch) {
                    Some(found) if found == commit => Pushed::AlreadyThere,
                    found if found != expected.as_ref() => Pushed::Stale,
                    _ => {
                        self.move_branch(branch, commit.clone(), lag);
                        Pushed::Moved
                    }
                })
            }
            Write::Open(request) if self.has_open_pull_from(&request.branch) => {
                Reply::Unprocessable("a pull request already exists")
            }
            Write::Open(request) if self.deleted_base.as_ref() == Some(&request.base) => {
                Reply::Unprocessable("no such base")
            }
            Write::Open(request) => {
                let Some(head) = self.branches.get(&request.branch).cloned() else {
                    return Reply::Unprocessable("no such branch");
                };
                let pull =
                    plans::pull_request(self.next_number(), author, request.branch.clone(), head);
                let pull =
                    PullRequest { base: request.base.clone(), body: request.body.clone(), ..pull };
                self.add(pull.clone());
                Reply::Opened(Box::new(pull))
            }
            Write::OpenIssue(body) => Reply::Issue(self.open_issue(author, body)),
            Write::Comment(number, body) => Reply::Comment(self.post(*number, author, body)),
            Write::Reply(number, thread, body) => self.reply(*number, thread, author, body),
            Write::Close(number) => self.change_state(*number, PrState::Closed),
            Write::Reopen(number) => self.change_state(*number, PrState::Open),
            Write::ChangeBase(number, base) => {
                self.pull_mut(*number).truth.base = base.clone();
                Reply::Done
            }
            Write::CarryOver(..) => Reply::Done,
        }
    }
}
