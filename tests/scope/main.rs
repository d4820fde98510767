//! Which checks a change puts in play.

#[path = "../common/mod.rs"]
mod common;

mod dependencies;
mod prose;
mod resolver;
mod stops;
