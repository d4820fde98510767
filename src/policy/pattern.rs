//! Path patterns: anchored by a slash, covering all below a directory, last match wins.

use std::fmt;

use bstr::ByteSlice;

use super::shape::{Shape, WILDCARDS};

#[derive(Clone, Debug)]
pub struct Pattern {
    typed: String,
    negated: bool,
    anchored: bool,
    /// Without `!`, `./`, the final slash and the key. Empty for the whole project.
    body: String,
    shape: Shape,
    key: Option<String>,
    /// Then `body` is in lower case.
    ignores_case: bool,
}

/// Where `#key` starts. In `c#/app.json` the mark is part of a directory's name, while in
/// `package.json#dependencies.@types/node` it is not.
fn key_mark(pattern: &str) -> Option<usize> {
    pattern.match_indices('#').map(|(at, _)| at).find(|at| {
        let name = pattern[..*at].rsplit(['/', '\\']).next().unwrap_or_default();
        name.contains('.') || !pattern[*at..].contains(['/', '\\'])
    })
}

impl Pattern {
    fn parse(typed: &str, keys: bool) -> Result<Self, String> {
        let (negated, rest) = match typed.trim().strip_prefix('!') {
            Some(rest) => (true, rest),
            None => (false, typed.trim()),
        };
        let (path, key) = match key_mark(rest).filter(|_| keys) {
            Some(at) => (&rest[..at], Some(rest[at + 1..].to_owned())),
            None => (rest, None),
        };
        if path.is_empty() || key.as_deref() == Some("") {
            return Err(format!("the pattern {typed:?} is incomplete"));
        }
        if path.contains(char::is_control) {
            return Err(format!(
                "{typed:?} holds an escape; put a path with backslashes in single quotes"
            ));
        }
        if !path.contains('{') && [", ", "/,", ",*"].iter().any(|joint| path.contains(joint)) {
            return Err(format!(
                "{typed:?} is several patterns in one string; write them as a list"
            ));
        }
        if negated && key.is_some() {
            return Err(format!("{typed:?} excludes a key, but only whole files can be excluded"));
        }
        let path = path.replace('\\', "/");
        let parts: Vec<&str> = path.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
        if parts.contains(&"..") {
            return Err(format!("the pattern {typed:?} leaves the project"));
        }
        let body = parts.join("/");
        let anchored = path.contains('/');
        let shape = Shape::of(&body, anchored)
            .map_err(|error| format!("bad pattern {typed:?}: {}", error.kind()))?;
        Ok(Self {
            typed: typed.to_owned(),
            negated,
            anchored,
            body,
            shape,
            key,
            ignores_case: false,
        })
    }

    /// Like git, it folds only ASCII letters.
    fn ignore_case(&mut self) {
        let body = self.body.to_ascii_lowercase();
        // A range such as `[Z-a]` means nothing in lower case, and so stays as it was typed.
        if let Ok(shape) = Shape::of(&body, self.anchored) {
            self.body = body;
            self.shape = shape;
            self.ignores_case = true;
        }
    }

    /// Whether it names the path or one of its directories. `!` plays no part here.
    pub fn matches(&self, path: &[u8]) -> bool {
        if self.body.is_empty() {
            return true;
        }
        let folded = self.ignores_case.then(|| path.to_ascii_lowercase());
        let path = folded.as_deref().unwrap_or(path);
        if !self.anchored {
            return path.split(|it| *it == b'/').any(|name| self.shape.matches(&self.body, name));
        }
        let fixed = self.body.find(WILDCARDS).unwrap_or(self.body.len());
        path.starts_with(&self.body.as_bytes()[..fixed])
            && (path.find_iter("/").chain([path.len()]))
                .any(|end| self.shape.matches(&self.body, &path[..end]))
    }

    pub fn is_negated(&self) -> bool {
        self.negated
    }

    /// The one name that it gives, and whether that is a path from the root.
    pub fn exact_name(&self) -> Option<(&str, bool)> {
        (matches!(self.shape, Shape::Exact) && !self.negated && !self.body.is_empty())
            .then_some((&self.body, self.anchored))
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.typed)
    }
}

#[derive(Clone, Debug)]
pub struct Patterns {
    list: Vec<Pattern>,
    /// The answer for a path that no pattern names.
    otherwise: bool,
}

impl Patterns {
    pub fn everything() -> Self {
        Self { list: Vec::new(), otherwise: true }
    }

    /// With `keys`, a pattern may end in `#key`.
    pub fn parse(typed: &[String], keys: bool) -> Result<Self, String> {
        let list: Vec<Pattern> =
            typed.iter().map(|typed| Pattern::parse(typed, keys)).collect::<Result<_, _>>()?;
        // A list that opens with an exclusion excludes from everything.
        let otherwise = list.first().is_some_and(|first| first.negated);
        Ok(Self { list, otherwise })
    }

