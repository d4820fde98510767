//! Which files each check depends on, and which packages a `dir` with `*` stands for.

mod folder;
mod names;

pub use folder::joined;
pub use names::parent_name;
