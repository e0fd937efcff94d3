//! An export is the whole commit and nothing else, from any kind of clone.

use super::{leftovers, machine, project, seen_in_export, validate};
use crate::support::Scratch;

/// Prints nothing in a complete, clean checkout.
const IS_WHOLE: &str = "git status --porcelain; git ls-files --deleted";

fn url(scratch: &Scratch, repo: &str) -> String {
    format!("file://{}", scratch.path(repo).display())
}

#[test]
fn it_has_what_an_archive_would_drop_or_change() {
    let scratch = project();
    scratch.script("repo/tool", "echo runs");
    std::os::unix::fs::symlink("README", scratch.path("repo/link")).unwrap();
    let attributes = "ignored export-ignore\nversion export-subst\n";
    let files =
        [(".gitattributes", attributes), ("ignored", "kept\n"), ("version", "$Format:%H$\n")];
    scratch.commit("repo", "Add", &files);
    let script = format!("./tool; readlink link; cat ignored version; {IS_WHOLE}");
    assert_eq!(seen_in_export(&scratch, "repo", &script), "runs\nREADME\nkept\n$Format:%H$\n");
}

#[test]
fn it_has_tags_and_identity_but_no_remote_branch_hook_or_signing() {
    let scratch = project();
    scratch.git("repo", &["tag", "--annotate", "-m", "One", "v1"]);
    scratch.commit("repo", "More", &[]);
    scratch.git("repo", &["remote", "add", "origin", "../elsewhere"]);
    scratch.git("repo", &["config", "user.name", r#"Ann "A" \ O'Neil; #1"#]);
    let hooks = scratch.script("hooks/pre-commit", "exit 1").with_file_name("");
    scratch.git("", &["config", "--global", "core.hooksPath", hooks.to_str().unwrap()]);
    scratch.git("", &["config", "--global", "commit.gpgSign", "true"]);
    let before = scratch.git("repo", &["count-objects"]) + &scratch.git("repo", &["show-ref"]);

    let script = "git describe --abbrev=0; git remote; git for-each-ref refs/heads
        git commit --quiet --allow-empty -m mine; git tag -d v1 >/dev/null; git log -1 --format=%an";
    assert_eq!(seen_in_export(&scratch, "repo", script), "v1\nAnn \"A\" \\ O'Neil; #1\n");
    assert_eq!(
        scratch.git("repo", &["count-objects"]) + &scratch.git("repo", &["show-ref"]),
        before
    );
}

#[test]
fn shallow_sparse_partial_and_borrowing_clones_give_whole_exports() {
    let scratch = project();
    scratch.commit("repo", "Add", &[("deep/file", "deep\n")]);
    scratch.git("repo", &["config", "uploadpack.allowFilter", "true"]);
    let (remote, local) = (url(&scratch, "repo"), "repo".to_owned());
    for (name, option, source, commits) in [
        ("shallow", "--depth=1", &remote, 1),
        ("blobless", "--filter=blob:none", &remote, 2),
        ("treeless", "--filter=tree:0", &remote, 2),
        ("shared", "--shared", &local, 2),
    ] {
        scratch.git("", &["clone", "--quiet", "--sparse", option, source, name]);
        assert!(!scratch.path(name).join("deep").exists());
        let script = format!("cat deep/file; git rev-list --count HEAD; {IS_WHOLE}");
        assert_eq!(seen_in_export(&scratch, name, &script), format!("deep\n{commits}\n"), "{name}");
    }
}

#[test]
fn sha256_and_reftable_repositories_work() {
    let scratch = machine();
    let version = scratch.git("", &["version"]);
    let minor: u32 = version.split('.').nth(1).unwrap().parse().unwrap();
    let reftable = (minor >= 45).then_some("--ref-format=reftable");
    for option in reftable.into_iter().chain(["--object-format=sha256"]) {
        let name = option.rsplit('=').next().unwrap();
        scratch.git("", &["init", "--quiet", option, name]);
        let head = scratch.commit(name, "Start", &[("file", "")]);
        scratch.git(name, &["tag", "v1"]);
        let script = format!("git rev-parse HEAD; git describe --tags; {IS_WHOLE}");
        assert_eq!(seen_in_export(&scratch, name, &script), format!("{head}\nv1\n"));
    }
}

#[test]
fn a_commit_whose_files_are_missing_is_an_error_and_not_a_failure() {
    let scratch = project();
    let blob = scratch.git("repo", &["rev-parse", "HEAD:README"]);
    let (folder, file) = blob.split_at(2);
    std::fs::remove_file(scratch.path(format!("repo/.git/objects/{folder}/{file}"))).unwrap();
    validate(&scratch, &["true"]).expect(4).says("could not check out");
    assert!(leftovers(&scratch).is_empty());
}

#[test]
fn read_only_folders_are_removed_and_links_are_not_followed() {
    let scratch = project();
    scratch.write("home/mine/file", "mine");
    let command =
        "mkdir -p a/b && touch a/b/c && ln -s ~/mine a/link && chmod 500 a/b && chmod 0 a";
    validate(&scratch, &[command]).expect(0);
    assert!(leftovers(&scratch).is_empty());
    assert_eq!(scratch.read("home/mine/file"), "mine");
}

/// `repo` has the submodule `vendor/lib`, which has the submodule `inner`.
pub(super) fn project_with_submodules() -> Scratch {
    let scratch = project();
    for name in ["inner", "lib"] {
        scratch.init(name);
        scratch.commit(name, "Start", &[("file", &format!("{name}\n"))]);
    }
    for (parent, url, path) in [("lib", "../inner", "inner"), ("repo", "../lib", "vendor/lib")] {
        scratch.git(parent, &["submodule", "--quiet", "add", url, path]);
        scratch.commit(parent, "Add a submodule", &[]);
    }
    scratch.git("repo", &["submodule", "--quiet", "update", "--init", "--recursive"]);
    scratch
}

pub(super) const READ_SUBMODULES: &str = "cat vendor/lib/file vendor/lib/inner/file
    git submodule --quiet update --init --recursive; git status --porcelain";

#[test]
fn submodules_are_borrowed_from_the_users() {
    let scratch = project_with_submodules();
    for name in ["inner", "lib"] {
        std::fs::remove_dir_all(scratch.path(name)).unwrap();
    }
    scratch.write("repo/vendor/lib/file", "not committed\n");
    assert_eq!(seen_in_export(&scratch, "repo", READ_SUBMODULES), "lib\ninner\n");
}

#[test]
fn submodules_that_the_user_lacks_are_fetched_into_the_export_alone() {
    let scratch = project_with_submodules();
    scratch.git("", &["clone", "--quiet", "repo", "clone"]);
    assert_eq!(seen_in_export(&scratch, "clone", READ_SUBMODULES), "lib\ninner\n");
    assert!(!scratch.path("clone/.git/modules").exists());

    std::fs::remove_dir_all(scratch.path("lib")).unwrap();
    let ran = scratch.autoforge("clone", &["validate"]).expect(4);
    ran.says("could not fetch the submodule vendor/lib").says("git submodule update --init");
    scratch.git("clone", &["config", "submodule.vendor/lib.update", "none"]);
    assert_eq!(seen_in_export(&scratch, "clone", "ls -A vendor/lib"), "");
}

#[test]
fn a_commit_cannot_have_another_local_repository_fetched_as_its_submodule() {
    let scratch = project_with_submodules();
    scratch.git("", &["clone", "--quiet", "--no-checkout", "repo", "clone"]);
    scratch.git("clone", &["switch", "--quiet", "--detach", "HEAD^"]);
    super::configure(&scratch, "clone", &["true"], "");
    scratch.autoforge("clone", &["validate", "main"]).expect(4).says("'file' not allowed");
}

#[test]
#[ignore = "needs git-lfs; run scripts/test"]
fn large_files_have_their_content_whether_or_not_they_were_downloaded() {
    let scratch = project();
    scratch.provide("git-lfs");
    scratch.git("", &["lfs", "install", "--skip-repo", "--skip-smudge"]);
    scratch.git("repo", &["lfs", "track", "*.bin"]);
    let lfsconfig = "[lfs]\nfetchexclude = *\n";
    scratch.commit("repo", "Add", &[("data.bin", "large\n"), (".lfsconfig", lfsconfig)]);
    scratch.git("", &["clone", "--quiet", &url(&scratch, "repo"), "clone"]);
    assert!(scratch.read("clone/data.bin").starts_with("version https://git-lfs"));

    let script = format!("cat data.bin; {IS_WHOLE}");
    for repo in ["repo", "clone"] {
        assert_eq!(seen_in_export(&scratch, repo, &script), "large\n", "{repo}");
    }
}
