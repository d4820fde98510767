//! Writes earlier versions to a scratch folder, so that a missing one is found before any file of
//! the project is touched.

use std::collections::HashMap;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::journal;
use crate::error::{Context, Error, Result};
use crate::text;
use crate::tree::disk::{self, Node, Stat};
use crate::tree::path::RelPath;
use crate::tree::version::{Change, FileKind, Id, Version};
use crate::tree::work_tree::Tree;

impl Tree {
    /// For each change, the place in `scratch` of its earlier version, if it has one.
    pub(super) fn stage(
        &self,
        changes: &[&Change],
        scratch: &Path,
    ) -> Result<Vec<Option<PathBuf>>> {
        let mut staged = vec![None; changes.len()];
        // A file that was only moved is its own earlier content, however large it is.
        let present: HashMap<Id, &RelPath> = (changes.iter())
            .filter_map(|change| {
                Some((change.after.filter(|file| file.kind.is_regular())?.id, &change.path))
            })
            .collect();
        let mut committed = Vec::new();
        let mut stored = Vec::new();
        for (at, change) in changes.iter().enumerate() {
            let Some(version) = change.before else { continue };
            let twin = present.get(&version.id).filter(|_| version.kind.is_regular());
            if version.size.is_none() && self.repo.is_some() {
                committed.push((at, &change.path, version));
            } else if let Some(twin) = twin.filter(|twin| self.is_on_disk(twin, version)) {
                let place = scratch.join(at.to_string());
                journal::copy_file(&self.on_disk(twin), &place).on_path("write", &place)?;
                staged[at] = Some(place);
            } else {
                stored.push((at, &change.path, version));
            }
        }
        let wanted: Vec<_> = stored.iter().map(|(_, path, version)| (*path, *version)).collect();
        self.read_versions(&wanted, Some(u64::MAX), &mut |asked, bytes| {
            let (at, _, version) = stored[asked];
            if let Some(bytes) = bytes {
                let place = scratch.join(at.to_string());
                write(&place, &bytes, version).on_path("write", &place)?;
                staged[at] = Some(place);
            }
            Ok(())
        })?;
        let by_repository = self.by_repository(committed.iter().map(|(_, path, _)| *path));
        for (number, (repo, group)) in by_repository.iter().enumerate() {
            let files: Vec<_> =
                group.iter().map(|(asked, inner)| (inner, committed[*asked].2)).collect();
            let places = repo.check_out(&files, &scratch.join(format!("git-{number}")))?;
            for ((asked, _), place) in group.iter().zip(places) {
                staged[committed[*asked].0] = Some(place);
            }
        }
        let mut missing = Vec::new();
        for (change, place) in changes.iter().zip(&staged) {
            match (change.before, place) {
                (Some(version), Some(place)) => self.give_mode(&change.path, version, place)?,
                (Some(_), None) => missing.push(&change.path),
                (None, _) => {}
            }
        }
        if !missing.is_empty() {
            return Err(Error::new(format!(
                "nothing was restored, because the earlier content of {} was not saved: git does not have it, and it was unreadable, above 8 MiB or one of too many uncommitted files",
                text::list(missing, 5)
            ))
            .fix("name only the other files."));
        }
        Ok(staged)
    }

    /// A commit keeps no permissions, so its version takes those of the file that it replaces.
    fn give_mode(&self, path: &RelPath, version: Version, place: &Path) -> Result<()> {
        if !version.kind.is_regular() {
            return Ok(());
        }
        if version.mode.is_none()
            && let Ok(stat @ Stat { node: Node::File(kind), .. }) =
                Stat::of_name(&self.on_disk(path))
            && kind.is_regular()
        {
            disk::set_mode(place, stat.mode, kind).on_path("write", place)?;
        }
        disk::set_mode(place, version.mode, version.kind).on_path("write", place)
    }
}

fn write(place: &Path, bytes: &[u8], version: Version) -> io::Result<()> {
    if version.kind == FileKind::Link { disk::link(bytes, place) } else { fs::write(place, bytes) }
}
