//! The package scripts, make targets, just recipes and script files that a command leads to.

use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;

use crate::check::keys;
use crate::policy::CommandLine;
use crate::tree::RelPath;

pub const MANIFEST: &str = "package.json";
/// Each program with the files that it reads, in the order in which it looks for them.
const READERS: &[(&[&str], &[&str])] = &[
    (&["make", "gmake", "MAKE"], &["GNUmakefile", "makefile", "Makefile"]),
    (&["just"], &["justfile", "Justfile", ".justfile"]),
    (
        &[
            "npm",
            "pnpm",
            "yarn",
            "bun",
            "run-s",
            "run-p",
            "npm-run-all",
            "concurrently",
            "--run",
            "turbo",
            "nx",
            "lerna",
        ],
        &[MANIFEST],
    ),
];
/// With one of these words, a script is also run in other packages.
const ACROSS_PACKAGES: &[&str] = &[
    "-r",
    "--recursive",
    "-ws",
    "-w",
    "--workspace",
    "--workspaces",
    "workspace",
    "workspaces",
    "--filter",
    "-F",
    "--prefix",
    "-C",
    "cd",
    "turbo",
    "nx",
    "lerna",
];
const INTERPRETERS: &[&str] =
    &["sh", "bash", "source", ".", "node", "tsx", "python", "python3", "ruby", "exec"];
pub const PRELOADS: &[&str] =
    &["--import", "--require", "--loader", "--experimental-loader", "--preload"];

#[derive(Default)]
pub struct Scripts {
    /// By file and name. A script file is a recipe with no name.
    pub recipes: BTreeMap<(RelPath, String), String>,
}

pub fn file_name(path: &RelPath) -> &[u8] {
    path.rsplit_str("/").next().unwrap_or_default()
}

pub fn folder(path: &[u8]) -> &[u8] {
    path.rsplit_once_str("/").map_or(&[], |(folder, _)| folder)
}

/// A test in such a folder is the input of another.
pub fn is_sample(path: &RelPath) -> bool {
    ["fixture", "testdata"].iter().any(|name| folder(path).contains_str(name))
}

pub fn holds_recipes(path: &RelPath) -> bool {
    let mut files = READERS.iter().flat_map(|(_, files)| *files);
    files.any(|file| file.as_bytes() == file_name(path))
}

pub fn is_ci_file(path: &RelPath) -> bool {
    let folders = [".github/workflows/", ".gitlab-ci", ".circleci/", "azure-pipelines"];
    matches!(path.extension(), b"yml" | b"yaml")
        && folders.iter().any(|it| path.starts_with_str(it))
}

pub fn is_shell(path: &RelPath, text: &str) -> bool {
    let first = text.lines().next().unwrap_or_default();
    matches!(path.extension(), b"sh" | b"bash") || first.starts_with("#!") && first.contains("sh")
}

impl Scripts {
    /// `manifests` are those of other packages, which count if a script runs across packages.
    pub fn behind(
        command: &CommandLine,
        dir: &RelPath,
        manifests: &[&RelPath],
        read: &dyn Fn(&RelPath) -> Option<String>,
    ) -> Self {
        let mut scripts = Self::default();
        let mut known = BTreeMap::new();
        let mut pending = vec![(command.to_string(), None::<RelPath>)];
        while let Some((text, home)) = pending.pop() {
            let words: BTreeSet<&str> = words(&text).collect();
            let mut files: Vec<RelPath> = home.into_iter().collect();
            for (programs, names) in READERS {
                if programs.iter().any(|program| words.contains(program)) {
                    let mut paths = names.iter().map(|name| dir.join(name.as_bytes()));
                    files.extend(paths.find(|path| read(path).is_some()));
                }
            }
            if ACROSS_PACKAGES.iter().any(|word| words.contains(word)) {
                files.extend(manifests.iter().copied().cloned());
            }
            for file in files {
                let recipes = known
                    .entry(file.clone())
                    .or_insert_with(|| recipes(&file, &read(&file).unwrap_or_default()));
                let is_manifest = file_name(&file) == MANIFEST.as_bytes();
                for (name, body) in recipes.iter().filter(|(name, _)| calls(&words, name)) {
                    if scripts.recipes.insert((file.clone(), name.clone()), body.clone()).is_none()
                    {
                        // In `eslint src build`, `build` is a folder. A make target names others freely.
                        pending.push((body.clone(), (!is_manifest).then(|| file.clone())));
                    }
                }
            }
            for path in started_files(&text).map(|file| dir.join(file.as_bytes())) {
                let key = (path, String::new());
                if let Some(body) = read(&key.0).filter(|_| !scripts.recipes.contains_key(&key)) {
                    pending.extend(is_shell(&key.0, &body).then(|| (body.clone(), None)));
                    scripts.recipes.insert(key, body);
                }
            }
        }
        scripts
    }

