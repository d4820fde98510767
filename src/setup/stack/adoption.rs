//! Turns a call into checks: as it stands where that is safe, and otherwise step by step.

use super::builds::{self, Builds};
use super::call::{Call, Followed, Meaning};
use super::candidate::{Candidate, Part, Standing};
use super::catalogue::{self, Spelling};
use super::command::Command;
use super::folder::{self, Files};
use super::program::{Hazard, Language, Program, Role};
use super::tasks::Kind;
use super::workflow::Job;
use super::{configure, context, launcher, packages, pattern, task_shape, variables, workspace};

/// The short form of `run test`, the options that go on after one package has failed, and one Python.
const TIDIER_CALLS: [(&str, &str); 4] = [
    ("^(npm|pnpm|yarn) run test( |$)", "$1 test$2"),
    ("^pnpm ((?:run )?(?:-r|--recursive)) (?:--no-bail )?", "pnpm $1 --no-bail "),
    (r"^(turbo (?:run )?\w\S*)( --continue)?$", "$1 --continue"),
    (r"^nox (-s|--sessions?) ([a-z_-]+)$", "nox -s $2 --force-python python3"),
];
const INSTALL: &str = r"^((npm|pnpm|yarn|bun) (i|ci|install)|yarn)( -\S+)*$";
const CHECK_IN_CONTAINER: &str = r"^(docker|podman)\S* .*\b(run|exec) .*\b(\w*test|lint|check)";
const PYTHON_INSTALL: &str = "^uv (sync|pip install)|pip3? install";
/// Past this many checks, one command for the whole workspace is easier to read.
const MOST_PACKAGE_CHECKS: usize = 4;

pub struct Adoption<'a> {
    files: &'a Files,
    job: &'a Job,
    /// The line that the present call came from.
    typed: String,
    /// The lines that install a Python project.
    installs: Vec<String>,
    pub builds: Builds,
    /// The commands that were neither understood nor part of a check.
    pub passed_over: Vec<Command>,
}

impl<'a> Adoption<'a> {
    pub fn new(files: &'a Files, job: &'a Job) -> Self {
        let (typed, builds, passed_over) = Default::default();
        let lines = job.commands.iter().filter(|it| !it.is_conditional).map(|it| it.line.clone());
        let installs = lines.filter(|it| pattern::is_match(PYTHON_INSTALL, it)).collect();
        Self { files, job, typed, installs, builds, passed_over }
    }

    /// For each of the job's commands, in order.
    pub fn candidates(&mut self, command: &Command) -> Vec<Candidate> {
        self.typed.clone_from(&command.line);
        let call = Call::follow(command.clone(), self.files);
        let mut found = if command.may_fail { Vec::new() } else { self.gather(&call, None) };
        if found.is_empty() {
            self.builds.add_if_compilation(&call, self.files);
        }
        for step in found.iter_mut().flat_map(|it| self.builds.compile_before(it)) {
            self.passed_over.retain(|it| it.line != step.line);
        }
        let count = found.len();
        found.retain(|it| !it.parts.iter().all(|part| is_sample(part, self.files)));
        if count > 0 && found.is_empty() {
            self.pass_over(&call);
        }
        // A project inside the tests is a fixture.
        found.retain(|it| !pattern::is_match("(^|/)tests?/", &it.dir) || it.role() == Role::E2e);
        found
    }

