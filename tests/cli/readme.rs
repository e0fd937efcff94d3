//! The README and the guide show what the demo prints, their commands run, and links lead somewhere.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};
use regex::Regex;

use crate::support::gitea::free_port;
use crate::support::github::{AUTHOR, GitHub};
use crate::support::replan::set_agent;
use crate::support::{Ran, SOURCE, Scratch, run};

const MOST_WORDS: usize = 12_000;

fn read(page: impl AsRef<Path>) -> String {
    std::fs::read_to_string(Path::new(SOURCE).join(page)).unwrap()
}

/// The Markdown files of a folder, by their paths in the repository.
fn pages_in(folder: &str) -> Vec<PathBuf> {
    let files = Path::new(SOURCE).join(folder).read_dir().unwrap();
    let paths = files.map(|it| Path::new(folder).join(it.unwrap().file_name()));
    paths.filter(|page| page.extension().is_some_and(|it| it == "md")).collect()
}

fn readme_and_guide() -> Vec<PathBuf> {
    [vec!["README.md".into()], pages_in("docs")].concat()
}

/// The text of each of a page's code blocks in this language.
fn blocks_in(page: impl AsRef<Path>, language: &str) -> Vec<String> {
    let (page, mut blocks, mut is_inside) = (read(page), Vec::new(), false);
    for event in Parser::new(&page) {
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(it))) => is_inside = &*it == language,
            Event::End(TagEnd::CodeBlock) => is_inside = false,
            Event::Text(text) if is_inside => blocks.push(text.to_string()),
            _ => {}
        }
    }
    blocks
}

