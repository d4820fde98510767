//! With nothing but `notyet init`, shortcuts are blocked and honest work is not.

#[path = "../common/mod.rs"]
mod common;
mod detection;
mod go;
mod journey;
mod linters;
mod node;
mod python;
mod ruby;
mod rust;
mod sample;
mod test_runners;
mod wrappers;
