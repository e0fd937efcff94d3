//! What the model is sent in the design phase, and after it.

use super::super::model::{Reply, Turn};
use super::{
    confine, connect, export_keys, project_for, published_cart, shell, with_loopback_only,
};
use crate::support::replan::Project;

for_each_agent!(designs_blind_and_builds_in_the_same_conversation);

const DESIGN: &str = "Keep whole cents in one integer.";
const THOUGHT: &str = "I weighed decimals first.";

fn is_building(turn: &Turn) -> bool {
    turn.body.contains("# Build this change again")
}

fn designs_blind_and_builds_in_the_same_conversation(agent: &str) {
    let mut project = project_for(agent);
    project.git("", &["config", "--global", "--unset", "autoforge.replan.design"]);
    confine(&project);
    export_keys(&mut project);
    project.git("work", &["switch", "--quiet", "--create", "zebra", "old"]);
    project.commit("work", "Test zebra", &[("tests/zebra.sh", "true\n")]);
    project.git("work", &["push", "--quiet", "origin", "zebra"]);
    project.git("work", &["switch", "--quiet", "main"]);
    let head = project.git("work", &["rev-parse", "--short", "zebra"]);
    project
        .write("findings.md", "# Round 1\n\n- Floats lose cents\n  ```diff\n  -old_sum()\n  ```\n");

    let answer = project.path("runs/answer");
    let designed = format!(
        "{THOUGHT}\n<<<CONTROL_RESULT>>>\n\
         {{\"phase\": \"DESIGN\", \"status\": \"success\", \"design\": \"{DESIGN}\"}}\n\
         <<<END_CONTROL_RESULT>>>"
    );
    let model =
        connect(&mut project, agent, move |turn| match (is_building(turn), turn.tool_results()) {
            (false, 0) => shell("grep -r '' $AUTOFORGE_CONTEXT; git log --all --oneline; ls -R"),
            (false, _) => Reply::Say(designed.clone()),
            (true, ..=1) => shell(
                "sed 's/^/design.md: /' $AUTOFORGE_CONTEXT/design.md; work; result > $RUNS/answer",
            ),
            (true, _) => Reply::Say(std::fs::read_to_string(&answer).unwrap()),
        });
    let mut arguments = Project::replan_arguments(&["--yes", "--guidance", "Avoid any cache."]);
    arguments[1] = "zebra";
    project.autoforge("work", &arguments).expect(0);
    assert!(published_cart(&project).starts_with("correct"));

    let (building, designing): (Vec<_>, Vec<_>) = model.turns().into_iter().partition(is_building);
    let all_it_saw = &designing.last().unwrap().body;
    for part in ["# Design a change", "To the cent.", "Avoid any cache.", "Start the shop"] {
        assert!(all_it_saw.contains(part), "the designer was not sent {part:?}");
    }
    for part in ["Floats lose", "old_sum", "zebra", "Round the total", &head] {
        assert!(
            designing.iter().all(|it| !it.body.contains(part)),
            "the designer was sent {part:?}"
        );
    }
    let last = &building.last().unwrap().body;
    let from_the_file = format!("design.md: {DESIGN}");
    for part in ["# Design a change", THOUGHT, "Floats lose cents", &from_the_file] {
        assert!(last.contains(part), "the builder was not sent {part:?}");
    }
    assert!(!last.contains("old_sum"), "the builder was sent the old code");
}
