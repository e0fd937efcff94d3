//! Pull requests that are stacked on the one that is replaced.

use super::stuck::{Stuck, for_each};
use crate::support::github::{AUTHOR, Fault, OUTSIDER, When};
use crate::support::run;

/// Opens a pull request with one commit on top of `old`.
fn stack(stuck: &Stuck, branch: &str) -> u64 {
    stuck.hub.set_branch(branch, &stuck.hub.tip("old").unwrap());
    stuck.hub.commit(branch, "Add discounts", &[("discounts.txt", "a tenth\n")]);
    stuck.hub.open_pull_onto(AUTHOR, branch, "old", "Discounts", "")
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn each_gets_one_comment_whose_commands_move_it() {
    let stuck = Stuck::new();
    let [first, second, locked] = ["first", "second", "locked"].map(|it| stack(&stuck, it));
    let comment_on = |number| When::request("POST", &format!("/issues/{number}/comments"));
    stuck.hub.fault(comment_on(first), Fault::DoneThenStatus(502));
    stuck.hub.fault(comment_on(second), Fault::QuotaSpent(3000));
    stuck.hub.fault(comment_on(locked).always(), Fault::Status(403));
    stuck.replan().expect(4);
    let done = stuck.resume();
    let replacement = stuck.assert_replaced(&done);
    assert!(done.json()["warnings"].to_string().contains("could not comment on #5"), "{done:#?}");
    for item in [first, second].map(|number| stuck.hub.item(number)) {
        assert_eq!((item.comments.len(), item.pull().base.as_str()), (1, "old"));
    }

    let comment = stuck.hub.item(first).comments.remove(0).body;
    let commands = comment.split("```").nth(1).unwrap().strip_prefix("sh\n").unwrap();
    let (git, gh) = commands.trim_end().rsplit_once('\n').unwrap();
    assert_eq!(gh, format!("gh pr edit {first} --base {}", replacement.pull().branch));
    stuck.hub.clone_to("theirs");
    stuck.git("theirs", &["switch", "--quiet", "first"]);
    run(stuck.command("theirs", "sh").args(["-ec", git]), "").expect(0);
    assert_eq!(stuck.hub.tip("first"), Some(stuck.git("theirs", &["rev-parse", "HEAD"])));
    assert_eq!(stuck.git("theirs", &["rev-parse", "HEAD^"]), replacement.pull().head);
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn nobody_is_told_if_the_old_one_stays_open_or_only_shares_its_branchs_name() {
    for_each([true, false], |keeps_old| {
        let stuck =
            Stuck::from_branch(&if keeps_old { "old".into() } else { format!("{OUTSIDER}:old") });
        if !keeps_old {
            stuck.hub.commit("old", "Something else", &[("else.txt", "else\n")]);
        }
        let other = stack(&stuck, "on-top");
        let mut args = vec!["replan", "2", "--yes", "--json"];
        args.extend(keeps_old.then_some("--keep-old"));
        let done = stuck.autoforge("work", &args);
        stuck.assert_linked(&done);
        assert_eq!(done.stderr.contains("Stacked on"), keeps_old, "{done:#?}");
        assert_eq!(stuck.hub.item(other).comments, []);
    });
}
