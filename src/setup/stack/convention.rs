//! What CI does not tell us: tasks with the usual names, and programs that the project has set up.

use std::collections::BTreeSet;

use super::adoption::Adoption;
use super::candidate::{Candidate, Standing};
use super::catalogue::PROGRAMS;
use super::command::Command;
use super::folder::{self, Files, Folder};
use super::part::Part;
use super::program::{Language, Program, Role};
use super::selection::Selection;
use super::workflow::Job;
use super::{clue, pattern, tasks, workspace};

/// Deep enough for `services/billing/api/`.
const MAX_DEPTH: usize = 3;
/// In the order of preference.
const TASKS: &str = "test tests test:unit unit spec vitest jest lint:check check:lint lint:ci lint typecheck type-check \
    check-types check:types test:types types:check lint:types types typing tsc mypy check format:check fmt:check \
    prettier:check check:format check-format format-check test:e2e e2e";
const SIDE_FOLDER: &str =
    r"(?i)(^|/)(tests?|spec|scripts|tools|hack|internal|website|www|\S*-docs|examples?-\S*)(/|$)";
const PYTHON_TESTS: &str = "**/{test*,*_test}.py";
const OTHER_MANIFESTS: [&str; 4] = ["Makefile", "justfile", "deno.json", "mix.exs"];

/// The root, and each folder below it that holds a project of its own.
pub fn project_folders(files: &Files) -> Vec<&str> {
    let manifests: BTreeSet<&str> =
        PROGRAMS.iter().flat_map(|it| it.language.manifests()).copied().collect();
    let is_manifest = |path: &&String| {
        manifests.contains(folder::base_name(path))
            || OTHER_MANIFESTS.contains(&folder::base_name(path))
    };
    let shallow = files
        .paths
        .iter()
        .filter(|path| path.bytes().filter(|it| *it == b'/').count() <= MAX_DEPTH);
    let mut dirs: BTreeSet<&str> =
        shallow.filter(is_manifest).map(|path| folder::parent(path)).collect();
    dirs.retain(|dir| {
        let is_module_of_tests = pattern::is_match("^tests?$", dir) && files.at(dir).has("go.mod");
        // The shell of a React Native or Capacitor app needs Android's SDK, and has only sample tests.
        let app = pattern::capture("^(|.*/)android(/|$)", dir);
        let is_app_shell =
            app.is_some_and(|it| files.at(it.trim_end_matches('/')).has("package.json"));
        is_module_of_tests
            || !(is_app_shell || folder::is_foreign(dir) || pattern::is_match(SIDE_FOLDER, dir))
    });
    dirs.insert("");
    dirs.into_iter().collect()
}

/// The candidates of each task with a usual name, one list a task.
pub fn named_tasks(folder: Folder, job: &Job) -> Vec<Vec<Candidate>> {
    let offered = tasks::offered(folder);
    let named =
        TASKS.split_whitespace().flat_map(|name| offered.iter().filter(move |it| it.0 == name));
    let of_task = |(_, line): &(String, String)| {
        let mut found = candidates_of(line, &offered, folder, job);
        // A formatter that is only ever run to fix files is no check of the project's.
        found.retain(|it| {
            !(it.was_fixer && it.role() == Role::Format) && it.standing != Standing::Incidental
        });
        found
    };
    named.map(of_task).collect()
}

/// The folder's `build` script, if it can be a check. A bundler finds errors that tests and types do not.
pub fn bundling(folder: Folder) -> Vec<Candidate> {
    let offered = tasks::offered(folder);
    let builds = offered.iter().filter(|it| it.0 == "build");
    let found = builds.flat_map(|(_, line)| candidates_of(line, &[], folder, &Job::default()));
    found.filter(|it| it.role() == Role::Build && it.parts[0].language == Language::Node).collect()
}

