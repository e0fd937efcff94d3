//! Checks and bots that answer late, never and twice, through the real gh.

use serde_json::{Value, json};

use super::github::Shop;
use super::{Script, next_of, phases, texts};
use crate::support::github::{BOT, Hub, OUTSIDER, REVIEWER, When};
use crate::support::replan::{entries, given};
use crate::validate::live::{Live, Signal, eventually};

const ADOPT: [&str; 3] = ["--pr", "2", "--yes"];
const CONTINUE: [&str; 1] = ["--continue"];
const OUT_OF_QUOTA: &str = "> [!WARNING]\n> ## Rate limit exceeded\n> Please wait 9 minutes.";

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
fn a_first_check_is_awaited_only_if_the_base_had_one() {
    let shop = shop("");
    shop.run(&ADOPT).expect(0);
    assert_eq!(waits(&shop).len(), 0);

    shop.hub.commit_status(&shop.hub.tip("main").unwrap(), "deploy", "success", "");
    let live = start(&shop, &CONTINUE).until_says("waiting for checks that have not started");
    shop.hub.close(2, REVIEWER);
    live.finish().expect(3).says("has been closed");
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_check_that_never_ends_is_unsettled_until_the_run_looks_again() {
    let shop = shop("wait = '1s'");
    let name = "e2e \"$(true)\"\nerror: forged";
    shop.hub.check_run(&head(&shop.hub), name, "pending", "");
    shop.hub.check_run(&head(&shop.hub), "lint", "success", "");
    let ran = shop.run(&ADOPT).expect(0).says("warning: review.wait ran out");
    let task = ran.json();
    assert!(!ran.stderr.contains("\nerror:"), "{ran:#?}");
    assert_eq!((&task["stage"], &task["unsettled"]), (&json!("ready"), &json!([name])));
    assert!(task["warnings"].to_string().contains("e2e"), "{task:#}");

    shop.hub.finish_check(&head(&shop.hub), name, "success", "");
    let task = shop.run(&CONTINUE).expect(0).json();
    assert_eq!((&task["unsettled"], &task["warnings"]), (&json!([]), &json!([])));
    assert_eq!((phases(&shop.scratch).as_str(), waits(&shop).len()), ("R", 1));
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn zero_does_not_wait() {
    let shop = shop("wait = 0");
    shop.hub.commit_status(&head(&shop.hub), "deploy", "pending", "");
    assert_eq!(shop.run(&ADOPT).expect(0).json()["unsettled"], json!(["deploy"]));
    assert_eq!(waits(&shop).len(), 0);

    shop.scratch.git("work", &["config", "autoforge.review.wait", "soon"]);
    shop.run(&ADOPT).expect(2).says("review.wait must be 0, or a length of time");
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_poll_takes_three_calls_and_no_signal_resets_the_deadline() {
    let shop = shop("");
    shop.hub.check_run(&head(&shop.hub), "build", "pending", "");
    shop.hub.comment(2, OUTSIDER, "Someone whose access has to be asked for");
    shop.hub.review(2, REVIEWER, "APPROVED", "");
    let live = start(&shop, &ADOPT).until_says("waiting for build");
    let before = shop.hub.log().len();
    let queries = || {
        let calls = shop.hub.log().into_iter().skip(before).enumerate();
        Vec::from_iter(calls.filter(|(_, it)| it.request.path == "/graphql").map(|(at, _)| at))
    };
    eventually("it has polled twice", || queries().len() >= 2);
    assert_eq!(queries()[1] - queries()[0], 3);
    live.signal(Signal::KILL);

    let live = start(&shop, &CONTINUE).until_says("waiting for build");
    live.signal(Signal::INT).says("interrupted");
    start(&shop, &CONTINUE).until_says("waiting for build").signal(Signal::KILL);
    let [entry] = &waits(&shop)[..] else { panic!("{:#?}", waits(&shop)) };
    let time = |name| entry["wait"][name].as_str().unwrap().parse::<jiff::Timestamp>().unwrap();
    assert_eq!(
        (time("until").duration_since(time("since")).as_mins(), &entry["v"]),
        (30, &json!(3))
    );

    shop.hub.finish_check(&head(&shop.hub), "build", "success", "");
    shop.run(&CONTINUE).expect(0);
    assert_eq!(phases(&shop.scratch), "R");
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn those_who_are_named_must_answer_on_this_head() {
    let shop = shop("wait = '1s'\nwait-for = ['CodeRabbitAI', 'reviewer', 'e2e']");
    shop.hub.review(2, BOT, "APPROVED", "");
    shop.hub.check_run(&head(&shop.hub), "e2e", "success", "");
    shop.hub.push_to(2);
    shop.hub.review(2, REVIEWER, "APPROVED", "");
    let task = shop.run(&ADOPT).expect(3).says("from CodeRabbitAI, e2e (review.wait-for)").json();

    shop.scratch.git("work", &["config", "autoforge.review.wait", "30m"]);
    shop.hub.check_run(&head(&shop.hub), "e2e", "success", "");
    let live = Live::start(&shop.scratch, "work", &next_of(&task));
    let live = live.until_says("waiting for CodeRabbitAI");
    shop.hub.review(2, BOT, "APPROVED", "");
    live.finish().expect(0).says("is ready");
    assert_eq!(phases(&shop.scratch), "R");
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_named_bot_that_is_out_of_quota_pauses_at_once_and_force_covers_one_head() {
    let shop = shop("wait-for = ['coderabbitai[bot]']");
    let live = start(&shop, &ADOPT).until_says("waiting for coderabbitai[bot]");
    shop.hub.comment(2, BOT, OUT_OF_QUOTA);
    let task = live.finish().expect(3).json();
    assert!(task["reason"].as_str().unwrap().contains("it is out of quota"), "{task:#}");
    shop.run(&["--continue", "--force"]).expect(0);

    shop.hub.push_to(2);
    shop.hub.comment(2, BOT, OUT_OF_QUOTA);
    shop.scratch.git("work", &["config", "autoforge.review.wait", "0"]);
    shop.run(&["--continue", "--force"]).expect(3).says("no answer on");
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_paused_bot_that_is_not_named_is_a_warning() {
    let shop = shop("");
    shop.hub.comment(2, BOT, "> [!NOTE]\n> ## Reviews paused\n> Use the commands below.");
    let task = shop.run(&ADOPT).expect(0).json();
    assert!(task["warnings"][0].as_str().unwrap().contains("says that it is paused"), "{task:#}");
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn with_no_reviewer_a_head_that_nobody_reviewed_is_never_ready() {
    let shop = shop("wait = 0");
    shop.hub.review(2, OUTSIDER, "APPROVED", "");
    shop.run(&["--pr", "2", "--yes", "--reviewer", "none"]).expect(3).says("nobody has reviewed");
    shop.run(&["--continue", "--force"]).expect(3).says("nobody has reviewed");

    shop.hub.thread(2, REVIEWER, ("cart.txt", 1), "Floats lose cents");
    shop.run(&CONTINUE).expect(3).says("nobody has reviewed");
    assert_eq!(texts(&given(&shop.scratch, 1, "findings.json")), ["Floats lose cents"]);

    shop.scratch.git("work", &["config", "autoforge.review.wait", "30m"]);
    let live = start(&shop, &CONTINUE).until_says("waiting for a review");
    shop.hub.review(2, BOT, "APPROVED", "");
    assert_eq!(live.finish().expect(0).json()["head"], head(&shop.hub));
    assert_eq!((phases(&shop.scratch).as_str(), shop.hub.writes().len()), ("F", 0));
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn none_can_be_configured_and_a_reviewer_can_be_named_later() {
    let shop = Shop::new("[review]\nwait = 0\n", Script::reviewing("reviewed"));
    shop.scratch.git("work", &["config", "autoforge.reviewer.name", "none"]);
    shop.scratch.autoforge("work", &["doctor"]).says("agent.command is set");
    shop.run(&["1", "--yes"]).expect(3).says("nobody has reviewed");
    assert_eq!(phases(&shop.scratch), "I");

    shop.scratch.git("work", &["config", "--unset", "autoforge.reviewer.name"]);
    let agent = shop.scratch.path("agent");
    shop.scratch.git("work", &["config", "autoforge.reviewer.command", agent.to_str().unwrap()]);
    shop.run(&["--continue", "--reviewer", "command"]).expect(0);
    assert_eq!(phases(&shop.scratch), "IR");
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
