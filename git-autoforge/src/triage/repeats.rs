//! Which findings raise an earlier one again, in time linear in their number.
//!
//! A finding is compared only with a few candidates, which an index by file and word supplies.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use crate::model::{Finding, Round, without_replies};
use crate::reviews::{Wording, says_it_is_a_repeat};

/// How many findings the index keeps under one key. A word that many share identifies none.
const KEPT: usize = 6;
/// How many of the candidates with the most keys in common are compared in full.
const COMPARED: usize = 6;
/// The least score of a repeat that its reviewer does not call one. Chosen on real reviews.
const ALIKE: f64 = 0.475;
/// The same in a file with `MANY_PROBLEMS`, where some share their subject's words by chance.
const ALIKE_AMONG_MANY: f64 = 0.575;
const MANY_PROBLEMS: usize = 4;
/// Fixes move code, so lines this far apart are the same place.
const NEAR_LINES: u64 = 15;

/// The findings grouped by the problem they raise, each with the index of its round, oldest first.
pub fn chains(rounds: &[Round]) -> Vec<Vec<(usize, &Finding)>> {
    let mut chains: Vec<Vec<(usize, &Finding)>> = Vec::new();
    let mut index = Index::default();
    for (number, round) in rounds.iter().enumerate() {
        let mut entries = Vec::new();
        for finding in &round.findings {
            let wording = Wording::of(finding);
            let chain = index.chain_of(finding, &wording).unwrap_or(chains.len());
            chains.resize_with(chains.len().max(chain + 1), Vec::new);
            chains[chain].push((number, finding));
            entries.push(Entry { finding, wording, chain });
        }
        // Added only now, because a finding cannot repeat one of its own round.
        entries.into_iter().for_each(|entry| index.add(entry));
    }
    chains
}

struct Entry<'a> {
    finding: &'a Finding,
    wording: Wording,
    chain: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Word(u32),
    Lines(u64),
}

#[derive(Default)]
struct Index<'a> {
    entries: Vec<Entry<'a>>,
    /// The latest entries of each file under each key.
    files: HashMap<&'a str, HashMap<Key, Vec<usize>>>,
    /// The chains of each file. One problem that keeps coming back counts once.
    problems: HashMap<&'a str, HashSet<usize>>,
    /// The chain of each id, and of each id that a finding says it repeats.
    ids: HashMap<&'a str, usize>,
}

impl<'a> Index<'a> {
    fn add(&mut self, entry: Entry<'a>) {
        let Finding { id, repeats, path, line, .. } = entry.finding;
        self.ids.extend([id].into_iter().chain(repeats).map(|id| (id.as_str(), entry.chain)));
        // Without a file, words are not enough: "please see my comments" opens every round.
        let Some(path) = path else { return };
        self.problems.entry(path).or_default().insert(entry.chain);
        let file = self.files.entry(path).or_default();
        let place = line.map(|line| Key::Lines(line / NEAR_LINES));
        for key in entry.wording.words.iter().map(Key::Word).chain(place) {
            let latest = file.entry(key).or_default();
            if latest.len() == KEPT {
                latest.remove(0);
            }
            latest.push(self.entries.len());
        }
        self.entries.push(entry);
    }

    fn chain_of(&self, finding: &Finding, wording: &Wording) -> Option<usize> {
        if let Some(chain) = finding.repeats.as_deref().and_then(|id| self.ids.get(id)) {
            return Some(*chain);
        }
        let path = finding.path.as_deref()?;
        let file = self.files.get(path)?;
        let alike =
            if self.problems.get(path)?.len() < MANY_PROBLEMS { ALIKE } else { ALIKE_AMONG_MANY };
        let place = finding.line.map(|line| line / NEAR_LINES);
        let places = place.into_iter().flat_map(|it| it.saturating_sub(1)..=it + 1).map(Key::Lines);
        let mut votes = HashMap::<usize, usize>::new();
        for key in wording.words.iter().map(Key::Word).chain(places) {
            let entries = file.get(&key).map_or(&[][..], Vec::as_slice);
            let weight = if entries.len() < KEPT { KEPT * KEPT } else { 1 };
            entries.iter().for_each(|entry| *votes.entry(*entry).or_default() += weight);
        }
        let mut candidates: Vec<_> = votes.into_iter().collect();
        candidates.sort_unstable_by_key(|&(entry, votes)| Reverse((votes, entry)));
        let candidates = candidates.iter().take(COMPARED).map(|(entry, _)| &self.entries[*entry]);
        let is_declared =
            finding.raised_before || says_it_is_a_repeat(without_replies(&finding.text));
        let scored = candidates
            .filter_map(|it| Some((score(finding, wording, is_declared, alike, it)?, it.chain)));
        scored.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, chain)| chain)
    }
}

/// How alike two findings in one file are, if the later repeats the earlier. The more else they
/// have in common, the fewer words they need to share, but they always need some.
fn score(
    finding: &Finding,
    this: &Wording,
    is_declared: bool,
    alike: f64,
    earlier: &Entry<'_>,
) -> Option<f64> {
    let that = &earlier.wording;
    let is_near =
        finding.line.zip(earlier.finding.line).is_some_and(|(a, b)| a.abs_diff(b) <= NEAR_LINES);
    let shared = this.words.shared(&that.words);
    let words = this.words.similarity(&that.words);
    let names = this.identifiers.similarity(&that.identifiers);
    let title = this.title.similarity(&that.title);
    let score = words + 0.2 * names + 0.2 * title + if is_near { 0.05 } else { 0.0 };
    let shortest = this.words.count().min(that.words.count());
    let is_repeat = if is_declared && ((is_near && names > 0.0) || (shared >= 2 && score >= 0.3)) {
        true
    } else if shortest < 8 {
        // Two short remarks that differ in one word differ in their subject.
        (shared >= 4 || (shared >= 2 && shared == shortest)) && words >= 0.6
    } else {
        score >= alike
    };
    is_repeat.then_some(score)
}
