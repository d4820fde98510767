//! Ignore rules, in two editions: today's, and those held from the start of the turn.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use bstr::ByteSlice;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;
use zerocopy::IntoBytes;

use super::disk::Stat;
use super::git::Repo;
use super::{Id, RelPath};
use crate::policy::{Check, Kind};
use crate::store::Contents;
use crate::text;

pub const RULES_FILE: &[u8] = b".gitignore";

/// Ignored everywhere, as if every project's rules listed them.
#[rustfmt::skip]
const TOOL_CACHES: &[&str] = &[
    "node_modules", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis",
    ".tox", ".nox", ".venv", ".nyc_output", ".turbo", ".gradle", ".eslintcache", ".coverage",
    ".DS_Store", "scheduled_tasks.json", "scheduled_tasks.lock",
];

pub fn is_tool_cache(name: &[u8]) -> bool {
    TOOL_CACHES.iter().any(|cache| cache.as_bytes() == name)
}

/// Whether a directory called `name` that holds `marker` is a build cache or a virtualenv.
pub fn marks_tool_cache(name: &[u8], marker: &[u8]) -> bool {
    marker == b"pyvenv.cfg"
        || marker == b"CACHEDIR.TAG" && (name == b"target" || name.starts_with(b"."))
}

/// Files that are visible even if ignored.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub struct Watched {
    /// At any depth, outside ignored directories.
    names: BTreeSet<String>,
    paths: BTreeSet<RelPath>,
}

impl Watched {
    /// Adds the files that a `protect` gives by their exact names.
    pub fn add_protected(&mut self, check: &Check) {
        let is_protect = matches!(check.kind, Kind::Protect { .. });
        for (name, anchored) in
            check.paths.iter().filter(|_| is_protect).filter_map(|p| p.exact_name())
        {
            match anchored {
                true => self.paths.insert(RelPath::new(name)),
                false => self.names.insert(name.to_owned()),
            };
        }
    }

    pub fn add_all(&mut self, other: &Self) {
        self.names.extend(other.names.iter().cloned());
        self.paths.extend(other.paths.iter().cloned());
    }

    pub fn add_path(&mut self, path: RelPath) {
        self.paths.insert(path);
    }

    pub(super) fn has_name(&self, name: &[u8]) -> bool {
        name.to_str().is_ok_and(|name| self.names.contains(name))
    }

    pub(super) fn has_path(&self, path: &RelPath) -> bool {
        self.paths.contains(path)
    }

    pub(super) fn has_below(&self, dir: &RelPath) -> bool {
        self.paths.range(dir.join(b"")..).next().is_some_and(|path| path.below(dir).is_some())
    }

    pub(super) fn fingerprint(&self) -> u64 {
        let names = self.names.iter().map(String::as_bytes).chain([&b"/"[..]]);
        xxh3_64(text::digest(names.chain(self.paths.iter().map(|path| &path[..]))).as_bytes())
    }
}

#[derive(Clone, Copy)]
pub enum Edition {
    Today,
    Held,
}

/// One ignore file, with those that rank below it.
pub struct Rules<'a> {
    outer: Option<&'a Rules<'a>>,
    /// How a project path becomes one from the ignore file's directory: drop, then prepend.
    drop: usize,
    prepend: RelPath,
    ids: [Id; 2],
    matchers: [OnceLock<Gitignore>; 2],
    /// Of this and all outer rules.
    pub fingerprint: u64,
}

impl<'a> Rules<'a> {
    /// `ids` name saved contents, by edition.
    pub fn new(outer: Option<&'a Self>, dir: &RelPath, prepend: RelPath, ids: [Id; 2]) -> Self {
        let drop = if dir.is_empty() { 0 } else { dir.len() + 1 };
        let before = [outer.map_or(0, |outer| outer.fingerprint), drop as u64];
        let fingerprint = xxh3_64(&[before.as_bytes(), ids.as_bytes()].concat());
        Self { outer, drop, prepend, ids, matchers: Default::default(), fingerprint }
    }

    pub fn editions_differ(&self) -> bool {
        self.ids[0] != self.ids[1] || self.outer.is_some_and(Self::editions_differ)
    }

    pub fn ignores(
        &self,
        edition: Edition,
        path: &[u8],
        is_dir: bool,
        contents: &Contents,
    ) -> bool {
        let slot = if self.ids[0] == self.ids[1] { 0 } else { edition as usize };
        if self.ids[slot] != Id::NONE {
            let matcher = self.matchers[slot].get_or_init(|| compile(self.ids[slot], contents));
            let found =
                matcher.matched(self.prepend.join(&path[self.drop..]).to_path_lossy(), is_dir);
            if !found.is_none() {
                return found.is_ignore();
            }
        }
        self.outer.is_some_and(|outer| outer.ignores(edition, path, is_dir, contents))
    }
}

fn compile(id: Id, contents: &Contents) -> Gitignore {
    let bytes = contents.load(&id.to_string()).unwrap_or_default();
    let mut builder = GitignoreBuilder::new(".");
    for line in text::decode(&bytes).lines() {
        // Git has no `{a,b}`, and passes over a line that it cannot read.
        let _ = builder.add_line(None, &line.replace('{', "[{]").replace('}', "[}]"));
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}

/// The user's global ignore file, which only git can name, remembered while its settings stand.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct GlobalIgnore {
    settings: String,
    path: RelPath,
}

impl GlobalIgnore {
    fn path(&mut self, repo: &Repo) -> PathBuf {
        let home = std::env::home_dir().unwrap_or_default();
        let config =
            std::env::var_os("XDG_CONFIG_HOME").map_or_else(|| home.join(".config"), PathBuf::from);
        let global = std::env::var_os("GIT_CONFIG_GLOBAL")
            .map_or_else(|| home.join(".gitconfig"), PathBuf::from);
        let files = [repo.common_dir.join("config"), global, config.join("git/config")];
        let stamps =
            files.iter().map(|file| Stat::of(file).map_or(0, |stat| stat.stamp()).to_le_bytes());
        let settings = text::digest(stamps);
        if settings != self.settings {
            // Starting git costs as much as a small project's whole sweep.
            let may_name_one = files.iter().filter_map(|file| fs::read(file).ok()).any(|text| {
                let text = text.to_ascii_lowercase();
                text.contains_str("excludesfile") || text.contains_str("[include")
            });
            let named =
                may_name_one.then(|| repo.ask(&["config", "--path", "core.excludesFile"]).ok()?);
            *self = Self { settings, path: RelPath::new(named.flatten().unwrap_or_default()) };
        }
        if self.path.is_empty() { config.join("git/ignore") } else { self.path.under(&repo.top) }
    }
}

/// The ignore files outside the project, lowest rank first, each with the way from it to `root`.
pub fn outer_files(repo: &Repo, root: &Path, global: &mut GlobalIgnore) -> Vec<(PathBuf, RelPath)> {
    let mut files: Vec<(PathBuf, RelPath)> = (root.ancestors().skip(1))
        .take_while(|dir| dir.starts_with(&repo.top))
        .filter_map(|dir| {
            Some((dir.join(".gitignore"), RelPath::from_path(root.strip_prefix(dir).ok()?)))
        })
        .collect();
    files.push((repo.common_dir.join("info/exclude"), repo.prefix.clone()));
    files.push((global.path(repo), repo.prefix.clone()));
    files.reverse();
    files
}
