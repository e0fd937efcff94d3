//! What only a forge knows: whose code it is, and on which commit each finding was made.

use super::*;
use crate::support::Scratch;
use crate::support::github::{AUTHOR, GitHub, REPOSITORY, REVIEWER};
use crate::support::replan::set_agent;

const PULL: u64 = 2;

/// Issue 1, and pull request 2 from `head`, which has a test of its refunds.
fn pull_request(head: &str, author: &str) -> (Scratch, GitHub) {
    let mut scratch = Scratch::new();
    let root = scratch.path("");
    scratch.set_env("ROOT", root.to_str().unwrap());
    let hub = GitHub::start(&mut scratch);
    hub.commit(
        "main",
        "Add a cart",
        &[(".autoforge.toml", &settings(RUN_EACH)), ("cart.txt", "empty\n")],
    );
    hub.clone_to("work");
    if let Some((owner, _)) = head.split_once(':') {
        hub.fork(owner);
    }
    hub.open_issue("Total the cart", "To the cent.");
    let test = "touch $ROOT/old-code-ran; grep -q refunds cart.txt\n";
    hub.commit(head, "Total the cart", &[("cart.txt", "refunds\n"), ("tests/refunds.sh", test)]);
    hub.open_pull(author, head, "Total the cart", "Fixes #1");
    (scratch, hub)
}

fn replan(scratch: &Scratch, work: &str, rows: &[Value], flags: &[&str]) -> Value {
    set_agent(scratch, &format!("{FUNCTIONS}{work}; {}", result(json!({ "ledger": rows }))));
    scratch
        .autoforge("work", &[&["replan", "2", "--yes", "--json"], flags].concat())
        .expect(0)
        .json()
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn each_finding_is_tried_where_it_was_made_on_three_commits_at_most() {
    let (scratch, hub) = pull_request("old", AUTHOR);
    // Each round asks for one feature, which the next version has.
    let (features, mut cart) = (["alpha", "beta", "gamma", "delta"], "refunds".to_owned());
    for (feature, count) in features.into_iter().zip([2, 2, 1, 1]) {
        for line in 1..=count {
            hub.thread(PULL, REVIEWER, ("cart.txt", line), &format!("It lacks {feature} {line}"));
        }
        cart += &format!(" {feature}");
        hub.commit("old", "Address the review", &[("cart.txt", &cart)]);
    }
    let rows = [
        row(&["R1-F1", "R1-F2"], "covered_by_test", &["tests/alpha.sh"]),
        row(&["R2-F1"], "covered_by_test", &["tests/beta.sh"]),
        row(&["R1-F1", "R2-F2"], "covered_by_test", &["tests/alpha.sh"]),
        row(&["R3-F1"], "covered_by_test", &["tests/gamma.sh"]),
        row(&["R4-F1"], "covered_by_test", &["tests/delta.sh"]),
    ];
    let work = format!("cart {cart}; for it in {}; do add_test $it; done", features.join(" "));
    let task = replan(&scratch, &work, &rows, &[]);

    let findings = task["proof"]["findings"].as_array().unwrap();
    let of = |id: &str| findings.iter().find(|finding| finding["id"] == id).unwrap();
    assert_eq!([&of("R1-F2")["check"], &of("R2-F1")["check"]], ["proven"; 2]);
    assert_eq!(of("R2-F2")["reason"], "it passes on the reviewed code too");
    assert_eq!(
        scratch.read("exports").lines().count(),
        5,
        "the candidate, the old head and three rounds"
    );
    let body = hub.item(3).body;
    assert!(body.contains("only three of the reviewed commits"), "{body}");
    let link = regex::Regex::new(r"\[R2-F1\]\(https://[^ ]*/pull/2#discussion_r\d+\)").unwrap();
    assert!(link.is_match(&body), "{body}");
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_reviewed_commit_that_was_force_pushed_away_is_fetched() {
    let (scratch, hub) = pull_request("old", AUTHOR);
    hub.thread(PULL, REVIEWER, ("cart.txt", 1), "Floats lose cents");
    scratch.git(hub.bare(REPOSITORY), &["update-ref", "refs/heads/old", "main"]);
    hub.commit("old", "Start again", &[("cart.txt", "cents\n")]);
    let rows = [row(&["R1-F1"], "covered_by_test", &["tests/cents.sh"])];
    assert_eq!(checks(&replan(&scratch, "cart cents; add_test cents", &rows, &[])), ["proven"]);
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn an_outsiders_code_is_neither_run_nor_shown_unless_that_is_asked_for() {
    let cases: [(&str, &[&str], bool); 3] = [
        ("stranger", &[], false),
        ("stranger", &["--include-outsiders"], true),
        (REVIEWER, &[], true),
    ];
    for (author, flags, is_trusted) in cases {
        let (scratch, hub) = pull_request(&format!("{author}:old"), author);
        hub.thread(PULL, REVIEWER, ("cart.txt", 1), "Floats lose cents");
        let rows = [row(&["R1-F1"], "covered_by_test", &["tests/cents.sh"])];
        let prove = scratch.autoforge("work", &[&["prove", "2"], flags].concat());
        prove.expect(i32::from(!is_trusted));
        let task = replan(&scratch, "cart cents refunds; add_test cents", &rows, flags);

        let seen =
            ["old-code-ran", "runs/context-1/old-tests"].map(|file| scratch.path(file).exists());
        assert_eq!(seen, [is_trusted; 2], "{author} {flags:?}");
        assert_eq!(checks(&task), [if is_trusted { "proven" } else { "passing" }]);
        if !is_trusted {
            assert_eq!(old_tests(&task), ["tests/refunds.sh skipped"]);
            assert_eq!(scratch.read("exports").lines().count(), 1);
            assert_describes(
                &task,
                &["the old code was not run, as its author is not known to have write access"],
            );
        }
    }
}
