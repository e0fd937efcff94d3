//! Finds credentials in bytes.
//!
//! One pass looks for short literals, the anchors. A rule is tried only where its anchor is found,
//! and its pattern is compiled on first use.

mod anchors;
mod assignment;
mod checksum;
mod ciphertext;
mod command;
mod connection;
mod encoded;
mod file;
mod hit;
mod password;
mod plausible;
mod private_key;
mod rule;
mod signed_url;
mod statement;
mod vendors;
mod web;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

use self::anchors::{Anchor, Anchors};
pub use self::file::SecretFile;
use self::hit::{Hit, Precedence, merge_overlaps};
use self::rule::Match;
use crate::model::{Error, Result};
use crate::process::known_secrets;

/// No rule looks further than this from its anchor.
pub const LONGEST_SECRET: usize = 16 << 10;
/// A Docker config in a Kubernetes Secret is encoded twice, and a Helm release once more.
const MAX_ENCODINGS: usize = 3;
/// The token that autoforge itself uses, which is known by its value.
const OWN_TOKEN: &str = "forge-token";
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
    AssignmentEnding,
    Command(usize),
    Sql,
    Call(usize),
    SignedUrl(usize),
}

static ANCHORS: LazyLock<Anchors<Probe>> = LazyLock::new(|| {
    let vendors = vendors::TOKENS.iter().enumerate().flat_map(|(index, rule)| {
        rule.anchors.iter().map(move |text| Anchor::exact(text, Probe::Vendor(index)))
    });
    let keys = private_key::ANCHORS.iter().map(|text| Anchor::exact(text, Probe::PrivateKey));
    let names = assignment::ANCHORS.iter().map(|text| Anchor::any_case(text, Probe::Assignment));
    let endings = assignment::ENDING_ANCHORS.iter();
    let endings = endings.map(|text| Anchor::any_case(text, Probe::AssignmentEnding));
    let commands = command::COMMANDS.iter().enumerate().flat_map(|(index, command)| {
        command.names.iter().map(move |name| Anchor::exact(name, Probe::Command(index)))
    });
    let calls = statement::CALLS.iter().enumerate();
    let calls = calls.map(|(index, (name, _))| Anchor::any_case(name, Probe::Call(index)));
    let signed = signed_url::PARAMETERS.iter().enumerate();
    let signed = signed.map(|(index, (name, _))| Anchor::any_case(name, Probe::SignedUrl(index)));
    let sql = statement::SQL_ANCHORS.iter().map(|text| Anchor::any_case(text, Probe::Sql));
    let others = [
        Anchor::exact("://", Probe::Url),
        Anchor::exact("eyJ", Probe::Jwt),
        Anchor::any_case("authorization", Probe::Authorization),
        Anchor::any_case("bearer ", Probe::Authorization),
    ];
    let anchors = vendors.chain(keys).chain(names).chain(endings).chain(commands).chain(calls);
    Anchors::new(anchors.chain(sql).chain(signed).chain(others).collect())
});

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
    pub fn find(&self, text: &[u8], file: Option<SecretFile>) -> Vec<Hit<'_>> {
        let mut hits = self.candidates(text, file, 0);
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
            for hit in self.candidates(&text.as_bytes()[from..skipped.start], None, 0) {
                let start = text.floor_char_boundary(from + hit.span.start).max(copied);
                redacted.extend([&text[copied..start], REDACTED, hit.rule, "]"]);
                copied = text.ceil_char_boundary(from + hit.span.end);
            }
            from = skipped.end;
        }
        (copied > 0).then(|| redacted + &text[copied..])
    }

    fn has_rule(&self, name: &str) -> bool {
        built_in_rules().chain([OWN_TOKEN]).any(|rule| rule == name)
            || self.team_rules.iter().any(|rule| rule.0 == name)
    }

    /// `depth` is how many times the text has been decoded.
    fn candidates(&self, text: &[u8], file: Option<SecretFile>, depth: usize) -> Vec<Hit<'_>> {
        let mut hits = Vec::new();
        let (mut covered, mut matched_to) = (0, [0; vendors::TOKENS.len()]);
        ANCHORS.each(text, |anchor, probe| {
            if anchor.start >= covered {
                let known = hits.len();
                try_probe(text, anchor, probe, &mut matched_to, &mut hits);
                if let Some(hit) =
                    hits.get(known).filter(|hit| hit.precedence < Precedence::Context)
                {
                    covered = hit.span.end;
                }
            }
        });
        let logins = memchr::memchr_iter(b'@', text).filter_map(|sign| connection::at(text, sign));
        let whole = file.into_iter().flat_map(|file| file.secrets(text));
        let own = known_secrets::find(text).into_iter().map(|span| (OWN_TOKEN, span));
        let fallbacks = own.chain(logins).chain(whole.map(|span| (file::RULE, span)));
        hits.extend(fallbacks.map(|(rule, span)| Hit::new(rule, span, Precedence::Fallback)));
        if depth < MAX_ENCODINGS {
            encoded::each(text, |decoded| {
                let inner = self.candidates(&decoded.bytes, None, depth + 1).into_iter();
                let inner = inner.filter(|hit| hit.precedence != Precedence::BadChecksum);
                hits.extend(inner.map(|hit| hit.encoded_in(decoded)));
            });
        }
        for (rule, regex) in &self.team_rules {
            let found = regex.captures_iter(text).filter_map(|c| c.name("secret").or(c.get(0)));
            let spans = found.map(|found| found.range()).filter(|span| !span.is_empty());
            hits.extend(spans.map(|span| Hit::new(rule, span, Precedence::Team)));
        }
        merge_overlaps(hits)
    }
}

