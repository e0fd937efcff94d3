//! Each rule that a result must meet, and that nothing is published when one is broken.

use std::path::Path;

use super::{fake_credential, text};
use crate::support::replan::{Project, SETTINGS, agent_runs, given};

/// `$KEY` is a credential, and `long N C` prints N times the character C.
fn project(corrections: usize, agent: &str) -> Project {
    let settings = format!("{SETTINGS}[replan]\ncorrections = {corrections}\n");
    let tools = "long() { printf \"%$1s\" '' | sed \"s/ /$2/g\"; }";
    Project::with_settings(&settings, &format!("KEY={}\n{tools}\n{agent}", fake_credential()))
}

/// Returns the reason, once it is sure that the work was kept and went nowhere.
#[track_caller]
fn rejection(project: &Project) -> String {
    let ran = project.replan(&["--yes", "--json"]).expect(1);
    let task = ran.json();
    assert_eq!(task["stage"], "rejected");
    project.assert_nothing_published();
    assert!(Path::new(text(&task, "worktree")).join("cart.txt").exists());
    assert!(project.git("work", &["for-each-ref", "refs/autoforge"]).contains(text(&task, "head")));
    let kept = format!("{}{}{:?}", ran.stdout, ran.stderr, project.entries());
    assert!(!kept.contains(&fake_credential()), "{kept}");
    text(&task, "reason").to_owned()
}

/// One replan's agent makes each mistake in turn, in a worktree that it has put back to the base.
/// Each is sent back with its problem, and only the good work at the end is published.
#[track_caller]
fn assert_each_is_corrected(mistakes: &[(&str, &str, &str)]) {
    let branches =
        mistakes.iter().zip(1..).map(|((_, agent, _), run)| format!("{run}) {agent};;\n"));
    let agent = format!(
        "git checkout -q --force --detach $(field base_sha | tr -d '\"'); git clean -qfd\n\
         case $run in\n{}*) work; result;;\nesac",
        String::from_iter(branches)
    );
    let project = project(mistakes.len(), &agent);
    let ran = project.replan(&["--yes"]);
    for ((name, _, problem), next_run) in mistakes.iter().zip(2..) {
        assert!(agent_runs(&project) >= next_run, "{name} was not sent back: {ran:#?}");
        let corrections = &given(&project, next_run, "request.json")["corrections"];
        assert!(corrections[0].as_str().unwrap().contains(problem), "{name}: {corrections}");
        assert!(project.read(format!("runs/prompt-{next_run}")).contains(problem), "{name}");
    }
    let kept = format!("{:?}{:?}", ran.expect(0), project.entries());
    assert!(!kept.contains(&fake_credential()), "{kept}");
    let [branch] = &project.published()[..] else { panic!("{:?}", project.published()) };
    assert_eq!(
        project.git("remote.git", &["rev-list", "--count", &format!("main..{branch}")]),
        "1"
    );
    let cart = project.git("remote.git", &["show", &format!("{branch}:cart.txt")]);
    assert_eq!(cart, format!("correct, in attempt 2 run {}", mistakes.len() + 1));
}

#[track_caller]
fn assert_rejected(agent: &str, problem: &str) {
    let project = project(1, agent);
    let reason = rejection(&project);
    assert!(reason.contains(problem), "{reason}");
    assert_eq!(agent_runs(&project), 1, "{reason}");
}

macro_rules! corrected {
    ($test:ident: $($name:ident: $agent:expr => $problem:expr,)*) => {
        #[test]
        fn $test() {
            assert_each_is_corrected(&[$((stringify!($name), $agent, $problem)),*]);
        }
    };
}

macro_rules! rejected {
    ($($name:ident: $agent:expr => $problem:expr,)*) => {
        mod rejected {
            $(#[test] fn $name() { super::assert_rejected($agent, $problem); })*
        }
    };
}

/// An agent whose ledger has this as its one constraint.
macro_rules! with_cell {
    ($cell:literal) => {
        concat!(
            r#"work; result '"unique_failure_constraints": 1, "ledger": [{"constraint": ""#,
            $cell,
            r#"", "category": "c", "findings": ["R1-F1", "R1-F2", "R2-F1"],
                "disposition": "covered_by_test", "evidence": "e"}]'"#
        )
    };
}

