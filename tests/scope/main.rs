//! Which checks a change puts in play.

#![cfg(unix)]

#[path = "../common/mod.rs"]
mod common;

mod dependencies;
mod prose;
mod resolver;
mod stops;
