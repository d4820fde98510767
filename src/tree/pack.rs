//! The append-only file of directory records. Snapshots share every directory that did not change.

use std::collections::HashMap;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use bstr::ByteSlice;
use memmap2::Mmap;
use serde::{Deserialize, Serialize};

use super::path::RelPath;
use super::record::{self, Entry, Header, Record};
use super::version::{Change, Id, Version};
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

#[derive(Clone, Copy)]
pub enum Depth {
    Contents,
    Stamps,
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

pub fn damaged() -> Error {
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

    /// The caller holds the pack's lock, and has refreshed the pack since taking it.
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

    pub fn entry(&self, snapshot: Snapshot, path: &[u8]) -> Result<Option<&Entry>> {
        let mut directory = Some(self.root(snapshot)?);
        let mut entry = None;
        for name in path.split(|byte| *byte == b'/') {
            entry = directory.and_then(|directory| directory.find(name));
            directory = self.directory(entry)?;
        }
        Ok(entry)
    }

    /// As [`Self::entry`] for many paths, reading each directory once.
    pub fn entries<'p>(
        &self,
        snapshot: Snapshot,
        paths: impl Iterator<Item = &'p RelPath>,
    ) -> Result<Vec<Option<&Entry>>> {
        let mut folders: HashMap<&[u8], HashMap<&[u8], &Entry>> = HashMap::new();
        let mut entries = Vec::new();
        for path in paths {
            let (folder, name) = path.rsplit_once_str("/").unwrap_or((b"", path));
            if !folders.contains_key(folder) {
                let record = match folder {
                    b"" => Some(self.root(snapshot)?),
                    _ => self.directory(self.entry(snapshot, folder)?)?,
                };
                folders.insert(folder, record.iter().flat_map(Record::entries).collect());
            }
            entries.push(folders[folder].get(name).copied());
        }
        Ok(entries)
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

    /// Visits every name that is a file on either side and whose entries differ in any way. With
    /// `Depth::Contents` it reads only the directories whose files differ.
    pub fn compare(
        &self,
        sides: [Snapshot; 2],
        depth: Depth,
        visit: &mut dyn FnMut(Change, [Option<&Entry>; 2]),
    ) -> Result<()> {
        let roots = [Some(self.root(sides[0])?), Some(self.root(sides[1])?)];
        self.compare_directories(roots, &RelPath::default(), depth, visit)
    }

    fn compare_directories(
        &self,
        sides: [Option<Record>; 2],
        path: &RelPath,
        depth: Depth,
        visit: &mut dyn FnMut(Change, [Option<&Entry>; 2]),
    ) -> Result<()> {
        for (name, entries) in record::side_by_side(sides) {
            if entries[0].zip(entries[1]).is_some_and(|(old, new)| old.same_as(new)) {
                continue;
            }
            let [before, after] = entries.map(|entry| entry.and_then(Entry::version));
            if before.is_some() || after.is_some() {
                visit(Change { path: path.join(name), before, after }, entries);
            }
            let [old, new] = entries.map(|entry| entry.filter(|entry| entry.offset().is_some()));
            let differs = match depth {
                Depth::Contents => old.map(|entry| entry.id) != new.map(|entry| entry.id),
                Depth::Stamps => old.is_some() || new.is_some(),
            };
            if differs {
                let below = [self.directory(old)?, self.directory(new)?];
                self.compare_directories(below, &path.join(name), depth, visit)?;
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
