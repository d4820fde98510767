//! A command that takes `{files}` in a package is given that package's files only.

use crate::policy::Patterns;

/// `paths`, narrowed to one folder.
pub fn within(folder: &str, paths: &Patterns) -> Patterns {
    let typed: Vec<String> = paths.iter().map(ToString::to_string).collect();
    Patterns::parse(&narrowed(folder, &typed), false).unwrap_or_else(|_| paths.clone())
}

fn narrowed(folder: &str, typed: &[String]) -> Vec<String> {
    let mut narrowed = Vec::new();
    if typed.first().is_none_or(|first| first.starts_with('!')) {
        narrowed.push(format!("/{folder}/"));
    }
    for pattern in typed {
        if pattern.starts_with('!') {
            narrowed.push(pattern.clone());
        } else if !pattern.contains('/') {
            narrowed.push(format!("/{folder}/**/{pattern}"));
        } else {
            narrowed.extend(rest_below(folder, pattern).map(|rest| format!("/{folder}/{rest}")));
        }
    }
    narrowed
}

/// What an anchored pattern asks of the paths below `folder`, if it can match any.
fn rest_below(folder: &str, pattern: &str) -> Option<String> {
    let mut parts = pattern.split('/').filter(|part| !matches!(*part, "" | ".")).peekable();
    for name in folder.split('/') {
        if let Some(part) = parts.next_if(|part| *part != "**") {
            Patterns::parse(&[part.to_owned()], false)
                .ok()
                .filter(|it| it.matches(name.as_bytes()))?;
        }
    }
    Some(parts.collect::<Vec<_>>().join("/"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_matched_and_lies_in_the_folder_is_left() {
        let files = ["p/a/src/x.js", "p/a/x.js", "p/a/x.css", "p/b/src/x.js", "x.js"];
        for typed in [&["*.js"][..], &["p/*/src/"], &["p/"], &["**/*.css"], &["!*.css"], &["p/b/"]]
        {
            let typed: Vec<String> = typed.iter().map(ToString::to_string).collect();
            let paths = Patterns::parse(&typed, false).unwrap();
            for file in files {
                let expected = paths.matches(file.as_bytes()) && file.starts_with("p/a/");
                assert_eq!(
                    within("p/a", &paths).matches(file.as_bytes()),
                    expected,
                    "{typed:?} {file}"
                );
            }
        }
    }
}
