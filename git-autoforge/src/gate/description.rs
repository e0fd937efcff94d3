//! The issues that a pull request says it closes.

use std::collections::HashSet;

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use super::{Action, Syntax};
use crate::model::RepoName;

impl Syntax {
    /// The issues of `home` that a pull request's title and description close, each once. The forge
    /// would close a negated one too, but nobody meant that, so it is left out.
    pub fn issues_closed_by(&self, title: &str, body: &str, home: Option<&RepoName>) -> Vec<u64> {
        let mut references = self.references(&prose_of(body));
        // Last, because the first issue names the task.
        references.extend(self.references(if self.titles_act { title } else { "" }));
        references.retain(|it| it.action == Action::Close && !it.negated && it.is_in(home));
        let mut seen = HashSet::new();
        references.iter().map(|it| it.number).filter(|number| seen.insert(*number)).collect()
    }
}

/// Without code and comments, where a pull request template keeps its "Fixes #123" as an example.
fn prose_of(markdown: &str) -> String {
    let (mut prose, mut in_code) = (String::new(), false);
    for event in Parser::new(markdown) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => in_code = true,
            Event::End(TagEnd::CodeBlock) => in_code = false,
            Event::Text(text) if !in_code => prose.push_str(&text),
            Event::Start(Tag::Emphasis | Tag::Strong | Tag::Link { .. })
            | Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Link) => {}
            Event::SoftBreak => prose.push('\n'),
            _ => prose.push_str(".\n"),
        }
    }
    prose
}

#[cfg(test)]
mod tests {
    use crate::gate::syntax::EVERYTHING;

    #[test]
    fn examples_in_a_template_bind_no_issue() {
        let body = "<!-- Fixes #1 -->\n\n`fixes #2`\n\n```\nfixes #3\n```\n\n**Closes** #4, fixes [#5](https://x)";
        assert_eq!(EVERYTHING.issues_closed_by("", body, None), [4, 5]);
    }
}
