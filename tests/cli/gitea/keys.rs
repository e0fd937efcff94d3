//! `forge.kind` and `forge.url`.

use super::front::Front;
use super::{assert_check, clone_of, doctor, set};
use crate::contract::Shop;
use crate::support::Scratch;
use crate::support::gitea::{Gitea, SERVER};

const TOKEN: &str = "a-token-that-has-no-shape";

fn warnings(scratch: &Scratch) -> String {
    scratch.autoforge("work", &["status", "--json"]).expect(0).json()["warnings"].to_string()
}

#[test]
#[ignore = "needs gitea; run scripts/test"]
fn on_an_unknown_host_each_command_names_the_keys_and_they_work() {
    let shop = Shop::<Gitea>::stuck("");
    shop.git("", &["config", "--global", "--remove-section", "autoforge.forge"]);
    let commands = format!(
        "git config autoforge.forge.kind gitea; git config autoforge.forge.url {}",
        SERVER.url()
    );
    let url = format!("{}/acme/{}/pulls/2", SERVER.url(), shop.site.name);
    shop.autoforge("work", &["status"]).expect(0).says(&commands);
    for args in [["status", "2"], ["replan", "2"], ["replan", &url], ["run", "1"]] {
        shop.autoforge("work", &args).expect(2).says(&commands);
    }
    assert_check(&doctor(&shop)["login"], "warning", &commands);

    set(&shop, "--local", "kind", "plain");
    assert_eq!(warnings(&shop), "[]");
    assert!(shop.command("work", "sh").args(["-c", &commands]).status().unwrap().success());
    assert_eq!(shop.json(&["status"]).json()["pull_requests"][0]["number"], 2);
}

#[test]
fn global_keys_are_about_their_server_and_a_clones_own_about_its_remote() {
    let (named, other) = (Front::answering("401 No"), Front::answering("401 No"));
    let mut scratch = clone_of(&format!("{}/code/o/r.git", other.url));
    scratch.set_env("GITEA_TOKEN", TOKEN);
    set(&scratch, "--global", "kind", "gitea");
    assert!(warnings(&scratch).contains("not a known forge"));
    set(&scratch, "--global", "url", &named.url);
    assert!(warnings(&scratch).contains(&format!("(forge.url names {})", named.url)));
    assert_eq!(named.requests() + &other.requests(), "");

    set(&scratch, "--local", "kind", "gitea");
    assert!(warnings(&scratch).contains("401"));
    assert!(other.requests().starts_with("GET /code/api/v1/repos/o/r "));
    assert_eq!(named.requests(), "");
}

#[test]
fn an_ssh_remote_needs_the_url_which_may_have_another_host() {
    let server = Front::answering("401 No");
    let mut scratch = clone_of("ssh://git@ssh.example.invalid:2222/o/r.git");
    scratch.set_env("GITEA_TOKEN", TOKEN);
    set(&scratch, "--local", "kind", "gitea");
    let ran = scratch.autoforge("work", &["status"]).expect(2);
    ran.says("git config autoforge.forge.url https://ssh.example.invalid\n");
    set(&scratch, "--local", "url", &format!("{}/", server.url));
    assert!(warnings(&scratch).contains("401"));
    assert!(server.requests().starts_with("GET /api/v1/repos/o/r "));
}

#[test]
fn a_mistake_in_the_keys_is_named_and_a_password_is_not_shown() {
    let scratch = clone_of("https://git.example.invalid/o/r.git");
    let status = || scratch.autoforge("work", &["status"]).expect(2);
    set(&scratch, "--local", "url", "https://git.example.invalid");
    status().says("forge.kind does not say what runs there");
    set(&scratch, "--local", "kind", "forgejo");
    status().says("one of github, gitea, plain");
    set(&scratch, "--local", "kind", "gitea");
    set(&scratch, "--local", "url", &["https://me", "word@git.example.invalid"].join(":"));
    assert!(!status().says("with no login").stderr.contains("word@"));
}

#[test]
fn a_repositorys_own_file_cannot_name_the_server() {
    let server = Front::answering("401 No");
    let mut scratch = clone_of(&format!("{}/o/r.git", server.url));
    scratch.set_env("GITEA_TOKEN", TOKEN);
    scratch
        .write("work/.autoforge.toml", format!("[forge]\nkind = 'gitea'\nurl = '{}'", server.url));
    assert_check(&doctor(&scratch)["config"], "failed", "a repository cannot set it");
    scratch.autoforge("work", &["status"]);
    assert!(!server.requests().contains(TOKEN));
}
