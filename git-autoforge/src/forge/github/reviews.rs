//! Reading reviews, threads and checks.
//!
//! One pull request is read through REST, with GraphQL only for what REST does not have. Many at
//! once are read through GraphQL. Both give the same [`Discussion`].

mod access;
mod batches;
mod comment_details;
mod graph;
mod mentions;
mod nodes;
mod older_checks;
mod rest;
mod survey;

use std::thread;

pub(super) use self::access::Access;
use self::nodes::Pull;
use super::GitHub;
use super::requests::Graph;
use crate::forge::api::Retry;
use crate::forge::discussion::Discussion;
use crate::forge::parallel::{in_parallel, joined};
use crate::forge::{ForgeError, PullRequest};
use crate::model::PrNumber;

impl GitHub {
    /// Fails if a review or a comment cannot be read, since rounds would be miscounted. Any
    /// other gap is one of its warnings. Seven to nine calls, one for each further page, and one
    /// for each login whose access is in doubt.
    pub fn discussion(
        &self,
        pull: &PullRequest,
        authors: &[String],
    ) -> Result<Discussion, ForgeError> {
        let checks = self.checks(&pull.head, authors);
        let (posts, extras) = thread::scope(|scope| {
            let extras =
                scope.spawn(|| self.read_pulls(&[pull.number], &graph::EXTRAS, Retry::Yes));
            (self.posts_of(pull), joined(extras))
        });
        let mut discussion = posts?;
        let suspects = add_extras(&mut discussion, pull.number, extras);
        self.add_comment_details(&mut [&mut discussion], authors);
        self.check_access_one_by_one(discussion.posts_mut().collect())?;
        self.add_older_failures(&mut discussion, &suspects, authors);
        discussion.set_checks(checks);
        Ok(discussion)
    }
}

/// Returns the older heads on which a check may have failed.
fn add_extras(
    discussion: &mut Discussion,
    number: PrNumber,
    extras: Result<Graph<Vec<Pull>>, ForgeError>,
) -> Vec<String> {
    let mut suspects = Vec::new();
    match extras {
        Ok(read) => {
            let warning = |cause| format!("could not read all of the history of {number}: {cause}");
            discussion.warnings.extend(read.errors.first().map(warning));
            for extras in read.data {
                suspects = extras.suspect_commits(discussion);
                extras.add_to(discussion);
            }
        }
        Err(cause) => discussion.warnings.push(format!(
            "could not read the pushes, reactions and older checks of {number}, so its rounds may \
             be miscounted: {cause}"
        )),
    }
    suspects
}
