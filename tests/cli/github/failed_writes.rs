//! How each failure of a write reaches us through the real gh and git. What follows from each, at
//! each write, is in simulation/scenarios/failed_writes.rs.

use super::stuck::{SOURCE, Stuck, Write, for_each};
use crate::support::github::{Fault, REPOSITORY, When};

/// One fault for each of [`Write::ALL`].
fn with_faults(faults: [Fault; 3]) -> Stuck {
    let stuck = Stuck::with_installed_gh();
    if faults.iter().any(|fault| matches!(fault, Fault::Hang | Fault::DoneThenHang)) {
        stuck.configure("forge.timeout", "5s");
    }
    for (write, fault) in Write::ALL.into_iter().zip(faults) {
        stuck.hub.fault(write.when(), fault);
    }
    stuck
}

/// Runs `instead` in place of the first real push, with the real git as `$git`.
fn spoil_the_push(stuck: &Stuck, instead: &str) {
    let (git, once) = (stuck.provide("git"), stuck.path("push-was-spoilt"));
    let script = format!(
        "git='{}'\ncase \"$*\" in *' push '*--force-with-lease*)\n\
         if mkdir '{}' 2>/dev/null; then {instead}; fi\nesac\nexec \"$git\" \"$@\"",
        git.display(),
        once.display()
    );
    stuck.script("bin/git", &script);
}

const HANG_UP: &str = "echo 'fatal: the remote end hung up unexpectedly' >&2; exit 128";

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_write_that_was_lost_is_sent_again() {
    let stuck = with_faults([Fault::Cut, Fault::Hang, Fault::Status(500)]);
    spoil_the_push(&stuck, HANG_UP);
    stuck.assert_replaced(&stuck.replan().says("hung up"));
    assert_eq!(Write::ALL.map(|write| stuck.sent(write)), [2; 3]);
    assert_eq!(stuck.entries().iter().filter(|entry| entry["count"] == 2).count(), 4);
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_write_whose_answer_was_lost_is_found_and_not_sent_again() {
    use Fault::*;
    let replans = [[DoneThenHang, DoneThenStatus(502), DoneThenCut], [DoneThenGarbled; 3]];
    for_each(replans, |faults| {
        let stuck = with_faults(faults);
        spoil_the_push(&stuck, &format!("\"$git\" \"$@\" >/dev/null; {HANG_UP}"));
        stuck.assert_replaced(&stuck.replan().says("hung up"));
        assert_eq!(Write::ALL.map(|write| stuck.sent(write)), [1; 3]);
    });
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_refusal_pauses_a_long_rate_limit_is_exit_4_and_a_short_one_is_waited_out() {
    let stuck = with_faults([Fault::Status(422), Fault::QuotaSpent(3000), Fault::RetryAfter(1)]);
    stuck.replan().expect(3).says("422");
    let pause = stuck.resume().expect(4).says("rate limit is reached until");
    assert!(stuck.hub.item(SOURCE).open);
    stuck.assert_replaced(&stuck.follow_hint(&pause, "--continue").says("rate limit"));
    assert_eq!(Write::ALL.map(|write| stuck.sent(write)), [2; 3]);
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn abort_prints_what_went_out_and_what_is_in_doubt() {
    let stuck = Stuck::new();
    stuck.hub.fault(Write::Comment.when(), Fault::Cut);
    stuck.hub.before(Write::Comment.when(), |hub| hub.fault(When::any(), Fault::QuotaSpent(3000)));
    stuck.replan().expect(4);
    let writes = stuck.hub.writes();
    let aborted = stuck.autoforge("work", &["replan", "--abort"]).expect(0);
    aborted.says(&stuck.branches_in(REPOSITORY)[0]).says("/pull/3").says("In doubt");
    assert_eq!(stuck.hub.writes(), writes);
    assert!(stuck.hub.pulls().iter().all(|it| it.open));
}
