//! A second run of turbo's tests, for files that they read and that its cache knows nothing of.
//! CI starts with no cache, and so does see a change to those.

use super::candidate::Candidate;
use super::folder::{self, Files};
use super::program::{Language, Role};
use super::{pattern, workspace};

/// A path that climbs out of a package, as one string or as the arguments of `join`.
const CLIMBING_PATH: &str = r#"\.\.[/"', ]+\.\.[/"', ]+[A-Za-z][A-Za-z0-9_-]*"#;

pub fn uncached_run(check: &Candidate, files: &Files) -> Option<Candidate> {
    let root = files.at(&check.dir);
    let script = root.document("package.json")["scripts"][&check.label].to_string();
    let is_turbo = [&check.run, &script].iter().any(|it| pattern::is_match(r"\bturbo ", it));
    if check.role() != Role::Tests || !is_turbo {
        return None;
    }
    let members = workspace::members(root, Language::Node);
    let is_unknown_to_turbo = |name: &&str| {
        let dir = folder::join(root.dir, name).unwrap_or_default();
        let declared = format!("[\"/]{name}/");
        root.has_folder(name)
            && !members.iter().any(|it| folder::is_within(it, &dir))
            && !["turbo.json", "turbo.jsonc"].iter().any(|it| root.mentions(it, &declared))
    };
    let climbs = files.matches_in_code(CLIMBING_PATH);
    let names = pattern::capture_all(r"([\w-]+)$", &climbs).into_iter().filter(is_unknown_to_turbo);
    let paths = names.filter_map(|name| Some(folder::join(root.dir, name)? + "/"));
    let mut forced =
        Candidate { paths: paths.collect(), label: "uncached".into(), ..check.clone() };
    forced.env.insert("TURBO_FORCE".into(), "true".into());
    (!forced.paths.is_empty()).then_some(forced)
}
