//! Runs a command so that it cannot hang us, flood us, write to our output, print a secret or
//! outlive us.

mod capture;
mod environment;
mod job;
mod leftovers;
mod mask;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod platform;
pub mod secrets;
#[cfg_attr(windows, path = "job_objects.rs")]
mod strays;
mod supervisor;

pub use capture::Output;
pub use environment::{Environment, GIT_LOCATION_VARIABLES, RUNNING_VARIABLE};
pub use job::{Ending, Finished, Job};
pub use platform::{MAX_ARGUMENT_BYTES, is_gone};
pub use supervisor::{end_strays, run, shell};
