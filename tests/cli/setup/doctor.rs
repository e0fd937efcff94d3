//! `doctor`

use serde_json::{Value, json};

use crate::support::Scratch;
use crate::support::github::GitHub;
use crate::support::github::state::Token;
use crate::support::replan::{Project, SETTINGS, TASK, set_agent, user_state};

/// Asserts how one check of the clone `work` comes out, and returns its fix.
#[track_caller]
fn expect(scratch: &Scratch, name: &str, status: &str) -> String {
    let ran = scratch.autoforge("work", &["doctor", "--json"]);
    let report = ran.json();
    let checks = report["checks"].as_array().unwrap();
    let check = checks.iter().find(|check| check["name"] == name).unwrap();
    assert_eq!(check["status"], status, "{check}");
    let has = |check: &Value, status| check["status"] == status;
    for check in checks {
        assert_eq!(check["fix"].is_string(), has(check, "failed") || has(check, "warning"));
    }
    ran.expect(checks.iter().any(|check| has(check, "failed")).into());
    check["fix"].as_str().unwrap_or_default().to_owned()
}

fn on_github() -> (Scratch, GitHub) {
    let mut scratch = Scratch::new();
    let hub = GitHub::start(&mut scratch);
    scratch.provide("gh");
    hub.commit("main", "Add the settings", &[(".autoforge.toml", SETTINGS)]);
    hub.clone_to("work");
    set_agent(&scratch, "exit 1");
    (scratch, hub)
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_healthy_clone_passes_and_nothing_is_changed() {
    let (scratch, hub) = on_github();
    scratch.autoforge("work", &["hook", "install"]).expect(0);
    let refs = || scratch.git(hub.bare("acme/shop"), &["for-each-ref"]);
    let before = (user_state(&scratch, "work"), refs());
    let said =
        scratch.autoforge("work", &["doctor"]).expect(0).says("operator on github.com").stdout;
    let passed = said.lines().filter_map(|line| line.strip_prefix("ok")?.split_whitespace().next());
    assert_eq!(
        passed.collect::<Vec<_>>(),
        [
            "git",
            "gh",
            "login",
            "push",
            "branch-rules",
            "write-access",
            "agent",
            "config",
            "hook",
            "journal"
        ]
    );
    assert_eq!((user_state(&scratch, "work"), refs()), before);
    assert_eq!(hub.writes(), [""; 0]);
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_problem_on_github_comes_with_its_fix() {
    let (scratch, hub) = on_github();
    let named = |negate| {
        json!({ "type": "branch_name_pattern",
                "parameters": { "operator": "starts_with", "pattern": "feature/", "negate": negate } })
    };
    hub.state().branch_rules = vec![json!({ "type": "non_fast_forward" }), named(true)];
    expect(&scratch, "branch-rules", "ok");
    hub.state().branch_rules = vec![json!({ "type": "required_signatures" }), named(false)];
    let fix = expect(&scratch, "branch-rules", "warning");
    assert!(fix.contains("commit.gpgsign") && fix.contains("publish.branch-prefix"), "{fix}");
    let must = |kind, pattern| json!({ "type": kind, "parameters": { "operator": "contains", "pattern": pattern } });
    scratch.git("work", &["config", "user.email", "me@example.com"]);
    hub.state().branch_rules = vec![
        must("commit_message_pattern", "SHOP-"),
        must("commit_author_email_pattern", "@example.com"),
        must("committer_email_pattern", "@example.org"),
    ];
    assert_eq!(
        expect(&scratch, "branch-rules", "warning"),
        "set git's user.email, which must contain \"@example.org\"; \
         tell the agent, in AGENTS.md, that commit messages must contain \"SHOP-\""
    );
    hub.state().has_rulesets = false;
    expect(&scratch, "branch-rules", "ok");

    hub.revoke_push_access();
    assert_eq!(expect(&scratch, "write-access", "warning"), "use a login that has push access");
    assert!(expect(&scratch, "push", "failed").starts_with("gh repo fork"));
    hub.state().token = Token::Expired;
    assert_eq!(expect(&scratch, "login", "failed"), "gh auth login --hostname github.com");
    scratch.script("bin/gh", "echo gh version 2.23.0");
    assert_eq!(expect(&scratch, "gh", "warning"), "install gh 2.40 or later");
}

#[test]
fn a_problem_in_the_clone_comes_with_its_fix() {
    let project = Project::new("exit 1");
    let set = |key: &str, value| project.git("work", &["config", key, value]);
    expect(&project, "login", "skipped");
    expect(&project, "push", "ok");
    assert_eq!(expect(&project, "hook", "warning"), "git autoforge hook install");

    let notes = format!("--ref=autoforge/{TASK}");
    project.git("work", &["notes", &notes, "add", "-m", "not an entry"]);
    assert!(expect(&project, "journal", "failed").starts_with("git log --patch"));

    std::fs::remove_file(project.path("work/.autoforge.toml")).unwrap();
    project.commit("work", "Drop the settings", &[]);
    project.git("work", &["push", "--quiet", "--no-verify", "origin", "main"]);
    assert_eq!(expect(&project, "config", "warning"), "git autoforge init");
    project.write("work/.autoforge.toml", "[validation]\ncomands = []\n");
    expect(&project, "config", "failed");

    project.script("bin/bwrap", "exit 1");
    set("autoforge.agent.sandbox", "auto");
    expect(&project, "sandbox", "warning");
    set("autoforge.agent.sandbox", "require");
    assert!(expect(&project, "sandbox", "failed").starts_with("install bubblewrap"));
    project.script("bin/bwrap", "echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1");
    let names_apparmor = expect(&project, "sandbox", "failed").contains("sudo apparmor_parser");
    assert_eq!(names_apparmor, cfg!(target_os = "linux"));

    set("autoforge.agent.command", "");
    set("autoforge.agent.name", "hal");
    assert!(expect(&project, "agent", "failed").starts_with("choose one of claude"));

    set("remote.origin.url", "../gone.git");
    assert!(expect(&project, "push", "failed").contains("git push --dry-run origin"));

    set("user.name", "");
    assert!(expect(&project, "git", "failed").contains("user.name"));
}

#[test]
fn outside_a_repository_the_machine_is_still_checked() {
    let scratch = Scratch::new();
    scratch.write("work/file", "");
    set_agent(&scratch, "exit 1");
    assert!(expect(&scratch, "git", "failed").contains("inside a clone"));
    expect(&scratch, "agent", "ok");
    scratch
        .script("bin/git", "case $* in *--version) echo git version 2.30.2 ;; *) exit 1 ;; esac");
    assert_eq!(expect(&scratch, "git", "failed"), "install git 2.36 or later");
}

#[test]
fn the_settings_that_a_replan_would_read_are_checked_too() {
    let mut project = Project::with_settings("[validation]\ncomands = []\n", "exit 1");
    project.write("work/.autoforge.toml", SETTINGS);
    expect(&project, "config", "failed");
    project.replan(&[]).expect(2).says("in the base");

    project.commit("work", "Fix the settings", &[]);
    project.git("work", &["push", "--quiet", "origin", "main"]);
    expect(&project, "config", "ok");
    project.write("work/.autoforge.toml", "validation.commands = ['true']");
    assert!(expect(&project, "config", "warning").contains("push"));
    project.scratch.set_env("XDG_STATE_HOME", "/dev/null/state");
    assert!(expect(&project, "config", "failed").contains("XDG_STATE_HOME"));
}

#[test]
fn the_base_is_found_under_each_name_that_a_replan_would_try() {
    for branch in ["trunk", "develop"] {
        let project = Project::with_settings("[validation]\ncomands = []\n", "exit 1");
        project.write("work/.autoforge.toml", SETTINGS);
        project.git("work", &["config", "init.defaultBranch", "develop"]);
        project
            .git("work", &["update-ref", &format!("refs/remotes/origin/{branch}"), "origin/main"]);
        for gone in ["refs/remotes/origin/HEAD", "refs/remotes/origin/main"] {
            project.git("work", &["update-ref", "--no-deref", "-d", gone]);
        }
        expect(&project, "config", "failed");
    }
}

#[test]
fn validate_runs_the_bases_commands_on_the_base() {
    let project = Project::new("exit 1");
    let on_base = |exit| {
        let report =
            project.autoforge("work", &["doctor", "--validate", "--json"]).expect(exit).json();
        let check = report["checks"].as_array().unwrap().last().unwrap().clone();
        assert_eq!(check["name"], "validation");
        check["detail"].as_str().unwrap().to_owned()
    };
    // Neither a commit nor a setting that was not pushed is the base's.
    project.commit("work", "Fix the cart", &[("cart.txt", "correct\n")]);
    project.write("work/.autoforge.toml", "[validation]\ncommands = ['true', 'true']\n");
    assert!(on_base(1).starts_with("`grep -q ^correct cart.txt` fails on origin/main"));
    assert!(!project.autoforge("work", &["doctor"]).expect(0).stdout.contains("grep"));

    project.git("work", &["push", "--quiet", "origin", "main"]);
    assert!(on_base(0).ends_with("passes 1 command"));
}
