use std::collections::HashMap;

use sha2::{Digest, Sha256};

use super::work::{Work, header, numbered, untagged};

const FILE: &str = "a\nb\nc\nd\n";

#[test]
fn each_operation_on_lines() {
    let work = Work::with(&[]);
    for (before, operations, after) in [
        (FILE, "PUT 2.=3:\n+x\n", "a\nx\nd\n"),
        (FILE, "PUT 2.=2:\n+\n+- x\n++y\n+  z \n", "a\n\n- x\n+y\n  z \nc\nd\n"),
        (FILE, "PUT <2:\n+x\n\nPUT >3:\n+y", "a\nx\nb\nc\ny\nd\n"),
        (FILE, "PUT >$:\n+z\nPUT <1:\n+x\nCUT 2.=3\n", "x\na\nd\nz\n"),
        (FILE, "PUT <3:\n+1\nPUT >2:\n+2\nPUT <3:\n+3\n", "a\nb\n1\n2\n3\nc\nd\n"),
        (FILE, "PUT >3:\n+y\nPUT 2.=3:\n+X\nPUT <2:\n+x\n", "a\nx\nX\ny\nd\n"),
        (FILE, "CUT 1.=4\n", ""),
        (FILE, "CUT 1.=2\nPUT >$\n", "c\nd\na\nb\n"),
        (FILE, "CUT 4.=4\nPUT <1\nPUT >2\n", "d\na\nb\nd\nc\n"),
        (FILE, "CUT 1.=1\nPUT >2\nCUT 3.=3\nPUT >4\n", "b\na\nd\nc\n"),
        (FILE, "CUT 1.=1 @x\nCUT 2.=2 @y-2\nPUT 4.=4 @x\nPUT <3 @y-2\n", "b\nc\na\n"),
        ("", "PUT <1:\n+x\nPUT >$:\n+y\n", "x\ny\n"),
        ("a\r\nb\n", "PUT <1:\n+x\nPUT >1:\n+y\nPUT >$:\n+z\n", "x\r\na\r\ny\r\nb\nz\n"),
        ("a\r\nb", "PUT >$:\n+z\n", "a\r\nb\r\nz"),
        ("a\nb", "CUT 2.=2\n", "a"),
        ("a\n\nb", "CUT 3.=3\n", "a\n\n"),
        ("a\nb\r\nc\n", "PUT 1.=3:\n+b\n+x\n", "b\r\nx\n"),
    ] {
        work.put("f#1", before);
        work.edit("hashline", &(work.read("f#1") + operations));
        assert_eq!(work.get("f#1"), after, "{operations}");
    }
}

#[test]
fn files_are_moved_and_removed() {
    let work = Work::with(&[("f", FILE), ("gone", "x\n")]);
    let payload =
        format!("{}MV \"new dir/g\"\nCUT 1.=3\n{}REM\n", work.read("f"), work.read("gone"));
    let edited = work.edit("hashline", &payload);
    assert_eq!(untagged(&edited), "(moved f to new dir/g)\n[new dir/g#TAG]\n1:d\n(deleted gone)\n");
    assert!(!work.path("f").exists() && !work.path("gone").exists());
    work.edit("hashline", &format!("{}PUT >1:\n+e\n", header(&edited)));
    assert_eq!(work.get("new dir/g"), "d\ne\n");
}

#[test]
fn registers_cross_files_and_only_named_ones_cross_calls() {
    let work = Work::with(&[("f", FILE), ("g", "x\r\n")]);
    let payload = format!("{}CUT 1.=1\nCUT 2.=2 @b\n{}PUT >$\n", work.read("f"), work.read("g"));
    work.edit("hashline", &payload);
    work.refuses("hashline", work.read("g") + "PUT >$\n", &["anonymous register is empty", "@b"]);
    work.refuses("hashline", work.read("f") + "CUT 1.=1 @b\nCUT 9.=9\n", &[]);
    for _ in 0..2 {
        work.edit("hashline", &(work.read("g") + "PUT >$ @b\n"));
    }
    assert_eq!([work.get("f"), work.get("g")], ["c\nd\n", "x\r\na\r\nb\r\nb\r\n"]);
}

