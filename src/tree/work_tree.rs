//! A checkout's snapshots: taking them, looking into them, and collecting those no longer used.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use bstr::ByteSlice;
use unicode_normalization::UnicodeNormalization;
use xxhash_rust::xxh3::xxh3_64;

use super::disk::{self, Stat};
use super::git::{Head, Repo};
use super::ignore::{self, Rules};
use super::memory::Memory;
use super::pack::{self, Pack, Snapshot};
use super::path::RelPath;
use super::record::Entry;
use super::sweep::{Place, Sweep, Tracker};
use super::version::{Id, Version};
use crate::error::{Context, Error, Result};
use crate::store::{self, Contents, Lock};

/// Enough for another process's first snapshot of a very large tree.
const PATIENCE: Duration = Duration::from_secs(120);
const PACK: &str = "snapshots-";
/// Garbage is collected once it is this large, and as large as what was last kept.
const PACK_SLACK: u64 = 1 << 20;
const CONTENTS_SLACK: u64 = 16 << 20;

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
    pub(super) dir: PathBuf,
    pub(super) pack: Pack,
    pub(super) contents: Contents,
    pub(super) ignores_case: bool,
}

impl Tree {
    /// `dir` holds the pack and the saved contents.
    pub fn open(root: &Path, dir: &Path, memory: &Memory) -> Result<Self> {
        Ok(Self {
            root: root.to_owned(),
            repo: Repo::containing(root),
            dir: dir.to_owned(),
            pack: Pack::open(pack_path(dir, memory.generation))?,
            contents: Contents::of_checkout(dir),
            ignores_case: memory.ignores_case(),
        })
    }

    /// Makes the snapshots that other processes have taken since readable.
    pub fn refresh(&mut self, memory: &Memory) -> Result<()> {
        let path = pack_path(&self.dir, memory.generation);
        if path != self.pack.path() {
            self.pack = Pack::open(path)?;
        }
        self.pack.refresh()
    }

    /// Where HEAD is, and a mark for [`Repo::commits_since`]. It starts no process unless a
    /// reference has moved since the last call.
    pub fn head(&self) -> Result<Head> {
        self.repo
            .as_ref()
            .map_or(Ok(Head::default()), |repo| repo.head(&self.dir.join("head.json")))
    }

    /// It changes when git stashes, resets or checks out, and not when it only refreshes its index.
    pub fn git_stamp(&self) -> Option<[Option<u64>; 5]> {
        let Repo { git_dir, common_dir, .. } = self.repo.as_ref()?;
        let paths = [
            git_dir.join("HEAD"),
            git_dir.join("ORIG_HEAD"),
            git_dir.join("reftable"),
            common_dir.join("reftable"),
            common_dir.join("refs"),
        ];
        Some(paths.map(|path| Stat::of(&path).map(|stat| stat.stamp())))
    }

