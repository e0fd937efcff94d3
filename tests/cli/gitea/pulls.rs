//! Where Gitea's pull requests behave unlike GitHub's.

use serde_json::{Value, json};

use crate::contract::Shop;
use crate::contract::site::Site;
use crate::support::gitea::{Gitea, OWNER};
use crate::support::github::{AUTHOR, OPERATOR};
use crate::support::replan::set_agent;

#[test]
#[ignore = "needs gitea; run scripts/test"]
fn one_that_depends_on_an_open_issue_is_linked_and_left_open() {
    let shop = Shop::<Gitea>::stuck("");
    let issue = json!({"owner": OWNER, "repo": shop.site.name, "index": 1});
    shop.site.call(AUTHOR, "POST", "issues/2/dependencies", issue);
    let milestone = shop.site.call(AUTHOR, "POST", "milestones", json!({"title": "Soon"}));
    shop.site.call(AUTHOR, "PATCH", "issues/2", json!({"milestone": milestone["id"]}));

    shop.json(&["replan", "2", "--yes"]).expect(0).says("open dependencies");
    assert!(shop.site.pulls().iter().all(|pull| pull.is_open));
    assert!(shop.site.conversation(2)[0].contains("/pulls/3"));
    let replacement = shop.site.call(AUTHOR, "GET", "pulls/3", Value::Null);
    assert_eq!(replacement["milestone"]["title"], "Soon");
}

#[test]
#[ignore = "needs gitea; run scripts/test"]
fn no_reply_submits_the_users_pending_review() {
    let shop = Shop::<Gitea>::stuck("[publish]\nreplies = true\n");
    set_agent(&shop, crate::contract::run::AGENT);
    let comment = json!({"path": "cart.txt", "new_position": 2, "body": "Not sure yet"});
    let draft = json!({"event": "PENDING", "body": "A draft", "comments": [comment]});
    let id = shop.site.call(OPERATOR, "POST", "pulls/2/reviews", draft)["id"].take();

    shop.json(&["run", "--pr", "2", "--yes"]).expect(0).says("would submit your pending review");
    let review = shop.site.call(OPERATOR, "GET", &format!("pulls/2/reviews/{id}"), Value::Null);
    assert_eq!(review["state"], "PENDING");
}
