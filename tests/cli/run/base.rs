//! A base that moves, conflicts, or is merged and deleted, as far as it takes real merges to show.
//! The rest is in simulation/scenarios/base.rs.

use serde_json::{Value, json};

use super::{Script, next_of, phases};
use crate::support::github::{AUTHOR, GitHub, Hub, Merge, REPOSITORY, When};
use crate::support::replan::{Project, entries, given, set_agent};
use crate::support::{Ran, Scratch};
use crate::validate::live::{Live, eventually};

/// Neither file fails alone, so only a change together with its base can.
const SETTINGS: &str =
    "[validation]\ncommands = ['! test -e ban.txt || ! grep -q banned cart.txt']\n";
const PARENT: u64 = 2;
const STACKED: u64 = 3;
const REPLACEMENT: u64 = 4;

const MERGE: &str = r#"git merge --quiet --no-edit "$(field base_sha | tr -d '"')" >&2 || true"#;

/// Moves `main` on the remote, as another person would.
fn push_to_main(project: &Project, message: &str, files: &[(&str, &str)]) -> String {
    let commit = project.commit("work", message, files);
    project.git("work", &["push", "--quiet", "origin", "main"]);
    commit
}

/// The branch `topic`, which passes validation and conflicts with `main`.
fn conflicting(fix: &str) -> Project {
    let project = Project::new(&Script { fix, ..Script::reviewing("reviewed") }.text());
    project.git("work", &["switch", "--quiet", "--create", "topic"]);
    project.commit("work", "Total the cart", &[("cart.txt", "correct, by hand\n")]);
    project.git("work", &["push", "--quiet", "origin", "topic"]);
    project.git("work", &["switch", "--quiet", "main"]);
    project.git("work", &["branch", "--quiet", "-D", "topic"]);
    push_to_main(&project, "Empty the cart", &[("cart.txt", "emptier\n")]);
    project
}

fn adopt(project: &Project) -> Ran {
    project.autoforge("work", &["run", "../cart.md", "--pr", "topic", "--yes", "--json"])
}

#[test]
fn the_fixer_merges_a_base_that_conflicts_and_its_commits_are_left_alone() {
    let project = conflicting(&format!("{MERGE}; work; result"));
    let key = format!("AKIA{}", "Q7XK2MZP4WJ5RT3B");
    let main = push_to_main(&project, &format!("Fixes {}99", '#'), &[("key.txt", &key)]);
    project.git("work", &["config", "autoforge.publish.signoff", "true"]);
    let before = project.git("remote.git", &["rev-parse", "topic"]);
    let task = adopt(&project).expect(0).json();

    assert_eq!(phases(&project), "RFR");
    let failure = &given(&project, 2, "verification-failures.json")[0];
    assert!(failure["text"].as_str().unwrap().ends_with("conflicts in cart.txt"), "{failure}");
    assert!(project.read("runs/prompt-2").contains(&format!("git merge {main}")));
    let head = project.git("remote.git", &["log", "-1", "--format=%H %P%n%(trailers)", "topic"]);
    let expected = format!("{} {before} {main}\nSigned-off-by: ", task["head"].as_str().unwrap());
    assert!(head.starts_with(&expected), "{head}");
}

#[test]
fn a_newer_base_than_the_fixer_was_given_is_not_held_against_it() {
    let project = conflicting(
        r#"git --git-dir "$RUNS/../remote.git" update-ref refs/heads/main refs/heads/next
        git pull --quiet --no-rebase --no-edit "$RUNS/../remote.git" main >&2 || true; work; result"#,
    );
    let next = project.commit("work", &format!("Fixes {}99", '#'), &[("other.txt", "fixed\n")]);
    project.git("work", &["push", "--quiet", "origin", "main:next"]);
    adopt(&project).expect(0);
    assert_eq!(phases(&project), "RFR");
    assert_eq!(project.git("remote.git", &["rev-parse", "topic^2"]), next);
}

#[test]
fn a_conflict_that_is_not_resolved_is_never_ready() {
    let project = conflicting("result");
    // The user's own merge rules would hide it, and a forge has none of them.
    project.write("work/.gitattributes", "cart.txt merge=union\n");
    let task = adopt(&project).expect(3).says("\"merge with the base\" fails").json();
    assert_eq!(phases(&project), "RFR");

    project.git("work", &["push", "--quiet", "--force", "origin", "main^:main"]);
    project.autoforge("work", &next_of(&task)).expect(0);
}

