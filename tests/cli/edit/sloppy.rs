use super::work::Work;

#[track_caller]
fn assert_edits(opener: &str, cases: &[(&str, &str, &str, &str, &str)]) {
    let work = Work::with(&[]);
    for (before, find, action, body, after) in cases {
        work.put("f", before);
        work.edit(
            "sloppy",
            &format!("*** Edit File: {opener}\n*** Find\n{find}\n*** {action}\n{body}"),
        );
        assert_eq!(work.get("f"), *after, "{find:?}");
    }
}

#[test]
fn each_action() {
    assert_edits(
        "f",
        &[
            ("a b c\n", "b", "Replace", "x\n", "a x c\n"),
            ("a\nb\n", "a", "Replace", "+x\n\n *** x\n\n", "+x\n\n *** x\n\nb\n"),
            ("a b c\n", " b", "Replace", "", "a c\n"),
            ("a\n\n  b;\n\nc\n", "b;", "Replace", "", "a\n\n\nc\n"),
            ("a\nb\nc\n\nd\n", "b\nc\n", "Replace", "\n", "a\n\nd\n"),
            ("a\r\nb", "b", "Replace", "", "a"),
            ("  one\n  two\n", "ne\n  tw", "Insert Before", "x\n", "x\n  one\n  two\n"),
            ("  one\n  two\nz\n", "ne\n  tw", "Insert After", "x…\n\n", "  one\n  two\nx…\n\nz\n"),
            ("a\nb", "b", "Insert After", "…", "a\nb\n…"),
            ("a\nb\n", "a", "Insert After", "\n", "a\n\nb\n"),
            (
                "a \n\u{2018}b\u{2019}\nc\n",
                "a\n'b'\nc",
                "Replace",
                "a\n'b'\nd\n",
                "a \n\u{2018}b\u{2019}\nd\n",
            ),
        ],
    );
}

#[test]
fn gaps_capture_the_shortest_text() {
    assert_edits(
        "f",
        &[
            ("f(a, b) + g(c)\n", "f(…, …)", "Replace", "h(…; …)", "h(a; b) + g(c)\n"),
            ("f(a, b)\n", "f(…, …)", "Replace", "h(…)", "h(a)\n"),
            ("f(a)\n", "f(…)", "Replace", "h(…) // …", "h(a) // …\n"),
            ("x {a\r\n b\n}\n}\n", "x {…\n}", "Replace", "y {…\n};", "y {a\r\n b\n};\n}\n"),
            ("a\n1\n2\nb\nb\n", "a\n…\nb", "Replace", "A\n…\nB", "A\n1\n2\nB\nb\n"),
            ("a\nb\n", "a\n…\nb", "Replace", "A\n…\nB", "A\nB\n"),
            ("a\n\nb\n", "a\n…\nb", "Replace", "A\n…", "A\n\n"),
            ("a\nxb\nb\nc\n", "a\n…\nb", "Replace", "", "c\n"),
            ("0\nlet k = 1;\n2\n", "…k = …", "Replace", "[…|…]", "0\n[let |1;]\n2\n"),
            ("0\nk\n2\n", "…\nk\n…", "Replace", "K", "0\nK\n2\n"),
            ("a {\n b\n}\nc\n", "a {…\n}", "Insert After", "x", "a {\n b\n}\nx\nc\n"),
        ],
    );
}

#[test]
fn all_changes_every_match() {
    assert_edits(
        "f all",
        &[
            ("d(1, r=1) d(é, r=1)\n", "d(…, r=1)", "Replace", "d(…, r=4)", "d(1, r=4) d(é, r=4)\n"),
            ("x x\ny x\n", "x", "Replace", "", "y \n"),
            ("x x\ny\nx\n", "x", "Insert Before", "#", "#\nx x\ny\n#\nx\n"),
        ],
    );
}

#[test]
fn openers_set_the_file_and_finds_address_the_original() {
    let work = Work::with(&[("f", "a a\nb\n"), ("for all", "x\n")]);
    let payload = "\
*** Edit File: f\n*** Find\nb\n*** Replace\na
*** Edit File: all\n*** Find\na\n*** Replace\nb
*** Edit File: \"for all\"\n*** Find\nx\n*** Replace\ny
*** Edit File:\n*** Find\nx\n*** Insert After\nz\n";
    work.edit("sloppy", payload);
    assert_eq!([work.get("f"), work.get("for all")], ["b b\na\n", "y\nz\n"]);
}

#[test]
fn each_refusal_asks_for_the_whole_payload_again() {
    let work = Work::with(&[("f", "if a:\n    b(1,\n      2)\nx\nx\n")]);
    let again = "send the whole payload again";
    for (edits, says) in [
        ("", "nothing follows"),
        ("a\n*** Find\nb\n*** Replace\n", "`a` follows"),
        ("*** Find\n*** Replace\nx\n", "f: payload line 2: this Find is empty"),
        ("*** Find\n… …\n…\n*** Replace\nx\n", "only gaps"),
        ("*** Find\nif\n", "has no action"),
        ("*** Find\nif\n*** Find\nb\n*** Replace\n", "has no action"),
        ("*** Replace\nx\n", "no Find"),
        (
            "*** Find\nif\n*** Replace\ny\n*** Insert After\nz\n",
            "payload line 6: this action has no Find",
        ),
        ("*** Find\nif\n*** Insert Before\n", "insert is empty"),
        ("*** Find\nif\n*** Replace\nx\n  …\n", "no capture"),
        ("*** Find\nx\n*** Replace\ny\n", "at lines 4, 5"),
        ("*** Find\nx…\n*** Replace\ny\n", "at lines 4, 5"),
        ("*** Find\nif a:\nb(1,\n*** Replace\ny\n", "\n2:    b(1,"),
        ("*** Find\nb(…)\n*** Replace\ny\n", "not found"),
        (
            "*** Find\nif a\n*** Replace\n*** Find\na:\n*** Replace\n",
            "line 2 and payload line 5 overlap",
        ),
        ("*** Find\na:…\nx\n*** Replace\n*** Find\nb(\n*** Insert After\ny\n", "overlap"),
    ] {
        work.refuses("sloppy", format!("*** Edit File: f\n{edits}"), &[says, again]);
    }
    for start in ["", "*** Edit File:\n", "Here is the edit:\n*** Edit File: f\n"] {
        work.refuses(
            "sloppy",
            format!("{start}*** Find\nif\n*** Replace\n"),
            &["*** Edit File: PATH", again],
        );
    }
}
