//! What is known of a replacement, in words: what was run, what was judged, what is only claimed. Pure.
//!
//! These lines are published, so they hold no test output.

use std::collections::{HashMap, HashSet};

use crate::journal::{
    Audit, Check, Concern, Effect, Gap, Job, OldTestFile, OldTestResult, Proof, Size, Transaction,
};
use crate::model::CommitId;
use crate::model::text::{clip, counted};
use crate::ui::one_line;

const MOST_LISTED: usize = 10;

#[derive(Clone, Copy)]
pub struct ProofSummary<'a> {
    transaction: &'a Transaction,
    job: &'a Job,
    head: &'a CommitId,
    pub proof: &'a Proof,
    audit: Option<&'a Audit>,
    /// Whether the pull request has moved on from the commit that was tested.
    pub is_outdated: bool,
}

impl<'a> ProofSummary<'a> {
    /// `None` until a replacement has been tested.
    pub fn of(transaction: &'a Transaction) -> Option<Self> {
        let job = transaction.main_job().filter(|job| !job.is_fix())?;
        let (head, proof) = (&job.candidate()?.head, job.proof.as_ref()?);
        Some(Self { transaction, job, head, proof, audit: job.audit.as_ref(), is_outdated: false })
    }

    pub fn head(self) -> &'a CommitId {
        self.head
    }

    /// The objections of a person who has checked their own work count, but that is no audit.
    pub fn independent_audit(self) -> Option<&'a Audit> {
        self.audit.filter(|_| !(self.job.by_hand && self.is_audited_by_hand()))
    }

    fn is_audited_by_hand(self) -> bool {
        let last = self.transaction.jobs.last();
        last.is_some_and(|job| job.is_audit() && job.by_hand)
    }

    /// What speaks against publishing. With `required`, a finding that is not proven does too.
    pub fn objections(self, required: bool) -> Vec<String> {
        let (proof, mut objections) = (self.proof, Vec::new());
        let mut list = |what: &str, items: Vec<&String>| {
            objections.extend((!items.is_empty()).then(|| format!("{what}: {}", some_of(&items))));
        };
        let failed = proof.old_tests_that(OldTestResult::Failed);
        list(
            "old tests fail, with no explanation",
            failed.iter().map(|(label, _)| label).collect(),
        );
        list("the agent left findings unresolved", proof.unresolved().collect());
        let audited = self.audit.iter().flat_map(|audit| &audit.findings);
        let open = audited.filter(|it| !it.resolved);
        list("the audit finds these not resolved", open.map(|it| &it.finding).collect());
        list("the audit objects", self.audit.iter().flat_map(|audit| &audit.missing).collect());
        if required {
            let audited = self.independent_audit().into_iter().flat_map(|audit| &audit.findings);
            let passed = audited.filter(|it| it.resolved).map(|it| &it.finding);
            let (checks, passed) = (self.checks(), HashSet::<_>::from_iter(passed));
            let is_unproven =
                |id: &&String| checks.get(id) != Some(&Check::Proven) && !passed.contains(id);
            let unproven = self.job.spec.finding_ids.iter().filter(is_unproven);
            list("findings are neither proven nor passed by an audit", unproven.collect());
        }
        let unfinished =
            self.audit.filter(|audit| !audit.turned_off).and_then(|it| it.unfinished.as_ref());
        objections.extend(
            unfinished.map(|why| {
                format!("the auditor gave no judgement: {}", clip(&one_line(why), 1200))
            }),
        );
        if !self.independent_audit().is_some_and(Audit::passed) {
            objections.extend(self.copy());
            objections.extend(proof.fails_like_the_base.then(|| {
                "it fails every old test that the base fails too, so it may not do what the old change did".into()
            }));
        }
        objections
    }

    /// The objections that the user published it in spite of.
    pub fn set_aside(self) -> Vec<String> {
        let required = self.transaction.waived.iter().rev().find_map(|concern| match concern {
            Concern::Objections { head, required, .. } if head == self.head => Some(*required),
            _ => None,
        });
        // Without a waiver, objections that remain were passed over by turning the proof off.
        self.objections(required.unwrap_or(false))
    }

    /// A copy is no objection if its tests prove that it has dealt with every finding.
    fn copy(self) -> Option<String> {
        let (likeness, findings) = (&self.proof.likeness, &self.proof.findings);
        if !findings.is_empty() && findings.iter().all(|finding| finding.check == Check::Proven) {
            return None;
        }
        match (likeness.copied, &likeness.same_as) {
            (Some(percent), _) if likeness.is_mostly_copied() => Some(format!(
                "it is a copy: {percent}% of its new lines are from one version of the old change"
            )),
            (_, same) => same.as_ref().map(|it| {
                format!("it is a copy: its code is that of {}, which was reviewed", it.short())
            }),
        }
    }

    fn checks(self) -> HashMap<&'a String, Check> {
        self.proof.findings.iter().map(|finding| (&finding.id, finding.check)).collect()
    }

    /// For a terminal: the summary, with what a person should look at.
    pub fn lines(self) -> Vec<(&'static str, String)> {
        let tests = [("Explained", OldTestResult::Explained), ("Flaky", OldTestResult::Flaky)];
        let tests = tests.into_iter().flat_map(|(label, result)| {
            let tests = self.proof.old_tests_that(result).into_iter();
            tests.map(move |(test, reason)| (label, one_line(&format!("{test}: {reason}"))))
        });
        let dropped = Vec::from_iter(&self.proof.likeness.dropped);
        let dropped = (!dropped.is_empty()).then(|| ("Only in the old change", some_of(&dropped)));
        let objections = self.set_aside().into_iter().map(|text| ("Objection", text));
        let commit = self
            .is_outdated
            .then(|| ("Checked on", format!("{}, which is not the head", self.head.short())));
        commit
            .into_iter()
            .chain(objections)
            .chain(self.summary())
            .chain(tests)
            .chain(dropped)
            .collect()
    }

    /// Labels, each with one line of our own words.
    pub fn summary(self) -> Vec<(&'static str, String)> {
        let mut lines = vec![
            ("Validation", self.validation()),
            ("Old tests", self.old_tests()),
            ("Findings", self.findings()),
            ("Audit", self.audit()),
            ("Size", self.size()),
        ];
        lines.extend(self.proof.gaps.iter().map(|gap| ("Not checked", describe(*gap).to_owned())));
        lines.extend(self.proof.from_ci.then(|| {
            (
                "Source",
                "the word of the CI job that also ran the agent; nothing was run again".into(),
            )
        }));
        lines
    }

    fn validation(self) -> String {
        let passed = self.job.current_attempt().iter().filter(|it| it.succeeded());
        let on_head = passed.filter(
            |it| matches!(&it.effect, Effect::Command { commit, .. } if commit == self.head),
        );
        match on_head.count() {
            0 => "no command is configured".into(),
            count => format!("{} passed", counted(count, "command")),
        }
    }

    fn old_tests(self) -> String {
        let count = |result| self.proof.old_tests_that(result).len();
        let files = &self.proof.old_tests;
        let (all, skipped) = (
            files.iter().map(|file| file.entries().len()).sum::<usize>(),
            count(OldTestResult::Skipped),
        );
        let is_whole = |file: &OldTestFile| file.tests.iter().all(|test| test.name == file.path);
        let noun = if files.iter().all(is_whole) { "file" } else { "test" };
        let nothing_ran =
            [Gap::NoTestCommand, Gap::OutsidersCode].iter().any(|it| self.proof.gaps.contains(it));
        let first = match all - skipped {
            0 if self.proof.gaps.contains(&Gap::NoCommonHistory) => return "not known".into(),
            0 if all == 0 => {
                return "the old change has none, and this one edits none of the base's".into();
            }
            0 if nothing_ran => "none was run".into(),
            0 => "none counts".into(),
            run => format!("{} of {} passed", count(OldTestResult::Passed), counted(run, noun)),
        };
        let others = [
            (count(OldTestResult::Flaky), "flaky"),
            (count(OldTestResult::Failed), "failed"),
            (count(OldTestResult::Explained), "failed and explained by the agent"),
            (skipped, "skipped"),
        ];
        [first].into_iter().chain(non_zero(others)).collect::<Vec<_>>().join(", ")
    }

    fn findings(self) -> String {
        let (checks, ids) = (self.checks(), &self.job.spec.finding_ids);
        let unresolved: HashSet<_> = self.proof.unresolved().collect();
        let check = |id| checks.get(id).copied().unwrap_or(Check::Claimed);
        let resolved: Vec<_> =
            ids.iter().filter(|id| !unresolved.contains(id)).map(check).collect();
        if ids.is_empty() {
            return "there were none".into();
        }
        [counts_of(&resolved)]
            .into_iter()
            .chain(non_zero([(unresolved.len(), "unresolved")]))
            .collect::<Vec<_>>()
            .join(", ")
    }

    fn audit(self) -> String {
        let who = if self.is_audited_by_hand() { "a person" } else { "a second agent" };
        match self.independent_audit() {
            None if self.audit.is_some() => "none; the author has checked their own work".into(),
            None => "none".into(),
            Some(audit) if audit.unfinished.is_some() => "started, but it gave no judgement".into(),
            Some(audit) => format!(
                "{who} judged {} of {} resolved, with {}",
                audit.findings.iter().filter(|it| it.resolved).count(),
                counted(audit.findings.len(), "finding"),
                match audit.missing.len() {
                    0 => "no other objection".into(),
                    count => counted(count, "other objection"),
                }
            ),
        }
    }

    fn size(self) -> String {
        let likeness = &self.proof.likeness;
        let lines = |size: Size| format!("+{} -{}", size.added, size.removed);
        let old =
            likeness.old_size.map(|old| format!(", against {} in the old change", lines(old)));
        let apart =
            if self.transaction.plan.kept().is_some() { ", outside the kept paths," } else { "" };
        let copied = likeness
            .copied
            .map(|percent| format!("; {percent}% of its new code{apart} is copied from there"));
        format!(
            "{} lines{}{}",
            lines(likeness.size),
            old.unwrap_or_default(),
            copied.unwrap_or_default()
        )
    }
}