#[test]
fn a_fix_that_leaves_the_conflict_or_its_markers_is_sent_back() {
    let fix = format!(
        "case $run in 2) fix ;; 3) {MERGE}; git commit -qam Merge ;; *) work ;; esac; result"
    );
    let project = conflicting(&fix);
    adopt(&project).expect(0);
    assert_eq!(phases(&project), "RFFFR");
    assert!(project.read("runs/prompt-3").contains("HEAD does not merge with the base"));
    assert!(project.read("runs/prompt-4").contains("conflict markers are left in cart.txt"));
}

#[test]
fn a_merge_that_drops_other_peoples_work_is_sent_back() {
    let ours = MERGE.replace("--no-edit", "--no-edit -s ours");
    let fix = format!(
        "case $run in 2) {ours} ;; *) git reset -q --hard HEAD~; {MERGE}; work ;; esac; result"
    );
    let project = conflicting(&fix);
    push_to_main(&project, "Add prices", &[("prices.txt", "1\n")]);
    adopt(&project).expect(0);
    assert!(project.read("runs/prompt-3").contains("changes prices.txt where git met no conflict"));
    assert_eq!(project.git("remote.git", &["show", "topic:prices.txt"]), "1");
}

#[test]
fn a_branch_follows_its_base_into_the_default_branch_with_git_alone() {
    let project = Project::new("work; result");
    project.git("work", &["switch", "--quiet", "--create", "parent"]);
    project.commit("work", "Add prices", &[("prices.txt", "1\n")]);
    project.git("work", &["push", "--quiet", "origin", "parent"]);
    project.git("work", &["switch", "--quiet", "main"]);
    project.replan(&["--base", "parent"]).expect(3);

    project.git("work", &["push", "--quiet", "origin", ":parent"]);
    project.resume(&["--yes"]).expect(3).says("no branch was found that it was merged into");
    let squash = push_to_main(&project, "Add prices, squashed", &[("prices.txt", "1\n")]);
    project.resume(&[]).expect(3).says("the base has changed from parent to main");

    // The worktree is still on the old base, and an edit in it is moved too.
    let worktree = project.resume(&["--json"]).json()["worktree"].as_str().unwrap().to_owned();
    let head = project.commit(&worktree, "Explain it", &[("why.txt", "cents\n")]);
    let mut result = project.entries().iter().find_map(|it| it.get("result").cloned()).unwrap();
    result["head_sha"] = head.into();
    project.write("result.json", result.to_string());
    project.resume(&["--result", "../result.json", "--yes"]).expect(0);
    let branch = &project.published()[0];
    assert_eq!(project.git("remote.git", &["rev-parse", &format!("{branch}~2")]), squash);
}

/// Pull request 3, which has had a review, stacked on pull request 2.
struct Stack {
    hub: GitHub,
    scratch: Scratch,
}

impl Stack {
    fn new(script: Script<'_>) -> Self {
        let mut scratch = Scratch::new();
        let hub = GitHub::start(&mut scratch);
        hub.commit("main", "Add a cart", &[(".autoforge.toml", SETTINGS), ("cart.txt", "empty\n")]);
        hub.clone_to("work");
        hub.open_issue("Total the cart", "To the cent.");
        let parent = hub.commit("parent", "Add prices", &[("prices.txt", "1\n")]);
        hub.open_pull(AUTHOR, "parent", "Add prices", "");
        hub.set_branch("topic", &parent);
        hub.commit("topic", "Total the cart", &[("cart.txt", "floats, which are banned\n")]);
        hub.open_pull_onto(
            AUTHOR,
            "topic",
            "parent",
            "Total the cart",
            &format!("Closes {}1", '#'),
        );
        set_agent(&scratch, &script.text());
        Self { hub, scratch }
    }

    fn building(implement: &str) -> Self {
        Self::new(Script { implement, ..Script::reviewing("reviewed") })
    }

    fn autoforge(&self, command: &str) -> Ran {
        self.scratch.autoforge("work", &Vec::from_iter(command.split(' ').chain(["--json"])))
    }

    fn git(&self, args: &[&str]) -> String {
        self.scratch.git(self.hub.bare(REPOSITORY), args)
    }

    /// The commits on which validation was started.
    fn validated(&self) -> Vec<Value> {
        let effects = entries(&self.scratch, "work", "issue-1").into_iter();
        let commands = effects.filter(|it| it["effect"]["kind"] == "command");
        commands.map(|it| it["effect"]["commit"].clone()).collect()
    }

