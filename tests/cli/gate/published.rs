//! Every way in which a commit publishes something, and the ranges that select commits.

use super::fakes::{fill, token};
use super::{NOTHING, check, findings, places, project};

#[test]
fn a_secret_that_was_removed_again_is_still_sent() {
    let scratch = project();
    let added = scratch.commit("work", "Add", &[("Cargo.lock", &token(1))]);
    scratch.commit("work", "Remove", &[("Cargo.lock", "gone")]);
    let found = findings(check(&scratch, &[]));
    assert_eq!(found.iter().map(|found| &found["commit"]).collect::<Vec<_>>(), [&added]);
}

#[test]
fn a_secret_in_the_base_blocks_neither_an_edit_nor_a_move() {
    let scratch = project();
    scratch.commit("work", "Add", &[("a", &token(1))]);
    scratch.git("work", &["push", "--quiet"]);
    scratch.commit("work", "Edit", &[("a", &format!("above\n{} beside\n", token(1)))]);
    scratch.git("work", &["mv", "a", "b"]);
    scratch.commit("work", "Move", &[("b", &format!("{}\n{}\n", token(1), token(2)))]);
    assert_eq!(places(check(&scratch, &[])), ["b:2"]);
}

#[test]
fn a_copy_is_added_even_if_its_original_is_edited_too() {
    let scratch = project();
    scratch.commit("work", "Add", &[("a", &token(1))]);
    scratch.commit("work", "Copy", &[("a", &format!("{}\nmore\n", token(1))), ("b", &token(1))]);
    assert_eq!(places(check(&scratch, &["HEAD"])), ["b:1"]);
}

#[test]
fn a_new_key_under_an_unchanged_header_is_found() {
    let scratch = project();
    let key = |seed| fill("-----BEGIN EC PRIVATE KEY-----\n{b64:64}\n{b64:64}\n", seed);
    scratch.commit("work", "Add", &[("key", &key(1))]);
    scratch.commit("work", "Rotate", &[("key", &key(2))]);
    assert_eq!(places(check(&scratch, &["HEAD"])), ["key:1"]);
}

#[test]
fn a_merge_is_checked_for_its_own_content_only() {
    let scratch = project();
    scratch.git("work", &["switch", "--quiet", "-c", "side"]);
    scratch.commit("work", "Side", &[("side", &token(1))]);
    scratch.git("work", &["switch", "--quiet", "main"]);
    scratch.commit("work", "Main", &[("main", "text")]);
    scratch.git("work", &["merge", "--no-commit", "side"]);
    scratch.commit("work", "Merge", &[("evil", &token(2))]);
    assert_eq!(places(check(&scratch, &["HEAD"])), ["evil:1"]);
    assert_eq!(places(check(&scratch, &[])), ["side:1", "evil:1"]);
}

#[test]
fn binary_and_wide_files_are_read() {
    let scratch = project();
    let text = format!("上\r\n上{}\r\n", token(1));
    let wide = |text: &str, unit: fn(u16) -> [u8; 2]| -> Vec<u8> {
        text.encode_utf16().flat_map(unit).collect()
    };
    let plain = format!("a\n{}\n", token(1));
    scratch.write("work/be", wide(&format!("\u{feff}{text}"), u16::to_be_bytes));
    scratch.write("work/le", wide(&format!("\u{feff}{text}"), u16::to_le_bytes));
    scratch.write("work/mixed", [b"odd".to_vec(), wide(&plain, u16::to_le_bytes)].concat());
    scratch.write("work/no-bom", wide(&plain, u16::to_be_bytes));
    scratch.write("work/raw", [b"\xff\0\x01", plain.as_bytes()].concat());
    scratch.commit("work", "Add", &[(".gitattributes", "* -diff\n"), ("text", &plain)]);
    let wanted = ["be:2", "le:2", "mixed:2", "no-bom:2", "raw:2", "text:2"];
    assert_eq!(places(check(&scratch, &[])), wanted);
}

