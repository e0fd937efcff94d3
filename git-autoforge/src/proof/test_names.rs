//! The names of tests: which ones are allowed, and which tests a name means.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::test_files::{FileRole, TestPaths};
use super::tree::extension;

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

/// The name that a test has in its source: without its file, class, suite, parameters or subtest.
pub(super) fn own_name(name: &str) -> &str {
    static PYTHON: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(?:\S*::|(?:\w+\.)+)?(\w+)(?:\[.*\]| \(\w+(?:\.\w+)+\))?$").unwrap()
    });
    static GO: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^((?:Test|Example|Fuzz)\w*)/\S*$").unwrap());
    match [&PYTHON, &GO].into_iter().find_map(|form| form.captures(name)?.get(1)) {
        Some(own) => own.as_str(),
        None => {
            [" > ", " › "].into_iter().fold(name, |name, it| name.rsplit(it).next().unwrap_or(name))
        }
    }
}

/// The names of the tests that this one would be a subtest of, innermost first.
pub(super) fn parents(name: &str) -> impl Iterator<Item = &str> {
    let separator = if name.contains(' ') { " > " } else { "/" };
    name.rmatch_indices(separator).map(|(end, _)| &name[..end])
}

/// The tests that a name means, among these paths and reported names. It is one test's name, a
/// file, or a group such as a class or a suite. It may leave out the groups around it if that is
/// not ambiguous. It never matches a part of a word.
pub fn select<'a, T>(name: &str, tests: impl Iterator<Item = (&'a str, &'a str, T)>) -> Vec<T> {
    let name = name.trim_start_matches("./").replace(" › ", " > ");
    // unittest prints `test_a (module.Class.test_a)`.
    let bracketed = name.strip_suffix(')').and_then(|it| it.split_once(" (")).map(|it| it.1);
    let (mut exact, mut whole, mut partial) = (Vec::new(), Vec::new(), Vec::new());
    let mut groups = BTreeSet::new();
    for (path, reported, test) in tests {
        let (is_python, is_go) = (extension(path) == "py", extension(path) == "go");
        let in_file =
            name.strip_prefix(path).and_then(|it| it.strip_prefix("::").or(it.strip_prefix(" > ")));
        let wanted = in_file.unwrap_or(&name);
        let ends_a_part = |rest: &str| {
            rest.is_empty()
                || [" > ", "::"].iter().any(|it| rest.starts_with(it))
                || (is_go && rest.starts_with('/'))
                || (is_python && rest.starts_with(['[', '.']))
        };
        let starts_a_part = |before: &str| {
            [" > ", "::"].iter().any(|it| before.ends_with(it))
                || (is_python && before.ends_with('.'))
        };
        let mut places =
            reported.match_indices(wanted).map(|(start, _)| (start, start + wanted.len()));
        if reported == name || reported == wanted || (is_python && bracketed == Some(reported)) {
            exact.push(test);
        } else if path == name
            || reported.replace(" > ", " ") == wanted
            || reported.strip_prefix(wanted).is_some_and(ends_a_part)
        {
            whole.push(test);
        } else if let Some((_, end)) = places.find(|(start, end)| {
            starts_a_part(&reported[..*start]) && ends_a_part(&reported[*end..])
        }) {
            groups.insert(&reported[..end]);
            partial.push(test);
        }
    }
    partial.retain(|_| groups.len() == 1);
    [exact, whole, partial].into_iter().find(|found| !found.is_empty()).unwrap_or_default()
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
    fn a_test_has_its_own_name_in_its_source() {
        let names = [
            "tests/test_a.py::Cart::test_a[1-x::y z]",
            "tests.test_a.Cart.test_a",
            "TestA/refund_(full)",
            "cart > refund (#7)",
            "cart::tests::adds",
        ];
        assert_eq!(names.map(own_name), ["test_a", "test_a", "TestA", "refund (#7)", "adds"]);
    }

    #[test]
    fn a_name_means_a_whole_test_or_group_and_never_part_of_a_word() {
        let reported = [
            ("t/a.py", "t/a.py::test_cap[1]"),
            ("t/a.py", "t/a.py::test_cap[2]"),
            ("t/a.py", "t/a.py::test_capital"),
            ("a_test.go", "TestTotal/refund_(full)"),
            ("a_test.go", "TestTotals"),
            ("a.test.js", "cart > adds"),
            ("a.test.js", "tax > adds"),
            ("a.test.js", "cart > refund (#7)"),
            ("t/b.py", "t.b.Cart.test_a"),
        ];
        for (name, meant) in [
            ("test_cap", &[0, 1][..]),
            ("t/a.py::test_cap[2]", &[1]),
            ("./t/a.py", &[0, 1, 2]),
            ("test_ca", &[]),
            ("TestTotal", &[3]),
            ("TestTotal/refund_(full)", &[3]),
            ("cart > adds", &[5]),
            ("cart adds", &[5]),
            ("a.test.js > tax > adds", &[6]),
            ("adds", &[]),
            ("refund (#7)", &[7]),
            ("refund", &[]),
            ("test_a (t.b.Cart.test_a)", &[8]),
        ] {
            let tests = reported.iter().zip(0..).map(|((path, name), index)| (*path, *name, index));
            assert_eq!(select(name, tests), meant, "{name}");
        }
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
