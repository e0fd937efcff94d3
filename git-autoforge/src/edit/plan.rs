//! The worktree as a payload would leave it. Formats build this; nothing is written until
//! [`Plan::commit`].

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Bound;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::disk::{Attributes, Content, EntryKind, LastLink, Transaction, Worktree};
use super::listing::{Listed, Listing, MOST_ROWS};
use super::refusal::{Located, refuse};
use super::splice::{self, Changes, Mark};
use super::state::{Registers, Snapshot, State};
use super::syntax_check;
use super::text::Text;
use crate::model::Result;

/// One file, under however many names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(usize);

struct File {
    original: Rc<Text>,
    text: Rc<Text>,
    /// One for each line of `text`.
    marks: Vec<Mark>,
    attributes: Option<Attributes>,
}

#[derive(Clone, PartialEq, Eq)]
enum Entry {
    Absent,
    File(FileId),
    Link(PathBuf),
}

/// What a name holds on disk, and what it will hold.
struct Name {
    before: Entry,
    after: Entry,
}

enum Mention {
    Path(String),
    Note(String),
}

/// A file that a payload named.
pub struct Opened {
    pub id: FileId,
    pub text: Rc<Text>,
    /// Below the root, and free of symlinks.
    pub name: PathBuf,
}

pub struct Plan<'a> {
    worktree: &'a Worktree,
    state: State,
    files: Vec<File>,
    names: BTreeMap<PathBuf, Name>,
    by_inode: HashMap<(u64, u64), FileId>,
    /// The files and notes for the response, in payload order.
    mentions: Vec<Mention>,
}

impl<'a> Plan<'a> {
    pub fn new(worktree: &'a Worktree) -> Result<Self> {
        Ok(Self {
            worktree,
            state: State::lock(worktree)?,
            files: Vec::new(),
            names: BTreeMap::new(),
            by_inode: HashMap::new(),
            mentions: Vec::new(),
        })
    }

    /// A file as planned so far.
    pub fn open(&mut self, path: &str) -> Result<Opened> {
        let (name, kind) = self.resolve(path, LastLink::Target)?;
        let id = self.load(&name, &kind, path)?;
        self.mentions.push(Mention::Path(path.into()));
        Ok(Opened { id, text: Rc::clone(&self.files[id.0].text), name })
    }

    pub fn snapshots(&mut self, file: &Opened) -> Result<&[Snapshot]> {
        Ok(self.state.snapshots(&file.name)?)
    }

    pub fn registers(&mut self) -> Result<&mut Registers> {
        self.state.registers()
    }

    pub fn is_seen(&self, id: FileId, line: usize) -> bool {
        self.files[id.0].marks[line].seen
    }

    pub fn change(&mut self, id: FileId, path: &str, changes: Changes) -> Result<()> {
        if !changes.is_empty() {
            let file = &mut self.files[id.0];
            let (text, marks) = splice::apply(&file.text, &file.marks, changes).at(path)?;
            (file.text, file.marks) = (Rc::new(text), marks);
        }
        Ok(())
    }

    pub fn create(&mut self, path: &str, text: Text) -> Result<()> {
        let name = self.unused_name(path, "update it instead, or delete it first")?;
        let id = self.add_file(text, Mark { seen: true, show: true }, None);
        self.assign(name, Entry::Absent, Entry::File(id));
        self.mentions.push(Mention::Path(path.into()));
        Ok(())
    }

    pub fn remove(&mut self, path: &str) -> Result<()> {
        let (name, entry) = self.entry(path)?;
        self.assign(name, entry, Entry::Absent);
        self.mentions.push(Mention::Note(format!("deleted {path}")));
        Ok(())
    }

    pub fn rename(&mut self, path: &str, destination: &str) -> Result<()> {
        let (name, entry) = self.entry(path)?;
        let new_name = self.unused_name(destination, "move it elsewhere, or delete that first")?;
        self.assign(name, entry.clone(), Entry::Absent);
        self.assign(new_name, Entry::Absent, entry);
        self.mentions.push(Mention::Note(format!("moved {path} to {destination}")));
        self.mentions.push(Mention::Path(destination.into()));
        Ok(())
    }

    /// Adds a line to the response.
    pub fn note(&mut self, note: String) {
        self.mentions.push(Mention::Note(note));
    }

    /// Writes everything, and returns each file's new header and changed rows.
    pub fn commit(mut self) -> Result<String> {
        let report = self.report()?;
        let mut transaction = Transaction::new();
        let mut steps = HashMap::new();
        for (name, change) in self.names.iter().filter(|(_, name)| self.differs(name)) {
            let content = match &change.after {
                Entry::Absent => Content::Nothing,
                Entry::Link(target) => Content::Symlink(target),
                Entry::File(id) => steps.get(id).copied().map_or_else(
                    || {
                        Content::File(
                            self.files[id.0].text.bytes().into(),
                            self.files[id.0].attributes,
                        )
                    },
                    Content::HardLink,
                ),
            };
            let replaces = change.before != Entry::Absent;
            let step = transaction.set(self.worktree.files(), name.clone(), replaces, content);
            if let Entry::File(id) = change.after {
                steps.insert(id, step);
            }
        }
        if transaction.is_empty() {
            let path = self.mentions.iter().find_map(|mention| match mention {
                Mention::Path(path) => Some(path.as_str()),
                Mention::Note(_) => None,
            });
            return Err(refuse(
                format!("the payload changes nothing in {}", path.unwrap_or("any file")),
                "read the file, as it may already be as you want it; \
                 only `write` changes line endings or the final newline",
            ));
        }
        self.state.save_in(&mut transaction);
        transaction.commit()?;
        Ok(report)
    }

