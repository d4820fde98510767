//! Paths below the project's root, as text with forward slashes. The root itself is empty.

/// `path` as seen from `folder`, without `.` and `..`. `None` if it leaves the project.
pub fn joined(folder: &str, path: &str) -> Option<String> {
    if std::path::Path::new(path).has_root() {
        return None;
    }
    let mut names = Vec::new();
    for name in folder.split(['/', '\\']).chain(path.split(['/', '\\'])) {
        match name {
            "" | "." => {}
            ".." => names.truncate(names.len().checked_sub(1)?),
            name => names.push(name),
        }
    }
    Some(names.join("/"))
}

/// The folder and the name.
pub fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

pub fn is_within(path: &str, folder: &str) -> bool {
    folder.is_empty()
        || path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// The path itself, and then each folder above it short of the root.
pub fn upwards(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| Some(path.rsplit_once('/')?.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_stay_inside_the_project() {
        assert_eq!(joined("./a/b/", "..\\c/./d").as_deref(), Some("a/c/d"));
        assert_eq!(joined("a", "../.."), None);
        assert_eq!(joined("a", "/etc"), None);
        assert!(is_within("a/b", "a") && is_within("a", "a") && !is_within("ab", "a"));
    }
}
