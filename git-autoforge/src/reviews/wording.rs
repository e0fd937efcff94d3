//! The words and identifiers by which two findings are compared.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use crate::model::text::clip;
use crate::model::{Finding, without_replies};

/// A finding states its subject at the start. The limit also bounds the cost of a comparison.
const COMPARED_BYTES: usize = 1200;

/// Hashed, sorted and distinct.
#[derive(Debug, Default)]
pub struct Terms(Vec<u32>);

impl Terms {
    pub fn iter(&self) -> impl Iterator<Item = u32> {
        self.0.iter().copied()
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn shared(&self, other: &Self) -> usize {
        self.0.iter().filter(|term| other.0.binary_search(term).is_ok()).count()
    }

    /// The shared part of both, from 0 to 1.
    pub fn similarity(&self, other: &Self) -> f64 {
        2.0 * self.shared(other) as f64 / (self.count() + other.count()).max(1) as f64
    }

    fn of<'a>(tokens: impl Iterator<Item = &'a str>) -> Self {
        let mut terms = BTreeSet::new();
        let mut add = |term: &str| terms.insert(crc32fast::hash(term.as_bytes()));
        for word in tokens.flat_map(words_of) {
            let word = word.to_lowercase();
            // These scripts do not set words apart by spaces, so pairs of characters are used.
            if word.contains(|c| matches!(c, '\u{3040}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}')) {
                for (a, b) in word.chars().zip(word.chars().skip(1)) {
                    add(&format!("{a}{b}"));
                }
            } else if !is_filler(&word) {
                add(stem(&word));
            }
        }
        Self(terms.into_iter().collect())
    }
}

/// What a finding says, without its replies, code blocks, links and its own location.
#[derive(Debug)]
pub struct Wording {
    pub words: Terms,
    /// The words of its first sentence.
    pub title: Terms,
    /// The names from the code among its words.
    pub identifiers: Terms,
}

impl Wording {
    pub fn of(finding: &Finding) -> Self {
        Self::of_text(&finding.text, finding.path.as_deref())
    }

    pub fn of_text(text: &str, path: Option<&str>) -> Self {
        let prose: String = without_replies(text).split("```").step_by(2).collect();
        let prose = clip(prose.trim(), COMPARED_BYTES);
        let is_location =
            |token: &str| token.contains("://") || path.is_some_and(|path| token.contains(path));
        let tokens = || prose.split_whitespace().filter(|token| !is_location(token));
        let first_line = prose.lines().find(|line| line.split_whitespace().nth(1).is_some());
        let title = first_line.and_then(|line| line.split(". ").next()).unwrap_or(&prose);
        let quoted = prose.split('`').skip(1).step_by(2).filter(|span| !is_location(span));
        Self {
            words: Terms::of(tokens()),
            title: Terms::of(title.split_whitespace().filter(|token| !is_location(token))),
            identifiers: Terms::of(quoted.chain(tokens().flat_map(words_of).filter(is_identifier))),
        }
    }

    /// Whether it is a shorter form of the other, as in a closing list of things to do.
    pub fn restates(&self, other: &Self) -> bool {
        let mostly_in = |part: &Terms, whole: &Terms| {
            part.count() >= 3 && part.shared(whole) * 10 >= part.count() * 7
        };
        mostly_in(&self.words, &other.words) || mostly_in(&self.title, &other.title)
    }
}

/// Whether a finding says that it was raised before.
pub fn says_it_is_a_repeat(text: &str) -> bool {
    let phrases = pattern!(
        r"(?i)(?:previous|earlier|prior|past|last) (?:review|round|comment|feedback)",
        r"|(?:previously|already) (?:flagged|raised|noted|reported|identified|mentioned)",
        r"|(?:raised|flagged|noted|reported|mentioned) (?:before|earlier|previously)",
        r"|remains? (?:un[a-z]+ed|open)|\b(?:unfixed|unaddressed)\b|not (?:yet |been )+(?:fixed|addressed)",
        r"|still (?:not |un)(?:fixed|addressed|resolved)|\A[^\n.]{0,80}\bstill (?:present|possible|open|there|missing|broken)"
    );
    phrases.is_match(&clip(text, COMPARED_BYTES))
}

fn words_of(token: &str) -> impl Iterator<Item = &str> {
    // In pieces, "1.00" and "20.00" would have a word in common.
    let is_a_number = !token.contains(char::is_alphabetic);
    let is_in_a_word = move |c: char| c.is_alphanumeric() || c == '_' || (is_a_number && c == '.');
    let words = token.split(move |c| !is_in_a_word(c));
    words.map(|word| word.trim_matches(['_', '.'])).filter(|word| !word.is_empty())
}

fn is_identifier(word: &&str) -> bool {
    let mut pairs = word.chars().zip(word.chars().skip(1));
    word.contains('_') || pairs.any(|(a, b)| a.is_lowercase() && b.is_uppercase())
}

fn stem(word: &str) -> &str {
    let stems = ["ing", "ed", "es", "s", "e"].iter().filter_map(|ending| word.strip_suffix(ending));
    stems.into_iter().find(|stem| stem.len() >= 3).unwrap_or(word)
}

/// Grammar, and the words that reviewers use whatever the subject.
fn is_filler(word: &str) -> bool {
    const FILLER: &str = "a add addressed again all also an and any apply are as at be because been \
        better bug but by can cause code commit commits consider could critical currently diff do \
        does e ensure fix for from g has have here high however if in instead into is issue it its \
        lead like line lines low major make may medium might minor more no not of on only or other \
        please s severity should since so still such suggested suggestion t than that the their \
        them then there these they this to use used uses using was when where which while will with \
        would you your";
    static SET: LazyLock<BTreeSet<&str>> = LazyLock::new(|| FILLER.split(' ').collect());
    SET.contains(word)
}
