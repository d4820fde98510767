//! Tasks that are kept in a table of a JSON, TOML or YAML file.

use regex::Captures;
use serde_json::Value;

use super::task::{Arguments, Kind, Task};
use crate::setup::stack::command::{Command, line_of};
use crate::setup::stack::folder::{self, Folder};
use crate::setup::stack::program::Language;
use crate::setup::stack::{pattern, shell};

struct Table {
    runner: &'static str,
    files: &'static [&'static str],
    pointer: &'static str,
    kind: Kind,
    launched_as: Language,
}

const fn table(
    runner: &'static str,
    files: &'static [&'static str],
    pointer: &'static str,
    kind: Kind,
) -> Table {
    Table { runner, files, pointer, kind, launched_as: Language::Other }
}

const PYPROJECT: &[&str] = &["pyproject.toml"];
const TABLES: &[Table] = &[
    table("composer", &["composer.json"], "/scripts", Kind::Script),
    table("deno task", &["deno.json", "deno.jsonc"], "/tasks", Kind::Script),
    table("pdm run", PYPROJECT, "/tool/pdm/scripts", Kind::Script),
    table("hatch run", PYPROJECT, "/tool/hatch/envs/default/scripts", Kind::Script),
    table("hatch run", &["hatch.toml"], "/envs/default/scripts", Kind::Script),
    table("pixi run", &["pixi.toml"], "/tasks", Kind::Script),
    table("pixi run", PYPROJECT, "/tool/pixi/tasks", Kind::Script),
    Table {
        launched_as: Language::Python,
        ..table("poe", PYPROJECT, "/tool/poe/tasks", Kind::Recipe)
    },
    Table {
        launched_as: Language::Python,
        ..table("task", PYPROJECT, "/tool/taskipy/tasks", Kind::Recipe)
    },
    table(
        "task",
        &["Taskfile.yml", "Taskfile.yaml", "taskfile.yml", "taskfile.yaml"],
        "/tasks",
        Kind::Recipe,
    ),
    table("cargo make", &["Makefile.toml"], "/tasks", Kind::Recipe),
    table("mise run", &["mise.toml", ".mise.toml"], "/tasks", Kind::Recipe),
];
/// These also start any program in the project's environment.
const LAUNCHERS: &str = "(pdm|hatch|pixi) run";
const NEEDS: [&str; 7] =
    ["deps", "depends", "depends-on", "dependencies", "task", "ref", "sequence"];
const BODIES: [&str; 7] = ["cmd", "cmds", "command", "shell", "run", "composite", "script"];

impl Table {
    /// `environment` is hatch's, as in `hatch run lint:all`.
    fn read(&self, folder: Folder, environment: &str) -> Option<(Value, Value)> {
        let document = folder.document(self.files.iter().find(|file| folder.has(file))?);
        // poe shares tasks among packages through other files of the same form.
        let shared = document.pointer("/tool/poe/include").filter(|_| self.runner == "poe");
        let shared = shared.map(folder::strings).unwrap_or_default();
        let documents = shared.iter().map(|file| folder.document(file)).chain([document.clone()]);
        let documents = Vec::from_iter(documents);
        let pointer = self.pointer.replace("default", environment);
        let tables = documents.iter().filter_map(|it| it.pointer(&pointer));
        let tasks = tables.flat_map(folder::entries).map(|(name, task)| (name, task.clone()));
        Some((tasks.collect(), document["vars"].clone()))
    }
}

/// Each runner, with the names of its tasks.
pub fn names(folder: Folder) -> Vec<(String, Vec<String>)> {
    let of = |table: &Table| {
        let (tasks, _) = table.read(folder, "default")?;
        Some((table.runner.to_owned(), folder::entries(&tasks).map(|it| it.0.clone()).collect()))
    };
    TABLES.iter().filter_map(of).collect()
}

