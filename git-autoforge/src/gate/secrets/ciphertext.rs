//! Values that are encrypted or hashed so that they can be committed.

use std::ops::Range;

use memchr::memmem;

use super::{LONGEST_SECRET, run_end};

/// A shorter value in `encryptedData` was put there without being sealed.
const SHORTEST_SEALED: usize = 100;

#[rustfmt::skip]
const PREFIXES: [&str; 21] = [
    // SOPS and eyaml, Jasypt, ejson, dotenvx, Ansible, and Vault's transit engine.
    "ENC[", "ENC(", "EJ[", "encrypted:", "$ANSIBLE_VAULT", "vault:v",
    // In base 64: AWS KMS, Google Cloud KMS, `openssl enc`, age, and OpenPGP messages.
    "AQICAH", "AQECAH", "CiQA", "U2FsdGVkX1", "YWdlLWVuY3J5cHRpb24", "hQEMA", "hQIMA", "wcBMA",
    "wcFMA",
    // Password hashes. Those that start with `$` count as templates.
    "SCRAM-SHA-", "pbkdf2", "scrypt:", "argon2", "bcrypt", "md5",
];

pub fn is_ciphertext(value: &[u8]) -> bool {
    PREFIXES.iter().any(|prefix| value.starts_with(prefix.as_bytes()))
        || is_sealed_secret(value)
        || has_scheme(value)
        // MySQL's password hash.
        || matches!(value, [b'*', hash @ ..] if hash.len() == 40 && hash.iter().all(u8::is_ascii_hexdigit))
}

/// Whether a long value is in the `encryptedData` of a SealedSecret, whatever the size of its key.
pub fn is_encrypted_data(text: &[u8], value: &Range<usize>) -> bool {
    let before = &text[value.start.saturating_sub(LONGEST_SECRET)..value.start];
    let indent = |line: &[u8]| run_end(line, 0, |b| b == b' ');
    let mut lines = before.rsplit(|&b| b == b'\n');
    let own = lines.next().map_or(0, indent);
    let mut parents = lines.filter(|line| indent(line) < own && !line.trim_ascii().is_empty());
    value.len() >= SHORTEST_SEALED
        && parents.next().is_some_and(|line| memmem::find(line, b"encryptedData").is_some())
}

/// The length of an RSA block in two bytes, that block, then the data and its 16-byte tag.
fn is_sealed_secret(value: &[u8]) -> bool {
    let block = match value {
        [b'A', b'Q', b'A'..=b'D', ..] => 256,
        [b'A', b'Y', b'A'..=b'D', ..] => 384,
        [b'A', b'g', b'A'..=b'D', ..] => 512,
        _ => return false,
    };
    value.len() * 3 / 4 >= 2 + block + 16
}

/// As Spring and LDAP write them: `{cipher}…`, `{SSHA}…`. `{noop}` marks plain text.
fn has_scheme(value: &[u8]) -> bool {
    let Some(rest) = value.strip_prefix(b"{") else { return false };
    let end = run_end(rest, 0, |b| b.is_ascii_alphanumeric() || b == b'-');
    end >= 3 && rest.get(end) == Some(&b'}') && rest.len() - end > 20 && !rest.starts_with(b"noop")
}
