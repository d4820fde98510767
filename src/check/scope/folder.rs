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
