//! What it has in common with gh, and what it does without gh.

use std::ffi::CStr;
use std::fs::File;
use std::io::Read;
use std::os::fd::AsRawFd;
use std::os::unix::fs::OpenOptionsExt;
use std::process::Stdio;
use std::sync::Mutex;

use serde_json::json;
use unicode_width::UnicodeWidthStr;

use super::*;
use crate::support::github::state::Token;
use crate::support::github::{Fault, When};
use crate::support::{AUTOFORGE, run};

/// The end that a terminal reads, and the end that a program writes to.
fn pseudo_terminal() -> (File, File) {
    static NAME_BUFFER: Mutex<()> = Mutex::new(());
    let open = |path: &str| {
        File::options().read(true).write(true).custom_flags(libc::O_NOCTTY).open(path).unwrap()
    };
    let terminal = open("/dev/ptmx");
    let (fd, _only_user) = (terminal.as_raw_fd(), NAME_BUFFER.lock().unwrap());
    // SAFETY: the descriptor is open, and the lock keeps other tests from ptsname's one buffer.
    let name = unsafe {
        assert_eq!((libc::grantpt(fd), libc::unlockpt(fd)), (0, 0));
        CStr::from_ptr(libc::ptsname(fd))
    };
    (terminal, open(name.to_str().unwrap()))
}

