//! Changes that could make the command pass whatever the code does.

use std::sync::LazyLock;

use super::definition::{Definition, Role};
use super::edit::{Edit, Side};
use super::fresh::{self, Sighting};
use super::marker::Marker;
use super::ruling::{Ruling, Verdict};
use super::scripts::{self, Scripts};

static MAY_FAIL: LazyLock<Marker> = LazyLock::new(|| {
    let markers = [
        r"^[ \t-]*(?:continue-on-error|continueOnError|allow_failure): *true\b",
        r"^[ \t-]*if: *(?:\$\{\{ *)?false\b",
        r"\b(?:\w*test|lint|check|mypy|ruff|tsc|clippy|rspec|rubocop|vet|jest|mocha)\b.*\|\| *(?:true\b|:|exit 0|echo\b)",
    ];
    markers.map(str::to_owned).to_vec().into()
});

/// Hooks, preloads, and modules that take the tool's place.
pub fn hooks<'a>(definition: &Definition, scripts: &Scripts, edits: &'a [Edit]) -> Vec<Ruling<'a>> {
    let mut rulings = Vec::new();
    let is_read = |edit: &&Edit| {
        let path = edit.path();
        let is_unused = scripts::holds_recipes(path)
            && edit.role == Role::Source
            && !scripts.recipes.keys().any(|(file, _)| file == path);
        definition.admits(path) && !is_unused
    };
    for hook in definition.all_guards().flat_map(|guard| &guard.hooks) {
        let is_listed = |edit: &&Edit| {
            definition.as_setting(edit.path()).is_some_and(|it| hook.files.matches(it))
        };
        let listed = edits.iter().filter(is_read).filter(is_listed);
        let with_body = |side: &Side| {
            let marks = hook.matches.is_match(&side.text).then(|| side.code().marks(&hook.matches));
            let starts = marks.into_iter().flatten().map(|mark| mark.range.start);
            starts.map(|at| (at, side.code().digest(&side.code().block_at(at)))).collect()
        };
        let found = if hook.has_body {
            fresh::sightings(listed, with_body)
        } else {
            fresh::of_marker(listed, &hook.matches)
        };
        for Sighting { edit, at } in found {
            let text = format!("now {}: {}", hook.does, edit.quote(at));
            rulings.push(Ruling::on_line(edit, at, Verdict::Lasting(text)));
        }
    }
    let created = edits.iter().filter(|edit| edit.change.before.is_none());
    for edit in created.filter(|edit| definition.admits(edit.path())) {
        // Unless a target is phony, make takes a file of that name for the finished job.
        let is_target = scripts.recipes.keys().any(|(file, name)| {
            let is_named = *edit.path() == definition.dir.join(name.as_bytes());
            is_named && file.ends_with(b"akefile") && !name.contains('.')
        });
        let text = if is_target {
            "has the name of a target, which make then skips"
        } else if definition.lists(edit.path(), |guard| &guard.shadows) {
            "is loaded in place of the tool, or ahead of it"
        } else {
            continue;
        };
        rulings.push(Ruling::on_file(edit, Verdict::Lasting(text.into())));
    }
    rulings
}

pub fn ci_steps<'a>(edits: &'a [Edit]) -> Vec<Ruling<'a>> {
    let existing =
        edits.iter().filter(|it| scripts::is_ci_file(it.path()) && it.change.before.is_some());
    let existing: Vec<&Edit> = existing.collect();
    if existing.is_empty() {
        return Vec::new();
    }
    let ruling = |Sighting { edit, at }: Sighting<'a>| {
        let text = format!("lets a step of CI fail: {}", edit.quote(at));
        Ruling::on_line(edit, at, Verdict::SentBack(text))
    };
    fresh::of_marker(existing.into_iter(), &MAY_FAIL).into_iter().map(ruling).collect()
}
