//! Inputs that are too large are refused, with the limit in the message.

use crate::support::replan::{Project, agent_runs};

#[test]
fn too_many_findings_or_rounds_start_nothing() {
    let project = Project::new("exit 1");
    let findings: String = (0..50_001).map(|n| format!("- f{n}\n")).collect();
    let rounds: String = (1..=10_001).map(|n| format!("# Round {n}\n- f\n")).collect();
    for (text, refusal) in [
        (findings, "50001 findings, and the limit is 50000"),
        (rounds, "10001 review rounds, and the limit is 10000"),
    ] {
        project.write("findings.md", text);
        project.replan(&["--yes"]).expect(1).says(refusal);
    }
    assert_eq!(agent_runs(&project), 0);
    project.assert_nothing_journaled();
}

#[test]
fn a_candidate_with_too_many_commits_is_rejected() {
    let project = Project::new(
        r#"work; awk -v head=$(git rev-parse HEAD) 'BEGIN { for (n = 0; n < 50000; n++) {
            print "commit refs/heads/many\ncommitter A <a@example.com> 1 +0000\ndata 0"
            if (!n) print "from " head
        } }' | git fast-import --quiet
        git checkout -q --detach many; result"#,
    );
    project.replan(&["--yes"]).expect(1).says("50001 commits, and the limit is 50000");
    assert_eq!(agent_runs(&project), 1);
}
