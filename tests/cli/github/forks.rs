//! Which repository a fork's clone works against, and remotes that `insteadOf` abbreviates.

use serde_json::{Value, json};

use super::stuck::{SOURCE, Stuck, for_each};
use crate::support::Ran;
use crate::support::github::{Fault, OPERATOR, When};

const FORK: &str = "git@github.com:operator/shop.git";
const THEIRS: &str = "https://github.com/acme/shop/pull/2";
const OURS: &str = "https://github.com/operator/shop/pull/2";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Parent {
    /// A remote with that name.
    Upstream,
    /// No remote, only what `gh repo set-default` writes then.
    Resolved,
}

/// A contributor's clone of their fork, from which the stuck pull request comes.
fn in_a_fork(parent: Parent) -> Stuck {
    let mut stuck = Stuck::from_branch("operator:old");
    stuck.hub.revoke_push_access();
    stuck.hub.state().item(SOURCE).author = OPERATOR.into();
    stuck.user_runs(&["remote", "set-url", "origin", FORK]);
    stuck.user_runs(match parent {
        Parent::Upstream => &["remote", "add", "upstream", "https://github.com/acme/shop.git"],
        Parent::Resolved => &["config", "remote.origin.gh-resolved", "acme/shop"],
    });
    stuck
}

#[track_caller]
fn status(stuck: &Stuck, args: &[&str]) -> Ran {
    stuck.autoforge("work", &[&["status", "--json"], args].concat()).expect(0)
}

fn first(ran: &Ran, field: &str) -> Value {
    ran.json()["pull_requests"][0][field].clone()
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_forks_clone_lists_and_replaces_its_parents_pull_requests() {
    for_each([(Parent::Upstream, "2"), (Parent::Resolved, "origin/old")], |(parent, target)| {
        let stuck = in_a_fork(parent);
        let why = match parent {
            Parent::Upstream => "using acme/shop, because origin (operator/shop) is its fork",
            Parent::Resolved => "using acme/shop, because you made it",
        };
        let list = status(&stuck, &[]).says(why);
        assert_eq!(list.json()["repository"], "acme/shop");
        assert_eq!(first(&list, "next"), "gh pr view 2 --comments");
        for name in ["2", "old", THEIRS] {
            let one = status(&stuck, &[name]);
            assert_eq!((first(&one, "url"), &one.json()["warnings"]), (json!(THEIRS), &json!([])));
        }
        stuck.autoforge("work", &["doctor"]).says(why).says("a push to operator/shop works");

        stuck.autoforge("work", &["replan", target]).expect(3).says(why);
        // From here on only the journal says where the task is.
        stuck.hub.open_pull_in_fork(OPERATOR, "idea", true);
        assert_eq!(stuck.assert_replaced(&stuck.resume()).pull().owner, OPERATOR);
        assert_eq!(
            first(&status(&stuck, &["issue-1"]), "url"),
            "https://github.com/acme/shop/pull/3"
        );
    });
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_number_that_the_fork_has_keeps_its_meaning() {
    for_each([Parent::Upstream, Parent::Resolved], |parent| {
        let stuck = in_a_fork(parent);
        for branch in ["one", "two"] {
            stuck.hub.open_pull_in_fork(OPERATOR, branch, false);
        }
        assert_eq!(first(&status(&stuck, &["2"]).says("give that URL"), "url"), OURS);
        let plan = |target| stuck.autoforge("work", &["replan", target, "--dry-run"]);
        assert!(!plan("2").says(&format!("#2 means {OURS}")).stdout.contains("Floats"));

        assert_eq!(first(&status(&stuck, &[]), "next"), format!("gh pr view {THEIRS} --comments"));
        plan(THEIRS).expect(0).says("Floats lose cents");
    });
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn upstream_is_not_used_unless_origin_is_its_fork_and_has_nothing_open() {
    let mut stuck = in_a_fork(Parent::Upstream);
    let listed = |stuck: &Stuck| status(stuck, &[]).json()["repository"].clone();
    for setting in [["remote.origin.gh-resolved", "base"], ["autoforge.forge.remote", "origin"]] {
        stuck.user_runs(&[&["config"], &setting[..]].concat());
        let ran = stuck.autoforge("work", &["status"]).expect(0);
        ran.says("No open pull request in operator/shop").says("status -R acme/shop");
        stuck.user_runs(&["config", "--unset", setting[0]]);
    }

    let unrelated = stuck.hub.fork("someone");
    stuck.user_runs(&["remote", "set-url", "upstream", &unrelated]);
    assert_eq!(listed(&stuck), "operator/shop");
    stuck.user_runs(&["remote", "set-url", "upstream", "https://github.com/acme/shop"]);

    stuck.hub.fault(When::request("GET", "/operator/shop/pulls"), Fault::Status(403));
    assert_eq!(status(&stuck, &[]).says("may be meant").json()["repository"], "operator/shop");

    assert_eq!(listed(&stuck), "acme/shop");
    stuck.hub.open_pull_in_fork(OPERATOR, "idea", true);
    assert_eq!(listed(&stuck), "operator/shop");
    stuck.autoforge("work", &["status", "2"]).expect(2).says("no such task or pull request");
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_run_of_the_parents_issue_opens_its_pull_request_there() {
    let stuck = in_a_fork(Parent::Upstream);
    stuck.hub.close(SOURCE, OPERATOR);
    let agent = r#"[ "$AUTOFORGE_PHASE" = IMPLEMENT ] || exit 9; work; result"#;
    crate::support::replan::set_agent(&stuck, agent);
    stuck.autoforge("work", &["run", "1", "--yes"]).says("using acme/shop").says("exit status 9");
    assert_eq!(stuck.replacements()[0].pull().owner, OPERATOR);
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_shorthand_names_the_repository_that_git_would_reach() {
    let mut stuck = Stuck::new();
    for (base, shorthand, url) in [
        ("https://github.com/", "hub:", "hub:acme/shop"),
        ("git@github.com:acme/", "hub:work/", "hub:work/shop.git"),
        ("https://github.com/acme/shop", "the-shop", "the-shop"),
    ] {
        stuck.user_runs(&["config", &format!("url.{base}.insteadOf"), shorthand]);
        stuck.user_runs(&["remote", "set-url", "origin", url]);
        assert_eq!(first(&status(&stuck, &[]), "url"), THEIRS, "{url}");
    }
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_fork_is_named_in_full_and_maintainers_get_no_access_that_cannot_be_granted() {
    let stuck = in_a_fork(Parent::Upstream);
    stuck.hub.fault(When::request("POST", "/pulls"), Fault::Status(422));
    stuck.assert_replaced(&stuck.replan());
    let mut log = stuck.hub.log();
    log.retain(|it| it.request.is_write() && it.request.path.ends_with("/pulls"));
    let sent = log.iter().map(|it| &it.request.body);
    let sent = sent.map(|body| json!([body["head_repo"], body["maintainer_can_modify"]]));
    assert_eq!(Value::from_iter(sent), json!([["operator/shop", null], ["operator/shop", false]]));
    assert_eq!(crate::support::github::schema::departures(&log), [""; 0]);
}
