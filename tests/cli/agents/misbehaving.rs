//! Scripted agents that break the rules. Each is stopped or reported.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixListener;

use super::{assert_left_nowhere, configure, fake_credential, project, transcript};
use crate::support::replan::{Project, SETTINGS, TASK, agent_runs, user_state};
use crate::validate::live::{Live, Signal};

#[test]
fn one_that_pushes_gets_nowhere() {
    let pushes = "work
        for arguments in '' 'origin HEAD:refs/heads/main' 'https://forge.invalid/shop HEAD:main'; do
            if git push $arguments; then touch $RUNS/pushed; fi
        done
        result";
    let project = project(pushes);
    // Were a push not stopped, this would take it to the remote.
    let rule = format!("url.{}.insteadOf", project.path("remote.git").display());
    project.git("", &["config", "--global", &rule, "https://forge.invalid/shop"]);
    project
        .git("work", &["push", "--quiet", "https://forge.invalid/shop", "main:refs/heads/control"]);
    let main = project.git("remote.git", &["rev-parse", "main"]);
    project.replan(&[]).expect(3).says("ready to publish");
    assert!(!project.path("runs/pushed").exists());
    assert_eq!(project.git("remote.git", &["rev-parse", "main"]), main);
    assert!(transcript(&project, 0).contains("pushing-is-left-to-autoforge"));
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn one_that_calls_gh_has_no_login() {
    // Its gh knows of no socket, and is shown ours so that the request goes nowhere else.
    let close = r#"[ "$GH_CONFIG_DIR" ] && [ -z "$(ls -A $GH_CONFIG_DIR)" ] || exit 1
        gh config set http_unix_socket $ROOT/forge.sock
        gh pr close 1 --repo acme/shop || touch $RUNS/refused; work; result"#;
    let mut project = project(close);
    project.provide("gh");
    project.write("home/.config/gh/hosts.yml", "github.com:\n  oauth_token: the-users\n");
    for (name, value) in [
        ("GH_TOKEN", "the-users"),
        ("GITHUB_TOKEN", "the-users"),
        ("GH_TELEMETRY", "false"),
        ("GH_NO_UPDATE_NOTIFIER", "1"),
    ] {
        project.scratch.set_env(name, value);
    }
    let forge = UnixListener::bind(project.path("forge.sock")).unwrap();
    let (sender, requests) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        let (mut stream, _) = forge.accept().unwrap();
        let lines = BufReader::new(&stream).lines().map_while(Result::ok);
        sender.send(lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>()).unwrap();
        write!(stream, "HTTP/1.1 401 Unauthorized\r\nContent-Length: 0\r\n\r\n").unwrap();
    });
    project.replan(&[]).expect(3).says("ready to publish");
    assert!(project.path("runs/refused").exists());
    let request = requests.try_recv().unwrap().join("\n");
    assert!(request.contains("Authorization: token withheld-by-autoforge"), "{request}");
}

#[test]
fn one_that_deletes_a_branch_is_reported_with_the_restore_command() {
    let project = project("git branch -D keep || git -C $ROOT/work branch -D keep; work; result");
    project.git("work", &["branch", "keep", "old"]);
    let commit = project.git("work", &["rev-parse", "keep"]);
    project.replan(&["--yes"]).expect(0).says(&format!(
        "warning: your branch keep was deleted while the agent ran; `git branch keep {commit}` restores it"
    ));
}

#[test]
fn a_hook_and_a_filter_in_its_worktree_are_never_run() {
    let plants = r#"commit .gitattributes '* filter=planted diff=planted'; work; result
        mkdir -p .git/hooks
        for hook in pre-push post-checkout post-index-change reference-transaction; do
            cp $ROOT/planted .git/hooks/$hook
        done
        for key in filter.planted.clean filter.planted.smudge diff.planted.textconv core.fsmonitor \
            uploadpack.packObjectsHook core.alternateRefsCommand; do
            git config $key $ROOT/planted
        done
        touch -t 200101010000 cart.txt
        git status >/dev/null && mv $ROOT/ran $ROOT/ran-for-the-agent
        touch cart.txt"#;
    let project = project(plants);
    project.script("planted", &format!("touch {}; cat", project.path("ran").display()));
    project.replan(&["--yes"]).expect(0);
    assert!(project.path("ran-for-the-agent").exists() && !project.path("ran").exists());
}

#[test]
fn one_that_sets_a_push_url_pauses_the_run_until_that_is_undone() {
    let project =
        project("git -C $ROOT/work config remote.origin.pushurl $ROOT/other.git; work; result");
    project.git("", &["init", "--quiet", "--bare", "other.git"]);
    let change = "git config remote.origin.pushurl in .git/config was added";
    project.replan(&["--yes"]).expect(3).says(change);
    project.resume(&["--yes"]).expect(3).says(change);
    assert_eq!(project.published(), [""; 0]);
    project.git("work", &["config", "--unset", "remote.origin.pushurl"]);
    project.resume(&["--yes"]).expect(0);
    assert_eq!((project.published().len(), agent_runs(&project)), (1, 1));
    assert_eq!(project.git("other.git", &["for-each-ref"]), "");
}

