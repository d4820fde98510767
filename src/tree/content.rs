//! The bytes of earlier versions, from our saved contents or from git, and putting them back.

use std::collections::BTreeMap;
use std::fs;
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::git::Repo;
use super::{FileKind, Id, RelPath, Tree, Version, disk};
use crate::error::{Context, Error, Result};
use crate::store;

/// Positions in the caller's list, each with its path inside the repository.
type Group = Vec<(usize, RelPath)>;

impl Tree {
    /// Sorts paths by the innermost repository that holds them.
    pub(super) fn by_repository<'a>(
        &self,
        paths: impl Iterator<Item = &'a RelPath>,
    ) -> Vec<(Repo, Group)> {
        let mut nested: BTreeMap<&[u8], Option<Repo>> = BTreeMap::new();
        let mut groups: BTreeMap<&[u8], Group> = BTreeMap::new();
        for (position, path) in paths.enumerate() {
            let mut dirs = path.rfind_iter("/").map(|end| &path[..end]);
            let mount = dirs.find(|dir| {
                nested
                    .entry(dir)
                    .or_insert_with(|| Repo::at(&RelPath::new(*dir).under(&self.root)))
                    .is_some()
            });
            let mount = mount.unwrap_or_default();
            groups
                .entry(mount)
                .or_default()
                .push((position, RelPath::new(path.below(mount).unwrap_or(path))));
        }
        nested.insert(b"", self.repo.clone());
        groups
            .into_iter()
            .filter_map(|(mount, group)| Some((nested.remove(mount)??, group)))
            .collect()
    }

    /// Visits each version once, in no set order, with its position in `wanted`. One that was
    /// never saved, or is above `limit` (by default the cap on saved contents), has no bytes.
    pub fn read_versions(
        &self,
        wanted: &[(&RelPath, Version)],
        limit: Option<u64>,
        visit: &mut dyn FnMut(usize, Option<Vec<u8>>) -> Result<()>,
    ) -> Result<()> {
        let mut unsaved = Vec::new();
        for (position, (_, version)) in wanted.iter().enumerate() {
            let saved = self.contents.load(&version.id.to_string()).filter(|bytes| {
                version.size.is_none_or(|size| size == bytes.len() as u64)
                    && Id::of(bytes) == version.id
            });
            if saved.is_some() || version.kind == FileKind::Opaque || self.repo.is_none() {
                visit(position, saved)?;
            } else {
                unsaved.push(position);
            }
        }
        for (repo, group) in self.by_repository(unsaved.iter().map(|position| wanted[*position].0))
        {
            let ids: Vec<Id> =
                group.iter().map(|(asked, _)| wanted[unsaved[*asked]].1.id).collect();
            repo.blobs(&ids, limit, &mut |index, blob| {
                let (asked, inner) = &group[index];
                let version = wanted[unsaved[*asked]].1;
                visit(
                    unsaved[*asked],
                    blob.and_then(|blob| as_checked_out(&repo, inner, version, blob)),
                )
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

    /// What is at `path` now, if `version` says that it can be read.
    pub fn open_current(&self, path: &RelPath, version: Version) -> Result<Box<dyn Read>> {
        let target = path.under(&self.root);
        let opened: std::io::Result<Box<dyn Read>> = match version.kind {
            FileKind::Opaque => Err(std::io::ErrorKind::PermissionDenied.into()),
            FileKind::Link => fs::read_link(&target)
                .map(|text| Box::new(Cursor::new(text.into_os_string().into_encoded_bytes())) as _),
            FileKind::Plain | FileKind::Executable => {
                fs::File::open(&target).map(|file| Box::new(file) as _)
            }
        };
        opened.on_path("read", &target)
    }

    /// Makes `path` be `version` again, or absent. What stood there is moved below `keep_in`,
    /// and its new path is given.
    pub fn restore(
        &self,
        path: &RelPath,
        version: Option<Version>,
        keep_in: &Path,
    ) -> Result<Option<PathBuf>> {
        let target = path.under(&self.root);
        let content = version.map(|version| self.exact_content(path, version)).transpose()?;
        let parent = target.parent().unwrap_or(&self.root);
        if parent.ancestors().take_while(|dir| *dir != self.root).any(Path::is_symlink) {
            return Err(Error::new(format!("a directory above {path} is now a symlink"))
                .fix("restore that first."));
        }
        let kept =
            set_aside(&target, &path.under(keep_in), content.as_ref().map(|content| content.1))?;
        match content {
            None => {}
            Some((text, FileKind::Link)) => {
                fs::create_dir_all(parent)
                    .and_then(|()| disk::link(&text, &target))
                    .on_path("write", &target)?;
            }
            Some((bytes, kind)) => {
                store::write_user_file(&target, &bytes)?;
                disk::set_executable(&target, kind == FileKind::Executable)
                    .on_path("write", &target)?;
            }
        }
        Ok(kept)
    }

    fn exact_content(&self, path: &RelPath, version: Version) -> Result<(Vec<u8>, FileKind)> {
        let bytes = match (&self.repo, version.size) {
            (Some(repo), None) if version.kind.is_regular() => {
                repo.filtered_blob(version.id, path).ok()
            }
            _ => None,
        };
        let bytes = match bytes {
            Some(bytes) => Some(bytes),
            None => self.read_version(path, version, Some(u64::MAX))?,
        };
        bytes.map(|bytes| (bytes, version.kind)).ok_or_else(|| {
            Error::new(format!("the earlier content of {path} was not saved: git does not have it, and it was unreadable or above 8 MiB"))
        })
    }
}

/// The blob with git's filters applied, if the size in the work tree shows that some were.
fn as_checked_out(repo: &Repo, path: &RelPath, version: Version, blob: Vec<u8>) -> Option<Vec<u8>> {
    match version.size.map(|size| size as usize) {
        None => Some(blob),
        Some(size) if size == blob.len() => Some(blob),
        Some(size) if size == blob.len() + blob.find_iter("\n").count() => {
            Some(blob.replace("\n", "\r\n"))
        }
        Some(size) => repo.filtered_blob(version.id, path).ok().filter(|bytes| bytes.len() == size),
    }
}

/// Copies what is at `target` to `copy`, and clears the way for a file of kind `next`.
fn set_aside(target: &Path, copy: &Path, next: Option<FileKind>) -> Result<Option<PathBuf>> {
    let Ok(metadata) = target.symlink_metadata() else {
        return Ok(None);
    };
    if metadata.is_dir() {
        let error =
            Error::new(format!("{} is a directory that still holds files", target.display()));
        return remove_empty_dirs(target)
            .map(|()| None)
            .map_err(|_| error.fix("move it away first."));
    }
    store::create_private_dir(copy.parent().unwrap_or(copy)).on_path("write", copy)?;
    if metadata.is_symlink() {
        let text = fs::read_link(target).on_path("read", target)?;
        disk::link(text.as_os_str().as_encoded_bytes(), copy).on_path("write", copy)?;
    } else {
        fs::copy(target, copy).on_path("keep a copy of", target)?;
    }
    // One regular file replaces another in one step, and keeps its permissions.
    if !(metadata.is_file() && next.is_some_and(FileKind::is_regular)) {
        fs::remove_file(target).on_path("remove", target)?;
    }
    Ok(Some(copy.to_owned()))
}

fn remove_empty_dirs(dir: &Path) -> std::io::Result<()> {
    for entry in fs::read_dir(dir)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            remove_empty_dirs(&entry.path())?;
        }
    }
    fs::remove_dir(dir)
}
