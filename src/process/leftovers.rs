//! What is done about a process that outlives its command, on any platform.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use crate::text::{self, matches_wildcard};

/// Patterns for a whole command line, its words joined by spaces.
const BUILD_DAEMONS: &[&str] = &[
    "*org.gradle.launcher.daemon.*",
    "*org.jetbrains.kotlin.daemon.*",
    "*org.mvndaemon.mvnd.*",
    "*sbt-launch*--detach-stdio*",
    "*bloop*Server*",
    "bazel(*",
    "*A-server.jar*",
    "buck2d*",
    "pantsd *",
    "*sccache",
    "*sccache --start-server",
    "*/nx/*daemon/server/start.js*",
    "*turbo* daemon*",
    "*dmypy *",
    "*mypy.dmypy *",
    "spring server *",
    "spring app *",
    "*spring server --background*",
    "rubocop --server*",
    "*eslint_d*",
    "*prettierd*",
    "*watchman*--foreground*",
    "*VBCSCompiler*",
    "*MSBuild.dll*nodemode*",
    "*fsmonitor--daemon*",
];

/// A helper that ends with its parent needs a moment to notice, and is not worth a mention.
pub const MOMENT: Duration = Duration::from_millis(5);
pub const MOMENTS: usize = 10;

static ENDED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

pub fn is_build_daemon(command: &str) -> bool {
    BUILD_DAEMONS.iter().any(|pattern| matches_wildcard(pattern, command))
}

/// Only the program is noted: its arguments may hold secrets.
pub fn note_ended(program: &str) {
    let name = program.rsplit('/').next().unwrap_or_default().trim_end_matches(':');
    if !name.is_empty() {
        let name = text::clip(&text::printable(name), 40);
        ENDED.lock().unwrap_or_else(PoisonError::into_inner).insert(name);
    }
}

/// The names that were noted since the last call.
pub fn take_ended() -> Vec<String> {
    std::mem::take(&mut *ENDED.lock().unwrap_or_else(PoisonError::into_inner)).into_iter().collect()
}
