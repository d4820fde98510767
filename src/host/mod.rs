//! The coding agents' clients: each one's event in, and its answer out.
//!
//! A host is one file here, one template in `hooks/`, and one entry in the list in `known.rs`.
//! Its new payload fields go in `payload.rs`, and its settings files in `policy/own_files.rs`.

pub mod claude;
mod codex;
pub mod command_line;
mod copilot;
mod cursor;
mod dialect;
mod event;
mod gemini;
mod known;
mod payload;
mod response;
pub mod settings;
mod tool_fields;

pub use dialect::{Dialect, Obstacle, Setup};
pub use event::Event;
pub use known::{AgentShell, Host};
pub use payload::{Payload, Unreadable};
pub use response::Response;
