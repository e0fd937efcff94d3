//! How a run is shown, kept and ended.

use serde_json::json;

use super::{answers, assert_left_nowhere, configure, fake_credential, project, transcript};
use crate::support::replan::{Project, agent_runs, set_agent};
use crate::support::{AUTOFORGE, run};
use crate::validate::live::{Live, Signal, install_linger, kill_supervisor, lingering};

#[track_caller]
fn fails_and_can_continue(project: &Project, message: &str) {
    project.replan(&["--yes"]).expect(4).says(message).says("replan --continue");
    assert_eq!((agent_runs(project), project.published().len()), (1, 0));
    configure(project, "idle-timeout", "15m");
    configure(project, "timeout", "2h");
    set_agent(project, "work; result");
    project.resume(&["--yes"]).expect(0);
    assert_eq!(project.published().len(), 1);
}

#[test]
fn each_failure_has_its_own_message() {
    for (agent, message) in [
        ("echo 'Error: invalid API key' >&2; exit 1", "could not log in (Error: invalid API key)"),
        ("echo 'You have reached your usage limit.'; exit 1", "has run out of quota"),
        ("echo 'no such option' >&2; exit 7", "failed with exit status 7 (no such option)"),
        ("kill -KILL $$", "failed with exit status 137"),
        ("echo I did it all", "exited 0 with no work done"),
    ] {
        fails_and_can_continue(&project(agent), message);
    }
}

#[test]
fn a_silent_agent_is_stopped() {
    let project = project("linger waiting");
    install_linger(&project);
    configure(&project, "idle-timeout", "2s");
    fails_and_can_continue(&project, "printed nothing for 2s");
    assert_eq!(lingering(&project), []);
}

#[test]
fn an_endless_agent_is_stopped() {
    let project = project("while [ -e $ROOT/agent ]; do echo busy; sleep 0.1; done");
    configure(&project, "timeout", "2s");
    fails_and_can_continue(&project, "was still working after 2s");
}

#[test]
fn a_background_process_neither_holds_up_the_run_nor_outlives_it() {
    let project =
        project("(linger left &); until [ -e $ROOT/left ]; do sleep 0.05; done; work; result");
    install_linger(&project);
    project.replan(&["--yes"]).expect(0);
    assert_eq!(lingering(&project), []);
}

/// A `claude` that prints what the script does, and can wrap text as its final answer.
fn as_claude(project: &Project, script: &str) {
    let answer = r#"answer() {
        printf '{"type":"result","result":"%s"}\n' "$(sed 's/["\\]/\\&/g; s/$/\\n/' | tr -d '\n')"
    }"#;
    set_agent(project, &format!("{answer}\n{script}"));
    project.script("bin/claude", "exec $ROOT/agent");
    project.git("", &["config", "--global", "autoforge.replan.design", "off"]);
    project.git("", &["config", "--global", "autoforge.replan.audit", "off"]);
}

