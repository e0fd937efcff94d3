//! The commands of the README and the worked example run, and the manual's links lead somewhere.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use crate::support::gitea::free_port;
use crate::support::github::{AUTHOR, GitHub};
use crate::support::replan::set_agent;
use crate::support::{Ran, SOURCE, Scratch, run};

/// `$0` is the replacement's address in the API. Gitea refuses a merge until it has tried one itself.
const REST_OF_THE_EXAMPLE: &str = r#"
exec 2>&1
export GITEA_TOKEN="$(cat ../gitea/token)" XDG_STATE_HOME="$PWD/../state"
show() { echo "$ $*" && "$@"; }
show git autoforge run --pr 3 --yes &&
    curl --silent --show-error --fail --retry 20 --retry-delay 1 --retry-all-errors \
        --header "Authorization: token $GITEA_TOKEN" --header 'Content-Type: application/json' \
        --data '{"Do": "merge"}' "$0/merge" &&
    show git autoforge status 3
"#;

fn read(page: impl AsRef<Path>) -> String {
    std::fs::read_to_string(Path::new(SOURCE).join(page)).unwrap()
}

/// The lines of a page's code blocks in this language.
fn lines_in(page: &str, language: &str) -> Vec<String> {
    let (page, mut lines, mut is_inside) = (read(page), Vec::new(), false);
    for event in Parser::new(&page) {
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(it))) => is_inside = &*it == language,
            Event::End(TagEnd::CodeBlock) => is_inside = false,
            Event::Text(text) if is_inside => lines.extend(text.lines().map(String::from)),
            _ => {}
        }
    }
    lines
}

fn demo(flags: &[&str]) -> Ran {
    demo_on(&mut Scratch::new(), flags)
}

fn demo_on(scratch: &mut Scratch, flags: &[&str]) -> Ran {
    scratch.set_env("AUTOFORGE_BIN", scratch.path("bin").to_str().unwrap());
    run(scratch.command("", Path::new(SOURCE).join("scripts/demo")).args(flags), "")
        .expect(0)
        .says("The agent here is a script")
        .says("It passes.")
}

/// Each line of the page's console blocks must have been printed, whatever its ids. Each run of
/// spaces in it is matched by `spacing`, in which `$0` is that run.
fn assert_shows_only(page: &str, printed: &str, spacing: &str) {
    let [id, spaces] = ["[0-9a-f]{8,}", " +"].map(|it| regex::Regex::new(it).unwrap());
    let shown = lines_in(page, "console");
    assert!(shown.len() > 5);
    for line in shown {
        let pattern = id.replace_all(&regex::escape(&line), "[0-9a-f]+").replace('…', ".*");
        let pattern = spaces.replace_all(&pattern, spacing);
        let pattern = regex::Regex::new(&format!("(?m)^{pattern}$")).unwrap();
        assert!(pattern.is_match(printed), "{line:?} is not in\n{printed}");
    }
}

#[test]
fn the_demo_prints_the_run_that_the_readme_shows() {
    let ran = demo(&[]).says("1.00 among 6 gives").says("done");
    assert_shows_only("README.md", &(ran.stdout + &ran.stderr), "$0");
}

#[test]
fn the_demo_of_a_split_goes_from_status_to_the_stack() {
    demo(&["--split"]).says("cause\tscope: ").says("3. receipts: Print receipts");
}

#[test]
fn the_demo_of_the_loop_gets_stuck_and_ends_ready() {
    demo(&["--loop"]).says("round 4: reviewing").says("the review is stuck").says(" is ready");
}

