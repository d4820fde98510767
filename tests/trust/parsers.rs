//! The parsers of policies, patterns and goal words, on generated text.

use notyet::policy::{GoalWords, Patterns, Policy, split_words};
use proptest::prelude::*;
use proptest::sample::select;

fn text_of(pieces: &'static [&'static str], most: usize) -> impl Strategy<Value = String> {
    prop::collection::vec(select(pieces), 0..most).prop_map(|pieces| pieces.concat())
}

const POLICY_PIECES: &[&str] = &[
    "[check.a]\n",
    "[goal.g.check.b]\n",
    "[limits]\n",
    "run",
    "grep",
    "max",
    "protect",
    "timeout",
    "min_version",
    " = ",
    "'x'",
    "\"é\"",
    "1e99",
    "-1",
    "[",
    "]",
    "{",
    "}",
    "'",
    "\"",
    "\\",
    "\n",
    "\r",
    "#",
    ".",
    "💥",
];
const GOAL_PIECES: &[&str] = &[
    "--run",
    "--only",
    "--absent",
    "--time",
    "--max-lines",
    "--",
    "=",
    " ",
    " ",
    "\"",
    "'",
    "“",
    "”",
    "\\",
    "x",
    "9",
    "(",
    "\n",
    "é",
];
const PATTERN_PIECES: &[&str] = &["a", "b", "/", "*", "**/", "?", ".", "[ab]"];

proptest! {
    #![proptest_config(crate::seeded(2000))]

    #[test]
    fn a_policy_compiles_or_its_error_has_a_place_and_a_fix(text in text_of(POLICY_PIECES, 14)) {
        if let Err(error) = Policy::parse(&text, "file") {
            prop_assert!(error.cause.starts_with("file:") && error.fix.is_some(), "{error}");
        }
    }

    #[test]
    fn goal_words_give_a_goal_with_a_check_or_an_example(text in text_of(GOAL_PIECES, 14)) {
        let policy = Policy::parse("[check.a]\nclean = true", "file").unwrap();
        match GoalWords(split_words(&text)).resolve(&policy) {
            Ok(goal) => prop_assert!(!goal.checks.is_empty()),
            Err(error) => prop_assert!(error.to_string().contains("A good goal")),
        }
    }

    #[test]
    fn a_quoted_word_comes_back_whole(word in "[a-z '$(){}|&é]{0,12}") {
        prop_assert_eq!(split_words(&format!("--run \"{word}\" it's")), ["--run", &word, "it's"]);
    }

    /// The shortcuts that avoid compiling a glob must agree with the glob.
    #[test]
    fn a_pattern_matches_as_its_plain_glob_does(typed in text_of(PATTERN_PIECES, 6), path in "[ab.]?[ab](/[ab]{1,2}){0,3}") {
        let Ok(patterns) = Patterns::parse(std::slice::from_ref(&typed), false) else { return Ok(()) };
        let body = typed.split('/').filter(|part| !matches!(*part, "" | ".")).collect::<Vec<_>>().join("/");
        let glob = globset::GlobBuilder::new(&body).literal_separator(true).build().unwrap().compile_matcher();
        let expected = body.is_empty() || match typed.contains('/') {
            true => std::path::Path::new(&path).ancestors().any(|dir| !dir.is_empty() && glob.is_match(dir)),
            false => path.split('/').any(|name| glob.is_match(name)),
        };
        prop_assert_eq!(patterns.matches(path.as_bytes()), expected);
    }
}
