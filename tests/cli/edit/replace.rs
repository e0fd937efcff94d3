use serde_json::{Value, json};

use super::work::Work;

fn payload(old: &str, new: &str, all: bool) -> String {
    json!({ "path": "f", "old_string": old, "new_string": new, "replace_all": all }).to_string()
}

fn edits(pairs: &[(&str, &str)]) -> String {
    let edits = pairs.iter().map(|(old, new)| json!({ "old_string": old, "new_string": new }));
    json!({ "path": "f", "edits": Value::from_iter(edits) }).to_string()
}

fn having_read(content: &str) -> Work {
    let work = Work::with(&[("f", content)]);
    work.read("f");
    work
}

#[test]
fn each_matching_pass() {
    for (before, old, new, after) in [
        ("let a = 1;\n", "a = 1", "b = $0", "let b = $0;\n"),
        ("a\r\nb\r\n", "a\nb", "x\r\ny\nz", "x\r\ny\r\nz\r\n"),
        ("a\nb\nc\n", "a\nb", "ab", "ab\nc\n"),
        ("a\nb\n", "a\n", "", "b\n"),
        ("a\nb", "b\n", "c\n", "a\nc"),
        ("a\nb\n", "b\n", "c", "a\nc\n"),
        // The exact match decides, although a looser one exists too.
        ("a \nb\na\nb\n", "a\nb", "x", "a \nb\nx\n"),
        ("a  \nb\t\nc\n", "a\nb\n", "a\nB\n", "a  \nB\nc\n"),
        (
            "\tif a:\n\t\tb\n",
            "if a:\n  b",
            "if a:\n  c\n\n    d\ne",
            "\tif a:\n\t\tc\n\n\t\t\td\n\te\n",
        ),
        ("  a\n", "      a", "      b\n     c", "  b\n c\n"),
        ("é \u{2018}x\u{2019} \u{2212}1 \u{2014}\n", "'x' -1", "y", "é y \u{2014}\n"),
        ("say \"x\"\n", "\u{201c}x\u{201d}", "y", "say y\n"),
        (
            "  \u{201c}a\u{201d}\u{a0}b \n  c\n",
            "\"a\" b\nc",
            "\"a\" b\nd",
            "  \u{201c}a\u{201d}\u{a0}b \n  d\n",
        ),
    ] {
        let work = having_read(before);
        work.edit("replace", &payload(old, new, false));
        assert_eq!(work.get("f"), after, "{old:?}");
    }
}

#[test]
fn replace_all_takes_the_matches_of_the_first_pass_that_has_any() {
    for (before, old, new, after) in [
        ("aaaaa a\n", "aa", "b", "bba a\n"),
        ("it's it\u{2019}s it's\n", "it's", "x", "x it\u{2019}s x\n"),
        (" a\n b\n   a\n   b\n", "a\nb", "a\nc", " a\n c\n   a\n   c\n"),
        ("a \na \na \n", "a\na\n", "b\n", "b\na \n"),
    ] {
        let work = having_read(before);
        work.edit("replace", &payload(old, new, true));
        assert_eq!(work.get("f"), after, "{old:?}");
    }
}

#[test]
fn edits_match_the_original_and_all_apply_or_none() {
    let work = having_read("one two\n");
    work.refuses(
        "replace",
        edits(&[("one", "three"), ("three", "four")]),
        &["f: edits[1]", "not found"],
    );
    work.refuses(
        "replace",
        edits(&[("e tw", "x"), ("one", "y")]),
        &["edits[0] and edits[1] overlap"],
    );
    work.edit("replace", &edits(&[("two", "one"), ("one", "two")]));
    assert_eq!(work.get("f"), "two one\n");
}

#[test]
fn the_current_content_must_have_been_read() {
    let work = Work::with(&[("f", "a\n")]);
    work.refuses("replace", payload("a", "b", false), &["not read", "`read f`"]);
    work.read("f");
    work.edit("replace", &payload("a", "b", false));
    work.edit("replace", &payload("b", "c", false));
    work.put("f", "c\nd\n");
    work.refuses("replace", payload("c", "e", false), &["changed since read", "`read f`"]);
}

#[test]
fn a_quote_that_does_not_match_once_is_refused() {
    let filler = "other\n".repeat(30);
    let work =
        having_read(&format!("aaa\nx\nx\n{filler}total = price * count\n{filler}  p\n    q\n"));
    for (old, says) in [
        ("x", &["2 times, at lines 2, 3", "context", "replace_all"][..]),
        ("aa", &["2 times, at line 1\n"]),
        ("other", &["more than 20 times, first at lines 4, 5,"]),
        ("total = price * amount", &["not found", "\n34:total = price * count\n"]),
        ("p\nq", &["matches both", "own indentation"]),
        ("", &["old_string is empty"]),
    ] {
        work.refuses("replace", payload(old, "new", false), says);
    }
}

#[test]
fn a_payload_of_the_wrong_shape_is_refused() {
    let work = having_read("a\n");
    let edit = r#""old_string": "a", "new_string": "b""#;
    for (payload, says) in [
        (r#"{"path": "f", "edits": []}"#.to_owned(), "edits is empty"),
        (format!(r#"{{"path": "f", {edit}, "edits": [{{{edit}}}]}}"#), "both"),
        (format!(r#"{{"path": "f", "replace_all": true, "edits": [{{{edit}}}]}}"#), "both"),
        (format!(r#"{{"path": "f", {edit}, "all": true}}"#), "unknown field `all`"),
        (format!(r#"{{"path": "f", "edits": [{{{edit}, "path": "g"}}]}}"#), "unknown field `path`"),
        (format!("{{{edit}}}"), "missing field `path`"),
        (r#"{"path": "f", "old_string": "a"}"#.into(), "new_string is missing"),
        (r#"["f", "a", "b", null, null]"#.into(), "not a JSON object"),
        ("{\n\"path\"".into(), "line 2"),
    ] {
        work.refuses("replace", payload, &[says, "send either {path, old_string"]);
    }
}

#[test]
fn a_quote_of_whitespace_alone_matches_only_itself() {
    let work = having_read("a\n\nb\n");
    work.refuses("replace", payload("\t", "    ", true), &["f"]);
}
