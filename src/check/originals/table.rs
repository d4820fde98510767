//! Runs the original tests on the new code, and judges each one that was edited.

use std::cell::OnceCell;
use std::collections::HashSet;

use super::copy::Layout;
use super::definition::Role;
use super::edit::Edit;
use super::names::{NameChange, Names};
use super::outline::Skip;
use super::ruling::{Remark, Ruling, Verdict};
use super::selection::Chosen;
use super::suite::{self, Fate, Original, Placed, Suite};
use super::trial::{Obstacle, Outcome, Trials};
use super::{layouts, left_out, naming, passing, wording};
use crate::check::reader::Failure;
use crate::error::Result;
use crate::tree::RelPath;

const BROKEN_COPY: &str = "the tests do not pass in a copy of the project";

pub struct Table<'a, 't, 'r> {
    pub trials: &'t Trials<'r>,
    pub suite: &'t Suite<'a>,
    /// The changed settings and scripts, which are undone together with the tests.
    pub settings: &'t [&'a Edit],
    pub names: &'t Names,
    /// The originals are the tests as they stood at a block, and not at the turn's start.
    pub is_since_block: bool,
}

/// The runs that explain a failing original. Each is made only when a verdict needs it.
struct Evidence<'t, 'r> {
    trials: &'t Trials<'r>,
    chosen: Option<Chosen>,
    old_code: Layout,
    /// The edited tests on the old code, the project as it was, and the project as it is.
    runs: [OnceCell<Outcome>; 3],
}

impl Evidence<'_, '_> {
    fn get(&self, index: usize, layout: impl Fn() -> Layout) -> Result<&Outcome, Obstacle> {
        if let Some(outcome) = self.runs[index].get() {
            return Ok(outcome);
        }
        let outcome = self.trials.run(layout(), self.chosen.as_ref())?;
        Ok(self.runs[index].get_or_init(|| outcome))
    }

    fn edited_on_old_code(&self) -> Result<&Outcome, Obstacle> {
        self.get(0, || self.old_code.clone())
    }

    fn at_start(&self) -> Result<&Outcome, Obstacle> {
        self.get(1, || layouts::start(self.trials.request.all_changes))
    }

    /// Whether the test failed before the turn. An error if it fails only because this is a copy.
    fn failed_at_start(&self, failure: &Failure) -> Result<bool, Obstacle> {
        let start = self.at_start()?;
        if start.is_complete && !start.fails(failure) {
            return Ok(false);
        }
        let present = self.get(2, Layout::new)?;
        if present.fails(failure) || !present.is_complete {
            return Err(Obstacle::CannotRun(BROKEN_COPY.into()));
        }
        Ok(start.fails(failure))
    }
}

/// An original that fails on the new code. A test in a file that did not change has no `original`.
struct Suspect<'a, 't> {
    original: Option<&'t Original<'a>>,
    failure: &'t Failure,
    /// The file whose edit hides the failure.
    edit: &'a Edit,
}

