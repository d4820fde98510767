//! A first policy: what CI runs, and then by convention whatever is still missing.

use std::collections::BTreeSet;
use std::path::Path;

use super::candidate::{Candidate, Standing};
use super::folder::{C_SOURCES, Files, Folder};
use super::offers::Offers;
use super::part::Part;
use super::program::{Language, Program, Role};
use super::selection::Selection;
use super::workflow::{self, Job};
use super::{
    catalogue, convention, features, lock_files, make_clean, packages, pattern, policy_text,
    pre_commit, python_path, splitting, task_cache, variables, workspace,
};
use crate::error::Result;
use crate::text;

pub struct Proposal {
    /// For example "vitest in web".
    pub stacks: Vec<String>,
    /// `None` where nothing to check is found.
    pub policy: Option<String>,
    /// A line for each command that CI runs and no check does.
    pub left_out: Vec<String>,
    /// The variables by which CI leads its tests to a service, and which no check sets.
    pub addresses: BTreeSet<String>,
}

pub fn propose(root: &Path) -> Result<Proposal> {
    let files = Files::list(root)?;
    let ci = workflow::read(files.at(""));
    let offers = Offers::of(&ci, &files);
    let selection = select(&files, &offers, ci.has_unread_parts);
    let mut left_out = unreadable(files.at(""));
    let elsewhere = ci.unread_workflows.iter().map(|(name, file)| {
        text::printable(&format!("whatever is in {name}, which is in another repository ({file})"))
    });
    left_out.extend(elsewhere);
    left_out.extend(offers.left_out(&selection));
    if !selection.unknown_hooks.is_empty() {
        let hooks = text::list(selection.unknown_hooks.iter().map(|it| format!("`{it}`")), 8);
        left_out.push(text::printable(&format!("pre-commit's {hooks}, which might rewrite files")));
    }

    let split =
        |check: Candidate| splitting::by_package(&check, &files).unwrap_or_else(|| vec![check]);
    let checks = packages::merged(selection.chosen.into_iter().flat_map(split).collect(), &files);
    let mut checks = packages::with_later_packages(checks, &files);
    for check in checks.iter_mut().filter(|it| it.role().is_testing()) {
        let mut env = variables::read_by_code(&check.exported, &files);
        env.append(&mut check.env);
        variables::without_lost_paths(&mut env, files.at(&check.dir));
        check.env = env;
    }
    for check in &mut checks {
        python_path::add_variables(check, &files);
        lock_files::freeze_bundle(check, &files);
    }
    let known: Vec<_> = checks.iter().flat_map(|it| &it.parts).filter_map(Part::name).collect();
    let parts = checks.iter_mut().flat_map(|check| &mut check.parts);
    for part in parts.filter(|part| part.program.is_none() && part.role == Role::Tests) {
        let likely = convention::likely_runner(files.at(&part.dir), part.language);
        part.program = likely.filter(|it| !known.contains(&it.name.as_str()));
    }
    checks.extend(Vec::from_iter(
        checks.iter().filter_map(|it| task_cache::uncached_run(it, &files)),
    ));
    checks.sort_by_key(|check| (check.role(), check.is_second_run, check.dir.clone()));
    make_clean::add_to(&mut checks, &files);
    checks.extend(selection.hooks);

    let mut stacks: Vec<String> = checks.iter().map(title).collect();
    stacks.dedup();
    let policy = (!checks.is_empty()).then(|| policy_text::render(&checks, &files));
    let addresses = offers.addresses_for_tests(&files);
    Ok(Proposal { stacks, policy, left_out, addresses })
}

fn unreadable(root: Folder) -> Vec<String> {
    let files =
        root.matching("{.github/workflows/*.{yml,yaml},.gitlab-ci.yml,.pre-commit-config.yaml}");
    let broken = files.filter(|file| root.document(file).is_null() && root.mentions(file, r"^\w"));
    broken
        .map(|file| text::printable(&format!("whatever is in {file}, which could not be read")))
        .collect()
}

