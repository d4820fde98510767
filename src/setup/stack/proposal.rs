//! A first policy: what CI runs, and then by convention whatever is still missing.

use std::path::Path;

use super::candidate::{Candidate, Standing};
use super::folder::{Files, Folder};
use super::offers::Offers;
use super::program::{Language, Program, Role};
use super::selection::Selection;
use super::workflow::{self, Job};
use super::{convention, features, packages, pattern, policy_text, pre_commit, workspace};
use crate::error::Result;
use crate::text;

pub struct Proposal {
    /// For example "vitest in web".
    pub stacks: Vec<String>,
    pub policy: String,
    /// A line for each command that CI runs and no check does.
    pub left_out: Vec<String>,
}

/// `None` where nothing to check is found.
pub fn propose(root: &Path) -> Result<Option<Proposal>> {
    let files = Files::list(root)?;
    let ci = workflow::read(files.at(""));
    let offers = Offers::of(&ci, &files);
    let selection = select(&files, &offers, ci.has_unread_parts);
    let left_out = offers.left_out(&selection);

    let split = |check: Candidate| packages::split(&check, &files).unwrap_or_else(|| vec![check]);
    let mut checks =
        packages::merged(selection.chosen.into_iter().flat_map(split).collect(), &files);
    let parts = checks.iter_mut().flat_map(|check| &mut check.parts);
    for part in parts.filter(|part| part.program.is_none() && part.role == Role::Tests) {
        part.program = convention::likely_runner(files.at(&part.dir), part.language);
    }
    checks.sort_by_key(|check| (check.role(), check.dir.clone()));
    checks.extend(selection.hooks);

    let mut stacks: Vec<String> = checks.iter().map(title).collect();
    stacks.dedup();
    let policy = policy_text::render(&checks, &files);
    Ok((!checks.is_empty()).then_some(Proposal { stacks, policy, left_out }))
}

/// Each source in turn, from the most to the least telling.
fn select<'a>(files: &'a Files, offers: &Offers, has_unread_parts: bool) -> Selection<'a> {
    let no_job = Job::default();
    let mut selection = Selection::new(files);
    selection.add(features::united(offers.with_standing(&[Standing::Known])));
    selection.fill_gaps(offers.with_standing(&[Standing::Named, Standing::Doubtful]));
    let is_ci_known = !selection.chosen.is_empty() && !has_unread_parts;
    let ci = CiView {
        is_known: is_ci_known,
        shows_all_linters: is_ci_known && !offers.may_hide_linters(),
        builds_unchecked: offers.job_that_runs(r"\bbuild\b").is_some() && !selection.runs("tsc"),
    };
    let hook_runner = offers.job_that_runs(r"\b(pre[-_]commit|prek)\b").unwrap_or(&no_job);
    pre_commit::add_checks(files.at(""), hook_runner, &mut selection);

    let folders = convention::project_folders(files);
    let mut doubtful = Vec::new();
    for mut task in folders.iter().flat_map(|dir| convention::named_tasks(files.at(dir), &no_job)) {
        task.retain(|it| ci.admits_task(it));
        doubtful.extend(task.extract_if(.., |it| it.standing == Standing::Doubtful));
        selection.fill_gaps(task);
    }
    selection.fill_gaps(offers.with_standing(&[Standing::Incidental]));

    // CI takes a Go project's modules in a loop, of which we follow one round.
    let of_go = selection.parts().filter(|part| part.language == Language::Go);
    let in_other_modules: Vec<&str> = of_go.filter_map(|part| part.name()).collect();
    let installer = offers.job_that_runs("^cmake .*-D|uv sync").unwrap_or(&no_job);
    for folder in folders.iter().map(|dir| files.at(dir)) {
        let is_wanted = |it: &Program| {
            ci.admits_program(it, folder) || in_other_modules.contains(&it.name.as_str())
        };
        convention::add_programs(folder, installer, &mut selection, is_wanted);
    }

    doubtful.into_iter().for_each(|task| selection.fill_gaps(vec![task]));
    let mut last_resorts = offers.of_sidelines();
    last_resorts.extend(offers.with_standing(&[Standing::SecondChoice]));
    last_resorts.retain(|it| !it.was_fixer && it.role() != Role::E2e);
    selection.fill_gaps(last_resorts);
    selection
}

/// Where CI is understood, a linter that it does not run may well be red, so conventions add less.
struct CiView {
    is_known: bool,
    shows_all_linters: bool,
    /// It builds the project, and checks types in no other way.
    builds_unchecked: bool,
}

impl CiView {
    fn admits_task(&self, task: &Candidate) -> bool {
        match task.role() {
            _ if !self.shows_all_linters => true,
            Role::Tests | Role::E2e => true,
            // A package's linters are installed with it, unlike those that a Makefile calls.
            Role::Types | Role::Lint => {
                pattern::is_match("^(npm|pnpm|yarn|bun|composer) ", &task.run)
            }
            Role::Format => false,
        }
    }

    fn admits_program(&self, program: &Program, folder: Folder) -> bool {
        if !program.runs_unseen {
            return program.role == Role::Tests || !self.shows_all_linters;
        }
        let is_built = self.builds_unchecked && folder.mentions("package.json", r#""build"\s*:"#);
        !self.is_known || is_built || workspace::root_of(folder, Language::Node).is_none()
    }
}

fn title(check: &Candidate) -> String {
    let main = check.parts.iter().find(|part| part.role == check.role());
    let name = main.and_then(|part| part.alias.as_deref().or(part.name())).unwrap_or(&check.label);
    let place = if check.dir.is_empty() { String::new() } else { format!(" in {}", check.dir) };
    text::printable(&format!("{name}{place}"))
}
