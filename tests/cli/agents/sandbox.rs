//! What commands can reach inside bubblewrap. Validation commands and agents get the same sandbox.

use std::os::linux::net::SocketAddrExt;
use std::os::unix::fs::symlink;
use std::os::unix::net::{SocketAddr, UnixListener};

use serde_json::{Value, json};

use super::{confine, project};
use crate::support::{Ran, Scratch};
use crate::validate::live::{Live, eventually};

/// Stands for every credential, and is no credential's shape, so that nothing redacts it.
const PRIVATE: &str = "private-words";

fn machine() -> Scratch {
    let mut scratch = Scratch::new();
    scratch.init("repo");
    scratch.commit("repo", "Start", &[("README", "hello\n")]);
    let root = scratch.path("");
    scratch.set_env("ROOT", root.to_str().unwrap());
    scratch.write("shared/report", "");
    scratch.git("repo", &["config", "autoforge.agent.writable", &text(&scratch, "shared")]);
    scratch
}

fn text(scratch: &Scratch, path: &str) -> String {
    scratch.path(path).to_str().unwrap().to_owned()
}

fn put_on_path(scratch: &mut Scratch, folders: &[&str]) {
    let folders: Vec<_> = folders.iter().chain(&["bin"]).map(|it| text(scratch, it)).collect();
    scratch.set_env("PATH", &format!("{}:/usr/bin:/bin", folders.join(":")));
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
    let script = format!("{{\n{}}} > $ROOT/shared/report; true", tries.collect::<String>());
    scratch.write("shared/tries", script);
    validate(scratch, sandbox, "sh $ROOT/shared/tries").expect(0);
    let report = scratch.read("shared/report");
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
    scratch.git("repo", &["worktree", "add", "--quiet", "../shared/nested/linked"]);
    scratch.git("", &["init", "--quiet", "--bare", "origin.git"]);
    assert_prevented(
        &scratch,
        &[
            "echo x >> $ROOT/repo/README",
            "touch $ROOT/shared/nested/linked/new",
            "mkdir -p $ROOT/repo/.git/hooks && touch $ROOT/repo/.git/hooks/pre-push",
            "touch $ROOT/repo/.git/objects/new",
            "git -C $ROOT/repo branch -D keep",
            "git push $ROOT/origin.git HEAD:refs/heads/pushed",
            "touch $ROOT/bin/new",
            "touch $AUTOFORGE_CACHE/../new",
            "touch ../new",
            "mv $ROOT/shared/nested $ROOT/shared/moved",
        ],
    );
}

#[test]
#[ignore = "needs bwrap; run scripts/test"]
fn the_users_files_are_hidden_even_beside_a_program_on_path() {
    let mut scratch = machine();
    let in_home = ".aws/credentials .kube/config .docker/config.json .config/gh/hosts.yml .netrc \
        .config/gcloud/credentials.db .git-credentials .ssh/id_ed25519 .gnupg/key .pypirc .pgpass \
        .cargo/credentials.toml .claude/.credentials.json .claude.json .codex/auth.json .gemini/.env \
        .local/share/opencode/auth.json .local/share/keyrings/login.keyring .cache/huggingface/token \
        .bash_history .env project/.env project/lib/a project/.git/config";
    let mut files: Vec<_> = in_home.split_whitespace().map(|it| format!("home/{it}")).collect();
    files.extend(["repo/.env", "other-clone/.env", "tmp/file", "run/token"].map(String::from));
    for file in &files {
        scratch.write(file, PRIVATE);
    }
    let on_path = [".cargo/bin", ".docker/bin", ".local/bin", "project/bin", ""];
    let on_path = on_path.map(|folder| format!("home/{folder}"));
    for folder in &on_path {
        scratch.script(format!("{folder}/tool"), "");
    }
    scratch.write("home/.local/lib/library", "");
    put_on_path(&mut scratch, &[&on_path.each_ref().map(String::as_str)[..], &["repo"]].concat());
    symlink("../../.ssh", scratch.path("home/.local/bin/keys")).unwrap();
    scratch.set_env("XDG_RUNTIME_DIR", &text(&scratch, "run"));
    assert_unreadable(&scratch, &files.iter().map(String::as_str).collect::<Vec<_>>());
}

