//! The title and the description that a part has until an agent or a person writes its own.

use super::proposal::Group;
use crate::forge::marker;
use crate::target::Target;
use crate::ui::one_line;
use crate::workspace::Workspace;

/// A longer description of the whole is left to its link.
const MOST_QUOTED_BYTES: usize = 20_000;

/// What the old pull request says of itself, as far as that may be published again.
pub(super) struct OldTexts {
    title: Option<String>,
    body: Option<String>,
}

impl OldTexts {
    /// `subject` is that of the first commit, which a branch has in place of a title.
    pub fn of(workspace: &Workspace, target: &Target, subject: &str) -> Self {
        let syntax = workspace.syntax();
        let usable = |text: &str, most: usize| {
            let mut text = text.trim().to_owned();
            for reference in syntax.references(&text).into_iter().rev() {
                text.replace_range(reference.span.clone(), &format!("refs {reference}"));
            }
            let fits = (1..=most).contains(&text.len());
            (fits && workspace.gate.check_text(&text, syntax).is_empty()).then_some(text)
        };
        let pull = target.pull.as_ref();
        // What Autoforge appended to a description is evidence about another commit.
        let body = pull.map(|pull| match marker::genuine(pull) {
            Some(_) => {
                pull.body.replace('\r', "").split("\n\n---\n\n").next().unwrap_or_default().into()
            }
            None => pull.body.clone(),
        });
        Self {
            title: usable(&one_line(pull.map_or(subject, |pull| &pull.title)), 200),
            body: body.and_then(|body| usable(&body, MOST_QUOTED_BYTES)),
        }
    }

    pub fn title(&self, group: &Group, is_only_part: bool) -> String {
        match &self.title {
            Some(title) if is_only_part => title.clone(),
            Some(title) => format!("{title} ({})", group.name),
            None => group.name.to_string(),
        }
    }

    pub fn body(&self, group: &Group) -> String {
        let quote = |body| {
            format!(
                "\n\n<details>\n<summary>The description of the whole change</summary>\n\n{body}\n\n</details>"
            )
        };
        group.why.clone() + &self.body.as_ref().map(quote).unwrap_or_default()
    }
}
