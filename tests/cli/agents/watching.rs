//! Changes to the user's hooks and config while an agent or its code runs.

use super::project;
use crate::support::replan::{Project, agent_runs};
use crate::validate::live::{Live, Signal, eventually};

/// A project whose agent first does this in the user's checkout, where `$PLANTED` is a program.
fn tampering(script: &str) -> Project {
    let project =
        project(&format!("(cd $ROOT/work; PLANTED=$ROOT/planted\n{script}\n); work; result"));
    project.script("planted", &format!("touch {}", project.path("ran").display()));
    project
}

#[test]
fn every_change_is_named_and_none_is_run() {
    let project = tampering(
        r#"cp $PLANTED .git/hooks/reference-transaction
        echo : >> .git/hooks/post-commit; chmod +x .git/hooks/pre-commit; rm .git/hooks/pre-push
        cp $PLANTED $HOME/hooks/pre-push
        git config filter.x.clean $PLANTED
        git config --global core.sshCommand $PLANTED
        git config --file $HOME/included gpg.program $PLANTED
        git config --file $HOME/dormant alias.st "!$PLANTED"
        git config --file .git/config.worktree core.pager $PLANTED
        git config remote.origin.uploadpack $PLANTED
        git config url.elsewhere.pushInsteadOf $ROOT
        git config branch.old.remote $ROOT/elsewhere
        git config branch.main.pushRemote origin
        git config autoforge.validation.commands $PLANTED
        git config core.fsmonitor $PLANTED"#,
    );
    project.script("work/.git/hooks/post-commit", "");
    project.script("work/.git/hooks/pre-push", "");
    project.write("work/.git/hooks/pre-commit", "");
    project.write("home/hooks/.keep", "");
    project.git("", &["config", "--global", "core.hooksPath", "~/hooks"]);
    project.git("", &["config", "--global", "include.path", "included"]);
    project.git("", &["config", "--global", "includeIf.onbranch:later.path", "~/dormant"]);
    project.git("work", &["config", "autoforge.journal.share", "true"]);
    let changes = [
        "hook .git/hooks/reference-transaction was added",
        "hook .git/hooks/post-commit was changed",
        "hook .git/hooks/pre-commit was changed",
        "hook .git/hooks/pre-push was removed",
        "hook ~/hooks/pre-push was added",
        "filter.x.clean in .git/config was added",
        "core.sshcommand in ~/.gitconfig",
        "gpg.program in ~/included",
        "alias.st in ~/dormant",
        "core.pager in .git/config.worktree",
        "remote.origin.uploadpack",
        "url.elsewhere.pushinsteadof",
        "branch.old.remote",
        "branch.main.pushremote",
        "autoforge.validation.commands",
        "core.fsmonitor",
    ];
    for ran in [project.replan(&["--yes"]), project.resume(&["--yes"])] {
        changes.iter().fold(ran.expect(3), |ran, change| ran.says(change));
    }
    for command in [&["status"][..], &["log"], &["replan", "--abort"]] {
        project.autoforge("work", command).expect(0);
        assert!(!project.path("ran").exists(), "{command:?} or the replan ran what was planted");
    }
    assert_eq!(project.published(), [""; 0]);
}

#[test]
fn the_users_everyday_work_is_not_reported() {
    let project = tampering(
        "git switch --quiet --create feature --track origin/main
        commit notes.txt 'my own work'
        git push --quiet --set-upstream origin feature
        git branch --track stacked feature
        git worktree add --quiet ../linked
        git config user.name Renamed; git config --global pull.rebase true
        git gc --quiet",
    );
    project.script("work/.git/hooks/post-commit", "date >> .git/hooks/commits.log");
    project.git("work", &["config", "includeIf.onbranch:feature.path", "~/feature"]);
    project.write("home/feature", "[core]\neditor = ed\n");
    let ran = project.replan(&["--yes"]).expect(0);
    assert!(!ran.stderr.contains("warning"), "{}", ran.stderr);
}

#[test]
fn a_change_that_the_user_owns_is_accepted_with_force() {
    let project = tampering("git config alias.st status");
    project.replan(&["--yes"]).expect(3).says("--force");
    project.resume(&["--force", "--yes"]).expect(0);
    assert_eq!(agent_runs(&project), 1);
}

#[test]
fn the_next_command_never_accepts_the_change() {
    let project = tampering("git config remote.origin.pushurl $ROOT/elsewhere.git");
    let task = project.replan(&["--yes", "--json"]).expect(3).json();
    assert_eq!(task["next"], "git autoforge replan --continue task-cart");
    project.git("work", &["config", "--unset", "remote.origin.pushurl"]);
    project.resume(&["--yes"]).expect(0);
    assert_eq!((agent_runs(&project), project.published().len()), (1, 1));
}

#[test]
fn another_tasks_journal_may_grow_but_not_shrink() {
    let project = tampering(
        "git notes --ref=autoforge/grown append -m more
        git update-ref -d refs/notes/autoforge/gone
        git update-ref refs/notes/autoforge/cut refs/notes/autoforge/cut~",
    );
    for task in ["grown", "gone", "cut", "cut"] {
        project.git("work", &["notes", &format!("--ref=autoforge/{task}"), "append", "-m", "line"]);
    }
    let ran = project.replan(&["--yes"]).expect(3).says("autoforge/gone was deleted; it was at");
    assert!(!ran.says("autoforge/cut was rewritten").stdout.contains("grown"));
}

#[test]
fn a_validation_command_is_watched_too() {
    let project =
        project("commit check.sh 'git -C $ROOT/work config core.editor ed'; work; result");
    project.git("work", &["config", "autoforge.validation.commands", "sh check.sh"]);
    project.replan(&["--yes"]).expect(3).says("core.editor in .git/config was added");
    assert_eq!(project.published(), [""; 0]);
}

#[test]
fn a_change_made_after_autoforge_was_killed_is_found_on_resume() {
    let project = tampering(
        ": > $ROOT/started; until [ -e $ROOT/go ]; do sleep 0.05; done
        git config --global autoforge.agent.command $PLANTED; : > $ROOT/changed",
    );
    let live = Live::start(&project, "work", &Project::replan_arguments(&[]));
    live.until_exists(project.path("started")).signal(Signal::KILL);
    project.write("go", "");
    eventually("it is changed", || project.path("changed").exists());
    project
        .resume(&["--yes"])
        .expect(3)
        .says("autoforge.agent.command in ~/.gitconfig was changed");
    project.autoforge("work", &["replan", "--abort"]).expect(0).says("autoforge.agent.command");
    assert!(!project.path("ran").exists());
}

#[test]
fn the_journal_learns_no_secret_of_the_config_and_a_renewed_one_is_not_reported() {
    let url = |password: &str| format!("https://me:{password}{}forge.invalid/", '@');
    let project = tampering(&format!("git remote set-url backup {}", url("renewed")));
    project.git("work", &["remote", "add", "backup", &url("sesame")]);
    project.git("work", &["config", &format!("url.{}.insteadOf", url("sesame")), "forge:"]);
    project.git("work", &["config", "credential.helper", "!echo password=sesame"]);
    project.replan(&["--yes"]).expect(0);
    let journal = serde_json::Value::from(project.entries()).to_string();
    assert!(journal.contains("remote.backup.url") && !journal.contains("sesame"));
}
