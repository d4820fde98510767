//! Writes one call as a check, with what the job has installed and built before it.

use super::builds::Builds;
use super::call::{Call, Followed};
use super::candidate::{Candidate, Standing};
use super::catalogue::{self, Spelling};
use super::command::Command;
use super::folder::{self, Files, Folder};
use super::part::Part;
use super::program::{self, Hazard, Language, Program, Role};
use super::tasks::Kind;
use super::workflow::Job;
use super::{
    built_tests, configure, context, coverage, generator, launcher, own_code, parts, pattern,
    shell, variables,
};

/// The short form of `run test`, the options that go on after one package has failed, and one Python.
const TIDIER_CALLS: [(&str, &str); 4] = [
    ("^(npm|pnpm|yarn) run test( |$)", "$1 test$2"),
    ("^pnpm ((?:run )?(?:-r|--recursive)) (?:--no-bail )?", "pnpm $1 --no-bail "),
    (r"^(turbo (?:run )?\w\S*)( --continue)?$", "$1 --continue"),
    (r"^nox (-s|--sessions?) ([a-z_-]+)$", "nox -s $2 --force-python python3"),
];
const PYTHON_INSTALL: &str = "^uv (sync|pip install)|pip3? install";

pub struct Writer<'a> {
    files: &'a Files,
    job: &'a Job,
    /// The line of the job that the present call came from.
    pub typed: String,
    /// The lines that install a Python project.
    installs: Vec<String>,
    pub builds: Builds,
}

impl<'a> Writer<'a> {
    pub fn new(files: &'a Files, job: &'a Job) -> Self {
        let (typed, installs, builds) = Default::default();
        let mut writer = Self { files, job, typed, installs, builds };
        job.commands.iter().for_each(|command| writer.note_if_install(command));
        writer
    }

    pub fn note_if_install(&mut self, command: &Command) {
        if pattern::is_match(PYTHON_INSTALL, &command.line) && !command.is_conditional {
            self.installs.push(command.line.clone());
        }
    }

    /// A call of a task, as a check would write it.
    pub fn as_called(&self, call: &Call, parts: &[Part]) -> Command {
        let Some(task) = call.task() else { return call.command.clone() };
        let mut core = call.spelling.core.clone();
        // What CI passes on to the program, such as `--shard=1/4`, is not for a check.
        for program in parts.iter().filter_map(|part| part.program) {
            let (own, passed_on) =
                core.split_at(core.find(&task.name).map_or(0, |it| it + task.name.len()));
            core = format!("{own}{}", program.without_needless(passed_on, call.folder(self.files)));
        }
        core = core.trim_end_matches(" --").to_owned();
        for (regex, better) in TIDIER_CALLS.into_iter().filter(|_| !parts.is_empty()) {
            core = pattern::regex(regex).replace(&core, better).into_owned();
        }
        let is_python = pattern::is_match("^(uv|poetry|pipenv) run ", &call.command.line);
        let language = if is_python { Language::Python } else { task.launched_as };
        let spelling = Spelling { core, ..call.spelling.clone() };
        let folder = call.folder(self.files);
        call.command.with_line(launcher::launched(
            &spelling,
            language,
            folder,
            &self.installs(call),
        ))
    }

    /// Later checks of the job will start with this generator.
    pub fn note_generator(&mut self, call: &Call) {
        let step = if call.task().is_some() {
            self.as_called(call, &[])
        } else {
            let folder = call.folder(self.files);
            call.command.with_line(launcher::launched(&call.spelling, Language::Node, folder, ""))
        };
        self.builds.add_generator(step, self.files);
    }

    pub fn whole(&self, call: &Call, task: &Followed, parts: Vec<Part>) -> Candidate {
        let run = self.as_called(call, &parts).line;
        let role = parts.iter().map(|part| part.role).min();
        let standing = match task.kind {
            _ if parts.iter().any(|it| it.program.is_some() && Some(it.role) == role) => {
                Standing::Known
            }
            _ if role == Some(Role::Lint) => Standing::Named,
            Kind::Recipe
                if task.name == "test" || catalogue::role_of_task(&task.name).is_none() =>
            {
                Standing::Doubtful
            }
            _ => Standing::Named,
        };
        // A list of scripts has no name of its own.
        let mut names = call.all().into_iter().filter_map(|it| Some(it.task()?.name.clone()));
        let label = names.find(|it| !it.is_empty()).unwrap_or_default();
        Candidate { label, standing, ..self.candidate(call, run, parts) }
    }

    pub fn direct(&self, call: &Call, program: &'static Program) -> Option<Candidate> {
        // CI's own build folder stands for the project that it is built from.
        let folder = call.nearest_folder(self.files);
        if folder.dir != call.command.dir && !program.always_usual {
            return None;
        }
        if let Some(source) = self.cmake_project_below(folder, program) {
            return self.direct(&Call::follow(call.command.moved_to(&source), self.files), program);
        }
        let part = parts::of_program(call, self.job, self.files)
            .filter(|part| !call.command.may_fail || part.role == Role::Tests)?;
        let spelling = parts::checking_form(call, program, self.files)?;
        if program.language == Language::Go
            && program.role != Role::Format
            && finds_no_package(&spelling, folder)
        {
            return None;
        }
        let run = launcher::launched(&spelling, program.language, folder, &self.installs(call));
        let run = coverage::with_threshold(&run, call, self.job, folder).unwrap_or(run);
        let is_preparing = pattern::has_words(&program.preparing, &call.spelling.core)
            && program::paths_in(&call.spelling.core, folder).is_empty();
        Some(Candidate {
            // Bazel and its like are often a second way to build what the usual tools also test.
            standing: if is_preparing
                || program.is_alternative && program.language == Language::Other
            {
                Standing::SecondChoice
            } else {
                Standing::Known
            },
            label: part.alias.clone().unwrap_or_else(|| program.name.clone()),
            was_fixer: call.hazard(self.files) == Some(Hazard::Rewriting),
            stdout_empty: program.stdout_empty,
            paths: program.paths.clone(),
            dir: folder.dir.to_owned(),
            ..self.candidate(call, configure::filled_in(&run, folder, self.job), vec![part])
        })
    }

