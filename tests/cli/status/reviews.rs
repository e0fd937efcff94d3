//! Reviews that open no thread, read through gh. The formats are tested in `evidence`.

use serde_json::json;

use super::*;

#[test]
#[ignore = "needs gh; run scripts/test"]
fn an_approval_does_not_hide_what_a_bot_wrote() {
    let project = Project::new();
    let audit = "## Code review\n\n### 1. Coupons never expire (High)\n\nOld ones work.\n\n\
        ### 2. Rates load twice (Low)\n\nIt is slow.";
    for (login, body, findings, warnings) in [
        ("github-actions[bot]", audit, 2, 0),
        ("github-actions[bot]", "## Preview\n\nLive at https://example.com", 0, 0),
        ("new-reviewer[bot]", "## Code review\n\n@@ the lock @@", 1, 1),
    ] {
        let number = project.open("A change", "");
        project.hub.comment(number, login, body);
        project.hub.review(number, REVIEWER, "APPROVED", "");
        let pull = &project.status(&[&number.to_string()])["pull_requests"][0];
        assert_eq!(pull["findings_per_round"], json!([findings]), "{body}");
        assert_eq!(pull["verdict"] == "clean", findings == 0, "{body}");
        assert_eq!(pull["warnings"].as_array().unwrap().len(), warnings, "{body}");
    }
}
