//! Caps on time, cost and tokens.

use serde_json::Value;

use super::{Script, next_of, phases};
use crate::support::Ran;
use crate::support::replan::{Project, SETTINGS};

/// Reports as Claude Code does, for the scripted agent: a dollar and 1,000 tokens a run.
const CLAUDE: &str = r#"echo "$@" | grep -o -e '--max-budget-usd [^ ]*' >>"$ROOT/caps"
text=$("$ROOT/agent" | sed 's/[\\"]/\\&/g' | awk '{ printf "%s\\n", $0 }')
printf '{"type": "result", "result": "%s", "total_cost_usd": 1,
"modelUsage": {"m": {"inputTokens": 900, "outputTokens": 100}}}' "$text" | tr -d '\n'"#;

fn reporting(settings: &str, script: Script<'_>) -> Project {
    let settings = format!("{SETTINGS}[replan]\ndesign = 'off'\naudit = 'off'\n{settings}");
    let project = Project::with_settings(&settings, &script.text());
    project.script("bin/claude", &format!("ROOT={}\n{CLAUDE}", project.path("").display()));
    project
}

fn run(project: &Project, flags: &str) -> Ran {
    project
        .autoforge("work", &Vec::from_iter(["run", "--json"].into_iter().chain(flags.split(' '))))
}

fn follow(project: &Project, task: &Value) -> Ran {
    project.autoforge("work", &[next_of(task), vec!["--json"]].concat())
}

#[test]
fn cost_is_counted_across_phases_and_replans_and_what_is_left_is_passed_on() {
    let review = r#"if [ "$attempt" = 1 ]; then object; else reviewed; fi"#;
    let project = reporting("[review]\nhard-rounds = 1\n", Script::reviewing(review));
    run(&project, "../cart.md --agent claude --yes --max-cost 1.5")
        .expect(3)
        .says("the budget is used up: $2.00 of $1.50 (--max-cost)");
    assert_eq!(phases(&project), "IR");

    run(&project, "--continue").expect(3);
    let task = run(&project, "--continue --max-cost 3").expect(3).says("$3.00 of $3.00").json();
    assert_eq!(phases(&project), "IRP");
    assert_eq!(task["next"], "git autoforge run --continue task-cart --max-cost 6.00");
    assert_eq!(follow(&project, &task).expect(0).json()["stage"], "ready");
    let caps = project.read("caps").replace("--max-budget-usd ", "");
    assert_eq!(caps, "1.5\n0.5\n1\n3\n");
}

#[test]
fn a_cap_in_the_settings_stops_a_correction_until_it_is_raised() {
    let implement = r#"work; if [ "$run" = 1 ]; then echo forgot; else result; fi"#;
    let script = Script { implement, ..Script::reviewing("reviewed") };
    let project = reporting("[budget]\nmax-tokens = 1000\nmax-cost = 7.5\n", script);
    project.replan(&["--agent", "claude", "--yes"]).expect(3).says("1000 tokens of 1000 tokens");
    assert_eq!((phases(&project), project.published()), ("P".into(), vec![]));

    project.git("work", &["config", "autoforge.budget.max-tokens", "1.5k"]);
    // Work that needs no further agent is finished, although it has passed the cap.
    project.resume(&["--yes"]).expect(0);
    assert_eq!(project.read("caps"), "--max-budget-usd 7.5\n--max-budget-usd 6.5\n");
}

#[test]
fn the_design_and_the_audit_are_counted() {
    let implement = r#"if [ "$AUTOFORGE_PHASE" = DESIGN ]; then designed; else work; result; fi"#;
    let project = reporting("", Script { implement, ..Script::reviewing("reviewed") });
    for key in ["autoforge.replan.design", "autoforge.replan.audit"] {
        project.git("work", &["config", key, "on"]);
    }
    project.replan(&["--agent", "claude", "--max-cost", "1"]).expect(3).says("$1.00 of $1.00");
    assert_eq!(phases(&project), "D");
    project.resume(&["--max-cost", "2", "--yes"]).expect(3).says("$2.00 of $2.00");
    assert_eq!((phases(&project), project.published()), ("DP".into(), vec![]));
}

#[test]
fn any_agent_is_stopped_when_the_time_is_up() {
    let implement = r#"if [ -e "$RUNS/quick" ]; then work; result; else sleep 600; fi"#;
    let project = Project::new(&Script { implement, ..Script::reviewing("reviewed") }.text());
    let task =
        run(&project, "../cart.md --yes --max-time 1s").expect(3).says("of 1s (--max-time)").json();
    project.write("runs/quick", "");
    follow(&project, &task).expect(0);
}

#[test]
fn validation_is_stopped_at_the_time_cap_and_run_again_later() {
    let project = Project::new(&Script::reviewing("reviewed").text());
    let set = |command| project.git("work", &["config", "autoforge.validation.commands", command]);
    set("sleep 600");
    let task =
        run(&project, "../cart.md --yes --max-time 5s").expect(3).says("of 5s (--max-time)").json();
    set("true");
    follow(&project, &task).expect(0);
    assert_eq!(phases(&project), "IR");
}

#[test]
fn a_cap_that_an_agent_cannot_measure_is_refused_before_anything_starts() {
    let project = reporting("", Script::reviewing("reviewed"));
    project.script("bin/codex", "exit 1");
    for (flags, cause) in [
        ("--max-cost 5", "the agent (command) does not report its cost"),
        ("--max-tokens 5k", "the agent (command) does not report its tokens"),
        (
            "--max-cost 5 --agent claude --reviewer codex",
            "the reviewer (codex) does not report its cost",
        ),
        ("--max-time 5", "a time with its unit"),
        ("--max-cost 0", "US dollars above zero"),
    ] {
        run(&project, &format!("../cart.md {flags}")).expect(2).says(cause);
    }
    project.git("work", &["config", "autoforge.budget.max-cost", "5"]);
    project.replan(&[]).expect(2).says("--max-cost none");
    assert_eq!((phases(&project), project.entries()), (String::new(), vec![]));

    run(&project, "../cart.md --agent claude").expect(3);
    let before = project.entries();
    run(&project, "--continue --yes --agent command").expect(2).says("does not report its cost");
    assert_eq!(project.entries(), before);
    run(&project, "--continue --yes --agent command --max-cost none").expect(0);
}
