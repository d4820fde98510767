//! Where two lists of lines or tokens differ.

use std::ops::Range;
use std::time::{Duration, Instant};

use similar::DiffOp;
use similar::algorithms::{Capture, Compact, Replace, myers};
use xxhash_rust::xxh3::xxh3_64;

/// The ranges of indexes that differ, old and new. Those at most `gap` apart are given as one.
pub fn differences(
    old: &[impl AsRef<str>],
    new: &[impl AsRef<str>],
    gap: usize,
) -> Vec<(Range<usize>, Range<usize>)> {
    let mut found: Vec<(Range<usize>, Range<usize>)> = Vec::new();
    let mut at = (0, 0);
    for op in operations(&hashes(old), &hashes(new)) {
        let end = (at.0 + op.old_range().len(), at.1 + op.new_range().len());
        match found.last_mut() {
            _ if matches!(op, DiffOp::Equal { .. }) => {}
            Some(last) if at.0 - last.0.end <= gap => {
                last.0.end = end.0;
                last.1.end = end.1;
            }
            _ => found.push((at.0..end.0, at.1..end.1)),
        }
        at = end;
    }
    found
}

fn hashes(items: &[impl AsRef<str>]) -> Vec<u64> {
    items.iter().map(|item| xxh3_64(item.as_ref().as_bytes())).collect()
}

/// One algorithm on one type, since each further pair adds tens of kilobytes to the binary.
fn operations(old: &[u64], new: &[u64]) -> Vec<DiffOp> {
    // Past the deadline the result is coarser, but still right.
    let deadline = Some(Instant::now() + Duration::from_secs(1));
    let mut hook = Compact::new(Replace::new(Capture::new()), old, new);
    let Ok(()) = myers::diff_deadline(&mut hook, old, 0..old.len(), new, 0..new.len(), deadline);
    hook.into_inner().into_inner().into_ops()
}
