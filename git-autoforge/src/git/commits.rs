//! Questions about history, and remaking commits as the user's.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::Repo;
use super::objects::{Commit, LARGEST_TEXT, ObjectId, Objects};
use crate::model::{BranchName, CommitId, Error, Result};
use crate::process::Cmd;

impl Repo {
    pub fn is_ancestor(&self, ancestor: &CommitId, of: &CommitId) -> Result<bool> {
        Ok(Objects::open(self)?.merge_base(ancestor.into(), of.into())? == Some(ancestor.into()))
    }

    /// Where `commit` and the revision diverged, if they share any history.
    pub fn fork_point(&self, commit: &CommitId, revision: &str) -> Result<Option<CommitId>> {
        let Some(other) = self.resolve(revision)? else { return Ok(None) };
        if !self.has_commit(commit)? {
            return Ok(None);
        }
        let fork = Objects::open(self)?.merge_base(commit.into(), (&other).into())?;
        Ok(fork.map(ObjectId::to_commit_id))
    }

    /// Whether the commit is here. Nothing is fetched.
    pub fn has_commit(&self, commit: &CommitId) -> Result<bool> {
        let objects = Objects::open(self)?;
        Ok(objects.has(commit.into()) && objects.commit(commit.into()).is_ok())
    }

    pub fn tree_of(&self, commit: &CommitId) -> Result<String> {
        Ok(Objects::open(self)?.commit(commit.into())?.tree.to_string())
    }

    /// Whether any of the user's worktrees is on the branch.
    pub fn is_checked_out(&self, branch: &BranchName) -> Result<bool> {
        let listing = self.git(["worktree", "list", "--porcelain"]).read("list worktrees")?.text();
        Ok(listing
            .lines()
            .any(|line| line.strip_prefix("branch refs/heads/") == Some(branch.as_str())))
    }

    /// How many commits `head` has that none of `known` has.
    pub fn count_commits(&self, known: &[CommitId], head: &CommitId) -> Result<usize> {
        Ok(self.walk(known, head)?.len())
    }

    /// Whether a merge is among the commits that `head` has and none of `known` has.
    pub fn adds_a_merge(&self, known: &[CommitId], head: &CommitId) -> Result<bool> {
        Ok(self.walk(known, head)?.iter().any(|commit| commit.parents.len() > 1))
    }

    fn walk(&self, known: &[CommitId], head: &CommitId) -> Result<Vec<Commit>> {
        let known: Vec<_> = known.iter().map(Into::into).collect();
        Objects::open(self)?.commits(&[head.into()], &known)
    }

    /// What `head` has and `base` lacks, parents first.
    pub fn commits_between(&self, base: &CommitId, head: &CommitId) -> Result<Vec<Commit>> {
        self.commits_beyond(std::slice::from_ref(base), head)
    }

    /// What `head` has and none of `known` has, parents first.
    pub fn commits_beyond(&self, known: &[CommitId], head: &CommitId) -> Result<Vec<Commit>> {
        let mut left: HashMap<_, _> =
            self.walk(known, head)?.into_iter().map(|it| (it.id, it)).collect();
        let (mut commits, mut pending) = (Vec::new(), vec![ObjectId::from(head)]);
        while let Some(&id) = pending.last() {
            let parents = left.get(&id).into_iter().flat_map(|commit| &commit.parents);
            match parents.copied().find(|parent| left.contains_key(parent)) {
                Some(parent) => pending.push(parent),
                None => {
                    pending.pop();
                    commits.extend(left.remove(&id));
                }
            }
        }
        Ok(commits)
    }

    /// Each commit's patch id, which a cherry-pick keeps. Merges and empty commits have none.
    pub fn patch_ids(&self, commits: &[&Commit]) -> Result<HashMap<ObjectId, String>> {
        let ids: String = commits.iter().map(|commit| format!("{}\n", commit.id)).collect();
        let patches = self
            .diff_tree(&["--stdin", "--patch", "--full-index", "--root"])
            .stdin(ids)
            .read("read patches")?;
        let listing = self
            .git(["patch-id", "--stable"])
            .stdin(patches.stdout)
            .read("compare patches")?
            .text();
        let pairs = listing.lines().filter_map(|line| line.split_once(' '));
        Ok(pairs
            .filter_map(|(patch, commit)| Some((commit.parse().ok()?, patch.to_owned())))
            .collect())
    }

    pub fn diffstat(&self, base: &CommitId, head: &CommitId) -> Result<String> {
        Ok(self
            .diff_tree(&["--stat=80,50,30", base.as_str(), head.as_str()])
            .read("read a diff")?
            .text())
    }

    pub(super) fn diff_tree(&self, args: &[&str]) -> Cmd {
        self.git(["-c", &format!("core.bigFileThreshold={LARGEST_TEXT}")])
            .args(["diff-tree", "-r", "--no-ext-diff", "--no-textconv", "--no-color"])
            .args(args)
    }

