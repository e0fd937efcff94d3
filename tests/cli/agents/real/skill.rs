//! The Agent Skill, in each agent as its user starts it.

use super::*;

for_each_agent!(is_offered_to_the_model);

fn is_offered_to_the_model(agent: &str) {
    let mut project = project_for(agent);
    let model = connect(&mut project, agent, |_| Reply::Say("Hello.".into()));
    export_keys(&mut project);
    log_in(&project, agent);
    project.autoforge("", &["install", "--skill"]).expect(0);
    let name = project.git("", &["config", "autoforge.agent.model"]);
    let args: &[&str] = match agent {
        "claude" => &["-p"],
        "codex" => &["exec"],
        "opencode" => &["run", "--title", "Review"],
        _ => &["--skip-trust"],
    };
    let mut command = project.command("work", agent);
    command.args(args).args(["--model", &name]);
    run(&mut command, "The review is stuck.").expect(0);
    let was_sent = |text: &str| model.turns().iter().any(|turn| turn.body.contains(text));

    // Codex lists a skill without its description, and loads one that the user names.
    if agent == "codex" {
        let heading = "# When a review will not converge";
        assert!(was_sent("autoforge/SKILL.md") && !was_sent(heading));
        run(&mut command, "The review is stuck. Use $autoforge").expect(0);
        return assert!(was_sent(heading));
    }
    assert!(was_sent("Use after the third round of fixes for review comments"));
}
