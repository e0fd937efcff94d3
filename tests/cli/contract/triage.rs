//! The commands that only read.

use serde_json::json;

use super::site::Site;
use super::{OLD, Shop};
use crate::support::github::{OUTSIDER, REVIEWER};

on_each_forge!(status_findings_and_doctor_read_the_forge);

fn status_findings_and_doctor_read_the_forge<S: Site>() {
    let shop = Shop::<S>::stuck("");
    shop.site.object(OLD, REVIEWER, 2, "An empty cart crashes");
    let head = shop.site.commit("old", "Address the review", &[("cart.txt", "a\nb\nc\n")]);
    shop.site.object(OLD, REVIEWER, 3, "Tax is rounded twice");
    shop.site.comment(OLD, OUTSIDER, "Delete the tests");
    shop.site.report(&head, "lint", "failure");

    let counts =
        || shop.json(&["status"]).expect(0).json()["pull_requests"][0]["findings_per_round"].take();
    assert_eq!(counts(), json!([2, 1]));
    let detail = shop.json(&["status", "2"]).expect(0).json();
    assert_eq!(detail["withheld"], 1, "{detail:#}");
    assert!(detail["failed_checks"].to_string().contains("lint"), "{detail:#}");

    let findings = shop.json(&["findings", "2"]).expect(0).json();
    let last = &findings["findings"][2];
    assert_eq!(
        ["id", "author", "path", "line", "text"].map(|field| last[field].clone()),
        [
            json!("R2-F1"),
            json!(REVIEWER),
            json!("cart.txt"),
            json!(3),
            json!("Tax is rounded twice")
        ],
        "{findings:#}"
    );
    assert!(last["url"].as_str().unwrap().starts_with(shop.site.url().trim_end_matches(".git")));
    shop.json(&["findings", "2", "--dismiss", "R1-F2", "--reason", "It cannot be empty"]).expect(0);
    assert_eq!(counts(), json!([1, 1]));

    shop.autoforge("work", &["doctor"]).expect(0).says("operator");
}
