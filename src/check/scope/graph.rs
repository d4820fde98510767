//! Which parts of the project a check's folder depends on, directly or through others.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::file_role::{OPAQUE_BUILDS, Role, is_manifest, role};
use super::folder::{is_within, joined, split, upwards};
use super::index::{Fact, Index};
use super::layout::Layout;
use super::prose::Mention;
use super::references::Reference;
use super::scripts::with_scripts;
use super::words::words;
use crate::policy::{Run, tools};

/// Stands among the parts for whatever lies in no package. No path can be spelled like it.
const ROOT_PACKAGE: &str = "/";

pub struct Graph<'a> {
    root: &'a Path,
    index: &'a Index<'a>,
    layout: &'a Layout,
    references: BTreeMap<&'a str, Vec<&'a Reference>>,
}

pub enum Reach {
    Everything,
    /// Each with all that lies below it.
    Parts(BTreeSet<String>),
}

impl<'a> Graph<'a> {
    pub fn new(root: &'a Path, index: &'a Index, layout: &'a Layout) -> Self {
        let mut references: BTreeMap<&str, Vec<&Reference>> = BTreeMap::new();
        for (part, fact) in index.facts() {
            if let Fact::Refers(reference) = fact {
                references.entry(part).or_default().push(reference);
            }
        }
        Self { root, index, layout, references }
    }

    /// The prose that is named anywhere but in a package that is out of reach.
    pub fn mentions(&self, reach: &Reach) -> impl Iterator<Item = &Mention> {
        let is_wanted = |part| !(self.layout.folders.contains(part) && reach.leaves_out(part));
        self.index.facts().filter_map(move |(part, fact)| match fact {
            Fact::Mentions(mention) if is_wanted(part) => Some(mention),
            _ => None,
        })
    }

    /// What a command that runs in `folder` depends on.
    pub fn reach(&self, folder: &str, run: &Run) -> Reach {
        let mut waiting = vec![folder.to_owned()];
        waiting.extend(self.named_by_command(folder, run));
        waiting.extend(self.unknown_to(folder));
        waiting.extend(self.loaded_unasked(run));
        let mut parts = BTreeSet::new();
        while let Some(next) = waiting.pop() {
            if !parts.insert(next.clone()) {
                continue;
            }
            let below =
                self.references.range(next.as_str()..).take_while(|(it, _)| it.starts_with(&next));
            for (part, references) in below.filter(|(part, _)| is_within(part, &next)) {
                for reference in references {
                    match reference {
                        Reference::Part(part) => waiting.push(part.clone()),
                        // An invalid manifest deeper down is some test's input.
                        Reference::Anything
                            if part.contains("fixture") || part.contains("testdata") => {}
                        Reference::Anything => return Reach::Everything,
                        Reference::RootPackage => waiting.extend(self.root_package()),
                    }
                }
            }
        }
        Reach::Parts(parts)
    }

    /// Code at the root that a tool loads by itself, such as conftest.py or vite.config.ts.
    fn loaded_unasked(&self, run: &Run) -> Vec<String> {
        let command =
            LazyCell::new(|| with_scripts(run.command.to_string(), &self.root.join(&run.dir)));
        let is_for_another_tool = |name: &str| {
            tools::named(name)
                .is_some_and(|tool| !run.tools.is_empty() && !run.tools.contains(&tool))
                && command.as_ref().is_some_and(|command| !command.contains(name))
        };
        let loaded = self.references.keys().filter(|part| match part.split_once(".config.") {
            Some((tool, _)) => role(part) == Some(Role::Source) && !is_for_another_tool(tool),
            None => split(part).1 == "conftest.py",
        });
        loaded.map(|part| (*part).to_owned()).collect()
    }

    /// The parts that lie in no package, with the manifests at the root.
    fn root_package(&self) -> impl Iterator<Item = String> {
        let is_loose = |part: &&&str| !self.layout.folders.iter().any(|it| is_within(it, part));
        self.references
            .keys()
            .filter(is_loose)
            .map(|part| (*part).to_owned())
            .chain([ROOT_PACKAGE.into()])
    }

    fn named_by_command(&self, folder: &str, run: &Run) -> Vec<String> {
        let line = run.env.values().fold(run.command.to_string(), |line, value| line + " " + value);
        let paths = words(&line).filter(|word| word.text.starts_with(".."));
        let paths = paths.filter_map(|word| joined(folder, word.text.split('*').next()?));
        paths.map(|path| self.layout.part_of(&path).to_owned()).collect()
    }

    /// Packages whose names cannot be read, and the modules of a build that is not followed.
    fn unknown_to(&self, folder: &str) -> Vec<String> {
        let landmarks = self.index.landmarks();
        let is_opaque = |path: &str| OPAQUE_BUILDS.contains(&split(path).1);
        let has_opaque_build =
            OPAQUE_BUILDS.iter().any(|it| landmarks.contains_key(&format!("{folder}/{it}")));
        let unknown = landmarks.iter().filter(|(path, names)| {
            let is_nested = || upwards(path).skip(2).any(|it| self.layout.folders.contains(it));
            names.is_none() && is_manifest(path) && !is_nested()
                || has_opaque_build && is_opaque(path)
        });
        unknown.map(|(path, _)| split(path).0.to_owned()).filter(|it| !it.is_empty()).collect()
    }
}

impl Reach {
    pub fn holds(&self, path: &str) -> bool {
        match self {
            Self::Everything => true,
            Self::Parts(parts) => parts.contains("") || upwards(path).any(|it| parts.contains(it)),
        }
    }

    /// A folder above a reached part holds what its parts share, such as settings.
    fn leaves_out(&self, folder: &str) -> bool {
        let Self::Parts(parts) = self else {
            return false;
        };
        !self.holds(folder) && !parts.iter().any(|part| is_within(part, folder))
    }

    /// Patterns that leave out the other checks' folders.
    pub fn exclusions(&self, folders: &BTreeSet<String>) -> impl Iterator<Item = String> {
        let plain = folders.iter().filter(|folder| !folder.contains(['*', '?', '[', '{', ',']));
        plain.filter(|folder| self.leaves_out(folder)).map(|folder| format!("!/{folder}/"))
    }

    /// Patterns for what is reached besides `folder`.
    pub fn inclusions(&self, folder: &str) -> Vec<String> {
        match self {
            Self::Parts(parts) if !parts.contains(ROOT_PACKAGE) => {
                let others = parts.iter().filter(|part| !is_within(part, folder));
                // It decides which Go modules are local.
                others.map(|part| format!("/{part}")).chain(["/go.work".into()]).collect()
            }
            _ => vec!["/".into()],
        }
    }
}
