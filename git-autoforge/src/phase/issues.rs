//! Reads the text of `issue.md` from the forge.

use crate::forge::discussion::Post;
use crate::forge::{Host, Issue};
use crate::model::Result;
use crate::model::text::counted;
use crate::reviews::issue_page;
use crate::ui::Progress;

#[derive(Clone, Copy)]
pub struct IssueReader<'a> {
    pub include_outsiders: bool,
    pub progress: &'a Progress,
}

impl<'a> IssueReader<'a> {
    pub fn of_insiders(progress: &'a Progress) -> Self {
        Self { include_outsiders: false, progress }
    }

    /// The issues with their comments. As with reviews, the user's own always count.
    pub fn read<'i>(
        self,
        host: &dyn Host,
        issues: impl IntoIterator<Item = &'i Issue>,
    ) -> Result<String> {
        let mut pages = Vec::new();
        for issue in issues {
            let comments = if issue.may_have_comments {
                host.issue_comments(issue.number)?
            } else {
                Vec::new()
            };
            let needs_login = !self.include_outsiders && comments.iter().any(|it| !it.by_insider);
            let user = if needs_login { host.viewer()? } else { None };
            let is_users = |post: &Post| user.is_some() && post.login() == user.as_deref();
            let page = issue_page(issue, &comments, |it| self.include_outsiders || is_users(it));
            if page.withheld > 0 {
                self.progress.warn(&format!(
                    "withheld {} on #{} from people without write access",
                    counted(page.withheld, "comment"),
                    issue.number
                ));
            }
            pages.push(page.text);
        }
        Ok(pages.join("\n"))
    }
}
