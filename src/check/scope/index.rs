//! What the project's files say of each other, kept between stops so that only the files that
//! changed are read again.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::file_role::{Role, role};
use super::folder::split;
use super::landmarks::{Alias, aliases, is_landmark};
use super::layout::Layout;
use super::prose::{self, Mention};
use super::references::{Reference, Referrer};
use crate::error::Result;
use crate::tree::{FileKind, Id, RelPath, Snapshot, Tree, Version};
use crate::{store, text};

const FILE: &str = "scope.json";
/// A larger file that is no source is data.
const MAX_SETTINGS_BYTES: u64 = 1 << 20;
const MAX_SOURCE_BYTES: u64 = 32 << 20;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub enum Fact {
    Refers(Reference),
    Mentions(Mention),
}

#[derive(Default, Deserialize, Serialize)]
struct Stored {
    /// Another release may find other facts in the same files.
    release: String,
    snapshot: Option<Snapshot>,
    /// The names that each gives, or `None` where that cannot be read.
    landmarks: BTreeMap<String, Option<Vec<Alias>>>,
    /// The digest of the layout that `facts` hold for.
    layout: String,
    /// By part. One file that states a fact is enough: the part is read again if it stops doing so.
    facts: BTreeMap<String, Vec<(Fact, RelPath)>>,
    /// Files that no longer were as the snapshot has them when they were read.
    unsettled: BTreeSet<RelPath>,
}

pub struct Index<'a> {
    tree: &'a Tree,
    snapshot: Snapshot,
    file: PathBuf,
    stored: Stored,
    /// What differs from the stored snapshot. `None` if all must be read.
    changed: Option<Vec<(RelPath, Option<Version>)>>,
}

/// What reading one file gave.
struct Content {
    /// `None` if it cannot be read.
    text: Option<String>,
    is_settled: bool,
}

impl<'a> Index<'a> {
    /// Brings the landmarks up to date. A cache that cannot be used is built again.
    pub fn open(tree: &'a Tree, snapshot: Snapshot, cache_dir: &Path) -> Result<Self> {
        let file = cache_dir.join(FILE);
        let bytes = store::read(&file)?.unwrap_or_default();
        let mut stored: Stored = serde_json::from_slice(&bytes).unwrap_or_default();
        let usable = stored.snapshot.filter(|_| stored.release == env!("CARGO_PKG_VERSION"));
        let mut changed = None;
        if let Some(Ok(changes)) = usable.map(|earlier| tree.diff(earlier, snapshot)) {
            let mut files: Vec<_> = changes.into_iter().map(|it| (it.path, it.after)).collect();
            for path in std::mem::take(&mut stored.unsettled) {
                files.push((path.clone(), tree.get(snapshot, &path)?));
            }
            changed = Some(files);
        } else {
            stored = Stored { release: env!("CARGO_PKG_VERSION").into(), ..Stored::default() };
        }
        let mut index = Self { tree, snapshot, file, stored, changed };
        index.update_landmarks()?;
        Ok(index)
    }

    fn update_landmarks(&mut self) -> Result<()> {
        let files = match &self.changed {
            Some(changed) => changed.clone(),
            None => self.files(is_landmark)?,
        };
        for (path, version) in files {
            let name = text_of(&path);
            self.stored.landmarks.remove(&*name);
            let Some(version) = version.filter(|_| is_landmark(&name)) else {
                continue;
            };
            let mut given = Some(Vec::new());
            if split(&name).1 != "__init__.py" {
                let content = read(self.tree, &path, version, MAX_SOURCE_BYTES);
                self.stored.unsettled.extend((!content.is_settled).then(|| path.clone()));
                given = content.text.and_then(|text| aliases(&name, &text));
            } else if self.is_submodule(&name)? {
                continue;
            }
            self.stored.landmarks.insert(name.into_owned(), given);
        }
        Ok(())
    }

    fn is_submodule(&self, init_file: &str) -> Result<bool> {
        let outer = format!("{}/__init__.py", split(split(init_file).0).0);
        Ok(self.tree.get(self.snapshot, &RelPath::new(outer))?.is_some())
    }

    pub fn landmarks(&self) -> &BTreeMap<String, Option<Vec<Alias>>> {
        &self.stored.landmarks
    }

    pub fn facts(&self) -> impl Iterator<Item = (&str, &Fact)> {
        let parts = self.stored.facts.iter();
        parts.flat_map(|(part, facts)| facts.iter().map(move |(fact, _)| (part.as_str(), fact)))
    }

