//! The two kinds of vendor rule, and how each is tried.

use std::ops::Range;
use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};

use super::vendors::{NAMED, TOKENS};
use super::{plausible, run_start, starts_word};

/// No format is shorter, and this is checked before any pattern is compiled.
const SHORTEST_TOKEN: usize = 18;

/// A credential that is recognised by a fixed piece of text.
pub struct Token {
    pub name: &'static str,
    pub anchors: &'static [&'static str],
    /// The pattern of what comes before the anchor. Most formats begin with theirs.
    head: Option<&'static str>,
    tail: &'static str,
    checksum: Option<fn(&[u8]) -> bool>,
}

pub const fn token(
    name: &'static str,
    anchors: &'static [&'static str],
    tail: &'static str,
) -> Token {
    Token { name, anchors, head: None, tail, checksum: None }
}

impl Token {
    pub const fn after(self, head: &'static str) -> Self {
        Self { head: Some(head), ..self }
    }

    pub const fn checked(self, checksum: fn(&[u8]) -> bool) -> Self {
        Self { checksum: Some(checksum), ..self }
    }
}

/// A credential with no fixed text, recognised by the vendor in the name it is assigned to.
pub struct Named {
    pub name: &'static str,
    /// In lower case, without separators.
    vendors: &'static [&'static str],
    value: &'static str,
}

pub const fn named(
    name: &'static str,
    vendors: &'static [&'static str],
    value: &'static str,
) -> Named {
    Named { name, vendors, value }
}

pub enum Match {
    Valid(Range<usize>),
    BadChecksum(Range<usize>),
}

static HEADS: [OnceLock<Regex>; TOKENS.len()] = [const { OnceLock::new() }; TOKENS.len()];
static TAILS: [OnceLock<Regex>; TOKENS.len()] = [const { OnceLock::new() }; TOKENS.len()];
static VALUES: [OnceLock<Regex>; NAMED.len()] = [const { OnceLock::new() }; NAMED.len()];

/// Compiles a pattern of the table, with its shorthands for the usual alphabets.
fn compile(before: &str, pattern: &str, after: &str) -> Regex {
    let pattern = pattern
        .replace("<hex>", "[0-9a-f]")
        .replace("<b62>", "[0-9A-Za-z]")
        .replace("<b64>", "[0-9A-Za-z+/]")
        .replace("<url>", "[0-9A-Za-z_-]")
        .replace("<uuid>", "[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}");
    let regex = RegexBuilder::new(&format!("{before}(?:{pattern}){after}")).unicode(false).build();
    regex.expect("the tests compile every built-in pattern")
}

/// `matched_to` is how far this rule has matched, so that a long run of its anchors is read only once.
pub fn token_at(
    index: usize,
    text: &[u8],
    anchor: Range<usize>,
    matched_to: &mut usize,
) -> Option<Match> {
    let rule = &TOKENS[index];
    let is_token_byte = |b: u8| b.is_ascii_alphanumeric() || b"_-.+/=:~|$%".contains(&b);
    let from = match rule.head {
        _ if anchor.start < *matched_to => return None,
        Some(_) => run_start(text, anchor.start, 128, is_token_byte),
        None if rule.checksum.is_some() || starts_word(text, anchor.start) => anchor.start,
        None => return None,
    };
    if !text.get(from..from + SHORTEST_TOKEN)?.iter().all(|&b| is_token_byte(b)) {
        return None;
    }
    let tail = TAILS[index].get_or_init(|| compile("^", rule.tail, ""));
    let end = anchor.end + tail.find(&text[anchor.end..])?.end();
    *matched_to = end;
    let start = match rule.head {
        Some(head) => {
            let head = HEADS[index].get_or_init(|| compile(r"\b", head, "$"));
            from + head.find(&text[from..anchor.start])?.start()
        }
        None => anchor.start,
    };
    let (head, tail) = (&text[start..anchor.start], &text[anchor.end..end]);
    let continues = text.get(end).is_some_and(u8::is_ascii_alphanumeric);
    let is_placeholder = || {
        plausible::is_placeholder(tail)
            || plausible::is_placeholder(head)
            || !plausible::is_generated(if head.len() > tail.len() { head } else { tail })
    };
    match rule.checksum.map(|is_valid| is_valid(&text[start..end])) {
        Some(true) if !plausible::is_published(tail) => Some(Match::Valid(start..end)),
        _ if continues || is_placeholder() => None,
        Some(false) => Some(Match::BadChecksum(start..end)),
        _ => Some(Match::Valid(start..end)),
    }
}

/// The rule for a value whose name, in lower case and without separators, is given.
pub fn named_rule(name: &str, value: &[u8]) -> Option<&'static str> {
    let mut rules = NAMED.iter().zip(&VALUES);
    let (rule, _) = rules.find(|(rule, regex)| {
        rule.vendors.iter().any(|vendor| name.contains(vendor))
            && regex.get_or_init(|| compile("^", rule.value, "$")).is_match(value)
    })?;
    Some(rule.name)
}

pub fn names_vendor(word: &str) -> bool {
    NAMED.iter().any(|rule| rule.vendors.contains(&word))
}
