//! What a job has built so far. A check that reads it must build it again, or would pass on stale output.

use std::collections::BTreeSet;

use super::call::Call;
use super::candidate::Candidate;
use super::command::{Command, quote};
use super::folder::{self, Files, Folder};
use super::part::Part;
use super::program::{Language, Role};
use super::tasks::{self, Kind};
use super::{build_output, configure, generator, pattern, workspace};

/// A step that compiles the whole project, with no path of CI's machine.
const COMPILATION: &str = r"^(cmake( [^/~ ]\S*)+|(make|ninja)( -C \S+| -\S+| \w+=\S*| \d+| all| build)*|(cargo|go) build( [^/~ ]\S*)*|(g?cc|[gc]\+\+|clang(\+\+)?)(-\d+)?( [^/~ ]\S*)+|(sh |bash )?\S*\bbuild\.sh)$";
const COMPILED_CODE: &str = "**/*.{c,cc,cpp,cxx,go,rs}";
/// No check reads what these build.
const SIDE_BUILD: &str = "doc|site|example|stor(y|ies)|playground|demo|size|bench|watch";
const MOST_SCRIPTS: usize = 8;

#[derive(Clone, Default)]
pub struct Builds {
    /// Package scripts, each as a check would call it.
    pub scripts: Vec<Command>,
    /// Those of code that git ignores, likewise, each with the lines of the generators that it runs.
    generators: Vec<(Command, BTreeSet<String>)>,
    compilation: Vec<Command>,
    /// The build folders of other projects.
    foreign: Vec<String>,
}

/// Whether it is a package script that only builds, here or in the packages of a workspace.
pub fn is_build(call: &Call, files: &Files) -> bool {
    call.task().is_some_and(|task| match task.kind {
        Kind::Script => {
            task.is_build() && !pattern::is_match(SIDE_BUILD, &task.name) && call.is_safe(files)
        }
        Kind::List => {
            let is_elsewhere = |it: &Call| it.command.dir != call.command.dir;
            task.calls.iter().any(is_elsewhere)
                && task.calls.iter().any(|it| is_build(it, files))
                && call.is_safe(files)
        }
        _ => false,
    })
}

impl Builds {
    pub fn add_script(&mut self, build: Command) {
        let script =
            |it: &Command| pattern::regex(r"^\S+ (run )?").replace(&it.line, "").into_owned();
        let is_known =
            self.scripts.iter().any(|it| it.dir == build.dir && script(it) == script(&build));
        if !is_known && self.scripts.iter().filter(|it| it.dir == build.dir).count() < MOST_SCRIPTS
        {
            self.scripts.push(build);
        }
    }

    pub fn add_generator(&mut self, step: Command, files: &Files) {
        if !self.generators.iter().any(|(it, _)| (&it.dir, &it.line) == (&step.dir, &step.line)) {
            let lines = generator::lines_in(&Call::follow(step.clone(), files), files);
            self.generators.push((step, lines));
        }
    }

    pub fn add_if_compilation(&mut self, call: &Call, files: &Files) {
        let line = &call.command.line;
        self.foreign.extend(configure::foreign_build(&call.command, files).map(str::to_owned));
        let is_foreign = !call.folder(files).exists()
            || line.split(' ').any(|word| self.foreign.iter().any(|it| it == word));
        let target =
            || call.all().into_iter().filter_map(Call::task).find(|it| it.kind != Kind::List);
        let makes_a_program =
            line.starts_with("make ") && target().is_some_and(|it| it.name == tasks::COMPILING);
        let compiles = (pattern::is_match(COMPILATION, line) || makes_a_program)
            && !pattern::is_match(r"^\S+ (--version|-v)$", line);
        if compiles && !is_foreign && call.is_safe(files) {
            self.compilation.push(call.command.clone());
        }
    }

    /// The commands that must come before `call`, each with `&&` after it.
    pub fn before(&self, call: &Call, parts: &[Part], files: &Files) -> String {
        let here = &call.command.dir;
        let needed = self.scripts.iter().filter(|build| {
            let built = files.at(&build.dir);
            if folder::is_within(here, &build.dir) {
                return build_output::is_read_by(call, parts, built);
            }
            let root = workspace::root_of(built, Language::Node);
            build_output::is_imported_by(files.at(here), built)
                && root.is_some_and(|root| build_output::is_read_by(call, parts, root))
        });
        let step = |build: &Command| {
            if build.dir == *here {
                return format!("{} && ", build.line);
            }
            format!("(cd {} && {}) && ", quote(&folder::way(here, &build.dir)), build.line)
        };
        self.generators_for(call, parts, files).chain(needed).map(step).collect()
    }

    fn generators_for(
        &self,
        call: &Call,
        parts: &[Part],
        files: &Files,
    ) -> impl Iterator<Item = &Command> {
        let reads_code = |part: &Part| {
            part.language == Language::Node && ![Role::Lint, Role::Format].contains(&part.role)
        };
        let is_needed = parts.iter().any(reads_code);
        let own = generator::lines_in(call, files);
        self.generators.iter().filter_map(move |(step, lines)| {
            let [home, checked] = [&step.dir, &call.command.dir];
            let is_related = folder::is_within(home, checked)
                || folder::is_within(checked, home)
                || build_output::is_imported_by(files.at(checked), files.at(home));
            (is_needed && is_related && !lines.is_subset(&own)).then_some(step)
        })
    }

    pub fn compilation_in(&self, dir: &str) -> impl Iterator<Item = &Command> {
        self.compilation.iter().filter(move |it| it.dir == dir)
    }

    /// Whether a compiler has made this program from a file of tests, in a folder that a checkout has.
    pub fn has_made_tests(&self, program: &str, folder: Folder) -> bool {
        let output = format!(" -o {} ", program.trim_start_matches("./"));
        let mut lines = self.compilation.iter().map(|it| format!("{} ", it.line.replace("./", "")));
        folder.has_folder(folder::parent(program))
            && lines.any(|it| {
                it.contains(&output) && pattern::is_match(r"(?i)test\S*\.c(c|pp|xx)? ", &it)
            })
    }

    pub fn as_check(&self) -> Option<Candidate> {
        let dir = self.compilation.first()?.dir.clone();
        let lines: Vec<&str> = self.compilation_in(&dir).map(|it| it.line.as_str()).collect();
        let parts = vec![Part::unknown(Role::Build, Language::C, &dir)];
        Some(Candidate {
            run: lines.join(" && "),
            label: "build".into(),
            parts,
            dir,
            ..Candidate::default()
        })
    }

    /// Tests that compile nothing themselves would otherwise try whichever binary was built last.
    /// Gives the steps that it has put first.
    pub fn compile_before(&self, check: &mut Candidate, files: &Files) -> Vec<Command> {
        let has_compiled_code = || files.at(&check.dir).has_any(COMPILED_CODE);
        let runs_what_is_there = |part: &Part| match part.program {
            Some(program) => program.language.is_interpreted() && has_compiled_code(),
            None => true,
        };
        let is_needed = check.role() == Role::Tests
            && !self.compilation.is_empty()
            && check.parts.iter().all(runs_what_is_there)
            && !check.run.contains("cmake --build");
        let steps: Vec<Command> =
            self.compilation_in(&check.dir).filter(|_| is_needed).cloned().collect();
        for step in steps.iter().rev() {
            check.run = format!("{} && {}", step.line, check.run);
        }
        steps
    }
}
