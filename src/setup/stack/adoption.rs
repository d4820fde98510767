//! Turns a call into checks: as it stands where that is safe, and otherwise step by step.

use super::call::{Call, Followed, Meaning};
use super::candidate::{Candidate, Part, Standing};
use super::catalogue::{self, Spelling};
use super::command::Command;
use super::folder::{self, Files};
use super::program::{Hazard, Language, Program, Role};
use super::tasks::Kind;
use super::workflow::Job;
use super::{build_output, cmake, launcher, packages, pattern, task_shape, workspace};

/// The short form of `run test`, and the options that go on after one package has failed.
const TIDIER_CALLS: [(&str, &str); 3] = [
    ("^(npm|pnpm|yarn) run test( |$)", "$1 test$2"),
    ("^pnpm ((?:run )?(?:-r|--recursive)) (?:--no-bail )?", "pnpm $1 --no-bail "),
    (r"^(turbo (?:run )?\w\S*)( --continue)?$", "$1 --continue"),
];
const INSTALL: &str = r"^((npm|pnpm|yarn|bun) (i|ci|install)|yarn)( -\S+)*$";
/// A step that compiles the whole project, with no path of CI's machine.
const COMPILATION: &str =
    r"^(cmake( [^/~ ]\S*)+|(make|ninja)( -\S+| \w+=\S*| \d+| all)*|(cargo|go) build( [^/~ ]\S*)*)$";
/// Past this many checks, one command for the whole workspace is easier to read.
const MOST_PACKAGE_CHECKS: usize = 4;

pub struct Adoption<'a> {
    files: &'a Files,
    job: &'a Job,
    /// The line that the present call came from.
    typed: String,
    /// The job's latest build script.
    build: Option<Command>,
    /// The job's steps so far that compile the project.
    compilation: Vec<Command>,
    /// The commands that were neither understood nor part of a check.
    pub passed_over: Vec<Command>,
}

impl<'a> Adoption<'a> {
    pub fn new(files: &'a Files, job: &'a Job) -> Self {
        let (compilation, passed_over) = Default::default();
        Self { files, job, typed: String::new(), build: None, compilation, passed_over }
    }

    /// For each of the job's commands, in order.
    pub fn candidates(&mut self, command: &Command) -> Vec<Candidate> {
        self.typed.clone_from(&command.line);
        let call = Call::follow(command.clone(), self.files);
        let mut found = if command.may_fail { Vec::new() } else { self.gather(&call) };
        if found.is_empty()
            && pattern::is_match(COMPILATION, &command.line)
            && call.is_safe(self.files)
        {
            self.compilation.push(command.clone());
        }
        found.iter_mut().for_each(|it| self.compile_before(it));
        found.retain(|it| !it.parts.iter().all(|part| is_sample(part, self.files)));
        // A project inside the tests is a fixture.
        found.retain(|it| !pattern::is_match("(^|/)tests?/", &it.dir) || it.role() == Role::E2e);
        found
    }

    /// A test script that we cannot read would otherwise try whichever binary was built last.
    fn compile_before(&mut self, check: &mut Candidate) {
        let is_script = check.role() == Role::Tests
            && check.parts.iter().all(|part| part.program.is_none())
            && !check.run.starts_with("make ");
        for step in self.compilation.iter().rev().filter(|it| is_script && it.dir == check.dir) {
            check.run = format!("{} && {}", step.line, check.run);
            self.passed_over.retain(|it| it.line != step.line);
        }
    }

    fn gather(&mut self, call: &Call) -> Vec<Candidate> {
        // No check keeps a threshold of coverage, with which a part of the suite could never pass.
        if pattern::is_match("^coverage .*--fail-under| --cov-fail-under", &call.spelling.core) {
            self.pass_over(call);
        }
        match &call.meaning {
            Meaning::Check(program) => {
                Vec::from_iter(self.direct(call, program).or_else(|| self.pass_over(call)))
            }
            Meaning::Task(task) => self.of_task(call, task),
            Meaning::Unknown => Vec::from_iter(self.pass_over(call)),
            // An install runs the `prepare` script, which may be the only build that CI has.
            Meaning::Hazard(_) if pattern::is_match(INSTALL, &call.spelling.core) => {
                let manager = launcher::package_manager(call.folder(self.files));
                let line = format!("{manager} run prepare");
                let prepare = Call::follow(call.command.with_line(line), self.files);
                if let Some(build) = prepare.all().into_iter().find(|it| self.is_safe_build(it)) {
                    self.build.get_or_insert_with(|| build.command.clone());
                }
                Vec::new()
            }
            Meaning::Harmless | Meaning::Hazard(_) => Vec::new(),
        }
    }

    fn pass_over(&mut self, call: &Call) -> Option<Candidate> {
        // What an unknown command does only now and then is mostly the script's own housekeeping.
        if !(call.is_unknown() && call.command.is_conditional) && call.folder(self.files).exists() {
            self.passed_over.push(call.command.clone());
        }
        None
    }

