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
