//! The project's files, seen from one of its folders.

use std::path::{Path, PathBuf};

use crate::error::{Context, Result};
use crate::policy::{Patterns, read_text};
use crate::tree::{Memory, NewRules, Tree};

/// The files that the gate would see, sorted. The project's own state is not touched.
pub fn list_files(root: &Path) -> Result<Vec<String>> {
    let scratch = tempfile::tempdir().on_path("create a directory in", &std::env::temp_dir())?;
    let mut memory = Memory::default();
    let mut tree = Tree::open(root, scratch.path(), &memory)?;
    let snapshot = tree.snapshot(&mut memory, NewRules::Apply)?;
    let mut files = Vec::new();
    tree.for_each_file(snapshot, |path, _| {
        files.push(String::from_utf8_lossy(&path).into_owned())
    })?;
    files.sort_unstable();
    Ok(files)
}

#[derive(Clone, Copy)]
pub struct Folder<'a> {
    root: &'a Path,
    all_files: &'a [String],
    /// Empty for the root; otherwise it ends in a slash.
    pub prefix: &'a str,
}

impl<'a> Folder<'a> {
    pub fn root(root: &'a Path, all_files: &'a [String]) -> Self {
        Self { root, all_files, prefix: "" }
    }

    /// The folder that holds `path`, which starts at the root.
    pub fn holding(self, path: &'a str) -> Self {
        let prefix = &path[..path.rfind('/').map_or(0, |slash| slash + 1)];
        Self { prefix, ..self }
    }

    /// This folder, then each one above it up to the root.
    pub fn and_above(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |folder| {
            Some(folder.holding(folder.prefix.strip_suffix('/')?))
        })
    }

    pub fn is_root(self) -> bool {
        self.prefix.is_empty()
    }

    pub fn contains(self, other: Self) -> bool {
        other.prefix.starts_with(self.prefix)
    }

    /// Every file at any depth, relative to this folder.
    pub fn files(self) -> impl Iterator<Item = &'a str> {
        let first = (self.all_files).partition_point(|file| file.as_str() < self.prefix);
        (self.all_files[first..].iter()).map_while(move |file| file.strip_prefix(self.prefix))
    }

    pub fn matching(self, patterns: &[String]) -> impl Iterator<Item = &'a str> + use<'a> {
        let patterns = Patterns::parse(patterns, false).expect("a test parses every preset");
        (self.files()).filter(move |file| patterns.matches(file.as_bytes()))
    }

    /// Compares the spelling too, which some file systems do not.
    pub fn lists(self, file: &str) -> bool {
        let path = format!("{}{file}", self.prefix);
        self.all_files.binary_search(&path).is_ok()
    }

    pub fn path(self, file: &str) -> PathBuf {
        self.root.join(self.prefix).join(file)
    }

    pub fn read(self, file: &str) -> Option<String> {
        read_text(&self.path(file)).ok().flatten()
    }

    /// A preset's pattern, as a policy at the root must spell it.
    pub fn place(self, pattern: &str) -> String {
        let folder = globset::escape(self.prefix);
        match (self.is_root(), pattern.contains('/')) {
            (true, _) => pattern.to_owned(),
            (false, true) => format!("{folder}{}", pattern.trim_start_matches("./")),
            (false, false) => format!("{folder}**/{pattern}"),
        }
    }
}
