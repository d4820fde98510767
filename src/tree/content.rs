//! The bytes of a version: from the disk, from our saved contents, or from git.

use std::fs;
use std::io::{self, Cursor, Read};
use std::path::Path;

use bstr::ByteSlice;
use zerocopy::IntoBytes;

use super::disk::{self, Dir, Node};
use super::git::Repo;
use super::path::RelPath;
use super::sweep;
use super::version::{FileKind, Id, Version};
use super::work_tree::Tree;
use crate::error::{Context, Error, Result};
use crate::store::{Contents, MAX_SAVED_BYTES};

type Visit<'a> = dyn FnMut(usize, Option<Vec<u8>>) -> Result<()> + 'a;

impl Tree {
    /// Identifies one file and saves its content below `dir`, as [`Self::open`] takes it. It needs
    /// no snapshot, lock or git. `None` if no file is there.
    pub fn version_on_disk(root: &Path, dir: &Path, path: &RelPath) -> Result<Option<Version>> {
        let Some((version, bytes)) = identify(&path.under(root))? else {
            return Ok(None);
        };
        if let Some(bytes) = bytes {
            Contents::of_checkout(dir).save(&version.id.to_string(), &bytes)?;
        }
        Ok(Some(version))
    }

    /// Whether the file at `path` is known to have these very bytes now.
    pub(super) fn is_on_disk(&self, path: &RelPath, version: Version) -> bool {
        matches!(identify(&self.on_disk(path)), Ok(Some((found, _))) if found.id == version.id)
    }

    /// Visits each version once, in no set order, with its position in `wanted`. One that was
    /// never saved, or is above `limit` (by default the cap on saved contents), has no bytes.
    /// A version from a commit comes as git stores it, and it is an error if git has lost it.
    pub fn read_versions(
        &self,
        wanted: &[(&RelPath, Version)],
        limit: Option<u64>,
        visit: &mut Visit,
    ) -> Result<()> {
        let mut unsaved = Vec::new();
        for (position, (_, version)) in wanted.iter().enumerate() {
            let saved = self.saved(*version);
            if saved.is_some() || version.kind == FileKind::Opaque || self.repo.is_none() {
                visit(position, saved)?;
            } else {
                unsaved.push(position);
            }
        }
        for (repo, group) in self.by_repository(unsaved.iter().map(|at| wanted[*at].0)) {
            let files: Vec<_> =
                group.iter().map(|(at, inner)| (inner, wanted[unsaved[*at]].1)).collect();
            self.read_from_git(&repo, &files, limit, &mut |at, bytes| {
                visit(unsaved[group[at].0], bytes)
            })?;
        }
        Ok(())
    }

    pub fn read_version(
        &self,
        path: &RelPath,
        version: Version,
        limit: Option<u64>,
    ) -> Result<Option<Vec<u8>>> {
        let mut content = None;
        self.read_versions(&[(path, version)], limit, &mut |_, bytes| {
            content = bytes;
            Ok(())
        })?;
        Ok(content)
    }

    /// A version that is, or lately was, at `path`. If someone has changed the file since, the
    /// bytes come from our saved contents or from git.
    pub fn open_current(&self, path: &RelPath, version: Version) -> Result<Box<dyn Read>> {
        if version.kind == FileKind::Opaque || version.size > Some(MAX_SAVED_BYTES) {
            return self.open_on_disk(path, version.kind);
        }
        let is_wanted = |found: &Version, bytes: &[u8]| {
            found.id == version.id
                || version.from_git && Id::of(&bytes.replace("\r\n", "\n")) == version.id
        };
        let bytes = match identify(&self.on_disk(path))? {
            Some((found, Some(bytes))) if is_wanted(&found, &bytes) => Some(bytes),
            _ => self.read_version(path, version, None)?,
        };
        let lost =
            || Error::new(format!("{path} has changed again, and that version was not saved"));
        Ok(Box::new(Cursor::new(bytes.ok_or_else(lost)?)))
    }

