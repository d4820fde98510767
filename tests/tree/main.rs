//! Snapshots, git and `restore`, on real repositories.

#[path = "../common/mod.rs"]
mod common;

mod history;
mod questions;
mod restoring;
mod spelling;
mod support;
mod unreadable;
mod visibility;
