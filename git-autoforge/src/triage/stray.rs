//! Logs and dumps, which agents commit by mistake. Counted as code, they would look like growth.

use std::sync::LazyLock;

use regex::Regex;

/// A data file with a telling name is stray from this size. A smaller one may well be a setting.
const FEWEST_LINES_OF_A_DUMP: usize = 50;

static BY_EXTENSION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)\.(?:log|out|orig|rej|bak|tmp|dump|har)$").expect("the pattern is valid")
});

static BY_NAME: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = concat!(
        r"(?i)(?:^|[^a-z])(?:logs?|output|dumps?|debug|te?mp|results?|reports?|errors|coverage",
        r"|comments|reviews?|feedback|threads|diff|pr)(?:[^a-z].*)?\.(?:txt|jsonl?|diff|patch)$"
    );
    Regex::new(pattern).expect("the pattern is valid")
});

/// For a file that the change creates, and that is no test.
pub fn is_stray(path: &str, lines: usize) -> bool {
    BY_EXTENSION.is_match(path) || (lines >= FEWEST_LINES_OF_A_DUMP && BY_NAME.is_match(path))
}
