//! Credentials as HTTP carries them: in URLs, in authorization headers, and as JWTs.

use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use memchr::memmem;

use super::{plausible, run_end, starts_word};

const URL: &str = "url-password";
const AUTHORIZATION: &str = "authorization-header";
const JWT: &str = "jwt";
pub const RULES: [&str; 3] = [URL, AUTHORIZATION, JWT];

/// What manuals and local set-ups use for a password.
#[rustfmt::skip]
const DEFAULT_PASSWORDS: [&str; 17] = [
    "pass", "pwd", "admin", "root", "guest", "postgres", "mysql", "redis", "user", "hunter2",
    "oauth", "basic", "sesame", "s3cr3t", "p@ss", "p4ss", "change",
];

type Found = Option<(&'static str, Range<usize>)>;

pub fn url_password_at(text: &[u8], anchor: Range<usize>) -> Found {
    let near = &text[..text.len().min(anchor.end + 512)];
    let end = run_end(near, anchor.end, |b| {
        b.is_ascii_graphic() && !matches!(b, b'/' | b'"' | b'\'' | b'`' | b'\\' | b',')
    });
    let authority = &text[anchor.end..end];
    let sign = memchr::memrchr(b'@', authority)?;
    let colon = memchr::memchr(b':', &authority[..sign]).unwrap_or(sign);
    let (user, password) =
        (&authority[..colon], authority.get(colon + 1..sign).unwrap_or_default());
    let host = authority[sign + 1..].split(|&b| b == b':').next()?;
    // A password may hold these unescaped, but after a host or a port they begin the query.
    let after_port = password.iter().find(|b| !b.is_ascii_digit());
    if user.iter().chain(after_port).any(|b| matches!(b, b'?' | b'#')) {
        return None;
    }
    // Some services take their key in the user's place. Sentry's key is public by design.
    if matches!(password, b"" | b"x-oauth-basic") {
        let is_key = user.len() >= if colon < sign { 16 } else { 32 }
            && memmem::find(host, b"sentry").is_none()
            && !is_template(user)
            && plausible::is_random(user);
        return is_key.then_some((URL, anchor.end..anchor.end + colon));
    }
    let decoded: Vec<_> = percent_encoding::percent_decode(password).collect();
    let is_real = !host.is_empty()
        && !is_template(password)
        // A URL cannot hold a brace, so it belongs to a format string.
        && !password.contains(&b'{')
        && is_password(user, &decoded)
        && (!is_local_or_example(host) || password.len() >= 12 && plausible::is_random(&decoded));
    is_real.then_some((URL, anchor.end + colon + 1..anchor.end + sign))
}

/// A host that is only ever local, a container's, or in a manual.
pub(super) fn is_local_or_example(host: &[u8]) -> bool {
    let host = String::from_utf8_lossy(host).to_ascii_lowercase();
    let reserved = ["example.com", "example.org", "example.net", ".example", ".test", ".invalid"];
    !host.contains('.')
        || host == "127.0.0.1"
        || reserved.iter().any(|ending| host.ends_with(ending))
}

/// Something that a program fills in later, or a hash as `crypt` writes one. A password can have
/// any of their symbols, so the whole form has to be there.
pub(super) fn is_template(value: &[u8]) -> bool {
    let has = |piece: &str| memmem::find(value, piece.as_bytes()).is_some();
    let name_end =
        |from| run_end(value, from, |b| b.is_ascii_alphanumeric() || b"_.:-".contains(&b));
    let has_field = |opening: &str| {
        let mut ends = memmem::find_iter(value, opening).map(|at| name_end(at + opening.len()));
        ends.any(|end| value.get(end) == Some(&b')'))
    };
    // A field of a format string, such as `{name}` or `{count:02}`.
    let has_named_field = memchr::memchr_iter(b'{', value).any(|at| {
        let name = run_end(value, at + 1, |b| b.is_ascii_lowercase() || b == b'_');
        name - at > 3 && value.get(name_end(name)) == Some(&b'}')
    });
    let is_whole_form = match value {
        [b'<', .., b'>'] | [b'{', .., b'}'] | [b'[', .., b']'] | [b'(', .., b')'] => true,
        [b'%', .., b'%'] | [b'$', b'(', ..] => true,
        [b'$', ..] => matches!(value.get(name_end(1)), None | Some(b'$' | b'[' | b'/')),
        _ => false,
    };
    is_whole_form
        || has_named_field
        || ["$(", "%("].into_iter().any(has_field)
        || ["${", "{{", "#{", "%s", "%v", "...", "***"].into_iter().any(has)
}

fn is_password(user: &[u8], password: &[u8]) -> bool {
    let lower = password.to_ascii_lowercase();
    let is_default =
        DEFAULT_PASSWORDS.iter().any(|word| memmem::find(&lower, word.as_bytes()).is_some());
    let is_words = password.iter().all(|&b| b.is_ascii_alphabetic() || b == b'-' || b == b'_');
    password.len() >= 6
        && password != user
        && !plausible::is_placeholder(password)
        && (!(is_default || is_words) || password.len() >= 12 && plausible::is_random(password))
}

/// The anchor is the header's name, or the scheme `Bearer` anywhere.
pub fn authorization_at(text: &[u8], anchor: Range<usize>) -> Found {
    let near = &text[..text.len().min(anchor.end + 32)];
    let (scheme, start) = if text[anchor.end - 1] == b' ' {
        (&text[anchor.start..anchor.end - 1], anchor.end)
    } else {
        let start = run_end(near, anchor.end, |b| b" \t:=>,\"'`]\\".contains(&b));
        let end = run_end(near, start, |b| b.is_ascii_alphabetic() || b == b'-');
        match text.get(end) {
            _ if start == anchor.end => return None,
            Some(b' ') => (&text[start..end], end + 1),
            _ => (&text[..0], start),
        }
    };
    let end = run_end(text, start, |b| b.is_ascii_alphanumeric() || b"-._~+/=".contains(&b));
    let value = &text[start..end];
    let is_real = if scheme.eq_ignore_ascii_case(b"basic") {
        let pair = STANDARD.decode(value).ok()?;
        let (user, password) = pair.split_at(memchr::memchr(b':', &pair)?);
        is_password(user, &password[1..]) || user.len() >= 16 && plausible::is_random(user)
    } else {
        value.len() >= 16 && !is_example_jwt(value) && plausible::is_random(value)
    };
    is_real.then_some((AUTHORIZATION, start..end))
}

pub fn jwt_at(text: &[u8], start: usize) -> Found {
    if !starts_word(text, start) || text[..start].ends_with(b"-") {
        return None;
    }
    let part_end =
        |from| run_end(text, from, |b| b.is_ascii_alphanumeric() || b == b'-' || b == b'_');
    let after_dot = |end: usize| (text.get(end) == Some(&b'.')).then_some(end + 1);
    let header_end = part_end(start);
    let signature = after_dot(part_end(after_dot(header_end)?))?;
    let end = part_end(signature);
    memmem::find(&URL_SAFE_NO_PAD.decode(&text[start..header_end]).ok()?, b"\"alg\"")?;
    let is_real = end - signature >= 20
        && plausible::is_random(&text[signature..end])
        && !is_example_jwt(&text[start..end]);
    is_real.then_some((JWT, start..end))
}

/// The token that the JWT manuals print, under any signature.
pub(super) fn is_example_jwt(value: &[u8]) -> bool {
    let claims = value.split(|&b| b == b'.').nth(1).and_then(|c| URL_SAFE_NO_PAD.decode(c).ok());
    claims.is_some_and(|claims| {
        let has = |piece: &str| memmem::find(&claims, piece.as_bytes()).is_some();
        has("\"John Doe\"") || has("http://example.com/is_root")
    })
}
