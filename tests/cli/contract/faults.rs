//! Kills and lost replies at each write to a real Gitea. `github::crashes` and
//! `github::failed_writes` do the same to the stand-in.

use std::collections::BTreeSet;
use std::process::Stdio;

use super::site::{LABEL, Site};
use super::{OLD, Shop};
use crate::support::gitea::{Fault, Gitea, Proxy, eventually};
use crate::support::github::{AUTHOR, REVIEWER};
use crate::support::replan::set_agent;
use crate::support::{AUTOFORGE, Ran};

const REPLAN_WRITES: [&str; 4] =
    ["POST git-receive-pack", "POST pulls", "POST issues/2/comments", "PATCH pulls/2"];
/// The first was also the replan's.
const UNDO_WRITES: [&str; 3] = ["PATCH pulls/2", "POST issues/3/comments", "PATCH pulls/3"];
const FIX_WRITES: [&str; 2] = ["POST git-receive-pack", "POST pulls/2/reviews"];

/// From now on, the first of each write that `breaks` picks has the fault.
fn break_each_once(proxy: &Proxy, fault: Fault, breaks: fn(&str) -> bool) {
    let mut seen = BTreeSet::new();
    proxy.on_write(move |write| (breaks(write) && seen.insert(write.to_owned())).then_some(fault));
}

fn count(proxy: &Proxy, write: &str) -> usize {
    proxy.writes().iter().filter(|it| *it == write).count()
}

/// A replan that ends with one replacement, one comment and one branch, in spite of the faults.
fn replace(fault: Fault, breaks: fn(&str) -> bool) -> (Shop<Gitea>, Proxy, Ran) {
    let mut shop = Shop::<Gitea>::stuck("[publish]\nlabels = ['area/*']\n");
    shop.site.decorate(OLD);
    let proxy = Proxy::start(&mut shop.scratch);
    break_each_once(&proxy, fault, breaks);

    let done = finish(&shop, &proxy, &["replan", "2"], &["replan", "--continue"]);
    let replacement = shop.assert_replaced(&done);
    assert_eq!(
        [replacement.labels, replacement.assignees, replacement.reviewers],
        [[LABEL], [AUTHOR], [REVIEWER]]
    );
    assert_eq!(shop.site.conversation(OLD).len(), 1);
    let branches = shop.git("work", &["ls-remote", "origin", "refs/heads/autoforge/*"]);
    assert_eq!(branches.lines().count(), 1, "{branches}");
    (shop, proxy, done)
}

/// Runs `first`, and then `again` for as long as autoforge has to be killed in a write that hangs.
fn finish(shop: &Shop<Gitea>, proxy: &Proxy, first: &[&str], again: &[&str]) -> Ran {
    for args in std::iter::once(first).chain([again; 20]) {
        let yes = Some("--yes").filter(|_| args[0] != "findings");
        let mut command = shop.command("work", AUTOFORGE);
        command.args(args).args(yes).arg("--json").stdin(Stdio::null());
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        eventually(|| proxy.has_hung() || child.try_wait().unwrap().is_some());
        child.kill().unwrap();
        // A git that outlives autoforge ends with its connection.
        proxy.release();
        let ran = Ran::from(child.wait_with_output().unwrap());
        if ran.code.is_some() {
            return ran;
        }
    }
    panic!("it makes no progress: {:#?}", proxy.writes());
}

/// Breaks each write of a replan and of its undoing. Each that must not be done twice is sent
/// `times` times.
fn replace_and_undo(fault: Fault, times: usize) {
    let (shop, proxy, _) = replace(fault, |_| true);
    assert_eq!(shop.site.pulls().len(), 2);
    assert_eq!(REPLAN_WRITES.map(|write| count(&proxy, write)), [times; 4]);

    break_each_once(&proxy, fault, |_| true);
    let undo = ["replan", "--undo", "issue-1"];
    finish(&shop, &proxy, &undo, &undo).expect(0);
    assert_eq!(shop.open_pulls(), [OLD]);
    assert_eq!(shop.site.conversation(3).len(), 1);
    assert_eq!(UNDO_WRITES.map(|write| count(&proxy, write)), [2 * times, times, times]);
}

/// The same for the push of a fix, and the reply in the thread that asked for it.
fn fix_and_reply(fault: Fault, times: usize) {
    let mut shop = Shop::<Gitea>::stuck("[publish]\nreplies = true\n");
    set_agent(&shop, super::run::AGENT);
    let proxy = Proxy::start(&mut shop.scratch);
    break_each_once(&proxy, fault, |_| true);

    let done = finish(&shop, &proxy, &["run", "--pr", "2"], &["run", "--continue"]).expect(0);
    assert_eq!(done.json()["head"], shop.site.pulls()[0].head);
    assert_eq!(shop.site.replies(OLD).len(), 1, "{done:#?}");
    assert_eq!(FIX_WRITES.map(|write| count(&proxy, write)), [times; 2]);
}

/// The same for the issue that lists a deferred finding, and the comment that links to it.
fn follow_up(fault: Fault, times: usize) {
    let mut shop = Shop::<Gitea>::stuck("");
    let proxy = Proxy::start(&mut shop.scratch);
    break_each_once(&proxy, fault, |_| true);

    let command = ["findings", "2", "--defer", "all", "--follow-up"];
    finish(&shop, &proxy, &command, &command).expect(0);
    assert_eq!(
        (shop.site.list("issues?type=issues").len(), shop.site.conversation(OLD).len()),
        (2, 1)
    );
    let writes = ["POST issues", "POST issues/2/comments"];
    assert_eq!(writes.map(|write| count(&proxy, write)), [times; 2]);
}

#[test]
#[ignore = "needs gitea; run scripts/test"]
fn after_a_kill_before_each_write_it_is_sent_again() {
    replace_and_undo(Fault::Hang, 2);
    fix_and_reply(Fault::Hang, 2);
    follow_up(Fault::Hang, 2);
}

#[test]
#[ignore = "needs gitea; run scripts/test"]
fn after_a_kill_behind_each_write_none_is_repeated() {
    replace_and_undo(Fault::DoneThenHang, 1);
    fix_and_reply(Fault::DoneThenHang, 1);
    follow_up(Fault::DoneThenHang, 1);
}

#[test]
#[ignore = "needs gitea; run scripts/test"]
fn a_write_whose_reply_is_lost_is_not_repeated() {
    replace_and_undo(Fault::DoneThenCut, 1);
    fix_and_reply(Fault::DoneThenCut, 1);
    follow_up(Fault::DoneThenCut, 1);
}

#[test]
#[ignore = "needs gitea; run scripts/test"]
fn a_create_that_arrives_just_before_its_repetition_is_the_replacement() {
    let (shop, proxy, _) = replace(Fault::Late, |write| write == "POST pulls");
    assert_eq!((count(&proxy, "POST pulls"), shop.site.pulls().len()), (2, 2));
}

#[test]
#[ignore = "needs gitea; run scripts/test"]
fn of_two_creates_that_arrive_together_one_is_closed() {
    // The server accepts both only if neither is stored before the other is checked.
    let mut tries = (0..10).map(|_| replace(Fault::LateTogether, |write| write == "POST pulls"));
    let (.., done) = tries.find(|(shop, ..)| shop.site.pulls().len() == 3).unwrap();
    done.says("is a duplicate of").says("it has been closed");
}
