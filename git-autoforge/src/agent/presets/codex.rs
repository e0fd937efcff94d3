//! OpenAI's Codex.

use std::path::PathBuf;

use serde_json::Value;

use super::{FILE_TOOLS, Launch, Preset, Request};
use crate::agent::events::{Event, text_of};
use crate::model::{Result, Usage};
use crate::sandbox::{self, user_folder};

pub struct Codex;

const SETTINGS: &[&str] =
    &["*.toml", "*.md", ".env", "hooks.json", "packages", "plugins", "prompts", "rules"];

fn home() -> PathBuf {
    user_folder("CODEX_HOME", ".codex")
}

impl Preset for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn package(&self) -> &'static str {
        "@openai/codex"
    }

    fn how_to_log_in(&self) -> &'static str {
        "run `codex login`, or set CODEX_API_KEY"
    }

    fn login_variables(&self) -> Vec<&'static str> {
        vec!["CODEX_*", "OPENAI_*", "AZURE_OPENAI_API_KEY"]
    }

    fn prepare(&self, request: &Request, launch: &mut Launch) -> Result<()> {
        let worktree = request.worktree.canonicalize().unwrap_or_else(|_| request.worktree.into());
        let worktree = toml::Value::from(&*worktree.to_string_lossy());
        let mut settings = vec![
            r#"approval_policy="never""#.to_owned(),
            // A login shell's profile could put back the variables that were withheld.
            "allow_login_shell=false".into(),
            // Leaves out the repository's own hooks and servers.
            format!(r#"projects={{{worktree}={{trust_level="untrusted"}}}}"#),
        ];
        launch.args(["exec", "--json"]);
        // The user's own servers may write to a forge, and their settings hold tokens.
        let users_file = home().join("config.toml");
        let mut users_settings: toml::Table =
            std::fs::read_to_string(&users_file).unwrap_or_default().parse().unwrap_or_default();
        let users_servers = users_settings.remove("mcp_servers");
        if launch.confinement.is_enforced() {
            // Its own sandbox cannot be built inside ours.
            settings.push(r#"sandbox_mode="danger-full-access""#.into());
        } else {
            let names =
                users_servers.iter().filter_map(toml::Value::as_table).flat_map(|it| it.keys());
            settings.extend(names.map(|name| format!("mcp_servers.{name}.enabled=false")));
            settings.push(r#"sandbox_mode="workspace-write""#.into());
            settings.push("sandbox_workspace_write.network_access=true".into());
            // It keeps `.git` read-only unless that is named too.
            let mut folders = vec![request.worktree.join(".git")];
            folders.extend(launch.confinement.writable());
            for folder in folders {
                launch.option("--add-dir", Some(folder));
            }
        }
        if let Some([command, args @ ..]) = request.file_tools.as_deref() {
            let (command, args) = (toml::Value::from(&**command), toml::Value::from(args.to_vec()));
            let server =
                format!(r#"command={command},args={args},default_tools_approval_mode="approve""#);
            settings.push(format!("mcp_servers.{FILE_TOOLS}={{{server},required=true}}"));
        }
        for setting in settings {
            launch.args(["-c", &setting]);
        }
        launch.option("--model", request.model);
        launch.args(request.extra_args);
        launch.option("resume", request.resume);
        launch.args(["-"]);
        launch.set_env("CODEX_SQLITE_HOME", request.store);
        launch.lend_folder(&home(), "auth.json", SETTINGS);
        if users_servers.is_some() {
            launch.show_part_of(&users_file, |_| toml::to_string(&users_settings).ok());
        }
        // It writes its built-in skills to `skills/.system`.
        launch.confinement.view.show_entries(&home().join("skills"), &["[!.]*"]);
        launch.confinement.view.show_entries(&sandbox::home().join(".agents"), &["skills"]);
        Ok(())
    }

    /// `$name` includes a skill and `[@name](…)` a plugin, even after a backslash.
    fn escape(&self, prompt: &str) -> String {
        let mut escaped = String::with_capacity(prompt.len());
        for (at, character) in prompt.char_indices() {
            if character == '@' && escaped.ends_with('[') {
                escaped.push('\\');
            }
            escaped.push(character);
            let rest = &prompt[at + character.len_utf8()..];
            let starts_a_name =
                rest.starts_with(|c: char| c.is_alphanumeric() || "_-:".contains(c));
            if character == '$' && starts_a_name && !rest.starts_with("AUTOFORGE_") {
                escaped.push('\\');
            }
        }
        escaped
    }

    fn events(&self, line: &Value) -> Vec<Event> {
        let item = &line["item"];
        let event = match (line["type"].as_str().unwrap_or_default(), item["type"].as_str()) {
            ("thread.started", _) => Event::Session(text_of(&line["thread_id"])),
            ("item.started", Some("command_execution")) => Event::Action(text_of(&item["command"])),
            ("item.started", Some("mcp_tool_call")) => {
                Event::action(&item["tool"], &item["arguments"])
            }
            ("item.completed", Some("command_execution")) => {
                Event::Output(text_of(&item["aggregated_output"]))
            }
            ("item.completed", Some("mcp_tool_call")) => Event::Output(
                text_of(&item["result"]["content"]) + &text_of(&item["error"]["message"]),
            ),
            ("item.completed", Some("file_change")) => {
                Event::action(&"edit".into(), &item["changes"][0])
            }
            ("item.completed", Some("agent_message")) => Event::Said(text_of(&item["text"])),
            ("turn.completed", _) => Event::SpentInAll(Usage {
                input_tokens: line["usage"]["input_tokens"].as_u64(),
                output_tokens: line["usage"]["output_tokens"].as_u64(),
                cost_usd: None,
            }),
            ("error", _) => Event::Refused(text_of(&line["message"])),
            ("turn.failed", _) => Event::Failed(text_of(&line["error"]["message"])),
            _ => return Vec::new(),
        };
        vec![event]
    }

    fn conversation_store(&self) -> Option<PathBuf> {
        Some(home().join("sessions"))
    }
}
