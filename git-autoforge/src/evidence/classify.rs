//! Classifies one review body or comment, and extracts its findings.

use super::{details_blocks, finding_from, markup, numbered, phrases, prose};
use crate::config;
use crate::forge::discussion::{Post, Review, ReviewState, app_name};
use crate::model::Finding;
use crate::model::text::counted;

/// How a text takes part in a round.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A review of a head. All of one head are one round.
    OfHead,
    /// A whole review in a comment. A second by the same author is a second round.
    Comment,
    Numbered(u32),
    /// A bot's statement that a whole run found nothing.
    AllClear,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Classification {
    /// `None` if the text is not a review.
    pub role: Option<Role>,
    /// The commit that it says it reviewed, perhaps abbreviated.
    pub head: Option<String>,
    pub findings: Vec<Finding>,
    /// The text outside the findings, which is kept as an observation.
    pub rest: String,
    /// Each completes "the review ...".
    pub warnings: Vec<String>,
}

/// Apps that put their findings in threads or known folds, so that a list elsewhere is not one.
const FIXED_FORMATS: [&str; 6] = [
    "copilot-pull-request-reviewer",
    "Copilot",
    "coderabbitai",
    "chatgpt-codex-connector",
    "cursor",
    "gemini-code-assist",
];

fn has_fixed_format(post: &Post) -> bool {
    post.by_app() && post.login().is_some_and(|login| FIXED_FORMATS.contains(&app_name(login)))
}

/// A person's text unchanged; an app's without its boilerplate.
pub fn visible_text(post: &Post, body: &str) -> String {
    if post.by_app() { markup::plain(body) } else { body.trim().replace("\r\n", "\n") }
}

/// `threads` is how many inline comments came with the review.
pub fn of_review(review: &Review, threads: usize, settings: &config::Review) -> Classification {
    let Review { post, state, .. } = review;
    if let Some(numbered) = of_numbered(&post.body) {
        return numbered;
    }
    let is_reviewer = post.by_one_of(&settings.authors);
    let mut result = of_folds(post, &post.body);
    let in_folds = result.findings.len();
    // CodeRabbit counts the actionable comments that it had to fold among those it posted.
    if let Some(stated) = phrases::stated_count(&post.body)
        && !(threads..=threads + in_folds).contains(&stated)
    {
        let stated = counted(stated, "inline comment");
        result.warnings.push(format!("says it has {stated}, but {threads} could be read"));
    }
    if is_reviewer && !has_fixed_format(post) && threads + in_folds == 0 {
        let (findings, rest) = prose::parse(&result.rest);
        if !findings.is_empty() {
            (result.findings, result.rest) = (findings, rest);
        }
    }
    let is_only_a_summary = (has_fixed_format(post) && threads > 0) || !result.findings.is_empty();
    if *state == ReviewState::ChangesRequested && !is_only_a_summary && !result.rest.is_empty() {
        result.findings.push(finding_from(&std::mem::take(&mut result.rest)));
    }
    let is_silent = threads == 0 && result.findings.is_empty() && result.warnings.is_empty();
    if has_fixed_format(post) && is_silent && prose::may_have_findings(&result.rest) {
        result.warnings.push("seems to have findings in an unknown format".into());
    }
    // A remark that is neither a finding nor an approval must not make the change look clean.
    let approves = phrases::approves(&result.rest)
        && (is_reviewer || !phrases::has_a_reservation(&result.rest));
    let found_nothing = *state == ReviewState::Approved
        || phrases::stated_count(&post.body).is_some()
        || (*state != ReviewState::ChangesRequested
            && !post.body.trim().is_empty()
            && !phrases::is_notice(&result.rest)
            && (has_fixed_format(post) || approves));
    let is_clean = found_nothing && (*state == ReviewState::Approved || result.warnings.is_empty());
    result.role = (is_clean || !result.findings.is_empty()).then_some(Role::OfHead);
    result
}

/// `body` is one version of the comment.
pub fn of_comment(post: &Post, body: &str, settings: &config::Review) -> Classification {
    if let Some(numbered) = of_numbered(body) {
        return numbered;
    }
    if !post.by_one_of(&settings.authors) || phrases::is_unfinished(body) {
        return Classification { rest: visible_text(post, body), ..Classification::default() };
    }
    let mut result =
        Classification { head: phrases::reviewed_commit(body), ..of_folds(post, body) };
    result.role = if !result.findings.is_empty() {
        Some(Role::Comment)
    } else if phrases::is_all_clear(body) {
        Some(Role::AllClear)
    } else if phrases::found_nothing_actionable(body) {
        Some(Role::OfHead)
    } else if has_fixed_format(post) {
        phrases::is_nothing(&result.rest).then_some(Role::AllClear)
    } else {
        read_prose(&mut result).then_some(Role::Comment)
    };
    result
}

/// Whether it is a review at all.
fn read_prose(result: &mut Classification) -> bool {
    let text = std::mem::take(&mut result.rest);
    let (findings, rest) = prose::parse(&text);
    let silent = findings.is_empty() && (rest.is_empty() || phrases::is_notice(&text));
    if phrases::is_not_a_review(&text) || (silent && !phrases::approves(&text)) {
        result.rest = text;
        return false;
    }
    if !findings.is_empty() {
        (result.findings, result.rest) = (findings, rest);
    } else if phrases::approves(&text) {
        result.rest = text;
    } else {
        result.findings.push(finding_from(&text));
    }
    true
}

fn of_numbered(body: &str) -> Option<Classification> {
    let numbered::NumberedReview { number, head, mut findings, rest } = numbered::parse(body)?;
    if findings.is_empty() && !body.contains("<!-- autoforge-review ") {
        // Some reviewers number their rounds but not their findings.
        let findings_part = pattern!(r"(?im)^#+ *observations").split(body).next().unwrap_or(body);
        findings = prose::parse(findings_part).0;
    }
    Some(Classification {
        role: Some(Role::Numbered(number)),
        head,
        findings,
        rest,
        warnings: Vec::new(),
    })
}

fn of_folds(post: &Post, body: &str) -> Classification {
    if !post.by_app() && !body.contains("<details") {
        return Classification { rest: visible_text(post, body), ..Classification::default() };
    }
    let details_blocks::Folded { findings, rest, miscounts } = details_blocks::parse(body);
    let warnings =
        miscounts.iter().map(|details_blocks::Section { title, stated, found, .. }| {
            let stated = counted(stated.unwrap_or_default(), "finding");
            format!("says it has {stated} under \"{title}\", but {found} could be read")
        });
    let rest = if post.by_app() || !findings.is_empty() { rest } else { visible_text(post, body) };
    Classification { warnings: warnings.collect(), findings, rest, ..Classification::default() }
}
