//! Thousands of seeded schedules of faults and people, against the production driver, courses,
//! hand-offs and fold. Only the forge, the workshop and the journal's store are models.
//!
//! `SIMULATION_SEEDS=17..18` runs other seeds than the usual ones.

mod chance;
mod ending;
mod hub;
mod machine;
mod network;
mod operator;
mod people;
mod plans;
mod rules;
mod storage;
mod world;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use rayon::prelude::*;

use rules::Broken;
use world::World;

const SEEDS: Range<u64> = 0..10_000;

/// States that a rule is about, each with how many schedules must get there for it to mean anything.
const TO_REACH: &[(&str, usize)] = &[];

struct Played {
    broken: Option<&'static str>,
    reached: BTreeSet<&'static str>,
    trace: Vec<String>,
}

fn play(seed: u64, traced: bool) -> Played {
    let world = RefCell::new(World::new(seed, traced));
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        let task = operator::see_it_through(&world);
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

#[test]
fn no_schedule_breaks_a_rule() {
    let seeds = chosen_seeds().unwrap_or(SEEDS);
    let played: Vec<_> = seeds.into_par_iter().map(|seed| (seed, play(seed, false))).collect();
    let (mut broken, mut reached) = (BTreeMap::<_, Vec<u64>>::new(), BTreeMap::<_, usize>::new());
    for (seed, played) in played {
        played.broken.inspect(|rule| broken.entry(*rule).or_default().push(seed));
        played.reached.into_iter().for_each(|state| *reached.entry(state).or_default() += 1);
    }
    reached.iter().for_each(|(state, count)| println!("{count:6} {state}"));

    let mut failures = Vec::new();
    for (rule, seeds) in broken {
        let failure = format!("seed {} and {} more break: {rule}", seeds[0], seeds.len() - 1);
        println!("\n{failure}\n{}", play(seeds[0], true).trace.join("\n"));
        failures.push(failure);
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
    for (state, least) in TO_REACH.iter().filter(|_| chosen_seeds().is_none()) {
        let count = reached.get(state).copied().unwrap_or(0);
        assert!(count >= *least, "only {count} schedules reach \"{state}\"");
    }
}

#[test]
fn a_seed_always_gives_the_same_schedule() {
    for seed in 0..20 {
        assert_eq!(play(seed, true).trace, play(seed, true).trace);
        assert_eq!(play(seed, true).reached, play(seed, false).reached);
    }
}
