//! Many open pull requests at once, as `status` reads them.

use super::discussion::{Discussion, app_name};
use super::{Account, PrState, PullRequest};
use crate::model::{CommitId, PrNumber};

/// Which open pull requests to read.
pub struct Filter {
    /// A login, `app/NAME` or `@me`.
    pub author: Option<String>,
    /// It must have them all.
    pub labels: Vec<String>,
    /// The most recently updated come first.
    pub limit: usize,
}

impl Filter {
    pub(super) fn admits(&self, author: Option<&Account>, labels: &[String]) -> bool {
        let has =
            |wanted: &String| labels.iter().any(|it| it.to_lowercase() == wanted.to_lowercase());
        let is = |wanted: &String| {
            author.is_some_and(|it| app_name(&it.login).eq_ignore_ascii_case(app_name(wanted)))
        };
        self.labels.iter().all(has) && self.author.as_ref().is_none_or(is)
    }
}

pub struct Listing {
    pub numbers: Vec<PrNumber>,
    /// Whether the limit left any out.
    pub more: bool,
    /// `.autoforge.toml` on the default branch.
    pub settings_file: Option<String>,
}

/// Each discussion has all that decides a verdict. It may lack replies and checks.
pub type Survey = Vec<(PullSummary, Discussion)>;

pub struct PullSummary {
    pub number: PrNumber,
    pub url: String,
    pub title: String,
    pub body: String,
    pub branch: String,
    pub head: CommitId,
    pub base: String,
    pub state: PrState,
    pub author: Option<Account>,
}

impl From<PullRequest> for PullSummary {
    fn from(pull: PullRequest) -> Self {
        let PullRequest { number, url, title, body, branch, head, base, author, state, .. } = pull;
        let (branch, base) = (branch.to_string(), base.to_string());
        Self { number, url, title, body, branch, head, base, state, author }
    }
}