    /// Returns the replacement's head.
    #[track_caller]
    fn assert_replaced_on_main(&self) -> String {
        let replacement = self.hub.item(REPLACEMENT);
        assert!(replacement.open && !self.hub.item(STACKED).open);
        assert_eq!((replacement.pull().base.as_str(), self.hub.pulls().len()), ("main", 3));
        replacement.pull().head.clone()
    }

    /// Whether validation ran on a commit that has both in its history.
    fn validated_together(&self, commits: [&str; 2]) -> bool {
        self.validated().iter().any(|merge| {
            commits.iter().all(|commit| {
                let args = ["merge-base", "--is-ancestor", commit, merge.as_str().unwrap()];
                self.scratch.try_git("work", &args).code == Some(0)
            })
        })
    }
}

fn squash_parent(hub: &Hub) -> String {
    hub.merge_and_delete_branch(PARENT, AUTHOR, Merge::Squash)
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_replan_starts_on_the_new_base_before_the_forge_shows_it() {
    let stack = Stack::building("work; result");
    let main = squash_parent(&stack.hub);
    stack.hub.state().pull(STACKED).base = "parent".into();
    stack.autoforge("replan 3 --yes").expect(0);
    let head = stack.assert_replaced_on_main();
    assert_eq!(stack.git(&["rev-parse", &format!("{head}^")]), main);
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_base_that_was_deleted_unmerged_gets_a_hint_that_works() {
    let stack = Stack::building("work; result");
    let parent = stack.hub.tip("parent").unwrap();
    stack.hub.delete_branch("parent");
    stack
        .autoforge("run --pr 3 --yes")
        .expect(2)
        .says("restore that branch, or change the base of");
    stack.hub.set_branch("parent", &parent);
    stack.autoforge("run --pr 3 --yes").expect(0);
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn an_unpublished_replacement_is_rebased_and_validated_again() {
    for how in [Merge::Squash, Merge::Commit] {
        let stack = Stack::building("work; result");
        stack.autoforge("replan 3").expect(3);
        let main = stack.hub.merge_and_delete_branch(PARENT, AUTHOR, how);
        stack.autoforge("replan --continue --yes").expect(0);

        let head = stack.assert_replaced_on_main();
        assert_eq!(
            stack.git(&["log", "-1", "--format=%P %s", &head]),
            format!("{main} Total the cart in cents")
        );
        assert_eq!(stack.validated()[1..], [json!(head)]);
        assert_eq!(phases(&stack.scratch), "P");
    }
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn kept_paths_move_to_the_new_base_with_the_work() {
    let stack = Stack::building("work; result");
    stack.hub.commit("topic", "Add the tax", &[("tax.txt", "ten\n")]);
    stack.autoforge("replan 3 --keep tax.txt").expect(3);
    let main = squash_parent(&stack.hub);
    stack.autoforge("replan --continue").expect(3);
    stack.autoforge("replan --continue --guidance Again --yes").expect(0);

    let range = format!("{main}..{}", stack.assert_replaced_on_main());
    let subjects = stack.git(&["log", "--reverse", "--format=%s", &range]);
    assert!(subjects.starts_with("Keep tax.txt from the earlier attempt\nTotal"), "{subjects}");
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn what_fails_or_conflicts_on_the_new_base_goes_back_to_the_agent() {
    // The second run does as its prompt says, and keeps its own side of a conflict.
    let agent = r#"if [ "$run" = 1 ]; then commit cart.txt banned; else
        $(grep -o 'git rebase --onto [0-9a-f ]*' "$RUNS/prompt-2" | head -n 1) -X theirs >&2; work; fi; result"#;
    for (file, problem) in
        [("ban.txt", "failed with exit code 1"), ("cart.txt", "conflicts in cart.txt")]
    {
        let stack = Stack::building(agent);
        stack.autoforge("replan 3").expect(3);
        squash_parent(&stack.hub);
        let main = stack.hub.commit("main", "Change the rules", &[(file, "new\n")]);
        stack.autoforge("replan --continue --yes").expect(0).says(problem);

        let head = stack.assert_replaced_on_main();
        assert_eq!(stack.git(&["rev-parse", &format!("{head}~2")]), main);
        assert_eq!(phases(&stack.scratch), "PP");
    }
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_replacement_that_is_already_pushed_is_validated_as_a_merge() {
    let stack = Stack::building("work; result");
    stack.hub.before(When::request("POST", "/pulls"), |hub| drop(squash_parent(hub)));
    let first = stack.autoforge("replan 3 --yes").expect(0).json();
    let head = stack.assert_replaced_on_main();
    assert_eq!((&first["head"], &stack.validated()[0]), (&json!(head), &json!(head)));
    assert!(stack.validated_together([&head, &stack.hub.tip("main").unwrap()]));
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_run_follows_its_pull_request_and_is_ready_only_if_it_passes_there() {
    let fix = format!("{MERGE}; work; result");
    for is_midway in [false, true] {
        let stack = Stack::new(Script { fix: &fix, ..Script::reviewing("reviewed") });
        let before = stack.hub.tip("topic").unwrap();
        let merge = |hub: &Hub| {
            squash_parent(hub);
            hub.commit("main", "Change the rules", &[("ban.txt", "new\n")]);
        };
        match is_midway {
            false => merge(&stack.hub),
            true => stack.hub.after(When::request("POST", "/issues/3/comments"), merge),
        }
        let task = stack.autoforge("run --pr 3 --yes").expect(0).json();

        assert_eq!(phases(&stack.scratch), "RFR");
        assert_eq!(given(&stack.scratch, 2, "request.json")["base_branch"], "main");
        let head = task["head"].as_str().unwrap();
        let parents = stack.git(&["log", "-1", "--format=%P", &format!("{head}^")]);
        assert_eq!(parents, format!("{before} {}", stack.hub.tip("main").unwrap()));
    }
}

#[test]
fn a_base_that_fails_alone_is_not_given_to_the_fixer() {
    let project = Project::with_settings(
        "[validation]\ncommands = ['! test -e broken']\n",
        &Script::reviewing("reviewed").text(),
    );
    push_to_main(&project, "Break it", &[("broken", "")]);
    let adopt = ["run", "../cart.md", "--pr", "old", "--yes", "--json"];
    project.autoforge("work", &adopt).expect(3).says("Fix main and continue");
    project.git("work", &["revert", "--no-edit", "HEAD"]);
    project.git("work", &["push", "--quiet", "origin", "main"]);
    project.autoforge("work", &["run", "--continue"]).expect(0);
    assert_eq!(phases(&project), "R");
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_conflict_ends_the_wait_for_a_check_that_would_never_finish() {
    let fix = format!("{MERGE}; work; result");
    let stack = Stack::new(Script { fix: &fix, ..Script::reviewing("reviewed") });
    stack.hub.check_run(&stack.hub.tip("topic").unwrap(), "build", "pending", "");
    stack.hub.before(When::request("POST", "/issues/3/comments").skip(1), |hub| {
        hub.check_run(&hub.tip("topic").unwrap(), "build", "success", "");
    });
    let run = Live::start(&stack.scratch, "work", &["run", "--pr", "3", "--yes"]);
    let has = |event: &str| {
        entries(&stack.scratch, "work", "issue-1").iter().any(|it| it["event"] == event)
    };
    eventually("it waits", || has("waiting"));
    let parent = stack.hub.commit("parent", "Empty the cart", &[("cart.txt", "emptier\n")]);
    eventually("it is ready", || has("ready"));
    run.finish().expect(0);

    assert_eq!(phases(&stack.scratch), "RFR");
    assert_eq!(stack.git(&["rev-parse", "topic^2"]), parent);
}

#[test]
fn a_late_conflict_goes_to_the_fixer_and_is_no_reason_to_replan() {
    let fix = format!(
        r#"if [ "$run" = 2 ]; then result '"declined": [{{"finding": "R1-F1", "reason": "It is meant."}}]'
        else {MERGE}; work; result; fi"#
    );
    let project = Project::with_settings(
        &format!("{SETTINGS}[review]\nsoft-rounds = 2\nhard-rounds = 2\n"),
        &Script { fix: &fix, ..Script::reviewing("object_until 2") }.text(),
    );
    project.autoforge("work", &["run", "../cart.md", "--pr", "old", "--yes"]).expect(0);
    assert_eq!(phases(&project), "RFR");

    let main = push_to_main(&project, "Empty the cart", &[("cart.txt", "emptier\n")]);
    project.autoforge("work", &["run", "--continue", "task-cart"]).expect(0);
    assert_eq!(phases(&project), "RFRFR");
    assert_eq!(project.git("remote.git", &["rev-parse", "old^2"]), main);
}
