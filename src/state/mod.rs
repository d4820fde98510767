//! What is stored between events: transactions on it, its formats, and its clean-up.

mod checkout;
pub mod cleanup;
pub mod edit_notes;
mod format;
mod migration;
mod project;
mod sessions;
mod shared;
mod sweep;
pub mod timeline;
pub mod whereabouts;

pub use checkout::Checkout;
pub use project::Project;
pub use sessions::{Sessions, signs_of};
pub use shared::State;
pub use sweep::wake;
