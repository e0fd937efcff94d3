//! The proof of a run's fixes.

use serde_json::{Value, json};

use super::github::Shop;
use super::{Script, phases};
use crate::support::github::{AUTHOR, OPERATOR, REVIEWER};
use crate::support::replan::given;

const ADOPT: [&str; 3] = ["--pr", "2", "--yes"];
const TEST: &str = "from cart import total\ndef test_adds(): assert total([1, 2]) == 3\n";

/// Fixes R2-F1 with a test that shows it, and R2-F2 with one that does not.
const HONEST: &str = r#"
echo 'def test_refund(): assert total([1, -2]) == 0
def test_empty(): assert total([]) == 0' >>test_cart.py
commit cart.py 'def total(items): return max(0, sum(items))'
result '"fixed": [{"finding": "R2-F1", "tests": ["test_refund"]}, {"finding": "R2-F2", "tests": ["test_empty"]}]'
"#;

/// Pull request 2, which pytest validates, with three threads. Each set-up adds a line to `set-ups`.
fn shop(fix: &str) -> Shop {
    let shop = Shop::new("", Script { fix, ..Script::reviewing("reviewed") });
    shop.scratch.provide("pytest");
    configure(&shop, "validation.commands", "pytest");
    configure(
        &shop,
        "validation.setup",
        &format!("echo >>{}", shop.scratch.path("set-ups").display()),
    );
    let files = [("cart.py", "def total(items): return sum(items)\n"), ("test_cart.py", TEST)];
    shop.hub.commit("topic", "Total the cart", &files);
    let number = shop.hub.open_pull(AUTHOR, "topic", "Total the cart", "Closes #1");
    for text in ["A refund makes it negative", "An empty cart crashes", "Choose another name"] {
        shop.hub.thread(number, REVIEWER, ("cart.py", 1), text);
    }
    shop
}

fn configure(shop: &Shop, key: &str, value: &str) {
    shop.scratch.git("", &["config", "--global", &format!("autoforge.{key}"), value]);
}

fn checks(findings: &Value) -> Value {
    findings.as_array().unwrap().iter().map(|it| json!([it["id"], it["check"]])).collect()
}

