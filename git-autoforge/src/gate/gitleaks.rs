//! The paths that a team has exempted in its settings for gitleaks.

use regex::Regex;
use serde::Deserialize;

use super::Violation;
use crate::model::Result;

pub const FILE_NAME: &str = ".gitleaks.toml";

/// gitleaks reads its keys in any case.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Settings {
    #[serde(alias = "Allowlist", alias = "allowList", alias = "AllowList")]
    allowlist: Option<Allowlist>,
    #[serde(alias = "Allowlists", alias = "allowLists", alias = "AllowLists")]
    allowlists: Vec<Allowlist>,
    /// The name in older releases, which gitleaks itself no longer reads.
    whitelist: Option<Allowlist>,
    /// A rule has allow-lists in the same form.
    rules: Vec<Settings>,
    extend: Extend,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Allowlist {
    #[serde(alias = "Paths")]
    paths: Vec<String>,
    /// Also from older releases.
    files: Vec<String>,
    #[serde(alias = "Condition")]
    condition: String,
    #[serde(rename = "targetRules", alias = "targetrules", alias = "TargetRules")]
    target_rules: Vec<String>,
    /// The other criteria, and the description.
    #[serde(flatten)]
    rest: toml::Table,
}

#[derive(Default, Deserialize)]
struct Extend {
    path: Option<String>,
}

impl Settings {
    fn lists(&self) -> impl Iterator<Item = &Allowlist> {
        self.allowlist.iter().chain(&self.allowlists)
    }
}

impl Allowlist {
    fn exempts_whole_files(&self) -> bool {
        let needs_all = self.condition.eq_ignore_ascii_case("and") || self.condition == "&&";
        let has_criteria =
            self.rest.values().any(|it| it.as_array().is_some_and(|it| !it.is_empty()));
        self.target_rules.is_empty() && !(needs_all && has_criteria)
    }
}

/// Removes the findings in files that are exempt from all rules. Returns a warning for each other
/// setting that might have removed one.
///
/// `read` gives the file's text, and is only called if it can matter: a push with no findings does
/// not pay for it, and is not stopped by a mistake in another program's file.
pub fn apply(
    findings: &mut Vec<Violation>,
    read: impl FnOnce() -> Result<Option<String>>,
) -> Vec<String> {
    let paths = |findings: &[Violation]| -> Vec<String> {
        findings.iter().filter_map(|finding| finding.path.clone()).collect()
    };
    if paths(findings).is_empty() {
        return Vec::new();
    }
    let settings = match read().map_err(|error| error.message).and_then(parse) {
        Ok(settings) => settings,
        Err(cause) => return vec![format!("{FILE_NAME} was ignored: {cause}")],
    };
    let global = settings.lists().map(|list| (list, list.exempts_whole_files()));
    let of_rules = settings.rules.iter().flat_map(Settings::lists).map(|list| (list, false));
    let (mut warnings, mut partial) = (Vec::new(), Vec::new());
    let old = settings.whitelist.iter().map(|list| (list, false));
    for (list, is_whole) in global.chain(of_rules).chain(old) {
        let files = list.files.iter().map(|pattern| (pattern, false));
        for (pattern, is_whole) in list.paths.iter().map(|it| (it, is_whole)).chain(files) {
            match Regex::new(pattern) {
                Ok(regex) if is_whole => {
                    findings.retain(|it| it.path.as_ref().is_none_or(|path| !regex.is_match(path)));
                }
                Ok(regex) => partial.push(regex),
                Err(_) => warnings.push(format!(
                    "{FILE_NAME}: the path {pattern:?} was ignored, as it is not a valid regular expression"
                )),
            }
        }
    }
    let left = paths(findings);
    if left.is_empty() {
        return Vec::new();
    }
    let remedy = "to skip a file, add it to gate.allow-paths";
    if let Some(path) = left.iter().find(|path| partial.iter().any(|regex| regex.is_match(path))) {
        warnings.push(format!(
            "{FILE_NAME} exempts {path} only for some rules or values, or in an old format, so that was ignored; {remedy}"
        ));
    }
    if let Some(other) = settings.extend.path {
        warnings.push(format!("{FILE_NAME} extends {other}, which was not read; {remedy}"));
    }
    warnings
}

fn parse(text: Option<String>) -> Result<Settings, String> {
    let text = text.unwrap_or_default();
    toml::from_str(&text).map_err(|cause| {
        let before = text.bytes().take(cause.span().map_or(0, |span| span.start));
        format!("line {}: {}", before.filter(|&b| b == b'\n').count() + 1, cause.message())
    })
}
