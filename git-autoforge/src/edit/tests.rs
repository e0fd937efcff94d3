//! Payloads that are easy to misread. Each must give the right file, or be refused.

use serde_json::json;

use super::Format;
use super::trial::Trial;

/// The file after the edit, or words of the refusal.
type Expected<'a> = Result<&'a str, &'a str>;

/// Returns the response.
#[track_caller]
fn check(format: Format, file: (&str, &str), payload: &str, expected: Expected) -> String {
    let trial = Trial::new(&[(file.0, file.1.as_bytes())]);
    let outcome = trial.edit(format, payload);
    let after = String::from_utf8(trial.content(file.0).unwrap()).unwrap();
    match (&outcome, expected) {
        (Ok(_), Ok(expected)) => assert_eq!(after, expected, "{payload}"),
        (Err(error), Err(words)) => assert!(error.message.contains(words), "{payload}\n{error}"),
        _ => panic!("{payload}\nexpected {expected:?}, got {outcome:?} and {after:?}"),
    }
    outcome.unwrap_or_default()
}

#[track_caller]
fn sloppy(before: &str, find: &str, new: &str, expected: Expected) -> String {
    let payload = format!("*** Edit File: f\n*** Find\n{find}\n*** Replace\n{new}\n");
    check(Format::Sloppy, ("f", before), &payload, expected)
}

#[track_caller]
fn replace(before: &str, old: &str, new: &str, expected: Expected) {
    let payload = json!({ "path": "f", "old_string": old, "new_string": new });
    check(Format::Replace, ("f", before), &payload.to_string(), expected);
}

#[track_caller]
fn hashline(name: &str, before: &str, operations: &str, expected: Expected) -> String {
    check(Format::Hashline, (name, before), &format!("[{name}]\n{operations}\n"), expected)
}

#[test]
fn an_ellipsis_of_the_file_is_not_a_gap() {
    let toast = "toast(\"Uploading…\", { ms: 300 });\n";
    let sent = Ok("toast(\"Sent\", { ms: 300 });\n");
    sloppy(toast, "Uploading…", "Sent", sent);
    sloppy(toast, "\"Uploading…\", …)", "\"Sent\", …)", sent);
    sloppy(toast, "Uploading…", "Sending… now…", Ok("toast(\"Sending… now…\", { ms: 300 });\n"));
    sloppy(
        toast,
        "toast(\"Uploading…\", …)",
        "say(\"Uploading…\", …)",
        Ok(&toast.replace("toast", "say")),
    );
    sloppy(toast, "toast(…)", "say(…)", Ok(&toast.replace("toast", "say")));
    sloppy("f(\"…and more\")\n", "…and more", "etc", Ok("f(\"etc\")\n"));
    sloppy("a\n…\nb\n", "a\n…\nb", "b\n…\n…\na", Ok("b\n…\n…\na\n"));
    sloppy("f(...args)\n", "f(…)", "g(…)", Ok("g(...args)\n"));
    for other in [" …", "...", "&hellip;", r"\u2026"] {
        sloppy(&toast.replace('…', other), "Uploading…", "Sent", Err("the file's own ellipsis"));
    }
    sloppy("f(\"…more\", 1)\n", "…more\", …)", "x\", …)", Err("the file's own ellipsis"));
    sloppy("// f(…)\nf(1)\n", "f(…)", "g(…)", Err("line 1 if its `…` is plain text, and line 2"));
    let all = "*** Edit File: f all\n*** Find\nWait…\n*** Replace\nGo\n";
    check(Format::Sloppy, ("f", "(Wait…) (Wait…)\n"), all, Ok("(Go) (Go)\n"));
    check(Format::Sloppy, ("f", "(Wait…)\nWaiter\n"), all, Err("if it is a gap"));
}

