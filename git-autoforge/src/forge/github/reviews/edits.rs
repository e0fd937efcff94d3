//! The earlier versions of comments that reviewers overwrite.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::json;

use super::in_parallel;
use super::nodes::Connection;
use crate::config;
use crate::forge::ForgeError;
use crate::forge::discussion::{Discussion, Version};
use crate::forge::github::GitHub;

/// The most that GitHub's `nodes` takes.
const COMMENTS_IN_A_QUERY: usize = 100;

const EDITS: &str = "
query($ids: [ID!]!, $after: String) { nodes(ids: $ids) { ... on IssueComment {
  userContentEdits(first: 100, after: $after) {
    pageInfo { hasNextPage endCursor }
    nodes { editedAt deletedAt diff }
  }
} } }";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Edit {
    edited_at: Timestamp,
    deleted_at: Option<Timestamp>,
    /// Despite its name, the whole text after that edit.
    diff: Option<String>,
}

impl GitHub {
    pub(super) fn add_earlier_versions(
        &self,
        all: &mut [&mut Discussion],
        settings: &config::Review,
    ) {
        let mut wanted = Vec::new();
        for (index, discussion) in all.iter().enumerate() {
            for (place, comment) in discussion.comments.iter().enumerate() {
                if comment.edited_at.is_some() && comment.post.by_one_of(&settings.authors) {
                    wanted.push((index, place, comment.post.id.clone()));
                }
            }
        }
        let batches: Vec<_> = wanted.chunks(COMMENTS_IN_A_QUERY).collect();
        let histories = in_parallel(&batches, |batch| {
            self.histories(&batch.iter().map(|(.., id)| id.as_str()).collect::<Vec<_>>())
        });
        for ((index, place, _), history) in wanted.iter().zip(histories.into_iter().flatten()) {
            let Discussion { comments, warnings, .. } = &mut *all[*index];
            let comment = &mut comments[*place];
            let mut gap = history.as_ref().err().cloned();
            // They come newest first, and two can share a second.
            for Edit { edited_at, deleted_at, diff } in history.into_iter().flatten().rev() {
                match diff.filter(|_| deleted_at.is_none()) {
                    Some(body) => comment.earlier.push(Version { body, at: edited_at }),
                    None => gap = Some("one was deleted".into()),
                }
            }
            comment.earlier.sort_by_key(|version| version.at);
            let present = comment.earlier.pop_if(|it| it.body.trim() == comment.post.body.trim());
            comment.edited_at = present.map(|version| version.at).or(comment.edited_at);
            warnings.extend(gap.map(|cause| {
                let url = &comment.post.url;
                format!("could not read the earlier versions of {url}, so rounds may be missing: {cause}")
            }));
        }
    }

    /// For each comment, its edits or why they could not be read.
    fn histories(&self, ids: &[&str]) -> Vec<Result<Vec<Edit>, String>> {
        let first_pages = match self.page_of_edits(ids, None) {
            Ok(pages) => pages,
            Err(cause) => return ids.iter().map(|_| Err(cause.to_string())).collect(),
        };
        let whole = |(id, page): (&&str, Result<Connection<Edit>, String>)| {
            let (mut page, mut edits, mut seen) = (page?, Vec::new(), Vec::new());
            loop {
                let after = page.next_page().map(str::to_owned);
                edits.extend(page);
                match after {
                    None => return Ok(edits),
                    Some(after) if seen.contains(&after) => return Err("its pages repeat".into()),
                    Some(after) => seen.push(after),
                }
                let next = self.page_of_edits(&[id], seen.last());
                page = next.map_err(|cause| cause.to_string())?.swap_remove(0)?;
            }
        };
        ids.iter().zip(first_pages).map(whole).collect()
    }

    /// One answer for each id.
    fn page_of_edits(
        &self,
        ids: &[&str],
        after: Option<&String>,
    ) -> Result<Vec<Result<Connection<Edit>, String>>, ForgeError> {
        #[derive(Deserialize)]
        struct Data {
            nodes: Vec<Option<Edited>>,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Edited {
            user_content_edits: Option<Connection<Edit>>,
        }

        let read = self.graphql::<Data>(EDITS, json!({"ids": ids, "after": after}))?;
        let cause = read.errors.first().map_or("GitHub did not show them", String::as_str);
        let mut nodes = read.data.nodes.into_iter();
        let mut next = || nodes.next()??.user_content_edits;
        Ok(ids.iter().map(|_| next().ok_or_else(|| cause.to_owned())).collect())
    }
}
