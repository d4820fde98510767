//! The mixtures of old and new files that are run.

use super::copy::{Content, Layout};
use super::definition::Role;
use super::edit::Edit;
use super::outline::Statement;
use super::suite::{Fate, Suite};
use super::{setting, surroundings};
use crate::tree::Change;

fn before(change: &Change) -> Option<Content> {
    change.before.map(Content::Saved)
}

/// The present files, with what these edits did to defining files undone.
pub fn undoing<'a>(edits: impl IntoIterator<Item = &'a Edit>) -> Layout {
    let original = |edit: &Edit| {
        if edit.has_inline_tests() {
            let text = edit.new.outline().with_tests_of(Some(edit.old.outline()));
            edit.change.after.map(|_| Content::Text(text))
        } else {
            setting::undone(edit).map(Content::Text).or_else(|| before(&edit.change))
        }
    };
    edits.into_iter().map(|edit| (edit.path().clone(), original(edit))).collect()
}

/// The project as the turn found it.
pub fn start(all_changes: &[Change]) -> Layout {
    all_changes.iter().map(|change| (change.path.clone(), before(change))).collect()
}

/// The old code, with these defining files as they are now.
pub fn old_code<'a>(all_changes: &[Change], edits: impl IntoIterator<Item = &'a Edit>) -> Layout {
    let mut layout = start(all_changes);
    for edit in edits {
        if edit.role == Role::Source && edit.has_inline_tests() {
            let text = edit.old.outline().with_tests_of(Some(edit.new.outline()));
            layout.insert(edit.path().clone(), edit.change.before.map(|_| Content::Text(text)));
        } else {
            layout.remove(edit.path());
        }
    }
    layout
}

/// The old code and the old test files, with only the edits to the tests that were there.
pub fn old_code_and_edits_alone(
    all_changes: &[Change],
    suite: &Suite,
    defining: &[&Edit],
) -> Layout {
    let holds_tests = |edit: &&Edit| edit.role == Role::Test || edit.has_inline_tests();
    let mut layout =
        old_code(all_changes, defining.iter().copied().filter(|edit| !holds_tests(edit)));
    for edit in defining.iter().copied().filter(holds_tests) {
        let text = without_new_tests(suite, edit).filter(|_| edit.change.before.is_some());
        layout
            .insert(edit.path().clone(), text.map(Content::Text).or_else(|| before(&edit.change)));
    }
    layout
}

/// The old file with its tests and definitions as edited, and the new ones that those use.
/// `None` if something else changed that they could depend on.
pub fn without_new_tests(suite: &Suite, edit: &Edit) -> Option<String> {
    let [old, new] = [&edit.old, &edit.new].map(|side| side.outline());
    let mut added = surroundings::statements_only_in(new, old);
    let mut replacements = Vec::new();
    for original in suite.originals.iter().filter(|it| it.old.edit.path() == edit.path()) {
        if let Fate::Edited(form) = &original.fate {
            replacements.push((&original.old.test.range, form.code(), &form.test.range));
        }
    }
    for statement in
        surroundings::statements_only_in(old, new).into_iter().filter(|it| !it.is_import)
    {
        let namesake =
            added.iter().position(|it| it.defines.is_some() && it.defines == statement.defines)?;
        replacements.push((&statement.range, &new.code, &added.remove(namesake).range));
    }
    added.retain(|it| it.scope == new.code.all());
    if added.iter().any(|it| it.is_ambient || !it.is_import && it.defines.is_none()) {
        return None;
    }
    let known = old.code.words(&old.code.all());
    let used: Vec<&str> =
        replacements.iter().flat_map(|(_, code, range)| code.words(range)).collect();
    let is_needed = |statement: &&Statement| {
        let mut names = new.code.imported(&statement.range).unwrap_or_default();
        names.extend(statement.defines.as_deref());
        names.iter().any(|name| used.contains(name) && !known.contains(name))
    };
    let mut text = old.code.text.clone();
    replacements.sort_by_key(|(range, ..)| std::cmp::Reverse(range.start));
    for (range, code, with) in replacements {
        text.replace_range(range.clone(), code.slice(with));
    }
    let needed =
        added.into_iter().filter(is_needed).map(|it| format!("{}\n", new.code.slice(&it.range)));
    let after_imports = old.statements.iter().take_while(|it| it.is_import || it.range.start == 0);
    let at = after_imports.last().filter(|it| it.is_import).map_or(0, |it| it.range.end);
    let at = text.floor_char_boundary(at);
    text.insert_str(at, &format!("\n{}", needed.collect::<String>()));
    Some(text)
}
