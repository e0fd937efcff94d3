//! Who has answered the present head, and which bots say that they will not.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::from_discussion::own_marker;
use super::rounds::{Heads, Pass};
use super::status_comment::{Status, status_of};
use super::{bots, phrases};
use crate::forge::discussion::{Discussion, Post, ReviewState, app_name};
use crate::model::text::clip;
use crate::model::{Notice, NoticeKind, Responses};

/// Whether a name that the user wrote means this login.
pub fn names_login(name: &str, login: &str) -> bool {
    let plain = |login: &str| match app_name(login.trim_start_matches('@')).to_lowercase() {
        // Copilot's reviews and its inline comments have different logins.
        login if login == "copilot-pull-request-reviewer" => "copilot".into(),
        login => login,
    };
    plain(name) == plain(login)
}

/// The latest version of a review or a comment.
struct Said<'a> {
    post: &'a Post,
    login: &'a str,
    at: Timestamp,
    head: Option<String>,
    /// `None` for a comment.
    state: Option<ReviewState>,
    notice: Option<NoticeKind>,
}

pub(super) fn responses(
    discussion: &Discussion,
    passes: &[Pass],
    heads: &Heads,
    is_included: impl Fn(&Post) -> bool,
) -> Responses {
    let reviews = discussion
        .reviews
        .iter()
        .map(|it| (&it.post, it.post.at, it.commit.clone(), Some(it.state)));
    let comments = discussion.comments.iter().map(|it| {
        let at = it.edited_at.filter(|_| it.post.by_app()).unwrap_or(it.post.at);
        (&it.post, at, None, None)
    });
    let posts = reviews
        .chain(comments)
        .filter(|(post, ..)| is_included(post) && own_marker(post).is_none());
    let mut said: Vec<_> = posts
        .filter_map(|(post, at, commit, state)| {
            let notice = notice_in(&post.body).filter(|_| post.by_app());
            let head = commit
                .or_else(|| heads.reviewed(phrases::reviewed_commit(&post.body).as_deref(), at));
            Some(Said { post, login: post.login()?, at, head, state, notice })
        })
        .collect();
    said.sort_by_key(|it| it.at);

    let is_present = |head: &Option<String>| head.as_deref() == Some(discussion.head.as_str());
    let mut found = Responses { submitted: discussion.reviews.len(), ..Responses::default() };
    let understood = passes.iter().filter(|pass| pass.run.is_none() && !is_left_over(pass, &said));
    let understood = understood.filter_map(|pass| Some((pass.author.as_deref()?, &pass.head)));
    let submitted = said.iter().filter(|it| it.is_a_review()).map(|it| (it.login, &it.head));
    for (login, head) in understood.chain(submitted) {
        let logins =
            if is_present(head) { &mut found.reviewed } else { &mut found.reviewed_before };
        logins.push(login.into());
    }
    let answers = said.iter().filter(|it| is_present(&it.head) && it.is_an_answer());
    found.commented = answers.map(|it| it.login.into()).collect();

    let verdicts = said.iter().filter(|it| it.state.is_some_and(|it| it != ReviewState::Commented));
    let verdicts: BTreeMap<_, _> = verdicts.map(|it| (it.login, it.state)).collect();
    let objectors = verdicts.into_iter().filter(|it| it.1 == Some(ReviewState::ChangesRequested));
    found.requested_changes = objectors.map(|(login, _)| login.into()).collect();

    let last_posts: BTreeMap<_, _> = said.iter().map(|it| (it.login, it)).collect();
    let notices = last_posts.into_values().filter_map(|it| {
        // A pause lasts until someone ends it, but a quota may have come back since an older head.
        let kind = it.notice.filter(|kind| *kind == NoticeKind::Paused || is_present(&it.head))?;
        Some(Notice { login: it.login.into(), kind, url: it.post.url.clone() })
    });
    let mut notices = Vec::from_iter(notices);
    for it in said.iter().filter(|it| it.post.by_app()) {
        let (login, url) = (it.login.to_owned(), it.post.url.clone());
        match status_of(&it.post.body, discussion.head.as_str()) {
            Some(Status::Completed) => found.reviewed.push(login),
            Some(Status::Running) => found.reviewing.push(login),
            Some(Status::Failed) => notices.push(Notice { login, kind: NoticeKind::Failed, url }),
            None => {}
        }
    }
    let has_reviewed =
        |it: &Notice| found.reviewed.iter().any(|login| names_login(&it.login, login));
    found.notices = notices.into_iter().filter(|it| !has_reviewed(it)).collect();
    found
}

