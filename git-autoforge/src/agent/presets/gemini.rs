//! Google's Gemini CLI.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{FILE_TOOLS, Launch, Preset, Request, parse_settings};
use crate::agent::events::{Event, text_of};
use crate::config::user_file;
use crate::git::checkout;
use crate::model::{Error, IoContext, Result, Usage};
use crate::sandbox::{Access, user_folder};
use crate::state_dirs::StateDirs;

pub struct Gemini;

const SETTINGS_FILE: &str = "settings.json";
const LOGIN: &str = "oauth_creds.json";
const SETTINGS: &[&str] = &[
    ".env",
    "GEMINI.md",
    "gemini-credentials.json",
    "google_accounts.json",
    "commands",
    "extensions",
    "policies",
    "skills",
];
/// The folders that hold conversations, which go to the transaction's store.
const CONVERSATIONS: [&str; 2] = ["tmp", "history"];

impl Preset for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn package(&self) -> &'static str {
        "@google/gemini-cli"
    }

    fn how_to_log_in(&self) -> &'static str {
        "set GEMINI_API_KEY, and if you had signed in, choose the key with /auth in `gemini`; \
         only an organisation's account can still sign in"
    }

    fn login_variables(&self) -> Vec<&'static str> {
        vec!["GEMINI_*", "GOOGLE_API_KEY", "GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_CLOUD_*"]
    }

    fn prepare(&self, request: &Request, launch: &mut Launch) -> Result<()> {
        launch.args(["--output-format", "stream-json", "--approval-mode", "yolo"]);
        launch.option("--include-directories", Some(request.context));
        launch.args(["--allowed-mcp-server-names", FILE_TOOLS, "--skip-trust"]);
        launch.option("--model", request.model);
        launch.option("--resume", request.resume);
        launch.args(request.extra_args);
        launch.unset_env("GEMINI_CLI_TRUST_WORKSPACE");
        launch.unset_env("GEMINI_CLI_TRUSTED_FOLDERS_PATH");
        // Asked to sign in, it would open a browser and wait.
        launch.set_env("NO_BROWSER", "true");

        // No flag attaches a server, so it gets a home of its own that links to the user's.
        let users_folder = user_folder("GEMINI_CLI_HOME", "").join(".gemini");
        let settings = settings(&users_folder.join(SETTINGS_FILE), request, launch)?;
        checkout::remove(request.settings)?;
        let own = request.settings.join(".gemini");
        StateDirs::create(&own)?;
        furnish(&own, &users_folder, request.store, &settings).while_trying("write in", &own)?;
        launch.set_env("GEMINI_CLI_HOME", request.settings);
        launch.confinement.view.set(request.settings, Access::Write);
        launch.lend_folder(&users_folder, LOGIN, SETTINGS);
        launch.show_file_named_by("GOOGLE_APPLICATION_CREDENTIALS");
        launch.show_part_of(&users_folder.with_file_name(".env"), |text| {
            let is_its_own = |line: &&str| {
                let name = line.trim_start().trim_start_matches("export ");
                ["GEMINI_", "GOOGLE_"].iter().any(|prefix| name.starts_with(prefix))
            };
            Some(text.split_inclusive('\n').filter(is_its_own).collect())
        });
        Ok(())
    }

    /// `@path` is included wherever it occurs.
    fn escape(&self, prompt: &str) -> String {
        prompt.replace('@', r"\@")
    }

    fn events(&self, line: &Value) -> Vec<Event> {
        match line["type"].as_str().unwrap_or_default() {
            "init" => vec![Event::Session(text_of(&line["session_id"]))],
            "message" if line["role"] == "assistant" => {
                vec![Event::Saying(text_of(&line["content"]))]
            }
            "tool_use" => vec![Event::action(&line["tool_name"], &line["parameters"])],
            "tool_result" => vec![Event::Output(text_of(&line["output"]))],
            "error" => vec![Event::Refused(text_of(&line["message"]))],
            "result" => {
                let spent = Event::Spent(Usage {
                    input_tokens: line["stats"]["input_tokens"].as_u64(),
                    output_tokens: line["stats"]["output_tokens"].as_u64(),
                    cost_usd: None,
                });
                let failed =
                    (line["status"] == "error").then(|| text_of(&line["error"]["message"]));
                std::iter::once(spent).chain(failed.map(Event::Failed)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// It exits with the service's status, of which only the low byte survives.
    fn explain(&self, exit_code: i32, stderr: &str) -> Option<String> {
        // A stack trace follows this, so it is not among the last lines.
        if let Some(refusal) = stderr.lines().find(|line| line.contains("IneligibleTierError:")) {
            return Some(refusal.trim().into());
        }
        let status = [401, 429].into_iter().find(|status| status % 256 == exit_code);
        let status = status.map(|status| format!("status {status}"));
        status.or_else(|| (exit_code == 41).then(|| "not logged in".into()))
    }
}

/// The user's settings with ours on top.
fn settings(path: &Path, request: &Request, launch: &Launch) -> Result<Value> {
    let mut settings = if path.exists() { read_settings(path)? } else { json!({}) };
    set(&mut settings, &["security", "folderTrust", "enabled"], true.into());
    let has_key = launch.environment.get("GEMINI_API_KEY").is_some();
    if has_key && settings.pointer("/security/auth/selectedType").is_none() {
        set(&mut settings, &["security", "auth", "selectedType"], "gemini-api-key".into());
    }
    settings["mcpServers"] = match request.file_tools.as_deref() {
        Some([command, args @ ..]) => json!({FILE_TOOLS: {"command": command, "args": args}}),
        _ => json!({}),
    };
    Ok(settings)
}

fn read_settings(path: &Path) -> Result<Value> {
    let text = user_file::read_even_if_empty(path, "Gemini CLI settings file")?;
    parse_settings(&text).map(Value::Object).map_err(|cause| {
        Error::usage(format!("could not read {}: {cause}", path.display()))
            .with_next("fix that file, or choose another agent with --agent")
    })
}

fn set(mut settings: &mut Value, keys: &[&str], value: Value) {
    for key in keys {
        if !settings.is_object() {
            *settings = json!({});
        }
        settings = &mut settings[key];
    }
    *settings = value;
}

fn furnish(own: &Path, users_folder: &Path, store: &Path, settings: &Value) -> std::io::Result<()> {
    fs::write(own.join(SETTINGS_FILE), settings.to_string())?;
    for name in CONVERSATIONS {
        fs::create_dir_all(store.join(name))?;
        symlink(store.join(name), own.join(name))?;
    }
    // The trusted folders are not shared, so the repository's own hooks and servers are left out.
    for name in SETTINGS.iter().chain([&LOGIN]).filter(|name| users_folder.join(name).exists()) {
        symlink(users_folder.join(name), own.join(name))?;
    }
    // A key may also be kept in a `.env` beside the folder.
    let beside = |folder: &Path| -> PathBuf { folder.with_file_name(".env") };
    symlink(beside(users_folder), beside(own))
}
