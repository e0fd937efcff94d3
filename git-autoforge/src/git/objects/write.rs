//! Writes loose objects so that they survive a power cut.

use std::fs::{self, File};
use std::io;

use gix::objs::Write;
use gix::odb::loose;

use super::{Kind, ObjectId, Objects};
use crate::model::{IoContext, Result};

/// With these, an object needs more than its file: a group's permissions, or a second id.
const LEFT_TO_GIT: [&str; 2] = ["core.sharedrepository", "extensions.compatobjectformat"];

impl Objects {
    pub fn write(&self, kind: Kind, content: &[u8]) -> Result<ObjectId> {
        if LEFT_TO_GIT.iter().any(|key| !self.repo.config_values(key).is_empty()) {
            let kind = kind.to_string();
            let git = ["hash-object", "-w", "--no-filters", "--stdin", "-t", &kind];
            let written = self.repo.durable_git(git).stdin(content);
            return written.read("write to the repository")?.text().parse();
        }
        let store =
            loose::Store::at(self.repo.common_dir().join("objects"), self.gix.object_hash());
        write_loose(&store, kind, content).while_trying("write to", store.path())
    }

    /// A tree of these regular files, which come in the order of their names.
    pub fn write_tree<'a>(
        &self,
        files: impl IntoIterator<Item = (&'a str, ObjectId)>,
    ) -> Result<ObjectId> {
        let mut tree = Vec::new();
        for (name, blob) in files {
            tree.extend([b"100644 ", name.as_bytes(), b"\0", blob.0.as_bytes()].concat());
        }
        self.write(Kind::Tree, &tree)
    }
}

/// gix does not flush, and git trusts any file that has an object's name. So the object is written
/// beside the store, and moved in once it is on the disk. `git gc` clears what a kill leaves there.
fn write_loose(store: &loose::Store, kind: Kind, content: &[u8]) -> io::Result<ObjectId> {
    let folder = tempfile::Builder::new().prefix("tmp_objdir-").tempdir_in(store.path())?;
    let staging = loose::Store::at(folder.path(), store.object_hash());
    let id = staging
        .write_buf(kind, content)
        .map_err(|error| io::Error::other(error.probable_cause().to_string()))?;
    let (staged, place) = (staging.object_path(&id), store.object_path(&id));
    File::open(&staged)?.sync_all()?;
    fs::create_dir_all(place.parent().unwrap_or(store.path()))?;
    fs::rename(staged, place)?;
    Ok(ObjectId(id))
}
