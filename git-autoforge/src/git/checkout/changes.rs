//! What was changed in a checkout and not committed.
//!
//! Two kinds of difference from HEAD are nobody's work: what the user's git config does to a file
//! on checkout, and what `validation.setup` leaves.

use std::collections::{BTreeMap, HashSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::files::{git_dir_at, is_folder, read_bytes};
use super::inspect::{damaged, reports_bad_objects};
use super::lfs;
use super::view::View;
use crate::git::Repo;
use crate::model::{CommitId, IoContext, Result};

/// Each path that the set-up changed, with a fingerprint of how it left it.
type Baseline = BTreeMap<String, String>;

/// Beside the checkout, where a sandboxed agent cannot write.
fn baseline_file(top: &Path) -> PathBuf {
    top.with_added_extension("baseline")
}

fn baseline(top: &Path) -> Baseline {
    let text = std::fs::read(baseline_file(top)).unwrap_or_default();
    serde_json::from_slice(&text).unwrap_or_default()
}

/// Records the present differences from `head` as the set-up's.
pub fn record_baseline(repo: &Repo, top: &Path, head: &CommitId) -> Result<()> {
    let paths = differences_at_any_depth(&View::of(repo, top, head)?)?;
    let fingerprints = paths.into_iter().map(|path| (fingerprint(&top.join(&path)), path));
    let baseline: Baseline = fingerprints.map(|(print, path)| (path, print)).collect();
    let (file, text) = (baseline_file(top), serde_json::json!(baseline).to_string());
    std::fs::write(&file, text).while_trying("write", &file)
}

/// Whether the set-up left anything that `git status` shows.
pub fn has_baseline(top: &Path) -> bool {
    !baseline(top).is_empty()
}

/// Files inside submodules are left out, as no commit of this repository could hold them.
pub fn uncommitted(view: &View) -> Result<Vec<String>> {
    Ok(without_baseline(&view.top, differences(view)?))
}

pub fn uncommitted_at_any_depth(view: &View) -> Result<Vec<String>> {
    Ok(without_baseline(&view.top, differences_at_any_depth(view)?))
}

fn without_baseline(top: &Path, mut paths: Vec<String>) -> Vec<String> {
    let baseline = baseline(top);
    paths
        .retain(|path| baseline.get(path).is_none_or(|left| *left != fingerprint(&top.join(path))));
    paths
}

fn fingerprint(path: &Path) -> String {
    match path.symlink_metadata() {
        Err(_) => "absent".into(),
        Ok(found) if found.is_symlink() => format!("link {:?}", path.read_link().ok()),
        Ok(found) => format!("{:o} {}", found.mode(), lfs::digest(path).unwrap_or_default()),
    }
}

fn differences_at_any_depth(view: &View) -> Result<Vec<String>> {
    let mut paths = differences(view)?;
    for (path, commit) in view.submodules()? {
        let top = view.top.join(&path);
        match git_dir_at(&top).filter(|_| is_folder(&top)) {
            Some(git_dir) => {
                let inner = differences_at_any_depth(&view.inner(&top, &git_dir, &commit)?)?;
                paths.extend(inner.into_iter().map(|inner| format!("{path}/{inner}")));
            }
            None if top.read_dir().is_ok_and(|mut it| it.next().is_some()) => paths.push(path),
            None => {}
        }
    }
    Ok(paths)
}

fn differences(view: &View) -> Result<Vec<String>> {
    let purpose = format!("read the state of {}", view.top.display());
    view.git(["read-tree", "HEAD"]).read(&purpose).map_err(|error| {
        if reports_bad_objects(&error.message) {
            damaged(&view.top, "its HEAD names a commit that cannot be read")
        } else {
            error
        }
    })?;
    // Looking inside a submodule would run git there, with the config found there.
    let status = view.git(["status", "--porcelain", "-z", "--ignore-submodules=dirty"]);
    let status = status.args(["--untracked-files=all", "--no-renames"]).read(&purpose)?.text();
    let entries: Vec<_> = status.split('\0').filter_map(|it| it.split_at_checked(3)).collect();
    let is_modified = |state| matches!(state, " M " | " T ");
    let converted = match entries.iter().any(|entry| is_modified(entry.0)) {
        true => untouched_since_committed(view).unwrap_or_default(),
        false => HashSet::new(),
    };
    let has_large_files = view.theirs.join("lfs").is_dir();
    let is_unchanged =
        |path| converted.contains(path) || (has_large_files && is_unchanged_large_file(view, path));
    let changed =
        entries.into_iter().filter(|&(state, path)| !(is_modified(state) && is_unchanged(path)));
    Ok(changed.map(|(_, path)| path.to_owned()).collect())
}

/// The files that the checkout's own git wrote from HEAD's blob, or stored as that blob, and that
/// nothing has touched since. Its index says so, whatever filter it ran, and we need not run any.
fn untouched_since_committed(view: &View) -> Option<HashSet<String>> {
    let copy = view.git_dir().join("their-index");
    std::fs::write(&copy, read_bytes(&view.theirs.join("index"))?).ok()?;
    let list = || view.git(["ls-files", "--stage", "-z"]);
    let ours = list().run().ok()?.text();
    let theirs = list().arg("--debug").env("GIT_INDEX_FILE", copy).run().ok()?.text();
    let committed: HashSet<_> = ours.split('\0').collect();
    let (mut untouched, mut rest) = (HashSet::new(), theirs.as_str());
    // Each entry is followed by five lines of what git last saw of the file.
    while let Some((entry, after)) = rest.split_once('\0') {
        let mut lines = after.splitn(6, '\n');
        let seen: Vec<_> = lines.by_ref().take(5).flat_map(str::split_whitespace).collect();
        rest = lines.next().unwrap_or_default();
        let (_, path) = entry.split_once('\t')?;
        if committed.contains(entry) && is_as_seen(&view.top.join(path), &seen) {
            untouched.insert(path.to_owned());
        }
    }
    Some(untouched)
}

fn is_as_seen(path: &Path, seen: &[&str]) -> bool {
    path.symlink_metadata().is_ok_and(|file| {
        let now = [
            ("ctime:", format!("{}:{}", file.ctime(), file.ctime_nsec())),
            ("mtime:", format!("{}:{}", file.mtime(), file.mtime_nsec())),
            ("size:", (file.size() as u32).to_string()),
        ];
        let is_listed =
            |(name, value): &(&str, String)| seen.windows(2).any(|it| it == [*name, value]);
        file.is_file() && now.iter().all(is_listed)
    })
}

fn is_unchanged_large_file(view: &View, path: &str) -> bool {
    let blob = view.git(["cat-file", "blob", &format!("HEAD:{path}")]).run();
    blob.is_ok_and(|blob| lfs::points_to(&blob.text(), &view.top.join(path)))
}
