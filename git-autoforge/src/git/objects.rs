//! Reads and writes objects without starting a process.
//!
//! Whatever gix cannot read (an object that a partial clone lacks, a very large blob) is asked of
//! the git program. Replace refs and grafts are ignored, as they are by a push.

mod batch;
mod history;
pub mod parallel;
mod trees;
mod write;

use std::cell::RefCell;
use std::fmt;
use std::io::Read;
use std::str::FromStr;

pub use gix::objs::Kind;
use gix::objs::{Exists, Find, FindHeader};
pub use history::Commit;
pub use trees::{Change, ChangedFile, Entry, TreeFile};

use self::batch::Batch;
use super::Repo;
use crate::model::{CommitId, Error, Result};

/// Larger objects are left to git, which hands them over as a stream.
pub(super) const LARGEST_IN_MEMORY: usize = 16 << 20;

/// A larger file is data, and is not compared line by line.
pub(super) const LARGEST_TEXT: u64 = 1 << 20;

/// The id of an object of any kind. A [`CommitId`] is the form that the journal and the forges use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectId(pub(super) gix::ObjectId);

impl ObjectId {
    /// Whether this is the id of all zeros, by which git says "nothing".
    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    pub fn to_commit_id(self) -> CommitId {
        self.to_string().parse().expect("an object id is 40 or 64 hex digits")
    }
}

impl From<&CommitId> for ObjectId {
    fn from(id: &CommitId) -> Self {
        id.as_str().parse().expect("a commit id is 40 or 64 hex digits")
    }
}

