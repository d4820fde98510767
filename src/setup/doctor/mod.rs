//! Proves that the gate works in a project, without running its checks or touching its state.

mod checks;
mod hooks;
mod observation;
mod patterns;
mod probe;
mod project;

pub use checks::missing_programs;
pub use observation::Observation;
pub use project::examine;
