//! Our answer to an event, and the shape of it that most hosts read.

use serde_json::{Value, json};

/// What we have to say, whichever host hears it.
#[derive(Default)]
pub struct Response {
    /// The event's name, as the host gave it.
    pub event: String,
    /// At a stop, sends the agent back. At any other event, refuses it.
    pub block: Option<String>,
    /// For the person.
    pub message: Option<String>,
    /// For the model, at the start of a session or with a prompt.
    pub context: Option<String>,
}

impl Response {
    /// Claude Code's shape, which others have copied. Some drop an answer that has any other key.
    pub(super) fn in_common_shape(&self) -> Value {
        let context = (self.context.as_ref())
            .map(|context| json!({"hookEventName": self.event, "additionalContext": context}));
        object([
            ("decision", self.block.as_ref().map(|_| "block".into())),
            ("reason", self.block.clone().map(Value::from)),
            ("systemMessage", self.message.clone().map(Value::from)),
            ("hookSpecificOutput", context),
        ])
    }
}

/// An object of the members that have a value.
pub(super) fn object<const N: usize>(members: [(&str, Option<Value>); N]) -> Value {
    Value::Object(
        members.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect(),
    )
}
