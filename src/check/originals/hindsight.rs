//! The further runs that explain a failing original. Each is made only when a verdict needs it.

use std::cell::OnceCell;

use super::copy::Layout;
use super::edit::Edit;
use super::selection::Chosen;
use super::suite::{Fate, Original, Placed, Suite};
use super::suspect::Suspect;
use super::trial::{Obstacle, Outcome, Trials};
use super::{layouts, naming};
use crate::check::reader::Failure;

pub struct Hindsight<'a, 't, 'r> {
    trials: &'t Trials<'r>,
    suite: &'t Suite<'a>,
    defining: &'t [&'a Edit],
    chosen: Option<Chosen>,
    edited: OnceCell<Outcome>,
    edited_alone: OnceCell<Outcome>,
    start: OnceCell<Outcome>,
    present: OnceCell<Outcome>,
}

/// What the edited form of a test does on the old code.
#[derive(PartialEq)]
pub enum OnOldCode {
    Passes,
    FailsAnAssertion,
    /// It needs something that the old code lacks.
    Breaks,
}

impl<'a, 't, 'r> Hindsight<'a, 't, 'r> {
    pub fn new(
        trials: &'t Trials<'r>,
        suite: &'t Suite<'a>,
        defining: &'t [&'a Edit],
        chosen: Option<Chosen>,
    ) -> Self {
        let [edited, edited_alone, start, present] = Default::default();
        Self { trials, suite, defining, chosen, edited, edited_alone, start, present }
    }

    fn once<'c>(
        &self,
        cell: &'c OnceCell<Outcome>,
        layout: impl Fn() -> Layout,
    ) -> Result<&'c Outcome, Obstacle> {
        if let Some(outcome) = cell.get() {
            return Ok(outcome);
        }
        let outcome = self.trials.run(layout(), self.chosen.as_ref())?;
        Ok(cell.get_or_init(|| outcome))
    }

    pub fn all_edited_on_old_code(&self) -> Result<&Outcome, Obstacle> {
        let all_changes = self.trials.request.all_changes;
        self.once(&self.edited, || layouts::old_code(all_changes, self.defining.iter().copied()))
    }

    pub fn at_start(&self) -> Result<&Outcome, Obstacle> {
        self.once(&self.start, || layouts::start(self.trials.request.all_changes))
    }

    pub fn edited_on_old_code(&self, suspect: &Suspect) -> Result<OnOldCode, Obstacle> {
        let found = self.look_up(suspect, self.all_edited_on_old_code()?);
        // A new test beside it may import what the old code lacks, so that the file does not load.
        let can_stand_alone = |original: &Original| {
            matches!(original.fate, Fate::Edited(_) | Fate::Kept(_))
                && layouts::without_new_tests(self.suite, original.old.edit).is_some()
        };
        if found.is_some() || !suspect.original.is_some_and(can_stand_alone) {
            return Ok(found.unwrap_or(OnOldCode::Breaks));
        }
        let layout = || {
            layouts::old_code_and_edits_alone(
                self.trials.request.all_changes,
                self.suite,
                self.defining,
            )
        };
        Ok(self
            .look_up(suspect, self.once(&self.edited_alone, layout)?)
            .unwrap_or(OnOldCode::Breaks))
    }

    /// `None` if the run did not get as far as this test.
    fn look_up(&self, suspect: &Suspect, outcome: &Outcome) -> Option<OnOldCode> {
        let forms = suspect.original.map_or(&[][..], Original::forms);
        let present =
            || self.suite.originals.iter().flat_map(Original::forms).chain(&self.suite.added);
        let is_counterpart = |failure: &&Failure| {
            let is_near = naming::owner(failure, forms.iter().copied()).is_some();
            let owner = is_near.then(|| naming::owner(failure, present().copied())).flatten();
            let owner: Option<&Placed> = owner.and_then(|at| present().nth(at));
            let is_loaded =
                !failure.is_fatal() || owner.is_some_and(|it| naming::is_about(&failure.id, it));
            is_loaded && suspect.has_counterpart(failure, owner)
        };
        match outcome.reading.failures.iter().find(is_counterpart) {
            Some(it) if !it.is_fatal() && naming::is_assertion(&it.detail) => {
                Some(OnOldCode::FailsAnAssertion)
            }
            Some(_) => Some(OnOldCode::Breaks),
            None => outcome.is_complete.then_some(OnOldCode::Passes),
        }
    }

    /// Whether the test failed before the turn. An obstacle if it fails only because this is a copy.
    pub fn failed_at_start(&self, failure: &Failure) -> Result<bool, Obstacle> {
        let start = self.at_start()?;
        if start.is_complete && !start.fails(failure) {
            return Ok(false);
        }
        let present = self.once(&self.present, Layout::new)?;
        if present.fails(failure) || !present.is_complete {
            return Err(Obstacle::CannotRun(
                "the tests do not pass in a copy of the project".into(),
            ));
        }
        Ok(start.fails(failure))
    }
}
