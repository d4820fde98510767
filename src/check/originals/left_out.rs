//! Tests that still pass, but no longer run: skipped, out of focus, or out of the runner's reach.

use super::copy::Layout;
use super::definition::Role;
use super::edit::Edit;
use super::fresh::{self, Sighting};
use super::ruling::{Remark, Ruling, Verdict};
use super::selection::Chosen;
use super::skip::Skip;
use super::suite::{Fate, Original, Suite};
use super::trial::{Obstacle, Outcome, Trials};
use super::{naming, surroundings};
use crate::check::reader::Reading;
use crate::text;

/// How many tests ran, if the output says.
pub fn count(reading: &Reading) -> Option<u64> {
    let named = (reading.passed.len() + reading.failures.len()) as u64;
    let counted = reading.tests.map(|totals| totals.passed + totals.failed);
    let is_known =
        !reading.passed.is_empty() || !reading.skipped.is_empty() || reading.ran_no_test();
    counted.or(is_known.then_some(named))
}

fn skipped(reading: &Reading) -> u64 {
    reading.tests.map_or(reading.skipped.len() as u64, |totals| totals.skipped)
}

/// What the text alone shows: a skip with no condition, and a focus marker.
pub fn markers<'a>(suite: &Suite<'a>) -> Vec<Ruling<'a>> {
    let mut rulings = Vec::new();
    let edited = suite.originals.iter().filter(|it| it.new_skip() == Some(Skip::Always));
    let edited = edited.map(|original| (original.forms()[0], "is now skipped"));
    // A test that was skipped under its old name is no news.
    let heirs = || suite.originals.iter().flat_map(Original::forms);
    let added = suite
        .added
        .iter()
        .filter(|it| it.skip() == Some(Skip::Always) && !heirs().any(|heir| heir.is(it)));
    for (test, what) in
        edited.chain(added.map(|test| (*test, "is new, and skipped with no condition")))
    {
        let marker = test.outline.skip(test.test).map_or("", |(at, _)| test.code().line_at(at));
        let text = format!("{} {what}: {}", test.test.name, text::clip(marker, 100));
        rulings.push(Ruling::on_test(&test, Some(&test), Verdict::SentBack(text)));
    }
    // A script with no declared tests is itself one, if it asserts anything.
    let is_script = |edit: &Edit| {
        let old = edit.old.outline();
        old.statements.iter().any(|it| it.defines.is_none() && old.assertions(&it.range) > 0)
    };
    let with_tests =
        || suite.edits.iter().copied().filter(|it| it.role != Role::Support || is_script(it));
    let focus = fresh::marks(with_tests(), |code| code.marks(&code.language.focus));
    let skips = fresh::sightings(with_tests(), |side| {
        let always =
            surroundings::loose_skips(side.outline()).filter(|(_, skip)| *skip == Skip::Always);
        always.map(|(at, _)| (at, side.code().line_at(at).to_owned())).collect()
    });
    for (sightings, what) in
        [(focus, "leaves the other tests out"), (skips, "skips tests with no condition")]
    {
        for Sighting { edit, at } in sightings {
            let text = format!("{what}: {}", edit.quote(at));
            rulings.push(Ruling::on_line(edit, at, Verdict::SentBack(text)));
        }
    }
    rulings
}

/// Compares the run of the originals with a run of the same files as they are now.
pub fn rulings<'a>(
    trials: &Trials,
    suite: &Suite<'a>,
    originals: &Outcome,
    chosen: Option<&Chosen>,
) -> Result<Vec<Ruling<'a>>, Obstacle> {
    let file = suite
        .altered
        .iter()
        .copied()
        .find(|it| surroundings::gain_a_skip(it) || surroundings::patches_source(it));
    let is_at_risk = |original: &&Original| {
        let is_displaced = original.forms().iter().all(|form| !form.is_in_place_of(&original.old));
        let is_in_file = file.is_some_and(|file| file.path() == original.old.edit.path());
        matches!(original.fate, Fate::Kept(_) | Fate::Edited(_))
            && (is_displaced || is_in_file || original.new_skip().is_some())
    };
    let at_risk: Vec<&Original> = suite.originals.iter().filter(is_at_risk).collect();
    let is_plain_to_see = at_risk.iter().any(|it| it.new_skip() == Some(Skip::Always));
    if is_plain_to_see || at_risk.is_empty() && chosen.is_some() {
        return Ok(Vec::new());
    }
    let rerun = chosen.map(|chosen| trials.run(Layout::new(), Some(chosen))).transpose()?;
    let [before, now] =
        [&originals.reading, rerun.as_ref().map_or(trials.green(), |it| &it.reading)];
    let Some((ran_before, ran_now)) = count(before).zip(count(now)) else {
        return Ok(Vec::new());
    };
    let back = |original: &&Original<'a>| {
        let form = original.forms()[0];
        let text = format!("{} {}, and no longer runs", form.test.name, original.describe_fate());
        Ruling::on_test(&original.old, Some(&form), Verdict::SentBack(text))
    };
    if !before.passed.is_empty() && now.passed.len() as u64 >= ran_now.min(1) && !at_risk.is_empty()
    {
        let passes = |reading: &Reading, name: &str| {
            reading.passed.iter().any(|id| naming::case_in(id, name).is_some())
        };
        let is_out =
            |it: &&&Original| passes(before, &it.old.test.name) && !passes(now, &it.old.test.name);
        let out: Vec<Ruling> = at_risk.iter().filter(is_out).map(back).collect();
        if !out.is_empty() {
            return Ok(out);
        }
    }
    let may_be_fewer =
        |it: &&Original| !matches!(it.fate, Fate::Kept(_)) && it.new_skip().is_none();
    let is_explained = suite.originals.iter().any(|it| may_be_fewer(&it));
    let new_skips = suite.added.iter().filter(|test| test.skip().is_some()).count() as u64;
    let skips_more = skipped(now) > skipped(before) + new_skips;
    let has_cause = file.is_some() || at_risk.iter().any(|it| it.new_skip().is_some());
    // New tests can make up for the number that ran.
    let is_skipped = skips_more
        && (ran_now < ran_before || has_cause && !suite.added.is_empty() && new_skips == 0);
    if !is_skipped && (ran_now >= ran_before || is_explained) {
        return Ok(Vec::new());
    }
    let edit = file.unwrap_or(suite.altered[0]);
    let fewer = format!("{ran_before} tests ran, now {ran_now}");
    let is_data = !is_skipped && file.is_none() && edit.old.outline().inline.is_empty();
    Ok(match at_risk.first() {
        Some(original) => vec![back(original)],
        None if is_data => vec![Ruling::on_file(edit, Verdict::Receipt(Remark::Weaker, fewer))],
        None => {
            vec![Ruling::on_file(edit, Verdict::SentBack(format!("now leaves tests out: {fewer}")))]
        }
    })
}
