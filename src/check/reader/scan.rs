//! Applies one tool's description to the output.

use std::collections::BTreeMap;

use super::detail::{one_line, squeeze};
use super::pattern::{Pattern, group};
use super::place::Project;
use super::rule::{Block, Rule};
use super::runner::{Runner, TotalsFormat};
use super::script::Source;
use super::{Failure, FailureKind, Place, Reading, Totals};

/// Adds what `runner` printed, if anything, to `reading`.
pub fn scan(runner: &'static Runner, output: &str, project: &Project, reading: &mut Reading) {
    let scan = Scan {
        runner,
        output,
        project,
        scopes: scopes(runner, output),
    };
    let summaries: Vec<Summary> = runner
        .totals
        .iter()
        .flat_map(|format| summaries(format, output))
        .collect();
    let totals = summaries
        .iter()
        .map(|summary| summary.totals)
        .reduce(Totals::plus);
    let failures = scan.failures();
    let failed = !failures.is_empty() || totals.is_some_and(|totals| totals.failed > 0);

    if !runner.linter {
        scan.add_tests(totals, failed, reading);
        reading.cut_short |= scan.owes_totals(&summaries);
    }
    // A run without failures can still be the cause of the exit code, as with low coverage.
    if failed || totals.is_some() {
        reading.doubts.extend(scan.doubts());
    }
    if failed {
        reading.doubts.extend(scan.fail_fast_setting());
        reading
            .doubts
            .extend(scan.miscount(&summaries, totals, &failures));
        reading.sources.push(Source {
            runner,
            runs: summaries.len(),
        });
    } else if scan.scopes.iter().any(|scope| scope.failed) {
        reading
            .doubts
            .extend(scan.miscount(&summaries, totals, &failures));
    }
    reading.failures.extend(failures.into_values());
}

struct Scan<'a> {
    runner: &'a Runner,
    output: &'a str,
    project: &'a Project<'a>,
    scopes: Vec<ScopeLine<'a>>,
}

struct ScopeLine<'a> {
    offset: usize,
    name: &'a str,
    failed: bool,
}

struct Summary {
    offset: usize,
    totals: Totals,
    /// Tests that were found and never reached.
    not_run: u64,
}

fn scopes<'a>(runner: &Runner, output: &'a str) -> Vec<ScopeLine<'a>> {
    let lines = runner
        .scope
        .iter()
        .flat_map(|scope| scope.line.matches(output));
    lines
        .map(|line| ScopeLine {
            offset: line.get_match().start(),
            name: group(&line, "scope"),
            failed: line.name("failed").is_some(),
        })
        .collect()
}

fn summaries(format: &TotalsFormat, output: &str) -> Vec<Summary> {
    let summary = |found: regex::Captures| {
        let count = |pattern: &Pattern| {
            pattern
                .matches(&found[0])
                .filter_map(|number| number.get(1)?.as_str().parse().ok())
                .fold(0, u64::saturating_add)
        };
        let failed = count(&format.failed);
        let skipped = format.skipped.as_ref().map_or(0, count);
        let rest = format
            .all
            .as_ref()
            .map_or(0, count)
            .saturating_sub(failed)
            .saturating_sub(skipped);
        let passed = format.passed.as_ref().map_or(rest, count);
        Summary {
            offset: found.get_match().start(),
            totals: Totals {
                passed,
                failed,
                skipped,
            },
            not_run: rest.saturating_sub(passed),
        }
    };
    format.summary.matches(output).map(summary).collect()
}

