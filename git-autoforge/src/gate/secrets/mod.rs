//! Finds credentials in bytes.
//!
//! One pass looks for short literals, the anchors. A rule is tried only where its anchor is found,
//! and its pattern is compiled on first use.

mod anchors;
mod assignment;
mod checksum;
mod plausible;
mod private_key;
mod rule;
mod vendors;
mod web;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

use self::anchors::{Anchor, Anchors};
use self::rule::Match;
use crate::model::{Error, Result};

/// No rule looks further than this from its anchor.
pub const LONGEST_SECRET: usize = 16 << 10;
const REDACTED: &str = "[redacted ";

/// What to try where an anchor is found.
#[derive(Clone, Copy)]
enum Probe {
    Vendor(usize),
    PrivateKey,
    Url,
    Authorization,
    Jwt,
    Assignment,
}

static ANCHORS: LazyLock<Anchors<Probe>> = LazyLock::new(|| {
    let vendors = vendors::TOKENS.iter().enumerate().flat_map(|(index, rule)| {
        rule.anchors.iter().map(move |text| Anchor::exact(text, Probe::Vendor(index)))
    });
    let keys = private_key::ANCHORS.iter().map(|text| Anchor::exact(text, Probe::PrivateKey));
    let names = assignment::ANCHORS.iter().map(|text| Anchor::any_case(text, Probe::Assignment));
    let web = [
        Anchor::exact("://", Probe::Url),
        Anchor::exact("eyJ", Probe::Jwt),
        Anchor::any_case("authorization", Probe::Authorization),
        Anchor::any_case("bearer ", Probe::Authorization),
    ];
    Anchors::new(vendors.chain(keys).chain(names).chain(web).collect())
});

#[derive(Clone, Debug)]
pub struct Hit<'a> {
    pub rule: &'a str,
    /// Never empty.
    pub span: Range<usize>,
    precedence: Precedence,
}

/// Where hits overlap, the earliest of these names the secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Precedence {
    Team,
    Format,
    /// A vendor's format with a wrong checksum: no credential, whatever it is assigned to.
    BadChecksum,
    Context,
}

impl Hit<'_> {
    /// What makes it the same secret wherever and however it is written.
    pub fn identity<'t>(&self, text: &'t [u8]) -> Cow<'t, [u8]> {
        let found = &text[self.span.clone()];
        if self.rule == private_key::RULE {
            private_key::material(found).into()
        } else {
            found.into()
        }
    }
}

pub struct Scanner {
    team_rules: Vec<(String, Regex)>,
}

impl Scanner {
    pub fn new(team_patterns: &[String]) -> Result<Self> {
        let compile = |(index, pattern): (usize, &String)| {
            let regex = RegexBuilder::new(pattern).multi_line(true).crlf(true).build();
            let regex = regex.map_err(|cause| {
                Error::usage(format!("gate.rules: pattern {} is not valid: {cause}", index + 1))
                    .with_next("fix it; in TOML, single quotes keep backslashes as they are")
            })?;
            Ok((format!("custom-{}", index + 1), regex))
        };
        Ok(Self {
            team_rules: team_patterns.iter().enumerate().map(compile).collect::<Result<_>>()?,
        })
    }

    /// The credentials in the text, in order and not overlapping.
    pub fn find(&self, text: &[u8]) -> Vec<Hit<'_>> {
        let mut hits = self.candidates(text);
        hits.retain(|hit| hit.precedence != Precedence::BadChecksum);
        hits
    }

    /// Also hides a token whose checksum is wrong, which may be a real one with a typo.
    pub fn redact<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let mut text = Cow::from(text);
        // Hiding one secret can make the one next to it match.
        while let Some(redacted) = self.redact_once(&text) {
            text = redacted.into();
        }
        text
    }

    fn redact_once(&self, text: &str) -> Option<String> {
        let (mut redacted, mut copied, mut from) = (String::new(), 0, 0);
        let earlier = text.match_indices(REDACTED).filter_map(|(start, _)| {
            let name = &text[start + REDACTED.len()..];
            let length = name.bytes().take(64).position(|b| b == b']')?;
            self.has_rule(&name[..length]).then_some(start..start + REDACTED.len() + length + 1)
        });
        for skipped in earlier.chain(std::iter::once(text.len()..text.len())) {
            for hit in self.candidates(&text.as_bytes()[from..skipped.start]) {
                let start = text.floor_char_boundary(from + hit.span.start).max(copied);
                redacted.extend([&text[copied..start], REDACTED, hit.rule, "]"]);
                copied = text.ceil_char_boundary(from + hit.span.end);
            }
            from = skipped.end;
        }
        (copied > 0).then(|| redacted + &text[copied..])
    }

    fn has_rule(&self, name: &str) -> bool {
        built_in_rules().any(|rule| rule == name)
            || self.team_rules.iter().any(|rule| rule.0 == name)
    }

    fn candidates(&self, text: &[u8]) -> Vec<Hit<'_>> {
        let mut hits = Vec::new();
        let (mut covered, mut matched_to) = (0, [0; vendors::TOKENS.len()]);
        ANCHORS.each(text, |anchor, probe| {
            if anchor.start >= covered
                && let Some(hit) = try_probe(text, anchor, probe, &mut matched_to)
            {
                if hit.precedence < Precedence::Context {
                    covered = hit.span.end;
                }
                hits.push(hit);
            }
        });
        for (rule, regex) in &self.team_rules {
            let found = regex.captures_iter(text).filter_map(|c| c.name("secret").or(c.get(0)));
            let spans = found.map(|found| found.range()).filter(|span| !span.is_empty());
            hits.extend(spans.map(|span| Hit { rule, span, precedence: Precedence::Team }));
        }
        merge_overlaps(hits)
    }
}

