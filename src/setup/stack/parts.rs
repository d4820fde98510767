//! The programs that a call runs, and what each of them covers.

use super::call::{Call, Followed};
use super::catalogue::{self, Spelling};
use super::folder::{C_SOURCES, Files};
use super::part::Part;
use super::program::{Language, Program, Role};
use super::tasks::Kind;
use super::workflow::Job;
use super::{clue, context, own_code, pattern, variables};

/// Such an option names the tests that do not run.
const LEAVING_OUT: &str = "(?i)not |ignore|skip";
const OF_A_SYSTEM: &str = r"integration|functional|acceptance|^--test docker";
/// A pattern such as `/node_modules/` is none.
const LOCAL_PATH: &str = r"'?~?/\w(\S*[^/ ]|\S*/\S*/)?|/tmp/";

/// The programs that we know in a task, and what the names of its other tasks promise.
pub fn of_task(call: &Call, task: &Followed, job: &Job, files: &Files) -> Vec<Part> {
    let language = match call.spelling.core.split(' ').next() {
        Some("npm" | "pnpm" | "yarn" | "bun") => Language::Node,
        Some("composer") => Language::Php,
        _ => task.launched_as,
    };
    let mut parts: Vec<Part> =
        call.all().iter().filter_map(|it| of_program(it, job, files)).collect();
    for inner in call.all() {
        // A target such as `parser-test` may only build a file for the one that calls it.
        let named = inner.task().filter(|it| {
            it.kind == Kind::Script
                || std::ptr::eq(inner, call)
                || catalogue::is_usual_task(&it.name)
        });
        let by_context = || {
            let is_opaque = parts.is_empty() && std::ptr::eq(inner, call);
            // GNU's name for the tests.
            let is_of_c = || task.name == "check" && call.folder(files).has_any(C_SOURCES);
            (is_opaque && (context::ends_in_tests(call) || is_of_c())).then_some(Role::Tests)
        };
        let Some(name) = named.map(|it| &it.name) else { continue };
        let Some(role) = catalogue::role_of_task(name).or_else(by_context) else { continue };
        let below = inner.all();
        let mut known = below.iter().filter_map(|it| it.program());
        // In `"test": "tsc && node test.js"`, the tests are the step that we do not know.
        let is_unexplained = known.all(|it| role.is_testing() && !it.role.is_testing());
        // A linter may be made of nothing but grep, and tests of a loop over programs.
        if is_unexplained && below.iter().any(|it| it.is_unknown() || it.command.is_verdict()) {
            parts.push(Part::named(name, role, language, &inner.command.dir));
        }
    }
    // A shell script's steps have been followed, so none of them is unknown.
    let is_plain = !call.all().iter().any(|it| it.is_unknown());
    if parts.is_empty() && is_plain && !job.has_services {
        let role = own_code::role(call, call.folder(files));
        parts.extend(role.map(|it| Part::of_own_code(&task.name, it, language, &call.command)));
    }
    // A type check in it is only a step of the build that it needs.
    if catalogue::role_of_task(&task.name) == Some(Role::E2e) {
        parts.retain(|part| part.role.is_testing());
    }
    parts
}

pub fn of_program(call: &Call, job: &Job, files: &Files) -> Option<Part> {
    let program =
        call.program().filter(|it| !pattern::has_words(&it.unfit, &call.spelling.core))?;
    let folder = call.nearest_folder(files);
    let form = checking_form(call, program, files).unwrap_or_else(|| call.spelling.clone());
    let mut part = Part::of(program, &form.core, folder);
    let is_unfit =
        |file: &String| program.unfit_text.iter().any(|it| files.at("").mentions(file, it));
    if part.places().iter().any(is_unfit) {
        return None;
    }
    if part.role.is_testing() || program.language == Language::Rust {
        let mut given = call.command.exported.clone();
        given.extend(call.command.env.clone());
        part.variant.extend(variables::that_steer(&given, files));
        part.has_services = job.has_services;
    }
    // A package named `browser` is code for one, and has unit tests like any other.
    let is_package = pattern::is_match(r"^((apps|packages)/)?[\w-]*(browser|system)$", folder.dir)
        && part.is_whole()
        && folder.has("package.json");
    let is_singled_out = (!is_package
        && part.places().iter().all(|place| is_end_to_end(place, job)))
        || part.options().any(|it| is_end_to_end(it, job) && !pattern::is_match(LEAVING_OUT, it))
        || program.goes_beyond_settings(&form.core, folder)
        || (!part.is_whole() && [&job.name, &job.file].iter().any(|it| is_end_to_end(it, job)));
    if part.role == Role::Tests && is_singled_out {
        part.role = Role::E2e;
    }
    Some(part)
}

/// For the name of a task, a job, a folder or a build tag.
pub fn is_end_to_end(name: &str, job: &Job) -> bool {
    catalogue::role_of_task(name) == Some(Role::E2e)
        || ((job.has_services || job.has_secrets) && pattern::is_match(OF_A_SYSTEM, name))
}

pub fn checking_form(call: &Call, program: &Program, files: &Files) -> Option<Spelling> {
    let folder = call.nearest_folder(files);
    if program.always_usual {
        let mut words = vec![program.usual_line(folder)?.to_owned()];
        words.extend(pattern::find_words(&program.narrowing, &call.spelling.core));
        return Some(Spelling { carrier: String::new(), core: words.join(" ") });
    }
    // A path outside the project exists only in CI.
    let with_local_path = [format!(r"'?-\S+[= ](?:{LOCAL_PATH})")];
    let core = pattern::without_words(&with_local_path, &call.spelling.core);
    let has_local_operand = pattern::has_words(&[LOCAL_PATH.into()], &core);
    let mut spelling = Spelling { core, ..call.spelling.clone() };
    let gets_operands =
        program.add.iter().any(|it| it.unless_paths && clue::allow(&it.when, folder));
    if (call.command.lacks_operands && !gets_operands) || has_local_operand {
        spelling = Spelling::of(program.usual_line(folder)?, folder);
    }
    spelling.core = program.checking_form(&spelling.core, folder);
    program.hazard(&spelling.core, folder).is_none().then_some(spelling)
}
