//! The append-only file of directory records. Snapshots share every directory that did not change.

use std::collections::HashMap;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use memmap2::Mmap;
use serde::{Deserialize, Serialize};

use super::record::{self, Entry, Header, Record};
use super::{Change, Id, RelPath, Version};
use crate::error::{Context, Error, ErrorKind, Result};
use crate::store;

const FLUSH_BYTES: usize = 512 << 10;

/// The project's files at one moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct Snapshot {
    offset: u64,
    /// Tells the root record from whatever a replaced pack has at that offset.
    checksum: u64,
    digest: Id,
}

impl Snapshot {
    pub(super) fn new(offset: u64, header: &Header) -> Self {
        Self { offset, checksum: header.checksum.get(), digest: header.digest }
    }

    /// Equal for snapshots of the same files.
    pub fn files(&self) -> Id {
        self.digest
    }
}

pub struct Pack {
    path: PathBuf,
    file: File,
    map: Mmap,
}

pub struct Appender<'a> {
    pack: &'a Pack,
    /// The offset at which the buffer will land, and the buffer.
    pending: Mutex<(u64, Vec<u8>)>,
}

fn damaged() -> Error {
    Error::new("the stored snapshots are damaged").of_kind(ErrorKind::DamagedSnapshots)
}

#[expect(unsafe_code, reason = "mapping a file is unsafe if it shrinks, and packs only grow")]
fn map(file: &File, path: &Path) -> Result<Mmap> {
    unsafe { Mmap::map(file) }.on_path("read state from", path)
}

impl Pack {
    pub fn open(path: PathBuf) -> Result<Self> {
        let file = store::open_private(&path, File::options().read(true).append(true))?;
        Ok(Self { map: map(&file, &path)?, file, path })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn bytes(&self) -> u64 {
        self.map.len() as u64
    }

    /// Sees what has been appended since.
    pub fn refresh(&mut self) -> Result<()> {
        if self.file.metadata().on_path("read state from", &self.path)?.len() != self.bytes() {
            self.map = map(&self.file, &self.path)?;
        }
        Ok(())
    }

    /// The caller holds the state lock, and has refreshed the pack since taking it.
    pub fn appender(&self) -> Appender<'_> {
        Appender { pack: self, pending: Mutex::new((self.bytes(), Vec::new())) }
    }

    pub fn root(&self, snapshot: Snapshot) -> Result<Record<'_>> {
        let root = Record::read(&self.map, snapshot.offset);
        root.filter(|root| root.header.checksum.get() == snapshot.checksum).ok_or_else(damaged)
    }

    /// The directory that an entry stands for; `None` for a file or no entry.
    pub fn directory(&self, entry: Option<&Entry>) -> Result<Option<Record<'_>>> {
        let offset = entry.and_then(Entry::offset);
        offset.map(|offset| Record::read(&self.map, offset).ok_or_else(damaged)).transpose()
    }

    pub fn get(&self, snapshot: Snapshot, path: &[u8]) -> Result<Option<Version>> {
        let mut directory = Some(self.root(snapshot)?);
        let mut entry = None;
        for name in path.split(|byte| *byte == b'/') {
            entry = directory.and_then(|directory| directory.find(name));
            directory = self.directory(entry)?;
        }
        Ok(entry.and_then(Entry::version))
    }

    /// Visits every file below `directory`, whose own path is `path`.
    pub fn walk(
        &self,
        directory: Record,
        path: &RelPath,
        visit: &mut dyn FnMut(RelPath, &Entry, Version),
    ) -> Result<()> {
        for (name, entry) in directory.entries() {
            if let Some(version) = entry.version() {
                visit(path.join(name), entry, version);
            } else if let Some(below) = self.directory(Some(entry))? {
                self.walk(below, &path.join(name), visit)?;
            }
        }
        Ok(())
    }

    /// Sorted by path. Reads only the directories that differ.
    pub fn diff(&self, before: Snapshot, after: Snapshot) -> Result<Vec<Change>> {
        let mut changes = Vec::new();
        let roots = [Some(self.root(before)?), Some(self.root(after)?)];
        self.diff_directories(roots, &RelPath::default(), &mut changes)?;
        changes.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(changes)
    }

    fn diff_directories(
        &self,
        sides: [Option<Record>; 2],
        path: &RelPath,
        changes: &mut Vec<Change>,
    ) -> Result<()> {
        let [mut old, mut new] =
            sides.map(|side| side.into_iter().flat_map(|record| record.entries()).peekable());
        while let Some(name) = [old.peek(), new.peek()].into_iter().flatten().map(|e| e.0).min() {
            let entries = [&mut old, &mut new].map(|side| Some(side.next_if(|e| e.0 == name)?.1));
            let [before, after] = entries.map(|entry| entry.and_then(Entry::version));
            if before != after {
                changes.push(Change { path: path.join(name), before, after });
            }
            let [old_digest, new_digest] =
                entries.map(|e| e.filter(|e| e.offset().is_some()).map(|e| e.id));
            if old_digest != new_digest {
                let below = [self.directory(entries[0])?, self.directory(entries[1])?];
                self.diff_directories(below, &path.join(name), changes)?;
            }
        }
        Ok(())
    }

    /// Copies a directory and all below it; `copied` keeps shared ones shared.
    pub fn copy(
        &self,
        directory: Record,
        into: &Appender,
        copied: &mut HashMap<u64, (u64, Header)>,
        keep_content: &mut dyn FnMut(Id),
    ) -> Result<(u64, Header)> {
        if let Some(done) = copied.get(&directory.offset) {
            return Ok(*done);
        }
        keep_content(directory.header.held_rules);
        let mut entries = Vec::new();
        for (name, entry) in directory.entries() {
            let mut entry = *entry;
            match self.directory(Some(&entry))? {
                Some(below) => entry.stamp = self.copy(below, into, copied, keep_content)?.0.into(),
                None if entry.flags & Entry::FROM_GIT == 0 => keep_content(entry.id),
                None => {}
            }
            entries.push((name, entry));
        }
        let done = into.append(*directory.header, &entries)?;
        copied.insert(directory.offset, done);
        Ok(done)
    }
}

impl Appender<'_> {
    /// Gives the new record's offset and header.
    pub fn append(&self, header: Header, entries: &[(&[u8], Entry)]) -> Result<(u64, Header)> {
        let (header, bytes) = record::encode(header, entries);
        let mut pending = self.pending.lock().unwrap_or_else(PoisonError::into_inner);
        let (start, buffer) = &mut *pending;
        let offset = *start + buffer.len() as u64;
        buffer.extend_from_slice(&bytes);
        if buffer.len() >= FLUSH_BYTES {
            self.write(buffer)?;
            *start += buffer.len() as u64;
            buffer.clear();
        }
        Ok((offset, header))
    }

    pub fn finish(self) -> Result<()> {
        self.write(&self.pending.lock().unwrap_or_else(PoisonError::into_inner).1)
    }

    fn write(&self, bytes: &[u8]) -> Result<()> {
        (&self.pack.file)
            .write_all(bytes)
            .map_err(|error| store::unwritable(&self.pack.path, &error))
    }
}
