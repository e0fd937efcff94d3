//! `install` and `install --uninstall`

use crate::support::github::GitHub;
use crate::support::{Ran, Scratch, run};

const BASH: &str = "home/.local/share/bash-completion/completions/git-autoforge";

fn shell(scratch: &Scratch, script: &str) -> Ran {
    run(scratch.command("", "bash").args(["-c", script]), "")
}

fn files(scratch: &Scratch) -> String {
    shell(scratch, "find . ! -type d ! -path '*/state/gh/*' | sort").expect(0).stdout
}

#[test]
#[ignore = "needs gh and man; run scripts/test"]
fn help_and_the_extension_work_until_they_are_uninstalled() {
    let mut scratch = Scratch::new();
    let _hub = GitHub::start(&mut scratch);
    scratch.provide("gh");
    scratch.provide("man");
    let before = files(&scratch);
    assert_ne!(scratch.try_git("", &["autoforge", "--help"]).code, Some(0));

    for _ in ["first", "again"] {
        let report = scratch.try_git("", &["autoforge", "install", "--json"]).expect(0).json();
        assert_eq!(report["warnings"], serde_json::json!([]));
    }
    scratch.try_git("", &["autoforge", "--help"]).expect(0).says("GIT-AUTOFORGE(1)");
    scratch.try_git("", &["help", "autoforge"]).expect(0).says("EXIT STATUS");
    shell(&scratch, "man git-autoforge-replan").expect(0).says("--take-over");
    shell(&scratch, "man 5 autoforge.toml").expect(0).says("validation.commands");
    shell(&scratch, "gh autoforge -h").expect(0).says("Usage: gh autoforge");
    shell(&scratch, "gh extension list").expect(0).says("gh autoforge");

    shell(&scratch, "gh autoforge install --uninstall").expect(0).says("removed gh extension");
    shell(&scratch, "gh autoforge -h").expect(1).says("unknown command");
    assert_eq!(files(&scratch), before);
    scratch.autoforge("", &["install", "--uninstall"]).expect(0).says("nothing was removed");
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn the_extension_is_installed_before_gh_is_logged_in() {
    let scratch = Scratch::new();
    scratch.provide("gh");
    let socket = scratch.path("nobody-listens.sock");
    scratch
        .write("home/.config/gh/config.yml", format!("http_unix_socket: {}\n", socket.display()));
    scratch.autoforge("", &["install"]).expect(0).says("installed gh extension");
    shell(&scratch, "gh autoforge --version").expect(0).says(env!("CARGO_PKG_VERSION"));
}

#[test]
fn bash_completes_commands_and_flags_after_git() {
    let scratch = Scratch::new();
    scratch.script("bin/gh", "exit 0");
    scratch.autoforge("", &["install"]).expect(0);
    let complete = |words: &str, at: usize| {
        let call = format!(
            ". {BASH}; COMP_WORDS=({words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); \
             __git_cmd_idx={at}; _git_autoforge; echo \"${{COMPREPLY[*]}}\""
        );
        shell(&scratch, &call).expect(0).stdout
    };
    assert_eq!(complete("git autoforge rep", 1), "replan \n");
    assert_eq!(complete("git -C . autoforge replan --dry", 3), "--dry-run \n");
    assert_eq!(complete("git autoforge run --take", 1), "--take-over \n");
    assert_eq!(complete("git autoforge hook install --va", 1), "--validate \n");
    assert_eq!(complete("git autoforge super", 1), "\n");
}

#[test]
fn what_somebody_else_put_there_is_neither_replaced_nor_removed() {
    let scratch = Scratch::new();
    scratch.script("bin/gh", "exit 1");
    let extension = "home/.local/share/gh/extensions/gh-autoforge/gh-autoforge";
    let theirs = [BASH, "share/man/man1/git-autoforge-log.1", extension];
    for path in theirs {
        scratch.write(path, "mine");
    }
    let before = files(&scratch);
    scratch
        .autoforge("", &["install"])
        .expect(0)
        .says("which autoforge did not write")
        .says("from elsewhere");
    assert!(scratch.path("share/man/man1/git-autoforge.1").exists());
    scratch.autoforge("", &["install", "--uninstall"]).expect(0);
    assert_eq!(files(&scratch), before);
    assert_eq!(theirs.map(|path| scratch.read(path)), ["mine"; 3]);
}

#[test]
fn pages_go_to_the_data_folder_where_the_programs_own_cannot_be_written() {
    let mut scratch = Scratch::new();
    scratch.script("bin/gh", "exit 0");
    scratch.script("bin/man", "exit 16");
    scratch.write("share", "not a folder");
    scratch.set_env("XDG_DATA_HOME", scratch.path("my data").to_str().unwrap());
    scratch.autoforge("", &["install"]).expect(0).says("export MANPATH='");
    let page = scratch.path("my data/man/man5/autoforge.toml.5");
    assert!(page.exists());
    scratch.autoforge("", &["install", "--uninstall"]).expect(0);
    assert!(!page.exists());
}