pub fn task(command: &Command, folder: Folder) -> Option<Task> {
    let runner =
        TABLES.iter().map(|it| it.runner).find(|it| command.line.starts_with(&format!("{it} ")))?;
    let arguments =
        Arguments::parse(&command.words()[runner.split(' ').count()..], "-e --environment", 1);
    let typed = arguments.operands.first()?;
    let in_hatch = typed.split_once(':').filter(|_| runner == "hatch run");
    let (environment, name) = in_hatch.unwrap_or(("default", typed));
    let passed_on = line_of(arguments.rest.iter().filter(|it| *it != "--"));
    for table in TABLES.iter().filter(|table| table.runner == runner) {
        let environments = [environment, "default"];
        // Each of these runners looks in the folders above, and runs a task where it is defined.
        let Some((folder, (tasks, variables))) = folder
            .and_above()
            .flat_map(|home| environments.map(|it| Some((home, table.read(home, it)?))))
            .flatten()
            .find(|(_, it)| it.0.get(name).is_some())
        else {
            continue;
        };
        // Task takes several names, as make does.
        let more = &arguments.rest;
        if runner == "task" && more.first().is_some_and(|it| tasks.get(it).is_some()) {
            let each = [typed].into_iter().chain(more.iter().take_while(|it| *it != "--"));
            return Some(Task::list(each.map(|it| command.with_line(line_of(["task", it])))));
        }
        let prefix = in_hatch.map_or(format!("{runner} "), |_| format!("{runner} {environment}:"));
        let is_sequence = runner == "poe" && tasks[name].is_array();
        let mut script = String::new();
        Body { tasks: &tasks, name, prefix }.write(&tasks[name], is_sequence, &mut script);
        let script = pattern::regex(r"\{args:?([^}]*)\}").replace_all(script.trim_end(), "$1");
        let script = pattern::regex(r"\{\{\s*\.?(\w+)[^}]*\}\}").replace_all(&script, "$${$1}");
        let dir = tasks[name]["dir"].as_str().map(|dir| {
            pattern::regex(r"\{\{\s*(?:vars)?\.(\w+)\s*\}\}")
                .replace_all(dir, |found: &Captures| {
                    variables[&found[1]].as_str().unwrap_or(&found[0]).to_owned()
                })
        });
        let dir = dir.and_then(|dir| folder::join(folder.dir, &dir));
        let mut caller =
            command.moved_to(dir.as_deref().filter(|it| !it.contains('{')).unwrap_or(folder.dir));
        let known = folder::entries(&variables).chain(folder::entries(&tasks[name]["vars"]));
        let known = known.filter_map(|(name, value)| {
            Some((name.clone(), folder::scalar(value).filter(|it| !it.contains("{{"))?))
        });
        caller.variables.extend(known);
        let set = folder::entries(&tasks[name]["env"]);
        caller.env.extend(set.filter_map(|(name, value)| {
            Some((name.clone(), folder::scalar(value).filter(|it| !it.contains(['{', '$']))?))
        }));
        let steps = shell::commands(&format!("{script} {passed_on}"), &caller);
        return Some(Task::new(name, table.kind, steps).launched_as(table.launched_as));
    }
    let program = command.with_line(format!("{} {passed_on}", line_of([name])).trim());
    pattern::leading(LAUNCHERS).is_match(runner).then(|| Task::list([program]))
}

struct Body<'a> {
    tasks: &'a Value,
    name: &'a str,
    /// What goes before the name of another task to call it.
    prefix: String,
}

impl Body<'_> {
    /// Adds a line of shell for each command in `value`.
    fn write(&self, value: &Value, names_tasks: bool, script: &mut String) {
        match value {
            Value::String(line) => {
                let first = line.split(' ').next().unwrap_or_default().trim_start_matches('@');
                // In `"phpstan": "phpstan analyse"` and in Composer's `"test": "phpunit"`, it is a program.
                let may_call = names_tasks
                    || line.starts_with('@')
                    || pattern::leading(LAUNCHERS).is_match(&self.prefix);
                let is_task = may_call && first != self.name && self.tasks.get(first).is_some();
                script.extend([
                    if is_task { &self.prefix } else { "" },
                    line.trim_start_matches('@'),
                    "\n",
                ]);
            }
            Value::Array(items) => {
                items.iter().for_each(|item| self.write(item, names_tasks, script))
            }
            _ => {
                NEEDS
                    .iter()
                    .filter_map(|key| value.get(key))
                    .for_each(|it| self.write(it, true, script));
                for (key, body) in BODIES.iter().filter_map(|key| Some((*key, value.get(key)?))) {
                    let mut words = [body, &value["args"]].map(folder::strings).concat();
                    // cargo-make fills these in from its environment.
                    words.retain(|it| !pattern::is_match(r"^@@|^\$\{", it));
                    let is_words = (key == "cmd" && body.is_array())
                        || (key == "command" && value["args"].is_array());
                    let joined = Value::from(line_of(words));
                    self.write(if is_words { &joined } else { body }, false, script);
                }
            }
        }
    }
}
