//! Findings that a person has excused, and their form in `notyet.accepted.toml`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::ACCEPTED_FILE;
use super::source::{Source, toml_as_json};
use crate::error::{Error, Result};

const FORMAT: u32 = 1;
const HEADER: &str = "\
# Known failures that do not block. Each line is a finding and how often it may occur.
# `notyet accept --save` adds lines; delete one to make it block again.
";

/// By check, then by finding: how many occurrences are excused.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(transparent)]
pub struct Accepted(BTreeMap<String, BTreeMap<String, u64>>);

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct File {
    version: Option<u32>,
    #[serde(default)]
    check: Accepted,
}

impl Accepted {
    pub fn parse(text: &str) -> Result<Self> {
        let source = Source::new(text, ACCEPTED_FILE);
        let document = toml_as_json(text).map_err(|error| source.toml_error(&error))?;
        if document["version"].as_u64() > Some(FORMAT.into()) {
            return Err(Error::new(format!("{ACCEPTED_FILE} was written by a newer notyet"))
                .fix("upgrade notyet."));
        }
        let file: File = toml::from_str(text).map_err(|error| source.toml_error(&error))?;
        Ok(file.check)
    }

    pub fn to_toml(&self) -> Result<String> {
        let body = toml::to_string(&File { version: Some(FORMAT), check: self.clone() });
        Ok(format!("{HEADER}{}", body.map_err(|error| Error::new(error.to_string()))?))
    }

    pub fn count(&self, check: &str, id: &str) -> u64 {
        self.0.get(check).and_then(|ids| ids.get(id)).copied().unwrap_or(0)
    }

    pub fn ids(&self, check: &str) -> impl Iterator<Item = &str> {
        self.0.get(check).into_iter().flat_map(BTreeMap::keys).map(String::as_str)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn insert(&mut self, check: &str, id: &str, count: u64) {
        let excused = self.0.entry(check.to_owned()).or_default().entry(id.to_owned()).or_default();
        *excused = count.max(*excused);
    }

    pub fn remove(&mut self, check: &str, id: &str) {
        if let Some(ids) = self.0.get_mut(check) {
            ids.remove(id);
            if ids.is_empty() {
                self.0.remove(check);
            }
        }
    }

    pub fn entries(&self) -> impl Iterator<Item = (&str, &str, u64)> {
        self.0.iter().flat_map(|(check, ids)| {
            ids.iter().map(move |(id, count)| (check.as_str(), id.as_str(), *count))
        })
    }

    pub fn merge(&mut self, other: &Self) {
        for (check, id, count) in other.entries() {
            self.insert(check, id, count);
        }
    }
}