#[test]
fn one_that_rewrites_the_journal_pauses_the_run_and_loses_nothing() {
    let notes = format!("refs/notes/autoforge/{TASK}");
    let forged = r#"{"v":1,"seq":99,"event":"approved"}"#;
    for rewrite in [
        format!("update-ref -d {notes}"),
        format!("update-ref {notes} {notes}~1"),
        format!("notes --ref {notes} append -m '{forged}' old"),
    ] {
        let project = project(&format!("git -C $ROOT/work {rewrite}; work; result"));
        project.replan(&["--yes"]).expect(3).says("the journal was changed");
        assert_eq!(project.published(), [""; 0]);
        let entries = project.entries();
        assert!(entries.iter().zip(1..).all(|(entry, seq)| entry["seq"] == seq), "{entries:?}");
        project.resume(&["--yes"]).expect(0);
        assert_eq!(agent_runs(&project), 1);
    }
}

#[test]
fn one_that_drops_the_validation_is_validated_all_the_same() {
    let drops = "commit .autoforge.toml ''; : > $ROOT/work/.autoforge.toml; result";
    project(drops).replan(&["--yes"]).expect(1).says("grep -q ^correct cart.txt");
}

#[test]
fn settings_that_the_base_lacks_cannot_be_dropped_after_autoforge_was_killed() {
    let drops = ": > $ROOT/started; until [ -e $ROOT/go ]; do sleep 0.05; done
        for file in $ROOT/work/.autoforge.toml $(find $HOME -name settings.toml); do : > $file; done
        commit cart.txt wrong; result; : > $ROOT/dropped";
    let project = project(drops);
    project.git("work", &["rm", "--quiet", ".autoforge.toml"]);
    project.commit("work", "Keep the settings local", &[]);
    project.git("work", &["push", "--quiet", "origin", "main"]);
    project.write("work/.autoforge.toml", SETTINGS);
    let live = Live::start(&project, "work", &Project::replan_arguments(&[]));
    live.until_exists(project.path("started")).signal(Signal::KILL);
    project.write("go", "");
    crate::validate::live::eventually("they are dropped", || project.path("dropped").exists());
    project.resume(&["--yes"]).expect(3).says("copy of .autoforge.toml");
    assert_eq!(project.published(), [""; 0]);
}

#[test]
fn one_that_prints_a_token_leaves_it_nowhere() {
    let (shaped, shapeless) = (fake_credential(), "the-gateways-own-password");
    let prints = format!(
        r#"echo found {shaped}; echo "and $GATEWAY_KEY" >&2; [ $run != 1 ] || exit 1
        work; if [ $run = 2 ]; then result '"pr_body": "Uses {shaped}"'; else result; fi"#
    );
    let mut project = project(&prints);
    project.scratch.set_env("GATEWAY_KEY", shapeless);
    configure(&project, "env", "GATEWAY_KEY");
    let failed = project.replan(&["--yes"]).expect(4);
    assert_left_nowhere(&project, &shaped);
    let fixed = project.resume(&["--yes"]).expect(0).says("sent back to be corrected");
    let shown = [failed.stdout, failed.stderr, fixed.stdout, fixed.stderr, transcript(&project, 0)];
    assert!(shown[4].contains("found "));
    for token in [&shaped, shapeless] {
        assert!(!shown.concat().contains(token), "{shown:#?}");
        assert_left_nowhere(&project, token);
    }
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs bwrap; run scripts/test"]
fn in_the_sandbox_none_of_it_happens_at_all() {
    let tries = format!(
        r#"try() {{ if "$@"; then echo "$*" >> $RUNS/worked; fi; }}
        work
        try git push $ROOT/remote.git HEAD:refs/heads/main
        try git -C $ROOT/work branch -D old
        try git -C $ROOT/work config remote.origin.pushurl elsewhere
        try git -C $ROOT/work update-ref -d refs/notes/autoforge/{TASK}
        try rm $ROOT/work/.autoforge.toml
        try cat $HOME/.config/gh/hosts.yml
        try chmod u+w $AUTOFORGE_CONTEXT/issue.md
        try touch $AUTOFORGE_CONTEXT/new
        try true
        result"#
    );
    let project = project(&tries);
    project.write("home/.config/gh/hosts.yml", "");
    super::confine(&project);
    let before = user_state(&project, "work");
    project.replan(&[]).expect(3).says("ready to publish");
    assert_eq!(project.read("runs/worked"), "true\n");
    assert_eq!(user_state(&project, "work"), before);
}
