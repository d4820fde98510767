//! A package's compiled part, which its tests would otherwise take as it was last built.

use super::command::quote;
use super::folder::Folder;
use super::program::Language;
use super::{pattern, workspace};

const PYPROJECT: &str = "pyproject.toml";
const IN_SETUP: &str = r"\b(ext_modules|cffi_modules|rust_extensions)\b";

/// For a package, and for each member of its workspace.
pub fn uv_options(folder: Folder) -> Vec<String> {
    let members = workspace::members(folder, Language::Python);
    let packages = members.iter().map(|dir| folder.files.at(dir)).chain([folder]);
    packages.filter_map(uv_option).collect()
}

/// uv builds it again only when its settings change, unless `cache-keys` names the sources.
fn uv_option(folder: Folder) -> Option<String> {
    let is_compiled = folder.mentions("setup.py", IN_SETUP)
        || folder
            .mentions(PYPROJECT, r"^build-backend\W+(maturin|scikit_build|mesonpy)|ext-modules");
    let document = folder.document(PYPROJECT);
    let name = document["project"]["name"].as_str()?;
    (is_compiled && document["tool"]["uv"].get("cache-keys").is_none())
        .then(|| format!("--reinstall-package {}", quote(name)))
}

/// For any other Python environment.
pub fn python_build(folder: Folder) -> Option<&'static str> {
    if folder.mentions(PYPROJECT, r"^build-backend\W+maturin") {
        return Some("maturin develop");
    }
    folder.mentions("setup.py", IN_SETUP).then_some("python3 setup.py -q build_ext --inplace")
}

/// A JavaScript package whose `build` script compiles it. napi's also rewrites files that git keeps.
pub fn is_node_addon(folder: Folder) -> bool {
    let manifest = folder.document("package.json");
    let script = manifest["scripts"]["build"].as_str().unwrap_or_default();
    pattern::is_match(r"\b(node-gyp|cmake-js)\b", script)
}

pub fn ruby_build(folder: Folder) -> Option<&'static str> {
    let is_compiled = folder.has_any("ext/**/extconf.rb")
        && folder.mentions("Rakefile", r"ExtensionTask|^task\W+compile\b");
    is_compiled.then_some("rake compile")
}
