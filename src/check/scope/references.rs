//! The other parts of the project that one file declares, imports or gives a path into.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::file_role::{Role, extension, is_manifest, may_hold_aliases};
use super::folder::{is_within, joined, split};
use super::landmarks::parsed;
use super::layout::Layout;
use super::words::{Word, code_lines, sieve, words};

/// What stands before the name of a module that is loaded.
const LOADERS: [&str; 14] = [
    "from",
    "import",
    "require",
    "resolve",
    "mock",
    "Actual",
    "extends",
    "preset",
    "types",
    "@use",
    "import_module",
    "importorskip",
    "patch",
    "__import__",
];
/// How code climbs to a folder above without writing a path.
const CLIMBS: [&str; 4] = ["'..'", "\"..\"", ".parent", "dirname("];

/// A slash that stands alone is a division, or opens a comment.
static MAY_REFER: LazyLock<Regex> =
    LazyLock::new(|| sieve(r"[^/ ]/|/[^/ ]|\\|\.\.", LOADERS.iter().chain(&CLIMBS)));

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub enum Reference {
    /// A part, with all that lies below it.
    Part(String),
    /// The package at the root, which is whatever lies in no other.
    RootPackage,
    /// The file cannot be understood.
    Anything,
}

pub struct Referrer<'a> {
    root: &'a Path,
    layout: &'a Layout,
    path: &'a str,
    part: &'a str,
    found: BTreeSet<Reference>,
}

impl<'a> Referrer<'a> {
    pub fn new(root: &'a Path, layout: &'a Layout, path: &'a str) -> Self {
        Self { root, layout, path, part: layout.part_of(path), found: BTreeSet::new() }
    }

    pub fn link(mut self, target: &str) -> BTreeSet<Reference> {
        let below = Path::new(target).strip_prefix(self.root).map(|below| below.to_string_lossy());
        let path = below.map_or_else(|_| joined(split(self.path).0, target), |it| joined("", &it));
        path.inspect(|path| self.add(path));
        self.found
    }

    pub fn text(mut self, role: Role, text: &str) -> BTreeSet<Reference> {
        let name = split(self.path).1;
        match parsed(self.path, text) {
            Some(Ok(manifest)) => self.declared(&manifest, false),
            Some(Err(())) => return BTreeSet::from([Reference::Anything]),
            None => {}
        }
        // What all packages share lists all of them, whichever of them uses which.
        let is_shared = !self.layout.folders.contains(self.part);
        let lists_all = is_shared && may_hold_aliases(self.path);
        let lists_names =
            ["go.mod", "setup.py", "setup.cfg"].contains(&name) || name.starts_with("requirements");
        if is_shared && role == Role::Settings {
            return self.found;
        }
        let mut previous = "";
        let mut open_import = None;
        let mut follows_a_sign = false;
        let is_python = matches!(extension(name), "py" | "pyi");
        let is_go = extension(name) == "go";
        for line in code_lines(text) {
            if is_python {
                match open_import {
                    Some(start) => self.python_import(&format!("{start}{line}")),
                    None => self.python_import(line),
                }
                let start = line.strip_suffix('(').filter(|_| line.starts_with("from "));
                open_import = start.or(open_import).filter(|_| !line.contains(')'));
            }
            let has_a_sign = MAY_REFER.is_match(line);
            if has_a_sign || follows_a_sign || lists_names || is_go && line.contains(['"', '`']) {
                self.line(line, previous, lists_names, lists_all);
            }
            follows_a_sign = has_a_sign;
            previous = line;
        }
        self.found
    }

    fn line(&mut self, line: &str, previous: &str, lists_names: bool, lists_all: bool) {
        let climbs = CLIMBS.iter().any(|climb| line.contains(climb));
        for word in words(line) {
            let is_loaded = self.is_loaded(&word, previous);
            let is_distinct = word.text.contains('/') && !lists_all && word.text.starts_with('@');
            if lists_names || is_loaded || is_distinct {
                self.import(word.text);
            }
            if is_loaded || !lists_all {
                self.written_path(&word, is_loaded);
            }
            if climbs && word.is_quoted() && !lists_all {
                self.folder_named(word.text.split('/').next().unwrap_or_default());
            }
        }
    }

    fn add(&mut self, path: &str) {
        let part = self.layout.part_of(path);
        if path.is_empty() {
            self.found.insert(Reference::RootPackage);
        } else if part != self.part {
            self.found.insert(Reference::Part(part.to_owned()));
        }
    }

