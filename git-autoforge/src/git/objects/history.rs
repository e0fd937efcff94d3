//! Commits and tags, and walks through them.

use bstr::ByteSlice;
use encoding_rs::{Encoding, UTF_8};
use gix::objs::commit::MessageRef;
use gix::objs::{Data, Find, TagRefIter};
use gix::revision::plumbing::merge_base;
use gix::revwalk::Graph;
use gix::traverse::commit::Simple;
use gix::traverse::commit::simple::{CommitTimeOrder, Sorting};

use super::{Kind, ObjectId, Objects, from_gix, unreadable};
use crate::model::Result;

#[derive(Clone, Debug)]
pub struct Commit {
    pub id: ObjectId,
    pub tree: ObjectId,
    /// Empty at the edge of a shallow clone.
    pub parents: Vec<ObjectId>,
    /// When it was committed, in seconds.
    pub time: i64,
    /// The whole object.
    pub bytes: Vec<u8>,
}

impl Commit {
    /// Reads only the fields it needs: old histories hold authors that a strict parser refuses.
    fn parse(id: ObjectId, bytes: Vec<u8>) -> Result<Self> {
        let parse_id = |hex| gix::ObjectId::from_hex(hex).ok().map(ObjectId);
        let mut lines = bytes.lines();
        let tree = lines.next().and_then(|line| parse_id(line.strip_prefix(b"tree ")?));
        let tree = tree.ok_or_else(|| unreadable(id, "the commit names no tree"))?;
        let parents = lines.map_while(|line| line.strip_prefix(b"parent ")).map(parse_id);
        let parents = parents.collect::<Option<_>>();
        let parents = parents.ok_or_else(|| unreadable(id, "a parent's id is damaged"))?;
        Ok(Self { id, tree, parents, time: time_of(&bytes, "committer "), bytes })
    }

    /// When it was first written, in seconds. A rebase and a cherry-pick keep that.
    pub fn author_time(&self) -> i64 {
        time_of(&self.bytes, "author ")
    }

    /// As `Name <email>`.
    pub fn author(&self) -> String {
        let line = header(&self.bytes, "author ").unwrap_or_default();
        self.decode(line.rfind_byte(b'>').map_or(line, |end| &line[..=end]))
    }

    pub fn message(&self) -> String {
        self.decode(self.bytes.split_once_str("\n\n").map_or(&[][..], |(_, message)| message))
    }

    pub fn subject(&self) -> String {
        MessageRef::from_bytes(self.message().as_bytes()).summary().to_string()
    }

    fn decode(&self, text: &[u8]) -> String {
        let encoding = header(&self.bytes, "encoding ").and_then(Encoding::for_label);
        encoding.unwrap_or(UTF_8).decode(text).0.into_owned()
    }
}

fn header<'a>(commit: &'a [u8], name: &str) -> Option<&'a [u8]> {
    let mut headers = commit.lines().take_while(|line| !line.is_empty());
    headers.find_map(|line| line.strip_prefix(name.as_bytes()))
}

fn time_of(commit: &[u8], role: &str) -> i64 {
    let seconds = header(commit, role).and_then(|line| line.rsplit(|&byte| byte == b' ').nth(1));
    seconds.and_then(|seconds| seconds.to_str().ok()?.parse().ok()).unwrap_or(0)
}

/// An annotated tag.
pub struct Tag {
    pub id: ObjectId,
    pub bytes: Vec<u8>,
}

impl Objects {
    pub fn commit(&self, id: ObjectId) -> Result<Commit> {
        let mut commit = Commit::parse(id, self.read_as(id, Kind::Commit)?)?;
        if self.shallow.as_ref().is_some_and(|edge| edge.binary_search(&id.0).is_ok()) {
            commit.parents.clear();
        }
        Ok(commit)
    }

    /// What an id points to once annotated tags are followed, and the tags on the way.
    pub fn peel(&self, mut id: ObjectId) -> Result<(Kind, ObjectId, Vec<Tag>)> {
        let mut tags = Vec::new();
        loop {
            let kind = self.visit(id, |kind, _| Ok(kind))?;
            if kind != Kind::Tag {
                return Ok((kind, id, tags));
            }
            let bytes = self.read_as(id, Kind::Tag)?;
            let target = TagRefIter::from_bytes(&bytes, id.0.kind()).target_id();
            let target = target.map_err(|_| unreadable(id, "the tag names no object"))?;
            tags.push(Tag { id, bytes });
            id = ObjectId(target);
        }
    }

    /// The commits that `tips` reach and `hidden` do not, newest first. A hidden id that is not
    /// here, or leads to no commit, hides nothing.
    pub fn commits(&self, tips: &[ObjectId], hidden: &[ObjectId]) -> Result<Vec<Commit>> {
        let hidden =
            hidden.iter().filter(|&&id| self.has(id)).filter_map(|&id| match self.peel(id) {
                Ok((Kind::Commit, commit, _)) => Some(commit.0),
                _ => None,
            });
        let walk = Simple::new(tips.iter().map(|tip| tip.0), Ancestry(self))
            .sorting(Sorting::ByCommitTime(CommitTimeOrder::NewestFirst))
            .and_then(|walk| walk.hide(hidden))
            .map_err(from_gix)?;
        walk.map(|found| self.commit(ObjectId(found.map_err(from_gix)?.id))).collect()
    }

    /// The newest commit that both have in their history, if there is one.
    pub(in crate::git) fn merge_base(
        &self,
        one: ObjectId,
        other: ObjectId,
    ) -> Result<Option<ObjectId>> {
        let bases = merge_base(one.0, &[other.0], &mut Graph::new(Ancestry(self), None));
        Ok(bases.map_err(from_gix)?.map(|bases| ObjectId(*bases.first())))
    }
}

/// Shows gix's walks only the parents and the time of each commit. They then stop at the edge of a
/// shallow clone, and do not refuse an author whom git accepts.
struct Ancestry<'a>(&'a Objects);

impl Find for Ancestry<'_> {
    fn try_find<'a>(
        &self,
        id: &gix::oid,
        buffer: &'a mut Vec<u8>,
    ) -> gix::Result<Option<Data<'a>>> {
        let commit = self.0.commit(ObjectId(id.to_owned())).map_err(gix::Error::from_error)?;
        let Commit { tree, parents, time, .. } = commit;
        let parents: String = parents.iter().map(|parent| format!("parent {parent}\n")).collect();
        let who = format!("x <x> {time} +0000");
        *buffer = format!("tree {tree}\n{parents}author {who}\ncommitter {who}\n\n").into_bytes();
        Ok(Some(Data { kind: Kind::Commit, object_hash: id.kind(), data: buffer }))
    }
}
