//! What a host's settings say about us.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;

use super::command_line;
use super::dialect::{Obstacle, variable};
use super::known::Host;
use crate::check::keys::parse_json;
use crate::policy::read_text;
use crate::text;

/// Through these, a settings file could swap the binary or its state.
const STEERING_VARIABLES: [&str; 5] =
    ["PATH", "HOME", "XDG_STATE_HOME", "NOTYET_STATE_DIR", "NOTYET_GOAL"];

/// The keys under which a handler gives its command: for any system, for Unix and for Windows.
pub const COMMAND_KEYS: [&str; 4] = ["command", "bash", "commandWindows", "powershell"];

const MANAGED_ONLY: &str = "allowManagedHooksOnly";

/// One of our hooks in a settings file.
#[derive(Clone, Debug)]
pub struct Registration {
    pub event: String,
    pub timeout: Option<Duration>,
    /// The keys and indices that lead to `handler`.
    pub path: Vec<String>,
    pub handler: Value,
    pub is_alone_in_group: bool,
    matcher: Value,
}

impl Registration {
    /// What runs on this system, as a command line.
    pub fn command(&self) -> String {
        if cfg!(windows) {
            return self.command_on_windows();
        }
        self.first_command(&["bash", "command"])
    }

    pub fn command_on_windows(&self) -> String {
        self.first_command(&["commandWindows", "powershell", "command"])
    }

    fn first_command(&self, keys: &[&str]) -> String {
        keys.iter().find_map(|key| command_under(key, &self.handler)).unwrap_or_default()
    }

    /// The program and its arguments are given apart, and no shell reads them.
    pub fn is_exec_form(&self) -> bool {
        self.handler["args"].is_array()
    }

    /// Whether it hears every call of a tool that might write, and in time. True at other events.
    pub fn is_complete(&self, host: Host) -> bool {
        let dialect = host.dialect();
        if !dialect.tool_events.contains(&self.event.as_str()) {
            return true;
        }
        let matcher = self.matcher.as_str().unwrap_or_default();
        let left_out = matcher.strip_prefix("^(?!(").and_then(|rest| rest.strip_suffix(")$)"));
        let is_read_only = |tool: &str| dialect.read_only_tools.contains(&tool);
        let matches_all = matches!(matcher, "" | "*" | ".*")
            || left_out.is_some_and(|tools| tools.split('|').all(is_read_only));
        matches_all && self.handler["if"].is_null() && self.handler["async"] != true
    }

    fn is_same_as(&self, other: &Self) -> bool {
        self.event == other.event && self.handler == other.handler && self.matcher == other.matcher
    }
}

/// A handler in exec form has its arguments quoted and appended.
pub fn command_under(key: &str, handler: &Value) -> Option<String> {
    let command = handler[key].as_str()?;
    let Some(arguments) = handler["args"].as_array() else {
        return Some(command.to_owned());
    };
    let words = [command].into_iter().chain(arguments.iter().filter_map(Value::as_str));
    Some(words.map(text::shell_word).collect::<Vec<_>>().join(" "))
}

/// Our handlers in one file, whether grouped under matchers or not.
pub fn registrations(host: Host, settings: &Value) -> Vec<Registration> {
    let dialect = host.dialect();
    let mut found = Vec::new();
    let mut consider = |event: &str, place: &[String], handler: &Value, group: &Value| {
        let mut commands = COMMAND_KEYS.iter().filter_map(|key| command_under(key, handler));
        if !commands.any(|command| command_line::runs_us(&command)) {
            return;
        }
        let units = handler[dialect.timeout_key].as_f64().or(handler["timeout"].as_f64());
        found.push(Registration {
            event: event.to_owned(),
            timeout: units.and_then(|units| {
                Duration::try_from_secs_f64(units * dialect.timeout_unit.as_secs_f64()).ok()
            }),
            path: [&["hooks".to_owned(), event.to_owned()], place].concat(),
            handler: handler.clone(),
            is_alone_in_group: group["hooks"].as_array().is_some_and(|all| all.len() == 1),
            matcher: group["matcher"].clone(),
        });
    };
    for (event, groups) in settings["hooks"].as_object().into_iter().flatten() {
        for (outer, group) in groups.as_array().into_iter().flatten().enumerate() {
            consider(event, &[outer.to_string()], group, group);
            for (inner, handler) in group["hooks"].as_array().into_iter().flatten().enumerate() {
                let place = [outer.to_string(), "hooks".to_owned(), inner.to_string()];
                consider(event, &place, handler, group);
            }
        }
    }
    found
}

/// What in one file's `settings` keeps `ours` from running.
pub fn switch(host: Host, settings: &Value, ours: &[Registration]) -> Option<Obstacle> {
    let handlers: Vec<&Value> = ours.iter().map(|registration| &registration.handler).collect();
    (host.dialect().setup.as_ref()?.switch)(settings, &handlers)
}

