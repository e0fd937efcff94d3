//! The proof, in the job that has no token.

use super::Project;

/// Gives pull request 2 a test that passes only with floats in the cart.
fn project_with_an_old_test(agent: &str, (key, value): (&str, &str)) -> Project {
    let project = Project::new(agent);
    for (key, value) in [("validation.test", "sh \"$1\""), (key, value)] {
        project.scratch.git("", &["config", "--global", &format!("autoforge.{key}"), value]);
    }
    let test = format!(
        "echo $GITHUB_JOB >> {}; grep -q floats cart.txt\n",
        project.scratch.path("ran-in").display()
    );
    project.hub.commit("old-1", "Test it", &[("tests/floats.sh", &test)]);
    project.hub.state().item(2).labels.push("autoforge-replan".into());
    project
}

#[test]
#[ignore = "needs gh and jq; run scripts/test"]
fn the_evidence_is_published_as_the_word_of_the_job_that_did_the_work() {
    let audit = r#"{"finding": "ID", "resolved": true, "evidence": "read"}"#;
    let rows = ["R1-F1", "R2-F1"].map(|id| audit.replace("ID", id)).join(", ");
    let agent = format!(
        r#"case $AUTOFORGE_PHASE-$run in
        AUDIT-*) block '{{"phase": "AUDIT", "status": "success", "audit": [{rows}]}}' ;;
        *-1) work; result ;;
        *) commit cart.txt 'correct floats'; result ;;
        esac"#
    );
    let project = project_with_an_old_test(&agent, ("replan.audit", "on"));
    let mut run = project.run();
    run.claim();
    run.job("work").expect(0).says("tests/floats.sh");
    run.job("publish").expect(0);

    let body = project.hub.item(3).body;
    for part in ["1 of 1 file passed", "judged 2 of 2 findings", "the word of the CI job"] {
        assert!(body.contains(part), "{part} is missing from\n{body}");
    }
    assert_eq!(project.scratch.read("ran-in").replace("work\n", ""), "");
}

#[test]
#[ignore = "needs gh and jq; run scripts/test"]
fn evidence_against_it_is_a_rejection() {
    let project = project_with_an_old_test("work; result", ("replan.corrections", "0"));
    let mut run = project.run();
    run.claim();
    run.job("work").expect(1).says("old tests fail");
    run.job("publish").expect(1).says("tests/floats.sh");
    assert_eq!(project.last_event(), "rejected");
    project.assert_nothing_published();
}
