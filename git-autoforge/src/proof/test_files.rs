//! Which files are tests, and which only support them.

use std::sync::LazyLock;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use regex::Regex;

use super::tree::extension;
use crate::model::{Error, Result};

/// What tests import or read, wherever it is.
static SUPPORT: LazyLock<Regex> = LazyLock::new(|| {
    let folders = "support|helpers?|fixtures?|__fixtures__|factories|shared_examples|testdata|__snapshots__|snapshots|__mocks__";
    let names = r"conftest|__init__|(test|spec|rails)?[_-]?(helpers?|utils?|setup|support|common|fixtures)|mod";
    Regex::new(&format!(r"(?i)(^|/)(({folders})/|({names})\.[a-z]+$)")).unwrap()
});

/// Names that a language's test runners look for.
static NAMED_AS_A_TEST: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?x) (^|/)(
            test_[^/]*\.(py|rb) | tests?\.py | [^/]*_test\.(py|go|rb|cc|cpp|exs) | [^/]*_spec\.rb
          | [^/]*([._-](test|spec)|Spec)\.[cm]?[jt]sx?
          | (Test[A-Z][^/]* | [^/]*(Tests?|TestCase|IT|Spec))\.(java|kt|cs|swift|php)
          | tests/[^/]*\.rs | tests/[^/]*/main\.rs | tests\.rs
        )$",
    )
    .unwrap()
});

/// In these languages and in JavaScript, any file in a folder of tests is one, unless it is named
/// as a helper.
const ANY_FILE_IS_A_TEST: [&str; 5] = ["sh", "bash", "bats", "t", "rs"];

pub(super) fn is_javascript(path: &str) -> bool {
    matches!(extension(path), "js" | "cjs" | "mjs" | "jsx" | "ts" | "cts" | "mts" | "tsx")
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileRole {
    /// It has tests to run.
    Test,
    /// It is laid with the tests, and not run.
    Support,
    Other,
}

/// `validation.test-paths`
pub struct TestPaths {
    all: GlobSet,
    /// The globs that describe a file's name, and not just a folder.
    by_name: GlobSet,
}

impl TestPaths {
    pub fn new(globs: &[String]) -> Result<Self> {
        let names_files =
            |glob: &&String| !matches!(glob.rsplit('/').next(), Some("*" | "**" | ""));
        Ok(Self {
            all: compile(globs.iter())?,
            by_name: compile(globs.iter().filter(names_files))?,
        })
    }

    pub fn role(&self, path: &str) -> FileRole {
        let is_script = || is_javascript(path) || ANY_FILE_IS_A_TEST.contains(&extension(path));
        if !self.all.is_match(path) {
            FileRole::Other
        } else if is_support(path) {
            FileRole::Support
        } else if NAMED_AS_A_TEST.is_match(path) || self.by_name.is_match(path) || is_script() {
            FileRole::Test
        } else {
            FileRole::Support
        }
    }
}

/// `test_utils.py` and `helpers/sum.test.js` are tests all the same, but nothing in `testdata/` is.
fn is_support(path: &str) -> bool {
    let is_data = path.split('/').any(|it| matches!(it, "testdata" | "fixtures" | "__fixtures__"));
    let is_ruby_helper = path.ends_with("test_helper.rb");
    SUPPORT.is_match(path) && (is_data || is_ruby_helper || !NAMED_AS_A_TEST.is_match(path))
}

/// As in .gitignore, a glob with no slash matches at any depth, and `dir/` is all that is in it.
fn compile<'a>(globs: impl Iterator<Item = &'a String>) -> Result<GlobSet> {
    let invalid = |cause| {
        Error::usage(format!("validation.test-paths: {cause}"))
            .with_next("correct or remove that glob")
    };
    let mut set = GlobSetBuilder::new();
    for glob in globs {
        let anywhere = if glob.trim_end_matches('/').contains('/') { "" } else { "**/" };
        let below = if glob.ends_with('/') { "**" } else { "" };
        let glob =
            format!("{anywhere}{}{below}", glob.trim_start_matches("./").trim_start_matches('/'));
        set.add(GlobBuilder::new(&glob).literal_separator(true).build().map_err(invalid)?);
    }
    set.build().map_err(invalid)
}

/// Whether a path from a tree or a journal stays inside a checkout, and out of its git folder.
pub fn is_safe(path: &str) -> bool {
    let is_plain =
        |part: &str| !matches!(part, "" | "." | "..") && !part.eq_ignore_ascii_case(".git");
    path.split('/').all(is_plain) && !path.contains(|c: char| c.is_control() || c == '\u{fffd}')
}

#[cfg(test)]
mod tests {
    use super::FileRole::*;
    use super::*;
    use crate::config::Config;

    #[test]
    fn the_usual_layouts_are_known() {
        let globs = Config::from_parts("", &[]).unwrap().validation.test_paths;
        let paths = TestPaths::new(&globs).unwrap();
        let cases = [
            (Test, "tests/test_cart.py pkg/cart_test.py tests/test_utils.py shop/tests.py"),
            (
                Test,
                "src/cart.test.ts a/b.spec.jsx test/cart.js src/__tests__/cart.tsx src/helpers/a.test.js",
            ),
            (Test, "cart/cart_test.go tests/cart.rs crates/a/tests/cli/main.rs tests/run.sh"),
            (
                Test,
                "tests/it/cart.rs src/cart/tests.rs Shop.Tests/CartTests.cs Tests/A/CartTests.swift",
            ),
            (
                Test,
                "cart_test.ts cart_test.cc spec/cartSpec.js tests/CartTest.php test/cart_test.exs",
            ),
            (Test, "CartSpec.kt src/androidTest/CartTest.kt"),
            (Test, "src/test/java/a/CartTest.java spec/models/cart_spec.rb test/cart_test.rb"),
            (
                Support,
                "conftest.py tests/__init__.py tests/shop.py tests/data/a.json test/helpers.js",
            ),
            (Support, "cart/testdata/a_test.go tests/common/mod.rs src/__snapshots__/a.snap"),
            (
                Support,
                "src/test/resources/a.xml spec/spec_helper.rb spec/support/a.rb test/test_helper.rb",
            ),
            (Other, "src/cart.py latest/a.py contest.js spec/openapi.yaml src/lib.rs README.md"),
        ];
        for (role, files) in cases {
            files.split(' ').for_each(|path| assert_eq!(paths.role(path), role, "{path}"));
        }
    }

    #[test]
    fn a_glob_that_names_files_makes_them_tests() {
        let paths = TestPaths::new(&["check_*.py".into(), "checks/".into()]).unwrap();
        let roles =
            ["a/check_cart.py", "checks/shop.py", "tests/test_a.py"].map(|it| paths.role(it));
        assert_eq!(roles, [Test, Support, Other]);
    }

    #[test]
    fn a_path_cannot_leave_the_checkout() {
        for path in ["../a", "/a", "a/../../b", ".git/hooks/a", "a/.GIT/config", "a\nb", ""] {
            assert!(!is_safe(path), "{path:?}");
        }
        assert!(is_safe("tests/-a $(b) 'c'.py"));
    }
}
