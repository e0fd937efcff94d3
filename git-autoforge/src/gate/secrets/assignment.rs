//! A random value that is assigned to a name such as `api_key`, in any language or config format.

use std::ops::Range;

use super::{plausible, rule, run_end, run_start, web};

pub const RULE: &str = "assigned-secret";
pub const ANCHORS: [&str; 7] = ["key", "token", "secret", "pass", "pwd", "credential", "auth"];

const LONGEST_NAME: usize = 64;
const LONGEST_VALUE: usize = 1024;
const PASSWORD_WORDS: [&str; 5] = ["password", "passwd", "passphrase", "pass", "pwd"];
/// Words that make a key a secret one.
#[rustfmt::skip]
const KEY_KINDS: [&str; 20] = [
    "api", "access", "secret", "private", "priv", "signing", "encryption", "master", "auth",
    "license", "app", "application", "client", "account", "admin", "service", "subscription",
    "session", "hmac", "aes",
];
/// Words that say that the value is public, or is about a secret without being one.
#[rustfmt::skip]
const HARMLESS_WORDS: [&str; 50] = [
    "public", "pub", "publishable", "site", "cache", "page", "next", "continuation", "cursor",
    "sync", "csrf", "xsrf", "idempotency", "hash", "hashed", "digest", "checksum", "sha", "md5",
    "sha1", "sha256", "fingerprint", "thumbprint", "etag", "example", "sample", "fake", "dummy",
    "mock", "encrypted", "gpg", "pgp", "partition", "primary", "foreign", "object", "commit",
    "authenticity", "chars", "alphabet", "regex", "pattern", "starting", "pagination", "change",
    "update", "verification", "confirmation", "signature", "verifier",
];
/// Last words that make the value something else than the secret.
#[rustfmt::skip]
const HARMLESS_ENDINGS: [&str; 20] = [
    "id", "ids", "sid", "uuid", "guid", "name", "url", "uri", "path", "file", "type", "arn", "ref",
    "address", "version", "header", "prefix", "format", "endpoint", "label",
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Password,
    /// A key or a secret, which some vendors issue as a UUID.
    Key,
    /// A token, which as a UUID is more often an id.
    Token,
}

pub fn at(text: &[u8], anchor: Range<usize>) -> Option<(&'static str, Range<usize>)> {
    let is_name_byte = |b: u8| b.is_ascii_alphanumeric() || b == b'_' || b == b'-';
    let near = &text[..text.len().min(anchor.end + LONGEST_NAME)];
    let name_end = run_end(near, anchor.end, is_name_byte);
    let name_start =
        || run_start(text, anchor.start, LONGEST_NAME, |b| is_name_byte(b) || b == b'.');
    let start = value_start(text, name_end, || takes_no_sign(text, name_start()))?;
    let span = value_span(text, start)?;
    let value = &text[span.clone()];
    if value.len() < 10 {
        return None;
    }
    let (before, name) = text[..name_end].split_at(name_start());
    // Lock files and manifests map the path of a file or a package to its digest.
    if before.ends_with(b"/") || is_file_name(name) {
        return None;
    }
    let words = words(name);
    let role = role(&words, !name.iter().any(u8::is_ascii_lowercase))?;
    if !plausible::is_random(value) || is_no_credential(value) {
        return None;
    }
    let fits = match role {
        Role::Password => true,
        Role::Key => value.len() >= 16,
        Role::Token => value.len() >= 16 && !plausible::is_uuid(value),
    };
    Some((rule::named_rule(&words.concat(), value).or(fits.then_some(RULE))?, span))
}

/// Whether the name is a command's option, a Dockerfile's variable or a C macro.
fn takes_no_sign(text: &[u8], name_start: usize) -> bool {
    let (before, name) = text.split_at(name_start);
    name.starts_with(b"--") || before.ends_with(b"ENV ") || before.ends_with(b"#define ")
}

fn is_file_name(name: &[u8]) -> bool {
    let Some(dot) = memchr::memrchr(b'.', name) else { return false };
    let ending = &name[dot + 1..];
    ending.len() <= 4 && !matches!(ending, b"key" | b"pass" | b"pwd" | b"auth" | b"prod" | b"live")
}

