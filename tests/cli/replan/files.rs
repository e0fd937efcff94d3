//! Issue, findings, result and settings files as people really save them.

use serde_json::Value;

use super::fixing::{fix_by_hand, start_by_hand};
use super::text;
use crate::support::replan::{FINDINGS, Project, SETTINGS, agent_runs};

/// The same text as editors on other systems save it.
fn as_saved(text: &str) -> [(&'static str, Vec<u8>); 5] {
    let crlf = text.replace('\n', "\r\n");
    let utf16 = |bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{crlf}").encode_utf16().flat_map(bytes).collect()
    };
    [
        ("CRLF", crlf.clone().into_bytes()),
        ("a BOM", format!("\u{feff}{text}").into_bytes()),
        ("UTF-16LE", utf16(u16::to_le_bytes)),
        ("UTF-16BE", utf16(u16::to_be_bytes)),
        ("Windows-1252", encoding_rs::WINDOWS_1252.encode(&crlf).0.into_owned()),
    ]
}

fn findings_in(project: &Project, content: impl AsRef<[u8]>) -> Value {
    project.write("findings.md", content);
    project.replan(&["--dry-run", "--json"]).expect(0).json()["findings"].take()
}

#[test]
fn findings_are_the_same_however_they_were_saved_or_typed() {
    let (project, clean) = (Project::new("exit 1"), FINDINGS.replace("cart", "café’s cart"));
    let expected = findings_in(&project, &clean);
    assert_eq!(expected[1]["text"], "An empty café’s cart crashes");
    let typed = [
        ("stars", clean.replace("- ", "* ")),
        ("pluses", clean.replace("- ", "+ ")),
        ("numbers", clean.replace("- ", "1. ")),
        ("a title", format!("# Review of the cart\n\n{}", clean.replace('#', "##"))),
        ("blank rows", clean.replace('\n', "\n\n \n")),
    ];
    for (how, content) in
        as_saved(&clean).into_iter().chain(typed.map(|(how, it)| (how, it.into())))
    {
        assert_eq!(findings_in(&project, content), expected, "{how}");
    }
}

#[test]
fn a_file_that_is_not_utf_8_gets_one_warning_that_names_its_encoding() {
    let (project, clean) = (Project::new("exit 1"), FINDINGS.replace("cart", "café’s cart"));
    let warnings = |content: &[u8]| {
        project.write("findings.md", content);
        let stderr = project.replan(&["--dry-run", "--json"]).expect(0).stderr;
        let names =
            stderr.lines().filter_map(|line| line.split_once("was read as ")?.1.split_once(';'));
        names.map(|(name, _)| name.to_lowercase()).collect::<Vec<_>>()
    };
    for (how, content) in as_saved(&clean) {
        let is_utf_8 = matches!(how, "CRLF" | "a BOM");
        assert_eq!(warnings(&content), Vec::from_iter((!is_utf_8).then(|| how.to_lowercase())));
    }
    assert_eq!(warnings(&[clean.as_bytes(), b"- It\x92s slow\n"].concat()).len(), 1);
}

#[test]
fn an_issue_settings_and_a_result_are_the_same_however_they_were_saved() {
    let issue = "# The café’s cart\n\nTo the cent.\n";
    let settings = format!("# The café’s checks\n{SETTINGS}");
    for (form, (how, saved_issue)) in as_saved(issue).into_iter().enumerate() {
        let project = Project::new("exit 1");
        project.write("cart.md", saved_issue);
        project.write("work/.autoforge.toml", &as_saved(&settings)[form].1);
        project.commit("work", "Save the settings again", &[]);
        project.git("work", &["push", "--quiet", "origin", "main"]);
        let (task, result) = start_by_hand(&project);
        assert_eq!(project.read(format!("{}/issue.md", text(&task, "context"))), issue, "{how}");

        fix_by_hand(&project, &task);
        project.write("result.json", &as_saved(&format!("{result:#}\n"))[form].1);
        let ran = project.resume(&["--result", "../result.json", "--yes", "--json"]).expect(0);
        assert_eq!(
            ran.says("Validation: 1 command passed").json()["title"],
            result["pr_title"],
            "{how}"
        );
    }
}

/// Files that cannot be used, each with the words that say why.
fn unusable(project: &Project) -> [(&'static str, &'static str); 5] {
    project.write("empty.md", "\u{feff} \r\n");
    project.write("image.md", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01");
    let huge = std::fs::File::create(project.path("huge.md")).unwrap();
    huge.set_len((16 << 20) + 1).unwrap();
    [
        ("../missing.md", "could not read"),
        ("docs", "could not read"),
        ("../empty.md", "is empty"),
        ("../image.md", "is not text"),
        ("../huge.md", "larger than 16 MiB"),
    ]
}

#[test]
fn an_unusable_file_is_a_usage_error_with_nothing_journaled() {
    let project = Project::new("work; result");
    for (file, cause) in unusable(&project) {
        for flag in ["--issue", "--epic", "--findings"] {
            let ran = project.autoforge("work", &["replan", "old", flag, file, "--yes"]);
            ran.expect(2).says(file).says(cause);
        }
    }
    project.assert_nothing_journaled();
    assert_eq!(agent_runs(&project), 0);
}

#[test]
fn an_unusable_result_file_leaves_the_journal_as_it_was() {
    let project = Project::new("exit 1");
    start_by_hand(&project);
    let before = project.entries();
    for (file, cause) in unusable(&project) {
        project.resume(&["--result", file]).expect(2).says(file).says(cause);
    }
    assert_eq!(project.entries(), before);
}