#[test]
fn a_file_too_large_for_memory_is_read_to_its_end() {
    let scratch = project();
    // The first secret crosses the boundary between two windows of the stream.
    let boundary = (1 << 20) + (64 << 10);
    let lines = "\n".repeat(boundary - 20);
    let text = format!("{lines}{}\n{} {}", token(1), " ".repeat(17 << 20), token(2));
    scratch.commit("work", "Add", &[("big", &text)]);
    let wanted = [format!("big:{}", boundary - 19), format!("big:{}", boundary - 18)];
    assert_eq!(places(check(&scratch, &[])), wanted);
}

#[test]
fn messages_authors_names_and_tags_are_read() {
    let scratch = project();
    let (message, author) = (format!("Try\n\n{}", token(1)), format!("{} <a@b.test>", token(2)));
    scratch.write(format!("work/{}.txt", token(3)), "text");
    scratch.git("work", &["add", "."]);
    scratch.git("work", &["commit", "-m", &message, "--author", &author]);
    assert_eq!(places(check(&scratch, &[])), ["-:-", "-:3", "[redacted github-pat].txt:-"]);

    scratch.git("work", &["reset", "--hard", "origin/main"]);
    scratch.git("work", &["tag", "-m", &token(4), "inner"]);
    scratch.git("work", &["tag", "-m", "Clean", "outer", "inner"]);
    assert_eq!(places(check(&scratch, &["--all"])), ["-:1"]);
    scratch.git("work", &["tag", "-d", "inner"]);
    assert_eq!(places(check(&scratch, &["outer"])), ["-:1"]);
}

#[test]
fn replace_refs_and_grafts_hide_nothing() {
    let scratch = project();
    let base = scratch.git("work", &["rev-parse", "HEAD"]);
    let bad = scratch.commit("work", "Add", &[("a", &token(1))]);
    let tip = scratch.commit("work", "Remove", &[("a", "gone")]);
    scratch.write("work/.git/info/grafts", format!("{tip} {base}\n"));
    scratch.git("work", &["replace", &bad, &base]);
    for range in [&[][..], &["origin/main..HEAD"], &["@{u}..@"]] {
        assert_eq!(places(check(&scratch, range)), ["a:1"]);
    }
}

#[test]
fn an_unreadable_object_is_never_a_clean_result() {
    for object in ["HEAD:d/a", "HEAD:d", "HEAD~"] {
        for damage in [None, Some("not zlib")] {
            let scratch = project();
            scratch.commit("work", "One", &[]);
            scratch.commit("work", "Two", &[("d/a", "text")]);
            let id = scratch.git("work", &["rev-parse", object]);
            let file = format!("work/.git/objects/{}/{}", &id[..2], &id[2..]);
            std::fs::remove_file(scratch.path(&file)).unwrap();
            damage.map(|bytes| scratch.write(&file, bytes));
            let ran = check(&scratch, &[]).expect(4);
            assert!(ran.json()["error"]["message"].as_str().unwrap().contains(&id));
        }
    }
}

#[test]
fn ranges_select_what_git_selects() {
    let scratch = project();
    scratch.git("work", &["switch", "--quiet", "-c", "side"]);
    scratch.commit("work", "Side", &[]);
    scratch.git("work", &["switch", "--quiet", "main"]);
    let ids = ["One", "Two", "Three"].map(|message| scratch.commit("work", message, &[]));
    let count = |args: &[&str]| check(&scratch, args).expect(0).json()["commits"].to_string();
    let by_ids = format!("{}..{}", ids[0], &ids[2][..9]);
    for range in ["HEAD~2..HEAD", "side..", "side...main", "main..side", "HEAD^!", &by_ids, "--all"]
    {
        assert_eq!(
            count(&[range]),
            scratch.git("work", &["rev-list", "--count", range]),
            "{range}"
        );
    }
    assert_eq!([count(&[]), count(&["HEAD~"]), count(&["origin/main"])], ["3", "1", "1"]);
    for unknown in ["nowhere", "HEAD~9..HEAD", "README", ""] {
        check(&scratch, &[unknown]).expect(2).says("is not a revision or a range");
    }
}

#[test]
fn a_repository_without_commits_is_clean_and_a_folder_is_not_a_repository() {
    let scratch = crate::support::Scratch::new();
    scratch.autoforge("", &["check"]).expect(2).says("needs a git repository");
    scratch.init("work");
    assert_eq!(places(check(&scratch, &[])), NOTHING);
    assert_eq!(places(check(&scratch, &["--all"])), NOTHING);
}
