//! The project as parts that can depend on each other, and the names that lead to them.
//!
//! A part is a check's folder or a package. Any other file belongs to the topmost folder that
//! holds it and no package, or else is a part by itself.

use std::collections::{BTreeMap, BTreeSet};

use super::file_role::is_manifest;
use super::folder::{is_within, split, upwards};
use super::landmarks::{Alias, normalised};
use crate::text;

#[derive(Debug, Default)]
pub struct Layout {
    /// The checks' folders and the packages, without the root.
    pub folders: BTreeSet<String>,
    /// The folders that hold those.
    above: BTreeSet<String>,
    names: BTreeMap<String, BTreeSet<String>>,
    /// The folders by their last name.
    by_last_name: BTreeMap<String, BTreeSet<String>>,
}

impl Layout {
    /// `landmarks` holds the names that each landmark gives.
    pub fn new<'a>(
        check_folders: &BTreeSet<String>,
        landmarks: impl Iterator<Item = (&'a str, &'a [Alias])> + Clone,
    ) -> Self {
        let mut layout = Self { folders: check_folders.clone(), ..Self::default() };
        let paths = landmarks.clone().map(|(path, _)| path);
        let packages = paths.clone().filter(|path| is_manifest(path)).map(|path| split(path).0);
        layout.folders.extend(packages.filter(|folder| !folder.is_empty()).map(str::to_owned));
        let above = layout.folders.iter().flat_map(|folder| upwards(folder).skip(1));
        layout.above = above.map(str::to_owned).collect();
        for (landmark, aliases) in landmarks {
            for Alias { name, path } in aliases {
                // What a package calls its own folders means nothing outside it.
                if is_manifest(landmark) || layout.part_of(landmark) != layout.part_of(path) {
                    layout.names.entry(name.clone()).or_default().insert(path.clone());
                }
            }
        }
        for module in paths.filter_map(|path| path.strip_suffix("/__init__.py")) {
            layout.add_python_module(module);
        }
        for folder in &layout.folders {
            let name = normalised(split(folder).1);
            layout.by_last_name.entry(name).or_default().insert(folder.clone());
        }
        layout
    }

    fn add_python_module(&mut self, module: &str) {
        let part = self.part_of(module);
        let below = module[part.len()..].trim_start_matches('/');
        let name = ["src/", "lib/"].iter().find_map(|it| below.strip_prefix(it)).unwrap_or(below);
        // Every package has its own module of tests.
        if !name.is_empty() && !["test", "tests"].iter().any(|tests| is_within(name, tests)) {
            self.names.entry(normalised(name)).or_default().insert(module.to_owned());
        }
    }

    /// Equal for layouts in which every file has the same references.
    pub fn digest(&self) -> String {
        text::digest([format!("{:?} {:?}", self.folders, self.names)])
    }

    pub fn part_of<'a>(&self, path: &'a str) -> &'a str {
        let folder = upwards(path).find(|folder| self.folders.contains(*folder));
        let loose = || upwards(path).take_while(|folder| !self.above.contains(*folder)).last();
        folder.or_else(loose).unwrap_or(path)
    }

    /// The paths that the longest known start of an import stands for, and the rest of it.
    pub fn imported<'a>(&self, import: &'a str) -> Option<(&BTreeSet<String>, &'a str)> {
        upwards(import).find_map(|start| {
            let paths = self.names.get(&normalised(start))?;
            Some((paths, import[start.len()..].trim_start_matches('/')))
        })
    }

    pub fn folders_named(&self, last_name: &str) -> impl Iterator<Item = &String> {
        self.by_last_name.get(&normalised(last_name)).into_iter().flatten()
    }
}
