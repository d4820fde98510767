//! The tools that a check can name. Each is described by one data file in `tools/`.

use std::fmt;

use serde::de::DeserializeOwned;

static TOOLS: &[Tool] = include!(concat!(env!("OUT_DIR"), "/tools.rs"));

/// Filled in by `build.rs`.
pub struct Tool {
    pub name: &'static str,
    /// Its output holds one of these.
    pub signs: &'static [&'static str],
    /// The name and the JSON of each top-level table.
    tables: &'static [(&'static str, &'static str)],
}

/// In the order of their names.
pub fn all() -> &'static [Tool] {
    TOOLS
}

pub fn named(name: &str) -> Option<&'static Tool> {
    all().iter().find(|tool| tool.name == name)
}

impl Tool {
    /// A top-level table of the data file, if it has one. The caller keeps the result.
    pub fn table<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        let (_, json) = self.tables.iter().find(|(known, _)| *known == name)?;
        Some(
            serde_json::from_slice(json.as_bytes())
                .unwrap_or_else(|error| panic!("[{name}] of {self:?}: {error}")),
        )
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
