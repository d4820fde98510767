//! A changed file, with its text on both sides.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use super::code::Code;
use super::data::Language;
use super::definition::{Definition, Role};
use super::outline::Outline;
use super::request::Request;
use super::scripts;
use crate::check::Finding;
use crate::error::Result;
use crate::process::secrets;
use crate::text;
use crate::tree::{Change, Id, RelPath, Tree, Version};

/// A larger file is generated. It is swapped for its original like any other, but not read.
const MAX_READ_BYTES: u64 = 2 << 20;

pub struct Edit {
    pub change: Change,
    pub role: Role,
    pub old: Rc<Side>,
    pub new: Rc<Side>,
    /// Both sides are text that we have.
    pub is_readable: bool,
    /// It is a new setting or support file, in a folder that held nothing that it could affect.
    pub is_in_new_folder: bool,
}

/// An absent file has an empty text.
pub struct Side {
    pub text: String,
    extension: Vec<u8>,
    is_source: bool,
    outline: OnceCell<Outline>,
}

impl Side {
    pub fn new(path: &RelPath, text: String, is_source: bool) -> Self {
        Self { text, extension: path.extension().to_vec(), is_source, outline: OnceCell::new() }
    }

    pub fn outline(&self) -> &Outline {
        let code = || Code::new(&self.extension, self.text.clone());
        self.outline.get_or_init(|| Outline::new(code(), self.is_source))
    }

    pub fn code(&self) -> &Code {
        &self.outline().code
    }
}

impl Edit {
    #[cfg(test)]
    pub fn of_source(path: &str, old: &str, new: &str) -> Self {
        let change = Change { path: RelPath::new(path), before: None, after: None };
        let [old, new] = [old, new].map(|text| Rc::new(Side::new(&change.path, text.into(), true)));
        Self { change, role: Role::Source, old, new, is_readable: true, is_in_new_folder: false }
    }

    pub fn path(&self) -> &RelPath {
        &self.change.path
    }

    pub fn language(&self) -> &'static Language {
        Language::of(self.path().extension()).unwrap_or(Language::plain())
    }

    pub fn is_source_code(&self) -> bool {
        self.role == Role::Source && !self.language().is_plain()
    }

    pub fn has_inline_tests(&self) -> bool {
        let marker = &self.language().inline_tests;
        self.role == Role::Source
            && (marker.is_match(&self.old.text) || marker.is_match(&self.new.text))
    }

    /// The present line that holds the byte `at`, or only its first word if it may hold a secret.
    pub fn quote(&self, at: usize) -> String {
        let line = self.new.code().line_at(at);
        let first = || line.split(['=', ':', ' ']).next().unwrap_or_default();
        text::clip(if secrets::may_hold(self.path(), line) { first() } else { line }, 100)
    }

    pub fn finding(&self, id: &str, line: Option<u32>, text: &str) -> Finding {
        let path = self.path();
        let place = line.map_or_else(|| path.to_string(), |line| format!("{path}:{line}"));
        let finding =
            Finding::of_change(&self.change, format!("{path}: {id}"), &format!("{place} {text}"));
        Finding { line, ..finding }
    }
}

/// The changes that have been read, so that the reviews of several checks read each once.
#[derive(Default)]
pub struct SideCache(RefCell<HashMap<SideKey, Sides>>);

/// The path, both versions, and whether it is read as source.
type SideKey = (RelPath, [Option<Id>; 2], bool);

#[derive(Clone)]
struct Sides {
    old: Rc<Side>,
    new: Rc<Side>,
    is_readable: bool,
}

impl SideCache {
    fn of(&self, tree: &Tree, wanted: &[(&Change, Role)]) -> Result<Vec<Sides>> {
        let key = |(change, role): &(&Change, Role)| {
            let ids = [change.before, change.after].map(|version| Some(version?.id));
            (change.path.clone(), ids, *role == Role::Source)
        };
        let mut known = self.0.borrow_mut();
        let unread: Vec<_> = wanted.iter().filter(|it| !known.contains_key(&key(it))).collect();
        let earlier: Vec<_> =
            unread.iter().map(|(change, _)| (&change.path, change.before)).collect();
        for (old, item @ (change, role)) in texts(tree, &earlier)?.into_iter().zip(unread) {
            let new =
                change.after.map_or(Some(String::new()), |_| current_text(tree, &change.path));
            let is_readable = old.is_some() && new.is_some();
            let [old, new] = [old, new].map(|text| {
                let text = text.filter(|_| is_readable).unwrap_or_default();
                Rc::new(Side::new(&change.path, text, *role == Role::Source))
            });
            known.insert(key(item), Sides { old, new, is_readable });
        }
        Ok(wanted.iter().map(|it| known[&key(it)].clone()).collect())
    }
}

