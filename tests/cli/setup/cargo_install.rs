//! Both kinds of `cargo install`. They use the build folder of the tests, so that cargo compiles
//! this package again but not its dependencies.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::SOURCE;
use crate::support::replan::Project;
use crate::support::{Scratch, run};

/// The name of the snapshot's folder, and so of cargo's clone of it.
const SNAPSHOT: &str = "autoforge-install-test";

fn build_folder() -> &'static Path {
    Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap()
}

/// cargo keeps its usual home, since it compiles a dependency again if the path of that changes.
fn cargo(folder: &Path) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(folder).env("CARGO_INCREMENTAL", "0");
    // scripts/test sets this for the test runner alone, and some dependencies rebuild if they see it.
    cargo.env_remove("RUSTC_BOOTSTRAP");
    // The programs go elsewhere, so that they do not replace those that other tests are running.
    cargo.env("CARGO_TARGET_DIR", folder.join("target"));
    cargo.env("CARGO_BUILD_BUILD_DIR", build_folder());
    cargo
}

fn entries_named(folder: &Path, part: &str) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let named = entries.filter(|entry| entry.file_name().to_string_lossy().contains(part));
    named.map(|entry| entry.path()).collect()
}

/// Commits the working tree, as it is now, to a new repository.
fn snapshot(scratch: &Scratch, to: &Path) {
    let listing = ["-c", "safe.directory=*", "ls-files", "-z", "-co", "--exclude-standard"];
    for name in scratch.git(SOURCE, &listing).split_terminator('\0') {
        let (original, copy) = (Path::new(SOURCE).join(name), to.join(name));
        if original.is_file() {
            std::fs::create_dir_all(copy.parent().unwrap()).unwrap();
            std::fs::copy(original, copy).unwrap();
        }
    }
    scratch.init(to.to_str().unwrap());
    scratch.commit(to, "Snapshot", &[]);
}

#[test]
#[ignore = "needs cargo and some minutes; run scripts/test"]
fn programs_from_the_crate_and_from_git_run_a_replan_with_no_source_left() {
    let (scratch, folder) = (Scratch::new(), Path::new(SOURCE).join("target/install-test"));
    let (source, unpacked) = (folder.join(SNAPSHOT), folder.join("crate"));
    let variable = |name| std::env::var_os(name).map(PathBuf::from);
    let home = variable("CARGO_HOME").unwrap_or_else(|| variable("HOME").unwrap().join(".cargo"));
    let remove_sources = || {
        let clones = ["git/db", "git/checkouts"].map(|it| entries_named(&home.join(it), SNAPSHOT));
        for sources in clones.iter().flatten().chain([&folder]) {
            let _ = std::fs::remove_dir_all(sources);
        }
    };
    let compiled = || entries_named(&build_folder().join("debug/deps"), "_autoforge-");
    let compiled_before = compiled();
    remove_sources();
    snapshot(&scratch, &source);
    let package = ["package", "--quiet", "--locked", "--offline", "--no-verify"];
    run(cargo(&folder).current_dir(&source).args(package), "").expect(0);
    std::fs::create_dir_all(&unpacked).unwrap();
    let archive = format!("../target/package/git-autoforge-{}.crate", env!("CARGO_PKG_VERSION"));
    let unpack = ["-xzmf", &archive, "--strip-components=1"];
    run(scratch.command(&unpacked, "tar").args(unpack), "").expect(0);
    assert!(unpacked.join("LICENSE-MIT").is_file() && unpacked.join("LICENSE-APACHE").is_file());

    let url = format!("file://{}", source.display());
    // Offline, cargo will not fetch even this URL. This does, and stops before it asks a registry.
    run(cargo(&folder).args(["install", "--git", &url]), "").expect(101).says("multiple packages");
    let kinds: [(_, &[_]); 2] = [
        ("crate", &["--path", unpacked.to_str().unwrap()]),
        ("git", &["--git", &url, "git-autoforge"]),
    ];
    for (root, from) in kinds {
        let install = ["install", "--quiet", "--offline", "--locked", "--debug", "--root"];
        run(cargo(&folder).args(install).arg(scratch.path(root)).args(from), "").expect(0);
    }
    remove_sources();
    // Each snapshot would otherwise leave its own programs in the build folder for good.
    for file in compiled().iter().filter(|file| !compiled_before.contains(file)) {
        let _ = std::fs::remove_file(file);
    }

    for (root, _) in kinds {
        let project = Project::new("work; result");
        for program in ["git-autoforge", "gh-autoforge"] {
            let link = project.path("bin").join(program);
            std::fs::remove_file(&link).unwrap();
            std::os::unix::fs::symlink(scratch.path(root).join("bin").join(program), link).unwrap();
        }
        let replan = [&["autoforge"], &Project::replan_arguments(&["--yes"])[..]].concat();
        project.try_git("work", &replan).expect(0);
        assert_eq!(project.published().len(), 1, "{root}");
        run(project.command("work", "gh-autoforge").arg("log"), "").expect(0).says("done");
        project.script("bin/gh", "exit 0");
        project.try_git("", &["autoforge", "install"]).expect(0);
        assert!(project.path("share/man/man1/git-autoforge-replan.1").exists());
    }
}
