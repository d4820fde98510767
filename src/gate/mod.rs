//! One file an event or a command, and the steps that they share. The gate reads, runs and saves,
//! and leaves every decision to `rules/`.

mod accept;
mod briefing;
mod check;
mod goal;
mod log;
mod person;
mod policy;
mod prompt;
mod restore;
mod session;
mod settings_change;
mod status;
mod steps;
mod stop;
mod surroundings;
mod tool_call;

pub use briefing::{Briefing, Rules};
pub use check::{CheckRequest, Inspection, Shell, check};
pub use goal::GoalCommand;
pub use log::{Log, check_output};
pub use person::{PersonCommand, Reply, person_command, typed_command};
pub use policy::policy_in_force;
pub use prompt::{Greeting, prompt};
pub use restore::{Restored, restore};
pub use session::{session_end, session_start};
pub use settings_change::refuses_settings_change;
pub use status::{GoalStatus, StatusReport, status};
pub use steps::locate;
pub use stop::{PendingStop, Stopped, failed_stop, stop};
pub use surroundings::Surroundings;
pub use tool_call::{lost_tool_call, tool_call};
