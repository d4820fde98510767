//! A command, followed through the project's scripts down to the programs that it runs.

use super::catalogue::{self, COMMANDS, Spelling};
use super::command::Command;
use super::folder::{self, Files, Folder};
use super::program::{Hazard, Language, Program};
use super::tasks::{self, Kind};
use super::{overwriting, pattern, variables};

/// Scripts may call each other in circles, or fan out without end.
const MAX_DEPTH: usize = 12;
const MAX_CALLS: usize = 5000;

/// An option that does what `cd` would.
const FOLDER_OPTION: &str = r"^(?<start>(?:cargo|uv|poetry|go|pixi)(?: \S+)*?) (?:--manifest-path|--directory|-C)[= ](?<dir>\S+)(?<end>.*)";

pub struct Call {
    pub command: Command,
    pub spelling: Spelling,
    pub meaning: Meaning,
}

pub enum Meaning {
    Check(&'static Program),
    Task(Followed),
    Harmless,
    Hazard(Hazard),
    Unknown,
}

pub struct Followed {
    pub name: String,
    pub kind: Kind,
    pub launched_as: Language,
    pub calls: Vec<Call>,
}

impl Followed {
    pub fn is_build(&self) -> bool {
        pattern::is_match("^(build|compile|bundle)", &self.name)
    }

    /// turbo, nx or lerna runs it, in each package that has it.
    pub fn is_orchestrated(&self) -> bool {
        self.kind == Kind::Script && self.launched_as == Language::Node
    }

    /// Generated code and a `dist` folder may be kept in git.
    fn may_rewrite(&self, folder: Folder) -> bool {
        let is_generator = pattern::is_match(
            r"^(gen|generate|codegen|manifests|update|fix|format|fmt)\b|[:_-](fix|write|update)$",
            &self.name,
        );
        let only_checks = pattern::is_match("check|verify", &self.name);
        let mut unknown = self.calls.iter().flat_map(Call::all).filter(|it| it.is_unknown());
        let may_write_anywhere = |it: &Call| {
            !overwriting::names_an_unkept_output(&it.spelling.core, it.folder(folder.files))
        };
        (is_generator && !only_checks && unknown.any(may_write_anywhere))
            || (self.is_build() && folder.has_folder("dist"))
    }
}

impl Call {
    pub fn follow(command: Command, files: &Files) -> Self {
        Follower { files, callers: Vec::new(), calls_left: MAX_CALLS }.follow(command)
    }

    pub fn folder<'a>(&'a self, files: &'a Files) -> Folder<'a> {
        files.at(&self.command.dir)
    }

    /// It may run in a folder that an earlier step makes.
    pub fn nearest_folder<'a>(&'a self, files: &'a Files) -> Folder<'a> {
        self.folder(files).and_above().find(|it| it.exists()).unwrap_or(files.at(""))
    }

    /// This call and all those below it, in the order that they start.
    pub fn all(&self) -> Vec<&Self> {
        let below = self.task().into_iter().flat_map(|task| &task.calls).flat_map(Self::all);
        std::iter::once(self).chain(below).collect()
    }

    pub fn task(&self) -> Option<&Followed> {
        if let Meaning::Task(task) = &self.meaning { Some(task) } else { None }
    }

    pub fn program(&self) -> Option<&'static Program> {
        if let Meaning::Check(program) = self.meaning { Some(program) } else { None }
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self.meaning, Meaning::Unknown)
    }

    /// Of this call alone.
    pub fn hazard(&self, files: &Files) -> Option<Hazard> {
        let updates_snapshots = self.task().is_none()
            && self.command.variables.iter().any(variables::updates_snapshots);
        if updates_snapshots
            || overwriting::changes_kept_files(
                &self.command,
                &self.spelling.core,
                self.folder(files),
            )
        {
            return Some(Hazard::Rewriting);
        }
        match self.meaning {
            Meaning::Task(ref task) => {
                task.may_rewrite(self.folder(files)).then_some(Hazard::Rewriting)
            }
            Meaning::Check(program) => program.hazard(&self.spelling.core, self.folder(files)),
            Meaning::Hazard(hazard) => Some(hazard),
            _ => None,
        }
    }

    /// It only checks, it ends, and a failure of any of its checks fails it.
    pub fn is_safe(&self, files: &Files) -> bool {
        self.all().iter().all(|call| {
            let hides_failure = call.command.may_fail && !matches!(call.meaning, Meaning::Harmless);
            let is_missing = call.task().is_some_and(|task| task.kind == Kind::Missing);
            call.hazard(files).is_none() && !hides_failure && !is_missing
        })
    }
}

struct Follower<'a> {
    files: &'a Files,
    /// The folder and line of each task that leads here.
    callers: Vec<(String, String)>,
    calls_left: usize,
}

impl Follower<'_> {
    fn follow(&mut self, mut command: Command) -> Call {
        command = in_its_folder(command, self.files);
        if let Some(package) = cargo_package(&command, self.files) {
            command.dir = package;
        }
        let spelling = Spelling::of(&command.line, self.files.at(&command.dir));
        command.lacks_operands |= pattern::is_match("^(xargs|find .* -exec) ", &command.line);
        let meaning = self.meaning(&command.with_line(&spelling.core));
        Call { command, spelling, meaning }
    }

    fn meaning(&mut self, command: &Command) -> Meaning {
        let place = (command.dir.clone(), command.line.clone());
        if self.callers.contains(&place) {
            return Meaning::Harmless;
        }
        if self.calls_left == 0 || self.callers.len() == MAX_DEPTH {
            // What we could not follow might do anything.
            return Meaning::Hazard(Hazard::Setup);
        }
        self.calls_left -= 1;
        if pattern::is_match(&COMMANDS.asking, &command.line) {
            return Meaning::Harmless;
        }
        if let Some(task) = tasks::find(command, self.files.at(&command.dir)) {
            self.callers.push(place);
            let calls = task.steps.into_iter().map(|step| self.follow(step)).collect();
            self.callers.pop();
            let tasks::Task { name, kind, launched_as, .. } = task;
            return Meaning::Task(Followed { name, kind, launched_as, calls });
        }
        if let Some(program) = catalogue::program(&command.line) {
            Meaning::Check(program)
        } else if catalogue::is_harmless(&command.line) {
            Meaning::Harmless
        } else {
            catalogue::hazard(&command.line).map_or(Meaning::Unknown, Meaning::Hazard)
        }
    }
}

/// Without an option that chooses a folder, and moved there.
fn in_its_folder(command: Command, files: &Files) -> Command {
    let Some(found) = pattern::regex(FOLDER_OPTION).captures(&command.line) else { return command };
    let named = pattern::regex(r"\w+\.toml$").replace(&found["dir"], "");
    let dir = folder::join(&command.dir, &named).unwrap_or_default();
    let line = format!("{}{}", &found["start"], &found["end"]);
    // `--manifest-path` leaves other paths to start where the command does.
    let origin = files.at(&command.dir);
    let rebased = |word: &str| {
        let way = files.at(&dir).way_to_lost(word, origin).filter(|_| origin.has(word));
        way.unwrap_or_else(|| word.to_owned())
    };
    let line = line.split(' ').map(rebased).collect::<Vec<_>>().join(" ");
    command.moved_to(&dir).with_line(line)
}

/// Cargo looks for its package in the folders above.
fn cargo_package(command: &Command, files: &Files) -> Option<String> {
    let here = Some(files.at(&command.dir))
        .filter(|it| it.exists() && command.line.starts_with("cargo "))?;
    here.and_above().find(|it| it.has("Cargo.toml")).map(|it| it.dir.to_owned())
}