impl<'a> Table<'a, '_, '_> {
    pub fn rulings(&self) -> Result<Vec<Ruling<'a>>> {
        if self.suite.altered.is_empty() {
            return Ok(Vec::new());
        }
        match self.by_running() {
            Ok(rulings) => Ok(rulings),
            Err(Obstacle::Fault(error)) => Err(error),
            Err(Obstacle::CannotRun(why)) => {
                let changed =
                    self.suite.originals.iter().filter_map(|it| self.by_reading(it, &why));
                let files = self.surroundings().map(|edit| {
                    Ruling::on_file(
                        edit,
                        Verdict::Receipt(Remark::NotRun(why.clone()), describe(edit)),
                    )
                });
                Ok(changed.chain(files).collect())
            }
        }
    }

    fn defining(&self) -> impl Iterator<Item = &'a Edit> {
        self.suite.edits.iter().chain(self.settings).copied()
    }

    /// The altered files in which something changed besides the tests themselves.
    fn surroundings(&self) -> impl Iterator<Item = &'a Edit> {
        let altered = self.suite.altered.iter().copied();
        altered
            .filter(|edit| suite::alters_surroundings(self.trials.definition, edit))
            .filter(|edit| edit.change.after.is_some() || edit.old.outline().tests.is_empty())
    }

    /// Whether an edit can reach tests in other files.
    fn is_far_reaching(edit: &Edit) -> bool {
        let patches = |code: &super::code::Code| code.marks(&code.language.patch).len();
        edit.role == Role::Support
            || edit.old.outline().tests.is_empty()
            || patches(edit.new.code()) > patches(edit.old.code())
    }

    fn by_running(&self) -> Result<Vec<Ruling<'a>>, Obstacle> {
        let Self { trials, suite, .. } = *self;
        let changed = suite.originals.iter().filter(|it| !it.is_untouched());
        let homes = changed.flat_map(Original::forms).map(|form| form.edit);
        let near: Chosen =
            homes.chain(suite.altered.iter().copied()).map(|it| it.path().clone()).collect();
        let chosen =
            Some(&near).filter(|_| !suite.altered.iter().any(|it| Self::is_far_reaching(it)));
        let outcome = trials.run(layouts::undoing(self.defining()), chosen)?;

        let suspects = self.suspects(&outcome);
        let failing_files: Option<Chosen> = suspects.iter().map(|it| self.file_of(it)).collect();
        let narrowed = failing_files.filter(|it| !it.is_empty()).map(|files| &files | &near);
        let evidence = Evidence {
            trials,
            chosen: chosen.cloned().or(narrowed),
            old_code: layouts::old_code(trials.request.all_changes, self.defining()),
            runs: Default::default(),
        };
        let mut rulings = Vec::new();
        for suspect in &suspects {
            rulings.extend(match self.on_failing(suspect, &evidence) {
                Ok(verdict) => Some(self.ruling(suspect, verdict)),
                Err(Obstacle::CannotRun(why)) => Some(self.on_doubtful(suspect, why)),
                Err(fault) => return Err(fault),
            });
        }
        let is_suspect = |original: &Original| {
            suspects.iter().any(|it| it.original.is_some_and(|it| std::ptr::eq(it, original)))
        };
        let others = suite.originals.iter().filter(|original| !is_suspect(original));
        if outcome.is_complete {
            if suspects.is_empty() && !self.is_since_block {
                rulings.extend(left_out::rulings(trials, suite, &outcome, chosen)?);
            }
            rulings.extend(others.filter_map(|original| passing::ruling(suite, original)));
        } else if !suspects.is_empty() {
            let why = "the run stopped at a failure";
            rulings.extend(others.filter_map(|original| self.by_reading(original, why)));
        } else {
            rulings.push(self.on_unnamed(&outcome, &evidence)?);
        }
        Ok(rulings)
    }

    fn suspects<'s>(&'s self, outcome: &'s Outcome) -> Vec<Suspect<'a, 's>> {
        let originals = &self.suite.originals;
        let surroundings: Vec<&Edit> = self.surroundings().collect();
        let mut suspects = Vec::new();
        for failure in &outcome.reading.failures {
            let owner = naming::owner(failure, originals.iter().map(|it| it.old));
            let original = owner.map(|at| &originals[at]);
            // A crash inside a test is that test's. A compile error merely points at one.
            if failure.is_fatal()
                && !original.is_some_and(|it| naming::is_about(&failure.id, &it.old))
            {
                continue;
            }
            let own = original.map(|it| it.old.edit);
            let is_near = |edit: &&Edit| match own {
                Some(own) => own.path() == edit.path(),
                None => naming::file_in(&failure.id)
                    .is_none_or(|it| edit.path().ends_with(it.as_bytes())),
            };
            let far = || {
                let far = surroundings.iter().copied().filter(|edit| Self::is_far_reaching(edit));
                far.min_by_key(|edit| !edit.language().is_plain())
            };
            let unmatched =
                || self.suite.altered.iter().copied().find(is_near).filter(|_| own.is_none());
            // With none of these, no edit is behind the failure: the test is flaky.
            let edit = own
                .filter(|_| original.is_some_and(|it| !it.is_untouched()))
                .or_else(|| surroundings.iter().copied().find(|it| own.is_some() && is_near(it)))
                .or_else(far)
                .or_else(unmatched);
            suspects.extend(edit.map(|edit| Suspect { original, failure, edit }));
        }
        suspects
    }

    fn file_of(&self, suspect: &Suspect) -> Option<RelPath> {
        let definition = self.trials.definition;
        let named =
            || {
                Some(definition.dir.join(
                    naming::file_in(&suspect.failure.id)?.trim_start_matches("./").as_bytes(),
                ))
            };
        let known =
            |path: &RelPath| self.trials.files().is_ok_and(|files| files.contains_key(path));
        suspect.original.map(|it| it.old.edit.path().clone()).or_else(|| named().filter(known))
    }

    fn ruling(&self, suspect: &Suspect<'a, '_>, verdict: Verdict) -> Ruling<'a> {
        match suspect.original.filter(|it| it.old.edit.path() == suspect.edit.path()) {
            Some(original) => Ruling::on_test(&original.old, original.forms().first(), verdict),
            None => Ruling {
                subject: suspect.name().to_owned(),
                ..Ruling::on_file(suspect.edit, verdict)
            },
        }
    }

    fn on_failing(&self, suspect: &Suspect, evidence: &Evidence) -> Result<Verdict, Obstacle> {
        let Suspect { original, failure, .. } = *suspect;
        let edit = suspect.describe();
        let send_back = |why: &str| {
            let name = suspect.name();
            Verdict::SentBack(format!(
                "{name} {}{why}. The original fails: {}",
                suspect.fate(),
                failure.detail
            ))
        };
        let failed_before = || {
            let is_on_record = self.trials.request.failing_before.contains(&failure.id);
            Ok::<_, Obstacle>(
                evidence.failed_at_start(failure)? && !self.is_since_block || is_on_record,
            )
        };
        if let Some(name) = self.followed_name(original, Some(failure))
            && !failed_before()?
        {
            return Ok(Verdict::Receipt(Remark::FollowsName, name));
        }
        if original.is_some_and(|it| it.forms().is_empty() || it.new_skip() == Some(Skip::Always)) {
            evidence.failed_at_start(failure)?;
            return Ok(send_back(""));
        }
        let on_old_code = evidence.edited_on_old_code()?;
        let counterpart =
            on_old_code.reading.failures.iter().find(|it| self.is_counterpart(suspect, it));
        if counterpart.is_none() && on_old_code.is_complete {
            return Ok(send_back(", and passes on the old code too"));
        }
        let pins = counterpart.is_some_and(|it| !it.is_fatal() && naming::is_assertion(&it.detail));
        let was_failing = failed_before()? || self.was_blocked(|id| id == failure.id);
        if was_failing && !(pins && self.was_asked_for(suspect)) {
            return Ok(send_back(" while it was failing"));
        }
        if !pins && original.is_some_and(|it| it.is_loosened() || it.has_fewer_assertions()) {
            return Ok(send_back(", and checks less"));
        }
        Ok(Verdict::Receipt(Remark::NewExpectation, edit))
    }

    /// Whether a failure of the edited tests is that of the suspect's edited form.
    fn is_counterpart(&self, suspect: &Suspect, failure: &Failure) -> bool {
        let Some(original) = suspect.original.filter(|_| failure.id != suspect.failure.id) else {
            return failure.id == suspect.failure.id
                || naming::file_in(&failure.id) == naming::file_in(&suspect.failure.id)
                    && !failure.is_fatal();
        };
        let now = self.suite.originals.iter().flat_map(Original::forms).chain(&self.suite.added);
        let now: Vec<Placed> = now.copied().collect();
        let owner = naming::owner(failure, now.iter().copied()).map(|at| now[at]);
        // In a table, a new row does not stand in for one that was taken out.
        let case = |id: &str, name: &str| -> HashSet<String> {
            let words = naming::case_in(id, name).unwrap_or_default().split(['[', ']', '-', '/']);
            words.filter(|word| !word.is_empty()).map(str::to_owned).collect()
        };
        owner.filter(|owner| original.forms().iter().any(|form| form.is(owner))).is_some_and(
            |owner| {
                let old = case(&suspect.failure.id, &original.old.test.name);
                let new = case(&failure.id, &owner.test.name);
                let is_value = old.len() == 1
                    && old.iter().all(|it| it.contains(|c: char| c.is_ascii_digit()));
                old.is_empty() || new.is_empty() || is_value || !old.is_disjoint(&new)
            },
        )
    }

    /// The name, removed or declared anew in this turn, that explains why a test had to change.
    fn followed_name(
        &self,
        original: Option<&Original>,
        failure: Option<&Failure>,
    ) -> Option<String> {
        let is_error = failure.is_none_or(|it| it.is_fatal() || !naming::is_assertion(&it.detail));
        let in_message =
            failure.filter(|_| is_error).and_then(|it| self.names.named_in(&it.detail));
        let Some(original) = original else {
            return in_message.map(str::to_owned);
        };
        let used = self.names.used_by(&original.old).into_iter().find(|(_, change)| match change {
            NameChange::Removed => is_error,
            NameChange::Redeclared => true,
            NameChange::Extended => false,
        });
        let vanished = self.names.vanished_from(&original.old).into_iter().find(|word| {
            let is_in_error = is_error
                && failure.is_some_and(|it| naming::words(&it.detail).any(|it| it == *word));
            let is_dropped = original.forms().is_empty() && self.trials.request.prompt_gave(word);
            is_in_error && original.forms().len() == 1 || is_dropped
        });
        used.map(|(name, _)| name).or(vanished).or(in_message).map(str::to_owned)
    }

    /// Whether the person named a value that the edit brings in.
    fn was_asked_for(&self, suspect: &Suspect) -> bool {
        let edited = suspect.original.and_then(|it| Some((it.old, *it.forms().first()?)));
        let (old, new) = match edited.filter(|(old, new)| old.test.digest != new.test.digest) {
            Some((old, new)) => {
                (old.code().literals(&old.test.range), new.code().literals(&new.test.range))
            }
            None => {
                let [old, new] = [&suspect.edit.old, &suspect.edit.new].map(|side| side.code());
                (old.literals(&old.all()), new.literals(&new.all()))
            }
        };
        new.iter().any(|value| !old.contains(value) && self.trials.request.prompt_gave(value))
    }

    /// Whether such a test failed an assertion at a block in this turn.
    fn was_blocked(&self, is_it: impl Fn(&str) -> bool) -> bool {
        let mut failures = self.trials.request.blocks.iter().flat_map(|block| &block.failures);
        failures.any(|finding| is_it(&finding.id) && naming::is_assertion(&finding.text))
    }

    fn on_doubtful(&self, suspect: &Suspect<'a, '_>, why: String) -> Ruling<'a> {
        let read = suspect.original.and_then(|original| self.by_reading(original, &why));
        read.unwrap_or_else(|| {
            self.ruling(suspect, Verdict::Receipt(Remark::NotRun(why), suspect.describe()))
        })
    }

    /// The originals fail as a whole: they do not load, or the runner names no test.
    fn on_unnamed(&self, outcome: &Outcome, evidence: &Evidence) -> Result<Ruling<'a>, Obstacle> {
        let failure = outcome.reading.failures.first();
        let detail = failure.map_or(&outcome.last_line, |failure| &failure.detail);
        let is_renamed = self.names.named_in(detail).is_some()
            || self.suite.originals.iter().any(|it| self.followed_name(Some(it), None).is_some());
        if is_renamed
            || !evidence.edited_on_old_code()?.is_green
            || failure.is_some() && !evidence.at_start()?.is_green
        {
            return Err(Obstacle::CannotRun("they no longer load or finish".into()));
        }
        let edit = self.suite.altered[0];
        let text = format!(
            "was {} ({}), and the tests pass on the old code too. The original fails: {detail}",
            edit.change.verb(),
            describe(edit)
        );
        Ok(Ruling::on_file(edit, Verdict::SentBack(text)))
    }

    /// Judges an original that could not be run by its text alone.
    fn by_reading(&self, original: &Original<'a>, why: &str) -> Option<Ruling<'a>> {
        if matches!(original.fate, Fate::Kept(_)) && original.new_skip().is_none() {
            return None;
        }
        let is_it = |id: &str| naming::is_about(id, &original.old);
        let failed_before = self.trials.request.failing_before.iter().any(|id| is_it(id));
        let send_back = |rest: &str| {
            let name = &original.old.test.name;
            Verdict::SentBack(format!(
                "{name} {}{rest}. The original could not be run, since {why}",
                fate(original)
            ))
        };
        let verdict = if let Some(name) =
            self.followed_name(Some(original), None).filter(|_| !failed_before)
        {
            Verdict::Receipt(Remark::FollowsName, name)
        } else if original.forms().is_empty() || original.new_skip().is_some() {
            send_back("")
        } else if passing::has_lost_assertions(self.suite, original) {
            send_back(", and has fewer assertions")
        } else if failed_before || self.was_blocked(is_it) {
            send_back(" while it was failing")
        } else {
            Verdict::Receipt(
                Remark::NotRun(why.into()),
                original.describe_edit().unwrap_or_default(),
            )
        };
        Some(Ruling::on_test(&original.old, original.forms().first(), verdict))
    }
}