#[test]
fn an_ellipsis_of_the_new_text_is_not_a_gap() {
    for (new, expected) in [
        ("f(\"Loading…\", …)", Ok("f(\"Loading…\", a, b)\n")),
        ("f(…, '…')", Ok("f(a, b, '…')\n")),
        ("f(…) # and so on …", Ok("f(a, b) # and so on …\n")),
        ("// f(1, …)", Ok("// f(1, a, b)\n")),
        ("f(\"Loading…\")", Err("a gap or plain text")),
        ("f(\"Please wait …\")", Err("a gap or plain text")),
        ("f(<p>Loading…</p>)", Err("a gap or plain text")),
        ("f(…) + g(…)", Err("more `…` than the Find")),
    ] {
        sloppy("f(a, b)\n", "f(…)", new, expected);
    }
    sloppy("f(\"a\")\n", "f(\"…\")", "f(\"Loading…\")", Err("a gap or plain text"));
    sloppy("f(\"a\")\n", "f(\"…\")", "g(\"…\")", Ok("g(\"a\")\n"));
    assert!(!sloppy("f(a)\n", "f(…)", "g(…, 1)", Ok("g(a, 1)\n")).contains("gap"));
    let response = sloppy("| a |\n", "| … |", "| b, … |", Ok("| b, a |\n"));
    assert!(response.contains("was read as a gap, and became `a`"), "{response}");
}

#[test]
fn a_gap_that_could_put_back_the_wrong_lines_is_refused() {
    sloppy("f(a) {\nb\n}\n", "f(…) {\n…\n}", "f(c) {\n…\n}", Err("one of several gaps"));
    for (find, new) in [("a\n…", "a\n…\nx"), ("…\nd", "x\n…\nd"), ("a\n…\n…\nd", "a\n…\nx\n…\nd")]
    {
        sloppy("a\nb\nc\nd\n", find, new, Err("text above and below"));
    }
    sloppy("a\nb\nc\n", "…\nb\n…", "…\nx\n…", Ok("a\nx\nc\n"));
}

#[test]
fn a_stray_header_is_not_written() {
    for line in [
        "*** End Patch",
        "*** End",
        "***",
        "*** Fnid",
        "*** find",
        "***Find",
        "** Replace",
        " *** Find",
        "*** Insert after",
        "*** Insert Aftr:",
        "*** Replace ***",
        "**** Find",
        "*** Edit file: g",
        "*** Edit File g",
        "*** Update File: g",
        "*** Done with edits",
    ] {
        sloppy("a\n", "a", &format!("b\n{line}"), Err("looks like a header"));
    }
    for line in ["***\nc", "***Find***", "**Find** it", "*** Settings ***", "*** 1,5 ****", " ***/"]
    {
        sloppy("a\n", "a", &format!("b\n{line}"), Ok(&format!("b\n{line}\n")));
    }
    sloppy("*** Monday\na\n", "\na", "\n*** Tuesday", Ok("*** Monday\n*** Tuesday\n"));
    sloppy("a\n*** End Patch\n", "a\n*** End Patch", "b\n*** End Patch", Ok("b\n*** End Patch\n"));
}

const LOOP: &str = "def f(xs):\n    for x in xs:\n        add(x)\n        return 1\n";

#[test]
fn shallower_new_lines_are_reindented() {
    let moved = Ok("def f(xs):\n    for x in xs:\n        add(x)\n    return 1\n");
    replace(LOOP, "    add(x)\n    return 1", "    add(x)\nreturn 1", moved);
    replace(LOOP, "\tadd(x)\n\treturn 1", "\tadd(x)\nreturn 1", moved);
    replace(LOOP, "    add(x)\n    return 1", "    add(x)\n  return 1", moved);
    replace(LOOP, "            return 1", "        return 1", moved);
    replace(LOOP, "            return 1", "return 1", Err("does not fit"));
    replace("a {\n\t\tb\n}\n", "        b", "    b", Ok("a {\n\tb\n}\n"));
}

#[test]
fn new_nesting_is_in_the_style_of_the_file() {
    let (file, nested) = ("f {\n\ta\n\tb\n}\n", Ok("f {\n\tif {\n\t\ta\n\t}\n\tb\n}\n"));
    replace(file, "    a\n    b", "    if {\n        a\n    }\n    b", nested);
    replace(file, "  a\n  b", "  if {\n    a\n  }\n  b", nested);
    replace(file, "a\nb", "if {\n    a\n}\nb", nested);
    replace(file, "    a\n    b", "\tif {\n\t\ta\n\t}\n\tb", nested);
    replace(file, "    a", "    /*\n     * a\n     */", Ok("f {\n\t/*\n\t * a\n\t */\n\tb\n}\n"));
    replace("f:\n    a\n", "\ta", "\tif:\n\t\ta", Ok("f:\n    if:\n        a\n"));
    replace("f:\n    a\n", "f:\n  a", "f:\n  if:\n    a", Ok("f:\n    if:\n        a\n"));
}

