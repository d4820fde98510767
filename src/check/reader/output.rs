//! Reads a command's whole output, with every tool that may have printed part of it.

use std::path::Path;

use super::failure::Failure;
use super::format::Format;
use super::place::Project;
use super::reading::Reading;
use super::{catalog, scan, tasks};

/// Reads the cleaned stdout and stderr of a command that ran in `dir`.
pub fn read(output: &str, dir: &Path) -> Reading {
    read_tasks(output, dir, true)
}

/// With `guesses`, output that no tool's format explains is searched for `file:line: message`.
fn read_tasks(output: &str, dir: &Path, guesses: bool) -> Reading {
    let mut reading = Reading { dir: dir.to_owned(), ..Reading::default() };
    if output.is_empty() {
        return reading;
    }
    let Some(split) = tasks::split(output, dir) else {
        reading.add(read_tools(output, dir, guesses));
        reading.consider_echoes(output);
        return reading;
    };
    let mut explained = Vec::new();
    for task in &split.tasks {
        let folder = dir.join(&task.folder).components().collect::<std::path::PathBuf>();
        let mut part = Reading { dir: folder.clone(), ..Reading::default() };
        part.add(read_tools(&task.output, &folder, guesses && split.has_failed(task)));
        part.consider_echoes(&task.output);
        if !part.failures.is_empty() {
            explained.push(task);
        }
        reading.add(part.in_package(&task.folder));
    }
    reading.add(read_tools(&split.rest, dir, guesses && explained.is_empty()));
    reading.hides_passes |= split.hides_passes;
    reading.is_up_to_date |= split.is_up_to_date;
    if !reading.failures.is_empty() || !guesses {
        reading.risks.extend(split.risk());
        reading.doubts.extend(split.unexplained(&explained));
    }
    reading.consider_echoes(&split.rest);
    reading
}

fn read_tools(output: &str, dir: &Path, guesses: bool) -> Reading {
    let project = Project::at(dir);
    let mut reading = Reading::default();
    let (vague, distinct): (Vec<_>, Vec<_>) =
        catalog::signed_in(output).partition(|format| format.is_last_resort);
    for format in distinct.iter().copied() {
        let mut part = scan::scan(format, output, &project);
        // What a test prints can look like the start of another tool's run.
        if part.cut_short {
            let others = distinct.iter().filter(|other| !std::ptr::eq(**other, format));
            let outside = others.fold(output.to_owned(), |rest, it| without_runs_of(it, rest));
            part.cut_short = scan::scan(format, &outside, &project).cut_short;
        }
        reading.add(part);
    }
    let last_resorts = vague.into_iter().chain(std::iter::once_with(catalog::file_and_line));
    if guesses && reading.failures.is_empty() && reading.ran.is_none() {
        let mut guessed = last_resorts.map(|format| scan::scan(format, output, &project));
        reading.add(guessed.find(|guess| !guess.failures.is_empty()).unwrap_or_default());
    }
    reading
}

/// Takes out what lies between the start of each of the tool's runs and its totals.
fn without_runs_of(format: &Format, mut output: String) -> String {
    let starts: Vec<_> = format.start.iter().flat_map(|start| start.spans(&output)).collect();
    let summaries = format.totals.as_ref().map(|it| it.summaries(&output)).unwrap_or_default();
    let mut limit = output.len();
    for (start, summary) in starts.iter().zip(&summaries).rev() {
        if start.end <= summary.offset && summary.offset <= limit {
            output.replace_range(start.end..summary.offset, "\n");
            limit = start.start;
        }
    }
    output
}

impl Reading {
    /// What the output says besides naming failures: all that a report needs from it.
    pub fn beside_reports(output: &str, dir: &Path) -> Self {
        read_tasks(output, dir, false)
    }

    /// Adds to the reports' reading what they cannot show: an early stop, a crash, low coverage.
    pub fn consider_printed(&mut self, printed: Self, output: &str) {
        self.dir.clone_from(&printed.dir);
        if self.failures.is_empty() {
            return;
        }
        let reported = self.failures.len();
        if printed.failing_tests().len() > reported {
            self.doubts.push("its output names more failing tests than its report".into());
        }
        if !self.failures.iter().any(Failure::is_fatal) {
            self.failures.extend(printed.failures.into_iter().filter(Failure::is_fatal));
        }
        self.doubts.extend(printed.doubts);
        self.risks.extend(printed.risks);
        self.sources = printed.sources;
        if self.sources.is_empty() {
            self.consider_echoes(output);
        }
    }
}