/// `offered` are the folder's tasks.
fn candidates_of(
    line: &str,
    offered: &[(String, String)],
    folder: Folder,
    job: &Job,
) -> Vec<Candidate> {
    let mut adoption = Adoption::new(folder.files, job);
    let call = |line: &str| Command::in_folder(folder.dir).with_line(line);
    // It is no check, but the tests may read what it writes.
    let find = |name: &&str| offered.iter().find(|it| it.0 == *name);
    if let Some((_, build)) = ["build", "compile"].iter().find_map(find) {
        adoption.candidates(&call(build));
    }
    adoption.candidates(&call(line))
}

pub fn finds_no_test(part: &Part, files: &Files) -> bool {
    let is_of_tests = |file: &str| pattern::is_match("(?i)test|spec", file);
    part.program.is_some_and(|it| it.comes_without_tests)
        && !files.at(&part.dir).matching("**").any(is_of_tests)
}

/// Adds the usual command of each program that is set up in `folder` and that `is_wanted`.
pub fn add_programs(
    folder: Folder,
    job: &Job,
    selection: &mut Selection,
    is_wanted: impl Fn(&Program) -> bool,
) {
    let precedences: BTreeSet<u8> = PROGRAMS.iter().map(|it| it.precedence).collect();
    for precedence in precedences {
        let mut found = Vec::new();
        for program in PROGRAMS.iter().filter(|it| it.precedence == precedence && is_wanted(it)) {
            if is_home_of(program, folder)
                && !selection.serves(program.role, program.language, folder.dir)
                && clue::any(&program.found_by, folder)
                && !has_only_tests_of_others(program, folder, selection)
                && let Some(line) = program.usual_line(folder)
            {
                let start = program.command.split('|').next().unwrap_or_default();
                let line = if program.always_usual { start } else { line };
                found.extend(candidates_of(line, &tasks::offered(folder), folder, job));
            }
        }
        selection.add(found);
    }
}

/// Python's runners also collect the tests of the projects below, which have checks of their own.
fn has_only_tests_of_others(program: &Program, folder: Folder, selection: &Selection) -> bool {
    let is_taken = |file: &str| {
        let path = folder::join(folder.dir, file).unwrap_or_default();
        let mut suites = selection
            .parts()
            .filter(|it| (it.language, it.role) == (program.language, program.role));
        suites.any(|it| {
            it.dir != folder.dir
                && folder::is_within(&it.dir, folder.dir)
                && folder::is_within(&path, &it.dir)
        })
    };
    program.is_python_suite()
        && folder.has_any(PYTHON_TESTS)
        && folder.matching(PYTHON_TESTS).all(is_taken)
}

/// The runner that a task which we could not follow most likely starts.
pub fn likely_runner(folder: Folder, language: Language) -> Option<&'static Program> {
    let runners = PROGRAMS
        .iter()
        .filter(|it| it.role == Role::Tests && it.tool.is_some() && !it.always_usual);
    let mut found: Vec<&Program> = runners
        .filter(|it| {
            [it.language, Language::Other].contains(&language) && clue::any(&it.found_by, folder)
        })
        .collect();
    found.sort_by_key(|it| it.precedence);
    let is_one_language = found.iter().all(|it| it.language == found[0].language);
    found.first().copied().filter(|_| is_one_language)
}

fn is_home_of(program: &Program, folder: Folder) -> bool {
    let manifests = program.language.manifests();
    let is_marked =
        folder.dir.is_empty() || manifests.is_empty() || manifests.iter().any(|it| folder.has(it));
    // The settings at the top of a JavaScript workspace are mostly a base for those of its packages.
    let is_only_a_base =
        program.role == Role::Types && !workspace::members(folder, Language::Node).is_empty();
    let is_crate_of_workspace =
        program.language == Language::Rust && workspace::root_of(folder, Language::Rust).is_some();
    let has_code = program.language != Language::Python || folder.has_any("**/*.py");
    let is_subdirectory = program.language == Language::C
        && folder.and_above().skip(1).any(|it| it.mentions("CMakeLists.txt", "add_subdirectory"));
    is_marked
        && !is_subdirectory
        && has_code
        && !is_crate_of_workspace
        && !(program.language == Language::Node && is_only_a_base)
}
