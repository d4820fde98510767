//! Every decision of the gate, as pure functions. Nothing here reads a file or the clock.

pub mod assessment;
pub mod budget;
pub mod carrying;
pub mod course;
mod decide;
mod evaluation;
mod goal;
pub mod guard_blame;
pub mod hand_over;
pub mod in_play;
mod outcome;
pub mod overlap;
pub mod recording;
pub mod records;
pub mod review;
pub mod turn_start;
pub mod undo;

pub use decide::{Decision, StopFacts, decide};
pub use evaluation::{Evaluated, Evaluation, Why};
