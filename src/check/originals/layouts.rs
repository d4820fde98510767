//! The mixtures of old and new files that are run.

use super::copy::{Content, Layout};
use super::definition::Role;
use super::edit::Edit;
use super::setting;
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
