//! Works out who made each change: from tool calls, from commits, and from what checks wrote.

mod attribute;
mod commits;
mod layers;
pub mod tool_calls;

pub use attribute::{against_commit, of_turn};