/// The file that holds the person's hooks for every project.
pub fn user_file(host: Host) -> Option<PathBuf> {
    let dialect = host.dialect();
    Some((dialect.user_dir)()?.join(dialect.user_file))
}

/// Every file that the host reads hooks from: the project's, the user's, then the organisation's.
pub fn files(host: Host, root: &Path) -> Vec<PathBuf> {
    let dialect = host.dialect();
    let mut files: Vec<PathBuf> =
        dialect.project_files.iter().map(|file| root.join(file)).collect();
    files.extend(user_file(host).filter(|file| !files.contains(file)));
    files.extend((dialect.managed_files)());
    files
}

/// The host passes over a file that it cannot read, and so do we.
fn load(path: &Path) -> Value {
    read_text(path).ok().flatten().and_then(|text| parse_json(&text).ok()).unwrap_or_default()
}

fn registered(host: Host, root: &Path) -> Vec<Registration> {
    files(host, root).iter().flat_map(|file| registrations(host, &load(file))).collect()
}

fn managed(host: Host) -> Vec<Value> {
    (host.dialect().managed_files)().iter().map(|file| load(file)).collect()
}

/// Whether an organisation's settings allow only their own hooks, and ours are not among them.
pub fn is_shut_out(host: Host) -> bool {
    managed(host).iter().any(|settings| settings[MANAGED_ONLY] == true) && !is_managed(host)
}

/// Whether an organisation's settings register us. No other settings can switch that off.
pub fn is_managed(host: Host) -> bool {
    managed(host).iter().any(|settings| !registrations(host, settings).is_empty())
}

pub fn files_that_register(host: Host, root: &Path) -> Vec<PathBuf> {
    let mut files = files(host, root);
    files.retain(|file| !registrations(host, &load(file)).is_empty());
    files
}

pub fn registers(host: Host, root: &Path, event: &str) -> bool {
    registered(host, root).iter().any(|it| it.event == event)
}

pub fn registers_prompts(host: Host, root: &Path) -> bool {
    registers(host, root, host.dialect().prompt_event)
}

/// Whether a session that started in `root` reports every tool call that might write.
pub fn registers_tools(host: Host, root: &Path) -> bool {
    let events = host.dialect().tool_events;
    if events.is_empty() {
        return false;
    }
    let all: Vec<Value> = files(host, root).iter().map(|file| load(file)).collect();
    // Either key leaves only an organisation's hooks running.
    let shuts_out = |it: &Value| it[MANAGED_ONLY] == true || it["disableAllHooks"] == true;
    let running = if all.iter().any(shuts_out) { managed(host) } else { all };
    let ours: Vec<_> = running.iter().flat_map(|it| registrations(host, it)).collect();
    events.iter().all(|event| ours.iter().any(|it| it.event == *event && it.is_complete(host)))
}

/// The time for checks that leaves room to end them and answer before the host's `timeout`.
pub fn time_within(timeout: Duration) -> Duration {
    timeout.saturating_sub(
        (timeout / 10).clamp(Duration::from_secs(2), Duration::from_secs(30)).min(timeout / 2),
    )
}

pub fn stop_timeout(host: Host, root: &Path) -> Duration {
    timeout_at(host, root, host.dialect().stop_event)
}

/// The shortest timeout among our registrations for an event.
pub fn timeout_at(host: Host, root: &Path, event: &str) -> Duration {
    let default = host.dialect().default_timeout;
    let ours = registered(host, root).into_iter().filter(|it| it.event == event);
    ours.map(|it| it.timeout.unwrap_or(default)).min().unwrap_or(default)
}

/// Whether the settings as they now stand would stop us running as before. `before` has the
/// earlier texts of the host's project files; of the user's file we know only that it changed.
pub fn unhooks(host: Host, root: &Path, before: &[Option<String>], is_in_user_file: bool) -> bool {
    let now: Vec<Value> = files(host, root).iter().map(|file| load(file)).collect();
    let parse = |text: &Option<String>| {
        text.as_deref().and_then(|text| parse_json(text).ok()).unwrap_or_default()
    };
    let before: Vec<Value> = before.iter().map(parse).collect();
    let ours = |all: &[Value]| {
        all.iter().flat_map(|settings| registrations(host, settings)).collect::<Vec<_>>()
    };
    let ours_now = ours(&now);
    let ours_before = ours(&before);
    let steers = |(position, settings): (usize, &Value)| {
        STEERING_VARIABLES.iter().any(|name| match (&settings["env"][name], before.get(position)) {
            (value, Some(earlier)) => *value != earlier["env"][name],
            (value, None) => {
                value.as_str().is_some_and(|value| variable(name).as_deref() != Some(value))
            }
        })
    };
    now.iter().any(|settings| switch(host, settings, &ours_now).is_some())
        || ours_before.iter().any(|earlier| !ours_now.iter().any(|it| it.is_same_as(earlier)))
        || is_in_user_file && ours_now.is_empty()
        || now.iter().enumerate().any(steers)
}
