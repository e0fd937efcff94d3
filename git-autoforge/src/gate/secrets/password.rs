//! Distinguishes a real password from a placeholder, a reference or a piece of code.
//!
//! Passwords are shorter than keys, have symbols, and are often chosen by a person, so the test for
//! random text misses most of them.

use memchr::memmem;

use super::{ciphertext, plausible, web};

const LENGTHS: std::ops::RangeInclusive<usize> = 8..=128;

/// Parts of the passwords in manuals and tests, which also count when written as `p@55w0rd`.
#[rustfmt::skip]
const EXAMPLE_WORDS: [&str; 23] = [
    "pass", "pwd", "secret", "secure", "strong", "change", "admin", "test", "demo", "hello", "wrong",
    "qwert", "asdf", "letmein", "hunter", "sesame", "example", "foobar", "mysql",
    "postgres", "user", "root", "valid",
];
/// Symbols that join the parts of a name, a path or an address.
const SEPARATORS: &[u8] = b"_-./:";

/// For a value that is known only by its name: it is generated, or it has letters of both cases, a
/// digit and a symbol.
pub fn is_strong(value: &[u8]) -> bool {
    let has = |class: fn(&u8) -> bool| value.iter().any(class);
    let meets_policy = has(u8::is_ascii_uppercase)
        && has(u8::is_ascii_lowercase)
        && has(u8::is_ascii_digit)
        && has(is_symbol);
    is_literal(value) && (is_generated(value) || meets_policy && !is_example(value))
}

/// For a value in a place that holds nothing but passwords, where letters and digits are enough.
pub fn is_plausible(value: &[u8]) -> bool {
    let is_mixed = value.iter().any(u8::is_ascii_alphabetic)
        && value.iter().any(u8::is_ascii_digit)
        && !value.iter().any(|b| b"./:".contains(b));
    is_strong(value) || is_mixed && is_literal(value) && !is_example(value)
}

/// For a key or a token with symbols, such as Django's `SECRET_KEY`. A person does not choose one.
pub fn is_generated_key(value: &[u8]) -> bool {
    let is_outside_base64 = |b: &u8| is_symbol(b) && !b"+=".contains(b);
    value.len() >= 16
        && value.iter().any(is_outside_base64)
        && is_literal(value)
        && is_generated(value)
}

/// Whether a value without quotes is better read as an expression, such as `keys[0].Value`.
pub fn is_code(value: &[u8]) -> bool {
    let statement = value.strip_suffix(b",").or(value.strip_suffix(b";")).unwrap_or(value);
    let mut open = Vec::new();
    for (at, &byte) in statement.iter().enumerate() {
        match byte {
            b'(' => open.push(b')'),
            b'[' => open.push(b']'),
            b'{' => open.push(b'}'),
            b'<' => open.push(b'>'),
            b'>' if statement[..at].ends_with(b"-") => {}
            b')' | b']' | b'}' | b'>' => {
                let is_glued = statement.get(at + 1).is_some_and(u8::is_ascii_alphanumeric);
                if open.pop() != Some(byte) || is_glued {
                    return false;
                }
            }
            b'#' | b'%' | b'^' | b'~' | b'@' if at > 0 && open.is_empty() => return false,
            _ => {}
        }
    }
    let has = |piece: &str| memmem::find(statement, piece.as_bytes()).is_some();
    match statement.last() {
        Some(b')' | b']' | b'}' | b'>') if open.is_empty() => true,
        Some(b'(' | b'[' | b'{') => !plausible::is_random(value),
        _ if !open.is_empty() => false,
        _ => {
            let has_operator = ["->", "::", "?.", "].", ").", "||", "??"].into_iter().any(has);
            let is_prefixed = matches!(statement.first(), Some(b'&' | b'*' | b'!' | b'@'));
            let is_name = |b: &u8| b.is_ascii_alphanumeric() || b"_.".contains(b);
            has_operator
                || (statement.len() < value.len() || is_prefixed)
                    && statement.iter().skip(1).all(is_name)
        }
    }
}

fn is_literal(value: &[u8]) -> bool {
    let is_variable = |(at, _): (usize, &[u8])| {
        let name = &value[at + 1..];
        name.len() >= 4 && name.iter().all(|b| b.is_ascii_uppercase() || b"_0123456789".contains(b))
    };
    LENGTHS.contains(&value.len())
        && value.iter().all(u8::is_ascii_graphic)
        && !value.chunks(1).enumerate().filter(|(_, sign)| *sign == b"$").any(is_variable)
        && !web::is_template(value)
        && !is_pattern(value)
        && !plausible::is_placeholder(value)
        && !plausible::is_label(value)
        && !plausible::is_uuid(value)
        && !ciphertext::is_ciphertext(value)
}

/// Whether it has a range or a counted class of a regular expression.
fn is_pattern(value: &[u8]) -> bool {
    ["a-z", "A-Z", "0-9"].iter().any(|it| memmem::find(value, it.as_bytes()).is_some())
        || value.array_windows().any(|three| matches!(three, [b']', b'{', b'0'..=b'9']))
}

fn is_generated(value: &[u8]) -> bool {
    let symbols = value.iter().filter(|b| is_symbol(b)).count();
    if symbols == 0 {
        return value.len() >= 10 && plausible::is_random(value);
    }
    // A pattern or a format string has more symbols than letters.
    let letters = value.iter().filter(|b| b.is_ascii_alphabetic()).count();
    let has = |class: fn(&u8) -> bool| value.iter().any(class);
    let (pairs, rare) = plausible::letter_pairs(value);
    value.len() >= 10
        && letters * 3 >= value.len()
        && (has(u8::is_ascii_uppercase) && has(u8::is_ascii_lowercase) && rare >= 2
            || has(u8::is_ascii_digit) && rare >= 3)
        && rare * 5 >= pairs * 2
        && !is_example(value)
}

fn is_example(value: &[u8]) -> bool {
    let letter = |byte: &u8| match byte {
        b'@' | b'4' => b'a',
        b'3' => b'e',
        b'1' | b'!' => b'i',
        b'0' => b'o',
        b'5' | b'$' => b's',
        b'7' => b't',
        other => other.to_ascii_lowercase(),
    };
    let letters: Vec<_> = value.iter().map(letter).collect();
    EXAMPLE_WORDS.iter().any(|word| memmem::find(&letters, word.as_bytes()).is_some())
        || memmem::find(value, b"123").is_some()
}

fn is_symbol(byte: &u8) -> bool {
    byte.is_ascii_punctuation() && !SEPARATORS.contains(byte)
}
