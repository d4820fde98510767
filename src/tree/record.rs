//! One directory of a snapshot, in the form that is read in place from the pack.

use xxhash_rust::xxh3::{xxh3_64, xxh3_128};
use zerocopy::little_endian::{U16, U32, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use super::disk::Stat;
use super::version::{FileKind, Id, Version};

const DIRECTORY: u8 = 4;
const UNSEEN: u8 = 5;
/// A file's permissions are kept above its size, with a bit that says that they are known.
const SIZE_BITS: u32 = 48;
const HAS_MODE: u16 = 0x8000;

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
    /// Its ignored names have entries. Records from version 1 of the state lack them.
    pub const LISTS_IGNORED: u8 = 4;
    /// Its names come from the index, since it could not be listed.
    pub const IS_UNREADABLE: u8 = 8;
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
pub struct Entry {
    /// A file's stat digest; a directory's offset.
    pub stamp: U64,
    /// A file's bytes and mode; a directory's files at any depth.
    size: U64,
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
    /// It was there before any sweep could see it, so its arrival is not its creation.
    pub const REVEALED: u8 = 8;
    /// It was so new that a further write could leave its stamp as it is.
    pub const YOUNG: u8 = 16;

    fn bare(kind: u8, size: u64, flags: u8) -> Self {
        Self {
            stamp: U64::ZERO,
            size: size.into(),
            id: Id::NONE,
            kind,
            flags,
            name_length: U16::ZERO,
        }
    }

    pub fn file(kind: FileKind, id: Id, stat: &Stat, flags: u8) -> Self {
        let mode = stat.mode.map_or(0, |mode| mode | HAS_MODE);
        let size = stat.size | u64::from(mode) << SIZE_BITS;
        Self { stamp: stat.stamp().into(), id, ..Self::bare(kind as u8, size, flags) }
    }

    /// A name of which we can learn nothing more. Unlike a hidden directory, it is not empty.
    pub fn unreadable(flags: u8) -> Self {
        Self::bare(FileKind::Opaque as u8, 1, flags)
    }

    pub fn hidden_directory(flags: u8) -> Self {
        Self::bare(FileKind::Opaque as u8, 0, flags)
    }

    pub fn unseen() -> Self {
        Self::bare(UNSEEN, 0, Self::ALWAYS_IGNORED)
    }

    pub fn directory(offset: u64, header: &Header, flags: u8) -> Self {
        let entry = Self::bare(DIRECTORY, header.files.get(), flags);
        Self { stamp: offset.into(), id: header.digest, ..entry }
    }

    pub fn is_unseen(&self) -> bool {
        self.kind == UNSEEN
    }

    pub fn is_opaque(&self) -> bool {
        self.kind == FileKind::Opaque as u8
    }

    pub fn size(&self) -> u64 {
        self.size.get() & ((1 << SIZE_BITS) - 1)
    }

    /// Whether the file need not be read again. What was unreadable is always tried again.
    pub fn still_describes(&self, stat: &Stat) -> bool {
        self.kind < FileKind::Opaque as u8
            && self.flags & Self::YOUNG == 0
            && self.stamp.get() == stat.stamp()
    }

    pub fn offset(&self) -> Option<u64> {
        (self.kind == DIRECTORY).then(|| self.stamp.get())
    }

    pub fn version(&self) -> Option<Version> {
        use FileKind::{Executable, Link, Opaque, Plain};
        let kind = *[Plain, Executable, Link, Opaque].get(usize::from(self.kind))?;
        let from_git = self.flags & Self::FROM_GIT != 0;
        let mode = (self.size.get() >> SIZE_BITS) as u16;
        let mode = (mode & HAS_MODE != 0).then_some(mode & !HAS_MODE);
        Some(Version { id: self.id, kind, size: Some(self.size()), from_git, mode })
    }

    /// Equal apart from the name.
    pub fn same_as(&self, other: &Self) -> bool {
        let facts = |it: &Self| (it.stamp, it.size, it.id, it.kind, it.flags);
        facts(self) == facts(other)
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
        let below =
            if entry.kind == DIRECTORY { entry.size() } else { u64::from(!entry.is_unseen()) };
        files += below;
        // As in git, an empty directory is nothing.
        if below > 0 {
            for part in [*name, &[0, entry.kind], entry.id.as_bytes(), &entry.size().to_le_bytes()]
            {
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

/// Each name of either record, in order, with its entry in each.
pub fn side_by_side<'a>(
    sides: [Option<Record<'a>>; 2],
) -> impl Iterator<Item = (&'a [u8], [Option<&'a Entry>; 2])> {
    let mut sides =
        sides.map(|side| side.into_iter().flat_map(|record| record.entries()).peekable());
    std::iter::from_fn(move || {
        let name = sides.iter_mut().filter_map(|side| Some(side.peek()?.0)).min()?;
        Some((name, sides.each_mut().map(|side| Some(side.next_if(|(own, _)| *own == name)?.1))))
    })
}
