use super::work::{Work, patch, untagged};

const CLASSES: &str = "\
class A:
    def total(self):
        return 0

    def count(self):
        return 0
class B:
    def total(self):
        return 0
";

fn update(hunks: &str) -> String {
    patch(&format!("*** Update File: f\n{hunks}"))
}

#[test]
fn hunks_are_placed_by_their_rows() {
    let work = Work::with(&[]);
    for (before, hunks, after) in [
        ("a\nb\nc\n", " a\n-b\n+x\n c\n+y\n", "a\nx\nc\ny\n"),
        ("ab\na\n", "@@\n-a\n", "ab\n"),
        ("x\na\nx\n", "@@\n-a\n@@\n-x\n+y\n", "x\ny\n"),
        ("a\n\nb\n", "@@\n a\n\n-b\n", "a\n\n"),
        ("a\nb\n", "\n@@\n-a\n+x\n\n\n@@\n-b\n+y\n\n", "x\ny\n"),
        ("a\nb\na\n\n", "@@\n-a\n+x\n\n", "a\nb\nx\n\n"),
        ("\ta \n\t\u{2013}b\n\tc\n", "@@\n \ta\n \t-b\n-\tc\n+ d\n", "\ta \n\t\u{2013}b\n d\n"),
        ("x\nx\n", "@@\n-x\n+y\n*** End of File\n", "x\ny\n"),
        ("a\n\n\nb", "@@\n+c\n\n", "a\n\n\nb\nc"),
        ("a\n\nb\n", "@@\n+c\n\n", "a\n\nb\nc\n"),
        ("f:\n a\n\ng\n", "@@ f:\n+ c\n\n", "f:\n c\n a\n\ng\n"),
        ("", "@@\n+a\n", "a\n"),
        ("*** End Patch\n@@ a\nb\n", "@@\n *** End Patch\n @@ a\n-b\n", "*** End Patch\n@@ a\n"),
        ("a\n b\n", "@@ a\n+x\n", "a\nx\n b\n"),
        ("a\n b\n", "@@ a\n+x\n*** End of File\n", "a\n b\nx\n"),
        ("b\na\nb\n", "@@ a\n-b\n", "b\na\n"),
        ("ab\na\nx\n", "@@ a\n a\n-x\n", "ab\na\n"),
    ] {
        work.put("f", before);
        work.edit("apply_patch", &update(hunks));
        assert_eq!(work.get("f"), after, "{hunks}");
    }
}

#[test]
fn scopes_narrow_in_turn() {
    let work = Work::with(&[]);
    let change = "-        return 0\n+        return 1\n";
    for (hunks, changed) in [
        (format!("@@ class B\n{change}"), &[9][..]),
        (format!("@@ def count\n{change}"), &[6]),
        (format!("@@ class A:\n@@     def total(self):\n{change}"), &[3]),
        (format!("@@ class A\n@@ def total\n     def total(self):\n{change}"), &[3]),
        (format!("@@ class A\n@@ def total\n{change}@@ class A\n@@ def count\n{change}"), &[3, 6]),
        (format!("@@ def count\n{change}@@ def total\n{change}"), &[6, 9]),
    ] {
        work.put("f", CLASSES);
        work.edit("apply_patch", &update(&hunks));
        let edited = work.get("f");
        let lines = (1..).zip(edited.lines()).filter(|(_, line)| line.ends_with('1'));
        assert_eq!(lines.map(|(number, _)| number).collect::<Vec<_>>(), changed, "{hunks}");
    }
}

#[test]
fn sections_apply_in_order_to_the_staged_result() {
    let work = Work::with(&[("old", "a\r\n"), ("file", "x\n")]);
    let payload = "
  *** Begin Patch
  *** Add File: new/one
+1
+

*** Add File: empty
 *** Update File: new/one
-1
+2
*** Update File: old
  *** Move to: moved/here
@@
+b
*** Update File: moved/here
-a
*** Delete File: file
*** Add File: file/inside
+y
  *** End Patch  \n\n";
    let edited = work.edit("apply_patch", payload);
    assert_eq!(
        untagged(&edited),
        "[new/one#TAG]\n1:2\n2:\n[empty#TAG]\n(moved old to moved/here)\n[moved/here#TAG]\n1:b\n\
         (deleted file)\n[file/inside#TAG]\n1:y\n"
    );
    let contents = ["new/one", "empty", "moved/here", "file/inside"].map(|path| work.get(path));
    assert_eq!(contents, ["2\n\n", "", "b\r\n", "y\n"]);
    assert!(!work.path("old").exists());
}

#[test]
fn each_refusal_quotes_what_was_searched_for() {
    let work = Work::with(&[("f", CLASSES), ("g", "g\n")]);
    for (hunks, says) in [
        ("", &["f: payload line 2", "no hunks"][..]),
        ("*** Move to: h\n", &["no hunks"]),
        ("*** Move to: g\n-class B:\n", &["g already exists"]),
        ("@@\n", &["no rows"]),
        ("@@\n class A:\nclass B:\n", &["payload line 5", "a space (context), `-` or `+`"]),
        ("@@\n-class B:\n*** Rename: x\n", &["`*** Rename: x`", "*** Add File: PATH"]),
        (
            "@@\n-        return 0\n",
            &["at lines 3, 6, 9", "these rows:\n        return 0", "context"],
        ),
        ("@@ class A\n-        return 0\n", &["at lines 3, 6."]),
        ("@@ def total\n+x\n", &["`def total` matches 2 times, at lines 2, 8"]),
        ("@@ class C\n+x\n", &["`class C` was not found", "1:class A:"]),
        ("@@ -1,2 +1,2 @@\n-class A:\n", &["never line numbers"]),
        ("@@\n-def counts(self):\n", &["these rows:\ndef counts(self):", "5:    def count(self):"]),
        ("@@\n-class B:\n@@\n-class A:\n", &["after line 7", "file order"]),
        ("@@\n-class B:\n*** End of File\n", &["at the end of the file"]),
        ("@@\n class B:\n", &["changes nothing"]),
    ] {
        work.refuses("apply_patch", update(hunks), says);
    }
    for (payload, says) in [
        ("*** Delete File: g\n*** End Patch\n".into(), "does not start with `*** Begin Patch`"),
        ("*** Begin Patch\n*** Delete File: g\n".into(), "does not end with `*** End Patch`"),
        ("*** Begin Patch\n".into(), "does not end with"),
        (patch(""), "the patch is empty"),
        (patch("*** Create File: h\n"), "*** Update File: PATH"),
        (patch("*** Add File: g\n+x\n"), "g already exists"),
        (patch("*** Add File:\n+x\n"), "not a usable path"),
        (patch("*** Add File: h/i\n*** Add File: h\n"), "h already exists"),
        (patch("*** Add File: h\n*** Add File: h/i\n"), "h is a file"),
        (patch("*** Add File: h\n+x\n\n+y\n"), "start each row of an added file with `+`"),
        (patch("*** Delete File: g\n-g\n"), "not a section header"),
        (patch("*** Delete File: g\n*** Update File: g\n+x\n"), "payload line 3: g does not exist"),
        (patch("*** Add File: h\n*** Delete File: h\n"), "changes nothing"),
    ] {
        work.refuses("apply_patch", payload, &[says]);
    }
}
