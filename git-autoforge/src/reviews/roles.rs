//! Whether a maintainer, the pull request's author or a bot wrote a comment.

use super::numbered;
use crate::forge::discussion::{Discussion, Post};
use crate::forge::{PullRequest, marker};
use crate::model::{AuthorRole, ReviewHistory};

/// The roles of the people on one pull request.
#[derive(Clone, Debug, Default)]
pub struct Roles {
    /// The pull request's author, unless they count as a maintainer.
    author: Option<String>,
}

impl Roles {
    /// An author with write access counts as a maintainer where they did not write the change, as
    /// autoforge opened it under their account, or where no other maintainer takes part.
    pub fn of(pull: &PullRequest, discussion: &Discussion) -> Self {
        let author = pull.author.as_ref().map(|author| author.login.as_str());
        let maintainers = discussion.posts().filter(|it| role_of(it) == AuthorRole::Maintainer);
        let (own, others): (Vec<_>, Vec<_>) = maintainers.partition(|it| it.login() == author);
        let is_maintainer =
            !own.is_empty() && (others.is_empty() || marker::genuine(pull).is_some());
        Self { author: author.filter(|_| !is_maintainer).map(String::from) }
    }

    pub(super) fn of_post(&self, post: &Post) -> AuthorRole {
        self.adjusted(role_of(post), post.login())
    }

    /// Marks what the author wrote, which the discussion alone does not show.
    pub fn mark_author(&self, history: &mut ReviewHistory) {
        let findings = history.rounds.iter_mut().flat_map(|round| &mut round.findings);
        let findings = findings.map(|it| (&mut it.role, &it.author));
        let observations = history.observations.iter_mut().map(|it| (&mut it.role, &it.author));
        for (role, login) in findings.chain(observations) {
            *role = role.map(|role| self.adjusted(role, login.as_deref()));
        }
    }

    fn adjusted(&self, role: AuthorRole, login: Option<&str>) -> AuthorRole {
        let is_author = login.is_some() && login == self.author.as_deref();
        if is_author && role != AuthorRole::Bot { AuthorRole::Author } else { role }
    }
}

/// An agent's review is a bot's, although it is posted under a person's account.
pub(super) fn role_of(post: &Post) -> AuthorRole {
    if post.by_app() || numbered::has_title(&post.body) {
        AuthorRole::Bot
    } else if post.by_insider {
        AuthorRole::Maintainer
    } else {
        AuthorRole::Outsider
    }
}
