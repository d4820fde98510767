//! No input makes a reader panic or break its bounds.

use std::fs;
use std::path::Path;

use notyet::check::reader::{clean, excerpt, read, read_junit};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{PROJECT, fixtures, recordings, sorted_entries};

/// Pieces of real output, spliced at any byte with random bytes between them.
fn mangled_output() -> impl Strategy<Value = Vec<u8>> {
    let mut paths = recordings();
    paths.extend(sorted_entries(&fixtures().join("junit")));
    let samples = paths.iter().map(|path| fs::read(path).unwrap()).collect::<Vec<_>>();
    let piece = (
        prop::sample::select(samples),
        any::<[prop::sample::Index; 2]>(),
        prop::collection::vec(any::<u8>(), 0..8),
    )
        .prop_map(|(sample, cuts, junk)| {
            let [keep, resume] = cuts.map(|cut| cut.index(sample.len()));
            [&sample[..keep], &junk, &sample[resume..]].concat()
        });
    prop::collection::vec(piece, 1..4).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_output_reads_as_bounded_single_lines(raw in mangled_output()) {
        let output = clean(&raw);
        prop_assert!(!output.contains(|c: char| c.is_control() && c != '\n' && c != '\t'));
        prop_assert!(excerpt(&output).len() <= 25);
        let report = read_junit(&raw, Path::new(PROJECT)).unwrap_or_default();
        for failure in read(&output, Path::new(PROJECT)).failures.iter().chain(&report.failures) {
            prop_assert!(failure.detail.len() <= 300);
            prop_assert!([&failure.id, &failure.name, &failure.detail].iter().all(|text| !text.contains('\n')));
        }
    }
}
