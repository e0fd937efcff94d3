//! Finds the value that is assigned to a name.

use std::ops::Range;

use memchr::memmem;

use crate::gate::secrets::{command, password, run_end, run_start};

/// No more of a value than this is tested.
const LONGEST_VALUE: usize = 1024;
/// The longest gap between a name and its value.
const WIDEST_GAP: usize = 256;
/// What may enclose a string and leave it the value.
#[rustfmt::skip]
const WRAPPERS: [&str; 8] = [
    "[]byte(", "String::from(", "SecretString::from(", "Buffer.from(", "new String(", "Encoding.UTF8.GetBytes(",
    "(", "[",
];

/// The two ways to read a value. They differ only if it has no quotes.
pub struct Value {
    /// Up to the first symbol that could be syntax.
    pub plain: Option<Range<usize>>,
    /// Up to the end of the setting, the argument or the field.
    pub with_symbols: Option<Range<usize>>,
}

/// `split` gives the text before the name, and the name.
pub fn value_after<'t>(
    text: &[u8],
    name_end: usize,
    split: impl Fn() -> (&'t [u8], &'t [u8]),
) -> Option<Value> {
    let near = &text[..text.len().min(name_end + WIDEST_GAP)];
    let start = skip_to_value(near, after_sign(near, name_end, &split)?);
    let text = &text[..text.len().min(start + LONGEST_VALUE)];
    let opening = match text[start..] {
        [b'"', b'"', b'"', ..] | [b'\'', b'\'', b'\'', ..] => 3,
        [b'\\' | b'b' | b'r' | b'u' | b'N' | b'@', quote, ..] if is_quote(quote) => 2,
        [quote, ..] if is_quote(quote) => 1,
        _ => 0,
    };
    let without_label = |span: Range<usize>| {
        let label = if text[span.clone()].starts_with(b"base64:") { "base64:".len() } else { 0 };
        span.start + label..span.end
    };
    if opening > 0 {
        let is_cut = text.len() == start + LONGEST_VALUE;
        let span = without_label(quoted(text, start + opening, is_cut)?);
        return Some(Value { plain: Some(span.clone()), with_symbols: Some(span) });
    }
    // Most values are short words of code.
    if !text.get(start..start + 8)?.iter().all(u8::is_ascii_graphic) {
        return None;
    }
    let (sign, (before, name)) = (&text[name_end..start], split());
    let plain = if sign == b"=" && is_variable_line((before, name)) {
        Some(start..run_end(text, start, |b| b.is_ascii_graphic() && !is_quote(b) && b != b';'))
    } else {
        bare(text, start)
    };
    let with_symbols = unquoted(text, start, sign, (before, name)).or(plain.clone());
    let with_symbols = with_symbols.filter(|span| !password::is_code(&text[span.clone()]));
    Some(Value { plain: plain.map(without_label), with_symbols: with_symbols.map(without_label) })
}

/// The value with all its symbols, where the format says where it ends.
fn unquoted(
    text: &[u8],
    start: usize,
    sign: &[u8],
    (before, name): (&[u8], &[u8]),
) -> Option<Range<usize>> {
    let until = |stop: u8| run_end(text, start, |b| b.is_ascii_graphic() && b != stop && b != b'"');
    let lead = &before[run_start(before, before.len(), 80, |b| b" \t-#\"'".contains(&b))..];
    let above = &before[..before.len() - lead.len()];
    let starts_line = matches!(above, [] | [.., b'\n' | b'\r'] | [0xef, 0xbb, 0xbf] | [0xff]);
    if sign == b"=" && before.trim_ascii_end().ends_with(b";") && !starts_line {
        // A field of an ADO.NET or ODBC connection string.
        return Some(start..until(b';'));
    }
    if starts_line && !name.starts_with(b"--") {
        // A setting in YAML, INI, properties or compose. The quotes may be around all of it.
        let quote = lead.last().copied().filter(|&b| is_quote(b) && sign == b"=");
        let end = run_end(text, start, |b| b.is_ascii_graphic() && Some(b) != quote);
        let rest = blanks(text, end + usize::from(quote.is_some() && end < text.len()));
        // The setting is the last line of a string in code.
        let closes_string = text[start..end]
            .iter()
            .rev()
            .find(|b| !b",;)".contains(b))
            .is_some_and(|&b| is_quote(b));
        if !closes_string && matches!(text.get(rest), None | Some(b'\r' | b'\n' | b'#' | b',')) {
            return Some(start..end);
        }
    }
    let is_argument =
        name.starts_with(b"--") || sign == b"=" && !name.iter().any(u8::is_ascii_lowercase);
    is_argument.then(|| command::argument(text, start))
}

