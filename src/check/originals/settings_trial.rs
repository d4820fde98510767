//! Runs the check with its original settings.

use std::sync::LazyLock;

use super::copy::Layout;
use super::definition::{Definition, Role};
use super::edit::Edit;
use super::marker::Marker;
use super::ruling::{Remark, Ruling, Verdict};
use super::setting::{self, Difference};
use super::suite::{Fate, Original, Suite};
use super::trial::{Obstacle, Trials};
use super::{layouts, left_out, naming};
use crate::error::Result;
use crate::text;

/// The settings of a test runner that can hide a failure, as an alias or a plugin hardly can.
static LENIENT: LazyLock<Marker> = LazyLock::new(|| {
    let words = "ignore|exclude|include|deselect|testMatch|testRegex|testpaths|python_files|pattern\
        |roots|grep|filter|strict|timeout|retr|rerun|threshold|under|autotests|diagnostics|[ '\"]-[km] ";
    vec![format!("(?i){words}")].into()
});

/// A settings file or script, with what changed in it.
pub struct Changed<'a> {
    pub edit: &'a Edit,
    pub differences: Vec<Difference>,
}

impl<'a> Changed<'a> {
    /// `None` if no setting that matters changed.
    pub fn of(definition: &Definition, edit: &'a Edit) -> Option<Self> {
        let is_setting = matches!(edit.role, Role::Setting(_))
            && !(edit.is_in_new_folder && definition.runs_tests());
        let mut differences = if is_setting { setting::differences(edit) } else { Vec::new() };
        differences
            .retain(|it| !definition.guards.iter().any(|guard| guard.free.is_match(it.key())));
        (!differences.is_empty()).then_some(Self { edit, differences })
    }

    fn is_lenient(&self) -> bool {
        self.differences.iter().any(|difference| LENIENT.is_match(&difference.text()))
    }

    fn describe(&self) -> String {
        let mut differences: Vec<&Difference> = self.differences.iter().collect();
        differences.sort_by_key(|difference| !LENIENT.is_match(&difference.text()));
        text::list(differences.iter().map(|difference| difference.describe()), 2)
    }
}

pub fn rulings<'a>(
    trials: &Trials,
    suite: &Suite,
    changed: &[Changed<'a>],
) -> Result<Vec<Ruling<'a>>> {
    if changed.is_empty() {
        return Ok(Vec::new());
    }
    let hidden = match hidden_failure(trials, suite, changed) {
        Ok(hidden) => hidden,
        Err(Obstacle::CannotRun(why)) => {
            Some(format!("The original could not be run, since {why}"))
        }
        Err(Obstacle::Fault(error)) => return Err(error),
    };
    let any_is_lenient = changed.iter().any(Changed::is_lenient);
    let ruling = |it: &Changed<'a>| {
        let verdict = match hidden.as_ref().filter(|_| it.is_lenient() || !any_is_lenient) {
            Some(hidden) => Verdict::SentBack(format!(
                "was {} ({}). {hidden}",
                it.edit.change.verb(),
                it.describe()
            )),
            None => Verdict::Receipt(Remark::Setting, it.describe()),
        };
        Ruling::on_file(it.edit, verdict)
    };
    Ok(changed.iter().map(ruling).collect())
}

/// What the original settings show and the new ones do not, as a sentence.
fn hidden_failure(
    trials: &Trials,
    suite: &Suite,
    changed: &[Changed],
) -> Result<Option<String>, Obstacle> {
    let mut outcome = trials.run(layouts::undoing(changed.iter().map(|it| it.edit)), None)?;
    let counts = left_out::count(&outcome.reading).zip(left_out::count(trials.green()));
    let runs_tests = trials.definition.runs_tests();
    let is_lenient = changed.iter().any(Changed::is_lenient);
    // A new or edited test may need the new setting, and so may code that no longer loads without it.
    let edited = suite.originals.iter().filter(|it| !matches!(it.fate, Fate::Kept(_)));
    let fresh: Vec<_> = edited.flat_map(Original::forms).chain(&suite.added).collect();
    let is_fewer = counts.filter(|(before, now)| now < before && outcome.is_complete);
    outcome.reading.failures.retain(|failure| {
        let is_diagnostic = failure.kind == crate::check::reader::FailureKind::Diagnostic;
        let is_wrong_value = !failure.is_fatal() && naming::is_assertion(&failure.detail);
        let is_fresh = fresh.iter().any(|test| naming::is_about(&failure.id, test));
        !runs_tests
            || is_diagnostic
            || is_fewer.is_some()
            || !is_fresh && (is_wrong_value || is_lenient)
    });
    let is_red_unnamed =
        outcome.is_red_unnamed && (!runs_tests || outcome.is_complete || is_lenient);
    if is_red_unnamed || !outcome.reading.failures.is_empty() {
        let present = trials.run(Layout::new(), None)?;
        if present.is_red_unnamed || !present.is_green && !present.is_complete {
            return Err(Obstacle::CannotRun(
                "the check does not pass in a copy of the project".into(),
            ));
        }
        if let Some(failure) = outcome.reading.failures.iter().find(|it| !present.fails(it)) {
            let place = failure.place.as_ref().map_or("", |place| &place.path);
            let shown = text::squeeze(&format!("{place} {}: {}", failure.name, failure.detail));
            return Ok(Some(format!("With the original, this fails: {shown}")));
        }
        if is_red_unnamed {
            return Ok(Some(format!("With the original, the check fails: {}", outcome.last_line)));
        }
    }
    Ok(is_fewer.map(|(before, now)| format!("With the original {before} tests run, and now {now}")))
}
