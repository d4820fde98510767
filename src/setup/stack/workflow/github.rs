//! GitHub Actions: workflows, with the local workflows and actions that they use.

use serde_json::{Value, json};

use super::expression::{fill_in, holds, with_known_entries};
use super::job::{Ci, Job};
use super::{action, matrix};
use crate::setup::stack::command::Command;
use crate::setup::stack::folder::{self, Folder};
use crate::setup::stack::{catalogue, pattern, shell, variables};

const MAX_NESTING: usize = 3;
const SERVICE_ACTION: &str = "(?i)postgres|mysql|mariadb|redis|mongo|elasticsearch|opensearch";
const TOKEN_OF_CI: &str = "^(GITHUB|GH|CODECOV|COVERALLS|NPM|NODE_AUTH|TURBO|NX|SONAR)_";
/// Such a condition leaves out a rare case, or a change to other files.
const MOSTLY_TRUE: &str = r"(?i)!=|(change|filter)\S*\.outputs\b|outputs\.\S*change";
const WORKSPACE: &str = r"([^'])\$\{\{\s*github\.workspace\s*\}\}";
/// A package script whose ending CI works out stands for all that start alike.
const COMPUTED_SCRIPT: &str =
    r"\b(?:npm|pnpm|yarn|bun) (?:run )?((?:test|lint|check)[\w:-]*[:-])\$\S+";
const FILE_OF_VARIABLES: &str = "/github/env";
/// An input by which another repository's workflow is told what to run.
const COMMAND_INPUT: &str = "^(((test|lint)[-_])?(command|cmd)|test|lint|typecheck)$";

pub fn read(root: Folder, ci: &mut Ci) {
    for file in root.matching(".github/workflows/*.{yml,yaml}") {
        if runs_on_changes(&root.document(file)["on"]) {
            read_workflow(root, file, &Value::Null, 0, ci);
        }
    }
}

fn has_trigger(triggers: &Value, event: &str) -> bool {
    triggers.get(event).is_some() || folder::strings(triggers).iter().any(|it| it == event)
}

fn runs_on_changes(triggers: &Value) -> bool {
    let has = |event| has_trigger(triggers, event);
    let push = &triggers["push"];
    let is_for_tags = push.get("tags").is_some() && push.get("branches").is_none();
    has("pull_request") || has("merge_group") || (has("push") && !is_for_tags)
}

fn read_workflow(root: Folder, file: &str, given: &Value, nesting: usize, ci: &mut Ci) {
    let workflow = root.document(file);
    let inputs = inputs(&workflow["on"]["workflow_call"]["inputs"], given);
    let has = |event| has_trigger(&workflow["on"], event);
    let is_only_for_requests =
        has("pull_request") && !has("push") && !has("merge_group") && !has("workflow_call");
    let event = is_only_for_requests.then_some("pull_request");
    for (name, spec) in folder::entries(&workflow["jobs"]) {
        // With a matrix, it is mostly meant to let the other entries finish.
        let may_fail = spec["continue-on-error"] == true && spec["strategy"].is_null();
        if holds(&spec["if"], &json!({"inputs": inputs, "event": event})) == Some(false) || may_fail
        {
            continue;
        }
        let mut job = Job::new(folder::base_name(file), name);
        let mut actions = folder::items(&spec["steps"]).iter().filter_map(|it| it["uses"].as_str());
        job.has_services = spec.get("services").is_some()
            || actions.any(|it| pattern::is_match(SERVICE_ACTION, it));
        let scripts = folder::items(&spec["steps"]).iter().filter(|it| it.get("run").is_some());
        let mut values = scripts.chain([spec]).flat_map(|it| folder::entries(&it["env"]));
        job.has_secrets = values.any(|(name, value)| {
            value.to_string().contains("secrets.") && !pattern::is_match(TOKEN_OF_CI, name)
        });
        job.needs = folder::strings(&spec["needs"]);
        let matrix = &with_known_entries(&spec["strategy"]["matrix"], &json!({"inputs": inputs}));
        let machines = format!("{} {}", spec["runs-on"], matrix);
        job.is_sideline |= pattern::is_match("(?i)windows", &machines)
            && !pattern::is_match("(?i)ubuntu|linux|macos", &machines);
        let mut called_with = Vec::new();
        let entries = matrix::entries(matrix);
        for (position, matrix) in entries.iter().enumerate() {
            let mut context =
                json!({"matrix": matrix, "inputs": inputs, "env": {}, "event": event});
            if position > 0
                && spec["continue-on-error"]
                    .as_str()
                    .is_some_and(|it| fill_in(it, &context) == "true")
            {
                continue;
            }
            if let Some(used) = spec["uses"].as_str() {
                let given = filled(&spec["with"], &context);
                let local =
                    folder::join("", used).filter(|it| root.has(it) && nesting < MAX_NESTING);
                ci.has_unread_parts |= local.is_none();
                if let Some(local) =
                    local.filter(|_| !called_with.contains(&given) && !job.is_sideline)
                {
                    read_workflow(root, &local, &given, nesting + 1, ci);
                }
                if !used.starts_with('.') {
                    job.add(commands_among(&given));
                    let name = used.split('@').next().unwrap_or(used).to_owned();
                    ci.unread_workflows
                        .extend((!job.is_sideline).then(|| (name, job.file.clone())));
                }
                called_with.push(given);
                continue;
            }
            add_env(&mut context, &workflow["env"]);
            add_env(&mut context, &spec["env"]);
            let default = |key: &str| {
                [spec, &workflow].iter().find_map(|it| it["defaults"]["run"][key].as_str())
            };
            let is_repeat = job.has_services || matrix::differ_in_platform(matrix, &entries[0]);
            let mut steps = Steps {
                root,
                job: &mut job,
                default_dir: default("working-directory").unwrap_or_default(),
                default_shell: default("shell").unwrap_or_default(),
                checkout: String::new(),
                is_variant: position > 0 && is_repeat,
            };
            steps.read(&spec["steps"], &context, 0);
        }
        ci.has_unread_parts |= job.has_unread_steps;
        ci.jobs.push(job);
    }
}

