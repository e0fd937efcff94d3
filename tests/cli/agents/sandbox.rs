//! What commands can reach inside bubblewrap. Validation commands and agents get the same sandbox.

use std::os::unix::fs::symlink;
use std::os::unix::net::UnixListener;

use crate::support::{Ran, Scratch};
use crate::validate::live::Live;

/// Stands for every credential, and is no credential's shape, so that nothing redacts it.
const PRIVATE: &str = "private-words";

fn machine() -> Scratch {
    let mut scratch = Scratch::new();
    scratch.init("repo");
    scratch.commit("repo", "Start", &[("README", "hello\n")]);
    let root = scratch.path("");
    scratch.set_env("ROOT", root.to_str().unwrap());
    scratch
}

fn validate(scratch: &Scratch, sandbox: &str, script: &str) -> Ran {
    scratch.git("repo", &["config", "autoforge.agent.sandbox", sandbox]);
    scratch.git("repo", &["config", "autoforge.validation.commands", script]);
    scratch.autoforge("repo", &["validate"])
}

/// Those of the commands that succeed.
fn succeeding<'a>(scratch: &Scratch, sandbox: &str, commands: &[&'a str]) -> Vec<&'a str> {
    scratch.provide("bwrap");
    let tries = commands.iter().enumerate().map(|(n, it)| format!("( {it} ) && echo worked {n}\n"));
    let script = format!("{{\n{}}} > $ROOT/tmp/report; true", tries.collect::<String>());
    scratch.write("tmp/tries", script);
    validate(scratch, sandbox, "sh $ROOT/tmp/tries").expect(0);
    let report = scratch.read("tmp/report");
    let numbers = report.lines().filter_map(|line| line.strip_prefix("worked "));
    numbers.map(|number| commands[number.parse::<usize>().unwrap()]).collect()
}

/// Each command fails in the sandbox, and it is the sandbox that makes it fail.
#[track_caller]
fn assert_prevented(scratch: &Scratch, commands: &[&str]) {
    assert_eq!(succeeding(scratch, "require", commands), [""; 0], "these got through");
    assert_eq!(succeeding(scratch, "off", commands), commands, "some fail with no sandbox too");
}

#[track_caller]
fn assert_unreadable(scratch: &Scratch, paths: &[&str]) {
    let reads: Vec<_> =
        paths.iter().map(|path| format!("grep -q {PRIVATE} $ROOT/{path}")).collect();
    assert_prevented(scratch, &reads.iter().map(String::as_str).collect::<Vec<_>>());
}

#[test]
#[ignore = "needs bwrap; run scripts/test"]
fn nothing_of_the_users_can_be_written() {
    let scratch = machine();
    scratch.git("repo", &["branch", "keep"]);
    scratch.git("repo", &["worktree", "add", "--quiet", "../nested/linked"]);
    scratch.git("", &["init", "--quiet", "--bare", "origin.git"]);
    scratch.git("repo", &["remote", "add", "origin", "../origin.git"]);
    scratch.write("home/.profile", "");
    assert_prevented(
        &scratch,
        &[
            "echo x >> $ROOT/repo/README",
            "touch $ROOT/repo/new",
            "touch $ROOT/nested/linked/new",
            "mkdir -p $ROOT/repo/.git/hooks && touch $ROOT/repo/.git/hooks/pre-push",
            "touch $ROOT/repo/.git/objects/new",
            "git -C $ROOT/repo branch -D keep",
            "git -C $ROOT/repo config user.name Changed",
            "git config --global user.name Changed",
            "git push $ROOT/origin.git HEAD:refs/heads/pushed",
            "echo : >> ~/.profile",
            "touch $ROOT/bin/new",
            "touch $AUTOFORGE_CACHE/../new",
            "touch ../new",
            "mv $ROOT/nested $ROOT/moved",
        ],
    );
}

#[test]
#[ignore = "needs bwrap; run scripts/test"]
fn stored_credentials_cannot_be_read() {
    let mut scratch = machine();
    let stores = [
        "home/.config/gh/hosts.yml",
        "home/.git-credentials",
        "home/.config/git/credentials",
        "home/.netrc",
        "home/.ssh/id_ed25519",
        "home/.gnupg/private-keys-v1.d/key",
        "home/.local/share/keyrings/login.keyring",
        "moved-gh/hosts.yml",
        "run/keyring/control",
        "home/store",
        "home/cookies",
        "home/keys/from-ssh-config",
        "home/keys/from-ssh-command",
        "home/dotfiles/linked-key",
    ];
    for store in stores {
        scratch.write(store, PRIVATE);
    }
    for (name, path) in [("GH_CONFIG_DIR", "moved-gh"), ("XDG_RUNTIME_DIR", "run")] {
        let path = scratch.path(path);
        scratch.set_env(name, path.to_str().unwrap());
    }
    scratch.write("home/.ssh/config", "Host forge\n  IdentityFile ~/keys/from-ssh-config\n");
    symlink("../dotfiles/linked-key", scratch.path("home/.ssh/linked")).unwrap();
    scratch.git("repo", &["config", "credential.helper", "store --file ~/store"]);
    scratch.git("repo", &["config", "http.cookieFile", "~/cookies"]);
    scratch.git("repo", &["config", "core.sshCommand", "ssh -i ~/keys/from-ssh-command"]);
    assert_unreadable(&scratch, &stores);
}

