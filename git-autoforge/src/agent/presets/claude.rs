//! Claude Code.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::{FILE_TOOLS, Launch, Preset, Request, parse_settings};
use crate::agent::events::{Event, sum_of, text_of};
use crate::model::{Result, Usage};
use crate::sandbox::{names_a_credential, user_folder};

pub struct Claude;

const SETTINGS: &[&str] = &["*.md", "agents", "commands", "local", "plugins", "rules", "skills"];
const TOOLS: &str = "Bash,Read,Edit,Write,Glob,Grep,NotebookEdit";

fn home() -> PathBuf {
    user_folder("CLAUDE_CONFIG_DIR", ".claude")
}

impl Preset for Claude {
    fn name(&self) -> &'static str {
        "claude"
    }

    fn package(&self) -> &'static str {
        "@anthropic-ai/claude-code"
    }

    fn how_to_log_in(&self) -> &'static str {
        "run `claude auth login`, or set ANTHROPIC_API_KEY"
    }

    fn login_variables(&self) -> Vec<&'static str> {
        let clouds = [
            ("CLAUDE_CODE_USE_BEDROCK", "AWS_*"),
            ("CLAUDE_CODE_USE_VERTEX", "GOOGLE_APPLICATION_CREDENTIALS"),
        ];
        let used = clouds.into_iter().filter(|(switch, _)| std::env::var_os(switch).is_some());
        used.map(|(_, login)| login).chain(["ANTHROPIC_*", "CLAUDE_CODE_*"]).collect()
    }

    fn reports_cost(&self) -> bool {
        true
    }

    fn prepare(&self, request: &Request, launch: &mut Launch) -> Result<()> {
        launch.args(["--print", "--output-format", "stream-json", "--verbose"]);
        launch.option("--add-dir", Some(request.context));
        launch.args(["--allowedTools", &format!("{TOOLS},mcp__{FILE_TOOLS}")]);
        if launch.confinement.is_enforced() {
            // No other mode lets it edit files such as `.husky/pre-commit` and `.npmrc`. This one
            // allows every tool that it has, so it gets none that acts outside the sandbox.
            launch.args(["--permission-mode", "bypassPermissions"]);
            launch.args([format!("--tools={TOOLS},Task,Skill")]);
            // Root may use that mode only in a sandbox.
            launch.set_env("IS_SANDBOX", "1");
        } else {
            launch.args(["--permission-mode", "dontAsk"]);
        }
        if let Some([command, args @ ..]) = request.file_tools.as_deref() {
            let servers = json!({"mcpServers": {FILE_TOOLS: {"command": command, "args": args}}});
            launch.args(["--mcp-config", &servers.to_string()]);
        }
        // Leaves out the repository's hooks and servers, and any of the user's to a forge.
        launch.args(["--setting-sources", "user", "--strict-mcp-config"]);
        // With a task in the background, or a wake-up to come, it answers but does not exit.
        launch.set_env("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1");
        launch.args(["--disallowedTools=Monitor,ScheduleWakeup,CronCreate,EnterWorktree"]);
        // A long test run must then fit in the foreground, where our own time-outs bound it.
        if launch.environment.get("BASH_MAX_TIMEOUT_MS").is_none() {
            launch.set_env("BASH_MAX_TIMEOUT_MS", "3600000");
        }
        launch.option("--model", request.model);
        launch.option("--max-budget-usd", request.cost_left.map(|dollars| dollars.to_string()));
        launch.option("--resume", request.resume);
        launch.args(request.extra_args);
        // Set when we were ourselves started from Claude Code, which then refuses to nest.
        launch.unset_env("CLAUDECODE");
        launch.set_env("DISABLE_AUTOUPDATER", "1");
        // What it learned of one attempt must not shape the next, which starts afresh.
        launch.set_env("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "1");
        launch.lend_folder(&home(), ".credentials.json", SETTINGS);
        launch.show_file_named_by("GOOGLE_APPLICATION_CREDENTIALS");
        let state = user_folder("CLAUDE_CONFIG_DIR", "").join(".claude.json");
        launch.show_part_of(&state, without_projects_and_servers);
        let logins = self.login_variables();
        launch.show_part_of(&home().join("settings.json"), |text| without_tokens(text, &logins));
        Ok(())
    }

    /// `@path` is included unless it is the middle of a word, as in an address.
    fn escape(&self, prompt: &str) -> String {
        let mut escaped = String::with_capacity(prompt.len());
        for character in prompt.chars() {
            if character == '@' && !escaped.ends_with(|c: char| c.is_ascii_alphanumeric()) {
                escaped.push('\\');
            }
            escaped.push(character);
        }
        escaped
    }

    fn events(&self, line: &Value) -> Vec<Event> {
        let blocks = || line["message"]["content"].as_array().into_iter().flatten();
        match (line["type"].as_str(), line["subtype"].as_str()) {
            (Some("system"), Some("init")) => vec![Event::Session(text_of(&line["session_id"]))],
            (Some("system"), Some("api_retry")) => {
                let (status, error) = (&line["error_status"], text_of(&line["error"]));
                vec![Event::Refused(match status.as_u64() {
                    Some(status) => format!("status {status}, {error}"),
                    None => error,
                })]
            }
            // It reports its own errors as the model's messages; the result repeats them.
            (Some("assistant"), _) if line["error"].is_null() => {
                blocks().filter_map(said).collect()
            }
            (Some("user"), _) => blocks()
                .filter(|block| block["type"] == "tool_result")
                .map(|block| Event::Output(text_of(&block["content"])))
                .collect(),
            (Some("result"), _) => vec![Event::SpentInAll(usage(line)), ending(line)],
            _ => Vec::new(),
        }
    }

    fn conversation_store(&self) -> Option<PathBuf> {
        Some(home().join("projects"))
    }
}

