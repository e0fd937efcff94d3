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

#[test]
fn guidance_has_a_total_limit() {
    let project = Project::new("work; result");
    let [first, second] = ["a", "b"].map(|letter| letter.repeat(20_000));
    project.replan(&["--guidance", &first, "--guidance", &second]).expect(2).says("limit is 32768");
    project.assert_nothing_journaled();
    project.replan(&["--guidance", &first]).expect(3);
    project.resume(&["--guidance", &second]).expect(2).says("would come to 40000 bytes");
    assert_eq!(agent_runs(&project), 1);
}

#[test]
fn many_rulings_in_one_command_are_one_write() {
    let project = Project::new("exit 1");
    project.write("findings.md", (0..200).map(|n| format!("- f{n}\n")).collect::<String>());
    let ids: Vec<_> = (1..=200).map(|n| format!("R1-F{n}")).collect();
    let rule = ["findings", "old", "--findings", "../findings.md", "--defer", &ids.join(",")];
    assert_eq!(project.autoforge("work", &rule).expect(0).stdout.lines().count(), 200);
    assert_eq!(project.git("work", &["rev-list", "--count", "--glob=refs/notes/autoforge"]), "1");
}
