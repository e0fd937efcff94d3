//! A review that goes through a series of commits one by one, which is one review of one head.

use std::collections::HashMap;

use crate::forge::discussion::{Discussion, Review, Thread};

#[derive(Default)]
pub struct Series<'a> {
    /// The head that each such review was of, by the review's id.
    by_review: HashMap<&'a str, &'a str>,
    /// The same for the commits that were pushed together with that head, whoever reviewed them.
    by_commit: HashMap<&'a str, &'a str>,
}

impl<'a> Series<'a> {
    pub fn of(discussion: &'a Discussion) -> Self {
        let mut threads: Vec<&Thread> = discussion.threads.iter().collect();
        threads.sort_by_key(|thread| thread.opening.at);
        let mut commits_of = HashMap::<&str, Vec<&str>>::new();
        let mut first_thread_at = HashMap::new();
        for thread in threads {
            let Some(commit) = thread.commit.as_deref() else { continue };
            first_thread_at.entry(commit).or_insert(thread.opening.at);
            if let Some(review) = &thread.review {
                commits_of.entry(review).or_default().push(commit);
            }
        }
        let pushes = &discussion.pushes;
        let mut series = Self::default();
        for Review { post, commit, .. } in &discussion.reviews {
            let Some(commits) = commits_of.get(post.id.as_str()) else { continue };
            if commits.iter().all(|it| *it == commits[0]) {
                continue;
            }
            // Of commits that a force-push has removed, the one that was read last is taken.
            let order = |commit: &&str| pushes.iter().position(|push| push.commit == *commit);
            let all = commit.as_deref().into_iter().chain(commits.iter().copied());
            let Some(head) = all.max_by_key(order) else { continue };
            series.by_review.insert(&post.id, head);
            // A review may also have been drafted across a push. Then its commits were two heads.
            for &commit in commits.iter().filter(|_| !pushes.is_empty()) {
                let since = first_thread_at[commit];
                if !pushes.iter().any(|push| push.at > since && push.at <= post.at) {
                    series.by_commit.insert(commit, head);
                }
            }
        }
        series
    }

    /// The head that was reviewed, given the commit that a review or one of its threads names.
    pub fn head_of(&self, review: Option<&Review>, named: Option<&str>) -> Option<String> {
        let of_review = review.and_then(|review| self.by_review.get(review.post.id.as_str()));
        let head = of_review.copied().or(named)?;
        Some(self.by_commit.get(head).copied().unwrap_or(head).to_owned())
    }
}
