//! Adds and removes members of a JSON text, so that one undoes the other byte for byte.
//!
//! A member is named by its path of keys and indices. A path that leads nowhere changes nothing.
//! jsonc-parser's own editor spreads a one-line container over several, which cannot be undone.

use jsonc_parser::ast::Value;
use jsonc_parser::common::{Range, Ranged};
use jsonc_parser::errors::ParseError;
use jsonc_parser::{CollectOptions, ParseOptions};

/// Plain JSON, with comments only where the host reads them.
pub fn parse(text: &str, allow_comments: bool) -> Result<Option<Value<'_>>, ParseError> {
    let options = ParseOptions {
        allow_comments,
        allow_loose_object_property_names: false,
        allow_trailing_commas: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    };
    Ok(jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &options)?.value)
}

/// The keys of the object at `path`, in the order written.
pub fn keys(text: &str, path: &[String]) -> Vec<String> {
    let properties = find(text, path).and_then(|value| match value {
        Value::Object(object) => Some(object.properties),
        _ => None,
    });
    properties.into_iter().flatten().map(|property| property.name.into_string()).collect()
}

/// The text of a member, without the indentation of the line that it starts on.
pub fn extract(text: &str, path: &[String]) -> String {
    let Some((container, index)) = find_member(text, path) else {
        return String::new();
    };
    let member = members(&container)[index];
    let margin = format!("\n{}", indentation(text, member.start));
    text[member.start..member.end].replace(&margin, "\n")
}

/// Sets a key of the object at `path`.
pub fn set(text: &str, path: &[String], key: &str, value: &serde_json::Value) -> String {
    match find(text, &[path, &[key.to_owned()]].concat()) {
        Some(old) => format!("{}{value}{}", &text[..old.start()], &text[old.end()..]),
        None => append(text, path, &format!("\"{key}\": {value}")),
    }
}

fn find<'a>(text: &'a str, path: &[String]) -> Option<Value<'a>> {
    let mut value = parse(text, true).ok()??;
    for step in path {
        let index = position(&value, step)?;
        value = match value {
            Value::Object(mut object) => object.properties.swap_remove(index).value,
            Value::Array(mut array) => array.elements.swap_remove(index),
            _ => return None,
        };
    }
    Some(value)
}

fn find_member<'a>(text: &'a str, path: &[String]) -> Option<(Value<'a>, usize)> {
    let (last, parent) = path.split_last()?;
    let container = find(text, parent)?;
    let index = position(&container, last)?;
    Some((container, index))
}

/// Of a repeated key, hosts read the last.
fn position(container: &Value, step: &str) -> Option<usize> {
    match container {
        Value::Object(object) => object.properties.iter().rposition(|it| it.name.as_str() == step),
        Value::Array(array) => step.parse().ok().filter(|index| *index < array.elements.len()),
        _ => None,
    }
}

/// The properties of an object, or the elements of an array.
fn members(container: &Value) -> Vec<Range> {
    match container {
        Value::Object(object) => (object.properties.iter())
            .map(|property| Range::new(property.name.start(), property.value.end()))
            .collect(),
        Value::Array(array) => array.elements.iter().map(Ranged::range).collect(),
        _ => Vec::new(),
    }
}

/// `member` is indented by two spaces a level, and takes on the layout of `text`.
pub fn append(text: &str, path: &[String], member: &str) -> String {
    let Some(container) = find(text, path) else {
        return text.to_owned();
    };
    let last = members(&container).pop();
    let inside_end = container.end() - 1;
    let content_end = text[..inside_end].trim_end().len();
    let is_one_line = !text[container.start()..inside_end].contains('\n');
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let outer = indentation(text, container.start());

    let mut edited = text.to_owned();
    if is_one_line && last.is_some() {
        let words: Vec<&str> = member.lines().map(str::trim).collect();
        edited.insert_str(content_end, &format!(" {}", words.join(" ")));
    } else {
        let step = indent_step(text);
        let lines = member.lines().map(|line| {
            let code = line.trim_start();
            let levels = 1 + (line.len() - code.len()) / 2;
            format!("{newline}{outer}{}{code}", step.repeat(levels))
        });
        if content_end == inside_end && last.is_none() {
            edited.insert_str(inside_end, &format!("{newline}{outer}"));
        }
        edited.insert_str(content_end, &lines.collect::<String>());
    }
    if let Some(last) = last {
        edited.insert(last.end, ',');
    }
    edited
}

/// `text` is indented by two spaces a level.
pub fn indented_like(text: &str, model: &str) -> String {
    let step = indent_step(model);
    let indented = |line: &str| {
        format!("{}{}\n", step.repeat(indentation(line, 0).len() / 2), line.trim_start())
    };
    text.lines().map(indented).collect()
}

/// Removes a member, and with it each container below the top that holds nothing else.
pub fn remove(text: &str, path: &[String]) -> String {
    let Some((container, index)) = find_member(text, path) else {
        return text.to_owned();
    };
    let members = members(&container);
    if members.len() == 1 && path.len() > 1 {
        return remove(text, &path[..path.len() - 1]);
    }
    let member = members[index];
    let mut start = text[..member.start].trim_end().len();
    let mut end = member.end;
    let mut edited = text.to_owned();
    if index + 1 < members.len() {
        edited.remove(comma_after(text, member.end));
    }
    if members.len() == 1 && start == container.start() + 1 {
        end = text.len() - text[end..].trim_start().len();
    }
    // That line break may end a comment, so it stays unless another follows.
    if text[start..member.start].contains('\n') && !ends_line(&edited[end..]) && members.len() > 1 {
        start = member.start;
    }
    edited.replace_range(start..end, "");
    if index + 1 == members.len() && index > 0 {
        edited.remove(comma_after(text, members[index - 1].end));
    }
    edited
}

fn ends_line(rest: &str) -> bool {
    rest.trim_start_matches([' ', '\t']).starts_with(['\r', '\n'])
}

/// The scanner passes over comments, which may hold commas of their own.
fn comma_after(text: &str, from: usize) -> usize {
    let mut scanner = jsonc_parser::Scanner::new(&text[from..], &Default::default());
    while let Ok(Some(token)) = scanner.scan() {
        if token == jsonc_parser::tokens::Token::Comma {
            break;
        }
    }
    from + scanner.token_start()
}

fn indentation(text: &str, offset: usize) -> &str {
    let line = &text[text[..offset].rfind('\n').map_or(0, |end| end + 1)..];
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

fn indent_step(text: &str) -> &str {
    (text.lines().skip(1))
        .filter(|line| line.trim_start().starts_with('"'))
        .map(|line| indentation(line, 0))
        .find(|margin| !margin.is_empty())
        .unwrap_or("  ")
}
