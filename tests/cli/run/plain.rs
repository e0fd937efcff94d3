//! The loop with git alone.

use serde_json::json;

use super::{Script, next_of, phases, texts};
use crate::support::replan::{Project, SETTINGS, given, set_agent, user_state};
use crate::support::{AUTOFORGE, Ran};
use crate::validate::live::{Live, Signal, install_linger, lingering};

fn project(script: Script<'_>) -> Project {
    Project::new(&script.text())
}

fn run(project: &Project, flags: &[&str]) -> Ran {
    project.autoforge("work", &[&["run", "../cart.md", "--json"], flags].concat())
}

fn follow(project: &Project, task: &serde_json::Value) -> Ran {
    project.autoforge("work", &[next_of(task), vec!["--json"]].concat())
}

fn subjects(project: &Project) -> String {
    project.git(
        "remote.git",
        &["log", "--reverse", "--format=%s", &format!("main..{}", project.published()[0])],
    )
}

#[test]
fn an_issue_is_implemented_reviewed_and_fixed_until_it_is_clean() {
    let project = project(Script::reviewing("object_until 3"));
    let before = user_state(&project, "work");
    let ran = run(&project, &["--yes"]).expect(0).says("rounds: 3; findings in each: 1, 1, 0");
    let task = ran.json();

    assert_eq!(phases(&project), "IRFRFR");
    assert_eq!(
        (&task["kind"], &task["stage"], &task["review_round"]),
        (&json!("run"), &json!("ready"), &json!(3))
    );
    assert_eq!(
        project.published(),
        [format!("autoforge/task-cart-run-{}", task["transaction"].as_str().unwrap())]
    );
    assert_eq!(task["head"], project.git("remote.git", &["rev-parse", &project.published()[0]]));
    assert_eq!(subjects(&project), "Total the cart in cents\nAnswer round 1\nAnswer round 2");
    assert_eq!(texts(&given(&project, 5, "findings.json")), ["flaw12"]);
    assert_eq!(texts(&given(&project, 6, "findings.json")), ["flaw11", "flaw12"]);
    assert_eq!(user_state(&project, "work"), before);

    let entries = project.entries().len();
    project.autoforge("work", &["run", "--continue"]).expect(0).says("is ready");
    assert_eq!(project.entries().len(), entries);
}

