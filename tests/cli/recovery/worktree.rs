//! Taking a candidate out of a worktree, whatever the agent has made of that repository.

use super::*;
use crate::support::replan::{agent_runs, set_agent};

#[test]
fn nothing_that_the_worktree_names_is_run() {
    let project = project("");
    let trap = project.script("trap", &format!("touch {}; cat", project.path("sprung").display()));
    project.git("", &["config", "--global", "filter.global.clean", trap.to_str().unwrap()]);
    let agent = format!(
        "work; result
        for key in filter.mine.clean core.fsmonitor uploadpack.packObjectsHook core.alternateRefsCommand; do
            git config $key {trap}
        done
        mkdir -p .git/hooks; for hook in post-index-change reference-transaction; do cp {trap} .git/hooks/$hook; done
        printf 'cart.txt filter=mine\\ndocs/* filter=global\\n' > .gitattributes
        echo .gitattributes > .git/info/exclude
        touch cart.txt docs/a.md",
        trap = trap.display()
    );
    set_agent(&project, &agent);
    project.replan(&["--yes"]).expect(0);
    assert!(!project.path("sprung").exists());
}

#[test]
fn a_change_hidden_from_the_worktrees_own_index_is_seen() {
    let hide = "git update-index --assume-unchanged docs/a.md; echo more >> docs/a.md";
    let project = project(&format!(
        "work; if [ $run = 1 ]; then {hide}; else echo a > docs/a.md; fi; result"
    ));
    project.replan(&["--yes"]).expect(0);
    assert!(project.read("runs/context-2/request.json").contains("docs/a.md"));
}

#[test]
fn a_repacked_worktree_with_packed_refs_is_read() {
    let step = "[ $run = 1 ] && git switch -qc mine && git gc -q || git switch -q --detach";
    let project = project(&format!("work; {step}; result"));
    project.replan(&["--yes"]).expect(0).says("mine");
    assert_published(&project, 2);
}

#[test]
fn an_unsound_commit_or_a_wrecked_repository_is_rejected() {
    let unsound = r"printf 'tree %s\nparent %s\nauthor x\ncommitter x\n\nBad\n' $(git rev-parse HEAD^{tree} HEAD) |
        git hash-object -w --literally -t commit --stdin > .git/new; mv .git/new .git/HEAD; result";
    for (agent, cause) in [
        (unsound, "fsck error"),
        ("result; rm -rf .git", "was removed or replaced"),
        ("result; rm .git/HEAD; mkfifo .git/HEAD", "HEAD is unreadable"),
        ("result; rm -rf .git/objects/??", "is damaged"),
    ] {
        let project = project(&format!("work; {agent}"));
        let rejected = project.replan(&["--yes", "--json"]).expect(1).says(cause).json();
        assert_eq!((&rejected["stage"], project.published()), (&json!("rejected"), vec![]));
        project.git("work", &["fsck", "--no-progress"]);
    }
}

#[test]
fn a_partial_clone_takes_its_candidate_back() {
    let project = project("work; result");
    project.git("remote.git", &["config", "uploadpack.allowFilter", "true"]);
    let url = format!("file://{}", project.path("remote.git").display());
    for (clone, filter) in [("blobless", "--filter=blob:none"), ("treeless", "--filter=tree:0")] {
        project.git("", &["clone", "--quiet", "--sparse", filter, &url, clone]);
        project.commit("work", "Move on", &[("docs/a.md", clone)]);
        project.git("work", &["push", "--quiet", "origin", "main"]);
        project.autoforge(clone, &Project::replan_arguments(&["--yes"])).expect(0);
    }
    assert_eq!((agent_runs(&project), project.published().len()), (2, 2));
}

#[test]
#[ignore = "needs git-lfs; run scripts/test"]
fn a_new_large_file_is_validated_and_published_with_its_content() {
    let settings = "[validation]\ncommands = ['grep -q new new.bin && grep -q old old.bin']\n";
    let project = project_with(settings, "commit new.bin new; result");
    project.provide("git-lfs");
    project.git("work", &["lfs", "install"]);
    project.git("work", &["lfs", "track", "*.bin"]);
    project.commit("work", "Add", &[("old.bin", "old\n")]);
    project.git("work", &["push", "--quiet", "origin", "main"]);
    project.replan(&["--yes"]).expect(0);

    assert_eq!(agent_runs(&project), 1);
    let url = format!("file://{}", project.path("remote.git").display());
    project.git("", &["clone", "--quiet", "--branch", &project.published()[0], &url, "fresh"]);
    assert_eq!(project.read("fresh/new.bin"), "new\n");
}
