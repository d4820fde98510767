//! Asks each kind of task runner in turn.

use super::task::Task;
use super::{makefile, nox, package_json, rakefile, script_file, shorthand, table, tox};
use crate::setup::stack::command::{Command, line_of, quote};
use crate::setup::stack::folder::Folder;
use crate::setup::stack::launcher;

/// `None` if the command calls no task.
pub fn find(command: &Command, folder: Folder) -> Option<Task> {
    let words = command.words();
    let (runner, arguments) = words.split_first()?;
    match runner.as_str() {
        "npm" | "pnpm" | "yarn" | "bun" => package_json::script(runner, arguments, command, folder),
        "run-s" | "run-p" | "npm-run-all" | "concurrently" => {
            Some(package_json::several(arguments, command, folder))
        }
        "turbo" | "nx" | "lerna" => package_json::orchestrated(runner, arguments, command, folder),
        "make" | "just" => makefile::target(runner, arguments, command, folder),
        "cargo" => shorthand::cargo_alias(arguments, command, folder)
            .or_else(|| shorthand::each_feature(command))
            .or_else(|| table::task(command, folder)),
        "mise" if !command.line.starts_with("mise run ") => {
            table::task(&command.with_line(format!("mise run {}", line_of(arguments))), folder)
        }
        "rails" | "bin/rails" | "./bin/rails" if command.line.ends_with(" test test:system") => {
            shorthand::rails_suites(command)
        }
        "mvn" | "./mvnw" => shorthand::default_goal(arguments, command, folder),
        "nr" => {
            let manager = launcher::package_manager(folder);
            Some(Task::list([command.with_line(format!("{manager} run {}", line_of(arguments)))]))
        }
        "tox" => tox::environment(arguments, command, folder),
        "nox" => nox::session(arguments, command, folder),
        "rake" => rakefile::task(arguments, command, folder),
        _ => table::task(command, folder).or_else(|| script_file::script(&words, command, folder)),
    }
}

/// The name of each task in a folder, with the line that calls it.
pub fn offered(folder: Folder) -> Vec<(String, String)> {
    let mut runners = vec![
        (format!("{} run", launcher::package_manager(folder)), package_json::names(folder)),
        ("make".to_owned(), makefile::names("make", folder)),
        ("just".to_owned(), makefile::names("just", folder)),
    ];
    runners.extend(table::names(folder));
    runners.push(("nox -s".to_owned(), nox::names(folder)));
    runners.push(("cargo".to_owned(), shorthand::cargo_aliases(folder)));
    let mut tasks = Vec::new();
    for (runner, names) in runners {
        tasks.extend(
            names.into_iter().map(|name| (name.clone(), format!("{runner} {}", quote(&name)))),
        );
    }
    if tox::is_set_up(folder) {
        tasks.push(("test".to_owned(), "tox".to_owned()));
    }
    tasks
}
