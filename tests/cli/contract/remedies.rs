//! Each remedy's `next`, taken from `status --json` and run as it is, ends its cause.

use serde_json::{Value, json};

use super::run::AGENT;
use super::site::Site;
use super::{OLD, Shop};
use crate::support::github::{AUTHOR, REVIEWER};
use crate::support::replan::{given, phases_run, set_agent};
use crate::support::{Ran, run};

on_each_forge!(defer, decide, fix_checks, replan, replan_of_one_part, split);

/// The answer that ends a split's prompt is the proposal.
const ACCEPTING_AGENT: &str = r#"sed -n '/^<<<CONTROL_RESULT>>>$/,/^<<<END/p' "$RUNS/prompt-$run" |
    sed "s/\"head_sha\": \"/&$(git rev-parse HEAD)/""#;

impl<S: Site> Shop<S> {
    /// Pull request 2, with a round of review on each version of the cart. A finding is on line 1.
    fn reviewed(rounds: &[(&str, &[&str])]) -> Self {
        Self::reviewed_with(&[], rounds)
    }

    /// As [`Self::reviewed`], with more files in the first version.
    fn reviewed_with(files: &[(&str, &str)], rounds: &[(&str, &[&str])]) -> Self {
        let shop = Self::new("[review]\nwait = '0'\n", AGENT);
        if !files.is_empty() {
            shop.site.commit("old", "Add the prices", files);
        }
        for (index, (cart, findings)) in rounds.iter().enumerate() {
            match index {
                0 => shop.propose(AUTHOR, "old", cart),
                _ => shop.site.commit("old", "Address the review", &[("cart.txt", cart)]),
            };
            findings.iter().for_each(|text| shop.site.object(OLD, REVIEWER, 1, text));
        }
        shop
    }

    /// The row of a pull request, with its diagnosis.
    fn status(&self, number: u64) -> Value {
        let mut status = self.json(&["status", &number.to_string()]).expect(0).json();
        let mut row = status["pull_requests"][0].take();
        row["diagnosis"] = status["diagnosis"].take();
        row
    }

    fn type_in(&self, command: &Value) -> Ran {
        run(self.command("work", "sh").args(["-c", command.as_str().unwrap()]), "")
    }

    /// Runs the command that `status` gives for this cause. With no terminal to ask on, one that
    /// publishes a change pauses first, and `status` then names the command that agrees.
    #[track_caller]
    fn follow_next(&self, cause: &str, remedy: &str) -> Ran {
        let status = self.status(OLD);
        let diagnosis = &status["diagnosis"];
        assert_eq!([&diagnosis["cause"], &diagnosis["remedy"]], [cause, remedy], "{status:#}");
        let ran = self.type_in(&status["next"]);
        if ran.code != Some(3) {
            return ran.expect(0);
        }
        ran.says("there is no terminal to ask on");
        self.type_in(&self.status(OLD)["next"]).expect(0)
    }

    #[track_caller]
    fn assert_no_cause(&self, number: u64, verdict: &str) {
        let status = self.status(number);
        let found = [&status["verdict"], &status["diagnosis"]["cause"]];
        assert_eq!(found, [verdict, "none"], "{status:#}");
    }
}

fn defer<S: Site>() {
    const ISSUE: u64 = 3;
    let shop = Shop::<S>::reviewed(&[
        ("a\n", &["nit: Rename the total"]),
        ("b\n", &["nit: Sort the imports, @reviewer"]),
        ("c\n", &["nit: A comma would help"]),
        ("d\ne\n", &["nit: Shorter wording fixes #1"]),
    ]);
    shop.follow_next("nits", "defer").says("issues/3");
    shop.assert_no_cause(OLD, "clean");
    let (findings, body) = (shop.json(&["findings", "2"]).json(), shop.site.issue(ISSUE));
    for finding in findings["findings"].as_array().unwrap() {
        assert!(body.contains(finding["url"].as_str().unwrap()), "{finding} is not in {body}");
    }
    assert!(body.contains("A comma would help"), "{body}");
    assert!(!body.contains("@reviewer") && !body.contains("fixes #1"), "{body}");

    // A clone that has no journal finds the issue, and adds only what is new.
    shop.site.object(OLD, REVIEWER, 2, "nit: Trailing space");
    shop.git("", &["clone", "--quiet", &shop.site.url(), "other"]);
    let again = ["findings", "2", "--defer", "all", "--follow-up", "--json"];
    for _ in 0..2 {
        let url = shop.autoforge("other", &again).expect(0).json()["follow_up"]["url"].take();
        assert!(url.as_str().unwrap().ends_with("issues/3"), "{url}");
    }
    let ([added], [link]) = (&shop.site.conversation(ISSUE)[..], &shop.site.conversation(OLD)[..])
    else {
        panic!("{:#?}", [ISSUE, OLD].map(|number| shop.site.conversation(number)));
    };
    assert!(added.contains("Trailing space") && !added.contains("comma"), "{added}");
    assert!(link.contains("issues/3"), "{link}");
}

