//! A project's named commands, one file for each place where they are kept.

mod lookup;
mod make_conditions;
mod make_functions;
mod makefile;
mod nox;
mod package_json;
mod rakefile;
mod script_file;
mod shorthand;
mod table;
mod task;
mod tox;

pub use lookup::{find, offered};
pub use task::{COMPILING, Kind, Task};
