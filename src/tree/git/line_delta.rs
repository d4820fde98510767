//! The lines that an edit adds and removes. A rebase, a cherry-pick and a squash keep these,
//! although the commit's id and the file's content may both change.

use std::collections::{HashMap, HashSet};

use bstr::ByteSlice;
use xxhash_rust::xxh3::xxh3_64;

use super::commit::Edit;
use super::repo::Repo;
use crate::error::Result;

/// Each is a line's hash, and whether the line was added.
#[derive(Default, PartialEq)]
pub struct LineDelta(HashSet<(u64, bool)>);

impl LineDelta {
    fn of_counts(counts: HashMap<u64, i64>) -> Self {
        let changed = counts.into_iter().filter(|(_, net)| *net != 0);
        Self(changed.map(|(line, net)| (line, net > 0)).collect())
    }

    pub fn add(&mut self, other: &Self) {
        self.0.extend(&other.0);
    }

    /// An empty delta is part of nothing, since it stands for an edit that lines cannot describe.
    pub fn is_part_of(&self, whole: &Self) -> bool {
        !self.0.is_empty() && self.0.is_subset(&whole.0)
    }
}

impl Repo {
    /// One for each edit. It is empty if a side is too large to read, or no line came or went.
    pub(super) fn line_deltas(&self, edits: &[&Edit]) -> Result<Vec<LineDelta>> {
        let mut sides = Vec::new();
        let mut ids = Vec::new();
        for (position, edit) in edits.iter().enumerate() {
            for (version, sign) in [(edit.old, -1), (edit.new, 1)] {
                if let Some(version) = version {
                    sides.push((position, sign));
                    ids.push(version.id);
                }
            }
        }
        let mut counts = vec![Some(HashMap::new()); edits.len()];
        self.blobs(&ids, None, &mut |asked, blob| {
            let (position, sign) = sides[asked];
            match (blob, &mut counts[position]) {
                (Some(blob), Some(counts)) => {
                    blob.lines().for_each(|line| *counts.entry(xxh3_64(line)).or_insert(0) += sign);
                    counts.retain(|_, net| *net != 0);
                }
                (_, unknown) => *unknown = None,
            }
            Ok(())
        })?;
        Ok(counts
            .into_iter()
            .map(|counts| LineDelta::of_counts(counts.unwrap_or_default()))
            .collect())
    }
}