fn decide<S: Site>() {
    let shop = Shop::<S>::reviewed(&[
        ("round up\n", &["Customers overpay"]),
        ("round down\n", &["The shop loses a cent"]),
        ("round up\n", &["Buyers are charged too much"]),
        ("round down\n", &["Revenue goes missing"]),
    ]);
    let sides = shop.status(OLD)["diagnosis"]["sides"].take();
    assert_eq!([&sides[0]["author"], &sides[1]["author"]], [REVIEWER; 2], "{sides:#}");
    shop.follow_next("contradiction", "decide");
    shop.assert_no_cause(OLD, "clean");
}

fn fix_checks<S: Site>() {
    let shop = Shop::<S>::reviewed(&[
        ("a\n", &["Floats lose cents"]),
        ("b\n", &["An empty cart crashes"]),
        ("c\n", &["Tax is rounded twice"]),
        ("correct, by hand\n", &[]),
    ]);
    shop.site.approve(OLD, REVIEWER);
    shop.site.report(&shop.site.pulls()[0].head, "lint", "failure");
    shop.follow_next("checks", "fix-checks");
    assert_eq!(phases_run(&shop), ["FIX", "REVIEW"]);
    assert_eq!(given(&shop, 1, "verification-failures.json")[0]["name"], json!("lint"));
    shop.assert_no_cause(OLD, "clean");
}

fn replan<S: Site>() {
    let again: &[&str] = &["Floats lose cents when the cart is totalled"];
    let shop = Shop::<S>::reviewed(&["a\n", "b\n", "c\n", "d\n"].map(|cart| (cart, again)));
    shop.follow_next("recurring", "replan");
    assert_eq!(shop.open_pulls(), [3]);
    shop.assert_no_cause(3, "unreviewed");
}

fn replan_of_one_part<S: Site>() {
    let lines = |word: &str| String::from_iter((0..30).map(|line| format!("{word} {line}\n")));
    let (tax, prices) = (lines("rate"), lines("price"));
    let again: &[&str] = &["Floats lose cents when the cart is totalled"];
    let shop = Shop::<S>::reviewed_with(
        &[("tax.txt", &tax), ("app/[id].txt", &prices)],
        &["a\n", "b\n", "c\n", "d\n"].map(|cart| (cart, again)),
    );
    shop.follow_next("recurring", "replan");
    assert_eq!(given(&shop, 1, "request.json")["kept_paths"], json!(["app/[id].txt", "tax.txt"]));
    let replacement = shop.site.pulls().remove(1);
    assert!(
        replacement.body.contains("not built again: `app/[id].txt`, `tax.txt`"),
        "{replacement:#?}"
    );
    assert_eq!(shop.open_pulls(), [3]);
    shop.assert_no_cause(3, "unreviewed");
}

fn split<S: Site>() {
    let shop = Shop::<S>::reviewed(&[("correct\n", &["Floats lose cents"])]);
    let later = [("tax", "Tax is rounded twice"), ("export", "Commas break"), ("mail", "It hangs")];
    for (name, finding) in later {
        let (path, lines) = (format!("{name}/{name}.py"), "pass\n".repeat(150));
        shop.site.commit("old", "Add more", &[(&path, &lines)]);
        shop.site.object(OLD, REVIEWER, 1, finding);
    }
    set_agent(&shop, ACCEPTING_AGENT);
    shop.follow_next("scope", "split");
    assert_eq!(shop.open_pulls(), [3, 4, 5, 6]);
    shop.assert_no_cause(3, "converging");
}
