//! The scripts of a package.json, and the ways to call them across a workspace.

use super::task::{Arguments, Kind, Task};
use crate::setup::stack::command::{Command, line_of};
use crate::setup::stack::folder::{self, Folder};
use crate::setup::stack::program::Language;
use crate::setup::stack::{launcher, pattern, shell, workspace};

const MANIFEST: &str = "package.json";
const OWN_COMMANDS: &str = "^(i|ci|install|add|remove|update|up|link|publish|pack|config|set|cache|audit|version|\
    dedupe|prune|store|ls|list|view|info|rebuild|init|create|deploy|pm|npm|why|outdated|uninstall)$";

pub fn names(folder: Folder) -> Vec<String> {
    let manifest = folder.document(MANIFEST);
    let names = folder::entries(&manifest["scripts"]).map(|(name, _)| name.clone());
    names.filter(|name| body(name, folder).is_some()).collect()
}

fn body(name: &str, folder: Folder) -> Option<String> {
    let manifest = folder.document(MANIFEST);
    let body = manifest["scripts"][name].as_str().filter(|it| !it.contains("no test specified"))?;
    if body != "wireit" {
        return Some(body.to_owned());
    }
    let rule = &manifest["wireit"][name];
    let needed =
        folder::strings(&rule["dependencies"]).into_iter().map(|it| line_of(["npm", "run", &it]));
    Some(needed.chain(folder::scalar(&rule["command"])).collect::<Vec<_>>().join(" && "))
}

pub fn script(manager: &str, words: &[String], command: &Command, folder: Folder) -> Option<Task> {
    let mut valued = "--filter -F --workspace --prefix -C --dir --cwd --workspace-concurrency --reporter --exclude --include --from -j --jobs --loglevel".to_owned();
    if manager == "npm" {
        valued.push_str(" -w");
    }
    let all = Arguments::parse(words, &valued, usize::MAX);
    let lead: Vec<&str> = all.operands.iter().map(String::as_str).collect();
    let position = match lead[..] {
        ["workspace", _, "run", ..] | ["workspaces", "foreach", "run", ..] => 3,
        ["workspace", ..] | ["workspaces", "foreach" | "run", ..] | ["recursive", "run", ..] => 2,
        ["run" | "run-script" | "recursive" | "exec", ..] => 1,
        ["test", ..] if manager == "bun" && !all.has("--filter -F") => return None,
        [name, ..] if !pattern::is_match(OWN_COMMANDS, name) => 0,
        _ => return None,
    };
    let name = lead.get(position).map(|name| if *name == "t" { "test" } else { name })?;
    if manager == "bun" && pattern::is_match(r"\.[cm]?[jt]s$", name) && folder.has(name) {
        return None;
    }
    // Only npm reads its own options after the script's name.
    let own =
        Arguments::parse(words, &valued, if manager == "npm" { usize::MAX } else { position + 1 });
    let passed_on = own.operands[position + 1..].iter().chain(&own.rest).filter(|it| *it != "--");
    let passed_on = line_of(passed_on);

    let moved =
        own.values("--prefix -C --dir --cwd").first().and_then(|it| folder::join(folder.dir, it));
    let here = folder.files.at(moved.as_deref().unwrap_or(folder.dir));
    let is_at_root = manager == "pnpm" && own.has("-w --workspace-root");
    // A script that reads INIT_CWD works on the folder that calls it.
    let is_meant = |root: &Folder| is_at_root && !root.mentions(MANIFEST, "INIT_CWD");
    let here = workspace::root_of(here, Language::Node).filter(is_meant).unwrap_or(here);
    let package = here.and_above().find(|it| it.has(MANIFEST) || it.has("pnpm-workspace.yaml"))?;
    let call_in = |dir: &str| {
        let separator = if manager == "npm" && !passed_on.is_empty() { " --" } else { "" };
        let call = if lead[0] == "exec" {
            format!("{name} {passed_on}")
        } else {
            format!("{}{separator} {passed_on}", line_of([manager, "run", name]))
        };
        command.moved_to(dir).with_line(call.trim())
    };
    let mut filters = own.values(if manager == "npm" { "--workspace -w" } else { "--filter -F" });
    filters.extend(lead.get(1).filter(|_| lead[0] == "workspace"));
    let is_recursive = own.has("-r --recursive --workspaces -ws --ws")
        || (manager == "pnpm"
            && own.has("--parallel")
            && !workspace::members(package, Language::Node).is_empty())
        || ["workspaces", "recursive"].contains(&lead[0]);
    if is_recursive || !filters.is_empty() {
        let members = selected(package, &filters);
        // pnpm would pass, and run nothing.
        let is_mistyped = |filter: &str| {
            pattern::is_match(r"^[\w@/-]+$", filter) && !is_a_package(filter, package)
        };
        if matches!(filters[..], [only] if members.is_empty() && is_mistyped(only)) {
            return Some(Task::missing(name));
        }
        let having = members.iter().filter(|dir| {
            let member = folder.files.at(dir);
            lead[0] == "exec" || body(name, member).is_some() || name.starts_with('/')
        });
        return Some(Task::list(having.map(|dir| call_in(dir))));
    }
    if package.dir != folder.dir {
        return Some(Task::list([call_in(package.dir)]));
    }
    if let Some(matching) = names_by_regex(name, package) {
        let call = |name: &String| command.with_line(line_of([manager, "run", name]));
        return Some(Task::list(matching.iter().map(call)));
    }
    let Some(text) = body(name, package) else {
        // The others also start the programs in node_modules.
        let is_a_script =
            manager == "npm" || name == "test" || (manager == "pnpm" && position == 1);
        let program = command.with_line(format!("{} {passed_on}", line_of([name])).trim());
        let is_optional = own.has("--if-present");
        return Some(match (is_a_script, is_optional) {
            (_, true) => Task::list([]),
            (true, false) => Task::missing(name),
            (false, false) => Task::list([program]),
        });
    };
    let hook = |when: &str| {
        body(&format!("{when}{name}"), package).filter(|_| !own.has("--ignore-scripts"))
    };
    let texts = [hook("pre"), Some(format!("{text} {passed_on}")), hook("post")];
    let steps = texts.iter().flatten().flat_map(|text| shell::commands(text, command)).collect();
    Some(Task::new(name, Kind::Script, steps))
}