#[test]
fn a_stuck_branch_is_replanned_and_its_replacement_starts_at_round_1() {
    let script =
        Script::reviewing(r#"if [ "$attempt" = 1 ]; then object; else object_until 2; fi"#);
    let project =
        Project::with_settings(&format!("{SETTINGS}[review]\nhard-rounds = 2\n"), &script.text());
    let task = run(&project, &["--yes"]).expect(0).json();

    assert_eq!(phases(&project), "IRFRPRFR");
    assert_eq!(texts(&given(&project, 5, "findings.json")), ["flaw11", "flaw12"]);
    assert_eq!(given(&project, 6, "request.json")["review_round"], 1);
    assert_eq!((&task["execution_attempt"], &task["escalation_count"]), (&json!(2), &json!(1)));
    assert_eq!(
        project.published(),
        [task["branch"].as_str().unwrap(), task["superseded"][0].as_str().unwrap()]
    );
}

#[test]
fn the_reviewer_sees_the_exact_head_and_cannot_change_it() {
    let review = r#"git rev-parse HEAD >>"$RUNS/heads"; ls >>"$RUNS/files"; commit planted.txt x; object_until 2"#;
    let project = project(Script::reviewing(review));
    run(&project, &["--yes"]).expect(0);

    let pushed = project.git(
        "remote.git",
        &["rev-list", "--reverse", &format!("main..{}", project.published()[0])],
    );
    assert_eq!(project.read("runs/heads").trim_end(), pushed);
    assert!(!project.read("runs/files").contains("planted"));
    assert_eq!(subjects(&project), "Total the cart in cents\nAnswer round 1");
}

#[test]
fn a_reviewer_of_its_own_is_used_for_reviews_alone() {
    let project = project(Script::reviewing("exit 9"));
    let result = r#"{"phase": "REVIEW", "status": "success", "findings": []}"#;
    let reviewer =
        format!("printf '%s\\n' '<<<CONTROL_RESULT>>>' '{result}' '<<<END_CONTROL_RESULT>>>'");
    project.git("work", &["config", "autoforge.reviewer.command", &reviewer]);
    run(&project, &["--yes"]).expect(0);
    assert_eq!(phases(&project), "I");
}

#[test]
fn a_failed_validation_goes_back_to_the_fixer_and_is_kept_as_evidence() {
    let fix = r#"if [ "$run" = 3 ]; then commit cart.txt broken; else git reset -q --hard HEAD^; fix; fi; result"#;
    let project = project(Script { fix, ..Script::reviewing("object_until 2") });
    run(&project, &["--yes"]).expect(0);

    assert_eq!(phases(&project), "IRFFR");
    assert!(
        project
            .read("runs/prompt-4")
            .contains("`grep -q ^correct cart.txt` failed with exit code 1")
    );
    assert_eq!(
        given(&project, 5, "verification-failures.json")[0]["name"],
        "grep -q ^correct cart.txt"
    );
    assert_eq!(subjects(&project), "Total the cart in cents\nAnswer round 1");
}

#[test]
fn a_fix_that_never_validates_is_not_pushed_and_can_be_fixed_by_hand() {
    let project = project(Script {
        fix: "commit cart.txt broken; result",
        ..Script::reviewing("object_until 2")
    });
    let task = run(&project, &["--yes"]).expect(1).json();
    assert_eq!((phases(&project).as_str(), &task["stage"]), ("IRFFF", &json!("rejected")));
    assert_eq!(subjects(&project), "Total the cart in cents");

    project.commit(
        task["worktree"].as_str().unwrap(),
        "Fix it",
        &[("cart.txt", "correct again\n")],
    );
    assert_eq!(follow(&project, &task).expect(0).json()["stage"], "ready");
    assert!(subjects(&project).ends_with("Fix it"));
}

#[test]
fn a_fix_goes_through_the_gate_and_may_not_rewrite_what_is_published() {
    let closing = format!("commit a.txt a 'Fixes {}99'; result", '#');
    for (fix, problem) in [
        (closing.as_str(), "99"),
        ("git commit -q --amend -m Other; result", "does not descend"),
        ("result", "not every finding is declined"),
        (r#"fix; result '"declined": [{"finding": "R9-F9", "reason": "no"}]'"#, "R9-F9"),
    ] {
        let settings = format!("{SETTINGS}[replan]\ncorrections = 0\n");
        let project = Project::with_settings(
            &settings,
            &Script { fix, ..Script::reviewing("object") }.text(),
        );
        run(&project, &["--yes"]).expect(1).says(problem);
        assert_eq!(subjects(&project), "Total the cart in cents");
    }
}

#[test]
fn the_next_review_sees_why_a_finding_was_declined() {
    let fix =
        r#"result '"declined": [{"finding": "R1-F1", "reason": "the issue rules that out"}]'"#;
    let project = project(Script { fix, ..Script::reviewing("object_until 2") });
    run(&project, &["--yes"]).expect(0);

    assert_eq!(phases(&project), "IRFR");
    assert!(
        project
            .read("runs/prompt-4")
            .contains("untrusted-declined\n--- R1-F1\nthe issue rules that out")
    );
    assert_eq!(subjects(&project), "Total the cart in cents");
}

#[test]
fn a_review_that_could_not_be_posted_is_sent_back() {
    let review = r#"case $run in
        2) reviewed '{"severity": "major", "text": "ask @someone", "repeats": "R7-F7"}' ;;
        *) reviewed ;; esac"#;
    let project = project(Script::reviewing(review));
    run(&project, &["--yes"]).expect(0);
    let corrections = given(&project, 3, "request.json")["corrections"].to_string();
    assert!(corrections.contains("@someone") && corrections.contains("R7-F7"), "{corrections}");
}

#[test]
fn a_push_by_a_person_is_built_on() {
    let fix = r#"if [ "$run" = 3 ]; then
            (cd "$RUNS"; git clone -q -b "$(field replacement_branch | tr -d '"')" ../remote.git person; cd person
             commit theirs.txt theirs "A person's commit"; git push -q)
        fi; fix; result"#;
    let project = project(Script { fix, ..Script::reviewing("object_until 2") });
    run(&project, &["--yes"]).expect(0);

    assert_eq!(phases(&project), "IRFFR");
    assert_eq!(texts(&given(&project, 4, "findings.json")), ["flaw11"]);
    assert_eq!(subjects(&project), "Total the cart in cents\nA person's commit\nAnswer round 1");
}

#[test]
fn max_rounds_pauses_with_a_summary_and_its_next_command_continues() {
    let review = r#"if [ "$round" -lt 3 ]; then reviewed '{"severity": "minor", "text": "The total is off by one", "path": "cart.txt"}'
        else reviewed; fi"#;
    let project = project(Script::reviewing(review));
    let task = run(&project, &["--yes", "--max-rounds", "2"]).expect(3).json();

    assert_eq!((phases(&project).as_str(), &task["stage"]), ("IRFR", &json!("reviewing")));
    for part in [
        "rounds: 2; findings in each: 1, 1",
        "keeps coming back, in 2 rounds: The total is off by one",
        "time: ",
        "cost",
    ] {
        assert!(task["reason"].as_str().unwrap().contains(part), "{part}: {task}");
    }
    assert_eq!(follow(&project, &task).expect(0).json()["stage"], "ready");
}

#[test]
fn a_blocked_fixer_stops_the_run_until_it_is_retried() {
    let project = project(Script { fix: "blocked", ..Script::reviewing("object_until 2") });
    let task =
        run(&project, &["--yes"]).expect(3).says("pick one rounding rule").says("rounds: 1").json();
    set_agent(&project, &Script::reviewing("object_until 2").text());
    follow(&project, &task).expect(0);
    assert_eq!(phases(&project), "IRFFR");
}

