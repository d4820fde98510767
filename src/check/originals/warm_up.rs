//! Compiles the markers that a review will need, while the stop is waiting for commands anyway.

use std::collections::BTreeSet;

use super::data::{Guard, Language};
use super::definition::Definition;
use crate::policy::Check;
use crate::tree::Change;

/// It only saves time: whatever is not ready when a review needs it is compiled then.
pub fn warm_up<'a>(
    checks: impl Iterator<Item = &'a Check>,
    changes: impl Iterator<Item = &'a Change>,
) {
    let definitions = checks.filter_map(Definition::of);
    let guards: Vec<&'static Guard> = definitions.flat_map(|it| it.guards).collect();
    let extensions: BTreeSet<Vec<u8>> = changes.map(|it| it.path.extension().to_vec()).collect();
    if !guards.is_empty() {
        let _ = std::thread::Builder::new().spawn(move || compile(&guards, &extensions));
    }
}

fn compile(guards: &[&Guard], extensions: &BTreeSet<Vec<u8>>) {
    let runs_tests = guards.iter().any(|guard| guard.suite.is_some());
    for language in extensions.iter().filter_map(|extension| Language::of(extension)) {
        Language::named("shell");
        for guard in guards {
            guard.file_suppression.compile();
            guard.suppression.compile();
        }
        if runs_tests {
            language.stub.compile();
            language.inline_tests.compile();
            language.sniffing.compile();
            language.always_equal.compile();
            let hooks = guards.iter().flat_map(|guard| &guard.hooks);
            hooks.for_each(|hook| hook.matches.compile());
        }
    }
}
