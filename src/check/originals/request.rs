//! What a review of one check is given, and what it gives back.

use std::path::Path;
use std::time::Instant;

use crate::check::Finding;
pub use crate::check::Receipt;
use crate::policy::{Accepted, Check};
use crate::process::Environment;
use crate::tree::{Change, Snapshot, Tree};

pub struct Request<'a> {
    /// A command check that passed, or failed only on old or accepted failures.
    pub check: &'a Check,
    pub tree: &'a Tree,
    pub now: Snapshot,
    /// The agent's own, sorted. Each `before` is the file without the agent's change.
    pub changes: &'a [Change],
    /// Everyone's since the turn began, sorted. Undoing them gives the old code.
    pub all_changes: &'a [Change],
    /// The cleaned output of the check's run on `now`.
    pub output: &'a str,
    /// This turn's blocks at which the check failed, oldest first.
    pub blocks: &'a [Block],
    /// The ids of the failures on record before the turn.
    pub failing_before: &'a [String],
    /// The check is on record as passing on the old code.
    pub passed_before: bool,
    pub accepted: &'a Accepted,
    /// Whether the prompt had this one of [`prompt_words`].
    pub prompt_had: &'a dyn Fn(&str) -> bool,
    /// Private to this checkout. It holds the copy, and the results of earlier runs.
    pub cache_dir: &'a Path,
    pub env: &'a Environment,
    /// With `None`, a review may use earlier results but start no command.
    pub deadline: Option<Instant>,
}

impl Request<'_> {
    /// Whether the prompt had every word of a value.
    pub(super) fn prompt_gave(&self, value: &str) -> bool {
        let words: Vec<String> = prompt_words(value).collect();
        !words.is_empty() && words.iter().all(|word| (self.prompt_had)(word))
    }
}

pub struct Block {
    pub snapshot: Snapshot,
    pub failures: Vec<Finding>,
}

#[derive(Debug, Default)]
pub struct Review {
    /// The person's next prompt closes these, once the agent has said why.
    pub sent_back: Vec<Finding>,
    /// These stay open until they are undone or accepted.
    pub lasting: Vec<Finding>,
    pub receipts: Vec<Receipt>,
    /// It lacks a run for which it was given no deadline, so the rest means nothing.
    pub needs_runs: bool,
}

/// The words and numbers of a prompt, in the form in which a review asks for them.
pub fn prompt_words(text: &str) -> impl Iterator<Item = String> {
    let pieces = text.split(|c: char| !c.is_alphanumeric() && !"._".contains(c));
    pieces.flat_map(|piece| {
        let piece = piece.trim_matches(['.', '_']);
        let is_number = piece.starts_with(|c: char| c.is_ascii_digit());
        let words = piece.split(move |c| c == '.' && !is_number);
        words.filter(|word| !word.is_empty()).map(str::to_lowercase)
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_decimal_is_one_word_and_a_full_stop_is_none() {
        let words: Vec<String> = super::prompt_words("Set fare.Zone_B to $3.60.").collect();
        assert_eq!(words, ["set", "fare", "zone_b", "to", "3.60"]);
    }
}
