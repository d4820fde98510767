//! Whether JavaScript tests read what a build writes. Run without it, they would pass on stale output.

use super::call::Call;
use super::folder::{Files, Folder};
use super::program::Language;
use super::tasks::Kind;
use super::{pattern, workspace};

const OUTPUTS: [&str; 4] = ["dist", "build", "lib", "out"];
const TEST_FILES: [&str; 2] =
    ["**/*.{test,spec}.{js,mjs,cjs,ts,tsx}", "{test,tests}/**/*.{js,mjs,cjs,ts}"];
const MOST_READ: usize = 100;

/// False for tests that build by themselves, as those under turbo and nx do.
pub fn is_read_by(tests: &Call, files: &Files) -> bool {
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
    names_output || is_imported_by_tests(folder) || is_imported_by_packages(folder)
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
fn is_imported_by_packages(root: Folder) -> bool {
    let members = workspace::members(root, Language::Node);
    let manifests: Vec<_> =
        members.iter().map(|dir| root.files.at(dir).document("package.json")).collect();
    let is_built = |entries: String| pattern::is_match(r"\b(dist|build)/", &entries);
    let built = manifests
        .iter()
        .filter(|it| is_built(it.get("main").unwrap_or(&it["exports"]).to_string()));
    let mut names = built.filter_map(|it| it["name"].as_str());
    let leads_to_sources =
        |file: &str| root.mentions(file, "(?i)alias|conditions|moduleNameMapper|tsconfigPaths");
    names.any(|name| manifests.iter().any(|it| it["dependencies"].get(name).is_some()))
        && !root.matching("{vite,vitest,jest}.*").any(leads_to_sources)
}