    fn gather(&mut self, call: &Call, caller: Option<&Call>) -> Vec<Candidate> {
        // No check keeps a threshold of coverage, with which a part of the suite could never pass.
        if pattern::is_match("^coverage .*--fail-under| --cov-fail-under", &call.spelling.core) {
            self.pass_over(call);
        }
        if pattern::is_match(PYTHON_INSTALL, &call.command.line) && !call.command.is_conditional {
            self.installs.push(call.command.line.clone());
        }
        match &call.meaning {
            Meaning::Check(program) => {
                Vec::from_iter(self.direct(call, program).or_else(|| self.pass_over(call)))
            }
            Meaning::Task(task) => self.of_task(call, task),
            Meaning::Unknown => {
                Vec::from_iter(self.unknown(call, caller).or_else(|| self.pass_over(call)))
            }
            // An install runs the `prepare` script, which may be the only build that CI has.
            Meaning::Hazard(_) if pattern::is_match(INSTALL, &call.spelling.core) => {
                let manager = launcher::package_manager(call.folder(self.files));
                let line = format!("{manager} run prepare");
                let prepare = Call::follow(call.command.with_line(line), self.files);
                if let Some(build) =
                    prepare.all().iter().find(|it| builds::is_build(it, self.files))
                {
                    self.builds.add_script(self.as_called(build, &[]));
                }
                Vec::new()
            }
            Meaning::Hazard(_) if pattern::is_match(CHECK_IN_CONTAINER, &call.spelling.core) => {
                Vec::from_iter(self.pass_over(call))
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
        let is_build = builds::is_build(call, self.files);
        let may_be_whole = call.is_safe(self.files)
            && call.folder(self.files).exists()
            && !is_build
            && task_shape::is_for_checking(call, task, &parts);
        let needs_build = !self.builds.before(call, &parts, self.files).is_empty();
        let (earlier_builds, passed_over) = (self.builds.scripts.len(), self.passed_over.len());
        let is_whole = may_be_whole && task_shape::is_best_whole(call, task, &parts, needs_build);
        let mut found = if is_whole { Vec::new() } else { self.of_steps(call, task) };
        let is_of_a_package =
            |it: &Candidate| it.dir != call.command.dir && it.role() == found[0].role();
        let is_sprawling = found.len() > MOST_PACKAGE_CHECKS && found.iter().all(is_of_a_package);
        if is_whole || (is_sprawling && may_be_whole) {
            found = vec![self.whole(call, task, parts)];
        }
        if is_build {
            // It stands for the builds that it calls.
            self.builds.scripts.truncate(earlier_builds);
            self.builds.add_script(self.as_called(call, &[]));
        }
        if task_shape::is_producing(task) {
            self.passed_over.truncate(passed_over + usize::from(found.is_empty()));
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
            // A target such as `parser-test` may only build a file for the one that calls it.
            let named = inner.task().filter(|it| {
                it.kind == Kind::Script
                    || std::ptr::eq(inner, call)
                    || catalogue::is_usual_task(&it.name)
            });
            let by_title = || {
                let is_opaque = parts.is_empty() && std::ptr::eq(inner, call);
                (is_opaque && context::is_titled_tests(call)).then_some(Role::Tests)
            };
            let Some(role) =
                named.and_then(|it| catalogue::role_of_task(&it.name).or_else(by_title))
            else {
                continue;
            };
            let below = inner.all();
            let mut known = below.iter().filter_map(|it| it.program());
            // In `"test": "tsc && node test.js"`, the tests are the step that we do not know.
            let is_unexplained =
                known.all(|it| role == Role::Tests && ![Role::Tests, Role::E2e].contains(&it.role));
            if is_unexplained && below.iter().any(|it| it.is_unknown()) {
                let mut part = Part::unknown(role, language, &inner.command.dir);
                part.alias = inner.task().map(|it| it.name.clone());
                parts.push(part);
            }
        }
        parts
    }

    /// For the name of a task, a job, a folder or a build tag.
    fn is_end_to_end(&self, name: &str) -> bool {
        catalogue::role_of_task(name) == Some(Role::E2e)
            || (self.job.has_services && name.contains("integration"))
    }

    fn of_steps(&mut self, call: &Call, task: &Followed) -> Vec<Candidate> {
        let before = self.passed_over.len();
        let found: Vec<Candidate> =
            task.calls.iter().flat_map(|step| self.gather(step, Some(call))).collect();
        // The person knows a task by its name.
        let runs_hooks =
            call.all().iter().any(|it| pattern::is_match("^(pre.commit|prek) ", &it.spelling.core));
        let is_lost = self.passed_over.len() > before
            || task.kind == Kind::Missing
            || (catalogue::role_of_task(&task.name).is_some()
                && !call.is_safe(self.files)
                && !runs_hooks);
        if found.is_empty() && is_lost {
            self.passed_over.truncate(before);
            self.pass_over(call);
        }
        packages::merged(found, self.files)
    }

    /// A call of a task, as a check would write it.
    fn as_called(&self, call: &Call, parts: &[Part]) -> Command {
        let Some(task) = call.task() else { return call.command.clone() };
        let mut core = call.spelling.core.clone();
        // What CI passes on to the program, such as `--shard=1/4`, is not for a check.
        for program in parts.iter().filter_map(|part| part.program) {
            let (own, passed_on) =
                core.split_at(core.find(&task.name).map_or(0, |it| it + task.name.len()));
            core = format!("{own}{}", pattern::without_words(&program.needless, passed_on));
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

    fn whole(&self, call: &Call, task: &Followed, parts: Vec<Part>) -> Candidate {
        let run = self.as_called(call, &parts).line;
        let role = parts.iter().map(|part| part.role).min();
        let standing = match task.kind {
            _ if parts.iter().any(|it| it.program.is_some() && Some(it.role) == role) => {
                Standing::Known
            }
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

    fn direct(&self, call: &Call, program: &'static Program) -> Option<Candidate> {
        // CI's own build folder stands for the project that it is built from.
        let folder = call.folder(self.files).and_above().find(|it| it.exists())?;
        if folder.dir != call.command.dir && !program.always_usual {
            return None;
        }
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
            dir: folder.dir.to_owned(),
            ..self.candidate(call, configure::filled_in(&run, folder, self.job), vec![part])
        })
    }

    /// A program that we do not know, where the words around it say that it is a check.
    fn unknown(&self, call: &Call, caller: Option<&Call>) -> Option<Candidate> {
        let folder = Some(call.folder(self.files)).filter(|it| it.exists())?;
        let task = caller.and_then(Call::task);
        let language = launcher::language_of(&call.command.line, task, folder);
        let of_task = task.and_then(|it| catalogue::role_of_task(&it.name));
        let is_fit = caller.unwrap_or(call).is_safe(self.files)
            && task.is_none_or(|it| of_task.is_some() || it.kind == Kind::List)
            && !self.job.ends_in_a_diff();
        let role = context::role_of_unknown(call, of_task, language, folder).filter(|_| is_fit)?;
        let run = launcher::launched(&call.spelling, language, folder, &self.installs(call));
        let label = context::as_name(pattern::capture(
            r"^(?:script )?(?:python3 |node )?(\S+(?: [a-z][\w:]*\b)?)",
            &call.spelling.core,
        )?);
        let mut part = Part::unknown(role, language, folder.dir);
        part.alias = Some(label.clone());
        Some(Candidate {
            label,
            standing: Standing::Named,
            ..self.candidate(call, run, vec![part])
        })
    }

    /// The lines that show how CI installs what `call` needs.
    fn installs(&self, call: &Call) -> String {
        [&self.installs[..], &[self.typed.clone(), call.command.line.clone()]].concat().join("\n")
    }

    fn checking_form(&self, call: &Call, program: &Program) -> Option<Spelling> {
        let folder = call.folder(self.files).and_above().find(|it| it.exists())?;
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
        // It may run in a folder that an earlier step of its script makes.
        let folder = call.folder(self.files).and_above().find(|it| it.exists())?;
        let form = self.checking_form(call, program).unwrap_or_else(|| call.spelling.clone());
        let mut part = Part::of(program, &form.core, folder);
        if [Role::Tests, Role::E2e].contains(&part.role) || program.language == Language::Rust {
            part.variant.extend(variables::that_steer(&call.command.env, self.files));
        }
        // A package named `browser` is code for one, and has unit tests like any other.
        let is_package =
            pattern::is_match(r"^((apps|packages)/)?[\w-]*(browser|system)$", folder.dir)
                && part.is_whole()
                && folder.has("package.json");
        let is_singled_out = (!is_package
            && part.places().iter().all(|place| self.is_end_to_end(place)))
            || part.options().any(|words| {
                self.is_end_to_end(words)
                    && !words.contains("not ")
                    && !words.contains("gnore")
                    && !words.contains("skip")
            })
            || program.goes_beyond_settings(&form.core, folder)
            || (!part.is_whole()
                && [&self.job.name, &self.job.file].iter().any(|it| self.is_end_to_end(it)));
        if part.role == Role::Tests && is_singled_out {
            part.role = Role::E2e;
        }
        Some(part)
    }

    fn candidate(&self, call: &Call, run: String, parts: Vec<Part>) -> Candidate {
        let Command { dir, env, mut exported, is_conditional, .. } = call.command.clone();
        // They would send the tests to a service that only CI has.
        exported.retain(|_, _| !self.job.has_services);
        let run = self.builds.before(call, &parts, self.files) + &run;
        Candidate { run, dir, env, exported, parts, is_conditional, ..Candidate::default() }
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
