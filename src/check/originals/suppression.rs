//! Comments and casts that silence a tool, and stubs.

use super::definition::Definition;
use super::edit::{self, Edit};
use super::fresh::{self, Sighting};
use super::marker::Marker;
use super::request::Request;
use super::ruling::{Remark, Ruling, Verdict};
use crate::error::Result;
use crate::text;

fn new_ones<'a>(edits: &[&'a Edit], marker: &Marker) -> Vec<Sighting<'a>> {
    let matching = edits
        .iter()
        .copied()
        .filter(|it| marker.is_match(&it.new.text) || marker.is_match(&it.old.text));
    fresh::sightings(matching, |side| {
        let code = side.code();
        let is_in_comments = |mark: &super::marker::Mark| code.is_comment(mark.range.start);
        let marks = code.marks_with_comments(marker).into_iter();
        // A cast that a comment merely mentions silences nothing.
        let live =
            marks.filter(|it| !is_in_comments(it) || !code.slice(&it.range).ends_with("any"));
        // What follows names the rules, so a comment that gains one is new.
        let key = |mark: &super::marker::Mark| {
            let rest =
                code.text[mark.range.start..].lines().next().filter(|_| is_in_comments(mark));
            rest.unwrap_or(code.slice(&mark.range)).replace(' ', "")
        };
        live.map(|mark| (mark.range.start, key(&mark))).collect()
    })
}

pub fn rulings<'a>(
    request: &Request,
    definition: &Definition,
    edits: &[&'a Edit],
) -> Result<Vec<Ruling<'a>>> {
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
            let verdict = match silenced(request, edit, at, is_coverage)? {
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
        let is_here = |finding: &&crate::check::Finding| match &finding.path {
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
    let name = String::from_utf8_lossy(super::scripts::file_name(path));
    let mut earlier =
        request.failing_before.iter().filter(|id| !is_coverage && id.contains(&*name));
    Ok(earlier.next().filter(|_| !request.output.contains(&*name)).cloned())
}
