//! Confinement, symlinks, and files with two names.

use super::work::{FORMATS, Work, patch, untagged};

#[test]
fn no_tool_leaves_the_worktree_or_enters_git() {
    let work = Work::with(&[("f", "old\n"), ("nested/.git/config", "old\n")]);
    let outside = work.scratch.write("outside/f", "old\n");
    work.link("out", "../outside");
    work.link("out-file", &outside);
    work.link("dangling", "../outside/new");
    work.link("git", ".git");
    work.link("loop", "loop");
    work.link("../outside/back", "../work");
    for (path, says) in [
        ("../outside/f", "outside the worktree"),
        (outside.to_str().unwrap(), "outside the worktree"),
        ("missing/../../outside/f", "outside the worktree"),
        ("out/f", "through a symlink"),
        ("out/back/f", "through a symlink"),
        ("out-file", "through a symlink"),
        ("dangling", "through a symlink"),
        (".git/config", "is in .git"),
        (".GIT/config", "is in .git"),
        ("git/config", "is in .git"),
        ("nested/.git/config", "is in .git"),
        ("loop", "loop of symlinks"),
    ] {
        work.refuses_call(&["read", path], "", &[says]);
        work.refuses_call(&["grep", "old", path], "", &[says]);
        work.refuses_call(&["write", path], "new\n", &[says]);
        for format in FORMATS {
            work.refuses(format, work.line_edit(format, path, 1, "old", "new"), &[says]);
        }
    }
    for path in ["../new", "out/new", ".git/hooks/pre-commit", "new/.git/config"] {
        work.refuses("apply_patch", patch(&format!("*** Add File: {path}\n")), &[path]);
        work.refuses("hashline", format!("{}MV {path}\n", work.read("f")), &[path]);
    }
    let moved_link = patch("*** Delete File: f\n*** Delete File: out/f\n");
    work.refuses("apply_patch", moved_link, &["through a symlink"]);
}

#[test]
fn paths_are_relative_to_the_current_directory() {
    let work = Work::with(&[("f", "1\n2\n"), ("src/g", "")]);
    let read = work.scratch.autoforge("work/src", &["read", "../f"]).expect(0);
    assert_eq!(untagged(&read), "[../f#TAG]\n1:1\n2:2\n");
    work.edit("replace", r#"{"path": "f", "old_string": "1", "new_string": "one"}"#);
    work.run(&["read", work.path("f").to_str().unwrap()], "").expect(0).says("1:one");
    work.scratch.autoforge("home", &["read", ".gitconfig"]).expect(2).says("not in a git worktree");
}

#[test]
fn a_linked_worktree_has_its_own_state() {
    let work = Work::with(&[]);
    work.scratch.commit("work", "start", &[("f", "1\n2\n")]);
    work.scratch.git("work", &["worktree", "add", "--quiet", "../linked"]);
    let payload = format!("{}CUT 1.=1\n", work.read("f"));
    let edit =
        || work.scratch.autoforge_with_input("linked", &["edit", "--format", "hashline"], &payload);

    edit().expect(1).says("unknown");
    work.scratch.autoforge("linked", &["read", "f"]).expect(0);
    edit().expect(0);

    assert!(work.path(".git/worktrees/linked/autoforge/edit").is_dir());
    assert_eq!(work.scratch.git("linked", &["status", "--porcelain"]), " M f");
    work.scratch.autoforge("linked", &["read", ".git"]).expect(1);
}

#[test]
fn state_is_not_written_through_a_symlink() {
    let work = Work::with(&[("f", "1\n")]);
    work.link(".git/autoforge", work.scratch.path("tmp"));
    work.run(&["read", "f"], "").expect(4).says("make it a real folder");
    assert_eq!(std::fs::read_dir(work.scratch.path("tmp")).unwrap().count(), 0);
}

#[test]
fn a_symlink_edits_its_target_but_is_itself_moved_and_deleted() {
    let work = Work::with(&[]);
    work.link("link", "target");
    for format in FORMATS {
        work.put("target", "old\n");
        work.edit(format, &work.line_edit(format, "link", 1, "old", "new"));
        assert_eq!(work.get("target"), "new\n");
        assert!(work.path("link").is_symlink());
    }
    work.run(&["write", "link"], "written\n").expect(0);

    work.edit("hashline", &format!("{}PUT >$:\n+more\nMV moved\n", work.read("link")));
    assert!(work.path("moved").is_symlink() && !work.path("link").is_symlink());
    work.edit("hashline", &format!("{}REM\n", work.read("moved")));
    assert!(!work.path("moved").is_symlink());
    assert_eq!(work.get("target"), "written\nmore\n");

    work.link("out", work.scratch.write("outside", "kept"));
    work.edit("apply_patch", &patch("*** Delete File: out\n*** Add File: out\n+mine\n"));
    assert_eq!((work.get("out"), work.scratch.read("outside")), ("mine\n".into(), "kept".into()));
}

#[test]
fn two_names_for_one_file_are_one_file() {
    for other in ["./f", "src/../f", "link", "hard"] {
        let work = Work::with(&[("f", "a\nb\n"), ("src/g", "")]);
        work.link("link", "f");
        std::fs::hard_link(work.path("f"), work.path("hard")).unwrap();
        let (first, second) = (work.read("f"), work.read(other));
        work.refuses("hashline", format!("{first}CUT 1.=1\n{second}CUT 1.=2\n"), &["overlap"]);

        work.edit("hashline", &format!("{first}PUT <1:\n+top\n{second}PUT 2.=2:\n+B\n"));
        let finds = format!(
            "*** Edit File: f\n*** Find\ntop\n*** Replace\n*** Edit File: {other}\n*** Find\na\n*** Replace\nA\n"
        );
        work.edit("sloppy", &finds);
        assert_eq!([work.get("f"), work.get(other)], ["A\nB\n", "A\nB\n"], "{other}");
    }
}
