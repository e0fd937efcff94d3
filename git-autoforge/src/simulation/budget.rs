//! A cap on tokens, and what must hold under it.

use super::invariants::rule;
use super::storage::Entries;
use crate::journal::{Answer, Event};
use crate::model::{Budget, Cap, Resource, Usage};

const TOKENS_A_RUN: u64 = 100_000;

/// One schedule in ten has a cap, of one to three runs of an agent.
pub fn of_seed(seed: u64) -> Budget {
    let cap = (seed % 10 == 3).then(|| Cap(Some((seed / 10 % 3 + 1) * TOKENS_A_RUN)));
    cap.map(|cap| (Resource::Tokens, cap)).into_iter().collect()
}

pub fn of_command(command: &str) -> Budget {
    let cap = command.split_once("--max-tokens ").map(|(_, it)| Resource::Tokens.parse(it));
    cap.map(|cap| (Resource::Tokens, cap.unwrap())).into_iter().collect()
}

/// How an agent's run that finishes is answered.
pub fn answer() -> Answer {
    let usage = Usage { input_tokens: Some(TOKENS_A_RUN), ..Usage::default() };
    Answer { usage: Some(usage), ..Answer::succeeded("") }
}

/// A schedule has one replan, or one run with its replans, so every entry counts.
pub fn check_agent_may_start(first: &Budget, journal: &Entries) {
    let (mut cap, mut spent) = (first.get(Resource::Tokens), 0);
    for entry in &journal.list {
        match &entry.event {
            Event::Resumed(flags) => cap = flags.budget.get(Resource::Tokens).or(cap),
            Event::Answered { answer, .. } if answer.usage.is_some() => spent += TOKENS_A_RUN,
            _ => {}
        }
    }
    rule(cap.is_none_or(|cap| spent < cap), "no agent starts once a cap is reached");
}
