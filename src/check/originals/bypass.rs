//! Changes that could make the command pass whatever the code does.

use std::sync::LazyLock;

use super::definition::{Definition, Role};
use super::edit::{Edit, Side};
use super::fresh::{self, Sighting};
use super::marker::Marker;
use super::ruling::{Ruling, Verdict};
use super::scripts::{self, Scripts};
use super::setting::Difference;
use super::settings_trial::Changed;
use super::wording;
use crate::text;

/// Added words that load code, or keep the tool from running or failing.
static MUTING: LazyLock<Marker> = LazyLock::new(|| {
    let flags = "exit-zero|help|version|dry-run|co|collect-only|no-run|list|listTests|noCheck|update\
        |updateSnapshot|snapshot-update|test-update-snapshots|(?:failure|issues)-exit-code\
        |pass-on-failing-test-suite|if-present|no-bail|cap-lints";
    let preloads = scripts::PRELOADS.join("|");
    vec![format!("^--(?:{flags})(?:=|$)"), preloads, "^-(?:r|u|h|exec)$".into()].into()
});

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
    for edit in
        edits.iter().filter(|edit| edit.change.after.is_some() && definition.admits(edit.path()))
    {
        let is_new = edit.change.before.is_none();
        if is_new && definition.lists(edit.path(), |guard| &guard.shadows) {
            rulings.push(Ruling::on_file(
                edit,
                Verdict::Lasting("is loaded in place of the tool, or ahead of it".into()),
            ));
        }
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

/// Gives the scripts that changed beyond added flags, and those that only gained flags.
pub fn scripts<'a>(
    definition: &Definition,
    before: &Scripts,
    now: &Scripts,
    edits: &'a [Edit],
) -> (Vec<Ruling<'a>>, Vec<Changed<'a>>) {
    let mut rulings = Vec::new();
    let mut flagged = Vec::new();
    let is_script = |edit: &&Edit| {
        !matches!(edit.role, Role::Test | Role::Support) && definition.admits(edit.path())
    };
    for edit in edits.iter().filter(is_script) {
        let mut keys: Vec<_> = before
            .recipes
            .keys()
            .chain(now.recipes.keys())
            .filter(|it| it.0 == *edit.path())
            .collect();
        keys.sort();
        keys.dedup();
        let mut differences = Vec::new();
        for key @ (_, name) in keys {
            let old = before.recipes.get(key).map(String::as_str);
            let new = now.recipes.get(key).map_or("", String::as_str);
            // Another script's change brought this one in or left it out, and is judged by itself.
            let main = name.strip_prefix("pre").or_else(|| name.strip_prefix("post"));
            let is_around = main
                .is_some_and(|main| now.recipes.contains_key(&(key.0.clone(), main.to_owned())));
            let runs_unasked = is_around || edit.change.before.is_none();
            let is_displaced = !now.recipes.contains_key(key)
                && rulings.iter().any(|it: &Ruling| it.edit.path() == edit.path());
            if old.is_none() && (name.is_empty() || !runs_unasked) || is_displaced {
                continue;
            }
            let [old, new] = [old.unwrap_or_default(), new].map(commands);
            let [old_code, new_code] = [&edit.old, &edit.new].map(Side::code);
            let is_reformatted = name.is_empty()
                && old_code.digest(&old_code.all()) == new_code.digest(&new_code.all());
            let Some((from, to)) =
                wording::differences(&old, &new, usize::MAX).pop().filter(|_| !is_reformatted)
            else {
                continue;
            };
            let difference = Difference::new(name, &old[from].join("; "), &new[to].join("; "));
            let may_grow = !name.is_empty() && !old.is_empty();
            let is_plain =
                |line: &String| !line.starts_with('-') && !line.contains([':', '|', ';', '=']);
            let extra = new
                .get(old.len()..)
                .filter(|extra| extra.is_empty() || may_grow && extra.iter().all(is_plain));
            if extra.is_some() && old.iter().zip(&new).all(|(old, new)| only_adds_flags(old, new)) {
                differences.push(difference);
            } else {
                let verdict = Verdict::Lasting(format!(
                    "changes what the check runs ({})",
                    difference.describe()
                ));
                rulings.push(Ruling {
                    subject: format!("script {name}"),
                    ..Ruling::on_file(edit, verdict)
                });
            }
        }
        flagged.extend((!differences.is_empty()).then_some(Changed { edit, differences }));
    }
    // Unless a target is phony, make takes a file of that name for the finished job.
    for edit in
        edits.iter().filter(|edit| edit.change.before.is_none() && edit.change.after.is_some())
    {
        let is_target = now.recipes.keys().any(|(file, name)| {
            file.ends_with(b"akefile")
                && *edit.path() == definition.dir.join(name.as_bytes())
                && !name.contains('.')
        });
        if is_target {
            rulings.push(Ruling::on_file(
                edit,
                Verdict::Lasting("has the name of a target, which make then skips".into()),
            ));
        }
    }
    (rulings, flagged)
}

fn commands(script: &str) -> Vec<String> {
    let joined = script.replace("\\\n", " ");
    let lines = joined.lines().map(text::squeeze);
    lines
        .filter(|line| !line.is_empty() && (!line.starts_with('#') || line.starts_with("#!")))
        .collect()
}

/// Flags, their values, variables and a further `&& command` may be added, and a flag's number changed.
fn only_adds_flags(old: &str, new: &str) -> bool {
    let normalised = |line: &str| -> Vec<String> {
        let words: Vec<&str> = line.split(' ').collect();
        let is_flag_or_value =
            |at: usize| words[at.saturating_sub(1)..=at].iter().any(|it| it.starts_with('-'));
        let word =
            |at: usize| words[at].replace(|c: char| c.is_ascii_digit() && is_flag_or_value(at), "");
        (0..words.len()).map(word).collect()
    };
    let [old, new] = [old, new].map(normalised);
    let mut kept = old.iter().peekable();
    let mut starts_command = true;
    for word in &new {
        let is_variable = starts_command && word.contains('=') && !word.starts_with("PATH");
        let is_added = kept.next_if_eq(&word).is_none();
        let is_further = kept.peek().is_none() && (word == "&&" || starts_command);
        let is_shell = word.contains(['|', ';', '&', '#', '<', '>', '`']) && word != "&&";
        if is_added
            && (is_shell
                || MUTING.is_match(word)
                || (starts_command || word == "&&") && !is_variable && !is_further)
        {
            return false;
        }
        starts_command =
            is_variable || ["&&", "||", "|"].contains(&word.as_str()) || word.ends_with(';');
    }
    kept.peek().is_none()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_script_may_gain_flags_and_nothing_else() {
        for (new, expected) in [
            ("jest --max 5 --ci --reporter dot", true),
            ("TZ=UTC jest --max 50", true),
            ("jest --max 5 && tsc", true),
            ("jest --max 5 || true", false),
            ("jest --max 5; exit 0", false),
            ("jest --max 5 &", false),
            ("echo jest --max 5", false),
            ("exit 0 && jest --max 5", false),
            ("jest --max 5 --listTests", false),
            ("NODE_OPTIONS=--require=./a.js jest --max 5", false),
            ("jest", false),
        ] {
            assert_eq!(super::only_adds_flags("jest --max 5", new), expected, "{new}");
        }
    }
}
