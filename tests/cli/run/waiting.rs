//! Checks and bots that answer late, never and twice, through the real gh.
//!
//! What each state of a head leads to is tested in-process, in `run/head`.

use serde_json::{Value, json};

use super::github::Shop;
use super::{Script, next_of, phases, texts};
use crate::support::github::state::Token;
use crate::support::github::{AUTHOR, BOT, Fault, Hub, OUTSIDER, REVIEWER, When, schema};
use crate::support::replan::{entries, given};
use crate::validate::live::{Live, Signal, eventually};

const ADOPT: [&str; 3] = ["--pr", "2", "--yes"];
const CONTINUE: [&str; 1] = ["--continue"];
const CODEX: &str = "chatgpt-codex-connector[bot]";

/// Pull request 2, in which autoforge's own reviewer finds nothing.
fn shop(review_settings: &str) -> Shop {
    let shop = Shop::new(&format!("[review]\n{review_settings}\n"), Script::reviewing("reviewed"));
    shop.open_pull();
    shop
}

fn head(hub: &Hub) -> String {
    hub.tip("topic").unwrap()
}

fn start(shop: &Shop, arguments: &[&str]) -> Live {
    Live::start(&shop.scratch, "work", &[&["run", "--json"], arguments].concat())
}

/// No read of the checks sees only a part of what `answer` does.
fn at_the_next_poll(shop: &Shop, answer: impl Fn(&Hub) + Send + Sync + 'static) {
    shop.hub.before(When::request("GET", "/check-runs"), answer);
}

fn journal(shop: &Shop) -> Vec<Value> {
    entries(&shop.scratch, "work", "issue-1")
}