corrected! { a_faulty_result_block_is_sent_back:
    no_block: "work; echo done" => "there is no result block",
    two_blocks: r#"work; result; result '"pr_title": "Other"'"# => "there are 2 result blocks",
    a_block_left_open: "work; result | sed '$d'" => "never closed",
    bad_json: "work; block '{\"phase\": '" => "not valid JSON",
    a_list_for_a_result: "work; block '[]'" => "must be a JSON object",
    a_wrong_type: r#"work; result '"historical_findings_considered": "all"'"# => "must be a whole number",
    an_unknown_status: r#"work; result '"status": "done"'"# => "status must be one of",
    another_phase: r#"work; result '"phase": "FIX"'"# => "phase must be",
    another_issue: r#"work; result '"issue_url": "x"'"# => "issue_url must be",
    another_source: r#"work; result '"previous_pr_url": "x"'"# => "previous_pr_url must be",
    another_branch: r#"work; result '"previous_branch": "x"'"# => "previous_branch must be",
    another_source_head: r#"work; result '"previous_head_sha": "x"'"# => "previous_head_sha must be",
    another_attempt: r#"work; result '"execution_attempt": 3'"# => "execution_attempt must be 2",
    another_disposition: r#"work; result '"previous_pr_disposition": "kept"'"# => "previous_pr_disposition must be",
    another_round: r#"work; result '"fresh_review_round": 3'"# => "fresh_review_round must be 1",
    an_incomplete_ledger: r#"work; result '"ledger": []'"# => "does not cover R1-F1, R1-F2, R2-F1",
    an_incomplete_blocked_result: "blocked | sed 's/blocking_reason/why/'" => "blocking_reason is missing",
}

corrected! { a_faulty_worktree_or_commit_is_sent_back:
    head_on_a_branch: "git switch -q -C mine; work; result" => "HEAD is on the branch",
    an_uncommitted_change: "work; echo more >>cart.txt; result" => "the tree is dirty",
    a_staged_change: "work; echo more >>cart.txt; git add cart.txt; result" => "the tree is dirty",
    an_untracked_file: "work; touch notes-$run.txt; result" => "the tree is dirty",

    a_commit_that_closes_another_issue: "commit cart.txt correct 'Fixes #99'; result" => "#99",
    a_credential_in_a_message: "commit cart.txt correct \"Use $KEY\"; result" => "message line 1",
    a_credential_in_a_file: "commit keys.txt $KEY; work; result" => "keys.txt:1",
    a_credential_that_a_later_commit_removes:
        "commit keys.txt $KEY; git rm -q keys.txt; work; result" => "keys.txt:1",
    an_exemption_that_the_candidate_adds:
        "commit keys.txt \"$KEY # autoforge:allow gitleaks:allow\"; work; result" => "keys.txt:1",
    a_path_that_the_candidate_exempts:
        "printf '[gate]\\nallow-paths = [\"*\"]\\n' >.autoforge.toml; commit keys.txt $KEY; work; result" => "keys.txt:1",
}

corrected! { text_that_may_not_be_published_is_sent_back:
    an_empty_title: r#"work; result '"pr_title": " "'"# => "pr_title must be a string that is not empty",
    a_title_of_two_lines: r#"work; result '"pr_title": "a\nb"'"# => "pr_title must be one line",
    a_long_title: r#"work; result "\"pr_title\": \"$(long 257 a)\"""# => "257 characters",
    an_empty_body: r#"work; result '"pr_body": ""'"# => "pr_body must be a string that is not empty",
    a_long_body: r#"work; result "\"pr_body\": \"$(long 60001 a)\"""# => "60001 characters",
    a_body_too_large_with_what_is_appended:
        r#"work; result "\"pr_body\": \"$(long 32700 é)\"""# => "bytes with what autoforge appends",

    our_marker_in_the_body: r#"work; result '"pr_body": "<!-- autoforge-transaction {} -->"'"# => "looks like an autoforge marker",
    a_marker_in_another_spelling: r#"work; result '"pr_body": "<!--\n  AI-review -->"'"# => "looks like an autoforge marker",
    a_marker_in_the_title: r#"work; result '"pr_title": "<!--AutoForge-x-->"'"# => "looks like an autoforge marker",
    a_marker_in_the_ledger: with_cell!("<!-- ai-x -->") => "looks like an autoforge marker",
    a_credential_in_the_title: r#"work; result "\"pr_title\": \"Use $KEY\"""# => "the result's pr_title: line 1",
    a_credential_in_the_body: r#"work; result "\"pr_body\": \"Use $KEY\"""# => "the result's pr_body: line 1",
    a_credential_in_the_ledger: with_cell!("Use '$KEY'") => "the result's ledger[0]: line 1",
    a_closing_keyword_in_the_title: r#"work; result '"pr_title": "Fix #9"'"# => "would close that issue",
    a_closing_keyword_in_code: r#"work; result '"pr_body": "`closes o/r#9`"'"# => "would close that issue",
    a_closing_keyword_that_a_cell_would_join: with_cell!("resolves\\n\\n#9") => "would close that issue",
    a_mention_in_the_title: r#"work; result '"pr_title": "For @someone"'"# => "would notify someone",
    a_mention_in_the_body: r#"work; result '"pr_body": "Thanks, @org/team"'"# => "would notify someone",
    a_mention_in_the_ledger: with_cell!("Ask @someone") => "would notify someone",

    a_fence_left_open: r#"work; result '"pr_body": "See:\n```\ncode"'"# => "would hide the text that is appended",
    a_comment_left_open: r#"work; result '"pr_body": "Text <!-- hidden"'"# => "would hide the text that is appended",
}

