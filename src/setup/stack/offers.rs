//! What the jobs of CI offer as checks, and what is left of them in the end.

use std::collections::BTreeSet;

use super::adoption::Adoption;
use super::builds::Builds;
use super::candidate::{Candidate, Standing};
use super::command::Command;
use super::folder::Files;
use super::program::Role;
use super::selection::Selection;
use super::workflow::{Ci, Job};
use super::{coverage, pattern, shell, variables};
use crate::text;

const MOST_LEFT_OUT: usize = 12;
const CHECKING_WORD: &str = r"(?i)^docker|^([^\s-]\S* ){0,3}[^\s-]*(lint|clippy|xtask|\b(check|verify|validate|ci|style|types?|typing)\b)";
const PREPARING_WORD: &str = r"(?i)^cp |gen(erate)?(\b|_)|prepare|setup|build([ :.]|[_-][a-z]+[.-]|$)|copy|extract|download|seed|migrate";
const NEEDED: &str = ", which the tests may need first";

pub struct Offers<'a>(Vec<Offer<'a>>);

struct Offer<'a> {
    job: &'a Job,
    candidates: Vec<Candidate>,
    builds: Builds,
    passed_over: Vec<Command>,
    /// How many of those come before a test.
    before_tests: usize,
}

impl Offer<'_> {
    /// Whether it is a step that is no check here, and that the tests may need.
    fn prepares_tests_with(&self, line: &str) -> bool {
        let mut earlier = self.passed_over.iter().take(self.before_tests);
        earlier.any(|it| {
            it.line == line && (it.is_server() || pattern::is_match(PREPARING_WORD, line))
        })
    }
}