    /// Brings the facts up to date, and stores them.
    pub fn read_facts(&mut self, layout: &Layout) -> Result<()> {
        let digest = layout.digest();
        match self.changed.take().filter(|_| self.stored.layout == digest) {
            Some(changed) if changed.is_empty() => return Ok(()),
            Some(changed) => {
                let doubtful = self.add(&changed, layout);
                if !doubtful.is_empty() {
                    self.stored.facts.retain(|part, _| !doubtful.contains(part));
                    self.add(&self.files(|path| doubtful.contains(layout.part_of(path)))?, layout);
                }
            }
            None => {
                self.stored.facts.clear();
                self.add(&self.files(|_| true)?, layout);
            }
        }
        self.stored.layout = digest;
        self.stored.snapshot = Some(self.snapshot);
        store::write_private(&self.file, &serde_json::to_vec(&self.stored).expect("plain data"))
    }

    /// Gives the parts in which a file no longer states what it was the witness of.
    fn add(&mut self, files: &[(RelPath, Option<Version>)], layout: &Layout) -> BTreeSet<String> {
        let tree = self.tree;
        let facts_of = |(path, version): &(RelPath, Option<Version>)| match version {
            Some(version) => facts_in(tree, layout, path, *version),
            None => (BTreeSet::new(), true),
        };
        // Starting threads costs more than reading a few files.
        let read: Vec<_> = if files.len() < 32 {
            files.iter().map(facts_of).collect()
        } else {
            files.par_iter().map(facts_of).collect()
        };
        let mut doubtful = BTreeSet::new();
        for ((path, _), (mut facts, is_settled)) in files.iter().zip(read) {
            self.stored.unsettled.extend((!is_settled).then(|| path.clone()));
            let name = text_of(path);
            let part = layout.part_of(&name);
            for (fact, witness) in self.stored.facts.get(part).into_iter().flatten() {
                if !facts.remove(fact) && witness == path {
                    doubtful.insert(part.to_owned());
                }
            }
            if !facts.is_empty() {
                let known = self.stored.facts.entry(part.to_owned()).or_default();
                known.extend(facts.into_iter().map(|fact| (fact, path.clone())));
            }
        }
        doubtful
    }

    fn files(&self, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<(RelPath, Option<Version>)>> {
        let mut files = Vec::new();
        self.tree.for_each_file(self.snapshot, |path, version| {
            if is_wanted(&text_of(&path)) {
                files.push((path, Some(version)));
            }
        })?;
        Ok(files)
    }
}

pub fn text_of(path: &RelPath) -> std::borrow::Cow<'_, str> {
    String::from_utf8_lossy(path)
}

fn read(tree: &Tree, path: &RelPath, version: Version, limit: u64) -> Content {
    let mut bytes = Vec::new();
    let opened = tree.open_current(path, version).ok();
    if opened.is_none_or(|file| file.take(limit + 1).read_to_end(&mut bytes).is_err()) {
        return Content { text: None, is_settled: false };
    }
    let size = bytes.len() as u64;
    if size > limit {
        return Content { text: None, is_settled: true };
    }
    // An id from git may be that of a filtered file, so only the size can be compared.
    let is_settled = version.size.is_none_or(|expected| expected == size)
        && (version.from_git || Id::of(&bytes) == version.id);
    Content { text: Some(text::decode(&bytes).into_owned()), is_settled }
}

/// A file's facts, and whether it was as the snapshot has it.
fn facts_in(
    tree: &Tree,
    layout: &Layout,
    path: &RelPath,
    version: Version,
) -> (BTreeSet<Fact>, bool) {
    let name = text_of(path);
    let is_link = version.kind == FileKind::Link;
    let is_data = version.size.is_some_and(|size| size > MAX_SETTINGS_BYTES);
    let role = role(&name).filter(|role| *role == Role::Source || !is_data);
    let role = role.filter(|_| !prose::may_be_prose(&name));
    let Some(role) = role.or(is_link.then_some(Role::Settings)) else {
        return (BTreeSet::new(), true);
    };
    let Content { text, is_settled } = read(tree, path, version, MAX_SOURCE_BYTES);
    let Some(text) = text else {
        let unknown =
            [Fact::Refers(Reference::Anything), Fact::Mentions(Mention::Read("*".into()))];
        return (unknown.into(), is_settled);
    };
    let mut facts = BTreeSet::new();
    if role == Role::Source || !text.contains('\0') {
        facts.extend(prose::mentions(&name, role, &text).into_iter().map(Fact::Mentions));
        if !layout.folders.is_empty() {
            let referrer = Referrer::new(&tree.root, layout, &name);
            let references =
                if is_link { referrer.link(&text) } else { referrer.text(role, &text) };
            facts.extend(references.into_iter().map(Fact::Refers));
        }
    }
    (facts, is_settled)
}
