//! The kinds of check, and what each one finds.

pub mod clean;
mod code_only;
pub mod command;
pub mod count;
mod count_guard;
mod differences;
mod evidence;
mod finding;
mod guard;
pub mod keys;
mod lines;
mod only;
pub mod originals;
pub mod parallel;
pub mod passes;
mod protect;
pub mod reader;
mod required_text;
mod result;
pub mod schedule;
pub mod scope;
mod writes;

pub use evidence::{Seen, VANISHED, accepted_after_renames, is_report};
pub use finding::{Blame, Finding, Guarded, Receipt};
pub use guard::guard;
pub use result::{CheckResult, Detail, Failure, Status, Subject};
