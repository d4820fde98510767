//! What a finished command proves. The exit code decides; the output explains, and can only
//! turn red into green through a person's acceptance.

mod assessment;
mod excuses;
mod findings;
mod other_checkout;
mod ran;
mod renames;
mod reports;
mod seen;

pub use assessment::assess;
pub use excuses::no_longer_failing;
pub use ran::{Ran, ending};
pub use renames::accepted_after_renames;
pub use reports::{Reports, is_report};
pub use seen::{Seen, VANISHED};
