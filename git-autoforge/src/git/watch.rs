//! Notices when the user's hooks, or git config that runs programs or redirects a push, change.

mod branches;
mod config_files;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

pub use branches::Branches;
pub use config_files::{ConfigFile, config_files, expand_path};
use regex::Regex;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Repo;
use crate::model::Result;

/// A hook may be a link to a large program, so only its start and its length are hashed.
const MOST_HASHED_BYTES: u64 = 16 << 20;

static WATCHED_KEY: LazyLock<Regex> = LazyLock::new(|| {
    let keys = r"(?x) ^(?:
        (?: alias | autoforge | browser | credential | difftool | filter | gpg | guitool | hook
          | http | include | includeif | instaweb | man | mergetool | pager | protocol | sendemail
          | url ) \..*
        | core\.(?: alternaterefscommand | askpass | attributesfile | editor | fsmonitor | gitproxy
          | hookspath | pager | sshcommand | worktree )
        | (?: diff | merge | tar | trailer ) \.(?:.*\.)?
          (?: cmd | command | driver | external | guitool | textconv | tool )
        | remote\..*\.(?: gh-resolved | lfspushurl | lfsurl | mirror | proxy | push | pushurl
          | receivepack | uploadpack | url | vcs )
        | push\.(?: default | followtags | pushoption | recursesubmodules )
        | lfs\.(?:.*\.)?(?: args | clean | path | pushurl | smudge | standalonetransferagent | url )
        | submodule\..*\.(?: update | url )
        | extensions\.worktreeconfig | gc\.recentobjectshook | help\.browser | imap\.tunnel
        | init\.templatedir | interactive\.difffilter | remote\.pushdefault | sequence\.editor
        | uploadpack\.packobjectshook | web\.browser
    )$";
    Regex::new(keys).expect("the pattern is valid")
});

