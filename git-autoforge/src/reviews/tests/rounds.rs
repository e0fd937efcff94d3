//! What makes a round.

use crate::model::without_replies;
use ReviewState::{Approved, ChangesRequested};

use super::*;

#[test]
fn a_round_is_a_head_whoever_reviewed_it() {
    let mut story = Story::new();
    story.remark(COPILOT, "", &["One", "Two"]).remark("author", "", &["Three"]);
    story.comment(CLAUDE, "- Four").push().reply("author", "Done");
    assert_eq!((story.counts(), story.history().head_is_newer), (vec![4], true));

    story.comment(CLAUDE, "- Five").review("reviewer", ChangesRequested, "Six", &[]);
    let history = story.history();
    assert!(!history.head_is_newer);
    let ids: Vec<_> = history.findings().map(|finding| finding.id.as_str()).collect();
    assert_eq!(ids, ["R1-F1", "R1-F2", "R1-F3", "R1-F4", "R2-F1", "R2-F2"]);
    assert_eq!(history.rounds[0].findings[2].text, "Three\n\nReply from author:\nDone");
    assert_eq!(without_replies(&history.rounds[0].findings[2].text), "Three");
}

#[test]
fn only_an_approval_makes_a_head_clean() {
    let mut story = Story::new();
    story.remark("reviewer", "", &["One"]).push();
    story.remark("reviewer", "I will look tomorrow.", &[]).review(
        "reviewer",
        ChangesRequested,
        "",
        &[],
    );
    story.comment("author", "LGTM").thumbs_up("reviewer");
    assert_eq!(story.counts(), [1]);
    assert_eq!(story.review("reviewer", Approved, "", &[]).counts(), [1, 0]);
    assert_eq!(story.push().remark("reviewer", "Looks good to me", &[]).counts(), [1, 0, 0]);
}

#[test]
fn a_bots_request_for_changes_is_not_a_finding_beside_its_threads() {
    let body = "**Actionable comments posted: 1**\n\nSee below.";
    assert_eq!(Story::new().review(CODERABBIT, ChangesRequested, body, &["One"]).counts(), [1]);
    assert_eq!(Story::new().review("reviewer", ChangesRequested, "Redo", &["One"]).counts(), [2]);
}

#[test]
fn a_thumbs_up_withdraws_only_its_own_findings() {
    assert_eq!(Story::new().remark(CODEX, "", &["One"]).push().thumbs_up(CODEX).counts(), [1, 0]);
    assert_eq!(Story::new().remark(CODEX, "", &["One"]).thumbs_up(CODEX).counts(), [1, 0]);
    assert_eq!(Story::new().remark(COPILOT, "", &["One"]).thumbs_up(CODEX).counts(), [1]);
    assert_eq!(Story::new().thumbs_up(CODEX).push().remark(CODEX, "", &["One"]).counts(), [0, 1]);
    let clean = "Codex Review: Didn't find any major issues.";
    assert_eq!(Story::new().comment(CODEX, clean).thumbs_up(CODEX).counts(), [0]);
}

#[test]
fn each_finished_version_of_an_overwritten_review_is_a_round() {
    let working = "Claude Code is working…";
    let finished =
        |job, body| format!("**Claude finished @a's task** —— [View job](x/runs/{job})\n{body}");
    let mut story = Story::new();
    story
        .comment(CLAUDE, working)
        .overwrite("- One\n- Two")
        .overwrite(&finished(1, "- One\n- Two"));
    story
        .push()
        .overwrite(working)
        .overwrite(&finished(2, "- One"))
        .overwrite(&finished(2, "- One!"));
    story.push().overwrite(&finished(3, "- One!")).push().overwrite(working);
    assert_eq!((story.counts(), story.history().head_is_newer), (vec![2, 1, 1], true));

    story.discussion.pushes.clear();
    assert_eq!(story.counts(), [2, 1, 1], "without pushes");
}

