//! A private copy of the project, in which files can be swapped for their originals.
//!
//! Nothing that a run writes may reach the real project. So files are copied and never
//! hard-linked, and only installed packages are shared, through symlinks.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::store;
use crate::tree::{FileKind, Id, RelPath, Tree, Version};

const MAX_FILES: u64 = 200_000;
const MAX_BYTES: u64 = 2 << 30;
/// For the ignored files in all, such as `.env` and generated code. What does not fit is left out.
const MAX_IGNORED_FILES: u64 = 20_000;
const MAX_IGNORED_BYTES: u64 = 256 << 20;
/// Ignored folders that tools fill again by themselves.
#[rustfmt::skip]
const CACHES: &[&str] = &[
    ".git", ".jj", "__pycache__", ".cache", ".vite", ".vite-temp", ".tmp", ".turbo", ".nx", ".next",
    ".gradle", ".tox", ".nox", ".eslintcache", ".claude", "coverage",
];
/// A folder that holds one of these is a cache, or names the real project by its full path.
const CACHE_MARKS: &[&str] = &["CACHEDIR.TAG", "CMakeCache.txt", ".git"];

/// What stands in place of the present files. `None` is an absent file.
pub type Layout = BTreeMap<RelPath, Option<Content>>;
pub type Files = BTreeMap<RelPath, Version>;
type Times = BTreeMap<RelPath, (Id, SystemTime)>;

#[derive(Clone)]
pub enum Content {
    Saved(Version),
    Text(String),
}

impl Content {
    pub fn id(&self) -> Id {
        match self {
            Self::Saved(version) => version.id,
            Self::Text(text) => Id::of(text.as_bytes()),
        }
    }
}

pub struct ProjectCopy<'a> {
    tree: &'a Tree,
    pub root: PathBuf,
    /// What each file of the copy holds.
    held: BTreeMap<RelPath, Id>,
    /// With a build folder that is kept, the time that each file had when it last held the same.
    times: Option<(PathBuf, Times)>,
}

impl<'a> ProjectCopy<'a> {
    /// Lays out the ignored files. The caller holds the lock on `root`.
    pub fn new(
        tree: &'a Tree,
        files: &Files,
        root: PathBuf,
        times: Option<PathBuf>,
    ) -> io::Result<Self> {
        let bytes: u64 = files.values().filter_map(|version| version.size).sum();
        if files.len() as u64 > MAX_FILES || bytes > MAX_BYTES {
            return Err(io::Error::other(
                "the project is above the limit of 200,000 files or 2 GiB",
            ));
        }
        remove(&root);
        // An empty repository, so that git finds no other above it and tools obey .gitignore.
        for folder in [".git/objects", ".git/refs"] {
            store::create_private_dir(&root.join(folder))?;
        }
        fs::write(root.join(".git/HEAD"), "ref: refs/heads/main\n")?;
        let times = times.map(|file| {
            let stored = fs::read(&file).ok().and_then(|it| serde_json::from_slice(&it).ok());
            (file, stored.unwrap_or_default())
        });
        let copy = Self { tree, root: dunce::canonicalize(root)?, held: BTreeMap::new(), times };
        copy.add_ignored(files)?;
        Ok(copy)
    }

    /// Makes the copy hold `files`, with `layout` laid over them.
    pub fn arrange(&mut self, files: &Files, layout: &Layout) -> io::Result<()> {
        let is_wanted =
            |path: &RelPath| layout.get(path).map_or(files.contains_key(path), Option::is_some);
        for (path, _) in self.held.extract_if(.., |path, _| !is_wanted(path)) {
            let target = path.under(&self.root);
            remove(&target);
            // An empty folder can still be imported, and stands in the way of a file.
            let _ = target.ancestors().skip(1).try_for_each(fs::remove_dir);
        }
        for (path, version) in files.iter().filter(|(path, _)| !layout.contains_key(path)) {
            let source = path.under(&self.tree.root);
            self.put(path, version.id, |copy, target| match version.kind {
                FileKind::Opaque => Ok(()),
                _ => copy.duplicate(&source, target),
            })?;
        }
        for (path, content) in layout.iter().filter_map(|(path, it)| Some((path, it.as_ref()?))) {
            self.put(path, content.id(), |copy, target| copy.write(path, content, target))?;
        }
        if let Some((file, times)) = &mut self.times {
            times.retain(|path, _| files.contains_key(path) || layout.contains_key(path));
            store::write_private(file, &serde_json::to_vec(times)?).map_err(io::Error::other)?;
        }
        Ok(())
    }

