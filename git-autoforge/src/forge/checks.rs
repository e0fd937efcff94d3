//! What a commit's checks say and what a merge requires, in terms that every forge shares. Pure.

use std::sync::LazyLock;

use regex::Regex;

use super::ForgeError;
use crate::model::{BranchName, VerificationFailure};

/// A check run, a commit status, or a workflow that has no job to speak for it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Check {
    pub name: String,
    pub url: Option<String>,
    pub state: CheckState,
    /// What it says about itself. It may be empty.
    pub summary: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CheckState {
    Passed,
    Skipped,
    Failed,
    /// It is running or queued.
    Running,
    Cancelled,
    AwaitsApproval,
    /// A review bot's check says that it did not review, whether it is green or red.
    NotReviewed,
    /// The forge used a word that this program does not know.
    Unknown,
}

/// The latest result of each of a commit's checks.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Checks {
    pub all: Vec<Check>,
    /// Set if there may be more.
    pub unread: Option<Unread>,
}

/// What the base branch's rules ask of a pull request before it can be merged.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Requirements {
    /// The checks that must pass.
    pub checks: Vec<String>,
    /// Whether those are glob patterns rather than names.
    pub are_patterns: bool,
    /// Whether the reviews that the rules ask for are still to come.
    pub lacks_approval: bool,
    /// Set if there may be more.
    pub unread: Option<Unread>,
}

/// Why something could not be read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unread {
    pub why: String,
    /// False if the forge refused, as it always does for a token without the right.
    pub is_temporary: bool,
}

impl Unread {
    pub(super) fn new(what: &str, cause: &ForgeError) -> Self {
        let is_temporary = matches!(cause, ForgeError::Unanswered(_) | ForgeError::Unavailable(_));
        Self { why: format!("could not read the {what}: {cause}"), is_temporary }
    }
}

impl Check {
    /// Whether its name suggests that this app posts it, as "CodeRabbit" does `coderabbitai[bot]`.
    /// A forge does not always say who did.
    pub fn is_named_after(&self, login: &str) -> bool {
        let first_word = |text: &str| {
            let words = text.trim_start_matches('@').split(|c: char| !c.is_alphanumeric());
            words.map(str::to_lowercase).next().unwrap_or_default()
        };
        let (name, app) = (first_word(&self.name), first_word(login));
        !name.is_empty() && (name == app || app.strip_suffix("ai") == Some(&name))
    }

    /// Corrects the state of a check of one of the `reviewers`, if it says that it did not review.
    pub(super) fn read_as_a_review(mut self, reviewers: &[String]) -> Self {
        static NO_REVIEW: LazyLock<Regex> = LazyLock::new(|| {
            let pattern = concat!(
                r"(?i)\A\W*(?:\S+ +){0,4}(?:rate[ -]limited|reviews? (?:was )?(?:skipped|paused|disabled)",
                r"|(?:rate|usage|review|spend|spending) limit (?:\w+ ){0,2}(?:reached|exceeded|hit)",
                r"|(?:insufficient|out of) (?:\w+ )?(?:credits|quota)",
                r"|(?:quota|credits) (?:\w+ ){0,2}(?:reached|exceeded|exhausted))\b",
            );
            Regex::new(pattern).expect("the pattern is valid")
        });
        let has_ended =
            matches!(self.state, CheckState::Passed | CheckState::Skipped | CheckState::Failed);
        if has_ended
            && reviewers.iter().any(|login| self.is_named_after(login))
            && NO_REVIEW.is_match(&self.summary)
        {
            self.state = CheckState::NotReviewed;
        }
        self
    }

    pub(super) fn failure(&self, commit: &str) -> Option<VerificationFailure> {
        let text = if self.summary.is_empty() { "failure" } else { &self.summary };
        (self.state == CheckState::Failed).then(|| VerificationFailure {
            name: self.name.clone(),
            commit: Some(commit.into()),
            text: text.into(),
            url: self.url.clone(),
        })
    }
}

impl Requirements {
    pub(super) fn unread(base: &BranchName, cause: &ForgeError) -> Self {
        Self { unread: Some(Unread::new(&format!("rules of {base}"), cause)), ..Self::default() }
    }

    /// Whether `check` is one that an entry of [`Self::checks`] asks for.
    pub fn is_meant(&self, required: &str, check: &Check) -> bool {
        let matches = |glob: globset::Glob| glob.compile_matcher().is_match(&check.name);
        required == check.name
            || (self.are_patterns && globset::Glob::new(required).is_ok_and(matches))
    }
}

/// Keeps one run of each check, given oldest first. Runs are of one check if they have the same
/// name and `Source`. The newest counts, except that a run that tested nothing hides no failure.
pub(super) fn latest<Source: PartialEq>(
    runs: impl IntoIterator<Item = (Source, Check)>,
) -> Vec<(Source, Check)> {
    let mut kept: Vec<(Source, Check)> = Vec::new();
    for (source, run) in runs {
        match kept.iter_mut().find(|(other, known)| *other == source && known.name == run.name) {
            None => kept.push((source, run)),
            Some((_, known)) => match (known.state, run.state) {
                (_, CheckState::Skipped) | (CheckState::Failed, CheckState::Cancelled) => {}
                _ => *known = run,
            },
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::CheckState::*;
    use super::*;

    fn check(name: &str, state: CheckState, summary: &str) -> Check {
        Check { name: name.into(), url: None, state, summary: summary.into() }
    }

    #[test]
    fn a_later_run_replaces_an_earlier_one_unless_it_tested_nothing() {
        for (runs, expected) in [
            (&[Failed, Passed][..], Passed),
            (&[Failed, Running], Running),
            (&[Passed, Failed], Failed),
            (&[Failed, Skipped], Failed),
            (&[Failed, Cancelled, Skipped], Failed),
            (&[Cancelled, Skipped], Cancelled),
            (&[Passed, Cancelled], Cancelled),
            (&[Skipped, Passed], Passed),
        ] {
            let kept = latest(runs.iter().map(|state| ((), check("test", *state, ""))));
            assert_eq!(kept, [((), check("test", expected, ""))], "{runs:?}");
        }
    }

    #[test]
    fn only_a_review_bot_can_say_that_it_did_not_review() {
        let reviewers = ["coderabbitai[bot]".into(), "cursor[bot]".into()];
        for (name, state, summary, expected) in [
            ("CodeRabbit", Passed, "Review rate limited", NotReviewed),
            ("CodeRabbit", Failed, "Insufficient review credits", NotReviewed),
            ("CodeRabbit", Passed, "Review skipped: draft pull request", NotReviewed),
            ("Cursor Bugbot", Failed, "Bugbot usage limit reached", NotReviewed),
            ("CodeRabbit", Passed, "Review completed", Passed),
            ("Cursor Bugbot", Failed, "2 bugs\n\nThe login is not rate limited", Failed),
            ("api tests", Failed, "Rate limit exceeded", Failed),
            ("code", Failed, "Rate limit exceeded", Failed),
        ] {
            let read = check(name, state, summary).read_as_a_review(&reviewers);
            assert_eq!(read.state, expected, "{name}: {summary}");
        }
    }
}
