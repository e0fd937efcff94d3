//! In a fork's clone, decides whether a command is about the fork or about its parent.
//!
//! The fork comes first: whatever a name or a number means there, it keeps meaning.

use super::{Address, ForgeError, Host, PrState, RemoteChoice, Which};
use crate::git::remote::Remote;
use crate::model::{BranchName, PrNumber, RepoName};
use crate::ui::Progress;

const UPSTREAM: &str = "upstream";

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

struct Parent {
    remote: Remote,
    address: Address,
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
        let (remote, own) =
            (self.remote.as_ref().filter(|_| !self.is_configured)?, self.address.as_ref()?);
        let other = |remote: &Remote| {
            let address = self.servers().address_of(remote)?;
            let is_other = address.host == own.host && !address.is(&own.host, &own.name);
            is_other.then(|| (remote.clone(), address))
        };
        if !own.provider.is_default_remote(remote) {
            let (remote, address) = other(self.all.iter().find(|it| it.name == UPSTREAM)?)?;
            return Some(Parent { remote, address, is_stated: false });
        }
        let name = own.provider.default_repository(remote).filter(|it| !own.is(&own.host, it))?;
        let known = self.all.iter().filter_map(other).find(|(_, it)| it.is(&own.host, &name));
        let (remote, address) = known.or_else(|| {
            // Git takes a URL wherever it takes a remote's name.
            let label = format!("{}/{name}.git", own.server_url());
            Some((remote.for_repository(label, &own.name, &name)?, own.with_name(name.clone())))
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

fn is_named(address: &Address, name: &RepoName) -> bool {
    address.is(&address.host, name)
}

fn found<T>(read: Result<T, ForgeError>) -> Result<Option<T>, ForgeError> {
    match read {
        Err(ForgeError::NotFound { .. }) => Ok(None),
        read => read.map(Some),
    }
}
