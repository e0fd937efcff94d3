//! Where the token comes from, and where it must not go.

use super::front::Front;
use super::{assert_check, clone_of, doctor, set};
use crate::contract::Shop;
use crate::support::Scratch;
use crate::support::gitea::{Gitea, SERVER};
use crate::support::github::OPERATOR;
use crate::support::replan::{entries, set_agent};

const TOKEN: &str = "a-token-that-has-no-shape";

fn clone_on(server: &Front) -> Scratch {
    let scratch = clone_of(&format!("{}/o/r.git", server.url));
    set(&scratch, "--local", "kind", "gitea");
    set(&scratch, "--local", "url", &server.url);
    scratch
}

fn store_in_helper(scratch: &Scratch, password: &str) {
    let helper = scratch.script("helper", &format!("echo username=me; echo password={password}"));
    scratch.git("work", &["config", "credential.helper", helper.to_str().unwrap()]);
}

#[test]
fn it_comes_from_the_variable_else_the_helper_and_nobody_is_asked() {
    let server = Front::answering("401 No");
    let mut scratch = clone_on(&server);
    let ask = scratch.script("ask", &format!("touch {}", scratch.path("asked").display()));
    scratch.git("work", &["config", "core.askPass", ask.to_str().unwrap()]);
    scratch.set_env("GIT_ASKPASS", ask.to_str().unwrap());
    let status = |scratch: &Scratch| scratch.autoforge("work", &["status", "1"]).expect(4);
    status(&scratch).says("there is no token").says("/user/settings/applications");
    assert!(!scratch.path("asked").exists() && server.requests().is_empty());

    store_in_helper(&scratch, "stored");
    status(&scratch).says("the token is from git's credential helper");
    scratch.set_env("GITEA_TOKEN", " pasted\r\n");
    status(&scratch).says("the token is from GITEA_TOKEN");
    let requests = server.requests();
    let sent = requests.lines().filter_map(|line| line.strip_prefix("authorization: "));
    assert_eq!(sent.collect::<Vec<_>>(), ["token stored", "token pasted"]);

    scratch.set_env("GITEA_TOKEN", "two words");
    assert!(!status(&scratch).says("is not a token").stderr.contains("two words"));
}

#[test]
fn no_redirect_pasted_url_or_proxy_for_https_gets_it() {
    let other = Front::answering("401 No");
    let server =
        Front::answering(&format!("307 Moved\r\nLocation: {}/api/v1/repos/o/r", other.url));
    let mut scratch = clone_on(&server);
    scratch.set_env("GITEA_TOKEN", TOKEN);
    scratch.set_env("HTTPS_PROXY", &other.url);
    scratch.autoforge("work", &["status", "1"]).expect(4).says("a redirect is never followed");
    assert!(server.requests().contains(TOKEN));

    let pasted = format!("{}/o/r/pulls/1", other.url.replace("127.0.0.1", "localhost"));
    scratch.autoforge("work", &["status", &pasted]).expect(2).says("is not sent your token");
    assert_eq!(other.requests(), "");
}

#[test]
fn validation_does_not_get_it_and_its_output_does_not_show_it() {
    let mut scratch = clone_on(&Front::answering("401 No"));
    store_in_helper(&scratch, TOKEN);
    scratch.set_env("UNDER_ANOTHER_NAME", TOKEN);
    let found = scratch.write("found", TOKEN);
    let command = format!("echo \"[$UNDER_ANOTHER_NAME]\"; cat {}; false", found.display());
    scratch.git("work", &["config", "autoforge.validation.commands", &command]);
    scratch.git("work", &["config", "autoforge.agent.sandbox", "off"]);
    let ran = scratch.autoforge("work", &["validate"]).expect(1).says("[]").says("[redacted ");
    assert!(!format!("{ran:?}").contains(TOKEN), "{ran:#?}");
}

#[test]
#[ignore = "needs gitea; run scripts/test"]
fn an_agent_that_finds_the_helpers_token_cannot_record_or_publish_it() {
    let mut shop = Shop::<Gitea>::stuck("");
    shop.scratch.set_env("GITEA_TOKEN", "");
    let found = shop.write("found", &SERVER.token);
    let agent = format!(
        "t=$(cat {}); echo \"$t\"; work; \
         if [ $run = 1 ]; then result \"\\\"pr_body\\\": \\\"See $t.\\\"\"; else result; fi",
        found.display()
    );
    set_agent(&shop, &agent);
    let ran = shop.json(&["replan", "2", "--yes"]).expect(0);
    let journal = entries(&shop, "work", "issue-1");
    let plan = &journal[0];
    assert_eq!(plan["plan"]["site"]["forge"], "gitea");
    let recorded = format!("{ran:?} {journal:?} {:?}", shop.site.list("pulls"));
    assert!(recorded.contains("[redacted ") && !recorded.contains(&SERVER.token), "{recorded}");
    let mut search = shop.command("", "grep");
    search.args(["-rlF", &SERVER.token, "home/.local/state", "runs"]);
    assert_eq!(crate::support::run(&mut search, "").expect(1).stdout, "");
}

#[test]
#[ignore = "needs gitea; run scripts/test"]
fn a_journal_does_not_make_its_server_trusted() {
    let shop = Shop::<Gitea>::stuck("");
    shop.json(&["replan", "2"]).expect(3);
    shop.git("", &["config", "--global", "--remove-section", "autoforge.forge"]);
    let resume = || shop.autoforge("work", &["replan", "--continue", "--yes"]).expect(2);
    resume().says("git config autoforge.forge.kind gitea");
    set(&shop, "--local", "kind", "github");
    resume().says("this transaction works on Gitea at 127.0.0.1/acme/");
    assert_eq!(shop.site.list("pulls").len(), 1);
}

#[test]
#[ignore = "needs gitea; run scripts/test"]
fn doctor_names_the_scopes_that_a_token_needs() {
    let mut shop = Shop::<Gitea>::new("", "false");
    shop.scratch.set_env("GITEA_TOKEN", &SERVER.new_token(OPERATOR, &["read:misc"]));
    assert_check(&doctor(&shop)["login"], "failed", "write:repository, write:issue and read:user");
}

#[test]
fn the_gate_knows_the_variable_by_its_value() {
    let mut scratch = clone_of("https://git.example.invalid/o/r.git");
    scratch.commit("work", "Take notes", &[("notes.txt", &format!("See {TOKEN}.\n"))]);
    scratch.autoforge("work", &["check"]).expect(0);
    scratch.set_env("GITEA_TOKEN", TOKEN);
    let ran = scratch.autoforge("work", &["check"]).expect(1).says("forge-token");
    assert!(!format!("{ran:?}").contains(TOKEN), "{ran:#?}");
}