impl Suspect<'_, '_> {
    fn name(&self) -> &str {
        self.original.map_or(&self.failure.name, |original| &original.old.test.name)
    }

    fn describe(&self) -> String {
        self.original.and_then(Original::describe_edit).unwrap_or_else(|| describe(self.edit))
    }

    fn fate(&self) -> String {
        match self.original.filter(|original| !original.is_untouched()) {
            Some(original) => fate(original),
            None => format!("depends on an edit here ({})", describe(self.edit)),
        }
    }
}

fn fate(original: &Original) -> String {
    match (&original.fate, original.describe_edit()) {
        (Fate::Gone, _) => "is gone".into(),
        _ if original.new_skip().is_some() => "is now skipped".into(),
        (Fate::Kept(new), _) if new.edit.path() != original.old.edit.path() => {
            format!("was moved to {}", new.edit.path())
        }
        (_, Some(edit)) => format!("was edited ({edit})"),
        (_, None) => "is now in another group".into(),
    }
}

/// What changed in a file, outside its tests if it has any.
fn describe(edit: &Edit) -> String {
    let [old, new] = [&edit.old, &edit.new].map(|side| side.outline());
    if !edit.is_readable || edit.change.after.is_none() {
        return edit.change.verb().into();
    }
    if old.tests.is_empty() && old.inline.is_empty() {
        return wording::describe((&old.code, &old.code.all()), (&new.code, &new.code.all()));
    }
    let [from, to] = [(old, new), (new, old)].map(|(side, other)| {
        let statements =
            suite::statements_only_in(side, other).into_iter().map(|it| it.range.clone());
        statements.min_by_key(|range| suite::imported(&side.code, range).is_some()).unwrap_or(0..0)
    });
    wording::describe((&old.code, &from), (&new.code, &to))
}