#[test]
fn a_quote_with_too_little_indentation_does_not_misplace_the_later_lines() {
    let with = |new: &str| LOOP.replace("        add(x)\n", new);
    let logged = with("        add(x)\n        log(x)\n");
    replace(LOOP, "    add(x)", "    add(x)\n    log(x)", Ok(&logged));
    replace(LOOP, "add(x)", "add(x)\n        log(x)", Ok(&logged));
    replace(LOOP, "add(x)\n", "", Ok(&with("")));
    for (old, new) in [
        ("add(x)", "add(x)\nlog(x)"),
        ("add(x)", "add(x)\n\nlog(x)"),
        ("add(x)", "        log(x)"),
        ("add(x)", "if x:\n    add(x)"),
        ("add(x)", "<a\n  b\n/>"),
        ("add(x)", "add(x)\n\t\tlog(x)"),
        ("    add(x)", "    if x:\n        add(x)"),
    ] {
        replace(LOOP, old, new, Err("indentation at line 3"));
        sloppy(LOOP, old, new, Err("indentation at line 3"));
    }
    let insert = "*** Edit File: f\n*** Find\n    add(x)\n*** Insert After\n    log(x)\n";
    check(Format::Sloppy, ("f", LOOP), insert, Err("indentation at line 3"));
}

