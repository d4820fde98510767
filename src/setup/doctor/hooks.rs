//! Whether each host's settings would run us, once, and for long enough.

use std::path::Path;
use std::time::Duration;

use serde_json::Value;

use super::observation::{Observation, problem};
use super::probe;
use crate::host::settings::{self, Registration};
use crate::host::{Host, claude, command_line};
use crate::policy::{SKILL_FILE, read_text};
use crate::setup::registration;
use crate::setup::template::Template;
use crate::text;

struct SettingsFile {
    /// Relative to the project where it lies inside it.
    name: String,
    json: Result<Value, String>,
    mentions_us: bool,
    is_managed: bool,
    /// The command that brings our hooks in this file up to date.
    init: String,
}

type Entry<'a> = (&'a SettingsFile, Registration);

pub fn examine(root: &Path, deadline: Option<Duration>) -> Vec<Observation> {
    let mut seen = Vec::new();
    let mut examined = Vec::new();
    for template in Template::all() {
        let mut paths = settings::files(template.host, root);
        // A host may also run an earlier host's hooks. Such a doubled call counts once.
        paths.retain(|path| !examined.contains(path));
        let files: Vec<_> = paths.iter().filter_map(|path| load(root, path, &template)).collect();
        if files.iter().any(|file| file.mentions_us) {
            seen.extend(examine_host(root, &template, &files, deadline));
        }
        examined.extend(paths);
    }
    if seen.is_empty() {
        seen.push(problem(
            "no host's settings run `notyet hook`".into(),
            "run `notyet init`, with `--host` for another agent than Claude Code.",
        ));
    }
    seen
}

fn examine_host(
    root: &Path,
    template: &Template,
    files: &[SettingsFile],
    deadline: Option<Duration>,
) -> Vec<Observation> {
    let host = template.host;
    let title = template.dialect.title;
    let mut seen = Vec::new();
    let mut entries: Vec<Entry> = Vec::new();
    for file in files {
        match &file.json {
            Ok(json) => {
                entries
                    .extend(settings::registrations(host, json).into_iter().map(|it| (file, it)));
            }
            Err(why) => {
                let cause = format!("{title} cannot use {}: {why}", file.name);
                seen.push(problem(cause, "correct that file."));
            }
        }
    }
    let ours: Vec<Registration> = entries.iter().map(|(_, it)| it.clone()).collect();
    let mut env = Vec::new();
    // The user's file comes after the project's, and yields to them.
    for file in files.iter().rev() {
        let Ok(json) = &file.json else {
            continue;
        };
        let has_say = file.is_managed || !settings::is_managed(host);
        seen.extend(settings::switch(host, json, &ours).filter(|_| has_say).map(|obstacle| {
            let cause = format!("{title} will not run notyet: {}", obstacle.cause);
            problem(cause, format!("in {}, {}.", file.name, obstacle.fix))
        }));
        let given = json["env"].as_object().filter(|_| template.setup.passes_env).into_iter();
        env.extend(given.flatten().filter_map(|(name, it)| Some((name.as_str(), it.as_str()?))));
    }
    if entries.is_empty() {
        return seen;
    }

    if settings::is_shut_out(host) {
        let cause = format!("your organisation lets {title} run only the hooks that it manages");
        seen.push(problem(cause, "ask for notyet to be added to the managed settings."));
    }
    seen.extend(missing_events(template, &entries));
    seen.extend(doubled(template, &entries));
    seen.extend(unfit_for_powershell(template, &entries));
    for entry in &entries {
        seen.extend(deadline.and_then(|deadline| short_timeout(template, entry, deadline)));
        seen.extend(bad_stop_command(template, entry));
    }
    seen.extend(template.dialect.command_event.and_then(|_| skill(root)));
    seen.push(match ours.iter().find_map(|it| probe::run(root, template, it, &env).err()) {
        Some(error) => Observation::Problem(error),
        None => {
            let events = text::list(distinct(ours.iter().map(|it| &it.event)), 12);
            Observation::Fine(format!("{title}'s hooks answer a trial event: {events}"))
        }
    });
    seen
}

fn load(root: &Path, path: &Path, template: &Template) -> Option<SettingsFile> {
    let text = read_text(path).map_err(|error| error.cause).transpose()?;
    let flag = if settings::user_file(template.host).is_some_and(|file| file == path) {
        " --user"
    } else if template.setup.local_file.is_some_and(|file| path.ends_with(file)) {
        " --local"
    } else {
        ""
    };
    Some(SettingsFile {
        name: path.trim_prefix(root).display().to_string(),
        mentions_us: text.as_ref().is_ok_and(|text| text.contains("notyet")),
        is_managed: (template.dialect.managed_files)().iter().any(|file| file == path),
        json: text.and_then(|text| registration::parse(&text, template)),
        init: template.init_command() + flag,
    })
}

