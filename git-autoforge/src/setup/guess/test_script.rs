//! `validation.test`, put together from the test runners of the projects.

use std::fmt::Write;

use super::folder::Folder;
use crate::model::text::shell_word;

/// A script that runs test files and test names in one folder.
pub struct Runner<'a> {
    folder: Folder<'a>,
    script: String,
}

impl<'a> Runner<'a> {
    /// `template` is one of `test_commands/`, in which `RUNNER` stands for the program.
    pub fn new(folder: Folder<'a>, template: &str, program: &str) -> Self {
        let (_shellcheck_directive, script) = template.split_once('\n').unwrap_or_default();
        Self { folder, script: script.replace("RUNNER", program) }
    }
}

/// The first runner of each folder is used.
pub fn compose<'a>(runners: impl Iterator<Item = &'a Runner<'a>>) -> Option<String> {
    let mut runners: Vec<_> = runners.collect();
    runners.sort_by_key(|runner| runner.folder.path());
    runners.dedup_by_key(|runner| runner.folder.path());
    match runners[..] {
        [] => None,
        [only] if only.folder.is_top() => Some(only.script.clone()),
        _ => Some(by_folder(&runners)),
    }
}

/// A path goes to the runner of its folder. A bare name is tried in each folder until it passes.
fn by_folder(runners: &[&Runner<'_>]) -> String {
    let mut scripts: Vec<&str> = Vec::new();
    let (mut cases, mut anywhere) = (Vec::new(), Vec::new());
    for Runner { folder, script } in runners {
        if !scripts.contains(&script.as_str()) {
            scripts.push(script);
        }
        let number = scripts.iter().take_while(|it| *it != script).count() + 1;
        let path = shell_word(if folder.is_top() { "." } else { folder.path() });
        anywhere.push(format!(r#"runner_{number} {path} "$name""#));
        if !folder.is_top() {
            cases.push(format!("  {path}/*) runner_{number} {path} \"${{name#{path}/}}\" ;;\n"));
        }
    }
    // A folder must come before those that contain it.
    cases.reverse();
    if runners[0].folder.is_top() {
        cases.push(format!("  *) if [ -f \"$name\" ]; then {}; else", anywhere[0]));
        cases.push(format!("\n    {}\n  fi ;;\n", anywhere.join(" ||\n    ")));
    } else {
        cases.push(format!("  *) {} ;;\n", anywhere.join(" ||\n    ")));
    }

    let mut text = String::new();
    for (script, number) in scripts.iter().zip(1..) {
        let body: String = script.lines().map(|line| format!("  {line}\n")).collect();
        let _ = write!(text, "runner_{number}() (\n  cd \"./$1\" && shift || exit\n{body})\n");
    }
    format!("{text}for name; do\n  case $name in\n{}  esac || exit\ndone\n", cases.concat())
}
