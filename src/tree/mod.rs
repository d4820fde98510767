//! The project's files: snapshots by content, their differences, and git.

mod committed;
mod content;
mod disk;
pub mod git;
mod identify;
mod ignore;
mod listing;
mod pack;
mod path;
mod record;
mod sweep;
mod version;

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

pub use disk::Stat;
pub use ignore::Watched;
pub use pack::Snapshot;
pub use path::RelPath;
pub use version::{Change, FileKind, Id, Version};

use crate::error::{Context, Result};
use crate::store::{self, Contents};
use git::Repo;
use ignore::{GlobalIgnore, Rules};
use pack::Pack;
use sweep::{Place, Sweep, Tracker};

const PACK: &str = "snapshots-";
/// Garbage is collected once it is this large, and as large as what was last kept.
const PACK_SLACK: u64 = 1 << 20;
const CONTENTS_SLACK: u64 = 16 << 20;

/// What one sweep leaves for the next. It is part of the checkout's state.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Memory {
    generation: u64,
    latest: Option<Snapshot>,
    pub watched: Watched,
    /// Ignore rules have changed that the last sweep did not apply.
    pub has_new_rules: bool,
    held_outer_rules: Vec<Id>,
    global_ignore: GlobalIgnore,
    /// The pack's size after its first sweep or last collection.
    kept_bytes: u64,
    contents_bytes: u64,
}

impl Memory {
    pub fn is_new(&self) -> bool {
        self.latest.is_none()
    }

    /// Starts a new pack, after damage to the old one.
    pub fn forget_snapshots(&mut self) {
        *self = Self {
            generation: self.generation + 1,
            watched: self.watched.clone(),
            ..Self::default()
        };
    }
}

/// What a sweep does about ignore rules that changed.
#[derive(Clone, Copy, PartialEq)]
pub enum NewRules {
    /// They take effect, as between turns.
    Apply,
    /// They hide nothing, as during a turn.
    HideNothing,
}

pub struct Tree {
    pub root: PathBuf,
    pub repo: Option<Repo>,
    dir: PathBuf,
    pack: Pack,
    contents: Contents,
}

impl Tree {
    /// `dir` holds the pack and the saved contents.
    pub fn open(root: &Path, dir: &Path, memory: &Memory) -> Result<Self> {
        Ok(Self {
            root: root.to_owned(),
            repo: Repo::containing(root),
            dir: dir.to_owned(),
            pack: Pack::open(dir.join(format!("{PACK}{}", memory.generation)))?,
            contents: Contents::new(dir.join("contents")),
        })
    }

    /// The caller holds the checkout's state lock.
    pub fn snapshot(&mut self, memory: &mut Memory, new_rules: NewRules) -> Result<Snapshot> {
        self.pack.refresh()?;
        let previous = memory.latest.map(|latest| self.pack.root(latest)).transpose()?;
        let settle = new_rules == NewRules::Apply || previous.is_none();
        let outer_rules = self.outer_rules(memory, settle)?;
        let out = self.pack.appender();
        let state_dir = store::state_dir().ok().and_then(|dir| dunce::canonicalize(dir).ok());
        let sweep = Sweep {
            root: &self.root,
            pack: &self.pack,
            out: &out,
            contents: &self.contents,
            watched: &memory.watched,
            watched_fingerprint: memory.watched.fingerprint(),
            settle,
            state_dir: state_dir
                .and_then(|dir| Some(RelPath::from_path(dir.strip_prefix(&self.root).ok()?))),
            files_read: 0.into(),
            met_new_rules: false.into(),
        };
        let tracker = self.repo.clone().map(|repo| Tracker::new(repo, RelPath::default()));
        let dir = disk::Dir::open_root(&self.root).on_path("read", &self.root)?;
        let (offset, header) = with_rules(&outer_rules, None, &|rules| {
            let (path, tracker) = (&RelPath::default(), tracker.as_ref());
            sweep.directory(
                &dir,
                &Place { path, rules, tracker, ignored: 0, tracked: OnceLock::new() },
                previous,
            )
        })?;
        memory.has_new_rules = sweep.met_new_rules.into_inner();
        out.finish()?;
        self.pack.refresh()?;
        let written = self.contents.take_written();
        match memory.latest {
            None => memory.kept_bytes = self.pack.bytes(),
            Some(_) => memory.contents_bytes += written,
        }
        Ok(*memory.latest.insert(Snapshot::new(offset, &header)))
    }

