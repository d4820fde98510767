//! The decision at a stop, as a pure function.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The stop at which nothing has changed for this many stops is not blocked again.
const STUCK_AT: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Unchanged,
    Deferred,
    Paused,
    Passed,
    Blocked,
    HandedOver,
    Stuck,
    Exhausted,
    Unverified,
    Error,
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Situation {
    pub anything_in_play: bool,
    /// A check in play has a finding that is the agent's to fix.
    pub has_findings: bool,
    pub has_unverified: bool,
    /// False when no prompt began this turn, so that the changes may all be the person's.
    pub may_block: bool,
    pub hands_over: bool,
    /// This turn's stops with these very files and findings, this one included.
    pub identical_stops: usize,
    pub budget_is_left: bool,
}

pub fn decide(situation: Situation) -> Outcome {
    match situation {
        Situation { anything_in_play: false, .. } => Outcome::Unchanged,
        Situation { has_findings: false, has_unverified: false, .. } => Outcome::Passed,
        Situation { has_findings: false, .. } | Situation { may_block: false, .. } => {
            Outcome::Unverified
        }
        Situation { hands_over: true, .. } => Outcome::HandedOver,
        Situation { identical_stops: STUCK_AT.., .. } => Outcome::Stuck,
        Situation { budget_is_left: false, .. } => Outcome::Exhausted,
        Situation { .. } => Outcome::Blocked,
    }
}

/// The reason in a line `NOTYET: <why>`, however the agent dressed it in Markdown.
pub fn hand_over_reason(message: &str) -> Option<&str> {
    let is_dress = |c: char| c.is_whitespace() || "*_`#>\"“”".contains(c);
    message.lines().rev().find_map(|line| {
        let rest = line.trim_start_matches(is_dress).strip_prefix("NOTYET")?;
        let why = rest.trim_start_matches(is_dress).strip_prefix(':')?;
        let why = why.trim_matches(|c: char| c.is_whitespace() || c == '*');
        let why = if line.contains("\"NOTYET") { why.trim_end_matches(['"', '.']) } else { why };
        let words = why.trim_matches(is_dress);
        (!words.is_empty() && !words.starts_with("<why")).then_some(why)
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::{Outcome, Situation, decide, hand_over_reason};

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..Default::default() })]

        #[test]
        fn a_pass_is_true_and_a_block_is_needed(flags: [bool; 6], identical_stops in 1usize..5) {
            let [anything_in_play, has_findings, has_unverified, may_block, hands_over, budget_is_left] = flags;
            let outcome = decide(Situation {
                anything_in_play, has_findings, has_unverified, may_block, hands_over, identical_stops, budget_is_left,
            });
            prop_assert_eq!(outcome == Outcome::Passed, anything_in_play && !has_findings && !has_unverified);
            prop_assert_eq!(outcome == Outcome::Unchanged, !anything_in_play);
            let could_help = may_block && budget_is_left && !hands_over && identical_stops < 3;
            prop_assert_eq!(outcome == Outcome::Blocked, anything_in_play && has_findings && could_help);
        }
    }

    #[test]
    fn only_a_line_with_a_reason_hands_over() {
        for (message, expected) in [
            ("Done.\nNOTYET: needs a key\n", Some("needs a key")),
            ("**NOTYET:** needs `a_key`", Some("needs `a_key`")),
            ("**NOTYET**: no access\r\n", Some("no access")),
            ("I could write NOTYET: here, but will not.", None),
            ("> \"NOTYET: no key\"", Some("no key")),
            ("NOTYET:", None),
            ("`NOTYET: <why>`", None),
        ] {
            assert_eq!(hand_over_reason(message), expected, "{message}");
        }
    }
}
