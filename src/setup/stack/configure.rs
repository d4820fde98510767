//! How a check configures a C or C++ project.

use std::collections::VecDeque;

use super::call::Call;
use super::command::{Command, Variables};
use super::folder::{self, Files, Folder};
use super::pattern;
use super::workflow::Job;

/// Its own build folder, so that the person's keeps its settings.
const BUILD: &str = "build/notyet";
/// A Makefile that wraps CMake would take the folder `build` for one that it has configured.
const BUILD_BESIDE_MAKE: &str = "build-notyet";
const TARGET_FOR_TESTS: &str = r"(?i)^cmake (?:.* )?(?:--target|-t) ([\w-]*test[\w-]*)";
const TARGET_THAT_RUNS: &str = r"(?i)^test$|^run|run\b|run[_-]|cov|install";
const ENABLES_TESTING: &str = r"(?i)^[^#\n]*(enable_testing|include\s*\(\s*CTest)";
const OPTION: &str = r"(?i)^\s*(?:(?:cmake_dependent_)?option|if)\s*\(\s*(?:NOT )?(\w+)";
const TESTS_OFF: &str = r#"(?i)^\s*option\s*\(\s*(\w*(?:BUILD|ENABLE|WITH|UNIT)_?(?:UNIT_?)?TEST(?:S|ING)?|[A-Z0-9]+_TESTS?)\s+"[^"]*"\s*(?:OFF|FALSE|0)?\s*\)"#;
const SWITCHED_ON: &str = r"(?i)-D ?(\w+)(?::BOOL)?=(?:ON|TRUE|YES|1)\b";
const SWITCHED_OFF: &str = r"(?i)-D ?(\w+)(?::BOOL)?=(?:OFF|FALSE|NO|0)\b";
const FOR_TESTS: &str = r"(?i)(^|_|UNIT)TEST";
const NEEDS_MORE: &str = "(?i)SAN|VALGRIND|STACK|COV|FUZZ|BENCH|DOC|TIDY|CUDA|GPU|TENSORRT|MODULE|_M?32|32_?BIT|SYSTEM|EXTERNAL|INSTALL|SHARED|STATIC|NO_|DISABLE|_CI$|PYTHON|WERROR|PEDANTIC";

/// Fills in the marks of a `usual` command: `{configure}`, `{targets}` and `{tests}` for CMake, and `{options}` for the others.
pub fn filled_in(run: &str, folder: Folder, job: &Job) -> String {
    if run.contains("{configure}") {
        return with_cmake(run, folder, job).replace("{tests}", &folder_of_tests(folder, job));
    }
    if !run.contains("{options}") {
        return run.to_owned();
    }
    // CI may first configure the libraries that the project needs, each in its own folder.
    let is_ours = |it: &&Command| {
        it.dir == folder.dir || it.line.starts_with("..") || it.line.starts_with("meson")
    };
    let typed = job.commands.iter().find_map(|command| {
        let call = Call::follow(command.clone(), folder.files);
        let mut steps = call.all().into_iter().map(|it| &it.command).filter(is_ours);
        steps
            .find_map(|it| pattern::capture(r"^(?:meson|\S*/configure)( .*|$)", &it.line))
            .map(str::to_owned)
    });
    let typed = &typed.unwrap_or_default();
    let options =
        pattern::capture_all(r"( (?:(?:-D|--(?:en|dis)able-|--with)[\w=+.-]+|--werror))", typed);
    let options = options.into_iter().filter(|it| !pattern::is_match("(?i)san|cov|valgrind", it));
    run.replace("{options}", &options.collect::<String>()).replace("{build}", BUILD)
}

pub fn build_of(step: &Command) -> Option<&str> {
    pattern::capture(r"^cmake.* -B ?(\S+)", &step.line)
}

/// The build folder of a library that CI has downloaded, if `step` configures one.
pub fn foreign_build<'a>(step: &'a Command, files: &Files) -> Option<&'a str> {
    build_of(step).filter(|_| step.line.contains(" -S") && source_of(step, files).is_none())
}

/// The folder that a job has CMake configure, if it names one.
pub fn source_in(job: &Job, files: &Files) -> Option<String> {
    job.commands.iter().find_map(|it| source_of(it, files))
}

fn source_of(step: &Command, files: &Files) -> Option<String> {
    let words = step.words();
    let (_, arguments) =
        words.split_first().filter(|it| it.0 == "cmake" && !step.line.contains("--build"))?;
    // In a variable, CI's workspace has become `.`, whichever folder the step runs in.
    let paths = arguments.iter().map(|it| it.trim_start_matches("-S")).filter(|it| !it.is_empty());
    let places = paths.flat_map(|it| [&*step.dir, ""].map(|dir| folder::join(dir, it)));
    places.flatten().find(|dir| files.at(dir).has("CMakeLists.txt"))
}

/// The variables of a preset and of those that it inherits from, as options.
fn options_of_presets(first: Option<&str>, folder: Folder) -> String {
    let document = folder.document("CMakePresets.json");
    let mut unread: Vec<_> = folder::items(&document["configurePresets"]).iter().collect();
    let mut wanted = VecDeque::from_iter(first.map(str::to_owned));
    let mut variables = Variables::new();
    while let Some(name) = wanted.pop_front() {
        for preset in unread.extract_if(.., |it| it["name"] == *name) {
            for (name, value) in folder::entries(&preset["cacheVariables"]) {
                let value = folder::scalar(value.get("value").unwrap_or(value));
                variables.entry(name.clone()).or_insert(value.unwrap_or_default());
            }
            wanted.extend(folder::strings(&preset["inherits"]));
        }
    }
    variables.iter().map(|(name, value)| format!(" -D{name}={value}")).collect()
}