/// Returns stdout and stderr as one text, in the order in which a terminal would show them.
fn demo(mut scratch: Scratch, flags: &[&str]) -> (Scratch, Ran) {
    scratch.set_env("AUTOFORGE_BIN", scratch.path("bin").to_str().unwrap());
    let mut command = scratch.command("", "sh");
    command.args(["-c", r#""$0"/scripts/demo "$@" 2>&1"#, SOURCE]).args(flags);
    let ran = run(&mut command, "").expect(0).says("The agent here is a script").says("It passes.");
    (scratch, ran)
}

#[test]
fn the_demo_replans_a_branch() {
    demo(Scratch::new(), &[]).1.says("1.00 among 6 gives").says("Old tests: 1 of 1 file passed");
}

#[test]
fn the_demo_of_a_split_goes_from_status_to_the_stack() {
    demo(Scratch::new(), &["--split"]).1.says("cause\tscope: ").says("3. receipts: Print receipts");
}

#[test]
fn the_demo_of_the_loop_gets_stuck_and_ends_ready() {
    let (_, ran) = demo(Scratch::new(), &["--loop"]);
    ran.says("round 4: reviewing").says("the review is stuck").says(" is ready");
}

/// Runs the demo on Gitea, and then `script` in its clone. Returns all that both printed, and the
/// web page of what replaces the old pull request.
fn demo_on_gitea(flags: &[&str], script: &str) -> (String, Ran) {
    let mut scratch = Scratch::new();
    scratch.provide("gitea");
    scratch.provide("bwrap");
    // Run by root, the server is another user's.
    std::fs::set_permissions(scratch.path(""), PermissionsExt::from_mode(0o755)).unwrap();
    scratch.set_env("DEMO_PORT", &free_port().to_string());
    scratch.set_env("GIT_ALLOW_PROTOCOL", "file:http");
    let (scratch, ran) = demo(scratch, &[&["--gitea"], flags].concat());

    let after =
        |label| ran.stdout.lines().find_map(|line| Some(line.split_once(label)?.1.trim())).unwrap();
    let [old, new] = ["The old pull request:", "What replaces it:"]
        .map(|label| run(scratch.command("", "curl").arg("--silent").arg(after(label)), ""));
    let mut rest = scratch.command(after("The repository is").split(". Del").next().unwrap(), "sh");
    rest.env("PULL", after("What replaces it:").replace("/demo/", "/api/v1/repos/demo/"));
    let rest = run(rest.arg("-c").arg([include_str!("readme/show.sh"), script].concat()), "");
    run(scratch.command("", "sh").args(["-c", after("until you type:")]), "").expect(0);
    old.says("closed this pull request").says("/demo/bills/pulls/3");
    (ran.stdout.clone() + &rest.expect(0).stdout, new)
}

/// Matches a console block's lines in their order, with any others between them. An ellipsis stands
/// for any text, and spaces for the tabs of a pipe.
fn pattern_of(block: &str) -> Regex {
    // A terminal wraps a labelled line, and a pipe does not.
    let block = regex::escape(block).replace("\n          ", r"\s+").replace('…', ".*");
    let block = Regex::new(" +").unwrap().replace_all(&block, "[ \t]+");
    Regex::new(&format!("(?m)^{}$", block.trim_end().replace('\n', r"\n(?:.*\n)*?"))).unwrap()
}

#[test]
#[ignore = "needs gitea, bwrap and script; run scripts/test"]
fn each_page_opens_with_a_command_and_shows_only_what_the_demos_on_gitea_print() {
    let (replan, replacement) = demo_on_gitea(&[], include_str!("readme/after_replan.sh"));
    replacement
        .says("<strong>proven:</strong> R2-F2, R4-F1")
        .says("<table>")
        .says("Never round: distribute whole cents");
    let (split, first_part) = demo_on_gitea(&["--split"], include_str!("readme/after_split.sh"));
    first_part.says("Part 1 of 3");
    let (printed, mut wrong) = (replan + &split, String::new());
    for page in readme_and_guide() {
        let opening = read(&page).split("```").nth(1).map(String::from).unwrap_or_default();
        assert!(opening.starts_with("console\n$ "), "{page:?} opens with no command");
        for block in blocks_in(&page, "console") {
            if !pattern_of(&block).is_match(&printed) {
                let command = block.lines().next().unwrap().trim_start_matches('$');
                let runs = printed.split("\n$").filter(|run| run.lines().next() == Some(command));
                wrong += &format!("{page:?} shows\n{block}but\n{}\n\n", String::from_iter(runs));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
#[ignore = "needs gh; run scripts/test"]
fn the_commands_work_in_the_order_given() {
    let mut scratch = Scratch::new();
    let hub = GitHub::start(&mut scratch);
    scratch.provide("gh");
    hub.commit("main", "Add a cart", &[("Makefile", "test:\n\tgrep -q ^correct cart.txt\n")]);
    hub.clone_to("work");
    while hub.open_issue("Total the cart", "To the cent.") < 11 {}
    hub.commit("old", "Total the cart", &[("cart.txt", "floats\n"), ("tax.txt", "none\n")]);
    let stuck = hub.open_pull(AUTHOR, "old", "Total the cart", "Fixes #1");
    hub.round(stuck, AUTHOR, &["Floats lose cents"]);
    set_agent(&scratch, "work; result");

    let lines = blocks_in("README.md", "sh").concat();
    let ours: Vec<_> = lines.lines().filter(|line| line.contains(" autoforge ")).collect();
    assert!(ours.len() > 5);
    for line in ours {
        // There is no terminal here on which to answer.
        let line = line.replace("replan 12", "replan 12 --yes");
        run(scratch.command("work", "sh").args(["-c", &line]), "").expect(0);
    }
    let open: Vec<_> = hub.pulls().iter().filter(|it| it.open).map(|it| it.number).collect();
    assert_eq!(open, [13], "the replacement of 12");
}

fn anchors_of(page: &str) -> Vec<String> {
    let is_kept = |c: &char| c.is_alphanumeric() || "-_ ".contains(*c);
    let headings = page.lines().filter(|line| line.starts_with('#'));
    let words = headings.map(|line| line.chars().filter(is_kept).collect::<String>());
    words.map(|words| words.trim().to_lowercase().replace(' ', "-")).collect()
}

#[test]
fn the_guide_is_short_and_every_page_is_listed() {
    let words: usize =
        readme_and_guide().iter().map(|it| read(it).split_whitespace().count()).sum();
    assert!(words <= MOST_WORDS, "the README and the guide have {words} words");
    for (index, folder) in [("README.md", "docs"), ("docs/reference/README.md", "docs/reference")] {
        for page in pages_in(folder).iter().filter(|it| !it.ends_with(index)) {
            let row = format!("{}) |", page.file_name().unwrap().display());
            assert!(read(index).contains(&row), "the table in {index} lacks {page:?}");
        }
    }
}

#[test]
fn every_link_leads_somewhere() {
    for page in ["", "docs", "docs/reference"].into_iter().flat_map(pages_in) {
        for event in Parser::new(&read(&page)) {
            let Event::Start(Tag::Link { dest_url: link, .. } | Tag::Image { dest_url: link, .. }) =
                event
            else {
                continue;
            };
            if link.starts_with("https://") {
                continue;
            }
            let (file, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            assert!(Path::new(SOURCE).join(&target).exists(), "{link} in {page:?}");
            let is_there = anchor.is_empty() || anchors_of(&read(target)).contains(&anchor.into());
            assert!(is_there, "{link} in {page:?}");
        }
    }
}
