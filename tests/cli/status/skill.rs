//! The commands in the Agent Skill, typed as an agent would: in order, and with no terminal.

use super::*;
use crate::support::replan::{agent_runs, given, set_agent};
use crate::support::run;

#[test]
#[ignore = "needs gh; run scripts/test"]
fn each_command_in_the_skill_runs_and_none_publishes() {
    let project = Project::new();
    set_agent(&project.scratch, "work; result");
    let issue = project.hub.open_issue("Total the cart", "To the cent.");
    let number = project.open("Total the cart", &format!("Closes #{issue}"));
    for _ in 0..4 {
        project.hub.round(number, REVIEWER, &["Floats lose cents when the cart is totalled"]);
    }
    project.run(&["install", "--skill"]).expect(0);
    let skill = project.scratch.read("home/.agents/skills/autoforge/SKILL.md");

    let quoted = skill.split('`').skip(1).step_by(2);
    let commands = quoted.filter(|text| text.starts_with("git autoforge "));
    let type_in = |command: &str| {
        let command = command.replace(" N", &format!(" {number}")).replace(" ID", " R4-F1");
        run(project.scratch.command("work", "sh").args(["-c", &command]), "")
    };
    let [status, list, defer, plan, replan, resume, guide] =
        commands.map(type_in).collect::<Vec<_>>().try_into().expect("each command is checked");
    status.expect(0).says("cause\trecurring").says("remedy\treplan");
    list.expect(0).says("R4-F1");
    defer.expect(0).says("R4-F1");
    plan.expect(0).says("3 findings in 4 rounds");
    replan.expect(3).says("--yes");
    resume.expect(3).says("--yes");
    guide.expect(3).says("--yes");
    assert_eq!(agent_runs(&project.scratch), 2);
    assert_eq!(given(&project.scratch, 2, "request.json")["guidance"][0], "TEXT");
    assert_eq!(project.hub.state().items.len(), 2, "a replacement was opened unasked");
}
