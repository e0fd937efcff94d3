//! The threads that belong to a review, and the findings in its text that only repeat them.

use std::collections::HashMap;

use super::Wording;
use super::{labels, markup};
use crate::forge::discussion::{Discussion, Post, Review, Thread, app_name};
use crate::model::Finding;

/// A finding is compared with this many threads, so that the cost stays linear.
const COMPARED_THREADS: usize = 200;

pub struct ThreadIndex<'a> {
    by_review: HashMap<&'a str, Vec<&'a Thread>>,
    /// Under each thread's commit, and under `None` for a post whose commit is unknown.
    by_author: HashMap<(&'a str, Option<&'a str>), Vec<&'a Thread>>,
    /// By the fragment of each thread's URL.
    by_anchor: HashMap<&'a str, &'a Thread>,
}

impl<'a> ThreadIndex<'a> {
    pub fn of(discussion: &'a Discussion) -> Self {
        let mut index = Self {
            by_review: HashMap::new(),
            by_author: HashMap::new(),
            by_anchor: HashMap::new(),
        };
        for thread in &discussion.threads {
            if let Some(review) = &thread.review {
                index.by_review.entry(review).or_default().push(thread);
            }
            if let Some(author) = thread.opening.login().map(app_name) {
                for commit in [None].into_iter().chain(thread.commit.as_deref().map(Some)) {
                    index.by_author.entry((author, commit)).or_default().push(thread);
                }
            }
            if let Some((_, anchor)) = thread.opening.url.rsplit_once('#') {
                index.by_anchor.insert(anchor, thread);
            }
        }
        index
    }

    pub fn has_threads(&self, review: &Review) -> bool {
        self.by_review.contains_key(review.post.id.as_str())
    }

    /// Some bots post each thread as a review of its own, and the summary as another.
    pub fn of_review(&'a self, review: &'a Review) -> Inline<'a> {
        match (self.by_review.get(review.post.id.as_str()), &review.commit) {
            (Some(threads), _) => Inline { threads, index: self },
            (None, Some(commit)) => self.of_author(&review.post, Some(commit)),
            (None, None) => Inline { threads: &[], index: self },
        }
    }

    pub fn of_author(&'a self, post: &'a Post, head: Option<&'a str>) -> Inline<'a> {
        let threads = post.login().and_then(|login| self.by_author.get(&(app_name(login), head)));
        Inline { threads: threads.map_or(&[], Vec::as_slice), index: self }
    }
}

/// The threads that an author opened with one review, or on one commit.
pub struct Inline<'a> {
    threads: &'a [&'a Thread],
    index: &'a ThreadIndex<'a>,
}

impl Inline<'_> {
    pub fn count(&self) -> usize {
        self.threads.len()
    }

    /// Whether none of them is a finding.
    pub fn is_empty(&self) -> bool {
        self.threads.iter().all(|thread| is_information(thread))
    }

    /// Drops the findings that only point at one of the threads. One that links to a thread of an
    /// earlier review says that it is still open, and gets its location.
    pub fn remove_duplicates(&self, findings: &mut Vec<Finding>) {
        let compared = if findings.is_empty() { 0 } else { COMPARED_THREADS };
        let threads: Vec<_> = (self.threads.iter().take(compared))
            .map(|it| (it, Wording::of_text(&markup::plain(&it.opening.body), Some(&it.path))))
            .collect();
        findings.retain_mut(|finding| {
            if let Some(linked) = self.linked_from(&finding.text) {
                (finding.path, finding.line) = (Some(linked.path.clone()), linked.line);
                finding.raised_before = true;
                return !self.threads.iter().any(|thread| std::ptr::eq(*thread, linked));
            }
            let wording = Wording::of(finding);
            let is_pointer = finding.path.is_none() && finding.text.contains("inline comment");
            !threads.iter().any(|(thread, said)| match &finding.path {
                Some(path) if !thread.path.ends_with(path) => false,
                Some(_) if finding.line.is_some() && finding.line == thread.line => {
                    // Two findings can share a line, but a summary is shorter than its thread.
                    wording.title.shared(&said.words) * 3 >= wording.title.count()
                }
                Some(_) if finding.line.is_some() => wording.title.similarity(&said.title) > 0.9,
                _ => is_pointer || wording.restates(said),
            })
        });
    }

    /// The thread that a finding's first line links to.
    fn linked_from(&self, text: &str) -> Option<&Thread> {
        let link = pattern!(r"\A[^\n]{0,20}\[[^\n]*\]\([^()\s]*#([^()\s]+)\)").captures(text)?;
        self.index.by_anchor.get(&link[1]).copied()
    }
}

/// Whether its author marks it as a note that asks for nothing.
pub fn is_information(thread: &Thread) -> bool {
    labels::is_information(&thread.opening.body)
}
