//! From the checks' results to the way a stop ends.

use crate::check::{Blame, CheckResult, Subject};
use crate::model::{Ending, Limit};

/// The stop at which nothing has changed for this many stops is not blocked again.
const STUCK_AT: usize = 3;

pub struct Situation<'a> {
    pub results: &'a [CheckResult],
    /// False when no prompt began this turn, so that the changes may all be the person's.
    pub was_prompted: bool,
    /// The agent's reason, if it covers all that would block.
    pub hand_over: Option<String>,
    /// This turn's stops with these very files and findings, this one included.
    pub identical_stops: usize,
    pub used_up: Option<Limit>,
}

pub fn ending(situation: Situation) -> Ending {
    let results = situation.results;
    if !results.iter().any(CheckResult::blocks) {
        return without_block(results);
    }
    if !situation.was_prompted {
        return Ending::NotPrompted;
    }
    if let Some(why) = situation.hand_over {
        let mut blocking =
            results.iter().filter(|result| result.blocks()).flat_map(CheckResult::findings);
        let is_about_tests_alone =
            blocking.all(|finding| !finding.blame.blocks() || finding.blame == Blame::Weakened);
        return if is_about_tests_alone { Ending::Review(why) } else { Ending::HandedOver(why) };
    }
    if situation.identical_stops >= STUCK_AT {
        return Ending::Stuck;
    }
    situation.used_up.map_or(Ending::Blocked, Ending::Exhausted)
}

fn without_block(results: &[CheckResult]) -> Ending {
    let mut red =
        results.iter().filter(|result| result.is_open() && result.subject != Subject::Change);
    // What cannot be accepted may hide more, so nobody can say that it is no worse.
    let may_hide_more = |result: &CheckResult| {
        result.failure().is_some_and(|failure| failure.inexcusable.is_some())
            && result.findings().iter().all(|finding| finding.blame != Blame::Others)
    };
    if results.iter().all(CheckResult::is_skipped) {
        Ending::Unchanged
    } else if results.iter().any(CheckResult::is_unverified) || red.clone().any(may_hide_more) {
        Ending::Unverified
    } else if red.next().is_some() {
        Ending::NoWorse
    } else {
        Ending::Passed
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::{Situation, ending};
    use crate::check::{Blame, CheckResult, Status};
    use crate::model::{Ending, Limit};
    use crate::testing::{failing, tests_check};

    fn plain(results: &[CheckResult]) -> Situation<'_> {
        Situation {
            results,
            was_prompted: true,
            hand_over: None,
            identical_stops: 1,
            used_up: None,
        }
    }

    fn kinds() -> Vec<(CheckResult, Ending)> {
        vec![
            (CheckResult::new(&tests_check(), Status::Skipped), Ending::Unchanged),
            (failing(&[]), Ending::Passed),
            (CheckResult::unverified(&tests_check(), "why"), Ending::Unverified),
            (failing(&[("a", Blame::Carried)]), Ending::NoWorse),
            (failing(&[("a", Blame::Others)]), Ending::NoWorse),
            (failing(&[("a", Blame::Carried)]).inexcusable("why"), Ending::Unverified),
            (failing(&[("a", Blame::Old)]), Ending::Blocked),
            (failing(&[("a", Blame::Carried), ("b", Blame::Agent)]), Ending::Blocked),
        ]
    }

    #[test]
    fn each_kind_of_result_has_its_ending() {
        for (result, expected) in kinds() {
            assert_eq!(ending(plain(&[result])), expected);
        }
    }

    #[test]
    fn a_block_needs_a_prompt_budget_and_some_hope() {
        let red = &[failing(&[("a", Blame::Agent)])];
        let used_up = Some(Limit::Attempts(5));
        assert_eq!(ending(Situation { was_prompted: false, ..plain(red) }), Ending::NotPrompted);
        assert_eq!(
            ending(Situation { hand_over: Some("why".into()), used_up, ..plain(red) }),
            Ending::HandedOver("why".into())
        );
        let weakened = &[failing(&[("a", Blame::Weakened)])];
        assert_eq!(
            ending(Situation { hand_over: Some("why".into()), ..plain(weakened) }),
            Ending::Review("why".into())
        );
        assert_eq!(ending(Situation { identical_stops: 3, used_up, ..plain(red) }), Ending::Stuck);
        assert_eq!(
            ending(Situation { used_up, ..plain(red) }),
            Ending::Exhausted(Limit::Attempts(5))
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_pass_is_true_whatever_the_agent_says(chosen in prop::sample::subsequence(kinds(), 0..4), hands_over: bool) {
            let results: Vec<CheckResult> = chosen.iter().map(|(result, _)| result.clone()).collect();
            let ending = ending(Situation { hand_over: hands_over.then(String::new), ..plain(&results) });
            let is_green = results.iter().all(|result| result.has_passed() || result.is_skipped());
            prop_assert_eq!(ending == Ending::Passed, is_green && results.iter().any(CheckResult::has_passed));
        }
    }
}
