//! Tells a failure of the code under test from a test that lacks something it needs.

use std::sync::LazyLock;

use regex::Regex;

use super::Project;
use crate::journal::TestOutcome;
use crate::proof::FileRole;
use crate::proof::tree::words;

/// A file or a module that is not there, whoever asked for it.
static MISSING_FILE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?i:no such file)|\bENOENT\b|FileNotFound|NoSuchFile|^(ModuleNotFound|Import|Load)Error\b|Cannot find (module|package)|snapshot was not written|NoSuch(Method|Field)|NoClassDefFound",
    )
    .unwrap()
});

/// What a language says of a missing name. An assertion may have caught and quoted it.
static MISSING_NAME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"is not (a function|a constructor|defined)|has no attribute|unexpected keyword argument",
    )
    .unwrap()
});

static NO_VALUE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^\w+: ('NoneType' object (has no|is not (subscriptable|iterable))|Cannot read properties of null)").unwrap()
});

#[derive(Debug, Default)]
pub struct Failure {
    pub is_assertion: bool,
    /// It begins with the error's type, if it has one.
    pub message: String,
    /// The stack, innermost first.
    pub frames: Vec<Frame>,
}

#[derive(Debug, Default, serde::Deserialize)]
pub struct Frame {
    /// From the top of the repository, or absolute if it is outside.
    pub path: String,
    /// The text of its line.
    pub source: String,
}

pub fn lacks_a_file(output: &str) -> bool {
    MISSING_FILE.is_match(output)
}

impl Failure {
    pub fn outcome(&self, project: &Project<'_>) -> TestOutcome {
        let is_the_projects = |frame: &&Frame| {
            let is_installed =
                |name| matches!(name, "node_modules" | "site-packages" | "vendor" | ".git");
            !frame.path.starts_with(['/', '<']) && !frame.path.split('/').any(is_installed)
        };
        let innermost = self.frames.iter().find(is_the_projects);
        let source = innermost.map_or("", |frame| &frame.source);
        let is_in_code =
            innermost.is_some_and(|frame| project.paths.role(&frame.path) == FileRole::Other);
        let is_the_codes = if is_in_code {
            // A decorator or a `__getattr__` only passes on what the test asked for.
            let passes_on_arguments = self.message.starts_with("TypeError")
                && self.message.contains(" argument")
                && (source.contains("(*") || source.contains(", *"));
            let passes_on_a_name = self.message.starts_with("AttributeError")
                && (source.contains("getattr") || source.contains("AttributeError"));
            !passes_on_arguments && !passes_on_a_name
        } else {
            // `assert parse(text).year == 2000` is an assertion that fails if the code returns None.
            let asserts_on_nothing = words(source)
                .any(|word| word.starts_with("assert") || word == "expect")
                && NO_VALUE.is_match(&self.message);
            let asks_for_a_name = source.contains("hasattr(")
                || (self.message.contains("undefined")
                    && words(source).any(|word| project.missing_names.contains(word)));
            asserts_on_nothing
                || (self.is_assertion && !asks_for_a_name && !MISSING_NAME.is_match(&self.message))
        };
        if is_the_codes && !lacks_a_file(&self.message) {
            TestOutcome::Failed
        } else {
            TestOutcome::Errored
        }
    }
}

impl Frame {
    /// The places in a stack trace, as in `(src/a.js:3:7)` or `File "src/a.py", line 3`, in the
    /// order in which they are printed.
    pub fn all_in(trace: &str, project: &Project<'_>, folder: &str) -> Vec<Self> {
        static PLACE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"(?m)(?:^\s*(?:at (?:async )?|❯ |File "|# )?|\(|file://)([^()\n":]+\.\w+)(?:\?[^:\s]*)?(?::|", line )(\d+)"#).unwrap()
        });
        let frame = |place: regex::Captures<'_>| {
            let path = project.locate(&place[1], folder);
            let text = project.files.text(&path).unwrap_or_default();
            let source = text.lines().nth(place[2].parse::<usize>().ok()?.checked_sub(1)?);
            Some(Self { source: source.unwrap_or_default().into(), path })
        };
        PLACE.captures_iter(trace).filter_map(frame).collect()
    }
}
