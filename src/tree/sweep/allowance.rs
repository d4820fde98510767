//! How much content one sweep may copy into the state.
//!
//! Each folder of untracked files has a share of its own, so that a data set cannot use up what
//! the person's new source file needs.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, PoisonError};

use crate::text;
use crate::tree::path::RelPath;

const FILES_A_FOLDER: u64 = 10_000;
const BYTES_A_FOLDER: u64 = 128 << 20;
const UNTRACKED_FILES: u64 = 30_000;
const UNTRACKED_BYTES: u64 = 256 << 20;
const TRACKED_BYTES: u64 = 256 << 20;

#[derive(Clone, Copy, Default)]
struct Used {
    files: u64,
    bytes: u64,
}

impl Used {
    fn has_room(self, size: u64, most_files: u64, most_bytes: u64) -> bool {
        self.files < most_files && self.bytes + size <= most_bytes
    }

    fn add(&mut self, size: u64) {
        self.files += 1;
        self.bytes += size;
    }
}

#[derive(Default)]
struct Account {
    tracked: Used,
    untracked: Used,
    by_folder: BTreeMap<RelPath, Used>,
    refused: BTreeSet<RelPath>,
}

#[derive(Default)]
pub struct Allowance(Mutex<Account>);

impl Allowance {
    /// Whether a file of this size, which counts towards `folder`, may be saved.
    pub fn grants(&self, folder: RelPath, is_tracked: bool, size: u64) -> bool {
        let account = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let share = account.by_folder.entry(folder.clone()).or_default();
        if is_tracked && account.tracked.has_room(size, u64::MAX, TRACKED_BYTES) {
            account.tracked.add(size);
            return true;
        }
        let has_room = share.has_room(size, FILES_A_FOLDER, BYTES_A_FOLDER)
            && account.untracked.has_room(size, UNTRACKED_FILES, UNTRACKED_BYTES);
        if has_room {
            share.add(size);
            account.untracked.add(size);
        } else {
            account.refused.insert(folder);
        }
        has_room
    }

    /// What to tell the person, if anything was refused.
    pub fn into_notice(self) -> Option<String> {
        let refused = self.0.into_inner().unwrap_or_else(PoisonError::into_inner).refused;
        let named = |folder: &RelPath| {
            if folder.is_empty() { "./".to_owned() } else { format!("{folder}/") }
        };
        (!refused.is_empty()).then(|| {
            format!(
                "There is too much uncommitted content in {} to keep a copy of it all, so `restore` cannot bring all of it back. List it in .gitignore, or commit it.",
                text::list(refused.iter().map(named), 3)
            )
        })
    }
}

#[cfg(test)]
mod tests {
    use super::{Allowance, FILES_A_FOLDER, RelPath};

    #[test]
    fn a_full_folder_takes_nothing_from_other_folders_or_from_tracked_files() {
        let allowance = Allowance::default();
        let granted = (0..200_000).filter(|_| allowance.grants(RelPath::new("data"), false, 10));
        assert_eq!(granted.count() as u64, FILES_A_FOLDER);
        assert!(allowance.grants(RelPath::new("src"), false, 10));
        assert!(allowance.grants(RelPath::new("data"), true, 10));
        assert!(allowance.into_notice().is_some_and(|notice| notice.contains(" data/ to ")));
    }
}
