//! SIGKILL of the real program, whose journal, worktrees and pins must survive it. The product has
//! no switch for this: it is killed while the stand-in holds a request, or by a wrapper around git.
//! A kill at every single step is in simulation/scenarios/crashes.rs.
//!
//! One transaction is killed at each point in turn and continued, so the steps of recovery are
//! killed too. A point is an act, how far the journal had come, and which such act of the run it is.

use std::process::Stdio;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use super::stuck::{CONTINUE, REPLAN, Stuck, TASK, Write, for_each};
use super::undo::{UNDO, undo_writes};
use crate::support::github::{Fault, REPOSITORY, REVIEWER, Request, When};
use crate::support::replan::entries;
use crate::support::{AUTOFORGE, Ran, run};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Side {
    Before,
    After,
}

/// Defines `progress COMMIT`, which counts a journal's entries, less those that a kill can cause.
const PROGRESS: &str = r#"
journal=refs/notes/autoforge/issue-1
progress() {
    "$git" -C "$root/work" grep -h -e '' "$1" 2>/dev/null |
        grep -v -e '"event":"resumed"' -e '"event":"watched"' -e '"event":"handed-off".*"count":[23]' | grep -c .
}"#;

const APPENDS: &str = r#"
*" update-ref "*" $journal "*)
    new=${all#*" $journal "}
    new=${new%% *}
    case $("$git" -C "$root/work" show "$new" | grep '^+{') in
    *'"snapshot":null'*) point=$(progress "$new")-unwatch ;;
    *'"snapshot":{'*) point=$(progress "$new")-watch ;;
    *) point=$(progress "$new") ;;
    esac ;;"#;

const TRANSFERS: &str = r#"
*" ls-remote "*github.com* | *" fetch "*github.com* | *" push "*github.com*)
    for word; do case $word in ls-remote | fetch | push) act=$word-$(progress $journal) ;; esac; done
    echo "$act" >>"$root/acts-of-$PPID"
    point=$act-$(grep -cx "$act" "$root/acts-of-$PPID") ;;"#;

fn shell_prelude(stuck: &Stuck) -> String {
    let (git, root) = (which::which("git").unwrap(), stuck.path(""));
    format!("git='{}' root='{}'{PROGRESS}\n", git.display(), root.display())
}

