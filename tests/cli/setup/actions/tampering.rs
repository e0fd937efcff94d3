//! Bundles that the job without a token should never have written.

use std::path::Path;

use serde_json::{Value, json};

use super::Project;
use crate::support::github::REPOSITORY;
use crate::support::replan::entries;
use crate::support::{Ran, run};

const NOTES: &str = "refs/notes/autoforge/issue-1";

/// An honest job's work, in the clone `forger`, from which other bundles are made.
struct Forgery {
    project: Project,
    ticket: String,
    head: String,
    /// The remote's journal as `claim` left it.
    claimed: String,
}

impl Forgery {
    fn new() -> Self {
        let project = Project::new("work; result");
        let mut run = project.run();
        let ticket = run.claim().remove(0);
        run.job("work").expect(0);
        project.hub.clone_to("forger");
        let git = |args: &[&str]| project.scratch.git("forger", args);
        git(&["fetch", "--quiet", run.artifacts[&ticket].to_str().unwrap(), "refs/*:refs/*"]);
        let head = git(&["for-each-ref", "--format=%(objectname)", "refs/autoforge"]);
        let claimed = project.scratch.git(project.hub.bare(REPOSITORY), &["rev-parse", NOTES]);
        Self { project, ticket, head, claimed }
    }

    fn git(&self, args: &[&str], input: &str) -> String {
        let mut git = self.project.scratch.command("forger", "git");
        run(git.args(args), input).expect(0).stdout.trim_end().to_owned()
    }

    /// Publishes a bundle in which `head` stands for the candidate, with the journal edited.
    fn publish(&self, head: &str, edit: impl FnOnce(&mut Vec<Value>)) -> Ran {
        let honest = self.git(&["rev-parse", NOTES], "");
        let mut journal = entries(&self.project.scratch, "forger", "issue-1");
        edit(&mut journal);
        let mut text = String::new();
        for (mut entry, seq) in journal.into_iter().zip(1..) {
            entry["seq"] = seq.into();
            text += &format!("{entry}\n").replace(&self.head, head);
        }
        let blob = self.git(&["hash-object", "-w", "--stdin"], &text);
        let tree = self.git(&["mktree"], &format!("100644 blob {blob}\t{head}\n"));
        let tip = self.git(&["commit-tree", "-p", &honest, &tree], "forged");
        self.git(&["update-ref", NOTES, &tip], "");
        self.git(&["update-ref", "refs/forged", head], "");
        self.git(&["bundle", "create", "--quiet", "../work.bundle", NOTES, "refs/forged"], "");
        self.git(&["update-ref", NOTES, &honest], "");
        self.publish_file(&self.project.scratch.path("work.bundle"))
    }

    fn publish_file(&self, bundle: &Path) -> Ran {
        let Project { scratch, hub } = &self.project;
        scratch.git(hub.bare(REPOSITORY), &["update-ref", NOTES, &self.claimed]);
        let _ = std::fs::remove_dir_all(scratch.path("publisher"));
        hub.clone_to("publisher");
        let args = ["ci", "publish", &self.ticket, "--bundle", bundle.to_str().unwrap()];
        scratch.autoforge("publisher", &args)
    }

    #[track_caller]
    fn assert_refused(&self, published: Ran, why: &str) {
        published.expect(1).says("the bundle is refused").says(why);
        let events: Vec<_> = self.project.entries().iter().map(|it| it["event"].clone()).collect();
        assert_eq!(events, ["prepared", "claimed", "rejected"]);
        self.project.assert_nothing_published();
        assert_eq!(self.project.scratch.read("ran-in").replace("work\n", ""), "");
    }
}

fn entry<'a>(journal: &'a mut [Value], event: &str) -> &'a mut Value {
    journal.iter_mut().rfind(|entry| entry["event"] == event).unwrap()
}

fn add(journal: &mut Vec<Value>, mut fields: Value) {
    for name in ["v", "at", "transaction"] {
        fields[name] = journal[0][name].clone();
    }
    journal.push(fields);
}

