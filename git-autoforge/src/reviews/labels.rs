//! The location and the severity that a finding's text names.

use regex::Regex;

use crate::model::text::clip;

/// How far into a finding a path still names its subject rather than something it mentions.
const OPENING_BYTES: usize = 400;

/// A file and perhaps a line: `src/a.rs:12`, a permalink, or a path in backticks.
pub fn location(text: &str) -> Option<(String, Option<u64>)> {
    let permalink = pattern!(r"/blob/[0-9a-f]{7,64}/([^\s#?)]+?)/?(?:\?plain=1)?#L([0-9]+)");
    let with_line = pattern!(
        r"(?:^|[\s`*(\[>])((?:[^\s`*(\[>:/]+/)*[^\s`*(\[>:/]*\.[A-Za-z][A-Za-z0-9]{0,9}",
        r"|(?:[A-Za-z0-9_.-]+/)+[A-Za-z][A-Za-z0-9_-]*|[A-Z][a-z]+file)",
        r"`?(?::L?|#L|,? \(?[Ll]ines? | ?\[[LR]| \[|`? \| )([0-9]+)"
    );
    let bare = pattern!(
        r"(?:^|[\s`*(\[])((?:[A-Za-z0-9_.@-]+/)+[A-Za-z0-9_.-]*\.[A-Za-z][A-Za-z0-9]{0,9}",
        r"|[A-Za-z0-9_-]+\.(?:rs|py|go|tsx?|jsx?|java|kt|rb|cs|cc|cpp|[ch]|sh|php|swift|sql|md|toml|ya?ml))",
        r"(?:$|[\s`*)\]:,])"
    );
    let opening = clip(text, OPENING_BYTES);
    let found = with_line.captures(&opening).or_else(|| permalink.captures(text));
    let found = found.or_else(|| bare.captures(&opening))?;
    Some((found[1].to_owned(), found.get(2).and_then(|line| line.as_str().parse().ok())))
}

fn without_leading_comments(text: &str) -> &str {
    &text[pattern!(r"\A(?s:\s|<!--.*?-->)+").find(text).map_or(0, |found| found.end())..]
}

pub fn names_a_line(text: &str) -> bool {
    location(text).is_some_and(|(_, line)| line.is_some())
}

macro_rules! severities {
    () => {
        "(blocker|non-blocking|blocking|critical|high|major|important|warning|medium|moderate|minor|low|trivial|nitpick|nit|p[0-4])"
    };
}

/// The reviewer's own word for how bad it is, in lower case.
pub fn severity(text: &str) -> Option<String> {
    let label = pattern!(
        r"(?im)(?:^|[\[(*_|·`])[^\p{L}0-9\n]{0,8}(?:security-)?",
        severities!(),
        r"(?:[ -](?:severity|priority|badge|risk))?(?:[\])*_:`]| [—·(|-]|\r?$)"
    );
    let named = pattern!(
        r#"(?i)(?:\b(?:severity|priority|impact)\**:\W{0,8}|<img [^>]*alt="|/severity_(?:indicator_)?|_circle: )"#,
        severities!(),
        r"\b"
    );
    let capitals = pattern!(
        r"\A[^\p{L}\n]{0,12}(BLOCKER|CRITICAL|HIGH|MAJOR|MEDIUM|MINOR|LOW) [A-Z]+[ 0-9]*:"
    );
    let opening = clip(without_leading_comments(text), 200);
    let found = label.captures(&opening).or_else(|| capitals.captures(&opening));
    Some(found.or_else(|| named.captures(text))?[1].to_lowercase())
}

/// Whether it opens with a label such as `🟡 IMPORTANT:` or `[P1]`, and goes on in the same line.
pub fn starts_with_severity(text: &str) -> bool {
    pattern!(r"(?i)\A[^\p{L}0-9\n:]{0,8}", severities!(), r"\**[:\]][* ]*[\p{L}`]").is_match(text)
        && !pattern!(r"(?i)\A[^:\n]*:\W*(?:none|no |n/a)").is_match(text)
}

/// Whether it opens with a label that says that it asks for nothing.
pub fn is_information(text: &str) -> bool {
    pattern!(r"(?i)\A[^\p{L}0-9\n]{0,10}(?:info|information|informational|fyi|praise)[*_]*[:\]]")
        .is_match(without_leading_comments(text))
}

/// The severity that the title of a group of findings gives them all.
pub fn category(title: &str) -> Option<String> {
    let word = pattern!(r"(?i)^[^\p{L}]*", severities!(), r"s?(?:[^a-z-]|-severity|-priority|$)");
    // "Low confidence" says how sure the reviewer is, not how bad the problem is.
    let is_confidence = pattern!(r"(?i)^\W*[a-z]+ confidence").is_match(title);
    Some(word.captures(title).filter(|_| !is_confidence)?[1].to_lowercase())
}

/// The first thing that the pattern captures, as a number. A word such as "no" is 0.
pub fn count(pattern: &Regex, text: &str) -> Option<usize> {
    let count = pattern.captures(text)?.iter().skip(1).flatten().next()?.as_str();
    Some(if count.starts_with(char::is_numeric) { count.parse().unwrap_or(usize::MAX) } else { 0 })
}
