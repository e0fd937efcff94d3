//! The question before publishing, and the look at the old change that follows it.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::FromRawFd;
use std::process::Stdio;
use std::ptr::null_mut;

use super::text;
use crate::support::replan::{Project, agent_runs, given};
use crate::support::{AUTOFORGE, Ran};

/// The user's end of a new pseudo-terminal, and the program's.
fn open_terminal() -> (File, File) {
    let (mut ours, mut theirs) = (0, 0);
    // SAFETY: the two descriptors are written only on success, and nothing else owns them.
    let ends = unsafe {
        assert_eq!(libc::openpty(&mut ours, &mut theirs, null_mut(), null_mut(), null_mut()), 0);
        (File::from_raw_fd(ours), File::from_raw_fd(theirs))
    };
    // Unlike the originals, the copies are not inherited by every other test's children.
    (ends.0.try_clone().unwrap(), ends.1.try_clone().unwrap())
}

fn read_question(terminal: &mut File, shown: &mut Vec<u8>) {
    let (before, mut byte) = (shown.len(), [0]);
    let questions = ["? [y/N] ", "Guidance, on one line: "];
    while !questions.iter().any(|it| shown[before..].ends_with(it.as_bytes())) {
        let is_open = terminal.read(&mut byte).is_ok_and(|length| length == 1);
        assert!(is_open, "it never asked:\n{}", String::from_utf8_lossy(shown));
        shown.extend(byte);
    }
}

/// Runs with a terminal on stdin and stderr. `reply` is called once the question is on it, and
/// gives a line for each time it is asked. The result's stderr is what was shown until the last.
pub fn on_terminal(project: &Project, args: &[&str], reply: impl FnOnce() -> &'static str) -> Ran {
    let (mut terminal, theirs) = open_terminal();
    let mut command = project.command("work", AUTOFORGE);
    command.args(args).stdin(theirs.try_clone().unwrap()).stderr(theirs).stdout(Stdio::piped());
    let child = command.spawn().unwrap();
    drop(command);
    let mut shown = Vec::new();
    read_question(&mut terminal, &mut shown);
    for (index, line) in reply().split_inclusive('\n').enumerate() {
        if index > 0 {
            read_question(&mut terminal, &mut shown);
        }
        terminal.write_all(line.as_bytes()).unwrap();
    }
    std::thread::spawn(move || std::io::copy(&mut terminal, &mut std::io::sink()));
    let stderr = String::from_utf8_lossy(&shown).into_owned();
    Ran { stderr, ..child.wait_with_output().unwrap().into() }
}

#[test]
fn on_a_terminal_it_shows_the_change_and_only_a_yes_publishes() {
    let project = Project::new("work; result");
    let mut ran = on_terminal(&project, &Project::replan_arguments(&[]), || "n\n").expect(3);
    for part in [
        "Title: Total the cart in cents",
        "1 commit on",
        "cart.txt | 2",
        "Validation: 1 command passed",
        "you chose not to publish yet",
    ] {
        ran = ran.says(part);
    }
    for unsure in ["\n", "\x04"] {
        on_terminal(&project, &["replan", "--continue"], || unsure).expect(3);
    }
    project.assert_nothing_published();

    on_terminal(&project, &["replan", "--continue"], || "Y\n").expect(0);
    assert_eq!((agent_runs(&project), project.published().len()), (1, 1));
}

#[test]
fn a_source_that_moves_while_the_question_waits_is_noticed() {
    let project = Project::new("work; result");
    let reply = || {
        project.push_from_elsewhere("old");
        "y\n"
    };
    on_terminal(&project, &Project::replan_arguments(&[]), reply).expect(3).says("new commits");
    project.assert_nothing_published();
}

#[test]
fn with_no_terminal_it_pauses_whatever_is_piped_in() {
    let project = Project::new("work; result");
    let arguments = Project::replan_arguments(&["--json"]);
    let task = project.autoforge_with_input("work", &arguments, "y\n").expect(3).json();
    assert_eq!(task["stage"], "accepted");
    assert_eq!(task["next"], "git autoforge replan --continue task-cart --yes");
    project.assert_nothing_published();

    project.type_next(&task, &[]).expect(0);
    assert_eq!((agent_runs(&project), project.published().len()), (1, 1));
}

