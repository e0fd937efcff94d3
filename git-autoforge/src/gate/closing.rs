//! The phrases by which text closes or reopens an issue, such as "fixes" and a number.

use std::fmt;
use std::ops::Range;

use serde::Serialize;

use super::Syntax;
use crate::model::RepoName;

/// How many folders deep a server may be.
const DEEPEST_SUB_PATH: usize = 4;
#[rustfmt::skip]
const NEGATIONS: [&str; 15] = [
    "not", "never", "cannot", "without", "nor", "neither", "dont", "doesnt", "didnt", "wont",
    "cant", "isnt", "unable", "nothing", "none",
];
/// Words that may come between a negation and the keyword: "does not yet fully fix".
#[rustfmt::skip]
const FILLERS: [&str; 25] = [
    "yet", "quite", "even", "to", "be", "been", "meant", "intended", "supposed", "enough", "going",
    "auto", "always", "attempt", "try", "itself", "or", "fix", "close", "resolve", "address",
    "a", "here", "of", "this",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    Close,
    Reopen,
}

impl Action {
    pub fn verb(self) -> &'static str {
        match self {
            Self::Close => "close",
            Self::Reopen => "reopen",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Reference {
    pub number: u64,
    /// Absent where the text gives only a number.
    pub repo: Option<RepoName>,
    #[serde(skip)]
    pub action: Action,
    /// The sentence denies the action. The forge takes it anyway.
    #[serde(skip)]
    pub negated: bool,
    /// From the keyword to the number, in bytes.
    #[serde(skip)]
    pub span: Range<usize>,
}

impl Reference {
    /// Whether it refers to an issue of `home`. If `home` is unknown, only a bare number does.
    pub fn is_in(&self, home: Option<&RepoName>) -> bool {
        self.repo.as_ref().is_none_or(|repo| {
            home.is_some_and(|home| home.as_str().eq_ignore_ascii_case(repo.as_str()))
        })
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}#{}", self.repo.as_ref().map_or("", RepoName::as_str), self.number)
    }
}

impl Syntax {
    /// Every keyword that has a reference, in order, in code or not.
    pub fn references(&self, text: &str) -> Vec<Reference> {
        let bytes = text.as_bytes();
        let mut is_initial = [false; 256];
        for initial in self.keywords().filter_map(|(word, _)| word.bytes().next()) {
            is_initial[usize::from(initial | 0x20)] = true;
        }
        let starts_word = |at: usize| at == 0 || !bytes[at - 1].is_ascii_alphanumeric();
        (0..bytes.len())
            .filter(|&at| is_initial[usize::from(bytes[at] | 0x20)] && starts_word(at))
            .filter_map(|at| {
                let (action, target) = self.after_keyword(text.get(at..)?)?;
                let url = strip_any(target, &["https://", "http://"]);
                let (repo, digits) = url.map_or_else(|| self.short(target), |url| self.url(url))?;
                let (number, rest) = number(digits)?;
                let span = at..text.len() - rest.len();
                // A capital at the start of a line begins a trailer, whatever the line above said.
                let is_trailer = bytes[at].is_ascii_uppercase() && text[..at].ends_with('\n');
                let negated = !is_trailer && ends_in_negation(&text[..at]);
                Some(Reference { number, repo, action, negated, span })
            })
            .collect()
    }

    /// The text with a word joiner in each keyword that would act. It looks the same to a reader.
    pub fn without_actions(&self, text: &str) -> String {
        let (mut inert, mut copied) = (String::new(), 0);
        for Reference { span, .. } in self.references(text) {
            let split = text.ceil_char_boundary(span.start + 1);
            inert.extend([&text[copied..split], "\u{2060}"]);
            copied = split;
        }
        inert + &text[copied..]
    }

    fn keywords(&self) -> impl Iterator<Item = (&str, Action)> {
        let closing = self.closing_words.iter().map(|word| (*word, Action::Close));
        closing.chain(self.reopening_words.iter().map(|word| (*word, Action::Reopen)))
    }

    fn after_keyword<'a>(&self, text: &'a str) -> Option<(Action, &'a str)> {
        let continues_word = |c: char| c.is_alphanumeric() || matches!(c, '/' | '-' | '.');
        let (action, rest) = self.keywords().find_map(|(word, action)| {
            Some((action, strip(text, word).filter(|rest| !rest.starts_with(continues_word))?))
        })?;
        // Emphasis and links are gone by the time the forge reads a description.
        let between =
            |c: char| c.is_whitespace() || matches!(c, ':' | '*' | '_' | '[' | '<' | '\\');
        let target = rest.trim_start_matches(between);
        // A message may be wrapped after the keyword, but a reference in the next paragraph does not count.
        (rest[..rest.len() - target.len()].matches('\n').count() < 2).then_some((action, target))
    }

