//! The few file system calls that a sweep makes.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod platform;

use std::io;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

pub use platform::{Dir, link, set_executable};
use xxhash_rust::xxh3::xxh3_64;
use zerocopy::IntoBytes;

use super::FileKind;

/// Kernels stamp files from a clock that lags by up to one tick.
pub const FINE_TICK: Duration = Duration::from_millis(20);
/// File systems that keep whole seconds; FAT keeps two.
const COARSE_TICK: Duration = Duration::from_millis(2020);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Node {
    File(FileKind),
    Directory,
    /// A FIFO, socket or device, which is never opened.
    Special,
}

/// A name in a directory, and whether it is a directory itself.
pub type Name = (Vec<u8>, bool);

/// Seconds and nanoseconds since the epoch.
pub type Time = (i64, u32);

#[derive(Clone, Copy, Debug)]
pub struct Stat {
    pub node: Node,
    pub size: u64,
    pub inode: u64,
    pub modified: Time,
    /// The time that no program can set back.
    pub changed: Time,
}

impl Stat {
    pub fn of(path: &Path) -> Option<Self> {
        platform::stat(path).ok()
    }

    /// Changes whenever the file does, unless it is young. Never zero.
    pub fn stamp(&self) -> u64 {
        let times = [self.modified, self.changed].map(|(s, ns)| (s as u64) << 30 | u64::from(ns));
        xxh3_64([self.size, self.inode, times[0], times[1]].as_bytes()).max(1)
    }

    /// Whether a write from now on could leave the stamp as it is.
    pub fn is_young(&self) -> bool {
        let (seconds, nanoseconds) = self.changed;
        let tick = if nanoseconds == 0 { COARSE_TICK } else { FINE_TICK };
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        now.saturating_sub(tick) <= Duration::new(seconds.max(0).cast_unsigned(), nanoseconds)
    }
}

/// A name that vanished, or changed its type, between two calls.
pub fn is_gone(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}