#[test]
#[ignore = "needs gh and jq; run scripts/test"]
fn a_journal_may_only_gain_the_entries_of_the_work() {
    let forgery = Forgery::new();
    let refused = |why, edit: &dyn Fn(&mut Vec<Value>)| {
        forgery.assert_refused(forgery.publish(&forgery.head, edit), why);
    };
    refused("does not continue", &|journal| journal[0]["plan"]["branch"] = "main".into());
    refused("another transaction", &|journal| journal[1]["transaction"] = "0".repeat(32).into());
    refused("(prepared)", &|journal| journal.push(journal[0].clone()));
    refused("(approved)", &|journal| add(journal, json!({ "event": "approved" })));
    refused("(waived)", &|journal| add(journal, json!({ "event": "waived", "concern": "race" })));
    refused("(done)", &|journal| add(journal, json!({ "event": "done" })));
    refused("(close)", &|journal| {
        let effect = json!({ "kind": "close", "number": 1 });
        add(journal, json!({ "event": "invoked", "invocation": "0".repeat(16), "effect": effect }));
    });
    refused("cannot be read", &|journal| add(journal, json!({ "event": "unheard-of" })));
    refused("makes no sense", &|journal| journal.retain(|entry| entry["event"] != "checked"));
    refused("did not pass", &|journal| {
        entry(journal, "answered")["answer"]["exit_code"] = 1.into()
    });
    refused("pr_body", &|journal| {
        entry(journal, "implemented")["result"]["pr_body"] = "Fixes #99".into()
    });

    // The texts are read from the result again, so a forged copy of them counts for nothing.
    let forge =
        |journal: &mut Vec<Value>| entry(journal, "checked")["candidate"]["body"] = "Forged".into();
    forgery.publish(&forgery.head, forge).expect(0);
    assert!(forgery.project.hub.item(3).body.starts_with("A fresh reimplementation."));
}

#[test]
#[ignore = "needs gh and jq; run scripts/test"]
fn a_candidate_is_judged_again_whatever_the_journal_says() {
    let forgery = Forgery::new();
    let refused = |head: &str, why| forgery.assert_refused(forgery.publish(head, |_| ()), why);
    let on = |parent: &str, message, files: &[(&str, &str)]| {
        forgery.git(&["checkout", "--quiet", "--detach", parent], "");
        forgery.project.scratch.commit("forger", message, files)
    };
    let key = format!("key = \"AKIA{}\"\n", "Q7RZ2M4XW6TN3PLB");
    refused(&on(&forgery.head, "Add a key", &[("settings.py", &key)]), "settings.py");
    refused(&on(&forgery.head, "Fixes #99", &[]), "#99");
    refused(
        &on("origin/old-1", "Continue", &[("cart.txt", "correct\n")]),
        "a commit of the old change",
    );
    refused(&on("origin/main~", "Start earlier", &[("cart.txt", "correct\n")]), "does not descend");

    let inner = forgery.git(&["rev-parse", "HEAD^{tree}"], "");
    let tree = forgery.git(&["mktree"], &format!("040000 tree {inner}\t.git\n"));
    refused(&forgery.git(&["commit-tree", "-p", &forgery.head, &tree], "Plant"), "hasDotgit");

    let link = format!("160000,{},lib", "2".repeat(40));
    forgery.git(&["checkout", "--quiet", "--detach", &forgery.head], "");
    forgery.git(&["update-index", "--add", "--cacheinfo", &link], "");
    forgery.git(&["commit", "--quiet", "-m", "Link"], "");
    refused(&forgery.git(&["rev-parse", "HEAD"], ""), "nested git repository");
    let declared = "[submodule \"lib\"]\npath = lib\nurl = /nowhere\n";
    forgery.project.scratch.write("forger/.gitmodules", declared);
    forgery.git(&["add", ".gitmodules"], "");
    forgery.git(&["commit", "--quiet", "--amend", "--no-edit"], "");
    refused(&forgery.git(&["rev-parse", "HEAD"], ""), "cannot be fetched");

    let absent = |journal: &mut Vec<Value>| {
        entry(journal, "checked")["candidate"]["head"] = "1".repeat(40).into()
    };
    forgery.assert_refused(forgery.publish(&forgery.head, absent), "lacks the commit");

    let scratch = &forgery.project.scratch;
    let whole = std::fs::read(scratch.path("work.bundle")).unwrap();
    for (file, why) in [
        (scratch.write("cut", &whole[..whole.len() - 40]), "objects could not be imported"),
        (scratch.write("link", "gitdir: forger/.git\n\n"), "not a git bundle"),
        (scratch.path("forger"), "not a plain file"),
    ] {
        forgery.assert_refused(forgery.publish_file(&file), why);
    }
}

#[test]
#[ignore = "needs gh and jq; run scripts/test"]
fn a_replaced_program_is_never_run_with_the_token() {
    let project = Project::new("work; result");
    let mut run = project.run();
    run.claim();
    let planted = project.scratch.script("planted/git-autoforge", "exit 0");
    run.artifacts.insert("program".into(), planted);
    run.job("publish").expect(1).says("FAILED");
}

#[test]
#[ignore = "needs gh and jq; run scripts/test"]
fn work_without_a_proof_or_with_an_objection_is_neither_published_nor_tested_here() {
    let forgery = Forgery::new();
    let is_released = |edit: &dyn Fn(&mut Vec<Value>)| {
        forgery.publish(&forgery.head, edit).expect(4).says("released");
        forgery.project.assert_nothing_published();
    };
    is_released(&|journal| journal.retain(|entry| entry["event"] != "tested"));
    is_released(&|journal| entry(journal, "tested")["proof"]["fails_like_the_base"] = true.into());
    assert_eq!(forgery.project.scratch.read("ran-in").replace("work\n", ""), "");
}
