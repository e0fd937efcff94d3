//! The keywords and references that act on each forge, as the gate is given them.

use crate::gate::Syntax;

const CLOSING_WORDS: &[&str] =
    &["close", "closes", "closed", "fix", "fixes", "fixed", "resolve", "resolves", "resolved"];

pub(super) static GITHUB: Syntax = Syntax {
    closing_words: CLOSING_WORDS,
    reopening_words: &[],
    signs: &["#"],
    local_prefixes: &["GH-"],
    url_infixes: &["/issues/", "/pull/"],
    may_have_sub_path: false,
    urls_act_in_descriptions: true,
    titles_act: false,
};

/// With the default word lists, which a server's administrator can change.
pub(super) static GITEA: Syntax = Syntax {
    closing_words: CLOSING_WORDS,
    reopening_words: &["reopen", "reopens", "reopened"],
    signs: &["#", "!"],
    local_prefixes: &[],
    url_infixes: &["/issues/", "/pulls/"],
    may_have_sub_path: true,
    urls_act_in_descriptions: false,
    titles_act: true,
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gate::Gate;

    #[test]
    fn published_text_is_refused_for_what_acts_on_its_forge() {
        let gate = Gate::new(&Default::default()).unwrap();
        let rule = |text, syntax| gate.check_text(text, syntax).pop().map(|found| found.rule);
        let (closing, reopening) = (Some("closing-keyword"), Some("reopening-keyword"));
        for (text, on_github, on_gitea) in [
            ("Resolved: #12", closing, closing),
            ("closed o/r#12", closing, closing),
            ("fixed https://forge.test/o/r/issues/12", closing, closing),
            ("fixes GH-12", closing, None),
            ("fixes https://forge.test/o/r/pull/12", closing, None),
            ("fixes !12", None, closing),
            ("resolves o/r!12", None, closing),
            ("close https://forge.test:3000/git/o/r/pulls/12", None, closing),
            ("Reopens #12", None, reopening),
            ("it is not reopened: o/r!12", None, reopening),
            ("fixed! 12 left, see !12, reopening #12", None, None),
        ] {
            assert_eq!(rule(text, &GITHUB).as_deref(), on_github, "{text}");
            assert_eq!(rule(text, &GITEA).as_deref(), on_gitea, "{text}");
        }
    }

    #[test]
    fn a_pull_request_is_bound_to_what_its_forge_would_close() {
        let body =
            "Fixes #1, fixes !2, fixes GH-3, reopens #4, fixes https://forge.test/o/r/issues/5";
        let home = "O/r".parse().ok();
        let closed = |syntax: &Syntax| syntax.issues_closed_by("Fix #6", body, home.as_ref());
        assert_eq!(closed(&GITHUB), [1, 3, 5]);
        assert_eq!(closed(&GITEA), [1, 2, 6]);
    }
}
