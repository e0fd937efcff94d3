//! The location and the severity that a finding's text names.

use crate::model::text::clip;

/// How far into a finding a path still names its subject rather than something it mentions.
const OPENING_BYTES: usize = 400;

/// A file and perhaps a line: `src/a.rs:12`, a permalink, or a path in backticks.
pub fn location(text: &str) -> Option<(String, Option<u64>)> {
    let permalink = pattern!(r"/blob/[0-9a-f]{7,64}/([^\s#?)]+)(?:\?plain=1)?#L([0-9]+)");
    let with_line = pattern!(
        r"(?:^|[\s`*(\[>])((?:[^\s`*(\[>:/]+/)*[^\s`*(\[>:/]*\.[A-Za-z][A-Za-z0-9]{0,9}",
        r"|(?:[A-Za-z0-9_.-]+/)+[A-Za-z][A-Za-z0-9_-]*|[A-Z][a-z]+file)",
        r"`?(?::L?|#L|,? \(?[Ll]ines? )([0-9]+)"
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

/// The reviewer's own word for how bad it is, in lower case.
pub fn severity(text: &str) -> Option<String> {
    let label = pattern!(
        r"(?im)(?:^|[\[(*_|·]|severity:)[^a-z0-9\n]{0,8}",
        r"(blocker|blocking|critical|high|major|medium|minor|low|trivial|nitpick|nit|p[0-3])",
        r"(?: severity| priority| badge)?(?:[\])*_:]| —| ·|$)"
    );
    Some(label.captures(&clip(text, 200))?[1].to_lowercase())
}

/// The severity that the title of a group of findings gives them all.
pub fn category(title: &str) -> Option<String> {
    let word = pattern!(
        r"(?i)^[^a-z]*(blocking|critical|high|major|medium|minor|low|nitpick|nit)s?(?:[^a-z-]|$)"
    );
    Some(word.captures(title)?[1].to_lowercase())
}
