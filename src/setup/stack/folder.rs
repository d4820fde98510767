//! The project's files, seen from one of its folders.

use std::any::Any;
use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use globset::{GlobBuilder, GlobMatcher};
use serde_json::Value;

use super::pattern;
use crate::check::{keys, scope};
use crate::error::{Context, Result};
use crate::policy::{read_text, toml_as_json};
use crate::tree::git::Repo;

/// A project below a folder of such a name is a sample or somebody else's.
const FOREIGN: &str = r"(?i)(^|/)(\.[^/.][^/]*|_[^/_][^/]*|__(fixtures|mocks)__|[^/]*\{\{[^/]*|bench(es|marks?)?|book|build|demos?|deps|dist|docs?|examples?|external|fixtures|fuzz|node_modules|playgrounds?|samples?|target|templates?|tutorials?|test[-_]projects?|testdata|third[_-]?party|vendor|venv)(/|$)";

const CODE: [&str; 11] = [
    "*.py",
    "*.[jt]s",
    "*.[cm][jt]s",
    "*.tsx",
    "*.rb",
    "*.php",
    "*.go",
    "*.rs",
    "*.java",
    "*.c",
    "*/database.yml",
];

pub const C_SOURCES: &str = "**/*.{c,cc,cpp,cxx}";

pub struct Files {
    root: PathBuf,
    repo: Option<Repo>,
    /// Sorted, and without ignored files, which a teammate does not have.
    pub paths: Vec<String>,
    answers: RefCell<HashMap<String, Box<dyn Any>>>,
}

impl Files {
    pub fn list(root: &Path) -> Result<Self> {
        let repo = Repo::containing(root);
        let mut paths = Vec::new();
        if let Some(repo) = &repo {
            let listed = repo.run(["ls-files", "-z", "-co", "--exclude-standard"])?;
            paths.extend(String::from_utf8_lossy(&listed).split('\0').map(str::to_owned));
        } else {
            for entry in ignore::WalkBuilder::new(root).hidden(false).require_git(false).build() {
                let entry = entry.on_path("list", root)?;
                let path = entry.path().trim_prefix(root);
                if entry.file_type().is_some_and(|kind| !kind.is_dir()) {
                    paths.push(path.to_string_lossy().replace('\\', "/"));
                }
            }
        }
        paths.retain(|path| !path.is_empty());
        paths.sort();
        Ok(Self { root: root.to_owned(), repo, paths, answers: RefCell::default() })
    }

    /// Each match of a POSIX regex in the project's code, a line each.
    pub fn matches_in_code(&self, regex: &str) -> String {
        let start = ["--no-literal-pathspecs", "grep", "-ohIE", "-e", regex, "--"];
        let found =
            self.repo.as_ref().and_then(|repo| repo.ask(&[&start[..], &CODE].concat()).ok());
        found.flatten().unwrap_or_default()
    }

    /// The text of all of GitHub's workflows, even those that a change need not pass.
    pub fn workflows(&self) -> Rc<str> {
        let root = self.at("");
        let texts = || root.matching(".github/workflows/*").filter_map(|file| root.read(file));
        self.remembered("workflows".into(), || Vec::from_iter(texts()).join("\n").into())
    }

    pub fn any_workflow_mentions(&self, regex: &str) -> bool {
        pattern::is_match(regex, &self.workflows())
    }

    /// The answer to a question that each of hundreds of packages would otherwise ask anew.
    pub fn remembered<T: Clone + 'static>(
        &self,
        question: String,
        answer: impl FnOnce() -> T,
    ) -> T {
        let known = self.answers.borrow().get(&question).and_then(|it| it.downcast_ref().cloned());
        known.unwrap_or_else(|| {
            let answer = answer();
            self.answers.borrow_mut().insert(question, Box::new(answer.clone()));
            answer
        })
    }

    /// `dir` starts at the root, which is the empty string.
    pub fn at<'a>(&'a self, dir: &'a str) -> Folder<'a> {
        Folder { files: self, dir }
    }
}

#[derive(Clone, Copy)]
pub struct Folder<'a> {
    pub files: &'a Files,
    pub dir: &'a str,
}

