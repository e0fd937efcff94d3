//! Finds what a fix has changed by itself, and whether that is more than a fix should.

use crate::git::diff::ChangedFile;
use crate::model::text::some_of;
use crate::model::{CommitId, Result};
use crate::phase::JobView;
use crate::proof::{Change, FileRole, Generated, lines_of_code};

/// A change of a few lines grows by half with almost any fix.
const LEAST_GROWTH: usize = 10;

pub struct FixWork {
    /// Without what a merge of the base has brought.
    pub own: Change,
    /// The commit of the base that it has merged, if any.
    pub merged: Option<CommitId>,
}

impl FixWork {
    pub fn read(view: JobView<'_>, head: &CommitId) -> Result<Self> {
        let (repo, start) = (&view.workspace.repo, &view.job.spec.start);
        let (mut from, mut merged) = (start.clone(), None);
        if let Some(base) = view.published(head)?.last()
            && let Some(fork) = repo.fork_point(head, base.as_str())?
            && !repo.is_ancestor(&fork, start)?
            && let Ok((both, _)) = repo.unresolved_merge(start, &fork)?
        {
            (from, merged) = (both, Some(fork));
        }
        Ok(Self { own: Change::between(repo, &from, head)?, merged })
    }
}

/// Says how a fix goes beyond its findings. Tests and generated files do not count.
pub(super) fn excess(view: JobView<'_>, head: &CommitId) -> Result<Vec<String>> {
    let (repo, spec, paths) = (&view.workspace.repo, &view.job.spec, view.workspace.test_paths()?);
    let (FixWork { own, merged }, mut excess) = (FixWork::read(view, head)?, Vec::new());

    let (context, generated) = (view.load_context()?, Generated::at(repo, &spec.base)?);
    let findings = context.findings.iter().flat_map(|it| it.path.iter().chain([&it.text]));
    let failures = context.failures.iter().map(|failure| &failure.text);
    let texts = findings.chain(failures).chain(&view.transaction.options.guidance);
    let asked = texts.map(|text| text.to_lowercase() + "\n").collect::<String>();
    let added = new_files(&own.files).filter(|path| {
        paths.role(path) == FileRole::Other && !generated.has_path(path) && !names(&asked, path)
    });
    let added: Vec<_> = added.collect();
    if !added.is_empty() {
        excess.push(format!("the fix adds files that no finding concerns: {}", some_of(&added)));
    }

    let size = |base, head| {
        let change = Change::read(repo, base, head)?;
        change.map(|change| lines_of_code(repo, &paths, &change)).transpose()
    };
    let before = size(&spec.base, &spec.start)?;
    if let Some((before, after)) = before.zip(size(merged.as_ref().unwrap_or(&spec.base), head)?)
        && after >= before + LEAST_GROWTH.max(before.div_ceil(2))
    {
        excess.push(format!("the fix grows the change from {before} to {after} lines of code"));
    }
    Ok(excess)
}

/// A file with the name or the content of one that is removed was only moved.
fn new_files(files: &[ChangedFile]) -> impl Iterator<Item = &str> {
    let removed: Vec<_> = files.iter().filter(|file| file.after.is_none()).collect();
    let is_new = move |file: &&ChangedFile| {
        let is_its_source = |old: &&ChangedFile| {
            old.before == file.after || old.path.rsplit('/').next() == file.path.rsplit('/').next()
        };
        file.before.is_none() && !removed.iter().any(is_its_source)
    };
    files.iter().filter(is_new).map(|file| file.path.as_str())
}

/// Whether a text in lower case has the file's name as a word, with or without its extension.
fn names(text: &str, path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
    let stem = name.split('.').find(|part| !part.is_empty()).unwrap_or(&name);
    let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
    text.match_indices(stem).any(|(at, _)| {
        !text[..at].ends_with(is_in_word) && !text[at + stem.len()..].starts_with(is_in_word)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_finding_concerns_a_file_that_it_names() {
        let text = "add a changelog entry, move it to src/money.py and ignore it in .gitignore";
        let paths =
            ["CHANGELOG.md", "lib/money.py", ".gitignore", "src/log.py", "src/entry_point.py"];
        assert_eq!(paths.map(|path| names(text, path)), [true, true, true, false, false]);
    }
}
