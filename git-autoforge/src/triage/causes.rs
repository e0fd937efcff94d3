//! The causes of looping. docs/reference/diagnosis.md has these rules as a table.

use super::facts::{CommitFacts, RoundFacts};
use super::repeats::chains;
use super::{Case, Cause, Standing};
use crate::model::{Finding, Round, Severity};
use crate::reviews::is_routine;

/// Before this round, a review is not called a loop.
pub const FIRST_ROUND: usize = 4;
/// From this round, a few serious findings no longer keep a review from being one of nits.
const LONG_REVIEW: usize = 8;
/// Less work than this is never worth a pull request of its own.
const FEWEST_LINES_TO_SPLIT: usize = 30;
/// This much is a full review's worth, wherever the findings are.
const LINES_OF_A_CHANGE: usize = 400;
/// A change may grow as much as it must while its rounds have fewer findings than this.
const FINDINGS_OF_GROWTH: usize = 3;

pub(super) struct Found {
    pub cause: Cause,
    pub reason: String,
    /// For a contradiction.
    pub dispute: Option<Dispute>,
}

/// Two sides, each of one finding or more. Dismissing either ends it.
pub(super) struct Dispute {
    /// The round in which it last showed.
    pub round: u32,
    /// The side that has had its way so far, and how.
    pub older: Vec<Finding>,
    pub standing: Standing,
    /// The side that asks for a change.
    pub newer: Vec<Finding>,
}

impl Found {
    pub fn new(cause: Cause, reason: impl Into<String>) -> Self {
        Self { cause, reason: reason.into(), dispute: None }
    }
}

pub(super) struct Rules<'a> {
    case: Case<'a>,
    commits: Option<&'a CommitFacts>,
    chains: Vec<Vec<(usize, &'a Finding)>>,
    is_at_limit: bool,
}

/// The review as it stood after one of its rounds, which is at least the fourth.
struct State<'a> {
    rules: &'a Rules<'a>,
    rounds: &'a [Round],
    /// The last three of them.
    recent: &'a [Round],
    /// One for each round, or none if no commit was read.
    facts: &'a [Option<RoundFacts>],
}

impl<'a> Rules<'a> {
    pub fn new(case: Case<'a>, commits: Option<&'a CommitFacts>, is_at_limit: bool) -> Self {
        let is_diagnosed = case.rounds.len() >= FIRST_ROUND;
        let chains = if is_diagnosed { chains(case.rounds) } else { Vec::new() };
        Self { case, commits, chains, is_at_limit }
    }

    /// The first cause that fits the first `count` rounds.
    pub fn cause_after(&self, count: usize) -> Option<Found> {
        let rounds = &self.case.rounds[..count];
        if count < FIRST_ROUND || rounds[count - 1].findings.is_empty() {
            return None;
        }
        let facts = self.commits.map_or(&[][..], |commits| &commits.rounds[..count]);
        let state = State { rules: self, rounds, recent: &rounds[count - 3..], facts };
        let rules = [
            State::scope,
            State::nits,
            State::declined_returns,
            State::reversals,
            State::recurring,
            State::fix_churn,
            State::growth,
        ];
        rules.into_iter().find_map(|rule| rule(&state))
    }
}

