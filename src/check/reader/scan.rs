//! Reads what one tool printed, and holds it against the tool's own totals.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashSet};

use super::counts::{Summary, Totals};
use super::failure::Failure;
use super::format::Format;
use super::hazard::Risk;
use super::pattern::group;
use super::place::Project;
use super::reading::{Reading, Source};
use super::transcript::Transcript;

pub fn scan(format: &'static Format, output: &str, project: &Project) -> Reading {
    let mut repaired = Cow::Borrowed(output);
    for (pattern, replacement) in &format.repair {
        if pattern.is_in(&repaired) {
            repaired = Cow::Owned(pattern.replace_in(repaired.into_owned(), replacement));
        }
    }
    let run = Run::new(Transcript::new(format, &repaired, project));
    let mut reading = Reading::default();
    if !format.linter {
        run.add_tests(&mut reading);
        reading.cut_short = run.owes_totals();
        reading.silent_file = run.silent_file(&reading.passed);
        reading.is_up_to_date = run.text.says(&format.up_to_date);
    }
    // A run without failures can still be the cause of the exit code, as with low coverage.
    if run.failed() || run.totals.is_some() {
        reading.doubts.extend(run.printed_doubts());
    }
    if run.failed() {
        reading.doubts.extend(run.unaccounted_scope());
        reading.doubts.extend(run.unreached_tests());
        reading.doubts.extend(run.unfinished_file());
        reading.miscounts.extend(run.miscount());
        reading.risks = run.configured_risks();
        reading.sources.push(Source { format, runs: run.summaries.len() });
    }
    reading.failures = run.failures.into_iter().map(|(_, failure)| failure).collect();
    reading
}

struct Run<'a> {
    text: Transcript<'a>,
    summaries: Vec<Summary>,
    totals: Option<Totals>,
    failures: Vec<(usize, Failure)>,
}

impl<'a> Run<'a> {
    fn new(text: Transcript<'a>) -> Self {
        let format = text.format.totals.as_ref();
        let summaries = format.map(|format| format.summaries(text.output)).unwrap_or_default();
        let totals = summaries.iter().map(|summary| summary.totals).reduce(Totals::plus);
        let mut failures = text.failures();
        // Runners print a test once for each of its errors, or again in a closing list.
        if !text.format.linter && totals.is_some_and(|totals| totals.failed < failures.len() as u64)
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
            || text.says(&text.format.some_tests);
        if !ran && totals.is_none() && !text.says(&text.format.no_tests) {
            return;
        }
        let passed = text.ids(&text.format.passed);
        let named_all = passed.len() as u64 >= totals.map_or(ran.into(), |totals| totals.passed);
        reading.tests_run = self.tests_run(passed.len());
        reading.unnamed_passes = !named_all;
        if named_all {
            reading.passed = passed;
        }
        reading.skipped = text.ids(&text.format.skipped);
        reading.tests = *totals;
        reading.ran = Some(ran);
        reading.is_silent_when_green = text.format.is_silent_when_green;
    }

    fn tests_run(&self, named_passes: usize) -> u64 {
        let Some(counted) = self.summaries.iter().map(|it| it.run).reduce(u64::saturating_add)
        else {
            // `go test -v` has no totals, but names every test.
            let failed = if named_passes > 0 { self.failures.len() } else { 0 };
            return (named_passes + failed) as u64;
        };
        let again = self.failures.iter().filter(|(_, failure)| failure.is_counted_again);
        counted.saturating_sub(again.count() as u64)
    }

    fn owes_totals(&self) -> bool {
        let Transcript { format, output, .. } = self.text;
        let starts = format.start.iter().flat_map(|start| start.spans(output)).count();
        let after_totals = &output[self.summaries.last().map_or(0, |summary| summary.offset)..];
        let underway = format.underway.as_ref().is_some_and(|line| line.is_in(after_totals));
        (starts > self.summaries.len() || underway) && !self.text.says(&format.no_tests)
    }

    fn printed_doubts(&self) -> impl Iterator<Item = String> {
        let doubts = self.text.format.doubts.iter();
        doubts
            .filter(|doubt| doubt.when.is_in(self.text.output) && !self.text.says(&doubt.unless))
            .map(|doubt| doubt.why.clone())
    }

    fn configured_risks(&self) -> Vec<Risk> {
        let Transcript { format, output, project, .. } = self.text;
        let risks = format.hazards.iter().filter_map(|hazard| {
            let why = format!("{} (see {})", hazard.why, hazard.configured_in(project, output)?);
            Some(Risk { hazard, tool: format.command.as_ref(), why })
        });
        risks.collect()
    }

    /// Node lists a file as one passing test if it exits with 0 before its first test.
    fn silent_file(&self, passed: &[String]) -> Option<String> {
        let declaration = self.text.format.declaration.as_ref()?;
        let is_silenced = |source: String| {
            let is_unconditional =
                |test: regex::Captures| !test[0].trim_start_matches('\n').starts_with([' ', '\t']);
            // A file may skip itself on purpose.
            let skips = source.contains("process.exit") || source.contains(") return");
            !skips && declaration.matches(&source).any(is_unconditional)
        };
        let mut files = passed.iter().filter(|name| name.ends_with("js") || name.ends_with("ts"));
        files
            .find(|file| self.text.project.read(file).ok().flatten().is_some_and(is_silenced))
            .cloned()
    }

    /// A file with a failing test, whose last test the output never mentions.
    fn unfinished_file(&self) -> Option<String> {
        let Transcript { format, output, project, .. } = self.text;
        let declaration = format.declaration.as_ref()?;
        let files: BTreeSet<&String> =
            self.failures.iter().filter_map(|(_, failure)| failure.paths.first()).collect();
        let unescaped = output.replace('\\', "");
        files.into_iter().find_map(|file| {
            let Ok(source) = project.read(file) else {
                return Some(format!("{file} cannot be read"));
            };
            let source = source?;
            let name = group(&declaration.matches(&source).last()?, "name");
            (!unescaped.contains(name)).then(|| {
                format!("{file} ended before its test `{name}` ran, perhaps through process.exit")
            })
        })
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
            .map(|_| format!("{} ended before it printed its result", self.text.format.name))
    }

    fn unreached_tests(&self) -> Option<String> {
        let tool = &self.text.format.name;
        let stopped = self.summaries.iter().any(|summary| summary.not_run > 0);
        stopped.then(|| {
            format!(
                "{tool} stopped before it had run every test; turn its bail or fail-fast option off"
            )
        })
    }

    fn miscount(&self) -> Option<String> {
        let tool = &self.text.format.name;
        let format = self.text.format.totals.as_ref()?;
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
