//! The few file system calls that a sweep makes.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod platform;
mod stat;

pub use platform::{Dir, is_unreadable, link, literal, set_mode};
pub use stat::{FINE_TICK, Name, Node, Stat, Time, is_gone};
