use super::*;

/// Each line is a path, then any of `@ROUND` (it came later), `!FINDINGS`, `+LINES` and `>PATH` (it uses that).
fn proposed(lines: &[&str], may_be_one: bool) -> (Vec<String>, Vec<String>) {
    let paths: Vec<_> = lines.iter().map(|line| line.split(' ').next().unwrap()).collect();
    let file = |(line, path): (&&str, &&str)| {
        let marked = |mark| line.split(' ').filter_map(move |word| word.strip_prefix(mark));
        let number = |mark| marked(mark).next().map_or(0, |it| it.parse().unwrap());
        let role = match path.rsplit('.').next() {
            Some("log") => Role::Stray,
            Some("md") => Role::Prose,
            other if other == Some("lock") || path.contains("test") => Role::Follower,
            _ => Role::Work,
        };
        let later = folders_of(path).next().filter(|it| *it != "docs/").unwrap_or(path);
        File {
            path: (*path).into(),
            later: (number('@') > 0 && matches!(role, Role::Work | Role::Prose))
                .then(|| later.into()),
            role,
            lines: number('+'),
            arrival: (number('@'), 0),
            findings: number('!'),
            uses: marked('>')
                .map(|it| paths.iter().position(|path| *path == it).unwrap())
                .collect(),
        }
    };
    let (groups, doubts) = propose(&Vec::from_iter(lines.iter().zip(&paths).map(file)), may_be_one);
    let mut all: Vec<_> = groups.iter().flat_map(|group| &group.paths).collect();
    all.sort();
    assert!(
        all.len() == paths.len() && all.windows(2).all(|pair| pair[0] != pair[1]),
        "{groups:?}"
    );
    (groups.iter().map(|it| format!("{}: {}", it.name, it.paths.join(" "))).collect(), doubts)
}

#[test]
fn the_first_work_comes_first_and_then_the_quiet_before_the_troubled() {
    let (parts, doubts) = proposed(
        &[
            "cart.py !2",
            "tests/test_cart.py",
            "export/csv.py @1 !6",
            "docs/export.md @3",
            "tests/export/test_rows.py @3",
            "tax.py @2 !1",
            "tests/test_tax.py @3",
            "poetry.lock @2",
        ],
        false,
    );
    assert_eq!(
        parts,
        [
            "cart: cart.py tests/test_cart.py",
            "tax: poetry.lock tax.py tests/test_tax.py",
            "export: docs/export.md export/csv.py tests/export/test_rows.py"
        ]
    );
    assert!(doubts.is_empty());
}

#[test]
fn a_part_or_a_test_comes_after_what_it_uses_and_a_circle_is_one_part() {
    let (parts, doubts) = proposed(
        &["app.py >b/1", "tests/test_app.py >a/1", "a/1 @1 >b/1", "b/1 @2 !5 >c/1", "c/1 @3 >b/1"],
        false,
    );
    assert_eq!(parts, ["app: app.py", "b: b/1 c/1", "a: a/1 tests/test_app.py"]);
    assert_eq!(doubts, ["app.py may need a cut, as it seems to use b/1 of a later part"]);
}

#[test]
fn a_change_that_did_not_grow_is_cut_by_area_unless_something_is_dropped() {
    let files = ["src/ui/view.js !3", "src/db/rows.js", "src/db/pool.js", "test/view.test.js"];
    let by_area = ["db: src/db/pool.js src/db/rows.js", "ui: src/ui/view.js test/view.test.js"];
    assert_eq!(proposed(&files, false).0, by_area);
    assert_eq!(proposed(&files, true).0.len(), 1);
    assert_eq!(proposed(&["a.py !1", "b.py"], false).0, ["b: b.py", "a: a.py"]);
    assert_eq!(proposed(&["tests/test_a.py"], false).0, ["test-a: tests/test_a.py"]);
}

#[test]
fn there_are_few_parts_and_each_has_a_name_of_its_own() {
    let lines: Vec<_> = (1..30).map(|round| format!("é{}/x @{round}", "é".repeat(round))).collect();
    let lines = Vec::from_iter(["a.py"].into_iter().chain(lines.iter().map(String::as_str)));
    let (parts, _) = proposed(&lines, false);
    let names: Vec<_> = parts.iter().map(|part| part.split(':').next().unwrap()).collect();
    assert_eq!(names, ["a", "part", "part-2", "part-3", "part-4"]);
    assert_eq!(parts[0], "a: a.py");
}

#[test]
fn a_helper_or_a_note_is_no_part_of_its_own_and_neither_is_a_log() {
    let (parts, doubts) = proposed(
        &[
            "web.py +400 >ui/error.html",
            "ui/error.html @1 +60",
            "README.md @2 +9",
            "run.log @2 +900",
            "tax/rate.py @3 +9",
        ],
        false,
    );
    assert_eq!(parts, ["web: README.md ui/error.html web.py", "tax: run.log tax/rate.py"]);
    assert!(doubts.len() == 1 && doubts[0].ends_with("--drop leaves out: run.log"), "{doubts:?}");
}

#[test]
fn a_test_goes_with_code_in_its_own_language_and_prose_goes_last() {
    let files = ["front/app.js", "back/feed.py !9", "back/test_app.py", "CHANGELOG.md"];
    assert_eq!(
        proposed(&files, false).0,
        ["front: front/app.js", "back: CHANGELOG.md back/feed.py back/test_app.py"]
    );
}

#[test]
fn folders_of_notes_that_came_later_share_one_part() {
    let files = ["web.py +400", "notes/1/a.md @1 +90", "plans/2/b.md @2 +80"];
    assert_eq!(proposed(&files, false).0, ["web: web.py", "notes: notes/1/a.md plans/2/b.md"]);
}

#[test]
fn an_area_of_a_few_lines_joins_the_one_that_uses_it() {
    let files = ["static/a.css +20", "pages/a.html +200 >static/a.css", "web.py +300 !2"];
    assert_eq!(proposed(&files, false).0, ["pages: pages/a.html static/a.css", "web: web.py"]);
}
