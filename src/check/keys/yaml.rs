//! YAML, read as JSON values.

use std::collections::BTreeMap;

use serde_json::Value;
use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::{Yaml, YamlLoader};

const MAX_SIZE: usize = 1_000_000;
const MAX_DEPTH: usize = 100;

/// Anchors and `<<` are resolved, so a change to what a key refers to is a change to that key.
pub fn documents(text: &str) -> Result<Vec<Value>, String> {
    refuse_if_huge(text)?;
    let documents = YamlLoader::load_from_str(text).map_err(|error| error.to_string())?;
    Ok(documents.iter().map(as_json).collect())
}

/// The loader copies each alias out, so a few lines of nested aliases could fill the memory.
fn refuse_if_huge(text: &str) -> Result<(), String> {
    let mut parser = Parser::new_from_str(text);
    let mut sizes = BTreeMap::new();
    let mut open: Vec<(usize, usize)> = Vec::new();
    let mut total = 0;
    while total <= MAX_SIZE && open.len() <= MAX_DEPTH {
        match parser.next_token().map_err(|error| error.to_string())?.0 {
            Event::StreamEnd => return Ok(()),
            Event::Alias(anchor) => total += sizes.get(&anchor).unwrap_or(&1),
            Event::Scalar(value, _, anchor, _) => {
                sizes.insert(anchor, 1 + value.len() / 64);
                total += sizes[&anchor];
            }
            Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _) => {
                open.push((anchor, total));
                total += 1;
            }
            Event::SequenceEnd | Event::MappingEnd => {
                sizes.extend(open.pop().map(|(anchor, before)| (anchor, total - before)));
            }
            _ => {}
        }
    }
    Err("it is past the limit of a million values, or 100 levels".to_owned())
}

fn as_json(yaml: &Yaml) -> Value {
    match yaml {
        Yaml::Hash(members) => {
            let mut object = serde_json::Map::new();
            for (key, value) in members {
                match (as_json(key), as_json(value)) {
                    (key, merged) if key == "<<" => {
                        let all = merged.as_array().map_or(std::slice::from_ref(&merged), |it| it);
                        for (key, value) in all.iter().filter_map(Value::as_object).flatten() {
                            object.entry(key).or_insert_with(|| value.clone());
                        }
                    }
                    (Value::String(key), value) => drop(object.insert(key, value)),
                    (key, value) => drop(object.insert(key.to_string(), value)),
                }
            }
            object.into()
        }
        Yaml::Array(items) => items.iter().map(as_json).collect(),
        Yaml::String(text) | Yaml::Real(text) => text.as_str().into(),
        Yaml::Integer(number) => (*number).into(),
        Yaml::Boolean(flag) => (*flag).into(),
        Yaml::Null | Yaml::Alias(_) | Yaml::BadValue => Value::Null,
    }
}
