//! Questions about history, and remaking commits as the user's.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::Repo;
use crate::model::{BranchName, CommitId, Error, Result};
use crate::process::{Cmd, Ended};

#[derive(Clone, Debug)]
pub struct Commit {
    pub id: CommitId,
    pub parents: Vec<CommitId>,
    pub author_time: String,
    pub subject: String,
}

impl Repo {
    pub fn is_ancestor(&self, ancestor: &CommitId, of: &CommitId) -> Result<bool> {
        let output =
            self.git(["merge-base", "--is-ancestor", ancestor.as_str(), of.as_str()]).run()?;
        match output.ended {
            Ended::Code(code @ (0 | 1)) => Ok(code == 0),
            _ => Err(Error::unavailable(format!(
                "could not compare commits: {}",
                output.error_text()
            ))),
        }
    }

    pub fn has_commit(&self, commit: &CommitId) -> Result<bool> {
        let command = self.git(["cat-file", "-e", &format!("{commit}^{{commit}}")]);
        Ok(command.env("GIT_NO_LAZY_FETCH", "1").run()?.succeeded())
    }

    pub fn tree_of(&self, commit: &CommitId) -> Result<String> {
        Ok(self.git(["rev-parse", &format!("{commit}^{{tree}}")]).read("read a commit")?.text())
    }

    /// The branch that the user has checked out.
    pub fn current_branch(&self) -> Result<Option<BranchName>> {
        let output = self.git(["symbolic-ref", "--quiet", "HEAD"]).run()?;
        Ok(output.text().strip_prefix("refs/heads/").and_then(|name| name.parse().ok()))
    }

    /// Whether any of the user's worktrees is on the branch.
    pub fn is_checked_out(&self, branch: &BranchName) -> Result<bool> {
        let listing = self.git(["worktree", "list", "--porcelain"]).read("list worktrees")?.text();
        Ok(listing
            .lines()
            .any(|line| line.strip_prefix("branch refs/heads/") == Some(branch.as_str())))
    }

    pub fn count_commits(&self, base: &CommitId, head: &CommitId) -> Result<usize> {
        let count = self.git(["rev-list", "--count", &format!("{base}..{head}"), "--"]);
        count.read("count commits")?.text().parse().map_err(Error::unavailable)
    }

    /// What `head` has and `base` lacks, parents first.
    pub fn commits_between(&self, base: &CommitId, head: &CommitId) -> Result<Vec<Commit>> {
        let command = self.git(["rev-list", "--reverse", "--topo-order", "--no-commit-header"]);
        let command =
            command.args(["--format=%H%x00%P%x00%at%x00%s", &format!("{base}..{head}"), "--"]);
        let parse = |line: &str| {
            let mut fields = line.splitn(4, '\0');
            Some(Commit {
                id: fields.next()?.parse().ok()?,
                parents: fields
                    .next()?
                    .split(' ')
                    .filter_map(|parent| parent.parse().ok())
                    .collect(),
                author_time: fields.next()?.to_owned(),
                subject: fields.next()?.to_owned(),
            })
        };
        Ok(command.read("list commits")?.text().split('\n').filter_map(parse).collect())
    }

    /// Each commit's patch id, which a cherry-pick keeps. Merges and empty commits have none.
    pub fn patch_ids(&self, commits: &[&Commit]) -> Result<HashMap<CommitId, String>> {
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

    /// The distinct lines, without their indentation, that `head` adds since it left `base`.
    /// `None` where a shallow clone does not reach that point.
    pub fn added_lines(&self, base: &CommitId, head: &CommitId) -> Result<Option<HashSet<String>>> {
        let fork = self.git(["merge-base", base.as_str(), head.as_str()]).run()?;
        if !fork.succeeded() {
            return Ok(None);
        }
        let diff = self.diff_tree(&[
            "--unified=0",
            "--output-indicator-new=>",
            &fork.text(),
            head.as_str(),
        ]);
        let diff = diff.read("read a diff")?.text();
        Ok(Some(
            diff.lines()
                .filter_map(|line| line.strip_prefix('>'))
                .map(|line| line.trim().to_owned())
                .collect(),
        ))
    }

    pub fn diffstat(&self, base: &CommitId, head: &CommitId) -> Result<String> {
        Ok(self
            .diff_tree(&["--stat=80,50,30", base.as_str(), head.as_str()])
            .read("read a diff")?
            .text())
    }

    pub(super) fn diff_tree(&self, args: &[&str]) -> Cmd {
        self.git(["diff-tree", "-r", "--no-ext-diff", "--no-textconv", "--no-color"]).args(args)
    }

    /// The names and contents of the files at the top of a commit's tree.
    pub fn top_files(&self, commit: &CommitId) -> Result<Vec<(String, Vec<u8>)>> {
        let listing =
            self.git(["ls-tree", "--full-tree", "-z", commit.as_str()]).read("read a tree")?.text();
        let mut files = Vec::new();
        for (about, name) in listing.split('\0').filter_map(|entry| entry.split_once('\t')) {
            if let [_, "blob", id] = about.split(' ').collect::<Vec<_>>()[..] {
                files.push((
                    name.to_owned(),
                    self.git(["cat-file", "blob", id]).read("read a file")?.stdout,
                ));
            }
        }
        Ok(files)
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
        Ok(self.git(["config", "--type=bool", "commit.gpgsign"]).run()?.text() == "true")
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

    /// The same commits with the same trees and authors, committed by the user. Returns the new
    /// head.
    pub fn remake(
        &self,
        base: &CommitId,
        head: &CommitId,
        sign: bool,
        sign_off: bool,
    ) -> Result<CommitId> {
        let trailer = sign_off
            .then(|| self.identity())
            .transpose()?
            .map(|who| format!("Signed-off-by: {who}"));
        let mut remade: HashMap<CommitId, CommitId> = HashMap::new();
        for commit in self.commits_between(base, head)? {
            let show = self.git([
                "rev-list",
                "-1",
                "--no-commit-header",
                "--date=raw",
                "--encoding=UTF-8",
            ]);
            let shown = show
                .args(["--format=%an%x00%ae%x00@%ad%x00%B", commit.id.as_str(), "--"])
                .read("read a commit")?;
            let mut fields = shown.stdout.splitn(4, |&byte| byte == 0);
            let mut command = self.durable_git(["-c", "i18n.commitEncoding=UTF-8", "commit-tree"]);
            for (name, value) in ["GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_AUTHOR_DATE"]
                .into_iter()
                .zip(&mut fields)
            {
                command = command.env(name, OsStr::from_bytes(value));
            }
            let mut message = [fields.next().unwrap_or_default().trim_ascii_end(), b"\n"].concat();
            if let Some(trailer) = &trailer {
                let add = self.git([
                    "interpret-trailers",
                    "--no-divider",
                    "--if-exists=addIfDifferent",
                    "--trailer",
                    trailer,
                ]);
                message = add.stdin(message).read("sign a commit off")?.stdout;
            }
            for parent in &commit.parents {
                command = command.args(["-p", remade.get(parent).unwrap_or(parent).as_str()]);
            }
            let command = command
                .arg(if sign { "-S" } else { "--no-gpg-sign" })
                .arg(format!("{}^{{tree}}", commit.id));
            remade.insert(commit.id, command.stdin(message).read("sign a commit")?.text().parse()?);
        }
        Ok(remade.remove(head).unwrap_or_else(|| head.clone()))
    }
}
