//! The entries in which two trees differ, with their modes.

use std::collections::BTreeMap;

use gix_object::TreeRefIter;

use super::{Kind, ObjectId, Objects, unreadable};
use crate::model::Result;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChangedFile {
    pub path: String,
    pub before: Option<Entry>,
    pub after: Option<Entry>,
}

/// What a tree has at one path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    pub id: ObjectId,
    pub mode: u32,
}

impl Entry {
    /// Not a symbolic link or a submodule.
    pub fn is_regular(self) -> bool {
        self.mode & 0o170_000 == 0o100_000
    }

    pub fn is_executable(self) -> bool {
        self.mode & 0o100 != 0
    }

    pub fn is_submodule(self) -> bool {
        self.mode == 0o160_000
    }
}

impl Objects {
    /// Files, links and submodules, in the order of their paths. `None` is the empty tree. A
    /// renamed file is one that is removed and one that is added.
    pub fn diff(&self, from: Option<ObjectId>, to: ObjectId) -> Result<Vec<ChangedFile>> {
        let (mut files, mut folders) = (Vec::new(), vec![(String::new(), [from, Some(to)])]);
        while let Some((folder, trees)) = folders.pop() {
            for (name, [before, after]) in self.side_by_side(trees)? {
                if before == after {
                    continue;
                }
                let path = folder.clone() + &String::from_utf8_lossy(&name);
                if name.ends_with(b"/") {
                    folders.push((path, [before, after].map(|entry| Some(entry?.id))));
                } else {
                    files.push(ChangedFile { path, before, after });
                }
            }
        }
        files.sort_by(|one, other| one.path.cmp(&other.path));
        Ok(files)
    }

    /// A folder's name ends in a slash, which keeps it apart from a file of that name.
    fn side_by_side(
        &self,
        trees: [Option<ObjectId>; 2],
    ) -> Result<BTreeMap<Vec<u8>, [Option<Entry>; 2]>> {
        let mut entries = BTreeMap::<_, [_; 2]>::new();
        for (side, tree) in trees.into_iter().enumerate() {
            let Some(tree) = tree else { continue };
            for entry in TreeRefIter::from_bytes(&self.read_as(tree, Kind::Tree)?, self.hash) {
                let entry = entry.map_err(|cause| unreadable(tree, cause))?;
                let mut name = entry.filename.to_vec();
                name.extend(entry.mode.is_tree().then_some(b'/'));
                let (id, mode) = (ObjectId(entry.oid.to_owned()), entry.mode.kind() as u32);
                entries.entry(name).or_default()[side] = Some(Entry { id, mode });
            }
        }
        Ok(entries)
    }
}
