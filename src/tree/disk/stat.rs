//! What the file system says about a name, in the same form on every platform.

use std::io;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use xxhash_rust::xxh3::xxh3_64;
use zerocopy::IntoBytes;

use crate::tree::version::FileKind;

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
    /// Permission bits; Windows has none.
    pub mode: Option<u16>,
    pub modified: Time,
    /// The time that no program can set back.
    pub changed: Time,
}

impl Stat {
    /// Changes whenever the file does, unless it is young. Never zero.
    pub fn stamp(&self) -> u64 {
        let times = [self.modified, self.changed].map(|(s, ns)| (s as u64) << 30 | u64::from(ns));
        xxh3_64([self.size, self.inode, times[0], times[1]].as_bytes()).max(1)
    }

    /// Whether a write from now on could leave the stamp as it is.
    pub fn is_young(&self) -> bool {
        let tick = if self.has_coarse_times() { COARSE_TICK } else { FINE_TICK };
        self.changed_at() + tick >= SystemTime::now()
    }

    /// Whether it may have been written, renamed or given another mode since `time`.
    pub fn has_changed_since(&self, time: SystemTime) -> bool {
        let slack = if self.has_coarse_times() { COARSE_TICK } else { Duration::ZERO };
        self.changed_at() + slack > time
    }

    fn has_coarse_times(&self) -> bool {
        self.changed.1 == 0
    }

    fn changed_at(&self) -> SystemTime {
        UNIX_EPOCH + Duration::new(self.changed.0.max(0).cast_unsigned(), self.changed.1)
    }
}

/// A name that vanished, or changed its type, between two calls.
pub fn is_gone(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}