fn distinct<T: Ord>(items: impl Iterator<Item = T>) -> std::collections::BTreeSet<T> {
    items.collect()
}

fn missing_events(template: &Template, entries: &[Entry]) -> Option<Observation> {
    let dialect = template.dialect;
    let init = &entries.first()?.0.init;
    let mut missing = template.events();
    missing.retain(|event| {
        !entries.iter().any(|(_, it)| it.event == *event && it.is_complete(template.host))
    });
    let said = format!("{} does not run notyet at {}", dialect.title, text::list(&missing, 12));
    if missing.iter().any(|event| event == dialect.stop_event) {
        return Some(problem(said, format!("run `{init}`.")));
    }
    let lacks_tools = missing.iter().any(|event| dialect.tool_events.contains(&event.as_str()));
    let loss = if lacks_tools { " and cannot tell your edits from the agent's" } else { "" };
    (!missing.is_empty())
        .then(|| Observation::Note(format!("{said}, so it sees less{loss}; `{init}` adds that")))
}

/// A person's own registration beside the project's is expected, and counts once.
fn doubled(template: &Template, entries: &[Entry]) -> Option<Observation> {
    let complete: Vec<&Entry> =
        entries.iter().filter(|(_, it)| it.is_complete(template.host)).collect();
    let has_twin = |(file, entry): &&&Entry| {
        let alike = |(other, it): &&&Entry| other.name == file.name && it.event == entry.event;
        complete.iter().filter(alike).count() > 1
    };
    let twins: Vec<_> = complete.iter().filter(has_twin).collect();
    (!twins.is_empty()).then(|| {
        let events = text::list(distinct(twins.iter().map(|(_, it)| &it.event)), 12);
        let files = text::list(distinct(twins.iter().map(|(file, _)| &file.name)), 12);
        problem(
            format!("notyet is registered twice with {}, at {events}", template.dialect.title),
            format!("keep one entry for each event in {files}."),
        )
    })
}

/// On Windows the trial event shows whether it matters. Elsewhere it may, for a teammate.
fn unfit_for_powershell(template: &Template, entries: &[Entry]) -> Option<Observation> {
    let is_unfit = |it: &Registration| command_line::needs_sh(&it.command_on_windows());
    let (file, entry) = entries.iter().find(|(_, it)| is_unfit(it))?;
    let fix = if command_line::is_stock(&entry.command_on_windows()) {
        format!("`{}` rewrites it", file.init)
    } else {
        "join its parts with `;`".to_owned()
    };
    Some(Observation::Note(format!(
        "Windows PowerShell cannot read the `||` or `&&` of {}'s hook in {}; {fix}",
        template.dialect.title, file.name
    )))
}

fn short_timeout(template: &Template, entry: &Entry, deadline: Duration) -> Option<Observation> {
    let (file, entry) = entry;
    let dialect = template.dialect;
    let timeout = entry.timeout.unwrap_or(dialect.default_timeout);
    (template.runs_checks_at(&entry.event) && settings::time_within(timeout) < deadline).then(
        || {
            problem(
                format!(
                    "{}'s timeout of {} leaves the checks less than their deadline of {}",
                    dialect.title,
                    text::duration(timeout),
                    text::duration(deadline)
                ),
                format!(
                    "set `{}` to {} for {} in {}, or lower `deadline` in the policy.",
                    dialect.timeout_key,
                    template.long_timeout(deadline),
                    entry.event,
                    file.name
                ),
            )
        },
    )
}

fn bad_stop_command(template: &Template, (file, entry): &Entry) -> Option<Observation> {
    if entry.event != template.dialect.stop_event {
        return None;
    }
    let fault = (template.setup.stop_command_fault)(&entry.command())?;
    let cause = format!("{} {}", template.dialect.title, fault.cause);
    Some(problem(cause, format!("in {}, {}.", file.name, fault.fix)))
}

fn skill(root: &Path) -> Option<Observation> {
    let of_user = (Host::CLAUDE.dialect().user_dir)().map(|dir| dir.join(claude::USER_SKILL_FILE));
    let files = [root.join(SKILL_FILE)].into_iter().chain(of_user);
    let found: Vec<_> =
        files.filter_map(|file| Some((read_text(&file).ok().flatten()?, file))).collect();
    if found.is_empty() {
        let note = "this project has no /notyet command; `notyet init` adds it";
        return Some(Observation::Note(note.into()));
    }
    let (_, file) = found.iter().find(|(text, _)| !claude::is_person_only(text))?;
    let name = file.trim_prefix(root).display();
    Some(problem(
        format!("{name} lacks `{}`, which keeps /notyet from the agent", claude::PERSON_ONLY_LINE),
        "delete that file and run `notyet init`.",
    ))
}
