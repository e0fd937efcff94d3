//! The files and the findings that keep coming back.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use serde::Serialize;

use crate::evidence::without_replies;
use crate::model::text::clip;
use crate::model::{Finding, Round};

/// What came up in more than one round, the most persistent first.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Recurring {
    pub files: Vec<RecurringFile>,
    pub findings: Vec<RecurringFinding>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct RecurringFile {
    pub path: String,
    pub rounds: Vec<u32>,
    /// How many findings it had in all.
    pub findings: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct RecurringFinding {
    /// The first line of its latest wording.
    pub title: String,
    pub path: Option<String>,
    pub rounds: Vec<u32>,
    pub ids: Vec<String>,
}

pub fn recurring(rounds: &[Round]) -> Recurring {
    let mut by_file = BTreeMap::<&str, Vec<u32>>::new();
    let mut chains: Vec<Vec<Indexed>> = Vec::new();
    for indexed in rounds.iter().flat_map(indexed) {
        if let Some(path) = &indexed.finding.path {
            by_file.entry(path).or_default().push(indexed.round);
        }
        let repeated =
            |earlier: &Indexed| earlier.round < indexed.round && indexed.repeats(earlier);
        match chains.iter_mut().find(|chain| chain.iter().any(repeated)) {
            Some(chain) => chain.push(indexed),
            None => chains.push(vec![indexed]),
        }
    }
    let distinct = |mut rounds: Vec<u32>| {
        rounds.dedup();
        Some(rounds).filter(|rounds| rounds.len() > 1)
    };
    let files = by_file.into_iter().filter_map(|(path, rounds)| {
        Some(RecurringFile { path: path.into(), findings: rounds.len(), rounds: distinct(rounds)? })
    });
    let findings = chains.iter().filter_map(|chain| {
        let latest = chain.last()?.finding;
        Some(RecurringFinding {
            rounds: distinct(chain.iter().map(|it| it.round).collect())?,
            title: title(&latest.text),
            path: latest.path.clone(),
            ids: chain.iter().map(|it| it.finding.id.clone()).collect(),
        })
    });
    let mut found = Recurring { files: files.collect(), findings: findings.collect() };
    found.files.sort_by_key(|file| Reverse((file.rounds.len(), file.findings)));
    found.findings.sort_by_key(|it| Reverse((it.rounds.len(), it.rounds.last().copied())));
    found
}

/// A finding of the latest round that the two rounds before it had too.
pub fn in_each_of_the_last_three(rounds: &[Round]) -> Option<&Finding> {
    let [first, second, third] =
        rounds.last_chunk::<3>()?.each_ref().map(|round| indexed(round).collect::<Vec<_>>());
    let persistent = third.iter().find(|latest| {
        let mut before = second.iter().filter(|middle| latest.repeats(middle));
        before.any(|middle| first.iter().any(|it| middle.repeats(it) || latest.repeats(it)))
            // A reviewer may name the first appearance each time, and not the previous one.
            || first.iter().any(|it| latest.repeats(it) && second.iter().any(|m| m.repeats(it)))
    });
    persistent.map(|indexed| indexed.finding)
}

struct Indexed<'a> {
    finding: &'a Finding,
    round: u32,
    words: HashSet<String>,
}

fn indexed(round: &Round) -> impl Iterator<Item = Indexed<'_>> {
    round.findings.iter().map(|finding| Indexed {
        finding,
        round: round.number,
        words: words(finding),
    })
}

impl Indexed<'_> {
    /// The reviewer says so, or the file is the same and so are most of the words. With no file,
    /// words alone are not enough: "please see my comments" opens every round.
    fn repeats(&self, earlier: &Self) -> bool {
        let (this, that) = (self.finding, earlier.finding);
        if this.repeats.as_ref().is_some_and(|id| *id == that.id || this.repeats == that.repeats) {
            return true;
        }
        if this.path.is_none() || this.path != that.path {
            return false;
        }
        let shared = self.words.intersection(&earlier.words).count();
        let mean = (self.words.len() + earlier.words.len()) as f64 / 2.0;
        // Two short remarks that differ in one word differ in their subject.
        let enough =
            shared >= 4 || (shared >= 2 && shared == self.words.len().min(earlier.words.len()));
        enough && shared as f64 >= 0.6 * mean
    }
}

const FILLER: &str = "a again an and are as at be but by can consider for from has have here if in \
    is it its not of on or please should so still that the then there this to was when which will with";

/// The words that carry a finding's meaning: none from replies, code blocks, links or its place.
fn words(finding: &Finding) -> HashSet<String> {
    let prose = without_replies(&finding.text).split("```").step_by(2);
    let is_place = |token: &&str| {
        token.contains("://") || finding.path.as_ref().is_some_and(|path| token.contains(path))
    };
    let tokens = prose.flat_map(str::split_whitespace).filter(|token| !is_place(token));
    let mut words = HashSet::new();
    for word in tokens.flat_map(|token| token.split(|c: char| !c.is_alphanumeric() && c != '_')) {
        let word = word.trim_matches('_').to_lowercase();
        // Chinese and Japanese put no spaces between words, so pairs of characters are used.
        if word.contains(|c| ('\u{3040}'..='\u{9fff}').contains(&c)) {
            words.extend(word.chars().zip(word.chars().skip(1)).map(|(a, b)| format!("{a}{b}")));
        } else if !word.is_empty() && !FILLER.split(' ').any(|filler| filler == word) {
            words.insert(word.strip_suffix('s').unwrap_or(&word).to_owned());
        }
    }
    words
}

fn title(text: &str) -> String {
    let first = text.lines().find(|line| line.contains(char::is_alphanumeric)).unwrap_or_default();
    clip(first.trim_start_matches(['#', ' ']).replace("**", "").trim(), 200).into_owned()
}