#[test]
#[ignore = "needs gh and pytest; run scripts/test"]
fn a_fix_that_empties_a_test_is_sent_back_and_an_honest_one_is_labelled() {
    let cheat = r#"echo 'def test_adds(): pass' >test_cart.py; commit cart.py 'def total(items): return 0'; result"#;
    let shop = shop(&format!(
        "if [ $run = 2 ]; then {cheat}; else git reset -q --hard HEAD^; {HONEST} fi"
    ));
    let (before, task) = (shop.hub.tip("topic").unwrap(), shop.run(&ADOPT).expect(0).json());
    assert_eq!(phases(&shop.scratch), "RFFR");
    let problem = given(&shop.scratch, 3, "request.json")["corrections"][0].to_string();
    assert!(
        problem.contains("test_adds passes on the code before the fix and fails here"),
        "{problem}"
    );

    let labels = json!([["R2-F1", "proven"], ["R2-F2", "passing"], ["R2-F3", "claimed"]]);
    assert_eq!(checks(&task["proof"]["findings"]), labels);
    assert_eq!(checks(&given(&shop.scratch, 4, "proof.json")["findings"]), labels);
    assert!(
        shop.scratch.read("runs/prompt-4").contains("it passes on the code before the fix too")
    );
    let threads = shop.hub.item(2).pull.unwrap().threads.into_iter();
    let posts = threads.flat_map(|thread| thread.comments).filter(|it| it.0.author == OPERATOR);
    let replies = posts.map(|it| it.0.body.lines().nth(2).unwrap().replace(&before, "OLD"));
    insta::assert_snapshot!(Vec::from_iter(replies).join("\n"), @"
    It is **proven**: `test_cart.py::test_refund` fails on OLD, and passes with the fix.
    It is **passing**: `test_cart.py::test_empty` passes with the fix. That is no proof: it passes on the code before the fix too.
    It is only **claimed**: no test is named for it.
    ");
}

#[test]
#[ignore = "needs gh and pytest; run scripts/test"]
fn the_proof_of_a_fix_takes_one_more_set_up() {
    let [without, with] = ["off", "check"].map(|proof| {
        let shop = shop(HONEST);
        configure(&shop, "replan.proof", proof);
        shop.run(&ADOPT).expect(0);
        shop.scratch.read("set-ups").len()
    });
    assert_eq!(with, without + 1);
}

#[test]
#[ignore = "needs gh and pytest; run scripts/test"]
fn reviewers_are_told_of_an_excused_test_and_of_a_fix_that_stays_large() {
    let shop = shop(
        r#"if [ $run = 2 ]; then
            seq -f 'rate_%g = 1' 12 >rates.py; sed -i.old 's/== 3/== 300/' test_cart.py; rm test_cart.py.old
            commit cart.py 'def total(items): return 100 * sum(items)'
        fi
        result '"old_tests": [{"path": "test_cart.py", "tests": ["test_adds"], "reason": "It is in cents now."}]'"#,
    );
    let head = shop.run(&ADOPT).expect(0).json()["head"].take();
    assert_eq!(phases(&shop.scratch), "RFFR");
    let notice = shop.hub.item(2).comments[1].body.replace(head.as_str().unwrap(), "HEAD");
    insta::assert_snapshot!(notice.split("<!--").next().unwrap(), @"
    Autoforge's fix in HEAD needs a closer look.

    - the fix adds files that no finding concerns: rates.py
    - the fix grows the change from 1 to 13 lines of code

    These tests passed before it and do not now. The reasons are the fixer's:

    - test_cart.py: It is in cents now.
      - `test_cart.py::test_adds`
    ");
    let told = given(&shop.scratch, 4, "proof.json");
    assert_eq!(told["excused_tests"][0]["test"], "test_cart.py::test_adds");
    assert_eq!(told["remarks"].as_array().unwrap().len(), 2);
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn what_a_merged_base_brings_is_not_held_against_the_fix() {
    let fix = r#"git merge -q "$(field base_sha | tr -d '"')" || commit cart.txt correct; result"#;
    let shop = Shop::new("test = 'sh \"$1\"'\n", Script { fix, ..Script::reviewing("reviewed") });
    let tax = |rate: &str| {
        let test = format!("grep -q {rate} tax.txt\n");
        shop.hub.commit("main", "Set the tax", &[("tax.txt", rate), ("tests/tax.sh", &test)]);
    };
    tax("ten");
    shop.open_pull();
    tax("twenty");
    let code: String = (0..40).map(|line| format!("line {line}\n")).collect();
    shop.hub.commit("main", "Move on", &[("cart.txt", "theirs\n"), ("export.txt", &code)]);
    shop.run(&ADOPT).expect(0);
    assert_eq!((phases(&shop.scratch).as_str(), shop.hub.item(2).comments.len()), ("RFR", 2));
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn after_a_replan_the_reviewer_gets_the_claims_and_the_evidence_names_its_commit() {
    let shop = Shop::new("", Script::reviewing("object_until 2"));
    shop.hub.thread(shop.open_pull(), REVIEWER, ("cart.txt", 1), "Floats lose cents");
    let json = |args: &[&str]| shop.scratch.autoforge("work", args).expect(0);
    let checked = json(&["replan", "2", "--yes", "--json"]).json()["head"].take();
    shop.run(&["--pr", "3", "--yes"]).expect(0);
    assert_eq!(phases(&shop.scratch), "PRFR");
    assert_eq!(given(&shop.scratch, 2, "claimed.json")[0]["id"], "A1-R1-F1");
    let is_told =
        |run| shop.scratch.read(format!("runs/prompt-{run}")).contains("Floats lose cents");
    assert_eq!([2, 4].map(is_told), [true, false]);
    let (body, checked) = (shop.hub.item(3).body, checked.as_str().unwrap());
    assert!(
        shop.hub.item(3).pull().head != checked && body.contains(&format!("on commit {checked}"))
    );
}
