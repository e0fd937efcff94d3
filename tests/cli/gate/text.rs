//! `check --text`.

use super::fakes::token;
use super::{NOTHING, findings, rules};
use crate::support::{Ran, Scratch};

fn check_text(scratch: &Scratch, text: &str) -> Ran {
    scratch.write("body.md", text);
    scratch.autoforge("", &["check", "--json", "--text", "body.md"])
}

#[test]
fn text_that_would_act_on_the_forge_is_refused() {
    let scratch = Scratch::new();
    let marked = format!("{} autoforge:allow", token(1));
    for (text, rule) in [
        ("<!-- autoforge-transaction {} -->", "marker-comment"),
        ("`<!--\n\tAI-review -->`", "marker-comment"),
        ("```\nFixes #1\n```", "closing-keyword"),
        ("**Closes** [GH-2](x)", "closing-keyword"),
        ("thanks (@octo)", "mention"),
        ("_@org/team_", "mention"),
        ("&#64;octo", "mention"),
        ("`@one`/@other", "mention"),
        ("[^1]: note\n\n    @octo", "mention"),
        ("a ` b\n\n@octo `", "mention"),
        ("<div>\n`@octo`\n</div>", "mention"),
        ("````\ncode\n```", "open-fence"),
        ("~~~", "open-fence"),
        ("<!-- note", "open-comment"),
        ("text <!-- note", "open-comment"),
        ("> <!-- note", "open-comment"),
        ("<pre>\ntext", "open-html"),
        (&marked, "github-pat"),
    ] {
        assert_eq!(rules(check_text(&scratch, text)), [rule], "{text}");
    }
}

#[test]
fn ordinary_descriptions_pass() {
    let scratch = Scratch::new();
    for text in [
        "",
        "Refs #1. This fixes the crash in #2, and prefixes #3.",
        "Mail a@b.test, or see https://blog.test/@octo and `@octo`.",
        "```java\n@Override\n```\n\n    @indented\n",
        "- ```\n  @listed\n  ```\n",
        "<!-- a note -->\n<details>\n\n`<!--`\n\n</details>",
    ] {
        assert_eq!(rules(check_text(&scratch, text)), NOTHING, "{text}");
    }
}

#[test]
fn findings_come_in_order_with_their_kinds_and_lines() {
    let scratch = Scratch::new();
    let text = format!("@octo\r\n{}\r\nfixed #1\r\n<!--ai-x-->", token(1));
    let ran = scratch.autoforge_with_input("", &["check", "--json", "--text", "-"], text);
    let found: Vec<_> = findings(ran)
        .iter()
        .map(|f| format!("{} {}", f["line"], f["kind"].as_str().unwrap()))
        .collect();
    assert_eq!(found, ["1 mention", "2 secret", "3 closing-keyword", "4 marker"]);
    scratch.autoforge("", &["check", "--text", "absent.md"]).expect(2).says("absent.md");
}