#[test]
fn numbered_comments_keep_their_ids_and_join_their_heads_round() {
    let ours = |round: u32, head: String, body: &str| {
        let marker = format!(r#"{{"transaction":"t","round":{round},"head":"{head}"}}"#);
        format!("# AI Code Review — Round {round}\n\n{body}\n\n<!-- autoforge-review {marker} -->")
    };
    let mut story = Story::new();
    let first =
        ours(1, story.head(), "### R1-F1 [high] Leak\n`a b/Makefile:3`\n\n```\n### R1-F9 x\n```");
    story
        .remark(COPILOT, "", &["One"])
        .comment("maintainer", &first)
        .comment("maintainer", &first)
        .push();
    let body = "### R2-F1 [low] Leak\nRepeats R1-F1.\n\n## Observations\n\n- Nice tests";
    let second = ours(2, story.head(), body);
    let third = ours(3, story.head(), "No findings.");
    story.comment("maintainer", &second).comment("maintainer", &third);
    story.comment("maintainer", "Replaced by #9.\n\n<!-- autoforge-superseded {} -->");

    let history = story.history();
    assert_eq!(counts(&history), [2, 1, 0]);
    assert_eq!(
        digest(&history),
        ["src/cart.rs [] One", "a b/Makefile:3 [high] Leak", "- [low] Leak"]
    );
    let ids: Vec<_> =
        history.findings().map(|it| (it.id.as_str(), it.repeats.as_deref())).collect();
    assert_eq!(ids, [("R1-F2", None), ("R1-F1", None), ("R2-F1", Some("R1-F1"))]);
    assert_eq!(history.observations, []);
    assert!(history.own_remarks.contains(&"- Nice tests".into()));
    assert_eq!(history.rounds[1].findings[0].role, Some(crate::model::AuthorRole::Bot));
}

#[test]
fn outsiders_make_no_round_and_are_counted() {
    let mut story = Story::new();
    story.remark("reviewer", "", &["One"]).reply(OUTSIDER, "SPAM").push();
    story.remark(OUTSIDER, "", &["SPAM"]).reply("reviewer", "Not so");
    story.review(OUTSIDER, Approved, "", &[]).comment(OUTSIDER, "# AI Code Review — Round 9\nSPAM");
    let history = story.history();
    assert_eq!((counts(&history), history.withheld), (vec![1], 3));
    assert!(observed(&history, "Not so") && !format!("{history:?}").contains("SPAM"));
    assert_eq!(story.discussion.human_reviewers(), ["reviewer"]);

    let settings = Config::from_parts("", &[]).unwrap().review;
    let all = from_discussion(&story.discussion, &settings, true);
    assert_eq!((counts(&all), all.withheld), (vec![1, 1], 0));
}

#[test]
fn a_review_of_a_series_commit_by_commit_is_one_round() {
    let mut story = Story::new();
    story.push().push();
    let series: Vec<_> = story.discussion.pushes.iter().map(|it| it.commit.clone()).collect();
    story.remark("early", "", &["Make it static"]).remark("rev", "", &["One", "Two", "Three"]);
    for (thread, index) in story.discussion.threads.iter_mut().zip([0, 0, 2, 1]) {
        thread.commit = Some(series[index].clone());
    }
    story.discussion.reviews.iter_mut().for_each(|review| review.commit = Some(series[0].clone()));
    let history = story.history();
    assert_eq!((counts(&history), history.head_is_newer), (vec![4], false));
}

#[test]
fn a_review_that_was_drafted_across_a_push_leaves_the_earlier_round_alone() {
    let mut story = Story::new();
    let old = story.remark("early", "", &["Make it static"]).head();
    story.push().remark("rev", "", &["One", "Two"]).discussion.threads[1].commit = Some(old);
    assert_eq!(story.counts(), [1, 2]);
}

#[test]
fn a_lint_that_a_scanner_repeats_counts_on_the_first_head_and_the_present_one() {
    let counts_of = |login| {
        let mut story = Story::new();
        for alert in 0..10 {
            let lint = format!("## Unused variable\n\n[Details](https://example.com/{alert})");
            story.push().remark(login, "", &[&lint]);
        }
        story.counts()
    };
    assert_eq!(counts_of("code-scanner[bot]"), [1, 1]);
    assert_eq!(counts_of(CODERABBIT), [1; 10]);
}

#[test]
fn a_bots_answers_in_a_chat_are_no_round() {
    let mut story = Story::new();
    story.comment("rev", "@codex @coderabbitai check the updates.");
    let problem = "**Major:** `src/cart.rs:4` still rounds twice.";
    let reply =
        format!("<!-- This is an auto-generated reply by CodeRabbit -->\n@rev\n\n- {problem}");
    let report = format!("**Summary**\n- {problem}\n\n[View task →](https://example.com/t)");
    assert_eq!(story.comment(CODERABBIT, &reply).comment(CODEX, &report).counts(), [0; 0]);
}

#[test]
fn a_note_that_only_points_at_its_threads_is_no_finding() {
    for (note, threads, expected) in [
        ("Comments inline.", &["Off by one"][..], 1),
        ("Thanks! Please see my comments below.", &["Off by one"], 1),
        ("A few nits, and this needs a test.", &["Off by one"], 2),
        ("Comments inline.", &[], 1),
    ] {
        let counts =
            Story::new().review("rev", ReviewState::ChangesRequested, note, threads).counts();
        assert_eq!(counts, [expected], "{note}");
    }
}

#[test]
fn an_agents_review_under_a_maintainers_account_is_not_clean_beside_an_approval() {
    let listed = "- **[high]** `src/cart.rs:4` The total goes negative.\n\
                  - **[low]** `src/tax.rs:9` The rate is read twice.";
    for (comment, expected) in [
        (format!("## Code review\n\n{listed}"), 2),
        (format!("I had a model read this.\n\n{listed}"), 2),
        (format!("## Response to the review\n\n{listed}"), 0),
        ("Could you review this again\n\nIt is rebased.".into(), 0),
    ] {
        let mut story = Story::new();
        story.comment("owner", &comment).review("rev", ReviewState::Approved, "", &[]);
        assert_eq!(story.counts(), [expected], "{comment}");
    }
}

#[test]
fn an_issue_page_has_deferred_findings_but_none_of_our_other_comments() {
    let mut story = Story::new();
    let comments = ["follow-up", "follow-up-link"].map(|name| {
        story.post("owner", &format!("From {name}.\n\n<!-- autoforge-{name} {{}} -->"))
    });
    let issue = crate::forge::Issue {
        number: 1,
        url: String::new(),
        title: "Deferred".into(),
        body: String::new(),
        author: None,
        is_open: true,
        is_pull_request: false,
        may_have_comments: true,
    };
    let page = issue_page(&issue, &comments, |_| true).text;
    assert!(page.contains("From follow-up.") && !page.contains("From follow-up-link"), "{page}");
}
