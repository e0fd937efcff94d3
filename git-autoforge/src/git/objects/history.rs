//! Commits and tags, and the commits that one set of tips has and another lacks.

use std::collections::{BinaryHeap, HashMap, HashSet, VecDeque};

use super::{Kind, ObjectId, Objects, unreadable};
use crate::model::Result;

/// Commits to look past the apparent end of a walk, in case a clock was wrong. git allows as many.
const SLOP: usize = 5;

#[derive(Clone, Debug)]
pub struct Commit {
    pub id: ObjectId,
    pub tree: ObjectId,
    /// None at the edge of a shallow clone.
    pub parents: Vec<ObjectId>,
    /// When it was committed, in seconds.
    pub time: i64,
}

impl Commit {
    /// Reads only the fields it needs: old histories hold authors that a strict parser refuses.
    pub(super) fn parse(id: ObjectId, bytes: &[u8]) -> Result<Self> {
        let mut lines = bytes.split(|&b| b == b'\n').take_while(|line| !line.is_empty()).peekable();
        let tree = lines.next().and_then(|line| id_field(line, b"tree "));
        let tree = tree.ok_or_else(|| unreadable(id, "the commit names no tree"))?;
        let mut parents = Vec::new();
        while let Some(line) = lines.next_if(|line| line.starts_with(b"parent ")) {
            let parent = id_field(line, b"parent ");
            parents.push(parent.ok_or_else(|| unreadable(id, "a parent's id is damaged"))?);
        }
        let time = lines
            .find(|line| line.starts_with(b"committer "))
            .and_then(|line| str::from_utf8(line.rsplit(|&b| b == b' ').nth(1)?).ok())
            .and_then(|seconds| seconds.parse().ok());
        Ok(Self { id, tree, parents, time: time.unwrap_or(0) })
    }
}

/// An annotated tag.
pub struct Tag {
    pub id: ObjectId,
    pub bytes: Vec<u8>,
}

fn id_field(line: &[u8], name: &[u8]) -> Option<ObjectId> {
    gix_hash::ObjectId::from_hex(line.strip_prefix(name)?).ok().map(ObjectId)
}

impl Objects {
    pub fn commit(&self, id: ObjectId) -> Result<Commit> {
        Commit::parse(id, &self.read_as(id, Kind::Commit)?)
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
            let first_line = bytes.split(|&b| b == b'\n').next().unwrap_or_default();
            let target = id_field(first_line, b"object ");
            let target = target.ok_or_else(|| unreadable(id, "the tag names no object"))?;
            tags.push(Tag { id, bytes });
            id = target;
        }
    }

    /// The ids of `known` at which every path back from `tip` ends, if all end within `limit`
    /// commits. Unlike [`Self::commits`], this reads none of the known ones.
    pub fn edge(&self, tip: ObjectId, known: &[ObjectId], limit: usize) -> Option<Vec<ObjectId>> {
        let known: HashSet<_> = known.iter().collect();
        let (mut edge, mut inside, mut pending) = (Vec::new(), HashSet::new(), vec![tip]);
        while let Some(id) = pending.pop() {
            if known.contains(&id) {
                edge.push(id);
            } else if inside.insert(id) {
                pending.extend(self.commit(id).ok().filter(|_| inside.len() <= limit)?.parents);
            }
        }
        Some(edge)
    }

    /// Whether `ancestor` is in the history of `tip`, if a short walk settles that.
    pub(in crate::git) fn reaches_soon(&self, tip: ObjectId, ancestor: ObjectId) -> Option<bool> {
        const MOST_COMMITS: usize = 64;
        let (mut seen, mut pending) = (HashSet::new(), VecDeque::from([tip]));
        while let Some(id) = pending.pop_front() {
            if !self.has(id) || seen.len() > MOST_COMMITS {
                return None;
            } else if id == ancestor {
                return Some(true);
            } else if seen.insert(id) {
                pending.extend(self.commit(id).ok()?.parents);
            }
        }
        self.has(ancestor).then_some(false)
    }

    /// The commits that `tips` reach and `hidden` do not, newest first. A hidden id that is not
    /// here, or is no commit, hides nothing.
    pub fn commits(&self, tips: &[ObjectId], hidden: &[ObjectId]) -> Result<Vec<Commit>> {
        let hidden_ids: HashSet<_> = hidden.iter().copied().collect();
        let mut walk = Walk::new(self);
        for &tip in tips.iter().filter(|tip| !hidden_ids.contains(tip)) {
            walk.reach(tip, false)?;
        }
        if walk.wanted_in_queue == 0 {
            return Ok(Vec::new());
        }
        for &id in hidden {
            if walk.reach(id, true).is_err()
                && self.has(id)
                && let Ok((Kind::Commit, commit, _)) = self.peel(id)
            {
                walk.reach(commit, true)?;
            }
        }
        walk.finish(hidden)
    }
}

