//! Text that every match of a regex must hold. Looking for it costs far less than compiling the regex.
//! `build.rs` uses this file too.

use regex_syntax::ast::parse::Parser;
use regex_syntax::ast::{Ast, Flag, Flags, LiteralKind, RepetitionKind};

/// A match holds at least one of these. `None` if nothing is known.
#[derive(Debug, Default, serde::Deserialize)]
pub struct RequiredText(pub Option<Vec<String>>);

impl RequiredText {
    pub fn of(regex: &str) -> Self {
        Self(Parser::new().parse(regex).ok().and_then(|ast| required(&ast)))
    }

    /// False only if the regex cannot match.
    pub fn may_match(&self, text: &str) -> bool {
        let holds =
            |part: &String| memchr::memmem::find(text.as_bytes(), part.as_bytes()).is_some();
        self.0.as_ref().is_none_or(|any| any.iter().any(holds))
    }
}

fn required(ast: &Ast) -> Option<Vec<String>> {
    match ast {
        Ast::Literal(_) => Some(vec![character(ast)?.into()]),
        Ast::Group(group) if !group.flags().is_some_and(ignores_case) => required(&group.ast),
        Ast::Repetition(it) if it.op.kind == RepetitionKind::OneOrMore => required(&it.ast),
        Ast::Alternation(choices) => {
            let each: Option<Vec<Vec<String>>> = choices.asts.iter().map(required).collect();
            Some(each?.concat())
        }
        Ast::Concat(sequence) => rarest_in(&sequence.asts),
        _ => None,
    }
}

/// The longer a text is, the rarer it is taken to be.
fn rarest_in(parts: &[Ast]) -> Option<Vec<String>> {
    if parts.iter().any(|part| matches!(part, Ast::Flags(set) if ignores_case(&set.flags))) {
        return None;
    }
    let runs = parts.chunk_by(|a, b| character(a).is_some() && character(b).is_some());
    let candidates = runs.filter_map(|run| match run {
        [part] => required(part),
        characters => Some(vec![characters.iter().filter_map(character).collect()]),
    });
    candidates.max_by_key(|any| any.iter().map(String::len).min())
}

/// An escape above ASCII may stand for a byte, and not for that character.
fn character(ast: &Ast) -> Option<char> {
    match ast {
        Ast::Literal(it) if it.c.is_ascii() || it.kind == LiteralKind::Verbatim => Some(it.c),
        _ => None,
    }
}

fn ignores_case(flags: &Flags) -> bool {
    flags.flag_state(Flag::CaseInsensitive) == Some(true)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::RequiredText;

    #[test]
    fn the_longest_text_of_each_choice_is_required() {
        let required = RequiredText::of(r"# *noqa\b|@ts-(?:ignore|nocheck)");
        assert_eq!(required.0.unwrap(), ["noqa", "ignore", "nocheck"]);
        assert!(!RequiredText::of("ab+c").may_match("xyz"));
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1), cases: 3000, ..Default::default()
        })]

        #[test]
        fn no_match_is_ruled_out(
            source in r"([ab]{1,2}|[.|?*+]|\(\?i\)|\((\?i?:)?[ab]\|?[ab]?\)|\{[01],\}){1,6}",
            text in "[abAB]{0,5}",
        ) {
            if regex::Regex::new(&source).is_ok_and(|regex| regex.is_match(&text)) {
                prop_assert!(RequiredText::of(&source).may_match(&text));
            }
        }
    }
}
