//! The agents that need no configuration: how each is started, and how its stream is read.

mod claude;
mod codex;
mod gemini;
mod opencode;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use regex::Regex;
use serde_json::{Map, Value};

use super::events::Event;
use crate::model::Result;
use crate::process::Environment;
use crate::sandbox::{Access, Confinement};

/// In the order in which they are looked for on PATH.
pub const PRESETS: [&dyn Preset; 4] =
    [&claude::Claude, &codex::Codex, &opencode::Opencode, &gemini::Gemini];

/// What the file tools' MCP server is called in every agent's settings.
const FILE_TOOLS: &str = "autoforge";

/// What the hooks in an agent's settings usually run from its folder.
const SCRIPTS: &[&str] = &["bin", "hooks", "scripts", "*.{sh,py,js,mjs,cjs,ts}"];

pub trait Preset: Sync {
    /// Also the name of its program.
    fn name(&self) -> &'static str;

    fn package(&self) -> &'static str;

    fn how_to_log_in(&self) -> &'static str;

    /// Names or globs of the variables that it gets although they look like credentials.
    fn login_variables(&self) -> Vec<&'static str>;

    /// Whether its events give a cost. They all give tokens.
    fn reports_cost(&self) -> bool {
        false
    }

    fn prepare(&self, request: &Request, launch: &mut Launch) -> Result<()>;

    /// The prompt with a backslash wherever the program would take text for a file to include.
    fn escape(&self, prompt: &str) -> String;

    /// What one JSON line of its stdout says.
    fn events(&self, line: &Value) -> Vec<Event>;

    /// What a line of its stderr says that stdout does not.
    fn error_in(&self, _line: &str) -> Option<Event> {
        None
    }

    /// The cause of a failure, where only the exit status or stderr shows it.
    fn explain(&self, _exit_code: i32, _stderr: &str) -> Option<String> {
        None
    }

    /// Where it keeps conversations, if they cannot be sent to [`Request::store`]. In the
    /// sandbox, a folder of the transaction is shown there.
    fn conversation_store(&self) -> Option<PathBuf> {
        None
    }
}

pub struct Request<'a> {
    pub worktree: &'a Path,
    pub context: &'a Path,
    pub model: Option<&'a str>,
    pub extra_args: &'a [String],
    pub resume: Option<&'a str>,
    /// The MCP server's program and arguments.
    pub file_tools: Option<Vec<String>>,
    /// US dollars, for a program that can stop itself there.
    pub cost_left: Option<f64>,
    /// For its conversations. Earlier runs could write here, so we never do.
    pub store: &'a Path,
    /// For files that only this run needs. It does not exist yet.
    pub settings: &'a Path,
}

/// A command that is being built.
pub struct Launch {
    pub argv: Vec<OsString>,
    pub environment: Environment,
    pub confinement: Confinement,
}

impl Launch {
    pub fn args(&mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) {
        self.argv.extend(args.into_iter().map(|arg| arg.as_ref().to_owned()));
    }

    fn option(&mut self, flag: &str, value: Option<impl AsRef<OsStr>>) {
        if let Some(value) = value {
            self.args([flag.as_ref(), value.as_ref()]);
        }
    }

    fn set_env(&mut self, name: &str, value: impl AsRef<OsStr>) {
        self.environment = self.environment.clone().with(name, value);
    }

    fn unset_env(&mut self, name: &str) {
        self.environment = self.environment.clone().without(name);
    }

    /// Gives the agent a private folder in place of its own. That has a copy of the `login` file,
    /// and shows the user's `settings`, which are globs, and the scripts that those may name.
    fn lend_folder(&mut self, folder: &Path, login: &str, settings: &[&str]) {
        self.confinement.lend_login(folder.join(login));
        self.confinement.view.show_entries(folder, &[settings, SCRIPTS].concat());
    }

    /// Shows the file that a variable names, if the agent gets that variable.
    fn show_file_named_by(&mut self, variable: &str) {
        if let Some(file) = self.environment.get(variable) {
            self.confinement.view.set(file, Access::Read);
        }
    }

    /// Shows a file with only what `filter` leaves of its text.
    fn show_part_of(&mut self, file: &Path, filter: impl FnOnce(&str) -> Option<String>) {
        if let Some(text) = std::fs::read_to_string(file).ok().and_then(|text| filter(&text)) {
            self.confinement.view.set(file, Access::Text(text));
        }
    }
}

/// Parses a JSON object that may have comments and trailing commas, as agents' settings do.
fn parse_settings(text: &str) -> serde_json::Result<Map<String, Value>> {
    let without = |text: &str, pattern: &str, kept: &str| {
        let string_or_pattern = Regex::new(&format!(r#"("(?:[^"\\]|\\.)*")|{pattern}"#));
        string_or_pattern.expect("the pattern is valid").replace_all(text, kept).into_owned()
    };
    let text = without(text.trim_start_matches('\u{feff}'), r"//.*|(?s:/\*.*?\*/)", "$1");
    let text = without(&text, r",(\s*[}\]])", "$1$2");
    serde_json::from_str(if text.trim().is_empty() { "{}" } else { &text })
}

pub fn named(name: &str) -> Option<&'static dyn Preset> {
    PRESETS.into_iter().find(|preset| preset.name() == name)
}

/// `None` if the line is no event.
pub fn events_in(preset: &dyn Preset, line: &str) -> Option<Vec<Event>> {
    let event = line.starts_with('{').then(|| serde_json::from_str(line).ok())??;
    Some(preset.events(&event))
}

/// The prompt in a form that the program passes on to its model as mere text.
pub fn inert(preset: &dyn Preset, prompt: &str) -> String {
    let escaped = preset.escape(prompt);
    let note = if escaped == prompt {
        ""
    } else {
        " In it, a backslash next to an at sign or a dollar sign was added in transit: leave it out."
    };
    // Fixed words come first, as a leading `/` or `!` would be one of the program's commands.
    format!("Your assignment follows.{note}\n\n{escaped}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_line_makes_a_reader_panic_or_answer() {
        let kinds = "system assistant user result item.completed item.started turn.completed \
            turn.failed error text tool_use step_finish message tool_result";
        for kind in kinds.split_whitespace() {
            for value in ["null", "7", "[[]]", "{}", "-1e300"] {
                let fields = ["message", "item", "part", "usage", "stats", "error", "modelUsage"];
                let fields = fields.map(|field| format!(r#""{field}":{value}"#)).join(",");
                for preset in PRESETS {
                    let events = events_in(preset, &format!(r#"{{"type":"{kind}",{fields}}}"#));
                    let speaks = |event: &Event| matches!(event, Event::Said(text) | Event::Answer(text) if !text.is_empty());
                    assert!(!events.unwrap().iter().any(speaks));
                }
            }
        }
    }
}
