//! The same calls by full path.

use std::fs::{self, File};
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::AsRawHandle;
use std::path::{Component, Path, PathBuf, Prefix};

use bstr::ByteSlice;
use windows_sys::Win32::Storage::FileSystem::{
    FILE_BASIC_INFO, FILE_FLAG_BACKUP_SEMANTICS, FILE_FLAG_OPEN_REPARSE_POINT,
    FILE_READ_ATTRIBUTES, FileBasicInfo, GetFileInformationByHandleEx,
};

use super::stat::{self, Name, Node, Stat, Time};
use crate::tree::version::FileKind;

const TICKS_A_SECOND: i64 = 10_000_000;
const SECONDS_FROM_1601_TO_1970: i64 = 11_644_473_600;

pub struct Dir(PathBuf);

fn time(ticks: i64) -> Time {
    (ticks / TICKS_A_SECOND - SECONDS_FROM_1601_TO_1970, (ticks % TICKS_A_SECOND) as u32 * 100)
}

/// The standard library does not give the change time, which alone shows that a file was
/// rewritten and then given its old time back.
#[expect(unsafe_code, reason = "the handle is open, and the buffer has the class's type and size")]
fn times(file: &File) -> io::Result<FILE_BASIC_INFO> {
    let mut info = FILE_BASIC_INFO::default();
    let size = size_of::<FILE_BASIC_INFO>() as u32;
    let buffer = (&raw mut info).cast();
    match unsafe { GetFileInformationByHandleEx(file.as_raw_handle(), FileBasicInfo, buffer, size) }
    {
        0 => Err(io::Error::last_os_error()),
        _ => Ok(info),
    }
}

/// Asking only for attributes succeeds even while another program has the file to itself.
fn stat(path: &Path, flags: u32) -> io::Result<Stat> {
    let mut options = File::options();
    options.access_mode(FILE_READ_ATTRIBUTES).custom_flags(FILE_FLAG_BACKUP_SEMANTICS | flags);
    let file = options.open(path)?;
    let metadata = file.metadata()?;
    let node = match metadata.file_type() {
        kind if kind.is_symlink() => Node::File(FileKind::Link),
        kind if kind.is_dir() => Node::Directory,
        kind if kind.is_file() => Node::File(FileKind::Plain),
        _ => Node::Special,
    };
    let times = times(&file)?;
    let modified = time(times.LastWriteTime);
    // FAT keeps no change time.
    let changed = if times.ChangeTime == 0 { modified } else { time(times.ChangeTime) };
    Ok(Stat { node, size: metadata.len(), inode: 0, mode: None, modified, changed })
}

impl Stat {
    /// Of what a link points to.
    pub fn of(path: &Path) -> Option<Self> {
        stat(path, 0).ok()
    }

    /// Of a link itself.
    pub fn of_name(path: &Path) -> io::Result<Self> {
        stat(path, FILE_FLAG_OPEN_REPARSE_POINT)
    }
}

/// A form of the path in which every name means a file: `nul` is no device, and `a.` is not `a`.
pub fn literal(path: PathBuf) -> PathBuf {
    let mut parts = path.components();
    let Some(Component::Prefix(prefix)) = parts.next() else {
        return path;
    };
    let mut literal = PathBuf::from(match prefix.kind() {
        Prefix::Disk(drive) => format!(r"\\?\{}:\", char::from(drive)),
        Prefix::UNC(server, share) => format!(r"\\?\UNC\{}\{}\", server.display(), share.display()),
        _ => return path,
    });
    literal.extend(parts.filter(|part| *part != Component::RootDir));
    literal
}

/// The name is there, and is closed to us. Windows has many reasons: no sharing, a locked range,
/// a virus scanner, a file that is only in the cloud.
pub fn is_unreadable(error: &io::Error) -> bool {
    !stat::is_gone(error)
}

impl Dir {
    fn path(&self, name: &[u8]) -> PathBuf {
        self.0.join(name.to_path_lossy())
    }

    pub fn open_root(path: &Path) -> io::Result<Self> {
        Ok(Self(literal(path.to_owned())))
    }

    pub fn open(&self, name: &[u8]) -> io::Result<Self> {
        // As on Unix, this fails for a directory that cannot be listed.
        fs::read_dir(self.path(name))?;
        Ok(Self(self.path(name)))
    }

    pub fn peek(&self, name: &[u8]) -> Self {
        Self(self.path(name))
    }

    pub fn own_stat(&self) -> io::Result<Stat> {
        stat(&self.0, 0)
    }

    pub fn stat(&self, name: &[u8]) -> io::Result<Stat> {
        Stat::of_name(&self.path(name))
    }

    pub fn names(&self) -> io::Result<Vec<Name>> {
        let name = |entry: fs::DirEntry| {
            Ok((entry.file_name().into_encoded_bytes(), entry.file_type()?.is_dir()))
        };
        fs::read_dir(&self.0)?.map(|entry| name(entry?)).collect()
    }

    pub fn open_file(&self, name: &[u8]) -> io::Result<File> {
        File::open(self.path(name))
    }

    pub fn read_link(&self, name: &[u8]) -> io::Result<Vec<u8>> {
        Ok(fs::read_link(self.path(name))?.to_string_lossy().replace('\\', "/").into_bytes())
    }
}

pub fn link(target: &[u8], path: &Path) -> io::Result<()> {
    std::os::windows::fs::symlink_file(target.to_path_lossy(), path)
}

pub fn set_mode(_path: &Path, _known: Option<u16>, _kind: FileKind) -> io::Result<()> {
    Ok(())
}
