//! Putting the gate into a project, and proving that it works there.

pub mod doctor;
mod exclusions;
pub mod init;
mod json_edit;
mod registration;
mod stack;
mod step;
mod template;

pub use stack::EXAMPLE;
pub use step::{Action, Step};
pub use template::Template;
