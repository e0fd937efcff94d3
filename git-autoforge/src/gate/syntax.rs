//! What a forge reads as a command in ordinary text. `forge/` supplies the values.

/// The keywords and references by which text closes or reopens an issue. Case plays no part.
#[derive(Debug, PartialEq, Eq)]
pub struct Syntax {
    pub closing_words: &'static [&'static str],
    pub reopening_words: &'static [&'static str],
    /// What comes before a number, alone or after a repository's name.
    pub signs: &'static [&'static str],
    /// What comes before a number of this repository only.
    pub local_prefixes: &'static [&'static str],
    /// What comes between a repository's name and a number in a URL.
    pub url_infixes: &'static [&'static str],
    /// Whether a server may be under a path, as in `https://example.com/git/`.
    pub may_have_sub_path: bool,
    /// Whether a pull request's title acts, as a commit message does.
    pub titles_act: bool,
}

impl Syntax {
    pub const USUAL_CLOSING_WORDS: &[&str] =
        &["close", "closes", "closed", "fix", "fixes", "fixed", "resolve", "resolves", "resolved"];
}

/// Has every feature, for the tests of the parser.
#[cfg(any(test, fuzzing))]
pub(super) static EVERYTHING: Syntax = Syntax {
    closing_words: &["close", "closes", "fix", "fixes"],
    reopening_words: &["reopen", "reopens"],
    signs: &["#", "!"],
    local_prefixes: &["GH-"],
    url_infixes: &["/issues/", "/pulls/"],
    may_have_sub_path: true,
    titles_act: true,
};
