//! The five promises, tested as if to disprove them.
//!
//! `NOTYET_TEST_SCALE=N` multiplies the rounds of the random tests.

#[path = "../common/mod.rs"]
mod common;

mod blame_sequences;
mod bounded_state;
#[cfg(unix)]
mod demo;
mod event_sequences;
#[cfg(unix)]
mod faults;
mod git_sequences;
#[cfg(unix)]
mod inputs;
mod layers;
mod manual;
#[cfg(unix)]
mod odd_trees;
mod parsers;
mod policies;
#[cfg(unix)]
mod snapshots;
mod stored_formats;

use proptest::test_runner::{Config, RngSeed};

use common::Project;

/// Passes while `src/app` says "good".
const POLICY: &str =
    "[check.tests]\nrun = 'grep -q good src/app'\n[check.frozen]\nprotect = 'test/'\n";

fn project() -> Project {
    Project::new(POLICY, &[("src/app", "good\n"), ("test/a", "assert\n")])
}

fn rounds(quick: u32) -> u32 {
    quick * std::env::var("NOTYET_TEST_SCALE").map_or(1, |scale| scale.parse().unwrap())
}

fn seeded(quick: u32) -> Config {
    Config {
        cases: rounds(quick),
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 200,
        ..Config::default()
    }
}
