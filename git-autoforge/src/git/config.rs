//! git config, as gix reads it.
//!
//! It is read once, when the repository is opened, so what an agent writes there later changes
//! nothing here.

use std::path::PathBuf;

use gix::config::{File, Source};
use regex::Regex;

use super::Repo;
use crate::model::{Error, Result};

/// One value of one key.
#[derive(Debug)]
pub(super) struct Entry {
    /// The section and the name are in lower case.
    pub key: String,
    pub value: String,
    source: Source,
}

/// The options with which gix sees the config files and `git -c` settings that git would see.
pub(super) fn open_options() -> gix::open::Options {
    let mut permissions = gix::open::Permissions::all();
    // Apple's git has a further config file, which gix can find only by starting git.
    permissions.config.git_binary = cfg!(target_os = "macos");
    let settings = std::env::var("GIT_CONFIG_PARAMETERS").map(|text| command_line_settings(&text));
    let options = gix::open::Options::default().permissions(permissions).lossy_config(true);
    let options = options.cli_overrides(settings.unwrap_or_default());
    match system_file() {
        Some(file) => options.system_config_path(file),
        None => options,
    }
}

/// The system's config file, which is in the prefix where git is installed. gix knows only
/// `/etc/gitconfig` and the variable, and asking git would take as long as checking a push.
fn system_file() -> Option<PathBuf> {
    if std::env::var_os("GIT_CONFIG_SYSTEM").is_some() {
        return None;
    }
    let git = which::which("git").ok()?.canonicalize().ok()?;
    git.ancestors().map(|prefix| prefix.join("etc/gitconfig")).find(|file| file.is_file())
}

/// Reads the variable in which git passes its `-c` options on, which gix does not know.
fn command_line_settings(text: &str) -> Vec<String> {
    // git writes a key that has no value as `'key'=`, and an empty value as `'key'=''`.
    let text = format!("{text} ").replace("'= ", "' ");
    shlex::split(&text).unwrap_or_default()
}

/// The entries in order of rising precedence, without those that gix adds for itself.
pub(super) fn entries_in(file: &File) -> Vec<Entry> {
    let mut entries = Vec::new();
    for section in file.sections() {
        let (header, source) = (section.header(), section.meta().source);
        if matches!(source, Source::Api | Source::EnvOverride) {
            continue;
        }
        let mut prefix = header.name().to_string().to_lowercase();
        match header.subsection_name().map(|name| name.to_string()) {
            Some(name) if header.is_legacy() => prefix += &format!(".{}", name.to_lowercase()),
            Some(name) => prefix += &format!(".{name}"),
            None => {}
        }
        for (name, value) in section.body() {
            // A key with no value is git's way to write `true`.
            let is_bare = value.is_empty() && section.value_implicit(&name) == Some(None);
            let value = if is_bare { "true".to_owned() } else { value.to_string() };
            entries.push(Entry { key: format!("{prefix}.{}", name.to_lowercase()), value, source });
        }
    }
    entries
}

impl Repo {
    /// Every value of a key, whose section and name are given in lower case.
    pub fn config_values(&self, key: &str) -> Vec<&str> {
        let entries = self.config().iter().filter(|entry| entry.key == key);
        entries.map(|entry| entry.value.as_str()).collect()
    }

    /// The value of a key that has the highest precedence.
    pub fn config_value(&self, key: &str) -> Result<Option<String>> {
        Ok(self.config_values(key).pop().map(String::from))
    }

    /// The subsection and value of each `section.<subsection>.name`.
    pub fn config_each(&self, section: &str, name: &str) -> Vec<(&str, &str)> {
        let entries = self.config().iter().filter_map(|Entry { key, value, .. }| {
            let middle = key.strip_prefix(section)?.strip_suffix(name)?;
            Some((middle.strip_prefix('.')?.strip_suffix('.')?, value.as_str()))
        });
        entries.collect()
    }

    /// Every key that matches a regular expression, with its value, in order of rising precedence.
    pub fn config_entries(&self, key_pattern: &str) -> Result<Vec<(String, String)>> {
        let wanted = Regex::new(key_pattern).map_err(Error::usage)?;
        Ok(pairs(self.config(), |key| wanted.is_match(key)))
    }

    /// The `autoforge.*` entries.
    pub fn overrides(&self) -> Vec<(String, String)> {
        pairs(self.config(), |key| key.starts_with("autoforge."))
    }

    /// Whether the key's value comes from this clone's own config or from the command line.
    pub fn is_set_for_this_clone(&self, key: &str) -> Result<bool> {
        let source = self.config().iter().rfind(|entry| entry.key == key).map(|entry| entry.source);
        Ok(matches!(source, Some(Source::Local | Source::Worktree | Source::Env | Source::Cli)))
    }
}

/// As [`Repo::config_entries`], for a command that runs with no repository.
pub fn config_entries_outside_a_repo(key_pattern: &str) -> Result<Vec<(String, String)>> {
    let file = gix::config(None, &open_options()).map_err(|cause| unreadable_config(&cause))?;
    let wanted = Regex::new(key_pattern).map_err(Error::usage)?;
    Ok(pairs(&entries_in(&file), |key| wanted.is_match(key)))
}

pub(super) fn unreadable_config(cause: &gix::Error) -> Error {
    Error::usage(format!("could not read git config: {}", cause.probable_cause()))
        .with_next("`git config --list` names the file and the line")
}

fn pairs(entries: &[Entry], is_wanted: impl Fn(&str) -> bool) -> Vec<(String, String)> {
    let wanted = entries.iter().filter(|entry| is_wanted(&entry.key));
    wanted.map(|entry| (entry.key.clone(), entry.value.clone())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_of_a_command_line_setting_is_read() {
        let text = r"'a.b'='it'\''s so' 'a.empty'='' 'a.bare'= 'a.old=1' 'a.last'=";
        let expected = ["a.b=it's so", "a.empty=", "a.bare", "a.old=1", "a.last"];
        assert_eq!(command_line_settings(text), expected);
    }

    #[test]
    fn a_file_has_the_entries_that_git_lists() {
        let text = "\u{feff}[A]\r\n\tBare\r\n\tEmpty =\r\n[b \"Sub.X\"] key = \"a;b\" c ; note\n\
            key = one\\\n two\\n\n[c.Old]\nkey=1";
        let listing = crate::git::git_program().args(["config", "-zl", "-f", "-"]).stdin(text);
        let listing = listing.read("list").unwrap().text();
        let listed = listing.split_terminator('\0');
        let listed = listed.map(|entry| entry.split_once('\n').unwrap_or((entry, "true")));
        let source = gix::config::file::Metadata::from(Source::Local);
        let file = File::from_bytes_no_includes(text.as_bytes(), source, Default::default());
        let entries = entries_in(&file.unwrap());
        let read = entries.iter().map(|entry| (entry.key.as_str(), entry.value.as_str()));
        assert_eq!(Vec::from_iter(read), Vec::from_iter(listed));
    }
}
