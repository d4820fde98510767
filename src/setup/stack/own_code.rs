//! Code of the project's own that CI runs beside its tests, judged by its text: a script that checks
//! something, an example, or a line such as `python -c`.

use super::call::Call;
use super::context::{self, INTERPRETER};
use super::folder::{self, Folder};
use super::program::Role;
use super::{catalogue, command, pattern};

const CHECKER: &str = r"(?i)^(check|verify|validate)\b|\b(check|guard)$";
const NOT_OF_THE_CODE: &str = r"(?i)\b(pr|title|branch|tag|bundle|coverage)\b";
const WRITES: &str = r#"(?x) open\([^)\n]*['"][wax]b?\+?['"] | write_(text|bytes) | (write|append)File | createWriteStream | Bun\.write
    | \b(rm|unlink|rename|mkdir|makedirs|copyFile|rmtree|save|savefig|to_csv|file_put_contents)(Sync)?\(
    | shutil\.(copy|move) | os\.(remove|Create|WriteFile|Remove) | File(Utils|\.write|::create) | fs::(write|remove|create)"#;
/// It uses the network, or needs a pull request, CI's machine or the report of an earlier step.
const REACHES_OUT: &str = r"(?x) urllib\.request | \b(requests|httpx|aiohttp|socket|reqwest|net/http|node:https?)\b | \bfetch\(
    | Tcp(Listener|Stream) | \.listen\( | stdin | \binput\( | API_KEY | TOKEN\b
    | GITHUB_ | RUNNER_ | \bPR_ | BASE_(REF|SHA) | origin/ | merge-base | git\W+(diff|log|tag) | coverage[-./] | lcov | junit";
const STARTS_PROGRAMS: &str = r"subprocess|child_process|execa|Bun\.(spawn|\$)|os/exec|process::Command|\b(system|shell_exec)\(";
/// The one program that such code may start.
const LISTS_FILES: &str = r"git\W+ls-files";
const FILE_NAME: &str =
    r#"["'](?:\./)?([\w./-]*\w\.(?:json|ya?ml|toml|xml|txt|csv|py|[cm]?js))["']"#;
const READS_OUTPUT: &str = r#"["'/](dist|build|out|target|artifacts?|reports?)["'/]"#;

/// `None` where in doubt.
pub fn role(call: &Call, folder: Folder) -> Option<Role> {
    let command = &call.command;
    if command.is_conditional || command.lacks_operands || !command.outputs.is_empty() {
        return None;
    }
    if let Some(code) = inline(call) {
        return (only_reads(&code) && is_about_the_project(&code, folder)).then_some(Role::Lint);
    }
    if let Some(text) = example(&call.spelling.core, folder) {
        return only_reads(&text).then_some(Role::E2e);
    }
    let script =
        format!(r"^(?:(?:{INTERPRETER}|bash|sh|go run) )?(\S*\w\.\w+|\S*/\S+)(?: -\S+| \.)*$");
    let file = pattern::capture(&script, &call.spelling.core)?;
    let text = folder.read(file)?;
    let name = context::as_name(folder::base_name(file).split('.').next()?);
    let is_checker = pattern::is_match(CHECKER, &name)
        && !catalogue::is_side_task(&name)
        && !pattern::is_match(NOT_OF_THE_CODE, &name);
    (is_checker && only_reads(&text) && !pattern::is_match(READS_OUTPUT, &without_lists(&text)))
        .then_some(Role::Lint)
}

/// The code of a line such as `python3 -c CODE`.
fn inline(call: &Call) -> Option<String> {
    let start = r"^(python3 -c|node( --input-type=\w+)? -e) '";
    let words = command::words(&call.spelling.core);
    let is_last = words.len() > 2 && ["-c", "-e"].contains(&words[words.len() - 2].as_str());
    words.last().cloned().filter(|_| is_last && pattern::is_match(start, &call.spelling.core))
}

fn example(line: &str, folder: Folder) -> Option<String> {
    let of_cargo = r"^cargo run(?: -\S+| [\w,-]+)* --example[= ]([\w-]+)(?: --[a-z]\S*)*$";
    if let Some(name) = pattern::capture(of_cargo, line) {
        let glob = format!("**/examples/{{{name}.rs,{name}/main.rs}}");
        return folder.read(folder.matching(&glob).next()?);
    }
    let script = format!(r"^(?:{INTERPRETER}|go run) ((?:\./)?examples?/[\w./-]+)$");
    let path = pattern::capture(&script, line)?;
    folder.read(path).or_else(|| folder.read(&format!("{path}/main.go")))
}

fn only_reads(text: &str) -> bool {
    let code = pattern::regex(r"^\s*(#|//|/?\*).*").replace_all(text, "");
    let has = |regex| pattern::is_match(regex, &code);
    !has(WRITES) && !has(REACHES_OUT) && (!has(STARTS_PROGRAMS) || has(LISTS_FILES))
}

/// A script that walks the tree names the output folders in order to pass over them.
fn without_lists(text: &str) -> String {
    pattern::regex(r"(?s).{0,200}(node_modules|\.git\b|__pycache__).{0,200}")
        .replace_all(text, "")
        .into()
}

/// It imports a module of the project or reads its files, and no file that only CI has.
fn is_about_the_project(code: &str, folder: Folder) -> bool {
    let is_own = |module: &&str| {
        ["", "src/"].iter().any(|top| {
            folder.has(&format!("{top}{module}.py"))
                || folder.has_any(&format!("{top}{module}/**/*.py"))
        })
    };
    let files = pattern::capture_all(FILE_NAME, code);
    let modules = pattern::capture_all(r"(?:^|; *)\s*(?:import|from) (\w+)", code);
    files.iter().all(|it| folder.has(it)) && (!files.is_empty() || modules.iter().any(is_own))
}
