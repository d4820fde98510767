//! Finds the simple commands in a shell script, without running anything.

mod case;
mod line;
mod loops;
mod script;
mod token;

pub use script::commands;
