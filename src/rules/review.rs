//! When a check's originals are run, and who answers for what they show.

use std::collections::BTreeSet;

use super::evaluation::Evaluated;
use super::guard_blame::GuardContext;
use crate::check::{Blame, CheckResult, Finding, Subject};
pub use crate::model::ReviewKind as Kind;
use crate::model::{Attribution, Author, Doubt, Origin, Record, Turn};
use crate::policy::Check;
use crate::tree::Change;

/// A red check is reviewed too, if the turn could end without fixing it.
pub fn is_due(evaluated: &Evaluated, record: Option<&Record>, session: Option<&str>) -> bool {
    let Some(failure) = evaluated.result.failure() else {
        return evaluated.result.has_passed();
    };
    let is_the_turns_break = |finding: &Finding| match record {
        _ if evaluated.added_tests.contains(&finding.id) => false,
        Some(record) => match record.failures.get(&finding.id) {
            Some(known) => known.origin == Origin::Caused && known.seen_by.as_deref() == session,
            None => evaluated.changed_by_others.is_empty(),
        },
        None => false,
    };
    session.is_some()
        && failure.inexcusable.is_none()
        && !failure.findings.iter().any(is_the_turns_break)
}

/// The agent's changes. A file with a lasting finding is still measured from before that finding.
pub fn changes(check: &Check, changes: &Attribution, turn: Option<&Turn>) -> Vec<Change> {
    let lasting = turn.and_then(|turn| turn.inherited().get(&Kind::Lasting.name(&check.name)));
    let since_clean = |change: &Change| {
        let finding = lasting
            .into_iter()
            .flatten()
            .find(|finding| finding.path.as_ref() == Some(&change.path));
        Change { before: finding.map_or(change.before, |finding| finding.before), ..change.clone() }
    };
    let is_reviewed = |author: Author| {
        author.may_be_the_agent() && author != Author::Unknown(Doubt::PersonsCommand)
    };
    let was_failing = |change: &Change| {
        turn.is_some_and(|turn| turn.opening().failing_files.contains(&change.path))
    };
    let edits = changes.edits().filter(|edit| {
        is_reviewed(edit.author) && (edit.author != Author::Stash || was_failing(&edit.change))
    });
    let mut own: Vec<Change> = edits
        .map(|edit| since_clean(&edit.change))
        .filter(|change| change.before != change.after)
        .collect();
    own.dedup_by(|later, earlier| later.path == earlier.path);
    own
}

/// What failed when the turn began, and what fails now without being the turn's own work.
pub fn failing_before(check: &Check, evaluated: &Evaluated, turn: Option<&Turn>) -> Vec<String> {
    let at_start =
        turn.and_then(|turn| turn.opening().failing.get(&check.name)).into_iter().flatten();
    let still = evaluated
        .result
        .findings()
        .iter()
        .map(|finding| &finding.id)
        .filter(|id| !evaluated.added_tests.contains(*id));
    at_start.chain(still).cloned().collect::<BTreeSet<String>>().into_iter().collect()
}

/// A review's findings go under a name of their own, and close as a guard's do.
pub fn result(check: &Check, kind: Kind, result: CheckResult) -> CheckResult {
    CheckResult { name: kind.name(&check.name), subject: Subject::Change, hint: None, ..result }
}

