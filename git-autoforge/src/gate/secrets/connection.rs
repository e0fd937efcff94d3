//! Passwords in connection strings that have no URL scheme, such as `user:password@tcp(host)/db`.

use std::ops::Range;

use memchr::{memchr, memmem};

use super::{password, plausible, run_end, run_start, web};

pub const RULE: &str = "connection-string";
/// Oracle's JDBC driver and its tools take `user/password@database`.
const ORACLE: [&str; 7] =
    ["jdbc:oracle:thin:", "jdbc:oracle:oci:", "sqlplus ", "expdp ", "impdp ", "sqlldr ", "rman "];

/// `sign` is the place of an `@`.
pub fn at(text: &[u8], sign: usize) -> Option<(&'static str, Range<usize>)> {
    // Most are in decorators, email addresses and versions.
    let after_host = run_end(text, sign + 1, |b| b.is_ascii_alphanumeric() || b"._-".contains(&b));
    let ends_address = matches!(text.get(after_host), Some(b':' | b'/' | b'('));
    if sign == 0
        || text[sign - 1].is_ascii_whitespace()
        || !(ends_address || is_oracle(&text[..sign]))
    {
        return None;
    }
    let start = run_start(text, sign, 160, |b| b.is_ascii_graphic() && !b"\"'`".contains(&b));
    let (login, address) = (&text[start..sign], &text[sign + 1..text.len().min(sign + 256)]);
    if login.len() < 10 || memmem::find(login, b"://").is_some() {
        return None;
    }
    let after = |separator| Some(start + memchr(separator, login)? + 1..sign);
    let is_driver = ["tcp(", "unix(", "("].iter().any(|it| address.starts_with(it.as_bytes()));
    let span = if is_driver {
        let host = &address[memchr(b'(', address)? + 1..];
        let host = &host[..run_end(host, 0, |b| b != b':' && b != b')')];
        let is_real = if web::is_local_or_example(host) {
            password::is_strong
        } else {
            password::is_plausible
        };
        after(b':').filter(|span| is_real(&text[span.clone()]))
    } else if let Some(host) = server(address) {
        let is_real = |value: &[u8]| {
            password::is_strong(value)
                && (!web::is_local_or_example(host) || plausible::is_random(value))
        };
        after(b':').filter(|span| is_real(&text[span.clone()]))
    } else {
        None
    };
    let span = span.or_else(|| {
        let span = after(b'/').filter(|_| is_oracle(&text[..sign]))?;
        password::is_plausible(&text[span.clone()]).then_some(span)
    });
    Some((RULE, span?))
}

/// A host with a port or a database, unlike an email address, a version or an image's digest.
fn server(address: &[u8]) -> Option<&[u8]> {
    let end = run_end(address, 0, |b| b.is_ascii_alphanumeric() || b == b'.' || b == b'-');
    let host = &address[..end];
    let ending = host.rsplit(|&b| b == b'.').next().unwrap_or_default();
    let is_name = ending.len() >= 2 && ending.iter().all(u8::is_ascii_lowercase);
    let is_ip = || str::from_utf8(host).is_ok_and(|it| it.parse::<std::net::Ipv4Addr>().is_ok());
    (matches!(address[end..], [b':', b'0'..=b'9', ..] | [b'/', b'a'..=b'z', ..])
        && (is_name || is_ip()))
    .then_some(host)
}

fn is_oracle(before: &[u8]) -> bool {
    let line = &before[run_start(before, before.len(), 160, |b| b != b'\n')..];
    line.contains(&b'/') && ORACLE.iter().any(|word| memmem::find(line, word.as_bytes()).is_some())
}
