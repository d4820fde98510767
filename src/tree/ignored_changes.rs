//! Changes to what snapshots leave out and checks still read, such as `node_modules` or `.env`.

use std::io;
use std::time::SystemTime;

use rayon::prelude::*;

use super::disk::{self, Dir, Node, Stat};
use super::pack::Snapshot;
use super::path::RelPath;
use super::record::{self, Entry, Record};
use super::work_tree::Tree;
use crate::error::Result;

/// Version control, the hosts, an editor and the desktop write these all the time, and no check reads them.
const UNREAD: [&str; 8] =
    [".git", ".jj", ".idea", ".claude", ".codex", ".cursor", ".gemini", ".DS_Store"];

fn is_unread(name: &[u8]) -> bool {
    UNREAD.iter().any(|unread| unread.as_bytes() == name)
}

/// The outermost ignored paths.
#[derive(Default)]
struct Ignored {
    present: Vec<RelPath>,
    removed: Vec<RelPath>,
}

impl Tree {
    /// Some ignored file or folder that was created, changed or removed after `cutoff`. It costs
    /// one `lstat` for each ignored file, so ask only when a pass is about to be reused.
    pub fn ignored_change_since(
        &self,
        at_pass: Snapshot,
        now: Snapshot,
        cutoff: SystemTime,
    ) -> Result<Option<RelPath>> {
        let mut ignored = Ignored::default();
        let roots = [Some(self.pack.root(at_pass)?), Some(self.pack.root(now)?)];
        self.find_ignored(roots, &RelPath::default(), &mut ignored)?;
        let walk = Walk { cutoff, state_dir: self.state_inside() };
        // The check itself may have removed it, and then its folder has been still since.
        let was_removed_later = |path: &&RelPath| {
            let folder = self.on_disk(path).parent().and_then(Stat::of);
            folder.is_none_or(|folder| folder.has_changed_since(cutoff))
        };
        if let Some(path) = ignored.removed.iter().find(was_removed_later) {
            return Ok(Some(path.clone()));
        }
        Ok(ignored.present.par_iter().find_map_any(|path| {
            let target = self.on_disk(path);
            // A link at this level stands for what it points to, such as a shared `node_modules`.
            let stats = [Stat::of_name(&target).ok(), Stat::of(&target)];
            if stats[0].is_none() || stats.iter().flatten().any(|stat| walk.is_changed(stat)) {
                return Some(path.clone());
            }
            let is_folder = stats[1].is_some_and(|stat| stat.node == Node::Directory);
            is_folder.then(|| walk.below(Dir::open_root(&target), path)).flatten()
        }))
    }

    fn find_ignored(
        &self,
        sides: [Option<Record>; 2],
        dir: &RelPath,
        found: &mut Ignored,
    ) -> Result<()> {
        // A directory that a new rule hides has no stamp, and is not looked into either.
        let is_left_out =
            |entry: &Entry| entry.is_unseen() || entry.is_opaque() && entry.size() == 0;
        for (name, [old, new]) in record::side_by_side(sides).filter(|(name, _)| !is_unread(name)) {
            let is_watched = |entry: &Entry| {
                entry.version().is_some()
                    && entry.flags & Entry::ALWAYS_IGNORED == Entry::ALWAYS_IGNORED
            };
            if new.is_some_and(|entry| is_left_out(entry) || is_watched(entry)) {
                found.present.push(dir.join(name));
                continue;
            }
            if new.is_none() && old.is_some_and(|entry| is_left_out(entry) || is_watched(entry)) {
                found.removed.push(dir.join(name));
            }
            let below = [self.pack.directory(old)?, self.pack.directory(new)?];
            if below.iter().any(Option::is_some) {
                self.find_ignored(below, &dir.join(name), found)?;
            }
        }
        Ok(())
    }
}

struct Walk {
    cutoff: SystemTime,
    state_dir: Option<RelPath>,
}

impl Walk {
    fn is_changed(&self, stat: &Stat) -> bool {
        stat.node != Node::Special && stat.has_changed_since(self.cutoff)
    }

    /// What is closed to us is closed to a check too. Any other failure counts as a change.
    fn below(&self, dir: io::Result<Dir>, path: &RelPath) -> Option<RelPath> {
        let failed = |error: io::Error| (!disk::is_unreadable(&error)).then(|| path.clone());
        let listed = dir.and_then(|dir| Ok((dir.names()?, dir)));
        let (names, dir) = match listed {
            Ok(listed) => listed,
            Err(error) => return failed(error),
        };
        names.par_iter().filter(|(name, _)| !is_unread(name)).find_map_any(|(name, is_dir)| {
            if *is_dir && self.state_dir.as_ref() == Some(&path.join(name)) {
                return None;
            }
            match dir.stat(name) {
                Ok(stat) if self.is_changed(&stat) => Some(path.join(name)),
                Ok(_) if *is_dir => self.below(dir.open(name), &path.join(name)),
                Ok(_) => None,
                Err(error) => failed(error),
            }
        })
    }
}
