//! What keeps the old pull request open, and what the replacement inherits from it.

use serde_json::{Value, json};

use super::site::Site;
use super::{OLD, Shop};
use crate::support::gitea::Gitea;
use crate::support::github::{GitHub, REVIEWER, When};
use crate::support::replan::set_agent;

const REPLAN: [&str; 2] = ["replan", "2"];
const CONTINUE: [&str; 3] = ["replan", "--continue", "--yes"];

on_each_forge!(
    a_late_approval_pauses_and_a_late_finding_stays_open,
    an_undo_waits_for_the_old_branch,
);

trait Maintained: Site {
    fn remove_branch(&self, branch: &str);
}

impl Maintained for GitHub {
    fn remove_branch(&self, branch: &str) {
        self.delete_branch(branch);
    }
}

impl Maintained for Gitea {
    fn remove_branch(&self, branch: &str) {
        self.call(REVIEWER, "DELETE", &format!("branches/{branch}"), Value::Null);
    }
}

fn a_late_approval_pauses_and_a_late_finding_stays_open<S: Maintained>() {
    let shop = Shop::<S>::stuck("");
    shop.json(&REPLAN).expect(3);
    shop.site.approve(OLD, REVIEWER);
    shop.site.object(OLD, REVIEWER, 2, "Rounded twice; fixes #1 @everyone");
    shop.json(&CONTINUE).expect(3).says("reviewer approved").says("--force");
    assert_eq!(shop.open_pulls(), [OLD]);

    let replacement = shop.assert_replaced(&shop.json(&[&CONTINUE[..], &["--force"]].concat()));
    let (_, listed) = replacement.body.split_once("**Open findings.**").expect(&replacement.body);
    assert!(listed.contains("Rounded twice") && !listed.contains("@everyone"), "{listed}");
    assert_eq!(replacement.body.matches("#1").count(), 1, "{}", replacement.body);
    let findings = shop.json(&["findings", "3"]).expect(0).json();
    let own = findings["findings"].as_array().unwrap().iter().filter(|it| it["attempt"].is_null());
    assert_eq!(
        Value::from_iter(own.map(|it| json!([it["id"], it["line"], it["author"]]))),
        json!([["R1-F1", 2, REVIEWER]])
    );
}

fn an_undo_waits_for_the_old_branch<S: Maintained>() {
    let shop = Shop::<S>::stuck("");
    // The user starts the replan knowing of this one, so it stops nothing.
    shop.site.approve(OLD, REVIEWER);
    shop.assert_replaced(&shop.json(&["replan", "2", "--yes"]));
    shop.site.remove_branch("old");
    shop.json(&["replan", "--undo", "2", "--yes"]).expect(3).says("the branch old of");
    assert_eq!(shop.open_pulls(), [3]);
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn when_nothing_was_run_the_old_pull_request_stays_open() {
    let shop = Shop::<GitHub>::stuck("");
    shop.git("work", &["config", "autoforge.validation.commands", ""]);
    set_agent(&shop, "commit cart.txt '(('; result");
    let done = shop.json(&["replan", "2", "--yes"]).says("then comment on");
    let done = done.says("no validation command or test was run on the replacement");
    assert_eq!(shop.open_pulls(), [OLD, shop.assert_linked(&done).number]);
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn of_two_clones_that_publish_at_once_the_later_withdraws() {
    let shop = Shop::<GitHub>::stuck("");
    shop.git("", &["clone", "--quiet", &shop.site.url(), "other"]);
    shop.autoforge("other", &["replan", "2", "--yes", "--keep-old"]).expect(0);
    // The first replacement shows only once this clone has checked for one, and opens its own.
    let body = std::mem::take(&mut shop.site.state().item(3).body);
    shop.site.before(When::request("POST", "/pulls"), move |hub| {
        hub.state().item(3).body = body.clone()
    });
    shop.json(&["replan", "2", "--yes"]).expect(3).says("both replace").says("--abort");
    assert_eq!(shop.open_pulls(), [OLD, 3]);
}
