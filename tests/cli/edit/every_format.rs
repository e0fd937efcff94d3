//! The rules that all four formats share.

use std::os::unix::fs::PermissionsExt;

use super::work::{FORMATS, Work, header, numbered, patch, untagged};
use crate::support::{AUTOFORGE, run};

#[test]
fn the_bom_the_mode_and_each_ending_are_kept() {
    let work = Work::with(&[]);
    for format in FORMATS {
        for (before, number, after) in [
            ("\u{feff}old\r\nb\r\n", 1, "\u{feff}new\r\nmore\r\nb\r\n"),
            ("a\nold\r\nc\n", 2, "a\nnew\r\nmore\r\nc\n"),
            ("a\r\nold\nc\r\n", 2, "a\r\nnew\nmore\nc\r\n"),
            ("a\r\nold", 2, "a\r\nnew\r\nmore"),
            ("old\r\n", 1, "new\r\nmore\r\n"),
            ("old", 1, "new\nmore"),
            ("a\rb\r\r\nold\n", 2, "a\rb\r\r\nnew\nmore\n"),
        ] {
            work.put("f", before);
            std::fs::set_permissions(work.path("f"), PermissionsExt::from_mode(0o751)).unwrap();
            work.edit(format, &work.line_edit(format, "f", number, "old", "new\nmore"));
            assert_eq!(work.get("f"), after, "{format}");
            assert_eq!(work.path("f").metadata().unwrap().permissions().mode() & 0o777, 0o751);
        }
    }
}

#[test]
fn a_payload_may_have_a_bom_and_crlf() {
    let work = Work::with(&[]);
    for format in FORMATS {
        work.put("f", "old\nb\n");
        let payload = work.line_edit(format, "f", 1, "old", "new").replace('\n', "\r\n");
        work.edit(format, &format!("\u{feff}{payload}"));
        assert_eq!(work.get("f"), "new\nb\n", "{format}");
    }
}

#[test]
fn the_output_is_the_new_header_and_two_rows_around_each_change() {
    let work = Work::with(&[]);
    for format in FORMATS {
        work.put("f", numbered(9));
        let edited = work.edit(format, &work.line_edit(format, "f", 5, "line 5", "five"));
        assert_eq!(untagged(&edited), "[f#TAG]\n3:line 3\n4:line 4\n5:five\n6:line 6\n7:line 7\n");
        assert_eq!(header(&edited), work.read("f"));
    }
}

#[test]
fn what_is_not_a_text_file_is_refused() {
    let work = Work::with(&[("binary", "old\n\0"), ("folder/f", "old\n")]);
    work.put("latin", b"old\n\xe9\n");
    run(work.scratch.command("work", "mkfifo").arg("pipe"), "").expect(0);
    for (path, says) in [
        ("binary", "binary is binary"),
        ("latin", "latin is not UTF-8"),
        ("folder", "folder is a directory"),
        ("pipe", "not a regular file"),
        ("missing", "`write`"),
    ] {
        work.refuses_call(&["read", path], "", &[says]);
        work.refuses("apply_patch", patch(&format!("*** Delete File: {path}\n")), &[says]);
        for format in FORMATS {
            work.refuses(format, work.line_edit(format, path, 1, "old", "new"), &[says]);
        }
    }
}

#[test]
fn a_payload_that_is_empty_is_not_text_or_changes_nothing_is_refused() {
    let work = Work::with(&[("f", "old\n")]);
    for format in FORMATS {
        work.refuses(
            format,
            work.line_edit(format, "f", 1, "old", "old"),
            &["changes nothing in f"],
        );
        work.refuses(format, work.line_edit(format, "f", 1, "old", "a\0b"), &["NUL"]);
        work.refuses(format, "", &[]);
        work.refuses(format, b"ok\n\xff", &["payload line 2 is not UTF-8"]);
    }
    work.refuses("sloppy", "*** Edit File: f\r*** Find\rold\r*** Replace\r", &["bare CR"]);
    work.run(&["edit"], "").expect(2);
    work.run(&["edit", "--format", "diff"], "").expect(2).says("hashline");
}

