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
    run(command.args(args).args(["--model", &name]), "The review is stuck.").expect(0);

    let skill = project.read("home/.agents/skills/autoforge/SKILL.md");
    let description = skill.lines().find_map(|line| line.strip_prefix("description: ")).unwrap();
    // An agent may escape the apostrophe.
    let (_, after_it) = description.split_once('\'').unwrap();
    assert!(model.turns().iter().any(|turn| turn.body.contains(after_it)));
}
