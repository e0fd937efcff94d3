//! scripts/dist, with a stand-in for the compiler, as a release build takes minutes.

use std::path::Path;

use super::SOURCE;
use crate::support::{Scratch, run};

#[test]
fn release_files_are_named_for_gh_and_match_their_checksums() {
    let mut scratch = Scratch::new();
    scratch.set_env("DIST", scratch.path("dist").to_str().unwrap());
    scratch.set_env("CARGO_TARGET_DIR", scratch.path("target").to_str().unwrap());
    scratch.script("bin/rustc", "echo 'host: x86_64-unknown-linux-gnu'");
    scratch.script(
        "bin/cargo",
        r#"case $* in *--target*) for target; do :; done ;; esac
mkdir -p "$CARGO_TARGET_DIR/$target/release"
echo "for ${target:-the host}" > "$CARGO_TARGET_DIR/$target/release/git-autoforge""#,
    );
    let dist = |targets: &[&str]| {
        run(scratch.command("", Path::new(SOURCE).join("scripts/dist")).args(targets), "")
    };
    dist(&["x86_64-pc-windows-msvc"]).expect(2).says("not a target for Linux or macOS");
    dist(&[]).expect(0);
    dist(&["aarch64-apple-darwin"]).expect(0);

    assert_eq!(scratch.read("dist/gh-autoforge-linux-amd64"), "for the host\n");
    assert_eq!(scratch.read("dist/gh-autoforge-darwin-arm64"), "for aarch64-apple-darwin\n");
    let sums = scratch.read("dist/checksums.txt");
    assert_eq!(sums.lines().count(), 4, "{sums}");
    for (sum, name) in sums.lines().map(|line| line.split_once("  ").unwrap()) {
        let digest = <sha2::Sha256 as sha2::Digest>::digest(scratch.read(format!("dist/{name}")));
        assert_eq!(sum, digest.iter().map(|byte| format!("{byte:02x}")).collect::<String>());
    }
}
