//! Git's index: which files are tracked, and the ids of those that git saw unchanged.

use std::cmp::Ordering;
use std::fs::File;
use std::io::{ErrorKind, Read};

use bstr::ByteSlice;
use memmap2::Mmap;
use xxhash_rust::xxh3::xxh3_64;
use zerocopy::big_endian::{U16, U32};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use super::repo::Repo;
use crate::error::Result;
use crate::tree::disk::{Stat, Time};
use crate::tree::version::Id;

/// The extension that says that most entries are in another file.
const SPLIT_INDEX: &[u8] = b"link";
const EXTENDED: u16 = 0x4000;
/// Assume-unchanged, the extended flags and the merge stage: git has not vouched for these.
const UNTRUSTED: u16 = 0xf000;
/// The part of the flags that holds a path's length, and its value for any longer path.
const LONG_PATH: u16 = 0xfff;
/// Up to this many paths, picking them out costs less than keeping every entry.
const FEW_PATHS: usize = 16;

type IsWanted<'a> = &'a dyn Fn(&[u8]) -> bool;

#[derive(FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct OnDisk {
    changed: [U32; 2],
    modified: [U32; 2],
    _device: U32,
    inode: U32,
    _mode_and_owner: [U32; 3],
    size: U32,
    id: Id,
    flags: U16,
}

pub struct Tracked {
    /// Its path's place in the index's `paths`.
    path: (u32, u32),
    /// Zero if the id may be out of date.
    stamp: u64,
    pub id: Id,
}

impl Tracked {
    /// A file as young as the index may have been written again within the same tick.
    fn vouches_for(&self, stat: &Stat, index_written: Time) -> bool {
        let [changed, modified] =
            [stat.changed, stat.modified].map(|(seconds, fraction)| [seconds as u32, fraction]);
        stat.changed < index_written
            && self.stamp == stamp(changed, modified, stat.inode as u32, stat.size as u32)
    }
}

#[derive(Default)]
pub struct Index {
    paths: Vec<u8>,
    /// Sorted by path.
    entries: Vec<Tracked>,
    written: Time,
    ignores_case: bool,
}

/// The tracked files below one directory.
#[derive(Clone, Copy)]
pub struct Below<'a> {
    index: &'a Index,
    entries: &'a [Tracked],
    /// The length of the directory's path, with its slash.
    skip: usize,
}

impl Index {
    pub fn load(repo: &Repo, ignores_case: bool) -> Result<Self> {
        Self::load_where(repo, ignores_case, &|_| true)
    }

    /// It may lack any file whose path does not end in one of `paths`.
    pub fn load_for(repo: &Repo, ignores_case: bool, paths: &[&[u8]]) -> Result<Self> {
        let is_wanted = |path: &[u8]| {
            // Paths share their starts, so a comparison from the end is over sooner.
            let is_its_end = |end: &&[u8]| {
                let mut pairs = path.iter().rev().zip(end.iter().rev());
                pairs.all(|(one, other)| one.eq_ignore_ascii_case(other))
            };
            paths.len() > FEW_PATHS || paths.iter().any(is_its_end)
        };
        Self::load_where(repo, ignores_case, &is_wanted)
    }

    fn load_where(repo: &Repo, ignores_case: bool, is_wanted: IsWanted) -> Result<Self> {
        let mut index = Self { ignores_case, ..Self::read(repo, is_wanted)? };
        if ignores_case {
            let mut entries = std::mem::take(&mut index.entries);
            entries.sort_by(|a, b| index.compare(index.path(a), index.path(b)));
            index.entries = entries;
        }
        Ok(index)
    }

    fn path(&self, entry: &Tracked) -> &[u8] {
        &self.paths[entry.path.0 as usize..entry.path.1 as usize]
    }

    /// Like git, it folds only ASCII letters.
    fn compare(&self, one: &[u8], other: &[u8]) -> Ordering {
        if self.ignores_case {
            one.iter().map(u8::to_ascii_lowercase).cmp(other.iter().map(u8::to_ascii_lowercase))
        } else {
            one.cmp(other)
        }
    }

