//! Puts the changes between two sweeps down to what was running at the time.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::{Actor, Author, Doubt, EditNote, Reach, Traces, Work};
use crate::text::short_digest;
use crate::tree::{Change, RelPath, Version};

/// A command line that names more files than this names none in particular.
const MAX_NAMES: usize = 100;

/// What is known of the time between two sweeps.
pub struct Interval<'a> {
    /// What was running at its start, from the earliest to the latest.
    pub running: &'a [Work],
    /// What edit tools noted during it, in order.
    pub notes: &'a [EditNote],
    /// What they noted while the second sweep was under way.
    pub late_notes: &'a [EditNote],
}

/// The reach of a shell command, or with no command line of any other tool.
pub fn reach_of(command: &str) -> Reach {
    let is_separator = |c: char| c.is_whitespace() || "/\\'\"`;|&<>()=,:".contains(c);
    let names: BTreeSet<&str> =
        command.split(is_separator).filter(|name| !name.is_empty()).take(MAX_NAMES).collect();
    Reach::Anything(names.into_iter().map(|name| short_digest(name.as_bytes())).collect())
}

/// The session whose shell command may have made a commit.
pub fn committer(running: &[Work]) -> Option<&str> {
    let mut commands = running.iter().rev().filter(|work| matches!(work.reach, Reach::Anything(_)));
    commands.find_map(|work| match &work.actor {
        Actor::Tool(session) => Some(session.as_str()),
        Actor::Checks(_) | Actor::Acceptance => None,
    })
}

impl Interval<'_> {
    /// Each change in the steps by which it came about. `None` is a time when nothing ran.
    pub fn steps(&self, changes: &[Change]) -> Vec<(Change, Option<Actor>)> {
        let mut notes: BTreeMap<&RelPath, Vec<&EditNote>> = BTreeMap::new();
        for note in self.notes {
            if let EditNote::Starting { path, .. } | EditNote::Finished { path, .. } = note {
                notes.entry(path).or_default().push(note);
            }
        }
        let steps =
            |change| self.steps_of(change, notes.get(&change.path).map_or(&[], Vec::as_slice));
        changes.iter().flat_map(steps).collect()
    }

    fn steps_of(&self, change: &Change, notes: &[&EditNote]) -> Vec<(Change, Option<Actor>)> {
        let mut steps = Vec::new();
        let mut version = change.before;
        let mut step_to = |next: Option<Version>, actor: Option<Actor>| {
            if next != version {
                steps.push((
                    Change { path: change.path.clone(), before: version, after: next },
                    actor,
                ));
                version = next;
            }
        };
        let otherwise = self.actor_besides_edits(&change.path);
        let mut editor = self.editor_at_start(&change.path);
        for note in unseen(notes, change) {
            match note {
                EditNote::Starting { session, version, .. } => {
                    step_to(*version, editor.or(otherwise.clone()));
                    editor = Some(Actor::Tool(session.clone()));
                }
                EditNote::Finished { session, version, .. } => {
                    step_to(*version, Some(Actor::Tool(session.clone())));
                    editor = None;
                }
                EditNote::Lost { .. } => {}
            }
        }
        step_to(change.after, editor.or_else(|| self.late_editor(&change.path)).or(otherwise));
        steps
    }

    fn editor_at_start(&self, path: &RelPath) -> Option<Actor> {
        let edit = self
            .running
            .iter()
            .rfind(|work| matches!(&work.reach, Reach::File(own) if own == path));
        edit.map(|work| work.actor.clone())
    }

    fn late_editor(&self, path: &RelPath) -> Option<Actor> {
        let note = self.late_notes.iter().find(|note| match note {
            EditNote::Starting { path: own, .. } | EditNote::Finished { path: own, .. } => {
                own == path
            }
            EditNote::Lost { .. } => false,
        });
        note.map(|note| Actor::Tool(note.session().to_owned()))
    }

    /// Where several things ran at once, it is the one whose command names the file. Failing that
    /// it is the one that started last, since the others may be long waits or interrupted calls.
    fn actor_besides_edits(&self, path: &RelPath) -> Option<Actor> {
        let name = short_digest(path.rsplit(|byte| *byte == b'/').next().unwrap_or_default());
        let names_it =
            |work: &&Work| matches!(&work.reach, Reach::Anything(names) if names.contains(&name));
        let mut unbounded =
            self.running.iter().filter(|work| matches!(work.reach, Reach::Anything(_)));
        let lost = self.notes.iter().rfind(|note| matches!(note, EditNote::Lost { .. }));
        let actor = |work: &Work| work.actor.clone();
        (unbounded.clone().rfind(names_it).map(actor))
            .or_else(|| lost.map(|note| Actor::Tool(note.session().to_owned())))
            .or_else(|| unbounded.next_back().map(actor))
    }
}

