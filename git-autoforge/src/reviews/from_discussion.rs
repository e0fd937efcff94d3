//! From a pull request's discussion to its rounds and findings.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;

use super::classify::{self, Classification, Role, visible_text};
use super::inline::{self, ThreadIndex};
use super::roles::role_of;
use super::rounds::{self, Heads, Pass};
use super::series::Series;
use super::{bots, labels, phrases, resolution, responses, scanners};
use crate::config::ReviewSettings;
use crate::forge::discussion::{Comment, Discussion, Post, Reaction, Review, ReviewState, Thread};
use crate::forge::marker::{self, Marker as _};
use crate::model::{Finding, FindingKey, Observation, REPLY, ReviewHistory};

pub(super) const DELETED_ACCOUNT: &str = "a deleted account";

/// The name of the marker that ends it, if autoforge posted it. A quotation of such a post has none.
pub(super) fn own_marker(post: &Post) -> Option<&str> {
    let last_line = post.body.trim_end().lines().next_back()?;
    let marker = pattern!(r"^<!-- autoforge-([a-z-]+) \{.*\} -->$").captures(last_line)?;
    Some(marker.get(1)?.as_str())
}

/// Whether it is one of autoforge's own status comments.
pub(super) fn is_bookkeeping(post: &Post) -> bool {
    own_marker(post).is_some_and(|name| name != "review")
}

pub fn from_discussion(
    discussion: &Discussion,
    settings: &ReviewSettings,
    include_outsiders: bool,
) -> ReviewHistory {
    let (threads, authors) = (ThreadIndex::of(discussion), &bots::authors(settings));
    let reviews = discussion.reviews.iter();
    let mut collector = Collector {
        threads: &threads,
        reviews: reviews.clone().map(|review| (review.post.id.as_str(), review)).collect(),
        reviewers: reviews
            .filter(|review| review.state != ReviewState::Commented || threads.has_threads(review))
            .filter_map(|review| review.post.login())
            .collect(),
        authors,
        include_outsiders,
        heads: Heads::of(discussion),
        series: Series::of(discussion),
        repeated_lints: scanners::repeated_lints(discussion, authors),
        passes: Vec::new(),
        observations: Vec::new(),
        own_remarks: Vec::new(),
        warnings: discussion.warnings.clone(),
    };
    discussion.threads.iter().for_each(|thread| collector.thread(thread));
    discussion.reviews.iter().for_each(|review| collector.review(review));
    let mut was_asked = false;
    for comment in &discussion.comments {
        collector.comment(comment, was_asked);
        was_asked = !comment.post.by_app() && phrases::asks_a_question(&comment.post.body);
    }
    collector.thumbs_up(&discussion.thumbs_up);

    let withheld = discussion.posts().filter(|post| !collector.is_included(post));
    let withheld = withheld.filter(|post| !post.body.trim().is_empty()).count();
    let is_included = |post: &Post| collector.is_included(post);
    let responses =
        responses::responses(discussion, &collector.passes, &collector.heads, is_included);
    resolution::resolve_replaced(&mut collector.passes);
    let Collector { heads, passes, mut observations, own_remarks, warnings, .. } = collector;
    let (rounds, head_is_newer) = rounds::group(passes, &heads, discussion.head.as_str());
    observations.sort_by_key(|observation| observation.at);
    ReviewHistory {
        rounds,
        head_is_newer,
        earlier_findings: Vec::new(),
        ruled_out: Vec::new(),
        observations,
        own_remarks,
        failures: discussion.failed_checks.clone(),
        responses,
        withheld,
        warnings,
    }
}

struct Collector<'a> {
    threads: &'a ThreadIndex<'a>,
    reviews: HashMap<&'a str, &'a Review>,
    /// Those who have reviewed. An author's reply is also stored as a review, and does not count.
    reviewers: HashSet<&'a str>,
    authors: &'a [String],
    include_outsiders: bool,
    heads: Heads,
    series: Series<'a>,
    /// The ids of the posts that open those threads.
    repeated_lints: HashSet<&'a str>,
    passes: Vec<Pass>,
    observations: Vec<Observation>,
    own_remarks: Vec<String>,
    warnings: Vec<String>,
}