/// Members or not.
fn is_a_package(name: &str, near: Folder) -> bool {
    let root = near.files.at("");
    root.matching("**/package.json").any(|file| root.document(file)["name"] == name)
}

/// The packages that pnpm's or npm's filters choose. One that asks git chooses all.
fn selected(package: Folder, filters: &[&str]) -> Vec<String> {
    let root = workspace::root_of(package, Language::Node).unwrap_or(package);
    let is_named = |filter: &str, dir: &str| {
        let filter = filter.trim_start_matches("...").trim_end_matches("...");
        let filter =
            filter.trim_matches(['{', '}', '^']).trim_start_matches("./").trim_end_matches('/');
        let manifest = root.files.at(dir).document(MANIFEST);
        let name = manifest["name"].as_str().unwrap_or_default();
        let relative = dir.trim_prefix(root.dir).trim_start_matches('/');
        let spellings = [name, folder::base_name(name), relative, folder::parent(relative)];
        filter.starts_with('[')
            || folder::compile(filter)
                .is_some_and(|glob| spellings.iter().any(|it| glob.is_match(it)))
    };
    let wanted: Vec<&&str> = filters.iter().filter(|it| !it.starts_with('!')).collect();
    let mut members = workspace::members(root, Language::Node).to_vec();
    members.retain(|dir| wanted.is_empty() || wanted.iter().any(|filter| is_named(filter, dir)));
    members.retain(|dir| {
        !filters.iter().filter_map(|it| it.strip_prefix('!')).any(|it| is_named(it, dir))
    });
    members
}

