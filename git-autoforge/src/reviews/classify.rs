//! Classifies one review body or comment, and extracts its findings.

use super::inline::Inline;
use super::known_bots::{Prose, ReviewBot};
use super::prose::Scope;
use super::{bots, details_blocks, finding_from, labels, markup, numbered, phrases, prose};
use crate::forge::discussion::{Post, Review, ReviewState};
use crate::model::Finding;
use crate::model::text::counted;

/// The most findings that are added because a review states a count. The count is outside input.
const MOST_COUNTED: usize = 200;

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
    /// A reviewer's text that was not understood. Its one finding counts only where the head would
    /// otherwise be clean.
    Unclear,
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

impl Classification {
    pub fn observation(post: &Post, body: &str) -> Self {
        Self { rest: visible_text(post, body), ..Self::default() }
    }

    fn clean(self, role: Role) -> Self {
        Self { role: Some(role), ..self }
    }

    fn one_finding(mut self, role: Role) -> Self {
        self.findings.push(finding_from(&std::mem::take(&mut self.rest)));
        Self { role: Some(role), ..self }
    }

    /// A bot sums the change up in much the same words each time. If a file that it mentions were
    /// taken for the place of a finding, its summaries would be one finding that recurs.
    fn without_a_mentioned_file(mut self) -> Self {
        self.findings.iter_mut().filter(|it| it.line.is_none()).for_each(|it| it.path = None);
        self
    }

    fn unclear(mut self) -> Self {
        self.warnings.push("was not understood, so its commit is not called clean".into());
        Self { role: Some(Role::Unclear), findings: vec![finding_from(&self.rest)], ..self }
    }
}

/// A person's text unchanged; an app's without its boilerplate.
pub fn visible_text(post: &Post, body: &str) -> String {
    if post.by_app() { markup::plain(body) } else { body.trim().replace("\r\n", "\n") }
}

pub fn of_review(review: &Review, inline: &Inline<'_>, authors: &[String]) -> Classification {
    let Review { post, state, .. } = review;
    if let Some(numbered) = of_numbered(&post.body) {
        return numbered;
    }
    let is_listed = post.by_one_of(authors);
    if !post.by_app() && !is_listed {
        return of_persons_review(review, inline);
    }
    let bot = format_of(post, &post.body, is_listed);
    let is_unknown = bot.login.is_empty() && !is_listed;
    let most =
        if is_unknown || *state == ReviewState::Approved { Scope::Marked } else { Scope::Lists };
    let mut result = read(&post.body, bot, inline, most);
    if !result.findings.is_empty() {
        result.role = Some(Role::OfHead);
        return result;
    }
    // A bot's request for changes only sums up its threads, but a person's may add to them.
    if *state == ReviewState::ChangesRequested && !result.rest.is_empty() {
        let is_only_a_summary = post.by_app() && !inline.is_empty();
        return if is_only_a_summary { result } else { result.one_finding(Role::OfHead) };
    }
    match (state, outcome(&post.body, &result.rest, bot)) {
        (ReviewState::Approved, _) => result.clean(Role::OfHead),
        (ReviewState::ChangesRequested, _) | (_, Outcome::Notice) => result,
        _ if !inline.is_empty() => result,
        (_, Outcome::Clean) => result.clean(Role::OfHead),
        _ if result.rest.is_empty() || *state == ReviewState::Dismissed => result,
        (_, Outcome::Problems) => result.one_finding(Role::OfHead).without_a_mentioned_file(),
        (_, Outcome::Unknown) => result.unclear().without_a_mentioned_file(),
    }
}

fn of_persons_review(Review { post, state, .. }: &Review, inline: &Inline<'_>) -> Classification {
    // People paste bots' reviews into their own.
    if post.body.contains("<details") {
        let details_blocks::Folded { findings, rest, .. } =
            details_blocks::parse(&post.body, &bots::LISTED);
        if !findings.is_empty() {
            return Classification {
                role: Some(Role::OfHead),
                findings,
                rest,
                ..Classification::default()
            };
        }
    }
    let result = Classification::observation(post, &post.body);
    let has_a_reservation = phrases::has_a_reservation(&result.rest);
    match state {
        ReviewState::Approved => result.clean(Role::OfHead),
        _ if result.rest.is_empty() => result,
        _ if !inline.is_empty() && phrases::only_points_at_threads(&result.rest) => result,
        ReviewState::ChangesRequested => result.one_finding(Role::OfHead),
        _ if phrases::approves(&result.rest) && !has_a_reservation => result.clean(Role::OfHead),
        ReviewState::Commented if has_a_reservation || phrases::reports_problems(&result.rest) => {
            // People write such remarks beside most of their threads, so a warning would be noise.
            Classification { warnings: Vec::new(), ..result.unclear() }
        }
        _ => result,
    }
}

