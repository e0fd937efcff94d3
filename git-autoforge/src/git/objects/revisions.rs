//! From what a person types to the ids that bound a stretch of history.

use gix_ref::Target;

use super::{Kind, ObjectId, Objects};
use crate::model::{Error, Result};

/// What `tips` reach and `hidden` do not.
#[derive(Clone, Debug, Default)]
pub struct Span {
    pub tips: Vec<ObjectId>,
    pub hidden: Vec<ObjectId>,
}

impl Objects {
    /// A range as `git log` takes it, but a lone revision means that one commit.
    pub fn span(&self, range: &str) -> Result<Span> {
        let mut span = match self.plain_span(range) {
            Some(span) => span,
            None => self.span_from_git(range)?,
        };
        if let ([tip], []) = (&span.tips[..], &span.hidden[..])
            && let (Kind::Commit, commit, _) = self.peel(*tip)?
        {
            span.hidden = self.commit(commit)?.parents;
        }
        Ok(span)
    }

    /// The commit that is checked out, unless the branch has none yet.
    pub fn head(&self) -> Result<Option<ObjectId>> {
        match self.plain_revision("HEAD") {
            Some(head) => Ok(Some(head)),
            None if self.current_branch()?.is_some() => {
                let found = self.repo.git(["rev-parse", "--verify", "--quiet", "HEAD"]).run()?;
                Ok(found.text().parse().ok())
            }
            None => Ok(self.span_from_git("HEAD")?.tips.pop()),
        }
    }

    /// The branch that is checked out, without its `refs/heads/`.
    pub fn current_branch(&self) -> Result<Option<String>> {
        let name = self.symbolic_target("HEAD")?.unwrap_or_default();
        Ok(name.strip_prefix("refs/heads/").map(String::from))
    }

    /// The commit that a full id or a ref names. `None` means that only git can tell.
    pub(in crate::git) fn plain_commit(&self, revision: &str) -> Option<ObjectId> {
        let id = self.plain_revision(revision).filter(|&id| self.has(id))?;
        matches!(self.visit(id, |kind, _| Ok(kind)), Ok(Kind::Commit)).then_some(id)
    }

    fn plain_span(&self, range: &str) -> Option<Span> {
        let (from, to) = range.split_once("..").map_or((None, range), |(a, b)| (Some(a), b));
        let hidden = match from {
            Some(from) => vec![self.plain_revision(from)?],
            None => Vec::new(),
        };
        Some(Span { tips: vec![self.plain_revision(to)?], hidden })
    }

    /// A full id or a ref, perhaps with `~N`. The rest of the grammar is left to git.
    fn plain_revision(&self, revision: &str) -> Option<ObjectId> {
        let (name, steps) = revision.split_once('~').unwrap_or((revision, "0"));
        let mut id = match name.parse() {
            Ok(id) => Some(id).filter(|&id| self.has(id))?,
            Err(_) => {
                let files = self.ref_files()?;
                let mut target = files.try_find(name).ok()??.target;
                if let Target::Symbolic(name) = target {
                    target = files.try_find(name.as_bstr()).ok()??.target;
                }
                ObjectId(target.try_id()?.to_owned())
            }
        };
        for _ in 0..steps.parse::<u32>().ok()? {
            id = *self.commit(id).ok()?.parents.first().filter(|&&parent| self.has(parent))?;
        }
        Some(id)
    }

    fn span_from_git(&self, range: &str) -> Result<Span> {
        let unknown = || {
            Error::usage(format!("{range:?} is not a revision or a range in this repository"))
                .with_next("name a commit, or a range such as origin/main..HEAD")
        };
        if range.starts_with('-') {
            return Err(unknown());
        }
        let parsed = self.repo.git(["rev-parse", range, "--"]).run()?;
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
}