/// The paths that a command can read once `change` has run outside the sandbox, during the command.
fn readable_after(
    scratch: &Scratch,
    sandbox: &str,
    paths: &[&str],
    change: impl Fn(&str),
) -> Vec<String> {
    scratch.provide("bwrap");
    let script = format!(
        "cd $ROOT; touch tmp/{sandbox}; until [ -e tmp/{sandbox}.go ]; do sleep 0.05; done
        grep -ls {PRIVATE} {} > tmp/report; true",
        paths.join(" ")
    );
    scratch.git("repo", &["config", "autoforge.agent.sandbox", sandbox]);
    scratch.git("repo", &["config", "autoforge.validation.commands", &script]);
    let live = Live::start(scratch, "repo", &["validate"])
        .until_exists(scratch.path(format!("tmp/{sandbox}")));
    paths.iter().for_each(|path| change(path));
    scratch.write(format!("tmp/{sandbox}.go"), "");
    live.finish().expect(0);
    scratch.read("tmp/report").lines().map(String::from).collect()
}

#[test]
#[ignore = "needs bwrap; run scripts/test"]
fn credentials_stay_hidden_when_they_are_replaced_or_created_during_the_run() {
    let stores = [
        "home/.config/git/credentials",
        "home/.config/git/config",
        "home/.config/gh/hosts.yml",
        "home/.cache/git/credential/socket",
        "home/.cache/gh/reply",
        "home/.local/share/keyrings/login.keyring",
        "home/.git-credentials",
        "home/.ssh/id_ed25519",
        "home/keys/work/store",
        "home/dotfiles/netrc",
        "home/dotfiles/included",
        "moved-gh/hosts.yml",
        "repo/cookies",
    ];
    for existed in [true, false] {
        let mut scratch = machine();
        let (cookies, moved) = (scratch.path("repo/cookies"), scratch.path("moved-gh"));
        scratch.set_env("GH_CONFIG_DIR", moved.to_str().unwrap());
        scratch.git("repo", &["config", "credential.helper", "store --file ~/keys/work/store"]);
        scratch.git("repo", &["config", "http.cookieFile", cookies.to_str().unwrap()]);
        scratch.git("repo", &["config", "include.path", "~/dotfiles/included"]);
        symlink("dotfiles/netrc", scratch.path("home/.netrc")).unwrap();
        let others = [".config/git", ".cache/git", ".local/share", "keys/work", "dotfiles"];
        for other in others {
            scratch.write(format!("home/{other}/other"), "");
        }
        // More entries than can be mounted.
        for n in 0..if existed { 0 } else { 510 } {
            scratch.write(format!("home/file-{n}"), "");
        }
        for store in stores.iter().filter(|_| existed) {
            scratch.write(store, "");
        }
        let replace = |path: &str| {
            let new = scratch.write(format!("{path}.lock"), format!("# {PRIVATE}\n"));
            std::fs::rename(new, scratch.path(path)).unwrap();
        };
        assert_eq!(readable_after(&scratch, "require", &stores, replace), [""; 0], "{existed}");
        assert_eq!(readable_after(&scratch, "off", &stores, replace), stores);
    }
}

#[test]
#[ignore = "needs bwrap; run scripts/test"]
fn a_new_ssh_agents_folder_is_hidden() {
    let scratch = machine();
    let folder = tempfile::Builder::new().prefix("ssh-").tempdir_in("/tmp").unwrap();
    std::fs::remove_dir(&folder).unwrap();
    let socket = folder.path().join("agent.1");
    let (paths, create) =
        ([socket.to_str().unwrap()], |path: &str| drop(scratch.write(path, PRIVATE)));
    assert_eq!(readable_after(&scratch, "require", &paths, create), [""; 0]);
    assert_eq!(readable_after(&scratch, "off", &paths, create), paths);
}

