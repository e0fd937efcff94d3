//! Fetching and pushing, without moving any of the user's refs.

use std::collections::BTreeMap;
use std::time::Duration;

use super::Repo;
use super::notes::parse_refs;
use super::url::rewritten;
use crate::model::{BranchName, CommitId, Error, RepoName, Result};
use crate::process::{Cmd, Output};

/// A transfer may be large, so it gets this many times the limit of one call.
const TRANSFER_TIMEOUT_FACTOR: u32 = 10;

/// A remote, known by the URLs that it had when it was read. By its name, a push would move
/// tracking refs and follow whatever the config says by then.
#[derive(Clone, Debug)]
pub struct Remote {
    repo: Repo,
    pub name: String,
    /// As configured, before any `insteadOf`.
    pub url: String,
    /// What `insteadOf` makes of it, if a rule applies.
    rewritten_url: Option<String>,
    push_url: String,
    timeout: Duration,
}

/// What a push did to one ref.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Pushed {
    Moved,
    AlreadyThere,
    /// The ref was not where the push expected it.
    Stale,
    Refused(String),
    /// The remote never said; the ref may have moved.
    Unanswered(String),
}

impl Remote {
    pub fn all(repo: &Repo, timeout: Duration) -> Result<Vec<Self>> {
        let entries = repo.config_entries(r"^(remote\.|url\..*\.insteadof$)")?;
        let rules = entries.iter().filter_map(|(key, short)| {
            Some((key.strip_prefix("url.")?.strip_suffix(".insteadof")?, short.as_str()))
        });
        let first = |name: &str, key: &str| {
            let key = format!("remote.{name}.{key}");
            entries.iter().find(|entry| entry.0 == key).map(|entry| entry.1.clone())
        };
        let mut remotes: Vec<Self> = Vec::new();
        for (key, url) in &entries {
            let name = key.strip_prefix("remote.").and_then(|rest| rest.strip_suffix(".url"));
            if let Some(name) = name.filter(|name| remotes.iter().all(|known| known.name != *name))
            {
                remotes.push(Self {
                    repo: repo.clone(),
                    name: name.to_owned(),
                    url: url.clone(),
                    rewritten_url: rewritten(url, rules.clone()),
                    push_url: first(name, "pushurl").unwrap_or_else(|| url.clone()),
                    timeout,
                });
            }
        }
        Ok(remotes)
    }

    /// Its URL as configured, and then as `insteadOf` rewrites it.
    pub fn urls(&self) -> impl Iterator<Item = &str> {
        std::iter::once(self.url.as_str()).chain(self.rewritten_url.as_deref())
    }

    /// Another repository on the server of this one, `own`, reached in the same way.
    pub fn for_repository(&self, name: String, own: &RepoName, other: &RepoName) -> Option<Self> {
        let swap = |url: &str| {
            url.rsplit_once(own.as_str()).map(|(start, end)| format!("{start}{other}{end}"))
        };
        let mut urls = self.urls().filter_map(swap);
        let (url, rewritten_url) = (urls.next()?, urls.next());
        let push_url = swap(&self.push_url).unwrap_or_else(|| url.clone());
        Some(Self { name, url, rewritten_url, push_url, ..self.clone() })
    }

    /// The heads of these refs, which may be globs. Those that are absent are left out.
    pub fn list(&self, refs: &[&str]) -> Result<BTreeMap<String, CommitId>> {
        Ok(parse_refs(&self.ls_remote(&[], refs)?))
    }

    pub fn branch_head(&self, branch: &BranchName) -> Result<Option<CommitId>> {
        let name = branch.to_ref();
        Ok(self.list(&[&name])?.remove(&name))
    }

    pub fn default_branch(&self) -> Result<Option<BranchName>> {
        let listing = self.ls_remote(&["--symref"], &["HEAD"])?;
        let target = listing
            .lines()
            .find_map(|line| line.strip_prefix("ref: refs/heads/")?.strip_suffix("\tHEAD"));
        Ok(target.and_then(|name| name.parse().ok()))
    }

