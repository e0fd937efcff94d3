//! Why a review loops: from real commits, in `status N`, a dry run and a replan.

use serde_json::json;

use super::*;
use crate::support::github::REPOSITORY;
use crate::support::run;

const BASE: &str = "import tax\n\ndef total(cart):\n";

/// Its line 4 is from the first version, and each fix rewrites line 5.
fn cart(round: usize) -> String {
    format!("{BASE}    sum = add(cart)\n    return round{round}(sum)\n")
}

impl Project {
    /// Pull request 1, with one round for each text of `cart.py` and a finding at each line.
    fn with_versions(texts: &[String], lines: &[u64]) -> Self {
        let project = Self::new();
        project.hub.commit("main", "Start the cart", &[("cart.py", BASE)]);
        for (round, text) in texts.iter().enumerate() {
            project.hub.commit("topic", "Answer the review", &[("cart.py", text)]);
            if round == 0 {
                project.hub.open_pull(AUTHOR, "topic", "Total the cart", "");
            }
            project.find_at(lines);
        }
        project
    }

    fn churning(rounds: usize) -> Self {
        Self::with_versions(&Vec::from_iter((1..=rounds).map(cart)), &[5])
    }

    fn find_at(&self, lines: &[u64]) {
        for &line in lines {
            let unique = self.hub.item(1).pull().threads.len();
            self.hub.thread(1, REVIEWER, ("cart.py", line), &format!("Flaw{unique}"));
        }
    }

    /// Moves `main` on, and force-pushes one commit on top of it.
    fn rebase(&self, text: &str) {
        let header = "# One\n# Two\n# Three\n";
        let other = "an unrelated line\n".repeat(50);
        self.hub.commit(
            "main",
            "Move on",
            &[("cart.py", &format!("{header}{BASE}")), ("other.py", &other)],
        );
        let head = self.hub.commit(
            "rebased",
            "Total the cart",
            &[("cart.py", &format!("{header}{text}"))],
        );
        self.hub.set_branch("topic", &head);
    }

    fn on_forge(&self, args: &[&str]) -> String {
        self.scratch.git(self.hub.bare(REPOSITORY), args)
    }

    fn diagnosis(&self) -> Value {
        self.status(&["1"])["diagnosis"].take()
    }
}

#[track_caller]
fn assert_is(diagnosis: &Value, cause: &str, remedy: &str) {
    assert_eq!([&diagnosis["cause"], &diagnosis["remedy"]], [cause, remedy], "{diagnosis:#}");
}

