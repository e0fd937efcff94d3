//! What git, or a hook manager in its place, tells a pre-push hook.

use crate::gate::binding;
use crate::git::Repo;
use crate::git::objects::ObjectId;
use crate::model::text::clip;
use crate::model::{Error, Result};

/// One ref that a push would change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Update {
    /// A full ref, `HEAD`, `(delete)`, or any revision as it was typed.
    pub local: String,
    /// Absent for a deletion.
    pub new: Option<ObjectId>,
    pub remote: String,
    /// Absent for a new ref. It may be an object that is not here.
    pub old: Option<ObjectId>,
}

impl Update {
    pub fn remote_branch(&self) -> Option<&str> {
        self.remote.strip_prefix("refs/heads/")
    }

    pub fn local_branch(&self, repo: &Repo) -> Result<Option<String>> {
        binding::branch_of(&self.local, repo)
    }
}

pub fn parse_updates(input: &[u8]) -> Result<Vec<Update>> {
    let input = String::from_utf8_lossy(input);
    let lines = input.lines().enumerate().filter(|(_, line)| !line.trim().is_empty());
    let updates = lines.map(|(index, line)| {
        parse_line(line).ok_or_else(|| {
            let (number, line) = (index + 1, clip(line, 120));
            Error::usage(format!("line {number} of the hook's input is not from git: {line:?}"))
                .with_next("let git run this hook; to check manually, run `git autoforge check`")
        })
    });
    updates.collect()
}

fn parse_line(line: &str) -> Option<Update> {
    let id = |text: &str| text.parse().ok().map(|id: ObjectId| (!id.is_null()).then_some(id));
    // From the right, since a revision such as `main@{2 days ago}` has spaces.
    let mut fields = line.rsplitn(4, ' ');
    let (old, remote, new) = (id(fields.next()?)?, fields.next()?, id(fields.next()?)?);
    let local = fields.next().filter(|local| !local.is_empty() && !remote.is_empty())?;
    Some(Update { local: local.to_owned(), new, remote: remote.to_owned(), old })
}

/// The pre-commit framework keeps git's input to itself, and describes one ref in variables.
pub fn update_from_pre_commit(repo: &Repo) -> Result<Option<Update>> {
    let var = |name: &str| std::env::var(format!("PRE_COMMIT_{name}")).ok();
    let Some(local) = var("LOCAL_BRANCH").or_else(|| var("TO_REF")) else { return Ok(None) };
    let new = repo.span(&var("TO_REF").unwrap_or_else(|| local.clone()))?.tips.pop();
    // For a new branch its FROM_REF is only a guess at where the branch began.
    Ok(Some(Update { local, new, remote: var("REMOTE_BRANCH").unwrap_or_default(), old: None }))
}
