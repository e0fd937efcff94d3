//! The files and the findings that keep coming back.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use super::repeats::chains;
use crate::model::Round;
use crate::model::text::clip;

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
    for round in rounds {
        for path in round.findings.iter().filter_map(|finding| finding.path.as_deref()) {
            by_file.entry(path).or_default().push(round.number);
        }
    }
    let distinct = |mut rounds: Vec<u32>| {
        rounds.dedup();
        Some(rounds).filter(|rounds| rounds.len() > 1)
    };
    let files = by_file.into_iter().filter_map(|(path, rounds)| {
        Some(RecurringFile { path: path.into(), findings: rounds.len(), rounds: distinct(rounds)? })
    });
    let findings = chains(rounds).into_iter().filter_map(|chain| {
        let latest = chain.last()?.1;
        Some(RecurringFinding {
            rounds: distinct(chain.iter().map(|(round, _)| rounds[*round].number).collect())?,
            title: title(&latest.text),
            path: latest.path.clone(),
            ids: chain.iter().map(|(_, finding)| finding.id.clone()).collect(),
        })
    });
    let mut found = Recurring { files: files.collect(), findings: findings.collect() };
    found.files.sort_by_key(|file| Reverse((file.rounds.len(), file.findings)));
    found.findings.sort_by_key(|it| Reverse((it.rounds.len(), it.rounds.last().copied())));
    found
}

/// The first line of a finding's text.
pub fn title(text: &str) -> String {
    let first = text.lines().find(|line| line.contains(char::is_alphanumeric)).unwrap_or_default();
    clip(first.trim_start_matches(['#', ' ']).replace("**", "").trim(), 200).into_owned()
}
