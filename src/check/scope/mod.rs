//! Which files each check depends on, and which packages a `dir` with `*` stands for.
//!
//! A file is left out of a check only for a reason that was found in the project's files as they
//! are now. Whatever could not be read or understood stays in.

mod coverage;
mod expansion;
mod file_role;
mod folder;
mod graph;
mod index;
mod landmarks;
mod layout;
mod package_files;
mod prose;
mod references;
mod scripts;
mod words;

pub use coverage::{resolve, resolve_fully};
pub use expansion::{is_named, is_package, packages, policy_name};
pub use folder::joined;
