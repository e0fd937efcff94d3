//! Reads the reviewed versions of a change from the repository. It fetches no commit.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io::Read;

use super::facts::CommitFacts;
use super::version::{File, Lines, Version, lines_of};
use crate::git::Repo;
use crate::git::objects::{Commit, Content, Entry, ObjectId, Objects};
use crate::model::{CommitId, Error, Result, Round};
use crate::proof::Generated;
use crate::proof::{FileRole, TestPaths};

/// `base` is the head of the base branch. A round whose commit cannot be read is left out. If that
/// leaves nothing to compare, the error says why.
pub fn read_commits(
    repo: &Repo,
    base: &CommitId,
    rounds: &[Round],
    tests: &TestPaths,
) -> Result<CommitFacts> {
    let objects = Objects::open(repo)?;
    let heads: Vec<_> = rounds.iter().map(|round| head_of(repo, &objects, round)).collect();
    let present: Vec<_> = heads.iter().flatten().copied().collect();
    let (reviewed, failure) = oldest_first(repo, &objects, base, &present)?;
    let failure = heads.iter().find_map(|head| head.clone().err()).or(failure);
    if let Some(error) = failure.filter(|_| reviewed.len() < 2) {
        return Err(error);
    }
    if reviewed.is_empty() {
        return Err(Error::unavailable("nothing has been reviewed"));
    }
    let index_of =
        |head: &Result<ObjectId>| reviewed.iter().position(|it| Ok(&it.head.id) == head.as_ref());
    let indexes: Vec<_> = heads.iter().map(index_of).collect();
    let generated = Generated::at(repo, base)?;
    let mut versions = read_versions(&objects, &reviewed, &generated)?;
    for (round, index) in rounds.iter().zip(&indexes) {
        let Some(index) = *index else { continue };
        let version = &mut versions[index];
        for path in round.findings.iter().filter_map(|finding| finding.path.as_ref()) {
            if version.files.get(path).is_none_or(|file| file.base == file.head)
                && !generated.has_path(path)
                && objects.blob_at(reviewed[index].head.tree, path)?.is_some()
            {
                version.unchanged.insert(path.clone());
            }
        }
    }
    CommitFacts::of(rounds, &indexes, &versions, |path| tests.role(path) != FileRole::Other)
}

fn head_of(repo: &Repo, objects: &Objects, round: &Round) -> Result<ObjectId> {
    let number = round.number;
    let named = round.head.as_deref().filter(|head| head.bytes().all(|it| it.is_ascii_hexdigit()));
    let named = named.ok_or_else(|| {
        Error::unavailable(format!("round {number} does not say which commit it reviewed"))
    })?;
    // A review may give a commit in short.
    let id = match named.parse() {
        Ok(id) => Some(id).filter(|id| objects.has(*id)),
        Err(_) => repo.resolve(named)?.as_ref().map(ObjectId::from),
    };
    id.ok_or_else(|| {
        let short = named.get(..10).unwrap_or(named);
        Error::unavailable(format!("the commit of round {number} ({short}) cannot be fetched"))
    })
}

struct Reviewed {
    head: Commit,
    /// Its commits that the base does not have.
    own: HashSet<ObjectId>,
    /// The tree of the commit at which it left the base.
    base_tree: ObjectId,
}

/// Each commit once, in the order in which they were made. A slow review of an old commit can come
/// after that of a newer one, and in the rounds' order the fix between them would look reversed.
/// Also returns the first reason for which one was left out.
fn oldest_first(
    repo: &Repo,
    objects: &Objects,
    base: &CommitId,
    heads: &[ObjectId],
) -> Result<(Vec<Reviewed>, Option<Error>)> {
    let commits = objects.commits(heads, &[base.into()])?;
    let commits: HashMap<_, _> = commits.iter().map(|commit| (commit.id, commit)).collect();
    let (mut sorted, mut forks, mut failure) = (Vec::<Reviewed>::new(), HashMap::new(), None);
    let mut read = |head: ObjectId| {
        let (own, edge) = ancestors(head, &commits)?;
        let fork = match (edge.first(), forks.get(&edge)) {
            (Some(only), _) if edge.len() == 1 => *only,
            (_, Some(known)) => *known,
            // The base was merged into it.
            _ => (&repo.fork_point(base, &head.to_string())?.ok_or_else(no_fork_point)?).into(),
        };
        forks.insert(edge, fork);
        let base_tree = objects.commit(fork)?.tree;
        Ok::<_, Error>(Reviewed { head: commits[&head].clone(), own, base_tree })
    };
    let mut seen = HashSet::new();
    for &head in heads.iter().filter(|head| seen.insert(**head)) {
        match read(head) {
            Ok(new) => {
                let is_newer = |it: &Reviewed| {
                    it.own.contains(&head)
                        || (!new.own.contains(&it.head.id) && it.head.time > new.head.time)
                };
                sorted.insert(sorted.iter().position(is_newer).unwrap_or(sorted.len()), new);
            }
            Err(error) => failure = failure.or(Some(error)),
        }
    }
    Ok((sorted, failure))
}

