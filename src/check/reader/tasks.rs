//! Output from a task runner such as turbo or `pnpm -r`, taken apart into one text a task.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::Path;
use std::sync::LazyLock;

use regex::Captures;
use serde::Deserialize;

use super::catalog::has_sign;
use super::clean::clean;
use super::hazard::{Hazard, Risk};
use super::pattern::{Pattern, group};
use super::place::Project;

const DATA_FILE: &str = include_str!("task-runners.toml");

/// Its patterns name a task by the groups `package`, a name or a folder, and `task`.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct TaskRunner {
    signs: Vec<String>,
    /// Each starts a task. Later lines that start with the group `prefix` and a colon are the
    /// task's. So are those that follow the heading, unless the group `interleaved` matches.
    /// The group `echo` stays in the task's output.
    headings: Vec<Pattern>,
    /// From here on, lines without a prefix belong to no task.
    end: Option<Pattern>,
    /// Its first group is the file that holds a task's whole output.
    log: Option<Pattern>,
    /// Names a task that failed. With `failed_within`, only inside a match of that.
    failed: Vec<Pattern>,
    failed_within: Option<Pattern>,
    /// Says that a task succeeded whose output is not shown.
    hidden: Option<Pattern>,
    /// Its first group counts the tasks that succeeded, shown or not.
    succeeded: Option<Pattern>,
    /// Says that a task did not have to run.
    cached: Option<Pattern>,
    /// Its `option` is searched for in the output.
    hazard: Option<Hazard>,
}

#[derive(Deserialize)]
struct DataFile {
    runner: Vec<TaskRunner>,
}

static TASK_RUNNERS: LazyLock<DataFile> = LazyLock::new(|| crate::policy::built_in(DATA_FILE));

/// The strings on the data file's `signs` lines, taken without the cost of parsing it.
fn signs() -> impl Iterator<Item = &'static str> {
    let lines = DATA_FILE.lines().filter(|line| line.starts_with("signs = ["));
    lines.flat_map(|line| line.split('\'').skip(1).step_by(2))
}

#[derive(Debug, Default)]
pub struct Task {
    package: String,
    name: String,
    /// Relative to the command's directory. Empty for that directory, or if it is not known.
    pub folder: String,
    pub output: String,
}

impl Task {
    /// One of the two may name the package and the other its folder, or leave out the task.
    fn is(&self, other: &Self) -> bool {
        let same_folder = !self.folder.is_empty() && self.folder == other.folder;
        (self.package == other.package || same_folder)
            && (self.name == other.name || other.name.is_empty())
    }
}

pub struct Split {
    pub tasks: Vec<Task>,
    /// The lines of no task.
    pub rest: String,
    pub hides_passes: bool,
    pub is_up_to_date: bool,
    /// As the task runner lists them, without their output.
    failed: Vec<Task>,
    hazard: Option<&'static Hazard>,
}

impl Split {
    pub fn has_failed(&self, task: &Task) -> bool {
        self.failed.iter().any(|failed| task.is(failed))
    }

    /// That the task runner left tasks out once one had failed.
    pub fn risk(&self) -> Option<Risk> {
        self.hazard.map(|hazard| Risk { hazard, tool: None, why: hazard.why.clone() })
    }

    /// A task that failed and is not among those whose failures were read.
    pub fn unexplained(&self, explained: &[&Task]) -> Option<String> {
        let task = self.failed.iter().find(|failed| !explained.iter().any(|it| it.is(failed)))?;
        let label = format!("{} {}", task.package, task.name);
        Some(format!("`{}` failed too, and its output names no failure", label.trim()))
    }
}

/// `None` unless a task runner printed the output.
pub fn split(output: &str, dir: &Path) -> Option<Split> {
    if !has_sign(output, signs()) {
        return None;
    }
    let project = Project::at(dir);
    let packages = Packages { project: &project, folders: OnceCell::new() };
    let signed = TASK_RUNNERS.runner.iter().filter(|runner| has_sign(output, &runner.signs));
    signed.map(|runner| runner.split(output, &packages)).find(|split| {
        let is_elsewhere = |task: &Task| !task.folder.is_empty();
        split.hides_passes
            || split.hazard.is_some()
            || !split.failed.is_empty()
            || split.tasks.iter().any(is_elsewhere)
    })
}

