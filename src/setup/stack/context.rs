//! What a command that we do not know is for, going by its own words and those around it.
//! A wrong guess would run at every stop, so any doubt leaves it to the list of what was not adopted.

use super::call::Call;
use super::catalogue::{self, COMMANDS};
use super::folder::Folder;
use super::pattern;
use super::program::{Language, Role};

/// A step of such a title does nothing but test.
const TESTING: &str =
    r"(?i)^\W*(run(ning)? )?(the |all )?((\S+ )?unit )?(tests?|specs?|test suite)\W*$";
/// A program of such a name may rewrite files, unless it is told only to check.
const MAY_FIX: &str = "(?i)fmt|format|fix|sort|strip|gen|toc|pretty|tidy|upgrade|sync|migrat";
const ONLY_CHECKS: &str = r" (--check\S*|--dry-run|--diff)( |$)";
/// It writes or installs something, has a path of CI's machine, or is about the package or its history.
const UNFIT: &str = r"(?i)\b(install|build|manifest|setup|twine|pyroma|commitlint)\b|cov|report|\bwait| (-[ow]|--output)\b| '?~?/\w|://|^\w+ -[ce] |(^| )-( |$)";
/// The rest of such a name says what is tested, be it the data or the version.
const TEST_FILE: &str =
    r"(^|/)test[_-][\w-]+\.(py|rb|php|pl|lua|[cm]?[jt]s)$|([._](tests?|spec)|\wTest)\.\w+$";
/// What goes before the name of a script.
pub const INTERPRETER: &str = "(?:python3|node|bun|tsx|ruby|php)";
const COSTLY: &str = "live|perf|bench|stress|fuzz|docker|install|deploy|publish|pack(age)?s?\\b";
const ROLES: [(&str, Role); 3] = [
    (r"(?i)type.?check|\btyp(es|ing)\b", Role::Types),
    (r"(?i)lint|analy[sz]|\bstyle\b", Role::Lint),
    (r"(?i)(\b|_|run|unit|self)(tests?|specs?)(\b|_)", Role::Tests),
];

/// Whether it ends a step of CI that is titled as the tests, or is a task that starts a test program.
pub fn ends_in_tests(call: &Call) -> bool {
    let is_among_tests = pattern::is_match("^tests?$", &call.command.dir);
    let test_program =
        format!(r"(?i)^(\S*/\w*test\w*|({INTERPRETER} )?(\./)?_*tests?_*/[\w.-]+)( |$)");
    let starts_tests = |it: &&Call| {
        let line = &it.spelling.core;
        let is_named =
            pattern::is_match(&test_program, line) && !catalogue::is_side_task(&as_name(line));
        it.is_unknown() && (is_named || (is_among_tests && line.starts_with("./")))
    };
    let may_test = call.task().is_some_and(|it| !catalogue::is_side_task(&it.name));
    pattern::is_match(TESTING, &call.command.title)
        || (may_test && call.all().iter().any(starts_tests))
}

fn script_of(call: &Call) -> Option<&str> {
    pattern::capture(&format!(r"^(?:{INTERPRETER} )?(\S+)"), &call.spelling.core)
}

pub fn starts_a_test_file(call: &Call) -> bool {
    script_of(call).is_some_and(is_test_file)
}

/// `line`, without the subject of a `script` of tests: `test_format.py` formats nothing.
pub fn with_plain_name(line: &str, script: &str) -> String {
    if is_test_file(script) { line.replacen(script, "test", 1) } else { line.to_owned() }
}

fn is_test_file(path: &str) -> bool {
    pattern::is_match(TEST_FILE, path) && !pattern::is_match(COSTLY, path)
}

/// For a script of the project's, or a program in the environment of `language`.
/// `of_task` is the role of the task that runs it. With `is_compiled`, an earlier step may have made it.
pub fn role_of_unknown(
    call: &Call,
    of_task: Option<Role>,
    language: Language,
    folder: Folder,
    is_compiled: bool,
) -> Option<Role> {
    let script = script_of(call)?;
    let line = &with_plain_name(&call.spelling.core, script);
    let start = pattern::capture(r"^([\w./-]+(?: \S+)?)", line)?;
    let is_of_prose = pattern::leading(&COMMANDS.checking_hooks.join("|")).is_match(line);
    let may_fix = pattern::is_match(MAY_FIX, start) && !pattern::is_match(ONLY_CHECKS, line);
    let is_on_the_side = !starts_a_test_file(call)
        && [start, &call.command.title].iter().any(|it| catalogue::is_side_task(&as_name(it)));
    let is_built = is_compiled && script.contains('/');
    let is_at_hand = language != Language::Other
        || folder.has(script)
        || is_built
        || (script.contains('*') && folder.has_any(script));
    let is_certain = !call.command.is_conditional && !call.command.lacks_operands;
    if is_of_prose
        || may_fix
        || is_on_the_side
        || !is_at_hand
        || !is_certain
        || pattern::is_match(UNFIT, line)
    {
        return None;
    }
    let by_own_words =
        ROLES.iter().find(|(regex, _)| pattern::is_match(regex, start)).map(|it| it.1);
    let by_task = of_task.filter(|it| [Role::Types, Role::Lint].contains(it));
    let by_option = pattern::is_match(" --check( |$)", line).then_some(Role::Lint);
    let by_title = (ends_in_tests(call) && !folder.has_folder(script)).then_some(Role::Tests);
    match by_own_words.or(by_task).or(by_option).or(by_title)? {
        Role::Tests if catalogue::role_of_task(&label_of(call)?) == Some(Role::E2e) => {
            Some(Role::E2e)
        }
        role => Some(role),
    }
}

/// The script or program, with its subcommand.
pub fn label_of(call: &Call) -> Option<String> {
    let start = format!(r"^(?:{INTERPRETER} )?(\S+(?: [a-z][\w:]*\b)?)");
    pattern::capture(&start, &call.spelling.core).map(as_name)
}

pub fn as_name(words: &str) -> String {
    pattern::capture_all("([A-Za-z0-9]+)", words).join("-")
}