    /// A folder of tests may be a CMake project of its own, which takes in the one above.
    fn cmake_project_below(&self, here: Folder, program: &Program) -> Option<String> {
        if program.name != "ctest" {
            return None;
        }
        configure::source_in(self.job, self.files).filter(|it| {
            it != here.dir && !folder::is_foreign(it) && folder::is_within(it, here.dir)
        })
    }

    pub fn built_tests(&self, call: &Call) -> Option<Candidate> {
        let (dir, run) = built_tests::check(call, self.job, self.files)?;
        let label = folder::base_name(&call.command.words()[0]).to_owned();
        let part = Part::named(&label, Role::Tests, Language::C, &dir);
        // Where there is ctest, it runs this program too.
        Some(Candidate {
            dir,
            label,
            standing: Standing::Doubtful,
            ..self.candidate(call, run, vec![part])
        })
    }

    /// CI runs the `test` script if there is one, and there is none yet.
    pub fn awaited_tests(&self, call: &Call) -> Candidate {
        let part = Part::named("test", Role::Tests, Language::Node, &call.command.dir);
        let (run, dir) = (call.spelling.core.clone(), call.command.dir.clone());
        Candidate {
            run,
            dir,
            parts: vec![part],
            standing: Standing::SecondChoice,
            ..Candidate::default()
        }
    }

    /// A program that we do not know, where the words around it say that it is a check.
    pub fn unknown(&self, call: &Call, caller: Option<&Call>) -> Option<Candidate> {
        let folder = Some(call.folder(self.files)).filter(|it| it.exists())?;
        let task = caller.and_then(Call::task);
        let language = launcher::language_of(&call.command.line, task, folder);
        let label = context::label_of(call)?;
        let part = match self.role_by_words(call, task, language) {
            Some(role) => Part::named(&label, role, language, folder.dir),
            None if self.job.has_services || is_side_task(task) => return None,
            None => {
                Part::of_own_code(&label, own_code::role(call, folder)?, language, &call.command)
            }
        };
        if !caller.unwrap_or(call).is_safe(self.files) {
            return None;
        }
        let run = launcher::launched(&call.spelling, language, folder, &self.installs(call));
        let candidate = self.candidate(call, shell::as_loop(&run), vec![part]);
        Some(Candidate { label, standing: Standing::Named, ..candidate })
    }

    /// `task` is the one that runs it.
    fn role_by_words(
        &self,
        call: &Call,
        task: Option<&Followed>,
        language: Language,
    ) -> Option<Role> {
        let folder = call.folder(self.files);
        let of_task = task.and_then(|it| catalogue::role_of_task(&it.name));
        let is_in_a_check = task.is_none_or(|it| of_task.is_some() || it.kind == Kind::List)
            || (!is_side_task(task) && context::starts_a_test_file(call));
        if !is_in_a_check || self.job.ends_in_a_diff() {
            return None;
        }
        let is_compiled = self.builds.compilation_in(folder.dir).next().is_some();
        context::role_of_unknown(call, of_task, language, folder, is_compiled)
            .or(self.builds.has_made_tests(&call.command.line, folder).then_some(Role::Tests))
    }

    /// The lines that show how CI installs what `call` needs.
    fn installs(&self, call: &Call) -> String {
        let own = [&self.typed, &call.command.line, &call.command.install].map(String::clone);
        [&self.installs[..], &own].concat().join("\n")
    }

    fn candidate(&self, call: &Call, run: String, parts: Vec<Part>) -> Candidate {
        let Command { dir, env, mut exported, is_conditional, .. } = call.command.clone();
        if self.job.has_services {
            variables::without_those_for_services(&mut exported);
        }
        let mut first = self.builds.before(call, &parts, self.files);
        if let Some(line) = generator::implied_by(call, self.files).filter(|it| !first.contains(it))
        {
            let spelling = Spelling { core: line.into(), ..Spelling::default() };
            first += &(launcher::launched(&spelling, Language::Node, call.folder(self.files), "")
                + " && ");
        }
        let run = first + &run;
        Candidate { run, dir, env, exported, parts, is_conditional, ..Candidate::default() }
    }
}

fn is_side_task(task: Option<&Followed>) -> bool {
    task.is_some_and(|it| catalogue::is_side_task(&it.name))
}

/// `./...` finds nothing above a project's modules.
fn finds_no_package(spelling: &Spelling, folder: Folder) -> bool {
    (spelling.core.contains(" ./...") || !spelling.core.contains("./"))
        && !folder.has_here_or_above("go.mod")
        && folder.has_any("**/go.mod")
}
