//! Readers of a command's output: which tests or diagnostics fail, where, and with what values.
//!
//! What each tool prints is described by the `[output]` table of its data file; `format.rs`
//! documents the keys. A reader only explains a run. The exit code decides it.

mod catalog;
mod clean;
mod command_line;
mod counts;
mod detail;
mod excerpt;
mod failure;
mod fingerprint;
mod format;
mod hazard;
mod junit;
mod output;
mod pattern;
mod place;
mod reading;
mod rule;
mod scan;
mod script;
mod tasks;
mod transcript;

pub use clean::clean;
pub use counts::Totals;
pub use excerpt::excerpt;
pub use failure::{Failure, FailureKind, split_id};
pub use fingerprint::fingerprint;
pub use junit::read_junit;
pub use output::read;
pub use place::{Place, mentioned_paths};
pub use reading::Reading;
