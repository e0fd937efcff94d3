//! An issue and its comments as one page.

use super::classify::visible_text;
use super::from_discussion::{DELETED_ACCOUNT, own_marker};
use super::roles::role_of;
use super::transcript::{quoted, withheld_section};
use crate::forge::Issue;
use crate::forge::discussion::Post;
use crate::forge::marker::{FollowUp, Marker as _};

pub struct IssuePage {
    pub text: String,
    /// How many comments were left out because their authors lack write access.
    pub withheld: usize,
}

/// One issue's part of `issue.md`, oldest comment first. `is_trusted` admits an outsider's comment.
pub fn issue_page(
    issue: &Issue,
    comments: &[Post],
    is_trusted: impl Fn(&Post) -> bool,
) -> IssuePage {
    // Anyone can open an issue, and must not be able to add a maintainer's comment to it.
    let body = pattern!(r"(?imR)^([^\S\r\n]*#+[^\S\r\n]*Comment by )")
        .replace_all(issue.body.trim_end(), "> $1");
    let mut text = format!("# {}\n\n{}\n\n{body}\n", issue.title, issue.url);
    // Of Autoforge's own comments, only those that add deferred findings are part of the task.
    let is_task = |post: &Post| own_marker(post).is_none_or(|name| name == FollowUp::NAME);
    let said = comments.iter().filter(|it| is_task(it) && !it.body.trim().is_empty());
    let (mut shown, withheld): (Vec<_>, Vec<_>) =
        said.partition(|post| post.by_insider || is_trusted(post));
    shown.sort_by_key(|post| post.at);
    for post in shown {
        let (login, role) = (post.login().unwrap_or(DELETED_ACCOUNT), role_of(post).as_str());
        text += &format!("\n## Comment by {login}, {} ({role})\n\n", post.at);
        text += &quoted(&visible_text(post, &post.body));
    }
    IssuePage { text: text + &withheld_section(withheld.len()), withheld: withheld.len() }
}