/// Runs autoforge, and sends it the signal once the request that `when` picks has been served.
fn signal_after(stuck: &Stuck, args: &[&str], when: When, signal: Signal) -> Ran {
    stuck.hub.fault(when, Fault::DoneThenHang);
    let mut command = stuck.command("work", AUTOFORGE);
    command.args(args).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    while child.try_wait().unwrap().is_none() {
        if stuck.hub.has_hung() {
            kill_process(Pid::from_child(&child), signal).unwrap();
            break;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    let ran = child.wait_with_output().unwrap().into();
    stuck.hub.heal();
    ran
}

/// Runs autoforge with these arguments, and perhaps kills it.
type Attempt<'a> = &'a dyn Fn(&[&str]) -> Ran;
/// Takes a transaction to its end, and checks what it left.
type Finish = fn(&Stuck, Attempt<'_>);

fn finish_replan(stuck: &Stuck, attempt: Attempt<'_>) {
    stuck.decorate_source();
    let done =
        until_it_survives(stuck, |kept| attempt(if kept.is_empty() { &REPLAN } else { &CONTINUE }));
    let replacement = stuck.assert_replaced(&done);
    assert_eq!(replacement.labels, ["area/cart"]);
    assert_eq!(replacement.pull().requested_reviewers, [REVIEWER]);
}

/// An undo that is under way is repeated and continued in turn.
fn finish_undo(stuck: &Stuck, attempt: Attempt<'_>) {
    let (before, mut continues) = (stuck.hub.writes().len(), false);
    let done = until_it_survives(stuck, |kept| {
        let is_over = |last: &Value| last["event"] == "done" || last["event"] == "undone";
        continues = !continues && !kept.last().is_some_and(is_over);
        attempt(if continues { &CONTINUE[..] } else { &UNDO })
    });
    stuck.assert_undone(&done);
    let mut writes = stuck.hub.writes().split_off(before);
    writes.dedup();
    assert_eq!(writes, undo_writes());
}

/// `attempt` is given the journal's entries, none of which a kill may lose.
fn until_it_survives(stuck: &Stuck, mut attempt: impl FnMut(&[Value]) -> Ran) -> Ran {
    let mut kept = stuck.entries();
    for _ in 0..200 {
        let ran = attempt(&kept);
        let entries = stuck.entries();
        assert!(entries.starts_with(&kept), "an entry was lost");
        kept = entries;
        if ran.code.is_some() {
            return ran;
        }
    }
    panic!("it makes no headway: {kept:#?}");
}

/// `commands` is a `case` branch that names the `point`. Returns the points at which it was killed.
fn kill_at_each_git(stuck: &Stuck, commands: &str, side: Side, finish: Finish) -> Vec<String> {
    let first = if side == Side::After { r#""$git" "$@""# } else { ":" };
    let wrapper = format!(
        r#"{}all=$* point=
        case $all in {commands}
        esac
        if [ -n "$point" ] && ! grep -qx "$point" "$root/points"; then
            echo "$point" >>"$root/points"
            {first}
            kill -KILL $PPID
            exit 1
        fi
        exec "$git" "$@""#,
        shell_prelude(stuck)
    );
    stuck.write("points", "");
    stuck.script("bin/git", &wrapper);
    finish(stuck, &|args| stuck.autoforge("work", args));
    stuck.read("points").lines().map(String::from).collect()
}

/// How far the journal has come.
fn progress(stuck: &Stuck) -> usize {
    let script = format!("{}progress $journal", shell_prelude(stuck));
    run(stuck.command("", "sh").args(["-c", &script]), "").stdout.trim().parse().unwrap()
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_kill_at_every_journal_append_is_survived() {
    for_each([Side::Before, Side::After], |side| {
        let stuck = Stuck::new();
        let points = kill_at_each_git(&stuck, APPENDS, side, finish_replan);
        let (watches, others): (Vec<_>, Vec<_>) =
            points.iter().cloned().partition(|point| point.ends_with("watch"));
        let every_entry = (1..=progress(&stuck)).map(|entry| entry.to_string());
        assert_eq!(others, Vec::from_iter(every_entry));
        assert!(watches.len() >= 4, "before and after the agent and the validation: {watches:?}");
    });
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_kill_after_every_request_to_the_remote_is_survived() {
    let points = kill_at_each_git(&Stuck::new(), TRANSFERS, Side::After, finish_replan);
    for act in ["ls-remote-", "fetch-", "push-"] {
        assert!(points.iter().filter(|it| it.starts_with(act)).count() >= 2, "{points:?}");
    }
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_kill_after_every_write_to_the_api_is_survived() {
    let stuck = Stuck::new();
    finish_replan(&stuck, &|args| {
        let earlier = stuck.hub.writes();
        let is_new = move |it: &Request| it.is_write() && !earlier.contains(&it.to_string());
        signal_after(&stuck, args, When::matching(is_new), Signal::KILL)
    });
    assert_eq!(Write::ALL.map(|write| stuck.sent(write)), [1; 3]);
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_signal_ends_the_wait_for_a_write_which_is_then_found() {
    let stuck = Stuck::with_installed_gh();
    let stopped = signal_after(&stuck, &REPLAN, Write::Open.when(), Signal::TERM);
    stuck.assert_replaced(&stuck.follow_hint(&stopped.expect(3), "--continue"));
    assert_eq!(stuck.sent(Write::Open), 1);
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn an_undo_survives_a_kill_before_every_journal_append() {
    let stuck = Stuck::replaced();
    let before = progress(&stuck);
    let points = kill_at_each_git(&stuck, APPENDS, Side::Before, finish_undo);
    let every_entry = (before + 1..=progress(&stuck)).map(|entry| entry.to_string());
    assert_eq!(points, Vec::from_iter(every_entry));
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn an_undo_survives_a_kill_after_every_request_to_the_remote_that_shares_its_journal() {
    let stuck = Stuck::replaced();
    stuck.configure("journal.share", "true");
    let points = kill_at_each_git(&stuck, TRANSFERS, Side::After, finish_undo);
    assert!(points.iter().filter(|it| it.starts_with("push-")).count() >= 5, "{points:?}");
    let remote = stuck.hub.bare(REPOSITORY);
    assert_eq!(entries(&stuck, remote.to_str().unwrap(), TASK), stuck.entries());
}
