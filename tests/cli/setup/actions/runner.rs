//! Enough of a GitHub Actions runner to run the generated workflow's own shell steps.
//!
//! Each job gets a fresh folder and clone, and can push only if its `permissions` say so. Steps
//! named "Install …" need the network, so the program under test and the scripted agent stand in.

use std::collections::BTreeMap;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use crate::support::github::{GitHub, REPOSITORY};
use crate::support::{AUTOFORGE, Ran, Scratch, run};

/// One run of the workflow.
pub struct Run<'a> {
    scratch: &'a Scratch,
    hub: &'a GitHub,
    workflow: String,
    /// The value of each expression, by its text.
    pub context: BTreeMap<String, String>,
    pub artifacts: BTreeMap<String, PathBuf>,
}

/// The lines below `key:` that are indented further than it, moved to the margin.
pub fn block(text: &str, key: &str) -> String {
    let mut lines = text.lines().skip_while(|line| !line.starts_with(&format!("{key}:"))).skip(1);
    let lines = lines.by_ref().take_while(|line| line.is_empty() || line.starts_with(' '));
    lines.map(|line| format!("{}\n", line.get(2..).unwrap_or_default())).collect()
}

fn pairs(text: &str) -> BTreeMap<&str, &str> {
    text.lines().filter_map(|line| line.split_once(": ")).collect()
}

pub fn steps(job: &str) -> Vec<String> {
    let listed = format!("\n{}", block(job, "steps"));
    listed.split("\n- ").skip(1).map(|step| step.replace("\n  ", "\n")).collect()
}

impl<'a> Run<'a> {
    pub fn new(scratch: &'a Scratch, hub: &'a GitHub, workflow: &str) -> Self {
        let context = [
            "github.token",
            "secrets.AUTOFORGE_TOKEN || github.token",
            "secrets.ANTHROPIC_API_KEY",
        ];
        let mut context = BTreeMap::from(context.map(|name| (name.into(), "stand-in".into())));
        context.insert("inputs.pull-request".into(), String::new());
        Self { scratch, hub, workflow: workflow.into(), context, artifacts: BTreeMap::new() }
    }

    fn expand(&self, text: &str) -> String {
        let Some((before, rest)) = text.split_once("${{ ") else { return text.into() };
        let (expression, after) = rest.split_once(" }}").unwrap();
        let value =
            self.context.get(expression).unwrap_or_else(|| panic!("{expression} is not set"));
        format!("{before}{value}{}", self.expand(after))
    }

    /// Runs `find` and `claim`, and gives the matrix of the other jobs, set to its first ticket.
    pub fn claim(&mut self) -> Vec<String> {
        self.job("find").expect(0);
        self.job("claim").expect(0);
        let tickets: Vec<String> =
            serde_json::from_str(&self.context["needs.claim.outputs.tickets"]).unwrap();
        self.context.extend(tickets.first().map(|first| ("matrix.ticket".into(), first.clone())));
        tickets
    }

    /// Gives what the last shell step that ran did.
    pub fn job(&mut self, name: &str) -> Ran {
        let job = block(&block(&self.workflow, "jobs"), name);
        let folder =
            (1..).map(|n| self.scratch.path(format!("job-{n}"))).find(|it| !it.exists()).unwrap();
        std::fs::create_dir_all(folder.join("temp/bin")).unwrap();
        std::fs::create_dir(folder.join("work")).unwrap();
        self.context.insert("runner.temp".into(), folder.join("temp").display().to_string());
        let mut last: Option<Ran> = None;
        for step in steps(&job) {
            let (fields, with) = (pairs(&step), block(&step, "with"));
            let input = |name| self.expand(pairs(&with)[name]);
            if last.as_ref().is_some_and(|ran| ran.code != Some(0))
                && fields.get("if") != Some(&"always()")
            {
                continue;
            }
            match fields.get("uses").map(|action| action.split_once('@').unwrap().0) {
                Some("actions/checkout") => {
                    self.hub.clone_to(folder.join("work").to_str().unwrap())
                }
                Some("actions/upload-artifact") => {
                    let (name, path) = (input("name"), PathBuf::from(input("path")));
                    self.artifacts.extend(path.exists().then_some((name, path)));
                }
                Some("actions/download-artifact") => match self.artifacts.get(&input("name")) {
                    Some(file) => {
                        std::fs::create_dir_all(input("path")).unwrap();
                        run(
                            self.scratch.command("", "cp").arg("-RL").arg(file).arg(input("path")),
                            "",
                        )
                        .expect(0);
                    }
                    None => assert_eq!(fields.get("continue-on-error"), Some(&"true")),
                },
                Some(other) => panic!("the runner does not know {other}"),
                None if fields["name"] == "Install autoforge" => {
                    symlink(AUTOFORGE, folder.join("temp/bin/git-autoforge")).unwrap();
                }
                None if fields["name"].starts_with("Install ") => {}
                None => last = Some(self.shell_step(name, &job, &step, &folder)),
            }
        }
        for (output, expression) in pairs(&block(&job, "outputs")) {
            let value = self.expand(expression);
            self.context.insert(format!("needs.{name}.outputs.{output}"), value);
        }
        last.unwrap()
    }

    fn shell_step(&mut self, name: &str, job: &str, step: &str, folder: &std::path::Path) -> Ran {
        let (outputs, path) = (self.scratch.write(folder.join("outputs"), ""), folder.join("path"));
        let added = std::fs::read_to_string(&path).unwrap_or_default().replace('\n', ":");
        let mut bash = self.scratch.command(folder.join("work"), "bash");
        bash.args(["--noprofile", "--norc", "-eo", "pipefail", "-c", &block(step, "run")])
            .env_remove("GH_TOKEN")
            .env("PATH", format!("{added}{}:/usr/bin:/bin", self.scratch.path("bin").display()))
            .env("XDG_STATE_HOME", folder.join("state"))
            .env("RUNNER_TEMP", folder.join("temp"))
            .envs([("GITHUB_OUTPUT", &outputs), ("GITHUB_PATH", &path)])
            .env("GITHUB_STEP_SUMMARY", self.scratch.path("summary"))
            .envs([("GITHUB_JOB", name), ("GITHUB_REPOSITORY", REPOSITORY)]);
        if pairs(&block(job, "permissions"))["contents"] != "write" {
            let denied =
                format!("url.{}.pushInsteadOf", folder.join("permission-denied").display());
            bash.envs([("GIT_CONFIG_COUNT", "1"), ("GIT_CONFIG_KEY_0", &denied)]);
            bash.env("GIT_CONFIG_VALUE_0", "https://github.com/");
        }
        for (variable, value) in pairs(&(block(&self.workflow, "env") + &block(step, "env"))) {
            bash.env(variable, self.expand(value));
        }
        let ran = run(&mut bash, "");
        for (output, value) in
            self.scratch.read(outputs).lines().filter_map(|it| it.split_once('='))
        {
            self.context
                .insert(format!("steps.{}.outputs.{output}", pairs(step)["id"]), value.into());
        }
        ran
    }
}
