//! A server under a sub-path, and repositories that were renamed, archived or protected.

use serde_json::{Value, json};

use super::front::{Behaviour, Front};
use super::{assert_check, clone_of, doctor, set};
use crate::contract::Shop;
use crate::support::gitea::{Gitea, OWNER, SERVER, free_port};
use crate::support::github::OPERATOR;

fn edit_repository(site: &Gitea, change: Value) {
    SERVER.call("root", "PATCH", &format!("repos/{OWNER}/{}", site.name), change);
}

#[test]
#[ignore = "needs gitea; run scripts/test"]
fn a_renamed_repository_under_a_sub_path_is_replanned() {
    let mut shop = Shop::<Gitea>::stuck("");
    let front = Front::start(Behaviour::StripSubPath(SERVER.port));
    let (url, name) = (format!("{}/code", front.url), shop.site.name.clone());
    let stored = shop.read("home/.git-credentials");
    let port = |url: &str| url.rsplit(':').next().unwrap().to_owned();
    let in_front =
        stored.replace(&format!(":{}\n", SERVER.port), &format!(":{}\n", port(&front.url)));
    shop.write("home/.git-credentials", stored + &in_front);
    shop.git("work", &["remote", "set-url", "origin", &format!("{url}/{OWNER}/{name}.git")]);
    shop.site.name = format!("{name}-renamed");
    SERVER.call("root", "PATCH", &format!("repos/{OWNER}/{name}"), json!({"name": shop.site.name}));
    // The server's own redirect for git lacks the sub-path, which only the front knows of.
    let (old, new) =
        (format!("{url}/{OWNER}/{name}.git"), format!("{url}/{OWNER}/{name}-renamed.git"));
    shop.git("work", &["config", &format!("url.{new}.insteadOf"), &old]);

    set(&shop, "--local", "kind", "gitea");
    set(&shop, "--local", "url", &front.url);
    assert_check(&doctor(&shop)["login"], "failed", "with its sub-path");
    set(&shop, "--local", "url", &url);
    let page = format!("{url}/{OWNER}/{}/pulls/2/files", shop.site.name);
    shop.assert_replaced(&shop.json(&["replan", &page, "--yes"]));
    assert!(front.requests().contains(&format!("POST /code/api/v1/repos/{OWNER}/{name}-renamed/")));
}

#[test]
#[ignore = "needs gitea; run scripts/test"]
fn doctor_needs_no_gh_and_finds_what_would_refuse_the_push() {
    let shop = Shop::<Gitea>::new("", "false");
    let checks = doctor(&shop);
    assert_check(&checks["gitea"], "ok", "Gitea 1.");
    assert_check(&checks["login"], "ok", "operator on 127.0.0.1");
    assert_check(&checks["push"], "ok", "acme/");
    assert_check(&checks["branch-rules"], "skipped", "admin");

    let collaborator = format!("collaborators/{OPERATOR}");
    shop.site.call("root", "PUT", &collaborator, json!({"permission": "admin"}));
    shop.site.call("root", "POST", "branch_protections", json!({"rule_name": "autoforge/*"}));
    assert_check(&doctor(&shop)["branch-rules"], "warning", "autoforge/*");

    edit_repository(&shop.site, json!({"archived": true}));
    assert_check(&doctor(&shop)["push"], "failed", "is archived");
}

#[test]
fn a_server_that_is_down_leaves_the_journal_to_show() {
    let mut scratch = clone_of(&format!("http://127.0.0.1:{}/o/r.git", free_port()));
    scratch.set_env("GITEA_TOKEN", "any");
    set(&scratch, "--local", "kind", "gitea");
    scratch.autoforge("work", &["status"]).expect(0).says("offline").says("could not connect");
    scratch.autoforge("work", &["replan", "2"]).expect(4).says("autoforge.forge.url");
}
