//! Puts files back as they were: all of a request, or none of it.

mod journal;
mod request;
mod staging;

pub use request::{Undoing, Undone};
