//! URLs that give access to whoever has them.

use std::ops::Range;

use memchr::memmem;

use super::{plausible, run_end, run_start};

pub const RULE: &str = "signed-url";
/// The parameter that holds the secret, and the pieces of which the URL must also have one.
pub const PARAMETERS: [(&str, &[&str]); 3] = [
    // Azure's shared access signatures.
    ("sig=", &["sv=", "skn=", "sr="]),
    // S3, CloudFront, Google Cloud Storage, and the services that copy them.
    ("signature=", &["Expires=", "Key-Pair-Id=", "x-goog-expires="]),
    // Azure Functions.
    ("code=", &[".azurewebsites.net/api/"]),
];
/// A link that is valid for fewer seconds has expired by the time it is pushed.
const SHORTEST_LIFETIME: u64 = 900;
const LONGEST_URL: usize = 2048;

pub fn at(index: usize, text: &[u8], anchor: Range<usize>) -> Option<(&'static str, Range<usize>)> {
    let text = &text[..text.len().min(anchor.end + LONGEST_URL)];
    if !matches!(text[..anchor.start], [.., b'?' | b'&' | b';' | b'-'] | [.., b'0', b'2', b'6']) {
        return None;
    }
    let end = run_end(text, anchor.end, |b| b.is_ascii_alphanumeric() || b"%+/=_~-".contains(&b));
    let signature: Vec<_> = percent_encoding::percent_decode(&text[anchor.end..end]).collect();
    if signature.len() < 27 || !plausible::is_random(&signature) {
        return None;
    }
    let in_url = |b: u8| b.is_ascii_graphic() && !b"\"'`<>".contains(&b);
    let url = &text[run_start(text, anchor.start, LONGEST_URL, in_url)..run_end(text, end, in_url)];
    let has = |piece: &&str| memmem::find(url, piece.as_bytes()).is_some();
    let is_real = PARAMETERS[index].1.iter().any(has)
        && !["EXAMPLE", "example.com"].iter().any(has)
        && lifetime(url).is_none_or(|seconds| seconds >= SHORTEST_LIFETIME);
    is_real.then_some((RULE, anchor.end..end))
}

/// The value of `X-Amz-Expires` or `X-Goog-Expires`.
fn lifetime(url: &[u8]) -> Option<u64> {
    let start = memmem::find(url, b"-Expires=")? + "-Expires=".len();
    str::from_utf8(&url[start..run_end(url, start, |b| b.is_ascii_digit())]).ok()?.parse().ok()
}