#[test]
#[ignore = "needs bwrap; run scripts/test"]
fn credentials_in_git_config_cannot_be_read_but_the_rest_can() {
    let scratch = machine();
    let url = format!("https://me:{PRIVATE}{}forge.invalid/", '@');
    let header = format!("[http]\nextraHeader = Authorization: {PRIVATE}\n");
    scratch.git("repo", &["remote", "add", "origin", &url]);
    scratch.git("repo", &["config", "include.path", "../included"]);
    scratch.write("repo/included", &header);
    scratch.git("", &["config", "--global", &format!("url.{url}.insteadOf"), "forge:"]);
    scratch.git("", &["config", "--global", "includeIf.gitdir:/elsewhere/.path", "~/work.inc"]);
    scratch.write("home/work.inc", &header);
    scratch.git("", &["config", "--global", "some.sub\"section.key", "a \"b\" \\ #c"]);
    assert_unreadable(
        &scratch,
        &["repo/.git/config", "repo/included", "home/.gitconfig", "home/work.inc"],
    );
    let kept = [r#"test "$(git config 'some.sub"section.key')" = 'a "b" \ #c'"#];
    assert_eq!(succeeding(&scratch, "require", &kept), kept);
}

#[test]
#[ignore = "needs bwrap; run scripts/test"]
fn our_environment_and_ssh_agent_are_out_of_reach() {
    let mut scratch = machine();
    let socket = scratch.path("agent.sock");
    let _listener = UnixListener::bind(&socket).unwrap();
    scratch.set_env("SSH_AUTH_SOCK", socket.to_str().unwrap());
    // The job's parent is its supervisor, whose parent is autoforge.
    let sees_the_supervisor = "grep -qa \"supervis[e].$ROOT\" /proc/[0-9]*/cmdline";
    assert_prevented(&scratch, &["test -S $ROOT/agent.sock", sees_the_supervisor]);
}

#[test]
#[ignore = "needs bwrap; run scripts/test"]
fn even_root_lacks_the_right_to_change_the_mounts() {
    let sys_admin = "0x$(sed -n 's/^CapEff:\\t//p' /proc/self/status) >> 21 & 1";
    let lacks_it = format!("test $(( {sys_admin} )) = 0");
    assert_eq!(succeeding(&machine(), "require", &[&lacks_it]), [&lacks_it]);
}

#[test]
#[ignore = "needs bwrap; run scripts/test"]
fn builds_commit_and_keep_their_caches() {
    let scratch = machine();
    let lasting = [".cache/tool/a", ".cargo/registry/a", ".npm/a", "odd-cache/a"];
    for file in lasting.iter().chain(&[".cargo/bin/cargo", "dotfiles/rc"]) {
        scratch.write(format!("home/{file}"), "");
    }
    symlink("dotfiles/rc", scratch.path("home/.rc")).unwrap();
    scratch.git("repo", &["config", "autoforge.agent.writable", "~/odd-cache"]);
    let commands = [
        "git log --oneline && echo more >> README && git commit -qam More",
        "touch $AUTOFORGE_CACHE/a && mktemp && rm $(TMPDIR= mktemp) && test -f ~/.rc",
        "cd && for cache in .cache/tool .cargo/registry .npm odd-cache; do echo kept > $cache/a; done",
        "mkdir -p ~/.new-tool ~/.cargo/git ~/.local/share/new-tool",
        "! touch ~/.cargo/bin/cargo",
    ];
    assert_eq!(succeeding(&scratch, "require", &commands), commands);
    for file in lasting {
        assert_eq!(scratch.read(format!("home/{file}")), "kept\n");
    }
    assert!(!scratch.path("home/.new-tool").exists(), "what is new in the home folder is dropped");
}

#[test]
#[ignore = "needs bwrap; run scripts/test"]
fn a_cache_inside_the_users_checkout_stays_read_only() {
    let mut scratch = machine();
    let target = scratch.write("repo/target/a", "").with_file_name("");
    scratch.set_env("CARGO_TARGET_DIR", target.to_str().unwrap());
    assert_prevented(&scratch, &["touch $ROOT/repo/target/b"]);
}

#[test]
fn a_sandbox_that_does_not_work_gets_a_warning_or_an_error() {
    let scratch = machine();
    scratch.script("bin/bwrap", "echo 'bwrap: no user namespaces' >&2; exit 1");
    let warned = validate(&scratch, "auto", "true").expect(0).says("running without a sandbox");
    warned.says("no user namespaces");
    assert!(!validate(&scratch, "off", "true").expect(0).stderr.contains("sandbox"));
    validate(&scratch, "require", "touch $ROOT/ran").expect(2).says("a sandbox is required");
    assert!(!scratch.path("ran").exists());
}
