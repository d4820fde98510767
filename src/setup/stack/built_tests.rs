//! A test program that CI builds with CMake, and then starts without ctest.

use super::call::Call;
use super::command::{Command, quote};
use super::folder::{self, Files};
use super::workflow::Job;
use super::{configure, context, pattern};

const BUILT_PROGRAM: &str =
    r"^(?:\S*?\bbuild\w*|\.)/((?:[\w-]+/)*[\w-]+(?:\.exe|\.out)?)(?: -\S+)*$";
const CONFIGURES: &str = r"^cmake (.* )?(-[BDS]|--preset|\.)";
const DOES_ANOTHER_JOB: &str = "^cmake (-[EP]|--build|--install) ";

/// The project's folder, and the check.
pub fn check(call: &Call, job: &Job, files: &Files) -> Option<(String, String)> {
    let command = &call.command;
    let is_of_tests = |it: &&str| {
        pattern::is_match("(?i)test[^/]*$|^tests?/", it) || context::ends_in_tests(call)
    };
    let program = pattern::capture(BUILT_PROGRAM, &command.line)
        .filter(|_| !files.at(&command.dir).has(&command.words()[0]))
        .filter(is_of_tests)?;
    // A script of the project's may have made the build folder.
    let is_in_build = command.dir == "build" && !files.at("build").exists();
    let is_configured = (is_in_build || pattern::is_match("^cmake ", &job.lines()))
        && files.at("").has("CMakeLists.txt");
    let source = configure::source_in(job, files).or(is_configured.then(String::new))?;
    let path = folder::join(&command.dir, &command.words()[0]).unwrap_or_default();
    let start = match place_in_build(&path, program, job) {
        Some(built) if files.at(&command.dir).exists() => format!("{{build}}/{}", quote(built)),
        Some(built) => from_its_folder(built, program),
        None => format!("./{}", quote(&folder::way(&source, &path))),
    };
    let run = format!("{{configure}} && cmake --build {{build}} --parallel 4 && {start}");
    let run = configure::with_cmake(&run, files.at(&source), job);
    Some((source, run))
}

/// `None` if the project sends its programs to a folder of its own choice.
fn place_in_build<'a>(path: &'a str, program: &'a str, job: &Job) -> Option<&'a str> {
    let mut setups = job.commands.iter().filter(|it| {
        pattern::is_match(CONFIGURES, &it.line) && !pattern::is_match(DOES_ANOTHER_JOB, &it.line)
    });
    let built = setups.clone().find_map(|step| within_build(path, step));
    built.or_else(|| setups.all(|it| configure::build_of(it).is_none()).then_some(program))
}

/// A path in the folder in which `step` has CMake build, as seen from there.
fn within_build<'a>(path: &'a str, step: &Command) -> Option<&'a str> {
    if let Some(preset) = pattern::capture(r"--preset[= ](\S+)", &step.line) {
        return Some(path.split_once(&format!("/{preset}/"))?.1);
    }
    let build = configure::build_of(step).unwrap_or(".");
    match folder::join(&step.dir, build)?.as_str() {
        "" => Some(path),
        build => path.strip_prefix(build)?.strip_prefix('/'),
    }
}

/// CI starts it inside the build folder, where it may read its data.
fn from_its_folder(built: &str, program: &str) -> String {
    match built.strip_suffix(&format!("/{program}")) {
        Some(inner) => format!("cd {{build}}/{} && ./{}", quote(inner), quote(program)),
        None => format!("cd {{build}} && ./{}", quote(built)),
    }
}
