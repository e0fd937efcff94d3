//! The workflow of `init --actions`, and the `ci` commands that are its steps.

mod deaths;
mod design;
mod proof;
mod runner;
mod tampering;

use serde_json::Value;

use self::runner::{Run, block, steps};
use crate::support::github::state::Token;
use crate::support::github::{AUTHOR, GitHub, REPOSITORY, REVIEWER};
use crate::support::replan::{agent_runs, entries, set_agent};
use crate::support::{Scratch, run};

const WORKFLOW: &str = "mine/.github/workflows/autoforge.yml";

/// A project whose pull request 2, for issue 1, is stuck. `mine` is a person's clone.
struct Project {
    scratch: Scratch,
    hub: GitHub,
}

impl Project {
    fn new(agent: &str) -> Self {
        let mut scratch = Scratch::new();
        let hub = GitHub::start(&mut scratch);
        scratch.provide("jq");
        hub.state().token = Token::Workflow;
        // All the project's code notes the job that runs it.
        let note = format!("echo $GITHUB_JOB >> {}", scratch.write("ran-in", "").display());
        let settings = format!(
            "[validation]\nsetup = ['{note}']\ncommands = ['{note}; grep -q ^correct cart.txt']\n\
             [review]\nsoft-rounds = 2\nhard-rounds = 2\n[publish]\nsignoff = true\n"
        );
        hub.commit("main", "Add the settings", &[(".autoforge.toml", &settings)]);
        set_agent(&scratch, &format!("{note}\n{agent}"));
        hub.clone_to("mine");
        scratch.autoforge("mine", &["init", "--actions"]).expect(0);
        let project = Self { scratch, hub };
        project.open_with_rounds(2);
        project
    }

    fn open_with_rounds(&self, rounds: usize) -> u64 {
        let issue = self.hub.open_issue("Total the cart", "To the cent.");
        let branch = format!("old-{issue}");
        self.hub.commit(&branch, "Total the cart", &[("cart.txt", "floats\n")]);
        let title = "$(touch pwned) `touch pwned` \"; touch pwned";
        let number = self.hub.open_pull(AUTHOR, &branch, title, &format!("Closes #{issue}"));
        for round in 0..rounds {
            self.hub.round(number, REVIEWER, &[format!("Flaw{round}")]);
        }
        number
    }

    fn run(&self) -> Run<'_> {
        Run::new(&self.scratch, &self.hub, &self.scratch.read(WORKFLOW))
    }

    /// Of issue 1, as the remote has them.
    fn entries(&self) -> Vec<Value> {
        entries(&self.scratch, self.hub.bare(REPOSITORY).to_str().unwrap(), "issue-1")
    }

    fn last_event(&self) -> Value {
        self.entries().pop().unwrap()["event"].clone()
    }

    #[track_caller]
    fn assert_nothing_published(&self) {
        assert_eq!(self.hub.writes(), [""; 0]);
        let refs = ["log", "--format=%s", "--glob=refs/heads/*", "--glob=refs/autoforge/*"];
        let subjects = self.scratch.git(self.hub.bare(REPOSITORY), &refs);
        assert!(
            subjects.contains("Add the settings") && !subjects.contains("in cents"),
            "{subjects}"
        );
    }
}

#[test]
#[ignore = "needs actionlint and shellcheck; run scripts/test"]
fn the_workflow_passes_actionlint_and_puts_no_expression_in_a_shell_line() {
    let scratch = Scratch::new();
    scratch.provide("actionlint");
    scratch.provide("shellcheck");
    scratch.init("mine");
    scratch.autoforge("mine", &["init", "--actions"]).expect(0);
    run(scratch.command("mine", "actionlint").arg(scratch.path(WORKFLOW)), "").expect(0);

    let jobs = block(&scratch.read(WORKFLOW), "jobs");
    for name in ["find", "claim", "work", "publish"] {
        let job = block(&jobs, name);
        let scripts: String = steps(&job).iter().map(|step| block(step, "run")).collect();
        assert!(scripts.contains("git autoforge") && !scripts.contains("${{"), "{scripts}");
        assert_eq!(job.matches("run:").count(), job.matches("run: |\n").count());
        let can_write =
            block(&job, "permissions").contains("write") || job.contains("AUTOFORGE_TOKEN");
        assert_eq!(can_write, ["claim", "publish"].contains(&name), "{name}");
    }
}

