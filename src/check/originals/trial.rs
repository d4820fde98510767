//! Runs the check's command in the copy, and remembers each result by the files that gave it.

use std::cell::{Cell, OnceCell, RefCell};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::copy::{self, Content, Files, Layout, ProjectCopy};
use super::definition::{self, Definition};
use super::edit::Edit;
use super::request::Request;
use super::scripts::Scripts;
use super::selection::{self, Chosen};
use super::{build_folder, unfit, variables};
use crate::check::command;
use crate::check::reader::{self, Failure, Reading};
use crate::error::Error;
use crate::policy::CommandLine;
use crate::process::{self, Ending, Job};
use crate::store::{self, Lock};
use crate::text;
use crate::tree::RelPath;

/// Left for the verdict, after the last run.
const MARGIN: Duration = Duration::from_secs(3);
const MOST_RESULTS: usize = 16;

pub enum Obstacle {
    /// Completes "the originals could not be run: ...".
    CannotRun(String),
    Fault(Error),
}

impl From<Error> for Obstacle {
    fn from(error: Error) -> Self {
        Self::Fault(error)
    }
}

impl From<std::io::Error> for Obstacle {
    fn from(error: std::io::Error) -> Self {
        Self::CannotRun(format!("no copy could be made: {error}"))
    }
}

pub struct Outcome {
    pub is_green: bool,
    /// Without the failures that the real run has too, and those that are accepted.
    pub reading: Reading,
    /// Every test was reached, so one that is not among the failures did not fail.
    pub is_complete: bool,
    /// It is red although no failure is named, as with a threshold.
    pub is_red_unnamed: bool,
    pub last_line: String,
}

impl Outcome {
    pub fn fails(&self, failure: &Failure) -> bool {
        self.reading.failures.iter().any(|it| it.id == failure.id)
    }
}

#[derive(Deserialize, Serialize)]
struct Stored {
    is_green: bool,
    output: String,
    /// The JUnit report, if the check has one.
    report: Option<String>,
}

pub struct Trials<'a> {
    pub request: &'a Request<'a>,
    pub definition: &'a Definition<'a>,
    scripts: &'a Scripts,
    edits: &'a [Edit],
    home: PathBuf,
    files: OnceCell<Files>,
    green: OnceCell<Reading>,
    lacks_a_run: Cell<bool>,
    /// The copy is removed before its lock is let go.
    copy: RefCell<Option<(ProjectCopy<'a>, Lock)>>,
}

impl<'a> Trials<'a> {
    pub fn new(
        request: &'a Request,
        definition: &'a Definition,
        scripts: &'a Scripts,
        edits: &'a [Edit],
    ) -> Self {
        let home = request.cache_dir.join(store::file_name(request.check.name.as_bytes()));
        // A review that was killed has left its copy.
        if home.join("copy").exists()
            && let Ok(Some(_lock)) = Lock::acquire(&home.join("lock"), Duration::ZERO)
        {
            copy::remove(&home.join("copy"));
        }
        let copy = RefCell::new(None);
        Self {
            request,
            definition,
            scripts,
            edits,
            home,
            files: OnceCell::new(),
            green: OnceCell::new(),
            lacks_a_run: Cell::new(false),
            copy,
        }
    }

    pub fn lacks_a_run(&self) -> bool {
        self.lacks_a_run.get()
    }

    /// What the real run showed.
    pub fn green(&self) -> &Reading {
        let dir = self.definition.dir.under(&self.request.tree.root);
        self.green.get_or_init(|| reader::read(self.request.output, &dir))
    }

    pub fn files(&self) -> Result<&Files, Error> {
        if let Some(files) = self.files.get() {
            return Ok(files);
        }
        let mut files = Files::new();
        let Request { tree, now, .. } = self.request;
        tree.for_each_file(*now, |path, version| _ = files.insert(path, version))?;
        Ok(self.files.get_or_init(|| files))
    }

    /// Runs the present files with `layout` laid over them: all tests, or the chosen files'.
    pub fn run(&self, mut layout: Layout, chosen: Option<&Chosen>) -> Result<Outcome, Obstacle> {
        let Self { request, definition, .. } = *self;
        let written = definition.run.command.to_string();
        let scripts = || self.scripts.recipes.values().chain([&written]).map(String::as_str);
        if let Some(why) = scripts().find_map(|script| unfit::why(script, &request.tree.root)) {
            return Err(Obstacle::CannotRun(why));
        }
        let files = self.files()?;
        let mut command = definition::naming_passes(definition.run);
        if let Some(chosen) = chosen {
            let is_there = |path: &RelPath| layout.get(path).is_none_or(Option::is_some);
            let selected = selection::command(definition, files, chosen);
            command = selected.filter(|_| chosen.iter().all(is_there)).unwrap_or(command);
            let old =
                self.edits.iter().filter(|it| chosen.contains(it.path())).map(|it| &*it.old.text);
            let tree = request.tree;
            let others =
                selection::without_other_tests(tree, definition, files, chosen, old, scripts());
            layout.extend(others);
        }
        layout.retain(|path, it| it.as_ref().map(Content::id) != files.get(path).map(|now| now.id));
        let laid =
            layout.iter().map(|(path, it)| format!("{path} {:?}", it.as_ref().map(Content::id)));
        let basis = format!(
            "{:?} {command} {} {}",
            definition.run,
            request.env.digest(),
            request.now.files()
        );
        let file = self.home.join("results").join(text::digest(laid.chain([basis])));
        if let Some(stored) = store::read(&file)?.and_then(|it| serde_json::from_slice(&it).ok()) {
            return Ok(self.read(&stored));
        }
        let Some(deadline) = request.deadline else {
            self.lacks_a_run.set(true);
            return Err(Obstacle::CannotRun("nothing may be started".into()));
        };
        let stored = self.start(&command, files, &layout, deadline)?;
        store::write_private(&file, &serde_json::to_vec(&stored).map_err(std::io::Error::from)?)?;
        forget_oldest(&self.home.join("results"));
        Ok(self.read(&stored))
    }