    fn differs(&self, name: &Name) -> bool {
        let (Entry::File(before), Entry::File(after)) = (&name.before, &name.after) else {
            return name.before != name.after;
        };
        let (before, after) = (&self.files[before.0], &self.files[after.0]);
        before.original.bytes() != after.text.bytes()
            || after.attributes.is_some_and(|attributes| Some(attributes) != before.attributes)
    }

    fn report(&mut self) -> Result<String> {
        let mut listing = Listing::new(MOST_ROWS);
        let mut listed = HashSet::new();
        for mention in &self.mentions {
            let path = match mention {
                Mention::Path(path) => path,
                Mention::Note(note) => {
                    listing.note(note);
                    continue;
                }
            };
            // A path that was deleted or moved away has no header.
            let Ok((name, _)) = self.resolve(path, LastLink::Target) else { continue };
            let Some(&Name { after: Entry::File(id), ref before }) = self.names.get(&name) else {
                continue;
            };
            if listed.insert(name.clone()) {
                let File { text, marks, .. } = &self.files[id.0];
                let lines = 0..marks.len();
                let wanted: Vec<_> = lines.clone().filter(|&line| marks[line].show).collect();
                let seen = lines.filter(|&line| marks[line].seen);
                let file = Listed { path, name: &name, text };
                let left_out = listing.file(&mut self.state, &file, &wanted, seen)?;
                listing.note_left_out(path, left_out);
                // The syntax is compared with the file that had this name, or with a moved file's
                // own old text.
                let old = if let Entry::File(old) = before { old } else { &id };
                let old = self.files[old.0].original.lines();
                if let Some(warning) = syntax_check::warning(path, &name, old, text.lines()) {
                    listing.note(&warning);
                }
            }
        }
        Ok(listing.finish())
    }

    fn resolve(&self, path: &str, last: LastLink) -> Result<(PathBuf, EntryKind)> {
        self.worktree.resolve_with(path, last, &|name| {
            let later = self.names.range::<Path, _>((Bound::Excluded(name), Bound::Unbounded));
            let mut below = later.take_while(|(other, _)| other.starts_with(name));
            if below.any(|(_, other)| other.after != Entry::Absent) {
                return Some(EntryKind::Folder);
            }
            self.names.get(name).map(|name| match &name.after {
                Entry::Absent => EntryKind::Absent,
                Entry::File(_) => EntryKind::File,
                Entry::Link(target) => EntryKind::Link(target.clone()),
            })
        })
    }

    /// Finds the file or the symlink that deleting or moving a path acts on.
    fn entry(&mut self, path: &str) -> Result<(PathBuf, Entry)> {
        let (name, kind) = self.resolve(path, LastLink::Itself)?;
        let entry = match kind {
            EntryKind::Link(target) => Entry::Link(target),
            _ => Entry::File(self.load(&name, &kind, path)?),
        };
        Ok((name, entry))
    }

    fn unused_name(&self, path: &str, remedy: &str) -> Result<PathBuf> {
        match self.resolve(path, LastLink::Itself)? {
            (name, EntryKind::Absent) => Ok(name),
            _ => Err(refuse(format!("{path} already exists"), remedy)),
        }
    }

    /// Plans that `name` will hold `after`. `before` is recorded only the first time that a name is
    /// assigned.
    fn assign(&mut self, name: PathBuf, before: Entry, after: Entry) {
        self.names.entry(name).or_insert(Name { before, after: Entry::Absent }).after = after;
    }

    fn load(&mut self, name: &Path, kind: &EntryKind, path: &str) -> Result<FileId> {
        expect_file(kind, path)?;
        if let Some(&Name { after: Entry::File(id), .. }) = self.names.get(name) {
            return Ok(id);
        }
        let (bytes, metadata) = self.worktree.read(name, path)?;
        let inode = (metadata.dev(), metadata.ino());
        let id = match self.by_inode.get(&inode) {
            Some(&id) => id,
            None => {
                self.add_file(Text::decode(bytes, path)?, Mark::default(), Some((&metadata).into()))
            }
        };
        self.by_inode.insert(inode, id);
        self.assign(name.into(), Entry::File(id), Entry::File(id));
        let File { text, marks, .. } = &mut self.files[id.0];
        if let Some(snapshot) =
            self.state.snapshots(name)?.iter().find(|s| s.digest == text.digest())
        {
            snapshot.seen(marks.len()).for_each(|line| marks[line].seen = true);
        }
        Ok(id)
    }

    fn add_file(&mut self, text: Text, mark: Mark, attributes: Option<Attributes>) -> FileId {
        let (marks, text) = (vec![mark; text.lines().count()], Rc::new(text));
        self.files.push(File { original: Rc::clone(&text), text, marks, attributes });
        FileId(self.files.len() - 1)
    }
}

pub fn expect_file(kind: &EntryKind, path: &str) -> Result<()> {
    match kind {
        EntryKind::File => Ok(()),
        EntryKind::Absent => Err(refuse(
            format!("{path} does not exist"),
            "check the path, or create the file with `write`",
        )),
        EntryKind::Folder => Err(refuse(format!("{path} is a directory"), "name a file in it")),
        EntryKind::Link(_) | EntryKind::Special => {
            Err(refuse(format!("{path} is not a regular file"), "name a text file"))
        }
    }
}