    fn put(
        &mut self,
        path: &RelPath,
        id: Id,
        write: impl Fn(&Self, &Path) -> io::Result<()>,
    ) -> io::Result<()> {
        if self.held.insert(path.clone(), id) == Some(id) {
            return Ok(());
        }
        let target = path.under(&self.root);
        let parent = target.parent().unwrap_or(&self.root);
        if parent.ancestors().take_while(|dir| *dir != self.root).any(Path::is_symlink) {
            return Err(io::Error::other(format!("a folder above {path} is a symlink")));
        }
        fs::create_dir_all(parent)?;
        remove(&target);
        write(self, &target)?;
        if let Some((_, times)) =
            self.times.as_mut().filter(|_| target.is_file() && !target.is_symlink())
        {
            let last = times.get(path).filter(|(held, _)| *held == id).map(|(_, time)| *time);
            let time = last.unwrap_or_else(SystemTime::now);
            times.insert(path.clone(), (id, time));
            set_time(&target, time)?;
        }
        Ok(())
    }

    fn write(&self, path: &RelPath, content: &Content, target: &Path) -> io::Result<()> {
        let version = match content {
            Content::Text(text) => return fs::write(target, text),
            Content::Saved(version) => *version,
        };
        let bytes = self.tree.read_version(path, version, Some(MAX_IGNORED_BYTES));
        let bytes = bytes.map_err(io::Error::other)?;
        let bytes =
            bytes.ok_or_else(|| io::Error::other(format!("the earlier {path} was not saved")))?;
        if version.kind == FileKind::Link {
            let text = RelPath::new(bytes).to_path_buf();
            return self.link(&text, &path.under(&self.tree.root), target);
        }
        fs::write(target, bytes)?;
        #[cfg(unix)]
        if version.kind == FileKind::Executable {
            fs::set_permissions(target, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
        }
        Ok(())
    }

    fn duplicate(&self, source: &Path, target: &Path) -> io::Result<()> {
        match fs::read_link(source) {
            Ok(text) => self.link(&text, source, target),
            Err(_) => fs::copy(source, target).map(drop),
        }
    }

    /// A link into the project leads into the copy, as a workspace's links to its packages must.
    fn link(&self, text: &Path, source: &Path, target: &Path) -> io::Result<()> {
        let mut leads_to = source.parent().unwrap_or(source).to_owned();
        for part in text.components() {
            match part {
                std::path::Component::ParentDir => drop(leads_to.pop()),
                part => leads_to.push(part),
            }
        }
        let inside = leads_to.strip_prefix(&self.tree.root).map(|inner| self.root.join(inner));
        symlink(&inside.unwrap_or(leads_to), source, target)
    }

    fn add_ignored(&self, files: &Files) -> io::Result<()> {
        let paths = files.keys().map(RelPath::to_path_buf).collect::<HashSet<_>>();
        let folders: HashSet<&Path> = paths.iter().flat_map(|it| it.ancestors().skip(1)).collect();
        let mut ignored = Vec::new();
        for folder in &folders {
            for entry in fs::read_dir(self.tree.root.join(folder))? {
                let path = folder.join(entry?.file_name());
                if !paths.contains(&path) && !folders.contains(path.as_path()) {
                    ignored.push(path);
                }
            }
        }
        // Single files, such as `.env`, matter most.
        ignored.sort_by_cached_key(|path| (self.tree.root.join(path).is_dir(), path.clone()));
        let mut room = (MAX_IGNORED_FILES, MAX_IGNORED_BYTES);
        for path in ignored {
            let source = self.tree.root.join(&path);
            let target = self.root.join(&path);
            fs::create_dir_all(target.parent().unwrap_or(&self.root))?;
            if path.ends_with("node_modules") && source.is_dir() {
                self.share_packages(&source, &target)?;
            } else if source.join("pyvenv.cfg").exists() || source.join("conda-meta").exists() {
                symlink(&source, &source, &target)?;
            } else if let Some(listed) = self.list_within(&source, &mut room) {
                for file in listed {
                    let target =
                        self.root.join(file.strip_prefix(&self.tree.root).unwrap_or(&path));
                    fs::create_dir_all(target.parent().unwrap_or(&self.root))?;
                    // A log may be gone by now. If the run needs the file, the control run shows it.
                    let _ = self.duplicate(&file, &target);
                }
            }
        }
        Ok(())
    }

    /// The files at or below `source`, if there is room for all of them.
    fn list_within(&self, source: &Path, room: &mut (u64, u64)) -> Option<Vec<PathBuf>> {
        let mut left = *room;
        let mut listed = Vec::new();
        let mut pending = vec![source.to_owned()];
        while let Some(path) = pending.pop() {
            let Ok(metadata) = path.symlink_metadata() else {
                continue;
            };
            if is_cache(&path) || self.root.starts_with(&path) {
                continue;
            }
            if metadata.is_dir() && !CACHE_MARKS.iter().any(|mark| path.join(mark).exists()) {
                pending.extend(fs::read_dir(&path).ok()?.flatten().map(|entry| entry.path()));
            } else if metadata.is_file() || metadata.is_symlink() {
                left = (left.0.checked_sub(1)?, left.1.checked_sub(metadata.len())?);
                listed.push(path);
            }
        }
        *room = left;
        Some(listed)
    }

    /// One link for each package, so that the tools' caches beside them stay in the copy.
    fn share_packages(&self, source: &Path, target: &Path) -> io::Result<()> {
        fs::create_dir_all(target)?;
        for entry in fs::read_dir(source)? {
            let entry = entry?;
            let name = entry.file_name();
            let path = entry.path();
            if is_cache(&path) {
                continue;
            } else if !entry.file_type()?.is_dir() {
                self.duplicate(&path, &target.join(name))?;
            } else if name == ".bin" || name.as_encoded_bytes().starts_with(b"@") {
                self.share_packages(&path, &target.join(name))?;
            } else {
                symlink(&path, &path, &target.join(name))?;
            }
        }
        Ok(())
    }
}

impl Drop for ProjectCopy<'_> {
    fn drop(&mut self) {
        remove(&self.root);
    }
}

fn is_cache(path: &Path) -> bool {
    CACHES.iter().any(|name| path.ends_with(name))
        || path.extension() == Some("tsbuildinfo".as_ref())
}

pub fn set_time(file: &Path, time: SystemTime) -> io::Result<()> {
    fs::File::options().write(true).open(file).or_else(|_| fs::File::open(file))?.set_modified(time)
}

/// Follows no link. What is left is tried again before the next copy is made.
pub fn remove(path: &Path) {
    let _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
}

/// `real` is the file that the link stands for.
fn symlink(leads_to: &Path, real: &Path, at: &Path) -> io::Result<()> {
    #[cfg(windows)]
    return if real.is_dir() {
        std::os::windows::fs::symlink_dir(leads_to, at)
    } else {
        std::os::windows::fs::symlink_file(leads_to, at)
    };
    #[cfg(unix)]
    {
        let _ = real;
        std::os::unix::fs::symlink(leads_to, at)
    }
}
