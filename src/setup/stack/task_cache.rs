//! Files that the tasks of turbo or nx read, and that their caches know nothing of.
//! CI starts with no cache, and so does see a change to those.

use super::candidate::Candidate;
use super::folder::{self, Files};
use super::program::{Language, Role};
use super::{pattern, workspace};

/// A path that climbs out of a package, as one string or as the arguments of `join`.
const CLIMBING_PATH: &str = r#"\.\.[/"', ]+\.\.[/"', ]+[A-Za-z][A-Za-z0-9_.-]*"#;
/// Each program, and the variable that makes it run every task.
const CACHES: [(&str, &str); 2] = [("turbo", "TURBO_FORCE"), ("nx", "NX_SKIP_NX_CACHE")];

/// The settings at the top of a workspace, which its packages extend or find by themselves.
const SHARED_SETTINGS: [&str; 4] = ["tsconfig*.json", "*.config.*", ".eslintrc*", "biome.json*"];

pub fn add_shared_settings(check: &mut Candidate, files: &Files) {
    let root = files.at(&check.dir);
    let declared = folder::strings(&root.document("turbo.json")["globalDependencies"]);
    let is_declared = |file: &str| {
        declared.iter().filter_map(|it| folder::compile(it)).any(|it| it.is_match(file))
    };
    let unknown = SHARED_SETTINGS.iter().filter(|glob| !root.matching(glob).all(is_declared));
    let options: String = unknown.map(|glob| format!(" --global-deps='{glob}'")).collect();
    check.run = pattern::regex(r"\bturbo (run )?\w\S*")
        .replace(&check.run, format!("${{0}}{options}"))
        .into_owned();
}

/// A second run of the tests, for when such a file changes.
pub fn uncached_run(check: &Candidate, files: &Files) -> Option<Candidate> {
    if check.role() != Role::Tests {
        return None;
    }
    let root = files.at(&check.dir);
    let script = root.document("package.json")["scripts"][&check.label].to_string();
    let (program, variable) = CACHES.into_iter().find(|(program, _)| {
        [&check.run, &script].iter().any(|it| pattern::is_match(&format!(r"\b{program} "), it))
    })?;
    let members = workspace::members(root, Language::Node);
    let is_declared = |name: &str| {
        let declared = format!(r#"["/]{}[/"]"#, regex::escape(name));
        root.matching(&format!("{program}.json*")).any(|file| root.mentions(file, &declared))
    };
    let unknown_to_cache = |name: &str| {
        let path = folder::join(root.dir, name)?;
        let holds_packages = members.iter().any(|it| folder::is_within(it, &path))
            || files.at(&path).has_any("**/project.json");
        if name == "package.json" || holds_packages || is_declared(name) {
            return None;
        }
        if root.has_folder(name) {
            return Some(path + "/");
        }
        // An import leaves out the file's ending.
        let has_file = root.has(name) || root.has_any(&format!("{name}.*"));
        has_file.then(|| format!("./{path}{}", if root.has(name) { "" } else { ".*" }))
    };
    let climbs = files.matches_in_code(CLIMBING_PATH);
    let mut names = pattern::capture_all(r"([\w.-]+)$", &climbs);
    names.sort_unstable();
    names.dedup();
    let paths = names.into_iter().filter_map(unknown_to_cache).collect();
    let mut forced =
        Candidate { paths, label: "uncached".into(), is_second_run: true, ..check.clone() };
    forced.env.insert(variable.into(), "true".into());
    (!forced.paths.is_empty()).then_some(forced)
}
