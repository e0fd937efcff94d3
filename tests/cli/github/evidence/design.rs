//! The design that comes first, and what it must not see.

use serde_json::Value;

use crate::github::stuck::{ISSUE, SOURCE, Stuck, TASK};
use crate::support::github::{Fault, REVIEWER, When};
use crate::support::replan::{DESIGNER, agent_runs, given, phases_run, set_agent};
use crate::support::run;

#[test]
#[ignore = "needs gh; run scripts/test"]
fn nothing_of_the_old_attempt_reaches_the_design() {
    let mut stuck = Stuck::from_branch("zebra-branch");
    stuck.configure("replan.design", "on");
    stuck.configure("validation.test", "sh \"$1\"");
    stuck.hub.commit("zebra-branch", "zebra subject", &[("tests/zebra.sh", "true # zebra\n")]);
    for round in 0..4 {
        stuck.hub.round(SOURCE, REVIEWER, &[format!("zebra finding {round}")]);
    }
    stuck.hub.comment(SOURCE, REVIEWER, "zebra comment");
    stuck.hub.state().item(SOURCE).title = "zebra title".into();
    let head = stuck.hub.tip("zebra-branch").unwrap();
    stuck.hub.check_run(&head, "zebra check", "failure", "zebra log");
    stuck.hub.comment(ISSUE, REVIEWER, "Call the exception CartError.");
    let epic = stuck.hub.open_issue("Checkout", "The larger plan.");
    stuck.hub.state().item(ISSUE).parent = Some(epic);
    stuck.scratch.set_env("GITHUB_HEAD_REF", "zebra-branch");
    stuck.scratch.set_env("CI_COMMIT_SHA", &head);
    // All that it was handed, and all that lies in or beside its worktree.
    let look_around = r#"{ env; pwd; git log --all --decorate; git config --list --local; ls -R . ..
        cat $RUNS/prompt-1 ../prompt.md; grep -r '' "$AUTOFORGE_CONTEXT"; } > $RUNS/seen"#;
    set_agent(&stuck, &format!("[ $run != 1 ] || {look_around}\n{DESIGNER}"));
    let flags = ["--yes", "--reason", "zebra reason", "--guidance", "Use integers."];
    stuck.autoforge("work", &[&["replan", "2"], &flags[..]].concat()).expect(0);

    assert_eq!(phases_run(&stuck), ["DESIGN", "REPLAN_REEXECUTE"]);
    let seen = stuck.read("runs/seen");
    for wanted in ["To the cent.", "CartError", "The larger plan.", "Use integers."] {
        assert!(seen.contains(wanted), "{wanted} is missing from:\n{seen}");
    }
    for hidden in ["zebra", "Floats", &head[..7], "/pull/2", "patch.txt"] {
        assert!(!seen.contains(hidden), "{hidden} is in:\n{seen}");
    }
    let files = run(stuck.command("", "ls").arg("runs/context-1"), "").stdout;
    assert_eq!(files, "epic.md\nissue.md\nrequest.json\n");
    let request = given(&stuck, 1, "request.json");
    for field in ["review_round", "execution_attempt", "historical_finding_count"] {
        assert_eq!(request[field], Value::Null, "{field}");
    }

    let prompt = stuck.read("runs/prompt-2");
    for wanted in ["Design of run 1", "zebra finding 3", "zebra comment", "zebra reason"] {
        assert!(prompt.contains(wanted), "{wanted} is missing from:\n{prompt}");
    }
    assert_eq!(stuck.read("runs/context-2/design.md"), "Design of run 1\n");
    let designed = stuck.entries().into_iter().find(|it| it["event"] == "designed").unwrap();
    assert_eq!(designed["design"], "Design of run 1");
    stuck.autoforge("work", &["log", TASK]).expect(0).says("Design of run 1").says("Use integers.");
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_pull_request_without_an_issue_gets_no_design() {
    let stuck = Stuck::new();
    stuck.hub.state().item(SOURCE).body = "Adds up floats.".into();
    stuck.autoforge("work", &["replan", "2", "--review-design"]).expect(2).says("--issue");
    stuck.configure("replan.design", "on");
    stuck.autoforge("work", &["replan", "2"]).expect(3).says("a design needs an issue");
    assert_eq!(phases_run(&stuck), ["REPLAN_REEXECUTE"]);
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_question_in_the_design_is_answered_from_the_issue_as_it_is_now() {
    let stuck = Stuck::new();
    stuck.configure("replan.design", "on");
    set_agent(&stuck, &format!("if [ $run = 1 ]; then blocked; exit; fi\n{DESIGNER}"));
    stuck.replan().expect(3).says("pick one rounding rule");
    stuck.hub.comment(ISSUE, REVIEWER, "Round half to even.");
    let answer = ["replan", "--continue", "--yes", "--guidance", "See my comment."];

    // Without the comment the guidance would mean nothing, so a failed read starts no agent.
    stuck.hub.fault(When::request("GET", "/issues/1"), Fault::Status(401));
    stuck.autoforge("work", &answer).expect(4);
    assert_eq!(agent_runs(&stuck), 1);

    stuck.autoforge("work", &answer).expect(0);
    assert_eq!(phases_run(&stuck), ["DESIGN", "DESIGN", "REPLAN_REEXECUTE"]);
    let prompt = stuck.read("runs/prompt-2");
    for wanted in ["pick one rounding rule", "See my comment.", "Round half to even."] {
        assert!(prompt.contains(wanted), "{wanted} is missing from:\n{prompt}");
    }
    assert!(!prompt.contains("Floats"));
    assert!(stuck.read("runs/context-3/issue.md").contains("Round half to even."));
}
