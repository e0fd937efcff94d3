//! The tests that a ledger names, in its `tests` and in its evidence.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::test_files::{FileRole, TestPaths};
use crate::git::diff::Entry;
use crate::git::objects::Objects;
use crate::model::Result;

const MOST_NAME_BYTES: usize = 500;

/// Why a name cannot be given to `validation.test`, if it cannot.
pub fn problem_with(name: &str) -> Option<&'static str> {
    if name.trim().is_empty() || name.len() > MOST_NAME_BYTES || name.contains(char::is_control) {
        Some("must be one line of at most 500 bytes")
    } else if name.trim_start().starts_with(['-', '@', '+']) {
        // pytest reads options from `@file`, and cargo takes `+name` for a toolchain.
        Some("would be taken for an option")
    } else if name.starts_with('/') || name.split('/').any(|part| part == "..") {
        Some("must be relative to the top of the repository, and stay inside it")
    } else {
        None
    }
}

/// The names that are one of these files, or whose most telling word is in one. A test inside a
/// source file is not, and a failure to find it on the old code would prove nothing.
pub(super) fn found_in<'a>(
    objects: &Objects,
    test_files: &[(String, Entry)],
    names: impl Iterator<Item = &'a String>,
) -> Result<Vec<String>> {
    let names: BTreeSet<_> = names.collect();
    let is_a_file =
        |name: &str| test_files.iter().any(|(path, _)| path == name.trim_start_matches("./"));
    let mut sought: Vec<_> =
        names.iter().filter(|it| !is_a_file(it)).map(|it| (*it, key_word(it))).collect();
    for (path, entry) in test_files {
        if sought.is_empty() {
            break;
        }
        let (_, content) = objects.read(entry.id)?;
        let is_here = |word: &str| {
            path.contains(word) || memchr::memmem::find(&content, word.as_bytes()).is_some()
        };
        sought.retain(|(_, word)| !is_here(word));
    }
    let is_found = |name: &&String| sought.iter().all(|(missing, _)| missing != name);
    Ok(names.into_iter().filter(is_found).cloned().collect())
}

/// The test's own name, without its file, class or parameters.
fn key_word(name: &str) -> &str {
    let bare = name.split('[').next().unwrap_or(name);
    let own = match bare.rsplit_once("::") {
        Some((_, own)) => own,
        // Go's subtests follow their test, and have their spaces replaced.
        None if bare.starts_with("Test") => bare.split('/').next().unwrap_or(bare),
        None => bare,
    };
    let words = own.split(|c: char| !(c.is_alphanumeric() || c == '_'));
    words.max_by_key(|word| word.len()).filter(|word| !word.is_empty()).unwrap_or(name)
}

/// The paths of test files that a text names, if none of them exists, even by its base name.
pub fn only_missing_files<'a>(text: &'a str, paths: &TestPaths, existing: &[&str]) -> Vec<&'a str> {
    static FILE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"[\w./-]*[\w-]\.[A-Za-z][A-Za-z0-9]*").unwrap());
    let named = FILE.find_iter(text).map(|found| found.as_str().trim_start_matches("./"));
    let named: Vec<_> = named.filter(|path| paths.role(path) == FileRole::Test).collect();
    let base_name = |path: &'_ str| path.rsplit('/').next().map(String::from);
    let known: BTreeSet<_> = existing.iter().map(|path| base_name(path)).collect();
    if named.iter().any(|path| known.contains(&base_name(path))) { Vec::new() } else { named }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Config;

    #[test]
    fn a_name_is_never_an_option_or_a_path_outside() {
        for name in ["", " ", "-k", " --co", "@args", "+nightly", "/etc/a", "a/../../b", "a\nb"] {
            assert!(problem_with(name).is_some(), "{name:?}");
        }
        assert_eq!(problem_with("tests/a.py::test_b[$(c); 'd']"), None);
    }

    #[test]
    fn the_key_word_is_the_tests_own_name() {
        let names =
            ["tests/test_shopping.py::Cart::test_a[1-2]", "TestA/a_long_case", "adds two totals"];
        assert_eq!(names.map(key_word), ["test_a", "TestA", "totals"]);
    }

    #[test]
    fn evidence_needs_one_test_file_that_exists() {
        let globs = Config::from_parts("", &[]).unwrap().validation.test_paths;
        let paths = TestPaths::new(&globs).unwrap();
        let missing =
            |text| only_missing_files(text, &paths, &["pkg/tests/test_cart.py", "cart.py"]);
        assert_eq!(missing("See `tests/test_all.py::test_a`, and cart.py."), ["tests/test_all.py"]);
        assert_eq!(missing("test_all.py and tests/test_cart.py:12"), [""; 0]);
        assert_eq!(missing("the unit tests in tests/, e.g. of cart.total"), [""; 0]);
    }
}
