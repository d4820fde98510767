//! Ignore rules, in two editions: today's, and those held from the start of the turn.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use bstr::ByteSlice;
use gix_glob::pattern::Case;
use gix_glob::{Pattern, wildmatch};
use xxhash_rust::xxh3::xxh3_64;
use zerocopy::IntoBytes;

use super::git::{Repo, Settings};
use super::path::RelPath;
use super::version::Id;
use crate::store::Contents;

pub const RULES_FILE: &[u8] = b".gitignore";

/// Ignored everywhere, as if every project's rules listed them.
#[rustfmt::skip]
const TOOL_CACHES: &[&str] = &[
    "node_modules", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis",
    ".tox", ".nox", ".venv", ".nyc_output", ".turbo", ".gradle", ".eslintcache", ".coverage",
    ".phpunit.cache", ".phpunit.result.cache", ".php-cs-fixer.cache", ".rspec_status",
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
    /// `None` if the saved text is lost.
    patterns: [OnceLock<Option<Vec<Pattern>>>; 2],
    /// Of this and all outer rules.
    pub fingerprint: u64,
}

impl<'a> Rules<'a> {
    /// `ids` name saved contents, by edition.
    pub fn new(outer: Option<&'a Self>, dir: &RelPath, prepend: RelPath, ids: [Id; 2]) -> Self {
        let drop = if dir.is_empty() { 0 } else { dir.len() + 1 };
        let before = [outer.map_or(0, |outer| outer.fingerprint), drop as u64];
        let fingerprint = xxh3_64(&[before.as_bytes(), ids.as_bytes()].concat());
        Self { outer, drop, prepend, ids, patterns: Default::default(), fingerprint }
    }

    pub fn editions_differ(&self) -> bool {
        self.ids[0] != self.ids[1] || self.outer.is_some_and(Self::editions_differ)
    }

    /// `None` if the saved text of a rule that matters is lost.
    pub fn ignores(
        &self,
        edition: Edition,
        path: &[u8],
        is_dir: bool,
        ignores_case: bool,
        contents: &Contents,
    ) -> Option<bool> {
        let slot = if self.ids[0] == self.ids[1] { 0 } else { edition as usize };
        if self.ids[slot] != Id::NONE {
            let patterns = self.patterns[slot].get_or_init(|| parse(self.ids[slot], contents));
            let own_path = self.prepend.join(&path[self.drop..]);
            let name_start = own_path.rfind_byte(b'/').map(|slash| slash + 1);
            let case = if ignores_case { Case::Fold } else { Case::Sensitive };
            let mode = wildmatch::Mode::NO_MATCH_SLASH_LITERAL;
            let last = patterns.as_ref()?.iter().rfind(|pattern| {
                let path = own_path.as_bstr();
                pattern.matches_repo_relative_path(path, name_start, Some(is_dir), case, mode)
            });
            if let Some(last) = last {
                return Some(!last.is_negative());
            }
        }
        match self.outer {
            Some(outer) => outer.ignores(edition, path, is_dir, ignores_case, contents),
            None => Some(false),
        }
    }
}

fn parse(id: Id, contents: &Contents) -> Option<Vec<Pattern>> {
    let bytes = contents.load(&id.to_string()).filter(|bytes| Id::of(bytes) == id)?;
    Some(gix_ignore::parse(&bytes, false).map(|(pattern, ..)| pattern).collect())
}

/// The ignore files outside the project, lowest rank first, each with the way from it to `root`.
pub fn outer_files(repo: &Repo, root: &Path, settings: &Settings) -> Vec<(PathBuf, RelPath)> {
    let mut files: Vec<(PathBuf, RelPath)> = (root.ancestors().skip(1))
        .take_while(|dir| dir.starts_with(&repo.top))
        .filter_map(|dir| {
            Some((dir.join(".gitignore"), RelPath::from_path(root.strip_prefix(dir).ok()?)))
        })
        .collect();
    files.push((repo.common_dir.join("info/exclude"), repo.prefix.clone()));
    files.push((settings.excludes_file(repo), repo.prefix.clone()));
    files.reverse();
    files
}
