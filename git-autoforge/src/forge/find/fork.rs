//! In a fork's clone, decides whether a command is about the fork or about its parent.
//!
//! The fork comes first: whatever a name or a number means there, it keeps meaning.

use super::RemoteChoice;
use crate::forge::{ForgeError, Host, PrState, RepoAddress, Which};
use crate::git::own_remote::{OwnRemote, UPSTREAM};
use crate::git::remote::Remote;
use crate::model::{BranchName, PrNumber, RepoName};
use crate::ui::Progress;

/// What a command is about.
pub enum Subject {
    /// All the open pull requests.
    Everything,
    PullRequest(PrNumber),
    Issue(u64),
    /// An issue in a file.
    File,
    Branch(BranchName),
    /// Something whose repository is known, from a URL or a journal.
    In(RepoName),
}

/// The clone's own remote, when the parent was chosen instead.
#[derive(Clone)]
pub struct Fork {
    pub remote: String,
    pub name: RepoName,
    /// Whether the number of one of the parent's pull requests may be taken for one of the fork's.
    pub may_share_numbers: bool,
}

/// What in git config suggests that our own remote is a fork.
pub(super) enum ParentHint {
    /// The user made this repository the default.
    Stated(RepoName),
    /// The user chose nothing, so a remote called `upstream` may be the parent.
    Upstream,
}

impl ParentHint {
    pub(super) fn of(own: OwnRemote<'_>) -> Option<Self> {
        own.stands_for.map(Self::Stated).or((!own.is_stated).then_some(Self::Upstream))
    }
}

struct Parent {
    remote: Remote,
    address: RepoAddress,
    /// Whether the user chose it. If not, only the remote's name suggests it.
    is_stated: bool,
}

impl RemoteChoice {
    /// Changes to the parent if `subject` is there. In a clone with no sign of a parent, it does not
    /// call `subject`, and uses no network.
    pub fn follow(
        self,
        subject: impl FnOnce(&Self) -> Option<Subject>,
        progress: &Progress,
    ) -> Self {
        let (Some(own), Some(remote), Some(parent)) = (&self.address, &self.remote, self.parent())
        else {
            return self;
        };
        let clients = [own, &parent.address].map(|it| it.client(self.timeout, progress));
        let (name, theirs) = (own.name.clone(), &parent.address.name);
        let both = Both { fork: &*clients[0], parent: &*clients[1], is_stated: parent.is_stated };
        let chosen = subject(&self).filter(|subject| {
            both.is_in_parent(subject, progress).unwrap_or_else(|cause| {
                // The command's own first call would say the same.
                if !matches!(cause, ForgeError::Unavailable(_)) {
                    progress.warn(&format!("using {name}, though {theirs} may be meant: {cause}"));
                }
                false
            })
        });
        let Some(subject) = chosen else {
            return Self { not_chosen: Some(theirs.clone()), ..self };
        };
        let why = match parent.is_stated {
            true => "you made it this clone's default repository".to_owned(),
            false => format!("{} ({name}) is its fork and has no open pull requests", remote.name),
        };
        if !matches!(subject, Subject::In(_)) {
            progress.note(&format!("using {theirs}, because {why}"));
        }
        let may_share_numbers = match subject {
            Subject::PullRequest(_) | Subject::Issue(_) | Subject::File => false,
            Subject::In(_) => true,
            _ => both.fork.has_pull_requests(Which::Any).unwrap_or(true),
        };
        Self {
            fork: Some(Fork { remote: remote.name.clone(), name: name.clone(), may_share_numbers }),
            not_chosen: Some(name),
            remote: Some(parent.remote),
            address: Some(parent.address),
            ..self
        }
    }

    fn parent(&self) -> Option<Parent> {
        let (remote, own) = (self.remote.as_ref()?, self.address.as_ref()?);
        let all = self.remotes_on(own.host.clone());
        let mut others =
            all.filter(|(_, it)| !is_named(own, &it.name)).map(|(remote, it)| (remote.clone(), it));
        let ParentHint::Stated(name) = self.parent_hint.as_ref()? else {
            // Finding a remote's server may start ssh, so a clone without one is not asked.
            self.all.iter().find(|remote| remote.name == UPSTREAM)?;
            let (remote, address) = others.find(|(remote, _)| remote.name == UPSTREAM)?;
            return Some(Parent { remote, address, is_stated: false });
        };
        if is_named(own, name) {
            return None;
        }
        let known = others.find(|(_, address)| is_named(address, name));
        let (remote, address) = known.or_else(|| {
            // Git takes a URL wherever it takes a remote's name.
            let label = format!("{}/{name}.git", own.server_url());
            Some((remote.for_repository(label, &own.name, name)?, own.with_name(name.clone())))
        })?;
        Some(Parent { remote, address, is_stated: true })
    }
}

struct Both<'a> {
    fork: &'a dyn Host,
    parent: &'a dyn Host,
    is_stated: bool,
}

impl Both<'_> {
    fn is_in_parent(&self, subject: &Subject, progress: &Progress) -> Result<bool, ForgeError> {
        let Self { fork, parent, is_stated } = *self;
        Ok(match subject {
            Subject::In(name) => {
                !is_named(&fork.address(), name) && parent.is_at(|it| is_named(it, name))
            }
            // Nothing says that a new pull request should go to someone else's repository.
            Subject::File => is_stated && fork.provider().missing_program().is_none(),
            _ if !is_stated && !self.is_idle_fork()? => false,
            Subject::Everything => true,
            Subject::Issue(number) => found(fork.issue(*number))?.is_none(),
            Subject::PullRequest(number) => {
                let own = found(fork.pull_request(*number))?;
                if let Some(own) = &own {
                    let theirs = parent.address().change_url(*number);
                    progress
                        .warn(&format!("{number} means {}; for {theirs}, give that URL", own.url));
                }
                own.is_none()
            }
            Subject::Branch(branch) => {
                let is_open_in = |host: &dyn Host| {
                    let pulls = host.pull_requests_from(fork.name().owner(), branch)?;
                    Ok::<_, ForgeError>(pulls.iter().any(|pull| pull.state == PrState::Open))
                };
                is_open_in(parent)? && !(is_stated && is_open_in(fork)?)
            }
        })
    }

    /// Whether it is a fork of that parent, and has no open pull requests.
    fn is_idle_fork(&self) -> Result<bool, ForgeError> {
        let Some(name) = &self.fork.repository()?.parent else { return Ok(false) };
        Ok(self.parent.is_at(|it| is_named(it, name))
            && !self.fork.has_pull_requests(Which::Open)?)
    }
}

fn is_named(address: &RepoAddress, name: &RepoName) -> bool {
    address.is(&address.host, name)
}

fn found<T>(read: Result<T, ForgeError>) -> Result<Option<T>, ForgeError> {
    match read {
        Err(ForgeError::NotFound { .. }) => Ok(None),
        read => read.map(Some),
    }
}
