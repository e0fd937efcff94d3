//! What `N*` selects in each language.

use super::work::{Work, header};

/// Asserts that `CUT first*` takes exactly the lines from `first` to `last`.
#[track_caller]
fn assert_blocks(path: &str, source: &str, blocks: &[(usize, usize)]) {
    let work = Work::with(&[]);
    for &(first, last) in blocks {
        work.put(path, source);
        work.edit("hashline", &format!("{}CUT {first}*\n", work.read(path)));
        let mut lines: Vec<_> = source.split_inclusive('\n').collect();
        lines.drain(first - 1..last);
        assert_eq!(work.get(path), lines.concat(), "{path}: block {first}");
    }
}

const RUST: &str = "\
/// Adds.
#[inline]
// Aside.
pub fn add(a: u8) -> u8 {
    let b = match a {
        #[cfg(test)]
        0 => {
            1
        }
        _ => 2,
    };

    a + b
}
#[derive(Debug)]
struct Unit;
";

#[test]
fn rust() {
    assert_blocks("a.rs", RUST, &[(1, 14), (2, 14), (4, 14), (5, 11), (6, 9), (7, 9), (15, 16)]);
    assert_blocks("a.rs", &RUST.replace('\n', "\r\n"), &[(1, 14), (5, 11)]);
}

#[test]
fn python() {
    let source = "\
class A:
    @first
    @second(1)
    def f(self):
        if self:
            one()
        else:
            two()
        three()

    x = 1
";
    assert_blocks("a.py", source, &[(1, 11), (2, 9), (3, 9), (4, 9), (5, 8), (7, 8)]);
}

#[test]
fn javascript_and_typescript() {
    let source = "\
/** A thing. */
@sealed
export class A {
  /**
   * Runs.
   */
  @logged
  run() {
    go(() => {
      stop();
    });
  }
  other() {}
}
@sealed
class B {
}
";
    let blocks =
        [(1, 14), (2, 14), (3, 14), (4, 12), (7, 12), (8, 12), (9, 11), (15, 17), (16, 17)];
    for path in ["a.js", "a.ts", "a.tsx"] {
        assert_blocks(path, source, &blocks);
    }
    assert_blocks("a.ts", "interface A {\n  a: string;\n}\nlet b = <A>c;\n", &[(1, 3)]);
    assert_blocks("a.tsx", "const a = (\n  <p>\n    <b />\n  </p>\n);\n", &[(1, 5), (2, 4)]);
}

#[test]
fn go() {
    let source = "\
package a

// F does
// a thing.
func F(n int) {
\tif n > 0 {
\t\tn--
\t}
\tswitch n {
\tcase 1:
\t\tone()

\tdefault:
\t}
}
";
    assert_blocks("a.go", source, &[(3, 15), (4, 15), (5, 15), (6, 8), (9, 14), (10, 11)]);
}

#[test]
fn json() {
    let source = "{\n  \"a\": [\n    {\n      \"b\": 1\n    }\n  ],\n  \"c\": 2\n}\n";
    assert_blocks("a.json", source, &[(1, 8), (2, 6), (3, 5)]);
}

const MARKDOWN: &str = "# Top\n## One\n````sh\n```\n# comment\n````\n### Deep\n#hashtag\n\n## Two\ntext\n# Next\nend\n";

#[test]
fn markdown() {
    assert_blocks("a.md", MARKDOWN, &[(1, 11), (2, 9), (7, 9), (10, 11), (12, 13)]);
}

#[test]
fn each_operation_on_blocks() {
    let work = Work::with(&[]);
    for (operations, after) in [
        ("PUT 1*:\n+x = 1\n", "x = 1\nc = 2\n"),
        ("PUT >1*:\n+x = 1\n", "def a():\n    b()\nx = 1\nc = 2\n"),
        ("PUT >1:\n+    x()\n", "def a():\n    x()\n    b()\nc = 2\n"),
        ("CUT 1* @f\nPUT >$ @f\n", "c = 2\ndef a():\n    b()\n"),
        ("CUT 3.=3 @c\nPUT 1* @c\n", "c = 2\n"),
        ("CUT 3.=3\nPUT >1*\nPUT >1*\n", "def a():\n    b()\nc = 2\nc = 2\n"),
    ] {
        work.put("a.py", "def a():\n    b()\nc = 2\n");
        work.edit("hashline", &(work.read("a.py") + operations));
        assert_eq!(work.get("a.py"), after, "{operations}");
    }
}

#[test]
fn a_line_that_opens_no_block_is_refused_with_the_enclosing_block() {
    let work = Work::with(&[
        ("a.rs", RUST),
        ("a.md", MARKDOWN),
        ("bad.rs", "fn a() {\n    let = (;\n}\n"),
    ]);
    for (path, line, says) in [
        ("a.rs", 12, ["is blank", "enclosing block is 4* (lines 4.=14)"]),
        ("a.rs", 11, ["closes a block", "enclosing block is 5*"]),
        ("a.rs", 8, ["ends on the same line", "enclosing block is 7*"]),
        ("a.rs", 3, ["ends on the same line", "use a range"]),
        ("a.rs", 16, ["ends on the same line", "use a range"]),
        ("a.md", 5, ["not a heading", "enclosing block is 2*"]),
        ("bad.rs", 1, ["does not parse", "use a range"]),
    ] {
        work.refuses("hashline", format!("{}CUT {line}*\n", work.read(path)), &says);
    }
}

#[test]
fn a_block_must_be_seen_to_be_replaced_but_not_to_be_followed() {
    let work = Work::with(&[("a.rs", RUST)]);
    let tag = header(&work.run(&["grep", "fn add"], ""));
    work.refuses("hashline", format!("{tag}CUT 4*\n"), &["read a.rs --lines 5-14"]);
    work.edit("hashline", &format!("{tag}PUT >4*:\n+// after\n"));
    assert!(work.get("a.rs").contains("}\n// after\n#[derive"));
}
