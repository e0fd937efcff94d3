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

#[derive(Debug, Default)]
pub(super) struct File {
    pub path: String,
    /// The file or the whole folder that it came in, if that was added during the review.
    pub later: Option<String>,
    /// A test or a generated file, which goes wherever its code does.
    pub follows: bool,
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
    let later = triage::read_commits(repo, base, &rounds, &tests)
        .map(triage::later_work)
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
    let file = |(ChangedFile { path, .. }, uses): (&ChangedFile, _)| {
        let is_in =
            |part: &&String| *part == path || (part.ends_with('/') && path.starts_with(*part));
        let is_it = |named: &&&str| {
            path.strip_suffix(**named).is_some_and(|it| it.is_empty() || it.ends_with('/'))
        };
        File {
            path: path.clone(),
            later: later.iter().find(is_in).cloned(),
            follows: tests.role(path) != FileRole::Other || generated.has_path(path),
            arrival: (
                first_version.get(path).copied().unwrap_or(0),
                credits.first_to_touch(path).unwrap_or(0),
            ),
            findings: named.iter().filter(is_it).count(),
            uses,
        }
    };
    Ok(changed.iter().zip(uses::of(&texts(repo, changed, &generated)?)).map(file).collect())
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

/// Prose and generated files need nothing, so they are left empty.
fn texts<'a>(
    repo: &Repo,
    changed: &'a [ChangedFile],
    generated: &Generated,
) -> Result<Vec<Versions<'a>>> {
    let objects = Objects::open(repo)?;
    let is_code = |file: &&ChangedFile| {
        !generated.has_path(&file.path)
            && ![".md", ".rst", ".txt", ".adoc"].iter().any(|it| file.path.ends_with(it))
    };
    let entries =
        changed.iter().filter(is_code).flat_map(|file| [file.before, file.after]).flatten();
    let blobs: HashSet<_> =
        entries.filter(|entry| entry.is_regular()).map(|entry| entry.id).collect();
    objects.prefetch(blobs.iter().copied());
    let text = |entry: Entry| -> Result<String> {
        let bytes = blobs.contains(&entry.id).then(|| objects.read_text(entry.id)).transpose()?;
        Ok(String::from_utf8_lossy(&bytes.flatten().unwrap_or_default()).into_owned())
    };
    let versions = |file: &'a ChangedFile| {
        let before =
            if is_code(&file) { file.before.map(text).transpose()? } else { Some(String::new()) };
        Ok(Versions {
            path: &file.path,
            before,
            after: file.after.map(text).transpose()?.unwrap_or_default(),
        })
    };
    changed.iter().map(versions).collect()
}
