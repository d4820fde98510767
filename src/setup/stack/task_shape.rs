//! Whether a task makes a good check as it stands, or is better taken apart.

use super::call::{Call, Followed, Meaning};
use super::folder::Files;
use super::part::Part;
use super::program::Role;
use super::tasks::Kind;
use super::{catalogue, context, pattern};

/// A task of such a name is there to check, whatever else it runs on the way.
const GENERAL: &str =
    "^(ci|checks?|verify|validate|all|qa|coverage|cov|(test|ci|check)[:_-](all|ci|full))$";
/// It runs only what differs from a commit, and so nothing once the work is committed.
const CHOSEN_BY_GIT: &str = r"nx affected| --(affected|since|changed|onlyChanged|changedSince)\b";
const PRODUCING: &str =
    "^(pre|post)?(build|compile|bundle|docs?|gen|release|prepare|publish|pack|size|dist)";

/// It is there to make something, and any check in it is only a step.
pub fn is_producing(task: &Followed) -> bool {
    pattern::is_match(PRODUCING, &task.name)
}

pub fn is_for_checking(call: &Call, task: &Followed, parts: &[Part]) -> bool {
    let has_such_name = |task: &Followed| {
        catalogue::role_of_task(&task.name).is_some() || pattern::is_match(GENERAL, &task.name)
    };
    let is_so_named = has_such_name(task)
        || task.kind == Kind::List
            && task.calls.iter().all(|it| it.task().is_some_and(has_such_name));
    let is_all_known = !call.all().iter().any(|it| it.is_unknown());
    let is_so_named = is_so_named || context::ends_in_tests(call);
    let has_tests = parts.iter().any(|part| part.role == Role::Tests);
    !parts.is_empty() && !is_producing(task) && (is_so_named || is_all_known || has_tests)
}

/// A script that CI gives a value which we cannot work out. Without it, it may work on any folder.
pub fn lacks_an_argument(call: &Call, files: &Files) -> bool {
    let words = call.command.words();
    let reads_one = |script: &String| call.folder(files).mentions(script, r"\$\{?1\}?([^:\w-]|$)");
    call.command.lacks_operands && words.iter().take(2).any(reads_one)
}

/// With `needs_build`, each piece would have to build the project again.
pub fn is_best_whole(call: &Call, task: &Followed, parts: &[Part], needs_build: bool) -> bool {
    let end_to_end = parts.iter().filter(|part| part.role == Role::E2e).count();
    let is_by_git = |it: &&Call| pattern::is_match(CHOSEN_BY_GIT, &it.command.line);
    if (end_to_end > 0 && end_to_end < parts.len()) || call.all()[1..].iter().any(is_by_git) {
        return false;
    }
    match task.kind {
        // Only CI has `nr`, so the script that it stands for is called.
        Kind::List if call.spelling.core.starts_with("nr ") => false,
        Kind::List | Kind::Missing => needs_build,
        // turbo and nx, which know best which packages to run.
        Kind::Script if task.is_orchestrated() => true,
        Kind::Script => needs_build || !is_aggregate(task),
        Kind::Recipe if matches!(steps(task)[..], [only] if is_checking_task(only)) => false,
        Kind::Recipe => {
            parts.iter().all(|it| it.program.is_none()) || prepares_its_tests(call, task, parts)
        }
    }
}

/// A step that we do not know comes before the tests, and they may need it.
fn prepares_its_tests(call: &Call, task: &Followed, parts: &[Part]) -> bool {
    let all = call.all();
    let prepares = |it: &&Call| {
        it.is_unknown()
            || it.command.line.starts_with("make -C ")
                && it.all().iter().all(|it| it.program().is_none())
    };
    let mut inner_tasks = task.calls.iter().filter_map(Call::task);
    all.iter().take_while(|it| it.program().is_none()).any(prepares)
        && parts.iter().all(|part| part.role == Role::Tests)
        && all.iter().all(|it| it.program().is_none() || !it.command.lacks_operands)
        && inner_tasks.all(|it| catalogue::role_of_task(&it.name).is_none())
}

fn steps(task: &Followed) -> Vec<&Call> {
    task.calls.iter().filter(|it| !matches!(it.meaning, Meaning::Harmless)).collect()
}

/// It does nothing but call other checking tasks, each of which makes a better check by itself.
fn is_aggregate(task: &Followed) -> bool {
    let steps = steps(task);
    match steps[..] {
        [only] => only.task().is_some_and(|it| {
            is_aggregate(it) || (it.kind == Kind::List && is_checking_task(only))
        }),
        _ => steps.into_iter().all(is_checking_task),
    }
}

fn is_checking_task(call: &Call) -> bool {
    let Some(task) = call.task().filter(|it| !it.is_build()) else {
        return false;
    };
    if task.kind == Kind::List {
        return task.calls.iter().all(|it| it.task().is_some_and(|inner| !inner.is_build()));
    }
    catalogue::role_of_task(&task.name).is_some()
        || call.all().iter().any(|it| it.program().is_some())
}
