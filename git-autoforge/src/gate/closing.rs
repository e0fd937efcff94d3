//! The phrases by which a commit or a description closes an issue, such as "fixes" and a number.

use std::fmt;
use std::ops::Range;

use serde::Serialize;

use crate::model::RepoName;

/// The forge's keywords, each as a stem and its endings.
const KEYWORDS: [(&str, [&str; 3]); 3] =
    [("close", ["s", "d", ""]), ("fix", ["es", "ed", ""]), ("resolve", ["s", "d", ""])];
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

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Reference {
    pub number: u64,
    /// Absent where the text gives only a number.
    pub repo: Option<RepoName>,
    /// The sentence says that it does not close the issue. The forge closes it anyway.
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

/// Every closing keyword that has a reference, in order, in code or not.
pub fn references(text: &str) -> Vec<Reference> {
    let bytes = text.as_bytes();
    let starts_word = |at: usize| at == 0 || !bytes[at - 1].is_ascii_alphanumeric();
    (0..bytes.len())
        .filter(|&at| matches!(bytes[at] | 0x20, b'c' | b'f' | b'r') && starts_word(at))
        .filter_map(|at| {
            let (repo, number, rest) = target(after_keyword(&text[at..])?)?;
            let span = at..text.len() - rest.len();
            // A capital at the start of a line begins a trailer, whatever the line above said.
            let is_trailer = bytes[at].is_ascii_uppercase() && text[..at].ends_with('\n');
            let negated = !is_trailer && ends_in_negation(&text[..at]);
            Some(Reference { number, repo, negated, span })
        })
        .collect()
}

fn strip<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(prefix.len())?;
    start.eq_ignore_ascii_case(prefix).then_some(rest)
}

fn after_keyword(text: &str) -> Option<&str> {
    let rest = KEYWORDS.iter().find_map(|(stem, endings)| {
        let rest = strip(text, stem)?;
        endings.iter().find_map(|ending| strip(rest, ending))
    })?;
    if rest.starts_with(|c: char| c.is_alphanumeric() || c == '/' || c == '-' || c == '.') {
        return None;
    }
    // Emphasis and links are gone by the time the forge reads a description.
    let between = |c: char| c.is_whitespace() || matches!(c, ':' | '*' | '_' | '[' | '<' | '\\');
    let target = rest.trim_start_matches(between);
    // A message may be wrapped after the keyword, but a reference in the next paragraph does not count.
    (rest[..rest.len() - target.len()].matches('\n').count() < 2).then_some(target)
}

fn target(text: &str) -> Option<(Option<RepoName>, u64, &str)> {
    let (repo, digits) = if let Some(rest) = strip(text, "#").or_else(|| strip(text, "gh-")) {
        (None, rest)
    } else if let Some(url) = strip(text, "https://").or_else(|| strip(text, "http://")) {
        let path = url.trim_start_matches(|c| is_name_char(c) || c == ':').strip_prefix('/')?;
        let (repo, rest) = repository(path)?;
        (Some(repo), strip(rest, "/issues/").or_else(|| strip(rest, "/pull/"))?)
    } else {
        let (repo, rest) = repository(text)?;
        (Some(repo), rest.strip_prefix('#')?)
    };
    let rest = digits.trim_start_matches(|c: char| c.is_ascii_digit());
    let number = digits[..digits.len() - rest.len()].parse().ok().filter(|&number| number > 0)?;
    (!rest.starts_with(|c: char| c.is_ascii_alphabetic())).then_some((repo, number, rest))
}

fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.')
}

fn repository(text: &str) -> Option<(RepoName, &str)> {
    // The forge's limits on the two names, which also keep the work for each keyword small.
    let near = &text[..text.floor_char_boundary(39 + 1 + 100)];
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
    fn read(text: &str) -> String {
        let shown = |r: &super::Reference| format!("{}{r}", if r.negated { "!" } else { "" });
        super::references(text).iter().map(shown).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn every_keyword_and_form_of_reference_is_read() {
        for keyword in "close closes closed fix FIXES fixed Resolve resolves resolved".split(' ') {
            assert_eq!(read(&format!("({keyword} #1, #2)")), "#1");
        }
        assert_eq!(read("fix: #1 fix\n#2 fix GH-3 fix o/r.js#4"), "#1 #2 #3 o/r.js#4");
        assert_eq!(read("fixes https://forge.test/o/r/issues/5#top"), "o/r#5");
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
