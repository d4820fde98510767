//! Adds what one tool printed to a reading, and holds it against the tool's own totals.

use std::collections::HashSet;

use super::counts::Summary;
use super::place::Project;
use super::runner::Runner;
use super::script::Source;
use super::transcript::Transcript;
use super::{Failure, Reading, Totals};

pub fn scan(runner: &'static Runner, output: &str, project: &Project, reading: &mut Reading) {
    let run = Run::new(Transcript::new(runner, output, project));
    if !runner.linter {
        run.add_tests(reading);
        reading.cut_short |= run.owes_totals();
    }
    // A run without failures can still be the cause of the exit code, as with low coverage.
    if run.failed() || run.totals.is_some() {
        reading.doubts.extend(run.printed_doubts());
    }
    if run.failed() {
        reading.doubts.extend(run.unaccounted_scope());
        reading.doubts.extend(run.unreached_tests());
        reading.miscounts.extend(run.miscount());
        reading.sources.push(Source {
            runner,
            runs: run.summaries.len(),
            configured_hazard: run.configured_hazard(),
        });
    }
    reading.failures.extend(run.failures.into_iter().map(|(_, failure)| failure));
}

struct Run<'a> {
    text: Transcript<'a>,
    summaries: Vec<Summary>,
    totals: Option<Totals>,
    failures: Vec<(usize, Failure)>,
}

impl<'a> Run<'a> {
    fn new(text: Transcript<'a>) -> Self {
        let format = text.runner.totals.as_ref();
        let summaries = format.map(|format| format.summaries(text.output)).unwrap_or_default();
        let totals = summaries.iter().map(|summary| summary.totals).reduce(Totals::plus);
        let mut failures = text.failures();
        // Runners print a test once for each of its errors, or again in a closing list.
        if !text.runner.linter && totals.is_some_and(|totals| totals.failed < failures.len() as u64)
        {
            let mut seen = HashSet::new();
            failures.retain(|(_, failure)| seen.insert((failure.id.clone(), failure.name.clone())));
        }
        Self { text, summaries, totals, failures }
    }

    fn failed(&self) -> bool {
        !self.failures.is_empty()
            || self.totals.is_some_and(|totals| totals.failed > 0)
            || self.text.scopes.iter().any(|scope| scope.failed)
    }

    fn add_tests(&self, reading: &mut Reading) {
        let Self { text, totals, .. } = self;
        let ran = self.failed()
            || totals.is_some_and(|totals| totals.passed > 0)
            || text.says(&text.runner.some_tests);
        if !ran && totals.is_none() && !text.says(&text.runner.no_tests) {
            return;
        }
        let passed = text.ids(&text.runner.passed);
        let named_all = passed.len() as u64 >= totals.map_or(ran.into(), |totals| totals.passed);
        reading.unnamed_passes |= !named_all;
        reading.passed.extend(passed);
        if reading.unnamed_passes {
            reading.passed.clear();
        }
        reading.skipped.extend(text.ids(&text.runner.skipped));
        reading.tests = reading.tests.into_iter().chain(*totals).reduce(Totals::plus);
        reading.ran = Some(ran || reading.ran == Some(true));
    }

    fn owes_totals(&self) -> bool {
        let Transcript { runner, output, .. } = self.text;
        let starts = runner.start.iter().flat_map(|start| start.spans(output)).count();
        let after_totals = &output[self.summaries.last().map_or(0, |summary| summary.offset)..];
        let underway = runner.underway.as_ref().is_some_and(|line| line.is_in(after_totals));
        (starts > self.summaries.len() || underway) && !self.text.says(&runner.no_tests)
    }

    fn printed_doubts(&self) -> impl Iterator<Item = String> {
        let doubts = self.text.runner.doubts.iter();
        doubts
            .filter(|doubt| doubt.when.is_in(self.text.output) && !self.text.says(&doubt.unless))
            .map(|doubt| doubt.why.clone())
    }

    fn configured_hazard(&self) -> Option<String> {
        let hazard = self.text.runner.hazard.as_ref()?;
        let holds_it = |file: &&String| {
            let settings = self.text.project.read(file);
            settings.is_some_and(|settings| hazard.applies(&settings, self.text.output))
        };
        Some(format!("{} (see {})", hazard.why, hazard.files.iter().find(holds_it)?))
    }

    /// Where a closing line for each package is all the totals that there are.
    fn unaccounted_scope(&self) -> Option<String> {
        if !self.text.scopes_close() {
            return None;
        }
        let mut offsets = self.failures.iter().map(|(offset, _)| *offset).peekable();
        for scope in &self.text.scopes {
            let named =
                std::iter::from_fn(|| offsets.next_if(|&offset| offset < scope.offset)).count();
            if scope.failed && (named == 0 || !scope.finished) {
                return Some(format!("{} ended early or failed outside its tests", scope.name));
            }
        }
        offsets
            .next()
            .map(|_| format!("{} ended before it printed its result", self.text.runner.name))
    }

    fn unreached_tests(&self) -> Option<String> {
        let tool = &self.text.runner.name;
        let stopped = self.summaries.iter().any(|summary| summary.not_run > 0);
        stopped.then(|| {
            format!(
                "{tool} stopped before it had run every test; turn its bail or fail-fast option off"
            )
        })
    }

    fn miscount(&self) -> Option<String> {
        let tool = &self.text.runner.name;
        let format = self.text.runner.totals.as_ref()?;
        let Some(Totals { failed, .. }) = self.totals else {
            return Some(format!("{tool} printed no totals; make it less quiet"));
        };
        let named = self.failures.len() as u64;
        let parents = format.parents.iter().flat_map(|line| line.spans(self.text.output)).count();
        (!(named..=named + parents as u64).contains(&failed)).then(|| {
            format!("{tool} counts {failed} failing, but its output names {named}; use its default reporter, or set `junit`")
        })
    }
}
