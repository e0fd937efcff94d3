//! Whose reviews count, when only an admin may ask who has write access.

use serde_json::{Value, json};

use crate::contract::Shop;
use crate::contract::site::Site;
use crate::support::gitea::{Gitea, OWNER, SERVER};
use crate::support::github::{OPERATOR, OUTSIDER};

#[test]
#[ignore = "needs gitea; run scripts/test"]
fn a_read_only_team_counts_unless_we_may_ask_and_only_doctor_warns() {
    let shop = Shop::<Gitea>::stuck("");
    // A new user, because joining the organisation would affect other tests.
    let member = format!("member-of-{}", shop.site.name);
    let account = json!({
        "username": member, "email": format!("{member}@example.com"),
        "password": "<not a secret>", "must_change_password": false,
    });
    SERVER.call("root", "POST", "admin/users", account);
    let units = json!({"repo.code": "read", "repo.pulls": "read"});
    let team = json!({"name": shop.site.name, "permission": "read", "units_map": units});
    let team = format!(
        "teams/{}",
        SERVER.call("root", "POST", &format!("orgs/{OWNER}/teams"), team)["id"]
    );
    for path in [format!("members/{member}"), format!("repos/{OWNER}/{}", shop.site.name)] {
        SERVER.call("root", "PUT", &format!("{team}/{path}"), Value::Null);
    }
    shop.site.object(2, &member, 2, "Rounded too early");
    shop.site.call(
        "root",
        "PUT",
        &format!("collaborators/{OUTSIDER}"),
        json!({"permission": "read"}),
    );
    shop.site.object(2, OUTSIDER, 3, "Rounded twice");
    let read = || {
        let ran = shop.json(&["status", "2"]).expect(0);
        assert!(!ran.stderr.contains("read-only teams"), "{ran:?}");
        let check = &super::doctor(&shop)["write-access"];
        (ran.json()["withheld"].as_u64().unwrap(), check.to_string().contains("read-only teams"))
    };
    assert_eq!(read(), (1, true));

    let collaborator = format!("collaborators/{OPERATOR}");
    shop.site.call("root", "PUT", &collaborator, json!({"permission": "admin"}));
    assert_eq!(read(), (2, false));

    // The server still tells an admin that this member may only read.
    let units = json!({"repo.code": "write", "repo.pulls": "write", "repo.wiki": "read"});
    SERVER.call(
        "root",
        "PATCH",
        &team,
        json!({"name": shop.site.name, "permission": "read", "units_map": units}),
    );
    assert_eq!(read(), (1, false));
}