/// A bot that adds a notice to its comment leaves the last result there, which is not a new one.
fn is_left_over(pass: &Pass, said: &[Said<'_>]) -> bool {
    said.iter().any(|it| {
        it.notice.is_some()
            && (Some(it.login), it.at) == (pass.author.as_deref(), pass.at)
            && phrases::reviewed_commit(&it.post.body).is_none()
    })
}

impl Said<'_> {
    fn is_a_review(&self) -> bool {
        match self.state {
            Some(ReviewState::Approved | ReviewState::ChangesRequested) => true,
            // A reply in a thread is stored as an empty review.
            Some(ReviewState::Commented) => self.has_a_result(),
            Some(ReviewState::Dismissed) | None => false,
        }
    }

    /// People and review bots also comment before they have reviewed, so they have to approve.
    fn is_an_answer(&self) -> bool {
        let body = &self.post.body;
        let is_other_app = self.post.by_app() && bots::author_of(self.post).is_none();
        self.state.is_none()
            && self.has_a_result()
            && (is_other_app || phrases::approves(body) || phrases::sign_off(body).is_some())
    }

    fn has_a_result(&self) -> bool {
        let body = self.post.body.trim();
        let is_a_notice = || {
            phrases::is_unfinished(body)
                || phrases::is_notice(body)
                || phrases::reports_own_failure(body)
                || bots::author_of(self.post).is_some_and(|bot| bots::is_notice(bot, body))
        };
        !body.is_empty() && self.notice.is_none() && !(self.post.by_app() && is_a_notice())
    }
}

/// Only a post's first sentences count, because a review may be about quotas or pausing too.
fn notice_in(body: &str) -> Option<NoticeKind> {
    let marked =
        pattern!(r"<!-- This is an auto-generated comment: (rate limited|review paused) by ");
    if let Some(mark) = marked.captures(body) {
        let is_paused = &mark[1] == "review paused";
        return Some(if is_paused { NoticeKind::Paused } else { NoticeKind::OutOfQuota });
    }
    let text = pattern!(r"(?s)<!--.*?-->|\[!\w+\]").replace_all(body, "");
    let lines = text.lines().filter(|line| line.contains(char::is_alphabetic));
    let opening = lines.take(2).collect::<Vec<_>>().join("\n");
    let out_of_quota = pattern!(
        r"(?im)\b(?:reached|exceeded|hit|used up) (?:your|their)\b[a-z0-9 -]{0,40}\b(?:limits?|quota)\b",
        r"|\A[^\n]{0,50}\b(?:limit|quota) (?:has been |was )?(?:reached|exceeded|exhausted)\W*$",
        r"|\b(?:you are|you.re|you have run|you.ve run) out of credits|\btrial (?:has )?(?:ended|expired)",
        r"|(?:couldn.t|could not|unable to) (?:run|review)[^.\n]{0,40}(?:limit|quota|credits)"
    );
    let paused = pattern!(
        r"(?i)\breviews (?:are |have been )?(?:paused|disabled)\b",
        r"|\A\W*(?:\w+ ){1,2}is (?:paused|disabled) for (?:this|your) (?:repo|pull|PR|team|org|account)"
    );
    let opening = clip(&opening, 300);
    match () {
        () if out_of_quota.is_match(&opening) => Some(NoticeKind::OutOfQuota),
        () => paused.is_match(&opening).then_some(NoticeKind::Paused),
    }
}
