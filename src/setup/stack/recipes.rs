//! A project's named commands: the scripts of a package.json, or the targets of a Makefile.

use std::collections::{BTreeMap, BTreeSet};

use super::folder::Folder;
use super::preset::{self, RecipeFile};

/// The start of a rule or of a variable, with its name.
const HEADING: &str = r"^(?:export\s+|override\s+)?@?([\w./-]+)[^:=\n]*[:=]";
/// A file that a command runs, as opposed to one that a linter or compiler is given to read.
const SCRIPT_FILE: &str = r#"(?:^|[&|;(]|\b(?:(?:ba|z)?sh|node|tsx|ts-node|bun|python3?|ruby|perl|include)(?:\s+-\S+)*\s|\s--(?:require|import)[ =])[\s@'"-]*([\w./-]+)"#;

pub struct Recipes<'a> {
    pub file: &'a str,
    table: Option<&'a str>,
    callers: &'a [String],
    bodies: BTreeMap<String, String>,
}

impl<'a> Recipes<'a> {
    pub fn read(source: &'a RecipeFile, folder: Folder) -> Option<Self> {
        let file = source.files.iter().find(|file| folder.lists(file))?;
        let text = folder.read(file)?;
        let mut bodies = match &source.table {
            Some(table) => {
                let mut json: serde_json::Value = serde_json::from_str(&text).ok()?;
                let entries = json.get_mut(table)?.as_object()?.iter();
                entries
                    .filter_map(|(name, body)| Some((name.clone(), body.as_str()?.to_owned())))
                    .collect()
            }
            None => indented_blocks(&text),
        };
        if let Some(placeholder) = &source.placeholder {
            bodies.retain(|_, body| !body.contains(placeholder));
        }
        Some(Self { file, table: source.table.as_deref(), callers: &source.callers, bodies })
    }

    /// The recipe's text, with that of every recipe that it leads to.
    pub fn text_behind(&self, name: &str) -> Option<String> {
        let bodies = self.reached(&[name]).into_iter().filter_map(|name| self.bodies.get(name));
        (self.bodies.contains_key(name)).then(|| bodies.map(|body| format!("{body}\n")).collect())
    }

    /// Patterns for the recipes named, the recipes that they lead to, and the scripts that any runs.
    pub fn patterns_behind(
        &self,
        names: &[&str],
        folder: Folder,
        is_test: impl Fn(&str) -> bool,
    ) -> Vec<String> {
        let script_file = preset::regex(SCRIPT_FILE);
        let reached = self.reached(names);
        let scripts: BTreeSet<&str> = (reached.iter().filter_map(|name| self.bodies.get(*name)))
            .flat_map(|body| script_file.captures_iter(body))
            .filter_map(|found| Some(found.get(1)?.as_str().trim_start_matches("./")))
            .filter(|file| folder.lists(file) && !is_test(file))
            .collect();
        let table = self.table.map(|it| format!("{it}.")).unwrap_or_default();
        let keys = (reached.iter()).map(|name| format!("./{}#{table}{name}", self.file));
        keys.chain(scripts.iter().map(|file| format!("./{file}"))).collect()
    }

    fn reached<'b>(&'b self, names: &[&'b str]) -> BTreeSet<&'b str> {
        let (mut reached, mut pending) = (BTreeSet::new(), names.to_vec());
        while let Some(name) = pending.pop() {
            let body = self.bodies.get(name).map_or("", String::as_str);
            // In `eslint src build`, `build` is a folder.
            let may_call =
                self.callers.is_empty() || self.callers.iter().any(|it| body.contains(it));
            if reached.insert(name) && may_call {
                pending.extend(self.words(name).flat_map(|word| self.named_by(word)));
            }
        }
        reached
    }

    fn words<'b>(&'b self, name: &str) -> impl Iterator<Item = &'b str> + use<'b> {
        // Script names hold colons, as in `test:unit`.
        let joiners = if self.table.is_some() { "_-./*:" } else { "_-./" };
        let body = self.bodies.get(name).map_or("", String::as_str);
        body.split(move |c: char| !c.is_alphanumeric() && !joiners.contains(c))
            .map(|word| word.trim_start_matches("npm:"))
    }

    /// Script runners take `test:*` for every script that starts so.
    fn named_by<'b>(&'b self, word: &'b str) -> impl Iterator<Item = &'b str> {
        let start = word.strip_suffix(":*");
        self.bodies.keys().map(String::as_str).filter(move |name| {
            *name == word || start.is_some_and(|start| name.starts_with(&format!("{start}:")))
        })
    }
}

fn indented_blocks(text: &str) -> BTreeMap<String, String> {
    let heading = preset::regex(HEADING);
    let mut blocks = BTreeMap::<String, String>::new();
    let mut current = None;
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        if !line.starts_with([' ', '\t', '#']) {
            current = heading.captures(line).map(|found| found[1].to_owned());
        }
        if let Some(name) = current.clone().filter(|_| !line.starts_with('#')) {
            blocks.entry(name).or_default().extend([line, "\n"]);
        }
    }
    blocks
}
