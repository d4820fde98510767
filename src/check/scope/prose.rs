//! Prose, which no check depends on unless a source, a setting or the command names it.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::file_role::{Role, extension};
use super::folder::{is_within, split};
use super::scripts::with_scripts;
use super::words::{Word, code_lines, sieve, words};
use crate::policy::Run;

const EXTENSIONS: [&str; 4] = ["md", "markdown", "rst", "adoc"];
const FOLDERS: [&str; 2] = ["docs", "doc"];
/// At the root, these are prose whatever their extension.
const NOTICES: [&str; 8] = [
    "AUTHORS",
    "COPYING",
    "LICENSE",
    "LICENSE-APACHE",
    "LICENSE-MIT",
    "LICENSE.txt",
    "NOTICE",
    "README",
];
/// What counts as prose in a package's own folder.
const PACKAGE_PAGES: [&str; 2] = ["README.md", "CHANGELOG.md"];

/// A command with one of these words may read any prose.
const PROSE_CHECKERS: [&str; 20] = [
    "biome",
    "codespell",
    "cspell",
    "doc8",
    "doctest-glob",
    "dprint",
    "markdown",
    "mdbook",
    "mdformat",
    "mkdocs",
    "oxfmt",
    "pre-commit",
    "prek",
    "prettier",
    "remark",
    "ruff format",
    "sphinx",
    "sybil",
    "typos",
    "vale ",
];
/// A setting that names a whole folder, or a pattern, matters only near one of these.
const TEST_SETTINGS: [&str; 7] =
    ["doctest", "jest", "mocha", "pytest", "testpaths", "vitest", "--test"];
/// Where a setting only says what to publish.
const PACKAGING: [&str; 9] = [
    "[metadata",
    "[package",
    "[project",
    "[tool.flit",
    "[tool.hatch",
    "[tool.poetry]",
    "[tool.setuptools",
    "[tool.towncrier",
    "[workspace.package",
];
/// Plugins and a variable that find Markdown by themselves.
const FINDING_MARKDOWN: [&str; 5] = [
    "CARGO_PKG_README",
    "@eslint/markdown",
    "eslint-plugin-markdown",
    "eslint-plugin-mdx",
    "--markdown-docs",
];

static MAY_MENTION: LazyLock<Regex> =
    LazyLock::new(|| sieve("md|doc|rst|markdown", NOTICES.iter()));

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub enum Mention {
    /// A pattern for prose that something may read.
    Read(String),
    /// The name of a file that is only published, so that a build needs it to exist.
    Published(String),
}

/// Whether some check might leave the file out.
pub fn may_be_prose(path: &str) -> bool {
    let (folder, name) = split(path);
    let is_in_docs = FOLDERS.iter().any(|docs| is_within(folder, docs));
    EXTENSIONS.contains(&extension(path)) && (folder.is_empty() || is_in_docs)
        || NOTICES.contains(&path)
        || PACKAGE_PAGES.contains(&name)
}

/// Patterns that leave out the prose of the root and of `packages`. A check that runs inside
/// `docs/` keeps that folder.
pub fn exclusions<'a>(dir: &str, packages: impl Iterator<Item = &'a String>) -> Vec<String> {
    let mut patterns: Vec<String> = NOTICES.iter().map(|name| format!("!/{name}")).collect();
    let extensions = EXTENSIONS.join(",");
    patterns.push(format!("!/*.{{{extensions}}}"));
    let others = FOLDERS.iter().filter(|docs| !is_within(dir, docs));
    patterns.extend(others.map(|docs| format!("!/{docs}/**/*.{{{extensions}}}")));
    for package in packages {
        patterns.extend(PACKAGE_PAGES.map(|page| format!("!/{package}/{page}")));
    }
    patterns
}

/// What a file names. Scripts that build the documentation are not asked, and tasks count only
/// for the commands that start them.
pub fn mentions(path: &str, role: Role, text: &str) -> BTreeSet<Mention> {
    let name = split(path).1;
    let is_packaging = ["setup.py", "MANIFEST.in"].contains(&name) || name.ends_with(".gemspec");
    let builds_docs = FOLDERS.iter().any(|docs| is_within(path, docs))
        && (["conf.py", "Makefile"].contains(&name) || path.contains("/."));
    let mut mentions = BTreeSet::new();
    if builds_docs || ["Makefile", "justfile"].contains(&name) {
        return mentions;
    }
    let text = if name == "package.json" { Cow::Owned(without_scripts(text)) } else { text.into() };
    if !MAY_MENTION.is_match(&text) {
        return mentions;
    }
    let mut section = "";
    for line in code_lines(&text) {
        if role == Role::Settings && line.starts_with('[') && !line.starts_with("[\"") {
            section = line.strip_prefix('[').filter(|it| it.starts_with('[')).unwrap_or(line);
        }
        if !MAY_MENTION.is_match(line) {
            continue;
        }
        let is_published = is_packaging || PACKAGING.iter().any(|start| section.starts_with(start));
        let is_for_tests = TEST_SETTINGS.iter().any(|it| line.contains(it) || section.contains(it));
        for word in words(line) {
            let whole_folders = is_for_tests
                || role == Role::Source && (is_in_string(&word) || word.text.contains('\\'));
            match named(&word, role) {
                Some(Named::File(name)) if is_published => {
                    mentions.insert(Mention::Published(name))
                }
                Some(Named::File(name)) => mentions.insert(Mention::Read(name)),
                Some(Named::Many(pattern)) if whole_folders && !is_published => {
                    mentions.insert(Mention::Read(pattern))
                }
                _ => false,
            };
        }
    }
    mentions
}