impl Collector<'_> {
    fn is_included(&self, post: &Post) -> bool {
        post.by_insider || self.include_outsiders
    }

    fn thread(&mut self, thread: &Thread) {
        let Thread { opening, path, line, .. } = thread;
        let replies = thread.replies.iter().filter(|reply| self.is_included(reply)).map(|reply| {
            let login = reply.login().unwrap_or(DELETED_ACCOUNT);
            format!("{REPLY}{login}:\n{}", visible_text(reply, &reply.body))
        });
        let replies: String = replies.collect();
        if !self.is_included(opening) {
            if let Some(reply) = thread.replies.iter().find(|reply| self.is_included(reply)) {
                self.observe(reply, reply.at, format!("On a withheld comment on {path}:{replies}"));
            }
            return;
        }
        let finding = Finding {
            text: visible_text(opening, &opening.body) + &replies,
            severity: labels::severity(&opening.body),
            path: Some(path.clone()).filter(|path| !path.is_empty()),
            line: *line,
            anchor: thread.anchor,
            is_resolved: thread.resolved,
            key: Some(FindingKey::thread(&opening.id)),
            ..Finding::default()
        };
        let review = thread.review.as_ref().and_then(|id| self.reviews.get(id.as_str()).copied());
        let commit = thread.commit.as_ref().or_else(|| review?.commit.as_ref());
        let mut classification = Classification {
            role: Some(Role::OfHead),
            head: self.series.head_of(review, commit.map(String::as_str)),
            ..Classification::default()
        };
        if self.repeated_lints.contains(opening.id.as_str()) {
            classification.role = None;
            classification.rest = format!("On {path}: {}", finding.text);
        } else if inline::is_information(thread) {
            // A bot with only notes has found nothing. A person's note may be the author's own.
            classification.role.take_if(|_| !opening.by_app());
            classification.rest = format!("On {path}: {}", finding.text);
        } else {
            classification.findings.push(finding);
        }
        // An inline comment is dated when it was drafted, but published when its review is submitted.
        self.record(opening, review.map_or(opening.at, |review| review.post.at), classification);
    }

    fn review(&mut self, review: &Review) {
        if !self.is_included(&review.post) {
            return;
        }
        let inline = self.threads.of_review(review);
        let mut classification = classify::of_review(review, &inline, self.authors);
        let commit = self.series.head_of(Some(review), review.commit.as_deref());
        classification.head = commit.or(classification.head);
        for finding in &mut classification.findings {
            finding.is_resolved = review.state == ReviewState::Dismissed;
        }
        self.record(&review.post, review.post.at, classification);
    }

    fn comment(&mut self, comment: &Comment, is_an_answer: bool) {
        let post = &comment.post;
        if comment.asks_for_a_review() {
            self.thumbs_up(&comment.thumbs_up);
        }
        if !self.is_included(post) || is_bookkeeping(post) {
            return;
        }
        // A person who fixes a typo has not reviewed again; a reviewer that overwrites has.
        let overwrites = classify::may_review(post, self.authors);
        let written = comment.edited_at.filter(|_| overwrites).unwrap_or(post.at);
        let earlier = comment.earlier.iter().filter(|_| overwrites);
        let versions = earlier.map(|it| (it.body.as_str(), it.at)).chain([(&*post.body, written)]);

        let mut kept: Vec<(&str, Timestamp, Classification)> = Vec::new();
        for (body, at) in versions {
            let mut classification = self.version(post, body, at);
            if is_an_answer && matches!(classification.role, Some(Role::Comment | Role::Unclear)) {
                classification = Classification::observation(post, body);
            }
            let previous = kept.pop_if(|(old_body, _, old)| {
                let same_job =
                    phrases::job(body).is_some_and(|it| phrases::job(old_body) == Some(it));
                let same_round =
                    matches!(old.role, Some(Role::Numbered(_))) && old.role == classification.role;
                let is_update = matches!(old.role, Some(Role::OfHead | Role::Unclear))
                    && old.head.is_some()
                    && old.head == classification.head;
                old.role.is_none()
                    || (classification.role.is_some() && (same_job || same_round || is_update))
            });
            let new_job = |old_body| phrases::job(old_body).zip(phrases::job(body)).is_some();
            let is_cosmetic_edit = previous.is_none()
                && kept
                    .last()
                    .is_some_and(|(old_body, _, old)| *old == classification && !new_job(old_body));
            if !is_cosmetic_edit {
                kept.push((body, at, classification));
            }
        }
        for (_, at, classification) in kept {
            self.record(post, at, classification);
        }
    }

    fn version(&self, post: &Post, body: &str, at: Timestamp) -> Classification {
        let mut result = if let Some(numbered) = classify::of_numbered(body) {
            numbered
        } else if classify::may_review(post, self.authors) {
            let head = self.heads.reviewed(phrases::reviewed_commit(body).as_deref(), at);
            let inline = self.threads.of_author(post, head.as_deref());
            let result = classify::of_comment(post, body, &inline, self.authors);
            Classification { head, ..result }
        } else if !post.by_app()
            && let head = self.heads.reviewed(phrases::reviewed_commit(body).as_deref(), at)
            && let inline = self.threads.of_author(post, head.as_deref())
            && let Some(result) = classify::of_persons_comment(post, &inline, self.authors)
        {
            Classification { head, ..result }
        } else {
            let has_reviewed = post.login().is_some_and(|login| self.reviewers.contains(login));
            let sign_off = phrases::sign_off(body)
                .filter(|commit| !post.by_app() && (commit.is_some() || has_reviewed));
            let role = sign_off.is_some().then_some(Role::OfHead);
            Classification {
                role,
                head: sign_off.flatten(),
                ..Classification::observation(post, body)
            }
        };
        result.head = self.heads.reviewed(result.head.as_deref(), at);
        result
    }

    fn thumbs_up(&mut self, reactions: &[Reaction]) {
        // Other bots react to say that they have finished, whatever they found.
        let means_clean = |it: &&Reaction| {
            it.by_one_of(self.authors) && bots::named(&it.login).is_none_or(|bot| bot.whole_runs)
        };
        for reaction in reactions.iter().filter(means_clean) {
            self.passes.push(Pass {
                role: Role::AllClear,
                at: reaction.at,
                author: Some(reaction.login.clone()),
                by_app: true,
                run: None,
                head: self.heads.reviewed(None, reaction.at),
                findings: Vec::new(),
            });
        }
    }

    fn record(&mut self, post: &Post, at: Timestamp, classification: Classification) {
        let Classification { role, head, mut findings, rest, warnings } = classification;
        let author = post.login().map(str::to_owned);
        let own_review = marker::ReviewMarker::find(&post.body);
        for finding in &mut findings {
            finding.key = finding.key.take().or_else(|| match &own_review {
                Some(own) if !finding.id.is_empty() => {
                    Some(FindingKey::in_run(&own.transaction, &own.head, &finding.id))
                }
                _ => Some(FindingKey::in_post(&post.id, finding)),
            });
            (finding.author, finding.url) = (author.clone(), Some(post.url.clone()));
            finding.role = Some(role_of(post));
        }
        self.warnings.extend(warnings.iter().map(|it| format!("the review {} {it}", post.url)));
        self.observe(post, at, rest);
        if let Some(role) = role {
            let head = self.heads.reviewed(head.as_deref(), at);
            let (by_app, run) = (post.by_app(), own_review.map(|own| own.transaction));
            self.passes.push(Pass { role, at, author, by_app, run, head, findings });
        }
    }

    fn observe(&mut self, post: &Post, at: Timestamp, text: String) {
        if own_marker(post).is_some() {
            self.own_remarks.push(text);
        } else if !text.is_empty() {
            self.observations.push(Observation {
                text,
                author: post.login().map(str::to_owned),
                role: Some(role_of(post)),
                url: Some(post.url.clone()),
                at: Some(at),
                attempt: None,
            });
        }
    }
}
