//! One state of one file, and a change from one state to another.

use std::fmt;
use std::io::{self, Read};

use serde::{Deserialize, Serialize};
use sha1::{Digest, Sha1};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use super::path::RelPath;

/// A content id. It is git's blob id, so that unchanged files need not be read.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    Deserialize,
    Serialize,
    FromBytes,
    IntoBytes,
    Immutable,
    KnownLayout,
    Unaligned,
)]
#[serde(transparent)]
#[repr(transparent)]
pub struct Id(#[serde(with = "hex")] pub [u8; 20]);

impl Id {
    pub const NONE: Self = Self([0; 20]);

    fn hasher(length: u64) -> Sha1 {
        Sha1::new_with_prefix(format!("blob {length}\0"))
    }

    pub fn of(bytes: &[u8]) -> Self {
        Self(Self::hasher(bytes.len() as u64).chain_update(bytes).finalize().into())
    }

    pub fn of_stream(mut reader: impl Read, length: u64) -> io::Result<Self> {
        let mut hasher = Self::hasher(length);
        let mut buffer = vec![0; 256 << 10];
        while let read @ 1.. = reader.read(&mut buffer)? {
            hasher.update(&buffer[..read]);
        }
        Ok(Self(hasher.finalize().into()))
    }

    /// Git accepts the first 40 digits of a SHA-256 id as an abbreviation.
    pub fn from_hex(digits: &[u8]) -> Option<Self> {
        let mut id = Self::NONE;
        hex::decode_to_slice(digits.get(..40)?, &mut id.0).ok().map(|()| id)
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
#[repr(u8)]
pub enum FileKind {
    Plain,
    Executable,
    /// Its content is the link's text.
    Link,
    /// An unreadable file or directory, or a large directory that a new ignore rule hides.
    Opaque,
}

impl FileKind {
    /// From a mode in a git tree; `None` for an absent file or a submodule.
    pub fn from_git_mode(mode: &[u8]) -> Option<Self> {
        match mode {
            b"100755" => Some(Self::Executable),
            b"120000" => Some(Self::Link),
            _ => mode.starts_with(b"100").then_some(Self::Plain),
        }
    }

    pub fn is_regular(self) -> bool {
        matches!(self, Self::Plain | Self::Executable)
    }
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Version {
    pub id: Id,
    pub kind: FileKind,
    /// In the work tree; unknown for a version that comes from a commit.
    pub size: Option<u64>,
    /// The id is git's word, so a filter such as `eol=crlf` may stand between it and the bytes.
    pub from_git: bool,
    /// Its permission bits, where the work tree has shown them. A change to these alone is no change.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mode: Option<u16>,
}

impl Version {
    pub fn in_commit(mode: &[u8], id: &[u8]) -> Option<Self> {
        let kind = FileKind::from_git_mode(mode)?;
        Some(Self { id: Id::from_hex(id)?, kind, size: None, from_git: true, mode: None })
    }

    /// A large directory that a new ignore rule hides. Its files are no longer the project's.
    pub fn is_hidden_directory(&self) -> bool {
        self.kind == FileKind::Opaque && self.size == Some(0)
    }

    pub fn may_have_size_of(&self, other: &Self) -> bool {
        self.size.zip(other.size).is_none_or(|(a, b)| a == b)
    }
}

impl PartialEq for Version {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id && self.kind == other.kind && self.may_have_size_of(other)
    }
}

/// `None` is an absent file.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Change {
    pub path: RelPath,
    pub before: Option<Version>,
    pub after: Option<Version>,
}

impl Change {
    pub fn verb(&self) -> &'static str {
        match (self.before, self.after) {
            (None, _) => "created",
            (_, None) => "deleted",
            _ => "changed",
        }
    }

    /// Names the file's new state.
    pub fn after_id(&self) -> String {
        self.after
            .map_or_else(|| "deleted".into(), |after| format!("{} {:?}", after.id, after.kind))
    }
}
