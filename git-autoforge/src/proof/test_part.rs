//! The part of a file that belongs to the tests, and goes with them to another commit.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value};

use super::syntax::{blanked, first_rust_item, rust_test_items};
use super::test_files::{FileRole, TestPaths, is_safe};
use super::tree::{extension, file_name};

/// Files that hold nothing but a test runner's settings.
static SETTINGS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?x) ^( \.?pytest\.(ini|toml) | (jest|vitest)\.(config|setup|workspace)\.[\w.]+
                | vite\.config\.\w+ | setupTests\.\w+ | \.mocharc\.\w+ | \.rspec | phpunit\.xml(\.dist)? )$",
    )
    .unwrap()
});

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Whole,
    /// The `#[cfg(test)]` items of a Rust source file.
    Inline,
    /// The runner's keys in `package.json`.
    Json,
    /// The runner's keys in `pyproject.toml` or `Cargo.toml`.
    Toml,
    /// pytest's section of `setup.cfg` or `tox.ini`.
    Ini,
}

/// Whether a file may hold a test runner's settings.
pub fn has_settings(path: &str) -> bool {
    let name = file_name(path);
    SETTINGS.is_match(name) || Part::of_manifest(name).is_some() || name == "conftest.py"
}

impl Part {
    pub fn of(paths: &TestPaths, path: &str) -> Option<Self> {
        if !is_safe(path) {
            None
        } else if paths.role(path) != FileRole::Other || SETTINGS.is_match(file_name(path)) {
            Some(Self::Whole)
        } else if extension(path) == "rs" {
            Some(Self::Inline)
        } else {
            Self::of_manifest(file_name(path))
        }
    }

    fn of_manifest(name: &str) -> Option<Self> {
        match name {
            "package.json" => Some(Self::Json),
            "pyproject.toml" | "Cargo.toml" => Some(Self::Toml),
            "setup.cfg" | "tox.ini" => Some(Self::Ini),
            _ => None,
        }
    }

    /// `None` if the file has no such part.
    pub fn extract(self, content: Vec<u8>) -> Option<Vec<u8>> {
        if self == Self::Whole {
            return Some(content);
        }
        let (_, part) = self.split(str::from_utf8(&content).ok()?)?;
        (!part.is_empty()).then(|| part.into_bytes())
    }

    /// The file with `part` in place of its own. `None` if it cannot be parsed.
    pub fn replace(self, text: &str, part: &str) -> Option<String> {
        let (rest, _) = self.split(text)?;
        if self == Self::Inline {
            // A macro can be used only below its definition.
            let mut macros = rust_test_items(part);
            macros.retain(|bytes| {
                let head = part[bytes.clone()].split('{').next().unwrap_or_default();
                head.contains("macro_rules!") || head.contains("#[macro_use]")
            });
            let first: String = macros.iter().flat_map(|it| [&part[it.clone()], "\n"]).collect();
            let (top, items) = rest.split_at(first_rust_item(&rest));
            return Some(format!("{top}\n{first}{items}\n{}", blanked(part, macros)));
        }
        if !matches!(self, Self::Json | Self::Toml) {
            return Some(format!("{rest}\n{part}"));
        }
        let mut document: Value = serde_json::from_str(&rest).ok()?;
        let keys: Vec<(String, String, Value)> = serde_json::from_str(part).unwrap_or_default();
        for (table, key, value) in keys {
            let top = document.as_object_mut()?;
            let table = match table.as_str() {
                "" => top,
                name => top.entry(name).or_insert(Map::new().into()).as_object_mut()?,
            };
            table.insert(key, value);
        }
        if self == Self::Json {
            Some(format!("{document:#}\n"))
        } else {
            toml::to_string(&document).ok()
        }
    }

    /// The file without its part, and the part. For a manifest, both are JSON.
    fn split(self, text: &str) -> Option<(String, String)> {
        let text = text.trim_start_matches('\u{feff}');
        match self {
            Self::Whole => Some((String::new(), text.into())),
            Self::Inline => {
                let items = rust_test_items(text);
                let part = items.iter().flat_map(|bytes| [&text[bytes.clone()], "\n"]).collect();
                Some((blanked(text, items), part))
            }
            Self::Json => split_keys(serde_json::from_str(text).ok()?),
            Self::Toml => split_keys(toml::from_str(text).ok()?),
            Self::Ini => {
                let mut is_pytests = false;
                let (part, rest) = text.split_inclusive('\n').partition(|line| {
                    if line.starts_with('[') {
                        is_pytests = matches!(line.trim(), "[pytest]" | "[tool:pytest]");
                    }
                    is_pytests
                });
                Some((rest, part))
            }
        }
    }
}

fn split_keys(mut document: Value) -> Option<(String, String)> {
    let mut taken = Vec::new();
    for name in ["", "scripts", "tool", "package", "lib"] {
        let table = if name.is_empty() { Some(&mut document) } else { document.get_mut(name) };
        let Some(table) = table.and_then(Value::as_object_mut) else { continue };
        table.retain(|key, value| {
            let is_for_tests = match (name, key.as_str()) {
                ("scripts", script) => script.contains("test"),
                ("", "jest" | "mocha" | "test")
                | ("tool", "pytest")
                | ("package", "autotests")
                | ("lib", "test" | "harness") => true,
                _ => false,
            };
            taken.extend(is_for_tests.then(|| (name, key.clone(), value.clone())));
            !is_for_tests
        });
    }
    let part = if taken.is_empty() { String::new() } else { serde_json::to_string(&taken).ok()? };
    Some((document.to_string(), part))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn carried(part: Part, from: &str, onto: &str) -> String {
        let taken = String::from_utf8(part.extract(from.into()).unwrap_or_default()).unwrap();
        part.replace(onto, &taken).unwrap().split_whitespace().collect()
    }

    #[test]
    fn only_the_tests_part_of_a_file_is_carried() {
        let from = r#"{"scripts": {"test": "jest", "build": "a"}}"#;
        let onto = r#"{"jest": {"roots": []}, "scripts": {"test": "jest b", "build": "b"}}"#;
        assert_eq!(carried(Part::Json, from, onto), r#"{"scripts":{"build":"b","test":"jest"}}"#);
        let onto = "[project]\nname = 'b'\n[tool.pytest.ini_options]\naddopts = '-k b'\n";
        assert_eq!(
            carried(Part::Toml, "[project]\nname = 'a'", onto),
            r#"[project]name="b"[tool]"#
        );
        let onto = "[tool:pytest]\r\nb = 1\r\n[flake8]\r\nc = 1\r\n";
        assert_eq!(carried(Part::Ini, "[tool:pytest]\na = 1", onto), "[flake8]c=1[tool:pytest]a=1");
        let file = |name: &str| format!("fn {name}() {{}}\n#[cfg(test)]\nmod {name} {{}}\n");
        assert_eq!(carried(Part::Inline, &file("a"), &file("b")), "fnb(){}#[cfg(test)]moda{}");
        assert_eq!(
            carried(Part::Inline, "#[cfg(test)]\nmacro_rules! m {}", "#![no_std]\nmod b;"),
            "#![no_std]#[cfg(test)]macro_rules!m{}modb;"
        );
    }
}
