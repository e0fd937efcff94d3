//! The man pages and the help.

use std::collections::BTreeMap;
use std::path::Path;

use super::SOURCE;
use crate::support::{Scratch, commands, run};

fn pages_in(folder: &Path) -> BTreeMap<String, String> {
    let read = |file: std::fs::DirEntry| {
        (file.file_name().into_string().unwrap(), std::fs::read_to_string(file.path()).unwrap())
    };
    folder.read_dir().unwrap().flatten().map(read).collect()
}

#[test]
fn the_pages_and_the_generated_tables_are_not_stale() {
    let scratch = Scratch::new();
    for (page, args, row) in [
        ("settings.md", &["manual", "man"][..], "| `replan.limit` |"),
        ("output.md", &["manual", "man", "--exit-statuses"], "| `check` | Nothing was found. |"),
    ] {
        let table = scratch.autoforge("", args).expect(0).says(row).stdout;
        let kept = scratch.read(Path::new(SOURCE).join("docs/reference").join(page));
        assert!(kept.ends_with(&table), "{page} is stale; run scripts/manual");
    }
    let (fresh, kept) = (pages_in(&scratch.path("man")), pages_in(&Path::new(SOURCE).join("man")));
    for name in fresh.keys().chain(kept.keys()) {
        assert!(fresh.get(name) == kept.get(name), "man/{name} is stale; run scripts/manual");
    }
}

#[test]
fn a_bare_command_lists_the_commands_and_each_has_a_whole_page() {
    let scratch = Scratch::new();
    scratch.autoforge("", &["manual", "man"]).expect(0);
    let pages = pages_in(&scratch.path("man"));
    for name in &commands(&scratch) {
        assert!(pages.contains_key(&format!("git-autoforge-{name}.1")), "{name} has no page");
        scratch.autoforge("", &["help", name]).expect(0).says("Examples:").says("Exit status:");
    }
    for (name, page) in pages {
        for heading in [".SH EXAMPLES", ".SH \"EXIT STATUS\""] {
            assert_eq!(page.matches(heading).count(), 1, "{heading} in {name}");
        }
    }
}

#[test]
#[ignore = "needs mandoc; run scripts/test"]
fn mandoc_finds_nothing_wrong() {
    let scratch = Scratch::new();
    scratch.provide("mandoc");
    let folder = Path::new(SOURCE).join("man");
    let mut lint = scratch.command(&folder, "mandoc");
    let linted = run(lint.args(["-T", "lint", "-W", "warning"]).args(pages_in(&folder).keys()), "");
    // The pages have no date, so that the same source always gives the same pages.
    let said = linted.stdout.lines().chain(linted.stderr.lines());
    let complaints: Vec<_> = said.filter(|line| !line.contains("missing date")).collect();
    assert_eq!(complaints, [""; 0]);
    assert!(matches!(linted.code, Some(0 | 2)), "{linted:?}");
}