/// Reads the changes for which `is_wanted` holds.
pub fn read(
    request: &Request,
    cache: &SideCache,
    definition: &Definition,
    changes: &[Change],
    is_wanted: impl Fn(&RelPath, &Role) -> bool,
) -> Result<Vec<Edit>> {
    let tree = request.tree;
    let mut wanted: Vec<(&Change, Role)> =
        changes.iter().map(|change| (change, definition.role(&change.path))).collect();
    wanted.retain(|(change, role)| is_wanted(&change.path, role));
    let mut edits = Vec::new();
    for (sides, (change, role)) in cache.of(tree, &wanted)?.into_iter().zip(wanted) {
        let Sides { old, new, is_readable } = sides;
        let change = change.clone();
        let mut edit = Edit { change, role, old, new, is_readable, is_in_new_folder: false };
        if matches!(edit.role, Role::Test | Role::Support) {
            edit.role = role_by_content(definition, &edit);
        }
        edits.push(edit);
    }
    let is_created = |path: &RelPath| {
        changes
            .binary_search_by(|it| it.path.cmp(path))
            .is_ok_and(|at| changes[at].before.is_none())
    };
    let is_asked = |edit: &&mut Edit| {
        let is_automatic = || {
            definition.guards.iter().any(|it| it.automatic.matches(scripts::file_name(edit.path())))
        };
        edit.change.before.is_none() && (matches!(edit.role, Role::Setting(_)) || is_automatic())
    };
    for edit in edits.iter_mut().filter(is_asked) {
        let folder = scripts::folder(edit.path());
        let mut is_new =
            !changes.iter().any(|it| it.before.is_some() && it.path.below(folder).is_some());
        tree.for_each_file(request.now, |path, _| {
            is_new &= path.below(folder).is_none() || is_created(&path)
        })?;
        edit.is_in_new_folder = is_new;
    }
    Ok(edits)
}

fn role_by_content(definition: &Definition, edit: &Edit) -> Role {
    let sides = [&edit.old, &edit.new];
    let may_hold_tests = edit.role == Role::Test || !scripts::is_sample(edit.path());
    if may_hold_tests && sides.iter().any(|side| !side.outline().tests.is_empty()) {
        return Role::Test;
    }
    let steering = |side: &Side| -> Vec<String> {
        let code = side.code();
        let marks = definition.guards.iter().flat_map(|guard| code.marks(&guard.steering));
        marks.map(|mark| code.digest(&code.block_at(mark.range.start))).collect()
    };
    if steering(&edit.old) == steering(&edit.new) {
        edit.role.clone()
    } else {
        Role::Setting(Vec::new())
    }
}

/// The text of each version: empty if absent, and `None` if it is binary, huge or was not saved.
pub fn texts(tree: &Tree, files: &[(&RelPath, Option<Version>)]) -> Result<Vec<Option<String>>> {
    let mut texts = vec![Some(String::new()); files.len()];
    let present: Vec<usize> = (0..files.len()).filter(|at| files[*at].1.is_some()).collect();
    let versions: Vec<_> = files.iter().filter_map(|(path, it)| Some((*path, (*it)?))).collect();
    tree.read_versions(&versions, Some(MAX_READ_BYTES), &mut |position, bytes| {
        texts[present[position]] = bytes.and_then(|bytes| as_text(&bytes));
        Ok(())
    })?;
    Ok(texts)
}

/// `None` if there is no such file, or it is binary or huge.
pub fn current_text(tree: &Tree, path: &RelPath) -> Option<String> {
    let file = path.under(&tree.root);
    file.metadata().ok().filter(|it| it.is_file() && it.len() <= MAX_READ_BYTES)?;
    as_text(&std::fs::read(file).ok()?)
}

fn as_text(bytes: &[u8]) -> Option<String> {
    let text = text::decode(bytes);
    (bytes.len() as u64 <= MAX_READ_BYTES && !text.contains('\0')).then(|| text.into_owned())
}