/// `.claude.json` holds a part of the login, beside other projects' prompts and servers' tokens.
fn without_projects_and_servers(text: &str) -> Option<String> {
    let mut state: serde_json::Map<_, _> = serde_json::from_str(text).ok()?;
    state.retain(|key, _| key != "projects" && key != "mcpServers");
    Some(Value::Object(state).to_string())
}

/// It exports the `env` of its settings, which would put back credentials other than its `logins`.
fn without_tokens(text: &str, logins: &[&str]) -> Option<String> {
    let mut settings = parse_settings(text).ok()?;
    let is_login = |name: &str| logins.iter().any(|it| name.starts_with(it.trim_end_matches('*')));
    if let Some(Value::Object(variables)) = settings.get_mut("env") {
        // A limit such as `MAX_THINKING_TOKENS` is named like a credential.
        let is_number = |value: &Value| text_of(value).bytes().all(|byte| byte.is_ascii_digit());
        variables.retain(|name, it| is_login(name) || is_number(it) || !names_a_credential(name));
    }
    Some(Value::Object(settings).to_string())
}

fn said(block: &Value) -> Option<Event> {
    match block["type"].as_str()? {
        "text" => Some(Event::Said(text_of(&block["text"]))),
        "tool_use" => Some(Event::action(&block["name"], &block["input"])),
        _ => None,
    }
}

fn ending(result: &Value) -> Event {
    let text = text_of(&result["result"]);
    if result["is_error"] != true {
        return Event::Answer(text);
    }
    let status = result["api_error_status"].as_u64().map(|status| format!("status {status}"));
    let errors = result["errors"].as_array().into_iter().flatten().map(text_of);
    let parts: Vec<_> =
        status.into_iter().chain([text]).chain(errors).filter(|it| !it.is_empty()).collect();
    Event::Failed(if parts.is_empty() { text_of(&result["subtype"]) } else { parts.join(", ") })
}

/// By model rather than from `usage`, which leaves out what subagents used.
fn usage(result: &Value) -> Usage {
    let total = |fields: &[&str]| {
        let models = result["modelUsage"].as_object().into_iter().flat_map(|it| it.values());
        sum_of(models.flat_map(|model| fields.iter().map(move |field| &model[field])))
    };
    Usage {
        input_tokens: total(&["inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens"]),
        output_tokens: total(&["outputTokens"]),
        cost_usd: result["total_cost_usd"].as_f64(),
    }
}
