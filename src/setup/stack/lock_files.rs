//! Where CI holds a lock file fixed, so does every check. Any one would otherwise rewrite a stale file, and pass.

use super::candidate::Candidate;
use super::folder::{Files, Folder};
use super::pattern;

const UV_SIGNS: [(&str, &str); 2] = [
    (
        "--locked",
        r"^[^#\n]*(\buv (run|sync|lock)\b.* --locked|\buv lock --check|UV_LOCKED\W+(1|true))",
    ),
    ("--frozen", r"^[^#\n]*(\buv (run|sync)\b.* --frozen|UV_FROZEN\W+(1|true))"),
];
const CARGO_BUILD: &str = r"cargo(?: \+\S+)? (?:build|check|clippy|test|nextest run)\b";
const CARGO_OPTIONS: &str = "--locked|--frozen";
/// With its cache on, setup-ruby installs as for a deployment.
const BUNDLER_SIGN: &str =
    r"^[^#\n]*(bundler-cache\W+true|BUNDLE_(FROZEN|DEPLOYMENT)|bundle .*\b(frozen|deployment))";

pub fn uv_option(folder: Folder) -> Option<&'static str> {
    let found = UV_SIGNS.iter().find(|(_, sign)| folder.files.any_workflow_mentions(sign))?;
    folder.has_here_or_above("uv.lock").then_some(found.0)
}

pub fn with_cargo_option(line: &str, folder: Folder) -> String {
    let options = [CARGO_OPTIONS.to_owned()];
    // Where git ignores the lock file, a new checkout has none.
    if !folder.has_here_or_above("Cargo.lock") {
        return pattern::without_words(&options, line);
    }
    let is_fixed =
        folder.files.any_workflow_mentions(&format!(r"^[^#\n]*{CARGO_BUILD}.* ({CARGO_OPTIONS})"));
    if !is_fixed || pattern::has_words(&options, line) {
        return line.to_owned();
    }
    pattern::regex(CARGO_BUILD).replace(line, "$0 --locked").into_owned()
}

pub fn freeze_bundle(check: &mut Candidate, files: &Files) {
    // Only a gem's own version changes without a run of Bundler.
    let is_a_gem = |it: Folder| it.has("Gemfile.lock") && it.mentions("Gemfile", "^gemspec");
    if check.run.contains("bundle exec ")
        && !check.env.contains_key("BUNDLE_GEMFILE")
        && files.at(&check.dir).and_above().any(is_a_gem)
        && files.any_workflow_mentions(BUNDLER_SIGN)
    {
        check.env.insert("BUNDLE_FROZEN".into(), "true".into());
    }
}
