use std::fs::File;
use std::io::{BufRead, BufReader};
use std::os::fd::FromRawFd;
use std::os::unix::fs::PermissionsExt;
use std::ptr::null_mut;

use super::work::{Work, header, numbered, untagged};
use crate::support::AUTOFORGE;

#[test]
fn read_prints_a_header_and_rows_without_bom_or_cr() {
    let work = Work::with(&[("a.txt", "\u{feff}one\r\n\n\x1b[1mthree"), ("empty", "")]);
    assert_eq!(
        untagged(&work.run(&["read", "a.txt"], "")),
        "[a.txt#TAG]\n1:one\n2:\n3:\x1b[1mthree\n"
    );
    assert_eq!(untagged(&work.run(&["read", "empty"], "")), "[empty#TAG]\n");
    assert_eq!(work.read("a.txt"), work.read("a.txt"));
}

#[test]
fn read_takes_a_range() {
    let work = Work::with(&[("a", "1\n2\n3\n")]);
    for (range, rows) in [("2-2", "2:2\n"), ("2", "2:2\n"), ("2-99", "2:2\n3:3\n"), ("3-", "3:3\n")]
    {
        assert_eq!(
            untagged(&work.run(&["read", "a", "--lines", range], "")),
            format!("[a#TAG]\n{rows}")
        );
    }
    work.refuses_call(&["read", "a", "--lines", "4-9"], "", &["a has 3 lines", "--lines 1-3"]);
    for range in ["0-2", "3-1", "x", "1-2-3"] {
        work.run(&["read", "a", "--lines", range], "").expect(2).says("FIRST-LAST");
    }
}

#[test]
fn read_says_what_it_left_out_and_does_not_count_that_as_seen() {
    let long = "é".repeat(2001);
    let work = Work::with(&[("a", &format!("{long}\n{}", numbered(2499)))]);
    let read = work.run(&["read", "a"], "").says(&format!("\n1:{}…\n", "é".repeat(2000)));
    let read = read.says("1 row cut at 2000 characters; `read a --lines 1-1`");
    let read = read.says("500 more rows left out").says("`read a --lines 2001-2500`");
    assert!(read.stdout.contains("\n2000:") && !read.stdout.contains("\n2001:"));

    let header = header(&read);
    work.refuses("hashline", format!("{header}CUT 1.=1\n"), &["--lines 1-1"]);
    work.refuses("hashline", format!("{header}CUT 2000.=2001\n"), &["--lines 2001-2001"]);
    work.run(&["read", "a", "--lines", "1-1"], "").says(&format!("\n1:{long}\n"));
    work.edit("hashline", &format!("{header}CUT 1.=1\n"));
}

#[test]
fn grep_groups_rows_and_skips_ignored_and_binary_files() {
    let work = Work::with(&[
        (".gitignore", "build/\n"),
        (".hidden", "hit\n"),
        ("b.txt", "miss\nhit one\r\nhit two\n"),
        ("binary", "hit\0"),
        ("build/out", "hit\n"),
        ("src/a.txt", "a hit\n"),
        (".git/note", "hit\n"),
    ]);
    work.put("latin", b"hit caf\xe9\n");
    work.scratch.write("outside/secret", "hit\n");
    work.link("folder-link", "../outside");
    work.link("file-link", "../outside/secret");

    let all = work.run(&["grep", "h.t"], "").expect(0).says("skipped: latin is not UTF-8");
    assert_eq!(
        untagged(&all),
        "[.hidden#TAG]\n1:hit\n[b.txt#TAG]\n2:hit one\n3:hit two\n[src/a.txt#TAG]\n1:a hit\n"
    );
    let some = work.run(&["grep", "one$|^a", "src/", "b.txt", "./b.txt"], "");
    assert_eq!(untagged(&some), "[src/a.txt#TAG]\n1:a hit\n[b.txt#TAG]\n2:hit one\n");
    let below = work.scratch.autoforge("work/src", &["grep", "hit"]);
    assert_eq!(untagged(&below), "[a.txt#TAG]\n1:a hit\n");
    assert_eq!(work.run(&["grep", "absent"], "").expect(0).stdout, "");
    work.run(&["grep", "("], "").expect(2).says("backslash");
    work.refuses_call(&["grep", "hit", "nowhere"], "", &["nowhere does not exist"]);
}

#[test]
fn grep_stops_at_200_rows_which_are_anchors() {
    let work = Work::with(&[("a", &numbered(201))]);
    let grep = work.run(&["grep", "line"], "").says("stopped at 200 rows").says("a line 201");
    assert_eq!(grep.stdout.lines().count(), 202);
    work.refuses("hashline", format!("{}CUT 201.=201\n", header(&grep)), &["--lines 201-201"]);
    work.edit("hashline", &format!("{}CUT 200.=200\n", header(&grep)));
    assert!(!work.run(&["grep", "line"], "").stdout.contains("stopped"));
}

#[test]
fn write_stores_exactly_and_its_lines_are_seen() {
    let work = Work::with(&[]);
    let written = work.run(&["write", "new/deep/a"], "\u{feff}one\r\ntwo").expect(0);
    assert_eq!(untagged(&written), "[new/deep/a#TAG]\n");
    assert_eq!(work.get("new/deep/a"), "\u{feff}one\r\ntwo");
    work.edit("hashline", &format!("{}CUT 1.=2\n", header(&written)));

    std::fs::set_permissions(work.path("new/deep/a"), PermissionsExt::from_mode(0o750)).unwrap();
    work.run(&["write", "new/deep/a"], b"\xff\0").expect(0);
    assert_eq!(std::fs::read(work.path("new/deep/a")).unwrap(), b"\xff\0");
    assert_eq!(work.path("new/deep/a").metadata().unwrap().permissions().mode() & 0o777, 0o750);

    work.refuses_call(&["write", "new"], "x", &["new is a directory"]);
    work.refuses_call(&["write", "other/"], "x", &["names a directory"]);
    work.refuses_call(&["write", "new/deep/a/b"], "x", &["a is a file"]);
}

#[test]
fn damaged_state_only_costs_a_read() {
    let work = Work::with(&[("a", "1\n2\n")]);
    let payload = format!("{}CUT 1.=1\n", work.read("a"));
    for entry in std::fs::read_dir(work.path(".git/autoforge/edit")).unwrap() {
        std::fs::write(entry.unwrap().path(), "[{").unwrap();
    }
    work.refuses("hashline", &payload, &["unknown", "read a"]);
    work.read("a");
    work.edit("hashline", &payload);
}

#[test]
fn a_terminal_gets_no_control_characters_from_a_file() {
    let work = Work::with(&[("a", "\x1b]0;title\x07plain\x1b[2J\n")]);
    let (mut screen, mut terminal) = (0, 0);
    // SAFETY: `openpty` gets two live integers, and once it succeeds both descriptors are ours.
    let (screen, terminal) = unsafe {
        assert_eq!(
            libc::openpty(&raw mut screen, &raw mut terminal, null_mut(), null_mut(), null_mut()),
            0
        );
        (File::from_raw_fd(screen), File::from_raw_fd(terminal))
    };
    let mut read = work.scratch.command("work", AUTOFORGE);
    assert!(read.args(["read", "a"]).stdout(terminal).status().unwrap().success());
    assert_eq!(BufReader::new(screen).lines().nth(1).unwrap().unwrap(), "1:plain");
}
