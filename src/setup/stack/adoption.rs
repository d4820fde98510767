//! Turns a call into checks: as it stands where that is safe, and otherwise step by step.

use super::call::{Call, Followed, Meaning};
use super::candidate::{Candidate, Standing};
use super::command::Command;
use super::folder::{self, Files};
use super::part::Part;
use super::program::{Language, Role};
use super::tasks::Kind;
use super::workflow::Job;
use super::writer::Writer;
use super::{
    builds, bundler, catalogue, extension, features, generator, launcher, listing, packages, parts,
    pattern, task_shape, workspace,
};

const INSTALL: &str = r"^((npm|pnpm|yarn|bun) (i|ci|install|clean-install)|yarn)( -\S+)*$";
const OPTIONAL_TESTS: &str = "^p?npm (run )?(test --if-present|--if-present test)$";
/// The title of a step such as `curl … | python3 -`.
const INSTALLING_STEP: &str = "(?i)^(install|upgrade) [a-z]+( in .*)?$";
/// What is left of a line of shell that we have misread.
const SCRAP: &str = r"\A[^'a-zA-Z./]|'\]\]'$";
/// A task or step of such a name works on a real service, with the person's own keys.
const LIVE: &str = "(?i)(^|[ :._-])live($|[ :._-])";
/// Past this many checks, one command for the whole task is easier to read.
const MOST_OF_A_TASK: usize = 4;

pub struct Adoption<'a> {
    files: &'a Files,
    job: &'a Job,
    pub writer: Writer<'a>,
    /// The commands that were neither understood nor part of a check.
    pub passed_over: Vec<Command>,
}

impl<'a> Adoption<'a> {
    pub fn new(files: &'a Files, job: &'a Job) -> Self {
        Self { files, job, writer: Writer::new(files, job), passed_over: Vec::new() }
    }

    /// For each of the job's commands, in order.
    pub fn candidates(&mut self, command: &Command) -> Vec<Candidate> {
        self.writer.typed.clone_from(&command.line);
        let call = Call::follow(command.clone(), self.files);
        if command.is_server()
            || listing::searches_the_project(&call, call.folder(self.files), self.job)
        {
            self.passed_over.push(command.clone());
        }
        let mut found = if command.may_fail { Vec::new() } else { self.gather(&call, None) };
        if found.iter().all(features::is_check_of_features) {
            self.writer.builds.add_if_compilation(&call, self.files);
        }
        for step in
            found.iter_mut().flat_map(|it| self.writer.builds.compile_before(it, self.files))
        {
            self.passed_over.retain(|it| it.line != step.line);
        }
        let count = found.len();
        found.retain(|it| is_for_a_checkout(it, &call, self.files));
        if count > 0 && found.is_empty() {
            self.pass_over(&call);
        }
        found
    }

    fn gather(&mut self, call: &Call, caller: Option<&Call>) -> Vec<Candidate> {
        if listing::is_worth_it(call, self.job) {
            self.passed_over.push(call.command.clone());
        }
        if call.task().is_some_and(|it| pattern::is_match(LIVE, &it.name)) {
            return Vec::from_iter(self.pass_over(call));
        }
        self.writer.note_if_install(&call.command);
        if generator::only_generates(call, self.files) {
            self.writer.note_generator(call);
            return Vec::new();
        }
        match &call.meaning {
            Meaning::Check(program) => {
                Vec::from_iter(self.writer.direct(call, program).or_else(|| self.pass_over(call)))
            }
            Meaning::Task(task)
                if task.calls.is_empty()
                    && pattern::is_match(OPTIONAL_TESTS, &call.spelling.core) =>
            {
                vec![self.writer.awaited_tests(call)]
            }
            Meaning::Task(task) => self.of_task(call, task),
            Meaning::Unknown => {
                let found =
                    self.writer.built_tests(call).or_else(|| self.writer.unknown(call, caller));
                Vec::from_iter(found.or_else(|| self.pass_over(call)))
            }
            Meaning::Hazard(_) if pattern::is_match(INSTALL, &call.spelling.core) => {
                self.note_install_scripts(call);
                Vec::new()
            }
            Meaning::Harmless | Meaning::Hazard(_) => Vec::new(),
        }
    }

