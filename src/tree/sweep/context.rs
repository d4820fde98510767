//! What all the threads of one sweep share.

use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use super::allowance::Allowance;
use crate::error::{Context, Result};
use crate::store::Contents;
use crate::tree::git::Settings;
use crate::tree::pack::{Appender, Pack};
use crate::tree::path::RelPath;
use crate::tree::watched::Watched;

pub struct Sweep<'a> {
    pub root: &'a Path,
    pub pack: &'a Pack,
    pub out: &'a Appender<'a>,
    pub contents: &'a Contents,
    pub settings: &'a Settings,
    pub watched: &'a Watched,
    /// Of `watched` and `settings`, on which every listing depends.
    pub fingerprint: u64,
    /// Today's ignore rules become the held ones.
    pub settle: bool,
    /// Our own state, if the user keeps it inside the project.
    pub state_dir: Option<RelPath>,
    pub progress: Progress,
}

#[derive(Default)]
pub struct Progress {
    pub files_read: AtomicUsize,
    pub met_new_rules: AtomicBool,
    /// The saved text of an ignore file is gone, so this sweep cannot be trusted.
    pub lost_rules: AtomicBool,
    pub allowance: Allowance,
}

impl Sweep<'_> {
    pub(super) fn or_fail<T>(&self, result: io::Result<T>, path: &RelPath) -> Result<T> {
        result.or_else(|error| Err(error).on_path("read", &path.under(self.root)))
    }

    pub(super) fn raise(flag: &AtomicBool) {
        flag.store(true, Ordering::Relaxed);
    }
}