    /// Several processes may do this at once.
    pub fn snapshot(&mut self, memory: &mut Memory, new_rules: NewRules) -> Result<Snapshot> {
        let _lock = Lock::acquire(&self.dir.join("sweep.lock"), PATIENCE)?.ok_or_else(|| {
            Error::new("another notyet has been reading this checkout for two minutes")
                .fix("end that process.")
        })?;
        self.refresh(memory)?;
        if let Some(repo) = &self.repo {
            memory.git_settings.refresh(repo);
        }
        self.ignores_case = memory.ignores_case();
        let previous = memory.latest.map(|latest| self.pack.root(latest)).transpose()?;
        let settle = new_rules == NewRules::Apply || previous.is_none();
        let outer_rules = self.outer_rules(memory, settle)?;
        let out = self.pack.appender();
        let settings = &memory.git_settings;
        let facts = (memory.watched.fingerprint(), settings.ignores_case, settings.composes_names);
        let sweep = Sweep {
            root: &self.root,
            pack: &self.pack,
            out: &out,
            contents: &self.contents,
            settings,
            watched: &memory.watched,
            fingerprint: xxh3_64(format!("{facts:?}").as_bytes()),
            settle,
            state_dir: self.state_inside(),
            progress: Default::default(),
        };
        let top = RelPath::default();
        let tracker =
            self.repo.clone().map(|repo| Tracker::new(repo, top.clone(), self.ignores_case));
        let dir = disk::Dir::open_root(&self.root).on_path("read", &self.root)?;
        let (offset, header) = with_rules(&outer_rules, None, &|rules| {
            sweep.directory(&dir, &Place::root(&top, rules, tracker.as_ref()), previous)
        })?;
        let progress = sweep.progress;
        if progress.lost_rules.into_inner() {
            return Err(pack::damaged());
        }
        memory.has_new_rules = progress.met_new_rules.into_inner();
        memory.notice = progress.allowance.into_notice().or(memory.notice.take());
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
        let files = ignore::outer_files(repo, &self.root, &memory.git_settings);
        memory.held_outer_rules.resize(files.len(), Id::NONE);
        let mut rules = Vec::new();
        for ((file, way), held) in files.into_iter().zip(&mut memory.held_outer_rules) {
            let mut today = Id::NONE;
            // One that cannot be read hides nothing, as in git.
            if let Ok(bytes) = fs::read(file) {
                today = Id::of(&bytes);
                self.contents.save(&today.to_string(), &bytes)?;
            }
            *held = if settle { today } else { *held };
            rules.push((way, [today, *held]));
        }
        Ok(rules)
    }

    /// Our own state, if the user keeps it inside the project.
    pub(super) fn state_inside(&self) -> Option<RelPath> {
        let state_dir = dunce::canonicalize(store::state_dir().ok()?).ok()?;
        state_dir.strip_prefix(&self.root).ok().map(RelPath::from_path)
    }

    /// Where a snapshot's path is on disk. Git composes names, and not every file system that
    /// holds the decomposed form also answers to the composed one.
    pub fn on_disk(&self, path: &RelPath) -> PathBuf {
        let exact = disk::literal(path.under(&self.root));
        if path.is_ascii() || exact.symlink_metadata().is_ok() {
            return exact;
        }
        let decomposed = RelPath::new(path.to_str_lossy().nfd().collect::<String>());
        Some(decomposed.under(&self.root))
            .filter(|path| path.symlink_metadata().is_ok())
            .unwrap_or(exact)
    }

    pub fn get(&self, snapshot: Snapshot, path: &RelPath) -> Result<Option<Version>> {
        Ok(self.pack.entry(snapshot, path)?.and_then(Entry::version))
    }

    /// As [`Self::get`] for many paths. A call for each would read a large directory many times.
    pub fn get_all<'a>(
        &self,
        snapshot: Snapshot,
        paths: impl IntoIterator<Item = &'a RelPath>,
    ) -> Result<Vec<Option<Version>>> {
        let entries = self.pack.entries(snapshot, paths.into_iter())?;
        Ok(entries.into_iter().map(|entry| entry.and_then(Entry::version)).collect())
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
        let path = pack_path(&self.dir, memory.generation + 1);
        // A collection that was killed may have left one.
        let _ = fs::remove_file(&path);
        let mut pack = Pack::open(path)?;
        let mut contents: HashSet<String> =
            memory.held_outer_rules.iter().map(Id::to_string).collect();
        let out = pack.appender();
        let mut copied = HashMap::new();
        for snapshot in snapshots.chain(&mut memory.latest) {
            let mut keep = |id: Id| contents.extend([id.to_string()]);
            let (offset, header) =
                self.pack.copy(self.pack.root(*snapshot)?, &out, &mut copied, &mut keep)?;
            *snapshot = Snapshot::new(offset, &header);
        }
        out.finish()?;
        pack.refresh()?;
        memory.generation += 1;
        memory.kept_bytes = pack.bytes();
        memory.contents_bytes = 0;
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

fn pack_path(dir: &Path, generation: u64) -> PathBuf {
    dir.join(format!("{PACK}{generation}"))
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
