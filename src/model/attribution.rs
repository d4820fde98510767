//! Who made each change of a turn, or why that is unknown.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::policy::Check;
use crate::text;
use crate::tree::{Change, RelPath, Version};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Author {
    Agent,
    /// The agent moved uncommitted work into a stash or a commit.
    Stash,
    /// It happened in the turn while no tool ran, so it was probably the person.
    Person,
    OtherSession,
    /// It came with other people's commits.
    Colleague,
    /// It happened while this turn's checks ran.
    Check,
    /// The person did it through notyet, which settles all earlier changes to the file.
    Approved,
    Unknown(Doubt),
}

/// Why nobody can say whether a change is the agent's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Doubt {
    /// The stored snapshots were lost, so the turn is compared with a commit.
    StateLost,
    /// The session's first event was a stop, so the turn is compared with `HEAD`.
    FirstStop,
    /// The turn's prompt did not reach us, so it may include the person's earlier edits.
    PromptNotSeen,
    /// The stop follows a shell command that the person typed.
    PersonsCommand,
    /// Another session was at work too, and neither reports its tool calls.
    SharedCheckout,
    /// The agent moved into a worktree that is older than the turn.
    OlderWorktree,
    /// The turn was taken for interrupted, and then went on.
    Abandoned,
    /// Git could not say who made the commits.
    GitFailed,
    /// Others changed more files than a turn keeps track of.
    TooManyChanges,
    /// No tool was running, but the turn had started a background job.
    BackgroundJob,
    /// It happened after a stop, and before the turn was taken up again.
    BetweenStops,
    /// A conflict was resolved there, or two people's commits to the file cannot be parted.
    Conflict,
}

impl Author {
    /// Whether the agent may have made the change as part of its work.
    pub fn may_be_the_agent(self) -> bool {
        match self {
            Self::Unknown(Doubt::BetweenStops) => false,
            Self::Agent | Self::Stash | Self::Unknown(_) => true,
            Self::Person | Self::OtherSession | Self::Colleague | Self::Check | Self::Approved => {
                false
            }
        }
    }

    /// Whether the change makes the commands and counts that cover it run.
    pub fn puts_checks_in_play(self) -> bool {
        self.may_be_the_agent() || matches!(self, Self::Colleague | Self::Check)
    }

    /// Whether what a guard finds in the change becomes an open finding.
    pub fn is_guarded(self) -> bool {
        matches!(self, Self::Agent | Self::Check | Self::Unknown(_))
    }

    /// Whether `restore` may undo the change.
    pub fn is_undoable(self) -> bool {
        self.may_be_the_agent() && self != Self::Unknown(Doubt::BackgroundJob)
    }
}

/// One author's part in the change to one file.
#[derive(Clone, Debug, PartialEq)]
pub struct Edit {
    pub change: Change,
    pub author: Author,
    /// Someone else has edited the file after this author first did.
    pub is_overwritten: bool,
}

impl Edit {
    pub fn new(change: Change, author: Author) -> Self {
        Self { change, author, is_overwritten: false }
    }
}

/// The agent's changes that took away work which was uncommitted when the turn began.
pub enum Discards {
    Known(Vec<Change>),
    /// With the reason.
    Unknown(String),
}

impl Default for Discards {
    fn default() -> Self {
        Self::Known(Vec::new())
    }
}

#[derive(Default)]
pub struct Attribution {
    /// Sorted by path, and for one path from the earliest to the latest.
    edits: Vec<Edit>,
    /// Changes to a host's settings that leave our keys alone. Hosts make those themselves.
    host_rewrites: Vec<Change>,
    /// What other people's commits did to each file.
    pulled: BTreeMap<RelPath, Change>,
    discards: Discards,
    /// Why the files cannot be compared with their earlier selves.
    no_history: Option<String>,
}

impl Attribution {
    pub fn new(mut edits: Vec<Edit>) -> Self {
        edits.retain(|edit| edit.change.before != edit.change.after);
        edits.sort_by(|a, b| a.change.path.cmp(&b.change.path));
        Self { edits, ..Self::default() }
    }

    #[must_use]
    pub fn with_host_rewrites(self, host_rewrites: Vec<Change>) -> Self {
        Self { host_rewrites, ..self }
    }

    #[must_use]
    pub fn with_pulled(self, pulled: BTreeMap<RelPath, Change>) -> Self {
        Self { pulled, ..self }
    }

