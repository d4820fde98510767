//! The lines in `.git/info/exclude` that keep one person's set-up out of `git status`.

use crate::tree::git::Repo;

/// Stands above each line of ours, so that the user's own are never taken out.
const MARK: &str = "# notyet init --local";

/// A pattern for this very file of the project.
pub fn pattern(repo: &Repo, file: &str) -> String {
    let mut pattern = String::from("/");
    for c in String::from_utf8_lossy(&repo.prefix.join(file.as_bytes())).chars() {
        if "\\*?[".contains(c) {
            pattern.push('\\');
        }
        pattern.push(c);
    }
    pattern
}

pub fn add(text: &str, pattern: &str) -> String {
    if text.lines().any(|line| line == pattern) {
        return text.to_owned();
    }
    let gap = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
    format!("{text}{gap}{MARK}\n{pattern}\n")
}

pub fn remove(text: &str, pattern: &str) -> String {
    let without = |text: &str, end: &str| text.replace(&format!("{MARK}{end}{pattern}{end}"), "");
    without(&without(text, "\n"), "\r\n")
}

#[cfg(test)]
mod tests {
    use super::{add, remove};

    #[test]
    fn only_a_line_that_we_added_is_removed() {
        assert_eq!(remove(&add("*.log\n", "/a"), "/a"), "*.log\n");
        assert_eq!(remove(&add("/a\n", "/a"), "/a"), "/a\n");
        assert!(add("*.log", "/a").starts_with("*.log\n#"));
    }
}