fn waits(shop: &Shop) -> Vec<Value> {
    journal(shop).into_iter().filter(|entry| entry["event"] == "waiting").collect()
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_late_failure_and_a_late_finding_are_fixed_and_the_fix_is_awaited() {
    let shop = shop("");
    shop.hub.check_run(&head(&shop.hub), "build", "pending", "");
    let live = start(&shop, &ADOPT).until_says("waiting for build");
    at_the_next_poll(&shop, |hub| {
        hub.thread(2, BOT, ("cart.txt", 1), "Floats lose cents");
        hub.finish_check(&head(hub), "build", "failure", "Off by a cent");
    });
    let live = live.until_says("waiting for checks that have not started");
    shop.hub.check_run(&head(&shop.hub), "build", "success", "");
    let task = live.finish().expect(0).json();

    assert_eq!(phases(&shop.scratch), "RFR");
    assert_eq!(texts(&given(&shop.scratch, 2, "findings.json")), ["Floats lose cents"]);
    assert_eq!(given(&shop.scratch, 2, "verification-failures.json")[0]["name"], "build");
    assert_eq!((&task["head"], &task["unsettled"]), (&json!(head(&shop.hub)), &json!([])));
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn what_github_would_not_merge_is_named_and_no_fix_is_paid_for() {
    let shop = shop("wait = '1s'\nwait-for = ['coderabbitai']");
    shop.scratch.provide("gh");
    let (hub, head) = (&shop.hub, &head(&shop.hub));
    let required = json!({
        "required_status_checks": [{"context": "e2e"}], "strict_required_status_checks_policy": false,
    });
    hub.state().branch_rules =
        vec![json!({"type": "required_status_checks", "parameters": required})];
    hub.state().protection = Some(vec!["lint"]);
    hub.state().requires_approval = true;
    hub.workflow_run(head, "Title", "failure", &[("title", "failure")]);
    hub.workflow_run(head, "Title", "success", &[("title", "success")]);
    hub.workflow_run(head, "Slow", "cancelled", &[("e2e", "cancelled")]);
    hub.workflow_run(head, "Deploy", "action_required", &[]);
    hub.commit_status(head, "build", "pending", "");
    hub.commit_status(head, "CodeRabbit", "failure", "Review rate limited");
    let status_comment = format!(
        "<!-- codex-pull-request-review-summary -->\n## Codex Review Summary\n\n\
         | Review | Status | Commit | Review trigger |\n| --- | --- | --- | --- |\n\
         | 📝 **Code Review** | 🔄 **Running** | `{}` | New commits |",
        &head[..7]
    );
    hub.comment(2, CODEX, &status_comment);

    let task = shop.run(&ADOPT).expect(3).json();
    let reason = task["reason"].as_str().unwrap();
    insta::assert_snapshot!(reason.replace(&head[..10], "HEAD"), @"
    HEAD is not ready:
      e2e: needs a person (it was cancelled; run it again)
      Deploy: needs a person (it awaits approval)
      build: pending (it has not finished)
      lint: pending (it is required, and has not started)
      coderabbitai: needs a person (it did not review: Review rate limited)
      chatgpt-codex-connector[bot]: pending (it is still reviewing)
      an approval: needs a person (the base branch's rules ask for an approving review)
    Continue once that has changed, or continue with --force to do without it on this commit.
    ");
    assert_eq!(next_of(&task), ["run", "--continue", "issue-1"]);
    let status = shop.scratch.autoforge("work", &["status", "2"]).expect(0).stdout;
    for line in reason.lines().filter_map(|line| line.strip_prefix("  ")) {
        let row = line.replacen(": ", "\t", 1).replacen(" (", "\t", 1);
        assert!(status.contains(row.trim_end_matches(')')), "{row:?} is not in\n{status}");
    }
    assert_eq!(schema::departures(&hub.log()), [""; 0]);

    let task = shop.run(&["--continue", "--force"]).expect(0).json();
    assert_eq!(
        (phases(&shop.scratch).as_str(), task["unsettled"].as_array().unwrap().len()),
        ("R", 7)
    );

    // `--force` covers one head.
    hub.push_to(2);
    shop.run(&["--continue", "--force"]).expect(3).says("lint: pending");
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_broken_workflow_is_fixed_and_zero_does_without_checks_that_may_not_be_read() {
    let shop = shop("wait = 0");
    shop.scratch.provide("gh");
    shop.hub.workflow_run(&head(&shop.hub), "CI", "startup_failure", &[]);
    shop.run(&ADOPT).expect(0);
    let failure = &given(&shop.scratch, 2, "verification-failures.json")[0];
    assert!(failure["text"].as_str().unwrap().contains(".github/workflows/CI.yml"), "{failure}");

    shop.hub.state().token = Token::FineGrained;
    assert_eq!(shop.run(&CONTINUE).expect(0).json()["unsettled"], json!(["the checks"]));
    shop.scratch.git("work", &["config", "autoforge.review.wait", "30m"]);
    shop.run(&CONTINUE).expect(3).says("the checks: unknown (could not read");
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_wait_outlasts_an_outage_and_signals_and_a_poll_takes_four_calls() {
    let shop = shop("");
    shop.hub.check_run(&head(&shop.hub), "build", "pending", "");
    shop.hub.comment(2, OUTSIDER, "Someone whose access has to be asked for");
    let live = start(&shop, &ADOPT).until_says("waiting for build");
    let before = shop.hub.log().len();
    eventually("it has polled", || {
        shop.hub.log().iter().skip(before).any(|it| it.request.path == "/graphql")
    });
    assert_eq!(shop.hub.log().len() - before, 4);
    shop.hub.fault(When::any().always(), Fault::Status(502));
    live.until_says("trying again until the wait ends").signal(Signal::INT).says("interrupted");

    shop.hub.heal();
    start(&shop, &CONTINUE).until_says("waiting for build").signal(Signal::KILL);
    let [entry] = &waits(&shop)[..] else { panic!("{:#?}", waits(&shop)) };
    let time = |name| entry["wait"][name].as_str().unwrap().parse::<jiff::Timestamp>().unwrap();
    assert_eq!(time("until").duration_since(time("since")).as_mins(), 30);

    shop.run(&["--continue", "--max-time", "1s"]).expect(3).says("of 1s (--max-time)");
    shop.hub.finish_check(&head(&shop.hub), "build", "success", "");
    shop.run(&CONTINUE).expect(0);
    assert_eq!(phases(&shop.scratch), "R");
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn with_no_reviewer_a_head_that_nobody_has_seen_is_never_ready() {
    let shop = shop("wait = 0");
    shop.scratch.provide("gh");
    shop.scratch.git("work", &["config", "autoforge.reviewer.name", "none"]);
    shop.hub.review(2, REVIEWER, "APPROVED", "");
    let rebased = shop.hub.push_to(2);
    {
        let mut state = shop.hub.state();
        let event = state.post(AUTHOR, &format!("head_ref_force_pushed {rebased}"));
        state.item(2).events.push(event);
        state.pull(2).reviews[0].commit = rebased;
    }
    shop.hub.review(2, OUTSIDER, "APPROVED", "");
    shop.run(&ADOPT).expect(3).says("nobody has reviewed");
    shop.run(&["--continue", "--force"]).expect(3).says("nobody has reviewed");

    shop.hub.review(2, BOT, "APPROVED", "");
    shop.run(&CONTINUE).expect(0);
    assert_eq!((phases(&shop.scratch).as_str(), shop.hub.writes().len()), ("", 0));

    shop.hub.push_to(2);
    shop.run(&CONTINUE).expect(3).says("nobody has reviewed");
    let agent = shop.scratch.path("agent");
    shop.scratch.git("work", &["config", "autoforge.reviewer.command", agent.to_str().unwrap()]);
    shop.scratch.git("work", &["config", "--unset", "autoforge.reviewer.name"]);
    shop.run(&["--continue", "--reviewer", "command"]).expect(0);
    assert_eq!(phases(&shop.scratch), "R");
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_bot_and_a_check_that_answer_twice_reopen_a_ready_run() {
    let shop = shop("wait = 0");
    shop.hub.review(2, BOT, "APPROVED", "");
    shop.run(&ADOPT).expect(0);
    let length = journal(&shop).len();
    shop.run(&CONTINUE).expect(0).says("nothing is new");
    assert_eq!(journal(&shop).len(), length);

    shop.hub.thread(2, BOT, ("cart.txt", 1), "On second thoughts, floats lose cents");
    shop.run(&CONTINUE).expect(0);
    assert_eq!(phases(&shop.scratch), "RFR");

    shop.hub.check_run(&head(&shop.hub), "build", "success", "");
    shop.run(&CONTINUE).expect(0).says("nothing is new");
    shop.hub.finish_check(&head(&shop.hub), "build", "failure", "It was run again");
    assert_eq!(shop.run(&CONTINUE).expect(0).json()["head"], head(&shop.hub));
    assert_eq!((phases(&shop.scratch).as_str(), shop.posted_rounds(2)), ("RFRFR", vec![2, 3, 4]));

    shop.hub.thread(2, BOT, ("cart.txt", 1), "Too late");
    shop.hub.merge(2, REVIEWER);
    shop.run(&CONTINUE).expect(0).says("has been merged since it was ready");
    assert_eq!(phases(&shop.scratch), "RFRFR");
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_check_that_fails_after_the_fixer_declined_everything_still_goes_to_it() {
    let fix = r#"if [ "$run" = 2 ]; then result '"declined": [{"finding": "R1-F1", "reason": "It is meant"}]'
        else fix; result; fi"#;
    let shop =
        Shop::new("[review]\nwait = 0\n", Script { fix, ..Script::reviewing("object_until 2") });
    shop.open_pull();
    shop.run(&ADOPT).expect(0);
    shop.hub.check_run(&head(&shop.hub), "build", "failure", "Off by a cent");
    shop.run(&CONTINUE).expect(0);
    assert_eq!(phases(&shop.scratch), "RFRFR");
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn another_clone_says_that_it_has_not_looked_until_it_takes_over() {
    let shop = shop("");
    shop.scratch.git("", &["config", "--global", "autoforge.journal.share", "true"]);
    shop.run(&ADOPT).expect(0);
    shop.hub.thread(2, REVIEWER, ("cart.txt", 1), "Floats lose cents");
    shop.hub.clone_to("other");
    let resume = |flags: &[&str]| {
        shop.scratch.autoforge("other", &[&["run", "--continue", "issue-1"], flags].concat())
    };
    resume(&[]).expect(0).says("was not read again").says("--take-over");
    resume(&["--take-over"]).expect(0);
    assert_eq!(phases(&shop.scratch), "RFR");
}