    /// The repository in `#12` or `owner/repo#12`, and the text from the number on.
    fn short<'a>(&self, text: &'a str) -> Option<(Option<RepoName>, &'a str)> {
        if let Some(rest) = strip_any(text, self.signs).or(strip_any(text, self.local_prefixes)) {
            return Some((None, rest));
        }
        let (repo, rest) = repository(text)?;
        Some((Some(repo), strip_any(rest, self.signs)?))
    }

    /// The repository in a URL without its scheme, and the text from the number on.
    fn url<'a>(&self, url: &'a str) -> Option<(Option<RepoName>, &'a str)> {
        let after_segment = |text: &'a str| {
            text.trim_start_matches(|c| is_name_char(c) || c == ':').strip_prefix('/')
        };
        let paths = std::iter::successors(after_segment(url), |path| after_segment(path));
        paths.take(if self.may_have_sub_path { 1 + DEEPEST_SUB_PATH } else { 1 }).find_map(|path| {
            let (repo, rest) = repository(path)?;
            let digits = strip_any(rest, self.url_infixes)?;
            number(digits).map(|_| (Some(repo), digits))
        })
    }
}

fn strip<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(prefix.len())?;
    start.eq_ignore_ascii_case(prefix).then_some(rest)
}

fn strip_any<'a>(text: &'a str, prefixes: &[&str]) -> Option<&'a str> {
    prefixes.iter().find_map(|prefix| strip(text, prefix))
}

fn number(text: &str) -> Option<(u64, &str)> {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let number = text[..text.len() - rest.len()].parse().ok().filter(|&number| number > 0)?;
    (!rest.starts_with(|c: char| c.is_ascii_alphabetic())).then_some((number, rest))
}

fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.')
}

fn repository(text: &str) -> Option<(RepoName, &str)> {
    // The forges' limits on the two names, which also keep the work for each keyword small.
    let near = &text[..text.floor_char_boundary(40 + 1 + 100)];
    let name = near.trim_start_matches(is_name_char).strip_prefix('/')?;
    let (repo, rest) = text.split_at(near.len() - name.trim_start_matches(is_name_char).len());
    Some((repo.parse().ok()?, rest))
}

fn ends_in_negation(before: &str) -> bool {
    let near = crate::model::text::tail(before, 80).to_lowercase().replace('’', "'");
    let near = near.replace(", however,", "").replace("fails to", "does not");
    let clause = near.rsplit(['.', ',', ';', ':', '!', '?', '(', ')']).next().unwrap_or_default();
    let clause = clause.rsplit("\n\n").next().unwrap_or_default();
    let is_filler = |word: &&str| FILLERS.contains(word) || word.ends_with("ly") && *word != "only";
    let words = clause.rsplit(|c: char| !c.is_alphanumeric() && c != '\'');
    let mut words = words.filter(|word| !word.is_empty()).skip_while(is_filler);
    match words.next() {
        Some("longer") => words.next() == Some("no"),
        Some(word) => NEGATIONS.contains(&word) || word.ends_with("n't"),
        None => false,
    }
}

#[cfg(test)]
mod tests {
    use crate::gate::syntax::EVERYTHING;

    fn read(text: &str) -> String {
        let shown = |r: &super::Reference| format!("{}{r}", if r.negated { "!" } else { "" });
        EVERYTHING.references(text).iter().map(shown).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn every_keyword_and_form_of_reference_is_read() {
        for keyword in "close closes fix FIXES Reopen reopens".split(' ') {
            assert_eq!(read(&format!("({keyword} #1, #2)")), "#1");
        }
        assert_eq!(read("fix: #1 fix\n#2 fix GH-3 fix o/r.js#4"), "#1 #2 #3 o/r.js#4");
        assert_eq!(read("fixes https://forge.test/o/r/issues/5#top"), "o/r#5");
        assert_eq!(read("fix !1 fix o/r!2 fix http://a:3000/b/c/o/r/pulls/3"), "#1 o/r#2 o/r#3");
        assert_eq!(read("fix https://forge.test/git/o/issues/issues/4"), "o/issues#4");
    }

    #[test]
    fn text_without_actions_differs_only_by_word_joiners() {
        let text = "Fixes #1, a fix, reopens: o/r!2 and closes https://forge.test/o/r/issues/3.";
        let inert = EVERYTHING.without_actions(text);
        assert_eq!((read(&inert), inert.matches('\u{2060}').count()), (String::new(), 3));
        assert_eq!(inert.replace('\u{2060}', ""), text);
    }

    #[test]
    fn similar_phrases_are_not_references() {
        let huge = "fix #99999999999999999999999";
        for text in
            ["prefix #1", "fixing #1", "fix it #1", "fix #1a2b3c", "fix\n\n#1", "fix 1", huge]
        {
            assert_eq!(read(text), "", "{text}");
        }
    }

    #[test]
    fn a_negation_applies_only_to_its_own_keyword() {
        for negation in [
            "does not",
            "Doesn’t",
            "will not yet fully",
            "no longer",
            "not close or",
            "Not a",
            "nothing here",
            "does not, however,",
            "fails to",
            "does **not**\n",
        ] {
            assert_eq!(read(&format!("{negation} fix #1 but fixes #2")), "!#1 #2", "{negation}");
        }
        for text in [
            "Do not crash, fix #1",
            "not only fixes #1",
            "or not\n\nFix #1",
            "or not\nFixes #1",
            "If it fails fix #1",
        ] {
            assert_eq!(read(text), "#1", "{text}");
        }
    }
}