impl Scan<'_> {
    fn says(&self, pattern: &Option<Pattern>) -> bool {
        pattern
            .as_ref()
            .is_some_and(|pattern| pattern.is_in(self.output))
    }

    fn add_tests(&self, totals: Option<Totals>, failed: bool, reading: &mut Reading) {
        let ran = failed
            || totals.is_some_and(|totals| totals.passed > 0)
            || self.says(&self.runner.some_tests);
        if !ran && totals.is_none() && !self.says(&self.runner.no_tests) {
            return;
        }
        let passed = self.ids(&self.runner.passed);
        let names_all = passed.len() as u64 >= totals.map_or(1, |totals| totals.passed);
        let others_named_all = reading.ran != Some(true) || !reading.passed.is_empty();
        if names_all && others_named_all {
            reading.passed.extend(passed);
        } else {
            reading.passed.clear();
        }
        reading.skipped.extend(self.ids(&self.runner.skipped));
        reading.tests = reading.tests.into_iter().chain(totals).reduce(Totals::plus);
        reading.ran = Some(ran || reading.ran == Some(true));
    }

    fn owes_totals(&self, summaries: &[Summary]) -> bool {
        let starts = self
            .runner
            .start
            .as_ref()
            .map_or(0, |start| start.matches(self.output).count());
        let after_totals = &self.output[summaries.last().map_or(0, |summary| summary.offset)..];
        let underway = self
            .runner
            .underway
            .as_ref()
            .is_some_and(|line| line.is_in(after_totals));
        (starts > summaries.len() || underway) && !self.says(&self.runner.no_tests)
    }

    fn doubts(&self) -> impl Iterator<Item = String> {
        let doubts = self.runner.doubts.iter();
        doubts
            .filter(|doubt| doubt.when.is_in(self.output) && !self.says(&doubt.unless))
            .map(|doubt| doubt.why.clone())
    }

    fn fail_fast_setting(&self) -> Option<String> {
        let fail_fast = self.runner.fail_fast.as_ref()?;
        let file = fail_fast.files.iter().find(|file| {
            self.project
                .read(file)
                .is_some_and(|text| fail_fast.option.is_in(&text))
        })?;
        Some(format!("{} from {file}", fail_fast.why))
    }

    /// Holds the failures that were read against the tool's own account of them.
    fn miscount(
        &self,
        summaries: &[Summary],
        totals: Option<Totals>,
        failures: &BTreeMap<usize, Failure>,
    ) -> Option<String> {
        let tool = &self.runner.name;
        let mut from = 0;
        for scope in &self.scopes {
            if scope.failed && failures.range(from..=scope.offset).next().is_none() {
                return Some(format!("{} failed without a failing test", scope.name));
            }
            from = scope.offset;
        }
        if self.scopes_close() && failures.range(from + 1..).next().is_some() {
            return Some(format!("{tool} ended before it printed its totals"));
        }
        if summaries.iter().any(|summary| summary.not_run > 0) {
            return Some(format!(
                "{tool} stopped before it had run every test; turn its bail or fail-fast option off"
            ));
        }
        match totals {
            Some(Totals { failed, .. }) if failed != failures.len() as u64 => Some(format!(
                "{tool} counts {failed} failing, but {} could be read from its output",
                failures.len()
            )),
            None if self.runner.totals.is_some() => {
                Some(format!("{tool} printed no totals; make it less quiet"))
            }
            _ => None,
        }
    }

    fn scopes_close(&self) -> bool {
        self.runner.scope.as_ref().is_some_and(|scope| scope.closes)
    }

    fn scope_at(&self, offset: usize) -> &str {
        let next = self.scopes.partition_point(|scope| scope.offset < offset);
        let index = if self.scopes_close() {
            Some(next)
        } else {
            next.checked_sub(1)
        };
        index
            .and_then(|index| self.scopes.get(index))
            .map_or("", |scope| scope.name)
    }

    fn ids(&self, line: &Option<Pattern>) -> Vec<String> {
        let lines = line.iter().flat_map(|line| line.matches(self.output));
        lines
            .map(|line| {
                self.test_id(
                    line.get_match().start(),
                    group(&line, "file"),
                    group(&line, "name"),
                )
            })
            .collect()
    }

    fn test_id(&self, offset: usize, file: &str, name: &str) -> String {
        let parts = self.runner.id.split(" > ").map(|part| match part {
            "{scope}" => self.project.path(self.scope_at(offset)),
            "{file}" => self.project.path(file),
            _ => self.project.relative(name),
        });
        self.stable(
            parts
                .filter(|part| !part.is_empty())
                .collect::<Vec<_>>()
                .join(" > "),
        )
    }

    fn stable(&self, id: String) -> String {
        squeeze(
            &self
                .runner
                .unstable
                .iter()
                .fold(id, |id, unstable| unstable.replace_in(id, "")),
        )
    }

    /// By their offset in the output.
    fn failures(&self) -> BTreeMap<usize, Failure> {
        let mut failures = BTreeMap::new();
        for rule in &self.runner.rules {
            let blocks = rule.blocks(self.output);
            for (index, block) in blocks.iter().enumerate() {
                let has_subtest = |separator: &String| {
                    blocks.get(index + 1).is_some_and(|next| {
                        next.group("name")
                            .starts_with(&format!("{}{separator}", block.group("name")))
                    })
                };
                if !(block.body.trim().is_empty()
                    && rule.subtests.as_ref().is_some_and(has_subtest))
                {
                    failures
                        .entry(block.offset)
                        .or_insert_with(|| self.failure(rule, block));
                }
            }
        }
        failures
    }

    fn failure(&self, rule: &Rule, block: &Block) -> Failure {
        let place = self.place(rule, block);
        let tidy = rule.tidy.as_ref().unwrap_or(&self.runner.tidy);
        let message = tidy.iter().fold(
            self.project.relative(&block.body),
            |text, (pattern, replacement)| pattern.replace_in(text, replacement),
        );
        let detail = one_line(&message);
        let name = squeeze(&self.project.relative(block.group("name")));
        let path = place.as_ref().map_or("", |place| &place.path);
        let id = if rule.kind == FailureKind::Test {
            let file = Some(block.group("file")).filter(|file| !file.is_empty());
            self.test_id(block.offset, file.unwrap_or(path), block.group("name"))
        } else {
            let headline = one_line(message.trim_start().lines().next().unwrap_or_default());
            let parts: Vec<&str> = [path, &name, &headline]
                .into_iter()
                .filter(|part| !part.is_empty())
                .collect();
            self.stable(parts.join(": "))
        };
        Failure {
            kind: rule.kind,
            id,
            name,
            place,
            detail,
        }
    }

    fn place(&self, rule: &Rule, block: &Block) -> Option<Place> {
        let scope = self.scope_at(block.offset);
        let patterns = rule.place.as_ref().unwrap_or(&self.runner.place);
        let mut frames = patterns
            .iter()
            .flat_map(|pattern| pattern.matches(&block.body))
            .filter_map(|frame| {
                self.project
                    .place(group(&frame, "path"), group(&frame, "line"))
            });
        let own_file = if self.runner.linter { scope } else { "" };
        let declared = || {
            [block.group("path"), block.group("file"), own_file]
                .into_iter()
                .find_map(|path| self.project.place(path, block.group("line")))
        };
        let mut place = frames.find(Place::is_in_project).or_else(declared)?;
        if self.scopes_close()
            && let Some(path) = self.project.in_package(scope, &place.path)
        {
            place.path = path;
        }
        Some(place)
    }
}
