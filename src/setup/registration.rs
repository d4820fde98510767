//! Merges a host's template from `hooks/` into the text of its settings, and takes it out again.

use std::time::Duration;

use serde_json::{Value, json};

use super::json_edit;
use super::template::Template;
use crate::check::keys::parse_json;
use crate::host::command_line::{self, Remainder};
use crate::host::settings::{self, COMMAND_KEYS, Registration};

/// Why a settings file cannot be edited.
pub type Refusal = String;

const EMPTY: &str = "{}\n";

/// A command that the user wrote stays as it is. One that `init` wrote is brought up to date, and
/// a timeout that is too short for the checks is raised.
pub fn add(settings: &str, template: &Template, deadline: Duration) -> Result<String, Refusal> {
    let text = if settings.trim().is_empty() { EMPTY } else { settings };
    let present = parse(text, template)?;
    let ours = settings::registrations(template.host, &present);
    let merge = Merge { template, wanted: template.text(deadline), ours: &ours };
    let mut text = merge.apply(text.to_owned(), &[], &present, &template.json)?;
    for model in template.registrations() {
        for entry in ours.iter().filter(|entry| entry.event == model.event) {
            for (key, value) in updates(entry, &model, template, deadline) {
                text = json_edit::set(&text, &entry.path, key, &value);
            }
        }
    }
    Ok(text)
}

struct Merge<'a> {
    template: &'a Template,
    wanted: String,
    ours: &'a [Registration],
}

impl Merge<'_> {
    /// Appends to `text` what `model` has at `path`, and `present` lacks.
    fn apply(
        &self,
        mut text: String,
        path: &[String],
        present: &Value,
        model: &Value,
    ) -> Result<String, Refusal> {
        let below = |step: String| [path, &[step]].concat();
        let copy = |text: &str, member: &[String]| {
            json_edit::append(text, path, &json_edit::extract(&self.wanted, member))
        };
        match (present, model) {
            (Value::Object(present), Value::Object(model)) => {
                for key in json_edit::keys(&self.wanted, path) {
                    let member = below(key.clone());
                    text = match present.get(&key) {
                        Some(value) => self.apply(text, &member, value, &model[&key])?,
                        None => copy(&text, &member),
                    };
                }
            }
            (Value::Array(present), Value::Array(model)) => {
                let is_registered = self.ours.iter().any(|entry| {
                    entry.path.starts_with(path) && entry.is_complete(self.template.host)
                });
                for (index, element) in model.iter().enumerate() {
                    if !is_registered && !present.contains(element) {
                        text = copy(&text, &below(index.to_string()));
                    }
                }
            }
            (_, Value::Object(_)) => return Err(format!("`{}` is not an object", path.join("."))),
            (_, Value::Array(_)) => return Err(format!("`{}` is not a list", path.join("."))),
            _ => {}
        }
        Ok(text)
    }
}

/// The keys of a handler that must change, with their new values.
fn updates(
    entry: &Registration,
    model: &Registration,
    template: &Template,
    deadline: Duration,
) -> Vec<(&'static str, Value)> {
    let mut updates = Vec::new();
    if entry.handler["command"].as_str().is_some_and(command_line::is_stock) {
        for key in COMMAND_KEYS {
            let may_be_replaced = entry.handler[key].as_str().is_none_or(command_line::is_stock);
            if let Some(command) = model.handler.get(key).filter(|_| may_be_replaced) {
                updates.push((key, command.clone()));
            }
        }
        if let Some(env) = model.handler.get("env").filter(|_| entry.handler["env"].is_null()) {
            updates.push(("env", env.clone()));
        }
    }
    let key = template.dialect.timeout_key;
    let needed = template.long_timeout(deadline);
    if template.runs_checks_at(&entry.event)
        && entry.handler[key].as_f64().is_none_or(|timeout| timeout < needed as f64)
    {
        updates.push((key, json!(needed)));
    }
    updates.retain(|(key, value)| entry.handler[key] != *value);
    updates
}

