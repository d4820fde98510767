//! A file's content id: from the last sweep, from git's index, or by reading it.

use std::io::{self, Read};
use std::sync::atomic::Ordering;

use zerocopy::IntoBytes;

use super::context::Sweep;
use super::listing::Listed;
use super::place::Place;
use crate::error::Result;
use crate::store::MAX_SAVED_BYTES;
use crate::tree::disk::{self, Dir, Node, Stat};
use crate::tree::ignore::RULES_FILE;
use crate::tree::record::Entry;
use crate::tree::version::{FileKind, Id};

/// Saving this many files is cheaper than reading the index to learn that git has them.
const SAVE_UNASKED: usize = 8;

impl Sweep<'_> {
    /// `None` if it is gone, or no longer a file.
    pub(super) fn file(&self, dir: &Dir, place: &Place, listed: &Listed) -> Result<Option<Entry>> {
        let stat = match dir.stat(listed.name_on_disk) {
            Ok(stat) => stat,
            Err(error) if disk::is_gone(&error) => return Ok(None),
            Err(error) if disk::is_unreadable(&error) => {
                return Ok(Some(Entry::unreadable(listed.flags)));
            }
            Err(error) => return self.or_fail(Err(error), &place.path.join(listed.name)),
        };
        let Node::File(kind) = stat.node else {
            return Ok(None);
        };
        match listed.previous.filter(|old| old.still_describes(&stat)) {
            Some(old) => {
                let flags = old.flags & Entry::FROM_GIT | listed.flags;
                Ok(Some(Entry::file(kind, old.id, &stat, flags)))
            }
            None => self.changed_file(dir, place, listed, &stat, kind),
        }
    }

    fn changed_file(
        &self,
        dir: &Dir,
        place: &Place,
        listed: &Listed,
        stat: &Stat,
        kind: FileKind,
    ) -> Result<Option<Entry>> {
        if stat.size > MAX_SAVED_BYTES && stat.is_young() {
            // Far quicker than hashing it again at the next sweep.
            std::thread::sleep(disk::FINE_TICK);
        }
        let flags = listed.flags | if stat.is_young() { Entry::YOUNG } else { 0 };
        let path = place.path.join(listed.name);
        // These are needed again soon, and even if git is gone.
        let must_save =
            listed.name == RULES_FILE || self.watched.has_path(&path, self.settings.ignores_case);
        let old = listed.previous.and_then(Entry::version);
        let asks_git = !must_save
            && (old.is_none()
                || self.progress.files_read.fetch_add(1, Ordering::Relaxed) >= SAVE_UNASKED);
        let tracked = asks_git.then(|| place.tracked()?.file(listed.name)).flatten();
        if let Some(tracked) = tracked
            && old.is_none()
            && place.tracked().is_some_and(|index| index.vouches_for(tracked, stat))
        {
            return Ok(Some(Entry::file(kind, tracked.id, stat, flags | Entry::FROM_GIT)));
        }
        let (id, bytes) = match read_file(dir, listed.name_on_disk, kind, stat.size) {
            Err(error) if disk::is_gone(&error) => return Ok(None),
            Err(error) if disk::is_unreadable(&error) => {
                let id = Id::of(stat.stamp().as_bytes());
                return Ok(Some(Entry::file(FileKind::Opaque, id, stat, flags)));
            }
            other => self.or_fail(other, &path)?,
        };
        // Only guards need saved contents, and they need git.
        let is_wanted = place.tracker.is_some() && tracked.is_none_or(|tracked| tracked.id != id);
        let is_allowed = || {
            let allowance = &self.progress.allowance;
            !asks_git || allowance.grants(place.untracked_folder(), tracked.is_some(), stat.size)
        };
        if let Some(bytes) = bytes
            && (must_save || is_wanted && is_allowed())
        {
            self.contents.save(&id.to_string(), &bytes)?;
        }
        Ok(Some(Entry::file(kind, id, stat, flags)))
    }
}

/// The id, and the bytes unless there are too many to save.
pub fn read_file(
    dir: &Dir,
    name: &[u8],
    kind: FileKind,
    size: u64,
) -> io::Result<(Id, Option<Vec<u8>>)> {
    if size > MAX_SAVED_BYTES {
        return Ok((Id::of_stream(dir.open_file(name)?.take(size), size)?, None));
    }
    let mut bytes = Vec::with_capacity(size as usize + 1);
    if kind == FileKind::Link {
        bytes = dir.read_link(name)?;
    } else {
        dir.open_file(name)?.take(size).read_to_end(&mut bytes)?;
    }
    Ok((Id::of(&bytes), Some(bytes)))
}
