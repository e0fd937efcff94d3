//! Interruptions, lost hand-offs, and clones that share a task.

mod faults;
mod format;
mod gc;
mod handoffs;
mod interrupted;
mod log;
mod moved;
mod only_copy;
mod released;
mod sharing;
mod side_by_side;
mod storage;
mod worktree;

use serde_json::{Value, json};

use crate::support::replan::{Project, SETTINGS};
use crate::support::{Ran, Scratch};
use crate::validate::live::{Live, install_linger};

/// Stops in run N until the test makes the file `agent-N.go`.
const SLOW_AGENT: &str = r#"echo "output of run $run"; linger "agent-$run"; work; result"#;

fn project(agent: &str) -> Project {
    project_with(SETTINGS, agent)
}

fn project_with(settings: &str, agent: &str) -> Project {
    let project = Project::with_settings(settings, agent);
    install_linger(&project);
    project
}

/// A project whose validation stops in run N until the test makes the file `check-N.go`.
fn project_with_slow_validation() -> Project {
    let project = project_with("[validation]\ncommands = ['slow-check']\n", "work; result");
    let count = project.path("checks");
    let body = format!(
        "set -e\ntest ! -e traces; touch traces\necho >> {count}\nrun=$(($(wc -l < {count})))\n\
         echo \"output of check $run\"\nlinger check-$run\ngrep -q ^correct cart.txt",
        count = count.display()
    );
    project.script("bin/slow-check", &body);
    project
}

/// Starts `replan --yes --json` in `work`, and waits until this file is there.
fn start_until(project: &Project, file: &str) -> Live {
    let arguments = Project::replan_arguments(&["--yes", "--json"]);
    Live::start(project, "work", &arguments).until_exists(project.path(file))
}

fn release(project: &Project, name: &str) {
    project.write(format!("{name}.go"), "");
}

/// Types the command that a result names as the next.
#[track_caller]
fn follow(scratch: &Scratch, dir: &str, result: &Value, flags: &[&str]) -> Ran {
    let next = result["next"].as_str().unwrap_or_else(|| panic!("nothing is next in {result}"));
    let words: Vec<_> = next.strip_prefix("git ").unwrap().split(' ').collect();
    scratch.try_git(dir, &[&words, flags].concat())
}

/// The id and the number of hand-offs of each invocation of this kind.
fn invocations(entries: &[Value], kind: &str) -> Vec<(String, usize)> {
    let ids = entries.iter().filter(|entry| entry["effect"]["kind"] == kind);
    let with_count = |id: &Value| {
        let is_handoff = |it: &&Value| it["event"] == "handed-off" && it["invocation"] == *id;
        (id.as_str().unwrap().to_owned(), entries.iter().filter(is_handoff).count())
    };
    ids.map(|entry| with_count(&entry["invocation"])).collect()
}

fn handoffs(project: &Project, kind: &str) -> Vec<usize> {
    invocations(&project.entries(), kind).into_iter().map(|(_, count)| count).collect()
}

/// `log --invocation --json` of the first invocation of this kind.
fn capture(project: &Project, kind: &str) -> Value {
    let (id, _) = &invocations(&project.entries(), kind)[0];
    project.autoforge("work", &["log", "--invocation", id, "--json"]).expect(0).json()
}

/// The one replacement is on the remote, and is the work of this run of the agent.
#[track_caller]
fn assert_published(project: &Project, run: usize) {
    let [branch] = &project.published()[..] else { panic!("{:?}", project.published()) };
    let content = project.git("remote.git", &["show", &format!("{branch}:cart.txt")]);
    assert_eq!(content, format!("correct, in attempt 2 run {run}"));
}

#[track_caller]
fn assert_gapless(entries: &[Value]) {
    let numbers: Vec<_> = entries.iter().map(|entry| entry["seq"].clone()).collect();
    assert_eq!(numbers, (1..=entries.len()).map(|seq| json!(seq)).collect::<Vec<_>>());
}

/// Puts a script in front of git. It can run the real one as `"$GIT" "$@"`, and autoforge is
/// `$PPID`. If the script comes to its end, git runs as usual.
fn intercept_git(scratch: &Scratch, script: &str) {
    let (git, root) = (which::which("git").unwrap(), scratch.path(""));
    let (git, root) = (git.display(), root.display());
    scratch
        .script("bin/git", &format!("GIT='{git}' ROOT='{root}'\n{script}\nexec \"$GIT\" \"$@\""));
}