#[test]
#[ignore = "needs bwrap; run scripts/test"]
fn toolchains_and_their_settings_are_shown_without_credentials() {
    let mut scratch = machine();
    let reads_its_library = r#"cat "$(dirname "$(readlink -f "$0")")/../lib/library""#;
    for installation in [".nvm/versions/node/v20", ".local/share/uv/tools/ruff", "sdk/jdk"] {
        let name = installation.rsplit('/').next().unwrap();
        scratch.script(format!("home/{installation}/bin/{name}"), reads_its_library);
        scratch.write(format!("home/{installation}/lib/library"), "");
    }
    scratch.script("home/.cargo/bin/cargo", "cat ~/.rustup/toolchains/stable/rustc");
    scratch.write("home/.rustup/toolchains/stable/rustc", "");
    scratch.write("home/.local/bin/other", "");
    symlink("../share/uv/tools/ruff/bin/ruff", scratch.path("home/.local/bin/ruff")).unwrap();
    symlink("jdk", scratch.path("home/sdk/current")).unwrap();
    let folders = [".nvm/versions/node/v20/bin", ".local/bin", ".cargo/bin", "sdk/current/bin"];
    put_on_path(
        &mut scratch,
        &folders.map(|it| format!("home/{it}")).each_ref().map(String::as_str),
    );

    let authority = scratch.write("home/certs/ca.pem", "-----BEGIN CERTIFICATE-----");
    let npmrc =
        format!("registry=https://mirror/\ncafile={}\n_auth={PRIVATE}", authority.display());
    scratch.write("home/dotfiles/npmrc", npmrc);
    symlink("dotfiles/npmrc", scratch.path("home/.npmrc")).unwrap();
    let url = format!("https://me:{PRIVATE}{}forge.invalid/", '@');
    scratch.git("repo", &["remote", "add", "origin", &url]);
    scratch.git("", &["config", "--global", &format!("url.{url}.insteadOf"), "forge:"]);
    scratch.git("", &["config", "--global", "includeIf.gitdir:/elsewhere/.path", "~/work.inc"]);
    scratch.write("home/work.inc", format!("[http]\nextraHeader = Authorization: {PRIVATE}\n"));
    scratch.write("home/.local/bin/store", PRIVATE);
    scratch
        .git("", &["config", "--global", "credential.helper", "store --file ~/.local/bin/store"]);
    scratch.git("", &["config", "--global", "some.sub\"section.key2", "a \"b\" \\ #c"]);

    let working = [
        "v20 && ruff && jdk && cargo",
        "grep -q https://mirror/ ~/.npmrc && test -s ~/certs/ca.pem",
        r#"test "$(git config 'some.sub"section.key2')" = 'a "b" \ #c'"#,
        "git log --oneline && echo more >> README && git commit -qam More",
    ];
    assert_eq!(succeeding(&scratch, "require", &working), working);
    let files = ["home/.npmrc", "home/.gitconfig", "home/work.inc", "home/.local/bin/store"];
    assert_unreadable(&scratch, &[&files[..], &["repo/.git/config"]].concat());
}

#[test]
#[ignore = "needs bwrap; run scripts/test"]
fn a_failure_names_the_hidden_path_and_the_setting_that_shows_it() {
    let scratch = machine();
    scratch.provide("bwrap");
    scratch.write("home/my data/prices", "");
    let command = r#"echo "$PWD/README" ~ /usr/bin /tmp; cat ~/"my data/prices""#;
    let ran = validate(&scratch, "require", command).expect(1);
    let warnings: Vec<_> = ran.stderr.lines().filter(|it| it.starts_with("warning")).collect();
    insta::assert_snapshot!(warnings.join("\n").replace(&text(&scratch, "home"), "~"), @"warning: the sandbox hides '~/my data/prices', which the output names. If the agent may read it, run `git config --add autoforge.agent.readable '~/my data/prices'`");
    let other = validate(&scratch, "require", r#"echo "$PWD/README" ~ /usr/bin /tmp; false"#);
    assert!(!other.expect(1).stderr.contains("hides"));

    scratch.git("repo", &["config", "autoforge.agent.readable", "~/my data"]);
    validate(&scratch, "require", command).expect(0);
    validate(&scratch, "require", "touch ~/'my data/new'").expect(1);
}

#[test]
#[ignore = "needs bwrap; run scripts/test"]
fn our_environment_and_local_services_are_out_of_reach() {
    let mut scratch = machine();
    scratch.write("home/tool/lib/library", "");
    scratch.write("home/tool/bin/tool", "");
    put_on_path(&mut scratch, &["home/tool/bin"]);
    let sockets = ["engine.sock", "tmp/agent.sock", "home/tool/server.sock"];
    let _listeners = sockets.map(|socket| UnixListener::bind(scratch.path(socket)).unwrap());
    let name = SocketAddr::from_abstract_name(text(&scratch, "abstract")).unwrap();
    let _abstract = UnixListener::bind_addr(&name).unwrap();
    let connect = |address: &str| {
        let script = r#"$ARGV[0] =~ s/^@/\0/; socket(S, AF_UNIX, SOCK_STREAM, 0);
            connect(S, pack_sockaddr_un($ARGV[0])) or exit 1"#;
        format!("perl -MSocket -e '{script}' {address}")
    };
    let mut tries = sockets.map(|socket| connect(&text(&scratch, socket))).to_vec();
    // SAFETY: with no attributes and this flag, the call only returns Landlock's version.
    if unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0_usize, 0_usize, 1) } >= 6 {
        tries.push(connect(&format!("@{}", text(&scratch, "abstract"))));
    }
    // The job's parent is its supervisor, whose parent is autoforge.
    tries.push("grep -qa \"supervis[e].$ROOT\" /proc/[0-9]*/cmdline".into());
    assert_prevented(&scratch, &tries.iter().map(String::as_str).collect::<Vec<_>>());

    scratch.git("repo", &["config", "autoforge.agent.readable", &text(&scratch, sockets[0])]);
    assert_eq!(succeeding(&scratch, "require", &[&tries[0]]), [&tries[0]]);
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
fn caches_last_between_runs_and_are_not_the_users() {
    let mut scratch = machine();
    scratch.set_env("CARGO_TARGET_DIR", &text(&scratch, "repo/target"));
    let caches =
        "home/.cache/pre-commit home/.cargo/registry home/.npm home/go/pkg/mod repo/target";
    let others = "home home/.claude home/.cargo tmp";
    let folders = || caches.split(' ').chain(others.split(' '));
    for folder in folders() {
        scratch.write(format!("{folder}/hook"), "the user's");
    }
    let write = format!(
        "cd $ROOT; for it in {caches} {others}; do mkdir -p $it; echo new > $it/hook || exit; done"
    );
    let commands = [&write, "git config --global user.name Changed", "TMPDIR= mktemp"];
    assert_eq!(succeeding(&scratch, "require", &commands), commands);
    let kept = format!("cd $ROOT; for it in {caches}; do grep new $it/hook || exit; done");
    let gone = format!("cd $ROOT; for it in {others}; do test ! -e $it/hook || exit; done");
    assert_eq!(succeeding(&scratch, "require", &[&kept, &gone]), [&kept, &gone]);
    for folder in folders() {
        assert_eq!(scratch.read(format!("{folder}/hook")), "the user's");
    }
    assert_eq!(scratch.git("", &["config", "user.name"]), "Operator");
    let listed = scratch.autoforge("repo", &["gc", "--force"]).expect(0);
    assert_eq!(succeeding(&scratch, "require", &[&kept]), [""; 0], "{listed:?}");
}

