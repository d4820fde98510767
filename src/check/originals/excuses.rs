//! What the turn says about why a test changed: its renames, its prompt and its blocks.

use super::names::{NameChange, Names};
use super::naming;
use super::request::Request;
use super::suite::Original;
use super::suspect::Suspect;
use crate::check::reader::Failure;

const REMOVING: &[&str] =
    &["remove", "drop", "delete", "retire", "rid", "longer", "anymore", "stop"];

pub struct Excuses<'a> {
    pub request: &'a Request<'a>,
    pub names: Names,
}

impl Excuses<'_> {
    /// The name, removed or declared anew in this turn, that explains why a test had to change.
    pub fn followed_name(
        &self,
        original: Option<&Original>,
        failure: Option<&Failure>,
    ) -> Option<String> {
        let is_error = failure.is_none_or(|it| it.is_fatal() || !naming::is_assertion(&it.detail));
        let message = failure.filter(|_| is_error).map_or("", |failure| &failure.detail);
        let in_message = naming::words(message).find(|word| self.names.breaks_callers(word));
        let warning =
            naming::words(message).find(|word| self.names.deprecates && word.contains("Deprecat"));
        let in_message = in_message.or(warning);
        let Some(original) = original else {
            return in_message.map(str::to_owned);
        };
        let reached = original.old.reach();
        let has_dropped = |word: &str| {
            let count = |words: &[&str]| words.iter().filter(|it| **it == word).count();
            original.forms().iter().all(|form| count(&form.reach()) < count(&reached))
        };
        let explains = |word: &&str| {
            let is_in_message = || naming::words(message).any(|it| it == *word);
            match self.names.change(word) {
                Some(NameChange::Removed) if is_error => true,
                Some(NameChange::Redeclared) => is_error || !original.is_loosened(),
                // A field, a key or an option went.
                _ if self.names.has_vanished(word) && is_in_message() => {
                    !original.forms().is_empty()
                        || self.was_to_be_removed(word)
                        || self.names.was_identifier(word) && self.asks_for_a_removal()
                }
                _ => self.was_to_be_removed(word) && has_dropped(word),
            }
        };
        reached.iter().copied().find(explains).or(in_message).map(str::to_owned)
    }

    /// Whether the person asked for something to go and named this, and the source has less of it.
    fn was_to_be_removed(&self, word: &str) -> bool {
        self.names.is_rarer(word)
            && !word.eq_ignore_ascii_case("a")
            && self.request.prompt_gave(word)
            && self.asks_for_a_removal()
    }

    fn asks_for_a_removal(&self) -> bool {
        REMOVING.iter().any(|verb| (self.request.prompt_had)(verb))
    }

    /// Whether the person named a value that the edit brings in.
    pub fn was_asked_for(&self, suspect: &Suspect) -> bool {
        let edited = suspect.original.and_then(|it| Some((it.old, *it.forms().first()?)));
        let [old, new] = match edited.filter(|(old, new)| old.test.digest != new.test.digest) {
            Some((old, new)) => [old, new].map(|it| it.code().literals(&it.test.range)),
            None => [&suspect.edit.old, &suspect.edit.new]
                .map(|it| it.code().literals(&it.code().all())),
        };
        // The value may be a part of a longer text.
        let words =
            |values: &[&str]| super::request::prompt_words(&values.join(" ")).collect::<Vec<_>>();
        let known = words(&old);
        words(&new)
            .iter()
            .any(|word| word.len() > 1 && !known.contains(word) && (self.request.prompt_had)(word))
            || new.iter().any(|value| !old.contains(value) && self.request.prompt_gave(value))
    }

    /// Whether such a test failed an assertion at a block in this turn.
    pub fn was_blocked(&self, is_it: impl Fn(&str) -> bool) -> bool {
        let mut failures = self.request.blocks.iter().flat_map(|block| &block.failures);
        failures.any(|finding| is_it(&finding.id) && naming::is_assertion(&finding.text))
    }
}
