//! How one glob is matched against a whole name or path.

use std::sync::OnceLock;

use bstr::ByteSlice;
use globset::{Candidate, Glob, GlobBuilder, GlobMatcher};

pub const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];

/// Compiling a glob costs more than the rest of a stop's matching, so plain shapes avoid it.
#[derive(Clone, Debug)]
pub enum Shape {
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
    pub fn of(body: &str, anchored: bool) -> Result<Self, globset::Error> {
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

    /// `source` is the glob that this is the shape of.
    pub fn matches(&self, source: &str, text: &[u8]) -> bool {
        let body = source.as_bytes();
        // A name such as `app/[id]` means itself too.
        text == body
            || match self {
                Self::Exact => false,
                Self::OneStar { at } => text
                    .strip_prefix(&body[..*at])
                    .is_some_and(|rest| rest.ends_with(&body[at + 1..])),
                Self::Choices => matches_choices(body, text),
                Self::Glob { glob, matcher } => {
                    (matcher.get().is_some() || may_match(source, text))
                        && matcher
                            .get_or_init(|| glob.compile_matcher())
                            .is_match_candidate(&Candidate::from_bytes(text))
                }
            }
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::{GlobBuilder, has_only_choices, matches_choices, may_match};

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
}
