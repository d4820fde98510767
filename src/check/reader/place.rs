//! Paths as tools print them, made relative to where the command ran.

use std::cell::OnceCell;
use std::path::Path;

use super::Place;

/// A stack frame in one of these is not where the fault is.
const THIRD_PARTY: [&str; 5] = ["node_modules/", "site-packages/", "/gems/", "node:", "<"];

pub struct Project<'a> {
    dir: &'a Path,
    prefixes: OnceCell<Vec<String>>,
}

impl<'a> Project<'a> {
    pub fn at(dir: &'a Path) -> Self {
        Self { dir, prefixes: OnceCell::new() }
    }

    /// The ways in which a tool may spell the directory, longest first.
    fn prefixes(&self) -> &[String] {
        self.prefixes.get_or_init(|| {
            let resolved = dunce::canonicalize(self.dir).ok();
            let mut prefixes = Vec::new();
            for dir in resolved.as_deref().into_iter().chain([self.dir]) {
                if dir.has_root() && dir.parent().is_some() {
                    let native = dir.to_string_lossy();
                    let native = native.trim_end_matches(['/', '\\']);
                    let forward = native.replace('\\', "/");
                    let url = forward.trim_start_matches('/').replace(' ', "%20");
                    prefixes.extend([
                        format!("file:///{url}/"),
                        format!("{forward}/"),
                        format!("{native}\\"),
                    ]);
                }
            }
            prefixes.sort_by_key(|prefix| std::cmp::Reverse(prefix.len()));
            prefixes.dedup();
            prefixes
        })
    }

    /// Removes the directory from every path in `text`.
    pub fn relative(&self, text: &str) -> String {
        self.prefixes().iter().fold(text.to_owned(), |text, prefix| text.replace(prefix, ""))
    }

    pub fn path(&self, printed: &str) -> String {
        let printed = printed.trim();
        let below = self.prefixes().iter().find_map(|prefix| printed.strip_prefix(prefix));
        let path = below.unwrap_or(printed).replace('\\', "/");
        path.trim_start_matches("./").to_owned()
    }

    pub fn place(&self, path: &str, line: &str) -> Option<Place> {
        let path = self.path(path);
        (!path.is_empty()).then(|| Place { path, line: line.parse().ok() })
    }

    pub fn read(&self, file: &str) -> Option<String> {
        let path = self.dir.join(file);
        path.is_file().then(|| std::fs::read_to_string(path).ok())?
    }

    /// Finds a file that was printed relative to its package, given the package's import path.
    pub fn in_package(&self, package: &str, file: &str) -> Option<String> {
        package
            .match_indices('/')
            .map(|(slash, _)| format!("{}/{file}", &package[slash + 1..]))
            .find(|path| !path.starts_with('/') && self.dir.join(path).is_file())
    }
}

impl Place {
    pub(super) fn is_in_project(&self) -> bool {
        let path = self.path.as_str();
        let outside = path.starts_with('/') || path.starts_with("../") || path.contains(":/");
        !outside && !THIRD_PARTY.iter().any(|part| path.contains(part))
    }
}