    /// We read the file ourselves because no git command prints it fast enough for each stop.
    fn read(repo: &Repo, is_wanted: IsWanted) -> Result<Self> {
        let path = repo.git_dir.join("index");
        let parsed = match File::open(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Self::default()),
            Err(_) => None,
            Ok(file) => {
                Stat::of(&path).and_then(|stat| Self::parse(&map(&file)?, stat.modified, is_wanted))
            }
        };
        if let Some(index) = parsed {
            return Ok(index);
        }
        // Split and SHA-256 indexes: git lists the names, and every file is hashed.
        let mut index = Self::default();
        let listed = repo.run(["ls-files", "-z", "--full-name"])?;
        for path in listed.split_str("\0").filter(|path| !path.is_empty()) {
            index.push(path, 0, Id::NONE);
        }
        Ok(index)
    }

    fn parse(bytes: &[u8], written: Time, is_wanted: IsWanted) -> Option<Self> {
        let ([signature, version, count], mut rest) = <[U32; 3]>::read_from_prefix(bytes).ok()?;
        if signature.as_bytes() != b"DIRC" || !(2..=4).contains(&version.get()) {
            return None;
        }
        let mut index = Self { written, ..Self::default() };
        // Version 4 gives only the end of a path, after how much of the previous one to drop.
        let mut joined = Vec::new();
        for _ in 0..count.get() {
            let (entry, after) = OnDisk::ref_from_prefix(rest).ok()?;
            let flags = entry.flags.get();
            let extra = if flags & EXTENDED == 0 { 0 } else { 2 };
            let mut after = after.get(extra..)?;
            let path = if version.get() == 4 {
                joined.truncate(joined.len().checked_sub(read_varint(&mut after)?)?);
                let end = after.find_byte(0)?;
                joined.extend_from_slice(&after[..end]);
                rest = &after[end + 1..];
                &joined
            } else {
                let end = match flags & LONG_PATH {
                    LONG_PATH => after.find_byte(0)?,
                    length => length.into(),
                };
                rest = rest.get((size_of::<OnDisk>() + extra + end + 1).next_multiple_of(8)..)?;
                after.get(..end).filter(|_| after[end] == 0)?
            };
            if path.is_empty() || path.len().min(LONG_PATH.into()) != usize::from(flags & LONG_PATH)
            {
                return None;
            }
            if is_wanted(path) {
                index.push(path, entry.stamp(), entry.id);
            }
        }
        // Each extension is a name, a length and its data. A checksum ends the file.
        while rest.len() != size_of::<Id>() {
            let ([name, length], data) = <[U32; 2]>::read_from_prefix(rest).ok()?;
            if name.as_bytes() == SPLIT_INDEX {
                return None;
            }
            rest = data.get(length.get() as usize..)?;
        }
        Some(index)
    }

    fn push(&mut self, path: &[u8], stamp: u64, id: Id) {
        let start = self.paths.len() as u32;
        self.paths.extend_from_slice(path);
        self.entries.push(Tracked { path: (start, self.paths.len() as u32), stamp, id });
    }

    /// `dir` is from the repository's top, and empty for the top itself.
    pub fn below(&self, dir: &[u8]) -> Below<'_> {
        let all = Below { index: self, entries: &self.entries, skip: 0 };
        if dir.is_empty() { all } else { all.directory(dir) }
    }
}

impl OnDisk {
    fn stamp(&self) -> u64 {
        if self.flags.get() & UNTRUSTED != 0 {
            return 0;
        }
        let [changed, modified] = [self.changed, self.modified].map(|time| time.map(U32::get));
        stamp(changed, modified, self.inode.get(), self.size.get())
    }
}

fn stamp(changed: [u32; 2], modified: [u32; 2], inode: u32, size: u32) -> u64 {
    // Git for Windows stores no inode, and the time of creation for that of the last change.
    if cfg!(windows) {
        return xxh3_64([modified[0], modified[1] / 100, size].as_bytes());
    }
    xxh3_64([changed[0], changed[1], modified[0], modified[1], inode, size].as_bytes())
}

#[expect(unsafe_code, reason = "mapping a file is unsafe if it shrinks, and git only replaces it")]
fn map(file: &File) -> Option<Mmap> {
    unsafe { Mmap::map(file) }.ok()
}

/// Git's offset encoding.
fn read_varint(reader: &mut impl Read) -> Option<usize> {
    let mut value = 0usize;
    loop {
        let byte = u8::read_from_io(&mut *reader).ok()?;
        value |= usize::from(byte & 0x7f);
        if byte & 0x80 == 0 {
            return Some(value);
        }
        value = value.checked_add(1)?.checked_mul(128)?;
    }
}

impl<'a> Below<'a> {
    fn name(&self, entry: &Tracked) -> &'a [u8] {
        &self.index.path(entry)[self.skip..]
    }

    pub fn file(&self, name: &[u8]) -> Option<&'a Tracked> {
        let found =
            self.entries.binary_search_by(|entry| self.index.compare(self.name(entry), name));
        found.ok().map(|position| &self.entries[position])
    }

    /// Whether the file is still the one that git hashed.
    pub fn vouches_for(&self, tracked: &Tracked, stat: &Stat) -> bool {
        tracked.vouches_for(stat, self.index.written)
    }

    pub fn directory(&self, name: &[u8]) -> Self {
        let prefix = [name, b"/"].concat();
        let order = |entry: &Tracked| {
            let name = self.name(entry);
            self.index.compare(&name[..name.len().min(prefix.len())], &prefix)
        };
        let rest = &self.entries[self.entries.partition_point(|entry| order(entry).is_lt())..];
        let entries = &rest[..rest.partition_point(|entry| order(entry).is_eq())];
        Self { index: self.index, entries, skip: self.skip + prefix.len() }
    }

    /// The files and folders directly in this one, sorted, and whether each is a folder.
    pub fn names(&self) -> Vec<(&'a [u8], bool)> {
        let name = |entry: &Tracked| {
            let path = self.name(entry);
            path.split_once_str("/").map_or((path, false), |(folder, _)| (folder, true))
        };
        let mut names: Vec<_> = self.entries.iter().map(name).collect();
        names.sort_unstable();
        names.dedup_by_key(|(name, _)| *name);
        names.retain(|(name, _)| !name.is_empty());
        names
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }
}
