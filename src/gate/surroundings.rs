//! What the gate has to ask about the host that calls it.

use std::path::Path;
use std::time::Duration;

pub trait Surroundings {
    /// How long a stop's checks may take before the host would cut us off.
    fn time_limit(&self, root: &Path) -> Duration;
    fn registers_session_start(&self, root: &Path) -> bool;
    fn registers_prompts(&self, root: &Path) -> bool;
    /// Whether a session that started in this folder reports every tool call that might write.
    fn registers_tools(&self, start: &Path) -> bool;
    fn sends_last_message(&self) -> bool;
}
