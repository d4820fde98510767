//! Path patterns: anchored by a slash, covering all below a directory, last match wins.

use std::fmt;
use std::sync::OnceLock;

use bstr::ByteSlice;
use globset::{Candidate, Glob, GlobBuilder, GlobMatcher};

const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];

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

/// Compiling a glob costs more than the rest of a stop's matching, so plain shapes avoid it.
#[derive(Clone, Debug)]
enum Shape {
    Exact,
    OneStar {
        at: usize,
    },
    /// A name with a few lists of plain words and at most one star, such as `*.{test,spec}.{js,ts}`.
    Choices,
    Glob {
        glob: Glob,
        matcher: OnceLock<GlobMatcher>,
    },
}

impl Shape {
    fn of(body: &str, anchored: bool) -> Result<Self, globset::Error> {
        Ok(match body.match_indices(WILDCARDS).collect::<Vec<_>>()[..] {
            [] => Self::Exact,
            [(at, "*")] if !anchored => Self::OneStar { at },
            _ if !anchored && has_only_choices(body) => Self::Choices,
            _ => Self::Glob {
                glob: GlobBuilder::new(body).literal_separator(true).build()?,
                matcher: OnceLock::new(),
            },
        })
    }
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
            return path.split(|it| *it == b'/').any(|name| self.matches_whole(name));
        }
        let fixed = self.body.find(WILDCARDS).unwrap_or(self.body.len());
        path.starts_with(&self.body.as_bytes()[..fixed])
            && (path.find_iter("/").chain([path.len()])).any(|end| self.matches_whole(&path[..end]))
    }

    fn matches_whole(&self, text: &[u8]) -> bool {
        let body = self.body.as_bytes();
        // A name such as `app/[id]` means itself too.
        text == body
            || match &self.shape {
                Shape::Exact => false,
                Shape::OneStar { at } => text
                    .strip_prefix(&body[..*at])
                    .is_some_and(|rest| rest.ends_with(&body[at + 1..])),
                Shape::Choices => matches_choices(body, text),
                Shape::Glob { glob, matcher } => {
                    (matcher.get().is_some() || may_match(&self.body, text))
                        && matcher
                            .get_or_init(|| glob.compile_matcher())
                            .is_match_candidate(&Candidate::from_bytes(text))
                }
            }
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

/// The limits keep `matches_choices` from trying many ways.
fn has_only_choices(glob: &str) -> bool {
    let is_list = |words: &str| words.split(',').all(|it| !it.is_empty() && !it.contains('*'));
    let closes = |part: &str| {
        part.split_once('}').is_some_and(|(words, rest)| is_list(words) && !rest.contains('}'))
    };
    let mut parts = glob.split('{');
    !glob.contains(['?', '['])
        && glob.matches('*').count() <= 1
        && glob.matches('{').count() <= 2
        && parts.next().is_some_and(|start| !start.contains('}'))
        && parts.all(closes)
}

fn matches_choices(glob: &[u8], name: &[u8]) -> bool {
    match glob {
        [] => name.is_empty(),
        [b'*', rest @ ..] => (0..=name.len()).any(|at| matches_choices(rest, &name[at..])),
        [b'{', list @ ..] => {
            let end = list.iter().take_while(|it| **it != b'}').count();
            let mut tails =
                list[..end].split(|it| *it == b',').filter_map(|it| name.strip_prefix(it));
            tails.any(|tail| matches_choices(&list[end + 1..], tail))
        }
        [first, rest @ ..] => name.first() == Some(first) && matches_choices(rest, &name[1..]),
    }
}

/// False if `text` lacks a plain part of the glob, which is quicker to see than to compile it.
fn may_match(glob: &str, text: &[u8]) -> bool {
    let has_all = |part: &str| part.split(['*', '?', '/']).all(|it| text.contains_str(it));
    let ends_in =
        |part: &str| part.rsplit(['*', '?', '/']).take(1).all(|it| text.ends_with_str(it));
    if glob.contains('[') {
        return true;
    }
    let Some((start, rest)) = glob.split_once('{') else {
        return ends_in(glob) && has_all(glob);
    };
    let Some((choices, end)) = rest.split_once('}').filter(|it| !it.0.contains('{')) else {
        return true;
    };
    let fits = |choice: &str| if end.is_empty() { ends_in(choice) } else { has_all(choice) };
    choices.split(',').any(fits) && has_all(start) && may_match(end, text)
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
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::{GlobBuilder, Patterns, has_only_choices, matches_choices, may_match};

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1), cases: 3000, ..Default::default()
        })]

        #[test]
        fn choices_match_what_the_compiled_glob_does(
            source in r"([ab*,{}]|\{[ab*]{0,2}(,[ab]{0,2}){0,2}\}){1,4}",
            name in "[ab,]{0,4}",
        ) {
            if has_only_choices(&source) {
                let compiled = GlobBuilder::new(&source).build().unwrap().compile_matcher();
                let found = matches_choices(source.as_bytes(), name.as_bytes());
                prop_assert_eq!(found, compiled.is_match(&name));
            }
        }

        #[test]
        fn no_match_of_a_glob_is_ruled_out(
            source in r"([ab/*?,]|\*\*/|\[ab\]|\{[ab*]{0,2},(\{a,b\}|[ab/]{0,2})\}){1,4}",
            text in "[ab/,]{0,4}",
        ) {
            let glob = GlobBuilder::new(&source).literal_separator(true).build();
            if glob.is_ok_and(|glob| glob.compile_matcher().is_match(&text)) {
                prop_assert!(may_match(&source, text.as_bytes()));
            }
        }
    }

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
