//! A scripted agent, and a small project with a stuck branch on the plain forge.

use std::ops::Deref;

use serde_json::Value;

use super::{Ran, Scratch};

/// Passes once the agent's `work` is done, and fails on the base and the old branch.
pub const SETTINGS: &str = "[validation]\ncommands = ['grep -q ^correct cart.txt']\n";
pub const FINDINGS: &str =
    "# Round 1\n\n- Floats lose cents\n- An empty cart crashes\n\n# Round 2\n\n- Rounded twice\n";
pub const TASK: &str = "task-cart";
/// An agent that succeeds in both phases of a replan.
pub const DESIGNER: &str = "if [ $AUTOFORGE_PHASE = DESIGN ]; then designed; else work; result; fi";

/// Makes `script`, which can call the functions of agent.sh, the agent of every clone on the
/// scratch machine. `"work; result"` is one that succeeds. It is unconfined, and changing the
/// script changes no git config.
pub fn set_agent(scratch: &Scratch, script: &str) {
    std::fs::create_dir_all(scratch.path("runs")).unwrap();
    let (runs, functions) =
        (scratch.path("runs"), scratch.write("agent-functions.sh", include_str!("agent.sh")));
    let agent = scratch.script(
        "agent",
        &format!("set -e\nRUNS={}\n. {}\n{script}", runs.display(), functions.display()),
    );
    scratch.git("", &["config", "--global", "autoforge.agent.command", agent.to_str().unwrap()]);
    scratch.git("", &["config", "--global", "autoforge.agent.sandbox", "off"]);
}

/// How often the scripted agent was started. Run N left `runs/prompt-N` and `runs/context-N/`.
pub fn agent_runs(scratch: &Scratch) -> usize {
    (1..).take_while(|run| scratch.path(format!("runs/prompt-{run}")).exists()).count()
}

/// A JSON file of the context that the agent's Nth run was given.
pub fn given(scratch: &Scratch, run: usize, file: &str) -> Value {
    serde_json::from_str(&scratch.read(format!("runs/context-{run}/{file}"))).unwrap()
}

/// The phase of each run of the scripted agent.
pub fn phases_run(scratch: &Scratch) -> Vec<String> {
    let phase = |run| given(scratch, run, "request.json")["phase"].as_str().unwrap().to_owned();
    (1..=agent_runs(scratch)).map(phase).collect()
}

/// A task's entries in order, read with git alone.
pub fn entries(scratch: &Scratch, dir: &str, task: &str) -> Vec<Value> {
    let notes = format!("refs/notes/autoforge/{task}");
    let lines = scratch.try_git(dir, &["grep", "-h", "-e", "", &notes]).stdout;
    let mut entries: Vec<Value> =
        lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    entries.sort_by_key(|entry| entry["seq"].as_u64());
    entries
}

/// All of a clone that is the user's, as text to compare before and after.
pub fn user_state(scratch: &Scratch, dir: &str) -> String {
    let views: [&[&str]; 7] = [
        &["for-each-ref", "refs/heads", "refs/tags", "refs/remotes"],
        &["--no-optional-locks", "status", "--porcelain=v2", "--branch", "--untracked-files=all"],
        &["ls-files", "--stage", "-t"],
        &["diff"],
        &["stash", "list", "--format=%H"],
        &["worktree", "list", "--porcelain"],
        &["config", "--local", "--list"],
    ];
    views.map(|view| scratch.git(dir, view)).join("\n")
}

/// The clone `work`, on `main`, of the bare `remote.git`, which also has the stuck branch `old`.
/// The issue `cart.md` and `findings.md` (three findings in two rounds) are beside them.
pub struct Project {
    pub scratch: Scratch,
}

impl Deref for Project {
    type Target = Scratch;

    fn deref(&self) -> &Scratch {
        &self.scratch
    }
}

impl Project {
    pub fn new(agent: &str) -> Self {
        Self::with_settings(SETTINGS, agent)
    }

    pub fn with_settings(settings: &str, agent: &str) -> Self {
        let scratch = Scratch::new();
        scratch
            .make_once(settings, &["work", "remote.git"], || make_repositories(&scratch, settings));
        scratch.write("cart.md", "# Total the cart\n\nTo the cent.\n");
        scratch.write("findings.md", FINDINGS);
        set_agent(&scratch, agent);
        Self { scratch }
    }

    /// The arguments that replan `old` as the task [`TASK`], from any clone beside `work`.
    pub fn replan_arguments<'a>(flags: &[&'a str]) -> Vec<&'a str> {
        [&["replan", "old", "--issue", "../cart.md", "--findings", "../findings.md"], flags]
            .concat()
    }

    pub fn replan(&self, flags: &[&str]) -> Ran {
        self.autoforge("work", &Self::replan_arguments(flags))
    }

    /// `replan --continue`
    pub fn resume(&self, flags: &[&str]) -> Ran {
        self.autoforge("work", &[&["replan", "--continue"], flags].concat())
    }

    /// The remote's branches that autoforge made.
    pub fn published(&self) -> Vec<String> {
        let names = self.git(
            "remote.git",
            &["for-each-ref", "--format=%(refname:short)", "refs/heads/autoforge"],
        );
        names.lines().map(String::from).collect()
    }

    pub fn entries(&self) -> Vec<Value> {
        entries(self, "work", TASK)
    }

    pub fn events(&self) -> Vec<String> {
        self.entries().iter().map(|entry| entry["event"].as_str().unwrap().to_owned()).collect()
    }
}

fn make_repositories(scratch: &Scratch, settings: &str) {
    scratch.git("", &["init", "--quiet", "--bare", "remote.git"]);
    scratch.init("work");
    scratch.git("work", &["remote", "add", "origin", scratch.path("remote.git").to_str().unwrap()]);
    scratch.commit(
        "work",
        "Start the shop",
        &[(".autoforge.toml", settings), ("cart.txt", "empty\n"), ("docs/a.md", "a\n")],
    );
    scratch.git("work", &["switch", "--quiet", "--create", "old"]);
    scratch.commit("work", "Total the cart", &[("cart.txt", "floats, added up as they come\n")]);
    scratch.commit(
        "work",
        "Round the total",
        &[("cart.txt", "floats, rounded and rounded again\n")],
    );
    scratch.git("work", &["switch", "--quiet", "main"]);
    scratch.git("work", &["push", "--quiet", "origin", "main", "old"]);
}
