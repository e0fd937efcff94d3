//! A replan on the plain forge, which needs git alone.

mod acceptance;
mod clones;
mod design;
mod files;
mod fixing;
mod guidance;
mod hostile;
mod keep;
mod ledger;
mod limits;
mod preflight;
pub mod question;
mod rulings;
mod signing;
mod slips;
mod tasks;
mod whole;

use serde_json::Value;

use crate::support::Ran;
use crate::support::replan::Project;

/// In two halves, so that none is in this repository.
fn fake_credential() -> String {
    ["AKIA", "QZ3RT7YH2MXW5LPB"].concat()
}

fn text<'a>(document: &'a Value, field: &str) -> &'a str {
    document[field].as_str().unwrap_or_else(|| panic!("no {field} in {document:#}"))
}

impl Project {
    /// Types the command that a `--json` document names as its `next`.
    fn type_next(&self, document: &Value, flags: &[&str]) -> Ran {
        let words = shlex::split(text(document, "next")).unwrap();
        let words: Vec<_> = words.iter().map(String::as_str).chain(flags.iter().copied()).collect();
        assert_eq!(words[0], "git");
        self.try_git("work", &words[1..])
    }

    /// The remote has no ref but the two that it began with, and this clone no new branch.
    #[track_caller]
    fn assert_nothing_published(&self) {
        for (dir, under) in [("remote.git", "refs"), ("work", "refs/heads")] {
            let names = self.git(dir, &["for-each-ref", "--format=%(refname:short)", under]);
            assert_eq!(names, "main\nold", "{dir}");
        }
    }

    #[track_caller]
    fn assert_nothing_journaled(&self) {
        assert_eq!(self.git("work", &["for-each-ref", "refs/notes", "refs/autoforge"]), "");
    }

    /// Someone else adds a commit to a branch of the remote, and it is returned.
    fn push_from_elsewhere(&self, branch: &str) -> String {
        let tree = format!("{branch}^{{tree}}");
        let commit = self.git("remote.git", &["commit-tree", "-p", branch, "-m", "More", &tree]);
        self.git("remote.git", &["update-ref", &format!("refs/heads/{branch}"), &commit]);
        commit
    }
}
