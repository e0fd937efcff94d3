//! What ordinary builds write outside their checkout.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::bubblewrap::{Access, Mounts};
use super::{home, user_folder};

/// Folders that hold a tool's settings or programs beside its downloads: the variable that moves
/// each, its usual place in the home folder, and the parts that a build writes.
const HOMES: &[(&str, &str, &[&str])] = &[
    ("HOME", "", &[".npm", ".pnpm-store", ".node-gyp", ".ccache", ".ivy2", ".pub-cache"]),
    ("HOME", "", &[".bun/install/cache", ".yarn/berry", ".nuget/packages", ".bundle/cache"]),
    ("HOME", "", &[".hex/packages", ".cabal/packages", ".cabal/store", ".composer/cache"]),
    ("XDG_CONFIG_HOME", ".config", &[]),
    ("", ".local", &[]),
    ("XDG_STATE_HOME", ".local/state", &[]),
    ("XDG_DATA_HOME", ".local/share", &["pnpm/store", "virtualenvs", "NuGet"]),
    ("CARGO_HOME", ".cargo", &["registry", "git", ".global-cache"]),
    ("CARGO_HOME", ".cargo", &[".package-cache", ".package-cache-mutate"]),
    ("GOPATH", "go", &["pkg"]),
    ("", ".m2", &["repository", "wrapper"]),
    ("GRADLE_USER_HOME", ".gradle", &["caches", "daemon", "jdks", "native", "notifications"]),
    ("GRADLE_USER_HOME", ".gradle", &["workers", "wrapper", ".tmp"]),
];

const CACHE_VARIABLES: &[&str] = &[
    "CARGO_TARGET_DIR",
    "CCACHE_DIR",
    "GOCACHE",
    "GOMODCACHE",
    "NPM_CONFIG_CACHE",
    "npm_config_cache",
    "PIP_CACHE_DIR",
    "SCCACHE_DIR",
    "TMPDIR",
    "UV_CACHE_DIR",
    "YARN_CACHE_FOLDER",
];

/// Opens the temporary folders and the caches, but none that lies within `user_paths`.
pub(super) fn allow(mounts: &mut Mounts, user_paths: &BTreeSet<PathBuf>) {
    // Some people keep their whole home folder in git, and must still be able to build.
    let home = home().canonicalize().unwrap_or_default();
    let is_users = |path: &Path| {
        let real = path.canonicalize().unwrap_or_default();
        user_paths.iter().any(|top| real.starts_with(top) && !home.starts_with(top))
    };
    let mut set = |path: PathBuf, access| {
        if !is_users(&path) {
            mounts.set(path, access);
        }
    };
    for (variable, default, written) in HOMES {
        let folder = user_folder(variable, default);
        for part in *written {
            set(folder.join(part), Access::Write);
        }
        set(folder, Access::Overlay);
    }
    let named = CACHE_VARIABLES.iter().filter_map(std::env::var_os).map(PathBuf::from);
    let usual = ["/tmp".into(), "/var/tmp".into(), user_folder("XDG_CACHE_HOME", ".cache")];
    for folder in named.chain(usual).filter(|folder| *folder != home) {
        set(folder, Access::Write);
    }
}
