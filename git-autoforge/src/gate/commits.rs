//! Checks everything that a set of commits and tags would publish.
//!
//! No text is diffed. Each new blob is searched whole, once, and only where that finds a secret are
//! the blobs that it replaced read, to learn whether the secret was there before.

use std::collections::{HashMap, HashSet};

use memchr::{memchr_iter, memmem};
use serde::Serialize;

use super::base_branch::BaseBranch;
use super::content::{Secret, secrets_in, secrets_in_file, secrets_in_stream};
use super::secrets::SecretFile;
use super::violation::fingerprint;
use super::{Action, Gate, Reference, Syntax, Violation, ViolationKind};
use crate::git::checkout::open_large_file;
use crate::git::objects::parallel;
use crate::git::objects::{self, Change, Commit, Content, ObjectId, Objects, TreeFile};
use crate::git::{Repo, Span};
use crate::model::{CommitId, RepoName, Result};

const REWRITE: &str = "remove it from that commit (removing it in a later commit is not enough)";
const REWORD: &str = "reword the message, with \"see\" or \"refs\" in place of the keyword";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rules {
    pub syntax: &'static Syntax,
    /// The only issues that may be closed. With `None` any may be, unless the keyword is negated.
    pub bound: Option<Vec<u64>>,
    /// This repository on the forge, to recognise its issues when they are named in full.
    pub home: Option<RepoName>,
    /// Whether an allow mark exempts a secret that these commits add.
    pub honour_marks: bool,
    /// The remote whose default branch has commits that are not the user's own.
    pub base_remote: Option<String>,
}

impl Rules {
    /// For an agent's commits, which close only the bound issues and cannot exempt their own secrets.
    pub fn for_candidate(syntax: &'static Syntax, bound: Vec<u64>, home: Option<RepoName>) -> Self {
        Self { syntax, bound: Some(bound), home, honour_marks: false, base_remote: None }
    }
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Report {
    /// How many were read.
    pub commits: usize,
    /// Oldest commit first.
    pub findings: Vec<Violation>,
    /// Where no issue is bound, those that the commits would close, each once.
    pub closes: Vec<Reference>,
    /// Likewise, those that they would reopen.
    pub reopens: Vec<Reference>,
}

impl Report {
    pub fn is_empty(&self) -> bool {
        self.findings.is_empty() && self.closes.is_empty() && self.reopens.is_empty()
    }

    /// Adds what another check found, which may have read some of the same commits.
    pub fn merge(&mut self, other: Self) {
        let known: HashSet<_> = self.findings.iter().cloned().collect();
        self.findings.extend(other.findings.into_iter().filter(|found| !known.contains(found)));
        self.list(other.closes.into_iter().chain(other.reopens).collect());
        self.commits += other.commits;
    }

    /// Adds each to `closes` or `reopens`, unless it is there.
    fn list(&mut self, references: Vec<Reference>) {
        let key = |reference: &Reference| (reference.action, reference.to_string());
        let mut listed: HashSet<_> = self.closes.iter().chain(&self.reopens).map(key).collect();
        for reference in references.into_iter().filter(|it| listed.insert(key(it))) {
            match reference.action {
                Action::Close => self.closes.push(reference),
                Action::Reopen => self.reopens.push(reference),
            }
        }
    }
}

/// What one commit, tag, or tagged tree or blob holds.
struct Published {
    id: ObjectId,
    tree: Option<ObjectId>,
    parent_trees: Vec<ObjectId>,
    changes: Vec<Change>,
    findings: Vec<Violation>,
    references: Vec<Reference>,
}

impl Published {
    fn empty(id: ObjectId) -> Self {
        let (parent_trees, changes, findings, references) = Default::default();
        Self { id, tree: None, parent_trees, changes, findings, references }
    }
}

/// The blobs that were searched. One that could not be read matters only if it is new.
type Searched = HashMap<Blob, Result<Vec<Secret>>>;

/// Content, and what the file's name says about it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Blob(ObjectId, Option<SecretFile>);

impl Blob {
    fn of(file: &TreeFile) -> Self {
        Self(file.id, SecretFile::at_path(&file.path))
    }
}

impl Gate {
    /// Checks the commits that `head` has and none of `published` has.
    pub fn check_commits(
        &self,
        repo: &Repo,
        published: &[CommitId],
        head: &CommitId,
        rules: &Rules,
    ) -> Result<Report> {
        let span =
            Span { tips: vec![head.into()], hidden: published.iter().map(Into::into).collect() };
        self.check_span(&Objects::open(repo)?, &span, rules)
    }

