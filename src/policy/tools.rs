//! The tools that a check can name. Each is described by one data file in `tools/`.

use std::fmt;
use std::sync::{LazyLock, OnceLock};

use serde::de::DeserializeOwned;

use super::source::built_in;

const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/tools.rs"));

static TOOLS: LazyLock<Vec<Tool>> = LazyLock::new(|| {
    FILES.iter().map(|(name, text)| Tool { name, text, tables: OnceLock::new() }).collect()
});

pub struct Tool {
    pub name: &'static str,
    text: &'static str,
    tables: OnceLock<serde_json::Value>,
}

/// In the order of their names. No data file is parsed until one of its tables is asked for.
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
        let table = self.tables.get_or_init(|| built_in(self.text)).get(name)?;
        let read = T::deserialize(table);
        Some(read.unwrap_or_else(|error| panic!("[{name}] in {}.toml: {error}", self.name)))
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
