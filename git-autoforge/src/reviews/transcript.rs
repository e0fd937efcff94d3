//! A pull request's description and comments as one page. It never holds the diff.

use jiff::Timestamp;

use super::Roles;
use super::classify::visible_text;
use super::from_discussion::{DELETED_ACCOUNT, is_bookkeeping};
use crate::forge::PullRequest;
use crate::forge::discussion::{Discussion, Post, ReviewState};
use crate::model::text::counted;

/// The text of `pull-request.md`, oldest first.
pub fn transcript(
    pull: &PullRequest,
    discussion: &Discussion,
    roles: &Roles,
    include_outsiders: bool,
) -> String {
    let mut withheld = 0;
    let mut entry = |heading: &str, post: &Post, body: &str, at: Timestamp, about: &str| {
        if !(post.by_insider || include_outsiders) {
            withheld += usize::from(!body.trim().is_empty());
            return String::new();
        }
        let login = post.login().unwrap_or(DELETED_ACCOUNT);
        let (role, text) = (roles.of_post(post).as_str(), quoted(&visible_text(post, body)));
        format!("\n{heading} by {login}{about}, {at} ({role})\n\n{text}")
    };
    let mut entries: Vec<(Timestamp, String)> = Vec::new();
    for review in &discussion.reviews {
        let post = &review.post;
        let outcome = match review.state {
            ReviewState::Approved => " (approved)",
            ReviewState::ChangesRequested => " (changes requested)",
            ReviewState::Dismissed => " (dismissed)",
            ReviewState::Commented if post.body.trim().is_empty() => continue,
            ReviewState::Commented => "",
        };
        entries.push((post.at, entry("## Review", post, &post.body, post.at, outcome)));
    }
    for thread in &discussion.threads {
        let line = thread.line.map(|line| format!(":{line}")).unwrap_or_default();
        let resolved = if thread.resolved { " (resolved)" } else { "" };
        let place = format!(" on {}{line}{resolved}", thread.path.escape_debug());
        let opening = &thread.opening;
        let mut text = entry("## Thread", opening, &opening.body, opening.at, &place);
        for reply in &thread.replies {
            text += &entry("### Reply", reply, &reply.body, reply.at, "");
        }
        entries.push((opening.at, text));
    }
    for comment in discussion.comments.iter().filter(|comment| !is_bookkeeping(&comment.post)) {
        let post = &comment.post;
        let reviews = comment.earlier.iter().filter(|it| !super::phrases::is_unfinished(&it.body));
        for version in reviews.filter(|_| post.by_insider || include_outsiders) {
            let text = entry("## Comment", post, &version.body, version.at, " (since overwritten)");
            entries.push((version.at, text));
        }
        let at = comment.edited_at.filter(|_| !comment.earlier.is_empty()).unwrap_or(post.at);
        entries.push((at, entry("## Comment", post, &post.body, at, "")));
    }
    entries.sort_by_key(|(at, _)| *at);

    let PullRequest { number, title, url, body, .. } = pull;
    let author = pull.author.as_ref().map_or(DELETED_ACCOUNT, |author| &author.login);
    let mut page = format!("# {number}: {title}\n\n{url}\n\n## Description by {author}\n\n");
    page += &quoted(body.trim());
    page.extend(entries.into_iter().map(|(_, text)| text));
    page + &withheld_section(withheld)
}

pub(super) fn withheld_section(count: usize) -> String {
    if count == 0 {
        return String::new();
    }
    format!("\n## Withheld\n\n{} from people without write access.\n", counted(count, "comment"))
}

/// Quoted line by line, so that no comment can imitate a heading that names another author.
pub(super) fn quoted(text: &str) -> String {
    let text = text.replace("\r\n", "\n");
    let lines = text.split(['\n', '\r']).filter(|_| !text.is_empty());
    lines.map(|line| format!("> {line}").trim_end().to_owned() + "\n").collect()
}