impl Project {
    /// What a terminal so wide is sent.
    pub(super) fn on_terminal(&self, width: u16, env: &[(&str, &str)], args: &[&str]) -> String {
        let (mut terminal, screen) = pseudo_terminal();
        let size =
            rustix::termios::Winsize { ws_row: 40, ws_col: width, ws_xpixel: 0, ws_ypixel: 0 };
        rustix::termios::tcsetwinsize(&screen, size).unwrap();

        let mut command = self.scratch.command("work", AUTOFORGE);
        command.args(args).env("TERM", "xterm").envs(env.iter().copied());
        let mut child = command.stdin(Stdio::null()).stdout(screen).spawn().unwrap();
        drop(command);
        let mut shown = Vec::new();
        // Linux reports the end of a terminal's output as an error.
        let _ = terminal.read_to_end(&mut shown);
        assert!(child.wait().unwrap().success());
        String::from_utf8(shown).unwrap().replace("\r\n", "\n")
    }
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_terminal_gets_aligned_colour_within_its_width() {
    let project = Project::new();
    project.reviewed("Apply coupons to the cart before tax and shipping", &[2, 1, 1, 1]);
    project.reviewed("购物车\t\u{202e}totals", &[8, 0]);

    let plain = |width| project.on_terminal(width, &[("NO_COLOR", "1")], &["status"]);
    insta::assert_snapshot!(plain(100) + &plain(60), @"
    Open pull requests
    PR  TITLE                                         ROUNDS  FINDINGS  VERDICT   NEXT
    #1  Apply coupons to the cart before tax and sh…  4       ▂▁▁▁ 1    circling  git autoforge replan 1
        3 of the 3 findings in the last three rounds are on lines that fixes wrote
    #2  购物车 totals                                 2       █· 0      clean     gh pr checks 2
    Open pull requests
    PR  TITLE                         ROUNDS  FINDINGS  VERDICT
    #1  Apply coupons to the cart b…  4       ▂▁▁▁ 1    circling
        3 of the 3 findings in the last three rounds are on
        lines that fixes wrote
        git autoforge replan 1
    #2  购物车 totals                 2       █· 0      clean
        gh pr checks 2
    ");
    let coloured = project.on_terminal(100, &[], &["status"]);
    assert!(coloured.contains("\x1b[33mcircling"), "{coloured:?}");
    assert_eq!(anstream::adapter::strip_str(&coloured).to_string(), plain(100));
    for args in [&["status"][..], &["status", "1"]] {
        let narrow = project.on_terminal(46, &[("NO_COLOR", "1")], args);
        assert!(narrow.lines().all(|line| line.width() <= 46), "{narrow}");
    }

    let piped = project.run(&["status"]).stdout;
    assert!(!piped.contains('\x1b') && piped.lines().all(|row| row.split('\t').count() == 7));
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_closed_pipe_is_no_error() {
    let project = Project::new();
    project.reviewed("Coupons", &[1]);
    for args in [&["status"][..], &["status", "--json"], &["status", "1"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = project.scratch.command("work", AUTOFORGE);
        let ran = Ran::from(command.args(args).stdout(writer).output().unwrap());
        assert_eq!(ran.expect(0).stderr, "");
    }
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn a_repository_can_be_named_from_anywhere() {
    let project = Project::new();
    project.scratch.provide("gh");
    project.reviewed("Coupons", &[1; 12]);
    project.scratch.init("other");
    let from = |dir, env: &[(&str, &str)], args: &[&str]| {
        let mut command = project.scratch.command(dir, "gh-autoforge");
        run(command.args(["status", "--json"]).args(args).envs(env.iter().copied()), "")
    };
    let by_url = json!(["git autoforge replan https://github.com/acme/shop/pull/1"]);
    for ran in [
        from("tmp", &[], &["-R", "acme/shop"]),
        from("tmp", &[], &["-R", "https://github.com/acme/shop.git", "1"]),
        from("tmp", &[], &["https://github.com/acme/shop/pull/1"]),
        from("other", &[("GH_REPO", "acme/shop")], &[]),
        from("other", &[("GH_REPO", "acme/other")], &["--repo", "github.com/acme/shop"]),
    ] {
        assert_eq!(each(&ran.expect(0).json(), "next"), by_url);
    }
    let at_home = from("work", &[], &["-R", "ACME/shop"]).expect(0).json();
    assert_eq!(each(&at_home, "next"), json!(["git autoforge replan 1"]));

    from("tmp", &[], &["-R", "acme/missing"]).expect(2).says("check the name");
    from("tmp", &[], &["-R", "shop"]).expect(2).says("OWNER/REPO");
    from("tmp", &[], &["-R", "acme/shop", "--offline"]).expect(2).says("no clone of acme/shop");
    from("tmp", &[], &[]).expect(2).says("-R OWNER/REPO");
}

#[test]
fn gh_host_says_where_a_bare_name_lives() {
    let mut scratch = Scratch::new();
    scratch.script("bin/gh", "echo \"$@\" >>\"$HOME/calls\"; exit 4");
    scratch.set_env("GH_HOST", "git.example.com");
    let ran = scratch.autoforge("tmp", &["status", "-R", "acme/shop"]).expect(4);
    ran.says("gh auth login --hostname git.example.com");
    assert!(scratch.read("home/calls").contains("--hostname git.example.com"));
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn without_gh_a_login_or_a_network_it_shows_the_journal_and_says_so() {
    let project = Project::new();
    project.scratch.provide("gh");
    project.reviewed("Coupons", &[1]);
    let falls_back = |ran: Ran, cause: &str| {
        let report = ran.expect(0).says("showing the journal alone").says(cause).json();
        assert_eq!((&report["offline"], &report["pull_requests"]), (&json!(true), &json!([])));
    };
    let status = || {
        let mut command = project.scratch.command("work", AUTOFORGE);
        command.args(["status", "--json"]);
        command
    };
    assert_eq!(project.status(&["--offline"])["offline"], true);
    falls_back(run(status().env_remove("GH_TOKEN"), ""), "gh auth login");
    assert_eq!(project.hub.log().len(), 0);

    project.hub.state().token = Token::Expired;
    falls_back(run(&mut status(), ""), "Bad credentials");
    project.hub.fault(When::any().always(), Fault::Cut);
    falls_back(run(&mut status(), ""), "did not answer");
    std::fs::remove_file(project.scratch.path("bin/gh")).unwrap();
    falls_back(run(status().env("PATH", project.scratch.path("bin")), ""), "install gh");
}

#[test]
fn a_repository_that_is_not_on_github_has_only_its_journal() {
    let scratch = Scratch::new();
    scratch.init("work");
    let ran = scratch.autoforge("work", &["status"]).expect(0).says("has started nothing");
    assert_eq!(ran.stdout, "");
    assert_eq!(scratch.autoforge("work", &["status", "--json"]).json()["tasks"], json!([]));
    scratch.autoforge("work", &["status", "7"]).expect(2).says("no such task in the journal: 7");
}