    fn outer_rules(&self, memory: &mut Memory, settle: bool) -> Result<Vec<(RelPath, [Id; 2])>> {
        let Some(repo) = &self.repo else {
            return Ok(Vec::new());
        };
        let files = ignore::outer_files(repo, &self.root, &mut memory.global_ignore);
        memory.held_outer_rules.resize(files.len(), Id::NONE);
        let mut rules = Vec::new();
        for ((file, way), held) in files.into_iter().zip(&mut memory.held_outer_rules) {
            let mut today = Id::NONE;
            if let Ok(bytes) = fs::read(file) {
                today = Id::of(&bytes);
                self.contents.save(&today.to_string(), &bytes)?;
            }
            *held = if settle { today } else { *held };
            rules.push((way, [today, *held]));
        }
        Ok(rules)
    }

    /// Sorted by path.
    pub fn diff(&self, before: Snapshot, after: Snapshot) -> Result<Vec<Change>> {
        Ok(self.without_false_changes(self.pack.diff(before, after)?))
    }

    pub fn get(&self, snapshot: Snapshot, path: &RelPath) -> Result<Option<Version>> {
        self.pack.get(snapshot, path)
    }

    pub fn for_each_file(
        &self,
        snapshot: Snapshot,
        mut visit: impl FnMut(RelPath, Version),
    ) -> Result<()> {
        let root = self.pack.root(snapshot)?;
        self.pack.walk(root, &RelPath::default(), &mut |path, _, version| visit(path, version))
    }

    pub fn has_much_garbage(&self, memory: &Memory) -> bool {
        self.pack.bytes() > 2 * memory.kept_bytes + PACK_SLACK
            || memory.contents_bytes > CONTENTS_SLACK
    }

    /// Moves the snapshots still in use to a new pack. Once the state that names them is
    /// saved, pass the result to [`Self::remove_garbage`].
    pub fn compact<'a>(
        &mut self,
        memory: &'a mut Memory,
        snapshots: impl Iterator<Item = &'a mut Snapshot>,
    ) -> Result<HashSet<String>> {
        let path = self.dir.join(format!("{PACK}{}", memory.generation + 1));
        // A collection that was killed may have left one.
        let _ = fs::remove_file(&path);
        let mut pack = Pack::open(path)?;
        let mut contents: HashSet<String> =
            memory.held_outer_rules.iter().map(Id::to_string).collect();
        let (out, mut copied) = (pack.appender(), HashMap::new());
        for snapshot in snapshots.chain(&mut memory.latest) {
            let mut keep = |id: Id| contents.extend([id.to_string()]);
            let (offset, header) =
                self.pack.copy(self.pack.root(*snapshot)?, &out, &mut copied, &mut keep)?;
            *snapshot = Snapshot::new(offset, &header);
        }
        out.finish()?;
        pack.refresh()?;
        memory.generation += 1;
        (memory.kept_bytes, memory.contents_bytes) = (pack.bytes(), 0);
        self.pack = pack;
        Ok(contents)
    }

    pub fn remove_garbage(&self, contents_in_use: &HashSet<String>) {
        self.contents.keep_only(contents_in_use);
        for entry in fs::read_dir(&self.dir).into_iter().flatten().flatten() {
            let is_pack = entry.file_name().to_string_lossy().starts_with(PACK);
            if is_pack && entry.path() != self.pack.path() {
                // Whatever is left is tried again at the next collection.
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}

/// Chains the outer ignore files on the stack, each borrowing the one before.
fn with_rules<T>(
    files: &[(RelPath, [Id; 2])],
    outer: Option<&Rules>,
    then: &dyn Fn(Option<&Rules>) -> T,
) -> T {
    match files.split_first() {
        Some(((way, ids), rest)) => {
            with_rules(rest, Some(&Rules::new(outer, &RelPath::default(), way.clone(), *ids)), then)
        }
        None => then(outer),
    }
}
