//! What a command can and cannot see of the user's environment.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use super::{project, seen_in_export, validate};

#[test]
fn credentials_are_withheld_unless_named() {
    let mut scratch = project();
    let withheld = ["GH_TOKEN", "GITHUB_TOKEN", "SSH_AUTH_SOCK", "GIT_ASKPASS", "DB_PASSWORD"];
    for name in withheld {
        scratch.set_env(name, "the-users");
    }
    scratch.set_env("NPM_TOKEN", "for-the-build");
    scratch.set_env("RUSTFLAGS", "-Dwarnings");
    scratch.git("repo", &["config", "autoforge.validation.env", "NPM_TOKEN"]);

    let seen = seen_in_export(&scratch, "repo", "env");
    assert!(!seen.contains("the-users"), "{seen}");
    for line in ["NPM_TOKEN=for-the-build", "RUSTFLAGS=-Dwarnings", "GH_TOKEN=withheld"] {
        assert!(seen.contains(line), "{line} is missing from {seen}");
    }
    assert_eq!(seen_in_export(&scratch, "repo", r#"ls -A "$GH_CONFIG_DIR""#), "");
}

#[test]
fn a_named_credential_is_neither_shown_nor_stored() {
    let mut scratch = project();
    scratch.set_env("NPM_TOKEN", "for-the-build");
    scratch.git("repo", &["config", "autoforge.validation.env", "NPM_TOKEN"]);
    let command = r#"grep -rl "$NPM_TOKEN" ~/.local/state; echo "used $NPM_TOKEN"; false"#;
    let ran =
        validate(&scratch, &[command]).expect(1).says("s)\n  | used [redacted validation.env]");
    assert!(!format!("{ran:?}").contains("for-the-build"));
}

#[test]
fn git_is_given_no_credentials_even_in_the_users_repository() {
    let scratch = project();
    let helper = "!echo username=me; echo password=mine; :";
    scratch.git("", &["config", "--global", "credential.https://forge.invalid.helper", helper]);
    let ask = format!(
        "echo url=https://forge.invalid/ | git -C '{}' credential fill",
        scratch.path("repo").display()
    );
    crate::support::run(scratch.command("", "sh").args(["-c", &ask]), "").expect(0).says("=mine");
    validate(&scratch, &[&ask]).expect(1).says("terminal prompts disabled");
}

#[test]
fn a_push_to_the_forge_fails_but_a_fetch_and_a_local_push_work() {
    let scratch = project();
    scratch.git("", &["clone", "--quiet", "--bare", "repo", "forge"]);
    let rule = format!("url.{}.insteadOf", scratch.path("forge").display());
    for url in [
        "https://forge.invalid/r",
        "http://forge.invalid/r",
        "git@forge.invalid:r",
        "me@forge.invalid:r",
    ] {
        scratch.git("", &["config", "--global", &rule, url]);
        let push = format!("git push {url} HEAD:refs/heads/pushed");
        validate(&scratch, &[&push]).expect(1).says("pushing-is-left-to-autoforge");
        validate(&scratch, &[&format!("git fetch {url} main")]).expect(0);
    }
    assert_eq!(scratch.git("forge", &["branch", "--list", "pushed"]), "");
    validate(&scratch, &["git init --bare b && git push b HEAD:refs/heads/x"]).expect(0);
}

#[test]
fn an_explicit_http_pushurl_can_be_listed_but_is_sent_nothing() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/r.git", server.local_addr().unwrap());
    let (log, requests) = std::sync::mpsc::channel();
    // It lists one ref to both services, and asks for no login.
    std::thread::spawn(move || {
        for mut stream in server.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let request = lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().remove(0);
            let service =
                if request.contains("receive") { "git-receive-pack" } else { "git-upload-pack" };
            let packet = |text: String| format!("{:04x}{text}0000", text.len() + 4);
            let listed = format!("{} refs/heads/main\0report-status\n", "1".repeat(40));
            let body = packet(format!("# service={service}\n")) + &packet(listed);
            log.send(request).unwrap();
            let kind = format!("Content-Type: application/x-{service}-advertisement");
            let _ = write!(stream, "HTTP/1.0 200 OK\r\n{kind}\r\n\r\n{body}");
        }
    });
    let scratch = project();
    let push =
        format!("git -c remote.r.url=x -c remote.r.pushurl={url} push r HEAD:refs/heads/new");
    let list = format!("git ls-remote --exit-code {url} main && git submodule status");
    validate(&scratch, &[&list]).expect(0);
    validate(&scratch, &[&push]).expect(1).says("pushing-is-left-to-autoforge");
    assert!(requests.try_iter().all(|request| request.starts_with("GET")));

    let mut outside = scratch.command("repo", "sh");
    crate::support::run(outside.env_remove("GIT_ALLOW_PROTOCOL").args(["-c", &push]), "");
    assert!(requests.try_iter().any(|request| request.starts_with("POST")));
}

#[test]
fn ssh_fetches_with_the_users_command_but_never_pushes() {
    let scratch = project();
    scratch.git("", &["clone", "--quiet", "--bare", "repo", "forge"]);
    // It runs the remote command here, and so reaches no host.
    let ssh = scratch
        .script("own ssh", r#"[ "$1" != -G ] && for last; do :; done && exec sh -c "$last""#);
    scratch.git("", &["config", "--global", "core.sshCommand", &format!("'{}'", ssh.display())]);
    let forge = scratch.path("forge").display().to_string();
    for url in [format!("deploy@forge.invalid:{forge}"), format!("alias:{forge}")] {
        validate(&scratch, &[&format!("git fetch {url} main")]).expect(0);
        let as_pushurl = format!(
            "git -c remote.r.url=x -c remote.r.pushurl={url} push r HEAD:refs/heads/pushed"
        );
        for push in [format!("git push {url} HEAD:refs/heads/pushed"), as_pushurl] {
            validate(&scratch, &[&push]).expect(1).says("pushing-is-left-to-autoforge");
        }
    }
    assert_eq!(scratch.git("forge", &["branch", "--list", "pushed"]), "");
}

#[test]
fn under_a_hook_a_command_still_acts_on_its_export() {
    let scratch = project();
    let head = scratch.git("repo", &["rev-parse", "HEAD"]);
    super::configure(&scratch, "repo", &["touch new && git add new && git commit -m new"], "");
    let mut command = scratch.command("repo", crate::support::AUTOFORGE);
    command.env("GIT_DIR", scratch.path("repo/.git"));
    command.env("GIT_INDEX_FILE", scratch.path("repo/.git/index"));
    crate::support::run(command.arg("validate"), "").expect(0);
    assert_eq!(scratch.git("repo", &["rev-parse", "HEAD"]), head);
    assert_eq!(scratch.git("repo", &["ls-files"]), "README");
}
