//! Guesses which of a change's files need which others, from the names on the lines that it adds.
//!
//! It parses no language. A wrong guess costs only a worse proposal, since each part is validated.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

/// Only at the start of a line, because the names of methods and variables are too common.
static DEFINITION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?x) ^(?: (?:(?:pub(?:\(\w+\))?|export|default|async|public|abstract|final)\s+)*
                    (?:def|class|func|fn|function|struct|enum|trait|interface|type|const|static|var)\s+
                    (?:\([^)]*\)\s*)? (\w{4,})
                  | ([A-Z][A-Z0-9_]{3,})\s*[:=] )",
    )
    .unwrap()
});

static IMPORT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"^\s*(?:(?:pub\S*\s+)?(?:import|from|use|mod|source|\.|#include)\s|"[\w./-]+"$)|\b(?:from|require\(|import\()\s*['"]"#)
        .unwrap()
});

/// A name with an extension, as in `render("error.html")`.
static FILE_NAME: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[\w-]+(?:\.[\w-]+)+").unwrap());

/// The first extension of a language whose files can use one another, if the path has one of them.
pub(super) fn language(path: &str) -> Option<&'static str> {
    const LANGUAGES: [&str; 12] = [
        "py pyi",
        "js jsx mjs cjs ts tsx mts cts vue svelte",
        "go",
        "rs",
        "java kt scala",
        "c h cc cpp hpp",
        "cs",
        "rb",
        "php",
        "swift",
        "sh bash",
        "html htm",
    ];
    let (_, extension) = path.rsplit_once('.')?;
    LANGUAGES.into_iter().find(|all| all.split(' ').any(|it| it == extension))?.split(' ').next()
}

/// A file before and after the change. One that is new has no text before.
pub(super) struct Versions<'a> {
    pub path: &'a str,
    pub before: Option<String>,
    pub after: String,
}

impl Versions<'_> {
    pub fn added_lines(&self) -> impl Iterator<Item = &str> {
        let known: HashSet<_> = self.before.iter().flat_map(|text| text.lines()).collect();
        self.after.lines().filter(move |line| !known.contains(line))
    }

    /// Prose and data have none.
    fn added_code(&self) -> impl Iterator<Item = &str> {
        let is_comment = |line: &str| {
            ["# ", "//", "/*", "* "].iter().any(|it| line.trim_start().starts_with(it))
        };
        language(self.path)
            .map(|_| self.added_lines())
            .into_iter()
            .flatten()
            .filter(move |line| !is_comment(line))
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// The name by which other files refer to it.
pub(super) fn module_name(path: &str) -> &str {
    let mut names = path.rsplit('/');
    let stem = names
        .next()
        .unwrap_or_default()
        .trim_start_matches('.')
        .split('.')
        .next()
        .unwrap_or_default();
    let stands_for_its_folder = matches!(stem, "mod" | "__init__" | "index" | "main" | "lib");
    names.next().filter(|_| stands_for_its_folder).unwrap_or(stem)
}

/// For each file, the indexes of those that it seems to need.
pub(super) fn of(files: &[Versions<'_>]) -> Vec<BTreeSet<usize>> {
    let [mut definers, mut modules, mut names] = [(); 3].map(|()| HashMap::<_, BTreeSet<_>>::new());
    for (index, file) in files.iter().enumerate() {
        let defined = file.added_code().filter_map(|line| DEFINITION.captures(line));
        for name in defined.filter_map(|it| Some(it.get(1).or(it.get(2))?.as_str())) {
            definers.entry(name).or_default().insert(index);
        }
        if file.before.is_none() {
            names
                .entry(file.path.rsplit('/').next().unwrap_or_default())
                .or_default()
                .insert(index);
            if language(file.path).is_some() {
                modules.entry(module_name(file.path)).or_default().insert(index);
            }
        }
    }
    // A name that the base had already, or that several files have, says nothing.
    let old: HashSet<_> =
        files.iter().flat_map(|file| &file.before).flat_map(|it| words(it)).collect();
    definers.retain(|name, _| !old.contains(name));
    [&mut definers, &mut modules, &mut names]
        .into_iter()
        .for_each(|it| it.retain(|_, files| files.len() == 1));
    let needs = |(index, file): (usize, &Versions<'_>)| {
        let (mut needed, own) = (BTreeSet::new(), language(file.path));
        for line in file.added_code() {
            for table in
                [Some(&definers), IMPORT.is_match(line).then_some(&modules)].into_iter().flatten()
            {
                let found = words(line).filter_map(|word| table.get(word)).flatten();
                needed.extend(found.filter(|&&other| language(files[other].path) == own));
            }
            needed.extend(
                FILE_NAME.find_iter(line).filter_map(|it| names.get(it.as_str())).flatten(),
            );
        }
        needed.remove(&index);
        needed
    };
    files.iter().enumerate().map(needs).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn imports_and_new_names_are_followed() {
        let file = |path, before: Option<&str>, after: &str| Versions {
            path,
            before: before.map(String::from),
            after: after.into(),
        };
        let files = [
            file(
                "app.py",
                Some("import os\n"),
                "import os\nfrom export import csv\n# see parse_row\n",
            ),
            file(
                "export/__init__.py",
                None,
                "def write_all():\n    LIMIT_ROWS\n    export = open('t/row.html')\n",
            ),
            file(
                "rows.py",
                Some("def total(): pass\n"),
                "def parse_row(): pass\ndef total(n): pass\n",
            ),
            file("limits.py", None, "LIMIT_ROWS = 5\ntotal()\n"),
            file("view.js", None, "const { a } = require('./limits');\nrow.parse_row()\n"),
            file("t/row.html", None, "<script src=\"view.js\">"),
            file("dump.json", None, "LIMIT_ROWS view.js"),
        ];
        let needs: Vec<Vec<_>> = of(&files).into_iter().map(Vec::from_iter).collect();
        assert_eq!(needs, [vec![1], vec![3, 5], vec![], vec![], vec![], vec![4], vec![]]);
    }
}