    /// The scripts that an install runs may be the only build or generator that CI has.
    fn note_install_scripts(&mut self, install: &Call) {
        let manager = launcher::package_manager(install.folder(self.files));
        // An install compiles an addon, as its `build` does.
        let is_addon = extension::is_node_addon(install.folder(self.files));
        let preparing = if is_addon { "build" } else { "prepare" };
        let [postinstall, prepare] = ["postinstall", preparing].map(|script| {
            Call::follow(install.command.with_line(format!("{manager} run {script}")), self.files)
        });
        for step in [postinstall.all(), prepare.all()].concat() {
            if generator::is_generator(step, self.files) {
                self.writer.note_generator(step);
            }
        }
        if let Some(build) = prepare.all().iter().find(|it| builds::is_build(it, self.files)) {
            self.writer.builds.add_script(self.writer.as_called(build, &[]));
        }
    }

    fn pass_over(&mut self, call: &Call) -> Option<Candidate> {
        // What an unknown command does only now and then is mostly the script's own housekeeping.
        let is_scrap = pattern::is_match(SCRAP, &call.command.line);
        let is_installer = call.command.line.ends_with(" -")
            && pattern::is_match(INSTALLING_STEP, &call.command.title);
        if !(call.is_unknown() && (call.command.is_conditional || is_scrap || is_installer))
            && !(call.command.may_fail && call.program().is_some())
            && call.folder(self.files).exists()
        {
            self.passed_over.push(call.command.clone());
        }
        None
    }

    fn of_task(&mut self, call: &Call, task: &Followed) -> Vec<Candidate> {
        let parts = parts::of_task(call, task, self.job, self.files);
        if builds::is_build(call, self.files) {
            return self.of_build(call, task, parts);
        }
        let may_be_whole = call.is_safe(self.files)
            && !task_shape::lacks_an_argument(call, self.files)
            && call.folder(self.files).exists()
            && task_shape::is_for_checking(call, task, &parts);
        let needs_build = !self.writer.builds.before(call, &parts, self.files).is_empty();
        let passed_over = self.passed_over.len();
        let is_whole = may_be_whole && task_shape::is_best_whole(call, task, &parts, needs_build);
        let mut found = if is_whole { Vec::new() } else { self.of_steps(call, task) };
        if is_whole || (may_be_whole && is_one_for_each_package(&found, call)) {
            found = vec![self.writer.whole(call, task, parts)];
        } else if is_one_for_each_script(&found, task) && call.is_safe(self.files) {
            self.passed_over.truncate(passed_over);
            let parts = found.into_iter().flat_map(|it| it.parts).collect();
            let whole = self.writer.whole(call, task, parts);
            found = vec![Candidate { standing: Standing::Named, ..whole }];
        }
        if task_shape::is_producing(task) {
            self.passed_over.truncate(passed_over + usize::from(found.is_empty()));
            found = as_incidental(found);
        }
        if parts::is_end_to_end(&task.name, self.job) {
            let parts = found.iter_mut().flat_map(|it| &mut it.parts);
            parts.filter(|part| part.role == Role::Tests).for_each(|part| part.role = Role::E2e);
        }
        found
    }

    /// A lone type check can be taken out of a build. Any other step may need those before it.
    fn of_build(&mut self, call: &Call, task: &Followed, parts: Vec<Part>) -> Vec<Candidate> {
        let is_tied = |it: &Part| {
            it.role == Role::Tests || (it.role == Role::Types && it.dir != call.command.dir)
        };
        let earlier = std::mem::take(&mut self.writer.builds);
        let passed_over = self.passed_over.len();
        let cleans =
            call.all().iter().any(|it| pattern::is_match("^tsc .*--clean", &it.command.line));
        let is_whole = (cleans || parts.iter().any(is_tied)) && call.folder(self.files).exists();
        let mut found = if is_whole {
            vec![self.writer.whole(call, task, parts.clone())]
        } else {
            let mut steps = self.of_steps(call, task);
            steps.retain(|it| {
                !it.run.contains("&&") && it.parts.iter().all(|it| it.role != Role::Build)
            });
            steps
        };
        self.passed_over.truncate(passed_over);
        self.writer.builds = earlier;
        if let Some(place) = bundler::place_in(call, self.files) {
            // Where the types have a check of their own, only the second of these adds something.
            let bundling = Part::unknown(Role::Build, Language::Node, place);
            let both = [[parts, vec![bundling.clone()]].concat(), vec![bundling]];
            found.extend(both.map(|parts| self.writer.whole(call, task, parts)));
        } else if !is_whole && call.all().iter().any(|it| it.is_unknown()) {
            self.pass_over(call);
        }
        self.writer.builds.add_script(self.writer.as_called(call, &[]));
        as_incidental(found)
    }

