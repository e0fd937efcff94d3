//! Settings files below the top of the repository, which are never read.

use std::path::Path;

use super::FILE_NAME;
use crate::git::Repo;
use crate::ui::warn_once;

const MOST_SHOWN: usize = 5;

pub const FIX: &str =
    "move its settings into the one at the top, and begin its commands with `cd FOLDER &&`";

/// Their paths. A list that cannot be read is no reason to stop a command.
pub fn find(repo: &Repo) -> Vec<String> {
    let Some(top) = repo.work_tree() else { return Vec::new() };
    let mut paths = repo.unignored_files(&format!("*/{FILE_NAME}")).unwrap_or_default();
    paths.retain(|path| top.join(path).exists());
    paths
}

pub fn problem(path: &str) -> String {
    format!("{path} is ignored, as only the {FILE_NAME} at the top of the repository is read")
}

pub fn warn_of_all(repo: &Repo) {
    find(repo).iter().take(MOST_SHOWN).for_each(|path| warn(path));
}

/// Those in the current folder and above it. It starts no process, so any command can afford it.
pub(super) fn warn_of_nearest(top: &Path) {
    let current = std::env::current_dir().unwrap_or_default();
    let folders = current.strip_prefix(top).into_iter().flat_map(Path::ancestors);
    for folder in folders.filter(|folder| !folder.as_os_str().is_empty()) {
        let path = folder.join(FILE_NAME);
        if top.join(&path).exists() {
            warn(&path.to_string_lossy());
        }
    }
}

fn warn(path: &str) {
    warn_once(&format!("{}; {FIX}", problem(path)));
}