    fn of_task(&mut self, call: &Call, task: &Followed) -> Vec<Candidate> {
        let parts = self.parts(call, task);
        let may_be_whole =
            call.is_safe(self.files) && task_shape::is_for_checking(call, task, &parts);
        let needs_build = self.build_before(call, &parts).is_some();
        let is_whole = may_be_whole && task_shape::is_best_whole(call, task, &parts, needs_build);
        let mut found = if is_whole { Vec::new() } else { self.of_steps(call, task) };
        let is_of_a_package =
            |it: &Candidate| it.dir != call.command.dir && it.role() == found[0].role();
        let is_sprawling = found.len() > MOST_PACKAGE_CHECKS && found.iter().all(is_of_a_package);
        if is_whole || (is_sprawling && may_be_whole) {
            found = vec![self.whole(call, task, parts)];
        }
        let follows_a_full_build = self
            .build
            .as_ref()
            .is_some_and(|it| it.line.ends_with(" build") && it.dir == call.command.dir);
        if self.is_safe_build(call) && !follows_a_full_build {
            self.build = Some(call.command.clone());
        }
        if task_shape::is_producing(task) {
            found.retain(|it| it.role() <= Role::Types);
            let type_checks = found.iter_mut().filter(|it| it.role() == Role::Types);
            type_checks.for_each(|it| it.standing = Standing::Incidental);
        }
        if self.is_end_to_end(&task.name) {
            let parts = found.iter_mut().flat_map(|it| &mut it.parts);
            parts.filter(|part| part.role == Role::Tests).for_each(|part| part.role = Role::E2e);
        }
        found
    }

    /// The programs that we know in a task, and what the names of its other tasks promise.
    fn parts(&self, call: &Call, task: &Followed) -> Vec<Part> {
        let language = match call.spelling.core.split(' ').next() {
            Some("npm" | "pnpm" | "yarn" | "bun") => Language::Node,
            Some("composer") => Language::Php,
            _ => task.launched_as,
        };
        let mut parts: Vec<Part> = call.all().iter().filter_map(|it| self.part(it)).collect();
        for inner in call.all() {
            let Some(role) = inner.task().and_then(|it| catalogue::role_of_task(&it.name)) else {
                continue;
            };
            let below = inner.all();
            let mut known = below.iter().filter_map(|it| it.program());
            // In `"test": "tsc && node test.js"`, the tests are the step that we do not know.
            let is_unexplained =
                known.all(|it| role == Role::Tests && ![Role::Tests, Role::E2e].contains(&it.role));
            if is_unexplained && below.iter().any(|it| it.is_unknown()) {
                parts.push(Part::unknown(role, language, &inner.command.dir));
            }
        }
        parts
    }

    /// For the name of a task, a job, a folder or a build tag.
    fn is_end_to_end(&self, name: &str) -> bool {
        catalogue::role_of_task(name) == Some(Role::E2e)
            || (self.job.has_services && name.contains("integration"))
    }

    fn is_safe_build(&self, call: &Call) -> bool {
        call.task().is_some_and(|it| it.is_build() && it.kind == Kind::Script)
            && call.is_safe(self.files)
    }

    fn build_before(&self, call: &Call, parts: &[Part]) -> Option<&Command> {
        let role = parts.iter().map(|part| part.role).min().filter(|it| *it <= Role::Types)?;
        let build = self.build.as_ref().filter(|build| build.dir == call.command.dir);
        build.filter(|_| build_output::is_read_by(call, role, self.files))
    }

    fn of_steps(&mut self, call: &Call, task: &Followed) -> Vec<Candidate> {
        let before = self.passed_over.len();
        let found: Vec<Candidate> = task.calls.iter().flat_map(|step| self.gather(step)).collect();
        // The person knows a task by its name.
        if found.is_empty() && (self.passed_over.len() > before || task.kind == Kind::Missing) {
            self.passed_over.truncate(before);
            self.pass_over(call);
        }
        packages::merged(found, self.files)
    }

    fn whole(&self, call: &Call, task: &Followed, parts: Vec<Part>) -> Candidate {
        let mut core = call.spelling.core.clone();
        // What CI passes on to the program, such as `--shard=1/4`, is not for a check.
        for program in parts.iter().filter_map(|part| part.program) {
            let (own, passed_on) =
                core.split_at(core.find(&task.name).map_or(0, |it| it + task.name.len()));
            core = format!("{own}{}", pattern::without_words(&program.needless, passed_on));
        }
        core = core.trim_end_matches(" --").to_owned();
        for (regex, better) in TIDIER_CALLS {
            core = pattern::regex(regex).replace(&core, better).into_owned();
        }
        let is_python = pattern::is_match("^(uv|poetry|pipenv) run ", &call.command.line);
        let language = if is_python { Language::Python } else { task.launched_as };
        let spelling = Spelling { core, ..call.spelling.clone() };
        let run =
            launcher::launched(&spelling, language, call.folder(self.files), &self.installs(call));
        let role = parts.iter().map(|part| part.role).min();
        let standing = match task.kind {
            _ if parts.iter().any(|it| it.program.is_some() && Some(it.role) == role) => {
                Standing::Known
            }
            Kind::Recipe => Standing::Doubtful,
            _ => Standing::Named,
        };
        // A list of scripts has no name of its own.
        let mut names = call.all().into_iter().filter_map(|it| Some(it.task()?.name.clone()));
        let label = names.find(|it| !it.is_empty()).unwrap_or_default();
        Candidate { label, standing, ..self.candidate(call, run, parts) }
    }

