//! The gate as a script of lefthook's.
//!
//! It cannot be one of lefthook's commands or `run` jobs. Those are skipped when the checked-out
//! branch changes no file, whatever is being pushed.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::managers::{COMMAND, Coverage, command};
use crate::model::{IoContext, Result};

const SCRIPT: &str = "autoforge.sh";
const MUST_BE_INSTALLED: &str = "assert_lefthook_installed";

pub struct Lefthook {
    /// The main config, which may not exist yet.
    pub file: PathBuf,
    pub script: PathBuf,
    /// The main config, and then the user's own.
    configs: [Value; 2],
}

impl Lefthook {
    pub fn read(top: &Path) -> Self {
        let files = ["lefthook", "lefthook-local"].map(|stem| find_config(top, stem));
        let configs = files.each_ref().map(|file| parse(file));
        let folder = configs[0]["source_dir"].as_str().unwrap_or(".lefthook");
        let ([file, _], script) = (files, top.join(folder).join("pre-push").join(SCRIPT));
        Self { file, script, configs }
    }

    fn setting(&self, pointer: &str) -> Option<&Value> {
        self.configs.iter().rev().find_map(|config| config.pointer(pointer))
    }

    fn is_on(&self, pointer: &str) -> bool {
        self.setting(pointer).is_some_and(|value| *value != false)
    }

    pub fn lines(&self) -> String {
        let hook = format!(
            "pre-push:\n  scripts:\n    {SCRIPT}:\n      runner: sh\n      use_stdin: true"
        );
        match self.is_on(&format!("/{MUST_BE_INSTALLED}")) {
            true => hook,
            false => format!("{MUST_BE_INSTALLED}: true\n{hook}"),
        }
    }

    /// Writes the script, unless the user has one of their own by that name.
    pub fn write_script(&self, validate: bool) -> Result<()> {
        let text = |validate| format!("#!/bin/sh\nexec {} \"$@\"\n", command(validate));
        if std::fs::read_to_string(&self.script).is_ok_and(|present| present != text(!validate)) {
            return Ok(());
        }
        std::fs::create_dir_all(self.script.parent().unwrap_or(&self.script))
            .and_then(|()| std::fs::write(&self.script, text(validate)))
            .and_then(|()| std::fs::set_permissions(&self.script, PermissionsExt::from_mode(0o755)))
            .while_trying("write", &self.script)
    }

    /// `script` is how much the script checks when it is run.
    pub fn coverage(&self, script: Coverage) -> Coverage {
        let entry = format!("/pre-push/scripts/{SCRIPT}");
        let may_skip = |at: &str| {
            ["skip", "only", "exclude_tags"].iter().any(|key| self.is_on(&format!("{at}/{key}")))
        };
        let gap = if self.setting(&entry).is_none() {
            if !self.configs.iter().any(|config| config.to_string().contains(COMMAND)) {
                return Coverage::None;
            }
            "lefthook skips a command when the checked-out branch changes no file"
        } else if !self.is_on(&format!("{entry}/use_stdin")) {
            "without `use_stdin: true`, lefthook does not say what is pushed"
        } else if may_skip("/pre-push") || may_skip(&entry) {
            "`skip`, `only` or `exclude_tags` lets lefthook leave it out"
        } else if !self.is_on(&format!("/{MUST_BE_INSTALLED}")) {
            "without `assert_lefthook_installed: true`, a push passes when lefthook is not found"
        } else {
            return script;
        };
        Coverage::Partial(gap.into())
    }
}

fn find_config(top: &Path, stem: &str) -> PathBuf {
    let names = ["yml", "yaml", "toml", "json"].into_iter().flat_map(|extension| {
        ["", ".", ".config/"].map(|prefix| top.join(format!("{prefix}{stem}.{extension}")))
    });
    names.into_iter().find(|file| file.exists()).unwrap_or_else(|| top.join(format!("{stem}.yml")))
}

/// A file that cannot be read has no settings, so it never counts as running the gate.
fn parse(file: &Path) -> Value {
    let text = std::fs::read_to_string(file).unwrap_or_default();
    let text = text.trim_start_matches('\u{feff}');
    match file.extension().and_then(|extension| extension.to_str()) {
        Some("toml") => toml::from_str(text).unwrap_or_default(),
        Some("json") => serde_json::from_str(text).unwrap_or_default(),
        _ => yaml_mappings(text),
    }
}

/// The keys of YAML that is written one key to a line, which is all that is needed here.
fn yaml_mappings(text: &str) -> Value {
    let (mut root, mut path) = (Value::Null, Vec::<(usize, &str)>::new());
    for line in text.lines().filter(|line| !line.trim_start().starts_with('#')) {
        let line = line.split(" #").next().unwrap_or_default();
        let Some((key, value)) = line.split_once(':') else { continue };
        let indent = key.len() - key.trim_start().len();
        let [key, value] = [key, value].map(|text| text.trim().trim_matches(['"', '\'']));
        path.retain(|(outer, _)| *outer < indent);
        path.push((indent, key));
        let place = path.iter().fold(&mut root, |parent, (_, key)| {
            if !parent.is_object() {
                *parent = Value::Null;
            }
            &mut parent[*key]
        });
        *place = value.parse().map_or_else(|_| value.into(), Value::Bool);
    }
    root
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_script_that_always_runs_with_its_input_is_the_whole_gate() {
        let coverage = |files: &[(&str, &str)]| {
            let top = tempfile::tempdir().unwrap();
            files
                .iter()
                .for_each(|(name, text)| std::fs::write(top.path().join(name), text).unwrap());
            Lefthook::read(top.path()).coverage(Coverage::Whole)
        };
        let whole = Lefthook::read(Path::new("/nowhere")).lines();
        let as_saved = format!("\u{feff}{whole} # note\n  skip: false\n").replace('\n', "\r\n");
        let as_toml =
            "assert_lefthook_installed = true\n[pre-push.scripts.'autoforge.sh']\nuse_stdin = true";
        for file in
            [("lefthook.yml", &*whole), (".lefthook.yaml", &as_saved), ("lefthook.toml", as_toml)]
        {
            assert_eq!(coverage(&[file]), Coverage::Whole, "{file:?}");
        }
        assert_eq!(
            coverage(&[("lefthook.yml", &whole.replace("pre-push", "pre-commit"))]),
            Coverage::None
        );
        for text in [
            format!("pre-push:\n  commands:\n    a:\n      run: git {COMMAND}"),
            format!("pre-push:\n  jobs:\n    - run: git {COMMAND}"),
            whole.replace("use_stdin", "# use_stdin"),
            whole.replace("installed: true", "installed: false"),
            format!("{whole}\n      only:\n        - ref: main"),
            format!("{whole}\n  skip:\n  - merge"),
        ] {
            assert!(matches!(coverage(&[("lefthook.yml", &text)]), Coverage::Partial(_)), "{text}");
        }
        let local = ("lefthook-local.yml", "pre-push:\n  skip: true");
        assert!(matches!(coverage(&[("lefthook.yml", &whole), local]), Coverage::Partial(_)));
    }
}