/// With the part of a long value that was not tested, which redaction must hide too.
pub fn whole(text: &[u8], span: Range<usize>) -> Range<usize> {
    let was_cut = span.len() > LONGEST_VALUE / 2;
    span.start..if was_cut { run_end(text, span.end, is_bare) } else { span.end }
}

fn after_sign<'t>(
    near: &[u8],
    name_end: usize,
    split: impl Fn() -> (&'t [u8], &'t [u8]),
) -> Option<usize> {
    let closed = match near[name_end..] {
        [b'[', b']', ..] => name_end + 2,
        _ => run_end(near, name_end, |b| is_quote(b) || b == b'\\' || b == b']'),
    };
    let (at, is_closed) = (blanks(near, closed), closed > name_end);
    let is_string_at = |at| near.get(blanks(near, at)).is_some_and(|&b| is_quote(b));
    // A type may come between the name and the sign.
    let after_type = |from| {
        let end = run_end(near, from, |b| b.is_ascii_alphabetic() || b" &'?".contains(&b));
        (end <= from + 16 && near[end..].starts_with(b"= ")).then_some(end + 1)
    };
    match near[at..] {
        [b':', b'=', ..] | [b'=', b'>', ..] | [b'?', b'=', ..] => Some(at + 2),
        [b'=', b'=', ..] | [b':', b':', ..] => None,
        [b'=', ..] => Some(at + 1),
        [b':', ..] => after_type(at + 1).or(Some(at + 1)),
        [b'>', ..] if at == closed => Some(at + 1),
        // A fallback, as in `env.TOKEN || "…"`.
        [b'|', b'|', ..] | [b'?', b'?', ..] => is_string_at(at + 2).then_some(at + 2),
        [b'(', ..] if at == name_end => {
            (is_string_at(at + 1) && is_setter(split().1)).then_some(at + 1)
        }
        [b',' | b'\r' | b'\n' | b'v' | b'{' | b'<', ..]
            if let Some(end) = after_value_label(near, at) =>
        {
            Some(end)
        }
        // A call such as `setenv("TOKEN", "…")`.
        [b',', ..] if is_closed && is_string_at(at + 1) => Some(at + 1),
        _ if at == closed => None,
        // As in `.msmtprc`. With more spaces, it is a table in a manual.
        _ if at == name_end + 1
            && matches!(split(), ([] | [.., b'\n'], b"password"))
            && after_type(at).is_none() =>
        {
            Some(at)
        }
        _ => after_type(at).or_else(|| takes_no_sign(split(), is_string_at(at)).then_some(at)),
    }
}

/// Where the name is itself a value, the end of the label of the other half: Kubernetes' and XML's
/// `value`, a plist's `<string>`, or a Terraform variable's `default`.
fn after_value_label(near: &[u8], at: usize) -> Option<usize> {
    let past = |at, word: &[u8]| {
        let at = run_end(near, at, |b| b.is_ascii_whitespace() || b == b',' || is_quote(b));
        near[at..].starts_with(word).then_some(at + word.len())
    };
    let label_end = match near[at] {
        b'<' => return past(past(at, b"</key>")?, b"<string>"),
        b'{' if near[..at].ends_with(b"\" ") => {
            let block = &near[at..run_end(near, at, |b| b != b'}')];
            at + memmem::find(block, b"default ")? + "default".len()
        }
        _ => past(at, b"value")?,
    };
    past(label_end, b":").or_else(|| past(label_end, b"="))
}

