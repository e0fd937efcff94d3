//! `--guidance` and maintainers' requirements in a run, through the real gh.

use serde_json::json;

use super::github::Shop;
use super::{Script, phases};
use crate::support::github::REVIEWER;
use crate::support::replan::given;

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_question_is_answered_and_every_later_agent_is_told() {
    let implement = "if [ $run = 1 ]; then commit notes.txt begun; blocked; \
        else test -e notes.txt; work; result; fi";
    let shop = Shop::new("", Script { implement, ..Script::reviewing("object_until 2") });
    shop.run(&["1", "--yes", "--guidance", "Use integers."]).expect(3).says("--guidance TEXT");
    shop.hub.comment(1, REVIEWER, "Round half to even.");
    shop.run(&["--continue", "--guidance", "See my comment."]).expect(0);

    assert_eq!(phases(&shop.scratch), "IIRFR");
    assert!(shop.scratch.read("runs/prompt-2").contains("pick one rounding rule"));
    for run in 2..=5 {
        let guidance = &given(&shop.scratch, run, "request.json")["guidance"];
        assert_eq!(*guidance, json!(["Use integers.", "See my comment."]));
        assert!(
            shop.scratch.read(format!("runs/prompt-{run}")).contains("guidance\nSee my comment.")
        );
        assert!(shop.scratch.read(format!("runs/context-{run}/issue.md")).contains("half to even"));
    }
    shop.run(&["--continue", "1", "--guidance", "More."]).expect(2).says("has ended");
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn what_was_said_before_and_during_a_replan_reaches_the_replacements_reviewer() {
    let script = Script {
        implement: "if [ $run = 4 ]; then blocked; else work; result; fi",
        ..Script::reviewing("if [ $attempt = 1 ]; then object; else reviewed; fi")
    };
    let shop = Shop::new("[review]\nsoft-rounds = 2\nhard-rounds = 2\n", script);
    let old = shop.open_pull();
    shop.hub.comment(old, REVIEWER, "I won't merge without the refund command.");
    shop.run(&["--pr", "2", "--yes", "--guidance", "Use integers."]).expect(3);
    shop.run(&["--continue", "--guidance", "Round half to even."]).expect(0);

    assert_eq!(phases(&shop.scratch), "RFRPPR");
    let guidance = json!(["Use integers.", "Round half to even."]);
    for run in [5, 6] {
        assert_eq!(given(&shop.scratch, run, "request.json")["guidance"], guidance);
        let prompt = shop.scratch.read(format!("runs/prompt-{run}"));
        let (_, required) = prompt.split_once("maintainer-comments\n").unwrap();
        assert!(required.split("````").next().unwrap().contains("refund command"), "{prompt}");
    }
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn after_a_finished_review_it_is_for_the_next_job() {
    let shop = Shop::new("", Script::reviewing("object_until 2"));
    shop.open_pull();
    shop.run(&["--pr", "2"]).expect(3);
    shop.run(&["--continue", "--yes", "--guidance", "No new files."]).expect(0).says("next ones");
    assert_eq!(phases(&shop.scratch), "RFR");
    assert_eq!(given(&shop.scratch, 2, "request.json")["guidance"], json!(["No new files."]));
}
