//! What only a few comments need: the earlier versions of those that reviewers overwrite, and the
//! reactions to requests for a review.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::json;

use super::batches::read_batches;
use super::nodes::{Connection, Thumb, reactions};
use crate::forge::ForgeError;
use crate::forge::api::Retry;
use crate::forge::discussion::{Comment, Discussion, Version};
use crate::forge::github::GitHub;

/// Each version is a whole text, so histories are slow to read.
const HISTORIES_IN_A_QUERY: usize = 50;
/// The most that GitHub's `nodes` takes.
const REACTIONS_IN_A_QUERY: usize = 100;

const DETAILS: &str = "
query($edited: [ID!]!, $requests: [ID!]!, $after: String) {
  edited: nodes(ids: $edited) { ... on IssueComment {
    userContentEdits(first: 100, after: $after) {
      pageInfo { hasNextPage endCursor }
      nodes { editedAt deletedAt diff }
    }
  } }
  requests: nodes(ids: $requests) { ... on IssueComment {
    reactions(content: THUMBS_UP, last: 10) { nodes { createdAt user { login } } }
  } }
}";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    History,
    Reactions,
}

#[derive(Clone)]
struct Wanted {
    part: Part,
    id: String,
    /// The discussion's index, and the comment's in it.
    place: (usize, usize),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Details {
    user_content_edits: Option<Connection<Edit>>,
    reactions: Option<Connection<Thumb>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Edit {
    edited_at: Timestamp,
    deleted_at: Option<Timestamp>,
    /// Despite its name, the whole text after that edit.
    diff: Option<String>,
}

impl GitHub {
    /// What cannot be read becomes a warning of its discussion. If that is because nothing can be
    /// read for now, as under a rate limit, the cause is returned too.
    pub(super) fn add_comment_details(
        &self,
        all: &mut [&mut Discussion],
        authors: &[String],
    ) -> Option<ForgeError> {
        let batches = batches(all, authors);
        let slices: Vec<_> = batches.iter().map(Vec::as_slice).collect();
        let answers = read_batches(&slices, |wanted, retry| self.details(wanted, None, retry));
        let mut unavailable = None;
        for (wanted, answer) in batches.iter().flatten().zip(answers) {
            let Discussion { comments, warnings, .. } = &mut *all[wanted.place.0];
            let comment = &mut comments[wanted.place.1];
            let added = answer.and_then(|details| match wanted.part {
                Part::History => add_versions(comment, self.whole_history(wanted, details?)?),
                Part::Reactions => {
                    comment.thumbs_up = reactions(details?.reactions);
                    Ok(())
                }
            });
            let Err(cause) = added else { continue };
            let what = match wanted.part {
                Part::History => "earlier versions of",
                Part::Reactions => "reactions to",
            };
            let url = &comment.post.url;
            warnings.push(format!(
                "could not read the {what} {url}, so rounds may be missing: {cause}"
            ));
            if matches!(cause, ForgeError::Unavailable(_)) {
                unavailable = Some(cause);
            }
        }
        unavailable
    }

    fn whole_history(
        &self,
        wanted: &Wanted,
        mut details: Details,
    ) -> Result<Vec<Edit>, ForgeError> {
        let (mut edits, mut seen) = (Vec::new(), Vec::new());
        while let Some(page) = details.user_content_edits {
            let after = page.next_page().map(str::to_owned);
            edits.extend(page);
            match after {
                None => break,
                Some(after) if seen.contains(&after) => return Err(missing("its pages repeat")),
                Some(after) => seen.push(after),
            }
            let next = self.details(std::slice::from_ref(wanted), seen.last(), Retry::Yes);
            details = next?.swap_remove(0)?;
        }
        Ok(edits)
    }

    /// Returns one answer for each of `wanted`.
    fn details(
        &self,
        wanted: &[Wanted],
        after: Option<&String>,
        retry: Retry,
    ) -> Result<Vec<Result<Details, ForgeError>>, ForgeError> {
        #[derive(Deserialize)]
        struct Data {
            edited: Vec<Option<Details>>,
            requests: Vec<Option<Details>>,
        }

        let ids =
            |part| Vec::from_iter(wanted.iter().filter(|it| it.part == part).map(|it| &it.id));
        let variables =
            json!({"edited": ids(Part::History), "requests": ids(Part::Reactions), "after": after});
        let read = self.graphql::<Data>(DETAILS, variables, retry)?;
        let cause = read.errors.first().map_or("GitHub did not show them", String::as_str);
        let (mut edited, mut requests) =
            (read.data.edited.into_iter(), read.data.requests.into_iter());
        let answer = |wanted: &Wanted| {
            let found = match wanted.part {
                Part::History => {
                    edited.next().flatten().filter(|it| it.user_content_edits.is_some())
                }
                Part::Reactions => requests.next().flatten(),
            };
            found.ok_or_else(|| missing(cause))
        };
        Ok(wanted.iter().map(answer).collect())
    }
}

/// Reactions are cheap, so they share the queries for histories.
fn batches(all: &[&mut Discussion], authors: &[String]) -> Vec<Vec<Wanted>> {
    let mut batches: Vec<Vec<Wanted>> = Vec::new();
    for part in [Part::History, Part::Reactions] {
        let needs_it = |comment: &Comment| match part {
            Part::History => comment.edited_at.is_some() && comment.post.by_one_of(authors),
            Part::Reactions => comment.asks_for_a_review(),
        };
        let mut wanted = Vec::new();
        for (index, discussion) in all.iter().enumerate() {
            for (at, comment) in discussion.comments.iter().enumerate().filter(|it| needs_it(it.1))
            {
                wanted.push(Wanted { part, id: comment.post.id.clone(), place: (index, at) });
            }
        }
        let size = if part == Part::History { HISTORIES_IN_A_QUERY } else { REACTIONS_IN_A_QUERY };
        batches.resize(batches.len().max(wanted.len().div_ceil(size)), Vec::new());
        batches
            .iter_mut()
            .zip(wanted.chunks(size))
            .for_each(|(it, more)| it.extend_from_slice(more));
    }
    batches
}

/// Adds the versions that still exist. It returns an error if one was deleted.
fn add_versions(comment: &mut Comment, edits: Vec<Edit>) -> Result<(), ForgeError> {
    let mut outcome = Ok(());
    // They come newest first, and two can share a second.
    for Edit { edited_at, deleted_at, diff } in edits.into_iter().rev() {
        match diff.filter(|_| deleted_at.is_none()) {
            Some(body) => comment.earlier.push(Version { body, at: edited_at }),
            None => outcome = Err(missing("one was deleted")),
        }
    }
    comment.earlier.sort_by_key(|version| version.at);
    let present = comment.earlier.pop_if(|it| it.body.trim() == comment.post.body.trim());
    comment.edited_at = present.map(|version| version.at).or(comment.edited_at);
    outcome
}

fn missing(why: &str) -> ForgeError {
    ForgeError::Refused { status: 200, message: why.into() }
}
