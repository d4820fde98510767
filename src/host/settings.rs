//! What a host's settings say about us.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;

use super::Host;
use crate::check::keys::parse_json;
use crate::policy::read_text;

/// Through these, a settings file could swap the binary or its state.
const STEERING_VARIABLES: [&str; 5] =
    ["PATH", "HOME", "XDG_STATE_HOME", "NOTYET_STATE_DIR", "NOTYET_GOAL"];

/// One of our hooks in a settings file.
#[derive(Clone, Debug, PartialEq)]
pub struct Registration {
    pub event: String,
    pub command: String,
    pub timeout: Option<Duration>,
    /// The whole entry, and its group's matcher.
    entry: (Value, Value),
}

/// Whether a command line runs `notyet hook`, by whatever path or runner.
pub fn is_our_command(command: &str) -> bool {
    let words: Vec<&str> = command.split_whitespace().collect();
    words.windows(2).any(|pair| {
        let program =
            pair[0].trim_matches(['"', '\'']).rsplit(['/', '\\']).next().unwrap_or_default();
        matches!(program, "notyet" | "notyet.exe")
            && pair[1].trim_end_matches([';', '"', '\'']) == "hook"
    })
}

/// Our entries in one file, whether grouped under matchers or not.
pub fn registrations(host: Host, settings: &Value) -> Vec<Registration> {
    let dialect = host.dialect();
    let mut found = Vec::new();
    for (event, groups) in settings["hooks"].as_object().into_iter().flatten() {
        for group in groups.as_array().into_iter().flatten() {
            for entry in
                group["hooks"].as_array().map_or(std::slice::from_ref(group), Vec::as_slice)
            {
                let command = ["command", "bash"].iter().find_map(|key| entry[key].as_str());
                let Some(command) = command.filter(|command| is_our_command(command)) else {
                    continue;
                };
                let units = entry[dialect.timeout_key].as_f64().or(entry["timeout"].as_f64());
                found.push(Registration {
                    event: event.clone(),
                    command: command.to_owned(),
                    timeout: units.and_then(|units| {
                        Duration::try_from_secs_f64(units * dialect.timeout_unit.as_secs_f64()).ok()
                    }),
                    entry: (entry.clone(), group["matcher"].clone()),
                });
            }
        }
    }
    found
}

pub fn disables_hooks(settings: &Value) -> bool {
    settings["disableAllHooks"] == true || settings["hooksConfig"]["enabled"] == false
}

/// Every file that the host reads hooks from: the project's, then the user's.
pub fn files(host: Host, root: &Path) -> Vec<PathBuf> {
    let dialect = host.dialect();
    let home = std::env::home_dir().filter(|home| home != root);
    let of_user =
        home.iter().flat_map(|home| dialect.user_files.iter().map(|file| home.join(file)));
    dialect.project_files.iter().map(|file| root.join(file)).chain(of_user).collect()
}

/// The host passes over a file that it cannot read, and so do we.
fn load(path: &Path) -> Value {
    read_text(path).ok().flatten().and_then(|text| parse_json(&text).ok()).unwrap_or_default()
}

fn registered_for(host: Host, root: &Path, event: &str) -> Vec<Registration> {
    let all = files(host, root).into_iter().flat_map(|file| registrations(host, &load(&file)));
    all.filter(|registration| registration.event == event).collect()
}

pub fn registers_prompts(host: Host, root: &Path) -> bool {
    !registered_for(host, root, host.dialect().prompt_event).is_empty()
}

/// The time for checks that leaves room to end them and answer before the host's `timeout`.
pub fn time_within(timeout: Duration) -> Duration {
    timeout.saturating_sub(
        (timeout / 10).clamp(Duration::from_secs(2), Duration::from_secs(30)).min(timeout / 2),
    )
}

/// The shortest timeout among our Stop registrations.
pub fn stop_timeout(host: Host, root: &Path) -> Duration {
    let dialect = host.dialect();
    let timeouts = registered_for(host, root, dialect.stop_event).into_iter();
    timeouts
        .map(|registration| registration.timeout.unwrap_or(dialect.default_timeout))
        .min()
        .unwrap_or(dialect.default_timeout)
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
    let (ours_now, ours_before) = (ours(&now), ours(&before));
    let steers = |(position, settings): (usize, &Value)| {
        STEERING_VARIABLES.iter().any(|name| match (&settings["env"][name], before.get(position)) {
            (value, Some(earlier)) => *value != earlier["env"][name],
            (value, None) => {
                value.as_str().is_some_and(|value| super::variable(name).as_deref() != Some(value))
            }
        })
    };
    now.iter().any(disables_hooks)
        || ours_before.iter().any(|registration| !ours_now.contains(registration))
        || is_in_user_file && ours_now.is_empty()
        || now.iter().enumerate().any(steers)
}
