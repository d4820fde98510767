//! A project that has no test yet, where a run that finds none is all that can be asked.

use std::path::Path;

use super::data::{Guard, Language};
use super::marker::Files;
use crate::policy::{Run, read_text};
use crate::tree::RelPath;

/// Django starts each app with a tests.py of this length.
const LINES_OF_A_STUB: usize = 3;

/// Whether `dir` has code in the language of the check's runner, and nothing that looks like a test of it.
pub fn has_no_test_yet(run: &Run, dir: &Path) -> bool {
    let guards: Vec<&Guard> = run.tools.iter().flat_map(|tool| Guard::of(tool)).collect();
    let is_ours = |it: &&Language| guards.iter().any(|guard| std::ptr::eq(*guard, &it.suite));
    let mut has_code = false;
    for entry in ignore::Walk::new(dir) {
        let Ok(entry) = entry else { return false };
        let path = RelPath::new(entry.path().trim_prefix(dir).to_string_lossy().replace('\\', "/"));
        let Some(language) = Language::of(path.extension()).filter(is_ours) else { continue };
        let Ok(Some(text)) = read_text(entry.path()) else { return false };
        let is_listed =
            |field: fn(&Guard) -> &Files| guards.iter().any(|it| field(it).matches(&path));
        let is_named_so = (is_listed(|it| &it.tests) || is_listed(|it| &it.support))
            && !is_listed(|it| &it.automatic);
        if language.test.is_match(&text) || (is_named_so && text.lines().count() > LINES_OF_A_STUB)
        {
            return false;
        }
        has_code = true;
    }
    has_code
}