    fn of_steps(&mut self, call: &Call, task: &Followed) -> Vec<Candidate> {
        let before = self.passed_over.len();
        let found: Vec<Candidate> =
            task.calls.iter().flat_map(|step| self.gather(step, Some(call))).collect();
        // The person knows a task by its name.
        if found.is_empty() && (self.passed_over.len() > before || self.is_lost(call, task)) {
            self.passed_over.truncate(before);
            self.pass_over(call);
        }
        packages::merged(found, self.files)
    }

    /// It is missing, gives a verdict of its own, or sounds like a check but cannot be run.
    /// pre-commit's hooks are read elsewhere.
    fn is_lost(&self, call: &Call, task: &Followed) -> bool {
        let runs_hooks = |it: &&Call| pattern::is_match("^(pre.commit|prek) ", &it.spelling.core);
        let gives_a_verdict = task.calls.iter().any(|it| it.command.is_verdict())
            && (call.is_safe(self.files) || call.command.line.contains(" --check"));
        task.kind == Kind::Missing
            || gives_a_verdict
            || ((catalogue::role_of_task(&task.name).is_some() || task.name.starts_with("test"))
                && !call.is_safe(self.files)
                && !call.all().iter().any(runs_hooks))
    }
}

fn is_one_for_each_package(checks: &[Candidate], call: &Call) -> bool {
    let is_of_a_package =
        |it: &Candidate| it.dir != call.command.dir && it.role() == checks[0].role();
    checks.len() > MOST_OF_A_TASK && checks.iter().all(is_of_a_package)
}

fn is_one_for_each_script(checks: &[Candidate], task: &Followed) -> bool {
    let scripts =
        checks.iter().filter(|it| it.role() == Role::Tests && it.parts[0].program.is_none());
    scripts.count() > MOST_OF_A_TASK && task.launched_as == Language::Other
}

/// Of the steps of a task that makes something, tests count in full and other checks a little.
fn as_incidental(mut steps: Vec<Candidate>) -> Vec<Candidate> {
    steps.retain(|it| ![Role::Format, Role::E2e].contains(&it.role()));
    let others = steps.iter_mut().filter(|it| it.role() != Role::Tests);
    others.for_each(|it| it.standing = Standing::Incidental);
    steps
}

/// Whether it runs neither on a real service nor in a sample or a fixture. `step` is CI's.
fn is_for_a_checkout(check: &Candidate, step: &Call, files: &Files) -> bool {
    let is_live = check.role().is_testing() && pattern::is_match(LIVE, &step.command.title);
    let is_visited = check.dir == step.command.dir;
    let is_fixture =
        pattern::is_match("(^|/)tests?/", &check.dir) && check.role() != Role::E2e && !is_visited;
    // A Go module needs no install, so CI's word that it is to be tested is enough.
    let is_chosen = check.tools() == ["go"] && is_visited && !step.command.is_conditional;
    !is_live && !is_fixture && (is_chosen || !check.parts.iter().all(|it| is_sample(it, files)))
}

/// It runs in a sample project, which has packages of its own that few people install.
fn is_sample(part: &Part, files: &Files) -> bool {
    let is_member =
        part.dir.contains('/') && workspace::root_of(files.at(&part.dir), part.language).is_some();
    folder::is_foreign(if is_member { folder::parent(&part.dir) } else { &part.dir })
}