/// `found` is what this stop's review found, if `was_reviewed`.
pub fn blame(
    context: &GuardContext,
    check: &Check,
    kind: Kind,
    found: Vec<Finding>,
    was_reviewed: bool,
) -> CheckResult {
    let name = kind.name(&check.name);
    let inherited = context.inherited.get(&name).map_or(&[][..], Vec::as_slice);
    let is_undone =
        |finding: &Finding| finding.path.as_ref().is_some_and(|path| context.undone.contains(path));
    let is_sure = context.changes.edits().any(|edit| edit.author == Author::Agent);
    let mut findings = Vec::new();
    for mut finding in found
        .into_iter()
        .filter(|finding| !context.is_accepted(&name, finding) && !is_undone(finding))
    {
        let edit = finding.path.as_ref().and_then(|path| context.changes.own_edit_to(path));
        finding.is_foreign = edit.is_some_and(|edit| !edit.author.is_undoable());
        finding.blame =
            match edit.map_or(is_sure, |edit| !matches!(edit.author, Author::Unknown(_))) {
                _ if inherited.iter().any(|earlier| earlier.id == finding.id) => Blame::Earlier,
                true if kind == Kind::SentBack => Blame::Weakened,
                true => Blame::Bypassed,
                false => Blame::Unknown,
            };
        findings.push(finding);
    }
    for earlier in inherited {
        let is_edited =
            earlier.path.as_ref().is_some_and(|path| context.changes.own_edit_to(path).is_some());
        let is_superseded =
            is_undone(earlier) || was_reviewed && is_edited && kind == Kind::Lasting;
        if !is_superseded && findings.iter().all(|finding| finding.id != earlier.id) {
            let after = earlier
                .path
                .as_ref()
                .and_then(|path| context.present.get(path))
                .copied()
                .unwrap_or(earlier.after);
            findings.push(Finding { blame: Blame::Earlier, after, ..earlier.clone() });
        }
    }
    result(check, kind, CheckResult::of(check, "", findings))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::{Kind, blame, is_due};
    use crate::check::{Blame, Finding};
    use crate::model::Author::{self, Agent, Unknown};
    use crate::model::{Doubt, Record};
    use crate::rules::Evaluated;
    use crate::rules::Why;
    use crate::rules::guard_blame::GuardContext;
    use crate::testing::{SESSION, TURN, attribution, change, failing, tests_check};

    #[test]
    fn a_run_is_reviewed_unless_the_turn_has_a_break_to_fix_first() {
        let evaluated = |result| Evaluated::new(result, Why::AgentChanged);
        let red = || failing(&[("a", Blame::Agent)]);
        let green_before = Some(Record::default());
        for (evaluated, record, expected) in [
            (evaluated(failing(&[])), &None, true),
            (evaluated(red()), &None, true),
            (evaluated(red()), &green_before, false),
            (
                Evaluated { added_tests: ["a".into()].into(), ..evaluated(red()) },
                &green_before,
                true,
            ),
            (evaluated(red().inexcusable("why")), &None, false),
        ] {
            assert_eq!(is_due(&evaluated, record.as_ref(), Some(SESSION)), expected);
        }
    }

    #[test]
    fn a_lasting_finding_outlives_its_turn_until_a_review_clears_it() {
        let finding = || Finding::of_change(&change("script", "clean", "old"), "id".into(), "");
        let blames = |edits: &[(&str, Author)], is_inherited: bool, found: Vec<Finding>| {
            let open = is_inherited.then(|| (Kind::Lasting.name("tests"), vec![finding()]));
            let context = GuardContext {
                changes: &attribution(edits),
                inherited: &BTreeMap::from_iter(open),
                present: [].into(),
                undone: [].into(),
                failing_files: [].into(),
                accepted: [].into(),
                turn: TURN,
            };
            let result = blame(&context, &tests_check(), Kind::Lasting, found, true);
            result.findings().iter().map(|finding| finding.blame).collect::<Vec<_>>()
        };
        assert_eq!(blames(&[("script", Agent)], false, vec![finding()]), [Blame::Bypassed]);
        assert_eq!(
            blames(&[("script", Unknown(Doubt::BackgroundJob))], false, vec![finding()]),
            [Blame::Unknown]
        );
        assert_eq!(blames(&[("other", Agent)], true, vec![]), [Blame::Earlier]);
        assert_eq!(blames(&[("script", Agent)], true, vec![finding()]), [Blame::Earlier]);
        assert_eq!(blames(&[("script", Agent)], true, vec![]), []);
    }
}