#[test]
fn a_presets_own_words_for_quota_and_login_are_not_a_crash() {
    let claude = |text: &str| {
        let event = json!({"type": "result", "is_error": true, "result": text});
        format!("cat <<'END'\n{event}\nEND")
    };
    let gemini = r"printf 'Error authenticating: IneligibleTierError: This client is not supported
    at a (setup.js:1:1)\n    at b (setup.js:2:1)\n    at c (setup.js:3:1)\n' >&2";
    let expired = "OAuth session expired and could not be refreshed";
    for (agent, script, kind, remedy) in [
        ("claude", claude("You're out of usage credits"), "has run out of quota", "wait"),
        ("claude", claude("You're out of extra usage"), "has run out of quota", "wait"),
        ("claude", claude(expired), "could not log in", "login"),
        ("gemini", gemini.into(), "could not log in", "); set GEMINI_API_KEY"),
    ] {
        let project = project("");
        project.script(format!("bin/{agent}"), &format!("cat >/dev/null\n{script}\nexit 1"));
        let ran = project.replan(&["--yes", "--agent", agent]).expect(4);
        ran.says(&format!("{agent} {kind}")).says(remedy);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn output_far_larger_than_our_memory_is_read() {
    let event =
        json!({"type": "user", "message": {"content": [{"type": "tool_result", "content": "%s"}]}});
    let flood = format!(
        r#"echo first words; yes "$(printf '{event}' "$(printf '%09000d' 0)")" | head -n 20000
        head -c 180000000 /dev/zero | tr '\0' x; echo; work"#
    );
    for agent in ["command", "claude"] {
        let project = project(&format!("{flood}; result"));
        if agent == "claude" {
            as_claude(&project, &format!("{flood}; result | answer"));
        }
        let mut limited = project.command("work", "sh");
        limited.args(["-c", r#"ulimit -d 150000; exec "$0" "$@""#, AUTOFORGE]);
        limited.env("RAYON_NUM_THREADS", "2");
        run(limited.args(Project::replan_arguments(&["--yes", "--agent", agent])), "").expect(0);
        let transcript = transcript(&project, 0);
        assert!(transcript.len() < 5 << 20 && transcript.contains("first words"));
        assert!(transcript.contains("bytes left out]"));
    }
}

#[test]
fn the_latest_action_is_shown_as_plain_harmless_lines() {
    let wait = "until [ -e $ROOT/seen ]; do sleep 0.05; done";
    let project = project(&format!(r"printf 'reading \033[2Jthe cart\n'; {wait}; work; result"));
    let live = Live::start(&project, "work", &Project::replan_arguments(&["--yes"]));
    crate::validate::live::eventually("the action is shown", || {
        live.stderr().contains("the cart\n")
    });
    project.write("seen", "");
    let ran = live.finish().expect(0).says("running the agent").says("  [0:");
    assert!(!ran.stderr.contains('\x1b'));
}

#[test]
fn a_run_is_collected_as_the_agent_that_started_it() {
    let project = project("");
    let wait = ": > $ROOT/started; until [ -e $ROOT/go ]; do sleep 0.05; done";
    as_claude(&project, &format!("{wait}; work; blocked; result | answer"));
    let live = Live::start(&project, "work", &Project::replan_arguments(&["--agent", "claude"]));
    live.until_exists(project.path("started")).signal(Signal::KILL);
    project.write("go", "");
    project.resume(&["--agent", "command", "--yes"]).expect(0);
    assert_eq!(agent_runs(&project), 1);
}

#[test]
fn a_lost_run_stays_in_the_transcript_once() {
    let project = project("echo this is run $run; [ $run = 2 ] || linger waiting; work; result");
    install_linger(&project);
    let live = Live::start(&project, "work", &Project::replan_arguments(&["--yes"]));
    let live = live.until_exists(project.path("waiting"));
    crate::validate::live::eventually("it is captured", || live.stderr().contains("this is run 1"));
    kill_supervisor(&project);
    live.finish().expect(0);
    let transcript = transcript(&project, 0);
    let runs: Vec<_> = transcript.lines().filter(|line| line.starts_with("this is run")).collect();
    assert_eq!((runs, answers(&project).len()), (vec!["this is run 1", "this is run 2"], 1));
}

#[test]
fn a_run_that_is_cut_short_leaves_no_raw_output() {
    for signal in [Signal::INT, Signal::KILL] {
        let project = project(&format!("echo key {}; linger waiting", fake_credential()));
        install_linger(&project);
        let live = Live::start(&project, "work", &Project::replan_arguments(&[]));
        live.until_exists(project.path("waiting")).signal(signal);
        if signal == Signal::KILL {
            project.autoforge("work", &["replan", "--abort"]).expect(0);
        }
        assert_eq!(lingering(&project), []);
        assert_left_nowhere(&project, &fake_credential());
    }
}
