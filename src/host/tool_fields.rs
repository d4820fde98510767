//! A tool's input or response. It may have any shape and size, so only a few members are kept.

use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

#[derive(Default)]
pub(super) struct ToolFields {
    pub file: Option<String>,
    pub command: Option<String>,
    pub is_in_background: bool,
}

impl<'de> Deserialize<'de> for ToolFields {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

impl<'de> Visitor<'de> for ToolFields {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object, a list or a text")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut members: A) -> Result<Self, A::Error> {
        while let Some(key) = members.next_key::<String>()? {
            let mut text = || Ok(members.next_value::<Value>()?.as_str().map(str::to_owned));
            match key.as_str() {
                "file_path" | "notebook_path" => self.file = text()?,
                "command" => self.command = text()?,
                "backgroundTaskId" => self.is_in_background = text()?.is_some(),
                _ => _ = members.next_value::<IgnoredAny>()?,
            }
        }
        Ok(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self, A::Error> {
        IgnoredAny.visit_seq(items).map(|_| self)
    }

    fn visit_str<E>(self, _: &str) -> Result<Self, E> {
        Ok(self)
    }
}
