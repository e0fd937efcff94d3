//! What is known of a run's fix, in words. Pure.
//!
//! These texts are published, so they hold no test output.

use super::description::{code, excused, inert};
use super::proof_summary::counts_of;
use crate::journal::{Candidate, Check, CheckedFinding, Gap, Job, OldTestResult, Proof};
use crate::ui::one_line;

/// Of the excused tests in a comment. The journal has them all.
const MOST_BYTES: usize = 30_000;

#[derive(Clone, Copy)]
pub struct FixSummary<'a> {
    pub job: &'a Job,
    pub candidate: &'a Candidate,
    pub proof: &'a Proof,
}

impl<'a> FixSummary<'a> {
    /// `None` unless the job is a fix that has been tested.
    pub fn of(job: &'a Job) -> Option<Self> {
        let proof = job.proof.as_ref().filter(|_| job.is_fix())?;
        Some(Self { job, candidate: job.candidate()?, proof })
    }

    /// For the reply in a finding's thread.
    pub fn label(self, id: &str) -> Option<String> {
        let CheckedFinding { check, test, reason, .. } =
            self.proof.findings.iter().find(|finding| finding.id == id)?;
        let test = code(test.as_deref().unwrap_or_default());
        let (reason, before) = (inert(reason.as_deref().unwrap_or_default()), &self.job.spec.start);
        Some(match check {
            Check::Proven => {
                format!("It is **proven**: {test} fails on {before}, and passes with the fix.")
            }
            Check::Passing => {
                format!(
                    "It is **passing**: {test} passes with the fix. That is no proof: {reason}."
                )
            }
            Check::Claimed => format!("It is only **claimed**: {reason}."),
        })
    }

    /// Says where it goes beyond its findings, and what the user chose to leave unchecked.
    pub fn remarks(self) -> impl Iterator<Item = &'a str> {
        let is_in_doubt = !self.proof.old_tests_that(OldTestResult::Skipped).is_empty();
        let unchecked = (is_in_doubt && self.proof.gaps.contains(&Gap::NotSetUp)).then_some(
            "some tests do not pass with the fix, and could not be run on the code before it",
        );
        self.candidate.excess.iter().map(String::as_str).chain(unchecked)
    }

    /// A comment with what a reviewer should look at, if there is anything.
    pub fn notice(self) -> Option<String> {
        let remarks: String =
            self.remarks().map(|text| format!("- {}\n", inert(&one_line(text)))).collect();
        let mut parts = Vec::from_iter((!remarks.is_empty()).then_some(remarks));
        let (lines, mut list) = (excused(self.proof), String::new());
        for (shown, line) in lines.iter().enumerate() {
            if list.len() + line.len() > MOST_BYTES {
                list += &format!("\nThe other {} are in the journal.\n", lines.len() - shown);
                break;
            }
            list += line;
        }
        parts.extend((!list.is_empty()).then(|| {
            format!("These tests passed before it and do not now. The reasons are the fixer's:\n\n{list}")
        }));
        let opening = format!("Autoforge's fix in {} needs a closer look.", self.candidate.head);
        (!parts.is_empty()).then(|| format!("{opening}\n\n{}", parts.join("\n").trim_end()))
    }

    /// For a terminal: labels, each with one line.
    pub fn lines(self) -> Vec<(&'static str, String)> {
        let checks: Vec<_> = self.proof.findings.iter().map(|finding| finding.check).collect();
        let findings = (!checks.is_empty()).then(|| ("Findings", counts_of(&checks)));
        let explained = self.proof.old_tests_that(OldTestResult::Explained).into_iter();
        let explained =
            explained.map(|(test, reason)| ("Explained", one_line(&format!("{test}: {reason}"))));
        let remarks = self.remarks().map(|text| ("Note", one_line(text)));
        findings.into_iter().chain(explained).chain(remarks).collect()
    }
}