impl<'a> Folder<'a> {
    /// This folder, then each one above it up to the root.
    pub fn and_above(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |folder| {
            (!folder.dir.is_empty()).then(|| folder.files.at(parent(folder.dir)))
        })
    }

    pub fn exists(self) -> bool {
        self.dir.is_empty() || self.starting_with("").next().is_some()
    }

    /// Compares the spelling too, which some file systems do not.
    pub fn has(self, file: &str) -> bool {
        join(self.dir, file).is_some_and(|path| self.files.paths.binary_search(&path).is_ok())
    }

    pub fn has_here_or_above(self, file: &str) -> bool {
        self.and_above().any(|it| it.has(file))
    }

    pub fn has_any(self, glob: &str) -> bool {
        self.matching(glob).next().is_some()
    }

    /// The way from here to a `path` that starts at `origin`, and that this folder does not have.
    pub fn way_to_lost(self, path: &str, origin: Folder) -> Option<String> {
        let is_in = |folder: Folder| folder.has(path) || folder.has_folder(path);
        let found = join(origin.dir, path).filter(|_| is_in(origin) && !is_in(self))?;
        Some(way(self.dir, &found))
    }

    /// Git has it without the right to be run.
    pub fn is_kept_as_plain_file(self, file: &str) -> bool {
        let path = join(self.dir, file).unwrap_or_default();
        let entry =
            self.files.repo.as_ref().and_then(|it| it.run(["ls-files", "-s", "--", &path]).ok());
        entry.is_some_and(|it| it.starts_with(b"100644"))
    }

    pub fn has_folder(self, name: &str) -> bool {
        join(self.dir, name).is_some_and(|dir| self.files.at(&dir).exists())
    }

    /// The files that match a glob which starts at this folder, relative to it.
    pub fn matching(self, glob: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        // Most files are ruled out by how the glob starts and ends, which costs far less.
        let start = glob.split(['*', '{', '[']).next().unwrap_or_default();
        let end = glob.rsplit(['*', '}', ']']).next().unwrap_or_default();
        let end = end.trim_start_matches('/').to_owned();
        let matcher = compile(glob);
        self.starting_with(start).filter(move |file| {
            file.ends_with(&end) && matcher.as_ref().is_some_and(|it| it.is_match(file))
        })
    }

    fn starting_with(self, start: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        let own = if self.dir.is_empty() { String::new() } else { format!("{}/", self.dir) };
        let prefix = format!("{own}{start}");
        let first = self.files.paths.partition_point(|file| *file < prefix);
        let count = self.files.paths[first..].partition_point(|file| file.starts_with(&prefix));
        self.files.paths[first..first + count].iter().map(move |file| &file[own.len()..])
    }

    pub fn path(self, file: &str) -> PathBuf {
        self.files.root.join(self.dir).join(file)
    }

    /// With Unix line ends. A file that cannot be read tells us nothing, so it counts as absent.
    pub fn read(self, file: &str) -> Option<String> {
        let text = self.has(file).then(|| read_text(&self.path(file)).ok().flatten())??;
        Some(text.replace("\r\n", "\n"))
    }

    pub fn mentions(self, file: &str, regex: &str) -> bool {
        self.read(file).is_some_and(|text| pattern::is_match(regex, &text))
    }

    /// A JSON, TOML or YAML file; null if it is absent or broken.
    pub fn document(self, file: &str) -> Rc<Value> {
        let parse = || {
            let text = self.read(file)?;
            match file.rsplit('.').next() {
                Some("toml") => toml_as_json(&text).ok(),
                // People close a list under its key, which strict YAML forbids.
                Some("yml" | "yaml") => {
                    keys::parse_yaml(&pattern::regex(r"^ +\],? *$").replace_all(&text, " $0")).ok()
                }
                _ => keys::parse_json(&text).ok(),
            }
        };
        let question = format!("document {}/{file}", self.dir);
        self.files.remembered(question, || Rc::new(parse().unwrap_or_default()))
    }
}

/// A glob in which `*` stays within a name.
pub fn compile(glob: &str) -> Option<GlobMatcher> {
    Some(GlobBuilder::new(glob).literal_separator(true).build().ok()?.compile_matcher())
}

pub fn is_foreign(path: &str) -> bool {
    pattern::is_match(FOREIGN, path)
}

pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(parent, _)| parent)
}

pub fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Whether `path` is `dir` or lies below it.
pub fn is_within(path: &str, dir: &str) -> bool {
    Path::new(path).starts_with(dir)
}

/// `path` as seen from the root; `None` if it leaves the project.
pub fn join(dir: &str, path: &str) -> Option<String> {
    scope::joined(dir, path).filter(|_| !path.starts_with('~'))
}

/// The path that leads from one folder to another, by way of the root.
pub fn way(from: &str, to: &str) -> String {
    let ups = from.split('/').filter(|name| !name.is_empty()).map(|_| "..");
    ups.chain(Some(to).filter(|it| !it.is_empty())).collect::<Vec<_>>().join("/")
}

/// A scalar of a document, as text.
pub fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

/// The items of a list, or a lone value as a list of one.
pub fn items(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        Value::Null => &[],
        lone => std::slice::from_ref(lone),
    }
}

pub fn strings(value: &Value) -> Vec<String> {
    items(value).iter().filter_map(scalar).collect()
}

pub fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}
