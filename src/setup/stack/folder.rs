//! The project's files, seen from one of its folders.

use std::path::{Path, PathBuf};

use crate::policy::{Patterns, read_text};

/// Never part of a project, even where no ignore rule says so.
const NEVER_ENTERED: &[&str] = &[".git", "node_modules", ".venv", "__pycache__"];

/// The files that are not ignored, sorted, from the root and with forward slashes.
pub fn list_files(root: &Path) -> Vec<String> {
    let walk = ignore::WalkBuilder::new(root)
        .hidden(false)
        .ignore(false)
        .require_git(false)
        .filter_entry(|entry| !NEVER_ENTERED.iter().any(|name| entry.file_name() == *name))
        .build();
    let mut files: Vec<String> = walk
        .flatten()
        .filter(|entry| entry.file_type().is_some_and(|kind| !kind.is_dir()))
        .filter_map(|entry| {
            let path = entry.path().strip_prefix(root).ok()?.to_str()?;
            Some(path.replace(std::path::MAIN_SEPARATOR, "/"))
        })
        .collect();
    files.sort_unstable();
    files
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
        Self {
            root,
            all_files,
            prefix: "",
        }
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
