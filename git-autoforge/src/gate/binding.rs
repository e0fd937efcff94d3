//! The issues that a branch is bound to. Its commits may close only these.

use crate::git::Repo;
use crate::model::{Error, Result, TransactionId};

/// An issue's number as people write it, with or without its `#`.
pub fn issue_number(text: &str) -> Result<u64, String> {
    let number = text.trim().trim_start_matches('#').parse().ok().filter(|&number| number > 0);
    number.ok_or_else(|| format!("{text:?} is not an issue number"))
}

/// The branch that a revision such as `topic~2` or `HEAD^` starts from, if it is one.
pub fn branch_of(revision: &str, repo: &Repo) -> Result<Option<String>> {
    match revision.split(['~', '^']).next().unwrap_or_default() {
        "HEAD" | "@" | "" => Ok(repo.current_branch()?.map(|branch| branch.to_string())),
        name => Ok(Some(name.strip_prefix("refs/heads/").unwrap_or(name).to_owned())),
    }
}

/// The issues in `branch.<name>.autoforge-issue`, which may be repeated or hold a list.
pub fn configured(repo: &Repo, branch: &str) -> Result<Vec<u64>> {
    let key = format!("branch.{branch}.autoforge-issue");
    let words = repo.config_values(&key).into_iter().flat_map(|value| value.split([',', ' ']));
    let numbers = words.filter(|word| !word.is_empty()).map(issue_number);
    numbers.collect::<Result<_, _>>().map_err(|cause| {
        let key_word = crate::model::text::shell_word(&key);
        Error::usage(format!("git config {key}: {cause}"))
            .with_next(format!("git config --replace-all {key_word} NUMBER"))
    })
}

/// The issue number or task in the name of a branch that a transaction made, such as the 7 of
/// `autoforge/7-replan-<id>`.
pub fn task_name(branch: &str) -> Option<&str> {
    let (rest, id) = branch.rsplit_once('-')?;
    let stem = rest.strip_suffix("-replan").or_else(|| rest.strip_suffix("-run"))?;
    id.parse::<TransactionId>().ok().and(stem.rsplit('/').next())
}
