//! Putting the gate into a project, and proving that it works there.

pub mod doctor;
pub mod init;
mod json_edit;
mod registration;
mod stack;
mod template;

pub use stack::EXAMPLE;
pub use template::HOSTS;