    fn direct(&self, call: &Call, program: &'static Program) -> Option<Candidate> {
        let folder = call.folder(self.files);
        let part =
            self.part(call).filter(|part| !call.command.may_fail || part.role == Role::Tests)?;
        let spelling = self.checking_form(call, program)?;
        let run = launcher::launched(&spelling, program.language, folder, &self.installs(call));
        Some(Candidate {
            // Bazel and its like are often a second way to build what the usual tools also test.
            standing: if program.is_alternative && program.language == Language::Other {
                Standing::SecondChoice
            } else {
                Standing::Known
            },
            label: part.alias.clone().unwrap_or_else(|| program.name.clone()),
            was_fixer: call.hazard(self.files) == Some(Hazard::Rewriting),
            stdout_empty: program.stdout_empty,
            ..self.candidate(call, cmake::filled_in(&run, folder, self.job), vec![part])
        })
    }

    /// The lines that show how CI installs what `call` needs.
    fn installs(&self, call: &Call) -> String {
        let syncs = self
            .job
            .commands
            .iter()
            .map(|it| it.line.as_str())
            .filter(|it| it.starts_with("uv sync"));
        syncs
            .chain([self.typed.as_str(), call.command.line.as_str()])
            .collect::<Vec<_>>()
            .join("\n")
    }

    fn checking_form(&self, call: &Call, program: &Program) -> Option<Spelling> {
        let folder = call.folder(self.files);
        if program.always_usual {
            return Some(Spelling {
                carrier: String::new(),
                core: program.usual_line(folder)?.to_owned(),
            });
        }
        // A path outside the project exists only in CI.
        let with_local_path = [r"'?-\S+[= ]'?~?/\w\S*".to_owned()];
        let core = pattern::without_words(&with_local_path, &call.spelling.core);
        let has_local_operand = pattern::is_match(r" '?~?/\w", &core);
        let mut spelling = Spelling { core, ..call.spelling.clone() };
        let gets_operands = program.add.iter().any(|it| it.unless_paths);
        if (call.command.lacks_operands && !gets_operands) || has_local_operand {
            spelling = Spelling::of(program.usual_line(folder)?, folder);
        }
        spelling.core = program.checking_form(&spelling.core, folder);
        program.hazard(&spelling.core, folder).is_none().then_some(spelling)
    }

    fn part(&self, call: &Call) -> Option<Part> {
        let program =
            call.program().filter(|it| !pattern::has_words(&it.unfit, &call.spelling.core))?;
        let folder = Some(call.folder(self.files)).filter(|it| it.exists())?;
        let form = self.checking_form(call, program).unwrap_or_else(|| call.spelling.clone());
        let mut part = Part::of(program, &form.core, folder);
        // A package named `browser` is code for one, and has unit tests like any other.
        let is_package =
            pattern::is_match(r"^((apps|packages)/)?[\w-]*(browser|system)$", folder.dir)
                && part.is_whole()
                && folder.has("package.json");
        let is_singled_out = (!is_package
            && part.places().iter().all(|place| self.is_end_to_end(place)))
            || part.redirected_by.iter().any(|words| self.is_end_to_end(words))
            || (!part.is_whole()
                && [&self.job.name, &self.job.file].iter().any(|it| self.is_end_to_end(it)));
        if part.role == Role::Tests && is_singled_out {
            part.role = Role::E2e;
        }
        Some(part)
    }

    fn candidate(&self, call: &Call, run: String, parts: Vec<Part>) -> Candidate {
        let Command { dir, env, is_conditional, .. } = call.command.clone();
        let run = self
            .build_before(call, &parts)
            .map_or(run.clone(), |build| format!("{} && {run}", build.line));
        Candidate { run, dir, env, parts, is_conditional, ..Candidate::default() }
    }
}

/// It checks only examples or the project's own tooling.
fn is_sample(part: &Part, files: &Files) -> bool {
    let is_member =
        part.dir.contains('/') && workspace::root_of(files.at(&part.dir), part.language).is_some();
    let is_foreign = |place: &String| {
        folder::is_foreign(if is_member { folder::parent(&part.dir) } else { place })
    };
    let is_of_tooling =
        part.role == Role::Tests && part.places().iter().all(|it| folder::is_within(it, "scripts"));
    is_of_tooling || part.places().iter().all(is_foreign)
}
