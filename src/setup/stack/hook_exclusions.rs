//! pre-commit's `exclude`, for a Python fixer that runs without it.

use super::candidate::Candidate;
use super::folder::Folder;
use super::pattern;
use super::program::{Language, Role};

/// Gives the check only the changed files that none of these regexes takes, if any of them takes some.
pub fn apply(regexes: &[&str], check: &mut Candidate, root: Folder) {
    let part = &check.parts[0];
    let takes_single_files = part.language == Language::Python && part.role > Role::Types;
    if !takes_single_files || !part.is_whole() {
        return;
    }
    let is_taken = |source: &&str| {
        regex::Regex::new(source)
            .is_ok_and(|it| root.matching("**/*.py").any(|file| it.is_match(file)))
    };
    let globs: Vec<String> = regexes.iter().copied().filter(is_taken).flat_map(as_globs).collect();
    if globs.is_empty() {
        return;
    }
    // Ruff would take a named file even if its own settings leave it out.
    let option = if check.run.contains("ruff ") && !check.run.contains("--force-exclude") {
        " --force-exclude"
    } else {
        ""
    };
    check.run = format!("{}{option} {{files}}", check.run.trim_suffix(" ."));
    check.paths = ["*.py".to_owned(), "*.pyi".to_owned()].into_iter().chain(globs).collect();
}

/// An exclusion for each alternative that is a plain path, or has no more than `.*` in it.
fn as_globs(source: &str) -> Vec<String> {
    let source: String = source.trim_prefix("(?x)").split_whitespace().collect();
    let grouped = pattern::regex(r"^(\^?)\((?:\?:)?([^()]*)\)([^()|]*)$").captures(&source);
    let [start, choices, end] = grouped.map_or(["", &source, ""], |it| it.extract().1);
    let as_glob = |choice: &str| {
        let whole = format!("{start}{choice}{end}").replace(r"\.", ".").replace(r"\/", "/");
        let path = whole.trim_suffix("$").trim_suffix(".*").trim_prefix("^");
        let loose = path.trim_prefix(".*").trim_prefix("/");
        let anchor = if whole.starts_with('^') && loose == path { "./" } else { "**/" };
        pattern::is_match(r"^([\w./-]|\.\*)+$", loose)
            .then(|| format!("!{anchor}{}", loose.replace(".*", "*")))
    };
    choices.split('|').filter_map(as_glob).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_usual_regexes_become_globs() {
        for (regex, globs) in [
            ("migrations/", "!**/migrations/"),
            (r"^docs/|.*/migrations/.*|^setup\.py$", "!./docs/ !**/migrations/ !./setup.py"),
            ("(?x)^(\n  a/.*|\n  b/c\\.py\n)$", "!./a/ !./b/c.py"),
            ("^(docs|vendor)/", "!./docs/ !./vendor/"),
            (r"^a\d+/|b/", "!**/b/"),
        ] {
            assert_eq!(super::as_globs(regex).join(" "), globs);
        }
    }
}
