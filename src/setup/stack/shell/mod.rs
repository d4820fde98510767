//! Finds the simple commands in a shell script, without running anything.

mod arguments;
mod branch;
mod case;
mod go_list;
mod line;
mod loops;
mod script;
mod sourcing;
mod token;

pub use go_list::unfold;
pub use loops::as_loop;
pub use script::commands;
pub use sourcing::with_sourced_files;
