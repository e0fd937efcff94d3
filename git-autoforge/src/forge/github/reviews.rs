//! Reading reviews, threads and checks.
//!
//! One pull request is read through REST, with GraphQL only for what REST does not have. Many at
//! once are read through GraphQL. Both give the same [`Discussion`].

mod access;
mod batches;
mod checks;
mod comment_details;
mod graph;
mod mentions;
mod nodes;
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
    /// Fails where a review or a comment cannot be read, as partial evidence is not evidence. Any
    /// other gap is one of its warnings. Six to eight calls, one for each further page, and one
    /// for each login whose access is in doubt.
    pub fn discussion(
        &self,
        pull: &PullRequest,
        authors: &[String],
    ) -> Result<Discussion, ForgeError> {
        let (said, of_head) = thread::scope(|scope| {
            let of_head = scope.spawn(|| self.failures_of(&pull.head));
            let extras =
                scope.spawn(|| self.read_pulls(&[pull.number], &graph::EXTRAS, Retry::Yes));
            let said = self.posts_of(pull).and_then(|mut discussion| {
                let suspects = add_extras(&mut discussion, pull.number, joined(extras));
                self.add_comment_details(&mut [&mut discussion], authors);
                let warning = self.check_access_one_by_one(discussion.posts_mut().collect())?;
                discussion.warnings.extend(warning);
                Ok((discussion, suspects))
            });
            (said, joined(of_head))
        });
        let (mut discussion, suspect_commits) = said?;
        discussion.unread_checks = of_head.unread.clone();
        for read in [self.failures_of_older(&suspect_commits), of_head] {
            discussion.failed_checks.extend(read.failures);
            discussion.warnings.extend(read.warnings);
        }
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
