//! Takes a snapshot with one `lstat` a file, reading only what changed since the last one.

mod allowance;
mod context;
mod directory;
mod identify;
mod listing;
mod place;

pub use context::Sweep;
pub use identify::read_file;
pub use place::{Place, Tracker};