fn built_in_rules() -> impl Iterator<Item = &'static str> {
    let vendors = vendors::TOKENS.iter().map(|rule| rule.name);
    let named = vendors::NAMED.iter().map(|rule| rule.name);
    let passwords = [command::RULE, statement::RULE, connection::RULE];
    let others = [private_key::RULE, assignment::RULE, signed_url::RULE, file::RULE];
    vendors.chain(named).chain(web::RULES).chain(passwords).chain(others)
}

fn try_probe(
    text: &[u8],
    anchor: Range<usize>,
    probe: Probe,
    matched_to: &mut [usize],
    hits: &mut Vec<Hit<'_>>,
) {
    use Precedence::{BadChecksum, Context, Fallback, Format};
    let text = &text[..text.len().min(anchor.start + LONGEST_SECRET)];
    let (found, precedence) = match probe {
        Probe::Vendor(index) => {
            let rule = vendors::TOKENS[index].name;
            match rule::token_at(index, text, anchor, &mut matched_to[index]) {
                Some(Match::Valid(span)) => (Some((rule, span)), Format),
                Some(Match::BadChecksum(span)) => (Some((rule, span)), BadChecksum),
                None => return,
            }
        }
        Probe::PrivateKey => (private_key::at(text, anchor), Format),
        Probe::Jwt => (web::jwt_at(text, anchor.start), Format),
        Probe::Url => (web::url_password_at(text, anchor), Context),
        Probe::Authorization => (web::authorization_at(text, anchor), Context),
        Probe::Assignment | Probe::AssignmentEnding => {
            let inside = anchor.end - usize::from(matches!(probe, Probe::AssignmentEnding));
            let Some(found) = assignment::at(text, inside) else { return };
            hits.extend(found.with_symbols.map(|span| Hit::new(assignment::RULE, span, Fallback)));
            (found.random, Context)
        }
        Probe::Command(index) => (command::at(index, text, anchor), Fallback),
        Probe::Sql => (statement::sql_at(text, anchor), Fallback),
        Probe::Call(index) => (statement::call_at(index, text, anchor), Fallback),
        Probe::SignedUrl(index) => (signed_url::at(index, text, anchor), Fallback),
    };
    hits.extend(found.map(|(rule, span)| Hit::new(rule, span, precedence)));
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
        // A sample has no file name.
        for rule in built_in_rules().filter(|&rule| rule != file::RULE) {
            assert!(samples.contains(&format!("\n{rule} ")), "{rule}");
        }
    }

    /// The secrets that fingerprints are made from.
    fn identities(text: &str) -> Vec<String> {
        let (scanner, text) = (Scanner::new(&[]).unwrap(), text.as_bytes());
        let hits = scanner.find(text, None);
        hits.iter().map(|hit| hit.identity(text).escape_ascii().to_string()).collect()
    }

    #[test]
    fn a_symbol_widens_redaction_but_keeps_the_stored_fingerprint() {
        let (start, rest) = ("Q7xK2mZp4Wj5", "&Rt3B(u");
        let text = format!("password: {start}{rest}\n");
        assert_eq!(identities(&text), [start]);
        assert_eq!(
            Scanner::new(&[]).unwrap().redact(&text),
            "password: [redacted assigned-secret]\n"
        );
    }

    #[test]
    fn encoded_secrets_are_found_and_hidden_at_every_offset() {
        use base64::Engine;
        use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
        let keys = ["Q7XK2MZP4WJ5RT3B", "W3RT5JB2KXQ7ZM4P"].map(|random| format!("AKIA{random}"));
        let scanner = Scanner::new(&[]).unwrap();
        for before in 0..60 {
            let plain = format!("{}{} {}\n", "?>é ".repeat(before), keys[0], keys[1]);
            let line = STANDARD.encode(&plain);
            let wrapped = |newline: &str| {
                let lines: Vec<_> =
                    line.as_bytes().chunks(64).map(String::from_utf8_lossy).collect();
                lines.join(newline)
            };
            let glued = format!("{}{line}", &"path/"[..before % 5]);
            let others = [URL_SAFE_NO_PAD.encode(&plain), STANDARD.encode(&line), glued];
            for encoded in ["", "\n", "\r\n  ", "\\n"].map(wrapped).iter().chain(&others) {
                let text = format!("data: {encoded}\nkind: Secret\n");
                assert_eq!(identities(&text), keys, "{text}");
                let redacted = scanner.redact(&text);
                assert!(redacted.ends_with("\nkind: Secret\n"), "{redacted}");
                assert!(redacted.matches(REDACTED).count() == 2, "{redacted}");
            }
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