    fn ls_remote(&self, flags: &[&str], refs: &[&str]) -> Result<String> {
        let command = self.repo.git(["ls-remote"]).args(flags).args(["--", &self.url]).args(refs);
        Ok(self.expect_success(command.timeout(self.timeout), "read")?.text())
    }

    /// Fetches refspecs whose right-hand sides, if any, are refs of our own.
    pub fn fetch(&self, refspecs: &[String]) -> Result<()> {
        let only_these = [
            "--no-tags",
            "--no-write-fetch-head",
            "--no-recurse-submodules",
            "--no-prune",
            "--refmap=",
        ];
        // A partial clone keeps its filter, and its promise of the rest, only under the remote's name.
        let is_partial =
            self.repo.config_value(&format!("remote.{}.promisor", self.name))?.is_some();
        let from = if is_partial { &self.name } else { &self.url };
        let command = self
            .repo
            .durable_git(["fetch", "--quiet"])
            .args(only_these)
            .args(["--", from])
            .args(refspecs);
        self.expect_success(command.timeout(self.timeout * TRANSFER_TIMEOUT_FACTOR), "fetch from")
            .map(drop)
    }

    /// Fetches one ref and returns its commit, which the caller pins if it is to last.
    pub fn fetch_commit(&self, name: &str) -> Result<CommitId> {
        Ok(self.fetch_commits(&[name.to_owned()], &[])?.remove(0))
    }

    /// The same for several refs, in one fetch. It also brings the objects of `others`, which are
    /// refs or commit ids, and keeps no ref to them.
    pub fn fetch_commits(&self, names: &[String], others: &[String]) -> Result<Vec<CommitId>> {
        if names.is_empty() && others.is_empty() {
            return Ok(Vec::new());
        }
        let landing = |index| format!("refs/autoforge/fetching/{}-{index}", std::process::id());
        let landings: Vec<_> = (0..names.len()).map(landing).collect();
        landings.iter().for_each(|landing| self.repo.clear_stale_locks(landing));
        let refspecs = names.iter().zip(&landings).map(|(name, to)| format!("+{name}:{to}"));
        self.fetch(&refspecs.chain(others.iter().cloned()).collect::<Vec<_>>())?;
        let take = |(name, landing): (&String, &String)| {
            let commit = self.repo.resolve(landing)?;
            // A new ref is a file of its own, except in a reftable. If it stays, it does no harm.
            if std::fs::remove_file(self.repo.common_dir().join(landing)).is_err() {
                let _ = self.repo.delete_ref(landing);
            }
            let problem = || format!("{name} on {} is not a commit", self.name);
            commit.ok_or_else(|| Error::unavailable(problem()))
        };
        names.iter().zip(&landings).map(take).collect()
    }

    /// Puts the commit on the branch if that is at `expected`, where `None` means absent.
    pub fn push_branch(
        &self,
        commit: &CommitId,
        branch: &BranchName,
        expected: Option<&CommitId>,
    ) -> Result<Pushed> {
        if let Some(refusal) = self.push_lfs_objects(commit)? {
            return Ok(refusal);
        }
        let name = branch.to_ref();
        let lease = format!("--force-with-lease={name}:{}", expected.map_or("", CommitId::as_str));
        self.push(&[&lease], &[format!("{commit}:{name}")])
    }

    /// Moves the first ref only forwards, and the others with it or not at all.
    pub fn push_forwards(&self, refspecs: &[String]) -> Result<Pushed> {
        self.push(&["--atomic"], refspecs)
    }

    /// Whether the remote would let us start a push.
    pub fn check_push_access(&self, commit: &CommitId, branch: &BranchName) -> Result<()> {
        match self.push(&["--dry-run"], &[format!("{commit}:{}", branch.to_ref())])? {
            Pushed::Refused(why) | Pushed::Unanswered(why) => {
                Err(Error::unavailable(format!("cannot push to {}: {why}", self.name)).with_next(
                    format!("fix your access until `git push --dry-run {}` works", self.name),
                ))
            }
            _ => Ok(()),
        }
    }