/// Whether its comments can be reviews. A known bot that was taken off the list is not read.
pub fn may_review(post: &Post, authors: &[String]) -> bool {
    post.by_one_of(authors) || (post.by_app() && bots::author_of(post).is_none())
}

/// `body` is one version of a comment by an author who `may_review`.
pub fn of_comment(
    post: &Post,
    body: &str,
    inline: &Inline<'_>,
    authors: &[String],
) -> Classification {
    let is_listed = post.by_one_of(authors);
    let bot = format_of(post, body, is_listed);
    let observation = Classification::observation(post, body);
    let is_free_text = bot.prose == Prose::Review && !phrases::is_build_report(&observation.rest);
    let is_titled = phrases::has_review_title(&observation.rest)
        || (bot.login.is_empty() && phrases::has_review_marker(body));
    let is_known = !bot.login.is_empty();
    if phrases::is_unfinished(body)
        || bots::is_notice(bot, body)
        || !(is_free_text || is_known || is_titled || phrases::rates_lines(&observation.rest))
    {
        return observation;
    }
    let most = match () {
        () if is_free_text => Scope::Everything,
        () if is_titled && phrases::reports_problems(&observation.rest) => Scope::Lists,
        () => Scope::Marked,
    };
    let mut result = read(body, bot, inline, most);
    let is_whole_run = is_listed && (is_free_text || bot.whole_runs);
    let role = if is_whole_run { Role::Comment } else { Role::OfHead };
    if phrases::is_not_a_review(&observation.rest) {
        return observation;
    }
    if !result.findings.is_empty() {
        result.role = Some(role);
        return result;
    }
    let says_clean = bots::matches(bot.clean, body) || phrases::is_nothing(&result.rest);
    match outcome(body, &result.rest, bot) {
        Outcome::Notice => observation,
        Outcome::Clean if is_free_text => result.clean(role),
        Outcome::Clean if says_clean && bot.whole_runs => result.clean(Role::AllClear),
        Outcome::Clean if says_clean || is_titled => result.clean(Role::OfHead),
        _ if result.rest.is_empty() || !inline.is_empty() => observation,
        _ if is_free_text => result.one_finding(role),
        Outcome::Problems if is_titled || bots::matches(bot.problems, body) => {
            result.one_finding(role)
        }
        Outcome::Unknown if is_titled => result.unclear(),
        _ => observation,
    }
}

/// People run agents that post under their own accounts. Such a comment is a review if it has the
/// form of one and reports a problem. Its approval is not taken, as that may be the author's own.
pub fn of_persons_comment(
    post: &Post,
    inline: &Inline<'_>,
    authors: &[String],
) -> Option<Classification> {
    let body = &post.body;
    if phrases::answers_a_review(body) || phrases::is_not_a_review(body) {
        return None;
    }
    let mut result = of_comment(post, body, inline, authors);
    let is_rated_at_a_line =
        |finding: &Finding| finding.severity.is_some() && finding.line.is_some();
    let is_understood = result.role != Some(Role::Unclear) || body.trim_start().starts_with('#');
    if !result.findings.is_empty() && is_understood {
        return Some(result);
    }
    // Without a title, it only keeps a head from being called clean.
    result = read(body, &bots::OTHER_APP, inline, Scope::Lists);
    let is_a_review = result.findings.iter().any(is_rated_at_a_line);
    is_a_review.then_some(Classification { role: Some(Role::Unclear), ..result })
}

fn format_of(post: &Post, body: &str, is_listed: bool) -> &'static ReviewBot {
    let fallback = if is_listed { &bots::LISTED } else { &bots::OTHER_APP };
    bots::author_of(post).or_else(|| bots::by_signature(body)).unwrap_or(fallback)
}