impl TaskRunner {
    fn split(&'static self, output: &str, packages: &Packages) -> Split {
        let (mut tasks, rest) = self.sort_lines(output, packages);
        for task in &mut tasks {
            // Without its log, a failing task names no failure, and so is never excused.
            let named = self.log.as_ref().and_then(|log| log.matches(&task.output).last());
            if let Some(log) = named.and_then(|named| packages.project.read(&named[1]).ok()?) {
                task.output = clean(log.as_bytes());
            }
        }
        let lists = match &self.failed_within {
            Some(list) => list.spans(output).map(|span| &output[span]).collect(),
            None => vec![output],
        };
        let named = |list| self.failed.iter().flat_map(move |failed| failed.matches(list));
        let failed: Vec<Task> =
            lists.into_iter().flat_map(named).map(|it| packages.task(&it)).collect();
        let says = |pattern: &Option<Pattern>| pattern.as_ref().is_some_and(|it| it.is_in(output));
        let counts = self.succeeded.iter().flat_map(|succeeded| succeeded.matches(output));
        let succeeded =
            counts.filter_map(|count| count[1].parse().ok()).fold(0, usize::saturating_add);
        let shown = tasks.iter().filter(|task| !task.output.trim().is_empty()).count();
        Split {
            hides_passes: says(&self.hidden) || succeeded > shown.saturating_sub(failed.len()),
            is_up_to_date: says(&self.cached),
            hazard: self.hazard.as_ref().filter(|hazard| hazard.is_set_in(output, output)),
            tasks,
            rest,
            failed,
        }
    }

    fn sort_lines(&self, output: &str, packages: &Packages) -> (Vec<Task>, String) {
        let headings = self.headings.iter().flat_map(|heading| heading.matches(output));
        let headings: HashMap<usize, Captures> =
            headings.map(|heading| (heading.get_match().start(), heading)).collect();
        let ends: Vec<usize> =
            self.end.iter().flat_map(|end| end.spans(output)).map(|span| span.start).collect();
        let mut tasks: Vec<Task> = Vec::new();
        let mut rest = String::new();
        let mut by_prefix: HashMap<&str, usize> = HashMap::new();
        let mut current = None;
        let mut offset = 0;
        while let Some(line) = output[offset..].split_inclusive('\n').next() {
            let prefixed = line.match_indices(':').take(8).filter_map(|(colon, _)| {
                let text = &line[colon + 1..];
                let text = text.strip_prefix(' ').or((text == "\n").then_some(text))?;
                Some((*by_prefix.get(&line[..colon])?, text))
            });
            if let Some(heading) = headings.get(&offset) {
                let mut task = packages.task(heading);
                task.output = format!("{}\n", group(heading, "echo"));
                by_prefix.extend(heading.name("prefix").map(|it| (it.as_str(), tasks.len())));
                current = heading.name("interleaved").is_none().then_some(tasks.len());
                tasks.push(task);
                let end = heading.get_match().end();
                offset = output[end..].find('\n').map_or(output.len(), |more| end + more + 1);
                continue;
            }
            if ends.binary_search(&offset).is_ok() {
                current = None;
            }
            match prefixed.last().or(current.map(|index| (index, line))) {
                Some((index, text)) => tasks[index].output.push_str(text),
                None => rest.push_str(line),
            }
            offset += line.len();
        }
        (tasks, rest)
    }
}

/// The packages below the command's directory.
struct Packages<'a> {
    project: &'a Project<'a>,
    /// Each folder with its package's name.
    folders: OnceCell<Vec<(String, String)>>,
}

impl Packages<'_> {
    fn task(&self, named: &Captures) -> Task {
        let package = group(named, "package").trim();
        Task {
            package: package.to_owned(),
            name: group(named, "task").to_owned(),
            folder: self.folder(package).unwrap_or_default(),
            output: String::new(),
        }
    }

    fn folder(&self, package: &str) -> Option<String> {
        if matches!(package, "" | ".") || self.project.json("package.json")["name"] == package {
            return None;
        }
        let folders = self.folders.get_or_init(|| self.project.packages());
        let named = folders.iter().find(|(_, name)| name == package);
        // pnpm prints the folder, and shortens a long one from the left.
        let ending = package.strip_prefix("...");
        let is_meant = |folder: &str| ending.map_or(folder == package, |it| folder.ends_with(it));
        let found = named.or_else(|| folders.iter().find(|(folder, _)| is_meant(folder)));
        found.map(|(folder, _)| folder.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_data_file_is_valid_and_its_signs_are_found_without_parsing() {
        let parsed: Vec<&String> = TASK_RUNNERS.runner.iter().flat_map(|it| &it.signs).collect();
        assert_eq!(signs().collect::<Vec<_>>(), parsed);
    }
}
