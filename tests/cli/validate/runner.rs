//! `validation.runner`.

use super::exports::{READ_SUBMODULES, project_with_submodules};
use super::live::{Live, Signal, eventually, install_linger, lingering};
use super::sshd::Sshd;
use super::{configure, leftovers, project, report, seen_in_export, validate};
use crate::support::Scratch;

fn use_runner(scratch: &Scratch, prefix: &str) {
    scratch.git("repo", &["config", "autoforge.validation.runner", prefix]);
}

fn buildbox(scratch: &Scratch) -> Sshd {
    let sshd = Sshd::start(scratch);
    use_runner(scratch, &sshd.runner);
    install_linger(scratch);
    sshd
}

fn wait_until_the_box_is_clean(scratch: &Scratch) {
    eventually("nothing runs on the box", || lingering(scratch).is_empty());
    eventually("the box's export is gone", || {
        scratch.path("box/tmp").read_dir().unwrap().count() == 0
    });
}

#[test]
fn the_runner_is_sent_a_shallow_repository_with_objects_of_its_own() {
    let scratch = project_with_submodules();
    scratch.git("repo", &["tag", "old", "HEAD^"]);
    scratch.git("repo", &["tag", "--annotate", "-m", "Two", "v2"]);
    // Unlike ssh, this passes its arguments on without another shell.
    use_runner(&scratch, "env WHERE=there");
    let script = format!(
        "echo $WHERE; git rev-list --count HEAD; git describe; git fsck --no-progress
        find . -name alternates; {READ_SUBMODULES}"
    );
    assert_eq!(seen_in_export(&scratch, "repo", &script), "there\n1\nv2\nlib\ninner\n");
    assert!(leftovers(&scratch).is_empty());
}

#[test]
fn a_runner_that_runs_nothing_is_no_answer() {
    let scratch = project();
    for prefix in ["true", "false", "no-such-program"] {
        use_runner(&scratch, prefix);
        validate(&scratch, &["true"]).expect(4).says("neither passed nor failed").says(prefix);
    }
}

#[test]
#[ignore = "needs sshd; run scripts/test"]
fn commands_run_over_ssh_word_for_word() {
    let scratch = project();
    scratch.script("repo/a tool", r#"echo "$1""#);
    std::os::unix::fs::symlink("a tool", scratch.path("repo/link")).unwrap();
    scratch.commit("repo", "Add", &[("large", &"0123456789\n".repeat(200_000))]);
    let _sshd = buildbox(&scratch);
    let script = r#"./link 'it'\''s "$HOME" `é`'; echo "${SSH_CONNECTION%% *}"; git status --porcelain
        touch "$AUTOFORGE_CACHE/kept"; (setsid linger left &); linger behind &"#;
    assert_eq!(seen_in_export(&scratch, "repo", script), "it's \"$HOME\" `é`\n127.0.0.1\n");
    assert_eq!(seen_in_export(&scratch, "repo", r#"ls "$AUTOFORGE_CACHE""#), "kept\n");
    wait_until_the_box_is_clean(&scratch);
}

#[test]
#[ignore = "needs sshd; run scripts/test"]
fn a_command_that_exits_as_ssh_would_has_still_failed() {
    let scratch = project();
    let _sshd = buildbox(&scratch);
    configure(&scratch, "repo", &["cat prepared; exit 255"], "setup = ['echo ready > prepared']");
    let run = &report(&scratch, 1)["commands"][0];
    assert_eq!((&run["exit_code"], &run["output"]), (&255.into(), &"ready".into()));

    configure(&scratch, "repo", &["true"], "setup = ['false']");
    assert_eq!(report(&scratch, 1)["commands"][0]["setup_failed"], true);
}

#[test]
#[ignore = "needs sshd; run scripts/test"]
fn a_lost_connection_is_not_a_failed_command() {
    let scratch = project();
    let sshd = buildbox(&scratch);
    configure(&scratch, "repo", &["linger ready"], "");
    let live = Live::start(&scratch, "repo", &["validate"]).until_exists(scratch.path("ready"));
    sshd.cut();
    live.finish().expect(4).says("neither passed nor failed").says("status 255");
    assert_eq!(sshd.connections(), 1);
    wait_until_the_box_is_clean(&scratch);
}

#[test]
#[ignore = "needs sshd; run scripts/test"]
fn an_interruption_here_ends_the_command_there() {
    let scratch = project();
    let _sshd = buildbox(&scratch);
    configure(&scratch, "repo", &["linger other & linger ready"], "");
    let live = Live::start(&scratch, "repo", &["validate"]).until_exists(scratch.path("ready"));
    live.signal(Signal::INT).expect(4).says("was interrupted");
    wait_until_the_box_is_clean(&scratch);
}