/// ctest finds nothing above the folder that enables testing. Empty for the top.
fn folder_of_tests(project: Folder, job: &Job) -> String {
    let enables = |file: &str| project.mentions(file, ENABLES_TESTING);
    if project.matching("{CMakeLists.txt,cmake/*.cmake}").any(enables) {
        return String::new();
    }
    let runs = job.commands.iter().filter(|it| it.line.starts_with("ctest"));
    let places: Vec<String> = runs.map(|it| format!("{} {}", it.dir, it.line)).collect();
    let of_ci = places.iter().filter_map(|it| pattern::capture(r"\bbuild\w*/([\w/-]+)", it));
    let found =
        of_ci.chain(["tests", "test"]).find(|dir| enables(&format!("{dir}/CMakeLists.txt")));
    found.map(|dir| format!("/{dir}")).unwrap_or_default()
}

/// The oldest standard is the one that new code breaks, unless newer ones switch on more code.
fn widest_standard(option: &str, project: Folder) -> String {
    let mut lists = project.matching("**/CMakeLists.txt");
    let depends_on_it = option.contains("CXX")
        && lists.any(|it| project.mentions(it, r"CXX_STANDARD (GREATER|LESS|EQUAL)"));
    if !depends_on_it {
        return option.to_owned();
    }
    let workflows = project.files.workflows();
    let standards = pattern::capture_all(r"( -DCMAKE_CXX_STANDARD=[12]\d)", &workflows);
    standards.into_iter().max().unwrap_or(option).to_owned()
}

/// Those that switch on tests, or that CI sets. `lines` are the job's.
fn cmake_options(folder: Folder, lines: &str) -> String {
    let [text, below] = ["{CMakeLists.txt,cmake/*.cmake}", "src/**/CMakeLists.txt"].map(|glob| {
        folder
            .matching(glob)
            .filter_map(|it| folder.read(it))
            .map(|it| it + "\n")
            .collect::<String>()
    });
    let declared = [&text, &below].map(|it| pattern::capture_all(OPTION, it)).concat();
    let typed = pattern::capture(r"^(cmake (?:.*-D|(?:-[SBG] ?\S+ )*--preset).*)", lines)
        .unwrap_or_default();
    let preset = pattern::capture(r"--preset[= ](\S+)", typed);
    let first_configure = &format!("{typed}{}", options_of_presets(preset, folder));
    let mut names = pattern::capture_all(SWITCHED_ON, first_configure);
    names.retain(|name| name.to_uppercase().contains("TEST") || declared.contains(name));
    names.extend(pattern::capture_all(TESTS_OFF, &text));
    let installs_libraries = pattern::is_match(r"\b(apt|apt-get|brew|conan|vcpkg)\b", lines);
    names.retain(|name| {
        !pattern::is_match(NEEDS_MORE, name) && !(installs_libraries && name.contains("EXAMPLE"))
    });
    let overruled = pattern::capture_all(SWITCHED_OFF, typed);
    names.retain(|name| !overruled.contains(name) || pattern::is_match(FOR_TESTS, name));
    names.sort_unstable();
    names.dedup();
    let mut options: String = names.iter().map(|name| format!(" -D{name}=ON")).collect();
    // What CI switches off may need something that few machines have, unless another job tests it.
    let workflows = folder.files.workflows();
    let tested = pattern::capture_all(SWITCHED_ON, &workflows);
    let mut off = pattern::capture_all(SWITCHED_OFF, first_configure);
    off.retain(|name| !tested.contains(name) || pattern::is_match(NEEDS_MORE, name));
    let off = off.iter().filter(|it| declared.contains(it) && !pattern::is_match(FOR_TESTS, it));
    options.extend(off.map(|name| format!(" -D{name}=OFF")));
    let standards = pattern::capture_all(r"( -DCMAKE_C(?:XX)?_STANDARD=\d+)", first_configure);
    options.extend(standards.into_iter().map(|it| widest_standard(it, folder)));
    // Make cannot build C++ modules.
    if folder.mentions("CMakeLists.txt", "CXX_MODULES") {
        options.push_str(" -G Ninja");
    }
    options
}

pub fn with_cmake(run: &str, folder: Folder, job: &Job) -> String {
    let lines = job.lines();
    let options = cmake_options(folder, &lines);
    let build = if folder.mentions("Makefile", "(?i)cmake") { BUILD_BESIDE_MAKE } else { BUILD };
    let hide = format!("mkdir -p {build} && echo '*' > {build}/.gitignore && ");
    let is_ignored = build == BUILD
        && folder
            .and_above()
            .any(|it| it.mentions(".gitignore", r"^(/|\*\*/)?\*?(build|\[Bb\]uild)\*?/?\*?$"));
    let hide = if is_ignored { "" } else { &hide };
    // The cache would keep an option's old default. Compiled files stay.
    let configure = format!("{hide}rm -f {build}/CMakeCache.txt && cmake -S . -B {build}{options}");
    // What only the tests need may be left out of the default build.
    let mut targets = pattern::capture_all(TARGET_FOR_TESTS, &lines);
    targets.retain(|it| !pattern::is_match(TARGET_THAT_RUNS, it));
    targets.dedup();
    let more: String =
        targets.iter().map(|it| format!(" && cmake --build {build} --target {it}")).collect();
    run.replace("{configure}", &configure).replace("{targets}", &more).replace("{build}", build)
}