/// The findings in a reviewer's text that are not also its threads.
fn read(body: &str, bot: &ReviewBot, inline: &Inline<'_>, most: Scope) -> Classification {
    let details_blocks::Folded { mut findings, mut rest, miscounts } =
        details_blocks::parse(body, bot);
    let mut warnings = Vec::new();
    let most_findings = findings.len() + MOST_COUNTED;
    for details_blocks::Miscount { title, stated, found } in miscounts {
        let count = counted(stated, "finding");
        warnings.push(format!("says it has {count} under \"{title}\", but {found} could be read"));
        findings.extend(unread(found, stated, &rest).take(most_findings - findings.len()));
    }
    let scope = match bot.prose {
        Prose::Summary => Scope::Summary,
        _ if inline.is_empty() => most,
        _ => most.min(Scope::Lists),
    };
    let is_notice = phrases::reports_own_failure(&rest)
        || (phrases::is_notice(rest.lines().next().unwrap_or_default())
            && most < Scope::Everything);
    if !is_notice && (scope > Scope::Summary || (inline.is_empty() && findings.is_empty())) {
        let (listed, remainder) = prose::parse(&rest, scope);
        if !listed.is_empty() {
            findings.extend(listed);
            rest = remainder;
        }
    }
    let in_body = findings.len();
    inline.remove_duplicates(&mut findings);
    // Some bots count the findings that they had to put into the body, and some do not.
    if let Some(stated) = stated_count(body, &rest, bot)
        && stated > inline.count() + in_body
    {
        let count = counted(stated, "inline comment");
        warnings.push(format!("says it has {count}, but {} could be read", inline.count()));
        if inline.is_empty() {
            findings.extend(unread(in_body, stated, &rest));
        }
    }
    Classification { findings, rest, warnings, ..Classification::default() }
}

/// One finding for each that a review counts beyond those that were read.
fn unread(found: usize, stated: usize, rest: &str) -> impl Iterator<Item = Finding> {
    (found + 1..=stated).take(MOST_COUNTED).map(move |number| {
        let context = if number == found + 1 { rest } else { "" };
        let text =
            format!("Finding {number} of {stated} in this review could not be read.\n\n{context}");
        Finding { text: text.trim_end().to_owned(), ..Finding::default() }
    })
}

fn stated_count(body: &str, rest: &str, bot: &ReviewBot) -> Option<usize> {
    let own = bots::compiled(bot.count).and_then(|count| labels::count(count, body));
    own.or_else(|| phrases::stated_count(rest))
}

/// What a text in which no finding was found says of the change.
enum Outcome {
    Clean,
    Problems,
    /// It says that there was no review.
    Notice,
    Unknown,
}

fn outcome(body: &str, rest: &str, bot: &ReviewBot) -> Outcome {
    let has_clean_format = bots::matches(bot.clean, body);
    let stated = stated_count(body, rest, bot);
    match () {
        () if bots::is_notice(bot, body) || phrases::reports_own_failure(rest) => Outcome::Notice,
        () if bots::matches(bot.problems, body) || phrases::has_negative_verdict(rest) => {
            Outcome::Problems
        }
        () if phrases::withholds_approval(rest) => Outcome::Unknown,
        () if stated == Some(0) => Outcome::Clean,
        () if !has_clean_format && phrases::is_notice(rest) => Outcome::Notice,
        () if phrases::approves(rest) => Outcome::Clean,
        () if phrases::reports_problems(rest) => Outcome::Problems,
        () if has_clean_format => Outcome::Clean,
        () => Outcome::Unknown,
    }
}

pub fn of_numbered(body: &str) -> Option<Classification> {
    let numbered::NumberedReview { number, head, mut findings, rest } = numbered::parse(body)?;
    if findings.is_empty() && !body.contains("<!-- autoforge-review ") {
        // Some reviewers number their rounds but not their findings.
        let findings_part = pattern!(r"(?im)^#+ *observations").split(body).next().unwrap_or(body);
        findings = prose::parse(findings_part, Scope::Everything).0;
    }
    Some(Classification {
        role: Some(Role::Numbered(number)),
        head,
        findings,
        rest,
        warnings: Vec::new(),
    })
}