fn commands_among(inputs: &Value) -> Vec<Command> {
    let told = folder::entries(inputs).filter(|it| pattern::is_match(COMMAND_INPUT, it.0));
    let scripts = told.filter_map(|it| it.1.as_str()).filter(|it| it.contains(' '));
    scripts.flat_map(|script| shell::commands(script, &Command::default())).collect()
}

fn inputs(declared: &Value, given: &Value) -> Value {
    let value = |name: &String, input: &Value| given.get(name).unwrap_or(&input["default"]).clone();
    folder::entries(declared).map(|(name, input)| (name.clone(), value(name, input))).collect()
}

fn filled(table: &Value, context: &Value) -> Value {
    let texts =
        folder::entries(table).filter_map(|(name, value)| Some((name, folder::scalar(value)?)));
    texts.map(|(name, text)| (name.clone(), fill_in(&text, context))).collect()
}

fn add_env(context: &mut Value, table: &Value) {
    for (name, value) in folder::entries(&filled(table, context)) {
        let is_fixed = table[name] == *value;
        if is_fixed || !variables::chooses_versions(name) {
            context["env"][name] = value.clone();
        }
    }
}

struct Steps<'a> {
    root: Folder<'a>,
    job: &'a mut Job,
    default_dir: &'a str,
    default_shell: &'a str,
    /// The folder that the project is checked out into.
    checkout: String,
    /// An earlier entry of the matrix has done the same work on another version or platform.
    is_variant: bool,
}

