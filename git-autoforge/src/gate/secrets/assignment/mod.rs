//! A random value that is assigned to a name such as `api_key`, in any language or config format.

mod name;
mod syntax;

use std::ops::Range;

use self::name::Role;
use super::{ciphertext, encoded, password, plausible, rule, run_end, run_start, web};

pub const RULE: &str = "assigned-secret";
pub const ANCHORS: [&str; 7] = ["key", "token", "secret", "pass", "pwd", "credential", "auth"];
/// Short words, which count only at the end of a name. Each has the character that follows it.
#[rustfmt::skip]
pub const ENDING_ANCHORS: [&str; 15] = [
    "pw ", "pw=", "pw:", "pw\"", "pw'", "pat ", "pat=", "pat:", "pat\"", "pat'",
    "psk ", "psk=", "psk:", "psk\"", "psk'",
];

const LONGEST_NAME: usize = 64;

/// What is assigned to the name in which an anchor was found.
pub struct Found {
    /// A random value. Without quotes, it ends at the first symbol that could be syntax.
    pub random: Option<(&'static str, Range<usize>)>,
    /// A value that is only found, or is longer, when its symbols are read as part of it.
    pub with_symbols: Option<Range<usize>>,
}

/// `inside` is a place in the name, or its end.
pub fn at(text: &[u8], inside: usize) -> Option<Found> {
    let is_name_byte = |b: u8| b.is_ascii_alphanumeric() || b == b'_' || b == b'-';
    let near = &text[..text.len().min(inside + LONGEST_NAME)];
    let name_end = run_end(near, inside, is_name_byte);
    // Most anchors are followed by no value, and never need this.
    let split = || {
        let start = run_start(text, inside, LONGEST_NAME, |b| is_name_byte(b) || b == b'.');
        text[..name_end].split_at(start)
    };
    let syntax::Value { plain, with_symbols } = syntax::value_after(text, name_end, split)?;
    let is_long = |span: &Range<usize>| span.len() >= 8;
    if !plain.iter().chain(&with_symbols).any(is_long) {
        return None;
    }
    let (before, name) = split();
    // Lock files and manifests map the path of a file or a package to its digest.
    if before.ends_with(b"/") || name::is_file_name(name) {
        return None;
    }
    let words = name::words(name);
    let role = name::role(&words, !name.iter().any(u8::is_ascii_lowercase))?;
    let could_be_secret = |span: &Range<usize>| is_long(span) && !is_harmless(&text[span.clone()]);
    let random = plain.filter(could_be_secret).and_then(|span| {
        Some((random_rule(&words, role, &text[span.clone()])?, syntax::whole(text, span)))
    });
    let with_symbols = with_symbols.filter(could_be_secret).filter(|span| {
        let value = &text[span.clone()];
        match (role, encoded::as_text(value)) {
            (Role::Password, Some(decoded)) => password::is_plausible(&decoded),
            (Role::Password, None) => password::is_strong(value),
            _ => password::is_generated_key(value),
        }
    });
    let is_plain_text = |span: &Range<usize>| !ciphertext::is_encrypted_data(text, span);
    Some(Found {
        random: random.filter(|(_, span)| is_plain_text(span)),
        with_symbols: with_symbols.filter(is_plain_text),
    })
}

fn random_rule(words: &[String], role: Role, value: &[u8]) -> Option<&'static str> {
    if value.len() < 10 || !plausible::is_random(value) {
        return None;
    }
    let fits = match role {
        Role::Password => true,
        Role::Key => value.len() >= 16,
        Role::Token => value.len() >= 16 && !plausible::is_uuid(value),
    };
    rule::named_rule(&words.concat(), value).or(fits.then_some(RULE))
}

/// Random enough, but a reference, a path, a digest, a public key or ciphertext.
pub fn is_harmless(value: &[u8]) -> bool {
    #[rustfmt::skip]
    const PREFIXES: [&str; 20] = [
        "sha1", "sha256", "sha384", "sha512", "arn:", "pk_", "phc_",
        "./", "../", "~/", "ssh-", "/tmp/", "/home/", "/Users/", "/usr/", "/var/", "/etc/", "/opt/",
        "/run/", "/mnt/",
    ];
    // A constant, or an account on a blockchain, whose keys are longer.
    let is_number = value.starts_with(b"0x") && value.len() <= 42;
    let is_pattern = value.starts_with(b"^") && (value.ends_with(b"$") || value.contains(&b'['));
    web::is_template(value)
        || web::is_example_jwt(value)
        || ciphertext::is_ciphertext(value)
        || is_number
        || is_pattern
        || plausible::is_label(value)
        || memchr::memmem::find(value, b"://").is_some()
        || PREFIXES.iter().any(|prefix| value.starts_with(prefix.as_bytes()))
}
