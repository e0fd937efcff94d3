//! Reads what git and the findings say of each file of a change.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::uses::{self, Versions};
use crate::git::Repo;
use crate::git::credit::Credits;
use crate::git::diff::{ChangedFile, Entry};
use crate::git::objects::Objects;
use crate::model::{CommitId, Result, ReviewHistory, Round};
use crate::proof::{Change, FileRole, Generated};
use crate::triage;
use crate::workspace::Workspace;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Work,
    Prose,
    /// A test or a generated file, which goes wherever its code does.
    Follower,
    /// A log or a dump.
    Stray,
}

#[derive(Debug)]
pub(super) struct File {
    pub path: String,
    /// The file or the whole folder that it came in, if that was added during the review.
    pub later: Option<String>,
    pub role: Role,
    /// How many lines the change writes in it.
    pub lines: usize,
    /// The first reviewed version that has it, and the first commit that touches it.
    pub arrival: (usize, usize),
    /// How many findings name it, resolved or not.
    pub findings: usize,
    /// The indexes of the files that it seems to need.
    pub uses: BTreeSet<usize>,
}

/// `changed` is what the split keeps of the change whose head is `head`.
pub(super) fn read(
    workspace: &Workspace,
    (base, head): (&CommitId, &CommitId),
    changed: &[ChangedFile],
    history: &ReviewHistory,
    credits: &Credits,
) -> Result<Vec<File>> {
    let (repo, tests) = (&workspace.repo, workspace.test_paths()?);
    let rounds = versions(repo, history, credits, head)?;
    // With no two versions to compare, nothing is known to have come later.
    let [later, stray] = triage::read_commits(repo, base, &rounds, &tests)
        .map(triage::later_and_stray)
        .unwrap_or_default();
    let mut first_version = HashMap::new();
    for (index, round) in rounds.iter().enumerate() {
        let Some(commit) = repo.resolve(round.head.as_deref().unwrap_or_default())? else {
            continue;
        };
        for file in Change::read(repo, base, &commit)?.into_iter().flat_map(|change| change.files) {
            first_version.entry(file.path).or_insert(index);
        }
    }
    let generated = Generated::at(repo, base)?;
    let named: Vec<_> = history.findings().filter_map(|finding| finding.path.as_deref()).collect();
    let texts = texts(repo, changed, &generated)?;
    let file = |(versions, uses): (&Versions<'_>, _)| {
        let path = versions.path;
        let is_in =
            |part: &&String| *part == path || (part.ends_with('/') && path.starts_with(*part));
        let is_it = |named: &&&str| {
            path.strip_suffix(**named).is_some_and(|it| it.is_empty() || it.ends_with('/'))
        };
        File {
            path: path.into(),
            later: later.iter().find(is_in).cloned(),
            role: match path.rsplit('.').next() {
                _ if stray.iter().any(|it| it == path) => Role::Stray,
                _ if tests.role(path) != FileRole::Other || generated.has_path(path) => {
                    Role::Follower
                }
                Some("md" | "mdx" | "rst" | "adoc") => Role::Prose,
                _ => Role::Work,
            },
            lines: versions.added_lines().count(),
            arrival: (
                first_version.get(path).copied().unwrap_or(0),
                credits.first_to_touch(path).unwrap_or(0),
            ),
            findings: named.iter().filter(is_it).count(),
            uses,
        }
    };
    Ok(texts.iter().zip(uses::of(&texts)).map(file).collect())
}

/// The rounds whose commits are here, and then the head. Where no round says what it reviewed, the
/// first commit stands for the first version.
fn versions(
    repo: &Repo,
    history: &ReviewHistory,
    credits: &Credits,
    head: &CommitId,
) -> Result<Vec<Round>> {
    let mut rounds = Vec::new();
    for round in &history.rounds {
        let named =
            round.head.as_deref().filter(|it| it.bytes().all(|byte| byte.is_ascii_hexdigit()));
        if let Some(commit) = named.map(|it| repo.resolve(it)).transpose()?.flatten() {
            rounds.push(Round { head: Some(commit.to_string()), ..round.clone() });
        }
    }
    let first = credits.first_commit().filter(|_| rounds.is_empty());
    let unreviewed =
        |commit: &CommitId| Round { head: Some(commit.to_string()), ..Round::default() };
    Ok(first.iter().map(unreviewed).chain(rounds).chain([unreviewed(head)]).collect())
}

/// Generated files are large and say nothing, so they are left empty.
fn texts<'a>(
    repo: &Repo,
    changed: &'a [ChangedFile],
    generated: &Generated,
) -> Result<Vec<Versions<'a>>> {
    let objects = Objects::open(repo)?;
    let written = changed.iter().filter(|file| !generated.has_path(&file.path));
    let entries = written.flat_map(|file| [file.before, file.after]).flatten();
    let blobs: HashSet<_> =
        entries.filter(|entry| entry.is_regular()).map(|entry| entry.id).collect();
    objects.prefetch(blobs.iter().copied());
    let text = |entry: Entry| -> Result<String> {
        let bytes = blobs.contains(&entry.id).then(|| objects.read_text(entry.id)).transpose()?;
        Ok(String::from_utf8_lossy(&bytes.flatten().unwrap_or_default()).into_owned())
    };
    let versions = |file: &'a ChangedFile| {
        let (before, after) =
            (file.before.map(text).transpose()?, file.after.map(text).transpose()?);
        Ok(Versions { path: &file.path, before, after: after.unwrap_or_default() })
    };
    changed.iter().map(versions).collect()
}
