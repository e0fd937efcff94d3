//! Thousands of seeded schedules of faults and people, against the production driver, decisions,
//! hand-offs and fold. Only the engine's ports and the journal's store are models. `scenarios/` tells
//! named stories on the same models.
//!
//! `SIMULATION_SEEDS=17..18` runs other seeds than the usual ones.

mod base;
mod budget;
mod faults;
mod final_invariants;
mod follow_up;
mod forge;
mod invariants;
mod machine;
mod network;
mod people;
mod planner;
mod plans;
mod proof;
mod replies;
mod scenarios;
mod script;
mod split;
mod steering;
mod storage;
mod undo;
mod user;
mod waiting;
mod world;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use rayon::prelude::*;

use crate::journal::TransactionKind;
use invariants::Broken;
use world::World;

struct Played {
    broken: Option<&'static str>,
    reached: BTreeSet<&'static str>,
    trace: Vec<String>,
}

fn play(kind: TransactionKind, seed: u64, traced: bool) -> Played {
    let world = RefCell::new(World::new(kind, seed, traced));
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        let task = user::run_to_the_end(&world);
        world.borrow_mut().check_ending(&task);
        if seed.is_multiple_of(50) {
            world.borrow().check_round_trip();
        }
    }));
    let World { setup, reached, trace, .. } = world.into_inner();
    Played {
        broken: outcome
            .err()
            .map(|cause| cause.downcast::<Broken>().map_or("nothing panics", |broken| broken.0)),
        reached,
        trace: trace.map(|trace| [vec![format!("{setup:?}")], trace].concat()).unwrap_or_default(),
    }
}

fn chosen_seeds() -> Option<Range<u64>> {
    let text = std::env::var("SIMULATION_SEEDS").ok()?;
    let (from, to) = text.split_once("..").expect("SIMULATION_SEEDS is FROM..TO");
    Some(from.parse().unwrap()..to.parse().unwrap())
}

/// `to_reach` has a count and a state on each line. A rule means nothing unless enough schedules
/// get to the states that it is about.
fn explore(kind: TransactionKind, schedules: u64, to_reach: &str) {
    let seeds = chosen_seeds().unwrap_or(0..schedules);
    let played: Vec<_> =
        seeds.into_par_iter().map(|seed| (seed, play(kind, seed, false))).collect();
    let (mut broken, mut reached) = (BTreeMap::<_, Vec<u64>>::new(), BTreeMap::<_, usize>::new());
    for (seed, played) in played {
        played.broken.inspect(|rule| broken.entry(*rule).or_default().push(seed));
        played.reached.into_iter().for_each(|state| *reached.entry(state).or_default() += 1);
    }
    reached.iter().for_each(|(state, count)| println!("{count:6} {state}"));

    let mut failures = Vec::new();
    for (rule, seeds) in broken {
        let failure = format!("seed {} and {} more break: {rule}", seeds[0], seeds.len() - 1);
        println!("\n{failure}\n{}", play(kind, seeds[0], true).trace.join("\n"));
        failures.push(failure);
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
    for line in to_reach.lines().filter(|_| chosen_seeds().is_none()) {
        let (least, state) = line.trim().split_once(' ').unwrap();
        let count = reached.get(state).copied().unwrap_or(0);
        assert!(count >= least.parse().unwrap(), "only {count} schedules reach {state:?}");
    }
}

#[test]
fn no_replan_breaks_a_rule() {
    explore(TransactionKind::Replan, 10_000, include_str!("reach/replan.txt"));
}

#[test]
fn no_split_breaks_a_rule() {
    explore(TransactionKind::Split, 2_000, include_str!("reach/split.txt"));
}

#[test]
fn no_run_breaks_a_rule() {
    explore(TransactionKind::Run, 2_500, include_str!("reach/run.txt"));
}

#[test]
fn a_seed_always_gives_the_same_schedule() {
    for (kind, seed) in
        [TransactionKind::Replan, TransactionKind::Run].into_iter().cycle().zip(0..20)
    {
        assert_eq!(play(kind, seed, true).trace, play(kind, seed, true).trace);
        assert_eq!(play(kind, seed, true).reached, play(kind, seed, false).reached);
    }
}
