//! Verdicts as text: for the agent, the person, a terminal, JSON and CI.

mod agent;
pub mod briefing;
pub mod github;
pub mod json;
pub mod notice;
pub mod person;
mod section;
pub mod status;
pub mod terminal;
mod ways_on;

use crate::model::{Answer, Verdict};

pub fn answer(verdict: &Verdict) -> Answer {
    Answer {
        reason: verdict.is_block().then(|| agent::reason(verdict)),
        message: person::message(verdict),
    }
}
