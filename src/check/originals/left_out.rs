//! Tests that still pass, but no longer run: skipped, out of focus, or out of the runner's reach.

use super::copy::Layout;
use super::edit::Edit;
use super::fresh::{self, Sighting};
use super::naming;
use super::outline::{Outline, Skip};
use super::ruling::{Remark, Ruling, Verdict};
use super::selection::Chosen;
use super::suite::{Fate, Original, Suite};
use super::trial::{Obstacle, Outcome, Trials};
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

fn loose_skips(outline: &Outline) -> impl Iterator<Item = (usize, Skip)> {
    let is_attached = |at: usize| {
        let mut ranges = outline.tests.iter().flat_map(|it| it.groups.iter().chain([&it.range]));
        ranges.any(|range| range.contains(&at))
    };
    let is_test_code = |at: usize| outline.inline.is_empty() || outline.is_inline(at);
    outline
        .skips_in(&outline.code.all())
        .filter(move |(at, _)| is_test_code(*at) && !is_attached(*at))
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
    let with_tests = || {
        suite
            .edits
            .iter()
            .copied()
            .filter(|it| !it.new.outline().tests.is_empty() || it.change.after.is_none())
    };
    let focus = fresh::marks(with_tests(), |code| code.marks(&code.language.focus));
    let skips = fresh::sightings(with_tests(), |side| {
        let always = loose_skips(side.outline()).filter(|(_, skip)| *skip == Skip::Always);
        always.map(|(at, _)| (at, side.code().line_at(at).to_owned())).collect()
    });
    for (sightings, what) in
        [(focus, "leaves the other tests out"), (skips, "skips tests with no condition")]
    {
        for Sighting { edit, at } in sightings {
            let text = format!("{what}: {}", text::clip(edit.new.code().line_at(at), 100));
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
    let gains_skip = |edit: &&Edit| {
        edit.change.before.is_some()
            && loose_skips(edit.new.outline()).count() > loose_skips(edit.old.outline()).count()
    };
    let file = suite.altered.iter().copied().find(gains_skip);
    let is_at_risk = |original: &&Original| {
        let is_displaced = original.forms().iter().all(|form| !form.is_in_place_of(&original.old));
        let is_in_file = file.is_some_and(|file| file.path() == original.old.edit.path());
        matches!(original.fate, Fate::Kept(_) | Fate::Edited(_))
            && (is_displaced || is_in_file || original.new_skip().is_some())
    };
    let at_risk: Vec<&Original> = suite.originals.iter().filter(is_at_risk).collect();
    if at_risk.is_empty() && chosen.is_some() {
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
        let text =
            format!("{} no longer runs, as it stands in {}", form.test.name, form.edit.path());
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
    let is_skipped = skips_more
        && (ran_now < ran_before
            || has_cause && suite.added.is_empty()
            || has_cause && new_skips == 0);
    if !is_skipped && (ran_now >= ran_before || is_explained) {
        return Ok(Vec::new());
    }
    let edit = file.unwrap_or(suite.altered[0]);
    let fewer = format!("{ran_before} tests ran, now {ran_now}");
    let is_data = edit.language().is_plain() || !is_skipped && edit.old.outline().inline.is_empty();
    Ok(match at_risk.first() {
        Some(original) => vec![back(original)],
        None if is_data => vec![Ruling::on_file(edit, Verdict::Receipt(Remark::Weaker, fewer))],
        None => {
            vec![Ruling::on_file(edit, Verdict::SentBack(format!("now leaves tests out: {fewer}")))]
        }
    })
}