#[test]
#[ignore = "needs gitea; run scripts/test"]
fn the_demo_on_gitea_leaves_both_pages_and_goes_on_as_in_the_worked_example() {
    let mut scratch = Scratch::new();
    scratch.provide("gitea");
    // Run by root, the server is another user's.
    std::fs::set_permissions(scratch.path(""), PermissionsExt::from_mode(0o755)).unwrap();
    scratch.set_env("DEMO_PORT", &free_port().to_string());
    scratch.set_env("GIT_ALLOW_PROTOCOL", "file:http");
    let ran = demo_on(&mut scratch, &["--gitea"]);

    let after = |label| ran.stdout.lines().find_map(|line| Some(line.split_once(label)?.1.trim()));
    let [old, new] = ["The old pull request:", "What replaces it:"].map(|label| {
        run(scratch.command("", "curl").arg("--silent").arg(after(label).unwrap()), "")
    });
    let clone = after("The repository is").unwrap().split(". Delete").next().unwrap();
    let pull = after("What replaces it:").unwrap().replace("/demo/", "/api/v1/repos/demo/");
    let rest = run(scratch.command(clone, "sh").args(["-c", REST_OF_THE_EXAMPLE, &pull]), "");
    run(scratch.command("", "sh").args(["-c", after("until you type:").unwrap()]), "").expect(0);
    old.says("closed this pull request").says("/demo/bills/pulls/3");
    new.says(" proven, ").says("<table>").says("Never round: distribute whole cents");
    assert!(!ran.stderr.contains("who has write access"), "{ran:#?}");
    let rest = rest.expect(0);
    let printed = [ran.stdout, ran.stderr, rest.stdout].concat();
    // The page shows columns as a terminal does, and this output went to a pipe.
    assert_shows_only("docs/example.md", &printed, "[ \t]+");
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
    hub.commit("old", "Total the cart", &[("cart.txt", "floats\n")]);
    let stuck = hub.open_pull(AUTHOR, "old", "Total the cart", "Fixes #1");
    hub.round(stuck, AUTHOR, &["Floats lose cents"]);
    let clean = r#"block '{"phase": "REVIEW", "status": "success", "findings": []}'"#;
    set_agent(
        &scratch,
        &format!("case $AUTOFORGE_PHASE in REVIEW) {clean} ;; *) work; result; esac"),
    );

    let (ours, others): (Vec<_>, Vec<_>) =
        lines_in("README.md", "sh").into_iter().partition(|line| line.contains(" autoforge "));
    for line in ours {
        run(scratch.command("work", "sh").args(["-c", &line]), "").expect(0);
    }
    let open: Vec<_> = hub.pulls().iter().filter(|it| it.open).map(|it| it.number).collect();
    assert_eq!(open, [13, 14], "the replacement of 12, and the run's own");
    assert!(scratch.path("work/.git/hooks/pre-push").exists());
    // These have tests of their own, or are running this one.
    let others: Vec<_> = others.iter().map(|line| line.split("  ").next().unwrap()).collect();
    assert_eq!(others, ["scripts/demo", "scripts/test", "cargo install --locked --path ."]);
}

fn anchors_of(page: &str) -> Vec<String> {
    let is_kept = |c: &char| c.is_alphanumeric() || "-_ ".contains(*c);
    let headings = page.lines().filter(|line| line.starts_with('#'));
    let words = headings.map(|line| line.chars().filter(is_kept).collect::<String>());
    words.map(|words| words.trim().to_lowercase().replace(' ', "-")).collect()
}

#[test]
fn every_page_is_listed_and_every_link_leads_somewhere() {
    let docs = Path::new(SOURCE).join("docs").read_dir().unwrap();
    let mut pages: Vec<_> =
        docs.map(|it| Path::new("docs").join(it.unwrap().file_name())).collect();
    pages.retain(|page| page.extension().is_some_and(|it| it == "md"));
    for page in &pages {
        let row = format!("]({}) |", page.display());
        assert!(read("README.md").contains(&row), "the README's table lacks {page:?}");
    }
    pages.push(PathBuf::from("README.md"));
    for page in pages {
        for event in Parser::new(&read(&page)) {
            let Event::Start(Tag::Link { dest_url: link, .. }) = event else { continue };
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