/// `files` only says what to publish.
fn without_scripts(manifest: &str) -> String {
    let Ok(serde_json::Value::Object(mut keys)) = serde_json::from_str(manifest) else {
        return manifest.to_owned();
    };
    keys.retain(|key, _| key != "scripts" && key != "files");
    let lines = keys.iter().map(|(key, value)| format!("{key} {value}\n"));
    lines.collect()
}

fn is_in_string(word: &Word) -> bool {
    word.before.contains(['"', '\'', '`']) || word.before.starts_with("//go:embed")
}

enum Named {
    File(String),
    Many(String),
}

fn named(word: &Word, role: Role) -> Option<Named> {
    let text = word.text.replace('\\', "/");
    let name = split(text.trim_end_matches(['/', '.'])).1;
    if FINDING_MARKDOWN.contains(&word.text) || word.text.ends_with("\\.mdx") {
        return Some(Named::Many("*.md".into()));
    }
    // As in `*.{md,mdx}` or `extension == "md"`.
    let leads = [".{", ".(", "ext", "Ext", "suffix"];
    if EXTENSIONS.contains(&word.text) && leads.iter().any(|lead| word.before.contains(lead)) {
        let is_size = word.before.contains("text") || word.before.ends_with('-');
        return (!is_size).then(|| Named::Many(format!("*.{}", word.text)));
    }
    if let Some((stem, extension)) = name.rsplit_once('.').filter(|it| EXTENSIONS.contains(&it.1)) {
        // In code, `options.md` is a field unless it stands in a string.
        let is_like_a_field = !text.contains('/') && stem.starts_with(char::is_lowercase);
        if role == Role::Source && is_like_a_field && !is_in_string(word) {
            return None;
        }
        let is_whole =
            !stem.is_empty() && !stem.contains('*') && !word.before.ends_with(['}', '%', '$']);
        return Some(if is_whole {
            Named::File(name.into())
        } else {
            Named::Many(format!("*.{extension}"))
        });
    }
    if NOTICES.contains(&name) && (word.is_quoted() || text.contains('/')) {
        return Some(Named::File(name.into()));
    }
    // The folder itself or a pattern in it, and not some file there that is no prose.
    let is_path = role == Role::Settings
        || word.is_quoted()
        || text.contains('/')
        || word.before.starts_with("//go:");
    let is_folder = is_path && (extension(name).is_empty() || name.ends_with('*'));
    let first = text.split('/').find(|part| !matches!(*part, "" | "." | ".."))?;
    // Alone, `doc` is more often a variable's name.
    (is_folder && FOLDERS.contains(&first) && (text != "doc" || role == Role::Settings))
        .then(|| Named::Many(format!("/{first}/")))
}

/// The prose that a check's own command names, or `None` if it may read any.
pub fn named_by_command(run: &Run, root: &Path) -> Option<BTreeSet<Mention>> {
    let mut command = run.command.to_string();
    let tools = run.tools.iter().map(|tool| tool.name);
    for word in tools.chain(run.env.values().map(String::as_str)) {
        command = format!("{command} {word}");
    }
    let command = with_scripts(command, &root.join(&run.dir))?;
    if PROSE_CHECKERS.iter().any(|checker| command.contains(checker)) {
        return None;
    }
    let named = command.lines().flat_map(words).filter_map(|word| named(&word, Role::Settings));
    Some(
        named.map(|(Named::File(pattern) | Named::Many(pattern))| Mention::Read(pattern)).collect(),
    )
}

#[cfg(test)]
mod tests {
    use super::super::file_role::role;
    use super::*;

    fn read_by(path: &str, text: &str) -> Vec<String> {
        let mentions = mentions(path, role(path).unwrap(), text).into_iter();
        mentions.filter_map(|it| if let Mention::Read(it) = it { Some(it) } else { None }).collect()
    }

    #[test]
    fn code_and_test_settings_name_prose() {
        for (path, text, pattern) in [
            ("src/lib.rs", "#![doc = include_str!(\"../README.md\")]", "README.md"),
            ("src/lib.rs", "include_str!(concat!(\"../\", env!(\"CARGO_PKG_README\")))", "*.md"),
            ("a.go", "//go:embed docs/*", "/docs/"),
            ("test_a.py", "for page in (ROOT / 'docs').iterdir():", "/docs/"),
            ("a.js", "glob('**/*.{txt,md}')", "*.md"),
            ("a.js", "/\\.md$/.test(name)", "*.md"),
            ("a.rs", "path.extension() == Some(\"md\")", "*.md"),
            ("test.sh", "grep -q usage docs/guide.md", "guide.md"),
            ("test_a.py", "open(f'{name}.rst')", "*.rst"),
            ("a.test.js", "files.filter(file => file.endsWith('.md'))", "*.md"),
            ("pyproject.toml", "[tool.pytest.ini_options]\ntestpaths = [\n\"docs\",\n]", "/docs/"),
            ("setup.cfg", "[tool:pytest]\naddopts = --doctest-glob=*.rst", "*.rst"),
            ("eslint.config.js", "import markdown from '@eslint/markdown';", "*.md"),
        ] {
            assert_eq!(read_by(path, text), [pattern], "{text}");
        }
    }

    #[test]
    fn comments_links_and_packaging_do_not() {
        for (path, text) in [
            (
                "a.js",
                "// See docs/guide.md\nlog('https://example.com/docs/guide.md')\nuse(options.md)",
            ),
            ("a.jsx", "<Button size='md' className='text-sm md:flex' />"),
            ("a.py", "print('read the docs first')"),
            ("pyproject.toml", "[project]\nreadme = \"README.md\"\n[dependency-groups]\ndocs = []"),
            ("package.json", "{\n\"files\": [\n\"README.md\"\n]\n}"),
            ("docs/conf.py", "source_suffix = '.rst'"),
        ] {
            assert_eq!(read_by(path, text), [""; 0], "{text}");
        }
    }
}
