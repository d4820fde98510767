//! The tools that a check can name. Each is described by one data file in `tools/`.

use std::fmt;
use std::sync::LazyLock;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::source::built_in;

const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/tools.rs"));

static TOOLS: LazyLock<Vec<Tool>> =
    LazyLock::new(|| FILES.iter().map(|(name, text)| Tool { name, text }).collect());

pub struct Tool {
    pub name: &'static str,
    text: &'static str,
}

/// In the order of their names.
pub fn all() -> &'static [Tool] {
    &TOOLS
}

pub fn named(name: &str) -> Option<&'static Tool> {
    all().iter().find(|tool| tool.name == name)
}

impl Tool {
    /// The data file as written, for a cheap look before parsing it.
    pub fn text(&self) -> &'static str {
        self.text
    }

    /// A top-level table of the data file, if it has one. The caller keeps the result.
    pub fn table<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        let read = serde_json::from_value(self.parse_only(name)?);
        Some(read.unwrap_or_else(|error| panic!("[{name}] in {}.toml: {error}", self.name)))
    }

    /// A stop needs a small part of the file, and parsing it all would take a tenth of its time.
    fn parse_only(&self, name: &str) -> Option<Value> {
        let mut is_inside = false;
        let lines = self.text.split_inclusive('\n').filter(|line| {
            if line.starts_with('[') {
                is_inside = line.trim_start_matches('[').split(['.', ']']).next() == Some(name);
            }
            is_inside
        });
        built_in::<Value>(&lines.collect::<String>()).get_mut(name).map(Value::take)
    }
}

impl fmt::Debug for Tool {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl PartialEq for Tool {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

#[cfg(test)]
mod tests {
    use super::{Value, all, built_in};

    #[test]
    fn each_table_reads_alone_as_it_does_in_its_file() {
        for tool in all() {
            for (name, table) in built_in::<Value>(tool.text).as_object().unwrap() {
                assert_eq!(tool.parse_only(name).as_ref(), Some(table), "[{name}] of {tool:?}");
            }
        }
    }
}
