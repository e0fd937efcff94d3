//! Rulings in a run.

use serde_json::json;

use super::github::Shop;
use super::{Script, phases, texts};
use crate::support::github::{OPERATOR, REVIEWER};
use crate::support::replan::given;

fn rule(shop: &Shop, args: &[&str]) {
    shop.scratch.autoforge("work", &[&["findings", "2"], args].concat()).expect(0);
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn the_fixer_and_the_reviewer_are_told_and_an_added_finding_is_fixed() {
    let shop = Shop::new("", Script::reviewing("reviewed"));
    let number = shop.open_pull();
    shop.hub.thread(number, REVIEWER, ("cart.txt", 1), "It races");
    rule(&shop, &["--dismiss", "R1-F1", "--reason", "The caller holds the lock"]);
    shop.run(&["--pr", "2", "--yes"]).expect(0);
    assert_eq!(phases(&shop.scratch), "R");

    rule(&shop, &["--add", "Keep the receipt"]);
    shop.run(&["--continue", "issue-1"]).expect(0);
    assert_eq!(phases(&shop.scratch), "RFR");
    assert_eq!(texts(&given(&shop.scratch, 2, "findings.json")), ["Keep the receipt"]);
    for run in 1..=3 {
        let prompt = shop.scratch.read(format!("runs/prompt-{run}"));
        let ruling = "-F1 dismissed, in cart.txt\nIt races\nReason: The caller holds the lock";
        assert!(prompt.contains(ruling), "{prompt}");
        assert!(!texts(&given(&shop.scratch, run, "findings.json")).contains(&"It races"));
    }
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_finding_dismissed_while_its_fix_is_blocked_gets_no_reply_and_is_due_once_restored() {
    let fix = r#"if [ "$run" = 2 ]; then blocked; else fix; result; fi"#;
    let script = Script { fix, ..Script::reviewing("reviewed") };
    let shop = Shop::new("[publish]\nreplies = true\n", script);
    let number = shop.open_pull();
    shop.hub.thread(number, REVIEWER, ("cart.txt", 1), "Round down");
    shop.hub.thread(number, REVIEWER, ("cart.txt", 2), "Round up");
    shop.run(&["--pr", "2", "--yes"]).expect(3);

    // The run's own review has made that head's round the second.
    rule(&shop, &["--dismiss", "R2-F1", "--reason", "We round up"]);
    let task = shop.run(&["--continue", "--retry"]).expect(0).json();
    assert_eq!((&task["stage"], phases(&shop.scratch).as_str()), (&json!("ready"), "RFFR"));
    assert_eq!(texts(&given(&shop.scratch, 3, "findings.json")), ["Round up"]);
    let threads = shop.hub.item(number).pull.unwrap().threads.into_iter();
    let replies = threads.map(|it| it.comments.iter().filter(|it| it.0.author == OPERATOR).count());
    assert_eq!(Vec::from_iter(replies), [0, 1]);

    rule(&shop, &["--restore", "R2-F1"]);
    shop.run(&["--continue", "issue-1"]).expect(0);
    assert_eq!(texts(&given(&shop.scratch, 5, "findings.json")), ["Round down"]);
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_runs_own_finding_can_be_dismissed_and_its_replan_undone() {
    let review = r#"if [ "$attempt" = 1 ]; then object; else reviewed; fi"#;
    let shop = Shop::new("[review]\nhard-rounds = 2\n", Script::reviewing(review));
    shop.run(&["1", "--yes"]).expect(0);
    assert_eq!((phases(&shop.scratch).as_str(), shop.open_pulls()), ("IRFRPR", vec![3]));

    shop.scratch.autoforge("work", &["replan", "--undo", "--yes"]).expect(0);
    assert_eq!(shop.open_pulls(), [2]);
    rule(&shop, &["--dismiss", "R2-F1", "--reason", "It is meant"]);
    let status = shop.scratch.autoforge("work", &["status", "1", "--json"]).expect(0).json();
    assert_eq!(status["pull_requests"][0]["findings_per_round"], json!([1, 0]), "{status:#}");
}
