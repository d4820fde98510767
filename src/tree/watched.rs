//! Files that a snapshot sees even if they are ignored.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::path::RelPath;
use crate::policy::{Check, Kind};
use crate::text;

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub struct Watched {
    /// At any depth, outside ignored directories.
    names: BTreeSet<String>,
    paths: BTreeSet<RelPath>,
}

fn is_same(one: &[u8], other: &[u8], ignores_case: bool) -> bool {
    if ignores_case { one.eq_ignore_ascii_case(other) } else { one == other }
}

impl Watched {
    /// Adds the files that a `protect` gives by their exact names.
    pub fn add_protected(&mut self, check: &Check) {
        if !matches!(check.kind, Kind::Protect { .. }) {
            return;
        }
        for (name, is_anchored) in check.paths.iter().filter_map(|pattern| pattern.exact_name()) {
            if is_anchored {
                self.paths.insert(RelPath::new(name));
            } else {
                self.names.insert(name.to_owned());
            }
        }
    }

    pub fn add_all(&mut self, other: &Self) {
        self.names.extend(other.names.iter().cloned());
        self.paths.extend(other.paths.iter().cloned());
    }

    pub fn add_path(&mut self, path: RelPath) {
        self.paths.insert(path);
    }

    pub(super) fn has_name(&self, name: &[u8], ignores_case: bool) -> bool {
        self.names.iter().any(|own| is_same(own.as_bytes(), name, ignores_case))
    }

    pub(super) fn has_path(&self, path: &RelPath, ignores_case: bool) -> bool {
        self.paths.iter().any(|own| is_same(own, path, ignores_case))
    }

    pub(super) fn has_below(&self, dir: &RelPath, ignores_case: bool) -> bool {
        self.paths.iter().any(|own| {
            own.get(dir.len()) == Some(&b'/') && is_same(&own[..dir.len()], dir, ignores_case)
        })
    }

    pub(super) fn fingerprint(&self) -> String {
        let names = self.names.iter().map(String::as_bytes).chain([&b"/"[..]]);
        text::digest(names.chain(self.paths.iter().map(|path| &path[..])))
    }
}
