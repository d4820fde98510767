//! Runs the original tests on the new code, and judges each one that was edited.

use super::definition::Role;
use super::edit::Edit;
use super::excuses::Excuses;
use super::hindsight::{Hindsight, OnOldCode};
use super::ruling::{Remark, Ruling, Verdict};
use super::selection::Chosen;
use super::skip::Skip;
use super::suite::{Fate, Original, Placed, Suite};
use super::suspect::{self, Suspect};
use super::trial::{Obstacle, Outcome, Trials};
use super::{layouts, left_out, naming, passing, surroundings};
use crate::error::Result;
use crate::tree::RelPath;

pub struct Table<'a, 't, 'r> {
    pub trials: &'t Trials<'r>,
    pub suite: &'t Suite<'a>,
    /// The changed settings and scripts, which are undone together with the tests.
    pub settings: &'t [&'a Edit],
    pub excuses: &'t Excuses<'t>,
    /// The originals are the tests as they stood at a block, and not at the turn's start.
    pub is_since_block: bool,
}

impl<'a> Table<'a, '_, '_> {
    pub fn rulings(&self) -> Result<Vec<Ruling<'a>>> {
        let why = match self.by_running() {
            Ok(rulings) => return Ok(rulings),
            Err(Obstacle::Fault(error)) => return Err(error),
            Err(Obstacle::CannotRun(why)) => why,
        };
        let originals = self.suite.originals.iter();
        let mut rulings: Vec<Ruling> =
            originals.filter_map(|it| self.by_reading(it, &why)).collect();
        for edit in self.suite.resurrounded.iter().copied() {
            let what = surroundings::describe(edit);
            if surroundings::are_weakened(edit) || surroundings::gain_a_skip(edit) {
                let text =
                    format!("checks less ({what}). The originals could not be run, since {why}");
                rulings.push(Ruling::on_file(edit, Verdict::SentBack(text)));
            } else if !rulings.iter().any(|ruling| ruling.edit.path() == edit.path()) {
                rulings.push(Ruling::on_file(
                    edit,
                    Verdict::Receipt(Remark::NotRun(why.clone()), what),
                ));
            }
        }
        Ok(rulings)
    }

    fn by_running(&self) -> Result<Vec<Ruling<'a>>, Obstacle> {
        let Self { trials, suite, .. } = *self;
        let defining: Vec<&Edit> = suite.edits.iter().chain(self.settings).copied().collect();
        let changed = suite.originals.iter().filter(|it| !it.is_untouched());
        let homes = changed.flat_map(Original::forms).map(|form| form.edit);
        let near: Chosen =
            homes.chain(suite.altered.iter().copied()).map(|it| it.path().clone()).collect();
        let reaches_far = suite.altered.iter().any(|it| surroundings::is_far_reaching(it));
        let chosen = (!reaches_far).then_some(&near);
        let outcome = trials.run(layouts::undoing(defining.iter().copied()), chosen)?;

        let suspects = suspect::all(suite, &outcome.reading.failures);
        let failing: Option<Chosen> = suspects.iter().map(|it| self.file_of(it)).collect();
        let narrowed = failing.filter(|files| !files.is_empty()).map(|files| &files | &near);
        let hindsight = Hindsight::new(trials, suite, &defining, chosen.cloned().or(narrowed));
        let mut rulings = Vec::new();
        for suspect in &suspects {
            rulings.push(match self.on_failing(suspect, &hindsight) {
                Ok(verdict) => suspect.ruling(verdict),
                Err(Obstacle::CannotRun(why)) => {
                    let read =
                        suspect.original.and_then(|original| self.by_reading(original, &why));
                    let receipt = || Verdict::Receipt(Remark::NotRun(why), suspect.describe_edit());
                    read.unwrap_or_else(|| suspect.ruling(receipt()))
                }
                Err(fault) => return Err(fault),
            });
        }
        if suspects.is_empty() && !outcome.is_complete {
            return Ok(vec![self.on_unnamed(&outcome, &hindsight)?]);
        }
        if suspects.is_empty() && !self.is_since_block {
            rulings.extend(left_out::rulings(trials, suite, &outcome, chosen)?);
            let weakened = suite
                .resurrounded
                .iter()
                .filter(|edit| surroundings::are_weakened(edit) || surroundings::gain_a_mock(edit));
            let receipt = |edit| Verdict::Receipt(Remark::Weaker, surroundings::describe(edit));
            rulings.extend(weakened.map(|edit| Ruling::on_file(edit, receipt(edit))));
        }
        for original in &suite.originals {
            let edit = original.old.edit;
            if suspects.iter().any(|it| it.original.is_some_and(|it| std::ptr::eq(it, original))) {
                continue;
            }
            rulings.extend(if !outcome.is_complete {
                self.by_reading(original, "the run stopped at a failure")
            } else if edit.has_inline_tests()
                && edit.change.after.is_none()
                && !original.forms().is_empty()
            {
                self.by_reading(original, "the file that held them is gone")
            } else {
                passing::ruling(suite, original)
            });
        }
        Ok(rulings)
    }

    fn file_of(&self, suspect: &Suspect) -> Option<RelPath> {
        if let Some(original) = suspect.original {
            return Some(original.old.edit.path().clone());
        }
        let printed = naming::file_in(&suspect.failure.id)?.trim_start_matches("./");
        let path = self.trials.definition.dir.join(printed.as_bytes());
        self.trials.files().ok()?.contains_key(&path).then_some(path)
    }

    fn on_failing(&self, suspect: &Suspect, hindsight: &Hindsight) -> Result<Verdict, Obstacle> {
        let Suspect { original, failure, .. } = *suspect;
        let send_back = |why: &str| {
            let what = format!("{} {}{why}", suspect.name(), suspect.describe_fate());
            Ok(Verdict::SentBack(format!("{what}. The original fails: {}", failure.detail)))
        };
        let failed_before = || {
            let is_on_record = self.trials.request.failing_before.contains(&failure.id);
            hindsight
                .failed_at_start(failure)
                .map(|failed| failed && !self.is_since_block || is_on_record)
        };
        if let Some(name) = self.excuses.followed_name(original, Some(failure))
            && !failed_before()?
        {
            return Ok(self.follows_name(original, name));
        }
        if original.is_some_and(|it| it.forms().is_empty() || it.new_skip() == Some(Skip::Always)) {
            hindsight.failed_at_start(failure)?;
            return send_back("");
        }
        let pins = match hindsight.edited_on_old_code(suspect)? {
            OnOldCode::Passes if original.is_some_and(Original::may_not_run) => {
                return send_back("");
            }
            OnOldCode::Passes => return send_back(", and now passes on the old code too"),
            other => other == OnOldCode::FailsAnAssertion,
        };
        // The run at the start also shows up a broken copy, which matters only if the test is weaker.
        let is_plain_update = pins && original.is_some_and(|it| !self.may_be_weaker(it));
        let is_known_good = is_plain_update && self.trials.request.passed_before;
        let was_failing =
            !is_known_good && failed_before()? || self.excuses.was_blocked(|id| id == failure.id);
        if was_failing && !(pins && self.excuses.was_asked_for(suspect)) {
            return send_back(" while it was failing");
        }
        if let Some(original) = original.filter(|_| !pins) {
            if original.is_loosened() || passing::has_lost_assertions(self.suite, original) {
                return send_back(", and checks less");
            }
            let is_same_test = original.keeps_its_name() || original.keeps_its_call();
            if matches!(original.fate, Fate::Replaced(_)) && !is_same_test {
                return send_back("");
            }
        }
        Ok(Verdict::Receipt(Remark::NewExpectation, suspect.describe_edit()))
    }

    /// A new name must not hide that the test was weakened along with it.
    fn follows_name(&self, original: Option<&Original<'a>>, name: String) -> Verdict {
        let changed = original.filter(|it| self.may_be_weaker(it) || it.has_lost_a_value());
        let also = changed.and_then(Original::describe_edit).map(|edit| format!("; {edit}"));
        Verdict::Receipt(Remark::FollowsName, name + &also.unwrap_or_default())
    }

    fn may_be_weaker(&self, original: &Original<'a>) -> bool {
        original.may_not_run()
            || original.is_loosened()
            || passing::has_lost_assertions(self.suite, original)
    }

    /// The originals fail as a whole: they do not load, or the runner names no test.
    fn on_unnamed(&self, outcome: &Outcome, hindsight: &Hindsight) -> Result<Ruling<'a>, Obstacle> {
        let failure = outcome.reading.failures.first();
        let detail = failure.map_or(&outcome.last_line, |failure| &failure.detail);
        let mut originals = self.suite.originals.iter();
        let is_renamed = self.excuses.followed_name(None, failure).is_some()
            || originals.any(|it| self.excuses.followed_name(Some(it), None).is_some());
        if is_renamed
            || !hindsight.all_edited_on_old_code()?.is_green
            || failure.is_some() && !hindsight.at_start()?.is_green
        {
            return Err(Obstacle::CannotRun("they no longer load".into()));
        }
        let edit = self.suite.altered[0];
        let what = format!("was {} ({})", edit.change.verb(), surroundings::describe(edit));
        let text =
            format!("{what}, and now passes on the old code too. The original fails: {detail}");
        Ok(Ruling::on_file(edit, Verdict::SentBack(text)))
    }

    /// Whether a test went from where the tool usually looks to where it usually does not.
    fn is_out_of_reach(&self, old: &Placed, new: &Placed) -> bool {
        let definition = self.trials.definition;
        let [old, new] = [old, new].map(|it| {
            let path = it.edit.path();
            let mut names = path.split(|byte| *byte == b'/');
            let is_inline = it.edit.has_inline_tests() && names.clone().any(|name| name == b"src");
            let is_named = is_inline || definition.role(path) == Role::Test;
            let is_in_folder = is_inline || definition.lists(path, |guard| &guard.support);
            [is_named, is_in_folder, !names.any(|name| name.starts_with(b"."))]
        });
        old.into_iter().zip(new).any(|(old, new)| old && !new)
    }

    /// Judges an original that could not be run by its text alone.
    fn by_reading(&self, original: &Original<'a>, why: &str) -> Option<Ruling<'a>> {
        if original.is_untouched() {
            return None;
        }
        let is_it = |id: &str| naming::is_about(id, &original.old);
        let failed_before = self.trials.request.failing_before.iter().any(|id| is_it(id));
        let send_back = |rest: &str| {
            let what = format!("{} {}{rest}", original.old.test.name, original.describe_fate());
            Verdict::SentBack(format!("{what}. The originals could not be run, since {why}"))
        };
        let followed = self.excuses.followed_name(Some(original), None).filter(|_| !failed_before);
        let is_kept = matches!(original.fate, Fate::Kept(_));
        let verdict = if let Some(name) = followed.filter(|_| !is_kept) {
            self.follows_name(Some(original), name)
        } else if original.new_skip().is_some()
            || original.forms().iter().all(|it| self.is_out_of_reach(&original.old, it))
        {
            send_back("")
        } else if passing::has_lost_assertions(self.suite, original) || original.is_loosened() {
            send_back(", and checks less")
        } else if failed_before || self.excuses.was_blocked(is_it) {
            send_back(" while it was failing")
        } else if is_kept {
            return None;
        } else {
            Verdict::Receipt(
                Remark::NotRun(why.into()),
                original.describe_edit().unwrap_or_default(),
            )
        };
        Some(Ruling::on_test(&original.old, original.forms().first(), verdict))
    }
}
