//! Replies in review threads.

use serde_json::json;

use super::github::Shop;
use super::{Script, phases, texts};
use crate::support::github::{BOT, Fault, OPERATOR, REVIEWER, When};
use crate::support::replan::given;

const ADOPT: [&str; 3] = ["--pr", "2", "--yes"];

/// Pull request 2, with a person's thread on line 1 and a bot's on line 2. They join the round of the
/// run's first review, as R2-F1 and R2-F2.
fn shop(settings: &str, fix: &str) -> Shop {
    let decline = r#"because() { printf '{"finding": "%s", "reason": "%s"}' "$1" "$2"; }
        declining() { result "\"declined\": [$1]"; }"#;
    let fix = &format!("{decline}\n{fix}");
    let shop = Shop::new(settings, Script { fix, ..Script::reviewing("reviewed") });
    let number = shop.open_pull();
    shop.hub.thread(number, REVIEWER, ("cart.txt", 1), "Floats lose cents");
    shop.hub.thread(number, BOT, ("cart.txt", 2), "Rename the total");
    shop
}

/// The first line of each of our replies, by thread.
fn replies(shop: &Shop) -> Vec<Vec<String>> {
    let threads = shop.hub.item(2).pull.unwrap().threads.into_iter();
    let ours = threads.map(|thread| {
        assert!(!thread.resolved);
        let posts = thread.comments.into_iter().filter(|(post, _)| post.author == OPERATOR);
        posts.map(|(post, _)| post.body.lines().next().unwrap().to_owned()).collect()
    });
    ours.collect()
}

fn addressed(shop: &Shop) -> String {
    format!("Autoforge's fixer addressed this in {}.", shop.hub.tip("topic").unwrap())
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn each_thread_gets_the_commit_or_the_reason_once_across_kills() {
    let shop = shop("", r#"fix; declining "$(because R2-F2 'The name is\npublic')""#);
    let kills = shop.run_with_a_kill_at_each_write("--pr 2 --yes");

    let declined = "Autoforge's fixer declined this: The name is public";
    assert_eq!(replies(&shop), [[addressed(&shop).as_str()], [declined]]);
    // Two reviews and two replies.
    assert_eq!((phases(&shop.scratch).as_str(), kills, shop.hub.writes().len()), ("RFR", 4, 4));

    let findings = given(&shop.scratch, 3, "findings.json");
    assert_eq!(texts(&findings), ["Floats lose cents", "Rename the total"]);
    assert_eq!(given(&shop.scratch, 3, "observations.json"), json!([]));
    assert!(!shop.scratch.read("runs/context-3/pull-request.md").contains("Autoforge's fixer"));
    let status = shop.scratch.autoforge("work", &["status", "--json"]).expect(0).json();
    assert_eq!(status["pull_requests"][0]["findings_per_round"], json!([2, 0]));
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn they_can_be_turned_off() {
    let shop = shop("[publish]\nreplies = false\n", "fix; result");
    shop.run(&ADOPT).expect(0);
    assert_eq!((phases(&shop.scratch).as_str(), replies(&shop).concat().len()), ("RFR", 0));
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_reason_is_gated_and_a_later_run_does_not_repeat_it() {
    let fix = r#"reason='It is meant'; [ "$run" != 2 ] || reason='Ask @everyone, it fixes #9'
        declining "$(because R2-F1 "$reason"), $(because R2-F2 "$reason")""#;
    let shop = shop("", fix);
    shop.hub.fault(When::request("POST", "/replies"), Fault::DoneThenStatus(502));
    shop.run(&ADOPT).expect(0).says("would notify someone").says("would close that issue");
    let once = [["Autoforge's fixer declined this: It is meant"]; 2];
    assert_eq!(replies(&shop), once);

    shop.run(&ADOPT).expect(0);
    assert_eq!(replies(&shop), once);
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_refused_reply_is_a_warning_and_the_others_are_sent() {
    let shop = shop("", "fix; result");
    shop.scratch.provide("gh");
    shop.hub.fault(When::request("POST", "/replies"), Fault::Status(422));
    let task = shop.run(&ADOPT).expect(0).json();
    assert!(task["warnings"].to_string().contains("could not reply to thread"), "{task:#}");
    assert_eq!(replies(&shop), [vec![], vec![addressed(&shop)]]);
}
