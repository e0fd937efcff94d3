//! How the program is built. scripts/dist gets a stand-in for the compiler, as a release build takes
//! minutes.

use std::path::Path;

use super::SOURCE;
use crate::support::{Ran, Scratch, run};

/// A machine whose compiler makes a copy of the file `program`.
fn machine() -> Scratch {
    let mut scratch = Scratch::new();
    for (variable, path) in
        [("DIST", "dist"), ("CARGO_TARGET_DIR", "target"), ("GLIBC_SYSROOT", "old")]
    {
        scratch.set_env(variable, scratch.path(path).to_str().unwrap());
    }
    scratch.script("bin/rustc", "echo 'host: x86_64-unknown-linux-gnu'");
    scratch.script(
        "bin/cargo",
        r#"for target; do :; done
mkdir -p "$CARGO_TARGET_DIR/$target/release"
echo "$target $CARGO_ENCODED_RUSTFLAGS" > "$CARGO_TARGET_DIR/$target/release/git-autoforge""#,
    );
    scratch
}

fn dist(scratch: &Scratch, targets: &[&str]) -> Ran {
    run(scratch.command("", Path::new(SOURCE).join("scripts/dist")).args(targets), "")
}

fn needing_glibc(scratch: &Scratch, versions: &str) {
    scratch
        .script("bin/objdump", &format!("printf '    0x06969197 0x00 09 GLIBC_%s\\n' {versions}"));
}

#[test]
fn release_files_are_named_for_gh_and_match_their_checksums() {
    let scratch = machine();
    needing_glibc(&scratch, "2.2.5 2.17 2.9");
    dist(&scratch, &["x86_64-pc-windows-msvc"]).expect(2).says("not a target for Linux or macOS");
    dist(&scratch, &[]).expect(0);
    dist(&scratch, &["aarch64-apple-darwin"]).expect(0);

    let for_linux = scratch.read("dist/gh-autoforge-linux-amd64");
    assert!(
        for_linux.contains(&format!("--sysroot={}", scratch.path("old").display())),
        "{for_linux}"
    );
    assert_eq!(scratch.read("dist/gh-autoforge-darwin-arm64"), "aarch64-apple-darwin \n");
    let sums = scratch.read("dist/checksums.txt");
    assert_eq!(sums.lines().count(), 4, "{sums}");
    for (sum, name) in sums.lines().map(|line| line.split_once("  ").unwrap()) {
        let digest = <sha2::Sha256 as sha2::Digest>::digest(scratch.read(format!("dist/{name}")));
        assert_eq!(sum, hex::encode(digest));
    }
}

#[test]
fn a_program_that_needs_a_newer_glibc_is_not_released() {
    let scratch = machine();
    needing_glibc(&scratch, "2.2.5 2.34 2.9");
    dist(&scratch, &[]).expect(1).says("needs glibc 2.34");
    assert!(!scratch.path("dist/gh-autoforge-linux-amd64").exists());
}

#[test]
#[cfg(all(target_os = "linux", target_env = "gnu", not(target_feature = "crt-static")))]
fn the_program_is_position_independent() {
    const ET_DYN: u16 = 3;
    let program = std::fs::read(env!("CARGO_BIN_EXE_git-autoforge")).unwrap();
    assert_eq!(u16::from_ne_bytes([program[16], program[17]]), ET_DYN);
}
