//! Nothing escapes that should not: secrets, workflow commands, processes, or code from a guard.

#[path = "../common/mod.rs"]
mod common;

mod ci_output;
mod guarded_text;
mod processes;
mod secrets;