impl<'a> Offers<'a> {
    pub fn of(ci: &'a Ci, files: &Files) -> Self {
        let offer = |job: &'a Job, builds: Builds| {
            let mut adoption = Adoption::new(files, job);
            adoption.writer.builds = builds;
            let mut candidates = Vec::new();
            let mut before_tests = 0;
            for command in &job.commands {
                let so_far = adoption.passed_over.len();
                let found = adoption.candidates(command);
                if found.iter().any(|it| it.role() == Role::Tests) {
                    before_tests = so_far;
                }
                candidates.extend(found);
            }
            Offer {
                job,
                candidates,
                before_tests,
                builds: adoption.writer.builds,
                passed_over: adoption.passed_over,
            }
        };
        let mut offers: Vec<Offer> =
            ci.jobs.iter().map(|it| offer(it, Builds::default())).collect();
        for (position, job) in ci.jobs.iter().enumerate() {
            let is_needed =
                |it: &&Offer| it.job.file == job.file && job.needs.contains(&it.job.name);
            let builder = offers.iter().filter(is_needed).find(|it| !it.builds.scripts.is_empty());
            if let Some(builder) = builder.filter(|_| offers[position].builds.scripts.is_empty()) {
                offers[position] = offer(job, builder.builds.clone());
            }
        }
        Self(offers)
    }

    pub fn has_no_check(&self) -> bool {
        self.main().all(|offer| offer.candidates.is_empty())
    }

    fn main(&self) -> impl Iterator<Item = &Offer<'a>> {
        self.0.iter().filter(|offer| !offer.job.is_sideline)
    }

    pub fn with_standing(&self, standings: &[Standing]) -> Vec<Candidate> {
        let all = self.main().flat_map(|offer| &offer.candidates);
        all.filter(|it| standings.contains(&it.standing)).cloned().collect()
    }

    /// The tasks that we know only by name, but for those that may need what only CI has.
    pub fn named_in_plain_jobs(&self) -> Vec<Candidate> {
        let all = self.main().filter(|it| !it.job.has_services).flat_map(|it| &it.candidates);
        all.filter(|it| it.standing == Standing::Named && !it.is_conditional).cloned().collect()
    }

    pub fn of_sidelines(&self) -> Vec<Candidate> {
        let sidelines = self.0.iter().filter(|offer| offer.job.is_sideline);
        let all = sidelines.flat_map(|offer| &offer.candidates);
        all.filter(|it| it.standing <= Standing::Named).cloned().collect()
    }

    /// A job's compilation, for a project that has nothing better.
    pub fn compilation(&self) -> Option<Candidate> {
        self.main().find_map(|offer| offer.builds.as_check())
    }

    pub fn job_that_runs(&self, regex: &str) -> Option<&'a Job> {
        self.main().map(|offer| offer.job).find(|job| pattern::is_match(regex, &job.lines()))
    }

    /// A command that we could not follow sounds like a check.
    pub fn may_hide_linters(&self) -> bool {
        let mut commands = self.0.iter().flat_map(|offer| &offer.passed_over);
        commands.any(|it| pattern::is_match(CHECKING_WORD, &it.line))
    }

    pub fn may_hide_tests(&self) -> bool {
        let mut commands = self.main().flat_map(|offer| &offer.passed_over);
        commands.any(|it| pattern::is_match(r"[ :'](test|unit)('| |$)", &it.line))
    }

    /// The names of the variables by which the tests reach CI's services.
    pub fn addresses_for_tests(&self, files: &Files) -> BTreeSet<String> {
        let served = self.main().filter(|offer| offer.job.has_services);
        let with_tests = served.filter(|it| it.candidates.iter().any(|it| it.role().is_testing()));
        let commands = with_tests.flat_map(|offer| &offer.job.commands);
        commands.flat_map(|it| variables::addresses(&it.exported, files)).collect()
    }

    /// A line for each command that no check runs.
    pub fn left_out(&self, selection: &Selection) -> Vec<String> {
        let mut offers: Vec<&Offer> = self.main().collect();
        // The workflows that hold checks come first, since the list is cut short.
        offers.sort_by_key(|offer| {
            self.0.iter().all(|it| it.job.file != offer.job.file || it.candidates.is_empty())
        });
        let mut seen: Vec<(String, &String)> = Vec::new();
        let mut lines = Vec::new();
        for offer in offers {
            let unused = offer
                .candidates
                .iter()
                .filter(|it| it.standing != Standing::Incidental && !selection.runs_as_typed(it));
            let unused = unused.map(|it| (with_variables(it), &it.dir));
            for (line, dir) in
                unused.chain(offer.passed_over.iter().map(|it| (as_shown(it), &it.dir)))
            {
                // A matrix gives the same command with many different ends.
                let alike = seen
                    .iter()
                    .filter(|it| start(&it.0).map(str::trim) == start(&line).map(str::trim));
                if alike.count() < 2
                    && !selection.has_step(&line)
                    && !(line.contains("coverage report")
                        && selection.chosen.iter().any(|it| coverage::is_held(&it.run)))
                    && !seen.contains(&(line.clone(), dir))
                {
                    let place = if dir.is_empty() { String::new() } else { format!(" in {dir}") };
                    let need = if offer.prepares_tests_with(&line) { NEEDED } else { "" };
                    let file = &offer.job.file;
                    let shown = format!("`{}`{place} ({file}){need}", text::clip(&line, 100));
                    lines.push(text::printable(&shown));
                    seen.push((line, dir));
                }
            }
        }
        if lines.len() > MOST_LEFT_OUT {
            let more = lines.split_off(MOST_LEFT_OUT - 1).len();
            lines.push(format!("and {more} more"));
        }
        lines
    }
}

/// Code that an interpreter reads from its input goes by the name of its step.
fn as_shown(command: &Command) -> String {
    let line = shell::unfold(&command.line);
    let has_no_name = pattern::is_match(r"^\S+( -)?$", &line)
        && pattern::is_match("^(python|node|ruby|perl|php)", &line);
    if has_no_name && !command.title.is_empty() {
        format!("{line} # {}", command.title)
    } else {
        line
    }
}

/// With those that set it apart from a check of the same command.
fn with_variables(candidate: &Candidate) -> String {
    let variables = candidate.parts[0].variant.iter().filter(|it| pattern::is_match(r"^\w+=", it));
    variables.map(|it| format!("{it} ")).collect::<String>() + &candidate.run
}

fn start(line: &str) -> Option<&str> {
    pattern::capture(r"^(?:uv run )?((?:\S+ ?){1,3})", line)
}