    /// Names under any key of a manifest that speaks of dependencies.
    fn declared(&mut self, value: &Value, is_dependency: bool) {
        match value {
            Value::String(text) if is_dependency => {
                // As in "workspace:name@*" or "name[extra]>=1".
                let text = text
                    .rsplit_once(':')
                    .filter(|it| it.0 == "workspace" || it.0 == "npm")
                    .map_or(&**text, |it| it.1);
                let end = text.char_indices().skip(1).find(|(_, c)| "@[<>=!~; (".contains(*c));
                self.import(&text[..end.map_or(text.len(), |(at, _)| at)]);
            }
            Value::Array(values) => values.iter().for_each(|it| self.declared(it, is_dependency)),
            Value::Object(table) => {
                for (key, value) in
                    table.iter().filter(|(key, _)| *key != "workspace" && *key != "features")
                {
                    if is_dependency {
                        self.import(key);
                    }
                    let starts = key.contains("ependenc") || key.starts_with("require");
                    self.declared(value, is_dependency || starts);
                }
            }
            _ => {}
        }
    }

    fn is_loaded(&self, word: &Word, previous_line: &str) -> bool {
        if !word.is_quoted() {
            return false;
        }
        let punctuation = ['"', '\'', '`', '(', '[', ' ', ':', '='];
        let before = word.before.trim_end_matches(punctuation);
        let lead =
            if before.is_empty() { previous_line.trim_end_matches(punctuation) } else { before };
        // In a Go import block, at most an alias stands before the path.
        let is_go_import = self.path.ends_with(".go")
            && !word.before.contains(['(', ':', '=', ','])
            && (before.starts_with("import") || !before.contains(' '))
            || before.starts_with("import (");
        is_go_import
            || LOADERS
                .iter()
                .any(|loader| lead.strip_suffix(loader).is_some_and(|it| !it.ends_with(['/', '-'])))
    }

    fn import(&mut self, import: &str) {
        let is_python = matches!(extension(self.path), "py" | "pyi");
        let import = if is_python { import.replace('.', "/") } else { import.to_owned() };
        if let Some((paths, rest)) = self.layout.imported(&import) {
            // Many packages call a module of their own `utils`.
            if paths.len() > 1 && paths.iter().any(|path| self.layout.part_of(path) == self.part) {
                return;
            }
            // A Go module's packages are its folders.
            let rest = if self.path.ends_with(".go") { rest } else { "" };
            paths.iter().filter_map(|path| joined(path, rest)).for_each(|path| self.add(&path));
        } else if is_python && !import.starts_with('/') {
            // Python also imports any folder that it finds on its path.
            self.folder_named(import.split('/').next().unwrap_or_default());
            let part = self.layout.part_of(&import);
            if self.layout.folders.contains(part)
                || self.root.join(&import).with_extension("py").is_file()
            {
                self.add(part);
            }
        }
    }

    fn python_import(&mut self, line: &str) {
        let (module, names) =
            match line.strip_prefix("from ").and_then(|it| it.split_once(" import ")) {
                Some((module, names)) => (format!("{}.", module.trim()), names),
                None => (String::new(), line.strip_prefix("import ").unwrap_or_default()),
            };
        if let Some(relative) = module.strip_prefix('.') {
            let rest = relative.trim_start_matches('.');
            let up = "../".repeat(relative.len() - rest.len());
            let path = joined(split(self.path).0, &format!("{up}{}", rest.replace('.', "/")));
            path.filter(|path| !path.is_empty() && !is_within(self.path, path))
                .inspect(|it| self.add(it));
            return;
        }
        for name in names.split(',').filter_map(|name| name.split_whitespace().next()) {
            self.import(&format!("{module}{}", name.trim_matches(['(', ')', ';'])));
        }
    }

    fn folder_named(&mut self, name: &str) {
        let layout = self.layout;
        layout.folders_named(name).for_each(|folder| self.add(folder));
    }

    fn written_path(&mut self, word: &Word, is_loaded: bool) {
        if !word.text.contains(['/', '\\']) && word.text != ".." {
            return;
        }
        // As in `${__dirname}/../shared`.
        let written =
            word.text.strip_prefix('/').filter(|it| it.starts_with("..")).unwrap_or(word.text);
        let (fixed, is_pattern) = match written.split_once('*') {
            Some((before, _)) => (split(before).0, true),
            None => (written, false),
        };
        let exists = |path: &String| self.root.join(path).exists();
        let mut paths = Vec::new();
        if fixed.starts_with('.') {
            // Code often finds the root, or its own package, only to go on from there.
            let is_meant = |path: &String| {
                is_pattern || is_loaded || !is_within(self.path, path) || is_manifest(self.path)
            };
            paths.extend(joined(split(self.path).0, fixed).filter(is_meant));
            // A file that is opened is found from where the command runs.
            if !is_loaded && fixed.starts_with("..") {
                let from_part = joined(self.part, fixed).filter(|it| !is_within(self.path, it));
                paths.extend(from_part.filter(exists));
            }
        } else if let Some(path) = joined("", fixed.trim_start_matches('/')) {
            let part = self.layout.part_of(&path);
            let is_package = part != self.part && self.layout.folders.contains(part);
            if is_package && (part.contains('/') || path != part && exists(&path)) {
                paths.push(path);
            }
        }
        for path in paths {
            if path.is_empty() && is_pattern {
                self.found.insert(Reference::Anything);
            }
            self.add(&path);
        }
    }
}