    /// Checks a range of history, whose tips may be objects of any kind.
    pub fn check_span(&self, objects: &Objects, span: &Span, rules: &Rules) -> Result<Report> {
        let Span { tips, hidden } = span;
        let (heads, mut published) = self.read_tips(objects, tips, hidden)?;
        let commits = objects.commits(&heads, hidden)?;
        let trees: HashMap<_, _> = commits.iter().map(|commit| (commit.id, commit.tree)).collect();
        let read = parallel::map(objects, &commits, 128, |objects, commit| {
            self.read_commit(objects, commit, &trees, rules)
        });
        published.extend(read.into_iter().collect::<Result<Vec<_>>>()?);
        let mut searched = self.search_new_blobs(objects, &published);

        for item in &mut published {
            let added = self.added_secrets(objects, item, &mut searched, rules)?;
            item.findings.extend(added);
            item.findings.retain(|finding| !self.allows(finding));
        }
        published.retain(|item| !(item.findings.is_empty() && item.references.is_empty()));
        let base = match rules.base_remote.as_ref().filter(|_| !published.is_empty()) {
            Some(remote) => {
                let span = Span { tips: heads, hidden: hidden.clone() };
                BaseBranch::of(objects, remote, &span, &commits)?
            }
            None => BaseBranch::default(),
        };

        let mut report = Report { commits: commits.len(), ..Report::default() };
        let mut to_list = Vec::new();
        for Published { id, findings, references, .. } in published.into_iter().rev() {
            let findings = findings.into_iter();
            let findings = findings.map(|it| Violation { commit: Some(id.to_commit_id()), ..it });
            if base.has(id) {
                report.findings.extend(findings.filter_map(|finding| base.restate(finding)));
            } else {
                report.findings.extend(findings);
                to_list.extend(references);
            }
        }
        report.list(to_list);
        Ok(report)
    }

    /// The commits among the tips, and whatever else the tips publish.
    fn read_tips(
        &self,
        objects: &Objects,
        tips: &[ObjectId],
        hidden: &[ObjectId],
    ) -> Result<(Vec<ObjectId>, Vec<Published>)> {
        let (mut heads, mut published) = (Vec::new(), Vec::new());
        let mut seen: HashSet<_> = hidden.iter().copied().collect();
        let mut seen_tags = seen.clone();
        for &tip in tips.iter().filter(|&&tip| seen.insert(tip)) {
            let (kind, id, tags) = objects.peel(tip)?;
            published.extend(tags.iter().filter(|tag| seen_tags.insert(tag.id)).map(|tag| {
                Published {
                    findings: self.secrets_in_fields(&tag.bytes, false),
                    ..Published::empty(tag.id)
                }
            }));
            let changes = match kind {
                objects::Kind::Tree => objects.changes(id, &[])?,
                objects::Kind::Blob => {
                    vec![Change { file: TreeFile { path: id.to_string(), id }, before: Vec::new() }]
                }
                objects::Kind::Commit | objects::Kind::Tag => {
                    heads.push(id);
                    continue;
                }
            };
            published.push(Published { changes, ..Published::empty(tip) });
        }
        Ok((heads, published))
    }

