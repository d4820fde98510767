//! Whether a JavaScript check reads what a build writes.

use std::rc::Rc;

use serde_json::Value;

use super::call::Call;
use super::folder::{self, Folder};
use super::part::Part;
use super::program::{Language, Role};
use super::{extension, pattern, workspace};

const MANIFEST: &str = "package.json";
const TEST_FILES: [&str; 3] = [
    "{test*,spec*,e2e,scripts/type*,**/__tests__}/**/*.{js,mjs,cjs,ts,mts,tsx}",
    "**/*.{test,spec,test-d}.{js,mjs,cjs,ts,mts,tsx}",
    "test*.{js,mjs,cjs,ts}",
];
const IMPORT: &str = r#"(?:from |require\(|import\(|import |resolve\()['"]([^'"\n]+)['"]"#;
/// A test may start the built program, and never import it.
const PATH_TO_DIST: &str = r#"(\.\./|\.\.['"], ['"]|node (\./)?)dist[/'"]|(join|resolve)\(.*['"/]dist[/'"].*\.[cm]?js['"]"#;
const OUTPUT: &str = r"^(dist|build|lib|out|es|esm|cjs|types|distribution)\b";
const NEEDS: [&str; 3] = ["dependencies", "devDependencies", "peerDependencies"];
const MOST_READ: usize = 100;

/// `built` is where the build runs. False for a check that builds by itself, as turbo and nx can.
pub fn is_read_by(check: &Call, parts: &[Part], built: Folder) -> bool {
    let all = check.all();
    let builds_itself = |call: &&Call| {
        call.task().is_some_and(|task| {
            let ignores_order = pattern::is_match("turbo .*--(parallel|only)", &call.command.line);
            (task.is_build() && call.command.dir == built.dir)
                || (task.is_orchestrated() && !ignores_order && orders_builds(built, &task.name))
        })
    };
    if all.iter().any(builds_itself) {
        return false;
    }
    let says = |regex: &str| all.iter().any(|it| pattern::is_match(regex, &it.command.line));
    parts.iter().filter(|it| [Language::Node, Language::Other].contains(&it.language)).any(|part| {
        let home = built.files.at(&part.dir);
        match part.role {
            Role::E2e => true,
            Role::Tests => {
                // What a script of the project's own loads cannot be seen.
                part.program.is_none()
                    || extension::is_node_addon(home)
                    || says(r" '?(\./)?out(/| |$)|[ ./:'](dist|build)([ ./]|$)")
                    || all.iter().any(|it| starts_output(it, built))
                    || all.iter().any(|it| it.command.env.values().any(|it| is_output(it, home)))
                    || is_imported_by_tests(home, part.role)
                    || is_imported_by_packages(built, home, part.role)
            }
            Role::Types
                if says(r"tsc.* (-b|--build)\b")
                    && home.mentions("tsconfig.json", "references") =>
            {
                false
            }
            Role::Types => {
                let is_of_sources = part.name() == Some("tsc") && part.is_whole();
                (!is_of_sources && is_imported_by_tests(home, part.role))
                    || is_imported_by_packages(built, home, part.role)
            }
            Role::Lint => {
                (says("--type-(aware|check)") || lints_with_types(home))
                    && is_imported_by_packages(built, home, Role::Types)
            }
            Role::Build => is_imported_by_packages(built, home, part.role),
            Role::Format => false,
        }
    })
}

fn starts_output(call: &Call, built: Folder) -> bool {
    let script = pattern::capture(r"^node(?: -\S+)* (\S+)$", &call.command.line);
    script.is_some_and(|it| is_unkept_script(it, call.folder(built.files)))
}

pub fn is_imported_by(user: Folder, package: Folder) -> bool {
    let needs = |name: &str| NEEDS.iter().any(|it| user.document(MANIFEST)[it].get(name).is_some());
    package.document(MANIFEST)["name"].as_str().is_some_and(needs)
}

fn orders_builds(root: Folder, task: &str) -> bool {
    ["turbo.json", "turbo.jsonc", "nx.json"].iter().any(|file| {
        let settings = root.document(file);
        let mut rules =
            ["tasks", "pipeline", "targetDefaults"].iter().map(|it| &settings[it][task]);
        rules.any(|rule| !folder::items(&rule["dependsOn"]).is_empty())
    })
}

fn lints_with_types(home: Folder) -> bool {
    const WITH_TYPES: &str = r"projectService|[tT]ype-?[cC]hecked|\bproject\W*:";
    home.and_above().any(|it| any_says(it, "{eslint.config.*,.eslintrc*}", WITH_TYPES))
}

fn any_says(folder: Folder, glob: &str, regex: &str) -> bool {
    folder.matching(glob).any(|file| folder.mentions(file, regex))
}

/// Whether a path in a package leads into a folder that only a build makes.
fn is_output(path: &str, package: Folder) -> bool {
    let top = path.trim_start_matches("./").split('/').next().unwrap_or_default();
    pattern::is_match(OUTPUT, top) && !top.contains('.') && !package.has_folder(top)
}

