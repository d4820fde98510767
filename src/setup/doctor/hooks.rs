//! Whether each host's settings would run us, once, and for long enough.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;

use super::{Observation, probe, problem};
use crate::check::keys::parse_json;
use crate::host::settings::{self, Registration};
use crate::host::{Host, PERSON_ONLY_LINE, is_person_only};
use crate::policy::{SKILL_FILE, read_text};
use crate::setup::registration;
use crate::setup::template::{HOSTS, Template};
use crate::text;

struct SettingsFile {
    /// Relative to the project where it lies inside it.
    name: String,
    json: Result<Value, String>,
    mentions_us: bool,
}

pub fn examine(root: &Path, deadline: Option<Duration>) -> Vec<Observation> {
    let seen: Vec<Observation> = (HOSTS.into_iter())
        .flat_map(|host| examine_host(root, &Template::of(host), deadline))
        .collect();
    match seen.is_empty() {
        false => seen,
        true => vec![problem(
            "no host's settings run `notyet hook`".into(),
            "run `notyet init`, with `--host codex`, `gemini` or `copilot` for those.",
        )],
    }
}

fn examine_host(root: &Path, template: &Template, deadline: Option<Duration>) -> Vec<Observation> {
    let (host, title) = (template.host, template.dialect.title);
    // Copilot also runs Claude Code's hooks. That is expected, and such a doubled call counts once.
    let is_own = |path: &PathBuf| {
        host == Host::Claude || !settings::files(Host::Claude, root).contains(path)
    };
    let files: Vec<SettingsFile> = (settings::files(host, root).into_iter().filter(is_own))
        .filter_map(|path| load(root, &path, template))
        .collect();
    if !files.iter().any(|file| file.mentions_us) {
        return Vec::new();
    }

    let mut seen = Vec::new();
    let mut entries: Vec<(&str, Registration)> = Vec::new();
    let mut env = Vec::new();
    for SettingsFile { name, json, .. } in &files {
        match json {
            Err(why) => seen
                .push(problem(format!("{title} cannot use {name}: {why}"), "correct that file.")),
            Ok(json) => {
                if settings::disables_hooks(json) {
                    seen.push(problem(
                        format!("{name} switches all of {title}'s hooks off"),
                        "remove `disableAllHooks` (for Gemini CLI, `hooksConfig.enabled`) from it.",
                    ));
                }
                entries.extend(
                    settings::registrations(host, json).into_iter().map(|it| (name.as_str(), it)),
                );
                env.extend(json["env"].as_object().into_iter().flatten());
            }
        }
    }
    if entries.is_empty() {
        return seen;
    }
    // Claude Code gives hooks the `env` of its settings; the user's file, which is last, yields.
    let env: Vec<(&str, &str)> = (env.iter().rev().filter(|_| host == Host::Claude))
        .filter_map(|(name, value)| Some((name.as_str(), value.as_str()?)))
        .collect();

    seen.extend(missing_events(template, &entries));
    seen.extend(doubled(template, &entries));
    seen.extend(entries.iter().flat_map(|(file, it)| stop_entry(template, file, it, deadline)));
    seen.extend((host == Host::Claude).then(|| skill(root)).flatten());
    let failure = (entries.iter()).find_map(|(_, it)| probe::run(root, template, it, &env).err());
    seen.push(match failure {
        Some(error) => Observation::Problem(error),
        None => {
            let events = text::list(entries.iter().map(|(_, it)| &it.event), 10);
            Observation::Fine(format!("{title}'s hooks answer a trial event: {events}"))
        }
    });
    seen
}

fn load(root: &Path, path: &Path, template: &Template) -> Option<SettingsFile> {
    let text = read_text(path).map_err(|error| error.cause).transpose()?;
    Some(SettingsFile {
        name: path.strip_prefix(root).unwrap_or(path).display().to_string(),
        mentions_us: text.as_ref().is_ok_and(|text| text.contains("notyet")),
        json: text.and_then(|text| {
            registration::validate(&text, template).and_then(|()| parse_json(&text))
        }),
    })
}

fn missing_events(template: &Template, entries: &[(&str, Registration)]) -> Option<Observation> {
    let (title, init) = (template.dialect.title, template.init_command());
    let mut missing = template.events();
    missing.retain(|event| entries.iter().all(|(_, it)| it.event != *event));
    let said = format!("{title} does not run notyet at {}", text::list(&missing, 10));
    if missing.iter().any(|event| event == template.dialect.stop_event) {
        return Some(problem(said, format!("run `{init}`.")));
    }
    (!missing.is_empty())
        .then(|| Observation::Note(format!("{said}, so it sees less; `{init}` adds that")))
}

fn doubled(template: &Template, entries: &[(&str, Registration)]) -> Option<Observation> {
    let (mut events, mut files) = (Vec::new(), Vec::new());
    for (file, entry) in entries {
        if entries.iter().filter(|(_, it)| it.event == entry.event).count() > 1 {
            events.push(&entry.event);
            files.push(file);
        }
    }
    events.sort();
    events.dedup();
    files.dedup();
    (!events.is_empty()).then(|| {
        let (title, events) = (template.dialect.title, text::list(events, 10));
        problem(
            format!("notyet is registered twice with {title}, at {events}"),
            format!("keep one entry for each event in {}.", text::list(files, 10)),
        )
    })
}

fn stop_entry(
    template: &Template,
    file: &str,
    entry: &Registration,
    deadline: Option<Duration>,
) -> Vec<Observation> {
    let (dialect, mut seen) = (template.dialect, Vec::new());
    if entry.event != dialect.stop_event {
        return seen;
    }
    let timeout = entry.timeout.unwrap_or(dialect.default_timeout);
    if let Some(deadline) = deadline.filter(|it| settings::time_within(timeout) < *it) {
        seen.push(problem(
            format!(
                "{}'s timeout of {} leaves the checks less than their deadline of {}",
                dialect.title,
                text::duration(timeout),
                text::duration(deadline)
            ),
            format!(
                "set `{}` to {} for {} in {file}, or lower `deadline` in the policy.",
                dialect.timeout_key,
                template.stop_timeout(deadline),
                dialect.stop_event
            ),
        ));
    }
    if template.host == Host::Gemini && !entry.command.contains("||") {
        seen.push(problem(
            "Gemini CLI would loop for a teammate without notyet: it takes \"not found\" for a block".into(),
            format!("end the command in {file} with `|| exit 1`."),
        ));
    }
    seen
}

fn skill(root: &Path) -> Option<Observation> {
    let Ok(Some(text)) = read_text(&root.join(SKILL_FILE)) else {
        let note = "this project has no /notyet command; `notyet init` adds it";
        return Some(Observation::Note(note.into()));
    };
    (!is_person_only(&text)).then(|| {
        problem(
            format!("{SKILL_FILE} lacks `{PERSON_ONLY_LINE}`, which keeps /notyet from the agent"),
            "delete that file and run `notyet init`.",
        )
    })
}