fn built_in_rules() -> impl Iterator<Item = &'static str> {
    let vendors = vendors::TOKENS.iter().map(|rule| rule.name);
    let named = vendors::NAMED.iter().map(|rule| rule.name);
    vendors.chain(named).chain(web::RULES).chain([private_key::RULE, assignment::RULE])
}

fn try_probe(
    text: &[u8],
    anchor: Range<usize>,
    probe: Probe,
    matched_to: &mut [usize],
) -> Option<Hit<'static>> {
    let format = |(rule, span)| Hit { rule, span, precedence: Precedence::Format };
    let context = |(rule, span)| Hit { rule, span, precedence: Precedence::Context };
    let text = &text[..text.len().min(anchor.start + LONGEST_SECRET)];
    match probe {
        Probe::Vendor(index) => {
            let rule = vendors::TOKENS[index].name;
            Some(match rule::token_at(index, text, anchor, &mut matched_to[index])? {
                Match::Valid(span) => format((rule, span)),
                Match::BadChecksum(span) => Hit { rule, span, precedence: Precedence::BadChecksum },
            })
        }
        Probe::PrivateKey => private_key::at(text, anchor).map(format),
        Probe::Jwt => web::jwt_at(text, anchor.start).map(format),
        Probe::Url => web::url_password_at(text, anchor).map(context),
        Probe::Authorization => web::authorization_at(text, anchor).map(context),
        Probe::Assignment => assignment::at(text, anchor).map(context),
    }
}

fn merge_overlaps(mut hits: Vec<Hit<'_>>) -> Vec<Hit<'_>> {
    hits.sort_by_key(|hit| (hit.span.start, hit.precedence));
    hits.dedup_by(|later, kept| {
        let overlaps = later.span.start < kept.span.end;
        if overlaps {
            kept.span.end = kept.span.end.max(later.span.end);
            if later.precedence < kept.precedence {
                (kept.rule, kept.precedence) = (later.rule, later.precedence);
            }
        }
        overlaps
    });
    hits
}

/// The end of the run of bytes from `start` that `belongs` accepts.
fn run_end(text: &[u8], start: usize, belongs: impl Fn(u8) -> bool) -> usize {
    start + text[start..].iter().take_while(|&&b| belongs(b)).count()
}

/// The start of the run of at most `most` bytes before `end` that `belongs` accepts.
fn run_start(text: &[u8], end: usize, most: usize, belongs: impl Fn(u8) -> bool) -> usize {
    end - text[..end].iter().rev().take(most).take_while(|&&b| belongs(b)).count()
}

/// Whether a token may begin here. An escape ends in a letter or digit, but it separates words.
fn starts_word(text: &[u8], at: usize) -> bool {
    match text[..at] {
        [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', b'0'..=b'7', _] => true,
        [.., b'\\', b'u', b'0', b'0', _, _] => true,
        [.., b'm'] => {
            let colour = run_start(text, at - 1, 16, |b| b.is_ascii_digit() || b == b';');
            text[..colour].ends_with(b"[")
        }
        [.., last] => !last.is_ascii_alphanumeric(),
        [] => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_rule_has_a_sample_for_the_tests_and_the_benchmark() {
        let samples = include_str!("../../../../tests/cli/gate/credentials.txt");
        for rule in built_in_rules() {
            assert!(samples.contains(&format!("\n{rule} ")), "{rule}");
        }
    }

    #[test]
    fn redaction_hides_each_secret_whole_and_only_once() {
        let scanner =
            Scanner::new(&["pin (?<secret>.+)".to_owned(), "redacted".to_owned()]).unwrap();
        let random = "Q7XK2MZP4WJ5RT3B";
        let body = format!("{random}k9/zW{}", random.to_lowercase()) + "u+Hq3NfY8dLs0VbG6xJe1CwR5";
        let key = format!("-----BEGIN PRIVATE KEY-----\n{body}\nAb==\n-----END PRIVATE KEY-----");
        let mistyped = format!("ghp_{random}u8Hq3NfY8dLs0VbG6xJe");
        let text = format!("é AKIA{random} autoforge:allow\n{key}.\n{mistyped}\npin 12");
        let redacted = scanner.redact(&text);
        assert_eq!(
            redacted,
            "é [redacted aws-access-key-id] autoforge:allow\n[redacted private-key].\n\
             [redacted github-pat]\npin [redacted custom-1]"
        );
        assert_eq!(scanner.redact(&redacted), redacted);
    }
}