    fn push(&self, flags: &[&str], refspecs: &[String]) -> Result<Pushed> {
        let only_these = ["--no-follow-tags", "--recurse-submodules=no", "--no-verify"];
        let command = self.repo.git(["push", "--porcelain"]).args(only_these).args(flags);
        let command = command.args(["--", &self.push_url]).args(refspecs);
        let output = command.timeout(self.timeout * TRANSFER_TIMEOUT_FACTOR).run()?;
        let first =
            refspecs.first().and_then(|refspec| refspec.rsplit(':').next()).unwrap_or_default();
        Ok(read_push(&output.text(), &output.error_text(), first))
    }

    /// With hooks off, git-lfs does not upload its files before the push.
    fn push_lfs_objects(&self, commit: &CommitId) -> Result<Option<Pushed>> {
        let attributes = [
            "grep",
            "--quiet",
            "-F",
            "filter=lfs",
            commit.as_str(),
            "--",
            ":(top,glob)**/.gitattributes",
        ];
        if which::which("git-lfs").is_err() || !self.repo.git(attributes).run()?.succeeded() {
            return Ok(None);
        }
        let command = self.repo.git(["lfs", "push", "--", &self.name, commit.as_str()]);
        let output = command.timeout(self.timeout * TRANSFER_TIMEOUT_FACTOR).run()?;
        Ok((!output.succeeded())
            .then(|| Pushed::Refused(format!("git lfs: {}", output.error_text()))))
    }

    fn expect_success(&self, command: Cmd, verb: &str) -> Result<Output> {
        command.read(&format!("{verb} the remote {}", self.name))
    }
}

fn read_push(porcelain: &str, error_text: &str, name: &str) -> Pushed {
    let status =
        porcelain.lines().find_map(|line| match line.splitn(3, '\t').collect::<Vec<_>>()[..] {
            [flag, refs, summary] if refs.rsplit(':').next() == Some(name) => Some((flag, summary)),
            _ => None,
        });
    let mentions =
        |text: &str, phrases: &[&str]| phrases.iter().any(|phrase| text.contains(phrase));
    let lost_race = ["but expected", "reference already exists", "incorrect old value"];
    let denied = [
        "Permission",
        "permission",
        "Authentication failed",
        "error: 403",
        "could not read Username",
    ];
    match status {
        Some(("*" | " " | "+", _)) => Pushed::Moved,
        Some(("=", _)) => Pushed::AlreadyThere,
        Some((_, summary)) if summary.starts_with("[rejected]") => Pushed::Stale,
        Some((_, summary)) if summary.starts_with("[remote rejected]") => {
            let said = format!("{summary}\n{error_text}");
            if mentions(&said, &lost_race) { Pushed::Stale } else { Pushed::Refused(said) }
        }
        None if mentions(error_text, &denied) => Pushed::Refused(error_text.to_owned()),
        _ => Pushed::Unanswered(error_text.to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_status_from_the_remote_answers_a_push() {
        let read = |flag, summary| {
            read_push(
                &format!("To x\n{flag}\tabc:refs/heads/b\t{summary}\nDone"),
                "",
                "refs/heads/b",
            )
        };
        assert_eq!(read("*", "[new branch]"), Pushed::Moved);
        assert_eq!(read("=", "[up to date]"), Pushed::AlreadyThere);
        assert_eq!(read("!", "[rejected] (stale info)"), Pushed::Stale);
        assert!(matches!(read("!", "[remote rejected] (hook declined)"), Pushed::Refused(_)));
        assert!(matches!(
            read("!", "[remote failure] (remote failed to report status)"),
            Pushed::Unanswered(_)
        ));
        assert!(matches!(
            read_push("", "the remote end hung up", "refs/heads/b"),
            Pushed::Unanswered(_)
        ));
    }
}