#[test]
fn each_refusal_names_its_line_and_the_fix() {
    let work = Work::with(&[("f", FILE), ("taken", "")]);
    let header = work.read("f");
    for (operations, says) in [
        ("", &["no operations"][..]),
        ("PUT 3.=1:\n+x\n", &["f: payload line 2", "4 lines", "not a length"]),
        ("CUT 4.=5\n", &["line 5 is outside", "4 lines"]),
        ("CUT 0.=1\n", &["line 0 is outside"]),
        ("PUT <5:\n+x\n", &["line 5 is outside"]),
        ("PUT >99999999999999999999999:\n+x\n", &["outside"]),
        ("PUT 1.=1:\n-a\n+x\n", &["payload line 3", "new text only"]),
        ("PUT 1.=1:\n+x\n b\n", &["payload line 4", "new text only"]),
        ("PUT 1.=1:\n+x\n\n+y\n", &["payload line 4", "lone `+`"]),
        ("PUT 1.=1:\nCUT 2.=2\n", &["body is empty", "use CUT"]),
        ("PUT >1\n+x\n", &["add `:`", "drop the rows"]),
        ("PUT 1.=1\n+x\n", &["add `:`"]),
        ("CUT 1.=1\n+x\n", &["drop the rows"]),
        ("+x\n", &["follows no operation"]),
        ("PUT 1..2:\n+x\n", &["not an operation", "PUT N.=M:"]),
        ("CUT >1\n", &["not an operation"]),
        ("CUT 1.=1 @a!\n", &["not an operation"]),
        ("PUT >1 @a:\n+x\n", &["not both"]),
        ("CUT 1.=1\nPUT 2.=2\n", &["needs a named register"]),
        ("CUT 1.=1 @a\nPUT >2 @b\n", &["@b is empty", "known names: @a"]),
        ("PUT >2\nCUT 1.=1\n", &["f: payload line 2", "before the CUT", "CUT earlier"]),
        ("CUT 1.=1\nCUT 2.=2\nPUT >$\n", &["2 anonymous cuts", "name the cuts"]),
        ("CUT 2.=3\nPUT 1.=2:\n+x\n", &["payload line 2 and payload line 3 overlap"]),
        ("CUT 1.=3\nPUT >2:\n+x\n", &["overlap"]),
        ("CUT 1.=1\nPUT <2\n", &["changes nothing"]),
        ("CUT 1.=1\nREM\n", &["REM must be alone"]),
        ("REM\nMV g\n", &["REM must be alone"]),
        ("MV g\nMV h\n", &["keep one MV"]),
        ("MV a b\n", &["quote"]),
        ("CUT 1.=1\nMV taken\n", &["taken already exists"]),
        ("PUT 1*:\n+x\n", &["file type without blocks", "use a range"]),
    ] {
        work.refuses("hashline", format!("{header}{operations}"), says);
    }
    work.refuses("hashline", "CUT 1.=1\n", &["[PATH#TAG]"]);
}

#[test]
fn a_tag_that_is_missing_unknown_or_stale_is_never_relocated() {
    let work = Work::with(&[("f", FILE), ("twin", FILE)]);
    let header = work.read("f");
    work.refuses("hashline", "[f]\nCUT 1.=1\n", &["missing", "read the file"]);
    work.refuses(
        "hashline",
        header.replace("[f", "[twin") + "CUT 1.=1\n",
        &["unknown", "read twin"],
    );
    work.put("f", format!("{FILE}e\n"));
    work.refuses("hashline", format!("{header}CUT 1.=1\n"), &["stale", "read f"]);
    let payload = work.read("f") + "CUT 1.=1\n";
    work.edit("hashline", &payload);
    work.refuses("hashline", payload, &["stale"]);
}

#[test]
fn versions_whose_hashes_start_alike_get_different_tags() {
    let mut by_start = HashMap::new();
    let mut contents = (0..).map(|number| format!("{number}\n"));
    let (first, second) = contents
        .find_map(|new| {
            Some((by_start.insert(Sha256::digest(&new)[..2].to_vec(), new.clone())?, new))
        })
        .unwrap();
    let work = Work::with(&[("f", &first), ("g", &second)]);
    let old = work.read("f");
    assert_eq!(old[2..], work.read("g")[2..], "the two must collide");

    work.put("f", second);
    work.refuses("hashline", format!("{old}CUT 1.=1\n"), &["stale"]);
    assert_ne!(work.read("f"), old);
    work.refuses("hashline", format!("{old}CUT 1.=1\n"), &["stale"]);
}

#[test]
fn only_seen_lines_may_be_touched_and_they_stay_seen() {
    let work = Work::with(&[("f", &numbered(60))]);
    work.run(&["read", "f", "--lines", "40-41"], "");
    let tag = header(&work.run(&["read", "f", "--lines", "10-11"], ""));
    work.refuses("hashline", format!("{tag}CUT 10.=14\n"), &["read f --lines 12-14"]);
    work.refuses("hashline", format!("{tag}PUT <12:\n+x\n"), &["--lines 12-12"]);
    work.refuses("hashline", format!("{tag}PUT >60:\n+x\n"), &["--lines 60-60"]);

    work.edit("hashline", &format!("{tag}PUT <1:\n+head\nPUT >$:\n+tail\nCUT 10.=10\n"));
    let tag =
        header(&work.edit("sloppy", "*** Edit File: f\n*** Find\nhead\n*** Insert After\nmore\n"));
    work.refuses("hashline", format!("{tag}CUT 40.=40\n"), &["--lines 40-40"]);
    work.edit("hashline", &format!("{tag}CUT 41.=42\nCUT 12.=12\n"));
    assert!(
        work.get("f").contains("line 39\nline 42\n") && work.get("f").contains("line 9\nline 12\n")
    );
}
