//! Merges a host's template from `hooks/` into the text of its settings, and takes it out again.

use std::time::Duration;

use jsonc_parser::ast::Value;
use jsonc_parser::common::{Range, Ranged};

use super::json_edit;
use super::template::Template;
use crate::host::settings::is_our_command;

/// Why a settings file cannot be edited.
pub type Refusal = String;

const EMPTY: &str = "{}\n";

/// Entries that are already there stay as they are, but for a Stop timeout that is too short.
pub fn add(settings: &str, template: &Template, deadline: Duration) -> Result<String, Refusal> {
    let wanted = template.text(deadline);
    let mut text = if settings.trim().is_empty() { EMPTY.to_owned() } else { settings.to_owned() };
    // Each edit moves the text, so it is parsed afresh.
    while let Some(edited) = add_next(&text, &wanted, template)? {
        text = edited;
    }
    Ok(raise_timeout(&text, template, deadline)?.unwrap_or(text))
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

fn add_next(text: &str, wanted: &str, template: &Template) -> Result<Option<String>, Refusal> {
    let (root, model) = (parse(text, template)?, parse(wanted, template)?);
    let copy = |into: &Value, member: Range| {
        Ok(Some(json_edit::append(text, into, &json_edit::extract(wanted, member))))
    };
    for (name, _, member) in properties(&model) {
        if get(&root, name).is_none() {
            return copy(&root, member);
        }
    }
    let (Some(hooks), Some(model_hooks)) = (get(&root, "hooks"), get(&model, "hooks")) else {
        return Ok(None);
    };
    for (event, model_entries, member) in properties(model_hooks) {
        match get(hooks, event) {
            None => return copy(hooks, member),
            Some(entries) if our_handlers(entries).is_empty() => {
                return copy(entries, json_edit::members(model_entries)[0]);
            }
            Some(_) => {}
        }
    }
    Ok(None)
}

fn raise_timeout(
    text: &str,
    template: &Template,
    deadline: Duration,
) -> Result<Option<String>, Refusal> {
    let root = parse(text, template)?;
    let stop = get(&root, "hooks").and_then(|hooks| get(hooks, template.dialect.stop_event));
    let Some(handler) = stop.and_then(|entries| our_handlers(entries).into_iter().next()) else {
        return Ok(None);
    };
    let (key, needed) = (template.dialect.timeout_key, template.stop_timeout(deadline));
    Ok(match get(handler, key) {
        None => Some(json_edit::append(text, handler, &format!("\"{key}\": {needed}"))),
        Some(value) if value.text(text).parse().is_ok_and(|it: f64| it >= needed as f64) => None,
        Some(value) => Some(format!("{}{needed}{}", &text[..value.start()], &text[value.end()..])),
    })
}

fn without_ours(settings: &str, template: &Template) -> Result<String, Refusal> {
    let mut text = settings.to_owned();
    while !text.trim().is_empty() {
        let root = parse(&text, template)?;
        let Some(hooks) = get(&root, "hooks") else {
            break;
        };
        let edited = match find_ours(hooks) {
            None => break,
            Some(Found::Member(container, index)) => json_edit::remove(&text, container, index),
            Some(Found::Whole) => {
                let index = properties(&root).rposition(|(name, ..)| name == "hooks");
                json_edit::remove(&text, &root, index.unwrap_or_default())
            }
        };
        text = edited;
    }
    Ok(text)
}

enum Found<'v, 'a> {
    /// The value holds nothing but a handler of ours.
    Whole,
    Member(&'v Value<'a>, usize),
}

/// The largest part around our first handler that holds nothing else.
fn find_ours<'v, 'a>(value: &'v Value<'a>) -> Option<Found<'v, 'a>> {
    if is_ours(value) {
        return Some(Found::Whole);
    }
    // A group's other keys, such as `matcher`, go with its handlers.
    if let Some(handlers) = get(value, "hooks") {
        return find_ours(handlers);
    }
    let children: Vec<&Value> = match value {
        Value::Array(array) => array.elements.iter().collect(),
        _ => properties(value).map(|(_, child, _)| child).collect(),
    };
    (children.iter().enumerate()).find_map(|(index, child)| match find_ours(child)? {
        Found::Whole if children.len() > 1 => Some(Found::Member(value, index)),
        found => Some(found),
    })
}

fn our_handlers<'v, 'a>(entries: &'v Value<'a>) -> Vec<&'v Value<'a>> {
    let elements = entries.as_array().into_iter().flat_map(|it| &it.elements);
    elements
        .flat_map(|entry| match get(entry, "hooks") {
            Some(handlers) => our_handlers(handlers),
            None => Vec::from_iter(is_ours(entry).then_some(entry)),
        })
        .collect()
}

fn is_ours(handler: &Value) -> bool {
    (["command", "bash"].iter())
        .filter_map(|key| get(handler, key)?.as_string_lit())
        .any(|command| is_our_command(&command.value))
}

/// Whether the host could read these settings, and we could edit them.
pub fn validate(settings: &str, template: &Template) -> Result<(), Refusal> {
    match settings.trim() {
        "" => Ok(()),
        _ => parse(settings, template).map(drop),
    }
}

fn parse<'a>(text: &'a str, template: &Template) -> Result<Value<'a>, Refusal> {
    let root = json_edit::parse(text, template.reads_comments)
        .map_err(|error| format!("it is not valid JSON: {error}"))?
        .filter(|root| root.as_object().is_some())
        .ok_or("it does not hold a JSON object")?;
    if let Some(hooks) = get(&root, "hooks") {
        hooks.as_object().ok_or("`hooks` is not an object")?;
        let is_list_of_objects = |value: &Value| {
            (value.as_array())
                .is_some_and(|it| it.elements.iter().all(|it| it.as_object().is_some()))
        };
        let events = template.events();
        // Other keys are left alone: Gemini CLI has kept switches among the events.
        let malformed = properties(hooks).find(|(event, entries, _)| {
            events.iter().any(|it| it == event) && !is_list_of_objects(entries)
        });
        if let Some((event, ..)) = malformed {
            return Err(format!("`hooks.{event}` is not a list of objects"));
        }
    }
    Ok(root)
}

fn properties<'v, 'a>(
    object: &'v Value<'a>,
) -> std::vec::IntoIter<(&'v str, &'v Value<'a>, Range)> {
    let all = object.as_object().into_iter().flat_map(|it| &it.properties);
    let listed: Vec<_> = (all.zip(json_edit::members(object)))
        .map(|(property, member)| (property.name.as_str(), &property.value, member))
        .collect();
    listed.into_iter()
}

/// Of a repeated key, hosts read the last.
fn get<'v, 'a>(object: &'v Value<'a>, key: &str) -> Option<&'v Value<'a>> {
    let (_, value, _) = properties(object).rfind(|(name, ..)| *name == key)?;
    Some(value)
}