impl FromStr for ObjectId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let id = gix::ObjectId::from_hex(text.as_bytes());
        id.map(Self).map_err(|_| Error::usage(format!("{text:?} is not a full object id")))
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// An object's content: whole, or to be read piece by piece.
pub enum Content<'a> {
    Whole(&'a [u8]),
    Stream(&'a mut dyn Read),
}

/// One thread's access to a repository's objects, with its caches.
pub struct Objects {
    repo: Repo,
    gix: gix::Repository,
    /// The commits whose parents a shallow clone lacks.
    shallow: Option<gix::shallow::Commits>,
    may_fetch: bool,
    batch: RefCell<Option<Batch>>,
    buffer: RefCell<Vec<u8>>,
}

impl Clone for Objects {
    fn clone(&self) -> Self {
        Self {
            repo: self.repo.clone(),
            gix: self.repo.gix(),
            shallow: self.shallow.clone(),
            may_fetch: self.may_fetch,
            batch: RefCell::default(),
            buffer: RefCell::default(),
        }
    }
}

impl Objects {
    pub fn open(repo: &Repo) -> Result<Self> {
        let gix = repo.gix();
        Ok(Self {
            repo: repo.clone(),
            shallow: gix.shallow_commits().map_err(from_gix)?,
            gix,
            may_fetch: true,
            batch: RefCell::default(),
            buffer: RefCell::default(),
        })
    }

    pub fn repo(&self) -> &Repo {
        &self.repo
    }

    /// Makes an object that a partial clone lacks an error, where git would fetch it.
    #[must_use]
    pub fn offline(self) -> Self {
        Self { may_fetch: false, ..self }
    }

    /// Whether the object is here. Nothing is fetched.
    pub fn has(&self, id: ObjectId) -> bool {
        id.0.kind() == self.gix.object_hash() && self.gix.objects.exists(&id.0)
    }

    /// The remote from which a partial clone gets what it lacks.
    fn promisor(&self) -> Option<&str> {
        self.repo.config_each("remote", "promisor").first().map(|(remote, _)| *remote)
    }

    /// Has a partial clone fetch in one go those of the blobs that it lacks, where reading them
    /// would fetch each by itself. A failure shows when they are read.
    pub fn prefetch(&self, blobs: impl Iterator<Item = ObjectId>) {
        let Some(remote) = self.promisor().filter(|_| self.may_fetch) else { return };
        let wanted: String =
            blobs.filter(|&id| !self.has(id)).map(|id| format!("{id}\n")).collect();
        if !wanted.is_empty() {
            let fetch =
                self.repo.git(["-c", "fetch.negotiationAlgorithm=noop", "fetch", "--quiet"]);
            let fetch =
                fetch.args(["--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"]);
            let _ = fetch.args(["--filter=blob:none", "--stdin", "--", remote]).stdin(wanted).run();
        }
    }

    /// The object's kind and all its bytes. One that is missing or damaged is an error.
    pub fn read(&self, id: ObjectId) -> Result<(Kind, Vec<u8>)> {
        let mut bytes = Vec::new();
        let kind = match self.read_directly(id, &mut bytes) {
            Some(kind) => kind,
            None => self.ask_git(id, |kind, stream| {
                bytes.clear();
                stream.read_to_end(&mut bytes).map(|_| kind)
            })?,
        };
        Ok((kind, bytes))
    }

    /// A blob's content, unless it is too large to be a file that someone wrote.
    pub fn read_text(&self, id: ObjectId) -> Result<Option<Vec<u8>>> {
        let header =
            self.has(id).then(|| self.gix.objects.try_header(&id.0).ok()).flatten().flatten();
        if header.is_some_and(|header| header.size > LARGEST_TEXT) {
            return Ok(None);
        }
        Ok(Some(self.read(id)?.1).filter(|text| text.len() as u64 <= LARGEST_TEXT))
    }

    /// Passes the object to `read`, in bounded memory however large it is.
    pub fn visit<T>(
        &self,
        id: ObjectId,
        read: impl FnOnce(Kind, Content<'_>) -> std::io::Result<T>,
    ) -> Result<T> {
        let mut bytes = self.buffer.take();
        let seen = match self.read_directly(id, &mut bytes) {
            Some(kind) => read(kind, Content::Whole(&bytes)).map_err(|cause| unreadable(id, cause)),
            None => self.ask_git(id, |kind, stream| read(kind, Content::Stream(stream))),
        };
        self.buffer.replace(bytes);
        seen
    }

    fn read_as(&self, id: ObjectId, wanted: Kind) -> Result<Vec<u8>> {
        match self.read(id)? {
            (kind, bytes) if kind == wanted => Ok(bytes),
            (kind, _) => Err(unreadable(id, format!("it is a {kind}, not a {wanted}"))),
        }
    }

    fn read_directly(&self, id: ObjectId, bytes: &mut Vec<u8>) -> Option<Kind> {
        if id.0.kind() != self.gix.object_hash() {
            return None;
        }
        let found = self.gix.objects.try_find(&id.0, bytes).ok()??;
        let (kind, length) = (found.kind, found.data.len());
        bytes.truncate(length);
        Some(kind)
    }

    fn ask_git<T>(
        &self,
        id: ObjectId,
        read: impl FnOnce(Kind, &mut dyn Read) -> std::io::Result<T>,
    ) -> Result<T> {
        if !self.may_fetch && self.promisor().is_some() && !self.has(id) {
            return Err(unreadable(id, "this partial clone lacks it")
                .with_next("`git autoforge check --all` fetches what is missing"));
        }
        let mut batch = match self.batch.take() {
            Some(batch) => batch,
            None => Batch::start(&self.repo, self.may_fetch)?,
        };
        // After a failure requests and answers are out of step, so that process is not kept.
        let seen = batch.ask(id, read).map_err(|cause| unreadable(id, cause))?;
        self.batch.replace(Some(batch));
        Ok(seen)
    }
}

fn unreadable(id: ObjectId, cause: impl fmt::Display) -> Error {
    Error::unavailable(format!("could not read object {id}: {cause}"))
        .with_next("`git fsck` says more; a partial clone needs to reach its remote")
}

/// Our own error, if one passed through gix, or else what gix says.
fn from_gix(error: gix::Error) -> Error {
    error.downcast_any_ref::<Error>().cloned().unwrap_or_else(|| {
        Error::unavailable(format!("could not read the repository: {}", error.probable_cause()))
            .with_next("`git fsck` says more")
    })
}
