//! One request to restore: what stands in its way, and the order of its steps.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::journal::{self, Journal};
use crate::error::{Context, Error, Result};
use crate::store;
use crate::tree::disk::{self, Node, Stat};
use crate::tree::pack::Snapshot;
use crate::tree::path::RelPath;
use crate::tree::record::Entry;
use crate::tree::version::{Change, FileKind};
use crate::tree::work_tree::Tree;

pub struct Undone {
    pub change: Change,
    pub outcome: Undoing,
}

/// `kept` is a copy of what stood there.
pub enum Undoing {
    Restored {
        kept: Option<PathBuf>,
    },
    Removed {
        kept: PathBuf,
    },
    /// It only looks created: it was there before, and was ignored then.
    Spared,
}

fn refusal(why: String) -> Error {
    Error::new(format!("nothing was restored, because {why}"))
}

impl Tree {
    /// Makes each path what it was before its change. `now` is a snapshot that was just taken.
    /// What is replaced or removed is copied below `keep_in` first.
    /// Removals are listed first.
    pub fn restore(
        &self,
        changes: &[Change],
        now: Snapshot,
        keep_in: &Path,
    ) -> Result<Vec<Undone>> {
        let mut undone = Vec::new();
        let mut wanted = Vec::new();
        let entries = self.pack.entries(now, changes.iter().map(|change| &change.path))?;
        for (change, entry) in changes.iter().zip(entries) {
            if self.was_only_revealed(change, entry)? {
                undone.push(Undone { change: change.clone(), outcome: Undoing::Spared });
            } else {
                wanted.push(change);
            }
        }
        // A folder's files come before a file that takes the folder's place.
        wanted.sort_by(|a, b| b.path.cmp(&a.path));
        let occupied = self.occupied(&wanted)?;

        // It lies in the project so that each file arrives by a rename.
        let mut builder = tempfile::Builder::new();
        let scratch = builder.prefix(".notyet-restore-").tempdir_in(&self.root);
        let scratch = scratch.on_path("write in", &self.root)?;
        let staging = scratch.path().join("new");
        store::create_private_dir(&staging).on_path("write", &staging)?;
        let staged = self.stage(&wanted, &staging)?;
        for change in &wanted {
            let mut kept = None;
            if matches!(occupied.get(&change.path), Some(Node::File(_))) {
                kept = Some(self.keep_copy(&change.path, keep_in)?);
            }
            let outcome = match kept {
                Some(kept) if change.before.is_none() => Undoing::Removed { kept },
                kept => Undoing::Restored { kept },
            };
            undone.push(Undone { change: (*change).clone(), outcome });
        }

        let mut journal = Journal::default();
        if let Err(error) = self.swap(&wanted, &occupied, &staged, scratch.path(), &mut journal) {
            return Err(match journal.roll_back() {
                Ok(()) => refusal(format!("notyet {}", error.cause)),
                Err(cause) => Error::new(format!(
                    "{}, and cannot take back the steps before it: {cause}",
                    error.cause
                ))
                .fix(format!("copies of the files as they were are in {}.", keep_in.display())),
            });
        }
        undone.sort_by_cached_key(|file| (file.change.before.is_some(), file.change.path.clone()));
        Ok(undone)
    }

    /// It is an error if the file is no longer as the change left it.
    fn was_only_revealed(&self, change: &Change, entry: Option<&Entry>) -> Result<bool> {
        let path = &change.path;
        let Some(entry) = entry.filter(|entry| entry.version().is_some()) else {
            return match change.after {
                None => Ok(false),
                Some(_) => Err(refusal(format!("{path} has been deleted since"))),
            };
        };
        if change.before.is_none() && entry.flags & Entry::REVEALED != 0 {
            return Ok(true);
        }
        if entry.version().is_some_and(|version| version.kind == FileKind::Opaque) {
            return Err(refusal(format!("{path} cannot be read, or is a large ignored folder"))
                .fix("name only the other files."));
        }
        let stat = Stat::of_name(&self.on_disk(path)).on_path("read", &path.under(&self.root))?;
        if change.after.is_none() || stat.stamp() != entry.stamp.get() {
            return Err(refusal(format!("{path} has been changed since")));
        }
        Ok(false)
    }

