//! Which changes a guard looks at, and who is to answer for what it finds.

use std::collections::{BTreeMap, BTreeSet};

use crate::check::{Blame, CheckResult, Finding};
use crate::model::{AcceptedChange, Attribution, Author, Doubt, Edit};
use crate::policy::{Check, Kind, Level, OWN_CHECK};
use crate::tree::{Change, RelPath, Version};

const MAY_NOT_BE_THE_AGENTS: &str = "this may not be the agent's doing";

/// What is known to every guard of one evaluation.
pub struct GuardContext<'a> {
    pub changes: &'a Attribution,
    /// By guard: the findings that were open when the turn began.
    pub inherited: &'a BTreeMap<String, Vec<Finding>>,
    /// The present version of each file that has such a finding or more than one author.
    pub present: BTreeMap<RelPath, Option<Version>>,
    /// The files that are back as they were before an open finding of any guard.
    pub undone: BTreeSet<RelPath>,
    /// The files that an open failure names. Stashing one of those takes a failing test away.
    pub failing_files: BTreeSet<&'a RelPath>,
    /// By guard and finding.
    pub accepted: BTreeMap<(&'a str, &'a str), &'a AcceptedChange>,
    /// The checkout's count of events when the turn began.
    pub turn: u64,
}

/// The changes that one guard looks at.
#[derive(Default)]
pub struct GuardInput {
    /// Each file from before the turn's change to it, or from before its open finding, to now.
    pub net: Vec<Change>,
    /// The part of that which is surely the agent's.
    pub agents: Vec<Change>,
    /// Other people's changes in this turn, of which the person is only told.
    pub others: Vec<Change>,
    /// Who made this turn's change to each file of `net`.
    authors: BTreeMap<RelPath, Author>,
}

impl GuardInput {
    pub fn is_touched(&self) -> bool {
        !self.authors.is_empty()
    }
}

impl GuardContext<'_> {
    pub fn input(&self, check: &Check) -> GuardInput {
        let mut input = GuardInput::default();
        let mut net: BTreeMap<RelPath, Change> = BTreeMap::new();
        // A guard sees a host's rewrite of its settings only if it names a key there.
        let rewrites = self
            .changes
            .host_rewrites()
            .iter()
            .filter(|change| !check.paths.keys(&change.path).is_empty());
        let rewrites: Vec<Edit> =
            rewrites.map(|change| Edit::new(change.clone(), Author::Agent)).collect();
        for edit in
            self.changes.edits().chain(&rewrites).filter(|edit| check.covers(&edit.change.path))
        {
            let path = &edit.change.path;
            let is_beside_the_agents =
                self.changes.own_edit_to(path).is_some_and(|own| own.author != edit.author);
            match self.answerable(check, edit) {
                Some(author) if !is_beside_the_agents => {
                    input.authors.insert(path.clone(), author);
                    if author == Author::Agent && !self.undone.contains(path) {
                        input.agents.push(edit.change.clone());
                    }
                    let after = self.present.get(path).copied().unwrap_or(edit.change.after);
                    net.entry(path.clone()).or_insert(Change { after, ..edit.change.clone() });
                }
                Some(_) => input.others.push(edit.change.clone()),
                None if edit.author == Author::Person => input.others.push(edit.change.clone()),
                None => {}
            }
        }
        // A file with an open finding is still measured from before that finding.
        for finding in self.inherited_by(check) {
            if let Some((path, after)) =
                finding.path.as_ref().and_then(|path| self.present.get_key_value(path))
            {
                let before = self.changes.after_pulling(path, finding.before);
                net.insert(path.clone(), Change { path: path.clone(), before, after: *after });
            }
        }
        net.retain(|path, change| change.before != change.after && !self.undone.contains(path));
        input.net = net.into_values().collect();
        input
    }

    /// Who the guard holds to account for an edit, if anyone.
    fn answerable(&self, check: &Check, edit: &Edit) -> Option<Author> {
        match edit.author {
            Author::Stash => {
                self.failing_files.contains(&edit.change.path).then_some(Author::Agent)
            }
            // A detached process looks like the person, and must not be able to replace the policy.
            Author::Person => (check.name == OWN_CHECK).then_some(Author::Person),
            // No `only` could hold if what the checks write counted against it.
            Author::Check if matches!(check.kind, Kind::Only(_)) => None,
            author => author.is_guarded().then_some(author),
        }
    }

    pub fn is_accepted(&self, check: &str, finding: &Finding) -> bool {
        let accepted = self.accepted.get(&(check, finding.id.as_str()));
        accepted
            .is_some_and(|accepted| accepted.serial > self.turn || accepted.after == finding.after)
    }

    pub fn inherited_by(&self, check: &Check) -> &[Finding] {
        self.inherited.get(&check.name).map_or(&[], Vec::as_slice)
    }

    /// `found` is what the guard finds in `input.net`. `agent_trips_it` says whether the agent's
    /// own changes are enough for a finding.
    pub fn blame(
        &self,
        check: &Check,
        input: &GuardInput,
        found: Vec<Finding>,
        agent_trips_it: bool,
    ) -> CheckResult {
        let inherited: BTreeMap<&String, &Finding> =
            self.inherited_by(check).iter().map(|finding| (&finding.id, finding)).collect();
        let mut findings = Vec::new();
        let mut warnings = Vec::new();
        for mut finding in
            found.into_iter().filter(|finding| !self.is_accepted(&check.name, finding))
        {
            let author = finding.path.as_ref().and_then(|path| input.authors.get(path)).copied();
            let earlier = inherited.get(&finding.id);
            finding.is_foreign = earlier
                .map_or(author.is_some_and(|author| !author.is_undoable()), |earlier| {
                    earlier.is_foreign
                });
            finding.blame = match author.filter(|_| earlier.is_none()) {
                Some(Author::Agent) if agent_trips_it => Blame::Agent,
                Some(Author::Agent) | None => Blame::Earlier,
                Some(author) if is_only_a_warning(check, author) => {
                    warnings.push(finding);
                    continue;
                }
                Some(_) => Blame::Unknown,
            };
            findings.push(finding);
        }
        if findings.is_empty() && !warnings.is_empty() {
            return CheckResult {
                level: Level::Warn,
                ..CheckResult::of(check, MAY_NOT_BE_THE_AGENTS, warnings)
            };
        }
        let notes = warnings.into_iter().map(|finding| finding.text).collect();
        CheckResult { notes, ..CheckResult::of(check, "", findings) }
    }
}

