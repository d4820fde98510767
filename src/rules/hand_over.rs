//! The line `NOTYET: <why>`, and when it ends a turn.

use crate::check::{CheckResult, Finding, Subject};
use crate::model::{Attempts, InForce, Stop};
use crate::text;

const MAX_REASON_BYTES: usize = 600;

pub fn is_offered(rules: &InForce, stop: &Stop) -> bool {
    rules.policy.limits.hand_over && stop.last_message.is_some()
}

/// The agent's reason, if it gave one at this stop and may do so.
pub fn reason(rules: &InForce, stop: &Stop, attempts: &Attempts) -> Option<String> {
    let message = stop.last_message.as_deref().filter(|_| is_offered(rules, stop))?;
    let message = if stop.message_is_cumulative { attempts.unheard(message) } else { message };
    reason_in(message).map(|why| text::clip(&text::printable(why), MAX_REASON_BYTES))
}

/// A hand-over covers what the agent could know of. Anything else gets one block first.
pub fn covers(result: &CheckResult, attempts: &Attempts) -> bool {
    let was_shown = |finding: &Finding| {
        attempts.blocked(&result.name).iter().any(|blocked| {
            result.subject != Subject::Command
                || blocked.is_cut
                || blocked.findings.iter().any(|shown| shown.id == finding.id)
        })
    };
    let mut blocking = result.findings().iter().filter(|finding| finding.blame.blocks());
    blocking.all(|finding| finding.blame.could_be_known() || was_shown(finding))
}

/// The reason in a line `NOTYET: <why>`, however the agent dressed it in Markdown.
fn reason_in(message: &str) -> Option<&str> {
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
    use super::{covers, reason_in};
    use crate::check::Blame::{AddedTest, Agent, Carried, MaybeOthers, NoRecord, Old};
    use crate::model::Attempts;
    use crate::testing::{failing, snapshot};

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
            assert_eq!(reason_in(message), expected, "{message}");
        }
    }

    #[test]
    fn what_the_turn_broke_gets_one_block_first() {
        let mut attempts = Attempts::default();
        let known =
            [("a", Old), ("b", NoRecord), ("c", MaybeOthers), ("d", AddedTest), ("e", Carried)];
        assert!(covers(&failing(&known), &attempts));
        let broken = failing(&[("a", Old), ("b", Agent)]);
        assert!(!covers(&broken, &attempts));
        attempts.add_blocked("tests", broken.findings(), snapshot("1"));
        assert!(covers(&broken, &attempts));
        assert!(!covers(&failing(&[("b", Agent), ("c", Agent)]), &attempts));
    }
}