    #[must_use]
    pub fn with_discards(self, discards: Discards) -> Self {
        Self { discards, ..self }
    }

    #[must_use]
    pub fn without_history(self, why: Option<String>) -> Self {
        Self { no_history: why, ..self }
    }

    pub fn discards(&self) -> &Discards {
        &self.discards
    }

    pub fn edits(&self) -> impl Iterator<Item = &Edit> + Clone {
        self.edits.iter()
    }

    pub fn edits_to(&self, path: &RelPath) -> &[Edit] {
        let rest = &self.edits[self.edits.partition_point(|edit| edit.change.path < *path)..];
        &rest[..rest.partition_point(|edit| edit.change.path == *path)]
    }

    pub fn changes_by(
        &self,
        is_meant: fn(Author) -> bool,
    ) -> impl Iterator<Item = &Change> + Clone {
        self.edits().filter(move |edit| is_meant(edit.author)).map(|edit| &edit.change)
    }

    /// The changes that may be the agent's, each from what the file would be without it.
    pub fn own(&self) -> impl Iterator<Item = &Change> + Clone {
        self.changes_by(Author::may_be_the_agent)
    }

    pub fn own_edit_to(&self, path: &RelPath) -> Option<&Edit> {
        self.edits_to(path).iter().find(|edit| edit.author.may_be_the_agent())
    }

    pub fn has_own_changes(&self) -> bool {
        self.own().next().is_some()
    }

    pub fn agent_changed(&self, check: &Check) -> bool {
        self.own().any(|change| check.covers(&change.path))
    }

    /// The files that the turn changed, by the agent's own hand or by bringing in commits.
    pub fn files(&self) -> Vec<&Change> {
        let is_of_turn = |author: Author| author.may_be_the_agent() || author == Author::Colleague;
        let mut files: Vec<&Change> = Vec::new();
        for change in self.changes_by(is_of_turn) {
            files.pop_if(|earlier| earlier.path == change.path);
            files.push(change);
        }
        files
    }

    /// The changes that a check owes a verdict on, if the turn gets none.
    pub fn unverified(&self) -> impl Iterator<Item = &Change> + Clone {
        self.changes_by(|author| {
            matches!(author, Author::Agent | Author::Stash | Author::Colleague | Author::Unknown(_))
        })
    }

    pub fn count_unverified(&self) -> usize {
        self.unverified().map(|change| &change.path).collect::<BTreeSet<_>>().len()
    }

    /// Everyone's changes together, one a file.
    pub fn net(&self) -> Vec<Change> {
        let of_file = |edits: &[Edit]| {
            let last = edits.iter().rfind(|edit| !edit.is_overwritten).unwrap_or(&edits[0]);
            Change { after: last.change.after, ..edits[0].change.clone() }
        };
        let files = self.edits.chunk_by(|a, b| a.change.path == b.change.path).map(of_file);
        files.filter(|change| change.before != change.after).collect()
    }

    /// Whether someone else had a hand in a change that may have begun before this turn.
    /// `began_in_turn` says that it did not.
    pub fn involves_others(&self, change: &Change, began_in_turn: bool) -> bool {
        let edits = self.edits_to(&change.path);
        let is_the_turns =
            |edit: &Edit| edit.author.may_be_the_agent() || edit.author == Author::Check;
        match edits.first() {
            Some(first) => {
                !edits.iter().all(is_the_turns)
                    || !began_in_turn && first.change.before != change.before
            }
            // Within the turn, this is a change of the agent's that it has since undone.
            None => !began_in_turn,
        }
    }

    /// Equal when the turn's files are, whatever the checks or other people wrote.
    pub fn digest(&self) -> String {
        let files = self.files().into_iter();
        text::digest(files.flat_map(|change| [change.path.to_vec(), change.after_id().into()]))
    }

    pub fn host_rewrites(&self) -> &[Change] {
        &self.host_rewrites
    }

    /// An earlier version of a file, brought forward over other people's commits to it.
    pub fn after_pulling(&self, path: &RelPath, earlier: Option<Version>) -> Option<Version> {
        match self.pulled.get(path) {
            Some(pulled) if pulled.before == earlier => pulled.after,
            _ => earlier,
        }
    }

    pub fn no_history(&self) -> Option<&str> {
        self.no_history.as_deref()
    }
}
