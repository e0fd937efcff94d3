//! Refs and revisions. gix cannot read a reftable, so there the git program answers.

use gix::revision::plumbing::Spec;

use super::Repo;
use super::objects::{Kind, ObjectId, Objects};
use crate::model::{BranchName, CommitId, Error, Result};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ref {
    /// In full, such as `refs/heads/main`.
    pub name: String,
    pub id: ObjectId,
}

/// What `tips` reach and `hidden` do not.
#[derive(Clone, Debug, Default)]
pub struct Span {
    pub tips: Vec<ObjectId>,
    pub hidden: Vec<ObjectId>,
}

impl Repo {
    /// The refs below `prefix`, which ends in a slash, by name. Symbolic refs are left out.
    pub fn refs(&self, prefix: &str) -> Result<Vec<Ref>> {
        if let Some(refs) = self.refs_in_files(prefix) {
            return Ok(refs);
        }
        let format = "--format=%(objectname) %(refname) %(symref)";
        let listing = self.git(["for-each-ref", format, "--", prefix]).read("list refs")?.text();
        let direct = listing.lines().filter_map(|line| line.strip_suffix(' ')?.split_once(' '));
        direct.map(|(id, name)| Ok(Ref { name: name.to_owned(), id: id.parse()? })).collect()
    }

    /// `None` also if a ref is damaged, which git then names or skips.
    fn refs_in_files(&self, prefix: &str) -> Option<Vec<Ref>> {
        let (files, mut refs) = (self.with_ref_files()?, Vec::new());
        for found in files.references().ok()?.prefixed(prefix).ok()? {
            let found = found.ok()?;
            let name = found.name().as_bstr().to_string();
            let id = found.try_id().filter(|_| name.starts_with(prefix));
            refs.extend(id.map(|id| Ref { name, id: ObjectId(id.detach()) }));
        }
        Some(refs)
    }

    /// Whether a ref of this full name exists.
    pub fn has_ref(&self, name: &str) -> Result<bool> {
        match self.with_ref_files().and_then(|files| files.refs.try_find(name).ok()) {
            Some(found) => Ok(found.is_some()),
            None => Ok(self.git(["show-ref", "--verify", "--quiet", name]).run()?.succeeded()),
        }
    }

    /// The ref that a symbolic ref points to, if it is one.
    pub fn symbolic_ref(&self, name: &str) -> Result<Option<String>> {
        if let Some(found) = self.with_ref_files().and_then(|it| it.refs.try_find(name).ok()) {
            return Ok(found.and_then(|it| Some(it.target.try_name()?.as_bstr().to_string())));
        }
        let output = self.git(["symbolic-ref", "--quiet", name]).run()?;
        Ok(output.succeeded().then(|| output.text()))
    }

    /// The branch that the user has checked out.
    pub fn current_branch(&self) -> Result<Option<BranchName>> {
        let name = self.symbolic_ref("HEAD")?.unwrap_or_default();
        Ok(name.strip_prefix("refs/heads/").and_then(|name| name.parse().ok()))
    }

    /// A remote's default branch as it was last fetched. Only a clone records which one that is, so
    /// for a remote that was added later, the usual names are tried.
    pub fn default_branch(&self, remote: &str) -> Result<Option<Ref>> {
        let prefix = format!("refs/remotes/{remote}/");
        let recorded = self.symbolic_ref(&format!("{prefix}HEAD"))?;
        let usual = ["main", "master", "trunk"].map(|name| format!("{prefix}{name}"));
        let refs = self.refs(&prefix)?;
        let mut names = recorded.iter().chain(&usual);
        Ok(names.find_map(|name| refs.iter().find(|found| found.name == *name)).cloned())
    }

    /// What HEAD names, unless its branch has no commit yet. The object is not read, so that a
    /// damaged commit is an error later, and does not pass for an empty history.
    pub fn head(&self) -> Result<Option<ObjectId>> {
        let head = self.with_ref_files().and_then(|it| Some(it.head().ok()?.id()?.detach()));
        match head {
            Some(id) => Ok(Some(ObjectId(id))),
            None => Ok(self
                .git(["rev-parse", "--verify", "--quiet", "HEAD"])
                .run()?
                .text()
                .parse()
                .ok()),
        }
    }

    /// The commit that a revision names, if any. git has the last word on one that gix cannot
    /// find, as it may fetch it into a partial clone.
    pub fn resolve(&self, revision: &str) -> Result<Option<CommitId>> {
        let commit = format!("{revision}^{{commit}}");
        if let Some(Spec::Include(id)) = self.parse_revision(&commit) {
            return Ok(Some(ObjectId(id).to_commit_id()));
        }
        let output =
            self.git(["rev-parse", "--verify", "--quiet", "--end-of-options", &commit]).run()?;
        Ok(output.text().parse().ok().filter(|_| output.succeeded()))
    }

    /// A range as `git log` takes it, but a lone revision means that one commit.
    pub fn span(&self, range: &str) -> Result<Span> {
        let mut span = match self.parse_revision(range) {
            Some(Spec::Include(id)) => Span { tips: vec![ObjectId(id)], hidden: Vec::new() },
            Some(Spec::Range { from, to }) => {
                Span { tips: vec![ObjectId(to)], hidden: vec![ObjectId(from)] }
            }
            _ => self.span_from_git(range)?,
        };
        let objects = Objects::open(self)?;
        if let ([tip], []) = (&span.tips[..], &span.hidden[..])
            && let (Kind::Commit, commit, _) = objects.peel(*tip)?
        {
            span.hidden = objects.commit(commit)?.parents;
        }
        Ok(span)
    }

    fn span_from_git(&self, range: &str) -> Result<Span> {
        let unknown = || {
            Error::usage(format!("{range:?} is not a revision or a range in this repository"))
                .with_next("name a commit, or a range such as origin/main..HEAD")
        };
        if range.starts_with('-') {
            return Err(unknown());
        }
        let parsed = self.git(["rev-parse", range, "--"]).run()?;
        let mut span = Span::default();
        for line in parsed.text().lines().filter(|&line| line != "--") {
            let (side, id) = match line.strip_prefix('^') {
                Some(id) => (&mut span.hidden, id),
                None => (&mut span.tips, line),
            };
            side.push(id.parse().map_err(|_| unknown())?);
        }
        if parsed.succeeded() && !span.tips.is_empty() { Ok(span) } else { Err(unknown()) }
    }

    fn parse_revision(&self, text: &str) -> Option<Spec> {
        Some(self.with_ref_files()?.rev_parse(text).ok()?.detach())
    }

    fn with_ref_files(&self) -> Option<gix::Repository> {
        (!self.config_values("extensions.refstorage").contains(&"reftable")).then(|| self.gix())
    }
}
