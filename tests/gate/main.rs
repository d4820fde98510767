//! The gate, through the real binary.

#![cfg(unix)]

#[path = "../common/mod.rs"]
mod common;

mod outcomes;
