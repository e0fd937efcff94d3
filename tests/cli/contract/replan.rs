//! Replacing a pull request, and undoing that.

use serde_json::json;

use super::site::{LABEL, Site};
use super::{ISSUE, OLD, Shop};
use crate::support::Scratch;
use crate::support::gitea::{Gitea, Proxy};
use crate::support::github::{AUTHOR, GitHub, OPERATOR, OUTSIDER, REVIEWER};
use crate::support::replan::{entries, set_agent, user_state};

on_each_forge!(
    a_draft_is_replaced_with_its_proof_and_that_is_undone,
    without_push_access_it_publishes_from_a_fork,
    a_pull_request_from_a_fork_is_replaced_in_the_project,
    another_clone_finishes_from_the_shared_journal,
    a_stacked_pull_request_is_found_among_more_than_a_page_and_told_how_to_move,
);

const REPLAN: [&str; 3] = ["replan", "2", "--yes"];

fn a_draft_is_replaced_with_its_proof_and_that_is_undone<S: Site>() {
    let shop = Shop::<S>::stuck("test = 'sh \"$@\"'\n[publish]\nlabels = ['area/*']\n");
    shop.site.decorate(OLD);
    shop.site.comment(ISSUE, REVIEWER, "Call the error NegativeTotal.");
    let ledger = json!([{
        "constraint": "Count in cents", "category": "money", "findings": ["R1-F1"],
        "disposition": "covered_by_test", "evidence": "No floats.", "tests": ["tests/cents.sh"],
    }]);
    let work = "mkdir tests; commit tests/cents.sh 'grep -q correct cart.txt'; work";
    let fields = format!(r#""unique_failure_constraints": 1, "ledger": {ledger}"#);
    set_agent(&shop, &format!("{work}; result '{fields}'"));
    let before = user_state(&shop, "work");

    let done = shop.json(&REPLAN);
    let replacement = shop.assert_replaced(&done);
    assert_eq!(done.json()["proof"]["ledger"][0]["check"], "proven");
    assert!(replacement.is_draft && replacement.body.contains("\nCloses #1\n"), "{replacement:#?}");
    assert_eq!(
        [replacement.labels, replacement.assignees, replacement.reviewers],
        [[LABEL], [AUTHOR], [REVIEWER]]
    );
    assert!(shop.read("runs/context-1/issue.md").contains("NegativeTotal"));

    for _ in 0..2 {
        shop.json(&["replan", "--undo", "issue-1", "--yes"]).expect(0);
        assert_eq!(shop.open_pulls(), [OLD]);
        assert_eq!(shop.site.conversation(replacement.number).len(), 1);
    }
    assert_eq!(user_state(&shop, "work"), before);
}

fn without_push_access_it_publishes_from_a_fork<S: Site>() {
    let shop = Shop::<S>::stuck("");
    shop.site.revoke_push_access();
    shop.json(&REPLAN).expect(4).says("no push access");

    shop.git("work", &["remote", "add", "fork", &shop.site.fork(OPERATOR)]);
    let replacement = shop.assert_linked(&shop.json(&REPLAN).says("ask a maintainer to close it"));
    assert_eq!(replacement.owner, OPERATOR);
    assert_eq!(shop.open_pulls(), [OLD, replacement.number]);
}

fn a_pull_request_from_a_fork_is_replaced_in_the_project<S: Site>() {
    let shop = Shop::<S>::new("", "work; result");
    shop.site.fork(OUTSIDER);
    shop.propose(OUTSIDER, "outsider:old", "floats\n");
    shop.site.object(OLD, REVIEWER, 1, "Floats lose cents");
    assert_eq!(shop.assert_replaced(&shop.json(&REPLAN)).owner, "acme");
}

fn another_clone_finishes_from_the_shared_journal<S: Site>() {
    let shop = Shop::<S>::stuck("[journal]\nshare = true\n");
    // The first clone's agent fails, and its run is not counted.
    let fail_once =
        "test -e \"$RUNS/../failed\" || { touch \"$RUNS/../failed\"; rm -r \"$RUNS\"/*; exit 1; }";
    set_agent(&shop, &format!("{fail_once}; work; result"));
    shop.json(&REPLAN).expect(4);

    shop.git("", &["clone", "--quiet", &shop.site.url(), "other"]);
    let take_over = ["replan", "--continue", "--take-over", "--yes", "--json"];
    shop.assert_replaced(&shop.autoforge("other", &take_over));
    shop.autoforge("work", &["sync"]).expect(0);
    assert_eq!(entries(&shop, "work", "issue-1"), entries(&shop, "other", "issue-1"));
}

trait Paged: Site {
    /// Returns how many pull requests to open besides the stuck one.
    fn shorten_pages(scratch: &mut Scratch) -> usize;
}

impl Paged for GitHub {
    fn shorten_pages(_: &mut Scratch) -> usize {
        52
    }
}

impl Paged for Gitea {
    /// The real server takes seconds to open each one.
    fn shorten_pages(scratch: &mut Scratch) -> usize {
        Proxy::start(scratch).page_by(2);
        4
    }
}

fn a_stacked_pull_request_is_found_among_more_than_a_page_and_told_how_to_move<S: Paged>() {
    let mut shop = Shop::<S>::stuck("");
    let count = S::shorten_pages(&mut shop.scratch);
    let others = Vec::from_iter((0..count).map(|index| {
        let branch = format!("other-{index}");
        shop.site.commit(&branch, "Take a note", &[("note.txt", &branch)]);
        shop.site.open_pull(AUTHOR, &branch, "Take a note", "")
    }));
    // Whichever way they are sorted, one of these is not on the first page.
    let stacked = [others[0], others[count - 1]];
    stacked.iter().for_each(|number| shop.site.change_base(*number, "old"));

    let listed = shop.json(&["status", "--limit", "100"]).expect(0).json();
    assert_eq!(listed["pull_requests"].as_array().unwrap().len(), count + 1);
    let branch = shop.json(&REPLAN).expect(0).json()["branch"].take();
    for number in stacked {
        let [comment] = &shop.site.conversation(number)[..] else { panic!("{number}") };
        assert!(comment.contains("git rebase --onto"), "{comment}");
        assert!(comment.contains(branch.as_str().unwrap()), "{comment}");
    }
    assert!(shop.site.conversation(others[1]).is_empty());
}
