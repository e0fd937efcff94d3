//! Checks the rules of CONTRIBUTING.md that the compiler does not.

use std::path::{Path, PathBuf};

use regex::Regex;

use crate::config::keys::FORGE_KINDS;

/// What may name a forge outside `forge/`, as a path prefix and the reason.
const MAY_NAME_A_FORGE: [(&str, &str); 12] = [
    ("gate/secrets/", "the formats of credentials"),
    ("process/environment.rs", "which variables hold credentials"),
    ("supervisor/mod.rs", "hides gh's login from a supervised command"),
    ("setup/init.rs", "writes the Actions workflow"),
    ("commands/init.rs", "writes the Actions workflow"),
    ("commands/help.rs", "the manual's list of exit statuses"),
    ("setup/manual/command.rs", "the manual's SEE ALSO"),
    ("config/keys.rs", "the values of forge.kind, and the manual's text"),
    // These are below `forge/`, so they cannot ask it.
    ("git/own_remote.rs", "the remote that gh was told is the default"),
    ("git/watch.rs", "git config keys that an agent must not change"),
    ("journal/upgrade.rs", "earlier versions stored no kind for it"),
    ("journal/format/effect.rs", "the hand-off sentences are a contract"),
];

struct SourceFile {
    /// Relative to `src/`.
    path: String,
    /// With comment lines blanked.
    code: String,
}

impl SourceFile {
    fn new(path: &str, text: &str) -> Self {
        let lines = text.lines().map(|line| if line.trim().starts_with("//") { "" } else { line });
        Self { path: path.into(), code: lines.collect::<Vec<_>>().join("\n") }
    }

    fn module(&self) -> &str {
        self.path.split(['/', '.']).next().unwrap()
    }

    /// The top-level modules that it names, as `crate::a` or `crate::{a, b::c}`.
    fn imports(&self) -> Vec<&str> {
        let mut modules = Vec::new();
        for rest in self.code.split("crate::").skip(1) {
            let (mut depth, mut starts) = (0, vec![rest]);
            for (index, c) in rest.char_indices().take_while(|_| rest.starts_with('{')) {
                depth += i32::from(c == '{') - i32::from(c == '}');
                match (c, depth) {
                    (_, 0) => break,
                    ('{' | ',', 1) => starts.push(rest[index + 1..].trim_start()),
                    _ => {}
                }
            }
            let is_end = |c: char| !c.is_alphanumeric() && c != '_';
            modules.extend(starts.into_iter().filter_map(|start| start.split(is_end).next()));
        }
        modules.retain(|module| !module.is_empty());
        modules
    }

    /// Its lines that name a forge, apart from inline tests, `gh autoforge` and a bot's login.
    fn forge_names(&self) -> Vec<String> {
        let hosted = FORGE_KINDS[..FORGE_KINDS.len() - 1].join("|");
        let name = Regex::new(&format!(r"(?i:{hosted})|\bgh\b|\bGH_|/pull/")).unwrap();
        let allowed = Regex::new(r"\bgh[ -]autoforge|github-actions").unwrap();
        let product = self.code.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let lines = product.lines().zip(1..);
        let found = lines.filter(|(line, _)| name.is_match(&allowed.replace_all(line, "")));
        found.map(|(line, number)| format!("{}:{number}: {}", self.path, line.trim())).collect()
    }
}

fn sources() -> Vec<SourceFile> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("git-autoforge/src");
    let (mut files, mut pending): (_, Vec<PathBuf>) = (Vec::new(), vec![root.clone()]);
    while let Some(path) = pending.pop() {
        let name = path.strip_prefix(&root).unwrap().to_str().unwrap();
        if path.is_dir() {
            pending.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else if name.ends_with(".rs") && !["lib.rs", "main.rs", "layering.rs"].contains(&name) {
            files.push(SourceFile::new(name, &std::fs::read_to_string(&path).unwrap()));
        }
    }
    assert!(files.iter().any(|file| file.path == "git/mod.rs"));
    files
}

#[track_caller]
fn assert_none(violations: &[String], rule: &str) {
    assert!(violations.is_empty(), "{rule}:\n{}", violations.join("\n"));
}

#[test]
fn a_module_imports_only_from_those_below_it() {
    let mut violations = Vec::new();
    let lines = include_str!("lib.rs").lines();
    let order: Vec<_> = lines.filter_map(|it| it.strip_prefix("mod ")?.strip_suffix(';')).collect();
    for file in sources() {
        let above = &order[..order.iter().position(|it| *it == file.module()).expect(&file.path)];
        let upward = file.imports().into_iter().filter(|module| above.contains(module));
        violations.extend(upward.map(|module| format!("{} imports {module}", file.path)));
    }
    assert_none(&violations, "lib.rs lists the modules from top to bottom");
}

#[test]
fn only_the_git_module_runs_git() {
    let runs_git = Regex::new(r#"\.git\(|git_program\(|Cmd::new\("git"\)"#).unwrap();
    let files = sources().into_iter().filter(|file| runs_git.is_match(&file.code));
    let (own, others): (Vec<_>, Vec<_>) =
        files.map(|it| it.path).partition(|it| it.starts_with("git/"));
    assert!(own.iter().any(|path| path == "git/repo.rs"));
    assert_none(&others, "add a function to git/");
}

#[test]
fn the_forge_does_not_import_the_journal() {
    let mut files = sources();
    files.retain(|file| file.module() == "forge" && file.imports().contains(&"journal"));
    let paths: Vec<_> = files.into_iter().map(|file| file.path).collect();
    assert_none(&paths, "a type that both need belongs in model/");
}

#[test]
fn only_the_forge_names_a_forge() {
    let mut files = sources();
    files.retain(|file| !["forge", "simulation"].contains(&file.module()));
    for (prefix, reason) in MAY_NAME_A_FORGE {
        let exempt = files.extract_if(.., |file| file.path.starts_with(prefix));
        let lines = exempt.flat_map(|file| file.forge_names()).count();
        assert!(lines > 0, "{prefix} no longer needs its exception ({reason})");
    }
    let violations: Vec<_> = files.iter().flat_map(SourceFile::forge_names).collect();
    assert_none(&violations, "ask forge::Provider for names, URLs and hints");
}

#[test]
fn the_scan_finds_each_form() {
    let text = "// crate::a, GitHub\nuse crate::{b::{x, y}, c};\nuse crate::d::{x, y};\n\
        f(crate::e::g(), \"gh autoforge\");\nf(\"gh pr view\");";
    let file = SourceFile::new("m/f.rs", text);
    assert_eq!(file.imports(), ["b", "c", "d", "e"]);
    assert_eq!(file.forge_names(), ["m/f.rs:5: f(\"gh pr view\");"]);
}
