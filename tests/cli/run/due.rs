//! Which findings the fixer is given, and which `review.floor` defers.

use serde_json::json;

use super::github::Shop;
use super::{Script, phases, texts};
use crate::support::github::{AUTHOR, BOT, Fault, REVIEWER, When};
use crate::support::replan::given;

const ADOPT: [&str; 3] = ["--pr", "2", "--yes"];
const FLOOR: &str = "[review]\nfloor = 'major'\n";

/// The findings that the agent's Nth run was given, in order of their text.
fn asked(shop: &Shop, run: usize) -> Vec<String> {
    let findings = given(&shop.scratch, run, "findings.json");
    let mut asked = Vec::from_iter(texts(&findings).into_iter().map(String::from));
    asked.sort();
    asked
}

fn lists_of_deferred(shop: &Shop) -> Vec<String> {
    let bodies = shop.hub.item(2).comments.into_iter().map(|comment| comment.body);
    bodies.filter(|body| body.contains("<!-- autoforge-deferred ")).collect()
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_typo_commit_loses_no_finding() {
    let shop = Shop::new("", Script::reviewing("reviewed"));
    let number = shop.open_pull();
    shop.hub.thread(number, BOT, ("cart.txt", 1), "An empty cart crashes");
    shop.hub.thread(number, REVIEWER, ("cart.txt", 1), "Floats lose cents");
    let resolved = shop.hub.thread(number, REVIEWER, ("cart.txt", 1), "Long since settled");
    shop.hub.edit_thread(number, resolved, |thread| thread.resolved = true);
    shop.hub.review(number, REVIEWER, "CHANGES_REQUESTED", "Tax is left out");
    shop.hub.commit("topic", "Fix a typo", &[("README.md", "# The shop\n")]);
    let task = shop.run(&ADOPT).expect(0).json();

    assert_eq!(phases(&shop.scratch), "RFR");
    assert_eq!(asked(&shop, 2), ["An empty cart crashes", "Floats lose cents", "Tax is left out"]);
    let warning = task["warnings"][0].as_str().unwrap();
    assert!(warning.starts_with("reviewer requested changes"), "{task:#}");
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_resolved_thread_is_not_due_however_many_came_after_it() {
    let shop = Shop::new("", Script::reviewing("reviewed"));
    let number = shop.open_pull();
    let texts = Vec::from_iter((0..210).map(|index| format!("Problem {index}")));
    let mut threads = shop.hub.round(number, REVIEWER, &texts);
    threads.remove(5);
    for thread in threads {
        shop.hub.edit_thread(number, thread, |thread| thread.resolved = true);
    }
    shop.run(&ADOPT).expect(0);
    assert_eq!(asked(&shop, 2), ["Problem 5"]);
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_thread_does_not_take_the_place_of_a_deleted_review() {
    let shop =
        Shop::new("", Script::reviewing(r#"if [ "$run" = 1 ]; then object; else reviewed; fi"#));
    let number = shop.open_pull();
    for (earlier, text) in ["Before the fix", "After the fix"].into_iter().enumerate() {
        shop.hub.after(When::request("POST", "/comments").skip(earlier), move |hub| {
            hub.state().item(number).comments.clear();
            hub.thread(number, REVIEWER, ("cart.txt", 1), text);
        });
    }
    shop.run(&ADOPT).expect(0);

    assert_eq!(phases(&shop.scratch), "RFRFR");
    assert_eq!(asked(&shop, 2), ["Before the fix", "flaw11"]);
    assert_eq!(asked(&shop, 4), ["After the fix"]);
    let findings = given(&shop.scratch, 2, "findings.json");
    assert_eq!([&findings[0]["id"], &findings[1]["id"]], ["R1-F1", "R1-F2"]);
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_thread_is_due_again_only_if_its_author_objects() {
    let shop = Shop::new("[publish]\nreplies = true\n", Script::reviewing("reviewed"));
    let number = shop.open_pull();
    let thread = shop.hub.thread(number, REVIEWER, ("cart.txt", 1), "Floats lose cents");
    shop.run(&ADOPT).expect(0);
    shop.hub.reply(number, thread, AUTHOR, "Please look again");
    shop.hub.reply(number, thread, REVIEWER, "Thanks");
    shop.run(&["--continue"]).expect(0).says("nothing is new");

    shop.hub.reply(number, thread, REVIEWER, "It is still a cent short");
    shop.run(&["--continue"]).expect(0);
    assert_eq!(phases(&shop.scratch), "RFRFR");
    assert!(asked(&shop, 4)[0].ends_with("It is still a cent short"));
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn from_round_3_what_is_below_the_floor_is_listed_once_across_kills() {
    let review = r#"minor() { printf '{"severity": "minor", "text": "%s", "path": "cart.txt"}' "$1"; }
        case $round in
        1) reviewed "$(minor 'A stray space')" ;;
        2) reviewed "$(minor 'An unclear name')" ;;
        3) reviewed "$(minor 'One long line'), {\"severity\": \"major\", \"text\": \"Tax is left out\"}" ;;
        *) reviewed "$(minor 'One long line'), $(minor 'Imports out of order')" ;;
        esac"#;
    let shop = Shop::new(FLOOR, Script::reviewing(review));
    shop.open_pull();
    let kills = shop.run_with_a_kill_at_each_write("--pr 2 --yes");

    assert_eq!((phases(&shop.scratch).as_str(), kills), ("RFRFRFR", 5));
    let asked = [2, 4, 6].map(|run| asked(&shop, run));
    assert_eq!(asked, [["A stray space"], ["An unclear name"], ["Tax is left out"]]);
    let task = shop.run(&["--continue"]).expect(0).says("nothing is new").json();
    assert_eq!(
        texts(&task["deferred"]),
        ["One long line", "One long line", "Imports out of order"]
    );
    let [list] = &lists_of_deferred(&shop)[..] else { panic!("{:#?}", lists_of_deferred(&shop)) };
    let rows = Vec::from_iter(list.lines().filter(|line| line.starts_with("- ")));
    assert_eq!(
        rows,
        [
            "- R3-F1, minor: One long line (cart.txt)",
            "- R4-F2, minor: Imports out of order (cart.txt)"
        ]
    );
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_persons_finding_and_one_with_no_severity_are_never_deferred() {
    let shop = Shop::new(FLOOR, Script::reviewing("reviewed"));
    let number = shop.open_pull();
    for _ in 0..2 {
        shop.hub.push_to(number);
        shop.hub.review(number, BOT, "APPROVED", "");
    }
    shop.hub.round(number, BOT, &["Nit: tell @everyone, it fixes #9", "An empty cart crashes"]);
    shop.hub.thread(number, REVIEWER, ("cart.txt", 1), "Nit: rename the total");
    let task = shop.run(&ADOPT).expect(0).json();

    assert_eq!(asked(&shop, 2), ["An empty cart crashes", "Nit: rename the total"]);
    assert_eq!(texts(&task["deferred"]), ["Nit: tell @everyone, it fixes #9"]);
    let list = lists_of_deferred(&shop).remove(0);
    assert!(list.contains("everyone") && !list.contains(" @everyone"), "{list}");
    assert!(!list.contains("fixes #9"), "{list}");

    let listed = list.lines().find_map(|row| row.strip_prefix("- ")?.split(',').next()).unwrap();
    assert_eq!(task["deferred"][0]["id"], listed);
    shop.scratch.autoforge("work", &["findings", "2", "--restore", listed]).expect(0);
    assert_eq!(shop.run(&["--continue"]).expect(0).json()["deferred"], json!([]));
    assert_eq!(asked(&shop, 4), ["Nit: tell @everyone, it fixes #9"]);
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_review_by_hand_is_a_persons() {
    let shop = Shop::new(FLOOR, Script::reviewing("reviewed"));
    let number = shop.open_pull();
    for _ in 0..2 {
        shop.hub.review(number, BOT, "APPROVED", "");
        shop.hub.push_to(number);
    }
    shop.run(&["--pr", "2", "--yes", "--manual"]).expect(3).says("round 3");
    let finding = json!({ "severity": "minor", "text": "A stray space" });
    let review = json!({ "phase": "REVIEW", "status": "success", "findings": [finding] });
    shop.scratch.write("review.json", review.to_string());
    let task = shop.run(&["--continue", "--result", "../review.json"]).expect(3).json();
    assert_eq!((&task["stage"], &task["deferred"]), (&json!("fixing"), &json!([])));
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn the_fixer_is_told_how_to_fix_and_the_reviewer_what_changed() {
    let shop = Shop::new("", Script::reviewing("object_until 2"));
    shop.open_pull();
    let first = shop.hub.tip("topic").unwrap();
    shop.run(&ADOPT).expect(0);

    let [review, fix, next] = [1, 2, 3].map(|run| shop.scratch.read(format!("runs/prompt-{run}")));
    assert!(!review.contains("What changed since"), "{review}");
    assert!(
        fix.contains("same mistake elsewhere") && fix.contains("Prefer removing code"),
        "{fix}"
    );
    let (_, changes) = next.split_once("## What changed since round 1").unwrap();
    let (changes, _) = changes.split_once("Still review the whole change").unwrap();
    assert!(changes.contains(&format!("git diff {first} HEAD")), "{changes}");
    assert!(changes.contains("fix-2.txt") && !changes.contains("cart.txt"), "{changes}");
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn the_floor_and_a_later_deferral_share_one_issue_that_leaves_out_what_was_fixed() {
    let review = r#"if [ "$round" -lt 3 ]; then reviewed; else reviewed '{"severity": "minor", "text": "One long line"}'; fi"#;
    let shop = Shop::new(FLOOR, Script::reviewing(review));
    shop.scratch.provide("gh");
    shop.hub.thread(shop.open_pull(), REVIEWER, ("cart.txt", 1), "nit: A stray space");
    let task = shop.run(&[&ADOPT[..], &["--follow-up"]].concat()).expect(0).json();
    assert_eq!(task["follow_up"], "https://github.com/acme/shop/issues/3");
    assert!(shop.hub.item(3).body.contains("One long line") && lists_of_deferred(&shop).is_empty());

    shop.hub.thread(2, REVIEWER, ("cart.txt", 1), "nit: An unclear name");
    let defer =
        || shop.scratch.autoforge("work", &["findings", "2", "--defer", "minor", "--follow-up"]);
    shop.hub.fault(When::request("POST", "/comments"), Fault::Status(403));
    defer()
        .expect(1)
        .says("are deferred, but autoforge could not comment on #3")
        .says("2 --follow-up");
    defer().expect(0).says("issues/3");
    let [added] = &shop.hub.item(3).comments[..] else { panic!("{:#?}", shop.hub.item(3)) };
    assert!(added.body.contains("unclear name") && !added.body.contains("stray"), "{added:?}");
}