/// The worktree borrows the user's objects, so it can reach the old change without a remote.
macro_rules! knowing_the_source {
    ($script:literal) => {
        concat!("old=$(field previous_head_sha | tr -d '\"'); ", $script)
    };
}

rejected! {
    a_head_that_is_not_the_one_claimed: "work; result >../said; commit more.txt more; cat ../said" => "but HEAD is",
    the_base_itself: "result" => "HEAD is the base",
    the_tree_of_the_base: "work; commit cart.txt empty; result" => "has the base's tree",
    another_history: "git checkout -q --orphan x; work; git checkout -q --detach; result" => "does not descend from the base",
    a_commit_of_the_source: knowing_the_source!("git checkout -q $old~; work; result") => "it contains a commit of the old change",
    the_source_merged_in: knowing_the_source!("work; git merge -q -s ours -m Merge $old; result") => "it contains a commit of the old change",
    a_cherry_pick: knowing_the_source!("commit a.txt a; git cherry-pick $old~ >&2; work; result") => "a cherry-pick of a commit of the old change",
    tests_that_did_not_pass: r#"work; result '"verification": {"tests_run": [], "tests_passed": false}'"# => "tests_passed is false",
    fewer_findings_considered: r#"work; result '"historical_findings_considered": 2'"# => "only 2 of the 3 preserved findings",
    more_constraints_than_findings: r#"work; result '"unique_failure_constraints": 4'"# => "more constraints (4) than findings",
    a_failing_command: "commit cart.txt wrong; result" => "`grep -q ^correct cart.txt` failed with exit code 1",
    a_candidate_that_drops_its_own_checks: "commit .autoforge.toml ''; result" => "fails it too",
}

#[test]
fn all_problems_are_reported_at_once() {
    let project = project(
        1,
        r#"git switch -q -c mine; commit cart.txt "correct $KEY" 'Fixes #99'; touch stray
           result '"pr_title": "", "pr_body": "@someone", "issue_url": 1, "historical_findings_considered": 0'"#,
    );
    let reason = rejection(&project);
    for problem in
        ["only 0 of", "mine", "stray", "#99", "cart.txt:1", "pr_title", "notify", "issue_url"]
    {
        assert!(reason.contains(problem), "{problem} is not in {reason}");
    }
    assert_eq!(agent_runs(&project), 1);
}

#[test]
fn two_corrections_are_the_default_and_the_last_can_succeed() {
    let project = Project::new("case $run in 1) work;; 2) result; blocked;; *) result;; esac");
    project.replan(&["--yes"]).expect(0);
    assert_eq!((agent_runs(&project), project.published().len()), (3, 1));
    let tip = format!("{}:cart.txt", project.published()[0]);
    assert_eq!(project.git("remote.git", &["show", &tip]), "correct, in attempt 2 run 1");

    let hopeless = Project::new("work");
    assert!(rejection(&hopeless).contains("there is no result block"));
    assert_eq!(agent_runs(&hopeless), 3);
}

#[test]
fn what_is_just_within_the_rules_passes() {
    let project = project(
        1,
        r#"export GIT_AUTHOR_DATE='2020-01-01T00:00:00Z'
           commit cart.txt 'floats, added up as they come'
           commit cart.txt 'floats, rounded and rounded again
correct'
           result "\"pr_title\": \"$(long 256 é)\", \"pr_body\": \"See #9 and \`@decorator\`, a@example.com\"""#,
    );
    project.replan(&["--yes"]).expect(0).says("50% of its new code is copied");
}
