//! Cursor, from its documentation alone. It has no way to tell the person anything.

use serde_json::Value;

use super::{Dialect, Response, claude, object};

pub const DIALECT: Dialect = Dialect {
    name: "cursor",
    title: "Cursor",
    shell_variables: &["CURSOR_AGENT"],
    session_variable: None,
    sends_last_message: false,
    write,
    ..claude::DIALECT
};

fn write(response: &Response) -> Vec<Value> {
    let block = response.block.clone().map(Value::from);
    vec![match response.event.eq_ignore_ascii_case("stop") {
        true => object([("followup_message", block)]),
        false => {
            object([("continue", block.as_ref().map(|_| false.into())), ("user_message", block)])
        }
    }]
}