    fn read_commit(
        &self,
        objects: &Objects,
        commit: &Commit,
        trees: &HashMap<ObjectId, ObjectId>,
        rules: &Rules,
    ) -> Result<Published> {
        let parent_trees = commit.parents.iter().map(|parent| match trees.get(parent) {
            Some(&tree) => Ok(tree),
            None => Ok(objects.commit(*parent)?.tree),
        });
        let parent_trees = parent_trees.collect::<Result<Vec<_>>>()?;
        let mut changes = objects.changes(commit.tree, &parent_trees)?;
        changes.retain(|change| !self.allowed_paths.is_match(&change.file.path));
        changes.sort_unstable_by(|a, b| a.file.path.cmp(&b.file.path));

        let mut findings = self.secrets_in_fields(&commit.bytes, rules.honour_marks);
        for change in changes.iter().filter(|change| change.before.is_empty()) {
            let secrets = secrets_in(&self.scanner, change.file.path.as_bytes());
            findings.extend(secrets.iter().map(|secret| Violation {
                line: None,
                ..self.finding_in_file(secret, &change.file)
            }));
        }
        let message = String::from_utf8_lossy(split_message(&commit.bytes).1);
        let (refused, references) = check_references(&message, rules);
        findings.extend(refused);
        let tree = Some(commit.tree);
        Ok(Published { id: commit.id, tree, parent_trees, changes, findings, references })
    }

    /// The secrets in a commit's or a tag's own text.
    fn secrets_in_fields(&self, object: &[u8], honour_marks: bool) -> Vec<Violation> {
        let (headers, message) = split_message(object);
        let in_headers = secrets_in(&self.scanner, headers);
        let in_headers = in_headers.iter().map(|s| Violation { line: None, ..s.finding(REWRITE) });
        let in_message = secrets_in(&self.scanner, message);
        let in_message = in_message.iter().filter(|secret| !(honour_marks && secret.marked));
        in_headers.chain(in_message.map(|secret| secret.finding(REWRITE))).collect()
    }

    fn search_new_blobs(&self, objects: &Objects, published: &[Published]) -> Searched {
        let mut seen = HashSet::new();
        let files = published.iter().flat_map(|item| &item.changes).map(|change| &change.file);
        let files = files.map(|file| (&file.path, Blob::of(file)));
        let mut files: Vec<_> = files.filter(|(_, blob)| seen.insert(*blob)).collect();
        objects.prefetch(files.iter().map(|(_, blob)| blob.0));
        // A pack stores a file's older versions as deltas of its newer ones.
        files.sort_by_key(|(path, _)| *path);
        let found =
            parallel::map(objects, &files, 128, |objects, file| self.search(objects, file.1));
        files.iter().map(|(_, blob)| *blob).zip(found).collect()
    }

    fn search(&self, objects: &Objects, Blob(id, file): Blob) -> Result<Vec<Secret>> {
        objects.visit(id, |_, content| match content {
            Content::Whole(bytes) => {
                let mut secrets = secrets_in_file(&self.scanner, bytes, file);
                if let Some(mut large) = open_large_file(objects.repo(), bytes)? {
                    secrets.extend(secrets_in_stream(&self.scanner, &mut large, file)?);
                }
                Ok(secrets)
            }
            Content::Stream(stream) => secrets_in_stream(&self.scanner, stream, file),
        })
    }

