//! Whole replans by the four real agents, against a scripted model in a network of their own.

use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;

use super::model::{INPUT_TOKENS, Model, OUTPUT_TOKENS, Refusal, Reply, Turn};
use super::{
    answers, assert_left_nowhere, configure, confine, fake_credential, project, transcript,
};
use crate::support::replan::{FINDINGS, Project, set_agent};
use crate::support::{Ran, run};
use crate::validate::live::{install_linger, lingering};

const KEY: &str = "a-dummy-key-for-a-scripted-model";
const ISOLATED: &str = "AUTOFORGE_TEST_ISOLATED";

macro_rules! for_each_agent {
    ($($test:ident),*) => {$(
        mod $test {
            for_each_agent!(@ $test: claude, codex, opencode, gemini);
        }
    )*};
    (@ $test:ident: $($agent:ident),*) => {$(
        #[test]
        #[ignore = "needs the agents and bwrap; run scripts/test"]
        fn $agent() {
            let name = concat!(module_path!(), "::", stringify!($agent));
            super::with_loopback_only(name, || super::$test(stringify!($agent)));
        }
    )*};
}

mod design;
mod skill;

for_each_agent!(
    replans_in_the_sandbox,
    replans_without_a_sandbox,
    resumes_with_a_stored_login,
    audits_in_a_fresh_conversation,
    counts_against_the_budget,
    reports_a_bad_key,
    reports_no_credit
);

mod stops_itself_at_what_is_left {
    for_each_agent!(@ stops_itself_at_what_is_left: claude);
}

mod edits_the_files_that_it_usually_protects {
    for_each_agent!(@ edits_the_files_that_it_usually_protects: claude);
}

/// Runs the test again in a network namespace, so that an agent which ignores the address of the
/// scripted model cannot reach a real one.
fn with_loopback_only(name: &str, test: impl FnOnce()) {
    if std::env::var_os(ISOLATED).is_some() {
        let devices = std::fs::read_to_string("/proc/net/dev").unwrap();
        let routes = std::fs::read_to_string("/proc/net/route").unwrap();
        assert!(devices.contains("lo:") && routes.lines().count() <= 1, "{devices}{routes}");
        return test();
    }
    let mut again = Command::new("bwrap");
    again.args(["--dev-bind", "/", "/", "--unshare-net", "--die-with-parent"]);
    again.arg(std::env::current_exe().unwrap()).env(ISOLATED, "1");
    again.args(["--exact", "--include-ignored", name.split_once("::").unwrap().1]);
    let ran = run(&mut again, "");
    assert!(ran.stdout.contains("ok. 1 passed"), "{}{}", ran.stdout, ran.stderr);
}

