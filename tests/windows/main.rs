//! What is particular to Windows. `.ci/wine` runs this on Linux.

#![cfg(windows)]

#[path = "../common/mod.rs"]
mod common;

mod files;
mod processes;