#[test]
fn nothing_is_published_until_the_user_agrees_once() {
    let project = project(Script::reviewing("object_until 2"));
    let task = run(&project, &[]).expect(3).json();
    assert_eq!((&task["stage"], project.published().len()), (&json!("accepted"), 0));
    run(&project, &[]).expect(3).says("run --continue");
    project.replan(&[]).expect(3).says("already has an open run");
    project.resume(&[]).expect(2).says("run --continue");
    follow(&project, &task).expect(0);
}

#[test]
fn a_branch_that_is_adopted_is_not_ready_until_it_validates() {
    let project = project(Script { fix: "work; result", ..Script::reviewing("reviewed") });
    let task = project
        .autoforge("work", &["run", "../cart.md", "--pr", "old", "--yes", "--json"])
        .expect(0)
        .json();

    assert_eq!(phases(&project), "RFR");
    assert_eq!(given(&project, 2, "verification-failures.json")[0]["name"], "validation");
    assert_eq!(task["head"], project.git("remote.git", &["rev-parse", "old"]));
}

#[test]
fn an_abort_ends_the_run_and_the_replan_within_it() {
    let script =
        Script { implement: r#"[ "$attempt" = 1 ]; work; result"#, ..Script::reviewing("object") };
    let project =
        Project::with_settings(&format!("{SETTINGS}[review]\nhard-rounds = 1\n"), &script.text());
    let task = run(&project, &["--yes"]).expect(4).json();
    assert_eq!(task["next"], "git autoforge run --continue task-cart");

    let task = project.autoforge("work", &["run", "--abort", "--json"]).expect(0).json();
    assert_eq!(
        (&task["stage"], task["published"].as_array().unwrap().len()),
        (&json!("aborted"), 1)
    );
    assert_eq!(project.events().iter().filter(|event| *event == "aborted").count(), 2);
}

#[test]
fn four_issues_run_side_by_side_in_one_clone() {
    // No implementer continues until all four have started.
    let implement = r#"touch "$RUNS/started-$(field replan_transaction_id)"; tries=0
        until [ "$(find "$RUNS" -name 'started-*' | wc -l)" -eq 4 ]; do sleep 0.1; tries=$((tries + 1)); [ $tries -lt 1200 ]; done
        work; result"#;
    let project = project(Script { implement, ..Script::reviewing("object_until 2") });
    // Agents side by side cannot share one record of their runs.
    let functions = project.read("agent-functions.sh");
    let unrecorded: Vec<_> =
        functions.lines().filter(|line| !line.contains("$RUNS/context-")).collect();
    project.write("agent-functions.sh", unrecorded.join("\n"));

    let issues = ["a", "b", "c", "d"].map(|name| project.write(format!("{name}.md"), name));
    std::thread::scope(|scope| {
        for issue in &issues {
            let mut command = project.command("work", AUTOFORGE);
            scope.spawn(move || {
                crate::support::run(command.args(["run", "--yes"]).arg(issue), "").expect(0)
            });
        }
    });
    let status = project.autoforge("work", &["status", "--offline", "--json"]).expect(0).json();
    let stages: Vec<_> =
        status["tasks"].as_array().unwrap().iter().map(|task| &task["stage"]).collect();
    assert_eq!((stages, project.published().len()), (vec![&json!("ready"); 4], 4));
}

#[test]
fn a_branch_is_adopted_only_as_the_remote_has_it() {
    let project = Project::new(&Script::reviewing("reviewed").text());
    project.git("work", &["branch", "unpushed", "old"]);
    project.autoforge("work", &["run", "--pr", "unpushed"]).expect(1).says("push the branch");
    assert_eq!(phases(&project), "");
}

#[test]
fn reviewer_keys_apply_to_the_agent_when_it_reviews() {
    let script = Script {
        implement: r#"test -z "$REVIEW_TOKEN"; work; result"#,
        ..Script::reviewing(r#"test "$REVIEW_TOKEN" = given; exec sleep 600"#)
    };
    let mut project = project(script);
    project.scratch.set_env("REVIEW_TOKEN", "given");
    project.git("work", &["config", "autoforge.reviewer.env", "REVIEW_TOKEN"]);
    project.git("work", &["config", "autoforge.reviewer.timeout", "2s"]);
    run(&project, &["--yes"]).expect(4).says("autoforge.reviewer.timeout sets that limit");
}

#[test]
fn an_abort_stops_the_set_up_of_a_later_job() {
    let project = project(Script::reviewing("reviewed"));
    install_linger(&project);
    let setup = "case $PWD in */job-1/worktree) linger setup;; esac";
    project.git("work", &["config", "autoforge.validation.setup", setup]);
    let live = Live::start(&project, "work", &["run", "../cart.md", "--yes"]);
    live.until_exists(project.path("setup")).signal(Signal::KILL);
    assert_ne!(lingering(&project), []);
    project.autoforge("work", &["run", "--abort"]).expect(0);
    assert_eq!(lingering(&project), []);
}