    /// The names and contents of the files at the top of a commit's tree.
    pub fn top_files(&self, commit: &CommitId) -> Result<Vec<(String, Vec<u8>)>> {
        let objects = Objects::open(self)?;
        let files = objects.top_files(objects.commit(commit.into())?.tree)?;
        objects.prefetch(files.iter().map(|file| file.id));
        files.into_iter().map(|file| Ok((file.path, objects.read(file.id)?.1))).collect()
    }

    /// The user as `Name <email>`.
    pub fn identity(&self) -> Result<String> {
        let output = self.git(["var", "GIT_COMMITTER_IDENT"]).run()?;
        match output.text().rsplit_once('>') {
            Some((who, _)) if output.succeeded() => Ok(format!("{who}>")),
            _ => Err(Error::usage("git does not know who you are, so nothing could be committed")
                .with_next(
                    "git config --global user.name NAME && git config --global user.email EMAIL",
                )),
        }
    }

    pub fn signs_commits(&self) -> Result<bool> {
        Ok(self.gix().config_snapshot().boolean("commit.gpgsign") == Some(true))
    }

    /// Signs a throw-away commit, to learn now whether signing works.
    pub fn try_signing(&self, tree_from: &CommitId) -> Result<()> {
        let tree = format!("{tree_from}^{{tree}}");
        let output = self
            .git(["commit-tree", "-S", "-m", "autoforge: trying the signing key", &tree])
            .run()?;
        if output.succeeded() {
            return Ok(());
        }
        Err(Error::usage(format!(
            "commit.gpgSign is on, but signing fails: {}",
            output.error_text()
        ))
        .with_next("unlock or fix your signing key, until `git commit -S` works"))
    }

    /// The same commits with the same trees and authors, committed by the user. Those that `known`
    /// has stay as they are. Returns the new head.
    pub fn remake(
        &self,
        known: &[CommitId],
        head: &CommitId,
        sign: bool,
        sign_off: bool,
    ) -> Result<CommitId> {
        let trailer = sign_off
            .then(|| self.identity())
            .transpose()?
            .map(|who| format!("Signed-off-by: {who}"));
        let mut remade: HashMap<CommitId, CommitId> = HashMap::new();
        for Commit { id, parents, .. } in self.commits_beyond(known, head)? {
            let (id, parents) =
                (id.to_commit_id(), parents.into_iter().map(ObjectId::to_commit_id));
            let parents: Vec<_> = parents.collect();
            let parents: Vec<_> = parents.iter().map(|it| remade.get(it).unwrap_or(it)).collect();
            let tree = format!("{id}^{{tree}}");
            let copy = self.copy_commit(&id, &tree, &parents, sign, trailer.as_deref())?;
            remade.insert(id, copy);
        }
        Ok(remade.remove(head).unwrap_or_else(|| head.clone()))
    }

    /// A commit by the user, with the author and the message of `original`.
    pub(super) fn copy_commit(
        &self,
        original: &CommitId,
        tree: &str,
        parents: &[&CommitId],
        sign: bool,
        trailer: Option<&str>,
    ) -> Result<CommitId> {
        let original = Objects::open(self)?.commit(original.into())?;
        self.write_commit(tree, parents, &original.message(), Some(&original), sign, trailer)
    }

    /// A commit by the user. With `authored`, it has the author and the date of that commit.
    pub(super) fn write_commit(
        &self,
        tree: &str,
        parents: &[&CommitId],
        message: &str,
        authored: Option<&Commit>,
        sign: bool,
        trailer: Option<&str>,
    ) -> Result<CommitId> {
        let mut command = self.durable_git(["-c", "i18n.commitEncoding=UTF-8", "commit-tree"]);
        if let Some(original) = authored {
            let show = self.git(["rev-list", "-1", "--no-commit-header", "--date=raw"]);
            let show = show.args(["--encoding=UTF-8", "--format=%an%x00%ae%x00@%ad%x00"]);
            let shown = show.args([&original.id.to_string(), "--"]).read("read a commit")?;
            let names = ["GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_AUTHOR_DATE"];
            for (name, value) in names.into_iter().zip(shown.stdout.split(|&byte| byte == 0)) {
                command = command.env(name, OsStr::from_bytes(value));
            }
        }
        let mut message = format!("{}\n", message.trim_end()).into_bytes();
        if let Some(trailer) = trailer {
            let add = self.git([
                "interpret-trailers",
                "--no-divider",
                "--if-exists=addIfDifferent",
                "--trailer",
                trailer,
            ]);
            message = add.stdin(message).read("sign a commit off")?.stdout;
        }
        let command = command.args(parents.iter().flat_map(|parent| ["-p", parent.as_str()]));
        let command = command.arg(if sign { "-S" } else { "--no-gpg-sign" }).arg(tree);
        command
            .stdin(message)
            .read(if sign { "sign a commit" } else { "write a commit" })?
            .text()
            .parse()
    }
}
