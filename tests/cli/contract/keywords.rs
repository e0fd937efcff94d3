//! The keywords that act on Gitea, with a real server as the judge.

use serde_json::{Value, json};

use super::site::Site;
use super::{OLD, Shop};
use crate::support::gitea::{Gitea, eventually};
use crate::support::github::{AUTHOR, REVIEWER};

#[test]
#[ignore = "needs gitea; run scripts/test"]
fn check_lists_exactly_the_issues_that_a_push_closes_or_reopens() {
    let shop = Shop::<Gitea>::new("", "");
    let url = shop.site.url();
    let page = url.trim_end_matches(".git");
    let name = &page[page.rmatch_indices('/').nth(1).unwrap().0 + 1..];
    let phrases = [
        "Fixes #N".into(),
        "fixes GH-N".into(),
        "see !N".into(),
        "Resolved: !N".into(),
        format!("(closes {name}!N)"),
        format!("fix {page}/issues/N"),
        format!("closed {page}/pulls/N"),
        "reopening #N".into(),
        "Reopens #N".into(),
        format!("reopened {name}!N"),
    ];
    let is_open = |number| {
        shop.site.call(AUTHOR, "GET", &format!("issues/{number}"), Value::Null)["state"] == "open"
    };
    let (mut message, mut before) = (String::from("Tidy up\n"), Vec::new());
    for phrase in phrases {
        let is_closed = phrase.to_lowercase().starts_with("reopen");
        let issue = json!({ "title": "An issue", "closed": is_closed });
        let number = shop.site.call(AUTHOR, "POST", "issues", issue)["number"].as_u64().unwrap();
        let (start, end) = phrase.rsplit_once('N').unwrap();
        message += &format!("\n{start}{number}{end}");
        before.push((number, !is_closed));
    }
    shop.commit("work", &message, &[]);
    let report = shop.json(&["check"]).expect(0).json();
    let listed =
        ["closes", "reopens"].into_iter().flat_map(|list| report[list].as_array().unwrap());
    let listed = Vec::from_iter(listed.map(|it| it["number"].as_u64().unwrap()));

    shop.git("work", &["push", "--quiet"]);
    let changed =
        || Vec::from_iter(before.iter().filter(|it| is_open(it.0) != it.1).map(|it| it.0));
    assert!(eventually(|| changed() == listed), "{:?}, not {listed:?}\n{message}", changed());
    assert_eq!(listed.len(), 7);
}

#[test]
#[ignore = "needs gitea; run scripts/test"]
fn a_title_binds_and_no_commit_or_description_may_act() {
    let agent = r#"if [ "$run" = 1 ]; then
        work; commit notes.txt x 'Tidy up, closes !8'; result '"pr_title": "Reopens #9"'
        else git reset --quiet --hard HEAD~; result; fi"#;
    let shop = Shop::<Gitea>::new("", agent);
    shop.site.commit("old", "Total the cart", &[("cart.txt", "floats\n")]);
    shop.site.open_pull(AUTHOR, "old", "Total the cart, fixes !1", "");
    shop.site.object(OLD, REVIEWER, 1, "Floats lose cents");

    let done = shop.json(&["replan", "2", "--yes"]).expect(0);
    assert_eq!(done.says("would close #8").says("would reopen that").json()["task"], "issue-1");
    assert!(shop.site.pulls()[1].body.contains("\nCloses #1\n"));
}
