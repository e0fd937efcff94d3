//! A replan in a repository that has very many open pull requests.

use super::stuck::{SOURCE, Stuck};
use crate::support::github::{Fault, When};

#[test]
#[ignore = "needs gh; run scripts/test"]
fn two_thousand_open_pull_requests_cost_at_most_five_calls_more_than_ten() {
    let [few, many] = [10, 2000].map(|open| {
        let stuck = Stuck::new();
        stuck.hub.open_many_pulls(open - 1);
        stuck.assert_replaced(&stuck.replan());
        stuck.hub.log().len()
    });
    println!("{few} calls with ten, {many} with 2,000");
    assert!(many <= few + 5, "{many} against {few}");
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_replacement_that_is_not_among_the_newest_is_still_found() {
    let stuck = Stuck::new();
    stuck.assert_replaced(&stuck.replan());
    stuck.hub.reopen(SOURCE, "author");
    stuck.hub.open_many_pulls(5);
    stuck.hub.state().page_size = 4;
    // This clone has no journal, so only the forge can tell it.
    stuck.hub.clone_to("other");
    let replan = || stuck.autoforge("other", &["replan", "2", "--yes"]);
    replan().says("/pull/3 is already an open replacement");
    stuck.hub.fault(When::request("POST", "/graphql").always(), Fault::Status(403));
    replan().says("/pull/3 is already an open replacement");
    assert_eq!(stuck.replacements().len(), 1);
}