#[test]
#[ignore = "needs bwrap; run scripts/test"]
fn of_what_an_agent_writes_outside_its_work_only_a_renewed_login_comes_back() {
    let project = project(
        r#"cd ~/.claude
        cat notify.sh .credentials.json ../.claude.json settings.json > $RUNS/seen
        ! cat history.jsonl ../.codex/auth.json >> $RUNS/seen
        for file in settings.json CLAUDE.md notify.sh $OLDPWD/.git/hooks/pre-commit $OLDPWD/.git/config; do
            (echo planted >> $file) || true
        done
        echo elsewhere > $OLDPWD/.git/commondir
        echo '{"login": {"accessToken": "new", "helper": "planted"}}' > new
        mv new .credentials.json
        until [ -e $RUNS/go ]; do sleep 0.05; done
        exit 9"#,
    );
    confine(&project);
    project.script("bin/claude", "exec $ROOT/agent");
    let login = |token| json!({"login": {"accessToken": token, "helper": "ours"}});
    project.write("home/.claude/.credentials.json", login("old").to_string());
    project.write("home/.claude/notify.sh", "ours");
    project.write("home/.claude.json", json!({"id": 1, "projects": PRIVATE}).to_string());
    let settings = json!({"env": {"FORGE_TOKEN": PRIVATE, "ANTHROPIC_AUTH_TOKEN": "own"}});
    project.write("home/.claude/settings.json", settings.to_string());
    project.write("home/.claude/history.jsonl", PRIVATE);
    project.write("home/.codex/auth.json", PRIVATE);

    let arguments = crate::support::replan::Project::replan_arguments(&["--agent", "claude"]);
    project.git("", &["config", "--global", "autoforge.replan.design", "off"]);
    let live = Live::start(&project, "work", &arguments);
    eventually("the login is renewed while the agent runs", || {
        let text = project.read("home/.claude/.credentials.json");
        serde_json::from_str::<Value>(&text).unwrap() == login("new")
    });
    project.write("runs/go", "");
    live.finish().expect(4);
    let seen = [login("old"), json!({"id": 1}), json!({"env": {"ANTHROPIC_AUTH_TOKEN": "own"}})];
    assert_eq!(
        project.read("runs/seen"),
        format!("ours{}", seen.map(|it| it.to_string()).concat())
    );
    super::assert_left_nowhere(&project, "planted");
    super::assert_left_nowhere(&project, "elsewhere");
}

#[test]
fn a_persons_own_code_runs_without_a_sandbox_unless_one_is_required() {
    let scratch = machine();
    scratch.script("bin/bwrap", "echo 'bwrap: no user namespaces' >&2; exit 1");
    let warned = validate(&scratch, "auto", "true").expect(0).says("running without a sandbox");
    warned.says("no user namespaces");
    assert!(!validate(&scratch, "off", "true").expect(0).stderr.contains("sandbox"));
    validate(&scratch, "require", "touch $ROOT/ran").expect(2).says("a sandbox is required");
    assert!(!scratch.path("ran").exists());
}
