//! Submodules: borrowed from the user's where they have the commit, else fetched.

use std::collections::HashMap;
use std::path::{Component, Path};

use super::{GitDir, History, ParentRepo, TIMEOUT, gitlinks};
use crate::git::Repo;
use crate::model::{CommitId, Result};
use crate::process::Cmd;

pub struct Submodule<'a> {
    pub name: &'a str,
    pub path: &'a str,
    pub commit: CommitId,
}

/// Where a submodule is fetched from.
pub struct Source {
    url: String,
    is_configured: bool,
    /// Whether the user's config or HEAD names the address, and not only the commit at hand.
    pub is_known: bool,
}

/// The entries of `.gitmodules`.
pub struct Declarations(HashMap<String, String>);

impl Declarations {
    /// Those of a commit, as read by this `git config`.
    pub fn read(git_config: Cmd, commit: &str) -> Result<Self> {
        let blob = format!("--blob={commit}:.gitmodules");
        let text = git_config.args(["--no-includes", &blob, "--null", "--list"]).run()?.text();
        let entries = text.split('\0').filter_map(|entry| entry.split_once('\n'));
        Ok(Self(entries.map(|(key, value)| (key.to_owned(), value.to_owned())).collect()))
    }

    pub fn name_of(&self, path: &str) -> Option<&str> {
        self.0.iter().filter(|(_, value)| *value == path).find_map(|(key, _)| {
            key.strip_prefix("submodule.")?.strip_suffix(".path").filter(|name| is_plain(name))
        })
    }

    fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(String::as_str)
    }
}

/// Fills each submodule of the checkout at `top`, and theirs in turn.
pub fn populate(
    parent_repo: &ParentRepo,
    parent: &GitDir,
    top: &Path,
    history: History,
) -> Result<()> {
    if !top.join(".gitmodules").is_file() {
        return Ok(());
    }
    let declared = Declarations::read(parent.git(["config"]), "HEAD")?;
    for (path, commit) in &gitlinks::in_tree(parent.git(["ls-tree"]), "HEAD")? {
        // git too leaves a link that `.gitmodules` does not explain as an empty folder.
        let Some(name) = declared.name_of(path) else { continue };
        let submodule = Submodule { name, path, commit: commit.clone() };
        let update = submodule.key("update");
        if let Some(repo) = submodule.users_copy(parent_repo.repo()) {
            super::populate(
                &ParentRepo::open(&repo)?,
                &submodule.commit,
                &top.join(path),
                history,
            )?;
        } else if parent_repo.value(&update).or(declared.get(&update)) != Some("none") {
            submodule.fetch(parent_repo, &declared, &top.join(path), history)?;
        }
    }
    Ok(())
}

impl Submodule<'_> {
    fn key(&self, name: &str) -> String {
        format!("submodule.{}.{name}", self.name)
    }

    pub fn users_copy(&self, repo: &Repo) -> Option<Repo> {
        let absorbed = [repo.git_dir(), repo.common_dir()].map(|dir| dir.join("modules"));
        let embedded = repo.work_tree().map(|top| top.join(self.path).join(".git"));
        let git_dirs = absorbed.into_iter().map(|dir| dir.join(self.name)).chain(embedded);
        git_dirs
            .filter(|dir| dir.is_dir())
            .filter_map(|dir| Repo::at(&dir).ok())
            .find(|copy| matches!(copy.resolve(self.commit.as_str()), Ok(Some(_))))
    }

    pub fn source(
        &self,
        parent_repo: &ParentRepo,
        declared: &Declarations,
    ) -> Result<Option<Source>> {
        let key = self.key("url");
        let configured = parent_repo.value(&key);
        let Some(written) = configured.or(declared.get(&key)) else { return Ok(None) };
        let users = || Declarations::read(parent_repo.repo().git(["config"]), "HEAD");
        let is_configured = configured.is_some();
        let is_known =
            is_configured || (parent_repo.is_trusted() && users()?.get(&key) == declared.get(&key));
        Ok(Some(Source { url: absolute_url(written, parent_repo), is_configured, is_known }))
    }

    /// Makes a repository at `top` and fetches into it. That has the commit if the source does.
    pub fn download(&self, source: &Source, top: &Path) -> Result<GitDir> {
        let Source { url, is_configured, is_known } = source;
        let private = GitDir::create(top, top, &self.commit)?;
        let fetch = |option: &str, what: &str| {
            let mut git = private.git(["-c", "fetch.fsckObjects=true"]);
            if !is_configured {
                git = git.env("GIT_PROTOCOL_FROM_USER", "0");
            }
            // An address that only the commit names, perhaps an agent's, gets no credentials.
            if !is_known {
                git = git.env("GIT_ALLOW_PROTOCOL", "https").env("GIT_TERMINAL_PROMPT", "0");
                git = git.args(["-c", "credential.helper="]).env("GIT_ASKPASS", "");
            }
            git.args(["fetch", "--quiet", "--no-write-fetch-head", "--no-recurse-submodules"])
                .args([option, "--", url, what])
                .timeout(TIMEOUT)
                .read(&format!("fetch the submodule {}", self.path))
        };
        // Not every server gives out a commit by its id.
        fetch("--depth=1", self.commit.as_str())
            .or_else(|_| fetch("--tags", "+refs/heads/*:refs/fetched/*"))
            .map_err(|error| error.with_next("git submodule update --init --recursive"))?;
        Ok(private)
    }

    fn fetch(
        &self,
        parent_repo: &ParentRepo,
        declared: &Declarations,
        top: &Path,
        history: History,
    ) -> Result<()> {
        let Some(source) = self.source(parent_repo, declared)? else { return Ok(()) };
        let private = self.download(&source, top)?;
        let fetched = ParentRepo::fetched(private.git_dir(), &source.url, source.is_known)?;
        private.set_up(&self.commit, &parent_repo.settings())?;
        super::write_files(&fetched, &private, &self.commit)?;
        populate(&fetched, &private, top, history)
    }
}

/// A name becomes part of a path in the user's repository, which it must not leave.
fn is_plain(name: &str) -> bool {
    Path::new(name).components().all(|part| matches!(part, Component::Normal(_)))
}

fn absolute_url(url: &str, parent_repo: &ParentRepo) -> String {
    let repo = parent_repo.repo();
    let remote = parent_repo.value(&format!("remote.{}.url", repo.own_remote_name()));
    let own_path = repo.work_tree().unwrap_or(repo.git_dir()).to_string_lossy();
    join_url(remote.unwrap_or(&own_path), url)
}

fn join_url(base: &str, url: &str) -> String {
    if !url.starts_with("./") && !url.starts_with("../") {
        return url.into();
    }
    let (mut base, mut separator, mut rest) = (base.trim_end_matches('/'), "/", url);
    loop {
        if let Some(after) = rest.strip_prefix("./") {
            rest = after;
        } else if let Some((after, cut)) = rest.strip_prefix("../").zip(base.rfind(['/', ':'])) {
            (base, separator, rest) = (&base[..cut], &base[cut..=cut], after);
        } else {
            return format!("{base}{separator}{rest}");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn relative_urls_start_from_the_parents() {
        assert_eq!(join_url("https://host/o/r.git/", "../lib.git"), "https://host/o/lib.git");
        assert_eq!(join_url("git@host:o/r", "../../p/lib"), "git@host:p/lib");
        assert_eq!(join_url("/srv/r", "./lib"), "/srv/r/lib");
        assert_eq!(join_url("/srv/r", "https://host/lib"), "https://host/lib");
    }
}