/// Where the value, or its opening quote, begins.
fn value_start(text: &[u8], name_end: usize, needs_no_sign: impl Fn() -> bool) -> Option<usize> {
    let near = &text[..text.len().min(name_end + 80)];
    let blanks = |at| run_end(near, at, |b| b == b' ' || b == b'\t');
    let closed = run_end(near, name_end, |b| is_quote(b) || b == b'\\' || b == b']');
    let at = blanks(closed);
    // A type may stand between the name and the sign.
    let after_type = |from| {
        let end = run_end(near, from, |b| b.is_ascii_alphabetic() || b" &'?".contains(&b));
        (end <= from + 16 && near[end..].starts_with(b"= ")).then_some(end + 1)
    };
    let after_sign = match near[at..] {
        [b':', b'=', ..] | [b'=', b'>', ..] | [b'?', b'=', ..] => at + 2,
        [b'=', b'=', ..] | [b':', b':', ..] => return None,
        [b'=', ..] => at + 1,
        [b':', ..] => after_type(at + 1).unwrap_or(at + 1),
        [b'>', ..] if at == name_end => at + 1,
        // A call such as `setenv("TOKEN", "…")`.
        [b',', ..] if closed > name_end && is_quote(*near.get(blanks(at + 1))?) => at + 1,
        [b'v', b'a', b'l', b'u', b'e', b'=', ..] if closed > name_end => at + 6,
        _ if at == closed => return None,
        _ => after_type(at).or_else(|| needs_no_sign().then_some(at))?,
    };
    Some(blanks(after_sign))
}

fn value_span(text: &[u8], start: usize) -> Option<Range<usize>> {
    let text = &text[..text.len().min(start + LONGEST_VALUE)];
    let opening = match text[start..] {
        [b'\\' | b'b' | b'r' | b'u' | b'@', quote, ..] if is_quote(quote) => 2,
        [quote, ..] if is_quote(quote) => 1,
        _ => 0,
    };
    let start = start + opening;
    if opening > 0 {
        let end = run_end(text, start, |b| b.is_ascii_graphic() && !is_quote(b) && b != b'\\');
        return text.get(end).is_some_and(|&b| is_quote(b) || b == b'\\').then_some(start..end);
    }
    let end = run_end(text, start, |b| b.is_ascii_alphanumeric() || b"_-+/=.~!@#$%^*".contains(&b));
    let value = &text[start..end];
    // Without quotes it may be code: a call, an index, or a field of something.
    let is_field = value.contains(&b'.') && !value.iter().any(u8::is_ascii_digit);
    let is_code = is_field || matches!(text.get(end), Some(b'(' | b'[' | b'{'));
    (!is_code).then_some(start..end)
}

fn is_quote(byte: u8) -> bool {
    matches!(byte, b'"' | b'\'' | b'`')
}

/// Random enough, but a reference, a digest, a public key or ciphertext.
fn is_no_credential(value: &[u8]) -> bool {
    #[rustfmt::skip]
    const OPENINGS: [&str; 16] = [
        "sha1", "sha256", "sha384", "sha512", "md5", "pbkdf2", "arn:", "ENC[", "ENC(", "pk_", "phc_",
        "./", "../", "~/", "^", "ssh-",
    ];
    // A constant, or an account on a blockchain, whose keys are longer.
    let is_number = value.starts_with(b"0x") && value.len() <= 42;
    let has = |piece: &[u8]| memchr::memmem::find(value, piece).is_some();
    web::is_template(value)
        || web::is_example_jwt(value)
        || is_number
        || has(b"://")
        || OPENINGS.iter().any(|opening| value.starts_with(opening.as_bytes()))
}

/// The name's words in lower case, parted at separators and at the humps of camel case.
fn words(name: &[u8]) -> Vec<String> {
    let parts = name.split(|b| !b.is_ascii_alphanumeric());
    let words =
        parts.flat_map(|p| p.chunk_by(|a, b| a.is_ascii_uppercase() || !b.is_ascii_uppercase()));
    words.map(|word| String::from_utf8_lossy(word).to_ascii_lowercase()).collect()
}

/// In an environment variable, a key is nearly always a secret one.
fn role(words: &[String], is_variable: bool) -> Option<Role> {
    let is_harmless = words.iter().any(|word| HARMLESS_WORDS.contains(&word.as_str()));
    if is_harmless || HARMLESS_ENDINGS.contains(&words.last()?.as_str()) {
        return None;
    }
    words.iter().enumerate().rev().find_map(|(index, word)| {
        let word = word.trim_end_matches(|c: char| c.is_ascii_digit());
        let is_last = index + 1 == words.len();
        if let Some(kind) = word.strip_suffix("key") {
            let kind = if kind.is_empty() { words[..index].last()? } else { kind };
            let is_secret = KEY_KINDS.iter().any(|known| kind.ends_with(known));
            return (is_secret || is_variable && is_last && index > 0 || rule::names_vendor(kind))
                .then_some(Role::Key);
        }
        match word {
            _ if PASSWORD_WORDS.contains(&word) || word.ends_with("password") => {
                Some(Role::Password)
            }
            _ if word.ends_with("secret") => Some(Role::Key),
            _ if word.ends_with("token") => Some(Role::Token),
            "auth" | "credential" | "credentials" if is_last => Some(Role::Token),
            _ => None,
        }
    })
}
