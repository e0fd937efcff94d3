//! The programs that PATH leads to, and the folders that builds write. The tables are read by
//! [`places`].

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::bubblewrap::stand_in;
use super::view::{Access, View, entries, places, resolve};

/// Programs expect to write here, and the user's own hold logins and sockets.
const PRIVATE: &str = "/tmp /var/tmp $TMPDIR $XDG_RUNTIME_DIR . .config .local/share
    $XDG_CONFIG_HOME $XDG_DATA_HOME $XDG_STATE_HOME $CARGO_HOME:.cargo $RUSTUP_HOME:.rustup
    $GRADLE_USER_HOME:.gradle";

/// Downloads and build output, in place of which Autoforge keeps folders of its own.
const CACHES: &str = "$XDG_CACHE_HOME:.cache .npm .pnpm-store .node-gyp .yarn/berry/cache
    .bun/install/cache $XDG_DATA_HOME:.local/share:pnpm/store $XDG_DATA_HOME:.local/share:virtualenvs
    $CARGO_HOME:.cargo:registry $CARGO_HOME:.cargo:git $GOPATH:go:pkg .m2/repository .m2/wrapper
    $GRADLE_USER_HOME:.gradle:caches $GRADLE_USER_HOME:.gradle:wrapper .ivy2 .nuget/packages .ccache
    .pub-cache .bundle/cache .hex/packages .cabal/packages .cabal/store .composer/cache
    $CARGO_TARGET_DIR $CCACHE_DIR $GOCACHE $GOMODCACHE $NPM_CONFIG_CACHE $npm_config_cache
    $PIP_CACHE_DIR $SCCACHE_DIR $UV_CACHE_DIR $YARN_CACHE_FOLDER";

/// What a program on PATH finds through a variable or by convention, and not beside itself.
const TOOLCHAINS: &str = "$JAVA_HOME $GOROOT $DOTNET_ROOT $ANDROID_HOME $VIRTUAL_ENV $SSL_CERT_DIR
    $PYENV_ROOT:.pyenv $NVM_DIR:.nvm $VOLTA_HOME:.volta $ASDF_DATA_DIR:.asdf .sdkman/candidates .ghcup
    $XDG_DATA_HOME:.local/share:mise $PYTHONUSERBASE:.local:lib $XDG_CACHE_HOME:.cache:ms-playwright";

/// Each entry of these is a toolchain. A build can add another one, for that run.
const COLLECTIONS: &str = "$RUSTUP_HOME:.rustup:toolchains $XDG_DATA_HOME:.local/share:uv/python
    $UV_PYTHON_INSTALL_DIR $GRADLE_USER_HOME:.gradle:jdks";

pub(super) fn make_private_folders(view: &mut View) {
    places(PRIVATE).for_each(|folder| view.set(folder, Access::Private));
}

/// Puts folders of `holder` in the places of the user's caches.
pub(super) fn keep_caches(view: &mut View, holder: &Path) {
    for cache in places(CACHES) {
        if !view.guards_something_in(&cache) {
            view.set(&cache, Access::Kept(stand_in(holder, &cache)));
        }
    }
}

pub(super) fn show(view: &mut View) {
    places(TOOLCHAINS).for_each(|folder| show_folder(view, &folder));
    places(COLLECTIONS).for_each(|folder| view.show_entries(&folder, &["[!.]*"]));
    let path = std::env::var_os("PATH").unwrap_or_default();
    show_programs(view, std::env::split_paths(&path).chain(std::env::current_exe()).collect());
}

/// Shows each program or folder of programs, with the installation that it is a part of.
pub(super) fn show_programs(view: &mut View, mut unseen: Vec<PathBuf>) {
    let mut seen = BTreeSet::new();
    while let Some(path) = unseen.pop() {
        if !path.is_absolute() || !path.exists() {
            continue;
        }
        let real = resolve(&path).0;
        show_folder(view, &path);
        let folder = if real.is_dir() { &real } else { real.parent().unwrap_or(&real) };
        let installation = installation_of(folder).filter(|it| !view.guards_something_in(it));
        if let Some(installation) = installation {
            view.set(installation, Access::Read);
        }
        // A program is often a link into another installation, as a virtual environment's Python is.
        if (real.is_dir() || installation.is_some()) && seen.insert(folder.to_owned()) {
            let is_shown = view.shows(folder);
            let others = entries(folder).filter(|entry| !is_shown || entry.is_symlink());
            unseen.extend(others.filter(|entry| is_program(entry)));
        }
    }
}

/// The home folder or a checkout can be on PATH too, and then only its programs are shown.
fn show_folder(view: &mut View, folder: &Path) {
    if !view.guards_something_in(folder) {
        view.set(folder, Access::Read);
    }
}

/// The folder that was installed together with this folder of programs. `~/.cargo` and `~/.docker`
/// have a `bin` too, but no libraries, and they hold logins.
fn installation_of(folder: &Path) -> Option<&Path> {
    if let Some(packages) = folder.ancestors().filter(|it| it.ends_with("node_modules")).last() {
        return Some(packages);
    }
    let top = folder.parent()?;
    let has = |name: &str| top.join(name).exists();
    // A version manager is often a git checkout. Any other checkout is one of the user's projects.
    let has_libraries = ["lib", "lib64", "libexec"].into_iter().any(has) && !has(".git");
    let holds_programs = ["bin", "sbin", "condabin", "shims"].iter().any(|it| folder.ends_with(it));
    (holds_programs && (has_libraries || has("shims"))).then_some(top)
}

pub(super) fn is_program(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| found.is_file() && found.mode() & 0o111 != 0)
}