/// Each source in turn, from the most to the least telling.
fn select<'a>(files: &'a Files, offers: &Offers, has_unread_parts: bool) -> Selection<'a> {
    let no_job = Job::default();
    let mut selection = Selection::new(files);
    selection.add(features::condensed(offers.with_standing(&[Standing::Known]), files));
    selection.add(offers.named_in_plain_jobs());
    selection.fill_gaps(offers.with_standing(&[Standing::Named, Standing::Doubtful]));
    let is_ci_known = !selection.chosen.is_empty() && !has_unread_parts;
    let ci = CiView {
        is_known: is_ci_known,
        shows_tests: is_ci_known && selection.parts().any(|it| it.role == Role::Tests),
        shows_all_linters: is_ci_known && !offers.may_hide_linters(),
        has_browser_tests: files.any_workflow_mentions("(?i)e2e|playwright|cypress"),
        builds_unchecked: offers.job_that_runs(r"\bbuild\b").is_some()
            && !selection.runs("tsc")
            && !selection.chosen.iter().any(|it| pattern::is_match(r"\bbuild\S* &&", &it.run)),
    };
    if !ci.is_known {
        // CI may run only on Windows, and its linters have options that no convention would give.
        let mut linters = offers.of_sidelines();
        linters.retain(|it| it.role() == Role::Lint && !it.was_fixer);
        selection.fill_gaps(linters);
    }
    let hook_runner = offers.job_that_runs(r"\b(pre[-_]commit|prek)\b").unwrap_or(&no_job);
    pre_commit::add_checks(files.at(""), hook_runner, &mut selection);

    let mut folders = convention::project_folders(files);
    // What a workspace leaves out is not installed with it, and CI has shown no need of it.
    let members = workspace::members(files.at(""), Language::Node);
    folders.retain(|dir| {
        let is_left_out = files.at(dir).has("package.json") && !members.iter().any(|it| it == dir);
        dir.is_empty() || members.is_empty() || !is_left_out || !ci.is_known
    });
    let may_hide_tests = offers.may_hide_tests();
    let mut doubtful = Vec::new();
    for mut task in folders.iter().flat_map(|dir| convention::named_tasks(files.at(dir), &no_job)) {
        task.retain(|it| ci.admits_task(it));
        task.retain(|it| !(ci.is_known && convention::finds_no_test(&it.parts[0], files)));
        doubtful.extend(task.extract_if(.., |it| it.standing == Standing::Doubtful));
        // The tests that we did find may be only a side suite.
        let is_main_suite =
            |it: &mut Candidate| it.label == "test" && it.standing == Standing::Known;
        selection.add(task.extract_if(.., |it| may_hide_tests && is_main_suite(it)).collect());
        selection.fill_gaps(task);
    }
    let mut incidental = offers.with_standing(&[Standing::Incidental]);
    incidental.retain(|it| !selection.has_step_at_stop(&it.run));
    selection.fill_gaps(incidental);

    // CI takes a Go project's modules in a loop, of which we follow one round.
    let of_go = selection.parts().filter(|part| part.language == Language::Go);
    let in_other_modules: Vec<&str> = of_go.filter_map(|part| part.name()).collect();
    let installers = ["^cmake .*-D(?s:.*)^(ctest|make.* test)", "^cmake .*-D|uv sync|^meson"];
    let installer = installers.iter().find_map(|it| offers.job_that_runs(it)).unwrap_or(&no_job);
    for folder in folders.iter().map(|dir| files.at(dir)) {
        let is_wanted = |it: &Program| {
            ci.admits_program(it, folder) || in_other_modules.contains(&it.name.as_str())
        };
        convention::add_programs(folder, installer, &mut selection, is_wanted);
    }

    if offers.has_no_check() {
        folders.iter().for_each(|dir| selection.fill_gaps(convention::bundling(files.at(dir))));
    }
    doubtful.into_iter().for_each(|task| selection.fill_gaps(vec![task]));
    let mut last_resorts = offers.of_sidelines();
    last_resorts.extend(offers.with_standing(&[Standing::SecondChoice]));
    last_resorts.retain(|it| !it.was_fixer && it.role() != Role::E2e);
    last_resorts.retain(|it| !features::is_check_of_features(it));
    selection.fill_gaps(last_resorts);
    add_compilation(offers, files, &mut selection);
    selection
}

/// CI's own steps, for C code that no check compiles, or where there is no other check.
fn add_compilation(offers: &Offers, files: &Files, selection: &mut Selection) {
    const COMPILES_C: &str = r"\b(c?make|ninja|meson|g?cc|[gc]\+\+|clang\S*)( |$)";
    let Some(check) = offers.compilation() else { return };
    let folder = files.at(&check.dir);
    // A target for the tests mostly leaves out the program's own `main`.
    let compiles_all =
        |run: &str| pattern::is_match(COMPILES_C, run) && !pattern::is_match(r"^make \w+$", run);
    let is_compiled = selection.chosen.iter().any(|it| compiles_all(&it.run));
    // CMake's has a folder of its own, and comes by convention.
    let is_of_c = !check.run.contains("cmake")
        && pattern::is_match(COMPILES_C, &check.run)
        && folder.has_any(C_SOURCES);
    let is_all_there_is =
        selection.chosen.is_empty() && folder.has_any("{GNUmakefile,makefile,Makefile}");
    if is_all_there_is || (is_of_c && !is_compiled) {
        selection.add(vec![check]);
    }
}

/// Where CI is understood, a linter that it does not run may well be red, so conventions add less.
struct CiView {
    is_known: bool,
    shows_tests: bool,
    shows_all_linters: bool,
    /// In any workflow, even one that a change need not pass.
    has_browser_tests: bool,
    /// It builds the project, and checks types in no other way.
    builds_unchecked: bool,
}

impl CiView {
    fn admits_task(&self, task: &Candidate) -> bool {
        match task.role() {
            _ if !self.shows_all_linters => true,
            Role::Tests => true,
            Role::E2e => self.has_browser_tests,
            // A package's type checker is installed with it, unlike one that a Makefile calls.
            Role::Types => {
                task.standing == Standing::Known
                    && pattern::is_match("^(npm|pnpm|yarn|bun|composer) ", &task.run)
            }
            Role::Lint | Role::Format | Role::Build => false,
        }
    }

    fn admits_program(&self, program: &Program, folder: Folder) -> bool {
        // Stray files of Python at the top of another language's project are no suite.
        let is_a_project = program.language.manifests().iter().any(|it| folder.has(it));
        if self.shows_tests && program.is_python_suite() && !is_a_project {
            return false;
        }
        if !program.runs_unseen {
            return program.role == Role::Tests || !self.shows_all_linters;
        }
        let is_built = self.builds_unchecked && folder.mentions("package.json", r#""build"\s*:"#);
        // Such a folder has packages of its own, which few people install.
        let is_of_browser_tests = catalogue::role_of_task(folder.dir) == Some(Role::E2e);
        if self.is_known && is_of_browser_tests {
            return false;
        }
        !self.is_known || is_built || workspace::root_of(folder, Language::Node).is_none()
    }
}

fn title(check: &Candidate) -> String {
    let main = check.parts.iter().find(|part| part.role == check.role());
    let name = main.and_then(|part| part.alias.as_deref().or(part.name())).unwrap_or(&check.label);
    let place = if check.dir.is_empty() { String::new() } else { format!(" in {}", check.dir) };
    text::printable(&format!("{name}{place}"))
}