fn has_built_entry(package: Folder) -> bool {
    let manifest = package.document(MANIFEST);
    let entries = manifest.get("exports").or(manifest.get("main"));
    entries.is_some_and(|it| leads_to_output(it, package))
}

fn leads_to_output(entries: &Value, package: Folder) -> bool {
    let paths = pattern::capture_all(r#""([^"]+)"(?:[,}\]]|$)"#, &entries.to_string()).join("\n");
    paths.lines().any(|path| is_output(path, package) || is_unkept_script(path, package))
}

/// A build may write its output beside the source, where git ignores it.
fn is_unkept_script(path: &str, package: Folder) -> bool {
    pattern::is_match(r"^(\./)?[\w.-]+\.[cm]?js$", path) && !package.has(path)
}

/// A small file that git keeps, such as `index.js`, may only hand on what the build makes.
fn loads_output(path: &str, package: Folder) -> bool {
    let text = [path.to_owned(), format!("{path}.js")]
        .iter()
        .find_map(|it| package.read(it))
        .unwrap_or_default();
    let local = pattern::capture_all(IMPORT, &text).into_iter().filter(|it| it.starts_with('.'));
    local.filter_map(|it| folder::join(folder::parent(path), it)).any(|it| is_output(&it, package))
}

fn is_imported_by_tests(package: Folder, role: Role) -> bool {
    let question = format!("tests import {role:?} {}", package.dir);
    package.files.remembered(question, || has_test_that_imports(package, role))
}

fn has_test_that_imports(package: Folder, role: Role) -> bool {
    let manifest = package.document(MANIFEST);
    let is_entry_built = has_built_entry(package);
    let is_name_built = is_entry_built && !is_redirected(package, package, role);
    let is_built = |file: &str, import: &str| {
        if import.starts_with('#') {
            return leads_to_output(&manifest["imports"], package);
        }
        if !import.starts_with('.') {
            return is_name_built && manifest["name"] == import;
        }
        // `require("..")` is the package's entry point.
        folder::join(folder::parent(file), import).is_some_and(|path| {
            if path.is_empty() {
                is_entry_built
            } else {
                let question = format!("loads output {}/{path}", package.dir);
                is_output(&path, package)
                    || package.files.remembered(question, || loads_output(&path, package))
            }
        })
    };
    let mut tests = TEST_FILES.iter().flat_map(|glob| package.matching(glob).take(MOST_READ));
    tests.any(|file| {
        let text = package.read(file).unwrap_or_default();
        pattern::capture_all(IMPORT, &text).iter().any(|import| is_built(file, import))
            || (pattern::is_match(PATH_TO_DIST, &text) && !package.has_folder("dist"))
    })
}

/// In a workspace, a package gets its neighbours as they were last built.
fn is_imported_by_packages(root: Folder, checked: Folder, role: Role) -> bool {
    let members = workspace::members(root, Language::Node);
    let packages = || members.iter().map(|dir| root.files.at(dir)).chain([root]);
    let built: Rc<[String]> = root.files.remembered(format!("built {role:?} {}", root.dir), || {
        let built = packages().filter(|it| has_built_entry(*it) && !is_redirected(*it, root, role));
        built.map(|it| it.dir.to_owned()).collect()
    });
    let uses_one = |user: Folder| built.iter().any(|dir| is_imported_by(user, root.files.at(dir)));
    let any_uses_one = || packages().filter(|it| !folder::is_foreign(it.dir)).any(uses_one);
    root.files.remembered(format!("used {role:?} {}", root.dir), any_uses_one) || uses_one(checked)
}

/// Whether the settings in `root` lead an import of `package` to its sources.
fn is_redirected(package: Folder, root: Folder, role: Role) -> bool {
    let manifest = package.document(MANIFEST);
    let name = manifest["name"].as_str().unwrap_or_default();
    let scope = regex::escape(name.split('/').next().unwrap_or(name));
    let has_path = |export: &str| {
        let import = regex::escape(&format!("{name}{}", &export[1..]));
        let to_sources = format!(r#""({import}|{scope}[^"]*\*)"\s*:\s*\[\s*"[^"]*\w"#);
        any_says(root, "tsconfig*.json", &to_sources)
    };
    let exports = folder::entries(&manifest["exports"]).map(|it| it.0.as_str());
    let mut code = exports.filter(|it| it.starts_with("./") && !it.ends_with(".json")).chain(["."]);
    if role == Role::Types {
        return any_says(root, "tsconfig*.json", "customConditions") || code.all(has_path);
    }
    let settings = "{vite,vitest,jest}.*";
    let alias =
        format!(r"(?s)conditions|(alias|moduleNameMapper).*({scope}|packages)|\balias\s*[,}}]");
    any_says(root, settings, &alias)
        || any_says(root, settings, "(?i)tsconfig-?paths|pathsToModuleNameMapper")
            && code.all(has_path)
}
