//! Submodules: borrowed from the user's where they have the commit, else fetched.

use std::collections::HashMap;
use std::path::{Component, Path};

use super::{GitDir, History, ParentRepo, TIMEOUT};
use crate::git::Repo;
use crate::model::{CommitId, Result};
use crate::process::Cmd;

struct Submodule<'a> {
    name: &'a str,
    path: &'a str,
    commit: CommitId,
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
    let declared = declarations(parent.git(["config"]))?;
    let index = parent.git(["ls-files", "--stage", "-z"]).read("list the submodules")?.text();
    for entry in index.split('\0').filter_map(|entry| entry.strip_prefix("160000 ")) {
        let Some((commit, path)) = entry.split_once(" 0\t") else { continue };
        let name = declared.iter().filter(|(_, value)| *value == path).find_map(|(key, _)| {
            key.strip_prefix("submodule.")?.strip_suffix(".path").filter(|name| is_plain(name))
        });
        // git too leaves a link that `.gitmodules` does not explain as an empty folder.
        let Some(name) = name else { continue };
        let submodule = Submodule { name, path, commit: commit.parse()? };
        let update = submodule.key("update");
        if let Some(repo) = submodule.users_copy(parent_repo.repo()) {
            super::populate(
                &ParentRepo::open(&repo)?,
                &submodule.commit,
                &top.join(path),
                history,
            )?;
        } else if parent_repo.value(&update).or(declared.get(&update).map(|u| &**u)) != Some("none")
        {
            submodule.fetch(parent_repo, &declared, &top.join(path), history)?;
        }
    }
    Ok(())
}

impl Submodule<'_> {
    fn key(&self, name: &str) -> String {
        format!("submodule.{}.{name}", self.name)
    }

    fn users_copy(&self, repo: &Repo) -> Option<Repo> {
        let absorbed = [repo.git_dir(), repo.common_dir()].map(|dir| dir.join("modules"));
        let embedded = repo.work_tree().map(|top| top.join(self.path).join(".git"));
        let git_dirs = absorbed.into_iter().map(|dir| dir.join(self.name)).chain(embedded);
        git_dirs
            .filter(|dir| dir.is_dir())
            .map(|dir| Repo::at(dir.clone(), dir, None))
            .find(|copy| matches!(copy.resolve(self.commit.as_str()), Ok(Some(_))))
    }

    fn fetch(
        &self,
        parent_repo: &ParentRepo,
        declared: &HashMap<String, String>,
        top: &Path,
        history: History,
    ) -> Result<()> {
        let key = self.key("url");
        let configured = parent_repo.value(&key);
        let Some(written) = configured.or(declared.get(&key).map(|url| &**url)) else {
            return Ok(());
        };
        let is_known = configured.is_some()
            || (parent_repo.is_trusted()
                && declarations(parent_repo.repo().git(["config"]))?.get(&key)
                    == declared.get(&key));
        let url = absolute_url(written, parent_repo);

        let git_dir = top.join(".git");
        let private = GitDir::create(&git_dir, top, &self.commit, &[])?;
        // Until the commit is here, a HEAD that names it would stop the fetch.
        private.write("HEAD", "ref: refs/heads/unborn\n")?;
        let fetch = |option: &str, what: &str| {
            let mut git = private.git(["-c", "fetch.fsckObjects=true"]);
            if configured.is_none() {
                git = git.env("GIT_PROTOCOL_FROM_USER", "0");
            }
            // An address that only the commit names, perhaps an agent's, gets no credentials.
            if !is_known {
                git = git.env("GIT_ALLOW_PROTOCOL", "https").env("GIT_TERMINAL_PROMPT", "0");
                git = git.args(["-c", "credential.helper="]).env("GIT_ASKPASS", "");
            }
            git.args(["fetch", "--quiet", "--no-write-fetch-head", "--no-recurse-submodules"])
                .args([option, "--", &url, what])
                .timeout(TIMEOUT)
                .read(&format!("fetch the submodule {}", self.path))
        };
        // Not every server gives out a commit by its id.
        fetch("--depth=1", self.commit.as_str())
            .or_else(|_| fetch("--tags", "+refs/heads/*:refs/fetched/*"))
            .map_err(|error| error.with_next("git submodule update --init --recursive"))?;

        let fetched = ParentRepo::fetched(&git_dir, &url, is_known)?;
        let private = GitDir::create(&git_dir, top, &self.commit, &parent_repo.settings())?;
        super::write_files(&fetched, &private, &self.commit)?;
        populate(&fetched, &private, top, history)
    }
}

/// The entries of `.gitmodules` at HEAD, as read by this `git config`.
fn declarations(git_config: Cmd) -> Result<HashMap<String, String>> {
    let list = git_config.args(["--no-includes", "--blob=HEAD:.gitmodules", "--null", "--list"]);
    let text = list.run()?.text();
    let entries = text.split('\0').filter_map(|entry| entry.split_once('\n'));
    Ok(entries.map(|(key, value)| (key.to_owned(), value.to_owned())).collect())
}

/// A name becomes part of a path in the user's repository, which it must not leave.
fn is_plain(name: &str) -> bool {
    Path::new(name).components().all(|part| matches!(part, Component::Normal(_)))
}

fn absolute_url(url: &str, parent_repo: &ParentRepo) -> String {
    let remote =
        parent_repo.main_remote().and_then(|name| parent_repo.value(&format!("remote.{name}.url")));
    let repo = parent_repo.repo();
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
