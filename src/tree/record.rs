//! One directory of a snapshot, in the form that is read in place from the pack.

use xxhash_rust::xxh3::{xxh3_64, xxh3_128};
use zerocopy::little_endian::{U16, U32, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use super::{FileKind, Id, Version};

const DIRECTORY: u8 = 4;

#[derive(Clone, Copy, Default, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
pub struct Header {
    /// Of all that follows it in the record.
    pub checksum: U64,
    pub length: U32,
    pub entries: U32,
    /// Of the names and contents below; equal digests mean equal files.
    pub digest: Id,
    /// Files at any depth.
    pub files: U64,
    /// Of all that the list of names depends on. Zero if it must be read again.
    pub listing_key: U64,
    /// The `.gitignore` here when the rules were last settled.
    pub held_rules: Id,
    pub flags: u8,
}

impl Header {
    /// Some name here is ignored, so what is visible depends on the index.
    pub const HAS_IGNORED: u8 = 1;
    pub const IS_REPOSITORY: u8 = 2;
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
pub struct Entry {
    /// A file's stat digest, zero if it must be read again; a directory's offset.
    pub stamp: U64,
    /// A file's bytes; a directory's files at any depth.
    pub size: U64,
    /// A file's content id; a directory's digest.
    pub id: Id,
    kind: u8,
    pub flags: u8,
    name_length: U16,
}

impl Entry {
    pub const FROM_GIT: u8 = 1;
    /// Today's rules ignore it, and it is visible for another reason.
    pub const IGNORED: u8 = 2;
    /// The settled rules ignore it.
    pub const IGNORED_BEFORE: u8 = 4;
    pub const ALWAYS_IGNORED: u8 = Self::IGNORED | Self::IGNORED_BEFORE;

    pub fn file(kind: FileKind, id: Id, size: u64, stamp: u64, flags: u8) -> Self {
        let (stamp, size) = (stamp.into(), size.into());
        Self { stamp, size, id, kind: kind as u8, flags, name_length: U16::ZERO }
    }

    pub fn directory(offset: u64, header: &Header, flags: u8) -> Self {
        let (stamp, size, id) = (offset.into(), header.files, header.digest);
        Self { stamp, size, id, kind: DIRECTORY, flags, name_length: U16::ZERO }
    }

    pub fn offset(&self) -> Option<u64> {
        (self.kind == DIRECTORY).then(|| self.stamp.get())
    }

    pub fn version(&self) -> Option<Version> {
        use FileKind::{Executable, Link, Opaque, Plain};
        let kind = *[Plain, Executable, Link, Opaque].get(usize::from(self.kind))?;
        let from_git = self.flags & Self::FROM_GIT != 0;
        Some(Version { id: self.id, kind, size: Some(self.size.get()), from_git })
    }

    /// Equal apart from the name.
    pub fn same_as(&self, other: &Self) -> bool {
        const NAMELESS: usize = std::mem::offset_of!(Entry, name_length);
        self.as_bytes()[..NAMELESS] == other.as_bytes()[..NAMELESS]
    }
}

#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub offset: u64,
    pub header: &'a Header,
    entries: &'a [Entry],
    names: &'a [u8],
}

impl<'a> Record<'a> {
    /// `None` if the bytes there are not a whole record.
    pub fn read(pack: &'a [u8], offset: u64) -> Option<Self> {
        let bytes = pack.get(usize::try_from(offset).ok()?..)?;
        let (header, _) = Header::ref_from_prefix(bytes).ok()?;
        let bytes = bytes.get(..header.length.get() as usize)?;
        let body = bytes.get(size_of::<Header>()..)?;
        let count = header.entries.get() as usize;
        let (entries, names) = <[Entry]>::ref_from_prefix_with_elems(body, count).ok()?;
        (xxh3_64(&bytes[8..]) == header.checksum.get()).then_some(Self {
            offset,
            header,
            entries,
            names,
        })
    }

    /// Sorted by name.
    pub fn entries(&self) -> impl Iterator<Item = (&'a [u8], &'a Entry)> + use<'a> {
        let mut names = self.names;
        self.entries.iter().map_while(move |entry| {
            Some((names.split_off(..usize::from(entry.name_length.get()))?, entry))
        })
    }

    pub fn find(&self, name: &[u8]) -> Option<&'a Entry> {
        self.entries()
            .find(|(own, _)| *own >= name)
            .filter(|(own, _)| *own == name)
            .map(|found| found.1)
    }
}

/// Fills in what the header says about `entries`, which are sorted by name.
pub fn encode(mut header: Header, entries: &[(&[u8], Entry)]) -> (Header, Vec<u8>) {
    let mut bytes = Vec::with_capacity(size_of::<Header>() + entries.len() * 64);
    bytes.extend_from_slice(header.as_bytes());
    let mut identity = Vec::with_capacity(entries.len() * 64);
    let mut files = 0;
    for (name, entry) in entries {
        let entry = Entry { name_length: (name.len() as u16).into(), ..*entry };
        bytes.extend_from_slice(entry.as_bytes());
        let below = if entry.kind == DIRECTORY { entry.size.get() } else { 1 };
        files += below;
        // As in git, an empty directory is nothing.
        if below > 0 {
            for part in [*name, &[0, entry.kind], entry.id.as_bytes(), entry.size.as_bytes()] {
                identity.extend_from_slice(part);
            }
        }
    }
    entries.iter().for_each(|(name, _)| bytes.extend_from_slice(name));
    header.digest.0[..16].copy_from_slice(&xxh3_128(&identity).to_le_bytes());
    header.length = (bytes.len() as u32).into();
    header.entries = (entries.len() as u32).into();
    header.files = files.into();
    bytes[..size_of::<Header>()].copy_from_slice(header.as_bytes());
    header.checksum = xxh3_64(&bytes[8..]).into();
    bytes[..8].copy_from_slice(header.checksum.as_bytes());
    (header, bytes)
}
