//! Calls relative to an open directory, which spare the kernel a walk of each path.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustix::fs::{AtFlags, FileType, Mode, OFlags};

use super::stat::{Name, Node, Stat};
use crate::tree::version::FileKind;

const DIRECTORY: OFlags = OFlags::DIRECTORY.union(OFlags::CLOEXEC);

pub struct Dir {
    fd: Arc<OwnedFd>,
    /// The way from `fd`, ending in a slash; empty unless it is only peeked at.
    via: Vec<u8>,
}

#[allow(clippy::unnecessary_cast, reason = "the fields' types differ between systems")]
fn convert(stat: &rustix::fs::Stat) -> Stat {
    let node = match FileType::from_raw_mode(stat.st_mode) {
        FileType::RegularFile if stat.st_mode & 0o100 != 0 => Node::File(FileKind::Executable),
        FileType::RegularFile => Node::File(FileKind::Plain),
        FileType::Symlink => Node::File(FileKind::Link),
        FileType::Directory => Node::Directory,
        _ => Node::Special,
    };
    Stat {
        node,
        size: stat.st_size as u64,
        inode: stat.st_ino as u64,
        mode: Some((stat.st_mode & 0o7777) as u16),
        modified: (stat.st_mtime as i64, stat.st_mtime_nsec as u32),
        changed: (stat.st_ctime as i64, stat.st_ctime_nsec as u32),
    }
}

impl Stat {
    /// Of what a link points to.
    pub fn of(path: &Path) -> Option<Self> {
        rustix::fs::stat(path).ok().map(|stat| convert(&stat))
    }

    /// Of a link itself.
    pub fn of_name(path: &Path) -> io::Result<Self> {
        Ok(convert(&rustix::fs::lstat(path)?))
    }
}

/// A form of the path in which every name means a file.
pub fn literal(path: PathBuf) -> PathBuf {
    path
}

/// The name is there, and is closed to us.
pub fn is_unreadable(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::PermissionDenied
}

impl Dir {
    fn opened(fd: OwnedFd) -> Self {
        Self { fd: Arc::new(fd), via: Vec::new() }
    }

    pub fn open_root(path: &Path) -> io::Result<Self> {
        Ok(Self::opened(rustix::fs::open(path, DIRECTORY, Mode::empty())?))
    }

    pub fn open(&self, name: &[u8]) -> io::Result<Self> {
        let flags = DIRECTORY | OFlags::NOFOLLOW;
        self.at(name, |fd, path| rustix::fs::openat(fd, path, flags, Mode::empty()))
            .map(Self::opened)
    }

    /// A directory that is reached through this one at every call. For a few calls, that is
    /// cheaper than opening and closing it. It cannot be listed.
    pub fn peek(&self, name: &[u8]) -> Self {
        Self { fd: Arc::clone(&self.fd), via: [&self.via, name, b"/"].concat() }
    }

    fn at<T>(
        &self,
        name: &[u8],
        call: impl FnOnce(&OwnedFd, &[u8]) -> rustix::io::Result<T>,
    ) -> io::Result<T> {
        let mut buffer = [0; 192];
        Ok(match buffer.get_mut(..self.via.len() + name.len()) {
            Some(path) => {
                path[..self.via.len()].copy_from_slice(&self.via);
                path[self.via.len()..].copy_from_slice(name);
                call(&self.fd, path)?
            }
            None => call(&self.fd, &[&self.via, name].concat())?,
        })
    }

    pub fn own_stat(&self) -> io::Result<Stat> {
        Ok(convert(&rustix::fs::fstat(&self.fd)?))
    }

    pub fn stat(&self, name: &[u8]) -> io::Result<Stat> {
        self.at(name, |fd, path| {
            rustix::fs::statat(fd, path, AtFlags::SYMLINK_NOFOLLOW).map(|stat| convert(&stat))
        })
    }

    pub fn names(&self) -> io::Result<Vec<Name>> {
        let mut names = Vec::new();
        for entry in rustix::fs::Dir::new(self.fd.try_clone()?)? {
            let entry = entry?;
            let name = entry.file_name().to_bytes();
            let is_directory = match entry.file_type() {
                FileType::Unknown => self.stat(name).is_ok_and(|stat| stat.node == Node::Directory),
                known => known == FileType::Directory,
            };
            if name != b"." && name != b".." {
                names.push((name.to_owned(), is_directory));
            }
        }
        Ok(names)
    }

    pub fn open_file(&self, name: &[u8]) -> io::Result<File> {
        // It may have become a FIFO since the stat.
        let flags = OFlags::NONBLOCK | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        self.at(name, |fd, path| rustix::fs::openat(fd, path, flags, Mode::empty())).map(File::from)
    }

    pub fn read_link(&self, name: &[u8]) -> io::Result<Vec<u8>> {
        Ok(self.at(name, |fd, path| rustix::fs::readlinkat(fd, path, Vec::new()))?.into_bytes())
    }
}

pub fn link(target: &[u8], path: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(OsStr::from_bytes(target), path)
}

/// Gives a file the `known` mode, or else makes its present one fit `kind`.
pub fn set_mode(path: &Path, known: Option<u16>, kind: FileKind) -> io::Result<()> {
    let present = path.metadata()?.permissions().mode();
    let mode = match known {
        Some(known) => known.into(),
        None if kind == FileKind::Executable => present | (present & 0o444) >> 2,
        None => present & !0o111,
    };
    fs::set_permissions(path, fs::Permissions::from_mode(mode))
}