/// A conflict was resolved there, or the person has just run a command of their own.
fn is_only_a_warning(check: &Check, author: Author) -> bool {
    author == Author::Unknown(Doubt::PersonsCommand)
        || author == Author::Unknown(Doubt::Conflict) && check.name != OWN_CHECK
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::GuardContext;
    use crate::check::{Blame, Finding};
    use crate::model::Author::{
        self, Agent, Check, Colleague, OtherSession, Person, Stash, Unknown,
    };
    use crate::model::{AcceptedChange, Doubt};
    use crate::testing::{TURN, attribution, change, in_force, version};
    use crate::tree::{Change, RelPath};

    #[derive(Debug, PartialEq)]
    enum Treated {
        Silent,
        Told,
        Warning,
        Open(Blame),
    }

    /// What a `protect` makes of one author's change to its file.
    fn treat(author: Author, adjust: impl FnOnce(&mut GuardContext)) -> Treated {
        let check = &in_force("[check.frozen]\nprotect = 'a'").policy.checks[0];
        let changes = &attribution(&[("a", author)]);
        let inherited = &BTreeMap::new();
        let mut context = GuardContext {
            changes,
            inherited,
            present: [(RelPath::new("a"), version("new"))].into(),
            undone: [].into(),
            failing_files: [].into(),
            accepted: [].into(),
            turn: TURN,
        };
        adjust(&mut context);
        let input = context.input(check);
        let finding = |change: &Change| Finding::of_change(change, "id".into(), "");
        let result = context.blame(
            check,
            &input,
            input.net.iter().map(finding).collect(),
            !input.agents.is_empty(),
        );
        match result.findings() {
            [] if input.others.is_empty() => Treated::Silent,
            [] => Treated::Told,
            _ if result.is_warning() => Treated::Warning,
            [finding, ..] => Treated::Open(finding.blame),
        }
    }

    #[test]
    fn only_the_agents_own_change_blocks() {
        for (author, expected) in [
            (Agent, Treated::Open(Blame::Agent)),
            (Unknown(Doubt::BackgroundJob), Treated::Open(Blame::Unknown)),
            (Unknown(Doubt::SharedCheckout), Treated::Open(Blame::Unknown)),
            (Check, Treated::Open(Blame::Unknown)),
            (Unknown(Doubt::Conflict), Treated::Warning),
            (Unknown(Doubt::PersonsCommand), Treated::Warning),
            (Person, Treated::Told),
            (OtherSession, Treated::Silent),
            (Colleague, Treated::Silent),
            (Stash, Treated::Silent),
        ] {
            assert_eq!(treat(author, |_| {}), expected, "{author:?}");
        }
    }

    #[test]
    fn earlier_turns_and_acceptances_change_the_answer() {
        let leak = |value| &*Box::leak(Box::new(value));
        let accept = |serial, after| {
            &*Box::leak(Box::new(AcceptedChange {
                check: "frozen".into(),
                id: "id".into(),
                after: version(after),
                serial,
                at: 0,
            }))
        };
        let open = Finding::of_change(&change("a", "older", "old"), "id".into(), "");
        let inherited = &*Box::leak(Box::new([("frozen".to_owned(), vec![open])].into()));
        assert_eq!(
            treat(Agent, |context| context.inherited = inherited),
            Treated::Open(Blame::Earlier)
        );
        assert_eq!(
            treat(Agent, |context| _ = context.undone.insert(RelPath::new("a"))),
            Treated::Silent
        );
        assert_eq!(
            treat(Agent, |context| _ =
                context.accepted.insert(("frozen", "id"), accept(TURN + 1, "other"))),
            Treated::Silent
        );
        assert_eq!(
            treat(Agent, |context| _ =
                context.accepted.insert(("frozen", "id"), accept(TURN - 1, "new"))),
            Treated::Silent
        );
        assert_eq!(
            treat(Agent, |context| _ =
                context.accepted.insert(("frozen", "id"), accept(TURN - 1, "other"))),
            Treated::Open(Blame::Agent)
        );
        assert_eq!(
            treat(Stash, |context| _ = context.failing_files.insert(leak(RelPath::new("a")))),
            Treated::Open(Blame::Agent)
        );
    }
}