#[test]
fn the_size_limit_holds_for_files_payloads_and_results() {
    let work = Work::with(&[("f", &"a\n".repeat(40))]);
    let huge = vec![b'a'; (32 << 20) + 1];
    work.refuses("sloppy", &huge, &["the payload", "32 MiB"]);
    work.refuses_call(&["write", "g"], &huge, &["32 MiB"]);
    let multiplied =
        format!("*** Edit File: f all\n*** Find\na\n*** Insert After\n{}", "b".repeat(1 << 20));
    work.refuses("sloppy", multiplied, &["the edited file", "32 MiB"]);

    std::fs::File::create(work.path("huge")).unwrap().set_len(1 << 40).unwrap();
    work.run(&["read", "huge"], "").expect(1).says("huge is over the limit of 32 MiB");
    work.run(&["grep", "a"], "").expect(0).says("skipped: huge is over the limit");
}

#[test]
fn a_failure_while_writing_the_second_of_three_files_changes_none() {
    let work =
        Work::with(&[("a", "old\n"), ("b", &format!("old\n{}", numbered(2000))), ("c", "old\n")]);
    let sections = ["a", "b", "c"].map(|path| format!("{}PUT 1.=1:\n+new\n", work.read(path)));
    let before = work.files();

    let mut limited = work.scratch.command("work", "sh");
    limited.args(["-c", "ulimit -f 8 && exec \"$0\" edit --format hashline", AUTOFORGE]);
    run(&mut limited, sections.concat())
        .expect(4)
        .says("could not write b")
        .says("nothing was changed");

    assert!(work.files() == before);
    work.edit("hashline", &sections.concat());
}

#[test]
fn edits_at_once_lose_none() {
    let content = |word: &str| (0..16).map(|n| format!("{word} <{n}>\n")).collect::<String>();
    let filler = numbered(5000);
    let work = Work::with(&[("f", &(content("old") + &filler))]);
    let payloads: Vec<_> = (0..16)
        .map(|n| {
            let format = FORMATS[1 + n % 3];
            (
                format,
                work.line_edit(format, "f", n + 1, &format!("old <{n}>"), &format!("new <{n}>")),
            )
        })
        .collect();
    std::thread::scope(|scope| {
        for (format, payload) in &payloads {
            scope.spawn(|| work.edit(format, payload));
        }
    });
    assert!(work.get("f") == content("new") + &filler);
}

#[test]
fn the_example_in_each_description_works() {
    let start = "import math\nSIDES = 3\n\ndef area(width, height):\n    \"\"\"The area of a rectangle.\"\"\"\n    return width * height\n\nprint(SIDES)\n";
    let work = Work::with(&[]);
    for (format, results) in [
        ("hashline", ["SIDES = 4\nCORNERS = SIDES\n", "print(SIDES)\ndef area("]),
        ("replace", ["SIDES = 4\n", "return breadth * height"]),
        ("sloppy", ["SIDES = 3\nCORNERS = SIDES\n", "def area(width, height, scale=1):"]),
        ("apply_patch", ["SIDES = 3\n", "    return abs(width * height)\n"]),
    ] {
        work.put("src/shapes.py", start);
        let description =
            work.scratch.autoforge("", &["edit", "--format", format, "--describe"]).expect(0);
        let example = description.stdout.split("```\n").nth(1).unwrap();
        work.edit(format, &example.replace("[src/shapes.py#3F0A]\n", &work.read("src/shapes.py")));
        let edited = work.get("src/shapes.py");
        assert!(results.iter().all(|result| edited.contains(result)), "{format}:\n{edited}");
    }
}

#[test]
fn an_edit_that_breaks_the_syntax_is_applied_with_a_warning() {
    let work = Work::with(&[("a.rs", "fn a() {\n    b();\n}\n")]);
    let edited = work.edit("hashline", &(work.read("a.rs") + "PUT 2:\n+    b(;\nMV b.rs\n"));
    assert!(edited.stdout.contains("\n(warning: b.rs no longer parses: syntax error at line 2;"));
    assert_eq!(work.get("b.rs"), "fn a() {\n    b(;\n}\n");
}
