//! Refs, from their files where the repository keeps them so.

use bstr::ByteSlice;
use gix_ref::file::Store;

use super::{ObjectId, Objects};
use crate::model::Result;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ref {
    /// In full, such as `refs/heads/main`.
    pub name: String,
    pub id: ObjectId,
}

impl Objects {
    /// The refs below `prefix`, which ends in a slash, by name. Symbolic refs are left out.
    pub fn refs(&self, prefix: &str) -> Result<Vec<Ref>> {
        match self.refs_from_files(prefix) {
            Some(refs) => Ok(refs),
            None => self.refs_from_git(prefix),
        }
    }

    /// Whether a ref of this full name exists.
    pub fn has_ref(&self, name: &str) -> Result<bool> {
        match self.ref_files().and_then(|files| files.try_find(name).ok()) {
            Some(found) => Ok(found.is_some()),
            None => Ok(self.repo.git(["show-ref", "--verify", "--quiet", name]).run()?.succeeded()),
        }
    }

    /// A remote's default branch as it was last fetched. Only a clone records which one that is, so
    /// for a remote that was added later, the usual names are tried.
    pub fn default_branch(&self, remote: &str) -> Result<Option<Ref>> {
        let prefix = format!("refs/remotes/{remote}/");
        let recorded = self.symbolic_target(&format!("{prefix}HEAD"))?;
        let usual = ["main", "master", "trunk"].map(|name| format!("{prefix}{name}"));
        let refs = self.refs(&prefix)?;
        let mut names = recorded.iter().chain(&usual);
        Ok(names.find_map(|name| refs.iter().find(|found| found.name == *name)).cloned())
    }

    /// The ref that a symbolic ref points to.
    pub(super) fn symbolic_target(&self, name: &str) -> Result<Option<String>> {
        match self.ref_files().and_then(|files| files.try_find(name).ok()) {
            Some(found) => {
                Ok(found.and_then(|it| Some(it.target.try_name()?.as_bstr().to_string())))
            }
            None => {
                let target = self.repo.git(["symbolic-ref", "--quiet", name]).run()?.text();
                Ok(Some(target).filter(|target| !target.is_empty()))
            }
        }
    }

    pub(super) fn ref_files(&self) -> Option<Store> {
        let (own, common) = (self.repo.git_dir().to_owned(), self.repo.common_dir().to_owned());
        if common.join("reftable").exists() {
            None
        } else if own == common {
            Some(Store::at(common, self.hash))
        } else {
            Some(Store::for_linked_worktree(own, common, self.hash))
        }
    }

    fn refs_from_files(&self, prefix: &str) -> Option<Vec<Ref>> {
        let store = self.ref_files()?;
        let platform = store.iter().ok()?;
        let mut refs = Vec::new();
        for found in platform.prefixed(prefix.as_bytes().as_bstr().try_into().ok()?).ok()? {
            let found = found.ok()?;
            let name = found.name.as_bstr().to_string();
            if let Some(id) = found.target.try_id().filter(|_| name.starts_with(prefix)) {
                refs.push(Ref { name, id: ObjectId(id.to_owned()) });
            }
        }
        Some(refs)
    }

    fn refs_from_git(&self, prefix: &str) -> Result<Vec<Ref>> {
        let format = "--format=%(objectname) %(refname) %(symref)";
        let listing = self.repo.git(["for-each-ref", format, "--", prefix]).read("list refs")?;
        let listing = listing.text();
        let direct = listing.lines().filter_map(|line| line.strip_suffix(' ')?.split_once(' '));
        direct.map(|(id, name)| Ok(Ref { name: name.to_owned(), id: id.parse()? })).collect()
    }
}
