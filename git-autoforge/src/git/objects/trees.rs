//! The files of a tree, and those that set it apart from other trees.

use std::cmp::Ordering;

use gix_object::TreeRefIter;
use gix_object::tree::EntryRef;

use super::{Kind, ObjectId, Objects, unreadable};
use crate::model::Result;

/// A blob in a tree: a file or a symbolic link.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TreeFile {
    /// From the top of the tree. Bytes that are not UTF-8 are replaced.
    pub path: String,
    pub id: ObjectId,
}

/// A file whose content none of the older trees has at that path.
#[derive(Clone, Debug)]
pub struct Change {
    pub file: TreeFile,
    /// What they have there instead.
    pub before: Vec<ObjectId>,
}

impl Objects {
    /// Every blob below a tree, or below a commit's tree, in no particular order.
    pub fn files(&self, tree_or_commit: ObjectId) -> Result<Vec<TreeFile>> {
        let tree = match self.read(tree_or_commit)? {
            (Kind::Commit, bytes) => super::Commit::parse(tree_or_commit, &bytes)?.tree,
            _ => tree_or_commit,
        };
        Ok(self.changes(tree, &[])?.into_iter().map(|change| change.file).collect())
    }

    /// The blob at a path below a tree, if there is one.
    pub fn blob_at(&self, tree: ObjectId, path: &str) -> Result<Option<ObjectId>> {
        let (name, rest) =
            path.split_once('/').map_or((path, None), |(name, rest)| (name, Some(rest)));
        let bytes = self.read_as(tree, Kind::Tree)?;
        let mut entries = TreeRefIter::from_bytes(&bytes, self.hash).map_while(Result::ok);
        match (entries.find(|entry| entry.filename == name), rest) {
            (Some(entry), None) if entry.mode.is_blob_or_symlink() => {
                Ok(Some(ObjectId(entry.oid.to_owned())))
            }
            (Some(entry), Some(rest)) if entry.mode.is_tree() => {
                self.blob_at(ObjectId(entry.oid.to_owned()), rest)
            }
            _ => Ok(None),
        }
    }

    /// The blobs of a tree, without those of its folders.
    pub fn top_files(&self, tree: ObjectId) -> Result<Vec<TreeFile>> {
        let bytes = self.read_as(tree, Kind::Tree)?;
        let entries = TreeRefIter::from_bytes(&bytes, self.hash).map_while(Result::ok);
        let blobs = entries.filter(|entry| entry.mode.is_blob_or_symlink());
        Ok(Vec::from_iter(blobs.map(|entry| TreeFile {
            path: entry.filename.to_string(),
            id: ObjectId(entry.oid.to_owned()),
        })))
    }

    /// The files of `tree` that differ from all of `older`. Of a merge, that is its own work.
    pub fn changes(&self, tree: ObjectId, older: &[ObjectId]) -> Result<Vec<Change>> {
        let mut changes = Vec::new();
        if older.contains(&tree) {
            return Ok(changes);
        }
        let mut folders = vec![(String::new(), tree, older.to_vec())];
        while let Some((folder, tree, older)) = folders.pop() {
            let bytes = self.read_as(tree, Kind::Tree)?;
            let older = older.iter().map(|&id| self.read_as(id, Kind::Tree));
            let older = older.collect::<Result<Vec<_>>>()?;
            // Damage in an older tree only makes more look new.
            let mut older: Vec<_> = older
                .iter()
                .map(|bytes| TreeRefIter::from_bytes(bytes, self.hash))
                .map(|entries| entries.map_while(Result::ok).peekable())
                .collect();
            let mut before = Vec::new();
            for entry in TreeRefIter::from_bytes(&bytes, self.hash) {
                let entry = entry.map_err(|cause| unreadable(tree, cause))?;
                before.clear();
                for entries in &mut older {
                    while entries.next_if(|old| order(old, &entry).is_lt()).is_some() {}
                    let same_name = entries.next_if(|old| order(old, &entry).is_eq());
                    let same_name = same_name.filter(|old| !old.mode.is_commit());
                    before.extend(same_name.map(|old| ObjectId(old.oid.to_owned())));
                }
                let id = ObjectId(entry.oid.to_owned());
                if entry.mode.is_commit() || before.contains(&id) {
                    continue;
                }
                let path = folder.clone() + &String::from_utf8_lossy(entry.filename);
                if entry.mode.is_tree() {
                    folders.push((path + "/", id, before.clone()));
                } else {
                    changes.push(Change { file: TreeFile { path, id }, before: before.clone() });
                }
            }
        }
        Ok(changes)
    }
}

/// git's order, in which a folder's name ends in a slash.
fn order(one: &EntryRef<'_>, other: &EntryRef<'_>) -> Ordering {
    if one.filename == other.filename {
        return one.mode.is_tree().cmp(&other.mode.is_tree());
    }
    one.cmp(other)
}
