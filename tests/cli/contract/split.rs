//! Splitting a pull request, and what becomes of its parts.

use serde_json::{Value, json};

use super::run::AGENT;
use super::site::Site;
use super::{ISSUE, OLD, Shop};
use crate::support::gitea::{Gitea, eventually};
use crate::support::github::{AUTHOR, GitHub, OPERATOR, OUTSIDER, REVIEWER};
use crate::support::replan::{agent_runs, given, phases_run, set_agent, user_state};
use crate::support::run;

on_each_forge!(each_part_has_its_own_findings_and_that_is_undone);

const SPLIT: [&str; 9] = [
    "split",
    "2",
    "--part",
    "cart=cart.txt",
    "--part",
    "tax=tax/",
    "--part",
    "export=export",
    "--yes",
];

impl<S: Site> Shop<S> {
    /// Pull request 2, to which `export/` and then `tax/` were added during its review.
    fn overgrown(author: &str, head: &str) -> Self {
        let shop = Self::new("[review]\nwait = '0'\n", AGENT);
        if author == OUTSIDER {
            shop.site.fork(OUTSIDER);
        }
        shop.propose(author, head, "correct\nin floats\n");
        shop.site.object(OLD, REVIEWER, 2, "Floats lose cents");
        shop.site.commit(head, "Export", &[("export/csv.txt", "a,b\nc,d\n")]);
        shop.site.object_at(OLD, REVIEWER, ("export/csv.txt", 1), "Commas are not quoted");
        shop.site.object_at(OLD, REVIEWER, ("export/csv.txt", 2), "Use tabs instead");
        shop.site.commit(head, "Add tax", &[("tax/rate.txt", "19\n")]);
        shop
    }

    /// The text and the ruling of each finding, as this clone lists them.
    fn findings_in(&self, clone: &str, number: u64) -> Value {
        let listed =
            self.autoforge(clone, &["findings", &number.to_string(), "--json"]).expect(0).json();
        listed["findings"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| json!([it["text"], it["ruling"]]))
            .collect()
    }
}

fn each_part_has_its_own_findings_and_that_is_undone<S: Site>() {
    let shop = Shop::<S>::overgrown(AUTHOR, "old");
    shop.site.decorate(OLD);
    shop.json(&["findings", "2", "--dismiss", "R2-F2", "--reason", "It is CSV"]).expect(0);
    let before = user_state(&shop, "work");
    let parts = |task: &Value, field: &str| {
        Value::from_iter(task["parts"].as_array().unwrap().iter().map(|it| it[field].clone()))
    };
    let proposed = shop.json(&["split", "2", "--dry-run"]).expect(0).json();
    assert_eq!(
        parts(&proposed, "paths"),
        json!([["cart.txt"], ["tax/rate.txt"], ["export/csv.txt"]])
    );

    let done = shop.json(&SPLIT).expect(0).json();
    assert_eq!(
        (&done["kind"], &done["dropped"], agent_runs(&shop)),
        (&json!("split"), &json!([]), 0)
    );
    assert_eq!(parts(&done, "findings"), json!([["R1-F1"], [], ["R2-F1"]]));
    assert_eq!(shop.open_pulls(), [3, 4, 5]);
    let pulls = &shop.site.pulls()[1..];
    assert_eq!(parts(&done, "head"), Value::from_iter(pulls.iter().map(|pull| &*pull.head)));
    assert_eq!(
        [&*pulls[0].base, &pulls[1].base, &pulls[2].base],
        ["main", &pulls[0].branch, &pulls[1].branch]
    );
    for (pull, keyword) in pulls.iter().zip(["Refs", "Refs", "Closes"]) {
        assert!(
            pull.body.contains(&format!("\n{keyword} #1\n")) && !pull.body.contains("Fixes"),
            "{pull:#?}"
        );
        assert!(pull.is_draft && pull.assignees == [AUTHOR], "{pull:#?}");
    }
    let [comment] = &shop.site.conversation(OLD)[..] else { panic!() };
    assert!(["/3: ", "/4: ", "/5: "].iter().all(|link| comment.contains(link)), "{comment}");
    let link = shop.json(&["findings", "2"]).json()["findings"][1]["url"].take();
    assert!(
        pulls[2].body.contains(&format!("[R2-F1]({})", link.as_str().unwrap())),
        "{}",
        pulls[2].body
    );

    assert_eq!(shop.findings_in("work", 4), json!([]));
    let open = json!(["Commas are not quoted", "added"]);
    assert_eq!(shop.findings_in("work", 5), json!([open, ["Use tabs instead", "dismissed"]]));
    // The journal is not shared, so this clone has only the descriptions.
    shop.git("", &["clone", "--quiet", &shop.site.url(), "other"]);
    assert_eq!(shop.findings_in("other", 5), json!([open]));
    let status = shop.autoforge("other", &["status", "5", "--json"]).expect(0).json();
    assert_eq!(
        [&status["merge_next"], &status["pull_requests"][0]["findings_per_round"]],
        [&json!(3), &json!([1])]
    );
    let replan = shop.json(&["replan", "3", "--dry-run"]).expect(0).json();
    assert_eq!(
        (&replan["task"], replan["findings"].as_array().unwrap().len()),
        (&json!("pr-3"), 1)
    );

    shop.json(&["replan", "--undo", "2", "--yes"]).expect(2).says("git autoforge split --undo 3");
    shop.json(&["split", "--undo", "4", "--yes"]).expect(0);
    assert_eq!(shop.open_pulls(), [OLD]);
    assert_eq!(user_state(&shop, "work"), before);
}