fn is_setter(name: &[u8]) -> bool {
    let method = name.rsplit(|&b| b == b'.').next().unwrap_or(name);
    [&b"set"[..], b"Set", b"with", b"With"].iter().any(|verb| method.starts_with(verb))
}

/// A command's option, a Dockerfile's variable, a C macro, or a password in Gradle, SQL, Redis's
/// settings or `.netrc`.
fn takes_no_sign((before, name): (&[u8], &[u8]), is_string: bool) -> bool {
    let is_password =
        name.last_chunk().is_some_and(|end: &[u8; 8]| end.eq_ignore_ascii_case(b"password"));
    let follows_login = || memmem::find(&before[before.len().saturating_sub(80)..], b"login ");
    name.starts_with(b"--")
        || before.ends_with(b"ENV ")
        || before.ends_with(b"#define ")
        || matches!(name, b"requirepass" | b"masterauth" | b"rootpw" | b"bindpw")
        || is_password && (is_string || follows_login().is_some())
}

/// Skips a wrapper or a line break before a string, or the opening of a block in YAML.
fn skip_to_value(near: &[u8], after_sign: usize) -> usize {
    let (start, space) =
        (blanks(near, after_sign), |at| run_end(near, at, |b| b.is_ascii_whitespace()));
    if let [b'>' | b'|', b'-', b'\r' | b'\n', ..] | [b'>' | b'|', b'\r' | b'\n', ..] = near[start..]
    {
        return space(start + 2);
    }
    let wrapper = WRAPPERS.iter().find(|wrapper| near[start..].starts_with(wrapper.as_bytes()));
    let string = space(start + wrapper.map_or(0, |wrapper| wrapper.len()));
    if near.get(string).is_some_and(|&b| is_quote(b)) { string } else { start }
}

/// As in a `.env` file, where any symbol can be part of the value.
fn is_variable_line((before, name): (&[u8], &[u8])) -> bool {
    let before = before.strip_suffix(b"export ").unwrap_or(before);
    matches!(before.last(), None | Some(b'\n')) && !name.iter().any(u8::is_ascii_lowercase)
}

fn quoted(text: &[u8], start: usize, is_cut: bool) -> Option<Range<usize>> {
    let quote = text[start - 1];
    let end = run_end(text, start, |b| (b' '..=b'~').contains(&b) && b != quote && b != b'\\');
    let is_closed = text.get(end).map_or(is_cut, |&b| b == quote || b == b'\\');
    // A long salt can have a space by chance. Prose and code have them throughout.
    let breaks = text[start..end].iter().filter(|&&b| b == b' ' || is_quote(b)).count();
    (is_closed && (breaks == 0 || breaks <= 4 && end - start == 64)).then_some(start..end)
}

fn bare(text: &[u8], start: usize) -> Option<Range<usize>> {
    let end = run_end(text, start, is_bare);
    let value = &text[start..end];
    // Without quotes it may be code: a call, an index, or a field of something.
    let is_field = value.contains(&b'.') && !value.iter().any(u8::is_ascii_digit);
    let is_code = is_field || matches!(text.get(end), Some(b'(' | b'[' | b'{'));
    let is_labelled = text[start..].starts_with(b"base64:");
    (!is_code).then(|| start..if is_labelled { run_end(text, end + 1, is_bare) } else { end })
}

fn blanks(text: &[u8], at: usize) -> usize {
    run_end(text, at, |b| b == b' ' || b == b'\t')
}

fn is_bare(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-+/=.~!@#$%^*".contains(&byte)
}

fn is_quote(byte: u8) -> bool {
    matches!(byte, b'"' | b'\'' | b'`')
}
