//! `check --all --baseline`.

use super::fakes::token;
use super::{NOTHING, check, places, project};

const BASELINE: [&str; 3] = ["check", "--all", "--baseline"];
const FILE: &str = "work/.autoforge.toml";

#[test]
fn old_findings_pass_and_new_ones_do_not() {
    let scratch = project();
    scratch.commit("work", "Add", &[("a", &token(1)), ("d/copy", &token(1))]);
    scratch.commit("work", "This does not fix #3", &[("a", &token(2))]);
    scratch.autoforge("work/d", &BASELINE).expect(0).says("Added 3 fingerprints");
    let written = scratch.read(FILE);
    assert!(written.contains("# github-pat, ") && !written.contains("ghp_"), "{written}");
    scratch.commit("work", "Add the baseline", &[]);
    assert_eq!(places(check(&scratch, &["--all"])), NOTHING);

    scratch.autoforge("work", &BASELINE).expect(0).says("was not changed");
    assert_eq!(scratch.read(FILE), written);
    scratch.commit("work", "Leak", &[("b", &token(3))]);
    assert_eq!(places(check(&scratch, &["--all"])), ["b:1"]);
    assert_eq!(check(&scratch, &["--all", "--baseline"]).expect(0).json()["added"], 1);
}

#[test]
fn the_file_keeps_its_comments_line_ends_and_link() {
    let scratch = project();
    scratch.commit("work", "Add", &[("a", &token(1))]);
    let settings = "# Ours\r\n[replan]\r\nlimit = 1 # enough\r\n";
    std::os::unix::fs::symlink(scratch.write("shared.toml", settings), scratch.path(FILE)).unwrap();
    scratch.autoforge("work", &BASELINE).expect(0);
    assert!(scratch.read("shared.toml").starts_with(&format!("{settings}\r\n[gate]\r\n")));
}

#[test]
fn it_says_when_it_cannot_work() {
    let scratch = project();
    scratch.commit("work", "Add", &[("a", &token(1))]);
    scratch.autoforge("work", &["check", "--baseline"]).expect(2).says("--all");
    scratch.autoforge("work", &["check", "HEAD", "--baseline"]).expect(2);
    scratch.autoforge("origin.git", &BASELINE).expect(2).says("bare repository");
    scratch.write(FILE, "[gate");
    scratch.autoforge("work", &BASELINE).expect(2).says("line 1");
    assert_eq!(scratch.read(FILE), "[gate");
    scratch.write(FILE, "");
    scratch.git("work", &["config", "autoforge.gate.allow", "0000000000000000"]);
    scratch.autoforge("work", &BASELINE).expect(0).says("overrides the list");
}