/// `None` if nothing of the user's is left. An empty container cannot show whether we made it,
/// so `earlier` is preferred if it is the same text but for those.
pub fn remove(
    settings: &str,
    earlier: Option<&str>,
    template: &Template,
) -> Result<Option<String>, Refusal> {
    let text = without_ours(settings, template)?;
    let after_round_trip =
        |start: &str| without_ours(&add(start, template, Duration::ZERO)?, template);
    let is_original = |earlier: &&str| {
        without_ours(earlier, template).as_deref() == Ok(earlier)
            && after_round_trip(earlier).as_ref() == Ok(&text)
    };
    Ok(match earlier.filter(is_original) {
        _ if text == settings => Some(text),
        Some(original) => Some(original.to_owned()),
        None => (text != after_round_trip("")?).then_some(text),
    })
}

fn without_ours(settings: &str, template: &Template) -> Result<String, Refusal> {
    let mut text = settings.to_owned();
    // Each edit moves what follows it, so the text is parsed afresh.
    loop {
        let present = parse(&text, template)?;
        let ours = settings::registrations(template.host, &present);
        let edited = match ours.iter().find_map(|entry| without_entry(&text, entry)) {
            // A permission with no hook beside it is the user's own.
            None if text != settings => without_permission(&text, &present, &template.json, &[]),
            edited => edited,
        };
        match edited {
            Some(edited) if edited != text => text = edited,
            _ => return Ok(text),
        }
    }
}

/// `None` if our part cannot be cut out of the user's command.
fn without_entry(text: &str, entry: &Registration) -> Option<String> {
    let mut remainders = Vec::new();
    for key in COMMAND_KEYS {
        if let Some(command) = settings::command_under(key, &entry.handler) {
            remainders.push((key, command_line::without_us(&command)));
        }
    }
    if remainders.iter().all(|(_, rest)| *rest == Remainder::Nothing) {
        // A group's other keys, such as `matcher`, go with its last handler.
        let extent = if entry.is_alone_in_group { 3 } else { entry.path.len() };
        return Some(json_edit::remove(text, &entry.path[..extent]));
    }
    let mut text = text.to_owned();
    for (key, rest) in remainders {
        let rest = match rest {
            Remainder::Entangled => return None,
            // The handler stays for the user's command on another system.
            Remainder::Nothing => "exit 0".to_owned(),
            Remainder::Command(rest) => rest,
        };
        text = json_edit::set(&text, &entry.path, key, &rest.into());
    }
    Some(text)
}

/// Removes one of the strings that `model` has in a list at or below `path`.
fn without_permission(
    text: &str,
    present: &Value,
    model: &Value,
    path: &[String],
) -> Option<String> {
    let below = |step: String| [path, &[step]].concat();
    match model {
        Value::Object(members) => members.iter().find_map(|(key, model)| {
            without_permission(text, &present[key], model, &below(key.clone()))
        }),
        Value::Array(ours) => {
            let index = present.as_array()?.iter().position(|it| ours.contains(it))?;
            Some(json_edit::remove(text, &below(index.to_string())))
        }
        _ => None,
    }
}

/// The settings, if the host could read them and we could edit them.
pub fn parse(text: &str, template: &Template) -> Result<Value, Refusal> {
    if text.trim().is_empty() {
        return Ok(json!({}));
    }
    json_edit::parse(text, template.setup.reads_comments)
        .map_err(|error| format!("it is not valid JSON: {error}"))?;
    let settings = parse_json(text)?;
    settings.as_object().ok_or("it does not hold a JSON object")?;
    if let Some(hooks) = settings.get("hooks") {
        let hooks = hooks.as_object().ok_or("`hooks` is not an object")?;
        let is_list_of_objects =
            |value: &Value| value.as_array().is_some_and(|it| it.iter().all(Value::is_object));
        // Other keys are left alone: a host may keep switches among the events.
        for event in template.events() {
            if !hooks.get(&event).is_none_or(is_list_of_objects) {
                return Err(format!("`hooks.{event}` is not a list of objects"));
            }
        }
    }
    Ok(settings)
}