    pub fn patterns(&self) -> impl Iterator<Item = String> {
        self.recipes.keys().map(|(file, name)| match name.as_str() {
            "" => format!("./{file}"),
            _ if file_name(file) == MANIFEST.as_bytes() => format!("./{file}#scripts.{name}"),
            _ => format!("./{file}#{name}"),
        })
    }
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    let pieces = text.split(|c: char| !c.is_alphanumeric() && !"_-./*:".contains(c));
    pieces.map(|word| word.trim_start_matches("npm:").trim_end_matches(':'))
}

/// npm also runs `pretest` and `posttest`, and script runners take `test:*`.
fn calls(words: &BTreeSet<&str>, name: &str) -> bool {
    let around = ["pre", "post"].iter().find_map(|prefix| name.strip_prefix(prefix));
    words.contains(name)
        || around.is_some_and(|main| !main.is_empty() && words.contains(main))
        || words
            .iter()
            .filter_map(|word| word.strip_suffix('*'))
            .any(|start| start.ends_with(':') && name.starts_with(start))
}

/// The files that a script runs or preloads, and not those that are merely arguments.
fn started_files(text: &str) -> impl Iterator<Item = &str> {
    let commands = text.split(['\n', ';', '&', '|']);
    let started = commands.flat_map(|command| {
        let words: Vec<&str> =
            command.split([' ', '\t', '=']).filter(|it| !it.is_empty()).collect();
        (0..words.len()).filter_map(move |at| {
            let word = words[at].trim_matches(['"', '\'']).trim_start_matches('@');
            let is_started = match at.checked_sub(1).map(|before| words[before]) {
                None => word.contains('/') && !word.ends_with(':'),
                Some(before) => INTERPRETERS.contains(&before) || PRELOADS.contains(&before),
            };
            is_started.then(|| word.trim_start_matches('-').trim_start_matches("./"))
        })
    });
    started.filter(|file| !file.is_empty() && !file.starts_with('/') && !file.contains(".."))
}

fn recipes(file: &RelPath, text: &str) -> BTreeMap<String, String> {
    if file_name(file) == MANIFEST.as_bytes() {
        let manifest = keys::parse_json(text).unwrap_or_default();
        let entries = manifest["scripts"].as_object().into_iter().flatten();
        return entries
            .filter_map(|(name, it)| Some((name.clone(), it.as_str()?.into())))
            .collect();
    }
    let mut recipes = BTreeMap::<String, String>::new();
    let mut current = Vec::new();
    let joined = text.replace("\\\r\n", " ").replace("\\\n", " ");
    for line in joined.lines().filter(|it| !it.trim().is_empty() && !it.trim().starts_with('#')) {
        if !line.starts_with([' ', '\t']) {
            let head = line.split_once([':', '=']).map_or("", |(head, _)| head);
            let is_name = |word: &&str| !["", "export", "override"].contains(word);
            current = words(head).filter(is_name).filter(|it| !it.starts_with('.')).collect();
        }
        for name in &current {
            recipes.entry((*name).to_owned()).or_default().extend([line, "\n"]);
        }
    }
    recipes
}

#[cfg(test)]
mod tests {
    use super::{CommandLine, RelPath, Scripts};

    #[test]
    fn only_what_the_command_leads_to_is_reached() {
        let read = |path: &RelPath| {
            let text = match path.to_string().as_str() {
                "Makefile" => {
                    "NPM = npm\ntest: unit\n\t./ci/smoke.sh\nunit:\n\tnpm test\ndocs:\n\tx"
                }
                "package.json" => {
                    r#"{"scripts": {"test": "run-s test:*", "pretest": "x", "build": "x",
                       "test:a": "node --import ./env.js --test src/a.js build"}}"#
                }
                "ci/smoke.sh" | "env.js" | "src/a.js" => "x",
                _ => return None,
            };
            Some(text.to_owned())
        };
        let command = CommandLine::Shell("make test".into());
        let scripts = Scripts::behind(&command, &RelPath::default(), &[], &read);
        assert_eq!(
            scripts.patterns().collect::<Vec<_>>().join(" "),
            "./Makefile#test ./Makefile#unit ./ci/smoke.sh ./env.js ./package.json#scripts.pretest \
             ./package.json#scripts.test ./package.json#scripts.test:a"
        );
    }
}
