//! The limits on blocks and time: the goal's while there is one, or else the turn's.

use std::time::Duration;

use super::in_force::InForce;
use super::session::{Session, Spent};
use crate::error::Result;
use crate::{store, text};

pub struct Budget {
    pub spent: Spent,
    pub attempts: u32,
    time: Option<Duration>,
}

impl Budget {
    pub fn of(session: &Session, rules: &InForce) -> Result<Self> {
        let limits = rules.policy.limits;
        Ok(match (&session.goal, &rules.goal) {
            (Some(active), Some(goal)) => {
                Self { spent: active.spent, attempts: goal.attempts, time: goal.time }
            }
            _ => Self {
                spent: session.turn()?.progress.spent,
                attempts: limits.attempts,
                time: limits.time,
            },
        })
    }

    /// Which limit has run out, if one has.
    pub fn used_up(&self) -> Option<String> {
        if self.spent.blocks >= self.attempts {
            return Some(format!(
                "the limit of {} is used up",
                text::counted(self.attempts as usize, "attempt")
            ));
        }
        let elapsed = Duration::from_secs(store::now().saturating_sub(self.spent.first_block_at?));
        let time = self.time.filter(|time| elapsed >= *time)?;
        Some(format!("the time limit of {} is used up", text::duration(time)))
    }

    pub fn spend(session: &mut Session) {
        let of_turn = session.turn.iter_mut().map(|turn| &mut turn.progress.spent);
        for spent in of_turn.chain(session.goal.iter_mut().map(|goal| &mut goal.spent)) {
            spent.blocks += 1;
            spent.first_block_at.get_or_insert_with(store::now);
        }
    }
}
