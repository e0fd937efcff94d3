//! Verdicts on pull requests that autoforge has never touched.

use serde_json::json;

use super::*;
use crate::support::github::state::Token;
use crate::support::github::{BOT, DELETED, Fault, OUTSIDER, PRIVATE_MEMBER, READER, When};

fn asking_for(field: &'static str) -> When {
    When::matching(move |request| {
        request.body["query"].as_str().is_some_and(|it| it.contains(field))
    })
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn the_worst_come_first_with_a_reason_and_a_command() {
    let project = Project::new();
    project.reviewed("Clean", &[2, 0]);
    project.reviewed("Circling", &[2, 1, 1, 1]);
    project.reviewed("New", &[]);
    project.reviewed("Stuck", &[3; 12]);
    project.hub.push_to(project.reviewed("Waiting", &[2]));
    project.reviewed("Falling", &[5, 3, 1]);
    project.hub.push_to(project.reviewed("Patched", &[1; 5]));
    project.hub.close(project.reviewed("Closed", &[1]), AUTHOR);

    let ran = project.run(&["status"]).expect(0);
    assert_eq!(ran.stderr, "");
    insta::assert_snapshot!(ran.stdout.replace('\t', " | "), @"
    4 | Stuck | 12 | 3,3,3,3,3,3,3,3,3,3,3,3 | stuck | findings are not falling after 12 rounds (3, 3, 3) | git autoforge replan 4
    2 | Circling | 4 | 2,1,1,1 | circling | 3 of the 3 findings in the last three rounds are on lines that fixes wrote | git autoforge replan 2
    7 | Patched | 5 | 1,1,1,1,1 | awaiting-review | the head has moved since round 5, which had 1 finding; until then it was circling | gh pr review 7
    6 | Falling | 3 | 5,3,1 | converging | findings are falling (5, 3, 1) | gh pr view 6 --comments
    5 | Waiting | 1 | 2 | awaiting-review | the head has moved since round 1, which had 2 findings | gh pr review 5
    3 | New | 0 |  | unreviewed | it has not been reviewed | gh pr review 3
    1 | Clean | 2 | 2,0 | clean | round 2 had no findings | gh pr checks 1
    ");
    let report = project.status(&["--limit", "2"]);
    assert_eq!((each(&report, "number"), &report["more"]), (json!([4, 2]), &json!(true)));
    assert_eq!(report["pull_requests"][0]["url"], "https://github.com/acme/shop/pull/4");
    assert_eq!(report["tasks"], json!([]));
    assert_eq!(project.hub.writes(), [""; 0]);
    assert!(!project.scratch.path("home/.local/state/autoforge").exists());
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn author_and_labels_narrow_the_list() {
    let project = Project::new();
    for (author, labels) in
        [("operator", &["api", "Bug"][..]), (AUTHOR, &["api"]), ("renovate[bot]", &[])]
    {
        let number = project.open("A change", "");
        let mut state = project.hub.state();
        state.item(number).author = author.into();
        state.item(number).labels = labels.iter().map(|label| label.to_string()).collect();
    }
    for (args, numbers) in [
        (&["--author", "@me"][..], json!([1])),
        (&["--author", "AUTHOR"], json!([2])),
        (&["--author", "app/renovate"], json!([3])),
        (&["--label", "api"], json!([2, 1])),
        (&["--label", "api", "--label", "bug"], json!([1])),
    ] {
        assert_eq!(each(&project.status(args), "number"), numbers, "{args:?}");
    }
    let none = project.run(&["status", "--label", "x"]).expect(0).says("No open pull request");
    assert_eq!(none.stdout, "");
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn several_bots_on_one_head_are_one_round() {
    let project = Project::new();
    let (hub, number) = (&project.hub, project.open("Coupons", ""));
    let folded = "<details><summary>Suppressed comments (2)</summary>\n\n\
                  **a.rs:1**\n* One\n**b.rs:2**\n* Two\n</details>";
    let sticky = hub.comment(number, CLAUDE, "### Issues\n\n- Three");
    hub.review(number, COPILOT, "COMMENTED", folded);
    let thread = hub.thread(number, BOT, ("a.rs", 1), "Four");
    hub.push_to(number);
    hub.reply(number, thread, AUTHOR, "Done");
    hub.edit_thread(number, thread, |thread| thread.resolved = true);
    hub.edit_comment(number, sticky, "Claude Code is working…");
    hub.edit_comment(number, sticky, "### Issues\n\n- Five\n- Six");
    hub.push_to(number);
    hub.comment(number, BOT, "> [!WARNING]\n> ## Rate limit exceeded");
    hub.review(number, "operator", "PENDING", "A draft");

    let standing = project.row(number);
    assert_eq!(standing["findings_per_round"], json!([4, 2]));
    assert_eq!(standing["verdict"], "awaiting-review");

    hub.react(number, CODEX, "eyes");
    assert_eq!(project.row(number)["verdict"], "awaiting-review");
    hub.react(number, CODEX, "+1");
    assert_eq!(project.row(number)["findings_per_round"], json!([4, 2, 0]));

    hub.fault(asking_for("userContentEdits").always(), Fault::Status(403));
    for args in [&["status"][..], &["status", "1"]] {
        project.run(args).expect(0).says("could not read the earlier versions of");
    }
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_force_push_dates_a_head_that_its_commit_does_not() {
    let project = Project::new();
    let (hub, number) = (&project.hub, project.open("Coupons", ""));
    let first = hub.item(number).pull().head.clone();
    let second = hub.push_to(number);
    hub.set_branch("change-1", &first);
    hub.thread(number, REVIEWER, ("a.rs", 1), "One");
    let force_push = |commit: &str| {
        hub.set_branch("change-1", commit);
        let mut state = hub.state();
        let event = state.post(AUTHOR, &format!("head_ref_force_pushed {commit}"));
        state.item(number).events.push(event);
    };
    force_push(&first);
    hub.comment(number, CLAUDE, "- Two");
    force_push(&second);
    let standing = project.row(number);
    assert_eq!(standing["findings_per_round"], json!([2]));
    assert_eq!(standing["verdict"], "awaiting-review");
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn only_those_with_write_access_count() {
    let project = Project::new();
    let number = project.open("Coupons", "");
    for login in [PRIVATE_MEMBER, PRIVATE_MEMBER, READER, OUTSIDER, DELETED] {
        project.hub.thread(number, login, ("a.rs", 1), "A flaw");
    }
    assert_eq!(project.row(number)["findings_per_round"], json!([2]));
    let asked = project.hub.log().into_iter().filter(|it| it.request.path.ends_with("/permission"));
    assert_eq!(asked.count(), 2);
    project.run(&["status", "1"]).says("3 comments from people without write access");

    project.hub.revoke_push_access();
    assert_eq!(project.row(number)["findings_per_round"], json!([2]));
    project.run(&["status", "1"]).says("3 comments from people without write access");

    // A comment, unlike a review, does not say whether its author can push.
    project.hub.comment(number, "visitor", "Any news?");
    for args in [&["status"][..], &["status", "1"]] {
        let ran = project.run(args).expect(0);
        assert!(!ran.stderr.contains("warning"), "only doctor tells of the guess: {ran:?}");
    }
    project.hub.thread(project.open("Tax", ""), READER, ("a.rs", 1), "A flaw");
    project.run(&["status"]).says("not been reviewed by anyone with write access");
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn one_in_depth_shows_what_keeps_coming_back() {
    let project = Project::new();
    let (hub, number) = (&project.hub, project.open("Coupons", ""));
    for (round, more) in ["", "It", "The", "Now the", "Still the"].iter().enumerate() {
        let head = hub.push_to(number);
        hub.thread(
            number,
            REVIEWER,
            ("cart.rs", 4),
            &format!("{more} total goes negative with a large coupon"),
        );
        if round % 2 == 0 {
            hub.thread(number, REVIEWER, ("tax.rs", 9), &format!("Flaw{round}"));
        }
        hub.check_run(&head, "tests", if round == 1 { "failure" } else { "success" }, "2 failed");
        hub.commit_status(&head, "lint", if round == 4 { "error" } else { "success" }, "crashed");
    }
    let text = project.run(&["status", "#1"]).expect(0).stdout.replace('\t', " | ");
    insta::assert_snapshot!(regex::Regex::new("[0-9a-f]{10}").unwrap().replace_all(&text, "COMMIT"), @"
    title | #1 Coupons
    url | https://github.com/acme/shop/pull/1
    verdict | stuck
    reason | finding R5-F1 came up in each of the last three rounds
    rounds | 5
    findings | 2,1,2,1,2
    origins | 8 findings: 8 with no known line
    growth | none, at 2 lines, not counting tests
    hot file | cart.rs: 5 findings
    hot file | tax.rs: 3 findings
    cause | recurring: finding R5-F1 came up in each of the last three rounds
    remedy | replan: build it again with a design that prevents this finding
    next | git autoforge replan 1

    Findings that keep coming back
    1-5 | cart.rs | Still the total goes negative with a large coupon

    Files that keep coming back
    1-5 | cart.rs | 5
    1,3,5 | tax.rs | 3

    Failed checks
    COMMIT | lint | crashed
    COMMIT | tests | 2 failed
    ");
    for name in ["change-1", "https://github.com/acme/shop/pull/1/files"] {
        assert_eq!(each(&project.status(&[name]), "number"), json!([1]));
    }
    project.run(&["status", "99"]).expect(2).says("no such task or pull request: 99");

    hub.state().token = Token::FineGrained;
    let ran = project.run(&["status", "1", "--json"]).expect(0).says("could not read the checks");
    assert_eq!(each(&ran.json(), "verdict"), json!(["stuck"]));
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn the_limit_holds_by_a_marker_but_not_by_a_copy_of_one() {
    let project = Project::new();
    project.set("review.hard-rounds", "1");
    let id = "ab".repeat(16);
    let marker = json!({
        "id": id, "execution_attempt": 3, "historical_findings_considered": 1,
        "unique_failure_constraints": 1, "tests_passed": true, "source": "https://github.com/acme/shop/pull/8",
        "source_head": null, "source_rounds": 14, "superseded": [{"url": "https://github.com/acme/shop/pull/7", "rounds": 20}],
    });
    let body = format!("<!-- autoforge-transaction {marker} -->");
    let branch = format!("autoforge/6-replan-{id}");
    project.hub.commit(&branch, "Start again", &[("a", "b")]);
    project.rounds(project.hub.open_pull(AUTHOR, &branch, "Ours", &body), &[1]);
    project.rounds(project.open("A copy", &body), &[1]);

    let report = project.status(&[]);
    assert_eq!(each(&report, "verdict"), json!(["needs-person", "stuck"]));
    assert_eq!(report["pull_requests"][0]["next"], "git autoforge replan 1 --force");
    let ran = project.run(&["status", "1"]).says("next\tgit autoforge replan 1 --force");
    ran.says(
        "1\t20\thttps://github.com/acme/shop/pull/7\n2\t14\thttps://github.com/acme/shop/pull/8",
    );
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn settings_come_from_the_default_branch_as_for_a_replan() {
    let project = Project::new();
    let number = project.reviewed("Coupons", &[1, 1]);
    project.hub.comment(number, "house-style[bot]", "- One more");
    project.scratch.write("work/.autoforge.toml", "[review]\nhard-rounds = 2\n");
    assert_eq!(project.row(number)["verdict"], "stuck");

    let settings = "\u{feff}[review]\r\nauthors = [\"house-style\"]\r\n";
    project.hub.commit("main", "Name our reviewer", &[(".autoforge.toml", settings)]);
    let standing = project.row(number);
    assert_eq!(
        (&standing["verdict"], &standing["findings_per_round"]),
        (&json!("converging"), &json!([1, 2]))
    );

    project.set("review.hard-rounds", "none");
    project.run(&["status"]).expect(2).says("review.hard-rounds");
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn without_graphql_each_is_read_through_rest() {
    let project = Project::new();
    project.reviewed("Coupons", &[2, 1]);
    project.hub.fault(When::request("POST", "/graphql").always(), Fault::Status(403));
    let ran = project.run(&["status", "--json"]).expect(0).says("had to be read one by one");
    assert_eq!(each(&ran.json(), "findings_per_round"), json!([[2, 1]]));
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn half_a_history_gives_no_verdict() {
    let project = Project::new();
    project.reviewed("Coupons", &[2, 1]);
    project.hub.fault(When::request("GET", "/pulls/1/comments").always(), Fault::Status(403));
    assert_eq!(project.run(&["status", "1"]).expect(4).stdout, "");
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_credential_that_a_review_or_a_check_quotes_is_not_shown() {
    let project = Project::new();
    let (number, key) = (project.open("Coupons", ""), format!("AKIA{}", "Q7XK2MZP4WJ5RT3B"));
    for _ in 0..2 {
        project.hub.round(number, REVIEWER, &[format!("Remove the key {key} from here")]);
    }
    let head = project.hub.item(number).pull().head.clone();
    project.hub.check_run(&head, "deploy", "failure", &format!("Refused {key}"));
    let ran = project.run(&["status", "1", "--json"]).says("Remove the key").says("Refused");
    assert!(!ran.stdout.contains(&key), "{}", ran.stdout);
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn global_settings_hold_without_a_clone() {
    let project = Project::new();
    project.reviewed("Coupons", &[1]);
    project.scratch.git("", &["config", "--global", "autoforge.review.hard-rounds", "1"]);
    project.scratch.autoforge("tmp", &["status", "-R", "acme/shop"]).says("\tstuck\t");
}