static URL_LOGIN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(https?://)[^/?#\\\s]*@").expect("the pattern is valid"));

/// A digest of each hook and watched key, by a name that a person can find it by. Taking one
/// runs nothing that it finds.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Snapshot(BTreeMap<String, String>);

impl Snapshot {
    pub fn take(repo: &Repo) -> Result<Self> {
        let files = config_files(repo)?;
        let entries = || files.iter().flat_map(|file| &file.entries);
        let remotes: BTreeSet<&str> = entries()
            .filter_map(|(key, _)| key.strip_prefix("remote.")?.strip_suffix(".url"))
            .collect();
        let mut digests = BTreeMap::<String, Sha256>::new();
        for file in &files {
            for (key, value) in &file.entries {
                if WATCHED_KEY.is_match(key) || redirects_a_branch(key, value, file, &remotes) {
                    let (key, file) = (without_login(key), shown(&file.path, repo));
                    let digest = digests.entry(format!("git config {key} in {file}")).or_default();
                    digest.update(without_secret(value));
                    digest.update([0]);
                }
            }
        }
        let hooks_paths = entries().filter(|(key, _)| key == "core.hookspath");
        for hook in hooks(repo, hooks_paths.map(|(_, value)| value.as_str())) {
            digests.insert(format!("hook {}", shown(&hook, repo)), digest_of_file(&hook));
        }
        let hex = |digest: Sha256| hex::encode(&digest.finalize()[..16]);
        Ok(Self(digests.into_iter().map(|(name, digest)| (name, hex(digest))).collect()))
    }

    /// A phrase for each difference, such as "hook .git/hooks/pre-push was added".
    pub fn changes(&self, after: &Self) -> Vec<String> {
        let names: BTreeSet<_> = self.0.keys().chain(after.0.keys()).collect();
        let change = |name: &String| match (self.0.get(name), after.0.get(name)) {
            (None, _) => Some(format!("{name} was added")),
            (_, None) => Some(format!("{name} was removed")),
            (before, after) => (before != after).then(|| format!("{name} was changed")),
        };
        names.into_iter().filter_map(change).collect()
    }
}

/// Whether a branch's setting names a URL, or pushes to another remote than the one it tracks.
/// Tracking a known remote is everyday work, and does not count.
fn redirects_a_branch(key: &str, value: &str, file: &ConfigFile, remotes: &BTreeSet<&str>) -> bool {
    let known = value == "." || remotes.contains(value);
    match key.rsplit_once('.').filter(|_| key.starts_with("branch.")) {
        Some((_, "remote")) => !known,
        Some((branch, "pushremote")) => {
            !known || !file.entries.contains(&(format!("{branch}.remote"), value.to_owned()))
        }
        _ => false,
    }
}

fn without_login(text: &str) -> String {
    URL_LOGIN.replace_all(text, "$1").into_owned()
}

/// The value without its password or token. A snapshot may be shared, and a password can be
/// guessed from its digest. A renewed token also sends no push anywhere new.
fn without_secret(value: &str) -> String {
    if value.contains(char::is_whitespace) {
        let header = Regex::new(r"^(?i)authorization: \w+ [\w+/=.~-]+$");
        let is_login = header.is_ok_and(|header| header.is_match(value));
        return if is_login { "authorization".into() } else { value.into() };
    }
    let plain = |byte: u8| byte.is_ascii_alphanumeric() || b"%+-./:=@_~".contains(&byte);
    if value.bytes().all(plain) { without_login(value) } else { value.into() }
}

/// The checkouts of the repository that exist: the main one and the linked ones.
pub fn checkouts(repo: &Repo) -> BTreeSet<PathBuf> {
    let linked = fs::read_dir(repo.common_dir().join("worktrees")).into_iter().flatten().flatten();
    let linked = linked.filter_map(|entry| {
        let pointer = fs::read_to_string(entry.path().join("gitdir")).ok()?;
        Some(entry.path().join(pointer.trim_end_matches('\n')).parent()?.to_owned())
    });
    let known = main_checkout(repo).into_iter().chain(repo.work_tree()).map(Path::to_owned);
    known.chain(linked).filter_map(|path| path.canonicalize().ok()).collect()
}

fn main_checkout(repo: &Repo) -> Option<&Path> {
    repo.common_dir().parent().filter(|_| repo.common_dir().ends_with(".git"))
}

fn hooks<'a>(repo: &Repo, hooks_paths: impl Iterator<Item = &'a str>) -> Vec<PathBuf> {
    let git_dirs = config_files::git_dirs(repo);
    let mut folders: Vec<_> = git_dirs.iter().map(|git_dir| git_dir.join("hooks")).collect();
    // The same folder whichever worktree a later process is started in.
    let top = main_checkout(repo).or(repo.work_tree()).unwrap_or(repo.common_dir());
    for path in hooks_paths.filter(|path| !path.is_empty()) {
        let folder = expand_path(path, top);
        // husky's `.husky/_` only hands over to the scripts beside it.
        folders.extend(folder.parent().filter(|_| folder.ends_with("_")).map(Path::to_owned));
        folders.push(folder);
    }
    let inside = |folder: &Path| {
        fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
    };
    let mut found: Vec<_> = folders.iter().flat_map(|folder| inside(folder)).collect();
    let chains = found.iter().filter(|path| path.extension().is_some_and(|it| it == "d"));
    found.extend(chains.flat_map(|folder| inside(folder)).collect::<Vec<_>>());
    found.retain(|path| could_be_run(path));
    found
}

/// Leaves out git's samples, and the logs that hooks keep beside themselves.
fn could_be_run(path: &Path) -> bool {
    let Some(file) = path.metadata().ok().filter(fs::Metadata::is_file) else { return false };
    match path.extension().and_then(|extension| extension.to_str()) {
        Some("sample") => false,
        None | Some("sh") => true,
        Some(_) => file.permissions().mode() & 0o111 != 0,
    }
}

fn digest_of_file(path: &Path) -> Sha256 {
    let mut content = Vec::new();
    let read = fs::File::open(path).and_then(|file| {
        let about = file.metadata()?;
        file.take(MOST_HASHED_BYTES).read_to_end(&mut content)?;
        Ok((about.len(), about.permissions().mode() & 0o111 != 0))
    });
    Sha256::new_with_prefix(format!("{:?}\n", read.ok())).chain_update(content)
}

/// The path in a short form that does not reveal the user's name.
fn shown(path: &Path, repo: &Repo) -> String {
    let home = std::env::var_os("HOME").map(PathBuf::from);
    let bases = [
        (Some(repo.common_dir()), ".git/"),
        (main_checkout(repo).or(repo.work_tree()), ""),
        (home.as_deref(), "~/"),
    ];
    let short = bases.into_iter().find_map(|(base, prefix)| {
        Some(format!("{prefix}{}", path.strip_prefix(base?).ok()?.display()))
    });
    short.unwrap_or_else(|| path.display().to_string())
}