    /// The secrets in an item's files that it did not inherit, in place or by moving them.
    fn added_secrets(
        &self,
        objects: &Objects,
        item: &Published,
        searched: &mut Searched,
        rules: &Rules,
    ) -> Result<Vec<Violation>> {
        let (mut candidates, mut unreadable) = (Vec::new(), Vec::new());
        for change in &item.changes {
            let mut secrets = match &searched[&Blob::of(&change.file)] {
                Ok(secrets) => secrets.clone(),
                Err(error) => {
                    unreadable.push((change.file.id, error.clone()));
                    continue;
                }
            };
            secrets.retain(|secret| {
                !(rules.honour_marks && secret.marked || self.allowed.contains(&secret.fingerprint))
            });
            if !secrets.is_empty() {
                let inherited =
                    self.fingerprints_in(objects, &change.file.path, &change.before, searched);
                secrets.retain(|secret| !inherited.contains(&secret.fingerprint));
                candidates.extend(secrets.iter().map(|s| self.finding_in_file(s, &change.file)));
            }
        }
        if candidates.is_empty() && unreadable.is_empty() {
            return Ok(candidates);
        }
        let mut replaced = Vec::new();
        for &parent in &item.parent_trees {
            replaced.extend(objects.changes(parent, item.tree.as_slice())?);
        }
        let was_moved = |id: &ObjectId| replaced.iter().any(|old| old.file.id == *id);
        if let Some((_, error)) = unreadable.into_iter().find(|(id, _)| !was_moved(id)) {
            return Err(error);
        }
        // Seen from the parent, so `before` is the file as it is now. What is still there was copied.
        for Change { file: old, before: now } in replaced {
            let had = self.fingerprints_in(objects, &old.path, &[old.id], searched);
            let has = self.fingerprints_in(objects, &old.path, &now, searched);
            candidates.retain(|it| !had.contains(&it.fingerprint) || has.contains(&it.fingerprint));
        }
        Ok(candidates)
    }

    /// An older blob that cannot be read, as in a partial clone, exempts nothing.
    fn fingerprints_in(
        &self,
        objects: &Objects,
        path: &str,
        versions: &[ObjectId],
        searched: &mut Searched,
    ) -> HashSet<String> {
        let mut fingerprints = HashSet::new();
        for blob in versions.iter().map(|&id| Blob(id, SecretFile::at_path(path))) {
            let secrets = searched.entry(blob).or_insert_with(|| self.search(objects, blob));
            fingerprints.extend(secrets.iter().flatten().map(|s| s.fingerprint.clone()));
        }
        fingerprints
    }

    fn finding_in_file(&self, secret: &Secret, file: &TreeFile) -> Violation {
        Violation { path: Some(self.redact(&file.path).into_owned()), ..secret.finding(REWRITE) }
    }
}

fn split_message(object: &[u8]) -> (&[u8], &[u8]) {
    match memmem::find(object, b"\n\n") {
        Some(gap) => (&object[..gap], &object[gap + 2..]),
        None => (object, &[]),
    }
}

/// A message's keywords: those that are refused, and those to list.
fn check_references(message: &str, rules: &Rules) -> (Vec<Violation>, Vec<Reference>) {
    let (mut refused, mut references) = (Vec::new(), Vec::new());
    let (mut line, mut counted) = (1, 0);
    for reference in rules.syntax.references(message) {
        line += memchr_iter(b'\n', &message.as_bytes()[counted..reference.span.start]).count();
        counted = reference.span.start;
        let is_among = |bound: &[u64]| {
            reference.is_in(rules.home.as_ref()) && bound.contains(&reference.number)
        };
        let (rule, why) = match &rules.bound {
            Some(_) if reference.action == Action::Reopen => {
                ("reopening-keyword", "but this change may only close its own issues")
            }
            Some(bound) if !is_among(bound) => {
                ("unbound-issue", "which is not an issue of this change")
            }
            Some(_) => continue,
            None if reference.negated => {
                ("negated-keyword", "although the message says that it does not")
            }
            None => {
                references.push(reference);
                continue;
            }
        };
        refused.push(Violation {
            kind: ViolationKind::ClosingKeyword,
            rule: rule.to_owned(),
            commit: None,
            path: None,
            line: Some(line),
            fingerprint: fingerprint(format!("{rule} {reference}").as_bytes()),
            problem: format!("it would {} {reference}, {why}", reference.action.verb()),
            remedy: REWORD,
            already_on: None,
            region: None,
        });
    }
    (refused, references)
}
