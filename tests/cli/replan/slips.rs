//! What must not cost a run of the agent, or end the task.

use crate::support::replan::{Project, SETTINGS, agent_runs, given};

#[track_caller]
fn assert_published_after(project: &Project, runs: usize) {
    project.replan(&["--yes"]).expect(0);
    assert_eq!((agent_runs(project), project.published().len()), (runs, 1));
}

#[track_caller]
fn first_correction(project: &Project) -> String {
    given(project, 2, "request.json")["corrections"].to_string()
}

#[test]
fn a_result_with_only_one_meaning_is_accepted() {
    let project = Project::new(
        r#"work; for copy in 1 2; do
            result '"historical_findings_considered": "3", "execution_attempt": "2",
                    "head_sha": " '$(git rev-parse HEAD)'\n"' | sed 's/<<<.*>>>/**&**/'
        done"#,
    );
    assert_published_after(&project, 1);
}

#[test]
fn line_endings_that_the_users_config_asks_for_are_not_changes() {
    let project =
        Project::new("commit new.txt new; commit cart.txt correct; touch docs/a.md; result");
    project.write("home/attributes", "*.txt text eol=crlf\n*.md text eol=crlf\n");
    project.git("", &["config", "--global", "core.attributesFile", "~/attributes"]);
    assert_published_after(&project, 1);
}

#[test]
fn what_the_users_filter_does_is_not_a_change_but_a_later_edit_is() {
    let project = Project::new(
        r#"grep -q A docs/a.md; work; commit docs/b.md NEW
        if [ $run = 1 ]; then echo OLD > docs/b.md; fi; result"#,
    );
    project.write("home/.config/git/attributes", "*.md filter=case\n");
    project.git("", &["config", "--global", "filter.case.smudge", "tr a-z A-Z"]);
    project.git("", &["config", "--global", "filter.case.clean", "tr A-Z a-z"]);
    assert_published_after(&project, 2);
    assert!(first_correction(&project).contains("commit or remove: docs/b.md\""));
}

#[test]
fn what_the_setup_leaves_is_not_a_change_but_an_edit_to_it_is() {
    let setup =
        "setup = ['mkdir made; echo 1 > made/a; echo 1 > made/b; echo more >> docs/a.md']\n";
    let project = Project::with_settings(
        &format!("{SETTINGS}{setup}"),
        r#"echo correct $run > cart.txt; git commit -qm Total cart.txt
        echo $((3 - run)) > made/b; result"#,
    );
    assert_published_after(&project, 2);
    assert!(first_correction(&project).contains("commit or remove: made/b\""));
    let removed = project.autoforge("work", &["gc", "--json"]).expect(0).json();
    assert_eq!(removed["kept"], serde_json::json!([]));
}

#[test]
fn aborting_a_finished_task_says_that_there_is_nothing_to_abort() {
    let project = Project::new("work; result");
    assert_published_after(&project, 1);
    let said = project.autoforge("work", &["replan", "--abort"]).expect(0).stdout;
    assert_eq!(said, "task-cart: nothing to abort; it is already done\n");
    assert_eq!(project.autoforge("work", &["replan", "--abort", "--json"]).json()["stage"], "done");
}

#[test]
fn a_forgotten_commit_or_a_head_sha_that_is_no_id_is_sent_back() {
    for (slip, problem) in [
        ("echo correct > cart.txt; result", "nothing was committed"),
        (
            "echo correct > cart.txt; git commit -q --allow-empty -m Total; result",
            "the tree is dirty",
        ),
        (r#"work; result '"head_sha": "$(git rev-parse HEAD)"'"#, "must be a commit id"),
    ] {
        let project = Project::new(&format!("if [ $run = 1 ]; then {slip}; else work; result; fi"));
        assert_published_after(&project, 2);
        assert!(first_correction(&project).contains(problem), "{slip}");
    }
}

#[test]
fn a_command_that_cannot_start_on_the_base_either_pauses_until_it_can() {
    let project =
        Project::with_settings("[validation]\ncommands = ['check-cart']\n", "work; result");
    project.replan(&["--yes"]).expect(3).says("exit code 127").says("the fault is in the set-up");
    project.git("", &["config", "--global", "autoforge.validation.commands", "./cart.txt"]);
    project.resume(&["--yes"]).expect(3).says("exit code 126");
    project.assert_nothing_published();

    project.git("", &["config", "--global", "--unset", "autoforge.validation.commands"]);
    project.script("bin/check-cart", "grep -q ^correct cart.txt");
    project.resume(&["--yes"]).expect(0);
    assert_eq!((agent_runs(&project), project.published().len()), (1, 1));
}

#[test]
fn a_command_that_only_the_candidate_cannot_start_is_its_failure() {
    let project = Project::with_settings(
        "[validation]\ncommands = ['grep -q empty cart.txt || no-such-program']\n",
        "work; result",
    );
    project.replan(&["--yes"]).expect(1).says("exit code 127").says("passes it");
}

#[test]
fn output_that_cannot_be_written_is_an_error_unless_the_reader_has_gone() {
    let project = Project::new("exit 1");
    let plan = |stdout: std::process::Stdio| {
        let mut command = project.command("work", crate::support::AUTOFORGE);
        command.args(Project::replan_arguments(&["--dry-run"])).stdout(stdout).output().unwrap()
    };
    assert_eq!(plan(std::io::pipe().unwrap().1.into()).status.code(), Some(0));
    if cfg!(target_os = "linux") {
        let full = plan(std::fs::File::create("/dev/full").unwrap().into());
        assert_eq!(full.status.code(), Some(4));
        assert!(String::from_utf8_lossy(&full.stderr).contains("could not write to stdout"));
    }
}