    /// Whatever is at `path` now. This is for files of a snapshot that was just taken.
    pub fn open_on_disk(&self, path: &RelPath, kind: FileKind) -> Result<Box<dyn Read>> {
        let target = self.on_disk(path);
        let opened: io::Result<Box<dyn Read>> = match kind {
            FileKind::Opaque => Err(io::ErrorKind::PermissionDenied.into()),
            FileKind::Link => fs::read_link(&target)
                .map(|text| Box::new(Cursor::new(text.into_os_string().into_encoded_bytes())) as _),
            FileKind::Plain | FileKind::Executable => {
                fs::File::open(&target).map(|file| Box::new(file) as _)
            }
        };
        opened.or_else(|error| Err(error).on_path("read", &path.under(&self.root)))
    }

    pub(super) fn saved(&self, version: Version) -> Option<Vec<u8>> {
        self.contents.load(&version.id.to_string()).filter(|bytes| {
            version.size.is_none_or(|size| size == bytes.len() as u64)
                && Id::of(bytes) == version.id
        })
    }

    /// Applies git's filters where a version's size in the work tree shows that some were.
    fn read_from_git(
        &self,
        repo: &Repo,
        files: &[(&RelPath, Version)],
        limit: Option<u64>,
        visit: &mut Visit,
    ) -> Result<()> {
        let ids: Vec<Id> = files.iter().map(|(_, version)| version.id).collect();
        let mut filtered = Vec::new();
        let mut absent = Vec::new();
        repo.blobs(&ids, limit, &mut |at, blob| {
            let size = files[at].1.size.map(|size| size as usize);
            match blob {
                Some(blob) if size.is_none_or(|size| size == blob.len()) => visit(at, Some(blob)),
                Some(blob) if size == Some(blob.len() + blob.find_iter("\n").count()) => {
                    visit(at, Some(blob.replace("\n", "\r\n")))
                }
                Some(_) if files[at].1.size <= Some(limit.unwrap_or(MAX_SAVED_BYTES)) => {
                    filtered.push(at);
                    Ok(())
                }
                _ => {
                    absent.push(at);
                    Ok(())
                }
            }
        })?;
        let committed = absent.iter().map(|at| files[*at]).filter(|(_, file)| file.size.is_none());
        repo.whole_ids(&committed.collect::<Vec<_>>())?;
        absent.into_iter().try_for_each(|at| visit(at, None))?;
        if filtered.is_empty() {
            return Ok(());
        }
        let scratch = tempfile::tempdir_in(&self.dir).on_path("write in", &self.dir)?;
        let wanted: Vec<_> = filtered.iter().map(|at| files[*at]).collect();
        for (at, place) in filtered.into_iter().zip(repo.check_out(&wanted, scratch.path())?) {
            let bytes = fs::read(&place).on_path("read", &place)?;
            visit(at, Some(bytes).filter(|bytes| files[at].1.size == Some(bytes.len() as u64)))?;
        }
        Ok(())
    }
}

/// The version of the file at `target`, and its bytes unless it is large or unreadable.
fn identify(target: &Path) -> Result<Option<(Version, Option<Vec<u8>>)>> {
    let (Some(parent), Some(name)) = (target.parent(), target.file_name()) else {
        return Ok(None);
    };
    let name = name.as_encoded_bytes();
    let read = || {
        let dir = Dir::open_root(parent)?;
        let stat = dir.stat(name)?;
        let Node::File(kind) = stat.node else {
            return Ok(None);
        };
        let version = |kind, id| Version {
            id,
            kind,
            size: Some(stat.size),
            from_git: false,
            mode: stat.mode,
        };
        match sweep::read_file(&dir, name, kind, stat.size) {
            Ok((id, bytes)) => Ok(Some((version(kind, id), bytes))),
            Err(error) if disk::is_unreadable(&error) => {
                Ok(Some((version(FileKind::Opaque, Id::of(stat.stamp().as_bytes())), None)))
            }
            Err(error) => Err(error),
        }
    };
    match read() {
        Err(error) if disk::is_gone(&error) => Ok(None),
        other => other.on_path("read", target),
    }
}