/// `run-s lint test:*`, or `concurrently "npm:lint" "tsc"`.
pub fn several(words: &[String], command: &Command, folder: Folder) -> Task {
    let manager = launcher::package_manager(folder);
    let mut steps = Vec::new();
    for word in
        Arguments::parse(words, "--names --prefix-colors --max-parallel", usize::MAX).operands
    {
        let bare = pattern::regex("^(npm|pnpm|yarn|bun):").replace(&word, "");
        let glob = bare.split("(!").next().unwrap_or_default().replace("**", "*");
        let matcher = folder::compile(&glob);
        let mut named = names(folder);
        named.retain(|name| matcher.as_ref().is_some_and(|it| it.is_match(name)));
        named.retain(|name| !word.contains("(!") || !name.contains("fix"));
        steps.extend(named.iter().map(|name| command.with_line(line_of([manager, "run", name]))));
        if named.is_empty() && word.contains(' ') {
            // Without `npm:`, concurrently takes it for a program.
            let may_be_script = bare != word || !command.line.starts_with("concurrently");
            let is_script = bare.split(' ').next().is_some_and(|name| body(name, folder).is_some());
            let runner =
                if is_script && may_be_script { format!("{manager} run ") } else { String::new() };
            steps.extend(shell::commands(&format!("{runner}{bare}"), command));
        }
    }
    Task::list(steps).launched_as(Language::Node)
}

/// turbo, nx and lerna know which packages need to run, so a check leaves that to them.
pub fn orchestrated(
    runner: &str,
    words: &[String],
    command: &Command,
    folder: Folder,
) -> Option<Task> {
    let valued = "--filter -F --scope --ignore --concurrency --cache-dir --output-logs --log-order --base --head --exclude --projects -p --configuration -c";
    let arguments = Arguments::parse(words, valued, usize::MAX);
    let mut targets: Vec<&str> = arguments.operands.iter().map(String::as_str).collect();
    if runner != "turbo" && !targets.first().is_some_and(|it| ["run", "run-many"].contains(it)) {
        return None;
    }
    targets.extend(arguments.values("-t --target --targets"));
    targets = targets.iter().flat_map(|it| it.split(',')).collect();
    targets.retain(|it| !["run", "run-many", ""].contains(it) && it.parse::<u32>().is_err());
    let [name] = targets[..] else {
        let verb = if runner == "nx" { "run-many -t" } else { "run" };
        let filters =
            arguments.values("--filter -F").into_iter().map(|it| format!("--filter={it}"));
        let filters = line_of(filters);
        let each = targets.iter().map(|it| {
            command.with_line(format!("{runner} {verb} {} {filters}", line_of([it])).trim())
        });
        return Some(Task::list(each).launched_as(Language::Node));
    };
    let passed_on = line_of(&arguments.rest);
    let mut steps = Vec::new();
    for dir in selected(folder, &arguments.values("--filter -F --scope")) {
        let package = folder.files.at(&dir);
        if body(name, package).is_some() {
            let call = line_of([launcher::package_manager(package), "run", name]);
            steps.push(
                command
                    .moved_to(&dir)
                    .with_line(format!("{call} -- {passed_on}").trim_end_matches(" -- ")),
            );
        }
    }
    // Most of nx's targets come from its plugins.
    if steps.is_empty() && runner == "nx" {
        steps.push(command.with_line(format!("nx-plugin {}", line_of(words))));
    }
    Some(Task::new(name, Kind::Script, steps).launched_as(Language::Node))
}

/// For pnpm's `/regex/`, which often leaves out some names by `(?!…)`.
fn names_by_regex(typed: &str, package: Folder) -> Option<Vec<String>> {
    let source = typed.strip_prefix('/')?.strip_suffix('/')?;
    let exception = pattern::regex(r"\(\?!([^()]*)\)(.*)");
    let wanted = regex::Regex::new(&exception.replace(source, "$2")).ok()?;
    let unwanted = regex::Regex::new(&exception.replace(source, "(?:$1)")).ok()?;
    let is_unwanted = |name: &str| exception.is_match(source) && unwanted.is_match(name);
    Some(names(package).into_iter().filter(|it| wanted.is_match(it) && !is_unwanted(it)).collect())
}