fn origins(diagnosis: &Value) -> Value {
    diagnosis["origins"]["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["origin"].clone())
        .collect()
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn the_list_the_detail_and_a_dry_run_give_one_answer() {
    let project = Project::with_versions(&Vec::from_iter((1..=4).map(cart)), &[1, 4, 5, 5, 5]);
    let of_clone = |args: &[&str]| project.scratch.git("work", args);
    let refs = of_clone(&["for-each-ref"]);
    assert_eq!(project.row(1)["remedy"], "replan");

    insta::assert_snapshot!(project.on_terminal(80, &[("NO_COLOR", "1")], &["status", "1"]), @"
    title     #1 Total the cart
    url       https://github.com/acme/shop/pull/1
    verdict   circling
    rounds    4
    findings  5 5 5 5
              ▅▅▅▅
    origins   20 findings: 7 on the first version, 9 on later fixes, 4 on the base
    growth    none, at 2 lines, not counting tests
    hot file  cart.py: 20 findings, changed by 3 fixes
    cause     fix-churn: 9 of the 15 findings in the last three rounds are on lines
              that fixes wrote
    remedy    replan: build it again from a clean base, with the findings as
              constraints
    next      git autoforge replan 1

    Files that keep coming back
    ROUNDS  FILE     FINDINGS
    1-4     cart.py  20
    ");
    assert_eq!(of_clone(&["for-each-ref"]), refs);
    let diagnosis = project.diagnosis();
    assert_is(&diagnosis, "fix-churn", "replan");
    assert_eq!(diagnosis["hot_files"], json!([{"path": "cart.py", "findings": 20, "fixes": 3}]));
    assert_eq!(diagnosis["growth"]["per_round"], json!([2, 2, 2, 2]));

    let dry_run = ["replan", "1", "--dry-run"];
    assert_eq!(
        project.run(&[&dry_run[..], &["--json"]].concat()).expect(0).json()["diagnosis"],
        diagnosis
    );
    let plan = project.run(&dry_run).expect(0).says("cause:    fix-churn: 9 of the 15");
    let said = plan.stderr + &plan.stdout;
    for once in ["9 of the 15", "20 findings in 4 rounds", "next:     git autoforge replan 1"] {
        assert_eq!(said.matches(once).count(), 1, "{once} in {said}");
    }

    let elsewhere = project.scratch.autoforge("home", &["status", "1", "-R", REPOSITORY, "--json"]);
    let elsewhere = elsewhere.expect(0);
    assert_is(&elsewhere.json()["diagnosis"], "unknown", "continue");
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn commits_that_a_rebase_replaced_are_fetched_if_the_forge_has_them() {
    let project = Project::churning(3);
    project.rebase(&cart(4));
    project.find_at(&[2, 7, 8, 8]);
    let diagnosis = project.diagnosis();
    assert_eq!(origins(&diagnosis), json!(["first", "fix", "fix", "base", "first", "fix", "fix"]));
    assert_eq!(diagnosis["growth"]["per_round"], json!([2, 2, 2, 2]));

    project.on_forge(&["gc", "--quiet", "--prune=now"]);
    project.hub.clone_to("later");
    for command in [&["status", "1", "--json"][..], &["replan", "1", "--dry-run", "--json"]] {
        let diagnosis =
            project.scratch.autoforge("later", command).expect(0).json()["diagnosis"].take();
        assert_is(&diagnosis, "unknown", "continue");
        let reason = diagnosis["reason"].as_str().unwrap();
        assert!(reason.contains("judged by counts alone: the commit of round 1"), "{reason}");
        assert_eq!(diagnosis["origins"], Value::Null);
    }
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn one_commit_that_is_gone_hides_no_other() {
    let project = Project::churning(4);
    let kept = project.hub.tip("topic").unwrap();
    project.rebase(&cart(5));
    project.find_at(&[8]);
    {
        let mut state = project.hub.state();
        let pull = state.pull(1);
        (pull.reviews[0].commit, pull.threads[0].commit) = ("1".repeat(40), "1".repeat(40));
    }
    assert_eq!(project.row(1)["cause"], "fix-churn");
    assert_eq!(project.diagnosis()["unread_rounds"], json!([1]));
    project.scratch.git("work", &["cat-file", "-e", &kept]);
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn the_two_sides_of_a_contradiction_are_shown_and_the_older_can_be_dismissed() {
    let project = Project::with_versions(&[1, 2, 1, 2].map(cart), &[5]);
    let shown = project.on_terminal(100, &[("NO_COLOR", "1")], &["status", "1"]);
    let shown = shown.lines().skip_while(|line| !line.starts_with("cause"));
    insta::assert_snapshot!(Vec::from_iter(shown.take_while(|it| !it.is_empty())).join("\n"), @"
    cause     contradiction: the fixes for rounds 2 and 3 put back what an earlier fix had changed in
              cart.py, and finding R4-F1 is on those lines again
    remedy    decide: a person must dismiss one side; without R4-F1, the code stays as it is. Then tell
              the reviewers (gh pr comment 1)
    side      R3-F1 by reviewer (followed): Flaw2
      link    https://github.com/acme/shop/pull/1#discussion_r1012
      dismiss git autoforge findings 1 --dismiss R3-F1 --reason 'Ruled for R4-F1, which is to be fixed'
    side      R4-F1 by reviewer (open): Flaw3
      link    https://github.com/acme/shop/pull/1#discussion_r1015
      dismiss git autoforge findings 1 --dismiss R4-F1 --reason 'Ruled for R3-F1'
    next      git autoforge findings 1 --dismiss R4-F1 --reason 'Ruled for R3-F1'
    ");

    let command = project.diagnosis()["sides"][0]["command"].take();
    run(project.scratch.command("work", "sh").args(["-c", command.as_str().unwrap()]), "")
        .expect(0);
    assert_is(&project.diagnosis(), "none", "continue");
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_replan_is_told_to_keep_the_quiet_files_and_takes_the_command() {
    let project = Project::with_versions(&[cart(1)], &[]);
    let quiet = ["it's/a.py", "it's/b.py", "it's/Cargo.lock", "Cargo.lock", "[id].py"];
    let quiet = quiet.map(|path| (path, "pass\n"));
    project.hub.commit("topic", "Add the rest", &quiet);
    for round in 2..=5 {
        project.hub.commit("topic", "Answer the review", &[("cart.py", &cart(round))]);
        project.find_at(&[5]);
    }
    let diagnosis = project.diagnosis();
    assert_eq!(diagnosis["keep"], json!(["[[]id[]].py", "it's/**"]));
    let dry_run = format!("{} --dry-run", diagnosis["next"].as_str().unwrap());
    run(project.scratch.command("work", "sh").args(["-c", &dry_run]), "").expect(0);
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_merge_of_the_base_and_the_final_merge_change_nothing() {
    let project = Project::churning(3);
    project.hub.commit("main", "Move on", &[("other.py", &"an unrelated line\n".repeat(50))]);
    let merge = |into: &str, from: &str| {
        let tree = project.on_forge(&["merge-tree", "--write-tree", into, from]);
        let commit =
            project.on_forge(&["commit-tree", "-m", "Merge", "-p", into, "-p", from, &tree]);
        project.hub.set_branch(into, &commit);
    };
    merge("topic", "main");
    project.find_at(&[5]);
    assert_is(&project.diagnosis(), "fix-churn", "replan");
    project.hub.thread(1, REVIEWER, ("other.py", 9), "Not part of the change");
    let open = project.diagnosis();
    assert_eq!(origins(&open), json!(["first", "fix", "fix", "fix", "base"]));
    assert_eq!(open["growth"]["per_round"], json!([2, 2, 2, 2]));

    project.hub.merge(1, AUTHOR);
    merge("main", "topic");
    let merged = project.diagnosis();
    assert_eq!((&merged["origins"], &merged["next"]), (&open["origins"], &Value::Null));
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_late_review_of_an_old_commit_is_no_reversal() {
    let project = Project::churning(5);
    {
        let mut state = project.hub.state();
        let pull = state.pull(1);
        let (second, third) = (pull.reviews[1].commit.clone(), pull.reviews[2].commit.clone());
        for (index, commit) in [(1, third), (2, second)] {
            (pull.reviews[index].commit, pull.threads[index].commit) = (commit.clone(), commit);
        }
    }
    let diagnosis = project.diagnosis();
    assert_is(&diagnosis, "fix-churn", "replan");
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_clean_review_leaves_the_checks_and_a_conflict() {
    let project = Project::churning(3);
    project.hub.check_run(&project.hub.tip("topic").unwrap(), "test", "failure", "");
    let head = project.hub.commit("topic", "Fix it", &[("cart.py", &cart(4))]);
    project.hub.review(1, REVIEWER, "APPROVED", "");
    assert_is(&project.diagnosis(), "none", "continue");

    project.hub.check_run(&head, "test", "failure", "");
    project.hub.commit("main", "Do it differently", &[("cart.py", &format!("{BASE}    pass\n"))]);
    let diagnosis = project.diagnosis();
    assert_is(&diagnosis, "checks", "fix-checks");
    assert!(
        diagnosis["reason"]
            .as_str()
            .unwrap()
            .ends_with("1 failed check and a conflict with the base")
    );
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_shallow_clone_says_so_and_a_partial_one_fetches_its_blobs() {
    let project = Project::churning(4);
    for message in ["One", "Two"] {
        project.hub.commit("main", message, &[("other.py", message)]);
    }
    let url = format!("https://github.com/{REPOSITORY}.git");
    for (flag, cause) in [("--depth=1", "unknown"), ("--filter=blob:none", "fix-churn")] {
        project
            .scratch
            .git("home", &["clone", "--quiet", "--no-local", flag, &url, &format!("../{cause}")]);
        let report = project.scratch.autoforge(cause, &["status", "1", "--json"]).expect(0).json();
        assert_eq!(report["diagnosis"]["cause"], cause, "{report:#}");
    }
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_decline_that_a_run_posted_is_read_without_its_journal() {
    let project = Project::with_versions(&[cart(1)], &[]);
    for round in 1..=4 {
        let head = project.hub.push_to(1);
        let mut body = format!(
            "# AI Code Review — Round {round}\n\nReviewed commit: {head}\n\n\
             ### R{round}-F1 [major] Use floats\n\n`cart.py:4`\n\n"
        );
        if round > 1 {
            body +=
                "Repeats R1-F1.\n\n## Declined by the fixer\n\n- R1-F1: the issue asks for cents\n";
        }
        project.hub.comment(1, REVIEWER, &body);
    }
    assert_eq!(
        project.diagnosis()["reason"],
        "finding R1-F1 was declined, and has come back 3 times"
    );
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn advised_replans_at_round_4_and_tells_the_agent_and_the_reviewers_why() {
    let project = Project::churning(4);
    project.set("agent.sandbox", "off");
    project.use_agent(replans::AGENT);
    project.if_stuck(1).expect(0).says("is circling, not stuck");

    project.set("review.escalate", "advised");
    project.if_stuck(1).expect(0);
    let reason = "3 of the 3 findings in the last three rounds are on lines that fixes wrote";
    for text in [project.scratch.read("prompts"), project.hub.item(2).body] {
        for part in ["fix-churn", reason, "cart.py", " 4 findings, changed by 3 fixes"] {
            assert!(text.contains(part), "{part}: {text}");
        }
    }
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn if_stuck_pauses_at_a_stuck_review_that_a_replan_would_not_help() {
    let project = Project::with_versions(&[1, 2, 1, 2].map(cart), &[5]);
    project.set("review.soft-rounds", "4");
    assert_eq!(each(&project.status(&[]), "verdict"), json!(["stuck"]));
    project.if_stuck(1).expect(3).says("The remedy is decide").says("findings 1 --dismiss R4-F1");

    project.set("review.hard-rounds", "4");
    project.set("replan.limit", "0");
    project.if_stuck(1).expect(3).says("needs a person");
}
