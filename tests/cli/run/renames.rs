//! A base branch that is renamed on GitHub while the work is under way.

use super::github::Shop;
use super::{Script, phases};
use crate::support::github::When;

#[test]
#[ignore = "needs gh; run scripts/test"]
fn the_default_branch_is_followed() {
    let shop = Shop::new("", Script::reviewing("reviewed"));
    shop.hub.before(When::request("POST", "/pulls"), |hub| hub.rename_branch("main", "trunk"));
    shop.run(&["1", "--yes"]).expect(0).says("the base has changed from main to trunk");
    assert_eq!((&*shop.hub.item(2).pull().base, &*phases(&shop.scratch)), ("trunk", "IR"));
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn any_other_base_is_followed() {
    let shop = Shop::new("", Script::reviewing("reviewed"));
    shop.scratch.provide("gh");
    shop.hub.commit("next", "Plan the next release", &[("plan.txt", "Soon\n")]);
    shop.run(&["1", "--base", "next"]).expect(3);
    shop.hub.rename_branch("next", "v2");
    shop.run(&["--continue", "--yes"]).expect(0);
    assert_eq!(shop.hub.item(2).pull().base, "v2");
}
