//! opencode.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::{FILE_TOOLS, Launch, Preset, Request, parse_settings};
use crate::agent::events::{Event, sum_of, text_of};
use crate::model::{Result, Usage};
use crate::sandbox::user_folder;

pub struct Opencode;

const INLINE_CONFIG: &str = "OPENCODE_CONFIG_CONTENT";
const SETTINGS_FILES: [&str; 3] = ["config.json", "opencode.json", "opencode.jsonc"];

impl Preset for Opencode {
    fn name(&self) -> &'static str {
        "opencode"
    }

    fn package(&self) -> &'static str {
        "opencode-ai"
    }

    fn how_to_log_in(&self) -> &'static str {
        "run `opencode auth login`, or set your provider's key"
    }

    fn login_variables(&self) -> Vec<&'static str> {
        vec![
            "OPENCODE_*",
            "ANTHROPIC_API_KEY",
            "GEMINI_API_KEY",
            "GOOGLE_GENERATIVE_AI_API_KEY",
            "{AZURE,CEREBRAS,DEEPSEEK,GROQ,MISTRAL,OPENAI,OPENROUTER,XAI}_API_KEY",
        ]
    }

    fn reports_cost(&self) -> bool {
        true
    }

    fn prepare(&self, request: &Request, launch: &mut Launch) -> Result<()> {
        launch.args(["run", "--format", "json", "--auto", "--title", "autoforge"]);
        // A refusal that it will retry, for ever, shows nowhere but in its log.
        launch.args(["--print-logs", "--log-level", "ERROR"]);
        launch.option("--dir", Some(request.worktree));
        launch.option("--model", request.model);
        launch.option("--session", request.resume);
        launch.args(request.extra_args);

        let users_config = launch.environment.get(INLINE_CONFIG).and_then(|text| text.to_str());
        let users_config = users_config.and_then(|text| serde_json::from_str(text).ok());
        let mut config = users_config.filter(Value::is_object).unwrap_or_else(|| json!({}));
        // Its snapshots would copy the worktree into the user's own data.
        config["snapshot"] = false.into();
        config["share"] = "disabled".into();
        config["autoupdate"] = false.into();
        config["mcp"] = json!({});
        let settings = user_folder("XDG_CONFIG_HOME", ".config").join("opencode");
        launch.confinement.view.show_entries(&settings, &["*"]);
        launch.show_file_named_by("OPENCODE_CONFIG");
        // The user's own servers may write to a forge, and their settings hold tokens.
        let named = launch.environment.get("OPENCODE_CONFIG").map(PathBuf::from);
        for file in SETTINGS_FILES.iter().map(|name| settings.join(name)).chain(named) {
            launch.show_part_of(&file, |text| {
                let mut users_settings = parse_settings(text).ok()?;
                for name in users_settings.remove("mcp")?.as_object()?.keys() {
                    config["mcp"][name] = json!({"enabled": false});
                }
                Some(Value::Object(users_settings).to_string())
            });
        }
        if let Some(command) = &request.file_tools {
            config["mcp"][FILE_TOOLS] = json!({"type": "local", "command": command});
        }
        launch.set_env(INLINE_CONFIG, config.to_string());
        launch.set_env("OPENCODE_DISABLE_PROJECT_CONFIG", "1");
        launch.set_env("OPENCODE_DB", request.store.join("opencode.db"));
        // This has the model that was chosen last, which is the default.
        let state = user_folder("XDG_STATE_HOME", ".local/state").join("opencode");
        launch.confinement.view.show_entries(&state, &["model.json"]);
        let data = user_folder("XDG_DATA_HOME", ".local/share").join("opencode");
        launch.lend_folder(&data, "auth.json", &[]);
        Ok(())
    }

    fn escape(&self, prompt: &str) -> String {
        prompt.into()
    }

    fn events(&self, line: &Value) -> Vec<Event> {
        let part = &line["part"];
        match line["type"].as_str().unwrap_or_default() {
            "step_start" => vec![Event::Session(text_of(&line["sessionID"]))],
            "text" => vec![Event::Saying(text_of(&part["text"]) + "\n")],
            "tool_use" => vec![
                Event::action(&part["tool"], &part["state"]["input"]),
                Event::Output(
                    text_of(&part["state"]["output"]) + &text_of(&part["state"]["error"]),
                ),
            ],
            "step_finish" => {
                let (tokens, cache) = (&part["tokens"], &part["tokens"]["cache"]);
                vec![Event::Spent(Usage {
                    input_tokens: sum_of([&tokens["input"], &cache["read"], &cache["write"]]),
                    output_tokens: sum_of([&tokens["output"], &tokens["reasoning"]]),
                    cost_usd: part["cost"].as_f64(),
                })]
            }
            "error" => {
                let (name, data) = (text_of(&line["error"]["name"]), &line["error"]["data"]);
                let kind = data["statusCode"].as_u64().map_or(name, |it| format!("status {it}"));
                vec![Event::Failed(format!("{kind}, {}", text_of(&data["message"])))]
            }
            _ => Vec::new(),
        }
    }

    fn error_in(&self, line: &str) -> Option<Event> {
        let (_, details) = line.split_once(r#" message="stream error" "#)?;
        let (_, reason) = details.split_once("error.error=")?;
        Some(Event::Refused(reason.trim_matches('"').into()))
    }

    /// It offers only the models of providers that it has a login for.
    fn explain(&self, _exit_code: i32, stderr: &str) -> Option<String> {
        let lacks_model = ["ProviderModelNotFoundError", "ProviderNoProvidersError"];
        let explanation = "not logged in to the model's provider, or there is no such model";
        lacks_model.iter().any(|error| stderr.contains(error)).then(|| explanation.into())
    }
}