impl State<'_> {
    fn scope(&self) -> Option<Found> {
        let (first, latest) = self.sizes()?;
        let later = self.later_lines()?;
        // If the first version has mostly given way to other files, a split would leave a stub.
        let has_been_rewritten = (latest - later) * 2 < first;
        if later < FEWEST_LINES_TO_SPLIT || latest * 2 < first * 3 || has_been_rewritten {
            return None;
        }
        let in_files: usize = self.recent_facts().map(|facts| facts.in_files).sum();
        let in_later: usize = self.recent_facts().map(|facts| facts.in_later_files).sum();
        // A review that is dying down is left alone, unless a replan would be advised in its place.
        let goes_on = self.findings_persist() || self.rules.is_at_limit || self.growth().is_some();
        let evidence = if in_later > 0 && in_later * 4 >= in_files && goes_on {
            let total = self.recent_findings().count();
            format!("{in_later} of the {total} findings in the last three rounds")
        } else if later >= LINES_OF_A_CHANGE && later * 2 >= latest - first {
            format!("{later} of those lines")
        } else {
            return None;
        };
        let reason = format!(
            "the change has grown from {first} to {latest} lines, and {evidence} are in files that \
             came later"
        );
        Some(Found::new(Cause::Scope, reason))
    }

    /// A healthy review also ends in minor findings, but they dwindle, and it does not go on long.
    fn nits(&self) -> Option<Found> {
        let is_long = self.rounds.len() >= LONG_REVIEW;
        let (rounds, last, too_serious) = if is_long {
            (self.recent, "three", Severity::Blocker)
        } else {
            (&self.recent[1..], "two", Severity::Major)
        };
        let findings = rounds.iter().flat_map(|round| &round.findings);
        let (minor, others): (Vec<_>, Vec<_>) = findings.partition(|finding| is_routine(finding));
        let fits = minor.len() > others.len()
            && others.iter().all(|finding| finding.severity_class() < Some(too_serious))
            && self.latest().findings.iter().any(is_routine)
            && (is_long || self.findings_persist());
        let (minor, total) = (minor.len(), minor.len() + others.len());
        let reason = format!("{minor} of the {total} findings in the last {last} rounds are minor");
        fits.then(|| Found::new(Cause::Nits, reason))
    }

    fn declined_returns(&self) -> Option<Found> {
        self.open_chains().find_map(|chain| {
            let is_declined = |finding: &Finding| self.rules.case.declined.contains(&finding.id);
            let &(since, declined) = chain.iter().find(|(_, finding)| is_declined(finding))?;
            let later = chain.chunk_by(|a, b| a.0 == b.0).filter(|same| same[0].0 > since);
            let returns = later.count();
            let reason =
                format!("finding {} was declined, and has come back {returns} times", declined.id);
            // Overruling the fixer takes all the earlier ones, or the latest would seem to recur.
            let latest = chain.partition_point(|(round, _)| round + 1 < self.rounds.len());
            let [mut older, newer] = [&chain[..latest], &chain[latest..]]
                .map(|side| Vec::from_iter(side.iter().map(|(_, finding)| (*finding).clone())));
            older.sort_by_key(|finding| finding.id != declined.id);
            let (round, standing) = (self.latest().number, Standing::Declined);
            (returns >= 2).then(|| contradiction(reason, Dispute { round, older, standing, newer }))
        })
    }

    /// Once nobody objects to the latest reversal, there is nothing left to decide.
    fn reversals(&self) -> Option<Found> {
        let latest = &self.facts.last()?.as_ref()?.reversals;
        latest.iter().find_map(|later| {
            let mut newer = later.objections.clone();
            newer.retain(|finding| self.latest().findings.contains(finding));
            let round = later.asked[0].round;
            let earlier = (self.recent_facts().flat_map(|facts| &facts.reversals))
                .find(|it| it.path == later.path && it.asked[0].round < round)?;
            let reason = format!(
                "the fixes for rounds {} and {round} put back what an earlier fix had changed in \
                 {}, and finding {} is on those lines again",
                earlier.asked[0].round,
                later.path,
                newer.first()?.id
            );
            let (older, standing) = (later.asked.clone(), Standing::Followed);
            Some(contradiction(reason, Dispute { round, older, standing, newer }))
        })
    }

    fn recurring(&self) -> Option<Found> {
        let mut recent = self.rounds.len() - 3..self.rounds.len();
        let chain = self.open_chains().find(|chain| {
            recent.clone().all(|index| chain.iter().any(|(round, _)| *round == index))
        })?;
        let latest = recent.next_back()?;
        let id = &chain.iter().find(|(round, _)| *round == latest)?.1.id;
        let reason = format!("finding {id} came up in each of the last three rounds");
        Some(Found::new(Cause::Recurring, reason))
    }

    /// Reviewers look at what is new, so a remark on a fix is usual. In a loop the fixes draw
    /// several each, or all that there are, and they do not dwindle.
    fn fix_churn(&self) -> Option<Found> {
        let on_fixes: Vec<_> = self.recent_facts().map(|facts| facts.on_fixes).collect();
        let (count, total) = (on_fixes.iter().sum::<usize>(), self.recent_findings().count());
        let fewest = if count == total { 1 } else { 2 };
        let is_half = |(&count, round): (&usize, &Round)| {
            count >= fewest && count * 2 >= round.findings.len()
        };
        let in_each = on_fixes.len() == 3 && on_fixes.iter().zip(self.recent).all(is_half);
        let reason = format!(
            "{count} of the {total} findings in the last three rounds are on lines that fixes wrote"
        );
        (in_each && count * 2 > total && self.findings_persist())
            .then(|| Found::new(Cause::FixChurn, reason))
    }

    fn growth(&self) -> Option<Found> {
        let (first, latest) = self.sizes()?;
        let total = self.recent_findings().count();
        let reason = format!(
            "the change has grown from {first} to {latest} lines, and the last three rounds had \
             {total} findings"
        );
        let is_busy = self.recent.iter().all(|round| round.findings.len() >= FINDINGS_OF_GROWTH);
        // Work that came later is for a split, however little it is.
        let in_place = latest - self.later_lines()?;
        (in_place > first && in_place >= first * 3 && is_busy)
            .then(|| Found::new(Cause::Growth, reason))
    }

    /// Whether the last two rounds each have at least half as many findings as the largest.
    fn findings_persist(&self) -> bool {
        let peak = self.rounds.iter().map(|round| round.findings.len()).max().unwrap_or(0);
        self.recent[1..].iter().all(|round| round.findings.len() * 2 >= peak)
    }

    /// The lines of the first version that was read, and of the latest.
    fn sizes(&self) -> Option<(usize, usize)> {
        let mut sizes = self.facts.iter().flatten().map(|facts| facts.size);
        sizes.next().zip(sizes.next_back())
    }

    fn later_lines(&self) -> Option<usize> {
        Some(self.facts.iter().flatten().last()?.later_lines)
    }

    /// Each problem that the latest round raises, with every finding that has raised it so far.
    fn open_chains(&self) -> impl Iterator<Item = &[(usize, &Finding)]> {
        let count = self.rounds.len();
        let so_far = (self.rules.chains.iter())
            .map(move |chain| &chain[..chain.partition_point(|(round, _)| *round < count)]);
        so_far.filter(move |chain| chain.last().is_some_and(|(round, _)| round + 1 == count))
    }

    fn latest(&self) -> &Round {
        &self.rounds[self.rounds.len() - 1]
    }

    fn recent_findings(&self) -> impl Iterator<Item = &Finding> {
        self.recent.iter().flat_map(|round| &round.findings)
    }

    fn recent_facts(&self) -> impl Iterator<Item = &RoundFacts> {
        self.facts[self.facts.len().saturating_sub(3)..].iter().flatten()
    }
}

fn contradiction(reason: String, dispute: Dispute) -> Found {
    Found { dispute: Some(dispute), ..Found::new(Cause::Contradiction, reason) }
}
