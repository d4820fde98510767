//! The same calls by full path. The standard library gives no inode or change time here.

use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use bstr::ByteSlice;

use super::{Name, Node, Stat};
use crate::tree::FileKind;

pub struct Dir(PathBuf);

fn convert(metadata: &Metadata) -> io::Result<Stat> {
    let node = match metadata.file_type() {
        kind if kind.is_symlink() => Node::File(FileKind::Link),
        kind if kind.is_dir() => Node::Directory,
        kind if kind.is_file() => Node::File(FileKind::Plain),
        _ => Node::Special,
    };
    let time = metadata.modified()?.duration_since(UNIX_EPOCH).unwrap_or_default();
    let modified = (time.as_secs().cast_signed(), time.subsec_nanos());
    Ok(Stat { node, size: metadata.len(), inode: 0, modified, changed: modified })
}

pub fn stat(path: &Path) -> io::Result<Stat> {
    convert(&path.metadata()?)
}

impl Dir {
    fn path(&self, name: &[u8]) -> PathBuf {
        self.0.join(name.to_path_lossy())
    }

    pub fn open_root(path: &Path) -> io::Result<Self> {
        Ok(Self(path.to_owned()))
    }

    pub fn open(&self, name: &[u8]) -> io::Result<Self> {
        Ok(Self(self.path(name)))
    }

    pub fn peek(&self, name: &[u8]) -> Self {
        Self(self.path(name))
    }

    pub fn own_stat(&self) -> io::Result<Stat> {
        stat(&self.0)
    }

    pub fn stat(&self, name: &[u8]) -> io::Result<Stat> {
        convert(&self.path(name).symlink_metadata()?)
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

pub fn set_executable(_path: &Path, _executable: bool) -> io::Result<()> {
    Ok(())
}