/// Cuts `cart.txt` in two, so that a squash of the first part conflicts with the second.
const CUTTER: &str = r#"
[ $AUTOFORGE_PHASE = SPLIT ] || { block '{"phase": "REVIEW", "status": "success", "findings": []}'; exit; }
top=$(git rev-parse HEAD)
git reset --quiet --hard "$(field base_sha | tr -d '"')"
commit cart.txt correct
git checkout --quiet $top cart.txt tax && git commit --quiet -m tax
git checkout --quiet $top . && git commit --quiet -m export
part() { printf '{"name": "%s", "pr_title": "Add %s", "pr_body": "One part.", "findings": [%s]}' $1 $1 $2; }
block "{\"phase\": \"SPLIT\", \"status\": \"success\", \"head_sha\": \"$(git rev-parse HEAD)\",
  \"parts\": [$(part cart), $(part tax '"R1-F1"'), $(part export)]}"
"#;

impl Gitea {
    fn merge(&self, number: u64, how: &str, deletes_branch: bool) {
        let path = format!("pulls/{number}");
        assert!(eventually(|| self.call(REVIEWER, "GET", &path, Value::Null)["mergeable"] == true));
        let body = json!({ "Do": how, "delete_branch_after_merge": deletes_branch });
        self.call(REVIEWER, "POST", &format!("{path}/merge"), body);
    }

    fn issue_is_open(&self) -> bool {
        self.call(REVIEWER, "GET", &format!("issues/{ISSUE}"), Value::Null)["state"] == "open"
    }
}

#[test]
#[ignore = "needs gitea; run scripts/test"]
fn merging_the_parts_in_order_gives_the_old_change_and_closes_the_issue_at_the_end() {
    let shop = Shop::<Gitea>::overgrown(AUTHOR, "old");
    set_agent(&shop, CUTTER);
    shop.json(&["split", "2", "--yes"]).expect(0);

    shop.site.merge(3, "squash", false);
    shop.autoforge("work", &["status", "2"]).says("merge #4 next, once `git autoforge run --pr 4`");
    shop.json(&["findings", "4", "--defer", "all"]).expect(0);
    shop.json(&["run", "--pr", "4", "--yes"]).expect(0);
    assert_eq!(phases_run(&shop), ["SPLIT", "REVIEW"]);
    assert!(given(&shop, 2, "request.json")["issue_number"].is_null());
    assert_eq!(shop.site.pulls()[2].base, "main");
    shop.site.merge(4, "merge", true);
    assert!(eventually(|| shop.site.pulls()[3].base == "main"));
    assert!(shop.site.issue_is_open());
    shop.site.merge(5, "merge", true);

    assert!(eventually(|| !shop.site.issue_is_open()));
    shop.git("work", &["fetch", "--quiet"]);
    assert_eq!(shop.git("work", &["diff", "origin/main", "origin/old"]), "");
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_run_moves_a_part_off_a_merged_one_and_fixes_only_its_findings() {
    let shop = Shop::<GitHub>::overgrown(AUTHOR, "old");
    shop.provide("gh");
    shop.json(&["split", "2", "--part", "cart=cart.txt", "--part", "rest=*", "--yes"]).expect(0);
    shop.site.commit("main", "Total the cart (#3)", &[("cart.txt", "correct\nin floats\n")]);
    shop.site.merge(3, REVIEWER);
    shop.json(&["run", "--pr", "4", "--yes"]).expect(0).says("the part below was squashed");
    assert_eq!(phases_run(&shop), ["REVIEW", "FIX", "REVIEW"]);
    let texts = given(&shop, 2, "findings.json")
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["text"].clone())
        .collect::<Value>();
    assert_eq!(texts, json!(["Commas are not quoted", "Use tabs instead"]));
    let part = &shop.site.item(4).pull.unwrap();
    assert_eq!(part.base, "main");
    shop.git("work", &["fetch", "--quiet"]);
    shop.git("work", &["merge-base", "--is-ancestor", "origin/main", &part.head]);
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn an_outsiders_code_is_not_run_and_no_stack_is_opened_from_a_fork() {
    let shop = Shop::<GitHub>::overgrown(OUTSIDER, "outsider:old");
    shop.json(&SPLIT).expect(1).says("--include-outsiders");
    shop.site.revoke_push_access();
    shop.git("work", &["remote", "add", "fork", &Site::fork(&shop.site, OPERATOR)]);
    shop.json(&["split", "2", "--include-outsiders"])
        .expect(1)
        .says("cannot be opened from a fork");
    assert_eq!(
        (agent_runs(&shop), shop.git("work", &["for-each-ref", "refs/notes"])),
        (0, String::new())
    );

    // One part needs no stack, and the command in its description brings back what it lacks.
    let cut =
        ["split", "2", "--part", "cart=*", "--drop", "export", "--include-outsiders", "--yes"];
    let done = shop.json(&cut).expect(0).json();
    let body = shop.site.item(3).body;
    assert_eq!(done["dropped"], json!(["export/csv.txt"]));
    assert!(
        body.contains("Refs #1") && body.contains("2 open findings went with it: [R2-F1]("),
        "{body}"
    );
    shop.git("work", &["switch", "--quiet", "--detach", done["head"].as_str().unwrap()]);
    let commands: Vec<_> = body.lines().filter(|line| line.starts_with("    git ")).collect();
    run(shop.command("work", "sh").args(["-ec", &commands.join("\n")]), "").expect(0);
    assert_eq!(shop.git("work", &["diff", "--cached", "FETCH_HEAD"]), "");
}
