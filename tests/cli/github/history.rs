//! A task that is replanned more than once.

use serde_json::json;

use super::stuck::{REPLACEMENT, SOURCE, Stuck, Write, for_each};
use crate::support::github::REVIEWER;
use crate::support::replan::{agent_runs, given};

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_second_replan_carries_the_history_and_a_third_asks_for_a_person() {
    for_each([["work", "work"], ["second", "third"], ["second", "work"]], |clones| {
        let stuck = Stuck::new();
        stuck.assert_replaced(&stuck.replan());
        let replan = |clone: &str, args: &[&str]| {
            if !stuck.path(clone).exists() {
                stuck.hub.clone_to(clone);
            }
            stuck.autoforge(clone, &[&["replan", "--yes", "--json"], args].concat())
        };
        let url = |number| format!("https://github.com/acme/shop/pull/{number}");

        stuck.hub.round(REPLACEMENT, REVIEWER, &["Cents overflow"]);
        let second = replan(clones[0], &["3"]).expect(0).json();
        assert_eq!(second["task"], "issue-1");
        assert_eq!([&second["execution_attempt"], &second["escalation_count"]], [3, 2]);
        assert_eq!(second["superseded"], json!([url(2), url(3)]));
        let findings = given(&stuck, 2, "findings.json").to_string();
        assert!(findings.contains("Floats lose cents") && findings.contains("Cents overflow"));

        stuck.hub.round(4, REVIEWER, &["Taxes are missing"]);
        let writes = stuck.hub.writes();
        replan(clones[1], &["4"]).expect(3).says("needs a person").says("--force");
        assert_eq!((stuck.hub.writes(), agent_runs(&stuck)), (writes, 2));

        let third = replan(clones[1], &["4", "--force"]).expect(0).json();
        assert_eq!([&third["execution_attempt"], &third["escalation_count"]], [4, 3]);
        assert_eq!(third["superseded"], json!([url(2), url(3), url(4)]));
        assert_eq!(given(&stuck, 3, "request.json")["historical_finding_count"], 3);
        let open = stuck.hub.pulls().into_iter().filter(|it| it.open).map(|it| it.number);
        assert_eq!(Vec::from_iter(open), [5]);
    });
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn an_open_replacement_from_another_clone_stops_a_second() {
    let stuck = Stuck::new();
    let waiting = stuck.autoforge("work", &["replan", "2", "--json"]).expect(3);
    stuck.hub.clone_to("quick");
    stuck.hub.clone_to("slow");
    stuck.autoforge("quick", &["replan", "2", "--yes", "--keep-old"]).expect(0);

    stuck.autoforge("slow", &["replan", "2", "--yes"]).expect(3).says("/pull/3").says("--force");
    let pause = stuck.follow_hint(&waiting, "--yes").expect(3).says("/pull/3");
    assert_eq!((stuck.sent(Write::Open), agent_runs(&stuck)), (1, 2));
    assert!(stuck.hub.item(SOURCE).open);

    stuck.follow_hint(&pause, "--force").expect(0);
    assert_eq!(stuck.replacements().len(), 2);
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn markers_still_work_after_the_repository_is_renamed() {
    let stuck = Stuck::new();
    stuck.autoforge("work", &["replan", "2", "--yes", "--keep-old"]).expect(0);
    stuck.hub.rename("emporium/store");
    stuck.hub.clone_to("second");
    stuck.autoforge("second", &["replan", "2"]).expect(3).says("already an open replacement");
    stuck.autoforge("second", &["replan", "3", "--dry-run"]).expect(0).says("Floats lose cents");
}
