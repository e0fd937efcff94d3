//! The keywords that act on Gitea, with a real server as the judge.

use serde_json::{Value, json};

use crate::contract::Shop;
use crate::contract::site::Site;
use crate::support::gitea::{Gitea, OWNER, eventually};
use crate::support::github::{AUTHOR, REVIEWER};

/// Whether a merge of some pull request would close or reopen the issue.
fn would_act_on(site: &Gitea, issue: u64) -> bool {
    let timeline = site.list(&format!("issues/{issue}/timeline"));
    timeline.iter().any(|it| it["ref_action"] == "closes" || it["ref_action"] == "reopens")
}

#[test]
#[ignore = "needs gitea; run scripts/test"]
fn the_gate_refuses_each_phrase_that_acts_from_a_comment() {
    let shop = Shop::<Gitea>::stuck("");
    let home = format!("{OWNER}/{}", shop.site.name);
    let phrases = [
        "Closes #N",
        "this does not fix !N",
        "(REOPENED: #N)",
        "**resolves** #N",
        "fixed [#N]",
        "closes&#32;#N",
        "closes `it` #N",
        "closes <b></b>#N",
        "reopens HOME#N",
        "closes HOME!N",
        "see #N",
        // As autoforge writes other people's words.
        "c\u{2060}loses #N",
    ];
    let mut acted = Vec::new();
    for phrase in phrases {
        let issue = shop.site.open_issue("Another", "");
        let text = phrase.replace("HOME", &home).replace("#N", &format!("#{issue}"));
        let text = text.replace("!N", &format!("!{issue}"));
        shop.site.comment(2, AUTHOR, &text);
        if would_act_on(&shop.site, issue) {
            shop.autoforge_with_input("work", &["check", "--text", "-"], &text).expect(1);
            acted.push(phrase);
        }
    }
    let (first, last) = (&phrases[..3], &phrases[phrases.len() - 2..]);
    assert!(acted.starts_with(first) && !last.iter().any(|it| acted.contains(it)), "{acted:?}");
}

#[test]
#[ignore = "needs gitea; run scripts/test"]
fn check_lists_exactly_the_issues_that_a_push_closes_or_reopens() {
    let shop = Shop::<Gitea>::new("", "");
    let url = shop.site.url();
    let (page, name) = (url.trim_end_matches(".git"), format!("{OWNER}/{}", shop.site.name));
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
    shop.site.object(2, REVIEWER, 1, "Floats lose cents");

    let done = shop.json(&["replan", "2", "--yes"]).expect(0);
    assert_eq!(done.says("would close #8").says("would reopen that").json()["task"], "issue-1");
    assert!(shop.site.pulls()[1].body.contains("\nCloses #1\n"));
}
