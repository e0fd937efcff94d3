//! Kills and lost replies at each write to a real Gitea. `github::crashes` and
//! `github::failed_writes` do the same to the stand-in.

use std::collections::BTreeSet;
use std::process::Stdio;

use super::site::{LABEL, Site};
use super::{OLD, Shop};
use crate::support::gitea::{Fault, Gitea, Proxy, eventually};
use crate::support::{AUTOFORGE, Ran};

const REPLAN_WRITES: [&str; 4] =
    ["POST git-receive-pack", "POST pulls", "POST issues/2/comments", "PATCH pulls/2"];

/// A replan and its undoing, in which the first of each write that `breaks` picks has the fault.
fn replace_and_undo(fault: Fault, breaks: fn(&str) -> bool) -> (Shop<Gitea>, Vec<String>) {
    let mut shop = Shop::<Gitea>::stuck("[publish]\nlabels = ['area/*']\n");
    shop.site.decorate(OLD);
    let proxy = Proxy::start(&mut shop.scratch);
    let break_each_once = || {
        let mut seen = BTreeSet::new();
        proxy.on_write(move |write| {
            (breaks(write) && seen.insert(write.to_owned())).then_some(fault)
        });
    };

    break_each_once();
    let done = finish(&shop, &proxy, &["replan", "2"], &["replan", "--continue"]);
    let replacement = shop.assert_replaced(&done);
    assert_eq!(replacement.labels, [LABEL]);
    assert_eq!(shop.site.conversation(OLD).len(), 1);
    let branches = shop.git("work", &["ls-remote", "origin", "refs/heads/autoforge/*"]);
    assert_eq!(branches.lines().count(), 1, "{branches}");
    let writes = proxy.writes();
    for write in REPLAN_WRITES {
        assert!(writes.iter().any(|it| it == write), "{write} bypassed the proxy: {writes:#?}");
    }

    break_each_once();
    let undo = ["replan", "--undo", "issue-1"];
    finish(&shop, &proxy, &undo, &undo).expect(0);
    assert_eq!(shop.open_pulls(), [OLD]);
    assert_eq!(shop.site.conversation(replacement.number).len(), 1);
    (shop, writes)
}

/// Runs `first`, and then `again` for as long as autoforge has to be killed in a write that hangs.
fn finish(shop: &Shop<Gitea>, proxy: &Proxy, first: &[&str], again: &[&str]) -> Ran {
    for args in std::iter::once(first).chain([again; 20]) {
        let mut command = shop.command("work", AUTOFORGE);
        command.args(args).args(["--yes", "--json"]).stdin(Stdio::null());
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

/// How often each of [`REPLAN_WRITES`] was sent, in a replan that made no duplicate.
fn times_sent(fault: Fault) -> [usize; 4] {
    let (shop, writes) = replace_and_undo(fault, |_| true);
    assert_eq!(shop.site.pulls().len(), 2);
    REPLAN_WRITES.map(|write| writes.iter().filter(|it| *it == write).count())
}

#[test]
#[ignore = "needs gitea; run scripts/test"]
fn after_a_kill_before_each_write_it_is_sent_again() {
    assert_eq!(times_sent(Fault::Hang), [2; 4]);
}

#[test]
#[ignore = "needs gitea; run scripts/test"]
fn after_a_kill_behind_each_write_none_is_repeated() {
    assert_eq!(times_sent(Fault::DoneThenHang), [1; 4]);
}

#[test]
#[ignore = "needs gitea; run scripts/test"]
fn a_write_whose_reply_is_lost_is_not_repeated() {
    assert_eq!(times_sent(Fault::DoneThenCut), [1; 4]);
}

#[test]
#[ignore = "needs gitea; run scripts/test"]
fn a_create_that_arrives_together_with_its_repetition_leaves_one_replacement() {
    let (_, writes) = replace_and_undo(Fault::Late, |write| write == "POST pulls");
    assert_eq!(writes.iter().filter(|it| *it == "POST pulls").count(), 2);
}