#[test]
fn force_lets_pass_only_the_head_that_the_user_was_shown() {
    let project = Project::new("work; result");
    project.replan(&[]).expect(3);
    let first = project.push_from_elsewhere("old");
    let task = project.resume(&["--yes", "--json"]).expect(3).json();
    assert!(text(&task, "reason").contains(&first[..10]));

    let second = project.push_from_elsewhere("old");
    project.type_next(&task, &[]).expect(3).says(&second[..10]);
    project.assert_nothing_published();
    project.type_next(&task, &[]).expect(0);
    assert_eq!(project.published().len(), 1);
}

#[test]
fn force_given_in_advance_gets_past_a_moved_source() {
    let project = Project::new("work; result");
    project.replan(&[]).expect(3);
    project.push_from_elsewhere("old");
    project.resume(&["--yes", "--force"]).expect(0);
}

#[test]
fn a_source_that_is_merged_meanwhile_rejects_its_replacement() {
    let project = Project::new("work; result");
    project.replan(&[]).expect(3);
    project.git("remote.git", &["update-ref", "refs/heads/main", "old"]);
    project.resume(&["--yes", "--force"]).expect(1).says("old was merged");
    project.assert_nothing_published();
}

#[test]
fn a_branch_that_someone_else_made_is_never_adopted() {
    for is_at_our_commit in [false, true] {
        let project = Project::new("work; result");
        let task = project.replan(&["--json"]).expect(3).json();
        let commit = if is_at_our_commit { text(&task, "head") } else { "old" };
        let refspec = format!("{commit}:refs/heads/{}", text(&task, "branch"));
        project.git("work", &["push", "--quiet", "origin", &refspec]);
        let before = project.git("remote.git", &["for-each-ref"]);

        let paused = project.resume(&["--yes", "--json"]).expect(3).says("not be adopted").json();
        project.resume(&["--force"]).expect(3);
        project.type_next(&paused, &[]).expect(0).says("nothing was published");
        assert_eq!(project.git("remote.git", &["for-each-ref"]), before);
    }
}

#[test]
fn the_evidence_comes_first_and_the_description_and_diff_can_be_viewed() {
    let project = Project::new("commit bell.txt \"$(printf 'a\\033[2Jb')\"; work; result");
    let shown =
        on_terminal(&project, &Project::replan_arguments(&[]), || "v\nd\ny\n").expect(0).stderr;
    let parts =
        ["Findings: 0 proven", "Title: ", "A fresh reimplementation.", "+correct, in attempt 2"];
    let places =
        parts.map(|part| shown.find(part).unwrap_or_else(|| panic!("no {part} in\n{shown}")));
    assert!(places.is_sorted() && !shown.contains("\x1b[2J"), "{shown}");
    assert_eq!(project.published().len(), 1);
}

#[test]
fn guidance_at_the_question_sends_the_work_back_and_asks_again() {
    let project = Project::new("work; result");
    let reply = || "g\n\ng\nCall the exception CartError, as we agreed on the issue in the spring of last year.\ny\n";
    on_terminal(&project, &Project::replan_arguments(&[]), reply)
        .expect(0)
        .says("g: give the agent guidance");
    let guidance = &given(&project, 2, "request.json")["guidance"];
    assert_eq!(guidance[0], reply().lines().nth(3).unwrap());
    let cart =
        project.git("remote.git", &["show", &format!("{}:cart.txt", project.published()[0])]);
    assert!(cart.ends_with("run 2"), "{cart}");
}

#[test]
fn an_undo_asks_and_only_a_yes_starts_it() {
    let project = Project::new("work; result");
    project.replan(&["--yes"]).expect(0);
    let before = project.entries();
    on_terminal(&project, &["replan", "--undo"], || "\n").expect(3).says("Undo it?");
    assert_eq!(project.entries(), before);
    on_terminal(&project, &["replan", "--undo"], || "Y\n").expect(0).says("no longer replaces");
    assert_eq!(project.events().last().unwrap(), "undone");
}