/// Leaves out an edit that was noted late, and whose result the previous sweep had already seen.
fn unseen<'a>(notes: &'a [&'a EditNote], change: &Change) -> &'a [&'a EditNote] {
    let ends_at_start = |note: &&EditNote| matches!(note, EditNote::Finished { version, .. } if *version == change.before);
    &notes[notes.iter().rposition(ends_at_start).map_or(0, |seen| seen + 1)..]
}

/// Who a turn of `session` takes the actor for. `None` leaves the change with the agent.
pub fn author_for(actor: Option<&Actor>, session: &str, traces: &Traces) -> Option<Author> {
    match actor {
        Some(Actor::Tool(own)) if own == session => None,
        Some(Actor::Checks(Some(own))) if own == session => Some(Author::Check),
        Some(Actor::Acceptance) => Some(Author::Approved),
        // Without its tool events, the agent may have been at work at any time.
        Some(Actor::Tool(_)) if !traces.sees_tools() => {
            Some(Author::Unknown(Doubt::SharedCheckout))
        }
        Some(Actor::Checks(_)) if !traces.sees_tools() => Some(Author::Check),
        None if !traces.sees_tools() => None,
        Some(Actor::Tool(_) | Actor::Checks(Some(_))) => Some(Author::OtherSession),
        _ if traces.has_background_job() => Some(Author::Unknown(Doubt::BackgroundJob)),
        Some(Actor::Checks(None)) | None => Some(Author::Person),
    }
}

#[cfg(test)]
mod tests {
    use super::{Interval, author_for, reach_of};
    use crate::model::{Actor, Author, Doubt, EditNote, Reach, Traces, Work};
    use crate::testing::{change, version};
    use crate::tree::RelPath;

    fn tool(session: &str) -> Option<Actor> {
        Some(Actor::Tool(session.into()))
    }

    fn work(actor: Option<Actor>, reach: Reach) -> Work {
        Work { id: String::new(), actor: actor.unwrap(), reach }
    }

    fn starting(session: &str, content: &str) -> EditNote {
        let path = RelPath::new("src/app.js");
        EditNote::Starting {
            session: session.into(),
            id: String::new(),
            path,
            version: version(content),
        }
    }

    fn finished(session: &str, content: &str) -> EditNote {
        let path = RelPath::new("src/app.js");
        EditNote::Finished {
            session: session.into(),
            id: String::new(),
            path,
            version: version(content),
        }
    }

    /// Who took `src/app.js` from "old" to "new".
    fn actors(running: &[Work], notes: &[EditNote], late_notes: &[EditNote]) -> Vec<Option<Actor>> {
        let steps =
            Interval { running, notes, late_notes }.steps(&[change("src/app.js", "old", "new")]);
        steps.into_iter().map(|(_, actor)| actor).collect()
    }

    #[test]
    fn an_edit_tool_answers_for_its_own_edit_and_no_more() {
        assert_eq!(actors(&[], &[], &[]), [None]);
        assert_eq!(actors(&[], &[starting("a", "old"), finished("a", "new")], &[]), [tool("a")]);
        assert_eq!(
            actors(&[], &[starting("a", "mid"), finished("a", "new")], &[]),
            [None, tool("a")]
        );
        assert_eq!(
            actors(&[], &[starting("a", "old"), finished("a", "mid")], &[]),
            [tool("a"), None]
        );
        assert_eq!(actors(&[], &[starting("a", "older"), finished("a", "old")], &[]), [None]);
    }

    #[test]
    fn a_lost_event_leaves_the_change_with_the_session() {
        assert_eq!(actors(&[], &[starting("a", "old")], &[]), [tool("a")]);
        assert_eq!(actors(&[], &[finished("a", "new")], &[]), [tool("a")]);
        assert_eq!(actors(&[], &[EditNote::Lost { session: "a".into() }], &[]), [tool("a")]);
        assert_eq!(actors(&[], &[], &[starting("a", "old")]), [tool("a")]);
        assert_eq!(
            actors(&[work(tool("a"), Reach::File(RelPath::new("src/app.js")))], &[], &[]),
            [tool("a")]
        );
        assert_eq!(
            actors(&[work(tool("a"), Reach::File(RelPath::new("other")))], &[], &[]),
            [None]
        );
    }

    #[test]
    fn of_two_commands_it_is_the_one_that_names_the_file_or_else_the_later() {
        for (first, second, expected) in [
            ("sleep 60", "make format", "b"),
            ("sed -i s/a/b/ 'src/app.js'", "npm test", "a"),
            ("cat src/app.js", "echo x >src/app.js", "b"),
        ] {
            let running = [work(tool("a"), reach_of(first)), work(tool("b"), reach_of(second))];
            assert_eq!(actors(&running, &[], &[]), [tool(expected)], "{first} | {second}");
        }
    }

    #[test]
    fn a_quiet_time_is_the_persons_only_where_tool_calls_are_seen() {
        let mut traces = Traces::default();
        let checks = |session: &str| Some(Actor::Checks(Some(session.into())));
        assert_eq!(author_for(None, "a", &traces), None);
        assert_eq!(author_for(checks("b").as_ref(), "a", &traces), Some(Author::Check));
        assert_eq!(author_for(checks("a").as_ref(), "a", &traces), Some(Author::Check));
        assert_eq!(
            author_for(tool("b").as_ref(), "a", &traces),
            Some(Author::Unknown(Doubt::SharedCheckout))
        );
        traces.note_tools_are_seen();
        assert_eq!(author_for(tool("b").as_ref(), "a", &traces), Some(Author::OtherSession));
        assert_eq!(author_for(None, "a", &traces), Some(Author::Person));
        assert_eq!(author_for(tool("a").as_ref(), "a", &traces), None);
        traces.note_background_job();
        assert_eq!(author_for(None, "a", &traces), Some(Author::Unknown(Doubt::BackgroundJob)));
    }
}
