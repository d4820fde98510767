//! Git's index: which files are tracked, and the ids of those that git saw unchanged.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};

use bstr::ByteSlice;
use xxhash_rust::xxh3::xxh3_64;
use zerocopy::big_endian::{U16, U32};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use super::Repo;
use crate::tree::Id;
use crate::tree::disk::Stat;

const EXTENDED: u16 = 0x4000;
/// Assume-unchanged, the extended flags and the merge stage: git has not vouched for these.
const UNTRUSTED: u16 = 0xf000;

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
    /// Whether the file is still the one that git hashed.
    pub fn vouches_for(&self, stat: &Stat) -> bool {
        let (changed, modified) = (stat.changed, stat.modified);
        let fields = [
            changed.0 as u32,
            changed.1,
            modified.0 as u32,
            modified.1,
            stat.inode as u32,
            stat.size as u32,
        ];
        self.stamp == xxh3_64(fields.as_bytes())
    }
}

#[derive(Default)]
pub struct Index {
    paths: Vec<u8>,
    /// Sorted by path.
    entries: Vec<Tracked>,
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
    pub fn load(repo: &Repo) -> Self {
        let path = repo.git_dir.join("index");
        let Some(stat) = Stat::of(&path) else {
            return Self::default();
        };
        let parsed = File::open(&path).ok().and_then(|file| Self::parse(file, &stat));
        // Split and SHA-256 indexes: git lists the names, and every file is hashed.
        parsed.unwrap_or_else(|| {
            let mut index = Self::default();
            let listed = repo.run(["ls-files", "-z", "--full-name"]).unwrap_or_default();
            listed
                .split_str("\0")
                .filter(|path| !path.is_empty())
                .for_each(|path| index.push(path, 0, Id::NONE));
            index
        })
    }

    fn parse(file: File, stat: &Stat) -> Option<Self> {
        let mut reader = BufReader::with_capacity(64 << 10, file);
        let [signature, version, count] = <[U32; 3]>::read_from_io(&mut reader).ok()?;
        if signature.as_bytes() != b"DIRC" || !(2..=4).contains(&version.get()) {
            return None;
        }
        let mut index = Self::default();
        let mut path = Vec::new();
        for _ in 0..count.get() {
            let entry = OnDisk::read_from_io(&mut reader).ok()?;
            let extra = if entry.flags.get() & EXTENDED == 0 { 0 } else { 2 };
            reader.seek_relative(extra as i64).ok()?;
            let kept = match version.get() {
                4 => path.len().checked_sub(read_varint(&mut reader)?)?,
                _ => 0,
            };
            path.truncate(kept);
            reader.read_until(0, &mut path).ok()?;
            path.pop()?;
            if path.is_empty() || path.len().min(0xfff) != usize::from(entry.flags.get() & 0xfff) {
                return None;
            }
            if version.get() < 4 {
                let length = size_of::<OnDisk>() + extra + path.len() + 1;
                reader.seek_relative((length.next_multiple_of(8) - length) as i64).ok()?;
            }
            index.push(&path, entry.stamp(stat), entry.id);
        }
        // In a split index, `link` is the first extension after the optional offset table.
        let mut extensions = Vec::new();
        reader.take(4096).read_to_end(&mut extensions).ok()?;
        (!extensions.contains_str("link")).then_some(index)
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
    fn stamp(&self, index: &Stat) -> u64 {
        let [changed, modified] = [self.changed, self.modified].map(|time| time.map(U32::get));
        // A file as young as the index may have been written again within the same tick.
        let is_racy = (i64::from(changed[0]), changed[1]) >= index.modified;
        if is_racy || self.flags.get() & UNTRUSTED != 0 {
            return 0;
        }
        xxh3_64(
            [changed[0], changed[1], modified[0], modified[1], self.inode.get(), self.size.get()]
                .as_bytes(),
        )
    }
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
        &self.index.paths[entry.path.0 as usize + self.skip..entry.path.1 as usize]
    }

    pub fn file(&self, name: &[u8]) -> Option<&'a Tracked> {
        let found = self.entries.binary_search_by(|entry| self.name(entry).cmp(name));
        found.ok().map(|position| &self.entries[position])
    }

    pub fn directory(&self, name: &[u8]) -> Self {
        let prefix = [name, b"/"].concat();
        let rest =
            &self.entries[self.entries.partition_point(|entry| self.name(entry) < &prefix[..])..];
        let entries = &rest[..rest.partition_point(|entry| self.name(entry).starts_with(&prefix))];
        Self { index: self.index, entries, skip: self.skip + prefix.len() }
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }
}
