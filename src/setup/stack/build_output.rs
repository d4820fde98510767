//! Whether JavaScript tests or type checks read what a build writes. Run without it, they would pass on stale output.

use super::call::Call;
use super::folder::{self, Files, Folder};
use super::program::{Language, Role};
use super::tasks::Kind;
use super::{pattern, workspace};

const OUTPUTS: [&str; 4] = ["dist", "build", "lib", "out"];
const TEST_FILES: [&str; 2] =
    ["**/*.{test,spec}.{js,mjs,cjs,ts,tsx}", "{test,tests}/**/*.{js,mjs,cjs,ts}"];
const NEEDS: [&str; 2] = ["dependencies", "devDependencies"];
const MOST_READ: usize = 100;

/// False for tests that build by themselves, as those under turbo and nx do.
pub fn is_read_by(tests: &Call, role: Role, files: &Files) -> bool {
    let all = tests.all();
    let mut tasks = all.iter().filter_map(|it| it.task());
    if tasks
        .any(|it| it.is_build() || (it.kind == Kind::Script && it.launched_as == Language::Node))
    {
        return false;
    }
    let folder = tests.folder(files);
    let names_output = all.iter().any(|it| {
        pattern::is_match(r" '?(\./)?out(/| |$)|[ ./:](dist|build)([ ./]|$)", &it.command.line)
    });
    (role == Role::Tests && (names_output || is_imported_by_tests(folder)))
        || is_imported_by_packages(folder, role)
}

fn is_imported_by_tests(folder: Folder) -> bool {
    let is_output =
        |name: &&str| !folder.has_folder(name) && folder.ignores(&format!("{name}/a.js"));
    let outputs: Vec<&str> = OUTPUTS.into_iter().filter(is_output).collect();
    let manifest = folder.document("package.json");
    let entry = manifest["main"].as_str().unwrap_or_default().trim_start_matches("./");
    // `require("..")` is the package's entry point.
    let of_entry = if outputs.iter().any(|it| entry.starts_with(&format!("{it}/"))) {
        r#"|(\.\./)*\.\./?['"]"#
    } else {
        ""
    };
    let import = format!(
        r#"(from |require\(|import\()['"]((\.\.?/)+({})['"/]{of_entry})"#,
        outputs.join("|")
    );
    let mut tests = TEST_FILES.iter().flat_map(|glob| folder.matching(glob)).take(MOST_READ);
    !outputs.is_empty() && tests.any(|file| folder.mentions(file, &import))
}

/// In a workspace, a package gets its neighbours as they were last built, unless settings lead it to their sources.
fn is_imported_by_packages(root: Folder, role: Role) -> bool {
    let members = workspace::members(root, Language::Node);
    let manifests: Vec<_> =
        members.iter().map(|dir| root.files.at(dir).document("package.json")).collect();
    let is_built = |entries: String| pattern::is_match(r"\b(dist|build)/", &entries);
    let is_needed = |name: &str| {
        manifests.iter().any(|it| NEEDS.iter().any(|list| it[list].get(name).is_some()))
    };
    let says = |glob: &str, regex: &str| root.matching(glob).any(|file| root.mentions(file, regex));
    let has_path = |name: &str, export: &str| {
        let scope = regex::escape(name.split('/').next().unwrap_or(name));
        let import = regex::escape(&format!("{name}{}", &export[1..]));
        says("tsconfig*.json", &format!(r#""({import}|{scope}[^"]*\*)"\s*:"#))
    };
    let (is_redirected, follows_paths) = if role == Role::Types {
        (says("tsconfig*.json", "customConditions|references"), true)
    } else {
        let settings = "{vite,vitest,jest}.*";
        (says(settings, "(?i)alias|conditions|moduleNameMapper"), says(settings, "tsconfigPaths"))
    };
    let mut built = manifests
        .iter()
        .filter(|it| is_built(it.get("main").unwrap_or(&it["exports"]).to_string()));
    !is_redirected
        && built.any(|manifest| {
            let name = manifest["name"].as_str().unwrap_or_default();
            let exports = folder::entries(&manifest["exports"]).map(|it| it.0.as_str());
            let mut code =
                exports.filter(|it| it.starts_with("./") && !it.ends_with(".json")).chain(["."]);
            is_needed(name) && !(follows_paths && code.all(|export| has_path(name, export)))
        })
}