pub fn counts_of(checks: &[Check]) -> String {
    let [proven, passing, claimed] = [Check::Proven, Check::Passing, Check::Claimed]
        .map(|wanted| checks.iter().filter(|check| **check == wanted).count());
    format!("{proven} proven, {passing} passing, {claimed} only claimed")
}

fn describe(gap: Gap) -> &'static str {
    match gap {
        Gap::OutsidersCode => {
            "the old code was not run, as its author is not known to have write access"
        }
        Gap::NoCommonHistory => "the old change could not be compared, as the clone is too shallow",
        Gap::NoTestCommand => "some tests were not run, as no command is set that runs them alone",
        Gap::OnlyExitStatus => {
            "which tests ran, as only an exit status was seen; that proves no finding"
        }
        Gap::NotSetUp => {
            "the old tests on the old head or the base, as validation.setup failed there"
        }
        Gap::TooManyOldCommits => "tests were run on only three of the reviewed commits",
    }
}

fn non_zero<const N: usize>(counts: [(usize, &str); N]) -> impl Iterator<Item = String> {
    counts
        .into_iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, what)| format!("{count} {what}"))
}

fn some_of(items: &[&String]) -> String {
    let shown: Vec<_> = items
        .iter()
        .take(MOST_LISTED)
        .map(|item| clip(&one_line(item), 160).into_owned())
        .collect();
    let shown = clip(&shown.join(", "), 400).into_owned();
    match items.len().saturating_sub(MOST_LISTED) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}
