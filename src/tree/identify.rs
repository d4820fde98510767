//! A file's content id: from the last sweep, from git's index, or by reading it.

use std::io::{self, Read};
use std::sync::atomic::Ordering;

use zerocopy::IntoBytes;

use super::disk::{self, Dir, Node, Stat};
use super::ignore::RULES_FILE;
use super::listing::Listed;
use super::record::Entry;
use super::sweep::{Place, Sweep, is_denied};
use super::{FileKind, Id};
use crate::error::Result;
use crate::store::MAX_SAVED_BYTES;

/// Saving this many files is cheaper than reading the index to learn that git has them.
const SAVE_UNASKED: usize = 8;

impl Sweep<'_> {
    /// `None` if it is gone, or no longer a file.
    pub fn file(&self, dir: &Dir, place: &Place, listed: &Listed) -> Result<Option<Entry>> {
        let stat = match dir.stat(listed.name) {
            Ok(stat) => stat,
            Err(error) if disk::is_gone(&error) || is_denied(&error) => return Ok(None),
            Err(error) => return self.or_fail(Err(error), &place.path.join(listed.name)),
        };
        let Node::File(kind) = stat.node else {
            return Ok(None);
        };
        match listed
            .previous
            .filter(|old| old.offset().is_none() && old.stamp.get() == stat.stamp())
        {
            Some(old) => {
                let mut entry = *old;
                entry.flags = old.flags & Entry::FROM_GIT | listed.ignored;
                Ok(Some(entry))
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
        let stamp = if stat.is_young() { 0 } else { stat.stamp() };
        let path = place.path.join(listed.name);
        // These are needed again soon, and even if git is gone.
        let must_save = listed.name == RULES_FILE || self.watched.has_path(&path);
        let ask_git = !must_save
            && (listed.previous.is_none()
                || self.files_read.fetch_add(1, Ordering::Relaxed) >= SAVE_UNASKED);
        let tracked = ask_git.then(|| place.tracked()?.file(listed.name)).flatten();
        let old = listed.previous.and_then(Entry::version);
        if let Some(tracked) = tracked.filter(|tracked| old.is_none() && tracked.vouches_for(stat))
        {
            return Ok(Some(Entry::file(
                kind,
                tracked.id,
                stat.size,
                stamp,
                listed.ignored | Entry::FROM_GIT,
            )));
        }
        let (id, bytes) = match read(dir, listed.name, kind, stat.size) {
            Err(error) if disk::is_gone(&error) => return Ok(None),
            Err(error) if is_denied(&error) => {
                let id = Id::of(stat.stamp().as_bytes());
                return Ok(Some(Entry::file(
                    FileKind::Opaque,
                    id,
                    stat.size,
                    stamp,
                    listed.ignored,
                )));
            }
            other => self.or_fail(other, &path)?,
        };
        let is_in_git = tracked.is_some_and(|tracked| tracked.id == id);
        // Only guards need saved contents, and they need git.
        if let Some(bytes) = bytes.filter(|_| must_save || place.tracker.is_some() && !is_in_git) {
            self.contents.save(&id.to_string(), &bytes)?;
        }
        Ok(Some(Entry::file(kind, id, stat.size, stamp, listed.ignored)))
    }
}

/// The id, and the bytes unless there are too many to save.
fn read(dir: &Dir, name: &[u8], kind: FileKind, size: u64) -> io::Result<(Id, Option<Vec<u8>>)> {
    if size > MAX_SAVED_BYTES {
        return Ok((Id::of_stream(dir.open_file(name)?.take(size), size)?, None));
    }
    let mut bytes = Vec::with_capacity(size as usize + 1);
    match kind {
        FileKind::Link => bytes = dir.read_link(name)?,
        _ => drop(dir.open_file(name)?.take(size).read_to_end(&mut bytes)?),
    }
    Ok((Id::of(&bytes), Some(bytes)))
}
