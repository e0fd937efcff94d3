//! `install --skill`. `agents/real/skill.rs` shows it to the agents, and `status/skill.rs` runs it.

use serde_json::json;

use crate::support::{Scratch, run};

const SHARED: &str = "home/.agents/skills/autoforge/SKILL.md";
const CLAUDES: &str = "home/.claude/skills/autoforge/SKILL.md";

fn scratch() -> Scratch {
    let scratch = Scratch::new();
    scratch.script("bin/gh", "exit 0");
    scratch
}

#[test]
fn the_skill_is_written_on_request_then_updated_and_removed() {
    let scratch = scratch();
    let skills = |flags: &[&str]| {
        scratch.autoforge("", &[&["install", "--json"], flags].concat()).expect(0).json()["skills"]
            .take()
    };
    let both = json!([scratch.path(SHARED), scratch.path(CLAUDES)]);
    assert_eq!(skills(&[]), json!([]));
    assert_eq!(skills(&["--skill"]), both);
    let text = scratch.read(SHARED);
    assert!(text.starts_with("---\nname: autoforge\ndescription: "), "{text}");

    scratch.write(CLAUDES, text.replace("status N", "older N"));
    assert_eq!(skills(&[]), both);
    assert_eq!(scratch.read(CLAUDES), text);

    assert_eq!(skills(&["--skill", "--uninstall"]), both);
    assert!(scratch.path("share/man/man1/git-autoforge.1").exists());
    scratch.autoforge("", &["install", "--skill"]).expect(0).says("installed skill");
    scratch.write("home/.agents/skills/autoforge/notes.md", "mine");
    assert_eq!(skills(&["--uninstall"]), both);
    assert!(
        !scratch.path(SHARED).exists() && !scratch.path("home/.claude/skills/autoforge").exists()
    );
    assert_eq!(scratch.read("home/.agents/skills/autoforge/notes.md"), "mine");
}

#[test]
fn the_users_own_skill_is_kept_and_claudes_folder_may_be_elsewhere() {
    let mut scratch = scratch();
    scratch.set_env("CLAUDE_CONFIG_DIR", scratch.path("claude").to_str().unwrap());
    scratch.write(SHARED, "mine");
    scratch.autoforge("", &["install", "--skill"]).expect(0).says("which autoforge did not write");
    assert!(scratch.path("claude/skills/autoforge/SKILL.md").exists());
    assert!(!scratch.path(CLAUDES).exists());
    scratch.autoforge("", &["install", "--uninstall"]).expect(0).says("removed skill");
    assert_eq!(scratch.read(SHARED), "mine");
}

#[test]
fn with_only_the_gh_extension_the_skill_calls_gh() {
    let scratch = scratch();
    let install = || {
        run(scratch.command("", "gh-autoforge").args(["install", "--skill"]), "").expect(0);
        ["`git autoforge ", "`gh autoforge "].map(|name| scratch.read(SHARED).contains(name))
    };
    assert_eq!(install(), [true, false]);
    std::fs::remove_file(scratch.path("bin/git-autoforge")).unwrap();
    assert_eq!(install(), [false, true]);
}
