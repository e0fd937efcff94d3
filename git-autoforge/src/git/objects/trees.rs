//! The files of a tree, and those that set it apart from other trees.

use bstr::{BString, ByteSlice};
use gix::diff::tree::{self as tree_diff, Recorder, State, recorder};
use gix::objs::tree::{Editor, EntryMode};
use gix::objs::{Data, Find, TreeRef, TreeRefIter, WriteTo};

use super::{Kind, ObjectId, Objects, from_gix, unreadable};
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

/// A path at which two trees differ.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChangedFile<Path = String> {
    pub path: Path,
    pub before: Option<Entry>,
    pub after: Option<Entry>,
}

/// What a tree has at one path, other than a folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    pub id: ObjectId,
    pub mode: u32,
}

impl Entry {
    fn new(mode: EntryMode, id: gix::ObjectId) -> Option<Self> {
        (!mode.is_tree()).then(|| Self { id: ObjectId(id), mode: mode.kind() as u32 })
    }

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

    fn blob(self) -> Option<ObjectId> {
        (!self.is_submodule()).then_some(self.id)
    }
}

impl Objects {
    /// Every blob below a tree, or below a commit's tree, in no particular order.
    pub fn files(&self, tree_or_commit: ObjectId) -> Result<Vec<TreeFile>> {
        let tree = match self.visit(tree_or_commit, |kind, _| Ok(kind))? {
            Kind::Commit => self.commit(tree_or_commit)?.tree,
            _ => tree_or_commit,
        };
        Ok(self.changes(tree, &[])?.into_iter().map(|change| change.file).collect())
    }

    /// The blob at a path below a tree, if there is one.
    pub fn blob_at(&self, tree: ObjectId, path: impl AsRef<[u8]>) -> Result<Option<ObjectId>> {
        let (bytes, mut buffer) = (self.read_as(tree, Kind::Tree)?, Vec::new());
        let names = path.as_ref().split(|&byte| byte == b'/');
        let top = TreeRefIter::from_bytes(&bytes, tree.0.kind());
        let found = top.lookup_entry(Trees(self), &mut buffer, names).map_err(from_gix)?;
        Ok(found.and_then(|entry| Entry::new(entry.mode, entry.oid)?.blob()))
    }

    /// The blobs of a tree, without those of its folders.
    pub fn top_files(&self, tree: ObjectId) -> Result<Vec<TreeFile>> {
        let bytes = self.read_as(tree, Kind::Tree)?;
        let entries = TreeRefIter::from_bytes(&bytes, tree.0.kind()).map_while(Result::ok);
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
        for ChangedFile { path, before, after } in self.differences(older.first().copied(), tree)? {
            let Some(id) = after.and_then(Entry::blob) else { continue };
            let mut before = Vec::from_iter(before.and_then(Entry::blob));
            for &other in older.iter().skip(1) {
                before.extend(self.blob_at(other, &path)?);
            }
            if !before.contains(&id) {
                let path = path.to_str_lossy().into_owned();
                changes.push(Change { file: TreeFile { path, id }, before });
            }
        }
        Ok(changes)
    }

    /// Files, links and submodules, in the order of their paths. `None` is the empty tree. A
    /// renamed file is one that is removed and one that is added.
    pub fn diff(&self, from: Option<ObjectId>, to: ObjectId) -> Result<Vec<ChangedFile>> {
        let files = self.differences(from, to)?.into_iter();
        let mut files = Vec::from_iter(files.map(|ChangedFile { path, before, after }| {
            ChangedFile { path: path.to_str_lossy().into_owned(), before, after }
        }));
        files.sort_by(|one, other| one.path.cmp(&other.path));
        Ok(files)
    }

    /// Writes the tree `from`, with what `to` has at each differing path that `is_taken` picks.
    pub fn mix(
        &self,
        from: ObjectId,
        to: ObjectId,
        is_taken: impl Fn(&str) -> bool,
    ) -> Result<ObjectId> {
        let (bytes, trees, hash) = (self.read_as(from, Kind::Tree)?, Trees(self), to.0.kind());
        let top = TreeRef::from_bytes(&bytes, hash).map_err(|cause| unreadable(from, cause))?;
        let mut editor = Editor::new(top.into(), &trees, hash);
        let mut taken = self.differences(Some(from), to)?;
        taken.retain(|file| is_taken(&file.path.to_str_lossy()));
        // Removals come first, because a file may take the place of a folder.
        taken.sort_by_key(|file| file.after.is_some());
        for ChangedFile { path, after, .. } in &taken {
            let names = path.split_str("/").map(ByteSlice::as_bstr);
            match after.and_then(|it| Some((EntryMode::try_from(it.mode).ok()?, it.id))) {
                Some((mode, id)) => editor.upsert(names, mode.kind(), id.0),
                None => editor.remove(names),
            }
            .map_err(from_gix)?;
        }
        let write = |tree: &gix::objs::Tree| {
            let mut bytes = Vec::new();
            tree.write_to(&mut bytes).map_err(|cause| unreadable(to, cause))?;
            // Most folders are as one side has them, and a write waits for the disk.
            match gix::objs::compute_hash(hash, Kind::Tree, &bytes) {
                Ok(id) if self.has(ObjectId(id)) => Ok(id),
                _ => self.write(Kind::Tree, &bytes).map(|id| id.0),
            }
        };
        editor.write(write).map(ObjectId)
    }

    fn differences(
        &self,
        from: Option<ObjectId>,
        to: ObjectId,
    ) -> Result<Vec<ChangedFile<BString>>> {
        let old = from.map(|from| self.read_as(from, Kind::Tree)).transpose()?.unwrap_or_default();
        let (new, mut found) = (self.read_as(to, Kind::Tree)?, Recorder::default());
        let [old, new] = [&old, &new].map(|bytes| TreeRefIter::from_bytes(bytes, to.0.kind()));
        let compared = gix::diff::tree(old, new, State::default(), Trees(self), &mut found);
        compared.map_err(|failure| match failure {
            tree_diff::Error::Failure(cause) => from_gix(cause),
            other => unreadable(to, other),
        })?;
        let files = found.records.into_iter().map(|record| match record {
            recorder::Change::Addition { entry_mode, oid, path, .. } => {
                ChangedFile { path, before: None, after: Entry::new(entry_mode, oid) }
            }
            recorder::Change::Deletion { entry_mode, oid, path, .. } => {
                ChangedFile { path, before: Entry::new(entry_mode, oid), after: None }
            }
            recorder::Change::Modification {
                previous_entry_mode,
                previous_oid,
                entry_mode,
                oid,
                path,
            } => {
                let before = Entry::new(previous_entry_mode, previous_oid);
                ChangedFile { path, before, after: Entry::new(entry_mode, oid) }
            }
        });
        Ok(files.filter(|file| file.before != file.after).collect())
    }
}

/// Gives gix the trees that it asks for, also those that a partial clone must fetch.
struct Trees<'a>(&'a Objects);

impl Find for Trees<'_> {
    fn try_find<'a>(
        &self,
        id: &gix::oid,
        buffer: &'a mut Vec<u8>,
    ) -> gix::Result<Option<Data<'a>>> {
        let tree = self.0.read_as(ObjectId(id.to_owned()), Kind::Tree);
        *buffer = tree.map_err(gix::Error::from_error)?;
        Ok(Some(Data { kind: Kind::Tree, object_hash: id.kind(), data: buffer }))
    }
}
