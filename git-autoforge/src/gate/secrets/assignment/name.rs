//! What a name says about its value.

use crate::gate::secrets::rule;

const PASSWORD_WORDS: [&str; 3] = ["password", "passwd", "passphrase"];
/// What comes before "pass" or "pwd" in a word for a password, unlike "by" or "com".
#[rustfmt::skip]
const PASS_KINDS: [&str; 12] = [
    "", "db", "pg", "sql", "mysql", "smtp", "mail", "admin", "root", "user", "store", "require",
];
/// Words that make a key a secret one.
#[rustfmt::skip]
const KEY_KINDS: [&str; 20] = [
    "api", "access", "secret", "private", "priv", "signing", "encryption", "master", "auth",
    "license", "app", "application", "client", "account", "admin", "service", "subscription",
    "session", "hmac", "aes",
];
/// Words that say that the value is public, or is about a secret without being one.
#[rustfmt::skip]
const HARMLESS_WORDS: [&str; 22] = [
    "public", "publishable", "hash", "hashed", "digest", "checksum", "sha", "md5", "sha1", "sha256",
    "fingerprint", "thumbprint", "etag", "example", "sample", "fake", "dummy", "mock", "encrypted",
    "alphabet", "regex", "pattern",
];
/// Kinds of key or token that are not secret, such as a cache key. A cache's password still is.
#[rustfmt::skip]
const HARMLESS_KINDS: [&str; 28] = [
    "pub", "site", "cache", "page", "next", "continuation", "cursor", "sync", "csrf", "xsrf",
    "idempotency", "gpg", "pgp", "partition", "primary", "foreign", "object", "commit",
    "authenticity", "chars", "starting", "pagination", "change", "update", "verification",
    "confirmation", "signature", "verifier",
];
/// Last words that make the value something other than the secret.
#[rustfmt::skip]
const HARMLESS_ENDINGS: [&str; 20] = [
    "id", "ids", "sid", "uuid", "guid", "name", "url", "uri", "path", "file", "type", "arn", "ref",
    "address", "version", "header", "prefix", "format", "endpoint", "label",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Password,
    /// A key or a secret, which some vendors issue as a UUID.
    Key,
    /// A token, which as a UUID is more often an id.
    Token,
}

pub fn is_file_name(name: &[u8]) -> bool {
    let Some(dot) = memchr::memrchr(b'.', name) else { return false };
    let ending = &name[dot + 1..];
    ending.len() <= 4 && !matches!(ending, b"key" | b"pass" | b"pwd" | b"auth" | b"prod" | b"live")
}

/// The name's words in lower case, split at separators and at the capitals of camel case.
pub fn words(name: &[u8]) -> Vec<String> {
    let parts = name.split(|b| !b.is_ascii_alphanumeric());
    let words =
        parts.flat_map(|p| p.chunk_by(|a, b| a.is_ascii_uppercase() || !b.is_ascii_uppercase()));
    words.map(|word| String::from_utf8_lossy(word).to_ascii_lowercase()).collect()
}

/// In an environment variable, a key is nearly always a secret one.
pub fn role(words: &[String], is_variable: bool) -> Option<Role> {
    let is_harmless = words.iter().any(|word| HARMLESS_WORDS.contains(&word.as_str()));
    if is_harmless || HARMLESS_ENDINGS.contains(&words.last()?.as_str()) {
        return None;
    }
    for (index, word) in words.iter().enumerate().rev() {
        let word = word.trim_end_matches(|c: char| c.is_ascii_digit());
        let is_last = index + 1 == words.len();
        let kind_of = |ending: &str| match word.strip_suffix(ending)? {
            "" => Some(words[..index].last().map_or("", String::as_str)),
            kind => Some(kind),
        };
        let (key, token) = (kind_of("key"), kind_of("token"));
        if [Some(word), key, token].iter().flatten().any(|it| HARMLESS_KINDS.contains(it)) {
            return None;
        }
        let is_secret_key = key.is_some_and(|kind| {
            KEY_KINDS.iter().any(|known| kind.ends_with(known))
                || is_variable && is_last && index > 0
                || rule::names_vendor(kind)
        });
        return Some(match word {
            _ if is_password(word) => Role::Password,
            _ if is_secret_key || word.ends_with("secret") => Role::Key,
            _ if matches!(token, Some("auth" | "api")) => Role::Key,
            _ if token.is_some() => Role::Token,
            "pw" | "psk" | "dbpw" | "rootpw" | "bindpw" | "masterauth" if is_last => Role::Password,
            "pat" | "auth" | "credential" | "credentials" if is_last => Role::Token,
            _ => continue,
        });
    }
    None
}

fn is_password(word: &str) -> bool {
    let kind = word.strip_suffix("pass").or_else(|| word.strip_suffix("pwd"));
    PASSWORD_WORDS.iter().any(|known| word.ends_with(known))
        || kind.is_some_and(|kind| PASS_KINDS.contains(&kind))
}
