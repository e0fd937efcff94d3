//! What a run reads from Gitea before it calls a head ready, and branches that are renamed there.

use serde_json::{Value, json};

use crate::contract::Shop;
use crate::contract::run::AGENT;
use crate::contract::site::Site;
use crate::support::gitea::{Gitea, Proxy};
use crate::support::github::{AUTHOR, REVIEWER};
use crate::support::replan::{given, set_agent};

fn rename(shop: &Shop<Gitea>, old: &str, new: &str) {
    shop.site.call("root", "PATCH", &format!("branches/{old}"), json!({"name": new}));
}

#[test]
#[ignore = "needs gitea; run scripts/test"]
fn nothing_is_lost_on_a_newer_server_with_short_pages() {
    let mut shop = Shop::<Gitea>::stuck("");
    Proxy::start(&mut shop.scratch).page_by(2);
    let comment = |line| json!({"path": "cart.txt", "new_position": line, "body": "Why?"});
    let review = json!({"event": "COMMENT", "comments": Vec::from_iter([2, 2, 3, 3].map(comment))});
    shop.site.call(REVIEWER, "POST", "pulls/2/reviews", review);
    let head = shop.site.commit("old", "Round once", &[("cart.txt", "floats\nrounded\n")]);
    shop.site.object(2, REVIEWER, 2, "Rounded too early");
    for (name, state) in [("a", "failure"), ("a", "skipped"), ("b", "success"), ("c", "success")] {
        shop.site.report(&head, name, state);
    }
    for (name, description) in [("d", "Canceled after 5s"), ("e", "Failing after 5s")] {
        let status = json!({"context": name, "state": "failure", "description": description});
        shop.site.call(AUTHOR, "POST", &format!("statuses/{head}"), status);
    }

    let status = shop.json(&["status", "2"]).expect(0).json();
    assert_eq!(status["pull_requests"][0]["findings_per_round"], json!([5, 1]), "{status:#}");
    let failed = status["failed_checks"].as_array().unwrap().iter().map(|it| it["name"].clone());
    assert_eq!(Value::from_iter(failed), json!(["a", "e"]));

    // A close and a reopening come last in the timeline, and must keep the old pull request open.
    shop.json(&["replan", "2"]).expect(3);
    for state in ["closed", "open"] {
        shop.site.call(REVIEWER, "PATCH", "pulls/2", json!({"state": state}));
    }
    shop.json(&["replan", "--continue", "--yes"]).expect(0).says("closed or reopened");
}

#[test]
#[ignore = "needs gitea; run scripts/test"]
fn a_run_follows_renamed_branches_and_names_what_the_rules_require() {
    let shop = Shop::<Gitea>::stuck("[review]\nwait = '1s'\n");
    set_agent(&shop, AGENT);
    shop.json(&["run", "--pr", "2"]).expect(3).says("no terminal to ask on");
    rename(&shop, "main", "trunk");
    rename(&shop, "old", "totals");
    let rule = json!({
        "rule_name": "trunk", "enable_status_check": true, "status_check_contexts": ["ci / *"],
        "required_approvals": 1,
    });
    shop.site.call("root", "POST", "branch_protections", rule);

    let paused = shop.json(&["run", "--continue", "--yes"]).expect(3);
    let task = paused.says("ci / *: pending").says("an approval: needs a person").json();
    assert_eq!(given(&shop, 2, "findings.json")[0]["text"], "Floats lose cents");
    let pull = shop.site.pulls().remove(0);
    assert_eq!([&task["branch"], &task["head"]], ["totals", &*pull.head]);

    shop.site.report(&pull.head, "ci / test (push)", "success");
    shop.site.call(REVIEWER, "POST", "pulls/2/reviews", json!({"event": "APPROVED"}));
    assert_eq!(shop.json(&["run", "--continue"]).expect(0).json()["unsettled"], json!([]));
}

#[test]
#[ignore = "needs gitea; run scripts/test"]
fn a_replan_follows_renamed_branches() {
    let shop = Shop::<Gitea>::stuck("");
    shop.json(&["replan", "2"]).expect(3);
    rename(&shop, "main", "trunk");
    rename(&shop, "old", "totals");
    shop.assert_replaced(&shop.json(&["replan", "--continue", "--yes"]));
}