impl Steps<'_> {
    fn read(&mut self, steps: &Value, context: &Value, nesting: usize) {
        let mut shared = context.clone();
        for step in
            folder::items(steps).iter().filter(|it| holds(&it["if"], context) != Some(false))
        {
            let mut context = shared.clone();
            add_env(&mut context, &step["env"]);
            let with = filled(&step["with"], &context);
            let used = step["uses"].as_str().unwrap_or_default();
            if used.starts_with("actions/checkout") {
                match (
                    with["repository"].as_str().is_some_and(|it| !it.contains('$')),
                    with["path"].as_str(),
                ) {
                    (true, None) => return,
                    (false, Some(path)) if self.checkout.is_empty() => {
                        self.checkout = folder::join("", path).unwrap_or_default()
                    }
                    _ => {}
                }
            } else if let Some(zone) = with["timezoneLinux"].as_str() {
                shared["env"]["TZ"] = zone.into();
            } else if used.starts_with("./") && nesting < MAX_NESTING {
                let files = ["yml", "yaml"].map(|it| format!("{used}/action.{it}"));
                let action = self
                    .root
                    .document(files.iter().find(|it| self.root.has(it)).unwrap_or(&files[0]));
                context["inputs"] = inputs(&action["inputs"], &with);
                self.read(&action["runs"]["steps"], &context, nesting + 1);
            } else if let Some(script) = folder::scalar(&step["run"]) {
                let shell = step["shell"].as_str().unwrap_or(self.default_shell);
                let script = match pattern::capture("(python|node|ruby|perl|julia|Rscript)", shell)
                {
                    // It is listed as a here-document is.
                    Some(interpreter) => format!("{interpreter} -"),
                    None if pattern::is_match("cmd|cmake", shell) => String::new(),
                    None => script,
                };
                let dir = step["working-directory"].as_str().unwrap_or(self.default_dir);
                let commands = self.add(&script, dir, step, &context);
                if holds(&step["if"], &context) == Some(true) {
                    for (name, value) in commands.iter().filter_map(for_later_steps) {
                        shared["env"][name] = value.into();
                    }
                }
            } else if let Some(script) = action::script(used, &with, self.root) {
                let dir = ["working-directory", "working_directory", "workdir"]
                    .iter()
                    .find_map(|it| with[it].as_str());
                self.add(&script, dir.unwrap_or_default(), step, &context);
            }
        }
    }

    fn add(&mut self, script: &str, dir: &str, step: &Value, context: &Value) -> Vec<Command> {
        let dir = fill_in(dir, context);
        if dir.starts_with('$') {
            // Any other is of CI's machine, such as a build folder beside the checkout.
            let is_chosen =
                !dir.contains('/') && !pattern::is_match("(?i)workspace|temp|build", &dir);
            let dirs = if is_chosen { projects_of_one_kind(self.root) } else { vec![""] };
            return dirs.iter().flat_map(|dir| self.add_in(script, dir, step, context)).collect();
        }
        // A folder that is partly worked out in CI is left to each project's own conventions.
        if dir.contains('$') {
            self.job.has_unread_steps = true;
            return Vec::new();
        }
        self.add_in(script, &folder::join("", &dir).unwrap_or_default(), step, context)
    }

    fn add_in(&mut self, script: &str, dir: &str, step: &Value, context: &Value) -> Vec<Command> {
        let mut caller = Command::in_folder(dir);
        let known = folder::entries(&context["env"])
            .filter_map(|(name, value)| Some((name.clone(), folder::scalar(value)?)));
        caller.variables = known.filter(|(_, value)| !value.contains('$')).collect();
        caller.exported = caller.variables.clone();
        caller.variables.insert("RUNNER_OS".into(), "Linux".into());
        caller.variables.insert("GITHUB_ENV".into(), FILE_OF_VARIABLES.into());
        // What a step sets to a fixed value is meant for its commands, as `NAME=value` before them is.
        caller.env = caller.exported.clone();
        caller.env.retain(|name, value| folder::scalar(&step["env"][name]).as_ref() == Some(value));
        if self.job.has_services {
            variables::without_those_for_services(&mut caller.env);
        }
        // A step that one entry of the matrix does for all is no repeat.
        let condition = step["if"].as_str().unwrap_or_default();
        let is_done_once = condition.contains("matrix.") && !script.contains("matrix.");
        let is_unsure =
            holds(&step["if"], context).is_none() && !pattern::is_match(MOSTLY_TRUE, condition);
        caller.is_conditional = is_unsure || (self.is_variant && !is_done_once);
        // A later step often looks at the outcome of one that has an id.
        caller.may_fail = step["continue-on-error"] == true && step["id"].is_null();
        // Only the shell knows the way to the top from wherever the script has gone.
        let script = pattern::regex(WORKSPACE).replace_all(script, "$1$${GITHUB_WORKSPACE}");
        let script = fill_in(&script, context);
        let script = pattern::regex(COMPUTED_SCRIPT).replace_all(&script, "run-s '${1}*'");
        let script = shell::with_sourced_files(&script, self.root.files.at(dir), "");
        let mut commands = shell::commands(&script, &caller);
        for command in commands.iter_mut().filter(|it| folder::is_within(&it.dir, &self.checkout)) {
            command.dir = command.dir[self.checkout.len()..].trim_start_matches('/').to_owned();
        }
        if let Some(last) = commands.iter_mut().rfind(|it| !catalogue::is_harmless(&it.line)) {
            last.title = fill_in(step["name"].as_str().unwrap_or_default(), context);
        }
        self.job.add(commands.clone());
        commands
    }
}

/// What a folder that CI works out stands for: each project below, if they are all alike, and otherwise the top.
fn projects_of_one_kind(root: Folder<'_>) -> Vec<&str> {
    const MANIFESTS: &str =
        "**/{go.mod,Gemfile,package.json,pyproject.toml,Cargo.toml,composer.json}";
    let manifests = Vec::from_iter(root.matching(MANIFESTS).filter(|it| !folder::is_foreign(it)));
    let is_alike = |file: &&str| {
        file.contains('/') && folder::base_name(file) == folder::base_name(manifests[0])
    };
    if manifests.is_empty() || !manifests.iter().all(is_alike) {
        return vec![""];
    }
    manifests.into_iter().map(folder::parent).collect()
}

/// The variable that `echo NAME=value >> $GITHUB_ENV` sets.
fn for_later_steps(command: &Command) -> Option<(String, String)> {
    let [_, assignment] = command.words().try_into().ok()?;
    let (name, value) = assignment.split_once('=')?;
    (command.line.starts_with("echo ") && command.outputs == [FILE_OF_VARIABLES])
        .then(|| (name.into(), value.into()))
}
