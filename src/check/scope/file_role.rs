//! What a file's name says about how it can refer to other files.

use super::folder::split;

/// A folder with one of these is a package.
pub const MANIFESTS: [&str; 14] = [
    "package.json",
    "deno.json",
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "requirements.txt",
    "manage.py",
    "Cargo.toml",
    "go.mod",
    "Gemfile",
    "composer.json",
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
];

/// Their modules name each other in ways that are not followed here.
pub const OPAQUE_BUILDS: [&str; 4] =
    ["pom.xml", "build.gradle", "build.gradle.kts", "CMakeLists.txt"];

const SOURCES: &str = "astro bash c cc cjs cpp cs css cts cxx erb ex exs go groovy h hpp html java js jsx \
    kt less lua mdx mjs mts php pl proto py pyi pyx rake rb rs sass scala scss sh sql svelte swift ts tsx vue";
const SETTINGS: &str = "cfg cmake conf dist env gemspec gradle in ini json json5 jsonc kts mk mod \
    properties toml txt work xml yaml yml";

/// Settings of hosting, editors and documentation builds, and lock files. No check runs by them.
const UNRELATED: [&str; 14] = [
    ".changeset",
    ".claude",
    ".devcontainer",
    ".github",
    ".gitlab-ci.yml",
    ".pre-commit-config.yaml",
    ".readthedocs.",
    ".vscode",
    "lefthook.",
    "mkdocs.",
    "notyet.",
    "npm-shrinkwrap.json",
    "package-lock.json",
    "pnpm-lock.yaml",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Source,
    Settings,
}

pub fn extension(path: &str) -> &str {
    split(path).1.trim_start_matches('.').rsplit_once('.').map_or("", |(_, extension)| extension)
}

pub fn is_manifest(path: &str) -> bool {
    MANIFESTS.contains(&split(path).1)
}

/// `None` for a file that refers to nothing, such as prose or an image.
pub fn role(path: &str) -> Option<Role> {
    let name = split(path).1;
    let extension = extension(path);
    let is_among = |list: &str| list.split(' ').any(|listed| listed == extension);
    let is_unrelated = |start: &&str| path.starts_with(start) || name.starts_with(start);
    if UNRELATED.iter().any(is_unrelated) || name.ends_with("ignore") || name.starts_with(".git") {
        None
    } else if is_among(SOURCES) {
        Some(Role::Source)
    } else {
        // Makefiles, scripts and files such as `.env.test` have no telling extension.
        (extension.is_empty() || is_among(SETTINGS) || name.starts_with(".env"))
            .then_some(Role::Settings)
    }
}

/// It may map import names to folders, which says nothing of who uses them.
pub fn may_hold_aliases(path: &str) -> bool {
    let name = split(path).1;
    name.starts_with("tsconfig") || name.starts_with("jsconfig") || name.contains(".config.")
}
