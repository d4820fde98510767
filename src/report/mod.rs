//! Verdicts as text: for the agent, the person, a terminal, JSON and CI.

pub mod agent;
pub mod github;
pub mod json;
pub mod person;
mod section;
pub mod status;
pub mod terminal;

use crate::gate::{Answer, Outcome, Verdict};

pub fn answer(verdict: &Verdict) -> Answer {
    Answer {
        reason: (verdict.outcome == Outcome::Blocked).then(|| agent::reason(verdict)),
        message: person::message(verdict),
    }
}
