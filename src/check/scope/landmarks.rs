//! The files that say where the packages are, and by which names they are imported.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::file_role::{OPAQUE_BUILDS, is_manifest, may_hold_aliases};
use super::folder::{joined, split};
use super::words::code_lines;
use crate::policy::toml_as_json;

/// A name that stands for a path.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub struct Alias {
    pub name: String,
    pub path: String,
}

/// `"@lib/*": ["packages/lib/*"]` or `'@lib': resolve(__dirname, 'packages/lib')`.
static ALIAS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r#"(?-u)(?<name>[@~\#\w][-@\w./]*)[*(.)$]*["']?(?:\s*:\s*|,\s*replacement:\s*)(?:\[\s*|[\w. ]+\((?:[\w. ]+[,(] *)*)?["'`](?:<rootDir>/)?(?<path>[-@\w./]*/[-@\w./]*)"#,
    )
    .expect("a fixed pattern")
});

/// Keys that also take a path.
const OTHER_SETTINGS: [&str; 6] = ["baseUrl", "exclude", "extends", "include", "path", "types"];

pub fn is_landmark(path: &str) -> bool {
    let name = split(path).1;
    is_manifest(path)
        || OPAQUE_BUILDS.contains(&name)
        || may_hold_aliases(path)
        || name == "__init__.py"
}

/// Python and Cargo take `-` and `_` for the same.
pub fn normalised(name: &str) -> String {
    name.trim_end_matches('/').to_lowercase().replace('_', "-")
}

/// A manifest in JSON or TOML. `None` for other files, and an error if it is invalid.
pub fn parsed(path: &str, text: &str) -> Option<Result<Value, ()>> {
    match split(path).1 {
        "package.json" | "composer.json" => Some(serde_json::from_str(text).map_err(drop)),
        "pyproject.toml" | "Cargo.toml" => Some(toml_as_json(text).map_err(drop)),
        _ => None,
    }
}

/// The names that a landmark's text gives. `None` if it is invalid, so that they are not known.
pub fn aliases(path: &str, text: &str) -> Option<Vec<Alias>> {
    let (folder, name) = split(path);
    let mut aliases = Vec::new();
    let mut add = |name: &str, path: &str| {
        aliases.extend(joined(folder, path).map(|path| Alias { name: normalised(name), path }));
    };
    if let Some(manifest) = parsed(path, text) {
        let manifest = manifest.ok()?;
        let places = ["/name", "/package/name", "/project/name", "/tool/poetry/name"];
        for name in places.iter().filter_map(|place| manifest.pointer(place)?.as_str()) {
            add(name, "");
        }
        // Members use these without repeating the path.
        for place in ["/workspace/dependencies", "/tool/uv/sources", "/patch/crates-io"] {
            for (name, source) in
                manifest.pointer(place).and_then(Value::as_object).into_iter().flatten()
            {
                source["path"].as_str().inspect(|path| add(name, path));
            }
        }
    } else if name == "go.mod" {
        for module in code_lines(text).filter_map(|line| line.strip_prefix("module")) {
            add(module.split_whitespace().next().unwrap_or_default().trim_matches('"'), "");
        }
    } else if may_hold_aliases(path) {
        let base = text.split_once("\"baseUrl\"").and_then(|(_, rest)| rest.split('"').nth(1));
        let keys = ["\"paths\"", "alias", "moduleNameMapper"];
        let start = keys.iter().filter_map(|key| text.find(key)).min();
        let found = start.into_iter().flat_map(|start| ALIAS.captures_iter(&text[start..]));
        for alias in found.filter(|alias| !OTHER_SETTINGS.contains(&&alias["name"])) {
            add(&alias["name"], &format!("{}/{}", base.unwrap_or("."), &alias["path"]));
        }
    }
    Some(aliases)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn manifests_and_settings_give_names() {
        for (path, text, name, target) in [
            ("a/package.json", r#"{"name": "@x/a"}"#, "@x/a", "a"),
            ("a/pyproject.toml", "[project]\nname = 'My_Lib'", "my-lib", "a"),
            ("a/go.mod", "module example.com/a // old\n", "example.com/a", "a"),
            ("Cargo.toml", "[workspace.dependencies]\nb = { path = 'crates/a' }", "b", "crates/a"),
            (
                "tsconfig.json",
                "{\"baseUrl\": \"libs\", \"paths\": {\"@a/*\": [\n\"a/*\"]}}",
                "@a",
                "libs/a",
            ),
            (
                "vite.config.ts",
                "alias: { '~a': path.resolve(__dirname, './libs/a') }",
                "~a",
                "libs/a",
            ),
            (
                "jest.config.js",
                "moduleNameMapper: { '^@a/(.*)$': '<rootDir>/libs/a/$1'",
                "@a",
                "libs/a",
            ),
        ] {
            let expected = Alias { name: name.into(), path: target.into() };
            assert_eq!(aliases(path, text), Some(vec![expected]), "{text}");
        }
        assert_eq!(aliases("package.json", "{"), None);
    }
}
