//! The limits on blocks and time: the goal's while there is one, or else the turn's.

use std::time::Duration;

use crate::model::{Attempts, InForce, Limit, Session, Spent};

/// Claude Code honours 8 blocks with no tool call between them. `stuck` comes sooner, unless the
/// findings keep changing.
const MAX_IDLE_BLOCKS: usize = 7;

pub struct Budget {
    pub spent: Spent,
    pub attempts: u32,
    time: Option<Duration>,
}

impl Budget {
    pub fn of(session: &Session, rules: &InForce) -> Self {
        if let (Some(active), Some(goal)) = (session.goal(), &rules.goal) {
            return Self {
                spent: active.progress().spent,
                attempts: goal.attempts,
                time: goal.time,
            };
        }
        let spent = session.turn().map(|turn| turn.attempts().spent()).unwrap_or_default();
        Self { spent, attempts: rules.policy.limits.attempts, time: rules.policy.limits.time }
    }

    /// `now` is in seconds since the epoch.
    pub fn used_up(&self, now: u64) -> Option<Limit> {
        if self.spent.blocks >= self.attempts {
            return Some(Limit::Attempts(self.attempts));
        }
        let elapsed = Duration::from_secs(now.saturating_sub(self.spent.first_block_at?));
        self.time.filter(|time| elapsed >= *time).map(Limit::Time)
    }
}

/// A host that reaches its own cap ends the turn without a word, so we stop just short of it.
pub fn host_cap(attempts: &Attempts, most_blocks: Option<u32>, files: &str) -> Option<Limit> {
    if let Some(most) = most_blocks.filter(|most| attempts.spent().blocks >= *most) {
        return Some(Limit::HostCap(most));
    }
    let idle = attempts.stops().iter().rev().take_while(|stop| stop.files == files).count();
    (idle >= MAX_IDLE_BLOCKS).then_some(Limit::IdleBlocks(idle))
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::{Budget, host_cap};
    use crate::model::{Attempts, Limit, Spent, StopDigest};

    #[test]
    fn attempts_and_time_each_end_the_budget() {
        let minute = Duration::from_secs(60);
        for (blocks, now, expected) in [
            (0, 9999, None),
            (2, 1059, None),
            (2, 1060, Some(Limit::Time(minute))),
            (3, 1000, Some(Limit::Attempts(3))),
            // The clock has been set back.
            (2, 0, None),
        ] {
            let spent = Spent { blocks, first_block_at: (blocks > 0).then_some(1000) };
            assert_eq!(
                Budget { spent, attempts: 3, time: Some(minute) }.used_up(now),
                expected,
                "{blocks} {now}"
            );
        }
    }

    #[test]
    fn a_hosts_cap_is_never_reached() {
        let mut attempts = Attempts::default();
        for stop in 0..7 {
            assert_eq!(host_cap(&attempts, Some(7), "same"), None);
            attempts.add_stop(StopDigest { files: "same".into(), findings: stop.to_string() });
            attempts.add_block(0);
        }
        assert_eq!(host_cap(&attempts, Some(7), "changed"), Some(Limit::HostCap(7)));
        assert_eq!(host_cap(&attempts, None, "same"), Some(Limit::IdleBlocks(7)));
        assert_eq!(host_cap(&attempts, None, "changed"), None);
    }
}
