//! A second run of turbo's or nx's tests, for files that they read and that the cache knows nothing of.
//! CI starts with no cache, and so does see a change to those.

use super::candidate::Candidate;
use super::folder::{self, Files};
use super::program::{Language, Role};
use super::{pattern, workspace};

/// A path that climbs out of a package, as one string or as the arguments of `join`.
const CLIMBING_PATH: &str = r#"\.\.[/"', ]+\.\.[/"', ]+[A-Za-z][A-Za-z0-9_.-]*"#;
/// Each program, and the variable that makes it run every task.
const CACHES: [(&str, &str); 2] = [("turbo", "TURBO_FORCE"), ("nx", "NX_SKIP_NX_CACHE")];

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