struct Node {
    commit: Commit,
    hidden: bool,
    expanded: bool,
}

struct Walk<'a> {
    objects: &'a Objects,
    shallow: HashSet<ObjectId>,
    nodes: Vec<Node>,
    index: HashMap<ObjectId, usize>,
    /// Newest first; of equal times, the one met first.
    queue: BinaryHeap<(i64, std::cmp::Reverse<usize>)>,
    wanted_in_queue: usize,
}

impl<'a> Walk<'a> {
    fn new(objects: &'a Objects) -> Self {
        let shallow = std::fs::read_to_string(objects.repo.common_dir().join("shallow"));
        Self {
            objects,
            shallow: shallow.unwrap_or_default().lines().flat_map(str::parse).collect(),
            nodes: Vec::new(),
            index: HashMap::new(),
            queue: BinaryHeap::new(),
            wanted_in_queue: 0,
        }
    }

    fn reach(&mut self, id: ObjectId, hidden: bool) -> Result<()> {
        if let Some(&known) = self.index.get(&id) {
            if hidden {
                self.hide(known);
            }
            return Ok(());
        }
        if hidden && !self.objects.has(id) {
            return Ok(());
        }
        let mut commit = self.objects.commit(id)?;
        if self.shallow.contains(&id) {
            commit.parents.clear();
        }
        self.queue.push((commit.time, std::cmp::Reverse(self.nodes.len())));
        self.index.insert(id, self.nodes.len());
        self.nodes.push(Node { commit, hidden, expanded: false });
        self.wanted_in_queue += usize::from(!hidden);
        Ok(())
    }

    fn hide(&mut self, start: usize) {
        let mut pending = vec![start];
        while let Some(at) = pending.pop() {
            let node = &mut self.nodes[at];
            if std::mem::replace(&mut node.hidden, true) {
                continue;
            }
            self.wanted_in_queue -= usize::from(!node.expanded);
            pending.extend(node.commit.parents.iter().filter_map(|id| self.index.get(id)));
        }
    }

    /// Whether every wanted commit descends from `base`, so that `base` cannot reach any of them.
    fn all_descend_from(&self, base: ObjectId) -> bool {
        let is_wanted = |id| self.index.get(id).is_some_and(|&at| !self.nodes[at].hidden);
        self.nodes.iter().filter(|node| !node.hidden).all(|node| {
            node.commit.parents.iter().any(|parent| *parent == base || is_wanted(parent))
        })
    }

    fn finish(mut self, hidden_tips: &[ObjectId]) -> Result<Vec<Commit>> {
        let mut order = Vec::new();
        let (mut oldest_wanted, mut slop) = (i64::MAX, SLOP);
        while let Some((time, std::cmp::Reverse(at))) = self.queue.pop() {
            let node = &mut self.nodes[at];
            node.expanded = true;
            let (hidden, parents) = (node.hidden, node.commit.parents.clone());
            if !hidden {
                self.wanted_in_queue -= 1;
                oldest_wanted = oldest_wanted.min(time);
                order.push(at);
            }
            for parent in parents {
                self.reach(parent, hidden)?;
            }
            // The usual range is a few commits on top of its base, and needs no older commit read.
            let is_last_wanted = !hidden && self.wanted_in_queue == 0;
            if is_last_wanted && matches!(hidden_tips, [base] if self.all_descend_from(*base)) {
                break;
            }
            let may_matter = self.wanted_in_queue > 0 || time >= oldest_wanted;
            slop = if may_matter { SLOP } else { slop - 1 };
            if slop == 0 {
                break;
            }
        }
        let wanted = order.into_iter().map(|at| &self.nodes[at]).filter(|node| !node.hidden);
        Ok(wanted.map(|node| node.commit.clone()).collect())
    }
}
