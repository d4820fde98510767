//! Paths as tools print them, made relative to where the command ran.

use std::cell::OnceCell;
use std::io;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use crate::text;

/// A stack frame in one of these is not where the fault is.
const THIRD_PARTY: [&str; 5] = ["node_modules/", "site-packages/", "/gems/", "node:", "<"];

const MAX_MENTIONS: usize = 40;
const MAX_PACKAGE_DEPTH: usize = 5;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Place {
    /// With forward slashes, and relative to the command's directory where it lies below that.
    pub path: String,
    pub line: Option<u32>,
}

/// The first few distinct words of `text` that look like the path of a project's file.
pub fn mentioned_paths(text: &str, dir: &Path) -> Vec<String> {
    Project::at(dir).mentions(text)
}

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

    pub fn mentions(&self, text: &str) -> Vec<String> {
        static PATH: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"[^ \t\n"'`:,;=()<>{}|]+\.[A-Za-z][A-Za-z0-9]*"#).expect("a fixed pattern")
        });
        let mut paths = Vec::new();
        let text = self.relative(text);
        for word in PATH.find_iter(&text).take(50 * MAX_MENTIONS) {
            let path = self.path(word.as_str().trim_start_matches('['));
            let is_third_party = THIRD_PARTY.iter().any(|part| path.contains(part));
            if paths.len() < MAX_MENTIONS && !is_third_party && !paths.contains(&path) {
                paths.push(path);
            }
        }
        paths
    }

    /// `None` if there is no such file. `~/` is the home directory.
    pub fn read(&self, file: &str) -> io::Result<Option<String>> {
        let path = match file.strip_prefix("~/").zip(std::env::home_dir()) {
            Some((below, home)) => home.join(below),
            None => self.dir.join(file),
        };
        if !path.is_file() {
            return Ok(None);
        }
        Ok(Some(text::decode(&std::fs::read(path)?).into_owned()))
    }

    /// Null unless the file holds JSON.
    pub fn json(&self, file: &str) -> serde_json::Value {
        let text = self.read(file).ok().flatten().unwrap_or_default();
        serde_json::from_str(&text).unwrap_or_default()
    }

    /// The folders of the JavaScript packages below, each with a name that it goes by.
    pub fn packages(&self) -> Vec<(String, String)> {
        let walk = ignore::WalkBuilder::new(self.dir)
            .max_depth(Some(MAX_PACKAGE_DEPTH))
            .filter_entry(|entry| entry.file_name() != "node_modules")
            .build();
        let mut packages = Vec::new();
        for entry in walk.flatten().filter(|entry| entry.depth() > 1) {
            if entry.file_name() == "package.json" || entry.file_name() == "project.json" {
                let file = self.path(&entry.path().to_string_lossy());
                let (folder, _) = file.rsplit_once('/').unwrap_or_default();
                let name = self.json(&file)["name"].as_str().unwrap_or_default().to_owned();
                packages.push((folder.to_owned(), name));
            }
        }
        // A copy of a package, as in a test's fixtures, lies deeper than the real one.
        packages.sort_by_key(|(folder, _)| (folder.matches('/').count(), folder.clone()));
        packages
    }

    /// Finds a source file that a JVM trace names without its folder, given a class beside it.
    pub fn beside_class(&self, class: &str, file: &str) -> Option<String> {
        let (package, _) = class.rsplit_once('.').unwrap_or_default();
        let below = format!("{}/{file}", package.replace('.', "/"));
        let folders = std::fs::read_dir(self.dir).into_iter().flatten().flatten();
        let modules = folders.map(|entry| format!("{}/", entry.file_name().to_string_lossy()));
        std::iter::once(String::new()).chain(modules).find_map(|module| {
            let sources = ["test/java", "main/java", "test/kotlin", "main/kotlin"];
            let paths =
                sources.map(|it| format!("{module}src/{it}/{}", below.trim_start_matches('/')));
            paths.into_iter().find(|path| self.dir.join(path).is_file())
        })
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
    pub(super) fn is_jvm_source(&self) -> bool {
        self.path.ends_with(".java") || self.path.ends_with(".kt")
    }

    pub(super) fn is_in_project(&self) -> bool {
        let path = self.path.as_str();
        let outside = path.starts_with('/') || path.starts_with("../") || path.contains(":/");
        !outside && !THIRD_PARTY.iter().any(|part| path.contains(part))
    }
}
