//! A random value that is assigned to a name such as `api_key`, in any language or config format.

mod name;
mod syntax;

use std::ops::Range;

use self::name::Role;
use super::{plausible, rule, run_end, run_start, web};

pub const RULE: &str = "assigned-secret";
pub const ANCHORS: [&str; 7] = ["key", "token", "secret", "pass", "pwd", "credential", "auth"];

const LONGEST_NAME: usize = 64;

pub fn at(text: &[u8], anchor: Range<usize>) -> Option<(&'static str, Range<usize>)> {
    let is_name_byte = |b: u8| b.is_ascii_alphanumeric() || b == b'_' || b == b'-';
    let near = &text[..text.len().min(anchor.end + LONGEST_NAME)];
    let name_end = run_end(near, anchor.end, is_name_byte);
    // Most anchors are followed by no value, and never need this.
    let split = || {
        let start = run_start(text, anchor.start, LONGEST_NAME, |b| is_name_byte(b) || b == b'.');
        text[..name_end].split_at(start)
    };
    let span = syntax::value_after(text, name_end, split)?;
    let value = &text[span.clone()];
    if value.len() < 10 {
        return None;
    }
    let (before, name) = split();
    // Lock files and manifests map the path of a file or a package to its digest.
    if before.ends_with(b"/") || name::is_file_name(name) {
        return None;
    }
    let words = name::words(name);
    let role = name::role(&words, !name.iter().any(u8::is_ascii_lowercase))?;
    if !plausible::is_random(value) || is_harmless(value) {
        return None;
    }
    let fits = match role {
        Role::Password => true,
        Role::Key => value.len() >= 16,
        Role::Token => value.len() >= 16 && !plausible::is_uuid(value),
    };
    let rule = rule::named_rule(&words.concat(), value).or(fits.then_some(RULE))?;
    Some((rule, syntax::whole(text, span)))
}

/// Random enough, but a reference, a path, a digest, a public key or ciphertext.
fn is_harmless(value: &[u8]) -> bool {
    #[rustfmt::skip]
    const PREFIXES: [&str; 24] = [
        "sha1", "sha256", "sha384", "sha512", "md5", "pbkdf2", "arn:", "ENC[", "ENC(", "pk_", "phc_",
        "./", "../", "~/", "ssh-", "/tmp/", "/home/", "/Users/", "/usr/", "/var/", "/etc/", "/opt/",
        "/run/", "/mnt/",
    ];
    // A constant, or an account on a blockchain, whose keys are longer.
    let is_number = value.starts_with(b"0x") && value.len() <= 42;
    let is_pattern = value.starts_with(b"^") && (value.ends_with(b"$") || value.contains(&b'['));
    web::is_template(value)
        || web::is_example_jwt(value)
        || is_number
        || is_pattern
        || plausible::is_label(value)
        || memchr::memmem::find(value, b"://").is_some()
        || PREFIXES.iter().any(|prefix| value.starts_with(prefix.as_bytes()))
}