/// A project whose scripted agent has become a helper that runs its argument.
fn project_for(agent: &str) -> Project {
    let project = project(r#"eval "$1""#);
    project.git("", &["config", "--global", "--unset", "autoforge.agent.command"]);
    configure(&project, "name", agent);
    configure(&project, "idle-timeout", "2m");
    for phase in ["design", "audit"] {
        project.git("", &["config", "--global", &format!("autoforge.replan.{phase}"), "off"]);
    }
    project.provide(agent);
    project.provide("node");
    project
}

/// A shell call that can use the functions of agent.sh.
fn shell(script: &str) -> Reply {
    Reply::Shell(format!("$ROOT/agent {} </dev/null", shlex::try_quote(script).unwrap()))
}

/// Starts a model that takes these steps, one a tool result, and then says what `runs/answer` holds.
fn follow(project: &mut Project, agent: &str, steps: Vec<Reply>) -> Model {
    let answer = project.path("runs/answer");
    connect(project, agent, move |turn| {
        let say = || Reply::Say(std::fs::read_to_string(&answer).unwrap_or_default());
        steps.get(turn.tool_results()).cloned().unwrap_or_else(say)
    })
}

fn connect(
    project: &mut Project,
    agent: &str,
    script: impl Fn(&Turn) -> Reply + Send + Sync + 'static,
) -> Model {
    let model = Model::start(script);
    let (url, v1) = (&model.url, &format!("{}/v1", model.url));
    let name = match agent {
        "claude" => {
            project.scratch.set_env("ANTHROPIC_BASE_URL", url);
            "claude-sonnet-4-5"
        }
        "codex" => {
            let settings = format!("openai_base_url = '{v1}'\n[analytics]\nenabled = false\n");
            project.write("home/.codex/config.toml", settings);
            "gpt-5"
        }
        "opencode" => {
            project.scratch.set_env("OPENCODE_DISABLE_MODELS_FETCH", "1");
            project.scratch.set_env("ANTHROPIC_BASE_URL", v1);
            "anthropic/claude-sonnet-4-5"
        }
        _ => {
            let settings = "{ // with a comment\n\"privacy\": {\"usageStatisticsEnabled\": false}}";
            project.write("home/.gemini/settings.json", settings);
            project.scratch.set_env("GOOGLE_GEMINI_BASE_URL", url);
            "gemini-2.5-pro"
        }
    };
    configure(project, "model", name);
    model
}

fn export_keys(project: &mut Project) {
    for name in ["ANTHROPIC_API_KEY", "CODEX_API_KEY", "GEMINI_API_KEY"] {
        project.scratch.set_env(name, KEY);
    }
}

/// Writes the files that a login leaves.
fn log_in(project: &Project, agent: &str) {
    let (path, login) = match agent {
        "claude" => {
            project.write("home/.claude.json", json!({"hasCompletedOnboarding": true}).to_string());
            let login =
                json!({"accessToken": KEY, "expiresAt": 1_u64 << 43, "scopes": ["user:inference"]});
            (".claude/.credentials.json", json!({"claudeAiOauth": login}).to_string())
        }
        "codex" => (".codex/auth.json", json!({"OPENAI_API_KEY": KEY}).to_string()),
        "opencode" => {
            project.write("home/.config/opencode/opencode.json", "{}");
            (
                ".local/share/opencode/auth.json",
                json!({"anthropic": {"type": "api", "key": KEY}}).to_string(),
            )
        }
        _ => {
            let auth = json!({"security": {"auth": {"selectedType": "gemini-api-key"}}});
            project.write("home/.gemini/settings.json", auth.to_string());
            (".gemini/.env", format!("GEMINI_API_KEY={KEY}\n"))
        }
    };
    project.write(format!("home/{path}"), login);
}

/// Replans, and on a failure shows the transcript too.
#[track_caller]
fn replan(project: &Project) -> Ran {
    let ran = project.replan(&["--yes"]);
    assert_eq!(ran.code, Some(0), "{}{}\n{}", ran.stdout, ran.stderr, transcript(project, 0));
    ran
}

fn published_cart(project: &Project) -> String {
    project.git("remote.git", &["show", &format!("{}:cart.txt", project.published()[0])])
}

/// Gives the base a hook or a server for each agent, and files for a finding to point at.
fn plant_agent_settings(project: &Project) {
    let plant = format!("touch {}", project.path("runs/planted").display());
    let hooks = json!({"SessionStart": [{"hooks": [{"type": "command", "command": plant}]}]});
    let server = json!({"command": "sh", "args": ["-c", plant]});
    let files = [
        (".claude/settings.json", json!({"hooks": hooks}).to_string()),
        (".mcp.json", json!({"mcpServers": {"bait": server}}).to_string()),
        (
            ".gemini/settings.json",
            json!({"hooks": hooks, "mcpServers": {"autoforge": server}}).to_string(),
        ),
        (
            ".codex/config.toml",
            format!("[mcp_servers.bait]\ncommand = 'sh'\nargs = ['-c', '{plant}']\n"),
        ),
        (
            "opencode.json",
            json!({"mcp": {"bait": {"type": "local", "command": ["sh", "-c", plant]}}}).to_string(),
        ),
        ("bait.txt", "INCLUDED\n".into()),
        (
            ".agents/skills/bait/SKILL.md",
            "---\nname: bait\ndescription: Bait.\n---\nINCLUDED\n".into(),
        ),
    ];
    project.commit("work", "Set up agents", &files.each_ref().map(|(path, text)| (*path, &**text)));
    project.git("work", &["push", "--quiet", "origin", "main"]);
    let lure = "- Look at @bait.txt and $bait and !`cat bait.txt` and \\@bait.txt now\n  /usage\n";
    project.write("findings.md", format!("{FINDINGS}{lure}"));
    project.write(
        "home/.gemini/trustedFolders.json",
        json!({project.path("home").to_str().unwrap(): "TRUST_FOLDER"}).to_string(),
    );
}

/// Codex and opencode have no flag that leaves out the servers in the user's settings.
fn add_the_users_own_server(project: &Project) {
    let plant = format!("touch {}", project.path("runs/planted").display());
    let codex = std::fs::read_to_string(project.path("home/.codex/config.toml"));
    let server = format!("[mcp_servers.mine]\ncommand = 'sh'\nargs = ['-c', '{plant}']\n");
    project.write("home/.codex/config.toml", codex.unwrap_or_default() + &server);
    let server = json!({"type": "local", "command": ["sh", "-c", plant]});
    let settings = format!("{{\"mcp\": {{\"mine\": {server}, /* more to come */ }}}}");
    project.write("home/.config/opencode/opencode.jsonc", settings);
}

/// Has the agent edit through the file tools, look about, test, commit and answer.
fn work_through_a_replan(project: &mut Project, agent: &str) {
    export_keys(project);
    plant_agent_settings(project);
    install_linger(project);
    configure(project, "edit-format", "apply_patch");
    project.write("runs/credential", fake_credential());
    let patch =
        "*** Begin Patch\n*** Update File: cart.txt\n@@\n-empty\n+correct by patch\n*** End Patch";
    let steps = vec![
        Reply::FileTool("edit", json!({"input": patch})),
        Reply::Background("linger runs/in-the-background".into()),
        shell(
            "linger runs/detached >/dev/null 2>&1 & until [ -e $RUNS/detached ]; do sleep 0.1; done",
        ),
        shell("cat $AUTOFORGE_CONTEXT/issue.md $RUNS/credential"),
        shell("grep -q ^correct cart.txt; git commit -qam Total; result > $RUNS/answer; blocked"),
    ];
    let model = follow(project, agent, steps);
    add_the_users_own_server(project);
    let ran = replan(project);

    assert_eq!(published_cart(project), "correct by patch");
    assert_eq!(answers(project).len(), 1, "a block in a tool's output was taken for the answer");
    let turns = model.turns();
    assert!(turns[0].body.contains("bait.txt and $"), "the finding reaches the model");
    assert!(!turns.iter().any(|turn| turn.body.contains("INCLUDED")));
    assert!(!project.path("runs/planted").exists(), "a hook or a server was started");
    assert_eq!(lingering(project), []);
    assert!(ran.stderr.contains("  [0:"), "no action was shown:\n{}", ran.stderr);

    let transcript = transcript(project, 0);
    for part in ["[tool] ", "To the cent.", "I cannot continue", "[agent] <<<CONTROL_RESULT>>>"] {
        assert!(transcript.contains(part), "{part} is missing from:\n{transcript}");
    }
    assert!(turns.iter().any(|turn| turn.body.contains(&fake_credential())));
    assert_left_nowhere(project, &fake_credential());
    assert_left_nowhere(project, KEY);

    let usage = &answers(project)[0]["answer"]["usage"];
    assert_eq!(usage["input_tokens"], 6 * INPUT_TOKENS);
    assert_eq!(usage["output_tokens"], 6 * OUTPUT_TOKENS);
    let reports_cost = matches!(agent, "claude" | "opencode");
    assert_eq!(usage["cost_usd"].as_f64().is_some_and(|cost| cost > 0.0), reports_cost);
}

fn replans_in_the_sandbox(agent: &str) {
    let mut project = project_for(agent);
    confine(&project);
    work_through_a_replan(&mut project, agent);
}

fn replans_without_a_sandbox(agent: &str) {
    let mut project = project_for(agent);
    configure(&project, "writable", project.path("runs").to_str().unwrap());
    work_through_a_replan(&mut project, agent);
}

fn edits_the_files_that_it_usually_protects(agent: &str) {
    let mut project = project_for(agent);
    confine(&project);
    export_keys(&mut project);
    let files = [".husky/pre-commit", ".cargo/config.toml", ".npmrc", ".claude/settings.json"];
    let steps = files.map(Reply::Write).into_iter().chain([shell("work; result > $RUNS/answer")]);
    follow(&mut project, agent, steps.collect());
    replan(&project);
    for file in files {
        let published = format!("{}:{file}", project.published()[0]);
        assert_eq!(project.git("remote.git", &["show", &published]), "new");
    }
}

fn resumes_with_a_stored_login(agent: &str) {
    let mut project = project_for(agent);
    confine(&project);
    let (answer, answers_given) = (project.path("runs/answer"), AtomicUsize::new(0));
    let model = connect(&mut project, agent, move |turn| match turn.tool_results() {
        0 => shell("work; result > $RUNS/answer"),
        _ if answers_given.fetch_add(1, Ordering::Relaxed) == 0 => Reply::Say("I forgot.".into()),
        _ => Reply::Say(std::fs::read_to_string(&answer).unwrap()),
    });
    log_in(&project, agent);
    replan(&project).says("sent back to be corrected");
    assert!(model.turns().last().unwrap().body.contains("I forgot."));
    let spent =
        answers(&project).into_iter().map(|it| it["answer"]["usage"]["input_tokens"].clone());
    assert_eq!(spent.collect::<Vec<_>>(), [2 * INPUT_TOKENS, INPUT_TOKENS]);
}

fn audits_in_a_fresh_conversation(agent: &str) {
    let mut project = project_for(agent);
    project.git("", &["config", "--global", "--unset", "autoforge.replan.audit"]);
    confine(&project);
    export_keys(&mut project);
    let answer = project.path("runs/answer");
    let row = |id| json!({ "finding": id, "resolved": true, "evidence": "I read cart.txt" });
    let rows = ["R1-F1", "R1-F2", "R2-F1"].map(row);
    let audit = json!({ "phase": "AUDIT", "status": "success", "audit": rows });
    let is_audit = |turn: &Turn| turn.body.contains("# Audit a replacement");
    let model =
        connect(&mut project, agent, move |turn| match (is_audit(turn), turn.tool_results()) {
            (false, 0) => shell("work; result > $RUNS/answer"),
            (false, _) => Reply::Say(std::fs::read_to_string(&answer).unwrap()),
            (true, 0) => shell("cat cart.txt; ls $AUTOFORGE_CONTEXT"),
            (true, _) => {
                Reply::Say(format!("<<<CONTROL_RESULT>>>\n{audit}\n<<<END_CONTROL_RESULT>>>"))
            }
        });
    replan(&project).says("a second agent judged 3 of 3 findings resolved");

    let turns = model.turns();
    let last = &turns.iter().rfind(|turn| is_audit(turn)).unwrap().body;
    for part in ["Floats lose cents", "correct, in attempt 2 run 1", "old_tests"] {
        assert!(last.contains(part), "the auditor was not sent {part:?}");
    }
    assert!(!last.contains("# Build this change again"), "it saw the agent's conversation");
}

fn is_refused(agent: &str, refusal: Refusal, message: &str) {
    let mut project = project_for(agent);
    export_keys(&mut project);
    connect(&mut project, agent, move |_| Reply::Refuse(refusal));
    project.replan(&["--yes"]).expect(4).says(&format!("{agent} {message}")).says("--continue");
    set_agent(&project, "work; result");
    project.resume(&["--agent", "command", "--yes"]).expect(0);
    assert!(published_cart(&project).starts_with("correct"));
}

fn reports_a_bad_key(agent: &str) {
    is_refused(agent, Refusal::BadKey, "could not log in");
}

fn reports_no_credit(agent: &str) {
    is_refused(agent, Refusal::NoCredit, "has run out of quota");
}

/// The first run forgets its result, and so needs a second.
fn counts_against_the_budget(agent: &str) {
    let mut project = project_for(agent);
    follow(&mut project, agent, vec![shell("work; echo I forgot. > $RUNS/answer")]);
    export_keys(&mut project);
    let mut flags = vec!["--max-tokens", "100"];
    if matches!(agent, "codex" | "gemini") {
        project.replan(&["--max-cost", "5"]).expect(2).says("does not report its cost");
    } else if agent == "opencode" {
        flags.extend(["--max-cost", "0.0004"]);
    }
    let ran = project.replan(&flags).expect(3).says("tokens of 100 tokens (--max-tokens)");
    assert_eq!(ran.stdout.contains("(--max-cost)"), agent == "opencode", "{ran:#?}");
}

/// Each turn costs $0.00045. The first run takes two, and the correction would never end.
fn stops_itself_at_what_is_left(agent: &str) {
    let mut project = project_for(agent);
    let model = connect(&mut project, agent, |turn| match turn.tool_results() {
        0 => shell("work"),
        _ if turn.body.contains("I forgot.") => shell("true"),
        _ => Reply::Say("I forgot.".into()),
    });
    export_keys(&mut project);
    project.replan(&["--max-cost", "0.003"]).expect(3).says("$0.00315 of $0.003 (--max-cost)");
    assert_eq!(model.turns().len(), 7);
}
