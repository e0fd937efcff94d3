//! Names that were checked when they were made, so that they are safe in a path, a ref or an
//! argument list wherever they came from, a fetched journal included.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::Error;

macro_rules! checked_name {
    ($(#[$doc:meta])* $name:ident, $what:literal, $is_valid:expr) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(try_from = "String")]
        pub struct $name(String);

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl TryFrom<String> for $name {
            type Error = Error;

            fn try_from(text: String) -> Result<Self, Error> {
                if $is_valid(text.as_str()) {
                    Ok(Self(text))
                } else {
                    Err(Error::usage(format!("{text:?} is not {}", $what)))
                }
            }
        }

        impl FromStr for $name {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self, Error> {
                text.to_owned().try_into()
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.as_str())
            }
        }
    };
}

checked_name!(
    /// A full SHA-1 or SHA-256 object id.
    CommitId, "a full commit id", |text| is_hex(text, 40) || is_hex(text, 64)
);
checked_name!(TransactionId, "a transaction id", |text| is_hex(text, 32));
checked_name!(InvocationId, "an invocation id", |text| is_hex(text, 16));
checked_name!(
    /// One issue's whole history: `issue-7`, `pr-12` or `task-<slug>`.
    TaskId, "a task name", is_task_name
);
checked_name!(
    /// A branch without its `refs/heads/`. It may begin with a dash, so give git [`Self::to_ref`].
    BranchName, "a valid branch name", is_branch_name
);
checked_name!(
    /// One part of a split. It becomes a piece of that part's branch name.
    PartName, "a part's name: up to 40 letters, digits, - and _", is_part_name
);
checked_name!(
    /// `owner/name` on a forge.
    RepoName, "a repository name of the form OWNER/REPO", is_repo_name
);

impl CommitId {
    pub fn short(&self) -> &str {
        &self.0[..10]
    }
}

impl From<u128> for TransactionId {
    fn from(bits: u128) -> Self {
        Self(format!("{bits:032x}"))
    }
}

impl From<u64> for InvocationId {
    fn from(bits: u64) -> Self {
        Self(format!("{bits:016x}"))
    }
}

impl TaskId {
    pub fn for_issue(number: u64) -> Self {
        Self(format!("issue-{number}"))
    }

    pub fn for_pull_request(number: PrNumber) -> Self {
        Self(format!("pr-{}", number.0))
    }

    /// The task of an issue known only by a name, such as a file's.
    pub fn for_name(name: &str) -> Self {
        let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|w| !w.is_empty());
        let mut slug = words.collect::<Vec<_>>().join("-").to_ascii_lowercase();
        // Names that lose letters here would otherwise share one task, and one replan limit.
        if slug.is_empty() || slug.len() > 60 || !name.is_ascii() {
            slug.truncate(50);
            slug = format!("{slug}-{:08x}", crc32fast::hash(name.as_bytes()));
        }
        Self(format!("task-{}", slug.trim_start_matches('-')))
    }

    pub fn issue_number(&self) -> Option<u64> {
        self.0.strip_prefix("issue-")?.parse().ok()
    }
}

impl BranchName {
    pub fn to_ref(&self) -> String {
        format!("refs/heads/{}", self.0)
    }
}

impl RepoName {
    pub fn owner(&self) -> &str {
        self.0.split('/').next().unwrap_or_default()
    }

    pub fn name(&self) -> &str {
        self.0.rsplit('/').next().unwrap_or_default()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PrNumber(pub u64);

impl fmt::Display for PrNumber {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("#{}", self.0))
    }
}

fn is_hex(text: &str, length: usize) -> bool {
    text.len() == length && text.bytes().all(|b| matches!(b, b'0'..=b'9' | b'a'..=b'f'))
}

fn is_task_name(text: &str) -> bool {
    match text.split_once('-') {
        Some(("issue" | "pr", number)) => {
            number.bytes().all(|b| b.is_ascii_digit()) && number.parse::<u64>().is_ok()
        }
        Some(("task", slug)) => {
            (1..=80).contains(&slug.len())
                && slug.bytes().all(|b| matches!(b, b'0'..=b'9' | b'a'..=b'z' | b'-'))
        }
        _ => false,
    }
}

fn is_part_name(text: &str) -> bool {
    (1..=40).contains(&text.len())
        && text.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_".contains(&b))
}

fn is_branch_name(text: &str) -> bool {
    gix::validate::reference::name(format!("refs/heads/{text}").as_str().into()).is_ok()
}

fn is_repo_name(text: &str) -> bool {
    let good_part = |part: &str| {
        !matches!(part, "" | "." | "..")
            && part.bytes().all(|b| b.is_ascii_alphanumeric() || b"._-".contains(&b))
    };
    text.split_once('/').is_some_and(|(owner, name)| good_part(owner) && good_part(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_could_leave_a_folder_are_refused() {
        for name in ["task-../x", "issue-", "issue-+1", "pr-1/2", "task-", "x"] {
            assert!(name.parse::<TaskId>().is_err(), "{name}");
        }
        assert!("o/..".parse::<RepoName>().is_err());
        assert!("a/../b".parse::<BranchName>().is_err());
    }

    #[test]
    fn branch_names_follow_git() {
        for name in ["a/b", "-x", "HEAD", "@", "修复", "a.b", "a./b"] {
            assert!(name.parse::<BranchName>().is_ok(), "{name}");
        }
        for name in ["", "/a", "a/", "a//b", ".a", "a.", "a.lock/b", "a b", "a@{1", "a*", "a\x7f"] {
            assert!(name.parse::<BranchName>().is_err(), "{name}");
        }
    }

    #[test]
    fn every_name_gives_a_valid_task_of_its_own() {
        let long = "x".repeat(300);
        let names = ["Fix the Cart", "修复", "购物车", "", "a 修", "a 购", &long];
        let tasks = names.map(TaskId::for_name);
        assert_eq!(tasks[0].as_str(), "task-fix-the-cart");
        assert!(tasks.iter().all(|task| is_task_name(task.as_str())), "{tasks:?}");
        assert_eq!(tasks.iter().collect::<std::collections::HashSet<_>>().len(), names.len());
    }
}