    fn start(
        &self,
        command: &CommandLine,
        files: &Files,
        layout: &Layout,
        deadline: Instant,
    ) -> Result<Stored, Obstacle> {
        let Self { request, definition, .. } = *self;
        let out_of_time = || Obstacle::CannotRun("there was not enough time".into());
        let left = deadline.saturating_duration_since(Instant::now());
        let left = left.checked_sub(MARGIN).ok_or_else(out_of_time)?;
        let last = Instant::now() + left;
        let build = self.home.join("build");
        let mut slot = self.copy.borrow_mut();
        let (copy, _) = match &mut *slot {
            Some(made) => made,
            None => {
                let lock = Lock::acquire(&self.home.join("lock"), left)?.ok_or_else(out_of_time)?;
                let mut values = definition.guards.iter().flat_map(|guard| guard.env.values());
                let times = values.any(|it| it == "{build}").then(|| build.join("times"));
                build_folder::seed(request, definition, &build);
                slot.insert((
                    ProjectCopy::new(request.tree, files, self.home.join("copy"), times)?,
                    lock,
                ))
            }
        };
        copy.arrange(files, layout)?;
        let dir = definition.dir.under(&copy.root);
        let report = definition.run.junit.as_ref().map(|path| dir.join(path));
        report
            .iter()
            .filter(|it| it.starts_with(&copy.root))
            .for_each(|it| _ = fs::remove_file(it));
        let changed = request.changes.iter().map(|change| &change.path);
        let listed = changed.filter(|it| command.takes_files() && request.check.covers(it));
        let arguments: Vec<OsString> = (listed.map(|path| path.under(&copy.root)))
            .filter(|path| path.is_file())
            .map(PathBuf::into_os_string)
            .collect();
        let finished = process::run(&Job {
            argv: &command::argv(command, &arguments),
            dir: &dir,
            env: &variables::in_copy(request, definition, &copy.root, files, &build, last),
            deadline: definition.run.timeout.map_or(last, |limit| last.min(Instant::now() + limit)),
            watch_stdout: definition.run.stdout_empty,
        });
        build_folder::trim(&build);
        let code = match finished.ending {
            Ending::Exited(126 | 127) | Ending::NotStarted(_) => {
                return Err(Obstacle::CannotRun("the command does not start in a copy".into()));
            }
            Ending::Exited(code) => Some(code),
            Ending::Killed => None,
            Ending::TimedOut => return Err(out_of_time()),
            Ending::Interrupted => {
                return Err(Error::new("interrupted before the checks finished").into());
            }
        };
        let is_noisy = definition.run.stdout_empty && finished.output.wrote_stdout;
        let [ours, real] = [&copy.root, &request.tree.root].map(|root| root.to_string_lossy());
        let as_real = |text: String| text.replace(&*ours, &real);
        Ok(Stored {
            is_green: code.is_some_and(|code| definition.run.exit.contains(&code)) && !is_noisy,
            output: as_real(reader::clean(&finished.output.bytes)),
            report: report.and_then(|path| fs::read_to_string(path).ok()).map(as_real),
        })
    }

    fn read(&self, stored: &Stored) -> Outcome {
        let Self { request, definition, .. } = *self;
        let dir = definition.dir.under(&request.tree.root);
        let report =
            stored.report.as_ref().and_then(|it| reader::read_junit(it.as_bytes(), &dir).ok());
        let mut reading = reader::read(&stored.output, &dir);
        if let Some(report) =
            report.filter(|_| reading.tests.is_none() && reading.failures.is_empty())
        {
            reading = report;
        }
        reading.consider_command(&definition.run.command.to_string(), &stored.output);
        let is_red_unnamed =
            !stored.is_green && reading.failures.is_empty() && !reading.ran_no_test();
        let has_finished = reading.tests.is_some() && !reading.cut_short();
        let is_complete = if reading.failures.is_empty() {
            !is_red_unnamed || has_finished
        } else {
            reading.fully_explained().is_ok()
        };
        let known = &self.green().failures;
        reading.failures.retain(|failure| {
            request.accepted.count(&request.check.name, &failure.id) == 0
                && !known.iter().any(|it| it.id == failure.id)
        });
        let lines = || stored.output.lines().rev().map(str::trim).filter(|line| !line.is_empty());
        let telling = lines().take(40).find(|line| {
            ["fail", "error", "threshold"].iter().any(|word| line.to_lowercase().contains(word))
        });
        let last_line =
            text::clip(telling.or_else(|| lines().next()).unwrap_or("it exits non-zero"), 160);
        Outcome { is_green: stored.is_green, reading, is_complete, is_red_unnamed, last_line }
    }
}

fn forget_oldest(dir: &Path) {
    let mut entries: Vec<_> = fs::read_dir(dir).into_iter().flatten().flatten().collect();
    entries.sort_by_cached_key(|entry| entry.metadata().and_then(|it| it.modified()).ok());
    entries.iter().rev().skip(MOST_RESULTS).for_each(|entry| copy::remove(&entry.path()));
}
