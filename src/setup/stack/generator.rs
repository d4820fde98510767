//! Code generators whose output git ignores. A check that did not run them would try the old output.

use std::collections::BTreeSet;

use super::call::{Call, Meaning};
use super::catalogue::{COMMANDS, Producer};
use super::folder::Files;
use super::program::Role;

/// Whether it runs such generators, and nothing else.
pub fn only_generates(call: &Call, files: &Files) -> bool {
    let mut steps = call.all();
    let is_idle = |it: &Call| matches!(it.meaning, Meaning::Harmless) && it.hazard(files).is_none();
    steps.retain(|it| it.task().is_none() && !is_idle(it));
    !steps.is_empty() && steps.iter().all(|it| is_generator(it, files))
}

/// The lines of those that it runs.
pub fn lines_in(call: &Call, files: &Files) -> BTreeSet<String> {
    let generators = call.all().into_iter().filter(|it| is_generator(it, files));
    generators.map(|it| it.spelling.core.clone()).collect()
}

/// The line of one that a type check in this call needs, whether or not CI runs it.
pub fn implied_by(call: &Call, files: &Files) -> Option<&'static str> {
    let checks_types = |it: &&Call| {
        it.command.dir == call.command.dir && it.program().is_some_and(|it| it.role == Role::Types)
    };
    call.all().iter().find(|it| checks_types(it))?;
    let implied = COMMANDS
        .generator
        .iter()
        .filter(|it| it.is_implied && it.runs(&it.command, call.folder(files)));
    implied.map(|it| it.command.as_str()).find(|it| !lines_in(call, files).contains(*it))
}

pub fn is_generator(call: &Call, files: &Files) -> bool {
    let is_this = |it: &Producer| it.runs(&call.spelling.core, call.folder(files));
    COMMANDS.generator.iter().any(is_this) && call.hazard(files).is_none()
}
