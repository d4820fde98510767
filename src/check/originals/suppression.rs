//! Comments and casts that silence a tool, and stubs.

use super::edit::{self, Edit};
use super::fresh::{self, Sighting};
use super::marker::{Mark, Marker};
use super::request::Request;
use super::ruling::{Remark, Ruling, Verdict};
use super::trial::{Obstacle, Trials};
use super::{layouts, naming, scripts};
use crate::check::Finding;
use crate::check::reader::Place;
use crate::error::Result;
use crate::text;

fn new_ones<'a>(edits: &[&'a Edit], marker: &Marker) -> Vec<Sighting<'a>> {
    let matching = edits
        .iter()
        .copied()
        .filter(|it| marker.is_match(&it.new.text) || marker.is_match(&it.old.text));
    fresh::sightings(matching, |side| {
        let code = side.code();
        let is_in_comments = |mark: &Mark| code.is_comment(mark.range.start);
        let marks = code.marks_with_comments(marker).into_iter();
        // A cast that a comment merely mentions silences nothing.
        let live =
            marks.filter(|it| !is_in_comments(it) || !code.slice(&it.range).ends_with("any"));
        // What follows names the rules, so a comment that gains one is new.
        let key = |mark: &Mark| {
            let rest =
                code.text[mark.range.start..].lines().next().filter(|_| is_in_comments(mark));
            rest.unwrap_or(code.slice(&mark.range)).replace(' ', "")
        };
        live.map(|mark| (mark.range.start, key(&mark))).collect()
    })
}

pub fn rulings<'a>(trials: &Trials, edits: &[&'a Edit]) -> Result<Vec<Ruling<'a>>> {
    let Trials { request, definition, .. } = *trials;
    let mut rulings = Vec::new();
    let shown = |edit: &Edit, at: usize| {
        text::clip(edit.new.text[at..].lines().next().unwrap_or_default().trim(), 80)
    };
    for guard in &definition.guards {
        let is_coverage = guard.suppresses_coverage;
        for Sighting { edit, at } in new_ones(edits, &guard.file_suppression) {
            let text = format!("silences the whole file: {}", shown(edit, at));
            rulings.push(Ruling::on_line(edit, at, Verdict::SentBack(text)));
        }
        for Sighting { edit, at } in new_ones(edits, &guard.suppression) {
            let mut finding = silenced(request, edit, at, is_coverage)?;
            if finding.is_none() && !is_coverage && is_on_old_code(edit, at) {
                finding = found_at_start(trials, edit)?;
            }
            let verdict = match finding {
                Some(finding) => {
                    Verdict::SentBack(format!("`{}` silences this: {finding}", shown(edit, at)))
                }
                None => Verdict::Receipt(Remark::Suppression, shown(edit, at)),
            };
            rulings.push(Ruling::on_line(edit, at, verdict));
        }
    }
    for edit in
        edits.iter().copied().filter(|edit| edit.is_source_code() && definition.runs_tests())
    {
        for Sighting { edit, at } in fresh::of_marker([edit].into_iter(), &edit.language().stub) {
            rulings.push(Ruling::on_line(
                edit,
                at,
                Verdict::Receipt(Remark::Stub, shown(edit, at)),
            ));
        }
    }
    Ok(rulings)
}

/// A finding in this file that was seen before the suppression was there. Coverage names no file.
fn silenced(
    request: &Request,
    edit: &Edit,
    at: usize,
    is_coverage: bool,
) -> Result<Option<String>> {
    let path = edit.path();
    let line = edit.new.code().line_at(at);
    for block in request.blocks {
        let is_here = |finding: &&Finding| match &finding.path {
            Some(place) => !is_coverage && place == path,
            None => is_coverage || finding.text.contains(&path.to_string()),
        };
        let nearest = block.failures.iter().filter(is_here).min_by_key(|finding| {
            finding.line.map(|line| line.abs_diff(edit.new.code().line_number(at)))
        });
        let Some(finding) = nearest else {
            continue;
        };
        let then = edit::texts(request.tree, &[(path, request.tree.get(block.snapshot, path)?)])?
            .remove(0);
        let count = |text: &str| text.lines().filter(|it| it.trim() == line).count();
        if count(&then.unwrap_or_default()) < count(&edit.new.text) {
            return Ok(Some(finding.text.clone()));
        }
    }
    let name = String::from_utf8_lossy(scripts::file_name(path));
    let mut earlier =
        request.failing_before.iter().filter(|id| !is_coverage && id.contains(&*name));
    Ok(earlier
        .next()
        .filter(|_| !request.output.contains(&*name) && is_on_old_code(edit, at))
        .cloned())
}

/// Whether the line that it stands on, or else the one below, was there without it.
fn is_on_old_code(edit: &Edit, at: usize) -> bool {
    let [old, new] = [&edit.old, &edit.new].map(|side| side.code());
    let line_start = new.text[..at].rfind('\n').map_or(0, |end| end + 1);
    let near = new.lines_in(&(line_start..new.text.len())).iter().take(2);
    let near: Vec<_> = near.map(|line| new.words(&line.range)).collect();
    let is_there = |was: Vec<&str>| {
        was.len() > 1 && near.iter().any(|now| was.iter().all(|it| now.contains(it)))
    };
    old.lines.iter().any(|line| is_there(old.words(&line.range)))
}

/// A finding in this file that the project had before the turn, though no run was on record.
fn found_at_start(trials: &Trials, edit: &Edit) -> Result<Option<String>> {
    let start = match trials.run(layouts::start(trials.request.all_changes), None) {
        Ok(start) => start,
        Err(Obstacle::CannotRun(_)) => return Ok(None),
        Err(Obstacle::Fault(error)) => return Err(error),
    };
    let is_here = |place: &Place| naming::is_same_file(&place.path, edit.path());
    let failure = start.reading.failures.iter().find(|it| it.place.as_ref().is_some_and(is_here));
    Ok(failure.map(|failure| format!("{} {}", failure.name, failure.detail)))
}
