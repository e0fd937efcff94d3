//! Reading reviews, threads and checks.
//!
//! One pull request is read through REST, with GraphQL only for what REST does not have. Many at
//! once are read through GraphQL. Both give the same [`Discussion`].

mod access;
mod checks;
mod edits;
mod graph;
mod mentions;
mod nodes;
mod rest;
mod survey;

use std::thread;

use super::GitHub;
use crate::config;
use crate::forge::discussion::Discussion;
use crate::forge::parallel::{in_parallel, joined};
use crate::forge::{ForgeError, PullRequest};

impl GitHub {
    /// Fails where a review or a comment cannot be read, as partial evidence is not evidence. Any
    /// other gap is one of its warnings. Six to eight calls, one for each further page, and one
    /// for each login whose access is in doubt.
    pub fn discussion(
        &self,
        pull: &PullRequest,
        settings: &config::Review,
    ) -> Result<Discussion, ForgeError> {
        let (said, of_head) = thread::scope(|scope| {
            let of_head = scope.spawn(|| self.failures_of(&pull.head));
            (self.posts_and_pushes(pull, settings), joined(of_head))
        });
        let (mut discussion, suspect_commits) = said?;
        discussion.unread_checks = of_head.unread.clone();
        for read in [self.failures_of_older(&suspect_commits), of_head] {
            discussion.failed_checks.extend(read.failures);
            discussion.warnings.extend(read.warnings);
        }
        Ok(discussion)
    }

    /// The discussion without its checks, and the older heads on which one may have failed.
    fn posts_and_pushes(
        &self,
        pull: &PullRequest,
        settings: &config::Review,
    ) -> Result<(Discussion, Vec<String>), ForgeError> {
        let (discussion, extras) = thread::scope(|scope| {
            let extras = scope.spawn(|| self.read_pulls(&[pull.number], &graph::EXTRAS));
            (self.posts_of(pull), joined(extras))
        });
        let mut discussion = discussion?;
        let mut suspects = Vec::new();
        match extras {
            Ok(read) => {
                discussion.warnings.extend(read.errors.first().map(|cause| {
                    format!("could not read all of the history of {}: {cause}", pull.number)
                }));
                for extras in read.data {
                    suspects = extras.suspect_commits(&discussion);
                    extras.add_to(&mut discussion);
                }
            }
            Err(cause) => discussion.warnings.push(format!(
                "could not read the pushes, reactions and older checks of {}, so its rounds may be \
                 miscounted: {cause}",
                pull.number
            )),
        }
        self.add_earlier_versions(&mut [&mut discussion], settings);
        let warning = self.check_access_one_by_one(discussion.posts_mut().collect())?;
        discussion.warnings.extend(warning);
        Ok((discussion, suspects))
    }
}
