//! `notyet init`: what it writes, what it leaves alone, and how it is undone.

#[path = "../common/mod.rs"]
mod common;

mod commands;
mod fixtures;
mod one_person;
mod project;
mod upgrade;