    /// What stands at each path now. It is an error if the request would write through a link,
    /// or move a file that is not part of it.
    fn occupied<'a>(&self, changes: &[&'a Change]) -> Result<HashMap<&'a RelPath, Node>> {
        let created = changes.iter().filter(|change| change.before.is_none());
        let leaving: HashSet<&RelPath> = created.map(|change| &change.path).collect();
        let mut seen_folders = HashSet::new();
        let mut occupied = HashMap::new();
        for path in changes.iter().map(|change| &change.path) {
            let above: Vec<RelPath> =
                path.find_iter("/").map(|end| RelPath::new(&path[..end])).collect();
            // What seems to be there is only seen through a link that is about to go.
            if above.iter().any(|folder| leaving.contains(folder)) {
                continue;
            }
            for folder in above.into_iter().filter(|folder| seen_folders.insert(folder.clone())) {
                if self.node(&folder)?.is_some_and(|node| node != Node::Directory) {
                    let why = format!("{folder}, above {path}, is now a symlink or a file");
                    return Err(refusal(why).fix("restore that too."));
                }
            }
            let Some(node) = self.node(path)? else { continue };
            if node == Node::Directory && self.holds_others(path, &leaving)? {
                let why = format!("{path} is a directory that still holds files");
                return Err(refusal(why).fix("move it away first."));
            }
            occupied.insert(path, node);
        }
        Ok(occupied)
    }

    fn node(&self, path: &RelPath) -> Result<Option<Node>> {
        match Stat::of_name(&self.on_disk(path)) {
            Err(error) if disk::is_gone(&error) => Ok(None),
            stat => stat.map(|stat| Some(stat.node)).on_path("read", &path.under(&self.root)),
        }
    }

    fn holds_others(&self, dir: &RelPath, leaving: &HashSet<&RelPath>) -> Result<bool> {
        let target = self.on_disk(dir);
        for entry in fs::read_dir(&target).on_path("read", &target)? {
            let entry = entry.on_path("read", &target)?;
            let path = dir.join(entry.file_name().as_encoded_bytes());
            let is_other = match self.node(&path)? {
                Some(Node::Directory) => self.holds_others(&path, leaving)?,
                _ => !leaving.contains(&path),
            };
            if is_other {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn keep_copy(&self, path: &RelPath, keep_in: &Path) -> Result<PathBuf> {
        let kept = path.under(keep_in);
        let copy = disk::literal(kept.clone());
        store::create_private_dir(copy.parent().unwrap_or(&copy)).on_path("write", &kept)?;
        journal::copy_file(&self.on_disk(path), &copy)
            .on_path("keep a copy of", &path.under(&self.root))?;
        Ok(kept)
    }

    /// First all that stands in the way goes, and then the earlier versions arrive.
    fn swap(
        &self,
        changes: &[&Change],
        occupied: &HashMap<&RelPath, Node>,
        staged: &[Option<PathBuf>],
        scratch: &Path,
        journal: &mut Journal,
    ) -> Result<()> {
        let targets: Vec<PathBuf> =
            changes.iter().map(|change| self.on_disk(&change.path)).collect();
        for (at, change) in changes.iter().enumerate() {
            if occupied.contains_key(&change.path) {
                let aside = scratch.join(at.to_string());
                journal
                    .move_to(&targets[at], &aside)
                    .on_path("replace", &change.path.under(&self.root))?;
            }
        }
        for ((change, target), staged) in changes.iter().zip(&targets).zip(staged) {
            if let Some(staged) = staged {
                let folders = journal.make_folders(target.parent().unwrap_or(&self.root));
                let moved = folders.and_then(|()| journal.move_to(staged, target));
                moved.on_path("write", &change.path.under(&self.root))?;
            }
        }
        Ok(())
    }
}