#[test]
#[ignore = "needs gh and jq; run scripts/test"]
fn stuck_and_labelled_pull_requests_are_replaced_and_their_code_runs_in_one_job_only() {
    let project = Project::new("work; result");
    let (healthy, labelled) = (project.open_with_rounds(1), project.open_with_rounds(1));
    project.hub.state().item(labelled).labels.push("autoforge-replan".into());

    let mut run = project.run();
    let tickets = run.claim();
    let tasks: Vec<_> = tickets.iter().map(|ticket| ticket.split_once('.').unwrap().0).collect();
    assert_eq!(tasks, ["issue-5", "issue-1"]);
    assert_eq!(project.run().claim(), [""; 0], "a second run finds both locked");
    for job in ["work", "publish"] {
        project.assert_nothing_published();
        for ticket in &tickets {
            run.context.insert("matrix.ticket".into(), ticket.clone());
            run.job(job).expect(0);
        }
    }

    let open: Vec<_> = project.hub.pulls().into_iter().filter(|pull| pull.open).collect();
    assert_eq!(open.iter().map(|pull| pull.number).collect::<Vec<_>>(), [healthy, 7, 8]);
    assert!(open[2].body.contains("Closes #1"), "{}", open[2].body);
    let entries = project.entries();
    let validated = entries.iter().find(|entry| entry["effect"]["kind"] == "command").unwrap();
    assert_eq!(validated["effect"]["commit"], open[2].pull().head);
    assert_eq!(project.last_event(), "done");
    assert_eq!(agent_runs(&project.scratch), 2);
    assert_eq!(project.scratch.read("ran-in"), "work\n".repeat(8));

    let writes = project.hub.writes();
    run.job("publish").expect(0);
    assert_eq!(project.hub.writes(), writes, "running the job again writes nothing");
}

#[test]
#[ignore = "needs gh and jq; run scripts/test"]
fn a_rejection_or_a_block_is_shared_so_that_only_a_new_head_is_tried_again() {
    let failing = "commit cart.txt wrong 'Total it in cents'; result";
    for (agent, exit, event) in [(failing, 1, "rejected"), ("blocked", 3, "blocked")] {
        let project = Project::new(agent);
        project.hub.state().item(2).labels.push("autoforge-replan".into());
        let mut run = project.run();
        run.claim();
        run.job("work").expect(exit);
        run.job("publish").expect(exit);
        assert_eq!(project.last_event(), event);
        project.assert_nothing_published();

        assert_eq!(project.run().claim(), [""; 0]);
        project.scratch.git("mine", &["config", "autoforge.journal.share", "true"]);
        project
            .scratch
            .autoforge("mine", &["replan", "2", "--if-stuck"])
            .expect(0)
            .says("not tried again");
        project.hub.round(2, REVIEWER, &["Another"]);
        assert_eq!(project.run().claim().len(), 1);
    }
}

#[test]
#[ignore = "needs gh and jq; run scripts/test"]
fn commits_that_the_gate_refused_do_not_leave_in_the_bundle() {
    let project = Project::new("work; commit more.txt $run 'Fixes #99'; result");
    let mut run = project.run();
    let ticket = run.claim().remove(0);
    run.job("work").expect(1).says("#99");
    let bundle = run.artifacts[&ticket].to_str().unwrap();
    let heads = project.scratch.git("mine", &["bundle", "list-heads", bundle]);
    assert!(
        heads.ends_with(" refs/notes/autoforge/issue-1") && heads.lines().count() == 1,
        "{heads}"
    );
}

#[test]
#[ignore = "needs gh and jq; run scripts/test"]
fn the_workflow_claims_what_needs_a_replan_and_lists_other_remedies() {
    let project = Project::new("work; result");
    let settings =
        |text| project.hub.commit("main", "Change the settings", &[(".autoforge.toml", text)]);
    settings("");
    // Each finding of the first is on the line that the last fix wrote, and none of the second's is.
    let (_, healthy) = (project.open_with_rounds(4), project.open_with_rounds(4));
    project.hub.state().pull(healthy).threads.iter_mut().for_each(|it| it.path = "cart.txt".into());
    let nits = project.open_with_rounds(0);
    for round in 0..4 {
        project.hub.round(nits, REVIEWER, &[format!("nit: Flaw{round}")]);
    }
    assert_eq!(project.run().claim(), [""; 0]);

    settings("[review]\nescalate = 'advised'\n");
    let tickets = project.run().claim();
    assert_eq!(Vec::from_iter(tickets.iter().map(|it| it.split_once('.').unwrap().0)), ["issue-3"]);
    insta::assert_snapshot!(project.scratch.read("summary"), @"
    #8 is looping, and the remedy is defer:

        git autoforge findings 8 --defer minor --follow-up
    ");
}

#[test]
#[ignore = "needs gh and jq; run scripts/test"]
fn a_manual_run_claims_only_the_pull_request_that_it_is_given() {
    let project = Project::new("work; result");
    let healthy = project.open_with_rounds(1);
    let mut run = project.run();
    for mistake in ["four", "4 2", "$(touch pwned)", "4\npulls=2"] {
        run.context.insert("inputs.pull-request".into(), mistake.into());
        run.context.insert("steps.pulls.outputs.pulls".into(), String::new());
        run.job("find").expect(2).says("must be a number");
        assert_eq!(run.context["needs.find.outputs.pulls"], "");
    }
    run.context.insert("inputs.pull-request".into(), format!(" #{healthy}"));
    let tickets = run.claim();
    assert_eq!(Vec::from_iter(tickets.iter().map(|it| it.split_once('.').unwrap().0)), ["issue-3"]);
}