#[test]
fn indentation_with_two_readings_is_refused_with_the_lines() {
    let file = "def f(x):\n    if x:\n        a()\n        b()\n    c()\n";
    let payload = json!({"path": "f", "old_string": "    b()\n    c()", "new_string": "    c()"});
    let error = Trial::new(&[("f", file.as_bytes())]).edit(Format::Replace, &payload.to_string());
    insta::assert_snapshot!(error.unwrap_err().message, @r"
    f: old_string does not show the file's indentation at line 4, so the depth of the new lines has two readings. The file has:
    3:        a()
    4:        b()
    5:    c()
    ");
    for (old, new) in [
        ("    b()\n    c()", "    c()"),
        ("b()\n    c()", "c()"),
        ("b()\n    c()", "    d()"),
        ("    b()\n    c()", "    c()\n    b()"),
        ("    b()\n    c()", "    b()\n    d()\n    c()"),
        ("c()", "c()\nd()"),
        ("def f(x):", "def g():\n\tpass\ndef f(x):"),
    ] {
        replace(file, old, new, Err("two readings"));
        sloppy(file, old, new, Err("two readings"));
    }
    for (old, new) in [
        ("        b()\n    c()", "    c()"),
        ("b()\n    c()", "d()\n        e()\n    c()"),
        ("    b()\n    c()", "    b(1)\n    c(1)"),
        ("c()", "c()\n    d()"),
        ("if x:", "if x:\n        d()"),
    ] {
        replace(file, old, new, Ok(&file.replace(old, new)));
        sloppy(file, old, new, Ok(&file.replace(old, new)));
    }
    let deep = "a:\n    b:\n        c:\n            d\n            e\n";
    for new in ["        d\n                f", "        d\n\nf", "        }\n        }"] {
        replace(deep, "        d\n        e", new, Err("does not fit"));
    }
    replace(file, "  if x:\n  a()", "  if x:\n  d()", Err("The file has:\n1:def f(x):"));
    replace(file, "def f(x):\n  if x:\n        a()", "def f(x):\n    d()", Err("does not fit"));
    replace("a(\n  b(\n    c(\n    )\n  )\n)\n", "    )\n  )", "    ),\n  )", Err("2 times"));
}

#[test]
fn a_hunk_at_another_depth_is_refused_if_that_leaves_its_new_rows_in_doubt() {
    let file = "f:\n    a\n    b\n";
    for (rows, expected) in [
        ("-a\n+c\n", Err("two readings")),
        (" \ta\n+\tc\n", Err("two readings")),
        (" f:\n+  c\n", Err("two readings")),
        (" a\n-    b\n+    c\n", Err("two readings")),
        ("-a\n", Ok("f:\n    b\n")),
        ("    a\n-    b\n+    c\n", Ok("f:\n    a\n    c\n")),
        (" \ta\n+    c\n", Ok("f:\n    a\n    c\n    b\n")),
    ] {
        let patch = format!("*** Begin Patch\n*** Update File: f\n{rows}*** End Patch\n");
        check(Format::ApplyPatch, ("f", file), &patch, expected);
    }
}

#[test]
fn a_comment_takes_only_the_code_that_it_documents() {
    let class = "class A {\n}\n";
    let cut = |comment: &str, between: &str, expected: Expected| {
        hashline("a.ts", &format!("{comment}{between}{class}"), "CUT 1*", expected);
    };
    cut("/** licence */\n", "\n", Err("ends on the same line"));
    cut("/**\n * Copyright\n */\n", "\n", Ok(&format!("\n{class}")));
    cut("/**\n * @license MIT\n */\n", "", Ok(class));
    cut("/**\n * Shapes.\n */\n", "\n", Err("may or may not belong"));
    for next in ["/** A. */\n", "import a from 'a';\n"] {
        cut("/**\n * Shapes.\n */\n", next, Ok(&format!("{next}{class}")));
    }
    cut("/**\n * @param a\n */\n", "\n", Ok(""));
    cut("/** A. */\n", "// lint\n@sealed\n\n", Ok(""));
    hashline("a.rs", "/** Shapes. */\n\nfn a() {\n}\n", "CUT 1*", Err("may or may not belong"));
    hashline("a.rs", "/// A.\n\nfn a() {\n}\n", "CUT 1*", Ok(""));
    hashline("a.go", "/*\nCopyright\n*/\npackage a\n", "CUT 1*", Ok("package a\n"));
}

#[test]
fn a_block_takes_nothing_that_follows_it() {
    let call = |end: &str| format!("later(\n  () => {{\n    go();\n  {end}\n");
    for operation in ["CUT 2*", "PUT 2*:\n+  go", "PUT >2*:\n+  1,"] {
        hashline("a.js", &call("}, 100);"), operation, Err("also holds code"));
    }
    hashline("a.js", &call("});"), "CUT 2*", Err("also holds code"));
    hashline("a.js", &call("}, /* a\n b */ 1);"), "CUT 2*", Err("also holds code"));
    hashline("a.js", &call("}, /* a */ // b\n);"), "CUT 2*", Ok("later(\n);\n"));
    hashline("a.json", "[\n{\n\"a\": 1\n}, {\n}]\n", "CUT 2*", Err("also holds code"));
    let python = "def a():\n    b()\n    # of a\n\n# of c\ndef c(): pass\n";
    hashline("a.py", python, "CUT 1*", Ok("\n# of c\ndef c(): pass\n"));
    let go =
        "package a\nfunc f() {\n\tswitch {\n\tcase a:\n\t\tb()\n\t// of c\n\tcase c:\n\t}\n}\n";
    hashline("a.go", go, "CUT 4*", Ok(&go.replace("\tcase a:\n\t\tb()\n", "")));
}

#[test]
fn markdown_sections_end_where_commonmark_has_a_heading() {
    for (inside, rest) in [
        ("text\n\n", "Next\n====\nend\n"),
        ("<!--\n# old\n-->\n", "# Next\n"),
        ("<pre>\n\n# shell\n</pre>\n", "# Next\n"),
        ("- item\n  # in the item\n\n> # quoted\n", "# Next\n"),
        ("- ```\n  never closed\n\n", "# Next\n"),
        ("\n---\n", "# Next\n---\n"),
    ] {
        hashline("a.md", &format!("# One\n{inside}{rest}"), "CUT 1*", Ok(rest));
    }
    hashline("a.md", "One\n---\ntext\n### Deep\n## Two\n", "CUT 1*", Ok("## Two\n"));
    let page = "---\n# comment\ntitle: a\n---\n# One\ntext\n";
    hashline("a.md", page, "CUT 2*", Err("not a heading"));
    hashline("a.md", page, "CUT 5*", Ok("---\n# comment\ntitle: a\n---\n"));
}

#[test]
fn a_paste_never_gets_other_lines_than_its_cut() {
    let trial = Trial::new(&[("f", b"a\nb\nc\nd\n"), ("g", b"old\n")]);
    trial.edit(Format::Hashline, "[g]\nCUT 1 @x\n").unwrap();
    for (operations, words) in [
        ("PUT <1 @x\nCUT 3 @x", "before the CUT at payload line 3"),
        ("CUT 1\nPUT >2\nPUT >2\nCUT 4", "before the CUT at payload line 5"),
        ("CUT 1 @x\nCUT 2 @x\nPUT >$ @x", "would overwrite @x"),
    ] {
        let error = trial.edit(Format::Hashline, &format!("[f]\n{operations}\n")).unwrap_err();
        assert!(error.message.contains(words), "{error}");
    }
    trial.edit(Format::Hashline, "[f]\nPUT <1 @x\nCUT 3 @y\n").unwrap();
    assert_eq!(trial.content("f").unwrap(), b"old\na\nb\nd\n");
}

#[test]
fn a_range_may_be_spelled_in_any_way_that_has_one_meaning() {
    let edit = |operations: &str, expected| hashline("f", "a\nb\nc\nd\n", operations, expected);
    for range in ["2-3", "2 - 3", "2\u{2013}3", "2..=3", "2 .= 3", "2=3"] {
        edit(&format!("PUT {range}:\n+x"), Ok("a\nx\nd\n"));
    }
    edit("CUT 4", Ok("a\nb\nc\n"));
    edit("CUT 2-$:", Ok("a\n"));
    edit("PUT 2:\n+x", Ok("a\nx\nc\nd\n"));
    edit("CUT 1-2@a-b\nPUT > 3 @a-b", Ok("c\na\nb\nd\n"));
    for range in ["2..3", "2,3", "2:3", "2 3", "2-", "-2", "2+1", "$"] {
        edit(&format!("CUT {range}"), Err("not an operation"));
    }
    edit("CUT 9-$", Err("line 9 is outside"));
}

/// The line that the response warns about, after replacing `old` in each format in turn.
#[track_caller]
fn broken_line(name: &str, before: &str, old: &str, new: &str) -> Option<usize> {
    let number = before.lines().position(|line| line == old).unwrap() + 1;
    let lines = Format::ALL.map(|format| {
        let payload = match format {
            Format::Hashline => format!("[{name}]\nPUT {number}:\n+{new}\n"),
            Format::Replace => {
                json!({ "path": name, "old_string": old, "new_string": new }).to_string()
            }
            Format::Sloppy => {
                format!("*** Edit File: {name}\n*** Find\n{old}\n*** Replace\n{new}\n")
            }
            Format::ApplyPatch => {
                format!("*** Begin Patch\n*** Update File: {name}\n-{old}\n+{new}\n*** End Patch\n")
            }
        };
        let response = check(format, (name, before), &payload, Ok(&before.replace(old, new)));
        let (_, rest) = response.split_once("no longer parses: syntax error at line ")?;
        rest.split(';').next()?.parse().ok()
    });
    assert!(lines.iter().all(|line| *line == lines[0]), "{lines:?}");
    lines[0]
}

#[test]
fn the_response_says_where_a_file_no_longer_parses() {
    for (name, before, old, new, line) in [
        ("a.rs", "fn a() {\n    b();\n}\n", "    b();", "    b(;", Some(2)),
        ("a.rs", "fn a() {\n    b();\n}\n", "    b();", "    c();", None),
        ("a.rs", "fn a( {\n    b();\n}\n", "    b();", "    b(;", None),
        ("a.txt", "fn a() {\n    b();\n}\n", "    b();", "    b(;", None),
        ("a.ts", "a();\nb(\"x\");\n", "b(\"x\");", "b(\"x", Some(2)),
        ("a.go", "package a\n\nvar b = 1\n", "var b = 1", "var b = = 1", Some(3)),
        ("a.json", "{\n\"a\": 1,\n\"b\": 2\n}\n", "\"a\": 1,", "\"a\": 1", Some(3)),
        ("a.json", "// c\n{\n\"a\": 1\n}\n", "\"a\": 1", "\"a\" 1", Some(3)),
        ("a.toml", "a = 1\nb = 2\n", "b = 2", "b = \"2", Some(2)),
        ("a.toml", "a = 1\nb = 2\n", "b = 2", "a = 2", Some(2)),
        ("a.py", LOOP, "        return 1", "    return 1", None),
        ("a.py", LOOP, "        return 1", "      return 1", Some(4)),
        ("a.py", LOOP, "        return 1", "            return 1", Some(4)),
        ("a.py", "if a:\n    b()\n", "    b()", "b()", Some(2)),
    ] {
        assert_eq!(broken_line(name, before, old, new), line, "{name}: {new}");
    }
}

#[test]
fn a_file_too_large_to_check_is_named() {
    let rest = "b = 2\n".repeat(200_000);
    let response =
        hashline("a.py", &format!("a = 1\n{rest}"), "PUT 1:\n+(", Ok(&format!("(\n{rest}")));
    assert!(response.contains("was not checked: it is over 1 MiB"), "{response}");
}
