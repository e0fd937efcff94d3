//! Commits that are remade as the user's before they are validated.

use super::text;
use crate::support::replan::Project;

/// It has a merge, another author and an early date, all of which must survive.
const AGENT: &str = "
    base=$(git rev-parse HEAD)
    GIT_AUTHOR_NAME='Zoë' GIT_AUTHOR_DATE='@1000 +0530' commit side.txt side 'Add a side

--- and a rule

Refs: #7'
    side=$(git rev-parse HEAD)
    git checkout -q $base; work; git merge -q -m 'Merge the side' $side
    git log --topo-order --format='%T %an %ad %s' >$RUNS/log
    result";

/// Replans, and returns the head that was published.
fn replan(project: &Project) -> String {
    let task = project.replan(&["--yes", "--json"]).expect(0).json();
    let head = project.git("remote.git", &["rev-parse", text(&task, "branch")]);
    let log = project.git("remote.git", &["log", "--topo-order", "--format=%T %an %ad %s", &head]);
    assert_eq!(log, project.read("runs/log").trim_end());
    let validated = project.entries().into_iter().find(|it| it["effect"]["kind"] == "command");
    assert_eq!(validated.unwrap()["effect"]["commit"], head);
    head
}

#[test]
fn publish_signoff_signs_each_commit_off() {
    let project = Project::new(AGENT);
    project.git("work", &["config", "autoforge.publish.signoff", "true"]);
    let range = format!("main..{}", replan(&project));
    let messages = project.git("remote.git", &["log", "--format=%B", &range]);
    assert_eq!(messages.matches("Signed-off-by: Operator <operator@example.com>").count(), 3);
    assert!(messages.contains("--- and a rule\n\nRefs: #7\nSigned-off-by"), "{messages}");
}

#[test]
#[ignore = "needs ssh-keygen; run scripts/test"]
fn a_user_who_signs_with_an_ssh_key_publishes_signed_commits() {
    let project = Project::new(AGENT);
    project.provide("ssh-keygen");
    let keygen = ["-q", "-t", "ed25519", "-N", "", "-f", "key"];
    crate::support::run(project.command("", "ssh-keygen").args(keygen), "").expect(0);
    let signers =
        project.write("signers", format!("operator@example.com {}", project.read("key.pub")));
    for (key, value) in [
        ("commit.gpgSign", "true"),
        ("gpg.format", "ssh"),
        ("user.signingKey", project.path("key").to_str().unwrap()),
        ("gpg.ssh.allowedSignersFile", signers.to_str().unwrap()),
    ] {
        project.git("", &["config", "--global", key, value]);
    }
    let range = format!("main..{}", replan(&project));
    assert_eq!(project.git("remote.git", &["log", "--format=%G?", &range]), "G\nG\nG");
}
