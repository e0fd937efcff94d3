//! Both kinds of `cargo install`. The first run builds every dependency again, in
//! target/install-test, which later runs reuse.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::SOURCE;
use crate::support::replan::Project;
use crate::support::{Scratch, run};

/// cargo with a home of its own, which borrows the crates that this build has downloaded.
fn cargo(folder: &Path) -> Command {
    let variable = |name| std::env::var_os(name).map(PathBuf::from);
    let theirs = variable("CARGO_HOME").unwrap_or_else(|| variable("HOME").unwrap().join(".cargo"));
    let home = folder.join("home");
    std::fs::create_dir_all(&home).unwrap();
    for name in ["registry", "config.toml"] {
        let _ = std::fs::remove_file(home.join(name));
        if theirs.join(name).exists() {
            std::os::unix::fs::symlink(theirs.join(name), home.join(name)).unwrap();
        }
    }
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(folder).env("CARGO_HOME", home).env("CARGO_INCREMENTAL", "0");
    cargo
        .env("CARGO_TARGET_DIR", folder.join("build"))
        .env("CARGO_BUILD_BUILD_DIR", folder.join("build"));
    cargo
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
#[ignore = "needs cargo and a few minutes; run scripts/test"]
fn programs_from_the_crate_and_from_git_run_a_replan_with_no_source_left() {
    let (scratch, folder) = (Scratch::new(), Path::new(SOURCE).join("target/install-test"));
    let (source, unpacked) = (folder.join("source"), folder.join("crate"));
    let remove_sources = || {
        for sources in [&source, &unpacked, &folder.join("home/git")] {
            let _ = std::fs::remove_dir_all(sources);
        }
    };
    remove_sources();
    snapshot(&scratch, &source);
    let package = ["package", "--quiet", "--locked", "--offline", "--no-verify"];
    run(cargo(&folder).current_dir(&source).args(package), "").expect(0);
    let [program, core] = ["git-autoforge", "git-autoforge-core"].map(|name| {
        let to = unpacked.join(name);
        std::fs::create_dir_all(&to).unwrap();
        let archive = format!("../../build/package/{name}-{}.crate", env!("CARGO_PKG_VERSION"));
        run(scratch.command(&to, "tar").args(["-xzmf", &archive, "--strip-components=1"]), "")
            .expect(0);
        assert!(to.join("LICENSE-MIT").is_file() && to.join("LICENSE-APACHE").is_file(), "{name}");
        to
    });
    // The core would come from the registry, where no test can publish it.
    let patch = format!("--config=patch.crates-io.git-autoforge-core.path={core:?}");
    let relock = ["update", "--quiet", "--offline", "--workspace", &patch];
    run(cargo(&folder).current_dir(&program).args(relock), "").expect(0);

    let url = format!("file://{}", source.display());
    // Offline, cargo will not fetch even this URL. This does, and stops before it asks a registry.
    run(cargo(&folder).args(["install", "--git", &url]), "").expect(101).says("multiple packages");
    let kinds: [(_, &[_]); 2] = [
        ("crate", &["--path", program.to_str().unwrap(), &patch]),
        ("git", &["--git", &url, "git-autoforge"]),
    ];
    for (root, from) in kinds {
        let install = ["install", "--quiet", "--offline", "--locked", "--debug", "--root"];
        run(cargo(&folder).args(install).arg(scratch.path(root)).args(from), "").expect(0);
    }
    remove_sources();
    // The dependencies stay; each snapshot would otherwise leave its own programs here for good.
    let clean =
        ["clean", "--quiet", "--offline", "-p", "git-autoforge", "-p", "git-autoforge-core"];
    run(cargo(&folder).current_dir(SOURCE).args(clean), "").expect(0);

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