/// The commits of `head` that are among `commits`, and their parents that are not.
fn ancestors(
    head: ObjectId,
    commits: &HashMap<ObjectId, &Commit>,
) -> Result<(HashSet<ObjectId>, BTreeSet<ObjectId>)> {
    if !commits.contains_key(&head) {
        return Err(Error::unavailable("a reviewed commit is already part of the base"));
    }
    let (mut own, mut edge, mut pending) = (HashSet::new(), BTreeSet::new(), vec![head]);
    while let Some(id) = pending.pop() {
        match commits.get(&id) {
            Some(commit) if commit.parents.is_empty() => return Err(no_fork_point()),
            Some(commit) if own.insert(id) => pending.extend(&commit.parents),
            Some(_) => {}
            None => drop(edge.insert(id)),
        }
    }
    Ok((own, edge))
}

fn no_fork_point() -> Error {
    Error::unavailable(
        "this clone does not show where the change left its base; if it is shallow, run `git fetch --unshallow`",
    )
}

/// A file's path, and its blobs in the base and in the head.
type Blobs = (String, Option<ObjectId>, Option<ObjectId>);

/// Without lock files and generated files, which are large and say nothing about the design.
fn read_versions(
    objects: &Objects,
    reviewed: &[Reviewed],
    generated: &Generated,
) -> Result<Vec<Version>> {
    let mut listings: Vec<Vec<Blobs>> = Vec::new();
    let mut left_out = Vec::new();
    for (index, version) in reviewed.iter().enumerate() {
        let mut listing = changed_files(objects, version.base_tree, version.head.tree)?;
        let paths = listing.extract_if(.., |(path, ..)| generated.has_path(path));
        left_out.push(paths.map(|(path, ..)| path).collect());
        // After a rebase, a file may have left the change because the base now has the same edit.
        if index > 0 && reviewed[index - 1].base_tree != version.base_tree {
            let listed: HashSet<_> = listing.iter().map(|(path, ..)| path.clone()).collect();
            let before = listings[index - 1].iter().filter(|(_, base, head)| base != head);
            for (path, ..) in before.filter(|(path, ..)| !listed.contains(path)) {
                let blob = objects.blob_at(version.base_tree, path)?;
                listing.push((path.clone(), blob, blob));
            }
        }
        listings.push(listing);
    }
    let ids = listings.iter().flatten().flat_map(|(_, base, head)| [*base, *head]).flatten();
    let ids: HashSet<_> = ids.collect();
    objects.prefetch(ids.iter().copied());
    let texts = ids.into_iter().map(|id| Ok((id, read_lines(objects, id)?)));
    let texts = texts.collect::<Result<HashMap<_, _>>>()?;
    let lines = |id: Option<ObjectId>| id.map(|id| texts[&id].clone()).unwrap_or_default();
    let version = |(listing, generated): (Vec<Blobs>, _)| {
        let merged = listing.iter().filter(|(_, base, head)| base == head);
        let merged = merged.map(|(path, ..)| path.clone()).collect();
        let file = |(path, base, head)| (path, File { base: lines(base), head: lines(head) });
        let files = listing.into_iter().map(file).collect();
        let mut version = Version { files, generated, merged, ..Version::default() };
        version.detect_renames();
        version
    };
    Ok(listings.into_iter().zip(left_out).map(version).collect())
}

fn changed_files(objects: &Objects, base: ObjectId, head: ObjectId) -> Result<Vec<Blobs>> {
    let blob = |entry: Option<Entry>| entry.filter(|it| !it.is_submodule()).map(|it| it.id);
    let files = objects.diff(Some(base), head)?.into_iter();
    let files = files.map(|it| (it.path, blob(it.before), blob(it.after)));
    Ok(files.filter(|(_, before, after)| before != after).collect())
}

/// A binary or very large file has no lines.
fn read_lines(objects: &Objects, blob: ObjectId) -> Result<Lines> {
    const LARGEST: usize = 2 << 20;
    let lines = |text: &[u8]| match text.len() {
        length if length > LARGEST || text.contains(&0) => Lines::default(),
        _ => lines_of(text),
    };
    objects.visit(blob, |_, content| match content {
        Content::Whole(text) => Ok(lines(text)),
        Content::Stream(stream) => {
            let mut text = Vec::new();
            stream.take(LARGEST as u64 + 1).read_to_end(&mut text).map(|_| lines(&text))
        }
    })
}