    pub(super) fn exact(files: &[(&str, &[&str])]) -> Self {
        let pattern = |file: &str, key: Option<&str>| Pattern {
            typed: file.to_owned(),
            negated: false,
            anchored: true,
            body: file.to_owned(),
            shape: Shape::Exact,
            key: key.map(str::to_owned),
            ignores_case: false,
        };
        let list = files.iter().flat_map(|(file, keys)| match keys {
            [] => vec![pattern(file, None)],
            keys => keys.iter().map(|key| pattern(file, Some(key))).collect(),
        });
        Self { list: list.collect(), otherwise: false }
    }

    /// For a file system on which names that differ only in case are one file.
    pub fn ignore_case(&mut self) {
        self.list.iter_mut().for_each(Pattern::ignore_case);
    }

    pub fn is_everything(&self) -> bool {
        self.list.is_empty() && self.otherwise
    }

    pub fn iter(&self) -> impl Iterator<Item = &Pattern> {
        self.list.iter()
    }

    pub fn matches(&self, path: &[u8]) -> bool {
        let last = self.list.iter().rfind(|pattern| pattern.matches(path));
        last.map_or(self.otherwise, |pattern| !pattern.negated)
    }

    /// The keys that narrow a matching path; none if the whole file is meant.
    pub fn keys(&self, path: &[u8]) -> Vec<&str> {
        let matching = self.list.iter().rev().filter(|pattern| pattern.matches(path));
        let keys: Option<Vec<&str>> = matching
            .take_while(|pattern| !pattern.negated)
            .map(|pattern| pattern.key.as_deref())
            .collect();
        keys.unwrap_or_default().into_iter().rev().collect()
    }
}

impl fmt::Display for Patterns {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&crate::text::list(&self.list, 6))
    }
}

#[cfg(test)]
mod tests {
    use super::Patterns;

    fn matches(patterns: &[&str], path: &str) -> bool {
        let typed: Vec<String> = patterns.iter().map(ToString::to_string).collect();
        Patterns::parse(&typed, true).unwrap().matches(path.as_bytes())
    }

    #[test]
    fn case_matters_until_it_is_ignored() {
        for (typed, path) in [
            ("./pytest.ini", "Pytest.INI"),
            ("Tests/", "tests/a"),
            ("*.Js", "a.jS"),
            ("src/**/[A-C]*.py", "SRC/a/b.PY"),
        ] {
            let mut patterns = Patterns::parse(&[typed.to_owned()], true).unwrap();
            assert!(!patterns.matches(path.as_bytes()), "{typed}");
            patterns.ignore_case();
            assert!(patterns.matches(path.as_bytes()) && !patterns.matches(b"other"), "{typed}");
        }
    }

    #[test]
    fn patterns_mean_what_the_manual_says() {
        for (patterns, path, expected) in [
            (&["test/"][..], "test/a/b.js", true),
            (&["test/"], "src/test/b.js", false),
            (&["test/"], "tests/b.js", false),
            (&["./test"], "test/b.js", true),
            (&["/test"], "a/test/b.js", false),
            (&["test"], "a/test/b.js", true),
            (&["*.js"], "a/b/c.js", true),
            (&["*.js"], "a/b/c.json", false),
            (&["a*a"], "a", false),
            (&["src/*.js"], "src/a/b.js", false),
            (&["src/**/*.js"], "src/b.js", true),
            (&["src/**"], "src/a/b.js", true),
            (&["**/test/"], "test/b.js", true),
            (&["**/test/"], "a/b/test/b.js", true),
            (&["*.{js,ts}"], "a/b.ts", true),
            (&["*.{js,ts}"], "a/b.py", false),
            (&["a.{x,{y,z}}"], "a.x", true),
            (&["a.{x*,y}"], "a.xz", true),
            (&["src\\lib\\"], "src/lib/a.js", true),
            (&["app/[id]/"], "app/[id]/page.js", true),
            (&["."], "a/b", true),
            (&["src/", "!src/gen/"], "src/gen/a.js", false),
            (&["src/", "!src/gen/", "keep.js"], "src/gen/keep.js", true),
            (&["!docs/"], "src/a.js", true),
            (&["package.json#scripts.test"], "web/package.json", true),
            (&["c#/.npmrc"], "c#/.npmrc", true),
            (&["c#/a.json#x.@types/node"], "c#/a.json", true),
            (&[], "a", false),
        ] {
            assert_eq!(matches(patterns, path), expected, "{patterns:?} on {path}");
        }
    }
}
